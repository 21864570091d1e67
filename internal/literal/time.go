package literal

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/lex"
)

// A Precision is the last field that a time spells out.
type Precision uint8

// The precisions.
const (
	Year Precision = iota
	Month
	Day
	Hour
	Minute
	Second
)

// A Time is a date and time of day as written, in no calendar yet.
type Time struct {
	Precision Precision
	date      calendar.Date
	fraction  string // the digits after the seconds
	offset    int64  // seconds east of UTC
}

const zonePattern = `\s*(?:Z|UTC|GMT|(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?)?`

// Both forms capture year, month, day, hour, minute, second, fraction, and the zone's sign, hours and minutes.
var (
	compactTime = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?` + zonePattern + `)?$`)
	spacedTime  = regexp.MustCompile(`^([-+]?\d{3,9})(?:[-/](\d\d?)(?:[-/](\d\d?)` +
		`(?:(?:T|\s+)(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?)?` + zonePattern + `|\s*(?:Z|UTC))?)?)?$`)
	yearNotFirst = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d+`)
)

// ParseTime reads a time from a year alone down to a fraction of a second.
// An error completes a sentence that starts with the text.
func ParseTime(text string) (Time, error) {
	text = strings.ToUpper(strings.TrimSpace(lex.Plain(text)))
	m := compactTime.FindStringSubmatch(text)
	if m == nil {
		m = spacedTime.FindStringSubmatch(text)
	}
	if m == nil && yearNotFirst.MatchString(text) {
		return Time{}, errors.New("is ambiguous: write the year first and in full, as in '2020-01-31'")
	}
	if m == nil || len(m[1]) > 5 && m[2] == "" {
		return Time{}, errors.New("is not a time: expected one like '2020-01-31' or '2020-01-31 06:00'")
	}
	t := Time{date: calendar.Date{Month: 1, Day: 1}, fraction: m[7]}
	d := &t.date
	for i, field := range [...]*int{&d.Year, &d.Month, &d.Day, &d.Hour, &d.Minute, &d.Second} {
		if m[i+1] != "" {
			*field, t.Precision = digits(m[i+1]), Precision(i)
		}
	}
	hours, minutes := digits(m[9]), digits(m[10])
	if hours > 23 || minutes > 59 {
		return Time{}, errors.New("has an offset that no time zone has")
	}
	if t.offset = int64(hours*3600 + minutes*60); m[8] == "-" {
		t.offset = -t.offset
	}
	return t, nil
}

// digits reads what a pattern has found to be a short integer or nothing.
func digits(text string) int {
	if text == "" {
		return 0
	}
	n, _ := strconv.Atoi(text)
	return n
}

// Start returns the first instant of t in seconds since the epoch of c.
// An error completes a sentence that starts with the text.
func (t Time) Start(c calendar.Calendar) (*big.Rat, error) {
	seconds, err := c.Seconds(t.date)
	if err != nil {
		return nil, fmt.Errorf("does not exist in the %s calendar", c)
	}
	start := new(big.Rat).SetInt64(seconds - t.offset)
	if t.fraction != "" {
		start.Add(start, ParseNumber("."+t.fraction).Rat())
	}
	return start, nil
}

// Period returns the start and the exclusive end of the whole year, month, day,
// hour, minute or second that t names, as Start does.
func (t Time) Period(c calendar.Calendar) (start, end *big.Rat, err error) {
	if t.fraction != "" {
		return nil, nil, errors.New("is an instant: expected a year, month, day or hour, such as '2020-07'")
	}
	if start, err = t.Start(c); err != nil {
		return nil, nil, err
	}
	length := [...]int64{Day: 86400, Hour: 3600, Minute: 60, Second: 1}[t.Precision]
	if t.Precision < Day {
		part := [...]calendar.Part{Year: calendar.Year, Month: calendar.Month}[t.Precision]
		first, last := calendar.Clock{Calendar: c, PerSecond: 1}.Period(part, start.Num().Int64())
		length = last - first + 1
	}
	return start, new(big.Rat).Add(start, big.NewRat(length, 1)), nil
}
