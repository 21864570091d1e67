package beamio

import (
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func TestWorkersOpenOtherStoresAsTheyWere(t *testing.T) {
	store, other := newStore(t), newStore(t)
	q := query(t, "time, station, n - last.n", "")
	q.On = must(filter.Parse("last.time = axis_max(time)"))(t)
	src := submit(t, store, Options{With: map[string]Store{"last": {Location: other}}}, q, false)
	grow(t, other)
	got := resultOf(must(readWhole(t.Context(), newReadFn(t, src)))(t))

	ds := must(reader.Open(t.Context(), store))(t)
	defer ds.Close()
	rows := must(ds.With("last", ds).Scan(t.Context(), q))(t)
	defer rows.Release()
	var want result
	for rows.Next() {
		want.add(rows.RecordBatch())
	}
	if sameRows(t, got, want); len(got.rows) != 6*days {
		t.Errorf("got %d rows", len(got.rows))
	}
}
