package plan

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/locate"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// methods has the values of Query.Method.
var methods = map[string]locate.Method{"": locate.Nearest, "nearest": locate.Nearest, "exact": locate.Exact, "linear": locate.Linear}

// A pointAxis says where the points lie along one located dimension, in the order of their table.
type pointAxis struct{ found *locate.Positions }

// A side chooses between the two positions around a point, along a dimension that is interpolated.
type side uint8

const (
	nearer side = iota
	lower
	upper
)

// A pointRoute names a map from the sites to a located dimension, or to the table of the points.
type pointRoute struct {
	dim   string
	side  side
	shift int64 // along the points
}

func (a *pointAxis) positions(of side) []int64 {
	p := a.found
	switch {
	case p.Next == nil || of == lower:
		return p.At
	case of == upper:
		return p.Next
	}
	near := slices.Clone(p.At)
	for i, w := range p.Weight {
		if w >= 0.5 { // as in nearest(), a tie goes to the larger
			near[i] = p.Next[i]
		}
	}
	return near
}

func (a *pointAxis) drop(point int) {
	p := a.found
	if p.At[point] = locate.None; p.Next != nil {
		p.Next[point], p.Weight[point] = locate.None, 0
		p.Own.SetNull(point)
	}
}

func (a *pointAxis) sign(hash io.Writer) {
	for _, numbers := range []any{a.found.At, a.found.Next, a.found.Weight} {
		_ = binary.Write(hash, binary.LittleEndian, numbers) // a hash takes every write
	}
}

