// Package jsonx reads JSON as the writers of Zarr metadata and text editors
// leave it: in any Unicode encoding, with a byte order mark, with bare NaN and
// Infinity, and with numbers written as text.
package jsonx

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrTooDeep means that a document nests more levels than its limit.
var ErrTooDeep = errors.New("JSON is nested too deeply")

// Parse returns the value of a document, as nil, bool, string, json.Number,
// []any or map[string]any. NaN and the infinities are float64. Strings are
// valid UTF-8. The result does not refer to data.
func Parse(data []byte, maxDepth int) (any, error) {
	p := parser{text: strings.TrimRight(decodeText(data), "\x00\x1a \t\r\n"), maxDepth: maxDepth}
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.peek(); p.at < len(p.text) {
		return nil, p.expected("the end of the document")
	}
	return v, nil
}

// ParseObject is [Parse] for a document that must be an object.
func ParseObject(data []byte, maxDepth int) (map[string]any, error) {
	v, err := Parse(data, maxDepth)
	if err != nil {
		return nil, err
	}
	object, ok := v.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s is not a JSON object", Show(v))
	}
	return object, nil
}

type parser struct {
	text     string
	at       int
	maxDepth int
}

func (p *parser) expected(what string) error {
	if p.at >= len(p.text) {
		return fmt.Errorf("invalid JSON: it ends where %s is expected", what)
	}
	found, _ := utf8.DecodeRuneInString(p.text[p.at:])
	line := 1 + strings.Count(p.text[:p.at], "\n")
	return fmt.Errorf("invalid JSON: line %d has %q where %s is expected", line, found, what)
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) value(depth int) (any, error) {
	switch c := p.peek(); c {
	case '{', '[':
		if depth >= p.maxDepth {
			return nil, fmt.Errorf("%w: the limit is %d levels", ErrTooDeep, p.maxDepth)
		}
		p.at++
		if c == '[' {
			return p.list(depth + 1)
		}
		return p.object(depth + 1)
	case '"':
		return p.quoted()
	default:
		return p.word()
	}
}

func (p *parser) object(depth int) (any, error) {
	object := map[string]any{}
	for !p.take('}') {
		if len(object) > 0 && !p.take(',') {
			return nil, p.expected("a comma or }")
		}
		if p.peek() != '"' {
			return nil, p.expected("a name in double quotes")
		}
		name, err := p.quoted()
		if err != nil {
			return nil, err
		}
		if !p.take(':') {
			return nil, p.expected("a colon")
		}
		if object[name], err = p.value(depth); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (p *parser) list(depth int) (any, error) {
	list := []any{}
	for !p.take(']') {
		if len(list) > 0 && !p.take(',') {
			return nil, p.expected("a comma or ]")
		}
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}

// quoted reads a string. Like netCDF-C, it allows raw control characters.
func (p *parser) quoted() (string, error) {
	p.at++
	var unescaped []byte
	for start := p.at; p.at < len(p.text); {
		switch p.text[p.at] {
		case '"':
			rest := p.text[start:p.at]
			p.at++
			if unescaped == nil {
				return rest, nil
			}
			return string(unescaped) + rest, nil
		case '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.at
		default:
			p.at++
		}
	}
	return "", p.expected("a closing quote")
}

func (p *parser) escape() (rune, error) {
	if r, ok := hexEscape(p.text[p.at:]); ok {
		p.at += 6
		if low, ok := hexEscape(p.text[p.at:]); ok {
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				p.at += 6
				return pair, nil
			}
		}
		return r, nil
	}
	if p.at++; p.at < len(p.text) {
		if i := strings.IndexByte(`"\/bfnrt`, p.text[p.at]); i >= 0 {
			p.at++
			return rune("\"\\/\b\f\n\r\t"[i]), nil
		}
	}
	return 0, p.expected("an escape sequence")
}

func hexEscape(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// word reads a literal or a number.
func (p *parser) word() (any, error) {
	end := p.at
	for end < len(p.text) && isWordByte(p.text[end]) {
		end++
	}
	var v any
	switch word := p.text[p.at:end]; word {
	case "null":
	case "true", "false":
		v = word == "true"
	default:
		if isNumber(word) {
			v = json.Number(word)
		} else if f, ok := parseFloat(word); !ok {
			return nil, p.expected("a value")
		} else if math.IsNaN(f) || math.IsInf(f, 0) {
			v = f
		} else {
			v = json.Number(strconv.FormatFloat(f, 'g', -1, 64))
		}
	}
	p.at = end
	return v, nil
}

func isWordByte(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '-' || c == '+' || c == '.'
}

// isNumber reports whether s is a number by the strict grammar.
func isNumber(s string) bool {
	digits := func() bool {
		n := 0
		for n < len(s) && '0' <= s[n] && s[n] <= '9' {
			n++
		}
		s = s[n:]
		return n > 0
	}
	s = strings.TrimPrefix(s, "-")
	if strings.HasPrefix(s, "0") {
		s = s[1:]
	} else if !digits() {
		return false
	}
	if strings.HasPrefix(s, ".") {
		if s = s[1:]; !digits() {
			return false
		}
	}
	if s != "" && s[0]|0x20 == 'e' {
		if s = s[1:]; s != "" && (s[0] == '+' || s[0] == '-') {
			s = s[1:]
		}
		return digits() && s == ""
	}
	return s == ""
}
