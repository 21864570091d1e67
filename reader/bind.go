package reader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A binder ties the names of one query to the store, and chooses its grid.
type binder struct {
	*schema
	q        *Query
	items    []item
	warnings *warnings

	refs  map[string]ref // by name as typed, and as stored
	named []ref          // in order of mention
	from  *column        // has no array if the query names only dimensions
	axes  map[string]*axis
}

func (ds *Dataset) bind(ctx context.Context, q *Query, ws *warnings) (*binder, error) {
	if len(q.Select) == 1 && strings.TrimSpace(q.Select[0]) == "*" && !ds.isArray(q.Select[0]) {
		q.Select = nil
	}
	items, err := parseSelect(q.Select, ds.isArray)
	if err != nil {
		return nil, err
	}
	if err := q.check(slices.ContainsFunc(items, func(it item) bool { return it.fn != 0 })); err != nil {
		return nil, err
	}
	var typed []string
	for _, it := range items {
		if !it.countsRows() {
			typed = append(typed, it.name)
		}
	}
	selected := len(typed)
	typed = append(typed, q.Where.Columns()...)
	if q.From != "" {
		typed = append(typed, q.From)
	}
	b := &binder{q: q, items: items, warnings: ws, refs: map[string]ref{}, axes: map[string]*axis{}}
	if b.schema, err = ds.schemaFor(ctx, typed); err != nil {
		return nil, err
	}
	for _, name := range typed { // first, since the dimensions of an array that cannot be read are unknown too
		if col := b.byName[name]; col != nil && col.err != nil && !b.meansPositions(name) {
			return nil, col.err
		}
	}
	for i, name := range typed {
		r, err := b.resolve(name)
		if err != nil && i >= selected && name != q.From {
			return nil, b.placeInFilter(name, err)
		} else if err != nil {
			return nil, err
		}
		if !r.isDim && b.meansPositions(r.name) {
			r = ref{name: r.name, isDim: true}
		}
		if err := b.use(name, r); err != nil {
			return nil, err
		}
	}
	if b.from, err = b.chooseGrid(); err != nil {
		return nil, err
	}
	if err := b.checkGrid(); err != nil {
		return nil, err
	}
	if len(items) == 0 {
		b.selectDefaults()
	}
	return b, b.loadAxes(ctx)
}

// meansPositions reports whether a name is a dimension's, and the query has it only in index().
// An array of that name is then no part of the query.
func (b *binder) meansPositions(name string) bool {
	is := func(typed string) bool {
		r, err := b.resolve(typed)
		return err == nil && r.name == name
	}
	return b.along[name] != nil && (b.q.From == "" || !is(b.q.From)) &&
		!slices.ContainsFunc(b.items, func(it item) bool { return !it.positions && !it.countsRows() && is(it.name) }) &&
		!slices.ContainsFunc(b.q.Where.Columns(), func(typed string) bool { return is(typed) && !b.q.Where.Positional(typed) })
}

// placeInFilter returns the error about an unknown name with its place in the filter's text.
// Bind looks up every name before it binds a term, so the other columns need no true description.
func (b *binder) placeInFilter(unknown string, cause error) error {
	_, err := filter.Bind(b.q.Where, func(name string) (filter.Column, error) {
		if name == unknown {
			return filter.Column{}, cause
		}
		return filter.Column{Name: name, Type: arrow.PrimitiveTypes.Int64}, nil
	})
	return queryError{err}
}

func (b *binder) use(typed string, r ref) error {
	if r.col != nil {
		if err := b.prepare(r.col); err != nil {
			return err
		}
	}
	if seen, ok := b.refs[r.name]; !ok || seen != r {
		b.named = append(b.named, r)
	}
	b.refs[typed], b.refs[r.name] = r, r
	return nil
}

// split returns the arrays and the dimensions that the query names.
func (b *binder) split() (arrays []*column, dims []string) {
	for _, r := range b.named {
		if r.isDim {
			dims = append(dims, r.name)
		} else {
			arrays = append(arrays, r.col)
		}
	}
	return arrays, dims
}

func (b *binder) chooseGrid() (*column, error) {
	if b.q.From != "" {
		if from := b.refs[b.q.From].col; from != nil {
			return from, nil
		}
		return nil, queryErrorf("--from (Query.From) needs an array, and %q is a dimension with no coordinate", b.q.From)
	}
	arrays, dims := b.split()
	from := widest(arrays, dims)
	if len(b.items) == 0 || len(arrays) == 0 && slices.ContainsFunc(b.items, func(it item) bool { return it.countsRows() }) {
		main, err := b.mainGrid()
		if from == nil || err == nil && widest(append([]*column{main}, arrays...), dims) == main {
			return main, err
		}
	}
	switch {
	case from != nil:
		return from, nil
	case len(arrays) > 0:
		return nil, b.noGridError()
	}
	from = &column{dims: dims}
	for _, r := range b.named {
		n, err := b.length(r)
		if err != nil {
			return nil, err
		}
		from.shape = append(from.shape, n)
	}
	return from, nil
}

