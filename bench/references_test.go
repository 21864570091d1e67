package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/icetest"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

// referencesPerFile is fsspec's default for Parquet.
const referencesPerFile = 10_000

func referencesCheck(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// referencesQuery opens a store, and reads the cells of "v" that pass a filter.
func referencesQuery(b *testing.B, store zarr.Store, where string, wantRows int64, opts ...reader.Option) {
	ds, err := reader.OpenStore(b.Context(), store, append(opts, reader.WithCache(0), reader.WithParquetReferences(parquetrefs.Decode))...)
	referencesCheck(b, err)
	defer ds.Close()
	expr, err := filter.Parse(where)
	referencesCheck(b, err)
	rows, err := ds.Scan(b.Context(), reader.Query{Select: []string{"v"}, Where: expr})
	referencesCheck(b, err)
	defer rows.Release()
	for rows.Next() {
		wantRows -= rows.RecordBatch().NumRows()
	}
	if rows.Err() != nil || wantRows != 0 {
		b.Fatalf("%d rows are missing: %v", wantRows, rows.Err())
	}
}

// sameChunks returns an array of n chunks of 1 KiB, with a stored axis "x", as a consolidated store and as a repository.
func sameChunks(n int) (plain, repository *memstore.Store) {
	const size = 1 << 10
	axis := strings.NewReplacer("[1,", "[", `"t",`, "").Replace(string(icetest.Bytes(1, size)))
	plain, repository = memstore.New(), memstore.New()
	plain.Set("zarr.json", fmt.Appendf(nil, `{"zarr_format":3,"node_type":"group","consolidated_metadata":{"kind":"inline","metadata":{"v":%s,"x":%s}}}`, icetest.Bytes(n, size), axis))
	put := func(key string, file int, data []byte, index ...uint32) icetest.Chunk {
		plain.Set(key, data)
		repository.Set(icetest.ChunkKey(file), data)
		return icetest.Chunk{Index: index, File: file, Length: size}
	}
	repo := icetest.Repo{Put: repository.Set}
	repo.Add("v", icetest.Bytes(n, size), 1, func(int) (chunks []icetest.Chunk) {
		for t := range n {
			chunks = append(chunks, put(fmt.Sprintf("v/c/%d/0", t), t, make([]byte, size), uint32(t), 0))
		}
		return chunks
	})
	repo.Add("x", []byte(axis), 1, func(int) []icetest.Chunk { return []icetest.Chunk{put("x/c/0", n, append(make([]byte, size-1), 1), 0)} })
	repo.Commit()
	return plain, repository
}

// BenchmarkRepository adds 30 ms to each request, and includes opening. It reports the round trips
// one after another, those of a plain store with the same chunks, and the ratio of the times.
func BenchmarkRepository(b *testing.B) {
	for _, c := range []struct {
		name, where string
		chunks      int
		rows        int64
	}{
		{"point", "t = 500 AND x = 1", 1000, 1}, {"scan-1000", "t >= 0", 1000, 1000 << 10}, {"scan-10000", "t >= 0", 10_000, 10_000 << 10},
	} {
		b.Run(c.name, func(b *testing.B) {
			plain, repository := sameChunks(c.chunks)
			var rounds, seconds [2]float64
			for b.Loop() {
				for i, files := range []*memstore.Store{plain, repository} {
					spy, start := faultstore.New(files), time.Now()
					spy.SetLatency(30 * time.Millisecond)
					referencesQuery(b, spy, c.where, c.rows)
					rounds[i], seconds[i] = float64(spy.Rounds()), seconds[i]+time.Since(start).Seconds()
				}
			}
			b.ReportMetric(rounds[1], "round-trips")
			b.ReportMetric(rounds[0], "plain-round-trips")
			b.ReportMetric(seconds[1]/seconds[0], "x-plain-time")
		})
	}
}

// referenceAt returns the target and offset of chunk t: a thousand chunks to a file, at uneven steps.
func referenceAt(t int) (string, int64) {
	return fmt.Sprintf("mem://archive/reanalysis/single-levels/2m_temperature/part-%06d.nc", t/1000), int64(t%1000)*4096 + rand.New(rand.NewPCG(1, uint64(t))).Int64N(4000)
}

func splitManifests(_ *testing.B, n int) *memstore.Store {
	store := memstore.New()
	repo := icetest.Repo{Put: store.Set}
	repo.Add("v", icetest.Bytes(n, 16), n/referencesPerFile, func(i int) []icetest.Chunk {
		count := referencesPerFile
		if i > 0 {
			count = 2 // the query never reads it, and its first and last chunk give it the same extent
		}
		chunks := make([]icetest.Chunk, count)
		for j := range chunks {
			t := i*referencesPerFile + j*(referencesPerFile-1)/(count-1)
			target, offset := referenceAt(t)
			chunks[j] = icetest.Chunk{Index: []uint32{uint32(t), 0}, Location: target, Offset: uint64(offset), Length: 16}
		}
		return chunks
	})
	repo.Commit()
	return store
}

func arrayV2(n int) string {
	return fmt.Sprintf(`"v/.zattrs": {"_ARRAY_DIMENSIONS": ["t", "x"]},
		"v/.zarray": {"zarr_format": 2, "shape": [%d, 16], "chunks": [1, 16], "dtype": "|u1", "fill_value": null, "order": "C", "compressor": null, "filters": null}`, n)
}

// parquetFolder stores the same file under each name.
func parquetFolder(b *testing.B, n int) *memstore.Store {
	paths, numbers := make([]parquet.ByteArray, referencesPerFile), [2][]int64{}
	for t := range paths {
		target, offset := referenceAt(t)
		paths[t], numbers[0], numbers[1] = []byte(target), append(numbers[0], offset), append(numbers[1], 16)
	}
	required := parquet.Repetitions.Required
	columns := schema.FieldList{schema.NewByteArrayNode("path", required, -1), schema.NewInt64Node("offset", required, -1), schema.NewInt64Node("size", required, -1)}
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, schema.MustGroup(schema.NewGroupNode("schema", required, columns, -1)),
		file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd))))
	group, err := w.AppendRowGroupChecked()
	referencesCheck(b, err)
	for i := range columns {
		column, err := group.NextColumn()
		referencesCheck(b, err)
		if i == 0 {
			_, err = column.(*file.ByteArrayColumnChunkWriter).WriteBatch(paths, nil, nil)
		} else {
			_, err = column.(*file.Int64ColumnChunkWriter).WriteBatch(numbers[i-1], nil, nil)
		}
		referencesCheck(b, err)
	}
	referencesCheck(b, errors.Join(group.Close(), w.Close()))
	store := memstore.New()
	store.Set(".zmetadata", fmt.Appendf(nil, `{"record_size": %d, "metadata": {%s}}`, referencesPerFile, arrayV2(n)))
	for i := range n / referencesPerFile {
		store.Set(fmt.Sprintf("v/refs.%d.parq", i), out.Bytes())
	}
	return store
}

