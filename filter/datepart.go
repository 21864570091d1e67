package filter

import (
	"cmp"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// cycles describes each date part that repeats.
var cycles = [...]struct {
	first, last int64
	seconds     int64         // the length of one value, or 0 if it varies
	parent      calendar.Part // the part within which it only rises
}{
	calendar.Month:     {1, 12, 0, calendar.Year},
	calendar.Day:       {1, 31, calendar.SecondsPerDay, calendar.Month},
	calendar.Hour:      {0, 23, 3600, calendar.Day},
	calendar.Minute:    {0, 59, 60, calendar.Hour},
	calendar.DayOfYear: {1, 366, calendar.SecondsPerDay, calendar.Year},
	calendar.Season:    {0, 3, 0, calendar.Year},
}

// partAsTimes returns the times whose part x is in set, if they are ranges.
func partAsTimes(x *subject, set valueset.Set) (valueset.Set, bool) {
	if x.part == calendar.Year {
		ticks := x.column.values.domain
		year := func(k valueset.Key) valueset.Key { return x.domain.IntKey(x.clock.Part(calendar.Year, ticks.Int(k))) }
		return ticks.Preimage(set, year, false), true
	}
	c := cycles[x.part]
	possible := valueset.Of(valueset.Span{Lo: x.domain.IntKey(c.first), Hi: x.domain.IntKey(c.last + 1)})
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
	clock calendar.Clock
	part  calendar.Part
	match []bool
	same  []int64 // how many of the following values have the same answer
}

func newPartTable(x *subject, set valueset.Set) *partTable {
	c := cycles[x.part]
	t := &partTable{x.clock, x.part, make([]bool, c.last+1), make([]int64, c.last+1)}
	for v := c.last; v >= c.first; v-- {
		if t.match[v] = set.Contains(x.domain.IntKey(v)); v < c.last && t.match[v] == t.match[v+1] {
			t.same[v] = t.same[v+1] + 1
		}
	}
	return t
}

// stretch returns the answer at a time, and a later time up to which it stays the same.
func (t *partTable) stretch(ticks int64) (match bool, last int64) {
	c, v := cycles[t.part], t.clock.Part(t.part, ticks)
	_, last = t.clock.Period(t.part, ticks)
	if c.seconds == 0 {
		for i := c.first; i < c.last && last < math.MaxInt64 && t.match[t.clock.Part(t.part, last+1)] == t.match[v]; i++ {
			_, last = t.clock.Period(t.part, last+1)
		}
		return t.match[v], last
	}
	if t.same[v] == 0 {
		return t.match[v], last
	}
	_, end := t.clock.Period(c.parent, ticks)
	end = last + min(end-last, t.same[v]*c.seconds*t.clock.PerSecond)
	if t.clock.Part(t.part, end) > v+t.same[v] { // the days that October 1582 lacks
		return t.match[v], last
	}
	return t.match[v], end
}

// test sets the bit of each row that matches, whether or not it is null.
func (t *partTable) test(dst []byte, values arrow.Array) {
	clear(dst)
	// Where times rise in small steps, finding a stretch pays, as its answer serves many rows.
	const ahead = 8
	near := uint64(cmp.Or(cycles[t.part].seconds, 28*calendar.SecondsPerDay) * t.clock.PerSecond)
	times := pool.As[int64](bytesOf(values, vec.Int64))
	match, first, last := false, int64(1), int64(0)
	for i, ticks := range times {
		switch {
		case first <= ticks && ticks <= last:
		case uint64(times[min(i+ahead, len(times)-1)]-ticks) < near:
			first = ticks
			match, last = t.stretch(ticks)
		default:
			match, first, last = t.match[t.clock.Part(t.part, ticks)], ticks, ticks
		}
		dst[i/8] |= bit(match) << (i % 8)
	}
}

// sweep calls found for the runs of matching times among n ascending ones. It
// gallops over each stretch, so it looks at O(log) of the times in it.
func sweep(n int64, at func(int64) int64, stretch func(int64) (bool, int64), found func(start, end int64)) {
	for start := int64(0); start < n; {
		match, last := stretch(at(start))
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
		if match {
			found(start, end)
		}
		start = end
	}
}
