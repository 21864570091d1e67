package format

import (
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A dialect holds what differs between the text formats.
type dialect struct {
	null   string
	quote  string    // stands around times, durations and floats that are not finite
	pair   [3]string // stands before, between and after the parts of a complex number
	signed bool      // the imaginary part always has a sign
	text   func(dst []byte, s string) []byte
	binary func(dst, b []byte) []byte
}

// A cell appends one row of a column as text.
type cell func(dst []byte, row int) []byte

// A column makes the cell function for each batch of one column.
type column func(a arrow.Array) cell

// columns returns a column for each field.
func (d *dialect) columns(schema *arrow.Schema) ([]column, error) {
	columns := make([]column, schema.NumFields())
	for i, field := range schema.Fields() {
		var err error
		if columns[i], err = d.column(field.Type, memoBits(len(columns))); err != nil {
			return nil, fmt.Errorf("column %s: %w", field.Name, err)
		}
	}
	return columns, nil
}

// bind sets cells to the cell functions for a batch.
func bind(cells []cell, columns []column, batch arrow.RecordBatch) {
	for i, column := range columns {
		cells[i] = column(batch.Column(i))
	}
}

func (d *dialect) column(t arrow.DataType, bits int) (column, error) {
	values, err := d.values(t, bits)
	if err != nil {
		return nil, err
	}
	return func(a arrow.Array) cell {
		value := values(a)
		if a.NullN() == 0 {
			return value
		}
		return func(dst []byte, row int) []byte {
			if a.IsNull(row) {
				return append(dst, d.null...)
			}
			return value(dst, row)
		}
	}, nil
}

// values returns a column that does not look for nulls.
func (d *dialect) values(t arrow.DataType, bits int) (column, error) {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return byValue[*array.Boolean](strconv.AppendBool), nil
	case *arrow.Int8Type:
		return integers[int8], nil
	case *arrow.Int16Type:
		return integers[int16], nil
	case *arrow.Int32Type:
		return integers[int32], nil
	case *arrow.Int64Type:
		return integers[int64], nil
	case *arrow.Uint8Type:
		return integers[uint8], nil
	case *arrow.Uint16Type:
		return integers[uint16], nil
	case *arrow.Uint32Type:
		return integers[uint32], nil
	case *arrow.Uint64Type:
		return integers[uint64], nil
	case *arrow.Float32Type:
		return memoized(bits, func(dst []byte, v uint32) []byte {
			return appendFloat(dst, float64(math.Float32frombits(v)), 32, d.quote)
		}), nil
	case *arrow.Float64Type:
		return memoized(bits, func(dst []byte, v uint64) []byte {
			return appendFloat(dst, math.Float64frombits(v), 64, d.quote)
		}), nil
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return d.ticks(bits, t.Unit, func(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
				return append(appendTime(dst, ticks, unit), 'Z')
			}), nil
		}
		return d.ticks(bits, t.Unit, appendTime), nil
	case *arrow.DurationType:
		return d.ticks(bits, t.Unit, appendDuration), nil
	case *arrow.StringType:
		return byValue[*array.String](d.text), nil
	case *arrow.LargeStringType:
		return byValue[*array.LargeString](d.text), nil
	case *arrow.BinaryType:
		return byValue[*array.Binary](d.binary), nil
	case *arrow.LargeBinaryType:
		return byValue[*array.LargeBinary](d.binary), nil
	case *arrow.DictionaryType:
		return d.dictionary(t, bits)
	case *arrow.StructType:
		if t.NumFields() == 2 && t.Field(0).Name == "re" && t.Field(1).Name == "im" && arrow.IsFloating(t.Field(0).Type.ID()) && arrow.IsFloating(t.Field(1).Type.ID()) {
			return d.complex(t)
		}
	}
	return d.sqlValues(t)
}

func byValue[A interface{ Value(int) V }, V any](write func([]byte, V) []byte) column {
	return func(a arrow.Array) cell {
		typed := a.(A)
		return func(dst []byte, row int) []byte { return write(dst, typed.Value(row)) }
	}
}

func integers[T arrow.IntType | arrow.UintType](a arrow.Array) cell {
	values := arrow.GetValues[T](a.Data(), 1)
	return func(dst []byte, row int) []byte {
		if v := values[row]; v < 0 {
			return strconv.AppendInt(dst, int64(v), 10)
		}
		return strconv.AppendUint(dst, uint64(values[row]), 10)
	}
}

func (d *dialect) ticks(bits int, unit arrow.TimeUnit, write func([]byte, int64, arrow.TimeUnit) []byte) column {
	return memoized(bits, func(dst []byte, v uint64) []byte {
		dst = append(dst, d.quote...)
		return append(write(dst, int64(v), unit), d.quote...)
	})
}

func (d *dialect) dictionary(t *arrow.DictionaryType, bits int) (column, error) {
	entries, err := d.column(t.ValueType, bits)
	if err != nil {
		return nil, err
	}
	return func(a arrow.Array) cell {
		indexes := a.(*array.Dictionary)
		entry := entries(indexes.Dictionary())
		return func(dst []byte, row int) []byte { return entry(dst, indexes.GetValueIndex(row)) }
	}, nil
}

func (d *dialect) complex(t *arrow.StructType) (column, error) {
	var parts [2]column
	for i := range parts {
		var err error
		if parts[i], err = d.column(t.Field(i).Type, 1); err != nil {
			return nil, err
		}
	}
	return func(a arrow.Array) cell {
		re, im := parts[0](a.(*array.Struct).Field(0)), parts[1](a.(*array.Struct).Field(1))
		return func(dst []byte, row int) []byte {
			dst = append(re(append(dst, d.pair[0]...), row), d.pair[1]...)
			start := len(dst)
			if dst = im(dst, row); d.signed && (len(dst) == start || dst[start] != '-') {
				dst = im(append(dst[:start], '+'), row)
			}
			return append(dst, d.pair[2]...)
		}
	}, nil
}
