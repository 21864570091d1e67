package reader_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func TestSumsAreStableAndTheSameEveryTime(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	values := mapped(ramp[int64](300_000), func(int64) float64 { return 1e9 + rng.NormFloat64() })
	store, index := storeOf(t, chunked(line("f", "x", values), 999)), reader.WithIndex(t.TempDir())
	must(open(t, store, index).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"f"}}))
	q := query("sum(f), mean(f), std(f)", "f > 999999997")
	first := collect(t, open(t, store, reader.WithWorkers(1)), q)
	want := reduce("std", mapped(slices.DeleteFunc(values, func(x float64) bool { return x <= 999999997 }), func(x float64) float64 { return x - 1e9 }))
	if std := must(first.Float64s("std(f)"))[0]; math.Abs(std-want) > 1e-7 {
		t.Errorf("std %v, want %v", std, want)
	}
	for _, opt := range []reader.Option{reader.WithWorkers(8), reader.WithMemory(1 << 16), reader.WithBatchRows(10), reader.WithCache(1 << 30), index} {
		wantRows(t, open(t, store, opt), q, text(first))
	}
}

func TestIntegerSumsAreExactOrAnError(t *testing.T) {
	ds := open(t, storeOf(t,
		chunked(line("i", "x", []int64{math.MaxInt64, math.MaxInt64, -math.MaxInt64, -3}), 1),
		line("u", "x", []uint64{1 << 63, 0, 0, 0}), line("f", "x", []float64{math.Inf(1), 1, 2, 3}), line("b", "x", []bool{true, false, true, true})))
	wantRows(t, ds, query("sum(i), sum(f), sum(b), mean(b), max(u)", ""), "9223372036854775804 +Inf 3 0.75 9223372036854775808")
	wantRows(t, ds, query("mean(i), std(i), sum(u)", "x = 3"), "-3 null 0")
	wantRows(t, ds, query("count(*), sum(i), min(f)", "i = 0"), "0 null null")
	for _, q := range []reader.Query{query("sum(i)", "x < 2"), query("sum(u)", "")} {
		_, err := ds.Collect(t.Context(), q)
		wantError(t, err, reader.ErrOverflow, q.Select[0])
	}
}

func TestAbsentChunksCostNothingForACell(t *testing.T) {
	// Ten billion cells, which a loop would take minutes over.
	ds := open(t, storeOf(t, array{Name: "a", Dims: []string{"y", "x"}, Shape: []int64{4, 25e8}, Chunks: []int64{1, 1e9}, Type: "int8", Fill: 3}))
	wantRows(t, ds, query("y, count(*), sum(a), std(a)", "y >= 2 AND a > 0"), "2 2500000000 7500000000 0; 3 2500000000 7500000000 0")
}

func TestAnIndexAnswersWithoutReading(t *testing.T) {
	ds := open(t, storeOf(t, chunked(plane("a", "y x", 100, 100), 1, 100)), reader.WithIndex(t.TempDir()), reader.WithWorkers(2))
	must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"a"}}))
	for _, c := range []struct {
		q      reader.Query
		want   string
		chunks int64
	}{
		{query("min(a), max(a), count(a)", ""), "0 9999 10000", 0},
		{query("y, max(a)", "y > 97"), "98 9899; 99 9999", 0},
		{query("count(*), min(a)", "a >= 150"), "9850 150", 1},
		{reader.Query{Select: []string{"y, a"}, OrderBy: "a DESC", Limit: 2}, "99 9999; 99 9998", 1},
		{reader.Query{Select: []string{"y, a"}, OrderBy: "y desc", Limit: 2}, "99 9900; 99 9901", 1},
	} {
		if read := wantRows(t, ds, c.q, c.want).Stats.ChunksRead; read != c.chunks {
			t.Errorf("%v read %d chunks, want %d", c.q.Select, read, c.chunks)
		}
	}
}

