package agg

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// A summer is a reducer that keeps a sum.
type summer interface {
	reducer
	// totals sets out to the sum of each slot.
	totals(out []float64, state []vec.Vector)
}

// An integerSummer keeps an exact sum.
type integerSummer interface {
	// exact sets out to the sum of each slot, and reports whether all fit.
	exact(out []int64, state []vec.Vector) bool
}

func summerOf(kind vec.Kind, merged bool) summer {
	return [...]summer{
		vec.Bool: narrowSum[uint8]{}, vec.Uint8: narrowSum[uint8]{}, vec.Uint16: narrowSum[uint16]{},
		vec.Int8: narrowSum[int8]{}, vec.Int16: narrowSum[int16]{},
		vec.Uint32: wideSum[uint32]{}, vec.Uint64: wideSum[uint64]{}, vec.Int32: wideSum[int32]{}, vec.Int64: wideSum[int64]{},
		vec.Float32: floatSum[float32]{merged}, vec.Float64: floatSum[float64]{merged},
	}[kind]
}

func bindSum(_ Call, args []vec.Kind, merged bool) method {
	r := summerOf(args[0], merged)
	if ints, ok := r.(integerSummer); ok {
		return method{kind: vec.Int64, reducer: r, finish: func(out *vec.Vector, state []vec.Vector, counts []int64) error {
			if !ints.exact(int64s(out), state) || mayHaveWrapped(args[0], counts) {
				return ErrOverflow
			}
			return nil
		}}
	}
	return method{kind: vec.Float64, reducer: r, finish: func(out *vec.Vector, state []vec.Vector, _ []int64) error {
		r.totals(float64s(out), state)
		return nil
	}}
}

func bindMean(_ Call, args []vec.Kind, merged bool) method {
	if len(args) == 2 {
		r := weightedSums{floatSum[float64]{merged}}
		return method{kind: vec.Float64, reducer: r, finish: r.finish}
	}
	r := summerOf(args[0], merged)
	return method{kind: vec.Float64, reducer: r, finish: func(out *vec.Vector, state []vec.Vector, counts []int64) error {
		means := float64s(out)[:len(counts)]
		r.totals(means, state)
		for slot, n := range counts {
			means[slot] /= float64(n)
		}
		if mayHaveWrapped(args[0], counts) {
			return ErrOverflow
		}
		return nil
	}}
}

// mayHaveWrapped reports whether a narrowSum has had too many rows, as only absent chunks can give it.
func mayHaveWrapped(kind vec.Kind, counts []int64) bool {
	return kind.Width() <= 2 && len(counts) > 0 && slices.Max(counts) >= 1<<(63-8*kind.Width())
}

// A floatSum keeps a float64 sum and, if it is compensated, what rounding has lost of it.
type floatSum[T float32 | float64] struct{ compensated bool }

func (r floatSum[T]) columns() []vec.Kind {
	if r.compensated {
		return []vec.Kind{vec.Float64, vec.Float64}
	}
	return []vec.Kind{vec.Float64}
}

// sums are the columns of a floatSum. lost is nil unless it is compensated.
type sums struct{ sum, lost []float64 }

func sumsOf(state []vec.Vector) (s sums) {
	if s.sum = float64s(&state[0]); len(state) > 1 {
		s.lost = float64s(&state[1])
	}
	return s
}

// add adds x to a slot, as in Neumaier's summation.
func (s sums) add(slot int, x float64) {
	old := s.sum[slot]
	sum := old + x
	switch s.sum[slot] = sum; {
	case s.lost == nil:
	case math.Abs(old) >= math.Abs(x):
		s.lost[slot] += (old - sum) + x
	default:
		s.lost[slot] += (x - sum) + old
	}
}

func (floatSum[T]) add(state []vec.Vector, in rows, segs []vec.Segment) {
	s, all := sumsOf(state), vec.Values[T](in.x)
	for len(segs) > 0 {
		switch seg := segs[0]; {
		case seg.Step == 1:
			segs = across(kernel.AddAcross[float64, T], s.sum, all, in, segs)
			continue
		case seg.Step == 0 && seg.Len >= bulk:
			valid, _ := in.bitmap(seg)
			s.add(seg.At, kernel.Sum(all[seg.Row:][:seg.Len], valid, seg.Row))
		default:
			in.each(func(row, slot int) { s.add(slot, float64(all[row])) }, seg)
		}
		segs = segs[1:]
	}
}

func (floatSum[T]) merge(state, src []vec.Vector, segs []vec.Segment) {
	s, more := sumsOf(state), sumsOf(src)
	rows{}.each(func(from, slot int) {
		if s.add(slot, more.sum[from]); s.lost != nil {
			s.lost[slot] += more.lost[from]
		}
	}, segs...)
}

func (floatSum[T]) repeat(state []vec.Vector, slot int, times int64) {
	float64s(&state[0])[slot] *= float64(times)
}

func (floatSum[T]) totals(out []float64, state []vec.Vector) {
	s := sumsOf(state)
	copy(out, s.sum)
	for slot, lost := range s.lost {
		if !math.IsInf(out[slot], 0) { // or lost is NaN
			out[slot] += lost
		}
	}
}

// A narrowSum adds integers of up to 16 bits, of which an int64 holds more than can be read.
type narrowSum[T kernel.Integer] struct{}

func (narrowSum[T]) columns() []vec.Kind { return []vec.Kind{vec.Int64} }

