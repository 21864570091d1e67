package reader_test

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

type (
	array = zarrtest.Array
	attrs = map[string]any
)

// line is a 1-D array.
func line(name, dim string, values any) array {
	return array{Name: name, Dims: []string{dim}, Values: values}
}

// plane is a 2-D array that holds 0, 1, 2... Its dims are parted by a space.
func plane(name, dims string, rows, cols int64) array {
	a := array{Name: name, Shape: []int64{rows, cols}, Values: ramp[int32](int(rows * cols))}
	if dims != "" {
		a.Dims = strings.Split(dims, " ")
	}
	return a
}

func with(a array, change func(*array)) array {
	change(&a)
	return a
}

func withAttrs(a array, more attrs) array { return with(a, func(a *array) { a.Attrs = more }) }

func chunked(a array, chunks ...int64) array { return with(a, func(a *array) { a.Chunks = chunks }) }

func wantNames(t *testing.T, table *reader.Table, want string) {
	t.Helper()
	if got := strings.Join(table.Names(), " "); got != want {
		t.Errorf("columns %q, want %q", got, want)
	}
}

func TestDefaultColumns(t *testing.T) {
	ds := open(t, storeOf(t,
		withAttrs(line("time", "time", []int64{0, 1}), attrs{"units": "days since 2000-01-01", "bounds": "time_bnds"}),
		plane("time_bnds", "time nv", 2, 2),
		withAttrs(plane("t", "time x", 2, 1), attrs{"units": "K", "grid_mapping": "crs: x"}),
		line("height", "x", []int16{7}),
		array{Name: "crs", Values: []int32{0}},
	))
	table := wantRows(t, ds, reader.Query{}, "2000-01-01T00:00:00 0 7 0; 2000-01-02T00:00:00 0 7 1")
	if wantNames(t, table, "time x height t"); table.Columns[3].Attrs["units"] != "K" {
		t.Errorf("attributes %v", table.Columns[3].Attrs)
	}
	wantNames(t, collect(t, ds, query("", "height > 0")), "time x height t")
	wantNames(t, collect(t, ds, reader.Query{From: "height"}), "x height")
	wantRows(t, ds, query("time_bnds", "index(time) = 1"), "2000-01-03T00:00:00; 2000-01-04T00:00:00")
	wantRows(t, ds, query("NV", ""), "0; 1")
	wantRows(t, ds, query("count(*)", "x = 0"), "2")
}

func TestGridsAreNeverCrossed(t *testing.T) {
	ds := open(t, storeOf(t, plane("u", "y xf", 1, 3), plane("v", "yf x", 2, 2), line("depth", "x", []int32{5, 6})))
	for _, q := range []reader.Query{{}, query("u, v", ""), query("depth", "yf = 0"), query("count(*)", "")} {
		_, err := ds.Plan(t.Context(), q)
		wantError(t, err, reader.ErrQuery, "Query.From")
	}
	_, err := ds.Plan(t.Context(), reader.Query{From: "u", Select: []string{"depth"}})
	wantError(t, err, reader.ErrQuery, "Query.On")
	wantRows(t, ds, reader.Query{From: "v", Select: []string{"depth"}}, "5; 6; 5; 6")
	wantNames(t, collect(t, ds, query("", "v > 0")), "yf x depth v")
}

func TestLengthsThatDisagreeAreAFaultOfTheStore(t *testing.T) {
	ds := open(t, storeOf(t, line("x", "x", []int32{1, 2}), line("a", "x", []int32{1, 2, 3}), line("b", "x", []int32{4, 5})))
	for _, q := range []reader.Query{{}, query("a, b", ""), query("a", "x > 0")} {
		_, err := ds.Plan(t.Context(), q)
		if wantError(t, err, nil, `length of dimension "x"`); errors.Is(err, reader.ErrQuery) {
			t.Errorf("%v is blamed on the query", err)
		}
	}
	wantRows(t, ds, query("a", ""), "1; 2; 3")
	if table := wantRows(t, ds, reader.Query{From: "b"}, "1 4; 2 5"); !hasWarning(table.Warnings, reader.WarnLeftOut) {
		t.Error("a is left out silently")
	}
}

