package format

import (
	"bytes"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// sqlValues is values for the types that no store has, and a result of SQL can.
func (d *dialect) sqlValues(t arrow.DataType) (column, error) {
	switch t := t.(type) {
	case *arrow.NullType:
		return func(arrow.Array) cell {
			return func(dst []byte, _ int) []byte { return append(dst, d.null...) }
		}, nil
	case *arrow.Decimal128Type:
		return byValue[*array.Decimal128](func(dst []byte, v decimal128.Num) []byte {
			return append(dst, new(big.Rat).SetFrac(v.BigInt(), decimal128.GetScaleMultiplier(int(t.Scale)).BigInt()).FloatString(int(t.Scale))...)
		}), nil
	case *arrow.Date32Type:
		return byValue[*array.Date32](quoted(d, func(dst []byte, v arrow.Date32) []byte {
			return v.ToTime().AppendFormat(dst, time.DateOnly)
		})), nil
	case *arrow.Time64Type:
		return byValue[*array.Time64](quoted(d, func(dst []byte, v arrow.Time64) []byte {
			since := time.Duration(v) * t.Unit.Multiplier()
			dst = fmt.Appendf(dst, "%02d:%02d:%02d", since/time.Hour, since/time.Minute%60, since/time.Second%60)
			return appendFraction(dst, uint64(since%time.Second))
		})), nil
	case *arrow.MonthDayNanoIntervalType:
		return byValue[*array.MonthDayNanoInterval](quoted(d, appendInterval)), nil
	case *arrow.FixedSizeBinaryType:
		return byValue[*array.FixedSizeBinary](d.binary), nil
	case *arrow.StructType, arrow.ListLikeType:
		return d.nested(t)
	}
	return nil, fmt.Errorf("type %s cannot be written as text", t)
}

func quoted[V any](d *dialect, write func([]byte, V) []byte) func([]byte, V) []byte {
	return func(dst []byte, v V) []byte { return append(write(append(dst, d.quote...), v), d.quote...) }
}

// appendInterval writes an ISO 8601 duration. If its parts differ in sign, each has its own.
func appendInterval(dst []byte, v arrow.MonthDayNanoInterval) []byte {
	const day = int64(24 * time.Hour)
	months, days, nanos := int64(v.Months), int64(v.Days)+v.Nanoseconds/day, v.Nanoseconds%day
	if months <= 0 && days <= 0 && nanos <= 0 && months|days|nanos != 0 {
		dst, months, days, nanos = append(dst, '-'), -months, -days, -nanos
	}
	dst = append(dst, 'P')
	if months != 0 {
		dst = append(strconv.AppendInt(dst, months, 10), 'M')
	}
	if days != 0 {
		dst = append(strconv.AppendInt(dst, days, 10), 'D')
	}
	switch {
	case nanos < 0:
		return append(appendFraction(strconv.AppendInt(append(dst, "T-"...), -nanos/1e9, 10), uint64(-nanos%1e9)), 'S')
	case nanos > 0 || months|days == 0:
		return append(dst, bytes.TrimPrefix(appendDuration(nil, nanos, arrow.Nanosecond), []byte("P"))...)
	}
	return dst
}

// microseconds returns the lengths of SQL's intervals, as int64.
func microseconds(a *array.MonthDayNanoInterval) (arrow.Array, error) {
	const day, mostDays = int64(24 * time.Hour / time.Microsecond), 100_000_000
	b := array.NewInt64Builder(memory.DefaultAllocator)
	defer b.Release()
	for i := range a.Len() {
		switch v := a.Value(i); {
		case a.IsNull(i):
			b.AppendNull()
		case v.Months != 0 || v.Days > mostDays || v.Days < -mostDays:
			return nil, fmt.Errorf("%s is no duration, which has no months and at most %d days", appendInterval(nil, v), mostDays)
		default:
			b.Append(int64(v.Days)*day + v.Nanoseconds/1000)
		}
	}
	return b.NewArray(), nil
}

// nested writes a list, a struct or a map as JSON, which in the other formats is a text like any other.
// A map is a list of its keys and values.
func (d *dialect) nested(t arrow.DataType) (column, error) {
	if d != jsonDialect {
		asJSON, err := jsonDialect.nested(t)
		return func(a arrow.Array) cell {
			value := asJSON(a)
			return func(dst []byte, row int) []byte { return d.text(dst, string(value(nil, row))) }
		}, err
	}
	fields := t.(arrow.NestedType).Fields()
	parts := make([]column, len(fields))
	for i, field := range fields {
		var err error
		if parts[i], err = d.column(field.Type, 1); err != nil {
			return nil, err
		}
	}
	if t.ID() == arrow.STRUCT {
		return func(a arrow.Array) cell { return structCell(a.(*array.Struct), fields, parts) }, nil
	}
	return func(a arrow.Array) cell {
		lists := a.(array.ListLike)
		item := parts[0](lists.ListValues())
		return func(dst []byte, row int) []byte {
			dst = append(dst, '[')
			start, end := lists.ValueOffsets(row)
			for i := start; i < end; i++ {
				if i > start {
					dst = append(dst, ',')
				}
				dst = item(dst, int(i))
			}
			return append(dst, ']')
		}
	}, nil
}

func structCell(a *array.Struct, fields []arrow.Field, parts []column) cell {
	cells := make([]cell, len(parts))
	for i, part := range parts {
		cells[i] = part(a.Field(i))
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, value := range cells {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = value(append(appendJSONString(dst, fields[i].Name), ':'), row)
		}
		return append(dst, '}')
	}
}
