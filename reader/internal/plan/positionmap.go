package plan

import (
	"math"
	"slices"
	"sort"

	"github.com/zarrq/zarrq/coords"
)

// A Map takes positions along a dimension of the rows to those at which an array
// is read. A position that it does not take gives null. The nil Map takes each to itself.
type Map struct{ runs []mapRun }

// A mapRun takes len positions, from from on, to those from to on, in steps of 0 or 1.
type mapRun struct{ from, len, to, step int64 }

// shiftMap takes p to p-by, along a dimension of length n.
func shiftMap(n, by int64) *Map {
	switch {
	case by == 0:
		return nil
	case by >= n || by <= -n:
		return &Map{}
	}
	return &Map{[]mapRun{{from: max(by, 0), len: n - max(by, -by), to: max(-by, 0), step: 1}}}
}

// At returns where p is taken, if anywhere. The same holds for n positions from p on, with step added for each.
func (m *Map) At(p int64) (to, n, step int64, ok bool) {
	if m == nil {
		return p, math.MaxInt64, 1, true
	}
	i := sort.Search(len(m.runs), func(i int) bool { return m.runs[i].from+m.runs[i].len > p })
	if i == len(m.runs) {
		return 0, math.MaxInt64, 0, false
	}
	r := m.runs[i]
	if p < r.from {
		return 0, r.from - p, 0, false
	}
	return r.to + (p-r.from)*r.step, r.from + r.len - p, r.step, true
}

// each visits the stretches of set along which At stays the same, with the rank of their first position.
func (m *Map) each(set coords.Set, visit func(rank int, to, n, step int64, ok bool)) {
	rank := 0
	for _, r := range set.Ranges() {
		for p := r.Start; p < r.End; {
			to, n, step, ok := m.At(p)
			n = min(n, r.End-p)
			visit(rank, to, n, step, ok)
			p, rank = p+n, rank+int(n)
		}
	}
}

// Image returns the positions to which those of set are taken.
func (m *Map) Image(set coords.Set) coords.Set {
	if m == nil {
		return set
	}
	var ranges []coords.Range
	m.each(set, func(_ int, to, n, step int64, ok bool) {
		if ok {
			ranges = append(ranges, coords.Range{Start: to, End: to + (n-1)*step + 1})
		}
	})
	return coords.NewSet(ranges...)
}

func (m *Map) equal(other *Map) bool {
	return m == other || m != nil && other != nil && slices.Equal(m.runs, other.runs)
}
