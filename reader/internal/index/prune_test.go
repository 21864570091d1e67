package index_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/enginetest"
	"github.com/zarrq/zarrq/reader/internal/index"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

var ramp = enginetest.Ramp("u", []string{"y", "x"}, []int64{20, 10}, []int64{1, 10})

// indexed has u in rows, w in other chunks, and m on a smaller grid, each with an index.
func indexed(t *testing.T, kind pageindex.Kind) (*enginetest.Dataset, *index.Folder) {
	d := enginetest.Open(t, ramp, enginetest.Ramp("w", ramp.Dims, ramp.Shape, []int64{4, 5}), enginetest.Ramp("m", []string{"y"}, []int64{20}, []int64{5}))
	folder := index.NewFolder(index.Options{Location: t.TempDir(), Open: func(ctx context.Context, at string) (zarr.Store, error) {
		return zarr.OpenStore(ctx, at)
	}}, d.Catalog, d.Env, new(diag.Warnings))
	t.Cleanup(func() { enginetest.Check(t, folder.Close()) })
	_, err := folder.Build(t.Context(), []string{"u, w, m"}, kind, 0, nil)
	enginetest.Check(t, err)
	return d, folder
}

// positions returns the rows that pass a filter with the indexes, which must be those that pass without.
func positions(t *testing.T, d *enginetest.Dataset, folder *index.Folder, where string) (rows [][]vec.Key, s *scan.Scan, how string) {
	t.Helper()
	q := enginetest.Query(t, "y, x", where)
	q.From = "u"
	p := d.Plan(q)
	matches, err := folder.Search(t.Context(), p, new(diag.Warnings))
	enginetest.Check(t, err)
	s = d.Start(p, matches.Start)
	if rows = enginetest.Drain(t, op.New(s)); !reflect.DeepEqual(rows, enginetest.Drain(t, op.New(d.Start(p, nil)))) {
		t.Errorf("the index changes the rows of %s", where)
	}
	how, _ = matches.Describe(p.Terms[0])
	return rows, s, how
}

func TestBoundsPruneThroughExpressions(t *testing.T) {
	for _, kind := range []pageindex.Kind{pageindex.Chunks, pageindex.Values} {
		d, folder := indexed(t, kind)
		for where, chunks := range map[string]int64{
			"2 * u - 1 > 370":            1, // the last row passes whole, and is not read
			"hypot(u, w) < 5":            3,
			"u - 10 * y > 20":            0,
			"u + m > 205":                3,
			"sqrt(m) > 3.9":              1,
			"u < w - 40":                 0,
			"u - shift(u, y, 1) > 25":    0,
			"shift(u, y, 1) * 1 IS NULL": 0,
			"NOT (u / (u - 15) > 0)":     2,
		} {
			if _, s, how := positions(t, d, folder, where); s.Meter.Chunks.Load() > chunks || !strings.Contains(how, "bounds") {
				t.Errorf("%s, %s: %d chunks read, want %d; %s", kind, where, s.Meter.Chunks.Load(), chunks, how)
			}
		}
	}
}

func TestBoundsOfAChangedChunkAreNotBelieved(t *testing.T) {
	d, folder := indexed(t, pageindex.Chunks)
	changed := enginetest.Ramp("u", ramp.Dims, ramp.Shape, ramp.Chunks)
	changed.Values.([]float32)[33] = 1000
	zarrtest.WriteChunk(t, d.Memory, changed, []int64{3, 0})
	rows, s, _ := positions(t, d, folder, "u + w > 900")
	if warnings := s.Warnings.All(); len(rows) == 0 || len(rows[0]) != 1 || len(warnings) != 1 || warnings[0].Code != diag.IndexStale {
		t.Errorf("rows %v, warnings %v", rows, warnings)
	}
	if list, err := folder.List(t.Context()); err != nil || list[1].Name != "u" || list[1].StaleChunks != 1 {
		t.Error(list, err)
	}
}

func TestWhatAnIndexFindsIsChargedToTheBudget(t *testing.T) {
	d, folder := indexed(t, pageindex.Values)
	p := d.Plan(enginetest.Query(t, "y", "u BETWEEN 11 AND 18"))
	matches, err := folder.Search(t.Context(), p, new(diag.Warnings))
	enginetest.Check(t, err)
	if with, without := d.Start(p, matches.Start).Budget.Free(), d.Start(p, nil).Budget.Free(); without-with != 8*4 {
		t.Errorf("%d bytes for 8 cells", without-with)
	}
}
