package zarrsql

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/reader"
)

// WarnNanoseconds is the code of the warning that a duration has lost its nanoseconds, as an INTERVAL has none.
const WarnNanoseconds = "nanoseconds"

// threadRows is how many rows earn another thread: a row group of one of DuckDB's own tables.
const threadRows = 122_880

// A scan is one run of a plan, whose batches DuckDB's threads take in turn. The
// reader decodes ahead in parallel, so all of them share one budget and read each chunk once.
type scan struct {
	call *call
	plan *reader.Plan
	info ScanInfo // what does not change

	ctx    context.Context
	cancel context.CancelFunc
	// rows is started by the first Next, since DuckDB sets up all the scans of a union at once.
	rows atomic.Pointer[reader.Rows]

	mu    sync.Mutex // held while rows is read
	ended bool
	err   error
}

func (c *call) add(s *scan) {
	s.ctx, s.cancel = context.WithCancel(c.ctx)
	c.trace.add(s)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scans = append(c.scans, s)
}

func (s *scan) Threads() int { return int(min(1+s.plan.Cells()/threadRows, 1<<16)) }

func (s *scan) Next() (arrow.RecordBatch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return nil, s.err
	}
	rows := s.rows.Load()
	if rows == nil {
		var err error
		if rows, err = s.plan.Scan(s.ctx); err != nil {
			return nil, s.end(err)
		}
		s.rows.Store(rows)
	}
	if !rows.Next() {
		return nil, s.end(rows.Err())
	}
	batch := rows.RecordBatch()
	for i, column := range batch.Columns() {
		if hasNanoseconds(column) {
			s.call.trace.warn(reader.Warning{Code: WarnNanoseconds, Message: batch.ColumnName(i) + " has nanoseconds, which an INTERVAL cuts off"})
		}
	}
	batch.Retain()
	return batch, nil
}

func hasNanoseconds(column arrow.Array) bool {
	if a, ok := column.(*array.Duration); ok && arrow.TypeEqual(a.DataType(), arrow.FixedWidthTypes.Duration_ns) {
		for i, v := range a.Values() {
			if v%1000 != 0 && a.IsValid(i) {
				return true
			}
		}
	}
	return false
}

// errStopped keeps a scan that was cut short from passing for a whole one.
var errStopped = errors.New("the scan was stopped")

func (s *scan) Close() {
	s.cancel() // which frees a Next that waits for the store
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		_ = s.end(errStopped)
	}
}

func (s *scan) end(err error) error {
	s.ended, s.err = true, s.call.keep(err)
	if rows := s.rows.Load(); rows != nil {
		rows.Release()
		// Start has given the plan's warnings, without those that hints cause.
		planned := s.plan.Warnings()
		s.call.trace.warn(slices.DeleteFunc(rows.Warnings(), func(w reader.Warning) bool { return slices.Contains(planned, w) })...)
	}
	return err
}

func (s *scan) report() ScanInfo {
	info := s.info
	info.Columns, info.Chunks = slices.Clone(info.Columns), s.plan.Chunks()
	if rows := s.rows.Load(); rows != nil {
		info.Stats = rows.Stats()
		info.ChunksDone, _ = rows.Progress()
	}
	return info
}
