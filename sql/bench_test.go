package zarrsql

import (
	"math"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/benchtest"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

// BenchmarkBesideReader opens a store and answers a question, with package reader and in SQL, on two threads.
func BenchmarkBesideReader(b *testing.B) {
	times, lats, lons := 48, 721, 1440
	if testing.Short() {
		times = 2
	}
	path := write(b, zarrtest.Array{
		Name: "t2m", Dims: []string{"time", "lat", "lon"}, Codec: "blosc",
		Shape: []int64{int64(times), int64(lats), int64(lons)}, Chunks: []int64{1, int64(lats), int64(lons)},
		Values: series(times*lats*lons, func(i int) float32 { return float32(math.Round(512*(280+20*math.Sin(float64(i)/97))) / 512) }),
	})
	db := open(b, WithWorkers(2))
	for _, c := range []struct {
		name, sql string
		query     reader.Query
	}{
		{"mean", "SELECT avg(t2m) FROM read_zarr(?)", reader.Query{Select: []string{"mean(t2m)"}}},
		{"series", "SELECT time, t2m FROM read_zarr(?) WHERE lat = 200 AND lon = 300", reader.Query{
			Select: []string{"time, t2m"}, Where: filter.And(filter.Eq("lat", 200), filter.Eq("lon", 300)),
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var plain *reader.Table
			benchtest.Compare(b, func() {
				ds := must(reader.Open(b.Context(), path, reader.WithWorkers(2), reader.WithCache(0)))
				plain = must(ds.Collect(b.Context(), c.query))
				check(b, ds.Close())
			}, func() {
				var trace Trace
				must(streamed(trace.Context(b.Context()), db, c.sql, path))
				if got := trace.Scans()[0].Stats.ChunksRead; got != plain.Stats.ChunksRead {
					b.Fatalf("SQL reads %d chunks, and the reader %d", got, plain.Stats.ChunksRead)
				}
			})
		})
	}
}
