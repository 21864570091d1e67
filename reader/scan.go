package reader

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A scan is one run of a plan: the state that its tasks share.
type scan struct {
	*Plan
	ctx    context.Context
	cancel func()
	failed atomic.Pointer[error]
	meter  *meter.Meter
	// cpu has a place for each worker. A task gives its place up while it waits for a remote store.
	cpu chan struct{}
	// reserved is the memory promised to tasks, and budget the most that may be.
	reserved atomic.Int64
	budget   int64

	columns map[*column]*columnScan
	masks   map[*term]*shared[string, []runs.Run]

	found       warnings
	done, spent atomic.Int64 // chunks finished, and those of them not ruled out
	started     time.Time
	ended       atomic.Int64 // nanoseconds after started
}

// A columnScan is what a scan keeps about one array.
type columnScan struct {
	caching caching
	blocks  *shared[int64, vec.Vector]
	checker *stampChecker // nil without an index
}

// The masks of terms on smaller grids get this fraction of the memory budget.
const maskShare = 8

// blockShares returns how much memory keeps the blocks of each source. What is not kept may be read again.
func (p *Plan) blockShares(sources []*source) []int64 {
	shares := make([]int64, len(sources))
	var total float64
	for i, src := range sources {
		if !src.aligned {
			shares[i] = p.blockBytes(src)
			total += float64(shares[i])
		}
	}
	if room := float64(p.ds.memory) / 2; total > room {
		for i := range shares {
			shares[i] = int64(float64(shares[i]) / total * room)
		}
	}
	return shares
}

// blockBytes returns the memory that would keep every block of src that the plan needs.
func (p *Plan) blockBytes(src *source) int64 {
	const entryBytes = 512
	blocks, cells := p.touched(src, src.grid.Chunk)
	return region.Add(region.Add(region.Mul(cells, src.cellBytes()), cells/4), region.Mul(blocks, entryBytes))
}

func (p *Plan) start(ctx context.Context) (*scan, error) {
	ds := p.ds
	ctx, m, end, err := ds.begin(ctx)
	if err != nil {
		return nil, err
	}
	s := &scan{
		Plan: p, ctx: ctx, meter: m, cpu: make(chan struct{}, ds.workers), started: time.Now(),
		columns: map[*column]*columnScan{}, masks: map[*term]*shared[string, []runs.Run]{},
	}
	s.cancel = sync.OnceFunc(func() {
		end()
		s.ended.Store(max(int64(time.Since(s.started)), 1))
	})
	sources := p.sources()
	shares := p.blockShares(sources)
	s.budget = ds.memory - ds.memory/maskShare
	cachings := ds.chunks.admit(p, sources)
	for i, src := range sources {
		// One block of each column is kept, however small the budget.
		c := &columnScan{caching: cachings[i], blocks: newShared[int64, vec.Vector](max(shares[i], 4*src.chunkBytes()+1024))}
		s.budget -= shares[i]
		if x := p.indexes[src.column]; x != nil {
			objects, _ := p.touched(src, src.grid.Shard)
			c.checker = newStampChecker(ds, x, objects, ds.trustIndex)
		}
		s.columns[src.column] = c
	}
	for _, t := range p.terms {
		if t.isSmall() {
			s.masks[t] = newShared[string, []runs.Run](max(ds.memory/maskShare/int64(len(p.terms)), 1<<20))
		}
	}
	return s, nil
}

// abort stops every task, since some may wait for the one that has failed.
func (s *scan) abort(err error) {
	s.failed.CompareAndSwap(nil, &err)
	s.cancel()
}

// err returns why the scan was stopped from outside, if it was.
func (s *scan) err() error {
	switch {
	case s.failed.Load() != nil:
		return *s.failed.Load()
	case s.ds.closing.Err() != nil:
		return ErrClosed
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	}
	return nil
}

func (s *scan) stats() Stats {
	elapsed := time.Duration(s.ended.Load())
	if elapsed == 0 {
		elapsed = time.Since(s.started)
	}
	stats := statsOf(s.meter, s.planning.Elapsed+elapsed)
	stats.BytesRead += s.planning.BytesRead
	stats.Requests += s.planning.Requests
	if s.from.array != nil {
		done := s.done.Load()
		stats.ChunksSkipped = max(done-s.spent.Load(), 0)
		if !s.isSliced() {
			stats.ChunksSkipped += region.Mul(s.layout.Blocks(s.layout.Chunk)...) - s.Chunks()
		}
	}
	return stats
}

func (s *scan) allWarnings() []Warning {
	var all warnings
	for _, w := range append(s.Plan.Warnings(), s.found.all()...) {
		all.add(w.Code, "%s", w.Message)
	}
	return all.list
}

func (s *scan) progress() (done, total int64) { return min(s.done.Load(), s.Chunks()), s.Chunks() }
