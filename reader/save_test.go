package reader_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// A target is a writable store in memory. before, if not nil, sees each key that is about to be put, and may refuse it.
type target struct {
	*memstore.Store
	before func(key string) error
}

func (s target) Put(_ context.Context, key string, value []byte) error {
	if s.before != nil {
		if err := s.before(key); err != nil {
			return err
		}
	}
	s.Set(key, append([]byte{}, value...))
	return nil
}

func (s target) Delete(_ context.Context, key string) error {
	s.Store.Delete(key)
	return nil
}

func saved(t *testing.T, ds *reader.Dataset, q reader.Query, chunks map[string]int64) *memstore.Store {
	t.Helper()
	to := target{Store: memstore.New()}
	if _, err := ds.SaveStore(t.Context(), q, to, reader.SaveOptions{Chunks: chunks}); err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	return to.Store
}

// stations has 2 times by 3 sites, whose ids descend.
func stations() []zarrtest.Array {
	both, shape := []string{"time", "site"}, []int64{2, 3}
	return []zarrtest.Array{
		{Name: "time", Dims: both[:1], Values: []int32{58, 59}, Attrs: map[string]any{"units": "days since 2001-01-01", "calendar": "360_day"}},
		{Name: "site", Dims: both[1:], Values: []int16{30, 20, 10}},
		{Name: "name", Dims: both[1:], Values: []string{"c", "", "a"}},
		{Name: "n", Dims: both, Shape: shape, Chunks: []int64{1, 2}, Values: []int32{1, 2, 3, 4, 5, -9}, Attrs: map[string]any{"_FillValue": -9}},
		{Name: "p", Dims: both, Shape: shape, Values: []int16{0, 2, 4, 6, 8, 10}, Attrs: map[string]any{"scale_factor": 0.5, "valid_max": 99, "units": "K", "levels": []any{1}, "grid_mapping": "crs"}},
		{Name: "across", Dims: []string{"site", "time"}, Shape: []int64{3, 2}, Values: ramp[int64](6)},
		{Name: "one", Values: []int64{1}},
		{Name: "bare", Dims: []string{"x"}, Values: []bool{true, false, true}},
	}
}

// describe spells grids as "v(x: 1 2) 5 null".
func describe(grids ...*reader.Grid) string {
	cells := func(c *reader.Column) string {
		return strings.NewReplacer("; ", " ", "T00:00:00", "", "2001-", "").Replace(text(&reader.Table{Columns: []*reader.Column{c}}))
	}
	var parts []string
	for _, g := range grids {
		var axes []string
		for _, axis := range g.Axes {
			axes = append(axes, axis.Name+": "+cells(axis))
		}
		parts = append(parts, fmt.Sprintf("%s(%s) %s", g.Name, strings.Join(axes, ", "), cells(&g.Column)))
	}
	return strings.Join(parts, "; ")
}

func TestResultsAsArrays(t *testing.T) {
	ds := open(t, storeOf(t, stations()...))
	const all = "(time: 02-29 02-30, site: 30 20 10) "
	for _, c := range []struct{ selected, where, having, want string }{
		{"n, name, 3 + 4 AS k", "p > 1", "", "n" + all + "null null 3 4 5 null; name(site: 30 20 10) c  a; k() 7"},
		{"p", "site <> 20 AND index(time) = 1", "", "p(time: 02-30, site: 30 10) 3 5"},
		{"p", "site = 30 AND index(time) = 0 OR site = 10 AND index(time) = 1", "", "p(time: 02-29 02-30, site: 30 10) 0 null null 5"},
		{"p, across", "", "", "p" + all + "0 1 2 3 4 5; across(site: 30 20 10, time: 02-29 02-30) 0 1 2 3 4 5"},
		{"p, across", "p < 2", "", "p" + all + "0 1 null null null null; across(site: 30 20 10, time: 02-29 02-30) 0 null 2 null null null"},
		{"site / 10 AS site, name", "name <> 'a'", "", "name(site: 3 2 1) c  null"},
		{"one", "1 + 1 = 3", "", "one() null"},
		{"bare", "", "", "bare(x: 0 1 2) true false true"},
		{"bare", "x > 0", "", "bare(x: 1 2) false true"},
		{"site, max(n) AS top, count(*) AS rows", "p <> 1 AND p <> 4", "", "top(site: 30 20 10) 4 null 3; rows(site: 30 20 10) 2 null 2"},
		{"site % 20 AS r, time, sum(n) AS s", "", "", "s(r: 0 10, time: 02-29 02-30) 2 5 4 4"},
		{"site, arg_max(time, n) AS at", "", "min(n) <> 2", "at(site: 30 20 10) 02-30 null 02-29"},
		{"n % 2 AS odd, site, max(p) AS top", "", "", "top(odd: 0 1 null, site: 30 20 10) 3 1 null 0 4 2 null null 5"},
		{"time, name, name AS label, max(p) AS top", "site < 30", "", "label(name:  a)  a; top(time: 02-29 02-30, name:  a) 1 2 4 5"},
		{"x, max(bare) AS b", "", "", "b(x: 0 1 2) true false true"},
		{"mean(p) AS m", "", "", "m() 2.5"},
		{"p", "site > 99", "", "p(time: , site: ) "},
		{"n, count(*) AS c", "p > 99", "", "c(n: ) "},
	} {
		q := query(c.selected, c.where)
		q.Having = must(filter.Parse(c.having))
		grids, err := ds.Grids(t.Context(), q)
		if got := describe(grids...); err != nil || got != c.want {
			t.Errorf("%s where %s:\n got %s, %v\nwant %s", c.selected, c.where, got, err, c.want)
		}
		back := open(t, saved(t, ds, q, nil))
		for _, g := range grids {
			if got := must(back.Grid(t.Context(), g.Name, filter.Expr{})); describe(got) != describe(g) {
				t.Errorf("%s where %s: saved %s, want %s", c.selected, c.where, describe(got), describe(g))
			}
		}
	}
}

