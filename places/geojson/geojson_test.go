package geojson_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/places/geojson"
)

func ExampleRegions() {
	basins, err := geojson.Regions([]byte(`{"type": "Feature", "properties": {"name": "Seine"},
		"geometry": {"type": "Polygon", "coordinates": [[[0, 47], [5, 47], [2, 50], [0, 47]]]}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(basins.Len(), basins.Region(0).Properties)
	// Output: 1 map[name:Seine]
}

const (
	triangle = `{"type":"Polygon","coordinates":[[[0,0,9],[1,0,9],[1,1,9],[0,0,9]]]}`
	feature  = `{"type":"Feature","properties":null,"geometry":` + triangle + `}`
	sites    = `{"type":"FeatureCollection","features":[
		{"type":"Feature","id":9007199254740993,"properties":{"lat":"x"},"geometry":{"type":"Point","coordinates":[2.35,48.85]}},
		{"type":"Feature","geometry":null}]}`
)

func TestFormsOfOneRegion(t *testing.T) {
	for _, text := range []string{
		triangle, feature, "\ufeff" + feature + "\r\n",
		`{"type":"FeatureCollection","crs":{"properties":{"name":"urn:ogc:def:crs:OGC:1.3:CRS84"}},"features":[` + feature + `]}`,
		`{"type":"GeometryCollection","geometries":[null,{"type":"Polygon","coordinates":[]},` + triangle + `]}`,
	} {
		r, err := geojson.Regions([]byte(text))
		if got := fmt.Sprint(r.Len(), r.Region(0).Geometry); got != "1 [[[[0 0] [1 0] [1 1] [0 0]]]]" {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	if r, err := geojson.Regions([]byte(feature + "\n" + feature)); r.Len() != 2 {
		t.Errorf("a feature on each line gives %d regions, %v", r.Len(), err)
	}
}

func TestPoints(t *testing.T) {
	p, err := geojson.Points([]byte(sites))
	want := "map[id:9007199254740993 lat:48.85 lon:2.35 properties.lat:x] map[id:<nil> lat:<nil> lon:<nil> properties.lat:<nil>]"
	if got := fmt.Sprint(p.Row(0), p.Row(1)); got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := geojson.Points([]byte(feature)); err == nil || !strings.Contains(err.Error(), "feature 0 is a Polygon") {
		t.Error(err)
	}
}

func TestErrors(t *testing.T) {
	for text, naming := range map[string]string{
		"":                    "empty",
		"{\n\n'type'":         "line 3: not JSON",
		feature + "\n\n{,}":   "line 3: not JSON",
		"{\n\"type\":":        "line 2: the file ends",
		"\n[1]":               "line 2: not GeoJSON",
		"{\n\"\xfc\":1}":      "line 2 is not UTF-8",
		`{"type":"Topology"}`: `"Topology"`,
		`{"type":"Polygon"}`:  "coordinates",
		sites:                 "region 0 is a Point",
		`{"crs":{"properties":{"name":"EPSG:3857"}}}`:                 "degrees",
		`{"type":"FeatureCollection","features":[null]}`:              "feature 0 is null",
		`{"type":"Polygon","coordinates":[[[0,0],[1],[1,1]]]}`:        "two numbers",
		`{"type":"Polygon","coordinates":[[[0,0],[1,null],[1,1]]]}`:   "two numbers",
		`{"type":"Polygon","coordinates":[[0,0],[1,0],[1,1]]}`:        "nested",
		`{"type":"Polygon","coordinates":[[[0,0],[1,0],[35,139.7]]]}`: "in that order",
	} {
		if _, err := geojson.Regions([]byte(text)); err == nil || !strings.Contains(err.Error(), naming) {
			t.Errorf("%q: got %v, want an error with %q", text, err, naming)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(feature))
	f.Add([]byte(sites))
	f.Fuzz(func(t *testing.T, data []byte) {
		regions, regionsErr := geojson.Regions(data)
		points, pointsErr := geojson.Points(data)
		if regions.IsZero() != (regionsErr != nil) || points.IsZero() != (pointsErr != nil) {
			t.Error("there is both a result and an error, or neither")
		}
	})
}
