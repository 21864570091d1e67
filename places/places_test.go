package places_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/places"
)

type row = map[string]any

var noon = time.Date(2020, 1, 31, 12, 0, 0, 0, time.UTC)

// throughJSON returns what v comes back as.
func throughJSON[T any](t testing.TB, v T) (back T) {
	t.Helper()
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return back
}

func rowsOf(p places.Points) (rows []row) {
	for i := range p.Len() {
		rows = append(rows, p.Row(i))
	}
	return rows
}

func checkRows(t testing.TB, p places.Points, err error, want ...row) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []places.Points{p, throughJSON(t, p)} {
		if got := rowsOf(p); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
	}
}

func checkError(t *testing.T, err error, naming string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), naming) {
		t.Errorf("got the error %v, want one with %q", err, naming)
	}
}

func TestPointsFromSlices(t *testing.T) {
	floats := []float64{math.Inf(-1), math.NaN()}
	p, err := places.NewPoints(
		places.Column{Name: "f", Values: floats},
		places.Column{Name: "g", Values: []float32{0.1, 2}},
		places.Column{Name: "i", Values: []int{1 << 30, -1}},
		places.Column{Name: "u", Values: []uint64{math.MaxUint64, 0}},
		places.Column{Name: "b", Values: []bool{true, false}},
		places.Column{Name: "t", Values: []time.Time{noon.In(time.FixedZone("", 3600)).Add(1), {}}},
		places.Column{Name: "d", Values: []time.Duration{time.Hour, 0}},
		places.Column{Name: "a", Values: []any{nil, 2.5}},
	)
	floats[0] = 0
	checkRows(t, p, err,
		row{"f": math.Inf(-1), "g": float32(0.1), "i": int64(1 << 30), "u": uint64(math.MaxUint64), "b": true, "t": noon.Add(1), "d": time.Hour, "a": nil},
		row{"f": nil, "g": float32(2), "i": int64(-1), "u": uint64(0), "b": false, "t": nil, "d": time.Duration(0), "a": 2.5})

	one := places.Column{Name: "x", Values: []int{1}}
	for naming, columns := range map[string][]places.Column{
		"need a column": nil,
		"two columns":   {one, one},
		"has 0 values":  {one, {Name: "y", Values: []string{}}},
		"is a int":      {{Name: "y", Values: 1}},
		"is a <nil>":    {{Name: "y"}},
		"not UTF-8":     {{Name: "y", Values: []string{"\xff"}}},
	} {
		_, err := places.NewPoints(columns...)
		checkError(t, err, naming)
	}
}

func TestZeroDiffersFromEmpty(t *testing.T) {
	points, _ := places.NewPoints(places.Column{Name: "x", Values: []float64{}})
	regions, _ := places.NewRegions()
	if !throughJSON(t, places.Points{}).IsZero() || !throughJSON(t, places.Regions{}).IsZero() || throughJSON(t, points).IsZero() || throughJSON(t, regions).IsZero() {
		t.Error("zero and empty are confused")
	}
	if (places.Points{}).Row(0) != nil || (places.Points{}).Names() != nil || (places.Regions{}).Region(0).Geometry != nil {
		t.Error("a zero value has content")
	}
}

func TestPointsFromArrow(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "f", Type: arrow.PrimitiveTypes.Float32},
		{Name: "z", Type: &arrow.TimestampType{Unit: arrow.Second, TimeZone: "UTC"}},
		{Name: "day", Type: arrow.FixedWidthTypes.Date32},
		{Name: "dec", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}},
		{Name: "dict", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
		{Name: "list", Type: arrow.ListOf(arrow.PrimitiveTypes.Int8)},
		{Name: "b", Type: arrow.FixedWidthTypes.Boolean},
	}, nil)
	batch, _, err := array.RecordFromJSON(mem, schema, strings.NewReader(`[
		{"f": null, "z": null, "day": null, "dec": null, "dict": null, "list": null, "b": null},
		{"f": 1.5, "z": "2020-01-31T12:00:00Z", "day": "2020-01-31", "dec": "48.85", "dict": "a", "list": [1], "b": true}]`))
	if err != nil {
		t.Fatal(err)
	}
	last := batch.NewSlice(1, 2)
	p, err := places.PointsFromArrow(last, batch)
	last.Release()
	batch.Release()
	mem.AssertSize(t, 0)
	full := row{"f": float32(1.5), "z": noon, "day": noon.Add(-12 * time.Hour), "dec": 48.85, "dict": "a", "list": "[1]", "b": true}
	checkRows(t, p, err, full, row{"f": nil, "z": nil, "day": nil, "dec": nil, "dict": nil, "list": nil, "b": nil}, full)
}

func TestRegions(t *testing.T) {
	open := orb.Ring{{0, 0}, {1, 0}, {1, 1}}
	r, err := places.NewRegions(
		places.Region{Geometry: open, Properties: row{"n": 1, "x": 1, "mixed": "<a>"}},
		places.Region{Properties: row{"x": 0.5, "mixed": []string{"<b>"}}})
	if err != nil {
		t.Fatal(err)
	}
	open[0][0] = 9
	want := []places.Region{
		{Geometry: orb.MultiPolygon{{{{0, 0}, {1, 0}, {1, 1}, {0, 0}}}}, Properties: row{"n": int64(1), "x": 1.0, "mixed": "<a>"}},
		{Geometry: orb.MultiPolygon{}, Properties: row{"n": nil, "x": 0.5, "mixed": `["<b>"]`}},
	}
	for _, r := range []places.Regions{r, throughJSON(t, r)} {
		if got := []places.Region{r.Region(0), r.Region(1)}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	for naming, g := range map[string]orb.Geometry{
		`"A" is a Point`:    orb.Point{},
		"fewer than three":  orb.Polygon{{{0, 0}, {1, 1}}},
		"cannot be degrees": orb.Bound{Max: orb.Point{4e5, 5e6}},
		"NaN":               orb.Ring{{0, 0}, {1, 0}, {1, math.NaN()}},
	} {
		_, err := places.NewRegions(places.Region{Geometry: g, Properties: row{"NAME": "A"}})
		checkError(t, err, naming)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"rows":1,"columns":[{"name":"a","type":"csv","values":["1,5"]},{"name":"b","type":"float32","values":["+Inf"]}],"lines":[2]}`)
	f.Add(`{"shapes":[[[[[0,0],[1,0],[1,1]]]]],"properties":{"rows":1,"columns":[{"name":"t","type":"timestamp[s]","values":[null]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var p places.Points
		if json.Unmarshal([]byte(text), &p) == nil && len(p.Names()) > 0 {
			checkRows(t, p, nil, rowsOf(p)...)
		}
		var r places.Regions
		if json.Unmarshal([]byte(text), &r) == nil && !reflect.DeepEqual(throughJSON(t, r).Region(0), r.Region(0)) {
			t.Error("the first region has changed")
		}
	})
}