func TestSavedAttributes(t *testing.T) {
	store := storeOf(t, stations()...)
	store.Set("zarr.json", []byte(`{"zarr_format": 3, "node_type": "group", "attributes": {"history": "made", "GeoTransform": "0 1 0 0 0 1", "version": 2}}`))
	for _, c := range []struct {
		raw                  bool
		selected, path, want string
	}{
		{false, "p", "p", `{"levels":[1],"units":"K"}`},
		{true, "p", "p", `{"levels":[1],"scale_factor":0.5,"units":"K","valid_max":99}`},
		{true, "site, sum(p) AS s", "s", `{"levels":[1],"units":"K"}`},
		{false, "p + 1 AS q", "q", `{}`},
		{false, "n", "n", `{}`},
		{false, "n", "time", `{"calendar":"360_day","units":"microseconds since 1970-01-01"}`},
		{false, "n", "", `{"history":"made\nzarrq: SELECT n WHERE site IN (20, 30)","version":2}`},
	} {
		var opts []reader.Option
		if c.raw {
			opts = append(opts, reader.WithRaw())
		}
		document := saved(t, open(t, store, opts...), query(c.selected, "site IN (20, 30)"), nil).Bytes(strings.TrimPrefix(c.path+"/zarr.json", "/"))
		if got := jsonx.Text(must(jsonx.ParseObject(document, 20))["attributes"]); got != c.want {
			t.Errorf("%q of %s has %s, want %s", c.path, c.selected, got, c.want)
		}
	}
}

func TestWhatXarrayWouldMissIsWarnedOf(t *testing.T) {
	store := storeOf(t,
		along("frost", "x", []int16{4, 5, 6}, "units", "days"), along("m", "x", []float64{0, 1, 2}, "units", "days since 2000-01-01", "calendar", "noleap"),
		along("x", "x", []int8{0, 1, 2}), along("crs", "one", []int8{0}), along("v", "x", []int8{1, 2, 3}, "grid_mapping", "crs"),
		along("t", "x", []int32{0, 400_000, 400_001}, "units", "days since 0850-01-01", "calendar", "proleptic_gregorian"),
	)
	ds, raw := open(t, store), open(t, store, reader.WithRaw())
	for _, c := range []struct {
		ds                    *reader.Dataset
		selected, where, code string
	}{
		{ds, "t", "v != 2", reader.WarnMissingTimes}, {ds, "t", "v != 1", ""}, {ds, "t", "", ""}, {ds, "v", "", reader.WarnLeftOut},
		{ds, "m", "v != 2", reader.WarnMissingTimes}, {raw, "m", "v != 2", reader.WarnMissingTimes}, {raw, "m", "", ""},
		{ds, "frost", "v != 2", reader.WarnMissingTimes}, {ds, "frost", "", ""}, {ds, "frost * 1.0 AS f", "v != 2", ""},
	} {
		code := codesOf(must(c.ds.SaveStore(t.Context(), query(c.selected, c.where), target{Store: memstore.New()}, reader.SaveOptions{})).Warnings)
		if code != c.code {
			t.Errorf("%s where %s warns %q, want %q", c.selected, c.where, code, c.code)
		}
	}
}

func TestRawValuesKeepTheMeaningOfAV2FillValue(t *testing.T) {
	x := []string{"x"}
	store := storeOf(t, zarrtest.Array{Name: "p", Dims: x, Format: 2, Fill: -9, Values: []int16{2, -9}, Attrs: map[string]any{"scale_factor": 0.5}},
		zarrtest.Array{Name: "f", Dims: x, Format: 2, Fill: 1e20, Values: []float32{1e20, 3}})
	back := saved(t, open(t, store, reader.WithRaw()), query("p, f", ""), nil)
	wantRows(t, open(t, back), query("p, f", ""), "1 null; null 3")
	wantRows(t, open(t, back, reader.WithRaw()), query("p, f", ""), "2 1e+20; -9 3")
}

