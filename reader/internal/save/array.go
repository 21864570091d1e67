package save

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// An array is one variable as it is stored.
type array struct {
	variable Variable
	kind     vec.Kind
	grid     *grid
	dims     []string
	attrs    map[string]any
	writer   *zarr.Writer
	open     int // its open chunks; guarded by the saver

	// These two are set at the start if they are known then, and otherwise once all values have been seen.
	out  *zarr.ArrayWriter
	fill vec.Vector // one value of the stored kind, which missing cells hold

	mu      sync.Mutex
	present int64 // the cells that have a value
	seen    *seenValues
	distant bool // it has a time that nanoseconds since 1970 cannot hold
}

func newArray(w *zarr.Writer, l *Layout, v Variable, lengths []int64) (*array, error) {
	if err := CheckName(v.Name); err != nil {
		return nil, err
	}
	a := &array{variable: v, kind: v.kind(), writer: w, dims: []string{}, attrs: map[string]any{}}
	shape, chunk := []int64{}, []int64{}
	for _, d := range v.Dims {
		a.dims, shape, chunk = append(a.dims, l.Dims[d].Name), append(shape, l.Dims[d].Len), append(chunk, lengths[d])
	}
	if l.IsCoordinate(v) { // readers load it whole
		chunk[0] = evenPart(max(shape[0], 1), defaultCells)
	}
	var err error
	if a.grid, err = newGrid(shape, chunk); err != nil {
		return nil, diag.Queryf("%q cannot be saved: %w", v.Name, err)
	}
	maps.Copy(a.attrs, v.Attrs)
	restateFill(a.attrs, a.kind)
	describeTime(a.attrs, v)
	if fill := knownFill(v, a.attrs); fill.Len > 0 {
		return a, a.create(fill)
	}
	a.seen = new(seenValues)
	return a, nil
}

// chunkBytes is the size of a chunk without the bytes that its strings point to.
func (a *array) chunkBytes() int64 {
	width := int64(a.kind.Width())
	if a.kind == vec.Text {
		width = 16
	}
	return region.Mul(a.grid.chunkCells, width*8+1)/8 + chunkOverhead
}

// dataKinds has the family of each kind.
var dataKinds = [...]zarr.Kind{
	vec.Bool: zarr.Bool, vec.Int8: zarr.Int, vec.Int16: zarr.Int, vec.Int32: zarr.Int, vec.Int64: zarr.Int,
	vec.Uint8: zarr.Uint, vec.Uint16: zarr.Uint, vec.Uint32: zarr.Uint, vec.Uint64: zarr.Uint,
	vec.Float32: zarr.Float, vec.Float64: zarr.Float, vec.Complex64: zarr.Complex, vec.Complex128: zarr.Complex, vec.Text: zarr.String,
}

func (a *array) create(fill vec.Vector) (err error) {
	a.fill = fill
	spec := zarr.ArraySpec{
		Type:  zarr.DataType{Kind: dataKinds[fill.Kind], Size: fill.Kind.Width()},
		Shape: a.grid.shape, ChunkShape: a.grid.chunk, Dims: a.dims, Fill: a.fillValue(), Attrs: a.attrs,
	}
	if a.variable.Type.ID() == arrow.BINARY {
		spec.Type.Kind = zarr.Bytes
	}
	a.out, err = a.writer.AddArray(a.variable.Name, spec)
	return err
}

func (a *array) fillValue() any { return reflect.ValueOf(a.fill.Any()).Index(0).Interface() }

// observe takes note of the cells of a chunk, and reports whether any has a value.
func (a *array) observe(cells *vec.Vector) bool {
	present := bitutil.CountSetBits(cells.Valid, 0, cells.Len)
	distant := hasDistantTime(a.variable, cells)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.distant = a.distant || distant
	if a.present += int64(present); a.seen != nil {
		a.seen.add(cells)
	}
	return present > 0
}

// finish settles the array's type and attributes, once all its chunks have been observed.
func (a *array) finish(warnings *diag.Warnings) error {
	name, missing := a.variable.Name, a.grid.cells-a.present
	if a.out == nil {
		fill := zeroOf(a.kind)
		if missing > 0 {
			// Under _Unsigned, wider cells would mean other numbers.
			if fill = a.seen.unused(a.kind); fill.Len == 0 || fill.Kind != a.kind && a.attrs["_Unsigned"] != nil {
				return fmt.Errorf("%q cannot be saved: it has missing cells, and no value is left to mark them; replace them with coalesce", name)
			}
		}
		if err := a.create(fill); err != nil {
			return err
		}
	}
	if missing == 0 {
		return nil
	}
	if a.variable.Complete && !hasNaN(a.kind) {
		return fmt.Errorf("%q was to have a value in every cell, but %d have none", name, missing)
	}
	a.warnIfMisread(warnings)
	if hasNaN(a.kind) || keptFill(a.attrs, a.kind).Len > 0 {
		return nil
	}
	return a.out.SetAttr(missingAttribute(a.attrs, a.kind, a.fillValue()))
}

// write stores a chunk. It changes the cells.
func (a *array) write(ctx context.Context, number int64, cells *vec.Vector) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if cells.Kind != a.fill.Kind {
		widen(cells)
	}
	fillNulls(cells, &a.fill)
	index, _ := a.grid.index(number)
	if cells.Kind == vec.Text {
		return a.out.WriteStrings(ctx, index, cells.Text)
	}
	return a.out.WriteChunk(ctx, index, cells.Data)
}
