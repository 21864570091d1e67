package reader_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

const stores = "../testdata/zarr/"

// An answer is what xarray gives for a query. testdata/zarr/README.md describes it.
type answer struct {
	From, Where    string
	Select         []string
	RowCount       int     `json:"row_count"`
	ChunksWithRows int64   `json:"chunks_with_rows"`
	FirstRows      [][]any `json:"first_rows"`
	Nulls          map[string]int
	Sums           map[string]float64
	Rows           [][]any
}

func openPath(tb testing.TB, path string, opts ...reader.Option) *reader.Dataset {
	tb.Helper()
	ds := must(reader.Open(tb.Context(), path, append([]reader.Option{reader.WithCache(0)}, opts...)...))
	tb.Cleanup(func() {
		if err := ds.Close(); err != nil {
			tb.Error(err)
		}
	})
	return ds
}

func TestStoresWrittenByXarrayGiveItsAnswers(t *testing.T) {
	files := must(filepath.Glob(stores + "*.json"))
	if len(files) == 0 {
		t.Fatal("no stores")
	}
	for _, file := range files {
		var answers struct{ Scans, Aggregates []answer }
		if err := json.Unmarshal(must(os.ReadFile(file)), &answers); err != nil {
			t.Fatal(err)
		}
		for _, kind := range []string{"none", "chunks", "values"} {
			t.Run(filepath.Base(file)+"/"+kind, func(t *testing.T) {
				ds := openPath(t, strings.TrimSuffix(file, "json")+"zarr", reader.WithIndex(t.TempDir()))
				if kind != "none" {
					columns := mapped(answers.Scans, func(a answer) string { return a.From })
					must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: columns, Kind: must(pageindex.ParseKind(kind))}))
				}
				for _, a := range answers.Scans {
					a.checkScan(t, ds)
				}
				for _, a := range answers.Aggregates {
					table := collect(t, ds, a.query())
					if table.Len() != len(a.Rows) {
						t.Fatalf("%q: %d groups, want %d", a.Select, table.Len(), len(a.Rows))
					}
					a.checkRows(t, table, a.Rows, 1e-9)
				}
			})
		}
	}
}

func (a answer) query() reader.Query {
	return reader.Query{From: a.From, Select: a.Select, Where: must(filter.Parse(a.Where))}
}

func (a answer) checkScan(t *testing.T, ds *reader.Dataset) {
	table := collect(t, ds, a.query())
	if table.Len() != a.RowCount {
		t.Fatalf("%s: %d rows, want %d", a.Where, table.Len(), a.RowCount)
	}
	a.checkRows(t, table, a.FirstRows, 0)
	for _, c := range table.Columns {
		if nulls := len(slices.DeleteFunc(slices.Clone(c.Missing), func(null bool) bool { return !null })); nulls != a.Nulls[c.Name] {
			t.Errorf("%s: %d nulls in %s, want %d", a.Where, nulls, c.Name, a.Nulls[c.Name])
		}
		if want, ok := a.Sums[c.Name]; ok {
			if sum := orElse(reduce("sum", must(c.Float64s())), 0); math.Abs(sum-want) > 1e-9*max(1, math.Abs(want)) {
				t.Errorf("%s: %s sums to %v, want %v", a.Where, c.Name, sum, want)
			}
		}
	}
	plan := must(ds.Plan(t.Context(), a.query()))
	exact := !slices.ContainsFunc(plan.Terms(), func(t reader.TermInfo) bool { return t.Pushdown != filter.Exact })
	if exact && plan.Chunks() != a.ChunksWithRows {
		t.Errorf("%s: the plan has %d chunks, and %d have rows", a.Where, plan.Chunks(), a.ChunksWithRows)
	}
}

func (a answer) checkRows(t *testing.T, table *reader.Table, rows [][]any, tolerance float64) {
	for k, c := range table.Columns {
		floats, _ := c.Float64s()
		for i, row := range rows {
			var same bool
			switch want := row[k].(type) {
			case nil:
				same = c.Missing != nil && c.Missing[i]
			case float64:
				same = math.Abs(floats[i]-want) <= tolerance*max(1, math.Abs(want))
			default:
				same = c.Text(i) == fmt.Sprint(want)
			}
			if !same {
				t.Fatalf("%s: %s of row %d is %q, want %v", a.Where, c.Name, i, c.Text(i), row[k])
			}
		}
	}
}
