package beamio

import (
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/places"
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

func TestWorkersReadAtPoints(t *testing.T) {
	store, q := newStore(t), query(t, "point, point.name, time, n", "")
	ds := must(reader.Open(t.Context(), store))(t)
	defer ds.Close()
	stations := must(ds.Collect(t.Context(), query(t, "station", "index(station) IN (1, 4)")))(t).Columns[0].Values
	q.Points = must(places.NewPoints(places.Column{Name: "name", Values: []string{"a", "b"}}, places.Column{Name: "station", Values: stations}))(t)
	got := resultOf(must(readWhole(t.Context(), newReadFn(t, submit(t, store, Options{}, q, false))))(t))

	rows := must(ds.Scan(t.Context(), q))(t)
	defer rows.Release()
	var want result
	for rows.Next() {
		want.add(rows.RecordBatch())
	}
	if sameRows(t, got, want); len(got.rows) != 2*days {
		t.Errorf("got %d rows", len(got.rows))
	}
}
