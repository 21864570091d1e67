package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/benchtest"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func readerOpen(b *testing.B, store zarr.Store, opts ...reader.Option) *reader.Dataset {
	b.Helper()
	ds, err := reader.OpenStore(b.Context(), store, append([]reader.Option{reader.WithCache(0)}, opts...)...)
	if err != nil {
		b.Fatal(err)
	}
	return ds
}

func readerQuery(b *testing.B, selected, where string) reader.Query {
	b.Helper()
	expr, err := filter.Parse(where)
	if err != nil {
		b.Fatal(err)
	}
	return reader.Query{Select: []string{selected}, Where: expr}
}

func readerDrain(b *testing.B, ds *reader.Dataset, q reader.Query) {
	b.Helper()
	rows, err := ds.Scan(b.Context(), q)
	if err != nil {
		b.Fatal(err)
	}
	defer rows.Release()
	for rows.Next() {
	}
	if rows.Err() != nil || rows.Stats().Rows == 0 {
		b.Fatal("no rows: ", rows.Err())
	}
}

// BenchmarkOpenGroup shows that opening is linear: the cost for each array is the same at both sizes.
func BenchmarkOpenGroup(b *testing.B) {
	for _, consolidated := range []bool{true, false} {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("consolidated=%v/arrays=%d", consolidated, n), func(b *testing.B) {
				arrays := make([]zarrtest.Array, n)
				for i := range arrays { // every other one is a coordinate
					dim := fmt.Sprint("a", i/2*2)
					arrays[i] = zarrtest.Array{Name: fmt.Sprint("a", i), Dims: []string{dim}, Shape: []int64{100}, Type: "float32", Attrs: map[string]any{"units": "K"}}
				}
				store := memstore.New()
				store.Local = true
				if zarrtest.Write(b, store, arrays...); consolidated {
					zarrtest.Consolidate(b, store, arrays...)
				}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					if err := readerOpen(b, store).Close(); err != nil {
						b.Fatal(err)
					}
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/array")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*n), "B/array")
			})
		}
	}
}

