package literal

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/lex"
)

var (
	durationItem  = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(\pL+)[\s,]*`)
	durationClock = regexp.MustCompile(`^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$`)
	// Of ISO 8601, the parts that have a fixed length: weeks, days, hours, minutes and seconds.
	durationISO = regexp.MustCompile(strings.ReplaceAll(`(?i)^P(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", `(\d+(?:\.\d+)?)`))
)

// unitLength returns the length of a unit, or 0 if it has none. A capital M is a month to many, so it is no minute.
func unitLength(word string) time.Duration {
	if word == "M" {
		return 0
	}
	switch strings.ToLower(word) {
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "us", "µs", "μs", "microsecond", "microseconds":
		return time.Microsecond
	case "ns", "nanosecond", "nanoseconds":
		return time.Nanosecond
	}
	return 0
}

// ParseDuration reads text such as "6h", "-1h30m", "1.5 days", "1 day 06:30:00" or "P1DT6H" as seconds.
// An error completes a sentence that starts with the text.
func ParseDuration(text string) (*big.Rat, error) {
	const longest = 256
	malformed := errors.New("is not a duration: expected one like '6h', '90m', '2d' or '1 day 6 hours'")
	text, negative := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(lex.Plain(text)), "+"), "-")
	if text == "" || len(text) > longest {
		return nil, malformed
	}
	total := new(big.Rat)
	add := func(count string, unit time.Duration) {
		r := ParseNumber(count).Rat()
		total.Add(total, r.Mul(r, big.NewRat(int64(unit), int64(time.Second))))
	}
	if m := durationISO.FindStringSubmatch(text); m != nil && strings.Join(m[1:], "") != "" {
		for i, unit := range [...]string{"w", "d", "h", "m", "s"} {
			add(m[i+1], unitLength(unit))
		}
		text = ""
	}
	for text != "" {
		if m := durationClock.FindStringSubmatch(text); m != nil {
			// Python prints minus six hours as "-1 day, 18:00:00".
			if negative && total.Sign() != 0 && strings.Trim(text, "0:.") != "" {
				return nil, errors.New("is ambiguous, as the minus may or may not cover the clock: write one like '-6h' or '-1d6h'")
			}
			add(m[1], time.Hour)
			add(m[2], time.Minute)
			add(m[3], time.Second)
			break
		}
		m := durationItem.FindStringSubmatch(text)
		if m == nil {
			return nil, malformed
		}
		unit := unitLength(m[2])
		if unit == 0 {
			return nil, errors.New("has no fixed length: expected weeks, days, hours, minutes, seconds, ms, us or ns")
		}
		add(m[1], unit)
		text = text[len(m[0]):]
	}
	if negative {
		total.Neg(total)
	}
	return total, nil
}

// FormatDuration writes a count of ticks, of which 1, 1e3, 1e6 or 1e9 make a second, in the largest unit that is exact.
func FormatDuration(ticks, perSecond int64) string {
	tick := time.Second / time.Duration(perSecond)
	for _, unit := range [...]string{"d", "h", "m", "s", "ms", "us"} {
		if n := int64(unitLength(unit) / tick); ticks%n == 0 {
			return strconv.FormatInt(ticks/n, 10) + unit
		}
	}
	return strconv.FormatInt(ticks, 10) + "ns"
}

// TimeUnit returns the length of a units attribute such as "hours", or 0 if that is no unit of time.
// Unlike in a duration, m is metres, and a capital letter is another unit.
func TimeUnit(units string) time.Duration {
	units = strings.TrimSpace(units)
	if units == "m" || units == "w" || len(units) <= 2 && units != strings.ToLower(units) {
		return 0
	}
	return unitLength(units)
}
