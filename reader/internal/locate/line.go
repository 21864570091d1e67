package locate

import (
	"math"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/place"
)

// A line is an axis of numbers, times or durations. It decides the clear cases, and leaves the close ones to the rules of filters.
type line struct {
	dim     expr.Column
	role    place.Role
	isTicks bool
	rules   *expr.Lookup
	// What the rules have answered. Points on a lattice ask the same again and again.
	nearests, equals map[exact.Number]int64

	// circle has the distinct values of a longitude, eastward, and then the first again one turn later.
	circle []mark
	global bool
	// steps has the gap next to each end of the axis that has been asked for.
	steps map[int64]float64
}

// A bracket is the positions on either side of a value, and its distances from them.
// They are the same if the axis holds the value. Beyond an end of the axis one is None.
type bracket struct {
	below, above     int64
	toBelow, toAbove float64
}

func newLine(dim expr.Column, rules *expr.Lookup, role place.Role) *line {
	id := dim.Type.ID()
	l := &line{
		dim: dim, role: role, rules: rules, isTicks: id == arrow.TIMESTAMP || id == arrow.DURATION,
		nearests: map[exact.Number]int64{}, equals: map[exact.Number]int64{}, steps: map[int64]float64{},
	}
	if role != place.Longitude || l.isTicks {
		return l
	}
	marks := finiteValues(dim.Axis)
	l.global = unroll(marks)
	// Of 0 and 360, nearest() takes the larger. A mark's hi is still the stored value.
	for _, m := range marks {
		if n := len(l.circle) - 1; n < 0 || m.lo-l.circle[n].lo > rules.Doubt(0) || math.Abs(m.hi-l.circle[n].hi) < 180 && m.hi != l.circle[n].hi {
			l.circle = append(l.circle, m)
		} else if m.hi > l.circle[n].hi {
			l.circle[n] = m
		}
	}
	if n := len(l.circle); n > 0 {
		first, last := l.circle[0], l.circle[n-1]
		l.steps[first.at], l.steps[last.at] = l.circle[min(1, n-1)].lo-first.lo, last.lo-l.circle[max(n-2, 0)].lo
		l.circle = append(l.circle, mark{first.lo + 360, first.hi, first.at})
	}
	return l
}

// isLabels reports whether the axis holds integers that are not evenly spaced, such as ids or levels.
func (l *line) isLabels() bool {
	axis := l.dim.Axis
	if !arrow.IsInteger(l.dim.Type.ID()) || axis.IsArithmetic() {
		return false
	}
	if l.circle != nil {
		for i := 2; i < len(l.circle)-1; i++ {
			if l.circle[i].lo-l.circle[i-1].lo != l.circle[1].lo-l.circle[0].lo {
				return true
			}
		}
		return false
	}
	for p := int64(2); p < axis.Len(); p++ {
		if minus(l.value(p), l.value(p-1)) != minus(l.value(1), l.value(0)) {
			return true
		}
	}
	return false
}

func (l *line) value(p int64) exact.Number {
	if n, ok := exact.Of(l.dim.Axis.Value(p)); ok {
		return n
	}
	return exact.Float(math.NaN())
}

// minus subtracts integers before it rounds them, as ticks are too large for a float64.
func minus(a, b exact.Number) float64 {
	rough := a.Float64() - b.Float64()
	if math.Abs(a.Float64()) >= 1<<52 && math.Abs(rough) < 1<<62 {
		i, isInt := exact.As[int64](a)
		if j, ok := exact.As[int64](b); ok && isInt {
			return float64(i - j)
		}
	}
	return rough
}

// around brackets the finite value v.
func (l *line) around(v exact.Number) bracket {
	b := bracket{below: None, above: None}
	if l.circle != nil {
		return l.aroundCircle(v.Float64())
	}
	if below, above, err := l.dim.Axis.Neighbors(v); err == nil {
		if d := minus(v, l.value(below)); d <= math.MaxFloat64 {
			b.below, b.toBelow = below, d
		}
		if d := minus(l.value(above), v); d <= math.MaxFloat64 {
			b.above, b.toAbove = above, d
		}
	}
	return b
}

