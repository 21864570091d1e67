package main

import (
	"os"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

// writePatch makes a store of two rows of three cells, and the given files beside it.
func writePatch(t *testing.T, files map[string]string) {
	t.Helper()
	writeStore(t,
		zarrtest.Array{Name: "lat", Dims: []string{"lat"}, Values: []float64{50, 49}},
		zarrtest.Array{Name: "lon", Dims: []string{"lon"}, Values: []float64{0, 1, 2}},
		zarrtest.Array{Name: "v", Dims: []string{"lat", "lon"}, Shape: []int64{2, 3}, Chunks: []int64{1, 2}, Values: []int32{0, 1, 2, 3, 4, 5}},
	)
	for name, text := range files {
		check(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestPointsComeFromEveryKindOfFile(t *testing.T) {
	writePatch(t, map[string]string{
		"p.csv": "id;Y;X\r\n007;49,1;2\r\n=1+1;50;0,9\r\n",
		"p.geojson": `{"type": "Feature", "properties": {"id": "007"}, "geometry": {"type": "Point", "coordinates": [2, 49.1]}}
			{"type": "Feature", "properties": {"id": "=1+1"}, "geometry": {"type": "Point", "coordinates": [0.9, 50]}}`,
	})
	asked := []string{"query", "s.zarr", "--select", "point.id, v", "--order-by", "point", "--format", "csv", "--points"}
	const want = "point.id,v\n007,5\n'=1+1,1\n"
	if got := succeed(t, append(asked, "p.csv", "--point-columns", "lat=Y, lon=X")...); got != want {
		t.Errorf("CSV gives %q", got)
	}
	for _, name := range []string{"p.geojson", "p.parquet", "p.arrow", "p.feather"} {
		if name != "p.geojson" {
			succeed(t, "query", "s.zarr", "--points", "p.geojson", "--select", "point.id AS id, lat, lon", "--order-by", "point", "--output", name)
		}
		if got := succeed(t, append(asked, name)...); got != want {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestRegionsAndTheirNamesOnATerminal(t *testing.T) {
	writePatch(t, map[string]string{"r.geojson": `{"type": "Feature", "properties": {"name": "a\u001b[2J"},
		"geometry": {"type": "Polygon", "coordinates": [[[1, 49.25], [1.25, 49.25], [1.25, 49.5], [1, 49.5], [1, 49.25]]]}}`})
	r := call(t, "query", "s.zarr", "--regions", "r.geojson", "--select", "region.name, sum(v)")
	if r.code != cli.ExitOK || !strings.Contains(r.err, "--cover") || strings.Contains(r.err, "\x1b") {
		t.Errorf("%+v", r)
	}
	out := succeed(t, "query", "s.zarr", "--regions", "r.geojson", "--cover", "--select", "region.name, sum(v * cover)")
	if !strings.Contains(out, "0.25") || strings.Contains(out, "\x1b") {
		t.Errorf("%q", out)
	}
	if out := succeed(t, "explain", "s.zarr", "--regions", "r.geojson", "--cover"); !strings.Contains(out, "1 along lat, lon, with 1 cell") {
		t.Error(out)
	}
}

func TestBadPlacesAreErrorsOfUsage(t *testing.T) {
	const clean = "lat,lon\n49,1\n"
	writePatch(t, map[string]string{"p.csv": clean, "bad.csv": clean + "north,2\n", "cut.parquet": "PAR1 and no more", "cut.arrow": "\xff\xff\xff\xff\x08\x00\x00\x00garbage!"})
	for naming, args := range map[string][]string{
		"line 3":            {"--points", "bad.csv"},
		"none.csv":          {"--points", "none.csv"},
		"cut.parquet":       {"--points", "cut.parquet"},
		"cut.arrow":         {"--points", "cut.arrow"},
		"p.csv: ":           {"--regions", "p.csv"},
		"NAME=COLUMN":       {"--points", "p.csv", "--point-columns", "Y"},
		"apply to --points": {"--method", "linear"},
		"--regions":         {"--points", "p.csv", "--cover"},
		"would be replaced": {"--points", "p.csv", "--output", "./p.csv"},
	} {
		if r := call(t, append([]string{"query", "s.zarr"}, args...)...); r.code != cli.ExitUsage || !strings.Contains(r.err, naming) {
			t.Errorf("%q: %+v", args, r)
		}
	}
	if got := string(must(os.ReadFile("p.csv"))); got != clean {
		t.Errorf("the points are now %q", got)
	}
}