func TestUnnamedDimensions(t *testing.T) {
	unnamed := func(name string, values ...int32) array {
		return array{Name: name, Shape: []int64{int64(len(values))}, Values: values}
	}
	store := storeOf(t, plane("a", "", 2, 2), plane("b", "", 2, 2), plane("c", "", 2, 3), unnamed("lat", 10, 20), unnamed("lon", 30, 40),
		plane("square", "p p", 1, 1))
	ds := open(t, store)
	wantRows(t, ds, query("dim_1, a, b", "dim_0 = 1"), "0 2 2; 1 3 3")
	wantNames(t, collect(t, ds, reader.Query{From: "square"}), "p dim_1 square")
	for _, selected := range []string{"a, c", "a, lat", "dim_1"} {
		_, err := ds.Plan(t.Context(), query(selected, ""))
		wantError(t, err, reader.ErrQuery, "Query.From")
	}
	wantRows(t, open(t, store, reader.WithDims("lon", "lat")), query("a", "lat = 10 AND lon = 40"), "2")
	wantNames(t, collect(t, open(t, store, reader.WithGroup("c")), reader.Query{}), "dim_0 dim_1 value")
}

func TestFillValueMasksOnlyWhereXarrayWould(t *testing.T) {
	v2 := func(a array) array { return with(a, func(a *array) { a.Format, a.Fill = 2, 0 }) }
	store := storeOf(t, v2(line("x", "x", []int32{0, 1})), v2(line("a", "x", []int32{0, 1})), v2(plane("image", "", 1, 2)))
	if table := wantRows(t, open(t, store), query("x, a", ""), "0 null; 1 1"); !hasWarning(table.Warnings, reader.WarnFillMask) {
		t.Error("zeros are hidden silently")
	}
	wantRows(t, open(t, store), query("image", ""), "0; 1")
	wantRows(t, open(t, store, reader.WithoutFillMask()), query("a", ""), "0; 1")
	wantRows(t, open(t, storeOf(t, with(line("a", "x", []int32{0, 1}), func(a *array) { a.Fill = 0 }))), query("a", ""), "0; 1")
}

func TestRawKeepsNaNAsAValueThatNothingCounts(t *testing.T) {
	ds := open(t, storeOf(t, withAttrs(line("a", "x", []float64{math.NaN(), -9, 2}), attrs{"_FillValue": -9, "scale_factor": 3})), reader.WithRaw())
	wantRows(t, ds, query("a", ""), "NaN; -9; 2")
	wantRows(t, ds, query("x", "a IS NULL OR a != 2"), "0; 1")
	wantRows(t, ds, query("count(a), sum(a), max(a)", ""), "2 -7 2")
	wantRows(t, ds, reader.Query{Select: []string{"a"}, OrderBy: "a desc", Limit: 3}, "2; -9; NaN")
}

func TestAnUnreadableArraySparesTheRest(t *testing.T) {
	store := storeOf(t, line("good", "x", []int32{1}), line("odd", "x", []int32{2}), withAttrs(line("vague", "x", []int32{3}), attrs{"scale_factor": "abc"}))
	store.Set("odd/zarr.json", []byte(strings.Replace(string(store.Bytes("odd/zarr.json")), "int32", "float7", 1)))
	ds := open(t, store)
	if table := wantRows(t, ds, reader.Query{}, "0 1"); !hasWarning(ds.Warnings(), reader.WarnLeftOut) || !hasWarning(table.Warnings, reader.WarnLeftOut) {
		t.Errorf("warnings %v and %v", ds.Warnings(), table.Warnings)
	}
	for name, cause := range map[string]string{"odd": "float7", "vague": "scale_factor"} {
		_, err := ds.Plan(t.Context(), query(name, ""))
		wantError(t, err, nil, cause)
	}
	info := must(ds.Info(t.Context()))
	if info.Arrays[0].Error != "" || info.Arrays[1].Error == "" || info.Arrays[2].Error == "" || !strings.Contains(info.String(), "float7") {
		t.Errorf("info:\n%s", info)
	}
}

