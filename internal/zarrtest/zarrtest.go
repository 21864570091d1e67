// Package zarrtest writes small Zarr stores for tests and benchmarks.
//
// It shares no code with the reader, so that a mistake in one does not hide a
// mistake in the other. Whatever goes wrong fails the test at once.
//
// A chunk's index is always its position in the grid of innermost chunks.
package zarrtest

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A Sink takes the keys of a store.
type Sink interface {
	// Set stores data under key, and may keep data.
	Set(key string, data []byte)
	// Delete removes key if it exists.
	Delete(key string)
}

// An Array describes an array and holds its values.
type Array struct {
	// Name is the path within the store. Groups on the way are created. If it
	// is empty, the store itself is the array.
	Name string
	// Dims names the dimensions. If it is nil, they have no names.
	Dims []string
	// Shape defaults to the length of Values if Dims has one name, and is
	// otherwise that of a scalar. Chunks, the innermost chunk shape, defaults
	// to Shape. Shards, if not nil, is a multiple of Chunks (format 3 only).
	Shape, Chunks, Shards []int64
	// Lengths, if not nil, makes the grid rectilinear (format 3 only). It lists for each
	// dimension the lengths of the stored objects, which replace those of Shards or, if
	// that is nil, of Chunks. They may reach beyond Shape. A nil list leaves a dimension regular.
	Lengths [][]int64
	// Values is a slice of a sized number type, bool or string, in C order.
	// If it is nil, only metadata is written.
	Values any
	// Type is the data type as format 3 names it, such as "int16" or "string",
	// and defaults to that of Values. It may also be "float16" for []uint16,
	// and "datetime64[UNIT]" or "timedelta64[UNIT]" for []int64.
	Type string
	// Attrs are the attributes. NaN and infinities are written bare, and a
	// float32 with all the digits of its float64 value, as Python does both.
	Attrs map[string]any
	// Fill is the fill value, converted to the type of Values. If it is nil,
	// it is zero in format 3 and null in format 2.
	Fill any
	// Format is 2 or 3. Zero means 3.
	Format int
	// Codec is "" (none), "zstd", "gzip" or "blosc" (LZ4, byte shuffle).
	Codec string
	// BlockSize is the size of a Blosc block in bytes, by default 256 KiB.
	BlockSize int
	// Transpose is the order of the dimensions within a stored chunk. Format 2
	// can only reverse them.
	Transpose []int
	// OmitFill leaves out chunks that hold only the fill value, and shards
	// that hold only such chunks.
	OmitFill bool
}

// Write writes the arrays with all their chunks, and the groups above them.
func Write(tb testing.TB, sink Sink, arrays ...Array) {
	tb.Helper()
	WriteMetadata(tb, sink, arrays...)
	for _, a := range arrays {
		if a.Values == nil {
			continue
		}
		l := mustLayout(tb, a)
		for object := range positions(l.objectCounts()) {
			l.writeObject(tb, sink, object)
		}
	}
}

// WriteMetadata is [Write] without the chunks. A group takes the format of the
// first array below it. With no array, it writes an empty group of format 3.
func WriteMetadata(tb testing.TB, sink Sink, arrays ...Array) {
	tb.Helper()
	for key, doc := range documents(tb, arrays) {
		sink.Set(key, marshal(tb, doc))
	}
}

// WriteChunk writes again the one stored object that holds a chunk: the chunk
// itself, or its shard. With OmitFill that may delete the object.
func WriteChunk(tb testing.TB, sink Sink, a Array, index []int64) {
	tb.Helper()
	l := mustLayout(tb, a)
	if a.Values == nil || len(index) != len(l.Shape) {
		tb.Fatalf("zarrtest: array %q has no values for chunk %v", a.Name, index)
	}
	l.writeObject(tb, sink, a.objectOf(index))
}

// ChunkKey returns the key of the stored object that holds a chunk.
func ChunkKey(a Array, index []int64) string {
	return a.objectKey(a.objectOf(index))
}

// Consolidate writes consolidated metadata that lists these arrays, and the
// groups above them, at the root. In format 3 a later [Write] drops it.
func Consolidate(tb testing.TB, sink Sink, arrays ...Array) {
	tb.Helper()
	docs := documents(tb, arrays)
	root, isV3 := docs["zarr.json"]
	if !isV3 {
		sink.Set(".zmetadata", marshal(tb, object{"zarr_consolidated_format": 1, "metadata": docs}))
		return
	}
	nodes := object{}
	for key, doc := range docs {
		if name, ok := strings.CutSuffix(key, "/zarr.json"); ok {
			nodes[name] = doc
		}
	}
	root["consolidated_metadata"] = object{"kind": "inline", "must_understand": false, "metadata": nodes}
	sink.Set("zarr.json", marshal(tb, root))
}

func (a Array) objectOf(index []int64) []int64 {
	if a.Shards == nil || a.Chunks == nil {
		return index
	}
	object := make([]int64, len(index))
	for d, i := range index {
		object[d] = a.objectAt(d, i*a.Chunks[d])
	}
	return object
}

func (a Array) objectKey(object []int64) string {
	parts := make([]string, len(object))
	for d, i := range object {
		parts[d] = strconv.FormatInt(i, 10)
	}
	switch {
	case a.Format != 2:
		return path.Join(a.Name, "c", path.Join(parts...))
	case len(parts) == 0:
		return path.Join(a.Name, "0")
	}
	return path.Join(a.Name, strings.Join(parts, "."))
}

// Dir returns a sink that writes files below root, which it creates as needed.
func Dir(tb testing.TB, root string) Sink {
	return dir{tb, root}
}

type dir struct {
	tb   testing.TB
	root string
}

func (d dir) Set(key string, data []byte) {
	d.tb.Helper()
	file := filepath.Join(d.root, filepath.FromSlash(key))
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, data, 0o666)); err != nil {
		d.tb.Fatal(err)
	}
}

func (d dir) Delete(key string) {
	d.tb.Helper()
	if err := os.Remove(filepath.Join(d.root, filepath.FromSlash(key))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.tb.Fatal(err)
	}
}
