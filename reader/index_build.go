package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/settle"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// BuildOptions says which indexes to build.
type BuildOptions struct {
	// Columns names the arrays; an item may itself be a list with commas.
	Columns []string
	// Kind is pageindex.Chunks, the default, or pageindex.Values.
	Kind pageindex.Kind
	// PageSize is the values in a page of kind Values. Zero means 4096.
	PageSize int
	// Progress, if not nil, is told now and then how many chunks are done. It is called by one goroutine at a time.
	Progress func(done, total int64)
}

// UpdateOptions says how to bring indexes up to date.
type UpdateOptions struct {
	// Merge says which segments become one with the new chunks. The zero value merges all.
	Merge pageindex.Merge
	// Progress is as in [BuildOptions].
	Progress func(done, total int64)
}

// An upkeep is one build or update. All of its changes appear at once, or none does.
type upkeep struct {
	ds       *Dataset
	writer   *pageindex.Writer
	progress func(done, total int64)
	// done counts the chunks of finished columns, and total those of all.
	done, total int64
	stats       Stats
}

// BuildIndex reads the named arrays and replaces their indexes, keeping the
// others. The index must be in a local folder, which one writer at a time can
// change. If it fails or is killed, the old index stays whole.
func (ds *Dataset) BuildIndex(ctx context.Context, opts BuildOptions) (Stats, error) {
	items, err := parseSelect(opts.Columns, ds.isArray)
	if err != nil {
		return Stats{}, err
	}
	var names []string
	for _, it := range items {
		if it.fn != 0 || it.alias != "" || it.expr != (expr{name: it.name}) {
			return Stats{}, queryErrorf("only arrays can be indexed, and %s is none", it.typed)
		}
		names = append(names, it.name)
	}
	const maxPageSize = 1 << 20
	switch _, err := opts.Kind.MarshalText(); {
	case err != nil:
		return Stats{}, queryError{err}
	case names == nil:
		return Stats{}, queryErrorf("name the arrays to index (--columns, BuildOptions.Columns)")
	case opts.PageSize < 0 || opts.PageSize > maxPageSize:
		return Stats{}, queryErrorf("the page size must be from 1 to %d, not %d", maxPageSize, opts.PageSize)
	}
	var plans []*Plan
	for _, name := range names {
		p, err := ds.planArray(ctx, name)
		if err != nil {
			return Stats{}, err
		}
		if p.from.isCoordinate() {
			ds.warnings.add(WarnIndexUnused, "%q is a dimension, whose filters its axis resolves exactly: queries do not need its index", p.from.name)
		}
		if !slices.ContainsFunc(plans, func(other *Plan) bool { return other.from == p.from }) {
			plans = append(plans, p)
		}
	}
	return ds.keepUp(ctx, opts.Progress, func(u *upkeep) error {
		u.expect(plans)
		for _, p := range plans {
			if err := u.rebuild(ctx, p, opts.Kind, opts.PageSize); err != nil {
				return err
			}
		}
		return nil
	})
}

// UpdateIndex brings the indexes of the dataset's arrays up to date. It reads
// only the chunks that are new or changed, or all of an array whose metadata has changed its values.
func (ds *Dataset) UpdateIndex(ctx context.Context, opts UpdateOptions) (Stats, error) {
	if _, err := ds.indexFolder(); err != nil {
		return Stats{}, err
	}
	if _, err := ds.openCatalog(ctx, true); err != nil {
		return Stats{}, fmt.Errorf("cannot update %s: %w; \"zarrq index build\" (BuildIndex) makes one", ds.describeIndex(), err)
	}
	return ds.keepUp(ctx, opts.Progress, func(u *upkeep) error {
		plans, err := ds.planIndexed(ctx, u.writer.Catalog())
		u.expect(plans)
		for i := 0; err == nil && i < len(plans); i++ {
			err = u.update(ctx, plans[i], opts.Merge)
		}
		return withRemedy(err)
	})
}

