package reader_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

var seeds = flag.Uint64("seeds", 40, "how many random stores the property test tries")

// A trial is one filter on a model, and the cells that pass it in the order of a scan.
type trial struct {
	*testing.T
	*model
	ds     *reader.Dataset
	cold   *reader.Dataset // has no cache, which would hide reading too much
	where  filter.Expr
	passed [][]int64
}

// TestQueriesEqualRowByRowEvaluation tries each kind of query over random grids, chunkings, options and indexes.
func TestQueriesEqualRowByRowEvaluation(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cells, filters := 600, 8
			if seed%20 == 19 { // chunks large enough to be cut into windows and pieces
				cells, filters = 200_000, 2
			}
			m := newModel(seed, cells)
			ds, cold, all := m.open(t), open(t, storeOf(t, m.arrays()...)), m.cells()
			for i := range filters {
				columns := m.columns
				if i%3 == 2 {
					columns = columns[:len(m.dims)]
				}
				f := m.filter(columns, 3)
				tr := trial{T: t, model: m, ds: ds, cold: cold, where: must(filter.Parse(f.text))}
				tr.passed = slices.DeleteFunc(slices.Clone(all), func(cell []int64) bool { return f.eval(cell) != yes })
				tr.rows()
				tr.top()
				tr.aggregates()
				if len(columns) == len(m.dims) {
					tr.chunksRead()
					tr.grid()
				}
			}
		})
	}
}

func (m *model) open(t *testing.T) *reader.Dataset {
	rng := m.rng
	store := storeOf(t, m.arrays()...)
	store.Local = rng.IntN(2) == 0
	opts := []reader.Option{reader.WithIndex(t.TempDir()), reader.WithWorkers(oneOf(rng, 1, 2, 7)), reader.WithCache(oneOf[int64](rng, 0, 0, 4096, 1<<26))}
	if len(m.main.values) < 50_000 {
		opts = append(opts, reader.WithBatchRows(oneOf(rng, 0, 7, 100)))
	} else {
		opts = append(opts, reader.WithMemory(48<<20))
	}
	if rng.IntN(4) == 0 {
		opts = append(opts, reader.WithDictionaries())
	}
	var files zarr.Store = store
	if form := m.uneven.IntN(2 * len(referenceForms)); form < len(referenceForms) {
		files = referenceForms[form](t, m.uneven, store)
	}
	ds := open(t, files, opts...)
	for _, c := range m.columns[len(m.dims):] {
		if build := (reader.BuildOptions{Columns: []string{c.array.Name}, PageSize: 64}); rng.IntN(2) == 0 || c.array.Name == "line" {
			build.Kind = oneOf(rng, kinds...)
			must(ds.BuildIndex(t.Context(), build))
		}
	}
	return ds
}

func (tr trial) someColumns(from []*modelColumn, least, most int) []*modelColumn {
	n := min(least+tr.rng.IntN(most-least+1), len(from))
	return mapped(tr.rng.Perm(len(from))[:n], func(i int) *modelColumn { return from[i] })
}

func (tr trial) query(columns []*modelColumn) reader.Query {
	return reader.Query{From: "main", Where: tr.where, Select: mapped(columns, func(c *modelColumn) string { return c.array.Name })}
}

func (tr trial) values(columns []*modelColumn, cells [][]int64) [][]float64 {
	return mapped(cells, func(cell []int64) []float64 {
		return mapped(columns, func(c *modelColumn) float64 { return tr.at(c, cell) })
	})
}

func numbers(c *reader.Column) []float64 {
	if texts, ok := c.Values.([]string); ok {
		return mapped(texts, func(s string) float64 {
			if s == "" {
				return math.NaN()
			}
			return must(strconv.ParseFloat(s, 64))
		})
	}
	return must(c.Float64s())
}

func rowsOf(table *reader.Table) [][]float64 {
	columns := mapped(table.Columns, numbers)
	return mapped(ramp[int64](table.Len()), func(i int64) []float64 {
		return mapped(columns, func(c []float64) float64 { return c[i] })
	})
}

