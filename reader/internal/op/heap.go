package op

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// A ranked is a row, or a bound that no row of a piece beats. Its place in the
// scan breaks ties, so the top rows do not depend on the order of reading.
type ranked struct {
	key   vec.Key
	more  []vec.Key // the keys after the first; a bound has none
	piece int64
	cell  int
	at    int // where its values are kept
}

// A topHeap keeps the best of what it is offered, with the worst of those at its root.
type topHeap struct {
	rows  []ranked
	size  int
	order []plan.SortKey
}

func (h *topHeap) compare(a, b ranked) int {
	c := a.key.Compare(b.key, h.order[0].Descending)
	if c == 0 && len(a.more) != len(b.more) {
		return cmp.Compare(len(a.more), len(b.more))
	}
	for i := 0; c == 0 && i < len(a.more); i++ {
		c = a.more[i].Compare(b.more[i], h.order[1+i].Descending)
	}
	return cmp.Or(c, cmp.Compare(a.piece, b.piece), cmp.Compare(a.cell, b.cell))
}

func (h *topHeap) Len() int           { return len(h.rows) }
func (h *topHeap) Less(i, j int) bool { return h.compare(h.rows[i], h.rows[j]) > 0 }
func (h *topHeap) Swap(i, j int)      { h.rows[i], h.rows[j] = h.rows[j], h.rows[i] }
func (h *topHeap) Push(any)           {} // offer appends, and the heap never shrinks
func (h *topHeap) Pop() any           { return nil }

// threshold returns the row that a new one must beat, once the heap is full.
func (h *topHeap) threshold() (worst ranked, full bool) {
	if len(h.rows) < h.size {
		return worst, false
	}
	return h.rows[0], true
}

// offer adds r, which beats the threshold, in place of the worst if the heap is full.
func (h *topHeap) offer(r ranked) {
	if len(h.rows) < h.size {
		h.rows = append(h.rows, r)
		heap.Fix(h, len(h.rows)-1)
		return
	}
	h.rows[0] = r
	heap.Fix(h, 0)
}

// sort puts the best first. It is no heap afterwards.
func (h *topHeap) sort() { slices.SortFunc(h.rows, h.compare) }
