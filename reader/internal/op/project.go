package op

import (
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A columnMaker makes one column of a batch from a window.
type columnMaker func(scan.Window) (vec.Vector, error)

func keysOf(operands []*plan.Operand) []columnMaker {
	makers := make([]columnMaker, len(operands))
	for i, o := range operands {
		makers[i] = func(w scan.Window) (vec.Vector, error) { return w.Values(o) }
	}
	return makers
}

// A project operator gives the rows that pass the filter, in the order of the scan, with a batch for each window.
type project struct {
	scan    *scan.Scan
	columns []columnMaker
	limit   int64
	tasks   *scan.Dispatcher
	results *scan.Executor[[]*vec.Batch]
	ready   []*vec.Batch
	// returned counts the rows handed out, and promised those that started tasks are known to give.
	returned, promised int64
	scratch            []runs.Run
}

// newProject returns at most n rows, unless n is zero, and reads no more than it needs for them.
func newProject(s *scan.Scan, columns []columnMaker, n int64) Operator {
	p := s.Plan
	o := &project{scan: s, columns: columns, limit: n}
	sizing := scan.Sizing{RowBytes: p.RowBytes(), Gradual: n > 0 && len(p.Terms) > 0}
	// The few rows of a small limit are fetched as such, not as the first piece of a large chunk.
	sizing.WholeChunks = n > 0 && n <= scan.MinTaskCells && len(p.Terms) == 0
	o.tasks = scan.NewDispatcher(s, sizing)
	o.results = scan.NewExecutor(s, o.nextJob)
	o.results.Discard, o.results.Gradual = releaseBatches, sizing.Gradual
	return limit(o, n)
}

func releaseBatches(batches []*vec.Batch) {
	for _, b := range batches {
		b.Release()
	}
}

// nextJob tells each task how many rows are wanted of it. If the axes decide every
// row, their number is known beforehand, and no chunk beyond them is touched.
func (o *project) nextJob() *scan.Job[[]*vec.Batch] {
	sink := &projectSink{op: o, wanted: -1}
	if o.limit > 0 {
		if sink.wanted = o.limit - max(o.returned, o.promised); sink.wanted <= 0 {
			return nil
		}
	}
	pieces := o.tasks.Next()
	for i := 0; o.limit > 0 && len(o.scan.Plan.Terms) == 0 && i < len(pieces); i++ {
		o.scratch = o.scan.Plan.Layout.Grid.Runs(o.scratch[:0], pieces[i].Region, pieces[i].Lo, pieces[i].Hi, 0)
		o.promised += int64(runs.Count(o.scratch))
	}
	return scan.TaskJob(o.tasks, pieces, sink.run)
}

type projectSink struct {
	op      *project
	wanted  int64 // or -1 for all
	batches []*vec.Batch
}

func (s *projectSink) run(t *scan.Task) ([]*vec.Batch, error) {
	if err := t.Prune(); err != nil {
		return nil, err
	}
	if s.wanted > 0 {
		t.Limit(int(s.wanted))
	}
	err := t.Feed(s, min(t.Scan.Options.BatchRows, 1<<30), t.Scan.Plan.Columns)
	return s.batches, err
}

func (s *projectSink) Consume(w scan.Window) (bool, error) {
	if s.wanted > 0 {
		w = w.Head(int(s.wanted))
		s.wanted -= int64(w.Len())
	}
	b := &vec.Batch{Len: w.Len(), Columns: make([]vec.Vector, len(s.op.columns))}
	s.batches = append(s.batches, b)
	err := w.Prefetch(s.op.scan.Plan.Columns)
	for i := 0; err == nil && i < len(b.Columns); i++ {
		b.Columns[i], err = s.op.columns[i](w)
	}
	return s.wanted != 0, err
}

func (o *project) Next() (*vec.Batch, error) {
	for len(o.ready) == 0 {
		batches, ok, err := o.results.Next()
		if !ok {
			if err == nil {
				o.scan.Complete()
			}
			return nil, err
		}
		o.ready = batches
	}
	b := o.ready[0]
	o.ready[0], o.ready = nil, o.ready[1:]
	o.returned += int64(b.Len)
	return b, nil
}

func (o *project) Close() {
	o.results.Close()
	o.tasks.Close()
	releaseBatches(o.ready)
	o.ready = nil
}
