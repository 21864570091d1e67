package cf

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zarrq/zarrq/internal/calendar"
)

const day = 24 * time.Hour

// fixedUnit returns the length of a unit that is the same in every calendar, or 0.
func fixedUnit(name string) time.Duration {
	switch strings.ToLower(name) {
	case "nanoseconds", "nanosecond", "nanosecs", "nanosec", "nsecs", "nsec", "ns":
		return time.Nanosecond
	case "microseconds", "microsecond", "microsecs", "microsec", "usecs", "usec", "us", "µs", "μs":
		return time.Microsecond
	case "milliseconds", "millisecond", "millisecs", "millisec", "msecs", "msec", "ms":
		return time.Millisecond
	case "seconds", "second", "secs", "sec", "s":
		return time.Second
	case "minutes", "minute", "mins", "min":
		return time.Minute
	case "hours", "hour", "hrs", "hr", "h":
		return time.Hour
	case "days", "day", "d":
		return day
	case "weeks", "week":
		return 7 * day
	}
	return 0
}

func calendarUnit(name string, c calendar.Calendar) (time.Duration, error) {
	if length := fixedUnit(name); length != 0 {
		return length, nil
	}
	switch unit := strings.TrimSuffix(strings.ToLower(name), "s"); {
	case unit == "month" && c == calendar.Day360:
		return 30 * day, nil
	case unit == "common_year" && c == calendar.NoLeap:
		return 365 * day, nil
	case unit == "month" || unit == "year" || unit == "common_year":
		return 0, fmt.Errorf("%ss have no agreed length in the %v calendar", unit, c)
	}
	return 0, fmt.Errorf("%.40q is not a unit of time", name)
}

// cutSince splits "<unit> since <date>", and reports whether units has that form.
func cutSince(units string) (unit, date string, ok bool) {
	words := strings.Fields(units)
	for i, word := range words {
		if strings.EqualFold(word, "since") {
			return strings.Join(words[:i], " "), strings.Join(words[i+1:], " "), true
		}
	}
	return "", "", false
}

// An instant is a time in UTC, counted from 1970-01-01 of some calendar.
type instant struct{ seconds, nanos int64 }

// epochForms are the spellings of a reference date, in lower case. Their groups are
// year, month, day, hour, minute, second, fraction, and the zone with any space before it.
var epochForms = sync.OnceValue(func() []*regexp.Regexp {
	const clock = `(?:(?: ?t ?|[ _])(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?)?)?)?`
	return []*regexp.Regexp{
		regexp.MustCompile(`^([+-]?\d{1,7})-(\d\d?)-(\d\d?)` + clock + `([ zug+-].*)?$`),
		regexp.MustCompile(`^(\d{4})[/.](\d\d?)[/.](\d\d?)` + clock + `([ zug+-].*)?$`),
		regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:[ t](\d\d)(?::?(\d\d)(?::?(\d\d)(?:\.(\d*))?)?)?)?([ zug+-].*)?$`),
		regexp.MustCompile(`^([+-]?\d{4})(?:-(\d\d?))?()()()()()()$`),
	}
})

// zoneForm has the groups sign, hours and minutes.
var zoneForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ ?(?:z|utc?|gmt)? ?(?:([+-]?)(\d\d??)(?::?(\d\d))?)?(?: ?(?:z|utc?|gmt))?$`)
})

// parseEpoch reads the date after "since". Nothing in it is ignored: what is not understood is an error.
func parseEpoch(text string, c calendar.Calendar) (instant, error) {
	var m []string
	if len(text) <= 100 {
		for _, form := range epochForms() {
			if m = form.FindStringSubmatch(strings.ToLower(text)); m != nil {
				break
			}
		}
	}
	if m == nil {
		return instant{}, fmt.Errorf("%.60q is not a date of the form year-month-day", text)
	}
	fraction := strings.TrimRight(m[7], "0")
	if len(fraction) > 9 {
		return instant{}, errors.New("the date is finer than a nanosecond")
	}
	seconds, err := c.Seconds(calendar.Date{
		Year: field(m[1], 0), Month: field(m[2], 1), Day: field(m[3], 1),
		Hour: field(m[4], 0), Minute: field(m[5], 0), Second: field(m[6], 0),
	})
	if err != nil {
		return instant{}, err
	}
	offset, ok := parseZone(m[8], m[4] != "")
	if !ok {
		return instant{}, fmt.Errorf("%q is not UTC or an offset from it", strings.TrimSpace(m[8]))
	}
	return instant{seconds - offset, int64(field((fraction + "000000000")[:9], 0))}, nil
}

// parseZone returns the seconds by which a zone is ahead of UTC.
func parseZone(text string, afterClock bool) (offset int64, ok bool) {
	if text == "" {
		return 0, true
	}
	m := zoneForm().FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	hours, minutes := field(m[2], 0), field(m[3], 0)
	offset = int64(hours*3600 + minutes*60)
	// Other readers take the end of 2000-01-01-06:00 for a time of day.
	ambiguous := m[1] == "" || !afterClock && text[0] == m[1][0]
	if m[1] == "-" {
		offset = -offset
	}
	return offset, hours < 24 && minutes < 60 && (offset == 0 || !ambiguous)
}

// field returns the few digits of a group, or absent if it is empty.
func field(digits string, absent int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return absent
}
