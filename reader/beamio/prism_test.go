package beamio

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/zarrq/zarrq/reader"
)

// needPrism skips a test unless loopback is the only network, because Prism's job server listens on every interface.
func needPrism(t *testing.T) {
	t.Helper()
	for _, i := range must(net.Interfaces())(t) {
		if i.Flags&net.FlagUp == 0 || i.Flags&net.FlagLoopback != 0 {
			continue
		}
		if os.Getenv("ZARRQ_TEST_PRISM") != "" {
			t.Fatalf("Prism would listen on %s", i.Name)
		}
		t.Skipf("Prism would listen on %s: .ci/beam runs this test with loopback alone", i.Name)
	}
}

// collected is the output of the running pipeline, whose workers are in this process.
var collected struct {
	sync.Mutex
	batches []Batch
}

func init() { register.Function1x0(collect) }

func collect(b Batch) {
	collected.Lock()
	defer collected.Unlock()
	collected.batches = append(collected.batches, b)
}

// onPrism builds a pipeline, calls meanwhile if it is not nil, and returns the output and the counters.
func onPrism(t *testing.T, build transform, store string, opts Options, q reader.Query, meanwhile func()) (result, map[string]int64) {
	t.Helper()
	p, s := beam.NewPipelineWithRoot()
	// Grouping sends each batch through its coder and the runner.
	keyed := beam.AddFixedKey(s, must(build(t.Context(), s, store, opts, q))(t))
	beam.ParDo0(s, collect, beam.ParDo(s, ungroup, beam.GroupByKey(s, keyed)))
	if meanwhile != nil {
		meanwhile()
	}
	collected.batches = nil
	counters := map[string]int64{}
	for _, c := range must(prism.Execute(t.Context(), p))(t).Metrics().AllMetrics().Counters() {
		if c.Namespace() == "zarrq" {
			counters[c.Name()] += c.Result()
		}
	}
	collected.Lock()
	defer collected.Unlock()
	return resultOf(collected.batches), counters
}

func init() {
	register.Function3x0(ungroup)
	register.Iter1[Batch]()
}

func ungroup(_ int, next func(*Batch) bool, emit func(Batch)) {
	for b := (Batch{}); next(&b); {
		emit(b)
	}
}

func sameCounts(t *testing.T, counters map[string]int64, want reader.Stats) {
	t.Helper()
	if counters["chunks_read"] != want.ChunksRead || counters["chunks_pruned"] != want.ChunksSkipped || counters["rows"] != want.Rows {
		t.Errorf("the counters are %v, and a local scan has %+v", counters, want)
	}
}

func TestPrismRows(t *testing.T) {
	needPrism(t)
	store := newStore(t)
	buildIndex(t, store, "v")
	for _, c := range []struct {
		selected, where string
		splits          int
	}{
		{"", "", 0},
		{"", "", storeChunks},
		{"time, n", "month(time) IN (2, 5) OR station = 'b'", 7},
		{"time, v", "during(time, '2001-02')", 1},
		{"station, v", "v BETWEEN 50 AND 60 AND time > '2001-02-01'", 3},
		{"v", "v > 1000", 3},
		{"v", "during(time, '1999')", 3},
		{"time, station", "day(time) = 1", 3},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			q := query(t, c.selected, c.where)
			got, counters := onPrism(t, Read, store, Options{Splits: c.splits}, q, nil)
			want := scanLocally(t, store, q)
			sameRows(t, got, want)
			sameCounts(t, counters, want.stats)
		})
	}
}

func TestPrismAggregates(t *testing.T) {
	needPrism(t)
	store := newStore(t)
	buildIndex(t, store, "v")
	const all = "count(*), count(v), sum(n), sum(v), mean(v), std(v), min(v), max(time)"
	for _, c := range []struct {
		selected, where, orderBy string
		limit                    int64
		splits                   int
	}{
		{selected: all},
		{selected: "month(time), station, " + all, splits: storeChunks},
		{selected: "v, count(*)", where: "n < 600", splits: 9},
		{selected: "month(time), max(v) AS top", where: "v > 20", orderBy: "top desc", limit: 3, splits: 5},
		{selected: "year(time), count(*)", splits: 5},
		{selected: all, where: "v > 1000", splits: 5},
		{selected: all, where: "during(time, '1999')"},
		{selected: "station, " + all, where: "during(time, '1999')"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			q := query(t, c.selected, c.where)
			q.OrderBy, q.Limit = c.orderBy, c.limit
			got, counters := onPrism(t, Aggregate, store, Options{Splits: c.splits}, q, nil)
			want := scanLocally(t, store, q)
			sameGroups(t, got, want)
			sameCounts(t, counters, want.stats)
		})
	}
}

// bothWays runs a test for Read and for Aggregate.
func bothWays(t *testing.T, rows string, test func(*testing.T, transform, reader.Query, func(*testing.T, result, result))) {
	needPrism(t)
	t.Run("Read", func(t *testing.T) { test(t, Read, query(t, rows, ""), sameRows) })
	t.Run("Aggregate", func(t *testing.T) {
		test(t, Aggregate, query(t, "month(time), count(*), sum(n), mean(v)", ""), sameGroups)
	})
}

func TestPrismSplitsARunningRange(t *testing.T) {
	bothWays(t, "time, station, v", func(t *testing.T, build transform, q reader.Query, same func(*testing.T, result, result)) {
		// The first chunk is held back until the last is asked for, which only a range that was split off can do.
		dir, reached := newStore(t), make(chan struct{})
		reach := sync.OnceFunc(func() { close(reached) })
		url := serve(t, dir, func(r *http.Request) bool {
			switch r.URL.Path {
			case "/v/c/99/1":
				reach()
			case "/v/c/0/0":
				select {
				case <-reached:
				case <-r.Context().Done():
				}
			}
			return true
		})
		got, counters := onPrism(t, build, url, Options{Splits: 1, Timeout: 2 * time.Minute, Retries: -1}, q, nil)
		want := scanLocally(t, dir, q)
		same(t, got, want)
		sameCounts(t, counters, want.stats)
		if counters["ranges"] < 2 {
			t.Errorf("no range was split: %v", counters)
		}
	})
}

func TestPrismIgnoresGrowth(t *testing.T) {
	bothWays(t, "", func(t *testing.T, build transform, q reader.Query, same func(*testing.T, result, result)) {
		dir := newStore(t)
		want := scanLocally(t, dir, q)
		got, _ := onPrism(t, build, dir, Options{Splits: 4}, q, func() { grow(t, dir) })
		same(t, got, want)
		if now := scanLocally(t, dir, q); len(now.rows) <= len(want.rows) {
			t.Error("the store has not grown")
		}
	})
}
