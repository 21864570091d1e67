package reader_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/reader"
)

// mixedStore has arrays of every relation to the grid of "a", which has 200 chunks.
func mixedStore(t *testing.T, local bool) *faultstore.Store {
	store := storeOf(t, chunked(plane("a", "y x", 200, 300), 1, 300), chunked(plane("b", "x y", 300, 200), 100, 50),
		line("x", "x", ramp[float64](300)), line("m", "y", slices.Repeat([]string{"p", "q"}, 100)))
	store.Local = local
	return faultstore.New(store)
}

var everyKindOfQuery = []reader.Query{
	query("x, y, a, b, m", "a > 5 AND m = 'p' AND a != b"),
	query("m, x, sum(a), std(b)", "a > 5"),
	query("y, max(a)", ""),
	{Select: []string{"a, b, m"}, OrderBy: "a desc", Limit: 30_000},
	{Select: []string{"x, a"}, Limit: 59_999},
}

func TestNoScanLeaksABufferOrAGoroutine(t *testing.T) {
	broken := errors.New("the disk is on fire")
	endings := map[string]func(*testing.T, *faultstore.Store, *reader.Dataset, *reader.Rows, context.CancelFunc) error{
		"finished": func(*testing.T, *faultstore.Store, *reader.Dataset, *reader.Rows, context.CancelFunc) error {
			return nil
		},
		"failed": func(_ *testing.T, s *faultstore.Store, _ *reader.Dataset, _ *reader.Rows, _ context.CancelFunc) error {
			s.Fail(faultstore.Key("a/c/150/0"), broken)
			return broken
		},
		"cancelled": func(_ *testing.T, s *faultstore.Store, _ *reader.Dataset, _ *reader.Rows, cancel context.CancelFunc) error {
			s.Before(faultstore.Key("a/c/150/0"), func(context.Context, faultstore.Call) error { cancel(); return nil })
			return context.Canceled
		},
		"closed": func(t *testing.T, _ *faultstore.Store, ds *reader.Dataset, rows *reader.Rows, _ context.CancelFunc) error {
			if !rows.Next() || ds.Close() != nil {
				t.Fatal(rows.Err())
			}
			return reader.ErrClosed
		},
		"abandoned": func(t *testing.T, _ *faultstore.Store, _ *reader.Dataset, rows *reader.Rows, _ context.CancelFunc) error {
			if !rows.Next() {
				t.Fatal(rows.Err())
			}
			rows.Release()
			return nil
		},
	}
	for name, end := range endings {
		for i, q := range everyKindOfQuery {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
				store, mem := mixedStore(t, i%2 == 0), memory.NewCheckedAllocator(memory.NewGoAllocator())
				ds := open(t, store, reader.WithAllocator(mem), reader.WithBatchRows(150), reader.WithDictionaries())
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				rows := must(ds.Scan(ctx, q))
				want := end(t, store, ds, rows, cancel)
				for rows.Next() {
					if n := rows.RecordBatch().NumRows(); n == 0 || n > 150 {
						t.Fatalf("a batch of %d rows", n)
					}
				}
				if !errors.Is(rows.Err(), want) {
					t.Errorf("ended with %v, want %v", rows.Err(), want)
				}
				mem.AssertSize(t, 0) // even before Release
			})
		}
	}
}

func TestARetainedBatchOutlivesItsScan(t *testing.T) {
	ds := open(t, mixedStore(t, true), reader.WithAllocator(nil), reader.WithBatchRows(300))
	rows := must(ds.Scan(t.Context(), query("a", "")))
	var batches []arrow.RecordBatch
	for rows.Next() {
		rows.RecordBatch().Retain()
		batches = append(batches, rows.RecordBatch())
	}
	rows.Release()
	collect(t, ds, query("b", ""))
	var got []int32
	for _, batch := range batches {
		got = append(got, arrow.GetValues[int32](batch.Column(0).Data(), 1)...)
		batch.Release()
	}
	if !slices.Equal(got, ramp[int32](60_000)) {
		t.Error("the batches were overwritten")
	}
}

func TestConcurrentQueries(t *testing.T) {
	ds := open(t, mixedStore(t, false), reader.WithCache(1<<19))
	alone := open(t, mixedStore(t, true), reader.WithWorkers(1))
	var group sync.WaitGroup
	for _, q := range slices.Repeat(everyKindOfQuery[1:3], 3) {
		want := text(collect(t, alone, q))
		group.Go(func() {
			if table, err := ds.Collect(t.Context(), q); err != nil || text(table) != want {
				t.Errorf("%v gives other rows, or %v", q.Select, err)
			}
		})
	}
	group.Wait()
}