// noGridError lists the grids that the query names, and those that have its other dimensions.
func (b *binder) noGridError() error {
	arrays, dims := b.split()
	for _, dim := range dims {
		if !slices.ContainsFunc(arrays, func(c *column) bool { return slices.Contains(c.dims, dim) }) {
			arrays = append(arrays, slices.DeleteFunc(slices.Clone(b.along[dim]), (*column).isCoordinate)...)
		}
	}
	return gridError("no array that the query names has all of its dimensions", arrays)
}

func (b *binder) checkGrid() error {
	for _, r := range b.named {
		if r.isDim && !slices.Contains(b.from.dims, r.name) {
			return gridError(fmt.Sprintf("%q has no dimension %q", b.from.name, r.name), append([]*column{b.from}, b.along[r.name]...))
		}
		if r.col == nil {
			continue
		}
		if !r.col.fits(b.from) {
			return gridError(fmt.Sprintf("%q does not fit the grid of %q", r.name, b.from.name), []*column{b.from, r.col})
		}
		if err := r.col.checkLengths(b.from); err != nil {
			return err
		}
	}
	return nil
}

// selectDefaults selects the grid's dimensions, and then every array that fits it.
func (b *binder) selectDefaults() {
	b.selectDimensions()
	for _, col := range b.arrays {
		if col.err != nil {
			b.warnings.add(WarnLeftOut, "%s", leftOut(col.name, col.err))
		} else if !col.isCoordinate() && (col == b.from || !b.helpers[col.name]) && col.fits(b.from) && b.usable(col) {
			b.selectRef(ref{name: col.name, col: col})
		}
	}
	if b.ds.unlisted != nil {
		b.warnings.add(WarnLeftOut, "only the arrays that the query names are shown: %v", b.ds.unlisted)
	}
}

func (b *binder) selectDimensions() {
	for _, dim := range b.from.dims {
		if col := b.byName[dim]; col == nil || (col.err != nil || col.isCoordinate()) && b.usable(col) {
			b.selectRef(ref{name: dim, isDim: true, col: col})
		} else { // its name is taken, or its values cannot be had
			b.items = append(b.items, item{typed: "index(" + lex.QuoteName(dim) + ")", expr: expr{name: dim, positions: true}})
		}
	}
}

func (b *binder) selectRef(r ref) {
	_ = b.use(r.name, r) // it is prepared
	b.items = append(b.items, item{typed: r.name, expr: expr{name: r.name}})
}

// usable reports whether an array that fits the grid can be read on it, and warns if not.
func (b *binder) usable(col *column) bool {
	err := b.prepare(col)
	if err == nil {
		err = col.checkLengths(b.from)
	}
	if err != nil && !b.isPyramid() {
		b.warnings.add(WarnLeftOut, "%s", leftOut(col.name, err))
	}
	return err == nil
}

// loadAxes loads the coordinates that the query names, all at once.
func (b *binder) loadAxes(ctx context.Context) error {
	axes := make([]*axis, len(b.named))
	var group errgroup.Group
	for i, r := range b.named {
		if r.col != nil {
			r.col.warn(b.warnings)
		}
		if r.isDim && r.col == nil {
			if _, denied := b.ds.denied.Load(r.name); denied {
				b.warnings.add(WarnLeftOut, "dimension %q holds positions, since access to a coordinate of that name, if there is one, is denied", r.name)
			}
			axes[i] = positionAxis(b.from.shape[slices.Index(b.from.dims, r.name)])
		} else if r.isDim {
			group.Go(func() (err error) {
				axes[i], err = b.ds.loadAxis(ctx, r.col)
				return err
			})
		}
	}
	err := group.Wait()
	for i, r := range b.named {
		if r.isDim {
			b.axes[r.name] = axes[i]
		}
	}
	return err
}

// grid returns how the rows are cut into chunks.
func (b *binder) grid() *region.Grid {
	if a := b.from.array; a != nil {
		return region.NewGrid(b.from.shape, a.ShardShape(), a.ChunkShape())
	}
	// Chunks that fill the last dimensions first keep the rows in C order.
	chunk, room := make([]int64, len(b.from.shape)), int64(defaultBatchRows)
	for d := len(chunk) - 1; d >= 0; d-- {
		chunk[d] = max(min(b.from.shape[d], room), 1)
		room /= chunk[d]
	}
	return region.NewGrid(b.from.shape, nil, chunk)
}

// filterColumn describes a column to package filter.
func (b *binder) filterColumn(typed string) (filter.Column, error) {
	r := b.refs[typed]
	c := filter.Column{Name: r.name, Type: arrow.PrimitiveTypes.Int64}
	if r.isDim {
		c.Axis = b.axes[r.name].Axis
	} else if d := slices.Index(b.from.dims, r.name); d >= 0 {
		c.Namesake = positionAxis(b.from.shape[d]).Axis
	}
	if r.col == nil {
		return c, nil
	}
	d := r.col.decoder
	c.Type = d.KeyType
	c.Units, _ = r.col.array.Attrs()["units"].(string)
	if d.IsTime {
		c.Calendar = d.Clock.Calendar.String()
	}
	if d.Packed {
		c.Packing = &filter.Packing{Scale: d.Scale, Offset: d.Offset, Stored: d.LoadedType}
	}
	return c, nil
}
