package reader_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func TestTheCacheIsNeverOlderThanTheIndex(t *testing.T) {
	a := chunked(line("a", "x", []int32{1, 2, 3, 4}), 2)
	store, index := storeOf(t, a), reader.WithIndex(t.TempDir())
	ds := open(t, store, index, reader.WithCache(1<<20))
	build(t, ds, pageindex.Chunks)
	for i, updated := range []bool{false, true} {
		collect(t, ds, query("a", ""))
		a.Values.([]int32)[2*i], a.Values.([]int32)[2*i+1] = 101, 102
		if zarrtest.WriteChunk(t, store, a, []int64{int64(i)}); updated {
			must(open(t, store, index).UpdateIndex(t.Context(), reader.UpdateOptions{}))
		}
		wantRows(t, ds, query("a", "a > 100"), strings.Repeat("101; 102; ", i)+"101; 102")
	}
	strict := open(t, store, reader.WithCache(1<<20), reader.WithMaxAge(0))
	collect(t, strict, query("a", ""))
	zarrtest.Write(t, store, chunked(line("a", "x", ramp[int32](4)), 2))
	wantRows(t, strict, query("a", ""), "0; 1; 2; 3")
}

func TestArraysOpenedByName(t *testing.T) {
	inner := storeOf(t, line("x", "x", []int32{1, 2}), line("sub/x", "x", []int32{50, 60}), line("sub/v", "x", []int32{7, 8}),
		withAttrs(line("t", "x", []int32{0, 1}), attrs{"units": "days since 2000-01-01", "bounds": "edge"}), line("edge", "x", []int32{1, 2}),
		line("y", "y", []int32{1}), line("w", "y", []int32{9}))
	inner.Set("y/zarr.json", []byte(strings.Replace(string(inner.Bytes("y/zarr.json")), "int32", "float7", 1)))
	ds := open(t, faultstore.New(inner).Without(faultstore.Listing))
	_, err := ds.Plan(t.Context(), query(`x, "sub/v"`, ""))
	wantError(t, err, filter.ErrUnknownColumn, "sub/v")
	collect(t, ds, query("edge", ""))
	wantRows(t, ds, query("t, edge", "x = 1"), "2000-01-01T00:00:00 2000-01-02T00:00:00")
	wantRows(t, ds, query("w", ""), "9")
	_, err = ds.Plan(t.Context(), query("w", "y = 0"))
	wantError(t, err, nil, "float7")
}

func TestACoordinateWithoutAPinnedShapeIsNotPositions(t *testing.T) {
	ds := open(t, storeOf(t, line("x", "x", []int32{1, 2}), line("w", "x", []int32{7, 8})), reader.WithShapes(map[string][]int64{"w": {2}}))
	_, err := ds.Plan(t.Context(), query("w", "x = 1"))
	wantError(t, err, nil, "not among the shapes")
}

func TestHugeOptions(t *testing.T) {
	store := storeOf(t, line("a", "x", []int32{7, 8}), array{Name: "vast", Dims: []string{"y"}, Shape: []int64{1 << 60}, Chunks: []int64{1000}, Type: "int8"})
	store.Local = true
	ds := open(t, store, reader.WithWorkers(math.MaxInt), reader.WithMemory(math.MaxInt64), reader.WithBatchRows(math.MaxInt))
	wantRows(t, ds, query("a", ""), "7; 8")
	_, err := ds.Collect(t.Context(), reader.Query{Select: []string{"vast"}, OrderBy: "vast", Limit: math.MaxInt64})
	wantError(t, err, reader.ErrMemory, "the rows")
}

func TestALinkIntoAStoreFindsItsIndex(t *testing.T) {
	dir := t.TempDir()
	root, link := filepath.Join(dir, "s.zarr"), filepath.Join(dir, "link")
	zarrtest.Write(t, zarrtest.Dir(t, root), line("a", "x", []int32{1, 2}), line("sub/a", "x", []int32{101, 102}))
	if err := os.Symlink(filepath.Join(root, "sub"), link); err != nil {
		t.Skip(err)
	}
	build(t, openPath(t, root), pageindex.Chunks)
	wantRows(t, openPath(t, link, reader.WithIndex(root+".idx"), reader.WithTrustedIndex()), query("a", "a > 100"), "101; 102")
}

func TestRepeatedTextStaysWithinTheBudget(t *testing.T) {
	const budget = 8 << 20
	mem := &peakAllocator{Allocator: memory.NewGoAllocator()}
	store := storeOf(t, array{Name: "note", Values: []string{strings.Repeat("n", 1000)}}, line("a", "x", ramp[int32](50_000)))
	rows := must(open(t, store, reader.WithMemory(budget), reader.WithAllocator(mem)).Scan(t.Context(), query("a, note", "")))
	defer rows.Release()
	table := must(reader.CollectRows(rows, 0))
	if last := table.Len() - 1; last != 49_999 || table.Columns[0].Text(last) != "49999" || len(table.Columns[1].Text(last)) != 1000 || mem.peak > budget {
		t.Errorf("%d rows with a peak of %d bytes", table.Len(), mem.peak)
	}
}

