package agg

import (
	"math"

	"github.com/zarrq/zarrq/internal/vec"
)

// A holistic aggregate is computed from all the values of a group.
type holistic interface {
	// of sets a slot of out from the values, of which there is at least one.
	of(values sample, out *vec.Vector, slot int)
	// walker returns what computes the same from sorted values.
	walker() Walker
}

// A sample is the numbers of one group, in any order. Its methods reorder them.
type sample interface {
	len() int
	// neighbours returns the values that sorting would put at k and after it. Beyond the end, the last stands in.
	neighbours(k int) (at, next float64)
	distinct() int
}

// A Walker computes a holistic aggregate from the distinct values of a group in ascending order, in constant memory.
type Walker interface {
	// Start begins a group of n values, at least one.
	Start(n int64)
	// Add takes the next value, which is at a row of values and occurs so many times.
	Add(values *vec.Vector, row int, times int64)
	// Finish sets a slot of out to the result.
	Finish(out *vec.Vector, slot int)
}

// NewWalker returns a walker for a holistic call.
func (s *Spec) NewWalker(call int) Walker { return s.methods[call].method.holistic.walker() }

// SetEmpty sets a slot of out to what a holistic call gives for no values.
func (s *Spec) SetEmpty(call int, out *vec.Vector, slot int) {
	if int64s(out)[slot] = 0; !s.methods[call].method.zero {
		out.SetNull(slot)
	}
}

type distinct struct{}

func (distinct) of(values sample, out *vec.Vector, slot int) {
	int64s(out)[slot] = int64(values.distinct())
}

func (distinct) walker() Walker { return new(distinctWalker) }

type distinctWalker struct{ n int64 }

func (w *distinctWalker) Start(int64)                      { w.n = 0 }
func (w *distinctWalker) Add(*vec.Vector, int, int64)      { w.n++ }
func (w *distinctWalker) Finish(out *vec.Vector, slot int) { int64s(out)[slot] = w.n }

func bindMedian(_ Call, args []vec.Kind, merged bool) method {
	return bindQuantile(Call{Fraction: 0.5}, args, merged)
}

func bindQuantile(c Call, _ []vec.Kind, _ bool) method {
	return method{kind: vec.Float64, holistic: quantile(c.Fraction)}
}

// A quantile interpolates linearly between the two values around its place, as numpy does by default.
type quantile float64

// place returns the rank among n values at which q lies, and how far it is from there to the next.
func (q quantile) place(n int64) (rank int64, beyond float64) {
	whole, beyond := math.Modf(float64(q) * float64(n-1))
	return int64(whole), beyond
}

func setBetween(out *vec.Vector, slot int, a, b, beyond float64) {
	x, gap := a, b-a
	switch {
	case beyond == 0 || a == b:
	case math.IsInf(gap, 0):
		x = float64(a*(1-beyond)) + float64(b*beyond)
	case beyond < 0.5:
		x = a + float64(gap*beyond)
	default:
		x = b - float64(gap*(1-beyond))
	}
	if x == 0 {
		x = 0 // whichever zero it was
	}
	if float64s(out)[slot] = x; math.IsNaN(x) {
		out.SetNull(slot)
	}
}

func (q quantile) of(values sample, out *vec.Vector, slot int) {
	rank, beyond := q.place(int64(values.len()))
	a, b := values.neighbours(int(rank))
	setBetween(out, slot, a, b, beyond)
}

func (q quantile) walker() Walker { return &quantileWalker{q: q} }

type quantileWalker struct {
	q          quantile
	rank, seen int64
	beyond     float64
	around     [2]float64
}

func (w *quantileWalker) Start(n int64) {
	w.rank, w.beyond = w.q.place(n)
	w.seen = 0
}

func (w *quantileWalker) Add(values *vec.Vector, row int, times int64) {
	for i := range w.around {
		if rank := w.rank + int64(i); w.seen <= rank && rank < w.seen+times {
			one := vec.Vector{Kind: values.Kind, Len: 1, Data: values.Data[row*values.Kind.Width():][:values.Kind.Width()]}
			one.Float64s(w.around[i:])
		}
	}
	w.seen += times
}

func (w *quantileWalker) Finish(out *vec.Vector, slot int) {
	setBetween(out, slot, w.around[0], w.around[1], w.beyond)
}