func TestAStoreThatCannotBeListed(t *testing.T) {
	store := faultstore.New(storeOf(t,
		withAttrs(line("time", "time", []int64{0, 1}), attrs{"units": "days since 2000-01-01", "bounds": "edges"}), plane("edges", "time nv", 2, 1)))
	ds := open(t, store.Without(faultstore.Listing))
	wantRows(t, ds, query("edges", "nv = 0"), "2000-01-01T00:00:00; 2000-01-02T00:00:00")
	wantNames(t, collect(t, ds, reader.Query{From: "edges"}), "time nv edges")
	_, err := ds.Plan(t.Context(), reader.Query{})
	wantError(t, err, zarr.ErrCannotList, "consolidated")
}

func TestAxesLoadOnFirstUseAndOnce(t *testing.T) {
	store := faultstore.New(storeOf(t, line("x", "x", []int32{1, 2}), line("y", "y", []int32{3}), plane("a", "y x", 1, 2)))
	ds := open(t, store)
	for range 2 {
		wantRows(t, ds, query("a", "x = 2"), "1")
	}
	if x, y := store.Count(faultstore.Prefix("x/c")), store.Count(faultstore.Prefix("y/c")); x != 1 || y != 0 {
		t.Errorf("x was read %d times and y %d times", x, y)
	}
	_, err := open(t, store, reader.WithAxisLimit(7)).Plan(t.Context(), query("x", ""))
	wantError(t, err, zarr.ErrTooLarge, `"x"`)
}

func TestPinnedShapes(t *testing.T) {
	store := storeOf(t, chunked(line("x", "x", []int32{1, 2, 3}), 2), chunked(line("a", "x", []int32{4, 5, 6}), 2))
	pinned := reader.WithShapes(open(t, store).Shapes())
	zarrtest.Write(t, store, chunked(line("x", "x", []int32{1, 2, 3, 4}), 2), chunked(line("a", "x", []int32{4, 5, 6, 7}), 2), line("new", "x", ramp[int32](4)))
	wantRows(t, open(t, store, pinned), reader.Query{}, "1 4; 2 5; 3 6")
	zarrtest.Write(t, store, chunked(line("a", "x", []int32{4}), 2))
	_, err := open(t, store, pinned).Plan(t.Context(), query("a", ""))
	wantError(t, err, nil, "does not hold the shape")
}

func TestDictionaries(t *testing.T) {
	ds := open(t, storeOf(t, line("x", "x", ramp[float32](70_000)), line("a", "x", ramp[int32](70_000))), reader.WithDictionaries())
	q := query("x, a", "x > 69997")
	wantRows(t, ds, q, "69998 69998; 69999 69999")
	want := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.PrimitiveTypes.Float32}
	if fields := must(ds.Plan(t.Context(), q)).Schema().Fields(); !arrow.TypeEqual(fields[0].Type, want) || fields[1].Type.ID() != arrow.INT32 {
		t.Errorf("fields %v", fields)
	}
}

