package cf

import (
	"fmt"
	"math"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/vec"
)

// Present turns keys into output. A time of another calendar becomes the
// timestamp with the same year, month, day and time, or text where the calendar
// is full of dates that have none. It is an error if there is no such timestamp.
func (d *Decoder) Present(v *vec.Vector) error {
	if !d.IsTime {
		return nil
	}
	return PresentTimes(d.Clock, v)
}

// PresentTimes is [Decoder.Present] for ticks of a clock.
func PresentTimes(k calendar.Clock, v *vec.Vector) error {
	switch {
	case k.Calendar == calendar.ProlepticGregorian:
		return nil
	case IsShownAsText(k.Calendar):
		format(k, v)
		return nil
	}
	return relabel(k, v)
}

// IsShownAsText reports whether the times of a calendar are presented as text.
func IsShownAsText(c calendar.Calendar) bool {
	return c == calendar.Day360 || c == calendar.AllLeap || c == calendar.Julian
}

func (d *Decoder) isTextTime() bool { return d.IsTime && IsShownAsText(d.Clock.Calendar) }

func format(k calendar.Clock, v *vec.Vector) {
	out := vec.New(v.Mem, vec.Text, v.Len)
	var all strings.Builder // shared by the strings, which are never moved or changed
	var scratch [48]byte
	ticks := values[int64](v)
	for i, t := range ticks {
		switch {
		case v.IsNull(i):
		case i > 0 && t == ticks[i-1] && out.Text[i-1] != "":
			out.Text[i] = out.Text[i-1]
		default:
			text := k.Date(t).Append(scratch[:0])
			if all.Cap()-all.Len() < len(text) {
				all.Reset()
				all.Grow(len(text) * min(len(ticks)-i, 1024))
			}
			start := all.Len()
			all.Write(text)
			out.Text[i] = all.String()[start:]
		}
	}
	v.Replace(out)
}

// relabel shifts ticks to the proleptic Gregorian calendar, keeping the shift for as long as it holds.
func relabel(k calendar.Clock, v *vec.Vector) error {
	same, shift := interval[int64]{1, 0}, int64(0)
	ticks := values[int64](v)
	for i, t := range ticks {
		if t < same.lo || t > same.hi {
			if v.IsNull(i) {
				continue
			}
			var err error
			if same, shift, err = shiftAt(k, t); err != nil {
				return err
			}
		}
		ticks[i] = t + shift
	}
	return nil
}

// shiftAt returns what to add to t, and a stretch around t that takes the same without overflow.
func shiftAt(k calendar.Clock, t int64) (same interval[int64], shift int64, err error) {
	if k.Calendar == calendar.Standard {
		reform := int64(math.MinInt64) // if it lies before all ticks
		if perDay := calendar.SecondsPerDay * k.PerSecond; calendar.Reform > math.MinInt64/perDay {
			reform = calendar.Reform * perDay
		}
		if t >= reform {
			return interval[int64]{reform, math.MaxInt64}, 0, nil
		}
	}
	date := k.Date(t)
	to, err := calendar.ProlepticGregorian.Seconds(date)
	if err != nil {
		return same, 0, fmt.Errorf("%v of the %v calendar cannot be a timestamp, as the Gregorian calendar has no such day", date, k.Calendar)
	}
	from, err := k.Calendar.Seconds(date)
	if err != nil {
		return same, 0, err
	}
	// In Standard the shift changes within a month at a Julian leap day and at the reform.
	part := calendar.Month
	if k.Calendar == calendar.Standard && (date.Month == 2 || date.Year == 1582) {
		part = calendar.Day
	}
	shift = (to - from) * k.PerSecond
	same.lo, same.hi = k.Period(part, t)
	same.lo, same.hi = max(same.lo, -math.MaxInt64-min(shift, 0)), min(same.hi, math.MaxInt64-max(shift, 0))
	if t < same.lo || t > same.hi {
		return same, 0, fmt.Errorf("%v is beyond the range of a timestamp with %d ticks to a second", date, k.PerSecond)
	}
	return same, shift, nil
}
