package eval

import (
	"math"

	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// The steps on float64 that have vector kernels. Like all steps on floats, they give null for a result that is not finite.
var (
	Add      = vectorised("+", kernel.Add, corners(func(x, y float64) float64 { return x + y }))
	Subtract = vectorised("-", kernel.Subtract, corners(func(x, y float64) float64 { return x - y }))
	Multiply = vectorised("*", kernel.Multiply, corners(func(x, y float64) float64 { return x * y }))
	Divide   = vectorised("/", kernel.Divide, boundQuotient)
	Hypot    = vectorised("hypot", kernel.Hypot, boundHypot)
	Abs      = vectorised("abs", kernel.Abs, func(x, _ Interval) Interval { return floatRange(magnitudes(x.floats())) })
	Floor    = vectorised("floor", kernel.Floor, corners(func(x, _ float64) float64 { return math.Floor(x) }))
	Ceil     = vectorised("ceil", kernel.Ceil, corners(func(x, _ float64) float64 { return math.Ceil(x) }))
	// Square is x * x, whose bounds know that the factors have one sign.
	Square = vectorised("square", kernel.Multiply, func(x, _ Interval) Interval {
		lo, hi := magnitudes(x.floats())
		return floatRange(lo*lo, hi*hi)
	})
	Sqrt = vectorised("sqrt", kernel.Sqrt, func(x, _ Interval) Interval {
		lo, hi := x.floats()
		if hi < 0 {
			return nothing(vec.Float64)
		}
		return floatRange(math.Sqrt(max(lo, 0)), math.Sqrt(hi)).orNull(lo < 0)
	})
)

// ToFloat converts numbers and bools to float64. It keeps infinities.
var ToFloat = &Op{
	Name: "float64",
	run: func(dst *block, args []*block) {
		match.Floats(pool.As[float64](dst.data), args[0].kind, args[0].data)
	},
	bound: func(kind vec.Kind, args []Interval) Interval {
		lo, hi := args[0].floats()
		d := Unknown(kind).Domain
		return Interval{Domain: d, Lo: d.FloatKey(lo), Hi: d.FloatKey(hi)}
	},
}

// binaryBound adapts the bounds of a function of two operands. A single operand serves as both.
func binaryBound(bound func(x, y Interval) Interval) func(vec.Kind, []Interval) Interval {
	return func(_ vec.Kind, args []Interval) Interval { return bound(args[0], args[len(args)-1]) }
}

func vectorised(name string, op kernel.Operation, bound func(x, y Interval) Interval) *Op {
	return &Op{Name: name, TakesFloat32: true, bound: binaryBound(bound), run: func(dst *block, args []*block) {
		if x, y := args[0], args[len(args)-1]; x.kind == vec.Float32 {
			runKernel(op, dst, pool.As[float32](x.data), y)
		} else {
			runKernel(op, dst, pool.As[float64](x.data), y)
		}
	}}
}

// The loops are functions of their own, as the compiler inlines nothing into the closures of an initialiser.

func runKernel[T kernel.Float](op kernel.Operation, dst *block, x []T, y *block) {
	out, finite := pool.As[float64](dst.data), dst.scratch.bytes(dst.rows)
	if y.kind == vec.Float32 {
		kernel.Arithmetic(op, out, finite, x, pool.As[float32](y.data))
	} else {
		kernel.Arithmetic(op, out, finite, x, pool.As[float64](y.data))
	}
	dst.valid.and(&dst.scratch)
}

func runUnary(f func(float64) float64, dst, a *block) {
	out := pool.As[float64](dst.data)
	xs, index := values[float64](a)
	for i := range out {
		x := xs[i&index]
		if out[i] = f(x); !isFinite(out[i]) || math.IsNaN(x) {
			dst.valid.clear(i)
		}
	}
}

func runBinary(f func(x, y float64) float64, dst, a, b *block) {
	out := pool.As[float64](dst.data)
	xs, xIndex := values[float64](a)
	ys, yIndex := values[float64](b)
	for i := range out {
		x, y := xs[i&xIndex], ys[i&yIndex]
		if out[i] = f(x, y); !isFinite(out[i]) || math.IsNaN(x) || math.IsNaN(y) {
			dst.valid.clear(i)
		}
	}
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Unary returns the step that applies f to each float64. bound holds the results of f for all x from lo to hi.
func Unary(name string, f func(float64) float64, bound func(lo, hi float64) Interval) *Op {
	return &Op{
		Name:  name,
		run:   func(dst *block, args []*block) { runUnary(f, dst, args[0]) },
		bound: func(_ vec.Kind, args []Interval) Interval { return bound(args[0].floats()) },
	}
}

// Binary is [Unary] for two operands.
func Binary(name string, f func(x, y float64) float64, bound func(x, y Interval) Interval) *Op {
	return &Op{Name: name, bound: binaryBound(bound), run: func(dst *block, args []*block) { runBinary(f, dst, args[0], args[1]) }}
}

// Rising returns the step for a function that is exact and never falls.
func Rising(name string, f func(float64) float64) *Op {
	return Unary(name, f, func(lo, hi float64) Interval { return floatRange(f(lo), f(hi)) })
}

// Monotone returns the step for a function that is defined from least to
// greatest, and there only rises or only falls, but for its rounding errors.
func Monotone(name string, f func(float64) float64, least, greatest float64) *Op {
	return Unary(name, f, func(lo, hi float64) Interval {
		if hi < least || lo > greatest {
			return nothing(vec.Float64)
		}
		a, b := f(max(lo, least)), f(min(hi, greatest))
		return looseRange(min(a, b), max(a, b)).orNull(lo < least || hi > greatest)
	})
}

// extremes returns the least and the greatest of f at the corners of a box. Both are NaN if one corner is.
func extremes(f func(x, y float64) float64, x, y Interval) (lo, hi float64) {
	x0, x1 := x.floats()
	y0, y1 := y.floats()
	a, b, c, d := f(x0, y0), f(x0, y1), f(x1, y0), f(x1, y1)
	return min(a, b, c, d), max(a, b, c, d)
}

// corners bounds a correctly rounded function that is monotone in each operand. Rounding keeps order.
func corners(f func(x, y float64) float64) func(x, y Interval) Interval {
	return func(x, y Interval) Interval { return floatRange(extremes(f, x, y)) }
}

func (in Interval) hasZero() bool {
	lo, hi := in.floats()
	return lo <= 0 && 0 <= hi
}

// magnitudes returns the least and the greatest absolute value from lo to hi.
func magnitudes(lo, hi float64) (least, greatest float64) { return max(lo, -hi, 0), max(-lo, hi) }

func boundQuotient(x, y Interval) Interval {
	if y.hasZero() {
		return anyFloat()
	}
	return floatRange(extremes(func(x, y float64) float64 { return x / y }, x, y))
}

func boundHypot(x, y Interval) Interval {
	x0, x1 := magnitudes(x.floats())
	y0, y1 := magnitudes(y.floats())
	return looseRange(math.Hypot(x0, y0), math.Hypot(x1, y1))
}
