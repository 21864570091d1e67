package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A binder ties the names of one query to the catalog, and chooses its grid.
type binder struct {
	catalog  *catalog.Catalog
	schema   *catalog.Schema
	query    *Query
	parsed   parsed
	warnings *diag.Warnings

	refs  map[string]catalog.Ref // by name as typed, and as stored
	named []catalog.Ref          // those that the rows must have, in order of mention
	ends  []catalog.Ref          // the dimensions of which only the ends are used
	from  *catalog.Column        // has no array if the query names only dimensions
	axes  map[string]*catalog.Axis
	// needsValues has the names that are used for more than their positions.
	needsValues map[string]bool
	// outside has the coordinates that are not arrays of the group, by dimension.
	outside map[string]*catalog.Column

	others   []*otherStore
	foreigns []*foreign
	sites    *sites // nil without points or regions

	arrays   []*Array
	projects bool
	// asArrays says that the result is to have the dimensions in their stored order.
	asArrays bool
	operands map[operandKey]*Operand
	// aliases has the operand of each select item that an order key refers to.
	aliases map[string]*Operand
}

func bind(ctx context.Context, cat *catalog.Catalog, q *Query, warnings *diag.Warnings) (*binder, error) {
	b := &binder{
		catalog: cat, query: q, warnings: warnings, refs: map[string]catalog.Ref{}, axes: map[string]*catalog.Axis{},
		operands: map[operandKey]*Operand{}, aliases: map[string]*Operand{}, needsValues: map[string]bool{},
	}
	var err error
	if b.parsed, err = parse(cat, q); err != nil {
		return nil, err
	}
	if err := b.resolve(ctx, b.parsed.mentions(q)); err != nil {
		return nil, err
	}
	b.doubtQuotes()
	if b.from, err = b.chooseGrid(); err != nil {
		return nil, err
	}
	if err := b.checkGrid(); err != nil {
		return nil, err
	}
	if err := b.matchSites(ctx); err != nil {
		return nil, err
	}
	if err := b.findCoordinates(ctx); err != nil {
		return nil, err
	}
	switch {
	case q.Columns == ArrayAndAxes:
		if b.selectDimensions(); !b.from.IsCoordinate() {
			b.parsed.items = append(b.parsed.items, nameItem(q.From))
		}
	case q.Columns == ArrayAlone:
		b.from.Warn(warnings)
		return b, b.from.Load(ctx)
	case len(b.parsed.items) == 0:
		b.selectDefaults()
	}
	if err := b.loadAxes(ctx); err != nil {
		return nil, err
	}
	// Links are bound first: they line up the positions that are stored, wherever points lie between them.
	if err := b.bindLinks(ctx); err != nil {
		return nil, err
	}
	return b, b.locateSites(ctx)
}

// resolve finds what each name stands for.
func (b *binder) resolve(ctx context.Context, mentions []expr.Mention) (err error) {
	typed := make([]string, len(mentions))
	for i, m := range mentions {
		typed[i] = m.Name
	}
	implied, err := b.openOthers(ctx, typed)
	if err != nil {
		return err
	}
	if b.schema, err = b.catalog.SchemaFor(ctx, slices.Concat(typed, implied)); err != nil {
		return err
	}
	b.sites = b.newSites()
	if err := b.readTies(); err != nil {
		return err
	}
	for _, m := range slices.Concat(mentions, b.query.On.Mentions()) {
		if r, err := b.schema.Resolve(m.Name); err == nil && !m.Positional {
			b.needsValues[r.Name] = true
		}
	}
	return b.useAll(mentions)
}