func (tr trial) compare(what any, got, want [][]float64) {
	tr.Helper()
	near := func(a, b float64) bool {
		return math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*max(1, math.Abs(b))
	}
	if len(got) != len(want) {
		tr.Fatalf("%+v: %d rows, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !slices.EqualFunc(got[i], want[i], near) {
			tr.Fatalf("%+v: row %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func (tr trial) run(q reader.Query) [][]float64 {
	tr.Helper()
	rows, err := tr.ds.Scan(tr.Context(), q)
	if err != nil {
		tr.Fatalf("%+v: %v", q, err)
	}
	return tr.drain(rows)
}

func (tr trial) drain(rows *reader.Rows) [][]float64 {
	defer rows.Release()
	table := must(reader.CollectRows(rows, 0))
	if hasWarning(table.Warnings, reader.WarnIndexStale) || hasWarning(table.Warnings, reader.WarnIndexUnused) {
		tr.Fatal(table.Warnings)
	}
	return rowsOf(table)
}

func (tr trial) rows() {
	columns := tr.someColumns(tr.columns, 1, 5)
	q, want := tr.query(columns), tr.values(columns, tr.passed)
	tr.compare(q, tr.run(q), want)

	var parts [][]float64
	for q.Partition.Count = 1 + tr.rng.IntN(6); q.Partition.Index < q.Partition.Count; q.Partition.Index++ {
		parts = append(parts, tr.run(q)...)
	}
	tr.compare(q, parts, want)

	q.Partition, q.Limit = reader.Partition{}, 1+tr.rng.Int64N(int64(len(want))+2)
	tr.compare(q, tr.run(q), want[:min(int(q.Limit), len(want))])
}

func (tr trial) top() {
	columns := tr.someColumns(tr.columns, 1, 4)
	q, want := tr.query(columns), tr.values(columns, tr.passed)
	sign := oneOf(tr.rng, 1.0, -1.0)
	q.OrderBy, q.Limit = q.Select[0]+map[float64]string{-1: " desc"}[sign], 1+tr.rng.Int64N(30)
	slices.SortStableFunc(want, func(a, b []float64) int { return nullsLast(sign*a[0], sign*b[0]) })
	tr.compare(q, tr.run(q), want[:min(int(q.Limit), len(want))])
}

// reduce is the plain definition of each aggregate.
func reduce(fn string, values []float64) float64 {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	n, sum, squares := float64(len(values)), 0.0, 0.0
	for _, x := range values {
		sum += x
	}
	for _, x := range values {
		squares += (x - sum/n) * (x - sum/n)
	}
	switch {
	case fn == "count":
		return n
	case n == 0:
		return math.NaN()
	}
	return map[string]float64{"sum": sum, "mean": sum / n, "min": slices.Min(values), "max": slices.Max(values), "std": math.Sqrt(squares / (n - 1))}[fn]
}

func (tr trial) aggregates() {
	dims := tr.columns[:len(tr.dims)]
	keys := tr.someColumns(oneOf(tr.rng, dims, dims, tr.columns), 0, 2)
	measures := tr.someColumns(oneOf(tr.rng, dims, tr.columns, []*modelColumn{tr.main}), 0, 2)
	fns := []string{"count", "min", "max", "sum", "mean", "std"}[:oneOf(tr.rng, 1, 3, 3, 5, 6)]
	fnsOf := func(c *modelColumn) []string {
		if c.isText {
			return fns[:min(len(fns), 3)]
		}
		return fns
	}
	q := tr.query(keys)
	q.Select = append(q.Select, "count(*)")
	for _, c := range measures {
		for _, fn := range fnsOf(c) {
			q.Select = append(q.Select, fn+"("+c.array.Name+")")
		}
	}

	rows := tr.values(slices.Concat(keys, measures), tr.passed)
	byKeys := func(a, b []float64) int { return slices.CompareFunc(a[:len(keys)], b[:len(keys)], nullsLast) }
	slices.SortFunc(rows, byKeys)
	var want [][]float64
	for len(rows) > 0 || len(keys) == 0 && want == nil {
		n, row := 0, []float64{}
		for ; n < len(rows) && byKeys(rows[0], rows[n]) == 0; n++ {
			row = rows[0][:len(keys):len(keys)]
		}
		row = append(row, float64(n))
		for i, c := range measures {
			for _, fn := range fnsOf(c) {
				row = append(row, reduce(fn, mapped(rows[:n], func(r []float64) float64 { return r[len(keys)+i] })))
			}
		}
		want, rows = append(want, row), rows[n:]
	}
	tr.compare(q, tr.run(q), want)

	plan := must(tr.ds.Plan(tr.Context(), q))
	var merged reader.Partial
	cut := tr.rng.Int64N(plan.Chunks() + 1)
	for _, slice := range []*reader.Plan{must(plan.Slice(cut, plan.Chunks())), must(plan.Slice(0, cut))} {
		var sent reader.Partial
		if err := sent.UnmarshalBinary(must(must(slice.Reduce(tr.Context())).MarshalBinary())); err != nil {
			tr.Fatal(err)
		}
		if err := merged.Merge(&sent); err != nil {
			tr.Fatal(err)
		}
	}
	tr.compare(q, tr.drain(must(plan.Finish(tr.Context(), &merged))), want)
}

// chunksRead checks that a filter on dimensions touches no chunk without a matching row.
func (tr trial) chunksRead() {
	needed := map[string]bool{}
	for _, cell := range tr.passed {
		index := slices.Clone(cell)
		for d := range index {
			index[d] = tr.main.array.ChunkAt(d, cell[d])
		}
		needed[fmt.Sprint(index)] = true
	}
	if read := collect(tr, tr.cold, tr.query([]*modelColumn{tr.main})).Stats.ChunksRead; read != int64(len(needed)) {
		tr.Fatalf("%s: read %d chunks, and %d have rows", tr.where, read, len(needed))
	}
}

func (tr trial) grid() {
	cells := slices.Clone(tr.passed)
	slices.SortFunc(cells, slices.Compare)
	size := 1
	sides := make([][]int64, len(tr.dims))
	for d := range sides {
		sides[d] = slices.Compact(slices.Sorted(slices.Values(mapped(cells, func(cell []int64) int64 { return cell[d] }))))
		size *= len(sides[d])
	}
	grid, err := tr.ds.Grid(tr.Context(), "main", tr.where)
	twoDimensions := slices.ContainsFunc(must(tr.ds.Plan(tr.Context(), tr.query(nil))).Terms(), func(t reader.TermInfo) bool { return t.Pushdown != filter.Exact })
	if size != len(cells) || twoDimensions && err != nil {
		wantError(tr, err, reader.ErrQuery, "box")
		return
	}
	if err != nil {
		tr.Fatal(err)
	}
	what := "grid where " + tr.where.String()
	tr.compare(what, rowsOf(&reader.Table{Columns: []*reader.Column{&grid.Column}}), tr.values([]*modelColumn{tr.main}, cells))
	for d, axis := range grid.Axes {
		want := mapped(sides[d], func(pos int64) float64 { return tr.columns[d].values[pos] })
		if tr.compare(what, [][]float64{numbers(axis)}, [][]float64{want}); grid.Shape[d] != len(want) || !strings.EqualFold(axis.Name, tr.dims[d]) {
			tr.Fatalf("%s: axis %d is %q of length %d", what, d, axis.Name, grid.Shape[d])
		}
	}
}
