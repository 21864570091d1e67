package reader

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// An axis holds a dimension's values, as keys.
type axis struct {
	*coords.Axis
	kind vec.Kind
	// values shares its memory with the Axis, and is nil if that is arithmetic.
	values *vec.Vector
}

func positionAxis(n int64) *axis { return &axis{Axis: coords.Positions(n), kind: vec.Int64} }

// take returns the values at a set of positions, on the heap.
func (a *axis) take(set coords.Set) (vec.Vector, error) {
	out := vec.New(vec.Heap, a.kind, int(set.Len()))
	row, width := 0, a.kind.Width()
	for _, r := range set.Ranges() {
		n := int(r.End - r.Start)
		if a.values != nil {
			vec.Gather(&out, a.values, []vec.Segment{{Row: row, Len: n, At: int(r.Start), Step: 1}})
		} else {
			part := vec.Vector{Kind: a.kind, Len: n, Data: out.Data[row*width : (row+n)*width]}
			if err := a.CopyTo(part.Any(), r.Start); err != nil {
				return out, err
			}
		}
		row += n
	}
	return out, nil
}

// An axisLoader loads a coordinate once. A failure is not kept, as it may be one caller's context.
type axisLoader struct {
	mu      sync.Mutex
	loaded  *axis
	loading chan struct{}
}

// loadAxis returns the axis of a prepared coordinate.
func (ds *Dataset) loadAxis(ctx context.Context, col *column) (*axis, error) {
	l := &col.axis
	for {
		l.mu.Lock()
		loaded, loading := l.loaded, l.loading
		if loaded == nil && loading == nil {
			l.loading = make(chan struct{})
		}
		l.mu.Unlock()
		if loaded != nil {
			return loaded, nil
		}
		if loading == nil {
			break
		}
		select {
		case <-loading:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	a, err := ds.readAxis(ctx, col)
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.loading)
	l.loaded, l.loading = a, nil
	return a, err
}

func (ds *Dataset) readAxis(ctx context.Context, col *column) (*axis, error) {
	size := region.Mul(col.shape[0], max(col.cellBytes(), kindBytes(col.decoder.Key)))
	if size > ds.axisLimit || size > math.MaxInt {
		return nil, fmt.Errorf("coordinate %q takes %s, %w of %s (WithAxisLimit)",
			col.name, byteSize(float64(size)), zarr.ErrTooLarge, byteSize(float64(ds.axisLimit)))
	}
	v := vec.New(vec.Heap, col.decoder.Stored, int(col.shape[0]))
	if err := readVector(ctx, col, &v); err != nil {
		return nil, err
	}
	if err := col.decoder.Load(&v); err != nil {
		return nil, col.fault(err)
	}
	if col.decoder.Unpack(&v); col.decoder.Packed {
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
		return nil, col.fault(err)
	}
	a := &axis{Axis: lookup, kind: v.Kind}
	if !lookup.IsArithmetic() {
		a.values = &v
	}
	return a, nil
}

// readVector reads all of a 1-D array, many chunks to a round trip.
func readVector(ctx context.Context, col *column, v *vec.Vector) error {
	size := col.grid.Cells
	batch := int(min(max(fetchBytes/col.chunkBytes(), 1), 1024))
	for row := 0; row < v.Len; {
		var reqs []zarr.ChunkRequest
		for at := row; at < v.Len && len(reqs) < batch; at += size {
			reqs = append(reqs, zarr.ChunkRequest{Index: []int64{int64(at / size)}, Cells: []zarr.Run{{Len: min(size, v.Len-at)}}})
		}
		chunks, err := col.array.Fetch(ctx, reqs)
		for i, c := range chunks {
			if err == nil {
				err = readCells(c, v, row, reqs[i].Cells)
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
