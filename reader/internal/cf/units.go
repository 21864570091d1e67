package cf

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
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

// otherSince matches units with one of the words that UDUNITS takes for "since". They are
// also plain English, as in "degrees from north", so something like a date must follow.
var otherSince = regexp.MustCompile(`(?i)^(.+?)(?: (?:after|from|ref) | ?@ ?)((?:[-+]?\d+[-/.]\w|\d{8}|(?:\d+ )?` + monthPattern + `\W+\d).*)$`)

// cutSince splits "<unit> since <date>", and reports whether units has that form.
func cutSince(units string) (unit, date string, ok bool) {
	words := strings.Fields(units)
	for i, word := range words {
		if strings.EqualFold(word, "since") {
			return strings.Join(words[:i], " "), strings.Join(words[i+1:], " "), true
		}
	}
	if m := otherSince.FindStringSubmatch(strings.Join(words, " ")); m != nil {
		if _, err := calendarUnit(m[1], calendar.Standard); err == nil || isCalendarUnit(m[1]) {
			return m[1], m[2], true
		}
	}
	return "", "", false
}

// isCalendarUnit reports whether name is a unit whose length depends on the calendar.
func isCalendarUnit(name string) bool {
	unit := strings.TrimSuffix(strings.ToLower(name), "s")
	return unit == "month" || unit == "year" || unit == "common_year"
}
