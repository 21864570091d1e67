package reader_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

var kinds = []pageindex.Kind{pageindex.Chunks, pageindex.Values, pageindex.Tiles, pageindex.Bitmap}

func build(t *testing.T, ds *reader.Dataset, kind pageindex.Kind) {
	t.Helper()
	must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: kind, PageSize: 4}))
}

// A changingArray is a 2-D array in a store, and the same values in plain slices.
type changingArray struct {
	t      *testing.T
	rng    *rand.Rand
	store  *memstore.Store
	cells  [12][12]int32 // the array is its corner; zero is the fill value
	shape  []int64
	shards []int64
	offset int32
}

func (c *changingArray) array() array {
	var values []int32
	for _, row := range c.cells[:c.shape[0]] {
		values = append(values, row[:c.shape[1]]...)
	}
	return array{
		Name: "a", Dims: []string{"y", "x"}, Shape: c.shape, Chunks: []int64{2, 3}, Shards: c.shards,
		Values: values, OmitFill: true, Attrs: attrs{"add_offset": c.offset},
	}
}

func (c *changingArray) write(y, x int64, value int32) {
	c.cells[y][x] = value
	zarrtest.WriteChunk(c.t, c.store, c.array(), []int64{y / 2, x / 3})
}

// resize changes only the metadata, as a writer may. Cells that come back hold what their chunks still do.
func (c *changingArray) resize(shape []int64) {
	c.shape = []int64{12, 12}
	zarrtest.WriteMetadata(c.t, c.store, c.array())
	for i, x := range must(must(zarr.Open(c.t.Context(), c.store, "a")).Array.Read(c.t.Context(), []int64{0, 0}, c.shape)).([]int32) {
		c.cells[i/12][i%12] = x
	}
	c.shape = shape
	zarrtest.WriteMetadata(c.t, c.store, c.array())
}

func (c *changingArray) change() {
	y, x := c.rng.Int64N(c.shape[0]), c.rng.Int64N(c.shape[1])
	switch pick := c.rng.IntN(12); {
	case pick < 6:
		c.write(y, x, c.rng.Int32N(50))
	case pick < 8: // the chunk is deleted
		for i := range int64(6) {
			c.cells[y/2*2+i/3][x/3*3+i%3] = 0
		}
		c.write(y, x, 0)
	case pick < 11:
		shape := slices.Clone(c.shape)
		shape[c.rng.IntN(2)] = 1 + c.rng.Int64N(12)
		c.resize(shape)
	default:
		c.offset = c.rng.Int32N(3) * 10
		zarrtest.WriteMetadata(c.t, c.store, c.array())
	}
}

func (c *changingArray) check(ds *reader.Dataset) (warned bool) {
	values := mapped(c.array().Values.([]int32), func(x int32) int32 { return x + c.offset })
	bound := oneOf(c.rng, values...)
	above := slices.DeleteFunc(slices.Clone(values), func(x int32) bool { return x < bound })
	equal := slices.DeleteFunc(slices.Clone(above), func(x int32) bool { return x != bound })
	top := reader.Query{Select: []string{"a"}, OrderBy: "a desc", Limit: 1}
	for want, q := range map[string]reader.Query{
		fmt.Sprint(len(above), bound, slices.Max(values)): query("count(*), min(a), max(a)", fmt.Sprint("a >= ", bound)),
		fmt.Sprint(len(equal), int(bound)*len(equal)):     query("count(*), sum(a)", fmt.Sprint("a = ", bound)),
		fmt.Sprint(slices.Max(values)):                    top,
	} {
		warned = hasWarning(wantRows(c.t, ds, q, want).Warnings, reader.WarnIndexStale) || warned
	}
	return warned
}

