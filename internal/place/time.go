package place

import (
	"errors"
	"math/big"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/literal"
)

// ParseTime reads an instant as a filter does, and counts it from the epoch of a calendar.
// An error completes a sentence that starts with the text.
func ParseTime(text string, cal calendar.Calendar) (seconds, nanos int64, err error) {
	// The usual form is read ten times as fast by the standard library.
	if len(text) >= len(time.DateTime) && len(text) <= len("2006-01-02T15:04:05.999999999") {
		if t, err := time.Parse(time.RFC3339, text[:10]+strings.Replace(text[10:11], " ", "T", 1)+strings.TrimSuffix(text[11:], "Z")+"Z"); err == nil {
			date := calendar.Date{Year: t.Year(), Month: int(t.Month()), Day: t.Day(), Hour: t.Hour(), Minute: t.Minute(), Second: t.Second()}
			if seconds, err := cal.Seconds(date); err == nil {
				return seconds, int64(t.Nanosecond()), nil
			}
		}
	}
	t, err := literal.ParseTime(text)
	if err != nil {
		return 0, 0, err
	}
	if t.Precision < literal.Day {
		return 0, 0, errors.New("is not an instant: expected a full date, such as 2020-01-31")
	}
	start, err := t.Start(cal)
	if err != nil {
		return 0, 0, err
	}
	whole, rest := new(big.Int).DivMod(start.Num(), start.Denom(), new(big.Int))
	return whole.Int64(), rest.Div(rest.Mul(rest, big.NewInt(1e9)), start.Denom()).Int64(), nil
}
