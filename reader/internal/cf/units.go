package cf

import (
	"fmt"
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
