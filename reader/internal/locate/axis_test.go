package locate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/place"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func axisOf(values any) *coords.Axis { return must(coords.NewAxis(values, nil)) }

func dimOf(name string, values any) expr.Column {
	dim := expr.Column{Name: name, Type: must(place.FromSlice(name, values)).Type, Axis: axisOf(values)}
	if name == "lon" {
		dim.Units = "degrees_east"
	}
	return dim
}

func tableOf(slices ...any) *place.Table {
	var columns []place.Column
	for i, values := range slices {
		columns = append(columns, must(place.FromSlice(fmt.Sprint("c", i), values)))
	}
	return must(place.NewTable(columns[0].Values.Len, columns))
}

func csvOf(text string) *place.Table { return must(place.ReadCSV(strings.NewReader(text))) }

func onAxis(t *place.Table, dim expr.Column, method Method) (*Positions, error) {
	return OnAxis(t, Pair{Target{Name: dim.Name, Units: dim.Units}, &t.Columns[0]}, dim, method)
}

func steps(first, step float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = first + float64(i)*step
	}
	return values
}

func narrow(values []float64) (out []float32) {
	for _, v := range values {
		out = append(out, float32(v))
	}
	return out
}

func TestOnAxis(t *testing.T) {
	const day = 86400
	days := expr.Column{Name: "time", Type: &arrow.TimestampType{Unit: arrow.Second}, Calendar: "360_day", Axis: axisOf([]int64{58 * day, 59 * day, 60 * day, 90 * day})}
	nanos := expr.Column{Name: "time", Type: &arrow.TimestampType{Unit: arrow.Nanosecond}, Axis: axisOf([]int64{1.6e18, 1.6e18 + 4})}
	leads := expr.Column{Name: "lead", Type: arrow.FixedWidthTypes.Duration_s, Axis: axisOf([]int64{0, 3600, 7200})}
	hours := dimOf("lead", []int32{0, 6, 12})
	hours.Units = "hours"
	lat, global := dimOf("lat", []float64{50, 49, 48}), dimOf("lon", steps(0, 90, 4))
	for i, c := range []struct {
		dim    expr.Column
		points *place.Table
		method Method
		want   string
	}{
		{lat, tableOf([]float64{50.5, 50.51, 47.5, 47.4, 48.5, math.NaN(), math.Inf(1)}), Nearest, "[0 -1 2 -1 1 -1 -1]"},
		{lat, tableOf([]float64{50.1, 50, 48.25}), Linear, "[-1 0 2] [-1 0 1] [0 0 0.25]"},
		{lat, csvOf("Y;n\n49,000 N;a\n;b\nNA;c\n49.1;d"), Exact, "[1 -1 -1 -1]"},
		{global, tableOf([]float64{-44, 315, -46, 720, -999}), Nearest, "[0 3 3 0 -1]"},
		{global, tableOf([]float64{-22.5, 360}), Linear, "[3 0] [0 0] [0.75 0]"},
		{dimOf("lon", []int16{0, 10, 350}), tableOf([]float64{-15, -16, 15, 16, 180, 3}), Nearest, "[2 -1 1 -1 -1 0]"},
		{dimOf("lon", []float64{0, 10, 350}), tableOf([]float64{-5, 180, 11}), Linear, "[2 -1 -1] [0 -1 -1] [0.5 0 0]"},
		{dimOf("lon", steps(0, 90, 5)), tableOf([]float64{1, 315}), Linear, "[4 3] [1 4] [0.011111111111111112 0.5]"},
		{dimOf("lon", []float32{2.1}), tableOf([]float64{2.1, 362.1, 2.2}), Nearest, "[0 0 -1]"},
		{dimOf("x", []float32{0.1, 0.2}), tableOf([]float64{0.1, 0.2}), Linear, "[0 1] [0 1] [0 0]"},
		{dimOf("x", []float64{0.1, 0.2}), tableOf([]float32{0.1}), Exact, "[0]"},
		{dimOf("x", []float64{3, math.NaN(), 1, math.Inf(1)}), tableOf([]int{0, 2, 4, 5}), Nearest, "[2 0 0 -1]"},
		{dimOf("x", []float64{}), tableOf([]int{0}), Nearest, "[-1]"},
		{dimOf("id", []int64{101, 179, 1<<53 + 1}), csvOf("id\n0179\n180\n9007199254740993\n9007199254740992"), Linear, "[1 -1 2 -1]"},
		{dimOf("name", []string{"7", "007", "NA"}), csvOf("name\n007\n7\n8\nNA"), Nearest, "[1 0 -1 2]"},
		{dimOf("name", []string{"7", "007"}), tableOf([]int{7}), Linear, "[0]"},
		{days, csvOf("time\n1970-02-30\n1970-02-29T12:00:00\n1970-03-14"), Nearest, "[1 1 2]"},
		{days, tableOf([]time.Time{time.Date(1970, 3, 16, 0, 0, 0, 0, time.UTC)}), Linear, "[2] [3] [0.5]"},
		{nanos, tableOf([]time.Time{time.Unix(1.6e9, 1)}), Linear, "[0] [1] [0.25]"},
		{leads, csvOf("lead\n90m\n1h"), Linear, "[1 1] [2 1] [0.5 0]"},
		{hours, tableOf([]time.Duration{5 * time.Hour}), Nearest, "[1]"},
		{hours, csvOf("lead\n12\n6h"), Exact, "[2 1]"},
	} {
		p, err := onAxis(c.points, c.dim, c.method)
		if err != nil {
			t.Errorf("case %d: %v", i, err)
			continue
		}
		got := fmt.Sprint(p.At)
		if p.Next != nil {
			got = fmt.Sprint(p.At, p.Next, p.Weight)
		}
		if got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
	if p := must(onAxis(tableOf([]int{2, 1}), dimOf("x", []float64{1, 2, 2, 2}), Nearest)); p.At[0] != 1 || p.Repeated != 1 {
		t.Errorf("a repeated value: got %+v", p)
	}
	for naming, c := range map[string]struct {
		dim    expr.Column
		points *place.Table
	}{
		`line 4, column "lat": "north" is not a latitude`: {lat, csvOf("lat\n49\n\nnorth")},
		"swapped":                   {lat, csvOf("lat\n2 E")},
		"a minus or a compass":      {global, csvOf("lon\n-2 W")},
		`"01/02/2020" is ambiguous`: {days, csvOf("time\n01/02/2020")},
		"is not an instant":         {days, csvOf("time\n43831")},
		"does not exist in the 360": {days, csvOf("time\n1970-01-31T00:00:00")},
		`"1,500" is ambiguous`:      {hours, csvOf("lead;n\n1,500;a")},
		"time holds times":          {days, tableOf([]int{1})},
		"is not a duration":         {leads, csvOf("lead\n6")},
	} {
		if _, err := onAxis(c.points, c.dim, Nearest); err == nil || !strings.Contains(err.Error(), naming) {
			t.Errorf("got %v, want an error with %q", err, naming)
		}
	}
}

// filtered returns the position that a filter leaves on a dimension, or None.
func filtered(dim expr.Column, where filter.Expr) int64 {
	bound := must(filter.Bind(where, func(string) (filter.Column, error) {
		return filter.Column{Name: dim.Name, Type: dim.Type, Units: dim.Units, Axis: dim.Axis}, nil
	}))
	set, _ := bound.Root.Term.Positions()
	return set.At(0)
}

func TestPointsAgreeWithFilters(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		step := []float64{0.1, 0.25, 0.3, 1, 7.5}[rng.IntN(5)]
		first, n, name := float64(rng.IntN(600)-300)/2, 2+rng.IntN(30), []string{"x", "lon"}[rng.IntN(2)]
		isGlobal := name == "lon" && rng.IntN(2) == 0
		if isGlobal {
			n = int(math.Round(360 / step))
		}
		values := steps(first, step, n)
		switch rng.IntN(3) {
		case 0:
			slices.Reverse(values)
		case 1:
			rng.Shuffle(n, func(i, j int) { values[i], values[j] = values[j], values[i] })
		}
		dim := dimOf(name, []any{values, narrow(values)}[rng.IntN(2)])
		points := make([]float64, 30)
		for i := range points {
			halves := rng.IntN(2*n - 1)
			if isGlobal && i < 8 {
				halves = 2*n - 1
			}
			v := first + float64(halves)*step/2 + []float64{0, 0, 0, 1e-6, -1e-5, 1e-11, step * (rng.Float64() - 0.5) * 0.9}[rng.IntN(7)]
			if name == "lon" && i%2 == 1 {
				v -= 360
			}
			points[i] = math.Round(v*1e12) / 1e12
		}
		nearest, equal := must(onAxis(tableOf(points), dim, Nearest)), must(onAxis(tableOf(points), dim, Exact))
		for i, v := range points {
			if want := filtered(dim, must(filter.Parse(fmt.Sprintf("nearest(%s, %v)", name, v)))); nearest.At[i] != want {
				t.Fatalf("nearest %v on %s of %s from %v by %v: got %d, want %d", v, name, dim.Type, first, step, nearest.At[i], want)
			}
			if isGlobal || name == "lon" && i%2 == 1 {
				continue
			}
			if want := filtered(dim, filter.Eq(name, v)); equal.At[i] != want {
				t.Fatalf("%v on %s of %s from %v by %v: got %d, want %d", v, name, dim.Type, first, step, equal.At[i], want)
			}
		}
	}
}

