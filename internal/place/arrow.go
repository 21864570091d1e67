package place

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/vec"
)

// FromBatches copies batches of one schema.
func FromBatches(batches []arrow.RecordBatch) (*Table, error) {
	var n int64
	for _, b := range batches {
		if b == nil || !b.Schema().Equal(batches[0].Schema()) {
			return nil, errors.New("a batch is nil, or has another schema than the first")
		}
		n += b.NumRows()
	}
	switch {
	case len(batches) == 0:
		return nil, errors.New("there is no batch of points")
	case n > MaxRows:
		return nil, ErrTooMany
	}
	columns := make([]Column, batches[0].NumCols())
	for i, field := range batches[0].Schema().Fields() {
		c := newColumn(field.Name, heldAs(field.Type), int(n))
		row := 0
		for _, b := range batches {
			if err := c.copyArray(row, b.Column(i)); err != nil {
				return nil, fmt.Errorf("column %q: %w", field.Name, err)
			}
			row += int(b.NumRows())
		}
		columns[i] = c
	}
	return NewTable(int(n), columns)
}

// heldAs returns the type of the column that holds values of type t.
func heldAs(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return heldAs(t.ValueType)
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: t.Unit}
	case *arrow.Date32Type, *arrow.Date64Type:
		return &arrow.TimestampType{Unit: arrow.Millisecond}
	case arrow.DecimalType:
		if t.GetScale() != 0 {
			return arrow.PrimitiveTypes.Float64
		}
		if t.GetPrecision() <= 18 {
			return arrow.PrimitiveTypes.Int64
		}
	}
	if id := t.ID(); arrow.IsInteger(id) || id == arrow.FLOAT32 || id == arrow.FLOAT64 || id == arrow.BOOL || id == arrow.DURATION {
		return t
	}
	return arrow.BinaryTypes.String
}

func (c *Column) copyArray(row int, a arrow.Array) error {
	n, width := a.Len(), c.Values.Kind.Width()
	// Values that are held as they come are copied at once.
	id := a.DataType().ID()
	isSame := id == c.Type.ID() && id != arrow.STRING && id != arrow.BOOL
	if isSame && n > 0 {
		copy(c.Values.Data[row*width:], a.Data().Buffers()[1].Bytes()[a.Data().Offset()*width:][:n*width])
	}
	if isSame && a.NullN() == 0 {
		return nil
	}
	for i := range n {
		if err := c.copyValue(row+i, a, i); err != nil {
			return err
		}
	}
	return nil
}

func (c *Column) copyValue(row int, a arrow.Array, i int) (err error) {
	v := &c.Values
	if a.IsNull(i) || a.DataType().ID() == arrow.NULL {
		v.SetNull(row)
		return nil
	}
	switch a := a.(type) {
	case *array.Dictionary:
		if at := a.GetValueIndex(i); at >= 0 && at < a.Dictionary().Len() {
			return c.copyValue(row, a.Dictionary(), at)
		}
		return errors.New("an index is outside its dictionary")
	case *array.Boolean:
		vec.Values[bool](v)[row] = a.Value(i)
		return nil
	case *array.Date32:
		vec.Values[int64](v)[row] = int64(a.Value(i)) * 86_400_000
		return nil
	}
	switch width := v.Kind.Width(); {
	case v.Kind == vec.Text:
		v.Text[row] = strings.Clone(a.ValueStr(i))
	case !arrow.IsDecimal(a.DataType().ID()):
		copy(v.Data[row*width:][:width], a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+i)*width:])
	case v.Kind == vec.Int64:
		vec.Values[int64](v)[row], err = strconv.ParseInt(a.ValueStr(i), 10, 64)
	default:
		vec.Values[float64](v)[row], err = strconv.ParseFloat(a.ValueStr(i), 64)
	}
	return err
}
