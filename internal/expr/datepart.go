package expr

import (
	"cmp"
	"math"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// partAsTimes returns the times whose part x is in set, if they are ranges.
func partAsTimes(x *subject, set valueset.Set) (valueset.Set, bool) {
	if x.part == calendar.Year {
		ticks := x.column.values.domain
		year := func(k valueset.Key) valueset.Key { return x.domain.IntKey(x.clock.Part(calendar.Year, ticks.Int(k))) }
		return ticks.Preimage(set, year, false), true
	}
	c := eval.Cycles[x.part]
	possible := valueset.Of(valueset.Span{Lo: x.domain.IntKey(c.First), Hi: x.domain.IntKey(c.Last + 1)})
	switch {
	case len(valueset.Intersect(possible, set).Spans) == 0:
		return valueset.Set{Null: set.Null}, true
	case len(valueset.Intersect(possible, set.Others()).Spans) == 0:
		return valueset.Set{Spans: valueset.Values().Spans, Null: set.Null}, true
	}
	return valueset.Set{}, false
}

// A partTable answers for each value of a repeating date part.
type partTable struct {
	clock  calendar.Clock
	part   calendar.Part
	passes []bool
	same   []int64 // how many of the following values have the same answer
}

func newPartTable(x *subject, set valueset.Set) *partTable {
	c := eval.Cycles[x.part]
	t := &partTable{x.clock, x.part, make([]bool, c.Last+1), make([]int64, c.Last+1)}
	for v := c.Last; v >= c.First; v-- {
		if t.passes[v] = set.Contains(x.domain.IntKey(v)); v < c.Last && t.passes[v] == t.passes[v+1] {
			t.same[v] = t.same[v+1] + 1
		}
	}
	return t
}

// run returns the answer at a time, and a later time up to which it stays the same.
func (t *partTable) run(ticks int64) (passes bool, last int64) {
	c, v := eval.Cycles[t.part], t.clock.Part(t.part, ticks)
	_, last = t.clock.Period(t.part, ticks)
	if c.Seconds == 0 {
		for i := c.First; i < c.Last && last < math.MaxInt64 && t.passes[t.clock.Part(t.part, last+1)] == t.passes[v]; i++ {
			_, last = t.clock.Period(t.part, last+1)
		}
		return t.passes[v], last
	}
	if t.same[v] == 0 {
		return t.passes[v], last
	}
	_, end := t.clock.Period(c.Parent, ticks)
	end = last + min(end-last, t.same[v]*c.Seconds*t.clock.PerSecond)
	if t.clock.Part(t.part, end) > v+t.same[v] { // the days that October 1582 lacks
		return t.passes[v], last
	}
	return t.passes[v], end
}

// test sets the bit of each row that matches, whether or not it is null.
func (t *partTable) test(dst []byte, values vec.Vector) {
	clear(dst)
	// Where times rise in small steps, finding a run pays, as its answer serves many rows.
	const ahead = 8
	near := uint64(cmp.Or(eval.Cycles[t.part].Seconds, 28*calendar.SecondsPerDay) * t.clock.PerSecond)
	times := pool.As[int64](values.Data)
	passes, first, last := false, int64(1), int64(0)
	for i, ticks := range times {
		switch {
		case first <= ticks && ticks <= last:
		case uint64(times[min(i+ahead, len(times)-1)]-ticks) < near:
			first = ticks
			passes, last = t.run(ticks)
		default:
			passes, first, last = t.passes[t.clock.Part(t.part, ticks)], ticks, ticks
		}
		dst[i/8] |= match.Bit(passes) << (i % 8)
	}
}

// sweep calls found for the ranges of matching times among n ascending ones. It
// gallops over each run, so it looks at O(log) of the times in it.
func sweep(n int64, at func(int64) int64, run func(int64) (bool, int64), found func(start, end int64)) {
	for start := int64(0); start < n; {
		passes, last := run(at(start))
		inside, step := start, int64(1)
		for inside+step < n && at(inside+step) <= last {
			inside, step = inside+step, 2*step
		}
		end := min(inside+step, n)
		for inside+1 < end {
			if mid := inside + (end-inside)/2; at(mid) <= last {
				inside = mid
			} else {
				end = mid
			}
		}
		if passes {
			found(start, end)
		}
		start = end
	}
}
