package reader_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	arrowarray "github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func TestAStringFromABatchNeverChanges(t *testing.T) {
	names := mapped(ramp[int64](2000), func(i int64) string { return fmt.Sprintf("station %04d", i) })
	ds := open(t, storeOf(t, chunked(line("s", "x", names), 100)), reader.WithAllocator(nil), reader.WithBatchRows(100))
	for _, q := range []reader.Query{query("s", ""), query("s, count(*)", ""), {Select: []string{"s"}, OrderBy: "s"}} {
		var got []string
		rows := must(ds.Scan(t.Context(), q))
		for rows.Next() {
			column := rows.RecordBatch().Column(0).(*arrowarray.String)
			for i := range column.Len() {
				got = append(got, column.Value(i))
			}
		}
		if rows.Release(); rows.Err() != nil || !slices.Equal(got, names) {
			t.Errorf("%v: the strings have changed, or %v", q.Select, rows.Err())
		}
	}
}

func TestAPanicInARemoteStoreIsAnErrorAtEveryStage(t *testing.T) {
	for _, prefix := range []string{"a/c", "b/c", "m/c", "x/c", "a/zarr.json", "x/zarr.json"} {
		store := mixedStore(t, false)
		store.Before(faultstore.Prefix(prefix), func(context.Context, faultstore.Call) error { panic("the store's own fault") })
		ds, err := reader.OpenStore(t.Context(), store.Without(faultstore.Listing))
		if err == nil {
			_, err = ds.Collect(t.Context(), query("x, a + b", "m = 'p'"))
			check(ds.Close())
		}
		wantError(t, err, nil, "the store's own fault")
	}
}

func TestHeadersGoOnlyToTheHostOfTheStore(t *testing.T) {
	root := filepath.Join(t.TempDir(), "s.zarr")
	zarrtest.Write(t, zarrtest.Dir(t, root), chunked(line("a", "x", ramp[int32](4)), 2))
	build(t, openPath(t, root), pageindex.Chunks)
	serve := func(with, without *atomic.Int64) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				with.Add(1)
			} else {
				without.Add(1)
			}
			http.FileServer(http.Dir(filepath.Dir(root))).ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	var authorized, anonymous, leaked, elsewhere atomic.Int64
	home, other := serve(&authorized, &anonymous), serve(&leaked, &elsewhere)
	for _, index := range []string{home, other} {
		ds := openPath(t, home+"/s.zarr", reader.WithIndex(index+"/s.zarr.idx"), reader.WithStoreOptions(zarr.WithHeader("Authorization", "secret")))
		wantRows(t, ds, query("a", "a > 2"), "3")
	}
	if authorized.Load() == 0 || anonymous.Load() > 0 || leaked.Load() > 0 || elsewhere.Load() == 0 {
		t.Errorf("the store had %d requests without the header, and the other host %d with it", anonymous.Load(), leaked.Load())
	}
}

func TestPartialsWhoseFilterColumnsAreDecodedOtherwiseDoNotMerge(t *testing.T) {
	reduce := func(scale float64) *reader.Partial {
		ds := open(t, storeOf(t, line("v", "x", ramp[float64](4)), withAttrs(line("f", "x", ramp[int16](4)), attrs{"scale_factor": scale})))
		return must(must(ds.Plan(t.Context(), query("sum(v)", "f > 1"))).Reduce(t.Context()))
	}
	check(reduce(1).Merge(reduce(1)))
	wantError(t, reduce(1).Merge(reduce(2)), reader.ErrQuery, "another query")
}

func TestPointsInACachedChunkDecodeItOnce(t *testing.T) {
	store := storeOf(t, with(plane("a", "y x", 100, 100), func(a *array) { a.Codec = "zstd" }))
	store.Local = true
	ds := open(t, store, reader.WithCache(1<<30))
	for i := range 50 {
		wantRows(t, ds, query("a", fmt.Sprintf("y = %d AND x = %d", i, 99-i)), fmt.Sprint(99*i+99))
	}
	if read := ds.Stats().ChunksRead; read != 1 {
		t.Errorf("the chunk was read %d times", read)
	}
}