func TestTopRowsOfTooManyChunksToList(t *testing.T) {
	vast := array{Name: "a", Dims: []string{"t", "x"}, Shape: []int64{1e12, 2}, Chunks: []int64{1, 1}, Type: "int8"}
	latest := reader.Query{Select: []string{"t, x, a"}, OrderBy: "t desc", Limit: 1}
	if read := wantRows(t, open(t, storeOf(t, vast)), latest, "999999999999 0 0").Stats.ChunksRead; read != 1 {
		t.Errorf("read %d chunks", read)
	}
	ds := open(t, storeOf(t, chunked(line("a", "x", ramp[int32](500)), 1)), reader.WithIndex(t.TempDir()), reader.WithMemory(1<<13), reader.WithWorkers(1))
	build(t, ds, pageindex.Chunks)
	top := collect(t, ds, reader.Query{Select: []string{"a"}, OrderBy: "a desc", Limit: 3})
	// Three chunks are needed. Two more are under way when the third ends, and may have begun before it.
	if text(top) != "499; 498; 497" || top.Stats.ChunksRead < 3 || top.Stats.ChunksRead > 5 {
		t.Errorf("%s from %d chunks", text(top), top.Stats.ChunksRead)
	}
	if more := collect(t, ds, reader.Query{Select: []string{"a"}, OrderBy: "a desc", Limit: 20}); !strings.HasSuffix(text(more), "482; 481; 480") {
		t.Error(text(more))
	}
}

func TestAColumnChunkedOtherwiseIsReadOnceIfItFits(t *testing.T) {
	ds := open(t, storeOf(t, chunked(plane("a", "y x", 64, 4096), 1, 4096), chunked(plane("b", "y x", 64, 4096), 64, 64)), reader.WithMemory(3<<20))
	if read := collect(t, ds, query("sum(a), sum(b)", "")).Stats.ChunksRead; read != 128 {
		t.Errorf("read %d chunks", read)
	}
}

func TestAPanicInAStoreIsAnError(t *testing.T) {
	store := mixedStore(t, true)
	store.Before(faultstore.Prefix("b/c"), func(context.Context, faultstore.Call) error { panic("the store's own fault") })
	_, err := must(reader.OpenStore(t.Context(), store)).Collect(t.Context(), query("a, b", ""))
	wantError(t, err, nil, "the store's own fault")
}

func TestCloseEndsPlanning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := mixedStore(t, false)
		ds := open(t, store)
		store.SetLatency(time.Hour)
		time.AfterFunc(time.Second, func() { _ = ds.Close() })
		start := time.Now()
		_, err := ds.Plan(t.Context(), query("x", ""))
		if wantError(t, err, reader.ErrClosed, ""); time.Since(start) > time.Second {
			t.Error("it waited for the store")
		}
	})
}

func TestSignatureTellsPlansApart(t *testing.T) {
	store := storeOf(t, plane("a", "y x", 2, 2), plane("b", "y x", 2, 2), line("x", "x", []int32{1, 2}))
	sign := func(selected, where string) string {
		return must(open(t, store).Plan(t.Context(), query(selected, where))).Signature()
	}
	first := sign("a, sum(a) AS s", "x = 1")
	same := sign("a, sum(a) AS s", "x = 1") == first
	others := []string{sign("a, sum(b) AS s", "x = 1"), sign("a, sum(a) AS s", "x = 1 AND a > 0")}
	zarrtest.Write(t, store, line("x", "x", []int32{2, 1}))
	for _, other := range append(others, sign("a, sum(a) AS s", "x = 1")) {
		if !same || other == first {
			t.Error("signatures", first, other)
		}
	}
}

func TestADeniedCoordinateIsWarnedOf(t *testing.T) {
	store := faultstore.New(storeOf(t, line("x", "x", []int32{10, 20}), line("a", "x", []int32{7, 8})))
	store.Fail(faultstore.Prefix("x/"), zarr.ErrForbidden)
	if table := wantRows(t, open(t, store.Without(faultstore.Listing)), query("x, a", ""), "0 7; 1 8"); !hasWarning(table.Warnings, reader.WarnLeftOut) {
		t.Error("positions stand in silently")
	}
}

func TestAnUnreadableArrayIsBlamedForItsDimensions(t *testing.T) {
	store := storeOf(t, line("a", "x", []int32{7}))
	wantRows(t, open(t, store), query("*", ""), "0 7")
	store.Set("a/zarr.json", []byte(strings.Replace(string(store.Bytes("a/zarr.json")), "int32", "float7", 1)))
	_, err := open(t, store).Plan(t.Context(), query("x, a", ""))
	wantError(t, err, nil, "float7")
}
