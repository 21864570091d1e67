package expr

import (
	"slices"

	"github.com/zarrq/zarrq/internal/valueset"
)

// maxPeriods bounds what partValues looks at, as it serves only a warning.
const maxPeriods = 1 << 14

// partValues finds the values that a date part takes on an axis. It goes through
// the times a period at a step, and only as far as its questions need.
type partValues struct {
	part    *subject
	found   []valueset.Key // ascending
	next    valueset.Key   // the least time that it has not looked at
	periods int
}

func (c *partValues) search(k valueset.Key) (int, bool) {
	return slices.BinarySearchFunc(c.found, k, valueset.Key.Compare)
}

// lacks reports whether it is certain that no time has the value whose place is at.
func (c *partValues) lacks(at valueset.Span) bool {
	x, times := c.part, c.part.column.values
	for ; c.periods < maxPeriods; c.periods++ {
		if _, ok := c.search(at.Lo); ok && !at.IsEmpty() {
			return false
		}
		k, ok := times.atOrAbove(c.next)
		if !ok {
			return true
		}
		ticks := times.domain.Int(k)
		value := x.domain.IntKey(x.clock.Part(x.part, ticks))
		if i, ok := c.search(value); !ok {
			c.found = slices.Insert(c.found, i, value)
		}
		_, last := x.clock.Period(x.part, ticks)
		c.next = times.domain.Next(times.domain.IntKey(last))
	}
	return false
}

// nearest returns the value found that is closest to the place at, if any was found.
func (c *partValues) nearest(at valueset.Span) (valueset.Key, bool) {
	if len(c.found) == 0 {
		return valueset.Key{}, false
	}
	i, _ := c.search(at.Lo)
	if i == len(c.found) || i > 0 && at.Lo.N-c.found[i-1].N < c.found[i].N-at.Lo.N {
		i--
	}
	return c.found[i], true
}
