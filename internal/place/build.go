package place

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/vec"
)

var microseconds = &arrow.TimestampType{Unit: arrow.Microsecond}

// sliceTypes has the type of a column for each type of element. Those of int and uint depend on the machine.
var sliceTypes = map[reflect.Kind]arrow.DataType{
	reflect.Bool: arrow.FixedWidthTypes.Boolean, reflect.String: arrow.BinaryTypes.String,
	reflect.Int8: arrow.PrimitiveTypes.Int8, reflect.Int16: arrow.PrimitiveTypes.Int16,
	reflect.Int32: arrow.PrimitiveTypes.Int32, reflect.Int64: arrow.PrimitiveTypes.Int64, reflect.Int: arrow.PrimitiveTypes.Int64,
	reflect.Uint8: arrow.PrimitiveTypes.Uint8, reflect.Uint16: arrow.PrimitiveTypes.Uint16,
	reflect.Uint32: arrow.PrimitiveTypes.Uint32, reflect.Uint64: arrow.PrimitiveTypes.Uint64, reflect.Uint: arrow.PrimitiveTypes.Uint64,
	reflect.Float32: arrow.PrimitiveTypes.Float32, reflect.Float64: arrow.PrimitiveTypes.Float64,
}

// NewTable checks that columns make a table of n rows.
func NewTable(n int, columns []Column) (*Table, error) {
	t := &Table{Len: n, Columns: columns}
	if n > MaxRows {
		return nil, ErrTooMany
	}
	for i := range columns {
		c := &columns[i]
		if c.Values.Len != n {
			return nil, fmt.Errorf("column %q has %d values, and not %d", lex.Clip(c.Name), c.Values.Len, n)
		}
		if row := slices.IndexFunc(c.Values.Text, func(s string) bool { return !utf8.ValidString(s) }); row >= 0 {
			return nil, t.CellError(c, row, errors.New("is not UTF-8"))
		}
		if c.Values.Kind.IsFloat() && n > 0 {
			c.Values.MaskNaN()
		}
	}
	return t, t.checkNames()
}

func (t *Table) checkNames() error {
	seen := map[string]bool{}
	for _, c := range t.Columns {
		if seen[c.Name] {
			return fmt.Errorf("two columns are named %q", lex.Clip(c.Name))
		}
		seen[c.Name] = true
	}
	return nil
}

var errSparse = errors.New("there are too many columns, of which each row has too few: over 99 in 100 cells are missing")

// isTooSparse reports whether a table would be large, and far larger than the values that were given for it.
func isTooSparse(rows, columns, given int) bool {
	cells := int64(rows) * int64(columns)
	return cells > 1<<22 && cells > 100*int64(given)
}

func newColumn(name string, t arrow.DataType, n int) Column {
	kind, _ := vec.KindOf(t)
	return Column{Name: name, Type: t, Values: vec.New(vec.Heap, kind, n)}
}

// FromSlice copies a slice of bools, numbers, strings, time.Time or time.Duration, or a []any as [FromValues] does.
func FromSlice(name string, slice any) (Column, error) {
	from := reflect.ValueOf(slice)
	if from.Kind() == reflect.Slice && from.Len() > MaxRows {
		return Column{}, ErrTooMany
	}
	var t arrow.DataType
	switch slice := slice.(type) {
	case []any:
		return FromValues(name, slice)
	case []time.Time:
		return fromTimes(name, slice)
	case []time.Duration:
		t = arrow.FixedWidthTypes.Duration_ns
	default:
		if from.Kind() == reflect.Slice {
			t = sliceTypes[from.Type().Elem().Kind()]
		}
	}
	if t == nil {
		return Column{}, fmt.Errorf("column %q is a %T: expected a slice of numbers, strings, bools, times or durations", lex.Clip(name), slice)
	}
	c := newColumn(name, t, from.Len())
	if to := reflect.ValueOf(c.Values.Any()); to.Type() == from.Type() {
		reflect.Copy(to, from)
	} else {
		for i := range from.Len() {
			to.Index(i).Set(from.Index(i).Convert(to.Type().Elem()))
		}
	}
	return c, nil
}

// fromTimes counts in microseconds, unless a time needs nanoseconds. The zero time is null.
func fromTimes(name string, times []time.Time) (Column, error) {
	t, count := microseconds, time.Time.UnixMicro
	first, last := time.UnixMicro(math.MinInt64), time.UnixMicro(math.MaxInt64)
	if slices.ContainsFunc(times, func(t time.Time) bool { return t.Nanosecond()%1e3 != 0 }) {
		t, count = &arrow.TimestampType{Unit: arrow.Nanosecond}, time.Time.UnixNano
		first, last = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)
	}
	c := newColumn(name, t, len(times))
	for i, at := range times {
		switch {
		case at.IsZero():
			c.Values.SetNull(i)
		case at.Before(first) || at.After(last):
			return c, fmt.Errorf("column %q: %v is beyond the range of a %s", lex.Clip(name), at, t)
		default:
			vec.Values[int64](&c.Values)[i] = count(at)
		}
	}
	return c, nil
}

// Value returns a value of c: nil, a bool, a number, a string, a time.Time in UTC or a time.Duration.
func (c *Column) Value(row int) any {
	if c.Values.IsNull(row) {
		return nil
	}
	switch t := c.Type.(type) {
	case *arrow.TimestampType:
		return arrow.Timestamp(vec.Values[int64](&c.Values)[row]).ToTime(t.Unit)
	case *arrow.DurationType:
		return time.Duration(vec.Values[int64](&c.Values)[row]) * t.Unit.Multiplier()
	}
	return c.stored(row)
}

func (c *Column) stored(row int) any { return reflect.ValueOf(c.Values.Any()).Index(row).Interface() }

// Row returns the values of a row by name, or nil if t is nil or has no such row.
func (t *Table) Row(row int) map[string]any {
	if t == nil || row < 0 || row >= t.Len {
		return nil
	}
	values := make(map[string]any, len(t.Columns))
	for i := range t.Columns {
		values[t.Columns[i].Name] = t.Columns[i].Value(row)
	}
	return values
}
