package vec

import (
	"cmp"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/kernel"
)

// IsFloat reports whether k is Float32 or Float64.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// IsOrdered reports whether values of kind k can be sorted.
func (k Kind) IsOrdered() bool { return k != Complex64 && k != Complex128 && k != Float16 }

// numeric is what can be done to a vector of numbers or bools without knowing their type.
type numeric interface {
	ranks(dst []uint64, v *Vector)
	rank(v *Vector, i int) (rank uint64, nan bool)
	unrank(v *Vector, ranks []uint64)
	floats(dst []float64, v *Vector)
	present(dst []byte, v *Vector) int
	reaching(dst []byte, v *Vector, rank uint64, upward bool)
	slice(v *Vector) any
}

var numerics = [...]numeric{
	Bool: numbers[uint8]{}, Int8: numbers[int8]{}, Int16: numbers[int16]{}, Int32: numbers[int32]{}, Int64: numbers[int64]{},
	Uint8: numbers[uint8]{}, Uint16: numbers[uint16]{}, Uint32: numbers[uint32]{}, Uint64: numbers[uint64]{},
	Float32: numbers[float32]{}, Float64: numbers[float64]{},
}

type numbers[T kernel.Number] struct{}

const signBit = 1 << 63

func isSigned[T kernel.Number]() bool {
	var zero T
	return zero-1 < 0
}

// Rank maps a number to a uint64 that sorts as it does. Both zeros have one rank.
func Rank[T kernel.Number](x T) uint64 {
	switch {
	case exact.IsFloat[T]():
		if x == 0 {
			return signBit
		}
		bits := math.Float64bits(float64(x))
		return bits ^ (uint64(int64(bits)>>63) | signBit)
	case isSigned[T]():
		return uint64(int64(x)) ^ signBit
	}
	return uint64(x)
}

func (numbers[T]) ranks(dst []uint64, v *Vector) {
	for i, x := range Values[T](v) {
		dst[i] = Rank(x)
	}
}

func (numbers[T]) rank(v *Vector, i int) (uint64, bool) {
	x := Values[T](v)[i]
	return Rank(x), math.IsNaN(float64(x))
}

// Unrank undoes [Rank].
func Unrank[T kernel.Number](r uint64) T {
	switch {
	case exact.IsFloat[T]():
		return T(math.Float64frombits(r ^ (uint64(int64(^r)>>63) | signBit)))
	case isSigned[T]():
		return T(int64(r ^ signBit))
	}
	return T(r)
}

func (numbers[T]) unrank(v *Vector, ranks []uint64) {
	out := Values[T](v)
	for i, r := range ranks {
		out[i] = Unrank[T](r)
	}
}

func (numbers[T]) reaching(dst []byte, v *Vector, rank uint64, upward bool) {
	least, greatest := exact.Limits[T]()
	if upward {
		least = Unrank[T](rank)
	} else {
		greatest = Unrank[T](rank)
	}
	kernel.Between(dst, Values[T](v), least, greatest)
}

// Reaching sets a bit for each value of v that is at least (or, unless upward, at most) key. It may set others too.
func (v *Vector) Reaching(dst []byte, key Key, upward bool) {
	if v.Kind == Text {
		memory.Set(dst, 0xff)
		return
	}
	numerics[v.Kind].reaching(dst, v, key.Rank, upward)
}

func (numbers[T]) floats(dst []float64, v *Vector)   { kernel.Convert(dst, Values[T](v)) }
func (numbers[T]) present(dst []byte, v *Vector) int { return kernel.Present(dst, Values[T](v), nil) }
func (numbers[T]) slice(v *Vector) any               { return Values[T](v) }

// Float64s converts v's numbers or bools into dst, nulls and all.
func (v *Vector) Float64s(dst []float64) { numerics[v.Kind].floats(dst, v) }

// Any returns v's own values as a slice of their Go type.
func (v *Vector) Any() any {
	switch v.Kind {
	case Text:
		return v.Text
	case Bool:
		return Values[bool](v)
	case Complex64:
		return Values[complex64](v)
	case Complex128:
		return Values[complex128](v)
	}
	return numerics[v.Kind].slice(v)
}

// MaskNaN makes every NaN in v null.
func (v *Vector) MaskNaN() {
	if !v.Kind.IsFloat() || v.Len == 0 {
		return
	}
	present := v.NewBitmap()
	switch {
	case numerics[v.Kind].present(present, v) == 0:
	case v.Valid == nil:
		v.Valid = present
		return
	default:
		bitutil.BitmapAnd(v.Valid, present, 0, 0, v.Valid, 0, int64(v.Len))
	}
	v.Mem.Free(present)
}

// A Key is one value in a form that compares without knowing its kind.
type Key struct {
	Null bool
	Rank uint64
	Text string
}

// Key returns value i of v, whose kind is ordered. NaN is null.
func (v *Vector) Key(i int) Key {
	if v.IsNull(i) {
		return Key{Null: true}
	}
	if v.Kind == Text {
		return Key{Text: v.Text[i]}
	}
	if rank, nan := numerics[v.Kind].rank(v, i); !nan {
		return Key{Rank: rank}
	}
	return Key{Null: true}
}