func TestAnIndexFollowsAChangingStore(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &changingArray{t: t, rng: rand.New(rand.NewPCG(seed, 2)), store: memstore.New(), shape: []int64{5, 7}}
			if c.store.Local = seed%3 == 0; seed%5 >= 3 {
				c.shards = []int64{4, 6}
			}
			zarrtest.Write(t, c.store, c.array())
			index := reader.WithIndex(t.TempDir())
			build(t, open(t, c.store, index), kinds[seed%4])
			for range 40 {
				c.change()
				ds := open(t, c.store, index)
				warned, before := c.check(ds), must(ds.IndexInfo(t.Context())).Columns[0]
				if warned != (before.StaleChunks > 0) {
					t.Fatalf("warned is %v with %d stale chunks", warned, before.StaleChunks)
				}
				if c.rng.IntN(3) > 0 {
					continue
				}
				merge := oneOf(c.rng, pageindex.MergeAll(), pageindex.MergeNewest(0), pageindex.MergeNewest(0), pageindex.MergeNewest(1))
				stats := must(ds.UpdateIndex(t.Context(), reader.UpdateOptions{Merge: merge}))
				after := must(ds.IndexInfo(t.Context())).Columns[0]
				if stats.ChunksRead != before.StaleChunks || after.StaleChunks != 0 || merge == pageindex.MergeAll() && after.Segments != 1 || c.check(ds) {
					t.Fatalf("from %+v to %+v, reading %d chunks", before, after, stats.ChunksRead)
				}
			}
		})
	}
}

func TestAnIndexOfOtherValuesIsNotUsed(t *testing.T) {
	for _, kind := range kinds {
		store := storeOf(t, withAttrs(chunked(line("a", "x", []float64{1, 2, 3, 4}), 2), attrs{"scale_factor": 100}))
		index := reader.WithIndex(t.TempDir())
		build(t, open(t, store, index), kind)
		raw := open(t, store, index, reader.WithRaw(), reader.WithTrustedIndex())
		if table := wantRows(t, raw, query("x", "a < 3"), "0; 1"); !hasWarning(table.Warnings, reader.WarnIndexStale) {
			t.Error("no warning")
		}
	}
}

func TestChunksWithoutAVersionAreScanned(t *testing.T) {
	store := faultstore.New(storeOf(t, chunked(line("a", "x", ramp[int32](8)), 2))).Without(faultstore.Versions)
	index := reader.WithIndex(t.TempDir())
	build(t, open(t, store, index), pageindex.Chunks)
	if table := wantRows(t, open(t, store, index), query("a", "a = 3"), "3"); table.Stats.ChunksRead != 4 || !hasWarning(table.Warnings, reader.WarnIndexStale) {
		t.Errorf("%+v, %v", table.Stats, table.Warnings)
	}
	if table := wantRows(t, open(t, store, index, reader.WithTrustedIndex()), query("a", "a = 3"), "3"); table.Stats.ChunksRead != 1 || table.Warnings != nil {
		t.Errorf("%+v, %v", table.Stats, table.Warnings)
	}
}

func TestFingerprintsComeFromAListingWhereThatIsCheaper(t *testing.T) {
	store := faultstore.New(storeOf(t, chunked(line("a", "x", ramp[int32](2000)), 2)))
	index := reader.WithIndex(t.TempDir())
	build(t, open(t, store, index), pageindex.Chunks)
	for _, c := range []struct {
		store        zarr.Store
		where        string
		lists, stats int
	}{{store, "a = 3", 1, 0}, {store, "a = 3 AND x < 8", 0, 3}, {store.Without(faultstore.Listing), "a = 3", 0, 999}} {
		ds := open(t, c.store, index)
		store.Reset()
		wantRows(t, ds, query("a", c.where), "3")
		chunks := faultstore.Prefix("a")
		if lists, stats := store.Count(chunks.Op(faultstore.List)), store.Count(chunks.Op(faultstore.Stat)); lists != c.lists || stats != c.stats {
			t.Errorf("%s: %d listings and %d stats, want %d and %d", c.where, lists, stats, c.lists, c.stats)
		}
	}
}

