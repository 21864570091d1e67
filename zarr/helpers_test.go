package zarr_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pierrec/lz4/v4"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr"
)

// files is the content of a store.
type files map[string]string

func (f files) store() *memstore.Store {
	s := memstore.New()
	for key, value := range f {
		s.Set(key, []byte(value))
	}
	return s
}

// watched returns a store that counts requests, and the one beneath it.
func (f files) watched(local bool) (*faultstore.Store, *memstore.Store) {
	s := f.store()
	s.Local = local
	return faultstore.New(s), s
}

// fixtures holds the stores that testdata/make_fixtures.py writes, by names such as "arrays/shard_end".
var fixtures = sync.OnceValue(func() map[string]files {
	archive, err := zip.OpenReader("testdata/fixtures.zip")
	if err != nil {
		panic(err)
	}
	defer archive.Close()
	all := map[string]files{}
	for _, f := range archive.File {
		r, err := f.Open()
		if err != nil {
			panic(err)
		}
		data, err := io.ReadAll(r)
		if err != nil {
			panic(err)
		}
		parts := strings.SplitN(f.Name, "/", 3)
		name := parts[0] + "/" + parts[1]
		if all[name] == nil {
			all[name] = files{}
		}
		all[name][parts[2]] = string(data)
	}
	return all
})

func fixtureNames(prefix string) []string {
	names := slices.Sorted(maps.Keys(fixtures()))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// chunkKeys returns the keys of a fixture's chunks.
func (f files) chunkKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(key string) bool {
		return strings.HasPrefix(key, "expected") || key == "zarr.json" || key[0] == '.'
	})
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got error %v, want one with %q", err, text)
		}
	}
}

func wantEqual(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.300s, want %.300s", what, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func openNode(t testing.TB, s zarr.Store, path string, opts ...zarr.Option) zarr.Node {
	t.Helper()
	node, err := zarr.Open(t.Context(), s, path, opts...)
	noError(t, err)
	return node
}

func openArray(t testing.TB, s zarr.Store, opts ...zarr.Option) *zarr.Array {
	t.Helper()
	return openNode(t, s, "", opts...).Array
}

func readAll(t testing.TB, a *zarr.Array) any {
	t.Helper()
	values, err := a.Read(t.Context(), nil, nil)
	noError(t, err)
	return values
}

// tryRead opens and reads an array.
func tryRead(t testing.TB, s zarr.Store, path string, opts ...zarr.Option) (any, error) {
	node, err := zarr.Open(t.Context(), s, path, opts...)
	if err != nil {
		return nil, err
	}
	return node.Array.Read(t.Context(), nil, nil)
}

// In v2 and v3, a later member replaces an earlier one of the same name.

func v2(changes string) string {
	return `{"zarr_format":2,"shape":[2],"chunks":[2],"dtype":"|u1","fill_value":0,"order":"C","compressor":null,"filters":null` + more(changes) + "}"
}

func v3(changes string) string {
	return `{"zarr_format":3,"node_type":"array","shape":[2],"data_type":"uint8","fill_value":0,"codecs":[{"name":"bytes"}],` +
		`"chunk_key_encoding":{"name":"default"},` + chunked("[2]") + more(changes) + "}"
}

const (
	groupV2 = `{"zarr_format":2}`
	groupV3 = `{"zarr_format":3,"node_type":"group"}`
)

func more(members string) string {
	if members == "" {
		return ""
	}
	return "," + members
}

func chunked(shape string) string {
	return `"chunk_grid":{"name":"regular","configuration":{"chunk_shape":` + shape + `}}`
}

func sharding(shape, codecs string) string {
	return `{"name":"sharding_indexed","configuration":{"chunk_shape":` + shape + `,"codecs":[` + codecs + `],"index_codecs":["bytes","crc32c"]}}`
}

// line returns the metadata of n int32 cells with a fill value of -1.
func line(n, chunk int, codecs string) string {
	return v3(fmt.Sprintf(`"shape":[%d],"data_type":"int32","fill_value":-1,%s,"codecs":[%s]`, n, chunked(fmt.Sprintf("[%d]", chunk)), codecs))
}

