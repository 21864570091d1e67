package reader_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// patches returns n of the choices, in runs. The first, which is the fill value, has the longest.
func patches[T any](rng *rand.Rand, n int, choices ...T) (values []T) {
	for len(values) < n {
		i := rng.IntN(len(choices))
		values = append(values, slices.Repeat(choices[i:i+1], 1+rng.IntN(max(9, 90-90*i)))...)
	}
	return values[:n]
}

// TestNoKindOfIndexChangesAnAnswer sets queries that an index can answer by itself beside a scan, on awkward values and layouts.
func TestNoKindOfIndexChangesAnAnswer(t *testing.T) {
	const cells = 3 * 7 * 10
	numbers := []string{"a > 1", "a = 2", "a != 2", "a IN (0, 3)", "a IS NULL", "NOT a BETWEEN 1 AND 2", "a * 2 > 3", "a + v > 100", "a * x < 4", "coalesce(a, 2) = 2"}
	forms := []struct {
		values     func(*rand.Rand) any
		attrs      attrs
		tests      []string
		expression string
	}{
		{func(r *rand.Rand) any { return patches[uint8](r, cells, 0, 1, 2, 3, 6, 255) }, attrs{"_FillValue": 255}, append(numbers, "a & 6 = 6", "a % 2 = 1"), "a & 1"},
		{func(r *rand.Rand) any { return patches[int16](r, cells, 0, -1, 2, 4, 6) }, attrs{"_FillValue": 0, "scale_factor": 0.5}, numbers, "floor(a)"},
		{func(r *rand.Rand) any {
			return patches(r, cells, 0, math.Copysign(0, -1), math.NaN(), 2, 3, math.Inf(1))
		}, nil, append(numbers, "atan2(a, -1) > 0", "1 / a < 0"), "atan2(a, -1)"},
		{func(r *rand.Rand) any { return patches[int32](r, cells, 0, 31, 59, 400) }, attrs{"units": "days since 2000-01-01", "calendar": "360_day"}, []string{"month(a) = 2", "a > '2000-02-10'"}, "month(a)"},
		{func(r *rand.Rand) any { return patches(r, cells, "", "ab", "abc", "b") }, nil, []string{"a LIKE '%b'", "a LIKE 'ab%'", "a > 'ab'", "a = ''"}, "a = 'b'"},
		{func(r *rand.Rand) any { return patches(r, cells, false, true) }, nil, []string{"a", "NOT a"}, "NOT a"},
	}
	for seed := range 2 * *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng, form := rand.New(rand.NewPCG(seed, 18)), forms[int(seed)%len(forms)]
			a := array{Name: "a", Dims: []string{"t", "y", "x"}, Shape: []int64{3, 7, 10}, Values: form.values(rng), Attrs: form.attrs, OmitFill: true}
			a.Chunks = oneOf(rng, []int64{1, 7, 10}, []int64{1, 3, 4}, []int64{2, 2, 10}, []int64{3, 8, 3})
			v := array{Name: "v", Dims: a.Dims, Shape: a.Shape, Chunks: oneOf(rng, a.Chunks, []int64{2, 5, 5}), Values: ramp[int32](cells)}
			switch rng.IntN(5) {
			case 0:
				a.Shards = []int64{a.Chunks[0], 2 * a.Chunks[1], 2 * a.Chunks[2]}
			case 1:
				a.Transpose = []int{2, 0, 1}
			case 2:
				a.Lengths = [][]int64{{1, 2}, {2, 1, 4}, {7, 3}}
			}
			store, opts := storeOf(t, a, v), []reader.Option{reader.WithIndex(t.TempDir()), reader.WithWorkers(oneOf(rng, 1, 3))}
			if _, isFloat := a.Values.([]float64); isFloat && rng.IntN(2) == 0 {
				opts = append(opts, reader.WithRaw())
			}
			indexed, plain := open(t, store, opts...), open(t, store, append(opts, reader.WithoutIndex())...)
			kind := oneOf(rng, append(kinds, pageindex.Tiles, pageindex.Bitmap, pageindex.Bitmap)...)
			must(indexed.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: kind, PageSize: oneOf(rng, 1, 4, 10)}))
			must(indexed.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"v"}, Kind: oneOf(rng, kinds...), PageSize: oneOf(rng, 4, 10)}))
			for range rng.IntN(3) { // stale chunks, or more segments
				a.Values = form.values(rng)
				if zarrtest.WriteChunk(t, store, a, []int64{0, 0, 0}); rng.IntN(2) == 0 {
					must(indexed.UpdateIndex(t.Context(), reader.UpdateOptions{Merge: pageindex.MergeNewest(rng.IntN(2))}))
				}
			}
			for range 30 {
				term := func() string { return oneOf(rng, form.tests...) }
				other := oneOf(rng, "y >= 2", "x IN (1, 2, 7)", "t = 1", "v > 50", "v % 3 = 0", term())
				q := query(oneOf(rng, "t, y, x", "v, a", "a, v", "count(*)", "a, count(*)", "t, a, count(*), count(a)", "y, a, count(*)", form.expression+", count(*), max(a)",
					"count(a), min(a), max(a)", "t, count(*), min(a)", "t, y, max(a), min(v)", "x, count(a)", "t, y, x, max(a)", "sum(v)", "a, sum(v)", "count(DISTINCT a)"),
					oneOf(rng, "", other, term(), term(), term()+" AND "+other, term()+" OR "+other))
				if q.From = oneOf(rng, "a", "a", "a", "v"); q.Select[0] == "a, v" {
					q.OrderBy, q.Limit = oneOf(rng, "a", "a desc", "a, v desc", "v desc"), 1+rng.Int64N(12)
				}
				if wantRows(t, indexed, q, text(collect(t, plain, q))); t.Failed() {
					t.Fatalf("with kind %s, from %s, by %q, in %+v", kind, q.From, q.OrderBy, a)
				}
			}
		})
	}
}

