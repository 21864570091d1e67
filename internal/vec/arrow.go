package vec

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
)

// Arrow turns v into an array of type t, and leaves v empty. Numbers are not copied.
func (v *Vector) Arrow(t arrow.DataType) (arrow.Array, error) {
	defer v.Release()
	data, err := v.data(t, true)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

// View returns an array of type t that must be released before v is changed or released.
func (v *Vector) View(t arrow.DataType) (arrow.Array, error) {
	data, err := v.data(t, false)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

// data wraps v's buffers, and takes them over if take is set.
func (v *Vector) data(t arrow.DataType, take bool) (arrow.ArrayData, error) {
	wrap := func(b *[]byte) *memory.Buffer {
		switch {
		case *b == nil:
			return nil
		case !take:
			return memory.NewBufferBytes(*b)
		}
		owned := memory.NewBufferWithAllocator(*b, v.Mem)
		*b = nil
		return owned
	}
	buffers := make([]*memory.Buffer, 1, 3)
	var children []arrow.ArrayData
	switch v.Kind {
	case Text:
		offsets, text, err := v.packText()
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, offsets, text)
	case Bool:
		bits := v.NewBitmap()
		kernel.Between(bits, v.Data, 1, math.MaxUint8)
		buffers = append(buffers, memory.NewBufferWithAllocator(bits, v.Mem))
	case Complex64:
		children = splitComplex[float32](v, Float32, arrow.PrimitiveTypes.Float32)
	case Complex128:
		children = splitComplex[float64](v, Float64, arrow.PrimitiveTypes.Float64)
	default:
		buffers = append(buffers, wrap(&v.Data))
	}
	nulls := 0
	if v.Valid != nil {
		nulls = v.Len - bitutil.CountSetBits(v.Valid, 0, v.Len)
		buffers[0] = wrap(&v.Valid)
	}
	data := array.NewData(t, v.Len, buffers, children, nulls, 0)
	for _, b := range buffers {
		if b != nil {
			b.Release()
		}
	}
	for _, c := range children {
		c.Release()
	}
	return data, nil
}

func (v *Vector) packText() (offsets, text *memory.Buffer, err error) {
	size := 0
	for _, s := range v.Text {
		size += len(s)
	}
	if size > math.MaxInt32 {
		return nil, nil, errors.New("one batch holds over 2 GiB of text: ask for fewer rows in a batch")
	}
	// Arrow hands out strings that point into this buffer, and a Go string must never change.
	mem := v.Mem
	if mem == Scratch {
		mem = Heap
	}
	offsets, text = memory.NewResizableBuffer(v.Mem), memory.NewResizableBuffer(mem)
	offsets.Resize(4 * (v.Len + 1))
	text.Resize(size)
	ends, out, at := pool.As[int32](offsets.Bytes()), text.Bytes(), 0
	ends[0] = 0
	for i, s := range v.Text {
		at += copy(out[at:], s)
		ends[i+1] = int32(at)
	}
	return offsets, text, nil
}

func splitComplex[T float32 | float64](v *Vector, kind Kind, t arrow.DataType) []arrow.ArrayData {
	pairs := Vector{Kind: kind, Len: 2 * v.Len, Data: v.Data}
	children := make([]arrow.ArrayData, 2)
	for i := range children {
		part := New(v.Mem, kind, v.Len)
		gather(Values[T](&part), Values[T](&pairs), []Segment{{Len: v.Len, At: i, Step: 2}})
		children[i], _ = part.data(t, true) // only text fails
	}
	return children
}

var flatKinds = map[arrow.Type]Kind{
	arrow.BOOL: Bool, arrow.STRING: Text, arrow.BINARY: Text,
	arrow.INT8: Int8, arrow.INT16: Int16, arrow.INT32: Int32, arrow.INT64: Int64,
	arrow.UINT8: Uint8, arrow.UINT16: Uint16, arrow.UINT32: Uint32, arrow.UINT64: Uint64,
	arrow.FLOAT32: Float32, arrow.FLOAT64: Float64, arrow.TIMESTAMP: Int64, arrow.DURATION: Int64,
}

// KindOf returns the kind that holds values of type t, or a dictionary's values.
func KindOf(t arrow.DataType) (Kind, error) {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return KindOf(t.ValueType)
	case *arrow.StructType:
		if t.NumFields() == 2 && arrow.TypeEqual(t.Field(0).Type, t.Field(1).Type) {
			switch t.Field(0).Type.ID() {
			case arrow.FLOAT32:
				return Complex64, nil
			case arrow.FLOAT64:
				return Complex128, nil
			}
		}
	}
	kind, ok := flatKinds[t.ID()]
	if !ok {
		return 0, fmt.Errorf("columns of type %s are not supported", t)
	}
	return kind, nil
}

// Append adds copies of n values of a, starting at from, to v, which is on the [Heap] and of a's kind.
func (v *Vector) Append(a arrow.Array, from, n int) {
	if d, ok := a.(*array.Dictionary); ok {
		for i := from; i < from+n; i++ {
			if d.IsNull(i) {
				v.appendZero()
				v.appendValidity(1, func(int) bool { return false })
			} else {
				v.Append(d.Dictionary(), d.GetValueIndex(i), 1)
			}
		}
		return
	}
	v.appendValues(a, from, n)
	if v.Valid == nil && a.NullN() == 0 {
		v.Len += n
		return
	}
	v.appendValidity(n, func(i int) bool { return a.IsValid(from + i) })
}

func (v *Vector) appendZero() {
	if v.Kind == Text {
		v.Text = append(v.Text, "")
	}
	v.Data = append(v.Data, make([]byte, v.Kind.Width())...)
}

func (v *Vector) appendValues(a arrow.Array, from, n int) {
	switch a := a.(type) {
	case *array.Boolean:
		for i := range n {
			v.Data = append(v.Data, 0)
			if a.Value(from + i) {
				v.Data[len(v.Data)-1] = 1
			}
		}
	case *array.String:
		v.appendText(a.ValueOffsets()[from:from+n+1], a.Data().Buffers()[2])
	case *array.Binary:
		v.appendText(a.ValueOffsets()[from:from+n+1], a.Data().Buffers()[2])
	case *array.Struct:
		width := v.Kind.Width() / 2
		for i := range n {
			v.Data = append(v.Data, fixedBytes(a.Field(0), width, from+i, 1)...)
			v.Data = append(v.Data, fixedBytes(a.Field(1), width, from+i, 1)...)
		}
	default:
		v.Data = append(v.Data, fixedBytes(a, v.Kind.Width(), from, n)...)
	}
}

func fixedBytes(a arrow.Array, width, from, n int) []byte {
	if n == 0 {
		return nil
	}
	from += a.Data().Offset()
	return a.Data().Buffers()[1].Bytes()[from*width : (from+n)*width]
}

// appendText copies the strings with one allocation.
func (v *Vector) appendText(offsets []int32, data *memory.Buffer) {
	first, last, all := offsets[0], offsets[len(offsets)-1], ""
	if last > first {
		all = string(data.Bytes()[first:last])
	}
	for i := 1; i < len(offsets); i++ {
		v.Text = append(v.Text, all[offsets[i-1]-first:offsets[i]-first])
	}
}

func (v *Vector) appendValidity(n int, valid func(i int) bool) {
	for len(v.Valid) < (v.Len+n+7)/8 {
		v.Valid = append(v.Valid, 0xff)
	}
	for i := range n {
		if !valid(i) {
			bitutil.ClearBit(v.Valid, v.Len+i)
		}
	}
	v.Len += n
}
