package reader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/plan"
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
		return nil, diag.Queryf("name the array to read as a grid")
	}
	p, err := ds.plan(ctx, plan.Query{From: array, Where: expr.Tree(box).Root(), Columns: plan.ArrayAndAxes})
	if err != nil {
		return nil, err
	}
	l := p.plan.Layout
	if !p.plan.IsBox() {
		return nil, diag.Queryf("a grid needs a filter that selects a box, with terms on dimensions joined by AND; %q does not, so use Scan or Collect", box)
	}
	if len(l.Dims) == 0 && p.Chunks() == 0 {
		return nil, diag.Queryf("%q leaves out the one cell of %q, and a grid without dimensions cannot be empty", box, array)
	}
	cells := l.Hull.Len()
	block := op.NewBlock(p.plan.Outputs[len(p.plan.Outputs)-1], cells, true)
	if err := ds.env.Options.Memory.Check(block.Bytes(), fmt.Sprintf("a grid of %d cells", cells), "narrow the box"); err != nil {
		return nil, err
	}
	g := &Grid{Shape: []int{}}
	for d, set := range l.Hull {
		axis, err := p.gridAxis(d)
		if err != nil {
			return nil, err
		}
		g.Shape, g.Axes = append(g.Shape, int(set.Len())), append(g.Axes, axis)
	}
	s, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Stop()
	if err := op.Grid(s, block); err != nil {
		return nil, err
	}
	column, err := newColumn(block.Field, &block.Values, block.Missing)
	if err != nil {
		return nil, err
	}
	g.Column, g.Stats, g.Warnings = *column, p.stats(s), p.allWarnings(s)
	g.Stats.Rows = cells
	return g, nil
}

// gridAxis returns the values along one dimension of a grid.
func (p *Plan) gridAxis(d int) (*Column, error) {
	out, positions := &p.plan.Outputs[d], p.plan.Layout.Hull[d]
	if err := p.ds.env.Options.Memory.Check(region.Mul(positions.Len(), out.Type.Kind.Bytes()), "an axis of the grid", "narrow the box"); err != nil {
		return nil, err
	}
	values, err := out.Presented(p.plan.Columns[d]).Axis.At(positions)
	if err != nil {
		return nil, err
	}
	return newColumn(out.Field, &values, missingOf(&values))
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
		return 0, 0, nil, diag.Queryf("a grid of shape %v is no matrix: it needs cells, and at most two dimensions longer than 1", g.Shape)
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
	fmt.Fprintf(&b, "%s: %d cells, %d of them missing\n", display.Printable(g.Name), g.Len(), missing)
	display.WriteRows(&b, "  ", rows)
	return strings.TrimSuffix(b.String(), "\n")
}
