package reader

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/index"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A Plan is a query that is bound to a dataset and resolved against its axes
// and indexes. It is immutable, needs no release, and can be run many times.
type Plan struct {
	ds       *Dataset
	plan     *plan.Plan
	matches  *index.Matches
	schema   *arrow.Schema
	warnings []Warning
	planning Stats
	// groupParts returns the borders of the parts of the groups.
	groupParts func() []int64
}

// Plan binds a query and works out which chunks it can match. It reads
// coordinates and indexes, and no other chunk. Its cost does not grow with the number of chunks.
func (ds *Dataset) Plan(ctx context.Context, q Query) (*Plan, error) {
	return ds.plan(ctx, q.internal())
}

func (ds *Dataset) plan(ctx context.Context, q plan.Query) (*Plan, error) {
	started := time.Now()
	ctx, m, end, err := ds.env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	var warnings diag.Warnings
	p := &Plan{ds: ds}
	if q, err = ds.withOthers(q); err != nil {
		return nil, err
	}
	if p.plan, err = plan.New(ctx, ds.catalog, q, &warnings); err == nil {
		p.matches, err = ds.search(ctx, p.plan, &warnings)
	}
	if err != nil {
		return nil, ds.env.ClosedOr(err)
	}
	p.groupParts = sync.OnceValue(func() []int64 { return op.GroupParts(p.plan) })
	p.schema = op.Schema(p.plan, ds.config.dictionaries, ds.env.Options.Memory)
	p.warnings, p.planning = warnings.All(), statsOf(m, time.Since(started))
	return p, nil
}

// Schema returns the columns of the result. Attributes are field metadata.
func (p *Plan) Schema() *arrow.Schema { return p.schema }

// Warnings returns what planning found worth a second look.
func (p *Plan) Warnings() []Warning { return append([]Warning(nil), p.warnings...) }

// Chunks returns how many chunks of the From array the axes leave, at most.
// It depends only on metadata, axes and the query, never on an index.
func (p *Plan) Chunks() int64 { return p.plan.Chunks() }

// From returns the name of the array whose cells are the rows: the query's From,
// or the one that was chosen for it. It is empty if the query names only dimensions.
func (p *Plan) From() string {
	if p.plan.From.Array == nil {
		return ""
	}
	return p.plan.From.Name
}

// Cells returns how many cells of the grid the axes leave, at most, or
// math.MaxInt64 if that is less. A slice gives the number of its whole plan.
func (p *Plan) Cells() int64 { return p.plan.Layout.Hull.Len() }

// Extent returns the dimensions of the rows' grid, and how many positions of each
// the filter's tests of dimensions leave. Aggregates and a limit do not count.
func (p *Plan) Extent() (dims []string, lengths []int64) {
	for _, positions := range p.plan.Layout.Hull {
		lengths = append(lengths, positions.Len())
	}
	return slices.Clone(p.plan.Layout.Dims), lengths
}

// Slice returns the plan of chunks number from up to to, of [Plan.Chunks], in
// constant time. The rows of consecutive slices make up the plan's rows. A slice
// of aggregates covers only its own rows: see [Plan.Reduce]. A Limit or OrderBy
// without aggregates cannot be sliced.
func (p *Plan) Slice(from, to int64) (*Plan, error) {
	part, err := p.plan.Slice(from, to)
	if err != nil {
		return nil, err
	}
	slice := *p
	slice.plan, slice.planning = part, Stats{}
	return &slice, nil
}

// Signature is the same for two plans, or their slices, if they ask the same of the same arrays,
// decoded in the same way, and number their chunks alike. Processes that share a query
// out compare it. It does not depend on any index, and may change between releases.
func (p *Plan) Signature() string { return p.plan.Signature() }

// HasAggregates reports whether the plan groups its rows, and so can be reduced.
func (p *Plan) HasAggregates() bool { return p.plan.Grouping != nil }

// TermInfo says how one term of a filter is resolved. The rows are exact in any case.
type TermInfo struct {
	// Text is the term after NOT is pushed into it, and its siblings on the same column are merged.
	Text string
	// Pushdown is Exact if an axis resolves it, Inexact if an index narrows it, and Unsupported if every row is tested.
	Pushdown filter.Pushdown
}

// Terms returns the terms of the filter.
func (p *Plan) Terms() (infos []TermInfo) {
	p.plan.EachTerm(p.matches, func(text string, how filter.Pushdown) { infos = append(infos, TermInfo{text, how}) })
	return infos
}

// String explains the plan to people: how each term is resolved, and at most how much is left to read.
func (p *Plan) String() string { return p.plan.Explain(p.matches, p.ds.env.Options.Memory) }

func (p *Plan) start(ctx context.Context) (*scan.Scan, error) {
	return scan.Start(ctx, p.ds.env, p.plan, p.matches.Start)
}

// stats returns the work of planning and of a scan so far.
func (p *Plan) stats(s *scan.Scan) Stats {
	stats := statsOf(s.Meter, p.planning.Elapsed+s.Elapsed())
	stats.BytesRead += p.planning.BytesRead
	stats.Requests += p.planning.Requests
	stats.ChunksSkipped = s.Skipped()
	return stats
}

func (p *Plan) allWarnings(s *scan.Scan) []Warning {
	var all diag.Warnings
	all.Add(p.warnings...)
	all.Add(s.Warnings.All()...)
	return all.All()
}
