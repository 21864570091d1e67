package op

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A topSink finds the first rows of an order, and reads only the chunks that can still enter them. All tasks share it.
type topSink struct {
	scan *scan.Scan
	by   []*plan.Operand // the keys of the order

	mu      sync.Mutex
	heap    topHeap
	columns []vec.Vector
}

func topRows(p *plan.Plan) int64 { return max(min(p.Limit, p.Layout.Hull.Len()), 1) }

// topBytes returns about how much memory the top rows of a plan take.
func topBytes(p *plan.Plan) int64 {
	row := int64(64 + 32*len(p.Order))
	for _, o := range p.Columns {
		row += o.Type.Kind.Bytes()
	}
	return region.Mul(topRows(p), row)
}

func top(s *scan.Scan) (Operator, error) {
	p := s.Plan
	s.Budget.Reserve(topBytes(p))
	t := &topSink{scan: s, heap: topHeap{size: int(topRows(p)), order: p.Order}}
	for _, key := range p.Order {
		t.by = append(t.by, p.Columns[key.Column])
	}
	for _, o := range p.Columns {
		t.columns = append(t.columns, vec.New(vec.Heap, o.Type.Kind, t.heap.size))
	}
	tasks := scan.NewDispatcher(s, scan.Sizing{WholeChunks: true, Gradual: t.isBounded()})
	if t.isBounded() && t.by[0].Source != nil {
		tasks.Source = t.bestChunksFirst(tasks)
	} else if t.isBounded() {
		tasks.Source = t.bestSlabsFirst(tasks)
	}
	if err := scan.Run(tasks, t.run, nil); err != nil {
		return nil, err
	}
	t.heap.sort()
	return &topResult{t.columns, t.heap.rows}, nil
}

// A topResult hands out the rows that a topSink has kept.
type topResult struct {
	columns []vec.Vector
	rows    []ranked
}

func (o *topResult) Next() (*vec.Batch, error) {
	places := make([]int, min(len(o.rows), plan.WindowRows))
	if len(places) == 0 {
		return nil, nil
	}
	for i := range places {
		places[i] = o.rows[i].at
	}
	o.rows = o.rows[len(places):]
	b := &vec.Batch{Len: len(places)}
	for i := range o.columns {
		b.Columns = append(b.Columns, o.columns[i].Take(vec.Scratch, places))
	}
	return b, nil
}

func (o *topResult) Close() { *o = topResult{} }

func (t *topSink) threshold() (ranked, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.heap.threshold()
}

func (t *topSink) run(task *scan.Task) (struct{}, error) {
	err := t.dropBeaten(task)
	if err == nil {
		err = t.dropBeatenTiles(task)
	}
	if err == nil {
		err = task.Prune()
	}
	if err == nil {
		err = task.Feed(t, plan.WindowRows, t.by)
	}
	return struct{}{}, err
}

// Consume finds the rows that can enter the top, and only then reads their other columns.
func (t *topSink) Consume(w scan.Window) (bool, error) {
	bitmap := pool.Get(runs.BitmapSize(w.Len()))
	defer pool.Put(bitmap)
	best, err := t.best(w, bitmap)
	if err != nil || len(best) == 0 {
		return true, err
	}
	slices.SortFunc(best, func(a, b ranked) int { return cmp.Compare(a.at, b.at) })
	clear(bitmap)
	for _, r := range best {
		bitutil.SetBit(bitmap, r.at)
	}
	w = w.Refine(bitmap)
	operands := t.scan.Plan.Columns
	columns := make([]vec.Vector, len(operands))
	defer vec.ReleaseAll(columns)
	err = w.Prefetch(operands)
	for i := 0; err == nil && i < len(columns); i++ {
		columns[i], err = w.Values(operands[i])
	}
	if err == nil {
		t.enter(best, columns)
	}
	return true, err
}

// ConsumeAbsent is part of scan.AbsentSink. The rows tie, so only the first of each chunk can enter the top.
func (t *topSink) ConsumeAbsent(w scan.Window) error {
	bitmap := make([]byte, runs.BitmapSize(1))
	for _, part := range w.ByPiece() {
		first, err := t.best(part.Head(1), bitmap)
		if err == nil && len(first) > 0 {
			_, err = t.Consume(part.Head(t.heap.size))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// best returns the best rows of a window that beat the threshold, each with its row as at.
func (t *topSink) best(w scan.Window, bitmap []byte) (_ []ranked, err error) {
	keys := make([]vec.Vector, len(t.by))
	defer vec.ReleaseAll(keys)
	for i, o := range t.by {
		if keys[i], err = w.View(o); err != nil {
			return nil, err
		}
	}
	task, local := w.Task(), topHeap{size: t.heap.size, order: t.heap.order}
	worst, full := t.threshold()
	hopeful := w
	if full && !worst.key.Null { // one vector pass rules out nearly every row
		keys[0].Reaching(bitmap, worst.key, local.order[0].Descending)
		hopeful = w.Refine(bitmap)
	}
	rows, _ := runs.Locate(nil, w.Cells(), hopeful.Cells())
	piece, place, more := -1, int64(0), make([]vec.Key, len(keys)-1)
	for i, run := range hopeful.Cells() {
		if run.Start/task.Span != piece {
			piece = run.Start / task.Span
			place = t.place(&task.Pieces[piece])
		}
		for k := range run.Len {
			row := rows[i].At + k
			for j := range more {
				more[j] = keys[1+j].Key(row)
			}
			r := ranked{key: keys[0].Key(row), more: more, piece: place, cell: run.Start + k - piece*task.Span, at: row}
			if full && local.compare(r, worst) > 0 {
				continue
			}
			r.more = slices.Clone(more)
			local.offer(r)
			if next, ok := local.threshold(); ok {
				worst, full = next, true
			}
		}
	}
	return local.rows, nil
}

// enter offers rows, whose values are those of columns, to the shared heap.
func (t *topSink) enter(rows []ranked, columns []vec.Vector) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for row, r := range rows {
		r.at = len(t.heap.rows)
		if worst, full := t.heap.threshold(); full && t.heap.compare(r, worst) > 0 {
			continue
		} else if full {
			r.at = worst.at
		}
		// Text is cloned, or it would keep all of its chunk's.
		r.key.Text = strings.Clone(r.key.Text)
		for i := range r.more {
			r.more[i].Text = strings.Clone(r.more[i].Text)
		}
		t.heap.offer(r)
		for i := range columns {
			kept := &t.columns[i]
			if kept.Valid != nil {
				bitutil.SetBit(kept.Valid, r.at)
			}
			if vec.Gather(kept, &columns[i], []vec.Segment{{Row: r.at, Len: 1, At: row}}); kept.Kind == vec.Text {
				kept.Text[r.at] = strings.Clone(kept.Text[r.at])
			}
		}
	}
}
