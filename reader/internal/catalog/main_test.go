package catalog_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// These tests query through package reader, since a column is right only if filters, aggregates, the cache and indexes agree on it.

type (
	array = zarrtest.Array
	attrs = map[string]any
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func names(list string) []string { return strings.Fields(list) }

func eachFormat(t *testing.T, test func(t *testing.T, format int)) {
	for _, format := range []int{2, 3} {
		t.Run(fmt.Sprint("v", format), func(t *testing.T) { test(t, format) })
	}
}

func storeOf(t *testing.T, format int, arrays ...array) *memstore.Store {
	store := memstore.New()
	zarrtest.Write(t, store, inFormat(format, arrays)...)
	return store
}

func inFormat(format int, arrays []array) []array {
	for i := range arrays {
		arrays[i].Format = format
	}
	return arrays
}

// edit changes fields of a metadata document.
func edit(store *memstore.Store, key string, changes attrs) {
	doc := attrs{}
	_ = json.Unmarshal(store.Bytes(key), &doc) // it may be new
	for name, value := range changes {
		doc[name] = value
	}
	store.Set(key, must(json.Marshal(doc)))
}

func setGroupAttrs(store *memstore.Store, format int, group string, values attrs) {
	if format == 2 {
		edit(store, path.Join(group, ".zattrs"), values)
	} else {
		edit(store, path.Join(group, "zarr.json"), attrs{"attributes": values})
	}
}

// unlisted hides all but Get.
func unlisted(store zarr.Store) zarr.Store { return struct{ zarr.Store }{store} }

func open(t *testing.T, store zarr.Store, opts ...reader.Option) *reader.Dataset {
	t.Helper()
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	ds := must(reader.OpenStore(t.Context(), store, append(opts, reader.WithAllocator(mem))...))
	t.Cleanup(func() {
		_ = ds.Close()
		mem.AssertSize(t, 0)
	})
	return ds
}

// eachWay opens a store with and without a listing.
func eachWay(t *testing.T, store zarr.Store, test func(*reader.Dataset), opts ...reader.Option) {
	t.Helper()
	test(open(t, store, opts...))
	test(open(t, unlisted(store), opts...))
}

func query(selected, where string) reader.Query {
	q := reader.Query{Where: must(filter.Parse(where))}
	if selected != "" {
		q.Select = []string{selected}
	}
	return q
}

// want checks the rows of a query, written as "1 a; 2 null", and the codes of its warnings. It asks twice, so that the cache answers too.
func want(t *testing.T, ds *reader.Dataset, selected, where, rows string, codes ...string) (first *reader.Table) {
	t.Helper()
	for range 2 {
		table, err := ds.Collect(t.Context(), query(selected, where))
		if err != nil {
			t.Fatalf("select %s where %s: %v", selected, where, err)
		}
		lines := make([]string, table.Len())
		for i := range lines {
			for _, c := range table.Columns {
				if c.Missing != nil && c.Missing[i] {
					lines[i] += " null"
				} else {
					lines[i] += " " + c.Text(i)
				}
			}
		}
		var warned []string
		for _, w := range table.Warnings {
			warned = append(warned, w.Code)
		}
		if got := strings.TrimPrefix(strings.Join(lines, ";"), " "); got != rows || !slices.Equal(slices.Compact(warned), codes) {
			t.Errorf("select %s where %s:\n got %s %v\nwant %s %v", selected, where, got, table.Warnings, rows, codes)
		}
		if first == nil {
			first = table
		}
	}
	return first
}

func wantError(t *testing.T, ds *reader.Dataset, selected string, kind error, naming string) {
	t.Helper()
	_, err := ds.Collect(t.Context(), query(selected, ""))
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), naming) {
		t.Errorf("select %s: got error %v, want %v naming %q", selected, err, kind, naming)
	}
}

// indexed builds indexes, and returns the option that uses them.
func indexed(t *testing.T, store zarr.Store, columns string, opts ...reader.Option) reader.Option {
	t.Helper()
	index := reader.WithIndex(t.TempDir())
	must(open(t, store, append(opts, index)...).BuildIndex(t.Context(), reader.BuildOptions{Columns: names(columns)}))
	return index
}
