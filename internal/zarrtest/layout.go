package zarrtest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A layout is an Array that has been checked, with its defaults filled in.
type layout struct {
	Array
	dataType
	unit string        // of a time type
	fill reflect.Value // a slice of one cell
}

type dataType struct {
	cell  reflect.Type
	numpy string
}

var dataTypes = map[string]dataType{
	"bool":        {reflect.TypeFor[bool](), "|b1"},
	"int8":        {reflect.TypeFor[int8](), "|i1"},
	"int16":       {reflect.TypeFor[int16](), "<i2"},
	"int32":       {reflect.TypeFor[int32](), "<i4"},
	"int64":       {reflect.TypeFor[int64](), "<i8"},
	"uint8":       {reflect.TypeFor[uint8](), "|u1"},
	"uint16":      {reflect.TypeFor[uint16](), "<u2"},
	"uint32":      {reflect.TypeFor[uint32](), "<u4"},
	"uint64":      {reflect.TypeFor[uint64](), "<u8"},
	"float16":     {reflect.TypeFor[uint16](), "<f2"},
	"float32":     {reflect.TypeFor[float32](), "<f4"},
	"float64":     {reflect.TypeFor[float64](), "<f8"},
	"complex64":   {reflect.TypeFor[complex64](), "<c8"},
	"complex128":  {reflect.TypeFor[complex128](), "<c16"},
	"string":      {reflect.TypeFor[string](), "|O"},
	"datetime64":  {reflect.TypeFor[int64](), "<M8"},
	"timedelta64": {reflect.TypeFor[int64](), "<m8"},
}

func mustLayout(tb testing.TB, a Array) *layout {
	tb.Helper()
	l := &layout{Array: a}
	if err := cmp.Or(l.resolveType(), l.resolveShapes()); err != nil {
		tb.Fatalf("zarrtest: array %q: %v", a.Name, err)
	}
	return l
}

func (l *layout) resolveType() error {
	values := reflect.TypeOf(l.Values)
	if l.Type == "" && values != nil {
		l.Type = strings.TrimPrefix(values.String(), "[]")
	}
	l.Type, l.unit, _ = strings.Cut(strings.TrimSuffix(l.Type, "]"), "[")
	var known bool
	if l.dataType, known = dataTypes[l.Type]; !known {
		return fmt.Errorf("unknown data type %q", l.Type)
	}
	if values != nil && values != reflect.SliceOf(l.cell) {
		return fmt.Errorf("values of type %s must be a []%s", l.Type, l.cell)
	}
	l.fill = reflect.MakeSlice(reflect.SliceOf(l.cell), 1, 1)
	if l.Fill == nil {
		return nil
	}
	fill := reflect.ValueOf(l.Fill)
	// Go would make a rune of a number, and a float16 has no Go type to convert to.
	if !fill.CanConvert(l.cell) || l.isText() != (fill.Kind() == reflect.String) || l.Type == "float16" {
		return fmt.Errorf("fill value %v does not suit type %s", l.Fill, l.Type)
	}
	l.fill.Index(0).Set(fill.Convert(l.cell))
	return nil
}

func (l *layout) resolveShapes() error {
	if values := reflect.ValueOf(l.Values); values.Kind() == reflect.Slice {
		if l.Shape == nil && len(l.Dims) == 1 {
			l.Shape = []int64{int64(values.Len())}
		}
		if int64(values.Len()) != product(l.Shape) {
			return fmt.Errorf("%d values for shape %v", values.Len(), l.Shape)
		}
	}
	l.Shape = append([]int64{}, l.Shape...)
	if l.Chunks == nil {
		l.Chunks = make([]int64, len(l.Shape))
		for d, n := range l.Shape {
			l.Chunks[d] = max(n, 1)
		}
	}
	rank := len(l.Shape)
	if len(l.Chunks) != rank || len(l.objectShape()) != rank || l.Lengths != nil && len(l.Lengths) != rank {
		return errors.New("shape, chunks and shards differ in rank")
	}
	order := make([]int, rank)
	for d, n := range l.objectShape() {
		if l.Chunks[d] < 1 || n < 1 || n%l.Chunks[d] != 0 {
			return fmt.Errorf("chunks %v do not tile %v", l.Chunks, l.objectShape())
		}
		order[d] = d
	}
	if l.Transpose != nil && !slices.Equal(slices.Sorted(slices.Values(l.Transpose)), order) {
		return fmt.Errorf("%v is no order of %d dimensions", l.Transpose, rank)
	}
	slices.Reverse(order)
	switch {
	case !slices.Contains([]int{0, 2, 3}, l.Format):
		return fmt.Errorf("unknown format %d", l.Format)
	case !slices.Contains([]string{"", "zstd", "gzip", "blosc"}, l.Codec):
		return fmt.Errorf("unknown codec %q", l.Codec)
	case l.Format == 2 && (l.Shards != nil || l.Lengths != nil):
		return errors.New("format 2 has no shards and no rectilinear grids")
	case l.Format == 2 && l.Transpose != nil && !slices.Equal(l.Transpose, order):
		return errors.New("format 2 can only reverse the dimensions")
	}
	return nil
}

func (l *layout) isText() bool { return l.Type == "string" }

// itemSize is the width that Blosc shuffles by.
func (l *layout) itemSize() int {
	if l.isText() {
		return 1
	}
	return int(l.cell.Size())
}

func product(shape []int64) int64 {
	n := int64(1)
	for _, length := range shape {
		n *= length
	}
	return n
}

// divide returns the shape of the grid of blocks that covers shape.
func divide(shape, block []int64) []int64 {
	grid := make([]int64, len(shape))
	for d := range shape {
		grid[d] = (shape[d] + block[d] - 1) / block[d]
	}
	return grid
}

// positions yields each position in shape, in C order, in one reused slice.
func positions(shape []int64) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		at := make([]int64, len(shape))
		for range product(shape) {
			if !yield(at) {
				return
			}
			for d := len(at) - 1; d >= 0; d-- {
				if at[d]++; at[d] < shape[d] {
					break
				}
				at[d] = 0
			}
		}
	}
}