func filesIn(t *testing.T, dir string) (files []string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && must(entry.Info()).Size() > 0 {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestADamagedIndexIsAWarning(t *testing.T) {
	for _, kind := range kinds {
		store, dir := storeOf(t, chunked(line("a", "x", ramp[int32](8)), 2)), t.TempDir()
		build(t, open(t, store, reader.WithIndex(dir)), kind)
		for _, file := range filesIn(t, dir) {
			whole := must(os.ReadFile(file))
			for _, damaged := range [][]byte{nil, mapped(whole, func(b byte) byte { return ^b }), whole} {
				if err := os.WriteFile(file, damaged, 0o644); err != nil {
					t.Fatal(err)
				}
				table := wantRows(t, open(t, store, reader.WithIndex(dir)), query("x", "a = 3"), "3")
				if warned := hasWarning(table.Warnings, reader.WarnIndexUnused); warned == slices.Equal(damaged, whole) ||
					warned && !strings.Contains(table.Warnings[0].Message, "BuildIndex") {
					t.Errorf("%s: warnings %v", file, table.Warnings)
				}
			}
		}
	}
}

func TestTheIndexLiesBesideTheWholeStore(t *testing.T) {
	root := filepath.Join(t.TempDir(), "s.zarr")
	a := with(chunked(line("ocean/a", "x", ramp[int32](8)), 2), func(a *array) { a.Codec = "" })
	sink := zarrtest.Dir(t, root)
	zarrtest.Write(t, sink, a, line("a", "x", []int32{3}))
	before := filesIn(t, root)
	ds := openPath(t, filepath.Join(root, "ocean"))
	build(t, ds, pageindex.Chunks)
	for _, other := range []*reader.Dataset{ds, openPath(t, root+"/", reader.WithGroup("ocean"))} {
		if table := wantRows(t, other, query("x", "a = 3"), "3"); table.Stats.ChunksRead != 1 || table.Warnings != nil {
			t.Errorf("%+v, %v", table.Stats, table.Warnings)
		}
	}
	wantRows(t, openPath(t, root), query("x", "a = 3"), "0") // its namesake has no index
	_, err := openPath(t, root, reader.WithIndex(filepath.Join(root, "idx"))).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}})
	if wantError(t, err, reader.ErrQuery, "inside the store"); !slices.Equal(before, filesIn(t, root)) || len(filesIn(t, root+".idx")) == 0 {
		t.Error("the index is not beside the store")
	}

	// A chunk of the same size, rewritten right after the build.
	build(t, ds, pageindex.Values)
	a.Values.([]int32)[7] = 3
	zarrtest.WriteChunk(t, sink, a, []int64{3})
	wantRows(t, ds, query("x", "a = 3"), "3; 7")
}

func TestRequiredChunksAreRequiredWithAnIndexToo(t *testing.T) {
	store := storeOf(t, with(chunked(line("a", "x", []int32{0, 0, 1, 2}), 2), func(a *array) { a.OmitFill = true }))
	index := reader.WithIndex(t.TempDir())
	build(t, open(t, store, index), pageindex.Chunks)
	ds := open(t, store, index, reader.WithZarrOptions(zarr.WithRequiredChunks()))
	for _, q := range []reader.Query{query("x", "a = 2"), query("min(a)", "")} {
		_, err := ds.Collect(t.Context(), q)
		wantError(t, err, zarr.ErrAbsentChunk, "a")
	}
}

func TestWrongIndexCalls(t *testing.T) {
	store := storeOf(t, line("a", "x", []int32{1}))
	ds := open(t, store, reader.WithIndex(t.TempDir()))
	for _, opts := range []reader.BuildOptions{{}, {Columns: []string{"b"}}, {Columns: []string{"sum(a)"}}, {Columns: []string{"a"}, Kind: 7}, {Columns: []string{"a"}, PageSize: -1}} {
		_, err := ds.BuildIndex(t.Context(), opts)
		wantError(t, err, reader.ErrQuery, "")
	}
	_, err := ds.UpdateIndex(t.Context(), reader.UpdateOptions{})
	wantError(t, err, pageindex.ErrNoIndex, "BuildIndex")
	_, err = open(t, store).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}})
	wantError(t, err, reader.ErrQuery, "local folder")
	if table := wantRows(t, ds, query("a", "a = 1"), "1"); !hasWarning(table.Warnings, reader.WarnIndexUnused) {
		t.Error("an index that was asked for is missed silently")
	}
}

