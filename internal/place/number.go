package place

import (
	"errors"
	"math"
	"regexp"
	"strings"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/lex"
)

// A Mark is the decimal marks that some numbers have been seen to use beyond doubt.
type Mark uint8

// The marks.
const (
	Point Mark = 1 << iota
	Comma
)

var (
	errNumber    = errors.New("is not a number")
	errThousands = errors.New("is ambiguous, as its mark may part thousands or decimals: write it with no separator of thousands, and a decimal point")

	// Both capture the whole part and the decimals.
	groupedForPoint = regexp.MustCompile(`^([-+]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+|(?:['’]\d{3})+))(?:\.(\d+))?$`)
	groupedForComma = regexp.MustCompile(`^([-+]?[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+))(?:,(\d+))?$`)
	separators      = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
)

// IsMissing reports whether text stands for no value, where a number or a time is expected.
func IsMissing(text string) bool {
	switch strings.TrimSpace(text) {
	case "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "-":
		return true
	}
	return false
}

// ParseNumber reads a finite number with either decimal mark. seen settles whether 1,234 has decimals.
// An error completes a sentence that starts with the text.
func ParseNumber(text string, seen Mark) (exact.Number, error) {
	n, mark, sure := scanNumber(text)
	switch {
	case n.IsNaN():
		return n, errNumber
	case sure || seen == mark || seen == 0 && mark == Point:
		return n, nil
	}
	return n, errThousands
}

// scanNumber returns a number or NaN, and its decimal mark if it shows one. It is not sure if that could also part thousands.
func scanNumber(text string) (n exact.Number, mark Mark, sure bool) {
	text = strings.TrimSpace(lex.Plain(text))
	points, commas, others := 0, 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '.':
			points++
		case c == ',':
			commas++
		case (c < '0' || c > '9') && c != '-' && c != '+' && c|0x20 != 'e':
			others++
		}
	}
	sure = true
	switch {
	case others > 0 || points+commas > 1:
		text, mark = ungroup(text)
	case points == 1:
		mark, sure = Point, !couldBeThousands(text, ".")
	case commas == 1:
		mark, sure, text = Comma, !couldBeThousands(text, ","), strings.Replace(text, ",", ".", 1)
	}
	n, ok := exact.Parse(text)
	if !ok || math.IsInf(n.Float64(), 0) {
		return exact.Float(math.NaN()), 0, true
	}
	return n, mark, sure
}

func couldBeThousands(text, mark string) bool {
	whole, rest, _ := strings.Cut(strings.TrimLeft(text, "+-"), mark)
	return len(rest) == 3 && whole != "" && len(whole) <= 3 && whole[0] != '0' && !strings.ContainsAny(rest, "eE")
}

// ungroup returns a number without its separators of thousands, or "".
func ungroup(text string) (string, Mark) {
	m, mark := groupedForPoint.FindStringSubmatch(text), Point
	if m == nil {
		m, mark = groupedForComma.FindStringSubmatch(text), Comma
	}
	switch {
	case m == nil:
		return "", 0
	case m[2] == "":
		return separators.Replace(m[1]), 0
	}
	return separators.Replace(m[1]) + "." + m[2], mark
}