func TestMatch(t *testing.T) {
	when := Target{Name: "time", Units: "days since 2000-01-01"}
	plain := []Target{when, {Name: "Y", Units: "degrees_north"}, {Name: "longitude"}}
	yx := []string{"y", "x"}
	ocean := []Target{when, {Name: "y"}, {Name: "x"}, {Name: "sst", Dims: yx}, {Name: "nav_lat", Dims: yx, Units: "degrees_north"}, {Name: "nav_lon", Dims: yx, StandardName: "longitude"}}
	for _, c := range []struct {
		targets  []Target
		header   string
		explicit map[string]string
		want     string
	}{
		{plain, "id,LAT,lng,Time", nil, "time=Time Y=LAT longitude=lng"},
		{plain, "a,b,lat", map[string]string{"lat": "A", "lon": "b"}, "Y=a longitude=b"},
		{plain, "lat,latitude", nil, "could both be Y"},
		{plain, "a,b", nil, "expected one of time, Y, longitude"},
		{plain, "a,b", map[string]string{"depth": "a"}, `"depth" cannot locate`},
		{plain, "a,b", map[string]string{"lat": "c"}, "no column for lat"},
		{ocean, "lat,lon,sst", nil, "nav_lat=lat nav_lon=lon"},
		{ocean, "x,y", nil, "y=y x=x"},
		{ocean, "lat,time", nil, "need both"},
		{ocean, "lat,lon,x", nil, "locate x twice"},
		{ocean, "lat,lon,x", map[string]string{"lat": "lat", "lon": "lon"}, "nav_lat=lat nav_lon=lon"},
		{ocean, "lat,lon,x,y", map[string]string{"x": "x", "y": "y"}, "y=y x=x"},
		{ocean[:3], "lat,lon,time", nil, "the grid has none"},
	} {
		m, err := Match(csvOf(c.header), c.targets, c.explicit)
		if m.Lat != nil && m.Lon != nil {
			m.Axes = append(m.Axes, *m.Lat, *m.Lon)
		}
		var got []string
		for _, p := range m.Axes {
			got = append(got, p.Target.Name+"="+p.Column.Name)
		}
		if err == nil && strings.Join(got, " ") != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, %v; want %s", c.header, got, err, c.want)
		}
	}
	if lat, lon, err := FindDegrees(ocean); lat.Name != "nav_lat" || lon.Name != "nav_lon" || err != nil {
		t.Error(lat, lon, err)
	}
	if _, _, err := FindDegrees([]Target{{Name: "lat", Units: "m"}, {Name: "lon"}}); err == nil {
		t.Error("metres are taken for a latitude")
	}
}

func randomFloats(rng *rand.Rand, n int, from, to float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = from + rng.Float64()*(to-from)
	}
	return values
}

func BenchmarkMillionPoints(b *testing.B) {
	points := tableOf(randomFloats(rand.New(rand.NewPCG(1, 2)), 1e6, -90, 90))
	for _, dim := range []expr.Column{dimOf("lat", narrow(steps(90, -0.1, 1801))), dimOf("lon", narrow(steps(0, 0.25, 1440)))} {
		for method, name := range []string{Nearest: "nearest", Exact: "exact", Linear: "linear"} {
			b.Run(dim.Name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					must(onAxis(points, dim, Method(method)))
				}
			})
		}
	}
}
