// Package vec holds a column's values between decoding and Arrow, in a form
// that is cheap to gather, repeat and test.
package vec

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/pool"
)

// A Kind is the layout of one value.
type Kind uint8

// The kinds. Times and durations are Int64.
const (
	Bool Kind = iota // one byte, 0 or 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	Float32
	Float64
	Complex64
	Complex128
	Text // held in Vector.Text; also binary values
)

var widths = [...]int{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16, 0}

// Width returns the bytes that a value takes in Vector.Data: 0 for Text.
func (k Kind) Width() int { return widths[k] }

// A Vector is Len values of one kind. It owns its buffers until Release.
type Vector struct {
	Kind Kind
	Len  int
	// Data holds fixed-width values in the machine's byte order. What a null holds is arbitrary.
	Data []byte
	// Text holds the values of kind Text.
	Text []string
	// Valid is an Arrow validity bitmap, or nil if no value is null.
	Valid []byte
	// Mem is where Data and Valid come from.
	Mem memory.Allocator
}

// New returns a vector of n values of arbitrary content, none of them null.
func New(mem memory.Allocator, kind Kind, n int) Vector {
	v := Vector{Kind: kind, Len: n, Mem: mem}
	if kind == Text {
		v.Text = make([]string, n)
	} else if n > 0 {
		v.Data = mem.Allocate(n * kind.Width())
	}
	return v
}

// Values returns v's values as T, which must have the width of v's kind.
func Values[T any](v *Vector) []T { return pool.As[T](v.Data) }

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return v.Valid != nil && !bitutil.BitIsSet(v.Valid, i) }

// NewBitmap returns room for a bit for each value, of arbitrary content, from v's allocator.
func (v *Vector) NewBitmap() []byte { return v.Mem.Allocate(max(1, (v.Len+7)/8)) }

// SetNull makes value i null.
func (v *Vector) SetNull(i int) {
	if v.Valid == nil {
		v.Valid = v.NewBitmap()
		memory.Set(v.Valid, 0xff)
	}
	bitutil.ClearBit(v.Valid, i)
}

// Replace releases v's values and takes over those of with, which has no nulls of its own. v keeps its nulls.
func (v *Vector) Replace(with Vector) {
	with.Valid, v.Valid = v.Valid, nil
	v.Release()
	*v = with
}

// Release frees v's buffers and leaves it empty. It may be called again.
func (v *Vector) Release() {
	if v.Data != nil {
		v.Mem.Free(v.Data)
	}
	if v.Valid != nil {
		v.Mem.Free(v.Valid)
	}
	*v = Vector{Kind: v.Kind, Mem: v.Mem}
}
