package locate

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/internal/vec"
)

// A coordinate returns that of a point, in the units or ticks of an axis, or NaN if it is empty.
// An error completes a sentence that starts with the value.
type coordinate func(row int) (exact.Number, error)

var empty = exact.Float(math.NaN())

// numbers reads c as values of dim, which holds numbers if it has no type.
func numbers(c *place.Column, dim expr.Column, role place.Role) (coordinate, error) {
	var fromText func(string) (exact.Number, error)
	var typed coordinate
	holds := "numbers"
	switch t := dim.Type.(type) {
	case *arrow.TimestampType:
		cal, _ := calendar.Parse(cmp.Or(dim.Calendar, calendar.ProlepticGregorian.String()))
		holds, typed = "times", times(c, calendar.NewClock(cal, t.Unit))
		fromText = func(text string) (exact.Number, error) {
			seconds, nanos, err := place.ParseTime(text, cal)
			return ticks(seconds, nanos, t.Unit.Multiplier()), err
		}
	case *arrow.DurationType:
		holds, typed = "durations", durations(c, t.Unit.Multiplier())
		fromText = func(text string) (exact.Number, error) { return parseDuration(text, t.Unit.Multiplier()) }
	default:
		unit := literal.TimeUnit(dim.Units)
		if typed = plain(c); typed == nil && unit > 0 {
			typed = durations(c, unit)
		}
		fromText = func(text string) (exact.Number, error) {
			if role != place.Other {
				degrees, err := place.ParseDegrees(text, role)
				return exact.Float(degrees), err
			}
			n, err := place.ParseNumber(text, c.Mark)
			if err != nil && unit > 0 {
				if n, err := parseDuration(text, unit); err == nil {
					return n, nil
				}
			}
			return n, err
		}
	}
	// What a cell of CSV means depends on the axis, except for a number.
	if c.Values.Kind == vec.Text || c.Cells != nil && (typed == nil || holds != "numbers") {
		return func(row int) (exact.Number, error) {
			if text, _ := c.Text(row); !place.IsMissing(text) {
				return fromText(text)
			}
			return empty, nil
		}, nil
	}
	if typed == nil {
		return nil, mismatch(c, dim.Name, holds)
	}
	return func(row int) (exact.Number, error) {
		if c.Values.IsNull(row) {
			return empty, nil
		}
		return typed(row)
	}, nil
}

func mismatch(c *place.Column, dim, holds string) error {
	return fmt.Errorf("%s holds %s, but the column %q of the points is of type %s", dim, holds, c.Name, c.Type)
}

// plain reads a column of numbers, and is nil for any other.
func plain(c *place.Column) coordinate {
	v := &c.Values
	switch id := c.Type.ID(); {
	case id == arrow.FLOAT64:
		values := vec.Values[float64](v)
		return func(row int) (exact.Number, error) { return exact.Float(values[row]), nil }
	case id == arrow.FLOAT32:
		return func(row int) (exact.Number, error) {
			// It stands for the decimal that it was made from.
			typed, err := strconv.ParseFloat(strconv.FormatFloat(floatAt(v, row), 'g', -1, 32), 64)
			return exact.Float(typed), err
		}
	case arrow.IsInteger(id):
		return func(row int) (exact.Number, error) {
			n, _ := exact.Of(c.Value(row))
			return n, nil
		}
	}
	return nil
}

// times reads a column of timestamps as the same dates and times of day on a clock, and is nil for any other.
func times(c *place.Column, clock calendar.Clock) coordinate {
	t, ok := c.Type.(*arrow.TimestampType)
	if !ok {
		return nil
	}
	values, own := vec.Values[int64](&c.Values), calendar.NewClock(calendar.ProlepticGregorian, t.Unit)
	return func(row int) (exact.Number, error) {
		date := own.Date(values[row])
		seconds, err := clock.Calendar.Seconds(date)
		if err != nil {
			return empty, fmt.Errorf("%s does not exist in the %s calendar", date, clock.Calendar)
		}
		return ticks(seconds, int64(date.Nano), time.Second/time.Duration(clock.PerSecond)), nil
	}
}

// ticks counts a time in ticks of at most a second, exactly if an int64 can.
func ticks(seconds, nanos int64, tick time.Duration) exact.Number {
	perSecond := int64(time.Second / tick)
	if limit := math.MaxInt64/perSecond - 1; nanos%int64(tick) == 0 && -limit <= seconds && seconds <= limit {
		return exact.Int(seconds*perSecond + nanos/int64(tick))
	}
	return exact.Float(float64(seconds)*float64(perSecond) + float64(nanos)/float64(tick))
}

// durations reads a column of durations in a unit, and is nil for any other.
func durations(c *place.Column, unit time.Duration) coordinate {
	t, ok := c.Type.(*arrow.DurationType)
	if !ok {
		return nil
	}
	values, scale := vec.Values[int64](&c.Values), big.NewRat(int64(t.Unit.Multiplier()), int64(unit))
	var r big.Rat
	return func(row int) (exact.Number, error) { return fromRat(r.Mul(r.SetInt64(values[row]), scale)), nil }
}

func parseDuration(text string, unit time.Duration) (exact.Number, error) {
	seconds, err := literal.ParseDuration(text)
	if err != nil {
		return empty, err
	}
	return fromRat(seconds.Mul(seconds, big.NewRat(int64(time.Second), int64(unit)))), nil
}

func fromRat(r *big.Rat) exact.Number {
	if r.IsInt() && r.Num().IsInt64() {
		return exact.Int(r.Num().Int64())
	}
	f, _ := r.Float64()
	return exact.Float(f)
}

// labels reads c as values of a text axis. An empty one matches nothing.
func labels(c *place.Column) (func(row int) string, error) {
	if c.Cells == nil && c.Values.Kind != vec.Text && !arrow.IsInteger(c.Type.ID()) {
		return nil, mismatch(c, "its dimension", "text")
	}
	return func(row int) string {
		text, ok := c.Text(row)
		if !ok && !c.Values.IsNull(row) {
			return fmt.Sprint(c.Value(row))
		}
		return text
	}, nil
}
