package reader_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// must returns a value whose making is not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func storeOf(tb testing.TB, arrays ...zarrtest.Array) *memstore.Store {
	tb.Helper()
	store := memstore.New()
	zarrtest.Write(tb, store, arrays...)
	return store
}

// open opens a store with the cache off, and checks at the end that no buffer has leaked.
func open(tb testing.TB, store zarr.Store, opts ...reader.Option) *reader.Dataset {
	tb.Helper()
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	ds, err := reader.OpenStore(tb.Context(), store, append([]reader.Option{reader.WithAllocator(mem), reader.WithCache(0)}, opts...)...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := ds.Close(); err != nil {
			tb.Error(err)
		}
		mem.AssertSize(tb, 0)
	})
	return ds
}

func query(selected, where string) reader.Query {
	q := reader.Query{Where: must(filter.Parse(where))}
	if selected != "" {
		q.Select = []string{selected}
	}
	return q
}

func collect(tb testing.TB, ds *reader.Dataset, q reader.Query) *reader.Table {
	tb.Helper()
	table, err := ds.Collect(tb.Context(), q)
	if err != nil {
		tb.Fatalf("%+v: %v", q, err)
	}
	return table
}

// text writes a table's rows as "1 a; 2 null".
func text(table *reader.Table) string {
	rows := make([]string, table.Len())
	for i := range rows {
		cells := make([]string, len(table.Columns))
		for k, c := range table.Columns {
			if cells[k] = c.Text(i); c.Missing != nil && c.Missing[i] {
				cells[k] = "null"
			}
		}
		rows[i] = strings.Join(cells, " ")
	}
	return strings.Join(rows, "; ")
}

func wantRows(tb testing.TB, ds *reader.Dataset, q reader.Query, want string) *reader.Table {
	tb.Helper()
	table := collect(tb, ds, q)
	if got := text(table); got != want {
		tb.Errorf("select %q where %q:\n got %s\nwant %s", q.Select, q.Where, got, want)
	}
	return table
}

func wantError(tb testing.TB, err, kind error, naming string) {
	tb.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), naming) {
		tb.Errorf("got error %v, want %v naming %q", err, kind, naming)
	}
}

func hasWarning(warnings []reader.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w reader.Warning) bool { return w.Code == code })
}

// codesOf joins the codes of warnings.
func codesOf(warnings []reader.Warning) (codes string) {
	for _, w := range warnings {
		codes += w.Code
	}
	return codes
}

// ramp returns 0, 1, 2...
func ramp[T int16 | int32 | int64 | float32 | float64](n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(i)
	}
	return values
}
