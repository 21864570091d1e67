package plan

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// Fixed stands in place of a layout's dimension for one of an array that every row reads at the same position: where its map takes 0.
const Fixed = -1

// A route leads from the positions along one dimension of a layout to those along a stored dimension.
type route struct {
	on int
	m  *Map
}

// length returns that of a dimension of ours.
func (b *binder) length(dim string) int64 {
	if added := b.sites.column(dim); added != nil {
		return int64(added.axis.Values().Len)
	}
	return b.from.Shape[slices.Index(b.from.Dims, dim)]
}

// storedDims returns the dimensions of ours along which an input varies.
func (b *binder) storedDims(in expr.Input) (dims []string) {
	if f := b.foreignOf(in.Column); f != nil {
		for _, k := range f.links {
			if k.along != "" {
				dims = append(dims, k.along)
			}
		}
		return dims
	}
	if added := b.sites.column(in.Column); added != nil {
		return []string{added.dim}
	}
	if b.isArray(in) {
		return b.refs[in.Column].Column.Dims
	}
	return []string{in.Column}
}

// shiftAlong returns how far some shifts move along a dimension.
func shiftAlong(dim string, shifts []expr.Shift) int64 {
	if i := slices.IndexFunc(shifts, func(s expr.Shift) bool { return s.Dim == dim }); i >= 0 {
		return shifts[i].By
	}
	return 0
}

// shifted returns the map of the shift along a dimension of ours, if there is one.
func (b *binder) shifted(dim string, shifts []expr.Shift) *Map {
	return shiftMap(b.length(dim), shiftAlong(dim, shifts))
}

// routeTo returns the route from l to a dimension of ours. sides, which may be nil, chooses among the neighbours of points.
func (b *binder) routeTo(l *Layout, dim string, shifts []expr.Shift, sides map[string]side) route {
	r := route{l.dimOf(dim), b.shifted(dim, shifts)}
	if s := l.sites; s.replaces(dim) {
		if dim == s.owner { // the sites' own map has this shift
			r.m = nil
		}
		r.m = s.mapTo(dim, sides[dim], shifts).then(r.m, l.Hull[r.on])
	}
	return r
}

// routeOver returns the route from l to a dimension of another store.
func (b *binder) routeOver(l *Layout, k *link, shifts []expr.Shift, sides map[string]side) (route, error) {
	if k.along == "" {
		m := &Map{}
		if k.fixed >= 0 {
			m.add(0, 1, k.fixed, 0)
		}
		return route{Fixed, m}, nil
	}
	r := b.routeTo(l, k.along, shifts, sides)
	hull := l.Hull[r.on]
	m, err := b.mapOf(k, r.m.Image(hull))
	if r.m = r.m.then(m, hull); r.m.isIdentity(hull) {
		r.m = nil
	}
	return r, err
}

// routes returns the route from l to each dimension of an input.
func (b *binder) routes(l *Layout, in expr.Input, sides map[string]side) (routes []route, err error) {
	for _, s := range in.Shifts {
		if b.foreignOf(s.Dim) != nil {
			return nil, diag.Queryf("shift() moves along a dimension of the main store, and %s is in another; shift what Query.On ties it to", s.Dim)
		}
		if b.sites.column(s.Dim) != nil && b.query.Points == nil {
			return nil, diag.Queryf("shift() cannot move along %s, as no cell of a region is the counterpart of one in another", s.Dim)
		}
	}
	f := b.foreignOf(in.Column)
	if f == nil {
		for _, dim := range b.storedDims(in) {
			routes = append(routes, b.routeTo(l, dim, in.Shifts, sides))
		}
		return routes, nil
	}
	routes = make([]route, len(f.links))
	for i, k := range f.links {
		if routes[i], err = b.routeOver(l, k, in.Shifts, sides); err != nil {
			return nil, err
		}
	}
	return routes, nil
}

// axisOf returns the values of an input that is no array.
func (b *binder) axisOf(in expr.Input) *catalog.Axis {
	f := b.foreignOf(in.Column)
	switch {
	case b.sites.column(in.Column) != nil:
		return b.sites.column(in.Column).axis
	case f != nil && in.Positions:
		return catalog.Positions(f.links[0].length)
	case f != nil:
		return f.links[0].axis
	case in.Positions || b.refs[in.Column].Column == nil:
		return catalog.Positions(b.length(in.Column))
	}
	return b.axes[in.Column]
}

