package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

// Work counts what a build or an update has read.
type Work struct{ ChunksRead, ChunksSkipped, Bytes, Requests int64 }

// An upkeep is one build or update. All of its changes appear at once, or none does.
type upkeep struct {
	folder   *Folder
	writer   *pageindex.Writer
	progress func(done, total int64) // may be nil
	// done counts the chunks of finished columns, and total those of all.
	done, total int64
	work        Work
}

// Build reads the named arrays and replaces their indexes, keeping the others.
func (f *Folder) Build(ctx context.Context, columns []string, kind pageindex.Kind, pageSize int, progress func(done, total int64)) (Work, error) {
	names, err := f.parseNames(columns)
	if err != nil {
		return Work{}, err
	}
	const maxPageSize = 1 << 20
	switch _, err := kind.MarshalText(); {
	case err != nil:
		return Work{}, diag.Query(err)
	case names == nil:
		return Work{}, diag.Queryf("name the arrays to index in BuildOptions.Columns")
	case pageSize < 0 || pageSize > maxPageSize:
		return Work{}, diag.Queryf("the page size must be from 1 to %d, not %d", maxPageSize, pageSize)
	}
	var plans []*plan.Plan
	for _, name := range names {
		p, err := f.planArray(ctx, name)
		if err != nil {
			return Work{}, err
		}
		if p.From.IsCoordinate() {
			f.warnings.Addf(diag.IndexUnused, "%q is a dimension, whose filters its axis resolves exactly: queries do not need its index", p.From.Name)
		}
		if !slices.ContainsFunc(plans, func(other *plan.Plan) bool { return other.From == p.From }) {
			plans = append(plans, p)
		}
	}
	return f.change(ctx, progress, func(u *upkeep) error {
		u.expect(plans)
		for _, p := range plans {
			if err := u.rebuild(ctx, p, kind, pageSize); err != nil {
				return withColumn(p, err)
			}
		}
		return nil
	})
}

// parseNames returns the names in some lists.
func (f *Folder) parseNames(lists []string) (names []string, err error) {
	items, err := plan.ParseSelect(f.columns, lists)
	for _, it := range items {
		name, plain := it.Node.Name()
		if names = append(names, name); !plain || it.Alias != "" {
			return nil, diag.Queryf("only arrays can be indexed, and %s is not one; index the arrays in it, whose bounds serve an expression too", it.Text)
		}
	}
	return names, err
}

// Update reads the chunks that are new or changed, or all of an array whose metadata has changed its values.
func (f *Folder) Update(ctx context.Context, merge pageindex.Merge, progress func(done, total int64)) (Work, error) {
	if _, err := f.writable(); err != nil {
		return Work{}, err
	}
	if _, err := f.openManifest(ctx, true); err != nil {
		return Work{}, fmt.Errorf("cannot update %s: %w; Dataset.BuildIndex makes one", f.describe(), err)
	}
	return f.change(ctx, progress, func(u *upkeep) error {
		plans, err := f.planIndexed(ctx, u.writer.Catalog())
		u.expect(plans)
		for i := 0; err == nil && i < len(plans); i++ {
			err = withColumn(plans[i], u.update(ctx, plans[i], merge))
		}
		return withRemedy(err)
	})
}

// withColumn makes it a wrong call, and names the array, if its values do not suit the kind of index.
func withColumn(p *plan.Plan, err error) error {
	if errors.Is(err, pageindex.ErrTooManyValues) {
		return diag.Query(fmt.Errorf("%q: %w", p.From.Name, err))
	}
	return err
}

// limit is the memory that the records of an index may take. They cannot spill, so a small budget does not lower it.
func (f *Folder) limit() budget.Limit { return max(f.env.Options.Memory, budget.Default) }

// planArray plans a scan of every cell of an array, for its index.
func (f *Folder) planArray(ctx context.Context, name string) (*plan.Plan, error) {
	ctx, _, end, err := f.env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	p, err := plan.New(ctx, f.columns, plan.Query{From: name, Columns: plan.ArrayAlone}, new(diag.Warnings))
	if err != nil {
		return nil, f.env.ClosedOr(err)
	}
	if !p.From.Decoder.Key.IsOrdered() {
		return nil, diag.Queryf("%q cannot be indexed, as values of type %s have no order", name, p.From.Decoder.Type)
	}
	if int64(p.Layout.Grid.Cells) > math.MaxUint32 {
		return nil, fmt.Errorf("the number of cells in a chunk of %q is %w of an index, 2^32", name, zarr.ErrTooLarge)
	}
	const partBytes = 96
	need := region.Mul(p.Chunks(), partBytes+8*int64(len(p.From.Shape)))
	return p, f.limit().Check(need, fmt.Sprintf("the index of the %d chunks of %q", p.Chunks(), name), "index a smaller array")
}

