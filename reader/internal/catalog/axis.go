package catalog

import (
	"context"
	"fmt"
	"math"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// An Axis holds a dimension's values, as keys.
type Axis struct {
	Lookup *coords.Axis
	kind   vec.Kind
	// values shares its memory with Lookup, and is nil if that is arithmetic.
	values *vec.Vector
	// warnings has what reading it has found.
	warnings diag.Warnings
}

// Warnings returns what a query that uses the axis should know.
func (a *Axis) Warnings() []filter.Warning { return a.warnings.All() }

// Positions returns the axis of a dimension that has no coordinate.
func Positions(n int64) *Axis { return &Axis{Lookup: coords.Positions(n), kind: vec.Int64} }

// Listed returns an axis that only gives values, which are on the heap and which it keeps. It has no Lookup.
func Listed(v vec.Vector) *Axis { return &Axis{kind: v.Kind, values: &v} }

// Counter is [Positions] with its values at hand.
func Counter(n int) *Axis {
	a := Listed(vec.New(vec.Heap, vec.Int64, n))
	for i, all := 0, vec.Values[int64](a.values); i < n; i++ {
		all[i] = int64(i)
	}
	a.Lookup = coords.Positions(int64(n))
	return a
}

// Values returns all the values, which must not be changed, or nil if they are worked out when they are needed.
func (a *Axis) Values() *vec.Vector { return a.values }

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
	v, absent, err := col.readAll(ctx, "coordinate")
	if err != nil {
		return nil, err
	}
	var warnings diag.Warnings
	if absent {
		col.WarnIfEmpty(ctx, true, &warnings)
	}
	if col.Nodata != nil && col.Nodata.In(&v) {
		col.Nodata.Warn(&warnings)
	}
	if err := col.Decoder.Load(&v); err != nil {
		return nil, col.Fault(err)
	}
	if col.Decoder.Unpack(&v); col.Decoder.Packed {
		v.MaskNaN()
	}
	axis, err := NewAxis(v)
	if err != nil {
		return nil, col.Fault(err)
	}
	axis.warnings.Add(warnings.All()...)
	return axis, nil
}

// NewAxis returns the axis of some values on the heap, which it may keep.
func NewAxis(v vec.Vector) (*Axis, error) {
	var nulls []bool
	if v.Valid != nil {
		nulls = make([]bool, v.Len)
		for i := range nulls {
			nulls[i] = v.IsNull(i)
		}
	}
	lookup, err := coords.NewAxis(v.Any(), nulls)
	if err != nil {
		return nil, err
	}
	a := &Axis{Lookup: lookup, kind: v.Kind}
	if !lookup.IsArithmetic() {
		a.values = &v
	}
	return a, nil
}

// readAll returns the stored values of a prepared 1-D column, and whether it has chunks of which none is stored.
func (c *Column) readAll(ctx context.Context, what string) (v vec.Vector, absent bool, err error) {
	size, limit := region.Mul(c.Shape[0], max(c.CellBytes(), c.Decoder.Key.Bytes())), c.catalog.options.AxisLimit
	if c.joined {
		size = region.Add(size, region.Mul(c.Shape[0], c.storedCell))
	}
	if size > limit || size > math.MaxInt {
		return v, false, fmt.Errorf("%s %q takes %s, %w of %s (WithAxisLimit)",
			what, c.Name, display.Bytes(float64(size)), zarr.ErrTooLarge, display.Bytes(float64(limit)))
	}
	if v = vec.New(vec.Heap, c.Decoder.Stored, int(c.Shape[0])); c.world == nil {
		stored, err := readVector(ctx, c, &v)
		return v, !stored && v.Len > 0, err
	}
	values := vec.Values[float64](&v)[:v.Len]
	for i := range values {
		values[i] = c.world.start + float64(float64(i)*c.world.step) // rounded twice on every processor
	}
	return v, false, nil
}

// readVector reads all of a 1-D array, many chunks to a round trip, and reports whether any is stored.
func readVector(ctx context.Context, col *Column, v *vec.Vector) (stored bool, err error) {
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
				stored, err = stored || !c.Absent(), c.ReadInto(v, row, reqs[i].Cells)
			}
			row += reqs[i].Cells[0].Len
			c.Release()
		}
		if err != nil {
			return false, err
		}
	}
	return stored, nil
}
