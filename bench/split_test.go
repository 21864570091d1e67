package bench

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

const splitParts = 10_000

// splitPlan plans a query on an array of steps × 100 × 100 chunks, all absent.
func splitPlan(b *testing.B, steps int64, where string) *reader.Plan {
	store := memstore.New()
	store.Local = true
	zarrtest.Write(b, store, zarrtest.Array{
		Name: "v", Type: "float32", Dims: []string{"t", "y", "x"}, Shape: []int64{steps, 1000, 1000}, Chunks: []int64{1, 10, 10},
	})
	ds, err := reader.OpenStore(b.Context(), store, reader.WithCache(0), reader.WithWorkers(1), reader.WithMemory(1))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = ds.Close() })
	q := reader.Query{From: "v", Select: []string{"t, y, x"}}
	if q.Where, err = filter.Parse(where); err != nil {
		b.Fatal(err)
	}
	plan, err := ds.Plan(b.Context(), q)
	if err != nil {
		b.Fatal(err)
	}
	return plan
}

// splitFirstChunk scans a part as far as its first row, and returns where that row's chunk is in the whole grid.
func splitFirstChunk(b *testing.B, part *reader.Plan) int64 {
	rows, err := part.Scan(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	defer rows.Release()
	if !rows.Next() {
		b.Fatalf("a part has no row: %v", rows.Err())
	}
	at := func(column int) int64 { return rows.RecordBatch().Column(column).(*array.Int64).Value(0) }
	return (at(0)*100+at(1)/10)*100 + at(2)/10
}

// BenchmarkSplit cuts a plan into 10,000 parts, and seeks to the start of each by
// scanning to its first row. Nothing is listed, so 10^9 chunks cost as much as 10^7.
func BenchmarkSplit(b *testing.B) {
	for _, c := range []struct {
		name   string
		steps  int64
		where  string
		chunks int64
		// place gives the place in the whole grid of the plan's chunk n, if that is the first of a step.
		place func(n int64) int64
	}{
		{"1e7", 1_000, "", 1e7, func(n int64) int64 { return n }},
		{"1e9", 100_000, "", 1e9, func(n int64) int64 { return n }},
		{"1e9of4e9", 400_000, "t >= 200000 AND (y < 250 OR y >= 750)", 1e9, func(n int64) int64 { return 2e9 + 2*n }},
	} {
		b.Run(c.name, func(b *testing.B) {
			plan := splitPlan(b, c.steps, c.where)
			if plan.Chunks() != c.chunks {
				b.Fatalf("the plan has %d chunks", plan.Chunks())
			}
			b.ReportAllocs()
			for b.Loop() {
				for i := range int64(splitParts) {
					from, to := c.chunks*i/splitParts, c.chunks*(i+1)/splitParts
					part, err := plan.Slice(from, to)
					if err != nil {
						b.Fatal(err)
					}
					if got := splitFirstChunk(b, part); got != c.place(from) {
						b.Fatalf("part %d starts at chunk %d, not %d", i, got, c.place(from))
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*splitParts), "ns/part")
		})
	}
}
