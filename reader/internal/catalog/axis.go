package catalog

import (
	"context"
	"fmt"
	"math"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// An Axis holds a dimension's values, as keys.
type Axis struct {
	Lookup *coords.Axis
	kind   vec.Kind
	// values shares its memory with Lookup, and is nil if that is arithmetic.
	values *vec.Vector
}

// Positions returns the axis of a dimension that has no coordinate.
func Positions(n int64) *Axis { return &Axis{Lookup: coords.Positions(n), kind: vec.Int64} }

// Take returns the values at a set of positions, on the heap.
func (a *Axis) Take(set coords.Set) (vec.Vector, error) {
	out := vec.New(vec.Heap, a.kind, int(set.Len()))
	row, width := 0, a.kind.Width()
	for _, r := range set.Ranges() {
		n := int(r.End - r.Start)
		if a.values != nil {
			vec.Gather(&out, a.values, []vec.Segment{{Row: row, Len: n, At: int(r.Start), Step: 1}})
		} else {
			part := vec.Vector{Kind: a.kind, Len: n, Data: out.Data[row*width : (row+n)*width]}
			if err := a.Lookup.CopyTo(part.Any(), r.Start); err != nil {
				return out, err
			}
		}
		row += n
	}
	return out, nil
}

// Axis returns the axis of a prepared coordinate, which is loaded on first use.
func (cat *Catalog) Axis(ctx context.Context, col *Column) (*Axis, error) {
	return cat.axes.Load(ctx, col, func() (*Axis, error) { return cat.readAxis(ctx, col) })
}

func (cat *Catalog) readAxis(ctx context.Context, col *Column) (*Axis, error) {
	size := region.Mul(col.Shape[0], max(col.CellBytes(), col.Decoder.Key.Bytes()))
	if size > cat.options.AxisLimit || size > math.MaxInt {
		return nil, fmt.Errorf("coordinate %q takes %s, %w of %s (WithAxisLimit)",
			col.Name, display.Bytes(float64(size)), zarr.ErrTooLarge, display.Bytes(float64(cat.options.AxisLimit)))
	}
	v := vec.New(vec.Heap, col.Decoder.Stored, int(col.Shape[0]))
	if err := readVector(ctx, col, &v); err != nil {
		return nil, err
	}
	if err := col.Decoder.Load(&v); err != nil {
		return nil, col.Fault(err)
	}
	if col.Decoder.Unpack(&v); col.Decoder.Packed {
		v.MaskNaN()
	}
	var nulls []bool
	if v.Valid != nil {
		nulls = make([]bool, v.Len)
		for i := range nulls {
			nulls[i] = v.IsNull(i)
		}
	}
	lookup, err := coords.NewAxis(v.Any(), nulls)
	if err != nil {
		return nil, col.Fault(err)
	}
	a := &Axis{Lookup: lookup, kind: v.Kind}
	if !lookup.IsArithmetic() {
		a.values = &v
	}
	return a, nil
}

// readVector reads all of a 1-D array, many chunks to a round trip.
func readVector(ctx context.Context, col *Column, v *vec.Vector) error {
	batch := int(min(max(FetchBytes/col.ChunkBytes(), 1), 1024))
	for row := 0; row < v.Len; {
		var reqs []zarr.ChunkRequest
		for i := col.Grid.ChunkAt(0, int64(row)); i < col.Grid.Chunks[0].Count() && len(reqs) < batch; i++ {
			index := []int64{i}
			reqs = append(reqs, zarr.ChunkRequest{Index: index, Cells: []zarr.Run{{Len: int(col.Grid.CellsOf(index))}}})
		}
		chunks, err := col.Fetch(ctx, reqs)
		for i, c := range chunks {
			if err == nil {
				err = ReadCells(c, v, row, reqs[i].Cells)
			}
			row += reqs[i].Cells[0].Len
			c.Release()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
