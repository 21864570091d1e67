package cf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/internal/calendar"
)

// An instant is a time in UTC, counted from 1970-01-01 of some calendar.
type instant struct{ seconds, nanos int64 }

// maxYearDigits keeps an epoch near enough for a float64 to place it within a second.
const maxYearDigits = 7

// parseEpoch reads the date after "since", whose spaces are single. Nothing in
// it is ignored: what is not understood is an error. If leaps is set, the result counts leap seconds.
func parseEpoch(text string, c calendar.Calendar, leaps bool) (instant, error) {
	s := scanner{strings.ToLower(text)}
	date, ok := s.date()
	if !ok {
		s.rest = numberMonth(strings.ToLower(text))
		date, ok = s.date()
	}
	if !ok {
		return instant{}, fmt.Errorf("%.60q is not a date of the form year-month-day", text)
	}
	hasClock, err := s.clock(&date)
	if err != nil {
		return instant{}, err
	}
	rest := s.rest
	offset, ok := s.zone(hasClock)
	if !ok {
		return instant{}, fmt.Errorf("%.40q is not UTC or an offset from it", strings.TrimSpace(rest))
	}
	if leaps {
		seconds, err := countLeaps(date, offset)
		return instant{seconds, int64(date.Nano)}, err
	}
	seconds, err := c.Seconds(date)
	return instant{seconds - offset, int64(date.Nano)}, err
}

const monthPattern = `(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|` +
	`sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`

// namedMonths match 01-jan-2000, 2000-jan-01 and jan 1, 2000. The year has four digits, or it could be the day.
var namedMonths = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(?P<day>\d\d?)[-/ ]?` + monthPattern + `[-/ ]?(?P<year>\d{4})(?P<rest>\D.*|)$`),
		regexp.MustCompile(`^(?P<year>\d{4})[-/ ]` + monthPattern + `[-/ ](?P<day>\d\d?)(?P<rest>\D.*|)$`),
		regexp.MustCompile(`^` + monthPattern + `\.?[- ](?P<day>\d\d?),?[- ](?P<year>\d{4})(?P<rest>\D.*|)$`),
	}
})

// numberMonth rewrites a date that has the name of a month as year-month-day.
func numberMonth(text string) string {
	for _, form := range namedMonths() {
		if m := form.FindStringSubmatch(text); m != nil {
			part := func(name string) string { return m[form.SubexpIndex(name)] }
			month := strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", part("month")[:3])/4 + 1
			rest := part("rest")
			if clock, ok := strings.CutPrefix(rest, ":"); ok { // as Ferret writes it
				rest = " " + clock
			}
			return fmt.Sprintf("%s-%d-%s%s", part("year"), month, part("day"), rest)
		}
	}
	return text
}

// A scanner holds the text that is still to be read.
type scanner struct{ rest string }

// take reads the first of the words that comes next, if any does.
func (s *scanner) take(words ...string) string {
	for _, word := range words {
		if rest, ok := strings.CutPrefix(s.rest, word); ok {
			s.rest = rest
			return word
		}
	}
	return ""
}

// digits reads all the digits that come next.
func (s *scanner) digits() string {
	digits := s.rest[:len(s.rest)-len(strings.TrimLeft(s.rest, "0123456789"))]
	s.rest = s.rest[len(digits):]
	return digits
}

// fields reads, for each of into in turn, a separator and one or two digits, and returns how many it found.
func (s *scanner) fields(separator string, into ...*int) int {
	for i, field := range into {
		next := *s
		if next.take(separator) == "" {
			return i
		}
		digits := next.digits()
		if digits == "" || len(digits) > 2 {
			return i
		}
		*field, *s = decimal(digits), next
	}
	return len(into)
}

// date reads 1-1-1, 2000/01/01, 2000.01.01 or 20000101, or 2000 or 2000-01 if nothing follows.
func (s *scanner) date() (d calendar.Date, ok bool) {
	sign, year := s.take("-", "+"), s.digits()
	if len(year) == 8 && sign == "" {
		return calendar.Date{Year: decimal(year[:4]), Month: decimal(year[4:6]), Day: decimal(year[6:])}, true
	}
	d = calendar.Date{Year: decimal(year), Month: 1, Day: 1}
	if sign == "-" {
		d.Year = -d.Year
	}
	n := s.fields("-", &d.Month, &d.Day)
	switch {
	case n == 2:
		return d, year != "" && len(year) <= maxYearDigits
	case len(year) != 4:
		return d, false
	case s.rest == "":
		return d, true
	}
	separator := s.rest[:1]
	return d, n == 0 && (separator == "/" || separator == ".") && s.fields(separator, &d.Month, &d.Day) == 2
}

// clock reads a time of day into d, if one comes next.
func (s *scanner) clock(d *calendar.Date) (found bool, err error) {
	next := *s
	next.take(" t ", " t", "t", " ", "_")
	var hasSeconds bool
	switch digits := next.digits(); len(digits) {
	case 1, 2:
		d.Hour = decimal(digits)
		hasSeconds = next.fields(":", &d.Minute, &d.Second) == 2
	case 4, 6:
		d.Hour, d.Minute, d.Second = decimal(digits[:2]), decimal(digits[2:4]), decimal(digits[4:])
		hasSeconds = len(digits) == 6
	default:
		return false, nil
	}
	if hasSeconds && next.take(".") != "" {
		fraction := strings.TrimRight(next.digits(), "0")
		if len(fraction) > 9 {
			return true, errors.New("the date is finer than a nanosecond")
		}
		d.Nano = decimal((fraction + "000000000")[:9])
	}
	// CF lets a zone go without its sign. Only after the seconds can it be no part of the time.
	if zone, ok := strings.CutPrefix(next.rest, " "); ok && hasSeconds && strings.IndexAny(zone, "0123456789") == 0 {
		next.rest = "+" + zone
	}
	*s = next
	return true, nil
}

// zone reads all that is left, and returns the seconds by which it is ahead of UTC.
func (s *scanner) zone(afterClock bool) (offset int64, ok bool) {
	// Other readers take the end of 2000-01-01-06:00 for a time of day.
	apart := s.utc() || afterClock
	sign, digits := s.take("-", "+"), s.digits()
	hours, minutes := decimal(digits), 0
	if len(digits) > 2 {
		hours, minutes = hours/100, hours%100
	} else if digits != "" {
		s.fields(":", &minutes)
	}
	s.utc()
	offset = int64(hours*3600 + minutes*60)
	if sign == "-" {
		offset = -offset
	}
	wellFormed := s.rest == "" && len(digits) <= 4 && (digits != "" || sign == "") && hours < 24 && minutes < 60
	return offset, wellFormed && (offset == 0 || apart && sign != "")
}

// utc skips spaces and a name of UTC, and reports whether there were any.
func (s *scanner) utc() bool {
	before := len(s.rest)
	s.take(" ")
	s.take("z", "utc", "ut", "gmt")
	s.take(" ")
	return len(s.rest) < before
}

// decimal returns the value of digits, which wraps if there are many.
func decimal(digits string) (n int) {
	for _, digit := range digits {
		n = 10*n + int(digit-'0')
	}
	return n
}
