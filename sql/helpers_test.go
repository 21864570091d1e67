package zarrsql

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/zarr"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, opts ...Option) *sql.DB {
	db := must(Open(opts...))
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

// write returns the path of a new store.
func write(t testing.TB, arrays ...zarrtest.Array) string {
	path := filepath.Join(t.TempDir(), "s.zarr")
	zarrtest.Write(t, zarrtest.Dir(t, path), arrays...)
	return path
}

type object = map[string]any

// edit replaces keys in the metadata of an array or a group.
func edit(t *testing.T, path, name string, changes object) {
	file, metadata := filepath.Join(path, name, "zarr.json"), object{}
	check(t, json.Unmarshal(must(os.ReadFile(file)), &metadata))
	maps.Copy(metadata, changes)
	check(t, os.WriteFile(file, must(json.Marshal(metadata)), 0o600))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// faulty returns a database in which every mem:// URL is one store, whose calls can be made to fail.
func faulty(t *testing.T, arrays ...zarrtest.Array) (*sql.DB, *faultstore.Store) {
	inner := memstore.New()
	zarrtest.Write(t, inner, arrays...)
	store := faultstore.New(inner)
	return open(t, WithOpener(func(_ context.Context, url string) (zarr.Store, error) {
		if strings.Contains(url, ".idx") {
			return memstore.New(), nil
		}
		return store, nil
	})), store
}

func along(name string, values any) zarrtest.Array {
	return zarrtest.Array{Name: name, Dims: []string{"x"}, Values: values}
}

func series[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// ramp is the array v along x, which holds 0 to n-1 in chunks of 10.
func ramp(n int) zarrtest.Array {
	a := along("v", series(n, func(i int) int32 { return int32(i) }))
	a.Chunks = []int64{10}
	return a
}

// endless has more rows than a test could wait for.
var endless = zarrtest.Array{Name: "v", Dims: []string{"x"}, Shape: []int64{1e12}, Chunks: []int64{1e4}, Type: "float32"}

// streamed returns the result of Scan as text, with spaces between columns and semicolons between rows.
func streamed(ctx context.Context, db *sql.DB, query string, args ...any) (string, error) {
	rows, err := Scan(ctx, db, query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Release()
	var lines []string
	for rows.Next() {
		for i := range int(rows.RecordBatch().NumRows()) {
			var cells []string
			for _, column := range rows.RecordBatch().Columns() {
				cells = append(cells, column.ValueStr(i))
			}
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	return strings.Join(lines, "; "), rows.Err()
}

// queried is streamed by way of database/sql, for a result of one value.
func queried(ctx context.Context, db *sql.DB, query string, args ...any) (string, error) {
	var value any
	err := db.QueryRowContext(ctx, query, args...).Scan(&value)
	return fmt.Sprint(value), err
}

type way func(context.Context, *sql.DB, string, ...any) (string, error)

// eachWay runs a subtest for both ways to get a result.
func eachWay(t *testing.T, test func(*testing.T, way)) {
	t.Run("Scan", func(t *testing.T) { test(t, streamed) })
	t.Run("QueryContext", func(t *testing.T) { test(t, queried) })
}

// expect checks a result, and returns the trace of its query.
func expect(t *testing.T, db *sql.DB, want, query string, args ...any) *Trace {
	t.Helper()
	trace := new(Trace)
	if got, err := streamed(trace.Context(t.Context()), db, query, args...); got != want || err != nil {
		t.Errorf("%s\n got %.500s, %v\nwant %.500s", query, got, err, want)
	}
	return trace
}
