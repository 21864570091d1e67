// Package icetest writes Icechunk repositories for tests and benchmarks: those
// with virtual chunks, which Icechunk's WebAssembly build cannot write, and very large ones.
package icetest

import (
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/klauspost/compress/zstd"
)

// A Chunk is a reference. With neither Inline nor Location, it is to the native file that [ChunkKey] names.
type Chunk struct {
	Index          []uint32
	Inline         []byte
	Location       string
	File           int
	Offset, Length uint64
	ETag           string
	Modified       uint32
}

// A Repo gathers arrays for the one snapshot of a repository in version 2 of the format.
type Repo struct {
	// Put stores a file.
	Put func(key string, data []byte)
	// Dictionary, if set, compresses the locations of the manifests that are added.
	Dictionary []byte
	// Config is the repository's FlexBuffer.
	Config []byte

	nodes     []table
	manifests int
}

// A table maps the numbers of fields to their values. An id is an inline struct.
type (
	table map[int]any
	id    []byte
	pairs []uint32
)

func newID(kind byte, n, size int) id {
	return append(binary.BigEndian.AppendUint32(make([]byte, size-5), uint32(n)), kind)
}

func (i id) String() string {
	return base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding).EncodeToString(i)
}

// ChunkKey returns the key of a native file.
func ChunkKey(file int) string { return "chunks/" + newID(3, file, 12).String() }

// Add adds an array. Each call of manifest, from 0 to n-1, gives the chunks of one manifest, in order.
func (r *Repo) Add(name string, metadata []byte, n int, manifest func(i int) []Chunk) {
	node := newID(0, len(r.nodes), 8)
	var compressor *zstd.Encoder
	if r.Dictionary != nil {
		compressor = must(zstd.NewWriter(nil, zstd.WithEncoderDictRaw(0, r.Dictionary), zstd.WithEncoderConcurrency(1)))
	}
	covers := []table{}
	for i := range n {
		chunks := manifest(i)
		var extents pairs
		for _, at := range chunks[0].Index {
			extents = append(extents, at, at+1)
		}
		refs := make([]table, len(chunks))
		for j, c := range chunks {
			for d, at := range c.Index {
				extents[2*d], extents[2*d+1] = min(extents[2*d], at), max(extents[2*d+1], at+1)
			}
			refs[j] = c.table(compressor)
		}
		r.manifests++
		own := newID(2, r.manifests, 12)
		r.put("manifests/"+own.String(), 2, table{0: own, 1: []table{{0: node, 1: refs}}, 2: r.Dictionary})
		covers = append(covers, table{0: own, 1: extents})
	}
	r.nodes = append(r.nodes, table{0: node, 1: "/" + name, 2: metadata, 3: uint8(1), 4: table{0: pairs{}, 2: covers}})
}

func (c Chunk) table(compressor *zstd.Encoder) table {
	t := table{0: c.Index, 2: c.Offset, 3: c.Length, 6: c.ETag, 7: c.Modified}
	switch {
	case c.Inline != nil:
		t[1] = c.Inline
	case c.Location == "":
		t[4] = newID(3, c.File, 12)
	case compressor != nil:
		t[8] = compressor.EncodeAll([]byte(c.Location), nil)
	default:
		t[5] = c.Location
	}
	return t
}

// Commit writes the snapshot, as the branch main and as the given tags.
func (r *Repo) Commit(tags ...string) {
	snapshot, named := newID(1, 1, 12), []table{}
	for _, tag := range tags {
		named = append(named, table{0: tag})
	}
	r.put("snapshots/"+snapshot.String(), 1, table{0: snapshot, 2: r.nodes, 4: "test"})
	r.put("repo", 6, table{0: uint8(2), 1: named, 2: []table{{0: "main"}}, 4: []table{{0: snapshot, 1: ^uint32(0), 3: "test"}}, 9: r.Config})
}

var encoder = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest)))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// File returns a metadata file of a type, with the given contents.
func File(kind byte, contents []byte) []byte {
	return encoder.EncodeAll(contents, append(fmt.Appendf(nil, "ICE🧊CHUNK%-24s", "icetest"), 2, kind, 1))
}

func (r *Repo) put(key string, kind byte, root table) {
	b := flatbuffers.NewBuilder(1024)
	b.Finish(root.build(b))
	r.Put(key, File(kind, b.FinishedBytes()))
}

func (t table) build(b *flatbuffers.Builder) flatbuffers.UOffsetT {
	fields := slices.Sorted(maps.Keys(t))
	var offsets [16]flatbuffers.UOffsetT
	for _, field := range fields {
		offsets[field] = buildApart(b, t[field])
	}
	b.StartObject(fields[len(fields)-1] + 1)
	for _, field := range fields {
		switch v := t[field].(type) {
		case uint8:
			b.PrependUint8Slot(field, v, 0)
		case uint32:
			b.PrependUint32Slot(field, v, 0)
		case uint64:
			b.PrependUint64Slot(field, v, 0)
		case id:
			for _, c := range slices.Backward(v) {
				b.PrependByte(c)
			}
			b.Slot(field)
		default:
			b.PrependUOffsetTSlot(field, offsets[field], 0)
		}
	}
	return b.EndObject()
}

// buildApart writes a value that lies outside its table, and returns 0 for any other and for one that is left out.
func buildApart(b *flatbuffers.Builder, value any) flatbuffers.UOffsetT {
	numbers := func(list []uint32, n int) flatbuffers.UOffsetT {
		b.StartVector(4, len(list), 4)
		for _, x := range slices.Backward(list) {
			b.PrependUint32(x)
		}
		return b.EndVector(n)
	}
	switch v := value.(type) {
	case string:
		if v != "" {
			return b.CreateString(v)
		}
	case []byte:
		if v != nil {
			return b.CreateByteVector(v)
		}
	case []uint32:
		return numbers(v, len(v))
	case pairs:
		return numbers(v, len(v)/2)
	case table:
		return v.build(b)
	case []table:
		items := make([]flatbuffers.UOffsetT, len(v))
		for i := range v {
			items[i] = v[i].build(b)
		}
		return b.CreateVectorOfTables(items)
	}
	return 0
}

// Bytes returns the metadata of an array of uncompressed bytes, with the dimensions "t" and "x" and a chunk for each t.
func Bytes(chunks, length int) []byte {
	return fmt.Appendf(nil, `{"zarr_format":3,"node_type":"array","shape":[%d,%d],"data_type":"uint8","fill_value":0,"dimension_names":["t","x"],
		"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[1,%[2]d]}},"chunk_key_encoding":{"name":"default"},"codecs":[{"name":"bytes"}]}`, chunks, length)
}
