package catalog_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

func tree() []array {
	depth := names("depth")
	return []array{
		{Name: "depth", Dims: depth, Values: []int32{10, 20, 30}},
		{Name: "sea/depth", Dims: depth, Values: []int32{1, 2}},
		{Name: "sea/fine/salt", Dims: depth, Values: []int32{4, 5, 6}},
		{Name: "sea/coarse/salt", Dims: depth, Values: []int32{7, 8}},
		{Name: "sea/other/salt", Dims: depth, Values: []int32{9}},
	}
}

func TestTheNearestGroupAboveWithThisLengthGivesTheCoordinate(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		store := storeOf(t, format, tree()...)
		for range 2 {
			eachWay(t, store, func(ds *reader.Dataset) {
				want(t, ds, "depth, salt", "depth >= 20", "20 5; 30 6")
				want(t, ds, "index(depth), salt", "salt = 6", "2 6")
				want(t, ds, "DEPTH, sum(salt)", "depth < 20", "10 4")
			}, reader.WithGroup("sea/fine"))
			want(t, open(t, store, reader.WithGroup("sea/coarse")), "", "", "1 7; 2 8")
			want(t, open(t, store, reader.WithGroup("sea/other")), "", "", "0 9")
			ds := open(t, store, reader.WithGroup("sea/fine/salt"))
			want(t, ds, "value", "depth = 1", "5", reader.WarnPositions)
			want(t, ds, "value", "index(depth) = 1", "5")
			zarrtest.Consolidate(t, store, inFormat(format, tree())...)
		}
		if dim := must(open(t, store, reader.WithGroup("sea/fine")).Info(t.Context())).Dimensions[0]; dim.Last != "30" {
			t.Errorf("info has %+v", dim)
		}
	})
}

func TestAnUnreadableCoordinateAboveFailsOnlyQueriesThatNameIt(t *testing.T) {
	store := storeOf(t, 2, tree()...)
	edit(store, "depth/.zarray", attrs{"compressor": attrs{"id": "zfpy"}})
	ds := open(t, store, reader.WithGroup("sea/fine"))
	wantError(t, ds, "depth, salt", nil, "zfpy")
	want(t, ds, "", "", "0 4; 1 5; 2 6", reader.WarnLeftOut)
}

func TestPinnedShapesKeepACoordinateAboveThatHasGrown(t *testing.T) {
	store := storeOf(t, 3, tree()...)
	ds := open(t, store, reader.WithGroup("sea/fine"))
	want(t, ds, "max(depth)", "", "30")
	zarrtest.Write(t, store, array{Name: "depth", Dims: names("depth"), Values: []int32{10, 20, 30, 40}})
	want(t, open(t, store, reader.WithGroup("sea/fine"), reader.WithShapes(ds.Shapes())), "max(depth)", "", "30")
}

func TestAFolderOrURLWithinAStoreSeesTheGroupsAbove(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		dir := t.TempDir()
		zarrtest.Write(t, zarrtest.Dir(t, filepath.Join(dir, "s.zarr")), inFormat(format, tree())...)
		var outside atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasPrefix(r.URL.Path, "/s.zarr") || r.URL.RawQuery != "key=1" {
				outside.Add(1)
			}
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
		}))
		defer server.Close()
		for _, form := range []string{dir + "/s.zarr/PATH/", server.URL + "/s.zarr/PATH?key=1"} {
			at := func(path string) *reader.Dataset {
				ds := must(reader.Open(t.Context(), strings.Replace(form, "PATH", path, 1)))
				t.Cleanup(func() { _ = ds.Close() })
				return ds
			}
			want(t, at("sea/fine"), "depth, salt", "depth > 20", "30 6")
			want(t, at("sea/fine/salt"), "value", "depth = 0", "4", reader.WarnPositions)
			want(t, at("sea/other/salt"), "", "", "0 9")
		}
		if n := outside.Load(); n > 0 {
			t.Errorf("%d requests left the store or lost its query", n)
		}
	})
}

func TestBoundsNamedByAPath(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		for _, c := range []struct{ owner, ref string }{{"g/t", "/g/b"}, {"g/t", "./b"}, {"g/t", "../g/b"}, {"t", "g/b"}, {"t", "/g/b"}, {"g/t", "/b"}} {
			store := storeOf(t, format,
				array{Name: c.owner, Dims: names("t"), Values: []int32{1}, Attrs: attrs{"units": "days since 2000-01-01", "bounds": c.ref}},
				array{Name: "g/b", Dims: names("t nv"), Shape: []int64{1, 2}, Values: []int32{0, 1}})
			eachWay(t, store, func(ds *reader.Dataset) {
				if c.ref == "/b" { // another array
					want(t, ds, "b", "", "0; 1")
				} else {
					want(t, ds, "day(b)", "", "1; 2")
				}
			}, reader.WithGroup("g"))
		}
	})
}
