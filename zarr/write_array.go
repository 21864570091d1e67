package zarr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/zarr/internal/blosc"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// An ArraySpec describes an array to be written.
type ArraySpec struct {
	// Type is that of the cells. String and Bytes are stored with variable length.
	Type DataType
	// Shape has the length of each dimension, and is empty for a single cell.
	Shape []int64
	// ChunkShape is the shape of a chunk, which must be under 2 GiB. If it is
	// nil, the first dimensions are cut until a chunk is at most 4 MiB.
	ChunkShape []int64
	// Dims has a name, or "", for each dimension. It may be nil, but xarray needs names.
	Dims []string
	// Fill is what the cells of a chunk hold that is not written: a bool, a
	// number of any Go type that suits Type, a string or a []byte. Nil is zero,
	// false or empty. It marks no value as missing; the attribute _FillValue does.
	Fill any
	// Attrs are as for [Writer.AddGroup].
	Attrs map[string]any
}

// An ArrayWriter takes the chunks of one array, in any order and from many goroutines.
type ArrayWriter struct {
	w                  *Writer
	node               *newNode
	path               string
	cellType           DataType
	shape, chunk, grid []int64
	cells              int // in a chunk
	fill               []byte

	mu      sync.Mutex
	written map[int64]uint64 // a bit for each chunk
}

const (
	defaultChunkBytes = 4 << 20
	textCellBytes     = 16 // what a text is taken to need, before there is one
)

// AddArray adds an array, whose path is as for [Writer.AddGroup]. An array at the root is the whole store.
func (w *Writer) AddArray(path string, spec ArraySpec) (*ArrayWriter, error) {
	a, err := newArrayWriter(w, path, spec)
	if err == nil {
		err = w.add(path, a.node, spec.Attrs)
	}
	if err != nil {
		return nil, nodeError("array", path, err)
	}
	return a, nil
}

func newArrayWriter(w *Writer, path string, spec ArraySpec) (*ArrayWriter, error) {
	dataType, stored, err := dataTypeJSON(spec.Type)
	if err != nil {
		return nil, err
	}
	fill, err := fillJSON(spec.Type.Kind, spec.Fill)
	if err != nil {
		return nil, err
	}
	a := &ArrayWriter{w: w, path: path, cellType: spec.Type, written: map[int64]uint64{}}
	if a.fill, err = stored.Fill(fill, false); err != nil {
		return nil, err
	}
	if err := a.setShapes(spec); err != nil {
		return nil, err
	}
	spec.Shape, spec.ChunkShape = a.shape, a.chunk
	a.node = &newNode{array: arrayJSON(spec, dataType, fill)}
	return a, nil
}

func (a *ArrayWriter) setShapes(spec ArraySpec) error {
	rank, size := len(spec.Shape), int64(cmp.Or(spec.Type.Size, textCellBytes))
	if err := checkShape(spec.Shape); err != nil {
		return err
	}
	a.shape, a.chunk = append([]int64{}, spec.Shape...), append([]int64{}, spec.ChunkShape...)
	if spec.ChunkShape == nil {
		a.chunk = defaultChunk(a.shape, defaultChunkBytes/size)
	}
	switch most := newConfig(nil).limits.Rank; {
	case rank > most:
		return fmt.Errorf("a rank of %d is %w of %d", rank, ErrTooLarge, most)
	case spec.Dims != nil && len(spec.Dims) != rank:
		return fmt.Errorf("ArraySpec.Dims has %d names for %d dimensions", len(spec.Dims), rank)
	case len(a.chunk) != rank || rank > 0 && slices.Min(a.chunk) < 1:
		return errors.New("ArraySpec.ChunkShape needs a positive length for each dimension")
	}
	cells, ok := codec.Product(a.chunk, blosc.MaxEncode/size)
	if !ok {
		return fmt.Errorf("a chunk of shape %v is %w of 2 GiB", a.chunk, ErrTooLarge)
	}
	a.cells = int(cells)
	for i, n := range a.shape {
		a.grid = append(a.grid, (n+a.chunk[i]-1)/a.chunk[i])
	}
	return nil
}

// defaultChunk keeps the last dimensions whole, and cuts the first that does not fit into even parts.
func defaultChunk(shape []int64, cells int64) []int64 {
	chunk := make([]int64, len(shape))
	for i, n := range slices.Backward(shape) {
		parts := max(n-1, 0)/cells + 1
		chunk[i] = max(n-1, 0)/parts + 1
		cells /= chunk[i]
	}
	return chunk
}

// ChunkShape returns the shape of a chunk.
func (a *ArrayWriter) ChunkShape() []int64 { return slices.Clone(a.chunk) }

// Fill returns the fill value as one cell for [ArrayWriter.WriteChunk], or as the bytes of a string.
func (a *ArrayWriter) Fill() []byte { return slices.Clone(a.fill) }

// SetAttr sets an attribute, such as one that depends on the cells, at any time before [Writer.Commit].
func (a *ArrayWriter) SetAttr(name string, value any) error {
	a.w.mu.Lock()
	defer a.w.mu.Unlock()
	err := fs.ErrClosed
	if !a.w.closed {
		err = a.node.setAttr(name, value)
	}
	if err != nil {
		return nodeError("array", a.path, err)
	}
	return nil
}