// hotMaps has 6 maps of 16 Blosc blocks. Each is hot in one place, and the fourth in a second.
func hotMaps() array {
	const side = 512
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float32, 6*side*side)
	for i := range values {
		if values[i] = 280 + 20*rng.Float32(); i%(side*side) == 300*side+40 {
			values[i] = 320 + float32(i/side/side)
		}
	}
	values[(3*side+100)*side+10] = 312
	return array{Name: "a", Dims: []string{"t", "y", "x"}, Shape: []int64{6, side, side}, Chunks: []int64{1, side, side}, Values: values, Codec: "blosc", BlockSize: 64 << 10}
}

func TestTilesReadOnlyTheBlocksThatCanMatch(t *testing.T) {
	store, dir := storeOf(t, hotMaps()), t.TempDir()
	store.Local = true
	ds := open(t, store, reader.WithIndex(dir), reader.WithWorkers(1))
	stored := must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: pageindex.Tiles, PageSize: 16 << 10})).BytesRead
	top := query("t, a", "")
	top.OrderBy, top.Limit = "a desc", 2
	for _, c := range []struct {
		q             reader.Query
		want          string
		chunks, share int64 // it reads at most one share of the bytes
	}{
		{query("count(*)", "a > 310"), "7", 6, 4},
		{query("count(*)", "a - 273.15 > 36"), "7", 6, 4},
		{query("t, x", "a > 310 AND y < 200"), "3 10", 1, 20},
		{query("t, x", "a > 310 AND y > 400"), "", 0, 200},
		{query("count(a), max(a)", "y < 128"), "393216 312", 0, 200},
		{query("count(a), max(a)", "y < 101"), "310272 312", 6, 4},
		{top, "5 325; 4 324", 6, 2},
	} {
		if stats := wantRows(t, ds, c.q, c.want).Stats; stats.ChunksRead > c.chunks || stats.BytesRead > stored/c.share {
			t.Errorf("%+v read %d chunks, and %d of %d bytes", c.q, stats.ChunksRead, stats.BytesRead, stored)
		}
	}
}