// Whatever the chunks, the budget and the workers, a saved result has the rows of its query.
func TestSavingAgreesWithRows(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 14))
		dims, shape := []string{"z", "y", "x"}, []int64{9, 20, 30}
		lengths := func() []int64 { return []int64{1 + rng.Int64N(9), 1 + rng.Int64N(20), 1 + rng.Int64N(30)} }
		floats, ints := ramp[float32](5400), make([]uint8, 5400)
		for i := range ints {
			if ints[i] = uint8(rng.Uint32()); rng.IntN(20) == 0 {
				floats[i] = float32(math.NaN())
			}
		}
		store := storeOf(t, zarrtest.Array{Name: "f", Dims: dims, Shape: shape, Chunks: lengths(), Values: floats},
			zarrtest.Array{Name: "u", Dims: dims, Shape: shape, Chunks: lengths(), Values: ints})
		ds := open(t, store, reader.WithMemory([]int64{16 << 10, 1 << 30}[seed%2]), reader.WithWorkers(1+rng.IntN(4)), reader.WithTempDir(t.TempDir()))
		where := []string{"", "x % 3 <> 1 AND y > 2", "f > 900", "z < 3 AND x < 5 OR z > 5 AND y > 9"}[seed/2%4]
		for _, selected := range []string{"z, y, x, f, u", "z, y, x, max(f) AS f, min(u) AS u", "u % 5 AS z, x, u % 7 AS y, mean(f) AS f, count(*) AS u"} {
			n, q := lengths(), query(selected, where)
			back := open(t, saved(t, ds, q, map[string]int64{"z": n[0], "y": n[1], "x": n[2]}))
			again := query("z, y, x, f, u", "u IS NOT NULL")
			if strings.HasPrefix(selected, "u") {
				again.Select = []string{"z, x, y, f, u"}
			}
			q.OrderBy, again.OrderBy = "z, y, x", "z, y, x"
			if got, want := text(collect(t, back, again)), text(collect(t, open(t, store), q)); got != want {
				t.Errorf("seed %d, %s where %s:\n got %.200s\nwant %.200s", seed, selected, where, got, want)
			}
		}
	}
}

func TestAFilterDoesNotMakeChunksWait(t *testing.T) {
	store := storeOf(t, zarrtest.Array{Name: "v", Dims: []string{"y", "x"}, Shape: []int64{64, 1000}, Chunks: []int64{1, 1000}, Values: ramp[float32](64000)})
	ds := open(t, store, reader.WithMemory(64<<10), reader.WithWorkers(1), reader.WithTempDir(filepath.Join(t.TempDir(), "missing")))
	var done, total int64
	got, err := ds.SaveStore(t.Context(), query("v", "v % 2 = 0"), target{Store: memstore.New()}, reader.SaveOptions{Progress: func(d, n int64) { done, total = d, n }})
	if err != nil || got.Stats.Rows != 32000 || got.Stats.ChunksRead != 64 || done != 64 || total != 64 {
		t.Errorf("got %+v, %v, and %d of %d chunks", got, err, done, total)
	}
	_, err = ds.SaveStore(t.Context(), query("v", ""), target{Store: memstore.New()}, reader.SaveOptions{Chunks: map[string]int64{"y": -1, "x": 10}})
	wantError(t, err, fs.ErrNotExist, "temporary file in")
}

func TestAFailedSaveLeavesNothing(t *testing.T) {
	ds, broken := open(t, storeOf(t, stations()...)), errors.New("broken")
	for _, q := range []reader.Query{query("n, name, p > 1 AS warm", ""), query("n, site, max(p) AS top", "")} {
		for step := range int64(len(saved(t, ds, q, nil).Keys())) {
			for _, want := range []error{broken, context.Canceled, nil} {
				ctx, cancel := context.WithCancel(t.Context())
				var puts atomic.Int64
				to := target{memstore.New(), func(string) error {
					if puts.Add(1) != step+1 {
						return nil
					} else if want == nil {
						panic("broken")
					} else if errors.Is(want, context.Canceled) {
						cancel()
					}
					return want
				}}
				_, err := ds.SaveStore(ctx, q, to, reader.SaveOptions{})
				if wantError(t, err, want, ""); len(to.Keys()) > 0 {
					t.Errorf("%v at put %d left %v", want, step, to.Keys())
				}
				cancel()
			}
		}
	}
}