func TestALimitStopsReading(t *testing.T) {
	store := mixedStore(t, false)
	store.Fail(faultstore.Prefix("a/c/1"), errors.New("spoilt"))
	ds := open(t, store)
	for where, chunks := range map[string]int64{"y >= 2 AND y < 10 AND x < 2": 2, "y >= 2 AND a > 0 AND x < 2": 4} {
		q := query("a", where)
		q.Limit = 3
		if read := wantRows(t, ds, q, "600; 601; 900").Stats.ChunksRead; read > chunks {
			t.Errorf("%s read %d chunks, want at most %d", where, read, chunks)
		}
	}
}

func TestATermOnASmallerGridIsReadOnceAndPrunes(t *testing.T) {
	store := faultstore.New(storeOf(t, chunked(plane("flow", "time gauge", 100, 1000), 1, 100), chunked(line("id", "gauge", ramp[int64](1000)), 300)))
	table := collect(t, open(t, store), query("id, flow", "id = 777"))
	if ids, flows := store.Count(faultstore.Prefix("id/c")), store.Count(faultstore.Prefix("flow/c")); table.Len() != 100 || ids != 4 || flows != 100 {
		t.Errorf("%d rows from %d chunks of id and %d of flow", table.Len(), ids, flows)
	}
	if table.Stats.ChunksRead != 104 || table.Stats.ChunksSkipped != 900 || table.Stats.Rows != 100 {
		t.Errorf("%+v", table.Stats)
	}
}

// peakAllocator notes the most memory that was ever in use.
type peakAllocator struct {
	memory.Allocator
	mu         sync.Mutex
	used, peak int
}

func (a *peakAllocator) add(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used += n
	a.peak = max(a.peak, a.used)
}

func (a *peakAllocator) Allocate(n int) []byte { a.add(n); return a.Allocator.Allocate(n) }
func (a *peakAllocator) Free(b []byte)         { a.add(-len(b)); a.Allocator.Free(b) }

func TestMemoryFollowsTheBudget(t *testing.T) {
	const budget = 16 << 20
	store := storeOf(t, array{Name: "a", Dims: []string{"t", "y", "x"}, Shape: []int64{8, 1000, 1000}, Chunks: []int64{2, 1000, 1000},
		Values: slices.Repeat([]int8{1, 2, 3, 4, 5}, 8e6/5), Codec: "zstd"})
	mem := &peakAllocator{Allocator: memory.NewGoAllocator()}
	rows := must(open(t, store, reader.WithMemory(budget), reader.WithWorkers(32), reader.WithAllocator(mem)).Scan(t.Context(), reader.Query{}))
	defer rows.Release()
	for rows.Next() {
	}
	if stats := rows.Stats(); rows.Err() != nil || stats.Rows != 8e6 || stats.ChunksRead != 4 || stats.BytesRead == 0 || mem.peak > budget {
		t.Errorf("%+v with a peak of %d bytes, %v", stats, mem.peak, rows.Err())
	}
	if done, total := rows.Progress(); done != 4 || total != 4 {
		t.Errorf("progress %d of %d", done, total)
	}
}

func TestPlanningDoesNotVisitChunks(t *testing.T) {
	huge := array{Name: "a", Dims: []string{"t", "y", "x"}, Shape: []int64{1e9, 1000, 1000}, Chunks: []int64{1, 10, 10}, Type: "float32"}
	ds := open(t, storeOf(t, huge))
	if n := must(ds.Plan(t.Context(), query("a", "(t < 10 AND y < 10) OR x = 5"))).Chunks(); n != 1e11+10*99 {
		t.Errorf("%d chunks", n)
	}
	wantRows(t, ds, query("t, a", "t = 999999999 AND y = 1 AND x = 2"), "999999999 0")
	wantRows(t, ds, query("count(*), max(t)", "t < 500 OR y = 0"), "1000499500000 999999999")
	last := query("t, y, x", "a = 0 AND y = 999 AND x = 999")
	last.Partition = reader.Partition{Index: 1e9 - 1, Count: 1e9}
	wantRows(t, ds, last, "999999999 999 999")
}

func TestPartitionsAreAboutEqual(t *testing.T) {
	ds := open(t, storeOf(t, with(chunked(plane("a", "y x", 100, 100), 2, 2), func(a *array) { a.Shards = []int64{50, 50} })))
	q := query("a", "(y < 10 AND x < 10) OR (y >= 80 AND x >= 90)")
	for i := range 5 {
		q.Partition = reader.Partition{Index: i, Count: 5}
		if stats := collect(t, ds, q).Stats; stats.ChunksRead != 15 || stats.Rows != 60 {
			t.Errorf("part %d: %+v", i, stats)
		}
	}
}