func TestAChunkRewrittenAfterItsCheckGivesNoRowThatFailsTheFilter(t *testing.T) {
	for _, kind := range kinds {
		for selected, want := range map[string]string{"x, a": "3 3", "sum(a)": "3", "a, count(*)": "3 1", "x, max(a)": "3 3"} {
			a := chunked(line("a", "x", []int32{0, 1, 3, 3}), 2)
			inner := memstore.New()
			zarrtest.Write(t, inner, a)
			store, index := faultstore.New(inner), reader.WithIndex(t.TempDir())
			build(t, open(t, store, index), kind)
			ds := open(t, store, index)
			store.Before(faultstore.Key("a/c/1").Op(faultstore.Get), func(context.Context, faultstore.Call) error {
				a.Values = []int32{0, 1, 99, 3}
				zarrtest.WriteChunk(t, inner, a, []int64{1})
				return nil
			})
			if kind == pageindex.Bitmap && selected == "a, count(*)" {
				want = "3 2" // it never reads the chunk, which stays as it was
			}
			wantRows(t, ds, query(selected, "a = 3"), want)
		}
	}
}

func TestAnIndexIsNotWrittenThroughALinkIntoTheStore(t *testing.T) {
	dir := t.TempDir()
	root, link := filepath.Join(dir, "s.zarr"), filepath.Join(dir, "link")
	zarrtest.Write(t, zarrtest.Dir(t, root), line("a", "x", []int32{3}))
	if err := os.Symlink(filepath.Join(root, "a"), link); err != nil {
		t.Skip(err)
	}
	for _, index := range []string{link, filepath.Join(link, "new", "idx")} {
		_, err := openPath(t, root, reader.WithIndex(index)).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}})
		wantError(t, err, reader.ErrQuery, "inside the store")
	}
}

func TestAFailedListingOnlyCostsRequests(t *testing.T) {
	store := faultstore.New(storeOf(t, chunked(line("a", "x", ramp[int32](100)), 2)))
	index := reader.WithIndex(t.TempDir())
	build(t, open(t, store, index), pageindex.Chunks)
	ds := open(t, store, index)
	store.Fail(faultstore.Prefix("a").Op(faultstore.List), errors.New("501 Not Implemented"))
	if table := wantRows(t, ds, query("a", "a = 3"), "3"); table.Stats.ChunksRead != 1 {
		t.Errorf("%+v", table.Stats)
	}
}

func TestAnArrayThatCanNoLongerBeIndexedHoldsUpNoOther(t *testing.T) {
	a := line("a", "x", []int32{1, 2})
	store, index := storeOf(t, a, line("b", "x", []int32{1, 2}), line("c", "x", []int32{1, 2})), reader.WithIndex(t.TempDir())
	must(open(t, store, index).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a, b, c"}}))
	zarrtest.Write(t, store, a, line("b", "x", []complex64{1, 2}))
	metadata := must(store.Get(t.Context(), "c/zarr.json", zarr.Request{})).Data
	store.Set("c/zarr.json", bytes.Replace(metadata, []byte(`"bytes"`), []byte(`"unheard-of"`), 1))
	ds := open(t, store, index)
	if stats := must(ds.UpdateIndex(t.Context(), reader.UpdateOptions{})); stats.ChunksRead != 1 || !hasWarning(ds.Warnings(), reader.WarnIndexUnused) {
		t.Errorf("%+v, %v", stats, ds.Warnings())
	}
	if columns := must(ds.IndexInfo(t.Context())).Columns; len(columns) != 1 || columns[0].StaleChunks != 0 {
		t.Errorf("%+v", columns)
	}
}

func TestTooManyPagesAreRefusedBeforeAnyReading(t *testing.T) {
	store := storeOf(t, chunked(line("a", "x", ramp[int32](4097)), 4096))
	metadata := must(store.Get(t.Context(), "a/zarr.json", zarr.Request{})).Data
	store.Set("a/zarr.json", bytes.Replace(metadata, []byte("4097"), []byte("10000000"), 1))
	for i := range 1000 { // absent chunks would take no pages
		store.Set(fmt.Sprint("a/c/", i), []byte("never read"))
	}
	ds := open(t, store, reader.WithIndex(t.TempDir()))
	for _, kind := range []pageindex.Kind{pageindex.Values, pageindex.Tiles} {
		stats, err := ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: kind, PageSize: 1})
		if wantError(t, err, nil, "larger page size"); stats.ChunksRead != 0 {
			t.Errorf("%+v", stats)
		}
	}
}