// scene has flags "a" in 25 chunks, of which one cell is 6, and values "v" in 40.
func scene() []array {
	flags := mapped(ramp[int32](100*100), func(i int32) uint8 { return uint8((i/100/5 + i%100/10) % 4) })
	flags[12*100+45] = 6
	a := array{Name: "a", Dims: []string{"y", "x"}, Shape: []int64{100, 100}, Chunks: []int64{20, 20}, Values: flags}
	a.Attrs = attrs{"flag_masks": []int{1, 2, 4}, "flag_meanings": "land cloud glint"}
	return []array{a, {Name: "v", Dims: a.Dims, Shape: a.Shape, Chunks: []int64{10, 25}, Values: ramp[int32](100 * 100)}}
}

func TestABitmapAnswersWithoutItsArray(t *testing.T) {
	store, index := storeOf(t, scene()...), reader.WithIndex(t.TempDir())
	ds, plain := open(t, store, index), open(t, store)
	build(t, ds, pageindex.Bitmap)
	for _, c := range []struct {
		selected, where string
		chunks          int64 // of v
	}{
		{"a, count(*)", "", 0},
		{"a, count(*)", "y >= 7 AND x < 33", 0},
		{"has_flag(a, 'cloud'), count(*)", "a != 1", 0},
		{"count(*), max(a)", "has_flag(a, 'land') AND NOT has_flag(a, 'cloud')", 0},
		{"y, count(*)", "a IN (1, 6)", 0},
		{"y, x", "a & 6 = 6", 0},
		{"v", "a & 6 = 6", 1},
		{"a, count(*)", "v < 1000", 40},
	} {
		q := query(c.selected, c.where)
		if read := wantRows(t, ds, q, text(collect(t, plain, q))).Stats.ChunksRead; read != c.chunks {
			t.Errorf("%+v read %d chunks", c, read)
		}
	}
}

func TestRemoteBitmapsAreReadOnlyWhereTheLookupCannotTell(t *testing.T) {
	inner, dir := storeOf(t, scene()...), t.TempDir()
	build(t, open(t, inner, reader.WithIndex(dir)), pageindex.Bitmap)
	copied := storeOf(t)
	for _, file := range filesIn(t, dir) {
		copied.Set(filepath.ToSlash(must(filepath.Rel(dir, file))), must(os.ReadFile(file)))
	}
	for _, c := range []struct {
		selected, where string
		least, most     int
	}{{"a, count(*)", "", 0, 0}, {"count(*)", "a = 1", 0, 0}, {"y, x", "a = 6", 1, 1}, {"y, x", "a = 1", 1, 25}} {
		synctest.Test(t, func(t *testing.T) {
			files, q := faultstore.New(copied), query(c.selected, c.where)
			files.SetLatency(30 * time.Millisecond)
			stats := wantRows(t, open(t, inner, reader.WithIndexStore(files)), q, text(collect(t, open(t, inner), q))).Stats
			reads := files.Count(func(call faultstore.Call) bool { return strings.HasSuffix(call.Key, "pages.bin") })
			if stats.ChunksRead != 0 || reads < c.least || reads > c.most || files.Rounds() > 4 {
				t.Errorf("%+v: %d chunks, and %d reads of bitmaps in %d rounds", c, stats.ChunksRead, reads, files.Rounds())
			}
		})
	}
}

func TestABitmapOfTooManyValuesLeavesTheOldIndex(t *testing.T) {
	ds := open(t, storeOf(t, chunked(line("a", "x", ramp[int32](65_537)), 10_000)), reader.WithIndex(t.TempDir()))
	build(t, ds, pageindex.Chunks)
	_, err := ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: pageindex.Bitmap})
	wantError(t, err, reader.ErrQuery, `"a"`)
	wantError(t, err, pageindex.ErrTooManyValues, "kind values")
	if kind := must(ds.IndexInfo(t.Context())).Columns[0].Kind; kind != pageindex.Chunks {
		t.Errorf("the index is of kind %s", kind)
	}
}

