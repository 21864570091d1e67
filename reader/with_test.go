package reader_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func tied(selected, where, on string) reader.Query {
	q := query(selected, where)
	q.On = must(filter.Parse(on))
	return q
}

// along returns a 1-D array. If dim is its name, it is a coordinate.
func along(name, dim string, values any, attrs ...any) zarrtest.Array {
	a := zarrtest.Array{Name: name, Dims: []string{dim}, Values: values, Attrs: map[string]any{}}
	for pair := range slices.Chunk(attrs, 2) {
		a.Attrs[pair[0].(string)] = pair[1]
	}
	return a
}

// someLabels returns some of the numbers below n: in order, reversed or shuffled.
func someLabels(rng *rand.Rand, n int) []int64 {
	labels := ramp[int64](n)
	if rng.IntN(2) == 0 {
		labels = slices.DeleteFunc(labels, func(label int64) bool { return label > 0 && rng.IntN(4) == 0 })
	}
	switch rng.IntN(3) {
	case 0:
		slices.Reverse(labels)
	case 1:
		rng.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	}
	return labels
}

// labelled returns the array v on the given dimensions, in random chunks, with a coordinate for each. A cell's digits are its labels.
func labelled(rng *rand.Rand, dims []string, labels map[string][]int64) []zarrtest.Array {
	v, values := zarrtest.Array{Name: "v", Dims: dims, Codec: "blosc", BlockSize: 128}, []int32{0}
	var arrays []zarrtest.Array
	for _, dim := range dims {
		var more []int32
		for _, value := range values {
			for _, label := range labels[dim] {
				more = append(more, value+int32(label)*map[string]int32{"x": 1, "y": 10, "k": 100}[dim])
			}
		}
		values, arrays = more, append(arrays, along(dim, dim, labels[dim]))
		v.Shape, v.Chunks = append(v.Shape, int64(len(labels[dim]))), append(v.Chunks, 1+rng.Int64N(5))
	}
	v.Values = values
	return append(arrays, v)
}

func TestAnotherStoreIsReadAtTheLabelsOfEachRow(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 15))
		ours := map[string][]int64{"x": someLabels(rng, 9), "y": someLabels(rng, 7)}
		theirs := map[string][]int64{"x": someLabels(rng, 9), "y": someLabels(rng, 7), "k": someLabels(rng, 4)}
		dims := []string{"x", "y", "k"}
		rng.Shuffle(3, func(i, j int) { dims[i], dims[j] = dims[j], dims[i] })
		other := open(t, storeOf(t, labelled(rng, dims, theirs)...), reader.WithIndex(t.TempDir()))
		if kind := rng.IntN(6); kind < 2 {
			must(other.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"v"}, Kind: must(pageindex.ParseKind([]string{"chunks", "values"}[kind]))}))
		}
		ds := open(t, storeOf(t, labelled(rng, []string{"y", "x"}, ours)...), reader.WithWorkers(1+rng.IntN(3))).With("b", other)

		tie := rng.IntN(4)
		on := []string{"b.k = 2", "b.k = x % 4", "3 - y = b.k", "b.k = axis_min(x) + 1"}[tie]
		read := func(y int64, column int) int64 {
			if column < 0 {
				return -1
			}
			x := ours["x"][column]
			k := []int64{2, x % 4, 3 - y, 1}[tie]
			if !slices.Contains(theirs["x"], x) || !slices.Contains(theirs["y"], y) || !slices.Contains(theirs["k"], k) {
				return -1
			}
			return 100*k + 10*y + x
		}
		test, bound, shift := rng.IntN(5), rng.Int64N(300), rng.IntN(2)
		where := []string{"", "x > 2 AND y <> 3", fmt.Sprint("b.v > ", bound), fmt.Sprint("b.v - v < ", bound), "b.v IS NULL"}[test]
		var want []string
		for _, y := range slices.Sorted(slices.Values(ours["y"])) {
			for column, x := range ours["x"] {
				v := read(y, column)
				if []bool{true, x > 2 && y != 3, v > bound, v >= 0 && v-10*y-x < bound, v < 0}[test] {
					want = append(want, strings.ReplaceAll(fmt.Sprint(10*y+x, read(y, column-shift)), "-1", "null"))
				}
			}
		}
		q := tied(fmt.Sprintf("v, shift(b.v, x, %d)", shift), where, on)
		q.OrderBy = "y, index(x)"
		if wantRows(t, ds, q, strings.Join(want, "; ")); t.Failed() {
			t.Fatalf("seed %d, on %s", seed, on)
		}
	}
}

