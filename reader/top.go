package reader

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/region"
	"github.com/zarrq/zarrq/internal/runs"
	"github.com/zarrq/zarrq/internal/vec"
)

// A contender is a row, or the best that a piece can hold. Its place in the
// scan breaks ties, so the top does not depend on the order of reading.
type contender struct {
	key   vec.Key
	piece int64
	cell  int
	at    int // its row in the top's columns, or its address in a task
}

// A podium keeps the best of the contenders that it is offered, with the worst of them at its root.
type podium struct {
	rows       []contender
	size       int
	descending bool
}

func (p *podium) compare(a, b contender) int {
	return cmp.Or(a.key.Compare(b.key, p.descending), cmp.Compare(a.piece, b.piece), cmp.Compare(a.cell, b.cell))
}

func (p *podium) Len() int           { return len(p.rows) }
func (p *podium) Less(i, j int) bool { return p.compare(p.rows[i], p.rows[j]) > 0 }
func (p *podium) Swap(i, j int)      { p.rows[i], p.rows[j] = p.rows[j], p.rows[i] }
func (p *podium) Push(any)           {} // offer appends, and the podium never shrinks
func (p *podium) Pop() any           { return nil }

// bar returns the contender that a new one must beat, once the podium is full.
func (p *podium) bar() (worst contender, full bool) {
	if len(p.rows) < p.size {
		return worst, false
	}
	return p.rows[0], true
}

// offer adds c, which beats the bar, in place of the worst if the podium is full.
func (p *podium) offer(c contender) {
	if len(p.rows) < p.size {
		p.rows = append(p.rows, c)
		heap.Fix(p, len(p.rows)-1)
		return
	}
	p.rows[0] = c
	heap.Fix(p, 0)
}

// A top finds the first rows by OrderBy, and reads only the chunks that can still enter them.
type top struct {
	*scan
	by *operand

	mu      sync.Mutex
	podium  podium
	columns []vec.Vector
}

func newTopSource(s *scan) (batchSource, error) {
	size := min(s.limit, s.layout.hull.Len())
	need := region.Mul(size, s.rowBytes()+64)
	if need > s.ds.memory {
		return nil, s.ds.memoryError("the top rows", need, "lower the limit")
	}
	s.reserved.Add(need)
	t := &top{scan: s, by: s.outputs[s.order.output].operand, podium: podium{size: int(size), descending: s.order.descending}}
	return &computedSource{s: s, compute: t.compute}, nil
}

func (t *top) compute() ([]vec.Vector, []int, error) {
	for _, out := range t.outputs {
		t.columns = append(t.columns, vec.New(vec.Heap, out.kind(), t.podium.size))
	}
	bounded := t.isBounded()
	tasks := newExecutor(t.scan, cutting{whole: true, cautious: bounded}, t.run)
	// Listing the chunks lets the best go first, after which most others are beaten unread.
	if pieceBytes := int64(200 + 24*len(t.layout.dims)); bounded && t.Chunks() <= t.ds.memory/4/pieceBytes {
		pieces := tasks.tasks.walk(int(t.Chunks()))
		bounds := make([]contender, len(pieces))
		var unknown []piece
		for i := range pieces {
			var known bool
			if bounds[i], known = t.bound(&pieces[i]); !known {
				unknown, bounds[i].at = append(unknown, pieces[i]), -1
			} else {
				bounds[i].at = i
			}
		}
		slices.SortFunc(bounds, t.podium.compare)
		sorted := make([]piece, 0, len(pieces))
		for _, b := range bounds {
			if b.at >= 0 {
				sorted = append(sorted, pieces[b.at])
			}
		}
		tasks.tasks.sorted = append(sorted, unknown...)
	}
	if err := tasks.each(nil); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(t.podium.rows, t.podium.compare)
	order := make([]int, len(t.podium.rows))
	for i, row := range t.podium.rows {
		order[i] = row.at
	}
	return t.columns, order, nil
}

// isBounded reports whether an index or a sorted axis tells the best key of a chunk.
func (t *top) isBounded() bool {
	if o := t.by; o.src != nil {
		return !o.hasPart && o.src.aligned && t.indexes[o.col] != nil
	}
	return !t.by.hasPart && t.by.axis.Order() != coords.Unsorted
}

// bound returns a contender that no row of p beats, if the chunk is as it was indexed.
func (t *top) bound(p *piece) (best contender, known bool) {
	o := t.by
	var one, other vec.Key
	if o.src != nil {
		x := t.indexes[o.col]
		part, ok := x.part(p.index)
		if !ok {
			return best, false
		}
		one, other = x.extremes(part)
	} else if o.col == nil {
		one.Rank, other.Rank = vec.Rank(p.lo[o.dim]), vec.Rank(p.hi[o.dim]-1)
	} else {
		keys, err := o.alongHull()
		first, end := t.layout.rank(o.dim, p.lo[o.dim]), t.layout.rank(o.dim, p.hi[o.dim])
		if err != nil || first == end {
			return best, false
		}
		one, other = keys.Key(first), keys.Key(end-1)
	}
	if other.Compare(one, t.order.descending) < 0 {
		one = other
	}
	return contender{key: one, piece: p.order}, true
}