func TestResultsBeyondTheBudgetFailEarly(t *testing.T) {
	ds := open(t, storeOf(t, chunked(plane("a", "y x", 500, 500), 50, 500)), reader.WithMemory(1<<19))
	for _, q := range []reader.Query{query("y, x, mean(a)", ""), {Select: []string{"a"}, OrderBy: "a", Limit: 2e5}, query("a", "")} {
		_, err := ds.Collect(t.Context(), q)
		wantError(t, err, reader.ErrMemory, "WithMemory")
	}
	_, err := ds.Grid(t.Context(), "a", filter.Expr{})
	if wantError(t, err, reader.ErrMemory, "narrow"); ds.Stats().ChunksRead != 0 {
		t.Errorf("%d chunks were read first", ds.Stats().ChunksRead)
	}
	for _, q := range []reader.Query{query("a, count(*)", ""), query("a", "a > 0")} {
		_, err := ds.Collect(t.Context(), q)
		wantError(t, err, reader.ErrMemory, "so far")
	}
	wantRows(t, ds, query("y, x, mean(a)", "a = 501"), "1 1 501") // few of the many possible groups
}

func TestGridAsAMatrix(t *testing.T) {
	a := array{Name: "a", Dims: []string{"t", "y", "x"}, Shape: []int64{2, 2, 3}, Chunks: []int64{1, 2, 2}, Values: ramp[int16](12), Attrs: attrs{"_FillValue": 8}}
	ds := open(t, storeOf(t, a, line("x", "x", []float64{30, 20, 10})))
	grid := must(ds.Grid(t.Context(), "a", must(filter.Parse("t = 1 AND x != 20"))))
	rows, cols, data, err := grid.Matrix()
	if err != nil || rows != 2 || cols != 2 || data[0] != 6 || !math.IsNaN(data[1]) || !slices.Equal(data[2:], []float64{9, 11}) {
		t.Fatal(rows, cols, data, err)
	}
	if &data[0] != &grid.Values.([]float64)[0] || !slices.Equal(grid.Missing, []bool{false, true, false, false}) {
		t.Errorf("the matrix is a copy, or missing is %v", grid.Missing)
	}
	_, _, _, err = must(ds.Grid(t.Context(), "a", filter.Expr{})).Matrix()
	wantError(t, err, reader.ErrQuery, "no matrix")
	_, err = ds.Grid(t.Context(), "a", filter.Gt("a", 1))
	wantError(t, err, reader.ErrQuery, "box")
	if own := must(ds.Grid(t.Context(), "x", filter.Lt("x", 30))); !slices.Equal(must(own.Float64s()), []float64{20, 10}) {
		t.Error(own.Values)
	}
}

func TestPartialsOfAnotherQueryAreRefused(t *testing.T) {
	ds := open(t, storeOf(t, plane("a", "y x", 2, 2)))
	sums, counts := must(ds.Plan(t.Context(), query("y, sum(a)", ""))), must(ds.Plan(t.Context(), query("count(*)", "")))
	partial := must(sums.Reduce(t.Context()))
	wantError(t, must(counts.Reduce(t.Context())).Merge(partial), reader.ErrQuery, "another query")
	_, err := counts.Finish(t.Context(), partial)
	wantError(t, err, reader.ErrQuery, "another query")
	data := must(partial.MarshalBinary())
	wantError(t, new(reader.Partial).UnmarshalBinary(data[:len(data)-3]), nil, "damaged")
}

func TestManyGroupsByValue(t *testing.T) {
	const n, distinct = 70_000, 5003
	numbers := mapped(ramp[int64](n), func(i int64) float64 { return float64(i * 7 % distinct) })
	for i := 0; i < n; i += distinct {
		numbers[i] = math.NaN() // in place of every zero
	}
	names := mapped(numbers, func(x float64) string { return fmt.Sprint(x) })
	ds := open(t, storeOf(t, chunked(line("v", "x", numbers), 9000), chunked(line("s", "x", names), 9000)))
	want := map[string]int64{}
	for _, name := range names {
		want[name]++
	}
	table := collect(t, ds, query("v, s, count(*) AS n", ""))
	values, texts, counts := must(table.Float64s("v")), must(table.Strings("s")), must(table.Int64s("n"))
	if len(values) != distinct || !slices.IsSortedFunc(values, nullsLast) {
		t.Fatalf("%d groups, or out of order", len(values))
	}
	for i, v := range values {
		if fmt.Sprint(v) != texts[i] || counts[i] != want[texts[i]] {
			t.Fatalf("group %v, %q has %d rows, want %d", v, texts[i], counts[i], want[texts[i]])
		}
	}
}
