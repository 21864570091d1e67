package zarr

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/codec"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// WriteArray adds an array and writes all its cells, given in C order as the
// kind of slice that [Array.Read] returns, or as an []int. A zero spec.Type is
// taken from the slice. A nil spec.Shape is its length; an empty one is a single cell.
func (w *Writer) WriteArray(ctx context.Context, path string, spec ArraySpec, values any) error {
	v := reflect.ValueOf(values)
	if err := spec.fitTo(v); err != nil {
		return nodeError("array", path, err)
	}
	a, err := w.AddArray(path, spec)
	if err != nil {
		return err
	}
	if spec.Type.Size == 0 {
		texts := make([]string, v.Len())
		for i := range texts {
			texts[i] = v.Index(i).Convert(reflect.TypeFor[string]()).String()
		}
		return writeAll(ctx, a, texts, []string{string(a.fill)}, a.WriteStrings)
	}
	data := unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	if spec.Type == halfType {
		halves := make([]uint16, v.Len())
		for i, x := range pool.As[float32](data) {
			halves[i] = dtype.ToHalf(float64(x))
		}
		data = pool.Bytes(halves)
	}
	return writeAll(ctx, a, data, a.fill, a.WriteChunk)
}

var halfType = DataType{Kind: Float, Size: 2}

// fitTo completes s from a slice, or says why they do not go together.
func (s *ArraySpec) fitTo(values reflect.Value) error {
	own := sliceType(values)
	if s.Type == (DataType{}) {
		s.Type = own
	}
	isSteps := own == DataType{Kind: Int, Size: 8} && (s.Type.Kind == DateTime || s.Type.Kind == TimeDelta)
	isHalves := own == DataType{Kind: Float, Size: 4} && s.Type == halfType
	switch {
	case own.Kind == 0:
		return fmt.Errorf("the values must be a flat slice of bools, numbers, strings or []byte, not a %v", values.Kind())
	case own != s.Type && !isSteps && !isHalves:
		return fmt.Errorf("a %v does not hold cells of type %v", values.Type(), s.Type)
	case s.Shape == nil:
		s.Shape = []int64{int64(values.Len())}
	}
	if err := checkShape(s.Shape); err != nil {
		return err
	}
	if cells, _ := codec.Product(s.Shape, maxCells); cells != int64(values.Len()) {
		return fmt.Errorf("got %d values for the shape %v", values.Len(), s.Shape)
	}
	return nil
}

// sliceType returns the type of a slice's items, or the zero DataType.
func sliceType(values reflect.Value) DataType {
	if values.Kind() != reflect.Slice {
		return DataType{}
	}
	item := values.Type().Elem()
	size := int(item.Size())
	switch zero := reflect.Zero(item); {
	case item.Kind() == reflect.Bool:
		return DataType{Kind: Bool, Size: size}
	case zero.CanInt():
		return DataType{Kind: Int, Size: size}
	case zero.CanUint():
		return DataType{Kind: Uint, Size: size}
	case zero.CanFloat():
		return DataType{Kind: Float, Size: size}
	case zero.CanComplex():
		return DataType{Kind: Complex, Size: size}
	case item.Kind() == reflect.String:
		return DataType{Kind: String}
	case item == reflect.TypeFor[[]byte]():
		return DataType{Kind: Bytes}
	}
	return DataType{}
}

// writeAll cuts an array into chunks and writes them in parallel. A cell is as many items as fill has.
func writeAll[T any](ctx context.Context, a *ArrayWriter, all, fill []T, write func(context.Context, []int64, []T) error) error {
	if len(all) == 0 {
		return nil
	}
	workers := 2 * runtime.GOMAXPROCS(0) // some wait for the store
	buffers := make(chan []T, workers)
	for range workers {
		buffers <- nil
	}
	first, last := make([]int64, len(a.grid)), slices.Clone(a.grid)
	for i := range last {
		last[i]--
	}
	var group errgroup.Group
	for next, more := slices.Clone(first), true; more && a.w.failed.Load() == nil; more = advance(next, first, last) {
		index, chunk := slices.Clone(next), <-buffers
		group.Go(func() error {
			if chunk == nil {
				chunk = make([]T, a.cells*len(fill))
			}
			defer func() { buffers <- chunk }()
			cutChunk(chunk, all, fill, a.chunk, a.shape, index)
			return write(ctx, index, chunk)
		})
	}
	_ = group.Wait() // the writer has the first failure
	if failed := a.w.failed.Load(); failed != nil {
		return *failed
	}
	return nil
}

// cutChunk copies a chunk of src to dst, and pads it beyond the array's edges.
func cutChunk[T any](dst, src, fill []T, chunk, shape, index []int64) {
	if len(shape) == 0 {
		copy(dst, src)
		return
	}
	dstStep, srcStep := len(dst)/int(chunk[0]), len(src)/int(shape[0])
	start := int(index[0] * chunk[0])
	rows := min(int(chunk[0]), int(shape[0])-start)
	if src = src[start*srcStep:]; len(shape) == 1 {
		copy(dst, src)
	} else {
		for i := range rows {
			cutChunk(dst[i*dstStep:][:dstStep], src[i*srcStep:][:srcStep], fill, chunk[1:], shape[1:], index[1:])
		}
	}
	padding := dst[rows*dstStep:]
	for n := copy(padding, fill); n < len(padding); n *= 2 {
		copy(padding[n:], padding[:n])
	}
}
