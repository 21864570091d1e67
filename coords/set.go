package coords

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/zarrq/zarrq/internal/verdict"
)

// A Verdict says how many positions of a stretch belong to a set.
type Verdict = verdict.Verdict

// The verdicts, in ascending order.
const (
	None = verdict.None
	Some = verdict.Some
	All  = verdict.All
)

// A Range is the positions from Start up to, and not including, End.
type Range struct{ Start, End int64 }

// A Set is an immutable set of positions, held as ranges. The zero value is empty.
type Set struct {
	ranges []Range // ascending, none empty, no two touching
	before []int64 // members before each range; nil for a single range
}

// NewSet returns the union of the ranges, which may overlap and come in any
// order. Empty and reversed ranges, and positions below zero, are left out.
func NewSet(ranges ...Range) Set {
	sorted := slices.Clone(ranges)
	slices.SortFunc(sorted, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	b := builder(sorted[:0])
	for _, r := range sorted {
		b.add(max(r.Start, 0), r.End)
	}
	return b.set()
}

// span returns the set of one range, or the empty set.
func span(start, end int64) Set {
	if start >= end {
		return Set{}
	}
	return Set{ranges: []Range{{start, end}}}
}

// A builder joins ranges that arrive in order of their starts.
type builder []Range

func (b *builder) add(start, end int64) {
	if start >= end {
		return
	}
	if n := len(*b); n > 0 && start <= (*b)[n-1].End {
		(*b)[n-1].End = max((*b)[n-1].End, end)
		return
	}
	*b = append(*b, Range{start, end})
}

func (b builder) set() Set {
	if len(b) == 0 {
		return Set{}
	}
	s := Set{ranges: slices.Clip(b)}
	if len(b) > 1 {
		s.before = make([]int64, len(b))
		for i, r := range b[:len(b)-1] {
			s.before[i+1] = s.before[i] + r.End - r.Start
		}
	}
	return s
}

// Ranges returns the members as ascending ranges, no two of which touch. The caller must not change them.
func (s Set) Ranges() []Range { return s.ranges }

// Within returns those of [Set.Ranges] that overlap [lo, hi), unclipped. It does not allocate.
func (s Set) Within(lo, hi int64) []Range {
	if lo >= hi {
		return nil
	}
	rest := s.ranges[s.find(lo):]
	n := sort.Search(len(rest), func(i int) bool { return rest[i].Start >= hi })
	return rest[:n:n]
}

// find returns the index of the first range that ends after p.
func (s Set) find(p int64) int {
	return sort.Search(len(s.ranges), func(i int) bool { return s.ranges[i].End > p })
}

// countBefore returns the number of members before range i.
func (s Set) countBefore(i int) int64 {
	if i == 0 {
		return 0
	}
	return s.before[i]
}

// Len returns the number of members.
func (s Set) Len() int64 {
	last := len(s.ranges) - 1
	if last < 0 {
		return 0
	}
	return s.countBefore(last) + s.ranges[last].End - s.ranges[last].Start
}

// IsEmpty reports whether s has no member.
func (s Set) IsEmpty() bool { return len(s.ranges) == 0 }

// Contains reports whether p is a member.
func (s Set) Contains(p int64) bool {
	next, ok := s.Next(p)
	return ok && next == p
}

// Equal reports whether s and t have the same members.
func (s Set) Equal(t Set) bool { return slices.Equal(s.ranges, t.ranges) }

// String lists the ranges in the manner of Go slices: "{0:3, 7, 10:20}".
func (s Set) String() string {
	parts := make([]string, len(s.ranges))
	for i, r := range s.ranges {
		if r.End-r.Start == 1 {
			parts[i] = fmt.Sprint(r.Start)
		} else {
			parts[i] = fmt.Sprintf("%d:%d", r.Start, r.End)
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Count returns the number of members in [lo, hi), in time logarithmic in the number of ranges.
func (s Set) Count(lo, hi int64) int64 {
	if lo >= hi {
		return 0
	}
	return s.rank(hi) - s.rank(lo)
}

// rank returns the number of members below p.
func (s Set) rank(p int64) int64 {
	i := s.find(p)
	if i == len(s.ranges) {
		return s.Len()
	}
	start := s.ranges[i].Start
	return s.countBefore(i) + max(p, start) - start
}

// Verdict says how much of [lo, hi) belongs to s. An empty stretch gives None.
func (s Set) Verdict(lo, hi int64) Verdict {
	i := s.find(lo)
	switch {
	case lo >= hi || i == len(s.ranges) || s.ranges[i].Start >= hi:
		return None
	case s.ranges[i].Start <= lo && hi <= s.ranges[i].End:
		return All
	}
	return Some
}

// Next returns the least member that is not below p, if there is one.
func (s Set) Next(p int64) (int64, bool) {
	i := s.find(p)
	if i == len(s.ranges) {
		return 0, false
	}
	return max(p, s.ranges[i].Start), true
}

// At returns the member that has rank members below it, or -1 if rank is not in [0, Len).
func (s Set) At(rank int64) int64 {
	if rank < 0 || rank >= s.Len() {
		return -1
	}
	i := sort.Search(len(s.ranges), func(i int) bool { return s.countBefore(i) > rank }) - 1
	return s.ranges[i].Start + rank - s.countBefore(i)
}

// Union returns the positions that are in s or in t.
func (s Set) Union(t Set) Set {
	switch {
	case s.IsEmpty():
		return t
	case t.IsEmpty():
		return s
	}
	x, y := s.ranges, t.ranges
	b := make(builder, 0, len(x)+len(y))
	for len(x)+len(y) > 0 {
		if len(x) == 0 || len(y) > 0 && y[0].Start < x[0].Start {
			x, y = y, x
		}
		b.add(x[0].Start, x[0].End)
		x = x[1:]
	}
	return b.set()
}

// Intersect returns the positions that are in both s and t.
func (s Set) Intersect(t Set) Set {
	if len(t.ranges) < len(s.ranges) {
		s, t = t, s
	}
	var b builder
	for _, r := range s.ranges {
		for _, o := range t.Within(r.Start, r.End) {
			b.add(max(r.Start, o.Start), min(r.End, o.End))
		}
	}
	return b.set()
}

// Subtract returns the positions that are in s and not in t.
func (s Set) Subtract(t Set) Set {
	if t.IsEmpty() {
		return s
	}
	var b builder
	for _, r := range s.ranges {
		for _, hole := range t.Within(r.Start, r.End) {
			b.add(r.Start, hole.Start)
			r.Start = hole.End
		}
		b.add(r.Start, r.End)
	}
	return b.set()
}

// Coarsen cuts the axis into blocks of size positions, and returns the indexes
// of the blocks that hold a member. A size below 1 counts as 1.
func (s Set) Coarsen(size int64) Set {
	if size <= 1 {
		return s
	}
	var b builder
	for _, r := range s.ranges {
		b.add(r.Start/size, (r.End-1)/size+1)
	}
	return b.set()
}