func (t *top) bar() (contender, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.podium.bar()
}

// dropBeaten empties the pieces of which no row can enter the top.
func (t *top) dropBeaten(w *worker) error {
	bar, full := t.bar()
	if !full || !t.isBounded() {
		return nil
	}
	var beaten []*piece
	var indexes [][]int64
	for i := range w.pieces {
		if best, known := t.bound(&w.pieces[i]); known && t.podium.compare(best, bar) > 0 {
			beaten, indexes = append(beaten, &w.pieces[i]), append(indexes, w.pieces[i].index)
		}
	}
	if t.by.src != nil {
		parts, err := w.currentParts(t.by.col, indexes, nil)
		if err != nil {
			return err
		}
		for i, part := range parts {
			if part == nil {
				beaten[i] = &piece{}
			}
		}
	}
	for _, p := range beaten {
		p.region = region.None
	}
	return nil
}

func (t *top) run(w *worker) (struct{}, error) {
	err := t.dropBeaten(w)
	if err == nil {
		err = w.prune()
	}
	if err == nil {
		err = w.matches(defaultBatchRows, []*operand{t.by}, func(sel selection) (bool, error) { return true, t.window(w, sel) })
	}
	return struct{}{}, err
}

// window finds the rows of sel that can enter the top, and only then reads their other columns.
func (t *top) window(w *worker, sel selection) error {
	keys, err := w.keys(t.by, sel)
	if err != nil {
		return err
	}
	best := t.best(w, &keys, sel)
	if t.by.src != nil && !t.by.hasPart && !t.by.col.decoder.Packed {
		w.remember(t.by.src, sel, keys)
	} else {
		keys.Release()
	}
	if len(best) == 0 {
		return nil
	}
	slices.SortFunc(best, func(a, b contender) int { return cmp.Compare(a.at, b.at) })
	chosen := runs.Start(w.arena)
	for _, c := range best {
		chosen.Add(c.at, 1)
	}
	sel = w.push(chosen.All())
	columns := make([]vec.Vector, len(t.outputs))
	defer releaseAll(columns)
	err = w.prefetch(t.operands(), sel)
	for i := 0; err == nil && i < len(columns); i++ {
		columns[i], err = w.keys(t.outputs[i].operand, sel)
	}
	if err == nil {
		t.enter(best, columns)
	}
	return err
}

// best returns the best rows of sel that beat the bar.
func (t *top) best(w *worker, keys *vec.Vector, sel selection) []contender {
	local := podium{size: t.podium.size, descending: t.order.descending}
	bar, full := t.bar()
	if full && !bar.key.Null { // one vector pass rules out nearly every row
		bitmap := vec.New(vec.Scratch, vec.Uint8, runs.BitmapSize(keys.Len))
		defer bitmap.Release()
		keys.Reaching(bitmap.Data, bar.key, local.descending)
		hopeful := w.push(runs.Refine(w.arena, sel, bitmap.Data))
		w.segs, _ = runs.Locate(w.segs[:0], sel, hopeful)
		sel = hopeful
	} else {
		w.segs, _ = runs.Locate(w.segs[:0], sel, sel)
	}
	for i, r := range sel {
		place := r.Start / w.span
		for k := range r.Len {
			c := contender{key: keys.Key(w.segs[i].At + k), piece: w.pieces[place].order, cell: r.Start + k - place*w.span, at: r.Start + k}
			if full && local.compare(c, bar) > 0 {
				continue
			}
			local.offer(c)
			if worst, ok := local.bar(); ok {
				bar, full = worst, true
			}
		}
	}
	return local.rows
}

// enter offers contenders, whose values are the rows of columns, to the shared podium.
func (t *top) enter(contenders []contender, columns []vec.Vector) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for row, c := range contenders {
		c.at, c.key.Text = len(t.podium.rows), strings.Clone(c.key.Text)
		if bar, full := t.podium.bar(); full && t.podium.compare(c, bar) > 0 {
			continue
		} else if full {
			c.at = bar.at
		}
		t.podium.offer(c)
		for i := range columns {
			kept := &t.columns[i]
			if kept.Valid != nil {
				bitutil.SetBit(kept.Valid, c.at)
			}
			if vec.Gather(kept, &columns[i], []vec.Segment{{Row: c.at, Len: 1, At: row}}); kept.Kind == vec.Text {
				kept.Text[c.at] = strings.Clone(kept.Text[c.at]) // or it would keep all of its chunk's text
			}
		}
	}
}
