package plan

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A Map takes positions along a dimension of the rows to those at which an array
// is read. A position that it does not take gives null. The nil Map takes each to itself.
type Map struct {
	runs []mapRun
	// table stands in for runs where few neighbours go to neighbours. It has -1 for a position that is not taken.
	table []int64
}

// A mapRun takes len positions, from from on, to those from to on, in steps of -1, 0 or 1.
type mapRun struct{ from, len, to, step int64 }

// shiftMap takes p to p-by, along a dimension of length n.
func shiftMap(n, by int64) *Map {
	switch {
	case by == 0:
		return nil
	case by >= n || by <= -n:
		return &Map{}
	}
	return &Map{runs: []mapRun{{from: max(by, 0), len: n - max(by, -by), to: max(-by, 0), step: 1}}}
}

// add makes a map that is being built take n more positions, which lie after all that it has.
func (m *Map) add(from, n, to, step int64) {
	if m.table != nil {
		for i := range n {
			m.table[from+i] = to + i*step
		}
		return
	}
	if len(m.runs) > 0 {
		last := &m.runs[len(m.runs)-1]
		by := last.step
		if last.len == 1 {
			by = to - last.to
		}
		if last.from+last.len == from && -1 <= by && by <= 1 && to == last.to+last.len*by && (n == 1 || step == by) {
			last.len, last.step = last.len+n, by
			return
		}
	}
	m.runs = append(m.runs, mapRun{from, n, to, step})
}

// blank returns a map that takes nothing yet, in the form of m.
func (m *Map) blank() *Map {
	if m == nil || m.table == nil {
		return &Map{}
	}
	return &Map{table: slices.Repeat([]int64{-1}, len(m.table))}
}

// At returns where p is taken, if anywhere. The same holds for n positions from p on, with step added for each.
func (m *Map) At(p int64) (to, n, step int64, ok bool) {
	if m == nil {
		return p, math.MaxInt64, 1, true
	}
	if m.table != nil {
		return m.table[p], 1, 0, m.table[p] >= 0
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

// each visits the stretches of set along which At stays the same, with their first position and its rank.
func (m *Map) each(set coords.Set, visit func(rank int, from, n, to, step int64, ok bool)) {
	rank := 0
	for _, r := range set.Ranges() {
		for p := r.Start; p < r.End; {
			to, n, step, ok := m.At(p)
			n = min(n, r.End-p)
			visit(rank, p, n, to, step, ok)
			p, rank = p+n, rank+int(n)
		}
	}
}

// span returns the n positions from to on, in steps of step.
func span(to, n, step int64) coords.Range {
	last := to + (n-1)*step
	return coords.Range{Start: min(to, last), End: max(to, last) + 1}
}

// Image returns the positions to which those of set are taken.
func (m *Map) Image(set coords.Set) coords.Set {
	if m == nil {
		return set
	}
	if image, ok := m.imageOfTable(set); ok {
		return image
	}
	var image rangeUnion
	m.each(set, func(_ int, _, n, to, step int64, ok bool) {
		if ok {
			image.add(span(to, n, step))
		}
	})
	return image.set()
}

// imageOfTable is Image without sorting, for a table whose positions lie close enough together.
func (m *Map) imageOfTable(set coords.Set) (image coords.Set, ok bool) {
	if len(m.table) == 0 || set.Len() < int64(len(m.table))/16 {
		return image, false
	}
	end := slices.Max(m.table) + 1
	if end > 64*int64(len(m.table)) {
		return image, false
	}
	reached := make([]byte, runs.BitmapSize(int(end)))
	for _, r := range set.Ranges() {
		for _, to := range m.table[r.Start:r.End] {
			if to >= 0 {
				bitutil.SetBit(reached, int(to))
			}
		}
	}
	return setOf(reached, 0, end), true
}

// setOf returns those of n positions, from first on, whose bits are set.
func setOf(bitmap []byte, first, n int64) coords.Set {
	var ranges []coords.Range
	for _, r := range runs.Refine(nil, []runs.Run{{Len: int(n)}}, bitmap) {
		ranges = append(ranges, coords.Range{Start: first + int64(r.Start), End: first + int64(r.Start+r.Len)})
	}
	return coords.NewSet(ranges...)
}

// preimage returns the positions below n that m takes into set.
func (m *Map) preimage(set coords.Set, n int64) coords.Set {
	var ranges []coords.Range
	m.each(coords.NewSet(coords.Range{End: n}), func(_ int, from, n, to, step int64, ok bool) {
		reached := span(to, n, step)
		for _, r := range set.Within(reached.Start, reached.End) {
			lo, hi := max(r.Start, reached.Start), min(r.End, reached.End)
			switch {
			case !ok:
			case step == 0:
				ranges = append(ranges, coords.Range{Start: from, End: from + n})
			case step == 1:
				ranges = append(ranges, coords.Range{Start: from + lo - to, End: from + hi - to})
			default:
				ranges = append(ranges, coords.Range{Start: from + to - hi + 1, End: from + to - lo + 1})
			}
		}
	})
	return coords.NewSet(ranges...)
}

// A rangeUnion collects ranges that come in any order, and may often repeat.
type rangeUnion struct {
	merged coords.Set
	more   []coords.Range
}

func (u *rangeUnion) add(r coords.Range) {
	if n := len(u.more); n > 0 && u.more[n-1].Start <= r.Start && r.Start <= u.more[n-1].End {
		u.more[n-1].End = max(u.more[n-1].End, r.End)
	} else if u.merged.Verdict(r.Start, r.End) != coords.All {
		if u.more = append(u.more, r); n > 1024+len(u.merged.Ranges()) {
			u.set()
		}
	}
}

func (u *rangeUnion) set() coords.Set {
	u.merged, u.more = u.merged.Union(coords.NewSet(u.more...)), nil
	return u.merged
}

// then returns the map that takes the positions of set through m and then through next.
func (m *Map) then(next *Map, set coords.Set) *Map {
	if m == nil {
		return next
	} else if next == nil {
		return m
	}
	both := m.blank()
	if m.table != nil && next.table != nil { // in a loop this short, the reads from all over next overlap
		for _, r := range set.Ranges() {
			for i, via := range m.table[r.Start:r.End] {
				if via >= 0 {
					both.table[r.Start+int64(i)] = next.table[via]
				}
			}
		}
		return both
	}
	m.each(set, func(_ int, from, n, via, step int64, ok bool) {
		for done := int64(0); ok && done < n; {
			to, most, by, taken := next.At(via + done*step)
			switch step {
			case 0:
				most = n
			case -1: // At tells only of the positions that follow
				most = 1
			}
			if most = min(most, n-done); taken {
				both.add(from+done, most, to, by*step)
			}
			done += most
		}
	})
	return both
}

// isIdentity reports whether m takes each position of set to itself.
func (m *Map) isIdentity(set coords.Set) bool {
	same := true
	m.each(set, func(_ int, from, n, to, step int64, ok bool) {
		same = same && ok && to == from && (n == 1 || step == 1)
	})
	return same
}

func (m *Map) equal(other *Map) bool {
	return m == other || m != nil && other != nil && slices.Equal(m.runs, other.runs) && slices.Equal(m.table, other.table)
}

// sign writes m to a hash.
func (m *Map) sign(hash io.Writer) {
	words := []int64{-1}
	if m != nil {
		words = []int64{int64(len(m.runs)), int64(len(m.table))}
		for _, r := range m.runs {
			words = append(words, r.from, r.len, r.to, r.step)
		}
		words = append(words, m.table...)
	}
	_ = binary.Write(hash, binary.LittleEndian, words) // a hash takes every write
}