// BenchmarkPlan plans on the hourly ERA5 grid, and on one with a thousand times as many chunks.
func BenchmarkPlan(b *testing.B) {
	hours := make([]int64, 1_323_648)
	for i := range hours {
		hours[i] = int64(i)
	}
	for _, levels := range []int64{37, 37_000} {
		store := memstore.New()
		zarrtest.Write(b, store,
			zarrtest.Array{Name: "time", Dims: []string{"time"}, Values: hours, Attrs: map[string]any{"units": "hours since 1900-01-01"}},
			zarrtest.Array{
				Name: "t", Dims: []string{"time", "level", "y", "x"}, Type: "float32",
				Shape: []int64{int64(len(hours)), levels, 721, 1440}, Chunks: []int64{1, 1, 103, 120},
			})
		ds := readerOpen(b, store)
		for _, c := range [][2]string{{"point", "time = '2020-01-01' AND level = 3 AND y = 200 AND x = 4"}, {"julys", "month(time) = 7 AND (y < 360 OR x < 40)"}} {
			q := readerQuery(b, "t", c[1])
			b.Run(fmt.Sprintf("%s/levels=%d", c[0], levels), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := ds.Plan(b.Context(), q); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// readerMaps returns a smooth field of float32 in Blosc-LZ4 maps.
func readerMaps(n int64) zarrtest.Array {
	shape := []int64{n, 721, 1440}
	values := make([]float32, shape[0]*shape[1]*shape[2])
	climate, wave := make([]float64, 721*1440), make([]float64, 1440)
	for i := range climate {
		y, x := float64(i/1440), float64(i%1440)
		climate[i] = 280 + 30*math.Sin(y/230) + math.Sin(x*y)
	}
	for row := range len(values) / 1440 {
		t, y := row/721, row%721
		for x := 0; y == 0 && x < len(wave); x++ {
			wave[x] = 4 * math.Sin(float64(x)/17+float64(t))
		}
		strength := math.Cos(float64(y) / 11)
		for x, w := range wave {
			values[row*1440+x] = float32(math.Round((climate[y*1440+x]+w*strength)*512) / 512)
		}
	}
	return zarrtest.Array{
		Name: "t2m", Dims: []string{"time", "y", "x"}, Shape: shape, Chunks: []int64{1, 721, 1440}, Values: values, Codec: "blosc", BlockSize: 512 << 10,
	}
}

// readerField writes 48 of those maps to a folder. Each of winds is one more field, about zero.
func readerField(b *testing.B, winds ...string) zarr.Store {
	b.Helper()
	maps := int64(48)
	if testing.Short() {
		maps = 2
	}
	arrays := []zarrtest.Array{readerMaps(maps)}
	values := arrays[0].Values.([]float32)
	for k, name := range winds {
		wind, speeds := arrays[0], make([]float32, len(values))
		for i := range speeds {
			speeds[i] = values[(i+k*500)%len(values)]/2 - 139
		}
		wind.Name, wind.Values = name, speeds
		arrays = append(arrays, wind)
	}
	dir := b.TempDir()
	zarrtest.Write(b, zarrtest.Dir(b, dir), arrays...)
	store, err := zarr.OpenStore(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	return store
}

// BenchmarkBesideScan times each job in turn with a plain scan, and reports how many scans it costs.
func BenchmarkBesideScan(b *testing.B) {
	store, scan := readerField(b, "u", "v"), readerQuery(b, "t2m", "")
	plain := readerOpen(b, store, reader.WithIndex(b.TempDir()), reader.WithoutIndex())
	ask := func(selected, where string) func(*testing.B) {
		return func(b *testing.B) { readerDrain(b, plain, readerQuery(b, selected, where)) }
	}
	for _, job := range []struct {
		name string
		run  func(*testing.B)
	}{
		{"mean-by-time", ask("time, mean(t2m)", "")},
		{"mean-by-cell", ask("y, x, mean(t2m)", "")},
		{"mean-in-celsius", ask("mean(t2m - 273.15)", "")},
		{"weighted-mean", ask("time, mean(t2m - 273.15, cos(radians(y / 4 - 90)))", "")},
		{"count-by-cell", ask("y, x, sum(t2m > 300)", "")},
		{"std", ask("std(t2m)", "")},
		{"rare-rows", ask("time, y, x, t2m", "t2m > 314.5")},
		{"all-columns", ask("time, y, x, t2m", "")},
		{"first-scan-with-cache", func(b *testing.B) { readerDrain(b, readerOpen(b, store, reader.WithCache(1<<30)), scan) }},
		{"chunks-index", func(b *testing.B) {
			if _, err := plain.BuildIndex(b.Context(), reader.BuildOptions{Columns: []string{"t2m"}}); err != nil {
				b.Fatal(err)
			}
		}},
	} {
		b.Run(job.name, func(b *testing.B) {
			benchtest.Cost(b, "scans", func() { readerDrain(b, plain, scan) }, func() { job.run(b) })
		})
	}
	b.Run("wind-speed-filter", func(b *testing.B) {
		benchtest.Cost(b, "scans", func() { ask("u, v", "")(b) }, func() { ask("u, v", "hypot(u, v) > 25")(b) })
	})
}

// BenchmarkIndexMerge times the merge of a values index of 8 segments in turn with a build of it from the store.
func BenchmarkIndexMerge(b *testing.B) {
	const segments = 8
	chunk := int64(1 << 17)
	if testing.Short() {
		chunk = 1 << 10
	}
	ids := make([]int64, 4*segments*chunk)
	for i, id := range rand.New(rand.NewPCG(1, 2)).Perm(len(ids)) {
		ids[i] = int64(id)
	}
	store, build := memstore.New(), reader.BuildOptions{Columns: []string{"id"}, Kind: pageindex.Values}
	store.Local = true
	array := zarrtest.Array{Name: "id", Dims: []string{"x"}, Chunks: []int64{chunk}, Values: ids, Codec: "zstd"}
	zarrtest.Write(b, store, array)
	must := func(_ reader.Stats, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var builds time.Duration
	for b.Loop() {
		b.StopTimer()
		index := reader.WithIndex(b.TempDir())
		var ds *reader.Dataset
		for s := range int64(segments) {
			ds = readerOpen(b, store, index, reader.WithShapes(map[string][]int64{"id": {4 * (s + 1) * chunk}}))
			if s == 0 {
				must(ds.BuildIndex(b.Context(), build))
			} else {
				must(ds.UpdateIndex(b.Context(), reader.UpdateOptions{Merge: pageindex.MergeNewest(0)}))
			}
		}
		b.StartTimer()
		must(ds.UpdateIndex(b.Context(), reader.UpdateOptions{}))
		b.StopTimer()
		start := time.Now()
		must(ds.BuildIndex(b.Context(), build))
		builds += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(builds.Seconds()/b.Elapsed().Seconds(), "x-faster")
}

// BenchmarkRemote adds 30 ms to each request. A run includes opening the store.
func BenchmarkRemote(b *testing.B) {
	const latency = 30 * time.Millisecond
	for _, c := range []struct {
		name, where string
		shards      []int64
	}{{"point", "y = 3 AND x = 7", nil}, {"point-in-shard", "y = 3 AND x = 7", []int64{500, 500}}, {"1000-chunks", "", nil}} {
		b.Run(c.name, func(b *testing.B) {
			positions := make([]int32, 1000)
			for i := range positions {
				positions[i] = int32(i)
			}
			arrays := []zarrtest.Array{
				{Name: "a", Dims: []string{"y", "x"}, Shape: []int64{1000, 1000}, Chunks: []int64{20, 50}, Shards: c.shards, Values: make([]float32, 1e6), Codec: "zstd"},
				{Name: "y", Dims: []string{"y"}, Values: positions},
				{Name: "x", Dims: []string{"x"}, Values: positions},
			}
			inner := memstore.New()
			zarrtest.Write(b, inner, arrays...)
			zarrtest.Consolidate(b, inner, arrays...)
			store, q := faultstore.New(inner), readerQuery(b, "a", c.where)
			store.SetLatency(latency)
			for b.Loop() {
				store.Reset()
				readerDrain(b, readerOpen(b, store), q)
			}
			b.ReportMetric(float64(store.Rounds()), "round-trips")
			b.ReportMetric(float64(store.Count(nil)*b.N)*latency.Seconds()/b.Elapsed().Seconds(), "x-serial")
		})
	}
}
