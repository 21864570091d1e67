package reader_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

// A tally counts the bytes of all vectors that are made, and so the cells that are visited.
type tally struct {
	memory.Allocator
	bytes atomic.Int64
}

func (a *tally) Allocate(n int) []byte {
	a.bytes.Add(int64(n))
	return a.Allocator.Allocate(n)
}

func TestTheCellsOfAbsentChunksAreNotVisited(t *testing.T) {
	const chunks, cells = 8, 2000 * 2000
	for _, cache := range []int64{0, 1 << 30} {
		a := array{Name: "a", Dims: []string{"t", "y", "x"}, Shape: []int64{chunks, 2000, 2000}, Chunks: []int64{1, 2000, 2000}, Type: "int32", Fill: 3}
		store := storeOf(t, a, with(a, func(b *array) { b.Name, b.Type, b.Fill = "b", "float32", math.NaN() }))
		mem := &tally{Allocator: memory.NewGoAllocator()}
		ds := open(t, store, reader.WithAllocator(mem), reader.WithIndex(t.TempDir()), reader.WithCache(cache))
		check := func(what any) {
			t.Helper()
			if n := mem.bytes.Swap(0); n > cells/100 {
				t.Errorf("%+v made %d bytes of values", what, n)
			}
		}
		ask := func() {
			top := query("t, y, x, a", "")
			top.OrderBy, top.Limit = "a desc, b", 2
			filteredTop := top
			filteredTop.Where = query("", "a > 0 AND b IS NULL").Where
			for _, c := range []struct {
				q    reader.Query
				want string
			}{
				{query("t, a", "a > 3"), ""},
				{query("t, a", "a + b > 3 OR a = 0"), ""},
				{query("count(*), count(b), sum(a)", "a = 3"), "32000000 0 96000000"},
				{query("a, b, count(*), sum(a), median(a), max(b)", ""), "3 null 32000000 96000000 3 null"},
				{query("a, count(*)", "b IS NULL AND a < 9"), "3 32000000"},
				{top, "0 0 0 3; 0 0 1 3"},
				{filteredTop, "0 0 0 3; 0 0 1 3"},
			} {
				if table := wantRows(t, ds, c.q, c.want); hasWarning(table.Warnings, reader.WarnIndexStale) {
					t.Error(table.Warnings)
				}
				check(c.q)
			}
		}
		ask()
		for _, kind := range kinds {
			must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a, b"}, Kind: kind, PageSize: 1}))
			check(kind)
			ask()
			if stats := wantRows(t, ds, query("count(a), count(b), max(a)", ""), "32000000 0 3").Stats; stats.ChunksRead != 0 {
				t.Errorf("an index of kind %s leaves %d chunks to read", kind, stats.ChunksRead)
			}
		}
	}
}

func TestASparseRemoteArrayIsListed(t *testing.T) {
	const n = 40_000
	values := make([]int32, n)
	values[5], values[n/2], values[n-1] = 1, 20, 300
	sparse := with(chunked(line("a", "x", values), 2), func(a *array) { a.OmitFill = true })
	inner := storeOf(t, sparse, with(sparse, func(a *array) { a.Name, a.Shards = "s", []int64{4} }), chunked(line("full", "x", ramp[int32](n)), 100))
	for _, c := range []struct {
		name, where, want string
		broken            bool
		lists, most       int
	}{
		{name: "a", want: "321", lists: 1, most: n / 4},
		{name: "s", want: "321", lists: 1, most: n / 4},
		{name: "a", where: "x < 400", want: "1", most: 200},
		{name: "a", want: "321", broken: true, lists: 1, most: n / 2},
		{name: "full", want: fmt.Sprint(n * (n - 1) / 2), most: 400},
	} {
		synctest.Test(t, func(t *testing.T) {
			store := faultstore.New(inner)
			ds := open(t, store)
			store.Reset()
			store.SetLatency(time.Millisecond)
			lists := faultstore.Match(nil).Op(faultstore.List)
			if c.broken {
				store.Fail(lists, errors.New("no listing today"))
			}
			wantRows(t, ds, query("sum("+c.name+")", c.where), c.want)
			gets := store.Count(func(call faultstore.Call) bool { return strings.HasPrefix(call.Key, c.name+"/c/") })
			if store.Count(lists) != c.lists || gets > c.most {
				t.Errorf("%+v: %d listings and %d requests", c, store.Count(lists), gets)
			}
		})
	}
}

func TestAChunkThatWasListedAsAbsentIsSeenOnceWritten(t *testing.T) {
	values := make([]int32, 40_000)
	a := with(chunked(line("a", "x", values), 2), func(a *array) { a.OmitFill = true })
	for _, kind := range kinds {
		values[39_001] = 0
		store := storeOf(t, a)
		ds := open(t, store, reader.WithIndex(t.TempDir()))
		if stats := must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: kind})); stats.Requests >= 20_000 {
			t.Errorf("the build took %d requests", stats.Requests)
		}
		values[39_001] = 7
		zarrtest.WriteChunk(t, store, a, []int64{19_500})
		if stats := wantRows(t, ds, query("x, a", "a > 0"), "39001 7").Stats; stats.ChunksRead != 1 {
			t.Errorf("read %d chunks", stats.ChunksRead)
		}
	}
}

func TestAListingDoesNotHideAFileInPlaceOfAFolder(t *testing.T) {
	dir := t.TempDir()
	sink := zarrtest.Dir(t, dir)
	zarrtest.Write(t, sink, array{Name: "a", Dims: []string{"y", "x"}, Shape: []int64{5000, 1}, Chunks: []int64{1, 1}, Type: "int8"})
	ds, sum := openPath(t, dir, reader.WithWorkers(1), reader.WithCache(0), reader.WithIndex(t.TempDir())), query("sum(a)", "")
	if stats := wantRows(t, ds, sum, "0").Stats; stats.Requests > 2500 {
		t.Errorf("a scan took %d requests", stats.Requests)
	}
	build(t, ds, kinds[0])
	if stats := must(ds.UpdateIndex(t.Context(), reader.UpdateOptions{})); stats.Requests > 20 {
		t.Errorf("an update took %d requests", stats.Requests)
	}
	sink.Set("a/c/4999", nil)
	for _, q := range []reader.Query{sum, query("y", "a > 0")} {
		_, err := ds.Collect(t.Context(), q)
		wantError(t, err, nil, "not a folder")
	}
}
