package pageindex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/lru"
)

func permutation(n int) []int64 {
	values := count[int64](0, n)
	rand.New(rand.NewPCG(5, 6)).Shuffle(n, func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

func texts(values ...string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

func between(lo, hi any) Query { return Between(Bound{Value: lo}, Bound{Value: hi}) }

func TestASearchReadsOnlyThePagesItNeeds(t *testing.T) {
	nulls := array.MakeArrayOfNull(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64, 250)
	files := &countedFiles{Files: Dir(build(t, Spec{Kind: Values, PageSize: 100}, int64s(permutation(10_000)...), nulls))}
	var x *Index
	if requests, _ := files.cost(func() { x = load(t, files) }); requests != 4 {
		t.Errorf("loading takes %d requests", requests)
	}
	stored := &x.segments[0].pages
	size := func(from, to int) int { return int(stored.size(3+from, 3+to)) } // after three pages of nulls
	for _, c := range []struct {
		name            string
		q               Query
		maxRows         int64
		requests, bytes int
		exact           bool
	}{
		{"too many rows", between(0, 1000), 1099, 0, 0, false},
		{"no page", Equal(-1), 0, 0, 0, true},
		{"one page", Equal(150), 100, 1, size(1, 2), true},
		{"cached", In(100, 199), 100, 0, 0, true},
		{"neighbours", In(1000, 1101, 1202), 300, 1, size(10, 13), true},
		{"apart", In(2000, 4000), 200, 2, size(20, 21) + size(40, 41), true},
		{"cached at the ends", between(2000, 4000), 2100, 1, size(21, 40), true},
		{"cached within", between(0, 299), 300, 1, size(0, 3), true},
		{"nulls", IsNull(), 250, 1, size(-3, 0), true},
	} {
		var m *Matches
		requests, bytes := files.cost(func() { m = must(x.Search(t.Context(), c.q, c.maxRows)) })
		p, _ := x.Part([]byte("p0"))
		if _, exact := m.Rows(p); requests != c.requests || bytes != c.bytes || exact != c.exact {
			t.Errorf("%s: %d requests for %d bytes, exact %v; want %d for %d", c.name, requests, bytes, exact, c.requests, c.bytes)
		}
	}
}

func TestRangesAreReadInParallel(t *testing.T) {
	files := &countedFiles{Files: Dir(build(t, Spec{Kind: Values, PageSize: 10}, int64s(permutation(1000)...)))}
	x := load(t, files)
	var together sync.WaitGroup
	together.Add(4)
	files.before = func(string) { together.Done(); together.Wait() } // reads in turn would never end
	if requests, _ := files.cost(func() { must(x.Search(t.Context(), In(0, 100, 200, 300), 100)) }); requests != 4 {
		t.Errorf("%d requests", requests)
	}
}

func TestTheCacheKeepsToItsLimit(t *testing.T) {
	files := &countedFiles{Files: Dir(build(t, Spec{Kind: Values, PageSize: 100}, int64s(permutation(1000)...)))}
	x := load(t, files, WithCache(2*(1600+lru.Overhead)))
	var got []int
	for _, v := range []int{0, 100, 0, 200, 0, 100} {
		requests, _ := files.cost(func() { must(x.Search(t.Context(), Equal(v), 100)) })
		got = append(got, requests)
	}
	if !slices.Equal(got, []int{1, 1, 0, 1, 0, 1}) {
		t.Errorf("requests %v, where two pages fit and three do not", got)
	}
}

func TestRefreshSharesWhatHasNotChanged(t *testing.T) {
	ctx, dir := t.Context(), build(t, Spec{Kind: Values}, int64s(1, 2), int64s(2, 3))
	files := &countedFiles{Files: Dir(dir)}
	old := load(t, files)
	oldMatches := must(old.Search(ctx, Equal(2), 100))
	if must(old.catalog.Refresh(ctx)) != old.catalog {
		t.Error("an unchanged catalog was made anew")
	}
	w := testWriter(t, dir)
	check(t, w.Update(ctx, "a", must(fill(ctx, w, Spec{Kind: Values}, 1, int64s(2))), nil, MergeNewest(0)))
	check(t, w.Commit(ctx))
	var x *Index
	var got string
	requests, _ := files.cost(func() {
		x = must(must(old.catalog.Refresh(ctx)).Index(ctx, "a"))
		got = must(describe(ctx, x, Equal(2)))
	})
	if got != "p0:[1] p1:[0]" || requests != 5 {
		t.Errorf("%q by %d requests; want the manifest and the four new files", got, requests)
	}
	fresh, _ := x.Part([]byte("p1"))
	for _, p := range []Part{fresh, {}, {Segment: -1}} {
		if _, exact := oldMatches.Rows(p); exact || oldMatches.Verdict(p) != Some {
			t.Errorf("a verdict on %+v, which was not searched", p)
		}
	}
	key := []byte("p0")
	if n := testing.AllocsPerRun(1000, func() { x.Part(key) }); n > 0 {
		t.Errorf("Part allocates %v times", n)
	}
}

func TestAnIndexLoadsOnceAndForgetsFailures(t *testing.T) {
	files := &countedFiles{Files: Dir(build(t, Spec{}, int64s(1)))}
	c := must(Open(t.Context(), files))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Index(cancelled, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	var g errgroup.Group
	requests, _ := files.cost(func() {
		for range 8 {
			g.Go(func() error { _, err := c.Index(t.Context(), "a"); return err })
		}
		check(t, g.Wait())
	})
	if requests != 2 {
		t.Errorf("%d requests", requests)
	}
	_, noName := c.Index(t.Context(), "b")
	_, noFolder := Open(t.Context(), Dir(filepath.Join(t.TempDir(), "none")))
	_, aFile := Open(t.Context(), Dir(must(os.Executable())))
	if !errors.Is(noName, ErrNoIndex) || !errors.Is(noFolder, ErrNoIndex) || !errors.Is(aFile, ErrNoIndex) {
		t.Errorf("got %v, %v and %v", noName, noFolder, aFile)
	}
}

// watchedDisk notes the live heap whenever a file is written to, and counts the files.
type watchedDisk struct {
	quickDisk
	files, peak atomic.Int64
}

type watchedFile struct {
	file
	disk *watchedDisk
}

func (d *watchedDisk) Create(path string) (file, error) {
	d.files.Add(1)
	f, err := d.quickDisk.Create(path)
	return watchedFile{f, d}, err
}

func (f watchedFile) Write(p []byte) (int, error) {
	synctest.Wait() // until the other side of a merge is as far ahead as it can get, and makes no more garbage
	f.disk.peak.Store(max(f.disk.peak.Load(), liveHeap()))
	return f.file.Write(p)
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestALargeBuildKeepsToItsMemory(t *testing.T) { synctest.Test(t, testALargeBuild) }

func testALargeBuild(t *testing.T) {
	const budget = 2 << 20
	numbers := permutation(600_000)
	names := make([]string, 80_000)
	for i := range names {
		names[i] = fmt.Sprintf("%08d%s", numbers[i], strings.Repeat("-", i/400)) // they grow longer
	}
	for _, values := range []arrow.Array{int64s(numbers...), texts(names...)} {
		d, ids := &watchedDisk{}, count[uint32](0, values.Len())
		w := testWriter(t, t.TempDir(), WithMemory(budget), withDisk(d))
		b := must(w.NewSegment(Spec{Kind: Values, Type: values.DataType(), PageSize: 512}))
		base := liveHeap()
		check(t, b.Add(t.Context(), []byte("p"), 0, values, ids))
		check(t, w.Replace(t.Context(), "a", b))
		check(t, w.Commit(t.Context()))
		if used := d.peak.Load() - base; used > budget+3<<20 || d.files.Load() < 10 || d.files.Load() > 30 || len(snapshot(t, w.dir)) != 5 {
			t.Errorf("%s: %d bytes, and %d files written", values.DataType(), used, d.files.Load())
		}
		x := load(t, Dir(w.dir))
		for row := 0; row < values.Len(); row += 9973 {
			if got := must(describe(t.Context(), x, Equal(values.GetOneForMarshal(row)))); got != fmt.Sprintf("p:[%d]", row) {
				t.Fatalf("%s: row %d is found at %q", values.DataType(), row, got)
			}
		}
		p, _ := x.Part([]byte("p"))
		if got, _ := must(x.Search(t.Context(), Between(Bound{}, Bound{}), math.MaxInt64)).Rows(p); !slices.Equal(got, ids) {
			t.Errorf("%s: %d rows come back of %d", values.DataType(), len(got), len(ids))
		}
	}
}

func TestHugeStrings(t *testing.T) {
	huge := strings.Repeat("x", 3<<20)
	for _, kind := range []Kind{Chunks, Values} {
		ctx, w := t.Context(), testWriter(t, t.TempDir(), WithMemory(1<<20))
		check(t, w.Replace(ctx, "a", must(fill(ctx, w, Spec{Kind: kind}, 0, texts(huge+"b", "", huge+"a", huge+"b")))))
		check(t, w.Update(ctx, "a", must(fill(ctx, w, Spec{Kind: kind}, 1, texts(huge+"c"))), nil, MergeAll()))
		check(t, w.Commit(ctx))
		x := load(t, Dir(w.dir))
		p, _ := x.Part([]byte("p0"))
		_, greatest, row := x.Bounds(p)
		got := must(describe(ctx, x, Equal(huge+"b")))
		if got != map[Kind]string{Chunks: "p0:some", Values: "p0:[0 3]"}[kind] || greatest.ValueStr(row) != huge+"b" {
			t.Errorf("%s: %q, with a bound of %d bytes", kind, got, len(greatest.ValueStr(row)))
		}
	}
}

func TestNaNsAreCountedBesideNulls(t *testing.T) {
	rng, b := rand.New(rand.NewPCG(7, 8)), array.NewFloat32Builder(memory.DefaultAllocator)
	var nulls int64
	for i := range 20_000 {
		switch n := rng.IntN(50); {
		case i >= 5 && n == 0 && i < 9000:
			b.Append(float32(math.NaN()))
			nulls++
		case i >= 5 && n == 1:
			b.AppendValues([]float32{float32(math.NaN()), 1e9}, []bool{false, false})
			nulls += 2
		default:
			b.Append(float32(n))
		}
	}
	all := b.NewArray()
	x := load(t, Dir(build(t, Spec{}, array.NewSlice(all, 5, int64(all.Len())))))
	p, _ := x.Part([]byte("p0"))
	if least, greatest, row := x.Bounds(p); p.Nulls != nulls || least.ValueStr(row) != "0" || greatest.ValueStr(row) != "49" {
		t.Errorf("%d nulls, want %d; bounds %v and %v", p.Nulls, nulls, least, greatest)
	}
}

func TestAddKeepsNoneOfItsArguments(t *testing.T) {
	for _, kind := range []Kind{Chunks, Values} {
		w := testWriter(t, t.TempDir())
		key, values, ids := []byte("p"), texts("bb"), []uint32{4}
		b := must(w.NewSegment(Spec{Kind: kind, Type: values.DataType()}))
		check(t, b.Add(t.Context(), key, 0, values, ids))
		key[0], ids[0], values.Data().Buffers()[2].Bytes()[0] = 'q', 5, 'z'
		check(t, w.Replace(t.Context(), "a", b))
		check(t, w.Commit(t.Context()))
		if got := must(ask(t.Context(), Dir(w.dir), Equal("bb"))); got != map[Kind]string{Chunks: "p:all", Values: "p:[4]"}[kind] {
			t.Errorf("%s: %q", kind, got)
		}
	}
}