func TestQuerySurvivesJSON(t *testing.T) {
	for _, q := range []reader.Query{{}, {From: "a", Select: []string{"x", "mean(a)"}, Where: filter.Gt("a", 1.5), OrderBy: "x desc", Limit: 3, Partition: reader.Partition{Index: 1, Count: 2}}} {
		var back reader.Query
		if err := json.Unmarshal(must(json.Marshal(q)), &back); err != nil || back.Where.String() != q.Where.String() {
			t.Fatalf("%+v came back as %+v, %v", q, back, err)
		}
		if back.Where = q.Where; !reflect.DeepEqual(back, q) {
			t.Errorf("%+v came back as %+v", q, back)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	store := storeOf(t, line("a", "x", []int32{1}))
	for _, opt := range []reader.Option{reader.WithWorkers(-1), reader.WithMemory(-1), reader.WithCache(-1), reader.WithDims("x", "x")} {
		_, err := reader.OpenStore(t.Context(), store, opt)
		wantError(t, err, reader.ErrQuery, "")
	}
	ds, one := open(t, store), reader.Partition{Count: 1}
	for _, q := range []reader.Query{
		{Limit: -1}, {Partition: reader.Partition{Index: 2, Count: 2}}, {Partition: reader.Partition{Index: 1}}, {Partition: one, Limit: 1},
		{Partition: one, Select: []string{"count(*)"}}, {Select: []string{""}}, {Select: []string{"a,"}}, {Select: []string{"sum(*)"}},
		{Select: []string{"index(a)"}}, {From: "x"}, {From: "b"}, {Where: filter.Eq("a", struct{}{})},
	} {
		_, err := ds.Scan(t.Context(), q)
		wantError(t, err, reader.ErrQuery, "")
	}
	_, err := ds.Plan(t.Context(), query("", "x > 0 AND aa = 1"))
	if place := (*filter.Error)(nil); !errors.As(err, &place) || place.Pos != 10 || !errors.Is(err, filter.ErrUnknownColumn) {
		t.Errorf("%v has no place", err)
	}
}

func TestColumnsConvertExactlyOrNotAtAll(t *testing.T) {
	table := collect(t, open(t, storeOf(t,
		withAttrs(line("n", "x", []int64{1<<53 + 1, -9}), attrs{"_FillValue": -9}), line("f", "x", []float32{0.5, float32(math.NaN())}), line("b", "x", []bool{true, false}),
	)), reader.Query{})
	if ints := must(must(table.Column("n")).Int64s()); !slices.Equal(ints, []int64{1<<53 + 1, 0}) {
		t.Error(ints)
	}
	if floats := must(table.Float64s("F")); floats[0] != 0.5 || !math.IsNaN(floats[1]) {
		t.Error(floats)
	}
	if bools, texts := must(table.Bools("b")), must(table.Strings("f")); !slices.Equal(bools, []bool{true, false}) || !slices.Equal(texts, []string{"0.5", ""}) {
		t.Error(bools, texts)
	}
	_, err := table.Float64s("n")
	wantError(t, err, reader.ErrQuery, "9007199254740993")
	_, err = table.Int64s("n")
	wantError(t, err, reader.ErrQuery, "has nulls")
	_, err = table.Int64s("f")
	wantError(t, err, reader.ErrQuery, "0.5")
	_, err = table.Times("n")
	wantError(t, err, reader.ErrQuery, "times")
}

func TestDurations(t *testing.T) {
	seconds := func(name string, values ...int64) array {
		return with(line(name, "x", values), func(a *array) { a.Type = "timedelta64[s]" })
	}
	ds := open(t, storeOf(t, seconds("lead", -90, 3600), seconds("aeon", 0, 1<<40)))
	if got := must(collect(t, ds, query("lead", "")).Durations("lead")); !slices.Equal(got, []time.Duration{-90 * time.Second, time.Hour}) {
		t.Error(got)
	}
	_, err := ds.Collect(t.Context(), query("aeon", ""))
	wantError(t, err, nil, "more than a time.Duration")
}

func TestIndexOfADimensionWhoseNameIsTaken(t *testing.T) {
	store := storeOf(t, plane("x", "y x", 2, 3), line("a", "x", []int32{10, 20, 30}), line("b", "z", []int32{7, 8}))
	store.Set("z/zarr.json", []byte("{"))
	ds := open(t, store)
	wantRows(t, ds, query("a", "index(x) = 1"), "20")
	wantRows(t, ds, query("index(x), a", "index(X) > 0"), "1 20; 2 30")
	wantRows(t, ds, query("x, a", "index(x) = 1"), "1 20; 4 20")
	wantRows(t, ds, query("x", "index(x) < 2 AND X > 0"), "1; 3; 4")
	wantRows(t, ds, query("x", "index(x) < x"), "3; 4; 5")
	wantRows(t, ds, query("x", "index(x) = y"), "0; 4")
	wantRows(t, ds, reader.Query{From: "x", Where: filter.Eq(filter.Index("x"), 2)}, "0 2 30 2; 1 2 30 5")
	wantRows(t, ds, query("", "index(x) = 2 AND y = 1 AND a > 0 AND x > 0"), "1 2 30 5")
	wantRows(t, ds, query("index(z), b", "index(z) = 1"), "1 8")
	_, err := ds.Collect(t.Context(), query("z, b", "index(z) = 1"))
	wantError(t, err, nil, "z/zarr.json")

	ds = open(t, storeOf(t, plane("x", "y x", 2, 3), plane("a", "y x", 2, 3)))
	wantRows(t, ds, query("", "index(x) = 2 AND y = 1"), "1 2 5 5")
}
