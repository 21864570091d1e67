package valueset

import (
	"math"

	"github.com/zarrq/zarrq/internal/vec"
)

// A Domain gives the values of one kind consecutive keys from zero. Floats run
// from -Inf to +Inf, the two zeros share a key, and NaN, being null, has none.
type Domain struct {
	Kind      vec.Kind
	zero, max uint64 // the keys of 0 and of the greatest value
}

// NewDomain returns the domain of a kind. One without an order has a single key.
func NewDomain(kind vec.Kind) Domain {
	const inf32, inf64 = 0xff << 23, 0x7ff << 52
	all := uint64(math.MaxUint64) >> max(0, 64-8*kind.Width())
	switch kind {
	case vec.Bool:
		return Domain{kind, 0, 1}
	case vec.Int8, vec.Int16, vec.Int32, vec.Int64:
		return Domain{kind, all/2 + 1, all}
	case vec.Uint8, vec.Uint16, vec.Uint32, vec.Uint64:
		return Domain{kind, 0, all}
	case vec.Float32:
		return Domain{kind, inf32, 2 * inf32}
	case vec.Float64:
		return Domain{kind, inf64, 2 * inf64}
	default:
		return Domain{Kind: kind}
	}
}

// IsFloat reports whether the values are floats.
func (d Domain) IsFloat() bool { return d.Kind == vec.Float32 || d.Kind == vec.Float64 }

// IsUnsigned reports whether the values are unsigned integers.
func (d Domain) IsUnsigned() bool { return vec.Uint8 <= d.Kind && d.Kind <= vec.Uint64 }

// Next returns the key after k, which must not be End.
func (d Domain) Next(k Key) Key {
	switch {
	case d.Kind == vec.Text:
		return Key{S: k.S + "\x00"}
	case k.N == d.max:
		return End()
	}
	return Key{N: k.N + 1}
}

// Prev returns the key before k, which must not be the least. Text has no such key.
func (d Domain) Prev(k Key) Key {
	if k == End() {
		return Key{N: d.max}
	}
	return Key{N: k.N - 1}
}

// At returns the span of k alone.
func (d Domain) At(k Key) Span { return Span{k, d.Next(k)} }

// Integer places a constant among integers or bools. Its magnitude is whole,
// or a little more if fraction is set. Any magnitude past the range of uint64
// can be given as the greatest with a fraction.
func (d Domain) Integer(negative bool, whole uint64, fraction bool) Span {
	switch {
	case negative && whole > d.zero:
		return Span{}
	case !negative && whole > d.max-d.zero:
		return Span{End(), End()}
	case negative:
		s := d.At(Key{N: d.zero - whole})
		if fraction {
			s.Hi = s.Lo
		}
		return s
	}
	s := d.At(Key{N: d.zero + whole})
	if fraction {
		s.Lo = s.Hi
	}
	return s
}

// FloatKey returns the key of v, rounded to the domain's floats. v must not be NaN.
func (d Domain) FloatKey(v float64) Key {
	magnitude := math.Float64bits(math.Abs(v))
	if d.Kind == vec.Float32 {
		magnitude = uint64(math.Float32bits(float32(math.Abs(v))))
	}
	if v < 0 {
		return Key{N: d.zero - magnitude}
	}
	return Key{N: d.zero + magnitude}
}

// IntKey returns the key of an integer that the domain holds.
func (d Domain) IntKey(v int64) Key { return Key{N: d.zero + uint64(v)} }

// KeyOf returns the key of a value of the domain's kind that is not null.
func (d Domain) KeyOf(k vec.Key) Key {
	const sign = 1 << 63 // the rank of a signed zero
	switch {
	case d.IsFloat() && k.Rank < sign:
		return d.FloatKey(math.Float64frombits(^k.Rank))
	case d.IsFloat():
		return d.FloatKey(math.Float64frombits(k.Rank ^ sign))
	case d.zero > 0:
		return d.IntKey(int64(k.Rank ^ sign))
	}
	return Key{k.Rank, k.Text}
}

// Int returns the integer with key k. A uint64 above the range of int64 wraps.
func (d Domain) Int(k Key) int64 { return int64(k.N - d.zero) }

// Float returns the number with key k.
func (d Domain) Float(k Key) float64 {
	switch {
	case d.IsUnsigned():
		return float64(k.N)
	case !d.IsFloat():
		return float64(d.Int(k))
	case k.N < d.zero:
		return -d.Float(Key{N: d.max - k.N})
	case d.Kind == vec.Float32:
		return float64(math.Float32frombits(uint32(k.N - d.zero)))
	}
	return math.Float64frombits(k.N - d.zero)
}

// Value returns the value with key k as a string, bool, float64, uint64 or int64.
func (d Domain) Value(k Key) any {
	switch {
	case d.Kind == vec.Text:
		return k.S
	case d.Kind == vec.Bool:
		return k.N == 1
	case d.IsFloat():
		return d.Float(k)
	case d.IsUnsigned():
		return k.N
	}
	return d.Int(k)
}

// Search returns the first key for which reached is true, or End. Once true,
// reached must stay so for all later keys. It is not for text.
func (d Domain) Search(reached func(Key) bool) Key {
	lo, hi := uint64(0), d.max
	if !reached(Key{N: hi}) {
		return End()
	}
	for lo < hi {
		if mid := lo + (hi-lo)/2; reached(Key{N: mid}) {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return Key{N: lo}
}

// Preimage returns the values that f takes into s, and null if s has it.
// f must never fall or, if falling is set, never rise.
func (d Domain) Preimage(s Set, f func(Key) Key, falling bool) Set {
	crossing := func(edge Key) Key {
		return d.Search(func(k Key) bool { return (f(k).Compare(edge) >= 0) != falling })
	}
	spans := make([]Span, len(s.Spans))
	for i, span := range s.Spans {
		if falling {
			span.Lo, span.Hi = span.Hi, span.Lo
		}
		spans[i] = Span{crossing(span.Lo), crossing(span.Hi)}
	}
	return Set{Of(spans...).Spans, s.Null}
}