func (narrowSum[T]) add(state []vec.Vector, in rows, segs []vec.Segment) {
	sums, all := int64s(&state[0]), vec.Values[T](in.x)
	for len(segs) > 0 {
		switch seg := segs[0]; {
		case seg.Step == 1:
			segs = across(kernel.AddAcross[int64, T], sums, all, in, segs)
			continue
		case seg.Step == 0 && seg.Len >= bulk:
			valid, _ := in.bitmap(seg)
			_, low := kernel.SumInt(all[seg.Row:][:seg.Len], valid, seg.Row)
			sums[seg.At] += int64(low)
		default:
			in.each(func(row, slot int) { sums[slot] += int64(all[row]) }, seg)
		}
		segs = segs[1:]
	}
}

func (narrowSum[T]) merge(state, src []vec.Vector, segs []vec.Segment) {
	addCounts(int64s(&state[0]), int64s(&src[0]), segs)
}

func (narrowSum[T]) repeat(state []vec.Vector, slot int, times int64) {
	int64s(&state[0])[slot] *= times
}

func (narrowSum[T]) totals(out []float64, state []vec.Vector) { state[0].Float64s(out) }

func (narrowSum[T]) exact(out []int64, state []vec.Vector) bool {
	copy(out, int64s(&state[0]))
	return true
}

// A wideSum has 128 bits, so only a result that does not fit is an overflow, whatever the order of the rows.
type wideSum[T kernel.Integer] struct{}

type int128s struct {
	high []int64
	low  []uint64
}

func int128sOf(state []vec.Vector) int128s {
	return int128s{int64s(&state[0]), vec.Values[uint64](&state[1])}
}

func (s int128s) add(slot int, high int64, low uint64) {
	var carry uint64
	s.low[slot], carry = bits.Add64(s.low[slot], low, 0)
	s.high[slot] += high + int64(carry)
}

func (wideSum[T]) columns() []vec.Kind { return []vec.Kind{vec.Int64, vec.Uint64} }

func (wideSum[T]) add(state []vec.Vector, in rows, segs []vec.Segment) {
	s, all := int128sOf(state), vec.Values[T](in.x)
	for _, seg := range segs {
		if seg.Step == 0 && seg.Len >= bulk {
			valid, _ := in.bitmap(seg)
			high, low := kernel.SumInt(all[seg.Row:][:seg.Len], valid, seg.Row)
			s.add(seg.At, high, low)
			continue
		}
		in.each(func(row, slot int) {
			var high int64
			if all[row] < 0 {
				high = -1
			}
			s.add(slot, high, uint64(all[row]))
		}, seg)
	}
}

func (wideSum[T]) merge(state, src []vec.Vector, segs []vec.Segment) {
	s, more := int128sOf(state), int128sOf(src)
	rows{}.each(func(from, slot int) { s.add(slot, more.high[from], more.low[from]) }, segs...)
}

func (wideSum[T]) repeat(state []vec.Vector, slot int, times int64) {
	s := int128sOf(state)
	high, low := bits.Mul64(s.low[slot], uint64(times))
	s.high[slot], s.low[slot] = int64(high)+s.high[slot]*times, low
}

func (wideSum[T]) totals(out []float64, state []vec.Vector) {
	s := int128sOf(state)
	for slot := range s.low {
		low := int64(s.low[slot]) // signed, so that a small negative sum stays exact
		out[slot] = math.Ldexp(float64(s.high[slot]-low>>63), 64) + float64(low)
	}
}

func (wideSum[T]) exact(out []int64, state []vec.Vector) bool {
	s := int128sOf(state)
	for slot, low := range s.low {
		if out[slot] = int64(low); s.high[slot] != int64(low)>>63 {
			return false
		}
	}
	return true
}

// weightedSums keeps the sum of x times its weight y, and then the sum of the weights.
type weightedSums struct{ half floatSum[float64] }

func halves(state []vec.Vector) (products, weights []vec.Vector) {
	return state[:len(state)/2], state[len(state)/2:]
}

func (r weightedSums) columns() []vec.Kind { return append(r.half.columns(), r.half.columns()...) }

func (weightedSums) add(state []vec.Vector, in rows, segs []vec.Segment) {
	x, scratchX := floats(in.x)
	w, scratchW := floats(in.y)
	defer pool.Put(scratchX)
	defer pool.Put(scratchW)
	first, second := halves(state)
	products, weights := sumsOf(first), sumsOf(second)
	for _, seg := range segs {
		if seg.Step == 0 && seg.Len >= bulk {
			valid, _ := in.bitmap(seg)
			product, weight := kernel.WeightedSums(x[seg.Row:][:seg.Len], w[seg.Row:], valid, seg.Row)
			products.add(seg.At, product)
			weights.add(seg.At, weight)
			continue
		}
		in.each(func(row, slot int) {
			products.add(slot, float64(x[row]*w[row]))
			weights.add(slot, w[row])
		}, seg)
	}
}

func (r weightedSums) merge(state, src []vec.Vector, segs []vec.Segment) {
	products, weights := halves(state)
	moreProducts, moreWeights := halves(src)
	r.half.merge(products, moreProducts, segs)
	r.half.merge(weights, moreWeights, segs)
}

func (r weightedSums) repeat(state []vec.Vector, slot int, times int64) {
	products, weights := halves(state)
	r.half.repeat(products, slot, times)
	r.half.repeat(weights, slot, times)
}

func (r weightedSums) finish(out *vec.Vector, state []vec.Vector, _ []int64) error {
	products, weights := halves(state)
	scratch := pool.Get(8 * out.Len)
	defer pool.Put(scratch)
	r.half.totals(float64s(out), products)
	r.half.totals(pool.As[float64](scratch), weights)
	for slot, weight := range pool.As[float64](scratch) {
		setFinite(out, slot, float64s(out)[slot]/weight)
	}
	return nil
}

// setFinite sets a float64 result, which is null unless it is a finite number.
func setFinite(out *vec.Vector, slot int, x float64) {
	if float64s(out)[slot] = x; !(math.Abs(x) <= math.MaxFloat64) {
		out.SetNull(slot)
	}
}
