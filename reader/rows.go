package reader

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// Rows is the result of a query as a stream of Arrow batches, none of them
// empty. It is an array.RecordReader, and must be released. Stats, Warnings and
// Progress may be called from any goroutine, the other methods from one at a time.
type Rows struct {
	refs    atomic.Int64
	plan    *Plan
	scan    *scan.Scan
	source  *op.Stream // nil once it has ended
	current arrow.RecordBatch
	rows    atomic.Int64
	err     error
}

var _ array.RecordReader = (*Rows)(nil)

// Scan plans a query and starts it. The order of the rows follows the shards,
// chunks and cells of the From array, and is the same on every run. Across
// releases it is promised only that a single varying dimension keeps its stored order.
func (ds *Dataset) Scan(ctx context.Context, q Query) (*Rows, error) {
	p, err := ds.Plan(ctx, q)
	if err != nil {
		return nil, err
	}
	return p.Scan(ctx)
}

// Scan runs the plan. Chunks are read as [Rows.Next] is called, until ctx is done.
func (p *Plan) Scan(ctx context.Context) (*Rows, error) {
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	source, err := op.NewStream(s, p.schema)
	if err != nil {
		s.Stop()
		return nil, err
	}
	return p.newRows(s, source), nil
}

func (p *Plan) newRows(s *scan.Scan, source *op.Stream) *Rows {
	r := &Rows{plan: p, scan: s, source: source}
	r.refs.Store(1)
	return r
}

// Schema returns the columns of every batch.
func (r *Rows) Schema() *arrow.Schema { return r.plan.schema }

// Next moves to the next batch. It reports false at the end or on an error, and has then freed everything.
func (r *Rows) Next() bool {
	r.releaseBatch()
	if r.source == nil {
		return false
	}
	if r.current, r.err = r.source.Next(); r.current == nil {
		if r.err = r.plan.ds.env.ClosedOr(r.err); r.err == nil {
			r.scan.Conclude()
		}
		r.stop()
		return false
	}
	r.rows.Add(r.current.NumRows())
	return true
}

// RecordBatch returns the current batch. It is valid until the next Next or Release, unless it is retained.
func (r *Rows) RecordBatch() arrow.RecordBatch { return r.current }

// Record is [Rows.RecordBatch], under the older name that array.RecordReader requires.
func (r *Rows) Record() arrow.RecordBatch { return r.current }

// Err returns the error that ended the rows early, if any. Check it once Next has reported false.
func (r *Rows) Err() error { return r.err }

// Retain adds a reference.
func (r *Rows) Retain() { r.refs.Add(1) }

// Release drops a reference. The last one stops the scan, and frees its goroutines and buffers.
func (r *Rows) Release() {
	if r.refs.Add(-1) == 0 {
		r.releaseBatch()
		r.stop()
	}
}

func (r *Rows) releaseBatch() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

func (r *Rows) stop() {
	if r.source != nil {
		r.source.Close()
		r.source = nil
		r.scan.Stop()
	}
}

// Stats returns the work done so far.
func (r *Rows) Stats() Stats {
	stats := r.plan.stats(r.scan)
	stats.Rows = r.rows.Load()
	return stats
}

// Warnings returns the plan's warnings, and those of the scan so far.
func (r *Rows) Warnings() []Warning { return r.plan.allWarnings(r.scan) }

// Progress returns how many of the plan's chunks are dealt with, and how many there are at most.
func (r *Rows) Progress() (done, total int64) { return r.scan.Progress(), r.plan.Chunks() }
