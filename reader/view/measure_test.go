package view

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot/vg"

	"github.com/zarrq/zarrq/reader"
)

func measureOf(t *testing.T, name string, values any, attrs map[string]string) *measure {
	t.Helper()
	m, err := newMeasure(&reader.Column{Name: name, Values: values, Attrs: attrs})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAxisLabels(t *testing.T) {
	start := time.Date(1969, 12, 31, 22, 30, 0, 0, time.UTC)
	in := func(calendar string) map[string]string { return map[string]string{"calendar": calendar} }
	for _, c := range []struct {
		values any
		attrs  map[string]string
		want   string
	}{
		{[]float64{-0.25, 0.25}, map[string]string{"units": "K"}, "v [K]: -0.2 0 0.2"},
		{[]float64{1e-9, 3.1e-9}, nil, "v: 1e-09 2e-09 3e-09"},
		{[]int8{1, 2}, nil, "v: 1 2"},
		{[]int16{0, 359}, map[string]string{"units": "degrees_east"}, "v [degrees_east]: 0 90 180 270"},
		{[]string{"DJF", "JJA", "MAM", "SON"}, nil, "v: DJF MAM JJA SON"},
		{[]string{"東"}, nil, `v: \u6771`},
		{[]time.Duration{0, 12 * time.Hour}, nil, "v [hours]: 0 5 10"},
		{[]time.Time{start, start.Add(3 * time.Hour)}, nil, "v: 1969-12-31 23:00 1970-01-01 00:00 1970-01-01 01:00"},
		{[]time.Time{start, start.AddDate(0, 7, 0)}, nil, "v: 1970-01 1970-03 1970-05 1970-07"},
		{[]time.Time{start, start.AddDate(600, 0, 0)}, nil, "v: 2000 2200 2400"},
		{[]time.Time{start, start.Add(4 * time.Microsecond)}, nil, "v [s after 1969-12-31T22:30:00]: 0 1e-06 2e-06 3e-06 4e-06"},
		{[]string{"2000-02-28T12:00:00.500000", "2000-03-01T12:00:00"}, in("360_day"), "v [360_day calendar]: 2000-02-29 2000-02-30 2000-03-01"},
		{[]string{"-0002-06-01T00:00:00", "0002-06-01T00:00:00"}, in("julian"), "v [julian calendar]: -0001 0001 0002"},
		{[]string{"soon", "later"}, in("360_day"), "v: soon later"},
	} {
		m := measureOf(t, "v", c.values, c.attrs)
		got := m.label() + ":"
		for _, tick := range m.ticker(4).Ticks(m.extent()) {
			got += " " + tick.Label
		}
		if got = strings.Join(strings.Fields(got), " "); got != c.want {
			t.Errorf("%v: got %q, want %q", c.values, got, c.want)
		}
	}
}

func TestLongitudesJoinAcrossTheSeam(t *testing.T) {
	for _, c := range [][2][]float64{
		{{0, 10, 340, 350}, {0, 10, -20, -10}},
		{{-180, -170, 170}, {180, 190, 170}},
		{{0, 90, 180, 270}, {0, 90, 180, 270}},
		{{0, 10, 100, 110}, {0, 10, 100, 110}},
	} {
		m := measureOf(t, "lon", c[0], nil)
		if m.joinAcrossSeam(); !slices.Equal(m.values, c[1]) {
			t.Errorf("%v become %v, want %v", c[0], m.values, c[1])
		}
	}
}

func TestCellsMeetExceptAcrossAHole(t *testing.T) {
	for _, c := range []struct {
		keys []int16
		want [][2]float64
	}{
		{[]int16{0, 2, 20, 22}, [][2]float64{{-1, 1}, {1, 3}, {19, 21}, {21, 23}}},
		{[]int16{1000, 850, 500}, [][2]float64{{325, 675}, {675, 925}, {925, 1075}}},
	} {
		if got := newBands(measureOf(t, "k", c.keys, nil)).edges; !slices.Equal(got, c.want) {
			t.Errorf("%v cover %v, want %v", c.keys, got, c.want)
		}
	}
}

func TestALoneCellOfAMapIsNoWiderThanTheOthers(t *testing.T) {
	if got := newBands(measureOf(t, "lat", []int8{-15, -9, -7, -5}, nil)).edges[0]; got != [2]float64{-16, -14} {
		t.Errorf("it covers %v", got)
	}
}

func TestALongLineKeepsItsSpikes(t *testing.T) {
	var run []vg.Point
	for i := range 10_000 {
		run = extend(run, vg.Point{X: vg.Length(i) / 1000, Y: map[int]vg.Length{1234: 9, 1567: -9}[i]})
	}
	has := func(y vg.Length) bool {
		return slices.ContainsFunc(run, func(p vg.Point) bool { return p.Y == y && int(p.X) == 1 })
	}
	if len(run) > 40 || !has(9) || !has(-9) {
		t.Errorf("ten pixels hold %v", run)
	}
}

func TestAnAnomalyIsCentredOnZero(t *testing.T) {
	for _, c := range []struct {
		name, formula  string
		lo, hi, wantLo float64
	}{
		{"sst_anomaly", "", 1, 4, -4},
		{"d", "t2m - clim.normal", -0.1, 4, -4},
		{"t2m - shift(t2m, time, 1)", "", -0.1, 4, -4},
		{"regr_slope(t, year(time))", "", -0.1, 4, -4},
		{"u", "", -3, 4, -4},
		{"celsius", "t2m - 273.15", -2, 30, -2},
		{"range", "max(t) - min(t)", 1, 4, 1},
		{"sea-ice", "", -0.1, 4, -0.1},
	} {
		m := measureOf(t, c.name, []float64{c.lo, c.hi}, nil)
		m.formula = c.formula
		if s, err := new(config).colourScale(m); err != nil || s.lo != c.wantLo || s.hi != c.hi {
			t.Errorf("%s: the scale runs from %v to %v, %v", c.name, s.lo, s.hi, err)
		}
	}
}

func TestALongLabelKeepsItsUnits(t *testing.T) {
	style, long := newPlot().X.Label.TextStyle, strings.Repeat("temperature ", 9)
	for _, c := range []struct{ name, units, start, end string }{{"t", "K", "t [K]", "t [K]"}, {long, "K", "temp", "… [K]"}, {"t", long, "t [temp", "…"}} {
		got := fitLabel(&measure{name: c.name, units: c.units}, style, 100)
		if !strings.HasPrefix(got, c.start) || !strings.HasSuffix(got, c.end) || style.Width(got) > 100 {
			t.Errorf("%q in %q is labelled %q", c.name, c.units, got)
		}
	}
}