func TestLabelsMatchDespiteUnitsRangeAndNoise(t *testing.T) {
	tenth := 0.1
	for name, c := range map[string]struct {
		ours, theirs zarrtest.Array
		want         string
	}{
		"float32":    {along("x", "x", []float64{0.1, 1.0 / 3, 0.75}), along("x", "x", []float32{1.0 / 3, 0.1, 0.7}), "1; 0; null"},
		"sums":       {along("x", "x", []float32{0.1, 0.2, 0.3}), along("x", "x", []float64{tenth + tenth + tenth, 0.2001, 0.1}), "2; null; 0"},
		"large ids":  {along("x", "x", []int64{1e7, 1e7 + 1, 3e7}), along("x", "x", []float32{1e7, 2e7, 3e7}), "0; null; 2"},
		"longitudes": {along("x", "x", []float32{0, 180, 359.9}, "units", "degrees_east"), along("x", "x", []float64{-180, -0.1, 0}), "2; 0; 1"},
		"both ends":  {along("x", "x", []int32{0, -90, 360}), along("x", "x", []int32{0, 270, 360}, "units", "degrees_east"), "0; 1; 2"},
		"text":       {along("x", "x", []string{"b", "B", "a"}), along("x", "x", []string{"a", "b", "c"}), "1; null; 0"},
		"times": {
			along("x", "x", []int64{0, 12, 48}, "units", "hours since 2000-01-02", "calendar", "standard"),
			along("x", "x", []float64{3, 1.5, 2}, "units", "days since 2000-01-01", "calendar", "proleptic_gregorian"), "null; 1; 0",
		},
		"lead times": {along("x", "x", []int64{1, 2, 24}, "units", "days"), along("x", "x", []int64{2, 24, 48}, "units", "hours"), "1; 2; null"},
	} {
		t.Run(name, func(t *testing.T) {
			ds := open(t, storeOf(t, c.ours)).With("b", open(t, storeOf(t, c.theirs, along("v", "x", ramp[int32](3)))))
			table := wantRows(t, ds, query("b.v", ""), c.want)
			if got := hasWarning(table.Warnings, reader.WarnUnmatched); got != strings.Contains(c.want, "null") {
				t.Errorf("warnings: %v", table.Warnings)
			}
		})
	}
}

func lookupStores(t *testing.T) (main, other *reader.Dataset) {
	main = open(t, storeOf(t,
		along("x", "x", ramp[int64](4)), along("code", "x", []int8{2, 0, 2, 7}), along("b.stored", "x", []int8{5, 6, 7, 8}),
		along("time", "time", []int64{0, 1}, "units", "days since 2000-01-01"), along("plain", "n", ramp[int32](2)),
		zarrtest.Array{Name: "v", Dims: []string{"time", "x"}, Shape: []int64{2, 4}, Values: ramp[int32](8)},
	))
	other = open(t, storeOf(t,
		along("name", "codes", []string{"a", "b", "c"}), along("stored", "x", ramp[int32](4)), along("x", "x", []int64{0, 1, 1, 3}),
		along("sea ice", "one", []float32{0.5}), along("longer", "n", ramp[int32](3)),
		along("time", "time", []int64{0, 1}, "units", "days since 2000-01-01", "calendar", "noleap"), along("w", "time", ramp[int32](2)),
	))
	return main.With("b", other), other
}

func TestADictionaryOfAShorterDimensionOfAnotherStore(t *testing.T) {
	ds := open(t, storeOf(t, along("x", "x", ramp[int64](6)), along("v", "x", ramp[int32](6))), reader.WithDictionaries())
	rows := must(ds.With("o", open(t, storeOf(t, along("x", "x", ramp[int64](3))))).Scan(t.Context(), query("o.x, index(o.x), v", "x < 3")))
	defer rows.Release()
	if got := text(must(reader.CollectRows(rows, 0))); got != "0 0 0; 1 1 1; 2 2 2" {
		t.Error(got)
	}
}

func TestTies(t *testing.T) {
	ds, _ := lookupStores(t)
	wantRows(t, ds, tied("x, b.name, b.codes", "", "b.codes = code"), "0 c 2; 1 a 0; 2 c 2; 3 null null")
	wantRows(t, ds, tied("B.NAME, sum(v)", "", "b.codes = code"), "a 6; c 12; null 10")
	wantRows(t, ds, tied("x", "b.codes IS NULL OR b.name = 'a'", "b.codes = code"), "1; 3")
	wantRows(t, ds, tied(`x + b.codes, b.name, b."sea ice", b.stored`, "x < 2", "b.codes = 1"), "1 b 0.5 5; 2 b 0.5 6")
	wantRows(t, ds, tied("x, b.w", "x = 0", "b.time = '2000-01-02'"), "0 1")
	wantRows(t, ds, tied("x, b.x", "x <> 1", ""), "0 0; 2 null; 3 3")

	var sent reader.Query
	if err := json.Unmarshal(must(json.Marshal(tied("b.name", "", "b.codes = code"))), &sent); err != nil {
		t.Fatal(err)
	}
	wantRows(t, ds, sent, "c; a; c; null")
	signature := func(on string) string { return must(ds.Plan(t.Context(), tied("code, b.name", "", on))).Signature() }
	if signature("b.codes = code") == signature("b.codes = x") || signature("b.codes = 0") == signature("b.codes = 1") {
		t.Error("other ties have the same signature")
	}
}

