package zarr

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/zarrq/zarrq/zarr/internal/codec"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// An Array is an n-dimensional array that is stored in chunks. Its metadata is
// as it was when it was opened; its chunks are read as they are at each call.
// It is safe for concurrent use. The slices that it returns are the caller's.
type Array struct {
	h      *hierarchy
	path   string
	format int
	attrs  map[string]any
	dims   []string
	shape  []int64
	keys   keyEncoding

	// Outer decodes a stored object and inner a chunk. They are one if there are no shards.
	outer, inner *codec.Pipeline
	warnings     []string

	grid *rectilinear // nil if the metadata has a regular one
	// irregular has the edges of the stored objects, if their lengths differ within the shape.
	irregular []Edges
	// padded is the largest chunk's pipeline, in the copy that [Array.at] makes for a smaller one.
	padded *codec.Pipeline

	field    *dtype.Field    // what this view takes of each stored cell, or nil
	encoding *dtype.Encoding // of text, or nil

	cat    *catalog // that lists the array, or nil
	parent *Group   // from which it was reached, or nil

	fill    []byte // as dtype.Type.Fill gives it
	fillSet bool
	fillErr error // the fill value makes no sense, which matters only to absent chunks

	seen *observations
}

// observations is what an array has learned from its chunks.
type observations struct {
	blockSize, storedSize atomic.Int64 // of the last Blosc frame
	unpinnable            atomic.Bool  // the store gives no version or no size
	flatKeys              atomic.Bool  // a key with the default separator exists
}

// Path returns the array's path in the store, with no slash at either end.
func (a *Array) Path() string { return a.path }

// Format returns the version of Zarr that the array is stored in: 2 or 3.
func (a *Array) Format() int { return a.format }

// Shape returns the length of each dimension. Their product fits an int64.
func (a *Array) Shape() []int64 { return slices.Clone(a.shape) }

// ChunkShape returns the shape of the smallest chunks that can be read on
// their own: the innermost ones, if the array is sharded. Where chunks differ
// in shape, it has the greatest length along each dimension: see [Array.ChunkEdges].
func (a *Array) ChunkShape() []int64 { return convertInts[int64](a.inner.Shape) }

// ShardShape returns the shape of a stored object, or nil if each chunk is one.
// A shard that other codecs wrap must be decoded whole, and counts as one chunk.
// Where shards differ in shape, it has the greatest lengths: see [Array.ShardEdges].
func (a *Array) ShardShape() []int64 {
	if a.outer.Shard == nil {
		return nil
	}
	return convertInts[int64](a.outer.Shape)
}

// DataType returns the type of the cells.
func (a *Array) DataType() DataType { return dataTypeOf(a.cellType()) }

// Warnings tells, in sentences for people, where the metadata can be meant in
// several ways that give different cells, and which way is taken.
func (a *Array) Warnings() []string { return slices.Clone(a.warnings) }

// Codecs names the codecs in the order of encoding, for people to read.
func (a *Array) Codecs() []string { return slices.Clone(a.outer.Names) }

// Attrs returns the array's attributes, which must not be modified, or nil if
// it has none. Values are nil, bool, string, json.Number, []any and
// map[string]any; a bare NaN or Infinity is a float64.
func (a *Array) Attrs() map[string]any { return a.attrs }

// Dims returns the names of the dimensions, from the first there is of
// dimension_names, _ARRAY_DIMENSIONS, NCZarr's references, and OME-Zarr's axes
// in a group above. It is nil if none has a name; otherwise one with no name is "".
func (a *Array) Dims() []string { return slices.Clone(a.dims) }

// Fill returns what each cell of an absent chunk holds, as [Chunk.Read] gives
// a cell, or as the bytes of what [Chunk.ReadStrings] gives. If the metadata
// has null, set is false and the value is zero or empty. Set is false too for a
// value that the type cannot hold, and then reading an absent chunk is an error.
func (a *Array) Fill() (value []byte, set bool) {
	t := a.cellType()
	if t.Numeric() || t.Kind == dtype.Raw || t.Kind == dtype.Record {
		value = make([]byte, max(t.Size, dataTypeOf(t).Size))
		if copy(value, a.cellFill()); t.Brain {
			widenBrains(value)
		}
		return value, a.fillSet
	}
	fill := a.cellFill()
	if a.encoding != nil {
		fill = append(slices.Clone(fill), make([]byte, min(t.Size-len(fill), 3))...) // completes the last code unit
	}
	value, err := a.AppendText([]byte{}, fill)
	return value, a.fillSet && err == nil
}