// Compare orders two keys of one kind. Nulls come last in either direction.
func (a Key) Compare(b Key, descending bool) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null:
		return 1
	case b.Null:
		return -1
	}
	c := cmp.Compare(a.Rank, b.Rank)
	if c == 0 && a.Text != b.Text {
		c = cmp.Compare(a.Text, b.Text)
	}
	if descending {
		return -c
	}
	return c
}

// Keys is a column of keys. Either Rank or Text is used, as Kind says.
type Keys struct {
	Kind Kind
	Null []bool
	Rank []uint64
	Text []string
}

// Set makes k the keys of v, whose kind is ordered, reusing k's memory. NaN is null.
func (k *Keys) Set(v *Vector) {
	k.Kind = v.Kind
	k.Null = slices.Grow(k.Null[:0], v.Len)[:v.Len]
	clear(k.Null)
	if v.Kind == Text {
		k.Text = append(k.Text[:0], v.Text...)
	} else {
		k.Rank = slices.Grow(k.Rank[:0], v.Len)[:v.Len]
		numerics[v.Kind].ranks(k.Rank, v)
	}
	if v.Kind.IsFloat() {
		least, greatest := Rank(math.Inf(-1)), Rank(math.Inf(1))
		for i, r := range k.Rank {
			k.Null[i] = r < least || r > greatest
		}
	}
	if v.Valid != nil {
		for i := range k.Null {
			k.Null[i] = k.Null[i] || v.IsNull(i)
		}
	}
}

// Len returns the number of keys.
func (k *Keys) Len() int { return len(k.Null) }

// At returns key i.
func (k *Keys) At(i int) Key {
	switch {
	case k.Null[i]:
		return Key{Null: true}
	case k.Kind == Text:
		return Key{Text: k.Text[i]}
	}
	return Key{Rank: k.Rank[i]}
}

// Append adds a key.
func (k *Keys) Append(key Key) {
	k.Null = append(k.Null, key.Null)
	if k.Kind == Text {
		k.Text = append(k.Text, key.Text)
	} else {
		k.Rank = append(k.Rank, key.Rank)
	}
}

// Grow makes room for n more keys.
func (k *Keys) Grow(n int) {
	k.Null = slices.Grow(k.Null, n)
	if k.Kind == Text {
		k.Text = slices.Grow(k.Text, n)
	} else {
		k.Rank = slices.Grow(k.Rank, n)
	}
}

// AppendFrom adds the keys of src at the places of seg.
func (k *Keys) AppendFrom(src *Keys, seg Segment) {
	k.Null = appendSegment(k.Null, src.Null, seg)
	if k.Kind == Text {
		k.Text = appendSegment(k.Text, src.Text, seg)
	} else {
		k.Rank = appendSegment(k.Rank, src.Rank, seg)
	}
}

func appendSegment[T any](dst, src []T, seg Segment) []T {
	seg.Row = len(dst)
	dst = slices.Grow(dst, seg.Len)[:seg.Row+seg.Len]
	gather(dst, src, []Segment{seg})
	return dst
}

// Vector returns the values that the keys stand for.
func (k *Keys) Vector(mem memory.Allocator) Vector {
	v := New(mem, k.Kind, k.Len())
	if k.Kind == Text {
		copy(v.Text, k.Text)
	} else {
		numerics[k.Kind].unrank(&v, k.Rank)
	}
	for i, null := range k.Null {
		if null {
			v.SetNull(i)
		}
	}
	return v
}

// Ranks returns the [Rank] of each number of v, nulls and all, as a Uint64 vector from [Scratch]. For text it is empty.
func (v *Vector) Ranks() Vector {
	if v.Kind == Text {
		return Vector{}
	}
	out := New(Scratch, Uint64, v.Len)
	numerics[v.Kind].ranks(Values[uint64](&out), v)
	return out
}

// SetRanks sets the numbers of v to those that have these ranks.
func (v *Vector) SetRanks(ranks []uint64) { numerics[v.Kind].unrank(v, ranks) }

// Extremes returns the least and the greatest of n values of v from row on, and how many are null or NaN.
// The extremes are null if all are.
func (v *Vector) Extremes(row, n int) (least, greatest Key, nulls int) {
	least.Null, greatest.Null = true, true
	for i := range n {
		key := v.Key(row + i)
		if key.Null {
			nulls++
		}
		least, greatest = Widen(least, greatest, key, key)
	}
	return least, greatest, nulls
}

// Widen returns the extremes of two sets of values together. Those of a set with no value are null.
func Widen(least, greatest, otherLeast, otherGreatest Key) (_, _ Key) {
	if otherLeast.Compare(least, false) < 0 {
		least = otherLeast
	}
	if otherGreatest.Compare(greatest, true) < 0 {
		greatest = otherGreatest
	}
	return least, greatest
}
