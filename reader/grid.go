package reader

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A Grid is a dense n-d block of one array. It needs no release.
type Grid struct {
	// Column holds the cells in C order. Floats and integers of up to 32 bits are
	// a []float64 with NaN for null. Other types are as in a [Table].
	Column
	// Shape and Axes have an entry for each of the array's dimensions, also where the box leaves one position.
	Shape []int
	Axes  []*Column

	Stats    Stats
	Warnings []Warning
}

// Grid reads the cells of an array that a filter on its dimensions selects. The
// filter must select a box: any positions along each dimension, in every
// combination. The zero Expr takes the whole array. Each axis keeps its stored
// order. A grid that does not fit the memory budget fails with [ErrMemory].
func (ds *Dataset) Grid(ctx context.Context, array string, box filter.Expr) (*Grid, error) {
	if array == "" {
		return nil, queryErrorf("name the array to read as a grid")
	}
	p, err := ds.plan(ctx, Query{From: array, Where: box, Select: []string{"count(*)"}}, func(ctx context.Context, b *binder) error {
		b.items = nil
		b.selectDimensions()
		if !b.from.isCoordinate() {
			b.items = append(b.items, item{typed: array, expr: expr{name: array}})
		}
		return b.loadAxes(ctx)
	})
	if err != nil {
		return nil, err
	}
	if !p.isBox() {
		return nil, queryErrorf("a grid needs a filter that selects a box, with terms on dimensions joined by AND; %q does not, so use Scan or Collect", box)
	}
	if len(p.layout.dims) == 0 && p.Chunks() == 0 {
		return nil, queryErrorf("%q leaves out the one cell of %q, and a grid without dimensions cannot be empty", box, array)
	}
	out := p.outputs[len(p.outputs)-1]
	f := &gridFiller{out: out, field: out.field}
	kind, _ := vec.KindOf(out.field.Type) // every output has one
	if id := out.field.Type.ID(); arrow.IsFloating(id) || arrow.IsInteger(id) && kind.Width() < 8 {
		kind, f.field.Type = vec.Float64, arrow.PrimitiveTypes.Float64
	}
	cells := p.layout.hull.Len()
	if need := region.Mul(cells, kindBytes(kind)+1); need > ds.memory {
		return nil, ds.memoryError(fmt.Sprintf("a grid of %d cells", cells), need, "narrow the box")
	}
	f.values = vec.New(vec.Heap, kind, int(cells))
	return f.read(ctx, p)
}

// A gridFiller has each task put its cells in their places.
type gridFiller struct {
	out    *output
	field  arrow.Field
	stride []int
	values vec.Vector

	hasNulls sync.Once
	missing  []bool
}

func (f *gridFiller) read(ctx context.Context, p *Plan) (*Grid, error) {
	g := &Grid{Shape: []int{}}
	for d, set := range p.layout.hull {
		out := p.outputs[d]
		if need := region.Mul(set.Len(), kindBytes(out.kind())); need > p.ds.memory {
			return nil, p.ds.memoryError("an axis of the grid", need, "narrow the box")
		}
		values, err := out.shownAt(set)
		if err != nil {
			return nil, err
		}
		axis, err := newColumn(out.field, &values, missingOf(&values))
		if err != nil {
			return nil, err
		}
		g.Shape, g.Axes = append(g.Shape, int(set.Len())), append(g.Axes, axis)
	}
	f.stride = make([]int, len(g.Shape))
	for d, cells := len(g.Shape)-1, 1; d >= 0; d-- {
		f.stride[d], cells = cells, cells*g.Shape[d]
	}
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.cancel()
	s.reserved.Add(min(f.values.Bytes(), s.budget/2))
	if err := newExecutor(s, cutting{}, f.run).each(nil); err != nil {
		return nil, err
	}
	column, err := newColumn(f.field, &f.values, f.missing)
	if err != nil {
		return nil, err
	}
	g.Column, g.Stats, g.Warnings = *column, s.stats(), s.allWarnings()
	g.Stats.Rows = int64(f.values.Len)
	return g, nil
}

func (f *gridFiller) run(w *worker) (struct{}, error) {
	if err := w.prune(); err != nil {
		return struct{}{}, err
	}
	l := w.layout
	every := make([]int, len(l.dims))
	for d := range every {
		every[d] = d
	}
	last := l.fastest(every...)
	return struct{}{}, w.matches(defaultBatchRows, []*operand{f.out.operand}, func(sel selection) (bool, error) {
		v, err := w.keys(f.out.operand, sel)
		if err != nil {
			return false, err
		}
		defer v.Release()
		if err := f.out.present(&v); err != nil {
			return false, err
		}
		w.stretches(sel, last, func(s *stretch) {
			at := 0
			for d, pos := range s.pos {
				at += l.rank(d, pos) * f.stride[d]
			}
			if last < 0 || f.stride[last] == 1 {
				f.place(&v, s.row, at, s.len)
				return
			}
			for i := range s.len {
				f.place(&v, s.row+i, at+i*f.stride[last], 1)
			}
		})
		return true, nil
	})
}

// place puts n values of v, from row on, in the grid from at on.
func (f *gridFiller) place(v *vec.Vector, row, at, n int) {
	switch width := v.Kind.Width(); {
	case v.Kind == vec.Text:
		copy(f.values.Text[at:], v.Text[row:row+n])
	case v.Kind == f.values.Kind:
		copy(f.values.Data[at*width:], v.Data[row*width:(row+n)*width])
	default:
		part := vec.Vector{Kind: v.Kind, Len: n, Data: v.Data[row*width : (row+n)*width]}
		part.Float64s(vec.Values[float64](&f.values)[at : at+n])
	}
	if v.Valid == nil {
		return
	}
	for i := range n {
		if v.IsNull(row + i) {
			f.hasNulls.Do(func() { f.missing = make([]bool, f.values.Len) })
			f.missing[at+i] = true
		}
	}
}

// Matrix returns the grid as gonum's mat.NewDense takes it, leaving out
// dimensions of length 1 while more than two are left. A 1-D grid is one row. data is
// [Column.Float64s], so it is no copy unless the array holds bools or 64-bit integers.
func (g *Grid) Matrix() (rows, cols int, data []float64, err error) {
	shape := slices.Clone(g.Shape)
	for d := slices.Index(shape, 1); d >= 0 && len(shape) > 2; d = slices.Index(shape, 1) {
		shape = slices.Delete(shape, d, d+1)
	}
	for len(shape) < 2 {
		shape = slices.Insert(shape, 0, 1)
	}
	if len(shape) > 2 || g.Len() == 0 {
		return 0, 0, nil, queryErrorf("a grid of shape %v is no matrix: it needs cells, and at most two dimensions longer than 1", g.Shape)
	}
	data, err = g.Float64s()
	return shape[0], shape[1], data, err
}

// String describes the grid and its axes.
func (g *Grid) String() string {
	rows := make([][]string, len(g.Axes))
	for d, axis := range g.Axes {
		rows[d] = []string{axis.Name, fmt.Sprint(axis.Len()), span(axis.Text(0), axis.Text(axis.Len()-1))}
	}
	missing := 0
	for _, null := range g.Missing {
		if null {
			missing++
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %d cells, %d of them missing\n", printable(g.Name), g.Len(), missing)
	writeRows(&b, "  ", rows)
	return strings.TrimSuffix(b.String(), "\n")
}
