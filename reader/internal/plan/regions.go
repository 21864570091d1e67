package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/locate"
)

func (b *binder) locateRegions(ctx context.Context) error {
	cells, dims, err := b.cellsOfRegions(ctx)
	if err != nil {
		return err
	}
	b.sortRegions(cells, dims)
	var empty []int
	for i, runs := range cells {
		if len(runs) == 0 {
			empty = append(empty, i)
		}
	}
	if b.sites.lacking = len(empty); empty != nil && b.query.Cover {
		b.warnings.Addf(diag.Unmatched, "no cell overlaps %s", b.nameRegions(empty))
	} else if empty != nil {
		b.warnings.Addf(diag.Unmatched, "no cell has its centre in %s; Query.Cover takes every cell that a region overlaps", b.nameRegions(empty))
	}
	return ctx.Err()
}

func (b *binder) nameRegions(regions []int) string {
	const mostNames = 100
	var labels []string
	for _, i := range regions[:min(len(regions), mostNames)] {
		labels = append(labels, b.query.Regions.Label(i))
	}
	text := strings.Join(labels, ", ")
	if len(regions) > mostNames {
		text += fmt.Sprintf(" and %d more", len(regions)-mostNames)
	}
	if len(regions) == 1 {
		return "the region " + text
	}
	return "the regions " + text
}

// cellsOfRegions returns the runs of each region, and the dimensions of their rows and of their cells.
func (b *binder) cellsOfRegions(ctx context.Context) (cells [][]locate.Run, dims []string, err error) {
	m, shapes := b.sites.matching, b.query.Regions.Shapes()
	if m.Lat != nil {
		if b.query.Cover {
			return nil, nil, diag.Queryf("Query.Cover needs 1-D axes, and %s and %s are 2-D", m.Lat.Target.Name, m.Lon.Target.Name)
		}
		mesh, dims, err := b.mesh(ctx)
		if err != nil {
			return nil, nil, err
		}
		return mesh.Centres(shapes), dims, nil
	}
	var extents [2]locate.Extent
	for i, pair := range m.Axes {
		dim := pair.Target.Name
		if dims, extents[i].Axis = append(dims, dim), b.axes[dim].Lookup; b.coordinate(dim) == nil {
			return nil, nil, diag.Queryf("regions need degrees, and dimension %q has no coordinate", dim)
		}
		if b.query.Cover {
			if extents[i].Bounds, err = b.schema.Bounds(ctx, b.coordinate(dim)); err != nil {
				return nil, nil, err
			}
			if name := jsonx.String(b.coordinate(dim).Attrs["bounds"]); name != "" && extents[i].Bounds == nil {
				b.warnings.Addf(diag.Alignment, "the group lacks %s, the bounds of %s, so cells are taken to end halfway to the next", name, dim)
			}
		}
	}
	if !b.query.Cover {
		cells, err = locate.Centres(shapes, extents[0].Axis, extents[1].Axis)
		return cells, dims, diag.Query(err)
	}
	cells, tangled, err := locate.Cover(shapes, extents[0], extents[1])
	if tangled != nil {
		b.warnings.Addf(diag.Unmatched, "cover is not exact for %s, where borders cross or parts overlap", b.nameRegions(tangled))
	}
	return cells, dims, diag.Query(err)
}

// A regionRun is a run of a region that lies in one chunk.
type regionRun struct {
	run    locate.Run
	region int64
}

// sortRegions makes a site of each cell of each region. The maps have a run for each run of cells, and nothing for each cell.
func (b *binder) sortRegions(cells [][]locate.Run, dims []string) {
	s := b.sites
	sorter, along, pos := s.newSorter(), slices.Index(s.located, dims[1]), make([]int64, 2)
	var all []regionRun
	for i, runs := range cells {
		for _, r := range runs {
			for end, edges := r.End, sorter.chunks[along]; r.Start < end; r.Start = r.End {
				r.End = min(end, edges.Extent(edges.At(r.Start)).End)
				pos[along], pos[1-along] = r.Start, r.Row
				sorter.add(pos, r.End-r.Start)
				all = append(all, regionRun{r, int64(i)})
			}
		}
	}
	var sorted []int64
	sorted, s.order = sorter.sort()
	rows, columns, stretches, site := new(Map), new(Map), new(Map), int64(0)
	s.owners = new(Map)
	s.maps = map[string]*Map{dims[0]: rows, dims[1]: columns, s.owner: s.owners}
	for _, i := range sorted {
		r := all[i].run
		n := r.End - r.Start
		rows.add(site, n, r.Row, 0)
		columns.add(site, n, r.Start, 1)
		s.owners.add(site, n, all[i].region, 0)
		if b.query.Cover {
			stretches.add(site, n, i, 0)
		}
		site += n
	}
	if b.query.Cover {
		shares, cover := vec.New(vec.Heap, vec.Float64, len(all)), s.added[len(s.added)-1]
		for i, r := range all {
			vec.Values[float64](&shares)[i] = r.run.Cover
		}
		cover.axis, s.maps[cover.dim] = catalog.Listed(shares), stretches
	}
}
