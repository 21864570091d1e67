package plan

import (
	"context"
	"slices"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A Variable is an output of a query without aggregates, or a coordinate, as an array on some dimensions of the hull.
type Variable struct {
	Output Output
	// Dims lists dimensions of the query's layout, in the order of the array.
	Dims []int
	// Operand gives its values in the rows of Plan. That is the query's own plan if the variable has all the dimensions,
	// so that the filter leaves gaps in it. Otherwise it is a plan of every cell of the hull along Dims.
	Plan    *Plan
	Operand *Operand
}

// NewVariables plans a query whose result is to be arrays. With aggregates it returns only the plan.
func NewVariables(ctx context.Context, cat *catalog.Catalog, q Query, warnings *diag.Warnings) (*Plan, []Variable, error) {
	if q.OrderBy != "" || q.Limit != 0 || q.Parts != 0 {
		return nil, nil, diag.Queryf("each value has its place in an array, so Query.OrderBy, Query.Limit and Query.Partition do not apply")
	}
	b, err := bind(ctx, cat, &q, warnings)
	if err != nil {
		return nil, nil, q.nameClause(err)
	}
	b.asArrays = true
	p, err := b.plan()
	if err != nil || p.Grouping != nil {
		return p, nil, q.nameClause(err)
	}
	items, err := b.withCoordinates(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	s := &splitter{binder: b, whole: p}
	variables := make([]Variable, len(items))
	for i, it := range items {
		if variables[i], err = s.variable(it); err != nil {
			return nil, nil, err
		}
	}
	for _, part := range s.parts {
		part.binder.settle(part.plan)
		if err := part.plan.numberChunks(0, 0); err != nil {
			return nil, nil, err
		}
	}
	return p, variables, nil
}

// withCoordinates returns the select items, after the coordinates that they lack.
func (b *binder) withCoordinates(ctx context.Context, p *Plan) ([]expr.Item, error) {
	selected := len(b.parsed.items)
	b.selectDimensions()
	b.selectAdded(true)
	items, axes := b.parsed.items[:selected], b.parsed.items[selected:]
	b.parsed.items = items
	var added []expr.Item
	dims, l := b.from.Dims, p.Layout
	if s := b.sites; s != nil {
		dims = append(slices.Clone(dims), s.owner)
	}
	for at, dim := range dims {
		// The cells of regions are told apart only by their region and their coordinates.
		if b.query.Points != nil && slices.Contains(b.sites.located, dim) {
			continue
		}
		i := slices.IndexFunc(p.Outputs, func(out Output) bool { return out.Field.Name == dim })
		if i < 0 {
			axes[at].Alias = dim
			added = append(added, axes[at])
		} else if o := p.Columns[i]; !slices.Equal(o.Dims, []int{l.dimOf(dim)}) && (o.Column == nil || o.Column.Name != dim) {
			return nil, diag.Queryf("the column %q would be taken for the coordinate of that dimension; give it another name with AS", dim)
		}
	}
	return append(added, items...), b.loadAxes(ctx)
}

// A splitter finds the plan that reads each variable.
type splitter struct {
	binder *binder
	whole  *Plan
	parts  []part
}

// A part is a plan of all the cells of the hull along some dimensions.
type part struct {
	binder *binder
	plan   *Plan
}

func (s *splitter) variable(it expr.Item) (Variable, error) {
	b, l := s.binder, s.whole.Layout
	value, err := b.value(it.Node, nil)
	if err != nil {
		return Variable{}, err
	}
	v := Variable{Output: NewOutput(b.name(it), value.Type(), b.described(value)), Dims: b.dimsOf(l, value), Plan: s.whole}
	from := &catalog.Column{Dims: Pick(l.Dims, v.Dims), Shape: Pick(l.Grid.Shape, v.Dims)}
	for _, in := range value.Inputs() {
		if col := b.refs[in.Column].Column; from.Array == nil && !slices.Contains(v.Dims, l.SiteDim()) && b.isArray(in) && b.foreignOf(in.Column) == nil && len(col.Dims) == len(v.Dims) {
			from = col
		}
	}
	along := make([]int, len(from.Dims))
	for i, dim := range from.Dims {
		along[i] = slices.Index(l.Dims, dim)
	}
	_, plain := value.Input()
	if plain {
		v.Dims = along
	}
	isCoordinate := slices.Equal(from.Dims, []string{v.Output.Field.Name})
	// An array with other chunks than the rows is read in its own order, if no filter ties it to them.
	apart := plain && from.Array != nil && s.whole.IsBox() && (!slices.Equal(from.Dims, l.Dims) || !from.Grid.Chunks.Equal(l.Grid.Chunks))
	if len(v.Dims) < len(l.Dims) || isCoordinate || apart {
		part := s.part(from, Pick(l.Hull, along))
		b, v.Plan = part.binder, part.plan
	}
	v.Operand, err = b.operand(v.Plan.Layout, value)
	return v, err
}

// part returns the plan of the cells of from that lie in hull.
func (s *splitter) part(from *catalog.Column, hull region.Box) part {
	for _, old := range s.parts {
		if other := old.plan.From; other.Array == from.Array && slices.Equal(other.Dims, from.Dims) {
			return old
		}
	}
	b := *s.binder
	b.from, b.arrays, b.projects, b.operands = from, nil, false, map[operandKey]*Operand{}
	l := &Layout{Grid: b.grid(), Dims: from.Dims, Hull: hull}
	if whole := s.whole.Layout; b.sites != nil && slices.Contains(from.Dims, b.sites.name) {
		var chunks region.Tiling
		for _, dim := range from.Dims {
			chunks = append(chunks, whole.Grid.Chunks[slices.Index(whole.Dims, dim)])
		}
		b.from, l.Grid, l.sites = s.binder.from, region.GridOf(nil, chunks), b.sites
	}
	p := &Plan{From: from, Layout: l, Region: region.None, IsCut: true, others: s.whole.others}
	if hull.Len() > 0 {
		p.Region, p.Boxes = hull.Region(from.Shape), []region.Box{hull}
	}
	s.parts = append(s.parts, part{&b, p})
	return part{&b, p}
}