func TestSaveToAURL(t *testing.T) {
	bucket := target{Store: memstore.New()}
	var last string
	var mu sync.Mutex
	bucket.before = func(key string) error {
		mu.Lock()
		defer mu.Unlock()
		last = key
		return nil
	}
	ds := open(t, storeOf(t, stations()...), reader.WithOpener(func(context.Context, string) (zarr.Store, error) { return bucket, nil }))
	must(ds.Save(t.Context(), query("site, max(n) AS top", ""), "mem://bucket/x.zarr", reader.SaveOptions{}))
	if wantRows(t, open(t, bucket), query("", ""), "30 4; 20 5; 10 3"); last != "zarr.json" {
		t.Errorf("the last key was %q", last)
	}
	_, err := ds.Save(t.Context(), query("n", ""), "mem://bucket/x.zarr", reader.SaveOptions{})
	wantError(t, err, zarr.ErrExists, "new prefix")
}

func TestManyValuesOfAKey(t *testing.T) {
	const n = 70_000
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = int64(i * 7919 % n)
	}
	ds := open(t, storeOf(t, zarrtest.Array{Name: "id", Dims: []string{"x"}, Chunks: []int64{5000}, Values: ids}), reader.WithMemory(1<<20), reader.WithTempDir(t.TempDir()))
	for _, keys := range []string{"id", "id % 2 AS odd, id"} {
		back := open(t, saved(t, ds, query(keys+", min(x) AS at", ""), nil))
		wantRows(t, back, query("count(at), sum(at * 7919 % 70000 = id), sum(index(id) = id) = count(*)", ""), "70000 70000 true")
	}
}

func TestSaveRefusals(t *testing.T) {
	dir := t.TempDir()
	source, out := filepath.Join(dir, "s.zarr"), filepath.Join(dir, "out.zarr")
	zarrtest.Write(t, zarrtest.Dir(t, source), stations()...)
	byPath, byArray := must(reader.Open(t.Context(), source)), must(reader.Open(t.Context(), filepath.Join(source, "p")))
	defer func() { _ = errors.Join(byPath.Close(), byArray.Close()) }()
	byStore, p, replace := open(t, must(zarr.OpenStore(t.Context(), source))), query("p", ""), reader.SaveOptions{Overwrite: true}
	must(byPath.Save(t.Context(), query("site, max(n) AS old", ""), out, reader.SaveOptions{}))

	for _, c := range []struct {
		ds     *reader.Dataset
		q      reader.Query
		to     string
		opts   reader.SaveOptions
		kind   error
		naming string
	}{
		{byPath, p, out, reader.SaveOptions{}, zarr.ErrExists, "SaveOptions.Overwrite"},
		{byPath, p, source, replace, zarr.ErrProtected, ""},
		{byPath, p, dir, replace, zarr.ErrProtected, ""},
		{byPath, p, source + ".idx", replace, zarr.ErrProtected, ""},
		{byStore, p, source, replace, zarr.ErrProtected, ""},
		{byArray, query("value", ""), filepath.Join(source, "n"), replace, zarr.ErrProtected, ""},
		{byPath, p, "s3://bucket/x.zarr", reader.SaveOptions{}, zarr.ErrScheme, "SaveOptions.Opener"},
		{byPath, p, "", replace, reader.ErrQuery, "folder"},
		{byPath, query("site, max(p / 2)", ""), out, replace, zarr.ErrInvalidName, "AS"},
		{byPath, query("p AS site", ""), out, replace, reader.ErrQuery, "AS"},
		{byPath, reader.Query{Select: p.Select, Limit: 1}, out, replace, reader.ErrQuery, "Query.Limit"},
		{byPath, p, out, reader.SaveOptions{Overwrite: true, Chunks: map[string]int64{"x": 1}}, reader.ErrQuery, "time, site"},
	} {
		_, err := c.ds.Save(t.Context(), c.q, c.to, c.opts)
		wantError(t, err, c.kind, c.naming)
		wantError(t, err, reader.ErrQuery, "")
	}
	if err := os.WriteFile(filepath.Join(source, "n", "c", "1", "1"), []byte("spoilt!"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := byStore.Save(t.Context(), query("n", ""), out, replace)
	wantError(t, err, nil, "n/c/1/1")
	wantRows(t, open(t, must(zarr.OpenStore(t.Context(), out))), query("old", ""), "4; 5; 3")
	if entries := must(os.ReadDir(dir)); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestGridsMustFitTogether(t *testing.T) {
	ds := open(t, storeOf(t, zarrtest.Array{Name: "v", Dims: []string{"x"}, Values: ramp[float64](8000)}), reader.WithMemory(100<<10))
	must(ds.Grids(t.Context(), query("x, min(v)", "")))
	_, err := ds.Grids(t.Context(), query("x, min(v), max(v)", ""))
	wantError(t, err, reader.ErrMemory, "Dataset.Save")
}
