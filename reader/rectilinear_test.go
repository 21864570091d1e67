package reader_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

// uneven returns an array with chunks of these lengths, whose cell (y, x) holds 100y + x.
func uneven(ys, xs []int64) array {
	a := array{Name: "a", Dims: []string{"y", "x"}, Shape: []int64{0, 0}, Lengths: [][]int64{ys, xs}}
	for d, lengths := range a.Lengths {
		for _, n := range lengths {
			a.Shape[d] += n
		}
	}
	a.Values = mapped(ramp[int64](int(a.Shape[0]*a.Shape[1])), func(i int64) int32 { return int32(i/a.Shape[1]*100 + i%a.Shape[1]) })
	return a
}

func TestAnIndexOfARectilinearArrayOutlivesAnAppend(t *testing.T) {
	type lengths = []int64
	for _, c := range []struct {
		name           string
		oldYs, ys, xs  lengths
		chunks, values int64 // that are stale: with kind chunks, and with those that number the cells
	}{
		{"a short row of chunks", lengths{1, 3}, lengths{1, 3, 2}, lengths{2, 3}, 2, 2},
		{"the longest row", lengths{1, 3}, lengths{1, 3, 5}, lengths{2, 3}, 2, 2},
		{"the first uneven row", lengths{2, 2}, lengths{2, 2, 1}, lengths{2, 3}, 2, 2},
		{"a short column", lengths{1, 3}, lengths{1, 3}, lengths{2, 3, 1}, 2, 2},
		{"the longest column", lengths{1, 3}, lengths{1, 3}, lengths{2, 3, 4}, 2, 6},
	} {
		for kind, stale := range map[pageindex.Kind]int64{pageindex.Chunks: c.chunks, pageindex.Values: c.values, pageindex.Tiles: c.values, pageindex.Bitmap: c.values} {
			t.Run(fmt.Sprint(c.name, " ", kind), func(t *testing.T) {
				store, index := storeOf(t, uneven(c.oldYs, lengths{2, 3})), reader.WithIndex(t.TempDir())
				build(t, open(t, store, index), kind)
				grown := uneven(c.ys, c.xs)
				zarrtest.WriteMetadata(t, store, grown)
				for i := range int64(2) {
					added := []int64{2, i}
					if len(c.xs) > 2 {
						added = []int64{i, 2}
					}
					zarrtest.WriteChunk(t, store, grown, added)
				}
				ds, point := open(t, store, index), query("y, x", "a = 303")
				wantRows(t, ds, point, "3 3")
				if read := must(ds.UpdateIndex(t.Context(), reader.UpdateOptions{})).ChunksRead; read != stale {
					t.Errorf("the update read %d chunks, want %d", read, stale)
				}
				if table := wantRows(t, ds, point, "3 3"); len(table.Warnings) > 0 || table.Stats.ChunksRead > 2 {
					t.Errorf("%v, %+v", table.Warnings, table.Stats)
				}
			})
		}
	}
}

func TestMovedEdgesOutdateAnIndexThatIsTrusted(t *testing.T) {
	store, index := storeOf(t, uneven([]int64{1, 2, 3}, []int64{2})), reader.WithIndex(t.TempDir())
	build(t, open(t, store, index), pageindex.Values)
	zarrtest.Write(t, store, uneven([]int64{3, 2, 1}, []int64{2}))
	wantRows(t, open(t, store, index, reader.WithTrustedIndex()), query("y, x", "a = 201"), "2 1")
}

func TestARectilinearGridIsPlannedFromItsMetadata(t *testing.T) {
	store := storeOf(t)
	store.Set("a/zarr.json", []byte(`{"zarr_format": 3, "node_type": "array", "shape": [5000000000007], "data_type": "int8",
		"chunk_grid": {"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": [[[2, 1000000000000], 7, [3, 1000000000000]]]}},
		"chunk_key_encoding": {"name": "default"}, "fill_value": 4, "codecs": [{"name": "bytes"}], "dimension_names": ["x"]}`))
	ds := open(t, store)
	plan := must(ds.Plan(t.Context(), query("x, a", "x > 2")))
	if plan.Chunks() != 2_000_000_000_000 {
		t.Errorf("the plan has %d chunks", plan.Chunks())
	}
	rows := must(must(plan.Slice(1_000_000_000_000, 1_000_000_000_001)).Scan(t.Context()))
	defer rows.Release()
	if got := text(must(reader.CollectRows(rows, 0))); got != "2000000000007 4; 2000000000008 4; 2000000000009 4" {
		t.Errorf("a slice has the rows %s", got)
	}
	if info := must(ds.Info(t.Context())); !info.Arrays[0].Rectilinear || !strings.Contains(info.String(), "chunks up to 7") {
		t.Error(info)
	}
	if !strings.Contains(plan.String(), "in chunks of up to 7") {
		t.Error(plan)
	}
}
