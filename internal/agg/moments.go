package agg

import (
	"math"
	"slices"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// The conversions in this file forbid fused multiply-adds, so that every processor gives the same bits.

func bindMoments(set func(out *vec.Vector, slot int, variance float64)) func(Call, []vec.Kind, bool) method {
	finish := func(out *vec.Vector, state []vec.Vector, counts []int64) error {
		for slot, squares := range float64s(&state[2]) {
			if set(out, slot, max(squares, 0)/float64(counts[slot]-1)); counts[slot] == 1 {
				out.SetNull(slot)
			}
		}
		return nil
	}
	return func(Call, []vec.Kind, bool) method {
		return method{kind: vec.Float64, reducer: moments{}, finish: finish}
	}
}

func variance(out *vec.Vector, slot int, v float64)  { setFinite(out, slot, v) }
func deviation(out *vec.Vector, slot int, v float64) { float64s(out)[slot] = math.Sqrt(v) }

// moments keeps the number of values, their mean, and the sum of their squared distances from it.
type moments struct{}

type momentColumns struct{ n, mean, squares []float64 }

func momentsOf(state []vec.Vector) *momentColumns {
	return &momentColumns{float64s(&state[0]), float64s(&state[1]), float64s(&state[2])}
}

// add takes in the moments of more values, by the pairwise update of Chan, Golub and LeVeque.
func (m *momentColumns) add(slot int, more, mean, squares float64) {
	n := m.n[slot]
	share, delta := more/(n+more), mean-m.mean[slot]
	m.n[slot] = n + more
	m.mean[slot] += float64(delta * share)
	m.squares[slot] += squares + float64(float64(delta*n*share)*delta)
}

func (moments) columns() []vec.Kind { return slices.Repeat([]vec.Kind{vec.Float64}, 3) }

func (moments) add(state []vec.Vector, in rows, segs []vec.Segment) {
	all, scratch := floats(in.x)
	defer pool.Put(scratch)
	m := momentsOf(state)
	for _, seg := range segs {
		if seg.Step != 0 || seg.Len < bulk {
			for part := range in.present(seg) {
				for i, x := range all[part.Row:][:part.Len] {
					m.add(part.At+i*part.Step, 1, x, 0)
				}
			}
		} else if valid, count := in.bitmap(seg); count > 0 { // the corrected two-pass formula
			values, n := all[seg.Row:][:seg.Len], float64(count)
			mean := kernel.Sum(values, valid, seg.Row) / n
			drift, squares := kernel.Deviations(values, valid, seg.Row, mean)
			m.add(seg.At, n, mean+drift/n, squares-drift*drift/n)
		}
	}
}

func (moments) merge(state, src []vec.Vector, segs []vec.Segment) {
	m, more := momentsOf(state), momentsOf(src)
	rows{}.each(func(from, slot int) {
		if more.n[from] > 0 {
			m.add(slot, more.n[from], more.mean[from], more.squares[from])
		}
	}, segs...)
}

func (moments) repeat(state []vec.Vector, slot int, times int64) {
	float64s(&state[0])[slot] *= float64(times)
}

// A pair is the moments of pairs of values: their number, their means, and the sums of products of distances from those.
type pair struct{ n, meanY, meanX, yy, xx, yx float64 }

func correlation(p pair) float64 {
	r := p.yx / (math.Sqrt(p.yy) * math.Sqrt(p.xx))
	if math.IsInf(r, 0) || math.IsInf(p.yy+p.xx, 0) {
		return math.NaN()
	}
	return min(max(r, -1), 1)
}

func slope(p pair) float64 {
	if math.IsInf(p.xx, 0) {
		return math.NaN()
	}
	return p.yx / p.xx
}

func bindComoments(result func(pair) float64) func(Call, []vec.Kind, bool) method {
	finish := func(out *vec.Vector, state []vec.Vector, _ []int64) error {
		c := comomentsOf(state)
		for slot := range out.Len {
			setFinite(out, slot, result(c.at(slot)))
		}
		return nil
	}
	return func(Call, []vec.Kind, bool) method {
		return method{kind: vec.Float64, reducer: comoments{}, finish: finish}
	}
}

// comoments keeps a pair. It takes rows one by one, so the sums of a constant are exactly zero.
type comoments struct{}

type comomentColumns struct{ n, meanY, meanX, yy, xx, yx []float64 }

func comomentsOf(s []vec.Vector) *comomentColumns {
	return &comomentColumns{float64s(&s[0]), float64s(&s[1]), float64s(&s[2]), float64s(&s[3]), float64s(&s[4]), float64s(&s[5])}
}

func (c *comomentColumns) at(i int) pair {
	return pair{c.n[i], c.meanY[i], c.meanX[i], c.yy[i], c.xx[i], c.yx[i]}
}

func (c *comomentColumns) add(i int, p pair) {
	n := c.n[i]
	share, dy, dx := p.n/(n+p.n), p.meanY-c.meanY[i], p.meanX-c.meanX[i]
	weight := n * share
	c.n[i] = n + p.n
	c.meanY[i] += float64(dy * share)
	c.meanX[i] += float64(dx * share)
	c.yy[i] += p.yy + float64(dy*weight*dy)
	c.xx[i] += p.xx + float64(dx*weight*dx)
	c.yx[i] += p.yx + float64(dy*weight*dx)
}

func (comoments) columns() []vec.Kind { return slices.Repeat([]vec.Kind{vec.Float64}, 6) }

func (comoments) add(state []vec.Vector, in rows, segs []vec.Segment) {
	y, scratchY := floats(in.x)
	x, scratchX := floats(in.y)
	defer pool.Put(scratchY)
	defer pool.Put(scratchX)
	c := comomentsOf(state)
	in.each(func(row, slot int) { c.add(slot, pair{n: 1, meanY: y[row], meanX: x[row]}) }, segs...)
}

func (comoments) merge(state, src []vec.Vector, segs []vec.Segment) {
	c, more := comomentsOf(state), comomentsOf(src)
	rows{}.each(func(from, slot int) {
		if more.n[from] > 0 {
			c.add(slot, more.at(from))
		}
	}, segs...)
}

func (comoments) repeat(state []vec.Vector, slot int, times int64) {
	moments{}.repeat(state, slot, times)
}
