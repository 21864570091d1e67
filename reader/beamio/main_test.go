package beamio

import (
	"context"
	"flag"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

func TestMain(m *testing.M) {
	flag.Parse()
	beam.Init()
	os.Exit(m.Run())
}

// days is the usual length of the test store. Its last chunk in time is half full, so growing it changes a stored chunk.
const days, storeChunks = 199, 100 * 2

// arrays describes so many days at six stations. Chunks of v and n hold two days at three stations.
func arrays(days int) []zarrtest.Array {
	var times []int64
	var v []float32
	var n []int32
	for day := range days {
		times = append(times, int64(day))
		for station := range 6 {
			v, n = append(v, float32(day)+float32(station)/7), append(n, int32(day*6+station))
		}
	}
	for i := 0; i < len(v); i += 11 {
		v[i] = float32(math.NaN())
	}
	dims, shape, chunks := []string{"time", "station"}, []int64{int64(days), 6}, []int64{2, 3}
	return []zarrtest.Array{
		{Name: "time", Dims: dims[:1], Chunks: []int64{512}, Values: times, Attrs: map[string]any{"units": "days since 2001-01-01"}},
		{Name: "station", Dims: dims[1:], Values: []string{"a", "b", "c", "d", "e", "f"}},
		{Name: "v", Dims: dims, Shape: shape, Chunks: chunks, Values: v, Attrs: map[string]any{"units": "K"}},
		{Name: "n", Dims: dims, Shape: shape, Chunks: chunks, Values: n},
	}
}

func newStore(t *testing.T) string {
	t.Helper()
	dir := t.TempDir() + "/test.zarr"
	zarrtest.Write(t, zarrtest.Dir(t, dir), arrays(days)...)
	return dir
}

// grow adds days and an array.
func grow(t *testing.T, dir string) {
	t.Helper()
	grown := arrays(days + 50)
	added := grown[3]
	added.Name = "added"
	zarrtest.Write(t, zarrtest.Dir(t, dir), append(grown, added)...)
}

// serve puts a folder on a web server, which cannot be listed. admit may hold a request up, or refuse it.
func serve(t *testing.T, dir string, admit func(*http.Request) bool) string {
	t.Helper()
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit != nil && !admit(r) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func query(t *testing.T, selected, where string) reader.Query {
	t.Helper()
	q := reader.Query{Where: must(filter.Parse(where))(t)}
	if selected != "" {
		q.Select = []string{selected}
	}
	return q
}

func buildIndex(t *testing.T, store, column string) {
	t.Helper()
	ds := must(reader.Open(t.Context(), store))(t)
	defer ds.Close()
	must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{column}}))(t)
}

// A result is rows as text.
type result struct {
	schema *arrow.Schema
	rows   []string
	stats  reader.Stats
}

func (r *result) add(batch arrow.RecordBatch) {
	r.schema = batch.Schema()
	for i := range int(batch.NumRows()) {
		var cells []string
		for _, column := range batch.Columns() {
			cells = append(cells, column.ValueStr(i))
		}
		r.rows = append(r.rows, strings.Join(cells, "|"))
	}
}

func resultOf(batches []Batch) (r result) {
	for _, b := range batches {
		r.add(b)
	}
	return r
}

// scanLocally answers a query without this package.
func scanLocally(t *testing.T, store string, q reader.Query, opts ...reader.Option) (r result) {
	t.Helper()
	ds := must(reader.Open(t.Context(), store, opts...))(t)
	defer ds.Close()
	rows := must(ds.Scan(t.Context(), q))(t)
	defer rows.Release()
	for rows.Next() {
		r.add(rows.RecordBatch())
	}
	r.stats = must(rows.Stats(), rows.Err())(t)
	return r
}

// sameRows compares rows exactly, in any order.
func sameRows(t *testing.T, got, want result) {
	t.Helper()
	compare(t, got, want, slices.Equal(slices.Sorted(slices.Values(got.rows)), slices.Sorted(slices.Values(want.rows))))
}

// sameGroups compares rows in order, and forgives the last bits of a number.
func sameGroups(t *testing.T, got, want result) {
	t.Helper()
	sameCell := func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-12*math.Abs(y)
	}
	compare(t, got, want, slices.EqualFunc(got.rows, want.rows, func(a, b string) bool {
		return slices.EqualFunc(strings.Split(a, "|"), strings.Split(b, "|"), sameCell)
	}))
}

func compare(t *testing.T, got, want result, same bool) {
	t.Helper()
	if !same {
		t.Errorf("got %d rows %.300s\nwant %d rows %.300s", len(got.rows), strings.Join(got.rows, " "), len(want.rows), strings.Join(want.rows, " "))
	} else if len(want.rows) > 0 && !got.schema.Equal(want.schema) {
		t.Errorf("got %v\nwant %v", got.schema, want.schema)
	}
}

// A transform is Read or Aggregate.
type transform = func(context.Context, beam.Scope, string, Options, reader.Query) (beam.PCollection, error)
