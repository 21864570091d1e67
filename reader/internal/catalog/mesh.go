package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/locate"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// Mesh returns the index of a prepared latitude and longitude on the same two dimensions, in the order
// of the latitude's. It is built on first use.
func (cat *Catalog) Mesh(ctx context.Context, lat, lon *Column) (*locate.Mesh, error) {
	return cat.meshes.Load(ctx, [2]*Column{lat, lon}, func() (*locate.Mesh, error) {
		lats, err := lat.readMatrix(ctx, false)
		if err != nil {
			return nil, err
		}
		lons, err := lon.readMatrix(ctx, lon.Dims[0] != lat.Dims[0])
		if err != nil {
			return nil, err
		}
		mesh, err := locate.NewMesh(lats, lons, int(lat.Shape[0]), int(lat.Shape[1]))
		return mesh, diag.Query(err)
	})
}

// Bounds returns the two ends of each cell of a coordinate, or nil if the group has no bounds of it.
func (s *Schema) Bounds(ctx context.Context, coordinate *Column) ([]float64, error) {
	ref := jsonx.String(coordinate.Attrs["bounds"])
	if ref == "" {
		return nil, nil
	}
	name, err := s.catalog.memberNamed(ctx, coordinate, ref)
	if err == nil {
		s, err = s.catalog.SchemaFor(ctx, []string{coordinate.Name, name})
	}
	if err != nil || s.ByName[name] == nil {
		return nil, err
	}
	col := s.ByName[name]
	if err := col.prepare(); err != nil {
		return nil, err
	}
	along := slices.Index(col.Dims, coordinate.Name)
	if len(col.Dims) != 2 || along < 0 || col.Shape[along] != coordinate.Shape[0] || col.Shape[1-along] != 2 || !col.Decoder.Key.IsOrdered() || col.Decoder.Key == vec.Text {
		return nil, fmt.Errorf("%s cannot be the bounds of %s, which are two numbers for each position", col, coordinate)
	}
	v, err := col.readMatrix(ctx, along == 1)
	if err != nil {
		return nil, err
	}
	if v.Valid != nil {
		return nil, fmt.Errorf("%s, the bounds of %s, has missing values", col.Name, coordinate.Name)
	}
	ends := make([]float64, v.Len)
	v.Float64s(ends)
	return ends, nil
}

// readMatrix returns the keys of a prepared column of two dimensions, in C order or transposed.
func (c *Column) readMatrix(ctx context.Context, transposed bool) (v vec.Vector, err error) {
	g, limit := c.Grid, c.catalog.options.AxisLimit
	if size := region.Mul(c.Shape[0], c.Shape[1], max(c.CellBytes(), c.Decoder.Key.Bytes())); size > limit {
		return v, fmt.Errorf("coordinate %q takes %s, %w of %s (WithAxisLimit)", c.Name, display.Bytes(float64(size)), zarr.ErrTooLarge, display.Bytes(float64(limit)))
	}
	v = vec.New(vec.Heap, c.Decoder.Stored, int(c.Shape[0]*c.Shape[1]))
	down, across := int(c.Shape[1]), 1
	if transposed {
		down, across = 1, int(c.Shape[0])
	}
	batch, lo, hi := min(max(FetchBytes/c.ChunkBytes(), 1), 1024), make([]int64, 2), make([]int64, 2)
	for first, count := int64(0), g.Chunks.Len(); first < count; first += batch {
		var reqs []zarr.ChunkRequest
		for n := first; n < min(first+batch, count); n++ {
			index := []int64{n / g.Chunks[1].Count(), n % g.Chunks[1].Count()}
			g.Bounds(index, lo, hi)
			reqs = append(reqs, zarr.ChunkRequest{Index: index, Cells: g.Runs(nil, region.All, lo, hi, 0)})
		}
		chunks, err := c.Fetch(ctx, reqs)
		for i, chunk := range chunks {
			g.Bounds(reqs[i].Index, lo, hi)
			height, width := int(hi[0]-lo[0]), int(hi[1]-lo[1])
			part := vec.New(vec.Scratch, v.Kind, height*width)
			if err == nil {
				err = chunk.ReadInto(&part, 0, reqs[i].Cells)
			}
			var segs []vec.Segment
			if corner := int(lo[0])*down + int(lo[1])*across; transposed {
				for k := range width {
					segs = append(segs, vec.Segment{Row: corner + k*across, Len: height, At: k, Step: width})
				}
			} else {
				for k := range height {
					segs = append(segs, vec.Segment{Row: corner + k*down, Len: width, At: k * width, Step: 1})
				}
			}
			vec.Gather(&v, &part, segs)
			part.Release()
			chunk.Release()
		}
		if err != nil {
			return v, err
		}
	}
	if err := c.Decoder.Load(&v); err != nil {
		return v, c.Fault(err)
	}
	c.Decoder.Unpack(&v)
	return v, nil
}