func TestWhatCannotBeLinedUpIsRefused(t *testing.T) {
	ds, other := lookupStores(t)
	for _, c := range []struct {
		selected, on string
		kind         error
		naming       string
	}{
		{"b.name", "", reader.ErrQuery, "Query.On"},
		{"b.nam", "", reader.ErrQuery, "did you mean name"},
		{"b.name", "b.codes > 1", reader.ErrQuery, "NAME.dimension ="},
		{"b.name", "code = 1", reader.ErrQuery, "another store"},
		{"b.name", "b.name = 'a'", reader.ErrQuery, "is an array"},
		{"b.name", "b.codes = v", reader.ErrQuery, "one dimension"},
		{"b.name", "b.codes = b.x", reader.ErrQuery, "main store"},
		{"b.name", "b.codes = time", reader.ErrQuery, "cannot be lined up"},
		{"b.name", "b.codes = 1 AND b.codes = 2", reader.ErrQuery, "twice"},
		{"shift(b.name, b.codes, 1)", "b.codes = x", reader.ErrQuery, "shift()"},
		{"v, b.w", "", reader.ErrQuery, "noleap"},
		{"v, b.x", "", nil, "more than once"},
		{"v, b.x", "b.x = 1", nil, "more than once"},
		{"plain, b.longer", "", nil, "by position"},
	} {
		_, err := ds.Plan(t.Context(), tied(c.selected, "", c.on))
		wantError(t, err, c.kind, c.naming)
	}
	for _, wrong := range []*reader.Dataset{ds.With("a.b", other), ds.With("", other), ds.With("c", nil)} {
		_, err := wrong.Plan(t.Context(), query("v", ""))
		wantError(t, err, reader.ErrQuery, "Dataset.With")
	}
	plan := must(ds.Plan(t.Context(), tied("b.name", "", "b.codes = code")))
	if err := other.Close(); err != nil {
		t.Fatal(err)
	}
	rows := must(plan.Scan(t.Context()))
	defer rows.Release()
	if rows.Next() {
		t.Error("a closed dataset gives rows")
	}
	err := rows.Err()
	wantError(t, err, reader.ErrClosed, "b")
}

func TestEachChunkOfAnotherStoreIsReadOnceOrSkipped(t *testing.T) {
	grid := func(chunks []int64, x []int64) []zarrtest.Array {
		return []zarrtest.Array{along("x", "x", x), {Name: "v", Dims: []string{"y", "x"}, Shape: []int64{8, 12}, Chunks: chunks, Values: ramp[int32](96)}}
	}
	reversed := ramp[int64](12)
	slices.Reverse(reversed)
	other := open(t, storeOf(t, grid([]int64{4, 3}, reversed)...), reader.WithIndex(t.TempDir()))
	must(other.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"v"}}))
	ds := open(t, storeOf(t, grid([]int64{1, 12}, ramp[int64](12))...)).With("b", other)
	for where, want := range map[string]int64{"": 8 + 8, "x < 3": 8 + 2, "b.v = 95": 4 + 1, "b.v * 2 > 500": 0} {
		if got := collect(t, ds, query("sum(v - b.v)", where)).Stats.ChunksRead; got > want || got < want-3 {
			t.Errorf("where %q: %d chunks read, want %d", where, got, want)
		}
	}
}

func TestAnAnomalyIsSavedButNotOverItsClimatology(t *testing.T) {
	ds := open(t, storeOf(t,
		along("time", "time", []int64{0, 1, 31, 32}, "units", "days since 2000-01-01"),
		zarrtest.Array{Name: "v", Dims: []string{"time", "x"}, Shape: []int64{4, 2}, Chunks: []int64{3, 1}, Values: []float32{1, 2, 3, 6, 0, 0, 8, 2}},
	))
	normals, result := t.TempDir()+"/normals.zarr", t.TempDir()+"/result.zarr"
	must(ds.Save(t.Context(), query("x, month(time) AS month, mean(v) AS normal", ""), normals, reader.SaveOptions{}))
	ds = ds.With("clim", openPath(t, normals))
	q := tied("v - clim.normal AS anomaly, clim.normal AS normal, clim.month AS month", "", "clim.month = month(time)")
	must(ds.Save(t.Context(), q, result, reader.SaveOptions{}))
	wantRows(t, openPath(t, result), reader.Query{Select: []string{"anomaly, normal, month"}, OrderBy: "x, time"}, "-1 2 1; 1 2 1; -4 4 2; 4 4 2; -2 4 1; 2 4 1; -1 1 2; 1 1 2")
	_, err := ds.Save(t.Context(), q, normals, reader.SaveOptions{Overwrite: true})
	wantError(t, err, zarr.ErrProtected, "")
}