func TestExplainNamesTheKindThatWouldSuit(t *testing.T) {
	scattered := chunked(line("a", "x", mapped(ramp[int32](4000), func(i int32) int32 { return i * 997 % 4000 })), 100)
	for _, c := range []struct {
		a           array
		kind        pageindex.Kind
		where, want string
	}{
		{hotMaps(), pageindex.Chunks, "a > 310", "tiles"},
		{hotMaps(), pageindex.Chunks, "a - 273.15 > 36", "tiles"},
		{hotMaps(), pageindex.Chunks, "a > 324.5", ""},
		{hotMaps(), pageindex.Chunks, "a - 300 > 24.5", ""},
		{hotMaps(), pageindex.Tiles, "a > 310", ""},
		{scattered, pageindex.Chunks, "a = 2000", "values"},
		{scattered, pageindex.Values, "a = 2000", ""},
		{scene()[0], pageindex.Chunks, "a = 2", "bitmap"},
		{scene()[0], pageindex.Chunks, "has_flag(a, 'land')", "bitmap"},
		{scene()[0], pageindex.Values, "a & 3 = 1", "bitmap"},
		{scene()[0], pageindex.Bitmap, "a = 2", ""},
	} {
		ds := open(t, storeOf(t, c.a), reader.WithIndex(t.TempDir()))
		must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: c.kind}))
		plan := must(ds.Plan(t.Context(), query("x", c.where))).String()
		if _, advice, given := strings.Cut(plan, "Advice"); given != (c.want != "") || given && !strings.Contains(advice, "kind "+c.want) {
			t.Errorf("with kind %s, want advice for %q:\n%s", c.kind, c.want, plan)
		}
	}
}

func TestVerifyAndDrop(t *testing.T) {
	for _, kind := range kinds {
		ctx, store, dir := t.Context(), storeOf(t, scene()...), t.TempDir()
		ds := open(t, store, reader.WithIndex(dir))
		wantError(t, ds.VerifyIndex(ctx), pageindex.ErrNoIndex, "")
		wantError(t, ds.DropIndex(ctx, "a"), pageindex.ErrNoIndex, "")
		build(t, ds, kind)
		damaged := slices.DeleteFunc(filesIn(t, dir), func(file string) bool { return filepath.Ext(file) != ".arrow" })
		must(ds.BuildIndex(ctx, reader.BuildOptions{Columns: []string{"v"}}))
		if err := ds.VerifyIndex(ctx); err != nil {
			t.Fatal(err)
		}
		for _, file := range damaged {
			if err := os.Truncate(file, 9); err != nil {
				t.Fatal(err)
			}
		}
		for _, file := range damaged {
			wantError(t, ds.VerifyIndex(ctx), pageindex.ErrDamaged, filepath.Base(file))
		}
		wantError(t, ds.DropIndex(ctx, "v, b"), pageindex.ErrNoIndex, `"b"`)
		wantError(t, ds.DropIndex(ctx), reader.ErrQuery, "name the arrays")
		store.Delete("a/zarr.json")
		ds = open(t, store, reader.WithIndex(dir))
		if err := ds.DropIndex(ctx, "a", "a"); err != nil || ds.VerifyIndex(ctx) != nil || len(filesIn(t, dir)) != 3 {
			t.Errorf("dropping kind %s: %v, with the files %v", kind, err, filesIn(t, dir))
		}
		if read := wantRows(t, ds, query("v", "v = 5"), "5").Stats.ChunksRead; read != 1 {
			t.Errorf("the other index leaves %d chunks", read)
		}
		readOnly := open(t, store, reader.WithIndexStore(zarr.NewFSStore(os.DirFS(dir))))
		if wantError(t, readOnly.DropIndex(ctx, "v"), reader.ErrQuery, "local folder"); readOnly.VerifyIndex(ctx) != nil {
			t.Error("an index that cannot be written cannot be verified")
		}
	}
}
