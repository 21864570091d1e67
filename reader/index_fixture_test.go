package reader_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

var writeFixtures = flag.Bool("write-fixtures", false, "build the indexes that are missing from testdata/v1-indexes")

// Package pageindex has fixtures of the files. These hold the reader to what it has put in
// them: names, keys of chunks, numbers of cells, and the hash of what the values mean.
func TestVersion1FixturesStillServe(t *testing.T) {
	for _, c := range []struct {
		store, column, where string
		kind                 pageindex.Kind
	}{
		{"packed", "t2m", "t2m > 280", pageindex.Values},
		{"sharded", "temp", "temp IS NULL OR temp > 20", pageindex.Chunks},
		{"strings", "state", "state > 'h'", pageindex.Values},
		{"ostia_monthly", "time_bnds", "time_bnds >= '2010-01-01'", pageindex.Chunks},
	} {
		store, index := stores+c.store+".zarr", filepath.Join("testdata", "v1-indexes", c.store)
		if _, err := os.Stat(index); *writeFixtures && err != nil {
			must(openPath(t, store, reader.WithIndex(index)).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{c.column}, Kind: c.kind}))
		}
		// A checkout is a copy, so its fingerprints differ.
		indexed, plain := openPath(t, store, reader.WithIndex(index), reader.WithTrustedIndex()), openPath(t, store, reader.WithoutIndex())
		rows := reader.Query{From: c.column, Where: must(filter.Parse(c.where))}
		if terms := must(indexed.Plan(t.Context(), rows)).Terms(); terms[0].Pushdown != filter.Inexact {
			t.Errorf("%s: the index is not used for %+v", c.store, terms)
		}
		want := collect(t, plain, rows)
		if got := wantRows(t, indexed, rows, text(want)); want.Len() == 0 || slices.ContainsFunc(got.Warnings, func(w reader.Warning) bool { return w.Code == reader.WarnIndexStale }) {
			t.Errorf("%s: %d rows, with the warnings %v", c.store, want.Len(), got.Warnings)
		}
		summary := query("min("+c.column+"), max("+c.column+"), count("+c.column+")", "")
		if read := wantRows(t, indexed, summary, text(collect(t, plain, summary))).Stats.ChunksRead; read != 0 {
			t.Errorf("%s: the index does not describe %d chunks", c.store, read)
		}
	}
}
