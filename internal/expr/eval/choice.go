package eval

import (
	"cmp"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// Copy gives its operand, of any kind.
var Copy = &Op{
	Name:  "copy",
	run:   func(dst *block, args []*block) { dst.copyRows(args[0], 0, dst.rows) },
	bound: func(_ vec.Kind, args []Interval) Interval { return args[0] },
}

// choose gives dst the rows of a where taken is set, and the rows of b elsewhere.
func choose(dst *block, taken *mask, a, b *block) {
	switch count := taken.count(dst.rows); {
	case count == dst.rows:
		dst.copyRows(a, 0, dst.rows)
	case count == 0:
		dst.copyRows(b, 0, dst.rows)
	case dst.kind.Width() == 8:
		kernel.Blend(pool.As[uint64](dst.data), taken.bytes(dst.rows), pool.As[uint64](a.data), pool.As[uint64](b.data))
	default:
		dst.copyRows(b, 0, dst.rows)
		for start := 0; start < dst.rows; start++ {
			end := start
			for end < dst.rows && taken.has(end) {
				end++
			}
			dst.copyRows(a, start, end)
			start = end
		}
	}
	for i, t := range taken {
		dst.valid[i] = t&a.valid[i] | ^t&b.valid[i]
		dst.overflow[i] = t&a.overflow[i] | ^t&b.overflow[i]
	}
	dst.valid = dst.present()
}

// If takes a fallback, a bool and a value, and gives the value where the bool is true.
// The fallback comes first, so that the branches of a long CASE need few blocks at once.
var If = &Op{
	Name:       "if",
	Optional:   0b101,
	takesNulls: true,
	run: func(dst *block, args []*block) {
		taken, _ := args[1].truth()
		choose(dst, &taken, args[2], args[0])
		dst.overflow.or(&args[1].overflow)
	},
	bound: func(kind vec.Kind, args []Interval) Interval {
		test := args[1]
		yes, no := test.truth()
		result := nothing(kind)
		result.Null, result.Overflow = false, test.Overflow
		if yes {
			result = result.orRows(args[2])
		}
		if no || test.Null {
			result = result.orRows(args[0])
		}
		return result
	},
}

// orRows returns the interval of rows that each come from one of the two.
func (in Interval) orRows(other Interval) Interval {
	in.Null, in.Overflow = in.Null || other.Null, in.Overflow || other.Overflow
	return in.union(other)
}

// Coalesce gives the first of two operands that is not null.
var Coalesce = &Op{
	Name:       "coalesce",
	Optional:   0b10,
	takesNulls: true,
	run: func(dst *block, args []*block) {
		taken := args[0].present()
		choose(dst, &taken, args[0], args[1])
		dst.overflow.or(&args[0].overflow)
	},
	bound: func(_ vec.Kind, args []Interval) Interval {
		first := args[0]
		if !first.Null {
			return first
		}
		first.Null = false
		return first.orRows(args[1])
	},
}

// Least and Greatest give one of two operands, and skip a null. They take bools, text and 64-bit numbers.
var (
	Least    = extreme("least", -1)
	Greatest = extreme("greatest", 1)
)

func extreme(name string, order int) *Op {
	return &Op{
		Name:       name,
		takesNulls: true,
		run: func(dst *block, args []*block) {
			a, b := args[0], args[1]
			taken := a.present()
			if dst.scratch = (mask{}); order < 0 {
				markLess(&dst.scratch, b, a)
			} else {
				markLess(&dst.scratch, a, b)
			}
			for i := range taken {
				taken[i] &^= dst.scratch[i] & b.valid[i]
			}
			choose(dst, &taken, a, b)
			dst.overflow.or(&a.overflow)
			dst.overflow.or(&b.overflow)
		},
		bound: func(kind vec.Kind, args []Interval) Interval {
			a, b := args[0], args[1]
			result := nothing(kind)
			if !a.Empty && !b.Empty {
				if result = a; b.Lo.Compare(a.Lo) == order {
					result.Lo = b.Lo
				}
				if b.Hi.Compare(a.Hi) == order {
					result.Hi = b.Hi
				}
			}
			if a.Null {
				result = result.union(b)
			}
			if b.Null {
				result = result.union(a)
			}
			result.Null, result.Overflow = a.Null && b.Null, a.Overflow || b.Overflow
			return result
		},
	}
}

// markLess sets the bit of each row in which a is less than b. A NaN is neither less nor greater.
func markLess(dst *mask, a, b *block) {
	bits := dst.bytes(a.rows)
	switch a.kind {
	case vec.Text:
		less(bits, a, b, a.text, b.text)
	case vec.Float64:
		kernel.Compare(kernel.Less, bits, pool.As[float64](a.data), pool.As[float64](b.data), a.rows)
	case vec.Int64:
		less(bits, a, b, pool.As[int64](a.data), pool.As[int64](b.data))
	case vec.Uint64:
		less(bits, a, b, pool.As[uint64](a.data), pool.As[uint64](b.data))
	default:
		less(bits, a, b, a.data, b.data)
	}
}

func less[T cmp.Ordered](bits []byte, a, b *block, xs, ys []T) {
	xIndex, yIndex := a.index(), b.index()
	for i := range a.rows {
		bits[i>>3] |= bit(xs[i&xIndex] < ys[i&yIndex]) << (i & 7)
	}
}
