package reader

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A Plan is a query that is bound to a dataset and resolved against its axes
// and indexes. It is immutable, needs no release, and can be run many times.
type Plan struct {
	ds     *Dataset
	from   *column
	layout *layout
	filter *filter.Node

	// region is what the axes leave. If isCut, boxes holds the same cells.
	region *region.Region
	boxes  []region.Box
	isCut  bool
	// prune narrows the region without reading a full-size array, and test then decides each row. Either may be nil.
	prune, test *condition
	terms       []*term
	indexes     map[*column]*columnIndex

	// The plan covers chunks number first up to end.
	chunks     *region.Chunks
	first, end int64

	outputs  []*output
	schema   *arrow.Schema
	grouping *grouping // nil without aggregates
	order    *ordering
	limit    int64

	signature func() string
	warnings  *warnings
	planning  Stats
}

// Plan binds a query and works out which chunks it can match. It reads
// coordinates and indexes, and no other chunk. Its cost does not grow with the number of chunks.
func (ds *Dataset) Plan(ctx context.Context, q Query) (*Plan, error) {
	return ds.plan(ctx, q, nil)
}

// plan lets adjust, if it is not nil, change the select list once the grid is known.
func (ds *Dataset) plan(ctx context.Context, q Query, adjust func(context.Context, *binder) error) (_ *Plan, err error) {
	started := time.Now()
	ctx, m, end, err := ds.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		end()
		err = ds.closedOr(err)
	}()
	p := &Plan{ds: ds, limit: q.Limit, warnings: &warnings{}}
	b, err := ds.bind(ctx, &q, p.warnings)
	if err == nil && adjust != nil {
		err = adjust(ctx, b)
	}
	if err != nil {
		return nil, err
	}
	p.from, p.layout = b.from, &layout{Grid: b.grid(), dims: b.from.dims}
	rest, err := p.resolveFilter(b)
	if err != nil {
		return nil, err
	}
	if err := p.bindResult(b, adjust == nil); err != nil {
		return nil, err
	}
	if err := p.useIndexes(ctx); err != nil {
		return nil, err
	}
	p.stage(rest)
	if err := p.numberChunks(q.Partition); err != nil {
		return nil, err
	}
	p.signature = sync.OnceValue(p.sign)
	p.planning = statsOf(m, time.Since(started))
	return p, nil
}

