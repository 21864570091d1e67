package reader_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

const referenceFixtures = "../testdata/references"

// rainWhere returns the values of rain that pass a filter, as text.
func rainWhere(ctx context.Context, ds *reader.Dataset, where string) (string, error) {
	expr, err := filter.Parse(where)
	if err != nil {
		return "", err
	}
	table, err := ds.Collect(ctx, reader.Query{Select: []string{"rain"}, Where: expr})
	if err != nil {
		return "", err
	}
	return fmt.Sprint(table.Columns[0].Values), nil
}

func wantRain(t *testing.T, loc, where, want string, opts ...reader.Option) reader.Stats {
	t.Helper()
	ds, err := reader.Open(t.Context(), loc, append(opts, reader.WithParquetReferences(parquetrefs.Decode))...)
	if err != nil {
		t.Fatal(err)
	}
	defer ds.Close()
	if got, err := rainWhere(t.Context(), ds, where); got != want {
		t.Errorf("%s where %s: got %s, %v; want %s", loc, where, got, err, want)
	}
	return ds.Stats()
}

func copyOfReferences(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(referenceFixtures)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestOpenRecognisesReferences(t *testing.T) {
	dir := copyOfReferences(t)
	if err := errors.Join(os.Link(dir+"/rain.json", dir+"/unnamed"), os.CopyFS(dir+"/folder.json", os.DirFS(dir+"/rain-v2.icechunk"))); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if info, err := os.Stat(dir + r.URL.Path); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		http.ServeFile(w, r, dir+r.URL.Path)
	}))
	defer server.Close()
	for _, base := range []string{dir, server.URL} {
		for _, name := range []string{"rain-v1.icechunk", "rain-v2.icechunk/", "rain.json", "unnamed", "rain.parquet", "rain-pyarrow.parquet/", "folder.json"} {
			wantRain(t, base+"/"+name, "day = 4 AND gauge >= 103", "[42 43]")
			wantRain(t, base+"/"+name, "rain > 51", "[52 53]", reader.WithZarrOptions(zarr.WithoutConsolidated()))
		}
		wantRain(t, base+"/rain-v1.icechunk", "rain > 100", "[999]", reader.WithAt("review"), reader.WithGroup("packed"))
		wantRain(t, base+"/folder.json", "rain > 100", "[999]", reader.WithAt("review"))
	}
}

func TestASaveSparesTheTargetsOfReferences(t *testing.T) {
	t.Chdir(t.TempDir())
	must(open(t, storeOf(t, along("v", "x", []int8{1, 2}))).Save(t.Context(), reader.Query{}, "source.zarr", reader.SaveOptions{}))
	set := fmt.Sprintf(`{"version": 1, "refs": {"v/zarr.json": %q, "v/c/0": ["source.zarr/v/c/0"]}}`, must(os.ReadFile("source.zarr/v/zarr.json")))
	if err := os.WriteFile("refs.json", []byte(set), 0o644); err != nil {
		t.Fatal(err)
	}
	ds, q, replace := openPath(t, "refs.json"), query("x, sum(v) AS s", ""), reader.SaveOptions{Overwrite: true}
	for range 2 { // the second time its chunk is cached
		_, err := ds.Save(t.Context(), q, "source.zarr", replace)
		wantError(t, err, zarr.ErrProtected, "what the query reads")
		wantError(t, err, reader.ErrQuery, "source.zarr")
		must(ds.Save(t.Context(), q, "other.zarr", replace))
		wantRows(t, ds, query("v", ""), "1; 2")
	}
}

func TestWrongOptionsForReferences(t *testing.T) {
	for loc, opt := range map[string]reader.Option{
		"rain-v2.icechunk": reader.WithAt("withdrawn"), "rain.json": reader.WithAt("main"), "rain.parquet": reader.WithAt("main"),
		"../zarr/packed.zarr": reader.WithAt("main"), "rain-v1.icechunk": reader.WithAllow(""),
	} {
		if _, err := reader.Open(t.Context(), filepath.Join(referenceFixtures, loc), opt); !errors.Is(err, reader.ErrQuery) {
			t.Errorf("%s gives %v", loc, err)
		}
	}
	if _, err := reader.Open(t.Context(), referenceFixtures+"/rain.parquet"); err == nil || !strings.Contains(err.Error(), "WithParquetReferences") {
		t.Errorf("with no decoder: %v", err)
	}
}

func TestRoundTripsOfAPointInARepository(t *testing.T) {
	for _, name := range []string{"rain-v1.icechunk", "rain-v2.icechunk"} {
		for at, want := range map[string]int{"": 6, "review": 5} { // the axis is inline, or each would be one more
			synctest.Test(t, func(t *testing.T) {
				spy := faultstore.New(zarr.NewFSStore(os.DirFS(filepath.Join(referenceFixtures, name))))
				spy.SetLatency(30 * time.Millisecond)
				ds, err := reader.OpenStore(t.Context(), spy.Without(faultstore.Listing), reader.WithAt(at))
				if err != nil {
					t.Fatal(err)
				}
				defer ds.Close()
				if got, err := rainWhere(t.Context(), ds, "day = 4 AND gauge = 102"); got != "[41]" || spy.Rounds() != want || ds.Stats().Requests != int64(spy.Count(nil)) {
					t.Errorf("%s at %q: %s, %v after %v, counted as %d", name, at, got, err, spy.Calls(nil), ds.Stats().Requests)
				}
			})
		}
	}
}

func TestAnIndexIsRightAtEverySnapshot(t *testing.T) {
	repo := filepath.Join(copyOfReferences(t), "rain-v2.icechunk")
	ds, err := reader.Open(t.Context(), repo)
	if err != nil {
		t.Fatal(err)
	}
	defer ds.Close()
	if _, err := ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"rain"}}); err != nil {
		t.Fatal(err)
	}
	if stats := wantRain(t, repo, "rain > 52", "[53]"); stats.ChunksRead != 1 {
		t.Errorf("%d chunks were read", stats.ChunksRead)
	}
	wantRain(t, repo, "rain > 52", "[999 53]", reader.WithAt("review"))
	wantRain(t, repo, "rain > 32", "[33]", reader.WithAt("first"))
	info, err := ds.Info(t.Context())
	if err != nil || info.Repository.Snapshot.Message != "Add two more" || len(info.Repository.Branches) != 2 || !strings.Contains(info.String(), "first") {
		t.Errorf("got %v, %v", info, err)
	}
}