// Signature returns a text that differs between two arrays whenever the same
// stored objects would give other cells. It covers the data type, the shapes of
// chunks and shards, the codecs, the keys and the fill value, but not the shape or
// the attributes, nor how the metadata spells them. It is for comparing, not for parsing.
//
// Of a rectilinear grid it covers the chunks that the shape reaches. After such an
// array has grown, [Array.WithShape] with the old shape gives the old signature.
func (a *Array) Signature() string {
	var edges []byte
	for _, e := range a.irregular {
		edges = fmt.Appendf(edges, " edges(%v %v)", e.before, e.last)
	}
	return fmt.Sprintf("%s keys(%t %c) fill(%x %t %t)%s%s", a.outer.Signature(), a.keys.prefixed, a.keys.separator, a.fill, a.fillSet, a.fillErr == nil, edges, a.viewSignature())
}

// WithShape returns the same array with another shape of the same rank, as if
// it had been resized and no chunk had been touched. A rectilinear grid must
// cover the shape, and the greatest lengths of its chunks are those within it.
func (a *Array) WithShape(shape []int64) (*Array, error) {
	if len(shape) != len(a.shape) {
		return nil, a.fail(fmt.Errorf("shape %v does not have %d dimensions", shape, len(a.shape)))
	}
	if err := checkShape(shape); err != nil {
		return nil, a.fail(err)
	}
	other := *a
	if other.shape = slices.Clone(shape); a.grid != nil {
		if err := other.fitGrid(); err != nil {
			return nil, a.fail(err)
		}
	}
	return &other, nil
}

// maxCells leaves room to add a chunk's length to any position.
const maxCells = math.MaxInt64 / 2

func checkShape(shape []int64) error {
	cells := int64(1)
	for _, n := range shape {
		if n < 0 {
			return fmt.Errorf("shape %v has a negative length", shape)
		}
		if n > maxCells/cells {
			return fmt.Errorf("shape %v is %w of %d cells", shape, ErrTooLarge, int64(maxCells))
		}
		cells *= max(n, 1)
	}
	return nil
}

func (a *Array) checkIndex(index []int64) error {
	ok := len(index) == len(a.shape)
	for i := 0; ok && i < len(index); i++ {
		ok = 0 <= index[i] && index[i] < a.chunksAlong(i)
	}
	if !ok {
		return a.fail(fmt.Errorf("there is no chunk %v in shape %v with chunks of %v", slices.Clone(index), a.shape, a.inner.Shape))
	}
	return nil
}

// RequiresChunks reports whether an absent chunk is an error, as under [WithRequiredChunks].
func (a *Array) RequiresChunks() bool { return a.h.requireChunks }

// absentValue returns the fill value for an absent chunk.
func (a *Array) absentValue() ([]byte, error) {
	switch {
	case a.h.requireChunks:
		return nil, ErrAbsentChunk
	case a.fillErr != nil:
		return nil, fmt.Errorf("the chunk is absent, and %w", a.fillErr)
	}
	return a.fill, nil
}

var kinds = map[dtype.Kind]Kind{
	dtype.Bool: Bool, dtype.Int: Int, dtype.Uint: Uint, dtype.Float: Float, dtype.Complex: Complex,
	dtype.DateTime: DateTime, dtype.TimeDelta: TimeDelta,
	dtype.Chars: String, dtype.Runes: String, dtype.VarText: String, dtype.Raw: Bytes, dtype.VarBytes: Bytes,
	dtype.Record: Record,
}

func dataTypeOf(t dtype.Type) DataType {
	if !t.Numeric() {
		return DataType{Kind: kinds[t.Kind]}
	}
	if t.Brain {
		t.Size = 4
	}
	return DataType{Kind: kinds[t.Kind], Size: t.Size, Unit: t.Unit, Scale: t.Scale}
}

func convertInts[To, From int | int64](values []From) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}
