package bench

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
)

func formatsCheck(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// formatsMeta describes 256 by 256 float32 in one chunk. Members in changes replace those before.
func formatsMeta(changes string) string {
	return `{"zarr_format":2,"shape":[256,256],"chunks":[256,256],"dtype":"<f4","fill_value":0,"order":"C",` + changes + "}"
}

func formatsArray(b *testing.B, changes string, chunk []byte) *zarr.Array {
	store := memstore.New()
	store.Local = true
	store.Set(".zarray", []byte(formatsMeta(changes)))
	store.Set("0.0", chunk)
	node, err := zarr.Open(b.Context(), store, "")
	formatsCheck(b, err)
	return node.Array
}

// formatsRun fetches and reads an array's only chunk in each iteration.
func formatsRun(b *testing.B, a *zarr.Array, size int, read func(*zarr.Chunk) error) {
	reqs := []zarr.ChunkRequest{{Index: []int64{0, 0}}}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		chunks, err := a.Fetch(b.Context(), reqs)
		if err == nil {
			err = read(chunks[0])
			chunks[0].Release()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

// formatsField returns a smooth field with some noise, as bz2 and decoded. Go has no encoder for bz2.
func formatsField(b *testing.B) (bz2, plain []byte) {
	archive, err := zip.OpenReader("../zarr/testdata/fixtures.zip")
	formatsCheck(b, err)
	defer archive.Close()
	bz2, err = fs.ReadFile(archive, "bench/field/0.0")
	formatsCheck(b, err)
	values, err := formatsArray(b, `"compressor":{"id":"bz2"}`, bz2).Read(b.Context(), nil, nil)
	formatsCheck(b, err)
	plain, err = binary.Append(nil, binary.LittleEndian, values)
	formatsCheck(b, err)
	return bz2, plain
}

func formatsFletcher(data []byte) uint32 {
	var low, high uint32
	for word := range slices.Chunk(data, 2) {
		low = (low + uint32(binary.BigEndian.Uint16(word))) % 0xffff
		high = (high + low) % 0xffff
	}
	return high<<16 | low
}

// BenchmarkFormatsDecode decodes a whole chunk from memory, with each codec but
// Blosc. Bytes are those that come out.
func BenchmarkFormatsDecode(b *testing.B) {
	bz2, plain := formatsField(b)
	stream := func(open func(io.Writer) (io.WriteCloser, error)) []byte {
		var out bytes.Buffer
		w, err := open(&out)
		formatsCheck(b, err)
		_, err = w.Write(plain)
		formatsCheck(b, err)
		formatsCheck(b, w.Close())
		return out.Bytes()
	}
	word := func(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
	block := make([]byte, lz4.CompressBlockBound(len(plain)))
	n, err := lz4.CompressBlock(plain, block, nil)
	formatsCheck(b, err)

	// Any bytes are valid input to a filter, and cost it the same.
	half := plain[:len(plain)/2]
	for _, c := range []struct {
		name, meta string
		stored     []byte
	}{
		{"bytes", `"compressor":null`, plain},
		{"big-endian", `"dtype":">f4"`, plain},
		{"transpose", `"order":"F"`, plain},
		{"zstd", "", stream(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderCRC(false)) })},
		{"gzip", "", stream(func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })},
		{"zlib", "", stream(func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil })},
		{"lzma", "", stream(func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) })},
		{"lz4", "", slices.Concat(word(uint32(len(plain))), block[:n])},
		{"bz2", "", bz2},
		{"crc32", "", slices.Concat(word(crc32.ChecksumIEEE(plain)), plain)},
		{"crc32c", "", slices.Concat(plain, word(crc32.Checksum(plain, crc32.MakeTable(crc32.Castagnoli))))},
		{"adler32", "", slices.Concat(word(adler32.Checksum(plain)), plain)},
		{"fletcher32", "", slices.Concat(plain, word(formatsFletcher(plain)))},
		{"shuffle", "", plain},
		{"bitround", "", plain},
		{"delta", `"dtype":"<i4","filters":[{"id":"delta","dtype":"<i4","astype":"<i2"}]`, half},
		{"fixedscaleoffset", `"filters":[{"id":"fixedscaleoffset","offset":280,"scale":100,"dtype":"<f4","astype":"<i2"}]`, half},
		{"quantize", `"dtype":"<f8","filters":[{"id":"quantize","digits":2,"dtype":"<f8","astype":"<f4"}]`, plain},
		{"astype", `"filters":[{"id":"astype","decode_dtype":"<f4","encode_dtype":"<i2"}]`, half},
		{"packbits", `"dtype":"|b1","filters":[{"id":"packbits"}]`, slices.Concat([]byte{0}, plain[:256*256/8])},
	} {
		b.Run(c.name, func(b *testing.B) {
			if c.meta == "" {
				c.meta = `"compressor":{"id":"` + c.name + `"}`
			}
			a := formatsArray(b, c.meta, c.stored)
			dst := make([]byte, 256*256*a.DataType().Size)
			formatsRun(b, a, len(dst), func(c *zarr.Chunk) error { return c.Read(dst, nil) })
		})
	}
	b.Run("vlen-utf8", func(b *testing.B) {
		dst := make([]string, 256*256)
		stored := word(uint32(len(dst)))
		for i := range dst {
			stored = fmt.Appendf(append(stored, word(13)...), "station %05d", i)
		}
		a := formatsArray(b, `"dtype":"|O","filters":[{"id":"vlen-utf8"}]`, stored)
		formatsRun(b, a, 13*len(dst), func(c *zarr.Chunk) error { return c.ReadStrings(dst, nil) })
	})
}

// BenchmarkFormatsOpen opens a group in a folder, and all its arrays.
func BenchmarkFormatsOpen(b *testing.B) {
	for _, n := range []int{4, 1000, 10_000} {
		b.Run(fmt.Sprint(n, " arrays"), func(b *testing.B) {
			dir := b.TempDir()
			write := func(key, text string) {
				path := filepath.Join(dir, key)
				formatsCheck(b, os.MkdirAll(filepath.Dir(path), 0o777))
				formatsCheck(b, os.WriteFile(path, []byte(text), 0o666))
			}
			var entries []string
			add := func(key, text string) {
				write(key, text)
				entries = append(entries, fmt.Sprintf("%q:%s", key, text))
			}
			add(".zgroup", `{"zarr_format":2}`)
			for i := range n {
				add(fmt.Sprint("a", i, "/.zarray"), formatsMeta(`"compressor":{"id":"blosc","cname":"lz4","clevel":5,"shuffle":1}`))
				add(fmt.Sprint("a", i, "/.zattrs"), `{"_ARRAY_DIMENSIONS":["y","x"],"units":"K"}`)
			}
			write(".zmetadata", `{"zarr_consolidated_format":1,"metadata":{`+strings.Join(entries, ",")+"}}")
			store, err := zarr.OpenStore(b.Context(), dir)
			formatsCheck(b, err)
			run := func(name string, opts ...zarr.Option) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						root, err := zarr.Open(b.Context(), store, "", opts...)
						formatsCheck(b, err)
						members, err := root.Group.Members(b.Context())
						if err != nil || len(members) != n || members[0].Array == nil {
							b.Fatalf("%d members, error %v", len(members), err)
						}
					}
				})
			}
			run("consolidated")
			run("plain", zarr.WithoutConsolidated())
		})
	}
}
