// Package match tests vectors against sets of values, and gives a bit for each row.
package match

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Matcher sets the bit of each row whose value is in a set. NaN is in none, and validity is left to the caller.
type Matcher func(dst []byte, values vec.Vector)

const (
	// fewRanges is the most ranges for which a vector pass each beats one look-up for each row.
	fewRanges = 12
	// A table of bits is made if it is small, or not much larger than the ranges that it replaces.
	smallTable, tableBitsPerRange = 1 << 16, 1 << 10
	// blockRows is how many rows are worked on at a time, to stay in the cache. It is a multiple of 8.
	blockRows = 2048
)

// New returns the matcher for a set of the values of d.
func New(d valueset.Domain, set valueset.Set) Matcher {
	switch {
	case len(set.Spans) == 0:
		return func(dst []byte, _ vec.Vector) { clear(dst) }
	case !d.Kind.IsOrdered():
		return matchUnordered
	case set.HasAllValues() && !d.IsFloat():
		return func(dst []byte, _ vec.Vector) { memory.Set(dst, 0xff) }
	case d.Kind == vec.Text:
		contains := func(text string) bool { return set.Contains(valueset.Key{S: text}) }
		return func(dst []byte, values vec.Vector) { Each(dst, values.Text, contains) }
	}
	return allKernels[d.Kind].matcher(d, set.Spans)
}

// matchUnordered matches every value, but no complex number with a NaN in it.
func matchUnordered(dst []byte, values vec.Vector) {
	switch values.Kind {
	case vec.Complex64:
		Each(dst, pool.As[complex64](values.Data), func(z complex64) bool { return isNumber(complex128(z)) })
	case vec.Complex128:
		Each(dst, pool.As[complex128](values.Data), isNumber)
	default:
		memory.Set(dst, 0xff)
	}
}

func isNumber(z complex128) bool { return !math.IsNaN(real(z)) && !math.IsNaN(imag(z)) }

// Floats converts numbers or bools of a kind, given as bytes.
func Floats(dst []float64, kind vec.Kind, src []byte) { allKernels[kind].floats(dst, src) }

// Ints converts integers or bools of a kind, given as bytes.
func Ints(dst []int64, kind vec.Kind, src []byte) { allKernels[kind].ints(dst, src) }

// kernels are the loops over one type of number, which they take as bytes.
type kernels interface {
	matcher(d valueset.Domain, spans []valueset.Span) Matcher
	floats(dst []float64, src []byte)
	ints(dst []int64, src []byte)
}

var allKernels = [...]kernels{
	vec.Bool: typed[uint8]{},
	vec.Int8: typed[int8]{}, vec.Int16: typed[int16]{}, vec.Int32: typed[int32]{}, vec.Int64: typed[int64]{},
	vec.Uint8: typed[uint8]{}, vec.Uint16: typed[uint16]{}, vec.Uint32: typed[uint32]{}, vec.Uint64: typed[uint64]{},
	vec.Float32: typed[float32]{}, vec.Float64: typed[float64]{},
}

type typed[T kernel.Number] struct{}

func (typed[T]) floats(dst []float64, src []byte) { kernel.Convert(dst, pool.As[T](src)) }

func (typed[T]) ints(dst []int64, src []byte) { kernel.Convert(dst, pool.As[T](src)) }

func (typed[T]) matcher(d valueset.Domain, spans []valueset.Span) Matcher {
	value := func(k valueset.Key) T {
		if d.IsFloat() {
			return T(d.Float(k))
		}
		return T(d.Int(k))
	}
	r := ranges[T]{make([]T, len(spans)), make([]T, len(spans))}
	for i, s := range spans {
		r.lo[i], r.hi[i] = value(s.Lo), value(d.Prev(s.Hi))
	}
	match := r.search
	if len(spans) <= fewRanges {
		match = r.passes
	} else if t, ok := newTable[T](d, spans); ok {
		match = t.lookUp
	}
	return func(dst []byte, values vec.Vector) { match(dst, pool.As[T](values.Data[:values.Len*d.Kind.Width()])) }
}

// ranges are ascending, disjoint and closed.
type ranges[T kernel.Number] struct{ lo, hi []T }

func (r ranges[T]) passes(dst []byte, v []T) {
	if len(r.lo) == 1 {
		kernel.Between(dst, v, r.lo[0], r.hi[0])
		return
	}
	other := pool.Get(blockRows / 8)
	defer pool.Put(other)
	for at := 0; at < len(v); at += blockRows {
		block := v[at:min(at+blockRows, len(v))]
		bits := dst[at/8:][:Size(len(block))]
		kernel.Between(bits, block, r.lo[0], r.hi[0])
		for i := 1; i < len(r.lo); i++ {
			kernel.Between(other, block, r.lo[i], r.hi[i])
			Or(bits, other)
		}
	}
}

// search bisects for eight rows in step and with no branch, so that their loads overlap.
func (r ranges[T]) search(dst []byte, v []T) {
	for at := 0; at < len(v); at += 8 {
		var x [8]T
		var base [8]int
		copy(x[:], v[at:])
		for n := len(r.lo); n > 1; n -= n / 2 {
			for j := range x {
				base[j] += n / 2 & -int(Bit(r.lo[base[j]+n/2] <= x[j]))
			}
		}
		var b byte
		for j := range x {
			b |= Bit(r.lo[base[j]] <= x[j]) & Bit(x[j] <= r.hi[base[j]]) << j
		}
		dst[at/8] = b
	}
}

// A table has a bit for each integer from base on. Its last bit also answers for all beyond both ends.
type table[T kernel.Number] struct {
	base, last uint64
	bits       []byte
}

// newTable returns a table for integers, if the set has all its edges close together.
func newTable[T kernel.Number](d valueset.Domain, spans []valueset.Span) (*table[T], bool) {
	set := valueset.Set{Spans: spans}
	outside := spans[0].Lo == valueset.Key{} && spans[len(spans)-1].Hi == valueset.End()
	if outside {
		spans = set.Others().Spans
	}
	first, last := spans[0].Lo, d.Prev(spans[len(spans)-1].Hi)
	if d.IsFloat() || last.N-first.N >= max(smallTable, tableBitsPerRange*uint64(len(spans))) {
		return nil, false
	}
	t := &table[T]{base: uint64(d.Int(first)), last: last.N - first.N + 1}
	t.bits = make([]byte, t.last/8+1)
	for _, s := range spans {
		for i := s.Lo.N - first.N; i <= d.Prev(s.Hi).N-first.N; i++ {
			t.bits[i/8] |= 1 << (i % 8)
		}
	}
	if outside {
		Invert(t.bits)
	}
	return t, true
}

func (t *table[T]) lookUp(dst []byte, v []T) {
	base, last, bits := t.base, t.last, t.bits
	for at := 0; at < len(v); at += 8 {
		var b byte
		for j, x := range v[at:min(at+8, len(v))] {
			i := min(uint64(x)-base, last)
			b |= bits[i/8] >> (i % 8) & 1 << (j & 7)
		}
		dst[at/8] = b
	}
}