func (l *line) aroundCircle(lon float64) bracket {
	if math.Abs(lon) > farthestLongitude {
		return bracket{below: None, above: None}
	}
	if lon = wrap(lon); lon < l.circle[0].lo {
		lon += 360
	}
	last := len(l.circle) - 1
	i := max(sort.Search(last, func(i int) bool { return l.circle[i].lo > lon }), 1)
	west, east := l.circle[i-1], l.circle[i]
	b := bracket{west.at, east.at, lon - west.lo, east.lo - lon}
	switch isOutside := i == last && !l.global; {
	case b.toBelow == 0:
		b.above, b.toAbove = b.below, 0
	case isOutside && b.toBelow <= b.toAbove:
		b.above = None
	case isOutside:
		b.below = None
	}
	return b
}

// closer returns the closer position of b, the distance to it, and the gap between the cells there.
func (l *line) closer(b bracket) (at int64, distance, gap float64) {
	switch {
	case b.below == None && b.above == None:
		return None, math.Inf(1), 0
	case b.below == None:
		return b.above, b.toAbove, l.step(b.above)
	case b.above == None:
		return b.below, b.toBelow, l.step(b.below)
	case b.toBelow < b.toAbove:
		return b.below, b.toBelow, b.toBelow + b.toAbove
	}
	return b.above, b.toAbove, b.toBelow + b.toAbove
}

// step returns the gap from the least or the greatest value to the next, or 0 if there is no other.
func (l *line) step(end int64) float64 {
	step, ok := l.steps[end]
	if ok {
		return step
	}
	v := l.value(end)
	if axis := l.dim.Axis; axis.IsArithmetic() && axis.Len() > 1 {
		step = math.Abs(minus(l.value(max(end-1, 1-end)), v))
	} else {
		step = l.leastGap(v, axis)
	}
	l.steps[end] = step
	return step
}

func (l *line) leastGap(v exact.Number, axis *coords.Axis) (least float64) {
	for p := range axis.Len() {
		if d := math.Abs(minus(l.value(p), v)); d > 0 && d <= math.MaxFloat64 && (least == 0 || d < least) {
			least = d
		}
	}
	return least
}

func (l *line) nearest(v exact.Number, b bracket) int64 {
	at, distance, gap := l.closer(b)
	doubt := l.rules.Doubt(gap)
	switch isOutside := b.below == None || b.above == None; {
	case b.below == b.above:
	case isOutside && gap == 0:
		return l.equal(v, b)
	case isOutside && distance > gap/2+doubt:
		return None
	case !isOutside && doubt > 0 && math.Abs(b.toBelow-b.toAbove) <= 2*doubt:
		return remember(l.nearests, v, l.rules.Nearest)
	}
	return at
}

func (l *line) equal(v exact.Number, b bracket) int64 {
	if b.below == b.above {
		return b.below
	}
	_, distance, gap := l.closer(b)
	if gap == 0 {
		gap = math.Inf(1)
	}
	if distance > l.rules.Doubt(gap) {
		return None
	}
	return remember(l.equals, v, l.rules.Equal)
}

// between returns the two cells that v lies between, and the weight of the second.
func (l *line) between(v exact.Number, b bracket) (at, next int64, weight float64) {
	if at = l.equal(v, b); at != None || b.below == None || b.above == None {
		return at, at, 0
	}
	switch weight = b.toBelow / (b.toBelow + b.toAbove); {
	case weight >= 1:
		return b.above, b.above, 0
	case weight > 0:
		return b.below, b.above, weight
	}
	return b.below, b.below, 0
}

func remember(known map[exact.Number]int64, v exact.Number, find func(exact.Number) int64) int64 {
	at, ok := known[v]
	if !ok {
		at = find(v)
		known[v] = at
	}
	return at
}
