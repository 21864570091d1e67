package reader

import (
	"context"

	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/save"
)

// Grids returns the variables that [Dataset.Save] would store, in the order of the select list. So
// "lat, lon, mean(t), max(t)" gives two grids on the axes lat and lon. They share their Axes, Stats
// and Warnings. If they do not fit the memory budget together, it fails with [ErrMemory].
func (ds *Dataset) Grids(ctx context.Context, q Query) ([]*Grid, error) {
	r, err := ds.planArrays(ctx, q)
	if err != nil {
		return nil, err
	}
	defer r.end()
	var layout save.Layout
	var blocks op.Blocks
	r.arrays.Open = func(l save.Layout, outputs []plan.Output) (_ op.Cells, err error) {
		layout = l
		blocks, err = ds.newBlocks(&l, outputs, r.arrays.Plan.Grouping != nil)
		return blocks, err
	}
	rows, err := r.arrays.Run()
	if err != nil {
		return nil, ds.env.ClosedOr(err)
	}
	stats, warnings := r.report(rows)
	axes, grids, dims := make([]*Column, len(layout.Dims)), []*Grid{}, [][]int{}
	for i, v := range layout.Variables {
		if err := blocks[i].Finish(); err != nil {
			return nil, err
		}
		column, err := newColumn(blocks[i].Field, &blocks[i].Values, blocks[i].Missing)
		if err != nil {
			return nil, err
		}
		if layout.IsCoordinate(v) {
			axes[v.Dims[0]] = column
		} else {
			grids, dims = append(grids, &Grid{Column: *column, Shape: []int{}, Stats: stats, Warnings: warnings}), append(dims, v.Dims)
		}
	}
	for i, g := range grids {
		for _, d := range dims[i] {
			if axes[d] == nil {
				axes[d] = positionAxis(r.arrays.Plan, d, layout.Dims[d])
			}
			g.Shape, g.Axes = append(g.Shape, axes[d].Len()), append(g.Axes, axes[d])
		}
	}
	return grids, nil
}

// newBlocks makes the variables in memory. A cell of groups may get no value.
func (ds *Dataset) newBlocks(l *save.Layout, outputs []plan.Output, groups bool) (blocks op.Blocks, err error) {
	var need int64
	for i, v := range l.Variables {
		cells := int64(1)
		for _, d := range v.Dims {
			cells = region.Mul(cells, l.Dims[d].Len)
		}
		blocks = append(blocks, op.NewBlock(outputs[i], cells, !l.IsCoordinate(v)))
		need = region.Add(need, blocks[i].Bytes())
	}
	if err := ds.env.Options.Memory.Check(need, "the grids", "narrow the query, or store them with Dataset.Save"); err != nil {
		return nil, err
	}
	for i, b := range blocks {
		b.Allocate(groups || l.Variables[i].Sparse)
	}
	return blocks, nil
}

// positionAxis returns the axis of a dimension that has no coordinate.
func positionAxis(p *plan.Plan, d int, dim save.Dimension) *Column {
	positions := make([]int64, dim.Len)
	for i := range dim.Len {
		if positions[i] = i; p.Grouping == nil {
			positions[i] = p.Layout.Hull[d].At(i)
		}
	}
	return &Column{Name: dim.Name, Attrs: map[string]string{}, Values: positions}
}
