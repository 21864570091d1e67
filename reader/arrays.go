package reader

import (
	"context"
	"sync"
	"time"

	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/index"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// An arrayQuery is one run of a query whose result is arrays, in memory or in a store.
type arrayQuery struct {
	ds       *Dataset
	ctx      context.Context
	end      func()
	arrays   op.Arrays
	matches  *index.Matches
	planning *meter.Meter
	started  time.Time
	warnings diag.Warnings

	mu    sync.Mutex
	scans []*scan.Scan
}

// planArrays plans a query. The caller sets arrays.Open, and must call end.
func (ds *Dataset) planArrays(ctx context.Context, q Query) (_ *arrayQuery, err error) {
	r := &arrayQuery{ds: ds, started: time.Now()}
	asked, err := ds.withOthers(q.internal())
	if err != nil {
		return nil, err
	}
	if r.ctx, r.planning, r.end, err = ds.env.Begin(ctx); err != nil {
		return nil, err
	}
	a := &r.arrays
	if a.Plan, a.Variables, err = plan.NewVariables(r.ctx, ds.catalog, asked, &r.warnings); err == nil {
		r.matches, err = ds.search(r.ctx, a.Plan, &r.warnings)
	}
	if err != nil {
		r.end()
		return nil, ds.env.ClosedOr(err)
	}
	if a.Start, a.Room = r.start, ds.env.Options.Memory.Share(budget.Sort); a.Plan.Grouping != nil {
		a.Room /= 2
	}
	return r, nil
}

func (r *arrayQuery) start(p *plan.Plan) (*scan.Scan, error) {
	matches := r.matches
	if p != r.arrays.Plan { // it has no terms
		matches = new(index.Matches)
	}
	s, err := scan.Start(r.ctx, r.ds.env, p, func(s *scan.Scan) scan.Indexes {
		s.Budget.Reserve(r.arrays.Room)
		return matches.Start(s)
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.scans = append(r.scans, s)
	}
	return s, err
}

// progress returns how many chunks of stored arrays are dealt with. It may be called from any goroutine.
func (r *arrayQuery) progress() (done, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.arrays.Plans() {
		if p.From.Array != nil {
			total += p.Chunks()
		}
	}
	for _, s := range r.scans {
		if s.Plan.From.Array != nil {
			done += s.Progress()
		}
	}
	return done, total
}

// report returns the work and the warnings of a query that has run.
func (r *arrayQuery) report(rows int64) (Stats, []Warning) {
	stats := statsOf(r.planning, time.Since(r.started))
	stats.Rows = rows
	for _, s := range r.scans {
		more := statsOf(s.Meter, 0)
		stats.ChunksRead += more.ChunksRead
		stats.BytesRead += more.BytesRead
		stats.Requests += more.Requests
		if r.warnings.Add(s.Warnings.All()...); s.Plan.From == r.arrays.Plan.From {
			stats.ChunksSkipped = s.Skipped()
		}
	}
	return stats, r.warnings.All()
}