// planArray plans a scan of every cell of an array, for its index.
func (ds *Dataset) planArray(ctx context.Context, name string) (*Plan, error) {
	p, err := ds.plan(ctx, Query{From: name, Select: []string{"count(*)"}}, func(_ context.Context, b *binder) error {
		b.items = nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !p.from.decoder.Key.IsOrdered() {
		return nil, queryErrorf("%q cannot be indexed, as values of type %s have no order", name, p.from.decoder.Type)
	}
	const partBytes = 96
	if need := region.Mul(p.Chunks(), partBytes+8*int64(len(p.from.shape))); need > max(ds.memory, defaultMemory) {
		return nil, ds.memoryError(fmt.Sprintf("the index of the %d chunks of %q", p.Chunks(), name), need, "index a smaller array")
	}
	if int64(p.layout.Cells) > math.MaxUint32 {
		return nil, fmt.Errorf("the number of cells in a chunk of %q is %w of an index, 2^32", name, zarr.ErrTooLarge)
	}
	p.layout.source(p.from)
	return p, nil
}

// planIndexed plans each of the dataset's arrays that has an index.
func (ds *Dataset) planIndexed(ctx context.Context, catalog *pageindex.Catalog) (plans []*Plan, err error) {
	for _, entry := range catalog.Names() {
		name, ok := ds.indexedColumn(entry)
		if !ok {
			continue
		}
		s, err := ds.schemaFor(ctx, []string{name})
		if err != nil {
			return nil, err
		}
		if s.byName[name] == nil {
			ds.warnings.add(WarnIndexUnused, "%q has an index, and is no longer in the store", name)
			continue
		}
		switch p, err := ds.planArray(ctx, name); {
		case err == nil:
			plans = append(plans, p)
		case errors.Is(err, ErrQuery) || errors.Is(err, errors.ErrUnsupported): // for good, so it must not hold up the others
			ds.warnings.add(WarnIndexUnused, "%q has an index, and can no longer have one: %v", name, err)
		default:
			return nil, err
		}
	}
	if plans == nil {
		return nil, fmt.Errorf("%w of any array of this group in %s, which has %s", pageindex.ErrNoIndex, ds.describeIndex(), abridge(catalog.Names()))
	}
	return plans, nil
}

func (ds *Dataset) keepUp(ctx context.Context, progress func(done, total int64), work func(*upkeep) error) (Stats, error) {
	started := time.Now()
	dir, err := ds.indexFolder()
	if err != nil {
		return Stats{}, err
	}
	u := &upkeep{ds: ds, progress: progress}
	if u.writer, err = pageindex.NewWriter(ctx, dir, pageindex.WithMemory(ds.memory/2)); err != nil {
		return Stats{}, err
	}
	if err = work(u); err == nil {
		err = u.writer.Commit(ctx)
	}
	ds.chunks.clear() // it may be older than what was just read
	u.stats.Elapsed = time.Since(started)
	return u.stats, errors.Join(err, u.writer.Close())
}

func (u *upkeep) expect(plans []*Plan) {
	for _, p := range plans {
		u.total += p.Chunks()
	}
}

func (u *upkeep) rebuild(ctx context.Context, p *Plan, kind pageindex.Kind, pageSize int) error {
	builder, err := u.segment(ctx, p, nil, kind, pageSize)
	if err != nil {
		return err
	}
	return u.writer.Replace(ctx, u.ds.indexName(p.from), builder)
}

func (u *upkeep) update(ctx context.Context, p *Plan, merge pageindex.Merge) error {
	name := u.ds.indexName(p.from)
	index, err := u.writer.Catalog().Index(ctx, name)
	if err != nil {
		return err
	}
	old := newColumnIndex(p.from, index)
	if !old.applies() {
		return u.rebuild(ctx, p, old.Kind(), old.PageSize())
	}
	builder, err := u.segment(ctx, p, old, old.Kind(), old.PageSize())
	if err != nil {
		return err
	}
	return u.writer.Update(ctx, name, builder, old.isGone, merge)
}

// segment reads into a new segment the chunks that old, which may be nil, does not describe as they are.
func (u *upkeep) segment(ctx context.Context, p *Plan, old *columnIndex, kind pageindex.Kind, pageSize int) (*pageindex.Builder, error) {
	if kind == pageindex.Values {
		const pageBytes, defaultPageSize = 160, 4096
		pages := region.Mul(p.from.shape...) / int64(cmp.Or(pageSize, defaultPageSize))
		if need := region.Mul(pages, pageBytes); need > max(u.ds.memory, defaultMemory) {
			return nil, u.ds.memoryError(fmt.Sprintf("the lookup of the %d pages of %q", pages, p.from.name), need, "build with a larger page size")
		}
	}
	meta, err := json.Marshal(metaOf(p.from))
	if err != nil {
		return nil, err
	}
	builder, err := u.writer.NewSegment(pageindex.Spec{Kind: kind, Type: p.from.decoder.KeyType, PageSize: pageSize, Meta: meta})
	if err != nil {
		return nil, err
	}
	s, err := p.startUpkeep(ctx, old)
	if err != nil {
		return nil, err
	}
	defer s.cancel()
	s.budget /= 2 // the builder has the other half
	err = newExecutor(s, cutting{whole: true}, func(w *worker) (struct{}, error) {
		if _, err := w.skipCurrent(); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, w.indexChunks(builder, kind)
	}).each(func(struct{}) error {
		if done, _ := s.progress(); u.progress != nil {
			u.progress(u.done+done, u.total)
		}
		return nil
	})
	stats := s.stats()
	u.done += p.Chunks()
	u.stats.ChunksRead += stats.ChunksRead
	u.stats.ChunksSkipped += p.Chunks() - stats.ChunksRead
	u.stats.BytesRead += stats.BytesRead
	u.stats.Requests += stats.Requests
	return builder, err
}

// startUpkeep starts a scan of an array that trusts nothing, neither the cache nor its index.
func (p *Plan) startUpkeep(ctx context.Context, index *columnIndex) (*scan, error) {
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	c := s.columns[p.from]
	if c.caching = bypass; index != nil {
		c.checker = newStampChecker(p.ds, index, region.Mul(p.layout.Blocks(p.layout.Shard)...), false)
	}
	return s, nil
}

// skipCurrent empties the pieces that the index describes as they are, and returns how many others there are.
func (w *worker) skipCurrent() (stale int64, err error) {
	stale = int64(len(w.pieces))
	if w.columns[w.from].checker == nil {
		return stale, nil
	}
	indexes := make([][]int64, len(w.pieces))
	for i, p := range w.pieces {
		indexes[i] = p.index
	}
	parts, err := w.currentParts(w.from, indexes, nil)
	for i, part := range parts {
		if part != nil {
			w.pieces[i].region = region.None
			stale--
		}
	}
	return stale, err
}

// indexChunks adds the task's chunks to a segment.
func (w *worker) indexChunks(builder *pageindex.Builder, kind pageindex.Kind) error {
	if err := w.prune(); err != nil {
		return err
	}
	src := w.layout.sources[0]
	stamps, err := w.holdSettled(src)
	if err != nil {
		return err
	}
	var ids []uint32
	add := func(i int, sel selection) error {
		v, err := w.load(src, sel)
		if err != nil {
			return err
		}
		src.decoder.Unpack(&v)
		values, err := v.Arrow(src.decoder.KeyType)
		if err != nil {
			return err
		}
		defer values.Release()
		if ids = ids[:0]; kind == pageindex.Values {
			ids = slices.Grow(ids, runs.Count(sel))
			for _, r := range sel {
				for cell := range r.Len {
					ids = append(ids, uint32(r.Start-i*w.span+cell))
				}
			}
		}
		w.key = appendKey(w.key[:0], w.pieces[i].index)
		if w.chunksOf(src)[i].Absent() {
			stamps[i] |= absentBit
		}
		return builder.Add(w.ctx, w.key, stamps[i], values, ids)
	}
	return w.windows(defaultBatchRows, func(sel selection) (bool, error) {
		for i, part := range w.byPiece(sel) {
			if err := add(i, part); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}

// holdSettled fetches the task's chunks and returns their stamps. A chunk that was
// written a moment ago could change again and keep its version, so it is read again once that moment has passed.
func (w *worker) holdSettled(src *source) ([]uint64, error) {
	stamps, held := make([]uint64, len(w.pieces)), w.chunksOf(src)
	for attempt := 0; ; attempt++ {
		asked := time.Now()
		if err := w.hold(src, w.candidates); err != nil {
			return nil, err
		}
		var pause time.Duration
		for i, c := range held {
			if c == nil || stamps[i] != noStamp {
				continue
			}
			// A time well in the future is another clock's, and waiting for it would prove nothing.
			if left := settle.Left(c.Info().Changed, asked); left == 0 || left > 2*settle.Longest {
				stamps[i] = fingerprint(c.Info())
			} else if attempt < 2 { // one that keeps changing is left without a stamp
				pause = max(pause, left)
				w.drop(i, i+1)
				meter.Chunks(w.ctx, -1) // a chunk counts once
			}
		}
		if pause == 0 {
			return stamps, nil
		}
		select {
		case <-time.After(time.Until(asked.Add(pause + time.Millisecond))):
		case <-w.ctx.Done():
			return nil, w.ctx.Err()
		}
	}
}
