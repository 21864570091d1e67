package reader_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

var writeFixtures = flag.Bool("write-fixtures", false, "build the indexes that are missing from testdata")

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

// Release 6ca5b18 wrote the fixtures of version 1 here. The store's files get a fixed time, so that fingerprints can be checked.
func TestFixturesAreUpdatedWithoutReadingTheirChunks(t *testing.T) {
	files, root := fstest.MapFS{}, stores+"packed.zarr"
	for _, file := range filesIn(t, root) {
		files[filepath.ToSlash(must(filepath.Rel(root, file)))] = &fstest.MapFile{Data: must(os.ReadFile(file)), ModTime: time.Unix(1e9, 0)}
	}
	store, touched := zarr.NewFSStore(files), files["t2m/1/0/1"]
	for kind, version := range map[pageindex.Kind]string{pageindex.Chunks: "1", pageindex.Values: "1", pageindex.Tiles: "2", pageindex.Bitmap: "2"} {
		fixture, dir := filepath.Join("testdata", "v"+version+"-indexes", "dated-"+kind.String()), t.TempDir()
		touched.ModTime = time.Unix(1e9, 0)
		if _, err := os.Stat(fixture); *writeFixtures && err != nil {
			must(open(t, store, reader.WithIndex(fixture)).BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"t2m"}, Kind: kind, PageSize: 256}))
		}
		if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
			t.Fatal(err)
		}
		ds, plain := open(t, store, reader.WithIndex(dir)), open(t, store)
		for changed := range int64(2) {
			for _, q := range []reader.Query{query("", "t2m > 280"), query("t2m, count(*)", "")} {
				if table := wantRows(t, ds, q, text(collect(t, plain, q))); table.Len() == 0 || hasWarning(table.Warnings, reader.WarnIndexStale) {
					t.Errorf("%s: %d rows, with the warnings %v", fixture, table.Len(), table.Warnings)
				}
			}
			touched.ModTime = touched.ModTime.Add(time.Duration(changed) * time.Hour)
			if read := must(ds.UpdateIndex(t.Context(), reader.UpdateOptions{})).ChunksRead; read != changed {
				t.Errorf("%s: an update read %d chunks, want %d", fixture, read, changed)
			}
		}
		line, _, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(dir, "pageindex.manifest")))), "\n")
		if err := ds.VerifyIndex(t.Context()); err != nil || !strings.HasSuffix(line, " "+version) {
			t.Errorf("%s: after an update the manifest starts %q, and verifying gives %v", fixture, line, err)
		}
	}
}
