package cf

import (
	"fmt"
	"math"
	"regexp"
	"slices"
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
	case "fortnights", "fortnight":
		return 14 * day
	}
	return 0
}

// calendarUnit returns the length of a unit such as "days" or "3 hours".
func calendarUnit(name string, c calendar.Calendar) (time.Duration, error) {
	if count, unit, ok := strings.Cut(name, " "); ok {
		n, err := strconv.ParseInt(count, 10, 64)
		if length := fixedUnit(unit); err == nil && length != 0 && n > 0 && n <= math.MaxInt64/int64(length) {
			return time.Duration(n) * length, nil
		}
	}
	if length := fixedUnit(name); length != 0 {
		return length, nil
	}
	switch unit := strings.TrimSuffix(strings.ToLower(name), "s"); {
	case unit == "month" && c == calendar.Day360:
		return 30 * day, nil
	case unit == "common_year" && c == calendar.NoLeap:
		return 365 * day, nil
	case isCalendarUnit(name):
		return 0, fmt.Errorf("%ss have no agreed length in the %v calendar", unit, c)
	}
	return 0, fmt.Errorf("%.40q is not a unit of time", name)
}

var dateStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:[-+]?\d+[-/.]\w|\d{8}|(?:\d+ ?)?` + monthPattern + `\W*\d)`)
})

// cutSince splits "<unit> since <date>", and reports whether units has that form.
func cutSince(units string) (unit, date string, ok bool) {
	if unit, date, ok = cutAtWord(units, "since"); ok {
		return unit, date, true
	}
	// UDUNITS takes these words too. They also occur in "degrees from north" and "days after planting".
	if unit, date, ok = cutAtWord(strings.Replace(units, "@", " @ ", 1), "after", "from", "ref", "@"); !ok {
		return "", "", false
	}
	_, err := calendarUnit(unit, calendar.Standard)
	return unit, date, (err == nil || isCalendarUnit(unit)) && dateStart().MatchString(date)
}

// cutAtWord splits text at the first of its words that is a separator, and makes its spaces single.
func cutAtWord(text string, separators ...string) (before, after string, ok bool) {
	words := strings.Fields(text)
	for i, word := range words {
		if slices.ContainsFunc(separators, func(s string) bool { return strings.EqualFold(s, word) }) {
			return strings.Join(words[:i], " "), strings.Join(words[i+1:], " "), true
		}
	}
	return "", "", false
}

// isCalendarUnit reports whether name is a unit whose length depends on the calendar.
func isCalendarUnit(name string) bool {
	unit := strings.TrimSuffix(strings.ToLower(name), "s")
	return unit == "month" || unit == "year" || unit == "common_year"
}