// BenchmarkManyReferences opens a store in memory and reads one cell, among ten thousand references and among ten million.
func BenchmarkManyReferences(b *testing.B) {
	archive := memstore.New()
	archive.Set("reanalysis/single-levels/2m_temperature/part-000005.nc", make([]byte, 4<<20))
	opener := reader.WithOpener(func(context.Context, string) (zarr.Store, error) { return archive, nil })
	for i, write := range []func(*testing.B, int) *memstore.Store{splitManifests, parquetFolder} {
		for _, n := range []int{10_000, 10_000_000} {
			b.Run(fmt.Sprint([]string{"manifests-", "parquet-"}[i], n), func(b *testing.B) {
				spy := faultstore.New(write(b, n))
				b.ReportAllocs()
				for b.Loop() {
					spy.Reset()
					referencesQuery(b, spy, "t = 5500 AND x = 3", 1, opener, reader.WithAllow("mem://archive"))
				}
				b.ReportMetric(float64(spy.Bytes(nil)), "bytes-read")
			})
		}
	}
}

// BenchmarkJSONReferences opens a file of a million references. All that it allocates bounds its memory.
func BenchmarkJSONReferences(b *testing.B) {
	const n = 1_000_000
	for _, perFile := range []int{1000, 1} {
		b.Run(fmt.Sprint(n/perFile, "-targets"), func(b *testing.B) {
			name := filepath.Join(b.TempDir(), "references.json")
			f, err := os.Create(name)
			referencesCheck(b, err)
			w := bufio.NewWriter(f)
			fmt.Fprintf(w, `{"version": 1, "refs": {%s`, arrayV2(n))
			for t := range n {
				target, _ := referenceAt(t * (1000 / perFile))
				fmt.Fprintf(w, `, "v/%d.0": [%q, %d, 16]`, t, target, t%perFile*4096)
			}
			fmt.Fprint(w, "}}")
			referencesCheck(b, errors.Join(w.Flush(), f.Close()))
			var before, after runtime.MemStats
			for b.Loop() {
				runtime.ReadMemStats(&before)
				ds, err := reader.Open(b.Context(), name)
				referencesCheck(b, err)
				runtime.ReadMemStats(&after)
				referencesCheck(b, ds.Close())
			}
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/(1<<20), "MiB-allocated")
		})
	}
}