func (b *binder) locatePoints(ctx context.Context) error {
	s, method, along := b.sites, methods[b.query.Method], map[string]*pointAxis{}
	if m := s.matching; m.Lat != nil {
		if method == locate.Linear {
			return diag.Queryf("the method linear needs 1-D axes, and %s and %s are 2-D; Query.Method can be nearest or exact there", m.Lat.Target.Name, m.Lon.Target.Name)
		}
		mesh, dims, err := b.mesh(ctx)
		if err != nil {
			return err
		}
		cells, err := mesh.Nearest(s.table, m.Lat.Column, m.Lon.Column, method)
		if err != nil {
			return diag.Query(err)
		}
		rows, width := slices.Clone(cells), b.length(dims[1])
		for i, cell := range cells {
			if cell != locate.None {
				rows[i], cells[i] = cell/width, cell%width
			}
		}
		along[dims[0]], along[dims[1]] = &pointAxis{&locate.Positions{At: rows}}, &pointAxis{&locate.Positions{At: cells}}
	}
	for _, pair := range s.matching.Axes {
		dim := pair.Target.Name
		pair.Target.Positions = b.coordinate(dim) == nil
		found, err := locate.OnAxis(s.table, pair, b.storedAxis(dim), method)
		if err != nil {
			return diag.Query(err)
		}
		if along[dim] = (&pointAxis{found}); found.Repeated > 0 {
			b.warnings.Addf(diag.Unmatched, "%s repeats the value that is found for %s, and the first position that has it is read", dim, counted(found.Repeated, "point"))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	s.along, s.composed = along, map[pointRoute]*Map{}
	b.sortPoints()
	return nil
}

// sortPoints makes the sites of the points. One that has no position along some dimension has none along any.
func (b *binder) sortPoints() {
	s := b.sites
	sorter, pos, axes := s.newSorter(), make([]int64, len(s.located)), make([]*pointAxis, len(s.located))
	for i, dim := range s.located {
		axes[i] = s.along[dim]
	}
	var first string
	for point := range s.table.Len {
		for i, a := range axes {
			pos[i] = a.found.At[point]
		}
		lacking := slices.Index(pos, locate.None)
		if lacking < 0 {
			sorter.add(pos, 1)
			continue
		}
		for _, a := range axes {
			a.drop(point)
		}
		if sorter.add(nil, 1); s.lacking == 0 {
			first = s.describeLacking(point, s.located[lacking])
		}
		s.lacking++
	}
	s.owners = new(Map)
	s.owners.table, s.order = sorter.sort()
	for i, edges := int64(0), s.order.edges(s.order.chunks); i < edges.Count(); i++ {
		extent := edges.Extent(i)
		sortCrowd(s.owners.table[extent.Start:extent.End], axes)
	}
	if s.lacking > 0 {
		b.warnings.Addf(diag.Unmatched, "no cell is found for %d of %s, whose rows hold nulls; the first is %s", s.lacking, counted(s.table.Len, "point"), first)
	}
}

// sortCrowd puts the points of one chunk in the order of their cells, if they are so many that reads from all over it would be slow.
func sortCrowd(points []int64, axes []*pointAxis) {
	const crowd, pointBits, positionBits = 1 << 15, 26, 18 // place.MaxRows fits, and two positions beside it
	if len(points) < crowd {
		return
	}
	for i, point := range points {
		var cell int64
		for _, a := range axes[max(len(axes)-2, 0):] {
			cell = cell<<positionBits | a.found.At[point]&(1<<positionBits-1)
		}
		points[i] = cell<<pointBits | point
	}
	slices.Sort(points)
	for i := range points {
		points[i] &= 1<<pointBits - 1
	}
}

func (s *sites) describeLacking(point int, dim string) string {
	text := fmt.Sprintf("point %d", point)
	if s.table.Lines != nil {
		text += fmt.Sprintf(" (line %d)", s.table.Lines[point])
	}
	if m := s.matching; m.Lat != nil && slices.Contains(m.Lat.Target.Dims, dim) {
		dim = m.Lat.Target.Name + " and " + m.Lon.Target.Name
	}
	return text + ", which is empty, outside the grid or matches nothing along " + dim
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// mapTo returns the map from the sites to a dimension that they replace.
func (s *sites) mapTo(dim string, of side, shifts []expr.Shift) *Map {
	if s.maps != nil {
		return s.maps[dim]
	}
	key := pointRoute{dim: dim, shift: shiftAlong(s.owner, shifts)}
	if s.interpolates(dim) {
		key.side = of
	}
	if s.composed[key] == nil {
		all := region.Whole([]int64{s.order.len})[0]
		m := s.owners.then(shiftMap(s.order.len, key.shift), all)
		if a := s.along[dim]; a != nil && s.order.len > 0 {
			m = m.then(&Map{table: a.positions(of)}, all)
		}
		s.composed[key] = m
	}
	return s.composed[key]
}

// interpolates reports whether points lie between the positions of a dimension. s may be nil.
func (s *sites) interpolates(dim string) bool {
	return s != nil && s.along[dim] != nil && s.along[dim].found.Next != nil
}

// interpolated returns the dimensions along which an input is interpolated. Only numbers are: other values are the nearest cell's.
func (b *binder) interpolated(in expr.Input) (dims []string) {
	if b.sites == nil || !b.isArray(in) {
		return nil
	}
	if id := b.refs[in.Column].Column.Decoder.KeyType.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) {
		for _, dim := range b.storedDims(in) {
			if b.sites.interpolates(dim) && !slices.Contains(dims, dim) {
				dims = append(dims, dim)
			}
		}
	}
	return dims
}

// interpolate returns an array at the points, given the sides of them that are taken so far.
func (b *binder) interpolate(l *Layout, in expr.Input, dims []string, sides map[string]side) (*Operand, error) {
	if len(dims) == 0 {
		routes, err := b.routes(l, in, sides)
		if err != nil {
			return nil, err
		}
		src := b.source(l, in.Column, routes)
		src.Uses++
		return &Operand{Type: TypeOf(src.Column), Column: src.Column, Source: src}, nil
	}
	weights := vec.New(vec.Heap, vec.Float64, b.sites.table.Len)
	copy(vec.Values[float64](&weights), b.sites.along[dims[0]].found.Weight)
	inputs := map[string]*Operand{"weight": b.ofPoints(l, weights, arrow.PrimitiveTypes.Float64, in.Shifts)}
	for i, name := range []string{"low", "high"} {
		var err error
		sides[dims[0]] = lower + side(i)
		if inputs[name], err = b.interpolate(l, in, dims[1:], sides); err != nil {
			return nil, err
		}
	}
	// In this form equal neighbours give their value to the last bit. The factor keeps integers from overflowing.
	items, err := expr.ParseSelect("low + (high * 1.0 - low) * weight")
	if err != nil {
		return nil, err
	}
	v, _, err := expr.BindValue(items[0].Node, expr.Scope{Column: func(name string) (expr.Column, error) { return computedColumn(name, inputs[name].Type), nil }})
	if err != nil {
		return nil, err
	}
	f := &Formula{Program: expr.Compile(v, nil)}
	for _, leaf := range f.Program.Inputs() {
		input, _ := leaf.Input()
		f.Inputs = append(f.Inputs, inputs[input.Column])
	}
	return &Operand{Type: v.Type(), Formula: f}, nil
}

// ofPoints returns the operand of a value for each point, in the order of their table.
func (b *binder) ofPoints(l *Layout, values vec.Vector, t arrow.DataType, shifts []expr.Shift) *Operand {
	r := b.routeTo(l, b.sites.owner, shifts, nil)
	return &Operand{Type: expr.Type{Arrow: t, Kind: values.Kind}, Dims: []int{r.on}, Axis: storedAxis(l, r.on, catalog.Listed(values), values.Kind, r.m)}
}
