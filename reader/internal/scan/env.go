package scan

import (
	"context"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// Options are the settings of a dataset that scans and operators follow. Package reader documents them.
type Options struct {
	Workers   int
	Memory    budget.Limit
	BatchRows int
	Allocator memory.Allocator
	TempDir   string
}

// An Env is what the work on one dataset shares: its settings, cache, counts and lifetime.
type Env struct {
	Options Options
	Cache   *Cache
	Meter   meter.Meter

	// closing is done once Close is called, and running waits for the tasks that it cancels.
	closing context.Context
	close   context.CancelFunc
	running sync.RWMutex
}

// NewEnv returns an open environment.
func NewEnv(options Options, cache *Cache) *Env {
	e := &Env{Options: options, Cache: cache}
	e.closing, e.close = context.WithCancel(context.Background())
	return e
}

// Begin starts some work. Its context counts requests towards a new meter, and the
// environment's, and is done once that is closed or end is called.
func (e *Env) Begin(ctx context.Context) (_ context.Context, m *meter.Meter, end func(), err error) {
	if e.closing.Err() != nil {
		return nil, nil, nil, diag.ErrClosed
	}
	if ctx.Err() != nil {
		return nil, nil, nil, ctx.Err()
	}
	m = &meter.Meter{Parent: &e.Meter}
	ctx, cancel := context.WithCancel(meter.With(ctx, m))
	detach := context.AfterFunc(e.closing, cancel)
	return ctx, m, func() { detach(); cancel() }, nil
}

// IsClosed reports whether Close has been called.
func (e *Env) IsClosed() bool { return e.closing.Err() != nil }

// ClosedOr returns diag.ErrClosed for an error that Close has caused.
func (e *Env) ClosedOr(err error) error {
	if err != nil && e.closing.Err() != nil {
		return diag.ErrClosed
	}
	return err
}

// Close cancels all work, and calls last once no task runs.
func (e *Env) Close(last func() error) error {
	e.close()
	e.running.Lock()
	defer e.running.Unlock()
	e.Cache.Clear()
	return last()
}