// planIndexed plans each of the dataset's arrays that has an index.
func (f *Folder) planIndexed(ctx context.Context, manifest *pageindex.Catalog) (plans []*plan.Plan, err error) {
	for _, entry := range manifest.Names() {
		name, ok := f.indexedColumn(entry)
		if !ok || !f.knowsKind(manifest, entry) {
			continue
		}
		s, err := f.columns.SchemaFor(ctx, []string{name})
		if err != nil {
			return nil, err
		}
		if s.ByName[name] == nil {
			f.warnings.Addf(diag.IndexUnused, "%q has an index, and is no longer in the store", name)
			continue
		}
		switch p, err := f.planArray(ctx, name); {
		case err == nil:
			plans = append(plans, p)
		case errors.Is(err, diag.ErrQuery) || errors.Is(err, errors.ErrUnsupported): // for good, so it must not hold up the others
			f.warnings.Addf(diag.IndexUnused, "%q has an index, and can no longer have one: %v", name, err)
		default:
			return nil, err
		}
	}
	if plans == nil {
		return nil, fmt.Errorf("%w of any array of this group in %s, which has %s", pageindex.ErrNoIndex, f.describe(), display.Abridge(manifest.Names()))
	}
	return plans, nil
}

// change locks the folder, lets stage make its changes, and commits them.
func (f *Folder) change(ctx context.Context, progress func(done, total int64), stage func(*upkeep) error) (Work, error) {
	dir, err := f.writable()
	if err != nil {
		return Work{}, err
	}
	u := &upkeep{folder: f, progress: progress}
	if u.writer, err = pageindex.NewWriter(ctx, dir, pageindex.WithMemory(f.env.Options.Memory.Share(budget.IndexBuilder))); err != nil {
		return Work{}, err
	}
	if err = stage(u); err == nil {
		err = u.writer.Commit(ctx)
	}
	f.env.Cache.Clear() // it may be older than what was just read
	return u.work, errors.Join(err, u.writer.Close())
}

func (u *upkeep) expect(plans []*plan.Plan) {
	for _, p := range plans {
		u.total += p.Chunks()
	}
}

func (u *upkeep) rebuild(ctx context.Context, p *plan.Plan, kind pageindex.Kind, pageSize int) error {
	builder, err := u.segment(ctx, p, nil, kind, pageSize)
	if err != nil {
		return err
	}
	return u.writer.Replace(ctx, u.folder.indexName(p.From), builder)
}

func (u *upkeep) update(ctx context.Context, p *plan.Plan, merge pageindex.Merge) error {
	name := u.folder.indexName(p.From)
	index, err := u.writer.Catalog().Index(ctx, name)
	if err != nil {
		return err
	}
	old := newColumnIndex(p.From, index)
	if !old.applies() {
		return u.rebuild(ctx, p, index.Kind(), index.PageSize())
	}
	builder, err := u.segment(ctx, p, old, index.Kind(), index.PageSize())
	if err != nil {
		return err
	}
	return u.writer.Update(ctx, name, builder, old.isGone, merge)
}

// segment reads into a new segment the chunks that old, which may be nil, does not describe as they are.
func (u *upkeep) segment(ctx context.Context, p *plan.Plan, old *columnIndex, kind pageindex.Kind, pageSize int) (*pageindex.Builder, error) {
	if err := u.folder.checkLookupSize(ctx, p, kind, pageSize); err != nil {
		return nil, err
	}
	meta, err := json.Marshal(metaOf(p.From))
	if err != nil {
		return nil, err
	}
	builder, err := u.writer.NewSegment(pageindex.Spec{Kind: kind, Type: p.From.Decoder.KeyType, PageSize: pageSize, Meta: meta})
	if err != nil {
		return nil, err
	}
	s, err := u.folder.startUpkeep(ctx, p, old)
	if err != nil {
		return nil, err
	}
	defer s.Stop()
	s.Budget.Reserve(s.Budget.Limit().Share(budget.IndexBuilder))
	err = scan.Run(scan.NewDispatcher(s, scan.Sizing{WholeChunks: true}), func(t *scan.Task) (int64, error) {
		stale, err := skipCurrent(t)
		if err == nil {
			err = addChunks(t, builder, kind)
		}
		return stale, err
	}, func(int64) error {
		if u.progress != nil {
			u.progress(u.done+s.Progress(), u.total)
		}
		return nil
	})
	u.done += p.Chunks()
	u.work.ChunksRead += s.Meter.Chunks.Load()
	u.work.ChunksSkipped += p.Chunks() - s.Meter.Chunks.Load()
	u.work.Bytes += s.Meter.Bytes.Load()
	u.work.Requests += s.Meter.Requests.Load()
	return builder, err
}

// startUpkeep starts a scan of an array that trusts nothing, neither the cache nor its index, which may be nil.
func (f *Folder) startUpkeep(ctx context.Context, p *plan.Plan, x *columnIndex) (*scan.Scan, error) {
	s, err := scan.Start(ctx, f.env, p, (&Matches{indexes: map[*catalog.Column]*columnIndex{p.From: x}}).Start)
	if err == nil {
		s.WithoutCache()
	}
	return s, err
}