// resolveFilter sets the region, and returns the part of the filter that it does not settle.
func (p *Plan) resolveFilter(b *binder) (*condition, error) {
	bound, err := filter.Bind(b.q.Where, b.filterColumn)
	if err != nil {
		return nil, queryError{err}
	}
	for _, w := range bound.Warnings {
		p.warnings.add(w.Code, "%s", w.Message)
	}
	l := p.layout
	whole := newCondition(l, bound.Root)
	p.filter, p.region = bound.Root, whole.bounds()
	if p.boxes, p.isCut = p.region.Boxes(l.Shape); !p.isCut {
		l.hull = p.region.Hull(l.Shape)
	} else if l.hull = region.Hull(p.boxes, len(l.dims)); len(p.boxes) == 0 {
		p.region = region.None
	} else if len(p.boxes) > 1 { // logic across dimensions can leave less than each term does
		p.region = region.And(l.hull.Region(l.Shape), p.region)
	}
	rest := whole.without(func(c *condition) bool { return c.region != nil })
	p.terms = rest.terms(nil)
	for _, t := range p.terms {
		if err := b.place(t, l); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func (p *Plan) bindResult(b *binder, streamed bool) (err error) {
	if p.outputs, err = b.outputs(p.layout); err != nil {
		return err
	}
	if b.q.OrderBy != "" {
		if p.order, err = b.ordering(p.outputs); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(p.outputs, func(o *output) bool { return o.fn != 0 }) {
		if p.grouping, err = newGrouping(p.outputs); err != nil {
			return err
		}
	} else if p.ds.dictionaries && p.order == nil && streamed {
		p.encodeDimensions()
	}
	fields := make([]arrow.Field, len(p.outputs))
	for i, out := range p.outputs {
		fields[i] = out.field
	}
	p.schema = arrow.NewSchema(fields, nil)
	return nil
}

// stage splits what the axes leave of the filter into pruning and testing.
func (p *Plan) stage(rest *condition) {
	if rest == nil {
		return
	}
	rest.sort()
	if slices.ContainsFunc(p.terms, func(t *term) bool { return t.isSmall() || t.matches != nil }) {
		p.prune = rest
	}
	p.test = rest.without(func(c *condition) bool {
		return !slices.ContainsFunc(c.terms(nil), func(t *term) bool { return !t.isSmall() }) && p.prune != nil
	})
}

func (p *Plan) numberChunks(part Partition) error {
	p.chunks = region.NewChunks(p.layout.Grid, p.region)
	if p.end = p.chunks.Len(); region.Mul(p.layout.Blocks(p.layout.Chunk)...) == region.Overflow {
		return fmt.Errorf("the number of chunks of %s is %w of 2^63", p.from, zarr.ErrTooLarge)
	}
	if part.Count > 0 {
		share := func(i int) int64 {
			hi, lo := bits.Mul64(uint64(p.chunks.Len()), uint64(i))
			n, _ := bits.Div64(hi, lo, uint64(part.Count))
			return int64(n)
		}
		p.first, p.end = share(part.Index), share(part.Index+1)
	}
	return nil
}

// Schema returns the columns of the result. Attributes are field metadata.
func (p *Plan) Schema() *arrow.Schema { return p.schema }

// Warnings returns what planning found worth a second look.
func (p *Plan) Warnings() []Warning { return p.warnings.all() }

// Chunks returns how many chunks of the From array the axes leave, at most.
// It depends only on metadata, axes and the query, never on an index.
func (p *Plan) Chunks() int64 { return p.end - p.first }

// Slice returns the plan of chunks number from up to to, of [Plan.Chunks], in
// constant time. The rows of consecutive slices make up the plan's rows. A slice
// of aggregates covers only its own rows: see [Plan.Reduce]. A Limit or OrderBy
// without aggregates cannot be sliced.
func (p *Plan) Slice(from, to int64) (*Plan, error) {
	if from < 0 || from > to || to > p.Chunks() {
		return nil, queryErrorf("chunks %d to %d are not among the plan's %d", from, to, p.Chunks())
	}
	if p.grouping == nil && p.limit != 0 {
		return nil, queryErrorf("a plan with a limit cannot be sliced")
	}
	slice := *p
	slice.first, slice.end, slice.planning = p.first+from, p.first+to, Stats{}
	return &slice, nil
}

// Signature is the same for two plans, or their slices, if they ask the same of
// the same arrays and number their chunks alike. Processes that share a query
// out compare it. It does not depend on any index, and may change between releases.
func (p *Plan) Signature() string { return p.signature() }

func (p *Plan) sign() string {
	h, l := sha256.New(), p.layout
	put := func(parts ...any) { _, _ = fmt.Fprintln(h, parts...) } // a hash takes every write
	put(p.from.name, l.dims, l.Shape, l.Shard, l.Chunk, p.filter, p.limit, p.order, p.schema)
	for _, out := range p.outputs {
		if put(out.fn); out.operand != nil {
			put(out.dim, out.hasPart, out.part)
		}
		if out.operand != nil && out.col != nil {
			put(out.col.name, metaOf(out.col))
		}
	}
	p.eachTerm(p.filter, nil, func(t *filter.Term, _ *term) {
		positions, _ := t.Positions()
		put(positions.Ranges())
	})
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// HasAggregates reports whether the plan groups its rows, and so can be reduced.
func (p *Plan) HasAggregates() bool { return p.grouping != nil }

func (p *Plan) isSliced() bool { return p.Chunks() != p.chunks.Len() }

// isBox reports whether the rows are exactly the cells of the hull.
func (p *Plan) isBox() bool {
	var cells int64
	for _, box := range p.boxes {
		cells = region.Add(cells, box.Len())
	}
	return len(p.terms) == 0 && p.isCut && (cells == 0 || cells == p.layout.hull.Len()) && !p.isSliced()
}

// sources returns each array that the plan may read, once.
func (p *Plan) sources() []*source {
	all, seen := slices.Clone(p.layout.sources), map[*column]bool{}
	for _, t := range p.terms {
		if !t.isSmall() {
			continue
		}
		for _, src := range t.layout.sources {
			if p.layout.sourceOf[src.column] == nil && !seen[src.column] {
				seen[src.column] = true
				all = append(all, p.layout.lay(src.column))
			}
		}
	}
	return all
}

// touched returns at most how many blocks of src, of the given shape, and how many of its cells the plan needs.
func (p *Plan) touched(src *source, block []int64) (blocks, cells int64) {
	if p.Chunks() == 0 {
		return 0, 0
	}
	blocks, cells = 1, 1
	for i, d := range src.on {
		blocks = region.Mul(blocks, p.layout.hull[d].Coarsen(block[i]).Len())
		cells = region.Mul(cells, p.layout.hull[d].Len())
	}
	if src.aligned {
		blocks, cells = min(blocks, p.Chunks()), min(cells, region.Mul(p.Chunks(), int64(p.layout.Cells)))
	}
	return blocks, cells
}
