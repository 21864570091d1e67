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
func (b *binder) length(dim string) int64 { return b.from.Shape[slices.Index(b.from.Dims, dim)] }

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
	if b.isArray(in) {
		return b.refs[in.Column].Column.Dims
	}
	return []string{in.Column}
}

// shifted returns the map of the shift along a dimension of ours, if there is one.
func (b *binder) shifted(dim string, shifts []expr.Shift) *Map {
	if i := slices.IndexFunc(shifts, func(s expr.Shift) bool { return s.Dim == dim }); i >= 0 {
		return shiftMap(b.length(dim), shifts[i].By)
	}
	return nil
}

// routeTo returns the route from l to a dimension of ours.
func (b *binder) routeTo(l *Layout, dim string, shifts []expr.Shift) route {
	return route{slices.Index(l.Dims, dim), b.shifted(dim, shifts)}
}

// routeOver returns the route from l to a dimension of another store.
func (b *binder) routeOver(l *Layout, k *link, shifts []expr.Shift) (route, error) {
	if k.along == "" {
		m := &Map{}
		if k.fixed >= 0 {
			m.add(0, 1, k.fixed, 0)
		}
		return route{Fixed, m}, nil
	}
	r := b.routeTo(l, k.along, shifts)
	hull := l.Hull[r.on]
	m, err := b.mapOf(k, r.m.Image(hull))
	if r.m = r.m.then(m, hull); r.m.isIdentity(hull) {
		r.m = nil
	}
	return r, err
}

// routes returns the route from l to each dimension of an input.
func (b *binder) routes(l *Layout, in expr.Input) (routes []route, err error) {
	for _, s := range in.Shifts {
		if b.foreignOf(s.Dim) != nil {
			return nil, diag.Queryf("shift() moves along a dimension of the main store, and %s is in another; shift what Query.On ties it to", s.Dim)
		}
	}
	f := b.foreignOf(in.Column)
	if f == nil {
		for _, dim := range b.storedDims(in) {
			routes = append(routes, b.routeTo(l, dim, in.Shifts))
		}
		return routes, nil
	}
	routes = make([]route, len(f.links))
	for i, k := range f.links {
		if routes[i], err = b.routeOver(l, k, in.Shifts); err != nil {
			return nil, err
		}
	}
	return routes, nil
}

// axisOf returns the values of an input that is no array.
func (b *binder) axisOf(in expr.Input) *catalog.Axis {
	f := b.foreignOf(in.Column)
	switch {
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
	routes, err := b.routes(l, in)
	if err != nil {
		return nil, err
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
	image := m.Image(set)
	values, err := axis.Take(image)
	out := vec.New(vec.Heap, kind, int(set.Len()))
	m.each(set, func(rank int, _, n, to, step int64, ok bool) {
		if !ok {
			out.SetNulls(rank, int(n))
		} else if err == nil {
			vec.Gather(&out, &values, []vec.Segment{{Row: rank, Len: int(n), At: Rank(image, to), Step: int(step)}})
		}
	})
	return out, err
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
	dim, set, ok := t.Positions()
	d = slices.Index(l.Dims, dim)
	return d, set, ok && d >= 0
}
