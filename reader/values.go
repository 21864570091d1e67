package reader

import (
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A Column holds values as a plain Go slice.
type Column struct {
	Name string
	// Attrs holds the array's attributes as text, such as units, long_name and calendar.
	Attrs map[string]string
	// Values is a slice of bool, a sized integer, float or complex type, string,
	// []byte, time.Time (in UTC) or time.Duration.
	Values any
	// Missing marks the nulls, and is nil if there are none. A null float is NaN, and any other null is zero.
	Missing []bool
}

// newColumn takes over v, a vector on the heap whose nulls are those in missing.
func newColumn(field arrow.Field, v *vec.Vector, missing []bool) (*Column, error) {
	c := &Column{Name: field.Name, Attrs: field.Metadata.ToMap(), Missing: missing}
	blankNulls(v, missing)
	t := field.Type
	if d, ok := t.(*arrow.DictionaryType); ok {
		t = d.ValueType
	}
	switch t := t.(type) {
	case *arrow.TimestampType:
		times := make([]time.Time, v.Len)
		for i, ticks := range vec.Values[arrow.Timestamp](v) {
			if !c.isMissing(i) {
				times[i] = ticks.ToTime(t.Unit)
			}
		}
		c.Values = times
	case *arrow.DurationType:
		nanos, tick := vec.Values[int64](v), t.Unit.Multiplier().Nanoseconds()
		for i, ticks := range nanos {
			if nanos[i] *= tick; nanos[i]/tick != ticks {
				return nil, fmt.Errorf("column %q holds %d %s, more than a time.Duration can", c.Name, ticks, t.Unit)
			}
		}
		c.Values = vec.Values[time.Duration](v)
	case *arrow.BinaryType:
		values := make([][]byte, v.Len)
		for i, text := range v.Text {
			values[i] = []byte(text)
		}
		c.Values = values
	default:
		c.Values = v.Any()
	}
	return c, nil
}

func blankNulls(v *vec.Vector, missing []bool) {
	width := v.Kind.Width()
	for i, null := range missing {
		switch {
		case !null:
		case v.Kind == vec.Float64:
			vec.Values[float64](v)[i] = math.NaN()
		case v.Kind == vec.Float32:
			vec.Values[float32](v)[i] = float32(math.NaN())
		case v.Kind == vec.Text:
			v.Text[i] = ""
		default:
			clear(v.Data[i*width : (i+1)*width])
		}
	}
}

// missingOf returns v's nulls, or nil if it has none.
func missingOf(v *vec.Vector) (missing []bool) {
	for i := 0; v.Valid != nil && i < v.Len; i++ {
		if v.IsNull(i) {
			if missing == nil {
				missing = make([]bool, v.Len)
			}
			missing[i] = true
		}
	}
	return missing
}

// Len returns the number of values.
func (c *Column) Len() int {
	if v := reflect.ValueOf(c.Values); v.Kind() == reflect.Slice {
		return v.Len()
	}
	return 0
}

func (c *Column) isMissing(i int) bool { return i < len(c.Missing) && c.Missing[i] }

func (c *Column) typeError(want string) error {
	return diag.Queryf("column %q holds %T, which cannot be read as %s", c.Name, c.Values, want)
}

// Float64s returns numbers, or bools as 0 and 1, with NaN for null. It is
// Values itself if that is a []float64. An integer that no float64 equals is an error.
func (c *Column) Float64s() ([]float64, error) {
	if floats, ok := c.Values.([]float64); ok {
		return floats, nil
	}
	floats, err := convert[float64](c)
	for i := range floats {
		if c.isMissing(i) {
			floats[i] = math.NaN()
		}
	}
	return floats, err
}

// Int64s returns integers, or bools as 0 and 1, with 0 for null. It is Values
// itself if that is a []int64. A number that no int64 equals is an error.
func (c *Column) Int64s() ([]int64, error) {
	if ints, ok := c.Values.([]int64); ok {
		return ints, nil
	}
	return convert[int64](c)
}

func convert[D int64 | float64](c *Column) ([]D, error) {
	switch values := c.Values.(type) {
	case []bool:
		out := make([]D, len(values))
		for i, set := range values {
			if set {
				out[i] = 1
			}
		}
		return out, nil
	case []int8:
		return convertExactly[D](c, values)
	case []int16:
		return convertExactly[D](c, values)
	case []int32:
		return convertExactly[D](c, values)
	case []int64:
		return convertExactly[D](c, values)
	case []uint8:
		return convertExactly[D](c, values)
	case []uint16:
		return convertExactly[D](c, values)
	case []uint32:
		return convertExactly[D](c, values)
	case []uint64:
		return convertExactly[D](c, values)
	case []float32:
		return convertExactly[D](c, values)
	case []float64:
		return convertExactly[D](c, values)
	}
	return nil, c.typeError("numbers")
}

func convertExactly[D int64 | float64, S kernel.Number](c *Column, values []S) ([]D, error) {
	out := make([]D, len(values))
	for i, x := range values {
		if c.isMissing(i) {
			continue
		}
		var same bool
		if out[i], same = exact.As[D](exact.From(x)); !same && exact.IsFloat[D]() && exact.IsFloat[S]() {
			out[i] = D(x) // NaN
		} else if !same {
			return nil, diag.Queryf("column %q holds %v, which no %T equals; Values has it exactly", c.Name, x, out[i])
		}
	}
	return out, nil
}

// Strings returns text as it is, and other values as [Column.Text] gives them.
func (c *Column) Strings() ([]string, error) {
	if texts, ok := c.Values.([]string); ok {
		return texts, nil
	}
	if reflect.ValueOf(c.Values).Kind() != reflect.Slice {
		return nil, c.typeError("text")
	}
	texts := make([]string, c.Len())
	for i := range texts {
		texts[i] = c.Text(i)
	}
	return texts, nil
}

// Times returns the values of a column of timestamps. Dates of the 360_day,
// all_leap and julian calendars are text, as a time.Time cannot hold them all.
func (c *Column) Times() ([]time.Time, error) { return as[time.Time](c, "times") }

// Durations returns the values of a column of durations, with 0 for null.
func (c *Column) Durations() ([]time.Duration, error) { return as[time.Duration](c, "durations") }

// Bools returns the values of a column of bools, with false for null.
func (c *Column) Bools() ([]bool, error) { return as[bool](c, "bools") }

func as[T any](c *Column, want string) ([]T, error) {
	values, ok := c.Values.([]T)
	if !ok {
		return nil, c.typeError(want)
	}
	return values, nil
}

// Text returns value i for people to read, or "" if it is null or i is out of range.
func (c *Column) Text(i int) string {
	if i < 0 || i >= c.Len() || c.isMissing(i) {
		return ""
	}
	switch value := reflect.ValueOf(c.Values).Index(i).Interface().(type) {
	case time.Time:
		return value.Format("2006-01-02T15:04:05.999999999")
	case []byte:
		return hex.EncodeToString(value)
	default:
		return fmt.Sprint(value)
	}
}
