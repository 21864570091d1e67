package reader_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

// gridStore is consolidated, and has 1,000 chunks of "a".
func gridStore(t *testing.T, shards ...int64) *memstore.Store {
	a := with(chunked(plane("a", "y x", 100, 100), 2, 5), func(a *array) { a.Shards = shards })
	arrays := []array{a, with(a, func(b *array) { b.Name = "b" }), line("y", "y", ramp[int32](100)), line("x", "x", ramp[int32](100)), line("h", "x", ramp[int32](100))}
	store := storeOf(t, arrays...)
	zarrtest.Consolidate(t, store, arrays...)
	return store
}

// Time is simulated in these tests, so rounds are counted exactly.
func TestRoundTrips(t *testing.T) {
	for _, c := range []struct {
		shards      []int64
		point, scan int
	}{{nil, 3, 17}, {[]int64{50, 50}, 4, 2}} {
		synctest.Test(t, func(t *testing.T) {
			store := faultstore.New(gridStore(t, c.shards...))
			store.SetLatency(30 * time.Millisecond)
			ds := open(t, store, reader.WithWorkers(1))
			if wantRows(t, ds, query("a, b, h", "y = 3 AND x = 7"), "307 307 7"); store.Rounds() > c.point {
				t.Errorf("a point takes %d round trips: %v", store.Rounds(), store.Calls(nil))
			}
			store.Reset()
			if wantRows(t, ds, query("sum(a)", ""), "49995000"); store.Rounds() > c.scan {
				t.Errorf("a scan takes %d round trips, with %d requests at once", store.Rounds(), store.Peak())
			}
		})
	}
}

func TestRequestsAtOnceStayWithinTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := faultstore.New(storeOf(t, array{Name: "a", Dims: []string{"x"}, Shape: []int64{1 << 27}, Chunks: []int64{1 << 20}, Type: "int8"}))
		store.SetLatency(time.Second)
		for memory, want := range map[int64][2]int{8 << 20: {1, 4}, 512 << 20: {32, 64}} {
			ds := open(t, store, reader.WithMemory(memory), reader.WithWorkers(1))
			store.Reset()
			if wantRows(t, ds, query("count(a)", ""), "134217728"); store.Peak() < want[0] || store.Peak() > want[1] {
				t.Errorf("%d requests at once in %d bytes", store.Peak(), memory)
			}
		}
	})
}

func TestASecondQueryIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := gridStore(t)
		store := faultstore.New(inner)
		ds := open(t, store, reader.WithCache(1<<20))
		wantRows(t, ds, query("a, h", "y = 2 AND x = 7"), "207 7")
		store.Reset()
		if stats := wantRows(t, ds, query("a, h", "y = 3 AND x = 8"), "308 8").Stats; store.Count(nil) != 0 || stats.ChunksRead != 0 {
			t.Errorf("%+v: %v", stats, store.Calls(nil))
		}

		// After a minute, what has changed is read again, and only that.
		a := chunked(plane("a", "y x", 100, 100), 2, 5)
		a.Values.([]int32)[308] = -1
		zarrtest.WriteChunk(t, inner, a, []int64{1, 1})
		time.Sleep(61 * time.Second)
		if stats := wantRows(t, ds, query("a, h", "y = 3 AND x = 8"), "-1 8").Stats; stats.ChunksRead != 1 {
			t.Errorf("%+v", stats)
		}
	})
}

func TestTheCacheOfALocalStoreIsNeverStale(t *testing.T) {
	a := chunked(line("a", "x", ramp[int32](4)), 2)
	store := storeOf(t, a)
	store.Local = true
	ds := open(t, store, reader.WithCache(1<<20))
	wantRows(t, ds, query("a", ""), "0; 1; 2; 3")
	a.Values.([]int32)[3] = 9
	zarrtest.WriteChunk(t, store, a, []int64{1})
	if stats := wantRows(t, ds, query("a", ""), "0; 1; 2; 9").Stats; stats.ChunksRead != 1 {
		t.Errorf("%+v", stats)
	}
}

func TestAScanLargerThanTheCacheLeavesItAlone(t *testing.T) {
	ds := open(t, gridStore(t), reader.WithCache(1<<14))
	point := query("a", "y = 2 AND x = 7")
	wantRows(t, ds, point, "207")
	for range 2 {
		if read := collect(t, ds, query("a", "")).Stats.ChunksRead; read != 999 {
			t.Errorf("read %d chunks", read)
		}
	}
	if read := wantRows(t, ds, point, "207").Stats.ChunksRead; read != 0 {
		t.Errorf("read %d chunks", read)
	}
}

func TestOneCallersCancellationIsNotAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := faultstore.New(gridStore(t))
		ds := open(t, store)
		store.SetLatency(time.Second)
		hasty, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		var group sync.WaitGroup
		group.Go(func() {
			_, err := ds.Plan(hasty, query("x", ""))
			wantError(t, err, context.DeadlineExceeded, "")
		})
		synctest.Wait()
		wantRows(t, ds, query("x", "x = 5"), "5")
		group.Wait()
	})
}
