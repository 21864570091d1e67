package bench

import (
	"math"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// BenchmarkAbsent times work on a folder of absent chunks, maps of a million cells or series of
// ten thousand, beside "find", which only asks whether each is there.
func BenchmarkAbsent(b *testing.B) {
	const chunks = 5000
	for _, layout := range []struct {
		name         string
		shape, chunk []int64
	}{{"maps", []int64{chunks, 1000, 1000}, []int64{1, 1000, 1000}}, {"series", []int64{10_000, 50, 100}, []int64{10_000, 1, 1}}} {
		dir := b.TempDir()
		zarrtest.Write(b, zarrtest.Dir(b, dir), zarrtest.Array{
			Name: "v", Type: "float32", Fill: math.NaN(), Dims: []string{"t", "y", "x"}, Shape: layout.shape, Chunks: layout.chunk,
		})
		ds, err := reader.Open(b.Context(), dir, reader.WithCache(0), reader.WithWorkers(1), reader.WithIndex(b.TempDir()))
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = ds.Close() })
		run := func(name string, work func() error) {
			b.Run(layout.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if err := work(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/chunks, "ns/chunk")
			})
		}
		run("find", absentFinder(b, dir))
		for _, c := range []struct {
			name string
			q    reader.Query
		}{
			{"filter", reader.Query{Select: []string{"t, v"}, Where: absentFilter(b, "v > 0")}},
			{"top", reader.Query{Select: []string{"t, v"}, OrderBy: "v desc", Limit: 10}},
			{"groups", reader.Query{Select: []string{"v, count(*)"}}},
			{"mean", reader.Query{Select: []string{"mean(v)"}}},
		} {
			run(c.name, func() error { _, err := ds.Collect(b.Context(), c.q); return err })
		}
		for _, kind := range []pageindex.Kind{pageindex.Chunks, pageindex.Values, pageindex.Tiles, pageindex.Bitmap} {
			run("index-"+kind.String(), func() error {
				_, err := ds.BuildIndex(b.Context(), reader.BuildOptions{Columns: []string{"v"}, Kind: kind})
				return err
			})
		}
	}
}

func absentFilter(b *testing.B, text string) filter.Expr {
	where, err := filter.Parse(text)
	if err != nil {
		b.Fatal(err)
	}
	return where
}

// absentFinder returns what asks for each chunk of "v" in turn.
func absentFinder(b *testing.B, dir string) func() error {
	store, err := zarr.OpenStore(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	node, err := zarr.Open(b.Context(), store, "v")
	if err != nil {
		b.Fatal(err)
	}
	edges := node.Array.ChunkEdges()
	ny, nx := edges[1].Count(), edges[2].Count()
	return func() error {
		for i := range edges[0].Count() * ny * nx {
			if _, err := node.Array.Fetch(b.Context(), []zarr.ChunkRequest{{Index: []int64{i / (ny * nx), i / nx % ny, i % nx}}}); err != nil {
				return err
			}
		}
		return nil
	}
}
