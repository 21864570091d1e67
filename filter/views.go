package filter

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// views presents Arrow arrays as vectors. It copies no numbers, and reuses its memory for the rest.
type views struct {
	vectors []vec.Vector
	buffers [][]byte // from the pool
	text    []string
}

var viewPool = sync.Pool{New: func() any { return new(views) }}

func (v *views) release() {
	for _, b := range v.buffers {
		pool.Put(b)
	}
	clear(v.vectors)
	clear(v.text)
	v.vectors, v.buffers, v.text = v.vectors[:0], v.buffers[:0], v.text[:0]
	viewPool.Put(v)
}

func (v *views) allocate(n int) []byte {
	v.buffers = append(v.buffers, pool.Get(n))
	return v.buffers[len(v.buffers)-1]
}

// add appends a vector with the values of an array, which are of the given kind.
func (v *views) add(a arrow.Array, kind vec.Kind) {
	data, n := a.Data(), a.Len()
	out := vec.Vector{Kind: kind, Len: n}
	if n == 0 {
		v.vectors = append(v.vectors, out)
		return
	}
	// The array's own NullN may count and store, which is not safe on a shared array.
	if valid := a.NullBitmapBytes(); len(valid) > 0 {
		out.Valid = v.aligned(valid, data.Offset(), n)
	}
	switch {
	case kind == vec.Text:
		start := len(v.text)
		for i := range n {
			v.text = append(v.text, textAt(a, i))
		}
		out.Text = v.text[start:]
	case kind == vec.Bool:
		out.Data = v.allocate(n)
		kernel.ExpandBits(out.Data, v.aligned(data.Buffers()[1].Bytes(), data.Offset(), n))
	case kind.IsOrdered():
		out.Data = data.Buffers()[1].Bytes()[data.Offset()*kind.Width():][:n*kind.Width()]
	default: // only whether it is null counts
		out.Data = v.allocate(n * kind.Width())
		clear(out.Data)
		if parts, ok := a.(*array.Struct); ok {
			out.Valid = v.withoutNaN(parts, out.Valid)
		}
	}
	v.vectors = append(v.vectors, out)
}

// aligned returns n bits from offset on, starting on a byte.
func (v *views) aligned(bits []byte, offset, n int) []byte {
	if offset%8 == 0 {
		return bits[offset/8:]
	}
	shifted := v.allocate(match.Size(n))
	for i := range shifted {
		at := offset/8 + i
		shifted[i] = bits[at]>>(offset%8) | bits[min(at+1, len(bits)-1)]<<(8-offset%8)
	}
	return shifted
}

// withoutNaN returns the validity of complex numbers, of which one with a NaN in it is null.
func (v *views) withoutNaN(parts *array.Struct, valid []byte) []byte {
	for i := range parts.NumField() {
		present := v.allocate(match.Size(parts.Len()))
		switch part := parts.Field(i).(type) {
		case *array.Float32:
			kernel.Present(present, part.Float32Values(), nil)
		case *array.Float64:
			kernel.Present(present, part.Float64Values(), nil)
		default:
			continue
		}
		match.DropNulls(present, valid)
		valid = present
	}
	return valid
}

func textAt(values arrow.Array, i int) string {
	switch a := values.(type) {
	case *array.String:
		return a.Value(i)
	case *array.Binary:
		return a.ValueString(i)
	case *array.LargeString:
		return a.Value(i)
	case *array.LargeBinary:
		return a.ValueString(i)
	}
	return ""
}
