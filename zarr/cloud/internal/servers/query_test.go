package servers

import (
	"slices"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

// checkQueries writes a store of more than 1,000 keys with put, and queries it
// at url: by its axis, through an index, and after a chunk has changed. With
// no consolidated metadata, it can only be opened by listing.
func checkQueries(t *testing.T, url string, put func(map[string][]byte) error) {
	const chunks, cells = 1100, 4
	x, rain := make([]int64, chunks*cells), make([]float64, chunks*cells)
	for i := range x {
		x[i], rain[i] = int64(10*i), float64(i)
	}
	arrays := []zarrtest.Array{
		{Name: "x", Dims: []string{"x"}, Values: x},
		{Name: "rain", Dims: []string{"x"}, Values: rain, Chunks: []int64{cells}, Codec: "zstd"},
		{Name: "snow", Dims: []string{"x"}, Values: slices.Clone(rain), Chunks: []int64{100}, Shards: []int64{2200}},
	}
	upload := func(write func(zarrtest.Sink)) {
		mem, objects := memstore.New(), map[string][]byte{}
		write(mem)
		for _, key := range mem.Keys() {
			objects[key] = mem.Bytes(key)
		}
		cloudtest.Must(t, put(objects))
	}
	upload(func(sink zarrtest.Sink) { zarrtest.Write(t, sink, arrays...) })

	index := t.TempDir()
	dataset := func() *reader.Dataset {
		ds, err := reader.Open(t.Context(), url, reader.WithOpener(cloud.Opener()), reader.WithIndex(index))
		cloudtest.Must(t, err)
		t.Cleanup(func() { cloudtest.Must(t, ds.Close()) })
		return ds
	}
	ask := func(column string, where filter.Expr, wantChunks int64, want ...float64) {
		t.Helper()
		table, err := dataset().Collect(t.Context(), reader.Query{Select: []string{column}, Where: where})
		cloudtest.Must(t, err)
		got, err := table.Float64s(column)
		cloudtest.Must(t, err)
		// Versions come from a listing, and not from a request for each chunk.
		if !slices.Equal(got, want) || table.Stats.ChunksRead != wantChunks || table.Stats.Requests > 20 {
			t.Errorf("%s where %s: got %v with %+v; want %v from %d chunks", column, where, got, table.Stats, want, wantChunks)
		}
	}
	ask("rain", filter.Between("x", 43_950, 43_960), 2, 4395, 4396)
	ask("snow", filter.Eq("x", 30_010), 1, 3001)

	stats, err := dataset().BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"rain"}})
	if err != nil || stats.ChunksRead != chunks {
		t.Fatalf("building the index: %+v, %v", stats, err)
	}
	ask("rain", filter.Gt("rain", 4397), 1, 4398, 4399)

	rain[999*cells] = 9999 // the last key of the listing
	upload(func(sink zarrtest.Sink) { zarrtest.WriteChunk(t, sink, arrays[1], []int64{999}) })
	ask("rain", filter.Gt("rain", 4397), 2, 9999, 4398, 4399)
}
