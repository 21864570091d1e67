package reader

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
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
	size := max(min(s.limit, s.layout.hull.Len()), 1)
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
	tasks := newExecutor(t.scan, cutting{whole: true, cautious: t.isBounded()}, t.run)
	if t.isBounded() && t.by.src != nil {
		tasks.tasks.source = t.bestChunksFirst(tasks.tasks)
	} else if t.isBounded() {
		tasks.tasks.source = t.bestSlabsFirst(tasks.tasks)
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

func (t *top) bar() (contender, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.podium.bar()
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
	place, order := -1, int64(0)
	for i, r := range sel {
		if r.Start/w.span != place {
			place = r.Start / w.span
			order = t.place(&w.pieces[place])
		}
		for k := range r.Len {
			c := contender{key: keys.Key(w.segs[i].At + k), piece: order, cell: r.Start + k - place*w.span, at: r.Start + k}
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