// useAll makes names known, once the schemas are.
func (b *binder) useAll(mentions []expr.Mention) error {
	refs, errs := make([]catalog.Ref, len(mentions)), make([]error, len(mentions))
	for i, m := range mentions {
		refs[i], errs[i] = b.schema.Resolve(m.Name)
		r := refs[i]
		// An array that bears a dimension's name is no part of a query that wants only the positions.
		if !r.IsDim && b.schema.Along[r.Name] != nil && !b.needsValues[r.Name] {
			refs[i] = catalog.Ref{Name: r.Name, IsDim: true}
		} else if r.Column != nil && r.Column.Err != nil { // first, since its dimensions are unknown too
			return r.Column.Err
		}
	}
	for i, m := range mentions {
		if errs[i] != nil {
			if errs[i] = b.useAdded(m.Name, errs[i]); errs[i] == nil {
				continue
			}
			if f, err := b.resolveForeign(m.Name); err != nil {
				errs[i] = err
			} else if f != nil {
				if err := b.useForeign(m.Name, f); err != nil {
					return err
				}
				continue
			} else {
				errs[i] = b.withHint(errs[i], m.Name)
			}
		}
		switch {
		case errs[i] != nil && m.At != nil:
			return diag.Query(m.At.Errorf("%w", errs[i]))
		case errs[i] != nil:
			return errs[i]
		}
		if err := b.use(m.Name, refs[i], m.Constant && refs[i].IsDim); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) use(typed string, r catalog.Ref, endsOnly bool) error {
	if r.Column != nil {
		if err := b.schema.Prepare(r.Column); err != nil {
			return err
		}
	}
	list := &b.named
	if endsOnly {
		list = &b.ends
	}
	if seen, ok := b.refs[r.Name]; !ok || seen != r || !slices.Contains(*list, r) {
		*list = append(*list, r)
	}
	b.refs[typed], b.refs[r.Name] = r, r
	return nil
}

// split returns the arrays and the dimensions that the query names.
func (b *binder) split() (arrays []*catalog.Column, dims []string) {
	for _, r := range b.named {
		if r.IsDim {
			dims = append(dims, r.Name)
		} else {
			arrays = append(arrays, r.Column)
		}
	}
	return arrays, dims
}

func (b *binder) chooseGrid() (*catalog.Column, error) {
	if name := b.query.From; name != "" {
		if b.foreignOf(b.refs[name].Name) != nil {
			return nil, diag.Queryf("Query.From needs an array of the main store, and %q is in another", name)
		}
		if from := b.refs[name].Column; from != nil {
			return from, nil
		}
		return nil, diag.Queryf("Query.From needs an array, and %q is a dimension with no coordinate in this group", name)
	}
	arrays, dims := b.split()
	from := catalog.Widest(arrays, dims)
	if len(b.parsed.items) == 0 || len(arrays) == 0 && b.widestForeign() == nil && b.parsed.countsRows(b.query) {
		main, err := b.schema.MainGrid()
		if from == nil || err == nil && catalog.Widest(append([]*catalog.Column{main}, arrays...), dims) == main {
			return main, err
		}
	}
	switch {
	case from != nil:
		return from, nil
	case len(arrays) > 0:
		return nil, b.noGridError()
	}
	from = &catalog.Column{Dims: dims}
	for _, r := range b.named {
		n, err := b.schema.Length(r)
		if err != nil {
			return nil, err
		}
		from.Shape = append(from.Shape, n)
	}
	return from, nil
}

// noGridError lists the grids that the query names, and those that have its other dimensions.
func (b *binder) noGridError() error {
	arrays, dims := b.split()
	for _, dim := range dims {
		if !slices.ContainsFunc(arrays, func(c *catalog.Column) bool { return slices.Contains(c.Dims, dim) }) {
			arrays = append(arrays, slices.DeleteFunc(slices.Clone(b.schema.Along[dim]), (*catalog.Column).IsCoordinate)...)
		}
	}
	return fmt.Errorf("%w, or %s", catalog.GridError("no array that the query names has all of its dimensions", arrays), lineUp)
}

// lineUp is the way to have arrays of two grids in one query.
const lineUp = "let Dataset.With name the store again and Query.On tie the other dimensions"

func (b *binder) checkGrid() error {
	for _, r := range b.named {
		if r.IsDim && !slices.Contains(b.from.Dims, r.Name) {
			return b.misfit(fmt.Sprintf("%q has no dimension %q", b.from.Name, r.Name), append([]*catalog.Column{b.from}, b.schema.Along[r.Name]...))
		}
		if r.Column == nil {
			continue
		}
		if !r.Column.Fits(b.from) {
			return b.misfit(fmt.Sprintf("%q does not fit the grid of %q", r.Name, b.from.Name), []*catalog.Column{b.from, r.Column})
		}
		if err := r.Column.CheckLengths(b.from); err != nil {
			return err
		}
	}
	return nil
}

// misfit is the error for a name that is not on the chosen grid.
func (b *binder) misfit(problem string, arrays []*catalog.Column) error {
	if b.query.From == "" {
		return catalog.GridError(problem, arrays)
	}
	advice := "no array has all the dimensions that the query names, so " + lineUp
	named, dims := b.split()
	for _, col := range slices.Concat(named, b.schema.Arrays) {
		if col.Err == nil && catalog.Widest(append([]*catalog.Column{col}, named...), dims) == col {
			advice = fmt.Sprintf("take the rows from %q, which has all the dimensions that the query names", col.Name)
			break
		}
	}
	return diag.Queryf("%s: %s; %s", problem, catalog.ListGrids(arrays), advice)
}

// selectDefaults selects the grid's dimensions, and then every array that fits it.
func (b *binder) selectDefaults() {
	b.selectAdded(true)
	b.selectDimensions()
	b.selectAdded(false)
	for _, col := range b.schema.Arrays {
		if col.Err != nil {
			b.warnings.Add(catalog.LeftOut(col.Name, col.Err))
		} else if !col.IsCoordinate() && (col == b.from || !b.schema.Helpers[col.Name]) && col.Fits(b.from) && b.usable(col) {
			b.selectRef(catalog.Ref{Name: col.Name, Column: col})
		}
	}
	if b.catalog.Unlisted != nil {
		b.warnings.Addf(diag.LeftOut, "only the arrays that the query names are shown: %v", b.catalog.Unlisted)
	}
}

func (b *binder) selectDimensions() {
	for _, dim := range b.from.Dims {
		if col := cmp.Or(b.schema.ByName[dim], b.outside[dim]); col == nil || (col.Err != nil || col.IsCoordinate()) && b.usable(col) {
			b.selectRef(catalog.Ref{Name: dim, IsDim: true, Column: col})
		} else { // its name is taken, or its values cannot be had
			positions := expr.Index(dim)
			b.parsed.items = append(b.parsed.items, expr.Item{Node: positions, Text: positions.String()})
		}
	}
}

func (b *binder) selectRef(r catalog.Ref) {
	_ = b.use(r.Name, r, false) // it is prepared
	b.parsed.items = append(b.parsed.items, nameItem(r.Name))
}

// usable reports whether an array that fits the grid can be read on it, and warns if not.
func (b *binder) usable(col *catalog.Column) bool {
	err := b.schema.Prepare(col)
	if err == nil {
		err = col.CheckLengths(b.from)
	}
	if err != nil && !b.schema.IsPyramid() {
		b.warnings.Add(catalog.LeftOut(col.Name, err))
	}
	return err == nil
}

// loadAxes loads the coordinates and categories that the query names, all at once.
func (b *binder) loadAxes(ctx context.Context) error {
	refs := slices.Concat(b.named, b.ends)
	axes := make([]*catalog.Axis, len(refs))
	var group guard.Group
	for i, r := range refs {
		if r.Column != nil {
			r.Column.Warn(b.warnings)
		}
		if r.IsDim {
			group.Go(func() (err error) {
				axes[i], err = b.loadAxis(ctx, r)
				return err
			})
		}
		if r.Column != nil && r.Column.IsCategorical() {
			group.Go(func() error { return r.Column.Load(ctx) })
		}
	}
	err := group.Wait()
	for i, r := range refs {
		if axes[i] != nil {
			b.axes[r.Name] = axes[i]
			b.warnings.Add(axes[i].Warnings()...)
		}
	}
	return err
}

func (b *binder) loadAxis(ctx context.Context, dim catalog.Ref) (*catalog.Axis, error) {
	if dim.Column != nil {
		return b.catalog.Axis(ctx, dim.Column)
	}
	if b.catalog.IsDenied(dim.Name) {
		b.warnings.Addf(diag.LeftOut, "dimension %q holds positions, since access to a coordinate of that name, if there is one, is denied", dim.Name)
	}
	n, err := b.bareLength(dim.Name)
	return catalog.Positions(n), err
}

// grid returns how the rows are cut into chunks.
func (b *binder) grid() *region.Grid {
	if b.from.Array != nil {
		_ = b.schema.Prepare(b.from) // it has a grid even if its values cannot be decoded
		return b.from.Grid
	}
	// Chunks that fill the last dimensions first keep the rows in C order.
	chunk, room := make([]int64, len(b.from.Shape)), int64(WindowRows)
	for d := len(chunk) - 1; d >= 0; d-- {
		chunk[d] = max(min(b.from.Shape[d], room), 1)
		room /= chunk[d]
	}
	if f := b.widestForeign(); f != nil && len(f.links) == len(chunk) { // its chunks are all that is read
		for i, k := range f.links {
			if d := slices.Index(b.from.Dims, k.along); d >= 0 && k.tie == nil {
				chunk[d] = f.ref.Column.Grid.Chunk[i]
			}
		}
	}
	return region.NewGrid(b.from.Shape, nil, chunk)
}

// describe tells package expr about a column.
func (b *binder) describe(typed string) (expr.Column, error) {
	r, known := b.refs[typed]
	if !known { // a dimension that is selected by its positions
		r = catalog.Ref{Name: typed}
	}
	if added := b.sites.column(r.Name); added != nil {
		return added.described, nil
	} else if f := b.foreignOf(r.Name); f != nil && r.IsDim {
		return f.links[0].described(), nil
	} else if r.IsDim && !b.sites.interpolates(r.Name) {
		return describeStored(r.Name, r.Column, b.axes[r.Name].Lookup), nil
	}
	c := describeStored(r.Name, r.Column, nil)
	if r.IsDim {
		stored := b.storedAxis(r.Name)
		c.Type, c.Packing, c.Stored = b.sites.along[r.Name].found.OwnType, nil, &stored
	} else if known && b.interpolated(expr.Input{Column: r.Name}) != nil {
		c.Type, c.Packing = arrow.PrimitiveTypes.Float64, nil
	}
	if d := slices.Index(b.from.Dims, r.Name); d >= 0 {
		c.Namesake = catalog.Positions(b.from.Shape[d]).Lookup
	}
	return c, nil
}

// describeStored describes an array or, if col is nil, positions. axis is that of a dimension.
func describeStored(name string, col *catalog.Column, axis *coords.Axis) expr.Column {
	c := expr.Column{Name: name, Type: arrow.PrimitiveTypes.Int64, Axis: axis}
	if col == nil {
		return c
	}
	d := col.Decoder
	c.Type, c.Attrs = d.KeyType, col.Attrs
	c.Units, _ = c.Attrs["units"].(string)
	if d.IsTime {
		c.Calendar = d.Clock.Calendar.String()
	}
	if d.Packed {
		c.Packing = &expr.Packing{Scale: d.Scale, Offset: d.Offset, Stored: d.LoadedType}
	}
	return c
}

// value binds an expression. replace, which may be nil, is as in [expr.Scope].
func (b *binder) value(n *expr.Node, replace func(*expr.Node) (expr.Column, bool, error)) (*expr.Value, error) {
	v, warnings, err := expr.BindValue(n, expr.Scope{Column: b.describe, Replace: replace})
	b.warnings.Add(warnings...)
	return v, bindingError(err)
}

// bindingError blames the query for an error of package expr, unless it is an overflow, which is the same in constants as in rows.
func bindingError(err error) error {
	if errors.Is(err, agg.ErrOverflow) {
		return err
	}
	return diag.Query(err)
}
