package index

import (
	"math"
	"sort"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// matchedCells is the cells of one chunk that may pass a term.
type matchedCells struct {
	ranges []pageindex.Range // ascending
	// verdicts has Some or All for each range. If it is nil, all pass.
	verdicts []verdict.Verdict
}

var everyCell = []pageindex.Range{{Last: math.MaxUint32}}

// pruneCells is [scan.Pruner.Prune], given the matches in each chunk of src under sel, or nil where they are unknown.
func pruneCells(t *scan.Task, src *plan.Source, sel scan.Selection, chunks []*matchedCells, pass, open *runs.Builder) {
	next := 0 // the range at which the segment before has ended, and this one is likely to start
	t.Locate(src, sel, func(place, cell int, seg vec.Segment) {
		if place == scan.Nowhere || chunks[place] == nil {
			open.Add(cell, seg.Len)
			return
		}
		m := chunks[place]
		first, last := int64(seg.At), int64(seg.At+(seg.Len-1)*seg.Step)
		first, last = min(first, last), max(first, last)
		from := seek(m.ranges, next, first)
		for next = from; next < len(m.ranges) && int64(m.ranges[next].First) <= last; {
			next++
		}
		for k := from; k < next; k++ {
			i, to := k, pass
			if seg.Step < 0 { // rows are added in their own order
				i = from + next - 1 - k
			}
			if m.verdicts != nil && m.verdicts[i] != verdict.All {
				to = open
			}
			lo, hi := int(max(int64(m.ranges[i].First), first)), int(min(int64(m.ranges[i].Last), last))+1
			if seg.Step == 1 {
				to.Add(cell+lo-seg.At, hi-lo)
			} else {
				to.Pick(cell, seg.Len, seg.At, seg.Step, []runs.Run{{Start: lo, Len: hi - lo}})
			}
		}
	})
}

// seek returns the first of ranges that does not end before id. It tries guess first.
func seek(ranges []pageindex.Range, guess int, id int64) int {
	reaches := func(i int) bool { return int64(ranges[i].Last) >= id }
	if guess < len(ranges) && reaches(guess) && (guess == 0 || !reaches(guess-1)) {
		return guess
	}
	return sort.Search(len(ranges), reaches)
}

// unite returns the ids of lists that share none, as ranges that ascend and do not touch. It may return one of them.
func unite(lists [][]pageindex.Range) []pageindex.Range {
	switch len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	a, b := unite(lists[:len(lists)/2]), unite(lists[len(lists)/2:])
	both := make([]pageindex.Range, 0, len(a)+len(b))
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].First < a[0].First {
			a, b = b, a
		}
		if last := len(both) - 1; last >= 0 && int64(both[last].Last)+1 >= int64(a[0].First) {
			both[last].Last = max(both[last].Last, a[0].Last)
		} else {
			both = append(both, a[0])
		}
		a = a[1:]
	}
	return both
}

// countWithin returns how many ids are cells of sel, which is not empty, and whose addresses are ids plus base.
func countWithin(ids []pageindex.Range, sel scan.Selection, base int) (n int64) {
	for _, r := range ids[seek(ids, 0, int64(sel[0].Start-base)):] {
		start, end := int64(r.First)+int64(base), int64(r.Last)+int64(base)+1
		if int64(sel[0].Start+sel[0].Len) <= start {
			if sel = sel[runs.Search(sel, int(min(start, math.MaxInt))):]; len(sel) == 0 {
				break
			}
		}
		for i := 0; i < len(sel) && int64(sel[i].Start) < end; i++ {
			n += min(end, int64(sel[i].Start+sel[i].Len)) - max(start, int64(sel[i].Start))
		}
	}
	return n
}
