package reader_test

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

// gappy returns a small cube with gaps, in random chunks, with a descending y.
func gappy(rng *rand.Rand) []array {
	shape := []int64{1 + rng.Int64N(12), 1 + rng.Int64N(7), 1 + rng.Int64N(70)}
	v := array{Name: "v", Dims: []string{"t", "y", "x"}, Shape: shape, Chunks: mapped(shape, func(n int64) int64 { return oneOf(rng, 1, n, 1+rng.Int64N(n)) })}
	v.Values = mapped(ramp[int64](int(shape[0]*shape[1]*shape[2])), func(int64) float32 { return oneOf(rng, float32(math.NaN()), 1, 2, 3.5, -4, 50) })
	return []array{v, line("y", "y", mapped(ramp[int32](int(shape[1])), func(i int32) int32 { return 3 - i }))}
}

// groupRows works out from plain rows, whose last column is v, what "keys, count(*), sum(v), median(v)" gives.
func groupRows(rows [][]float64, keys int) (groups [][]float64) {
	byKeys := func(a, b []float64) int { return slices.CompareFunc(a[:keys], b[:keys], nullsLast) }
	slices.SortStableFunc(rows, byKeys)
	for len(rows) > 0 || keys == 0 && groups == nil {
		var values []float64
		n, sum, median := 0, math.NaN(), math.NaN()
		for ; n < len(rows) && byKeys(rows[0], rows[n]) == 0; n++ {
			if x := rows[n][keys]; !math.IsNaN(x) {
				values, sum = append(values, x), orElse(sum, 0)+x
			}
		}
		if slices.Sort(values); len(values) > 0 {
			median = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
		}
		var group []float64
		if n > 0 {
			group = slices.Clone(rows[0][:keys])
		}
		groups, rows = append(groups, append(group, float64(n), sum, median)), rows[n:]
	}
	return groups
}

func sameNumbers(a, b [][]float64) bool {
	return slices.EqualFunc(a, b, func(a, b []float64) bool { return slices.CompareFunc(a, b, nullsLast) == 0 })
}

func TestGroupsByExpressionsAgreeWithTheirRows(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 7))
		ds := open(t, storeOf(t, gappy(rng)...), reader.WithWorkers(oneOf(rng, 1, 3)))
		keys := []string{"t", "t % 3", "bin(t, 4)", "y", "abs(y)", "sqrt(y)", "x", "-x", "bin(x, 33)", "x % 5 < 2", "x + y", "floor(v / 2)", "shift(y, y, 1)"}
		rng.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		keys = keys[:rng.IntN(4)]
		where := oneOf(rng, "", "", "v > 1", "x % 11 != 3", "t < 3 OR x > 20", "x + y < 9", "t > 99")
		rows := query(strings.Join(append(slices.Clip(keys), "v"), ", "), where)
		want := groupRows(rowsOf(collect(t, ds, rows)), len(keys))
		plan := must(ds.Plan(t.Context(), query(strings.Join(append(keys, "count(*), sum(v), median(v)"), ", "), where)))
		ways := map[string][][]float64{"whole": scanned(t, must(plan.Scan(t.Context())))}
		var merged reader.Partial
		for from := int64(0); from < plan.Chunks(); from += 40 {
			var sent reader.Partial
			check(sent.UnmarshalBinary(must(must(must(plan.Slice(from, min(from+40, plan.Chunks()))).Reduce(t.Context())).MarshalBinary())))
			check(merged.Merge(&sent))
		}
		ways["merged"] = scanned(t, must(plan.Finish(t.Context(), &merged)))
		for part := range plan.GroupParts() {
			ways["by groups"] = append(ways["by groups"], scanned(t, must(must(plan.SliceGroups(part, part+1)).Scan(t.Context())))...)
		}
		for way, got := range ways {
			if !sameNumbers(got, want) {
				t.Fatalf("seed %d, %v where %q, %s:\n got %v\nwant %v", seed, keys, where, way, got, want)
			}
		}
	}
}

func scanned(t *testing.T, rows *reader.Rows) [][]float64 {
	t.Helper()
	defer rows.Release()
	return rowsOf(must(reader.CollectRows(rows, 0)))
}