// leaf completes o as a stored array, a coordinate or positions.
func (b *binder) leaf(l *Layout, o *Operand, in expr.Input) (*Operand, error) {
	if alias := b.aliases[in.Column]; alias != nil {
		if in.Positions || len(in.Shifts) > 0 {
			return nil, diag.Queryf("shift() and index() in an order need a column, not the name of a select item")
		}
		return alias, nil
	}
	if dims := b.interpolated(in); dims != nil {
		mixed, err := b.interpolate(l, in, dims, map[string]side{})
		if err != nil {
			return nil, err
		}
		o.Formula = mixed.Formula
		return o, nil
	}
	routes, err := b.routes(l, in, nil)
	if err != nil {
		return nil, err
	}
	if b.refs[in.Column].IsDim && !in.Positions && b.sites.interpolates(in.Column) {
		if shiftAlong(in.Column, in.Shifts) != 0 {
			return nil, diag.Queryf("with the method linear %s is the point's own value, which has no neighbour along %[1]s to shift to", in.Column)
		}
		o.Axis = b.ofPoints(l, b.sites.along[in.Column].found.Own, o.Type.Arrow, in.Shifts).Axis
		return o, nil
	}
	if !in.Positions {
		o.Column = b.refs[in.Column].Column
	}
	switch {
	case b.isArray(in):
		o.Source = b.source(l, in.Column, routes)
	case routes[0].on == Fixed:
		value, err := takeMapped(b.axisOf(in), o.Type.Kind, routes[0].m, origin)
		o.Constant = &value
		return o, err
	default:
		o.Axis = storedAxis(l, routes[0].on, b.axisOf(in), o.Type.Kind, routes[0].m)
		o.Axis.IsPositions = o.Axis.Plain != nil && o.Column == nil
	}
	return o, nil
}

// origin is the position that the map of a Fixed dimension takes.
var origin = coords.NewSet(coords.Range{End: 1})

// takeMapped returns the values of an axis at the positions to which m takes those of set.
func takeMapped(axis *catalog.Axis, kind vec.Kind, m *Map, set coords.Set) (vec.Vector, error) {
	values, image := axis.Values(), coords.Set{}
	if values == nil {
		image = m.Image(set)
		taken, err := axis.Take(image)
		if values = &taken; err != nil {
			return taken, err
		}
	}
	out, segs := vec.New(vec.Heap, kind, int(set.Len())), make([]vec.Segment, 0, min(set.Len(), 1024))
	m.each(set, func(rank int, _, n, to, step int64, ok bool) {
		if !ok {
			out.SetNulls(rank, int(n))
			return
		}
		if axis.Values() == nil {
			to = int64(Rank(image, to))
		}
		if segs = append(segs, vec.Segment{Row: rank, Len: int(n), At: int(to), Step: int(step)}); len(segs) == cap(segs) {
			vec.Gather(&out, values, segs)
			segs = segs[:0]
		}
	})
	vec.Gather(&out, values, segs)
	return out, nil
}

// alongOne returns v at every position of a dimension of ours, which all its inputs lie along. arrays holds those that are arrays.
func (b *binder) alongOne(dim string, v *expr.Value, arrays map[string]*catalog.Axis) *AxisValues {
	l := &Layout{Hull: region.Whole([]int64{b.length(dim)})}
	leaf := func(v *expr.Value) *AxisValues {
		in, _ := v.Input()
		axis := arrays[in.Column]
		if !b.isArray(in) {
			axis = b.axisOf(in)
		}
		return storedAxis(l, 0, axis, v.Type().Kind, b.shifted(dim, in.Shifts))
	}
	if _, plain := v.Input(); plain {
		return leaf(v)
	}
	program := expr.Compile(v, nil)
	f := &Formula{Program: program}
	for _, input := range program.Inputs() {
		f.Inputs = append(f.Inputs, &Operand{Axis: leaf(input)})
	}
	return computedAxis(l, 0, v.Type().Kind, f)
}

// exactly returns the positions along a dimension of l at which a term is true, if the axes settle it.
func (b *binder) exactly(l *Layout, t *expr.Term) (d int, set coords.Set, ok bool) {
	if l.sites != nil {
		if set, ok = b.exactSites(l, t); ok {
			return l.SiteDim(), set, true
		}
	}
	dim, set, ok := t.Positions()
	d = slices.Index(l.Dims, dim)
	return d, set, ok && d >= 0 && !l.sites.replaces(dim)
}