func counting(from, n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(from + i)
	}
	return values
}

// scrambled returns values that do not compress.
func scrambled(seed, n int) []int32 {
	values := counting(seed, n)
	for i, v := range values {
		x := uint64(v+1) * 0x9e3779b97f4a7c15
		values[i] = int32((x ^ x>>29) * 0xbf58476d1ce4e5b9 >> 32)
	}
	return values
}

func encode(values []int32) string { return string(pool.Bytes(values)) }

func castagnoli(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// shardOf lays out inner chunks, of which "" is absent, with gap unused bytes before each.
func shardOf(gap int, chunks ...string) string {
	var data, index []byte
	for _, chunk := range chunks {
		offset, length := uint64(math.MaxUint64), uint64(math.MaxUint64)
		if chunk != "" {
			data = append(data, make([]byte, gap)...)
			offset, length = uint64(len(data)), uint64(len(chunk))
			data = append(data, chunk...)
		}
		index = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(index, offset), length)
	}
	return string(data) + string(binary.LittleEndian.AppendUint32(index, castagnoli(index)))
}

// bloscOf returns an unshuffled LZ4 frame, with its blocks stored last to first if backwards is set.
func bloscOf(values []int32, block int, backwards bool) string {
	le, plain := binary.LittleEndian, pool.Bytes(values)
	blocks := slices.Collect(slices.Chunk(plain, block))
	frame := append([]byte{2, 1, 1<<5 | 1<<4, 4}, make([]byte, 12+4*len(blocks))...)
	for i := range blocks {
		if backwards {
			i = len(blocks) - 1 - i
		}
		stream := make([]byte, lz4.CompressBlockBound(block))
		n, _ := lz4.CompressBlock(blocks[i], stream, nil)
		if stream = stream[:n]; n == 0 || n >= len(blocks[i]) {
			stream = blocks[i]
		}
		le.PutUint32(frame[16+4*i:], uint32(len(frame)))
		frame = append(le.AppendUint32(frame, uint32(len(stream))), stream...)
	}
	le.PutUint32(frame[4:], uint32(len(plain)))
	le.PutUint32(frame[8:], uint32(block))
	le.PutUint32(frame[12:], uint32(len(frame)))
	return string(frame)
}

// cellsOf fetches and reads some cells of one chunk of a line.
func cellsOf(t testing.TB, a *zarr.Array, chunk int64, cells ...zarr.Run) ([]int32, error) {
	chunks, err := a.Fetch(t.Context(), []zarr.ChunkRequest{{Index: []int64{chunk}, Cells: cells}})
	if err != nil {
		return nil, err
	}
	defer chunks[0].Release()
	n := int(a.ChunkShape()[0])
	if cells != nil {
		n = 0
	}
	for _, run := range cells {
		n += run.Len
	}
	values := make([]int32, n)
	return values, chunks[0].Read(pool.Bytes(values), cells)
}

func wantCells(t testing.TB, a *zarr.Array, want []int32, chunk int64, cells ...zarr.Run) {
	t.Helper()
	got, err := cellsOf(t, a, chunk, cells...)
	noError(t, err)
	wantEqual(t, fmt.Sprint("chunk ", chunk, cells), got, want)
}

func requestsFor(chunks ...int64) []zarr.ChunkRequest {
	reqs := make([]zarr.ChunkRequest, len(chunks))
	for i, chunk := range chunks {
		reqs[i].Index = []int64{chunk}
	}
	return reqs
}

func releaseAll(chunks []*zarr.Chunk) {
	for _, c := range chunks {
		c.Release()
	}
}

// spell gives each cell of a result of Array.Read as text that is equal only for equal bits.
func spell(t testing.TB, values any) []string {
	cells := []string{}
	switch values := values.(type) {
	case []string:
		return values
	case [][]byte:
		for _, v := range values {
			cells = append(cells, string(v))
		}
		return cells
	}
	var b bytes.Buffer
	noError(t, binary.Write(&b, binary.LittleEndian, values))
	for cell := range slices.Chunk(b.Bytes(), int(reflect.TypeOf(values).Elem().Size())) {
		cells = append(cells, string(cell))
	}
	return cells
}
