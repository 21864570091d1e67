package scan

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// A Scan is one run of a plan: the state that its tasks share.
type Scan struct {
	Plan    *plan.Plan
	Options Options
	Budget  *budget.Budget
	Meter   *meter.Meter
	// Warnings holds what the tasks have found.
	Warnings diag.Warnings

	env     *Env
	ctx     context.Context
	cancel  func()
	failed  atomic.Pointer[error]
	indexes Indexes
	// local means that no chunk has to be waited for.
	local bool
	// cpu has a place for each worker. A task gives its place up while it waits for a remote store.
	cpu chan struct{}

	columns map[*catalog.Column]*columnState
	// prune narrows the cells without reading a full-size array, and test then decides each row. Either may be nil.
	prune, test *predicate
	projections *memo.Table[projectionKey, projected]

	// visits counts the chunks that tasks have finished, and reads those of them that were not ruled out.
	visits, reads atomic.Int64
	passes        atomic.Int64 // how many visits each chunk is to get, in sixteenths
	complete      atomic.Bool
	concluded     sync.Once
	started       time.Time
	ended         atomic.Int64 // nanoseconds after started
}

// A columnState is what a scan keeps about one array.
type columnState struct {
	caching caching
	blocks  *memo.Table[int64, vec.Vector]
	index   ColumnIndex // nil without one
	lister  *lister     // nil if the array is never listed
	watch   Watch
}

const onePass = 16

// Start begins a scan, which must be stopped. newIndexes, which may be nil, makes its view of the indexes.
func Start(ctx context.Context, env *Env, p *plan.Plan, newIndexes func(*Scan) Indexes) (*Scan, error) {
	ctx, m, end, err := env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	s := &Scan{
		Plan: p, Options: env.Options, Budget: budget.New(env.Options.Memory), Meter: m, env: env, ctx: ctx, indexes: noIndexes{}, local: true,
		cpu: make(chan struct{}, env.Options.Workers), started: time.Now(), columns: map[*catalog.Column]*columnState{},
	}
	s.cancel = sync.OnceFunc(func() {
		end()
		s.ended.Store(max(int64(time.Since(s.started)), 1))
	})
	if s.passes.Store(onePass); newIndexes != nil {
		s.indexes = newIndexes(s)
	}
	shares, _ := p.BlockShares(s.Budget.Room(budget.Blocks))
	cachings := env.Cache.admit(p)
	for i, a := range p.Arrays {
		c := &columnState{caching: cachings[i], index: s.indexes.Column(a.Column), lister: s.newLister(a)}
		c.watch.col, c.watch.warnings = a.Column, &s.Warnings
		if a.Shared { // a few blocks of each column are kept, however small the budget
			c.blocks = memo.New[int64, vec.Vector](max(shares[i], 4*a.Column.ChunkBytes()+1024))
			s.Budget.Reserve(shares[i])
		}
		s.columns[a.Column], s.local = c, s.local && a.Column.Local
	}
	if p.Projects {
		room := s.Budget.Limit().Share(budget.Projections)
		s.projections = memo.New[projectionKey, projected](max(room, 16<<20))
		s.Budget.Reserve(room)
	}
	s.stage()
	return s, nil
}

// WithoutCache makes a scan that has not begun to read ask the store for every chunk.
func (s *Scan) WithoutCache() {
	for _, c := range s.columns {
		c.caching = bypass
	}
}

// Context returns the context of the scan's work.
func (s *Scan) Context() context.Context { return s.ctx }

// Index returns the index of an array that the plan reads, or nil.
func (s *Scan) Index(col *catalog.Column) ColumnIndex { return s.columns[col].index }

// IsLocal reports whether chunks come without a wait.
func (s *Scan) IsLocal() bool { return s.local }

// Stop ends the scan. It may be called again.
func (s *Scan) Stop() { s.cancel() }

// abort stops every task, since some may wait for the one that has failed.
func (s *Scan) abort(err error) {
	s.failed.CompareAndSwap(nil, &err)
	s.cancel()
}

// Err returns why the scan was stopped, if it was.
func (s *Scan) Err() error {
	if failed := s.failed.Load(); failed != nil {
		return *failed
	}
	if s.env.closing.Err() != nil {
		return diag.ErrClosed
	}
	if err := s.Plan.Err(); err != nil {
		return err
	}
	return s.ctx.Err()
}

// Elapsed returns the time from the start of the scan to its end, or to now.
func (s *Scan) Elapsed() time.Duration {
	if elapsed := s.ended.Load(); elapsed != 0 {
		return time.Duration(elapsed)
	}
	return time.Since(s.started)
}

// ExpectPasses says how many tasks will visit a chunk, on average, so that progress is told rightly.
func (s *Scan) ExpectPasses(n float64) { s.passes.Store(int64(max(n, 1) * onePass)) }

// Complete says that every chunk is dealt with, which counts those that no task has had to visit.
func (s *Scan) Complete() {
	s.complete.Store(true)
	s.Conclude()
}

func (s *Scan) perPass(n int64) int64 {
	return min(int64(float64(n)*onePass/float64(s.passes.Load())), s.Plan.Chunks())
}

// Progress returns how many of the plan's chunks are dealt with.
func (s *Scan) Progress() int64 {
	if s.complete.Load() {
		return s.Plan.Chunks()
	}
	return s.perPass(s.visits.Load())
}

// Skipped returns how many chunks of the rows' array have been ruled out without being read.
func (s *Scan) Skipped() (n int64) {
	p := s.Plan
	if p.From.Array == nil {
		return 0
	}
	if p.FirstKeys.End > 0 { // most chunks belong to other groups
		return max(s.perPass(s.visits.Load())-s.perPass(s.reads.Load()), 0)
	}
	if n = max(s.Progress()-s.perPass(s.reads.Load()), 0); !p.IsSliced() {
		n += p.Unreached()
	}
	return n
}
