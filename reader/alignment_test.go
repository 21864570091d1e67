package reader_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
)

// wantDoubt wants a warning on alignment that holds a text or, if that is empty, none.
func wantDoubt(t *testing.T, ds *reader.Dataset, q reader.Query, text string) {
	t.Helper()
	warnings := slices.DeleteFunc(must(ds.Plan(t.Context(), q)).Warnings(), func(w reader.Warning) bool { return w.Code != reader.WarnAlignment })
	if got := fmt.Sprint(warnings); (len(warnings) == 0) != (text == "") || !strings.Contains(got, text) {
		t.Errorf("%v warns %s, want %q", q.Select, got, text)
	}
}

func TestColumnsThatSeemMeantToLocate(t *testing.T) {
	ds := open(t, storeOf(t, patch(
		along("valid_time", "valid_time", []int64{0, 1}, "units", "days since 2000-01-01"),
		zarrtest.Array{Name: "w", Dims: []string{"valid_time", "lat", "lon"}, Shape: []int64{2, 3, 5}, Values: ramp[int32](30)},
	)...))
	for csv, want := range map[string]string{
		"name,lat,lon\na,49,1":                "",
		"lat\n49":                             "",
		"valid_time\n2000-01-02":              "",
		"valid_time,lat,lon\n2000-01-02,49,1": "",
		"Y,X,valid_time\n49,1,2000-01-02":     `locates lon, so each point has all of it; if one of "Y, X"`,
		"lat,NS,lon,EW\n49,N,1,W":             `"EW" seems to hold the hemisphere of "lon"`,
		"lat,NS,lon,EW\n49,N,-1,W":            "",
		"lat,NS,lon,side\n49,N,1,left":        "",
		"north,lon\n49,1":                     "locates lat",
		"date,lat,lon\n2000-01-02,49,1":       `locates valid_time, so each point has all of it; if one of "date"`,
	} {
		wantDoubt(t, ds, atPoints(csv, "w", ""), want)
	}
	q := atPoints("date,lat,lon\n2000-01-02,49,1", "w", "")
	q.PointColumns = map[string]string{"lat": "lat"}
	wantDoubt(t, ds, q, "")
	wantDoubt(t, open(t, storeOf(t, patch()[2])), atPoints("lat,lon\n1,1", "v", ""), "taken as positions")
}

func TestIdsThatAreOneNumber(t *testing.T) {
	ds := open(t, storeOf(t, patch()...))
	const plots = "plot,lat,lon\n1.1,49,1\n1.10,49.0,0\n1.2,50,0"
	wantDoubt(t, ds, atPoints(plots, "point.plot, count(v)", ""), `"1.1" and "1.10"`)
	wantDoubt(t, ds, atPoints(plots, "point, point.plot, count(v)", ""), "")
	wantDoubt(t, ds, atPoints(plots, "point.lat, count(v)", ""), "")
	wantDoubt(t, ds, atPoints(plots, "point.plot, v", ""), "")
}

func TestAnArrayOnAStaggeredGrid(t *testing.T) {
	arrays := tilted()
	for i, name := range []string{"u_lat", "u_lon", "u"} {
		arrays = append(arrays, arrays[i])
		arrays[3+i].Name = name
	}
	arrays[2].Attrs, arrays[5].Attrs = map[string]any{"coordinates": "nav_lon nav_lat"}, map[string]any{"coordinates": "u_lon u_lat"}
	ds := open(t, storeOf(t, arrays...))
	wantDoubt(t, ds, atPoints("lat,lon\n1,1", "u", ""), "")
	wantDoubt(t, ds, atPoints("lat,lon\n1,1", "v, u", ""), "u lies at u_lat")
	wantDoubt(t, ds, inRegions("u, v", "", box("all", 0, 0, 5, 5)), "v lies at nav_lat")
}

func TestAnEdgeThatGoesTheLongWay(t *testing.T) {
	ds := open(t, storeOf(t, patch()...))
	for east, want := range map[float64]string{-170: "antimeridian", 190: "", -180: ""} {
		wantDoubt(t, ds, inRegions("v", "", places.Region{Geometry: orb.Ring{{170, 0}, {east, 0}, {east, 60}, {170, 60}}}), want)
	}
}

func TestALongitudeThatRepeatsItsFirstValue(t *testing.T) {
	arrays := patch()
	arrays[1].Values = []float64{0, 90, 180, 270, 360}
	wantDoubt(t, open(t, storeOf(t, arrays...)), inRegions("v", "", box("seam", -10, 48, 10, 51)), "twice")
}

func TestAxesInOtherUnits(t *testing.T) {
	in := func(units string) *reader.Dataset {
		return open(t, storeOf(t, along("z", "z", []float64{1, 2}, "units", units), along("v", "z", ramp[int32](2))))
	}
	wantDoubt(t, in("km").With("o", in("m")), query("v, o.v", ""), `z is in "km" and o.z in "m"`)
	wantDoubt(t, in("degrees_north").With("o", in("degree_N")), query("v, o.v", ""), "")
}

func TestBoundsThatAreNotSavedOrNotThere(t *testing.T) {
	arrays := patch(zarrtest.Array{Name: "edges", Dims: []string{"lat", "two"}, Shape: []int64{3, 2}, Values: []float64{53.5, 49.5, 49.5, 48.5, 48.5, 48}})
	arrays[1].Attrs["bounds"], arrays[3].Attrs = "edges", map[string]any{"coordinates": "height lat", "cell_methods": "area: point"}
	ds, path := open(t, storeOf(t, arrays...)), t.TempDir()+"/copy.zarr"
	if saved := must(ds.Save(t.Context(), query("v", ""), path, reader.SaveOptions{})); !strings.Contains(fmt.Sprint(saved.Warnings), "edges, the bounds of lat") {
		t.Error(saved.Warnings)
	}
	columns := collect(t, openPath(t, path), query("lat, v", "")).Columns
	if lat, v := columns[0].Attrs, columns[1].Attrs; lat["bounds"] != "" || v["coordinates"] != "lat" || v["cell_methods"] == "" {
		t.Error(lat, v)
	}
	must(ds.Save(t.Context(), query("lon, mean(v) AS v", ""), path, reader.SaveOptions{Overwrite: true}))
	if v := collect(t, openPath(t, path), query("v", "")).Columns[0].Attrs; v["coordinates"]+v["cell_methods"] != "" {
		t.Error(v)
	}

	q := inRegions("v", "", box("north", -0.5, 49, 0.5, 50))
	q.Cover = true
	wantDoubt(t, ds, q, "")
	wantDoubt(t, open(t, storeOf(t, arrays[1:]...)), q, "lacks edges")
}

func TestIndexesOfAStoreThatRunsBackwards(t *testing.T) {
	labels, values := ramp[int64](40), make([]int32, 40)
	for i := range values {
		values[i] = int32(i / 3 % 4)
	}
	ds := open(t, storeOf(t, along("x", "x", slices.Clone(labels)), along("v", "x", values)))
	slices.Reverse(labels)
	other := storeOf(t, along("x", "x", labels), along("v", "x", values))
	for _, kind := range []pageindex.Kind{pageindex.Chunks, pageindex.Values, pageindex.Tiles, pageindex.Bitmap} {
		indexed := open(t, other, reader.WithIndex(t.TempDir()))
		must(indexed.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"v"}, Kind: kind, PageSize: 2}))
		wantRows(t, ds.With("o", indexed), reader.Query{From: "v", Select: []string{"x"}, Where: query("", "o.v = 3").Where}, "4; 5; 6; 16; 17; 18; 28; 29; 30")
	}
}