func TestHavingAndOrder(t *testing.T) {
	ds := open(t, storeOf(t, line("g", "x", []int32{1, 1, 2, 2, 3, 4, 4}), line("v", "x", []float64{1, 2, 9, 1, 50, 5, 5})))
	for _, c := range []struct{ selected, having, order, want string }{
		{"g, sum(v) AS s", "count(*) > 1 AND s > 3", "s desc, g desc", "4 10; 2 10"},
		{"g, mean(v) AS v", "max(v) > 5 AND v < 50", "", "2 5"}, // the name is the item's, but not inside an aggregate
		{"g", "max(v) - min(v) > 0", "-g", "2; 1"},
		{"g % 2, 'all' AS tag, max(v) / count(*) + g % 2", "", "min(v), g % 2 desc", "1 all 17.666666666666668; 0 all 2.25"},
		{"g, arg_max(x, v), axis_max(x) - min(x) AS age", "g IN (2, 4)", "age", "4 5 1; 2 2 4"},
		{"sum(v)", "sum(v) < 0", "", ""},
		{"x, v * 2 AS d", "", "abs(d - 10), x desc", "6 10; 5 10; 1 4; 3 2; 2 18; 0 2; 4 100"},
		{"x", "", "v desc, g", "4; 2; 5; 6; 1; 0; 3"},
	} {
		q := reader.Query{Select: []string{c.selected}, Having: must(filter.Parse(c.having)), OrderBy: c.order}
		var sent reader.Query
		check(json.Unmarshal(must(json.Marshal(q)), &sent))
		wantRows(t, ds, sent, c.want)
	}
	for having, naming := range map[string]string{"v > 1 AND count(*) > 0": "having, at character 1: v has many values", "sum(v)": "expected a"} {
		where, err := filter.Parse(having)
		if err == nil {
			_, err = ds.Plan(t.Context(), reader.Query{Select: []string{"g"}, Having: where})
		}
		wantError(t, err, nil, naming)
	}
}

func TestBuiltAggregates(t *testing.T) {
	ds := open(t, storeOf(t, line("v", "x", []float64{1, 3, 3, 9})))
	var selected []string
	for _, o := range []filter.Operand{
		filter.Var("v"), filter.WeightedMean("v", filter.Index("x")), filter.Median("v"), filter.Quantile("v", 1), filter.CountDistinct("v"),
		filter.ArgMin("x", "v"), filter.ArgMax("x", "v"), filter.Corr("v", "v"), filter.RegrSlope("v", "x"),
	} {
		selected = append(selected, filter.Round(o, 6).String())
	}
	wantRows(t, ds, reader.Query{Select: selected}, "12 6 3 9 3 0 3 1 2.4")
}

func TestAnOverflowCountsOnlyInARow(t *testing.T) {
	ds := open(t, storeOf(t, line("x", "x", []int64{1, 2, math.MaxInt64}), plane("a", "y x", 2, 3), line("m", "x", []int64{1, 2, math.MaxInt64})))
	wantRows(t, ds, query("a + x * 2, m * 2", "a IN (0, 4)"), "2 2; 8 4")
	wantRows(t, ds, query("x * 2, count(a)", "a IN (0, 4)"), "2 1; 4 1")
	for _, selected := range []string{"a + x * 2", "a, m * 2", "x * 2, count(a)", "9223372036854775807 + 1"} {
		_, err := ds.Collect(t.Context(), query(selected, ""))
		wantError(t, err, reader.ErrOverflow, "overflow")
	}
}

func TestUnitsStayOnlyWhereTheyHold(t *testing.T) {
	ds := open(t, storeOf(t, withAttrs(line("v", "x", []float64{1, 2}), attrs{"units": "K"})))
	for selected, want := range map[string]string{
		"v": "K", "shift(v, x, 1)": "K", "max(v)": "K", "median(v)": "K", "mean(v, x)": "K", "std(v)": "K",
		"v + 1": "", "var(v)": "", "count(v)": "", "mean(v + 1)": "", "max(v) - min(v)": "", "corr(v, x)": "",
	} {
		if got := collect(t, ds, query(selected, "")).Columns[0].Attrs["units"]; got != want {
			t.Errorf("%s has the units %q", selected, got)
		}
	}
}

func TestFewGroupsOnALongAxisTakeLittleMemory(t *testing.T) {
	const steps = 3_000_000
	ds := open(t, storeOf(t, array{Name: "a", Dims: []string{"t"}, Shape: []int64{steps}, Chunks: []int64{100_000}, Type: "int8", Fill: 1}))
	rows := must(ds.Scan(t.Context(), query("floor(t / 1000) % 3, sum(a)", "")))
	defer rows.Release()
	var before, during runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	rows.Next()
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&during)
	if held := int64(during.HeapAlloc) - int64(before.HeapAlloc); rows.RecordBatch().NumRows() != 3 || held > steps {
		t.Errorf("%d groups hold %d bytes", rows.RecordBatch().NumRows(), held)
	}
}

func TestNumberingTheKeysOfAVastDimensionCanBeCancelled(t *testing.T) {
	store := storeOf(t)
	store.Set("zarr.json", []byte(`{"zarr_format": 3, "node_type": "array", "shape": [1125899906842624], "data_type": "int8", "fill_value": 0, "dimension_names": ["x"],
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1000000]}}, "chunk_key_encoding": {"name": "default"}, "codecs": [{"name": "bytes"}]}`))
	ds, q := open(t, store), query("floor(x / 1e14) AS k, count(value)", "")
	for _, run := range []func(context.Context) error{
		func(ctx context.Context) error { _, err := ds.Collect(ctx, q); return err },
		func(ctx context.Context) error { _, err := ds.Grids(ctx, q); return err },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		wantError(t, run(ctx), context.DeadlineExceeded, "")
		cancel()
	}
}
