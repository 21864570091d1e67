package eval

import (
	"math"
	"math/bits"

	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// The steps on int64.
var (
	AddInts      = operator('+', add)
	SubtractInts = operator('-', subtract)
	MultiplyInts = operator('*', multiply)
	// BinInts rounds down to a multiple of a width, and is null unless that is positive.
	BinInts = integer("bin int", true, binInt, byConstant(binInt))
	// RoundInts rounds to a number of decimals, which matters if that is negative.
	RoundInts     = integer("round int", true, roundInt, byConstant(roundInt))
	RemainderInts = integer("% int", false, remainder, boundIntRemainder)
	SignInt       = integer("sign int", false, sign, intCorners(sign))
	AbsInt        = integer("abs int", true, func(x, _ int64) (int64, outcome) { return max(x, -x), overflowIf(x == math.MinInt64) },
		func(x, _ Interval) Interval {
			if lo, hi := x.ints(); lo > math.MinInt64 {
				return intRange(max(lo, -hi, 0), max(-lo, hi))
			}
			return overflowing()
		})
)

// An intFunc computes on one row. A single operand serves as both.
type intFunc func(x, y int64) (int64, outcome)

func integer(name string, overflows bool, f intFunc, bound func(x, y Interval) Interval) *Op {
	return &Op{Name: name, Overflows: overflows, bound: binaryBound(bound), run: func(dst *block, args []*block) { runInts(f, dst, args[0], args[len(args)-1]) }}
}

func runInts(f intFunc, dst, a, b *block) {
	out := pool.As[int64](dst.data)
	xs, xIndex := values[int64](a)
	ys, yIndex := values[int64](b)
	for i := range out {
		var why outcome
		if out[i], why = f(xs[i&xIndex], ys[i&yIndex]); why != fine {
			dst.fail(i, why)
		}
	}
}

// operator returns the step for + - or *. It calls f only for a block in which some row may overflow.
func operator(symbol byte, f intFunc) *Op {
	return &Op{Name: string(symbol) + " int", Overflows: true, bound: binaryBound(intCorners(f)), run: func(dst *block, args []*block) {
		if !runUnchecked(symbol, dst, args[0], args[1]) {
			runInts(f, dst, args[0], args[1])
		}
	}}
}

// runUnchecked reports whether all the operands were too small to overflow.
func runUnchecked(symbol byte, dst, a, b *block) bool {
	out := pool.As[int64](dst.data)
	xs, xIndex := values[int64](a)
	ys, yIndex := values[int64](b)
	var seen int64 // the bits of every operand, after half of its safe range is added
	if symbol == '*' {
		for i := range out {
			x, y := xs[i&xIndex], ys[i&yIndex]
			out[i], seen = x*y, seen|(x+1<<31)|(y+1<<31)
		}
		return seen>>32 == 0
	}
	negate := -int64(bit(symbol == '-'))
	for i := range out {
		x, y := xs[i&xIndex], ys[i&yIndex]
		out[i], seen = x+((y^negate)-negate), seen|(x+1<<62)|(y+1<<62)
	}
	return seen >= 0
}

// intCorners bounds a function that is monotone in each operand.
func intCorners(f intFunc) func(x, y Interval) Interval {
	return func(x, y Interval) Interval {
		x0, x1 := x.ints()
		y0, y1 := y.ints()
		lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
		for _, corner := range [...][2]int64{{x0, y0}, {x0, y1}, {x1, y0}, {x1, y1}} {
			v, why := f(corner[0], corner[1])
			if why != fine {
				return overflowing()
			}
			lo, hi = min(lo, v), max(hi, v)
		}
		return intRange(lo, hi)
	}
}

// byConstant bounds a function that is monotone in its first operand only.
func byConstant(f intFunc) func(x, y Interval) Interval {
	bound := intCorners(f)
	return func(x, y Interval) Interval {
		if y.Lo != y.Hi {
			return overflowing()
		}
		return bound(x, y)
	}
}

func overflowIf(b bool) outcome { return overflowed * outcome(bit(b)) }

func add(x, y int64) (int64, outcome) { return x + y, overflowIf(((x+y)^x)&((x+y)^y) < 0) }

func subtract(x, y int64) (int64, outcome) { return x - y, overflowIf((x^y)&((x-y)^x) < 0) }

func multiply(x, y int64) (int64, outcome) {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return int64(lo), overflowIf(int64(hi)-x>>63&y-y>>63&x != int64(lo)>>63)
}

func sign(x, _ int64) (int64, outcome) { return min(max(x, -1), 1), fine }

func remainder(x, y int64) (int64, outcome) {
	if y == 0 {
		return 0, undefined
	}
	return x % y, fine
}

func boundIntRemainder(x, y Interval) Interval {
	lo, hi := x.ints()
	y0, y1 := y.ints()
	if y0 == y1 && y0 != 0 && lo/y0 == hi/y0 {
		return intRange(lo%y0, hi%y0)
	}
	most := max(^y0, max(y1, 1)-1)
	return intRange(min(max(lo, -most), 0), max(min(hi, most), 0)).orNull(y.hasZero())
}

func binInt(x, width int64) (int64, outcome) {
	if width <= 0 {
		return 0, undefined
	}
	rest := x % width
	return subtract(x, rest+rest>>63&width)
}

func roundInt(x, digits int64) (int64, outcome) {
	const mostDigits = 18
	switch {
	case digits >= 0:
		return x, fine
	case digits < -mostDigits:
		return 0, overflowIf(digits == -mostDigits-1 && (x >= 5e18 || x <= -5e18))
	}
	scale := int64(math.Pow10(int(-digits)))
	return multiply(x/scale+x%scale/(scale/2), scale)
}

// BitAnd is & on any mix of int64 and uint64, and gives either.
var BitAnd = &Op{
	Name: "&",
	run: func(dst *block, args []*block) {
		out := pool.As[uint64](dst.data)
		xs, xIndex := values[uint64](args[0])
		ys, yIndex := values[uint64](args[1])
		if yIndex == 0 && xIndex != 0 {
			xs, mask := xs[:len(out)], ys[0]
			for i := range out {
				out[i] = xs[i] & mask
			}
			return
		}
		for i := range out {
			out[i] = xs[i&xIndex] & ys[i&yIndex]
		}
	},
	bound: func(kind vec.Kind, args []Interval) Interval {
		// The bits that all of an interval's values share give its least and its greatest pattern.
		ones, possible, most := ^uint64(0), ^uint64(0), ^uint64(0)
		for _, a := range args {
			lo, hi := a.ints()
			varying := ^uint64(0) >> bits.LeadingZeros64(uint64(lo^hi))
			if ones, possible = ones&uint64(lo)&^varying, possible&(uint64(lo)|varying); lo >= 0 && hi >= 0 {
				most = min(most, uint64(hi))
			}
		}
		result := Unknown(kind)
		if result.Null = false; kind == vec.Uint64 || int64(ones^possible) >= 0 {
			result.Lo, result.Hi = result.Domain.IntKey(int64(ones)), result.Domain.IntKey(int64(min(possible, most)))
		}
		return result
	},
}

// ToInt converts bools and integers other than uint64 to int64.
var ToInt = &Op{
	Name:  "int64",
	run:   func(dst *block, args []*block) { match.Ints(pool.As[int64](dst.data), args[0].kind, args[0].data) },
	bound: func(_ vec.Kind, args []Interval) Interval { return intRange(args[0].ints()) },
}

// UnsignedToInt converts uint64 to int64.
var UnsignedToInt = integer("uint64 to int64", true,
	func(x, _ int64) (int64, outcome) { return x, overflowIf(x < 0) },
	func(x, _ Interval) Interval {
		if x.Hi.Compare(valueset.Key{N: math.MaxInt64}) > 0 {
			return overflowing()
		}
		return intRange(x.ints())
	})

// NearestInt rounds a float64 to int64, half away from zero.
var NearestInt = integer("float64 to int64", true,
	func(x, _ int64) (int64, outcome) { return nearestInt(math.Float64frombits(uint64(x))) },
	func(x, _ Interval) Interval {
		x0, x1 := x.floats()
		lo, low := nearestInt(x0)
		hi, high := nearestInt(x1)
		if low != fine || high != fine {
			return overflowing()
		}
		return intRange(lo, hi)
	})

func nearestInt(x float64) (int64, outcome) {
	switch {
	case !isFinite(x):
		return 0, undefined
	case x < -1<<63 || x >= 1<<63:
		return 0, overflowed
	}
	return int64(math.Round(x)), fine
}
