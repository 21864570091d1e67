package view_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
)

var small = view.WithSize(400, 300)

func decode(p *view.Picture) image.Image { return must(png.Decode(bytes.NewReader(p.PNG()))) }

// shade names a pixel of a heat map with one hue: dark, light, blank or other.
func shade(img image.Image, x, y int) string {
	switch c := color.RGBAModel.Convert(img.At(x, y)).(color.RGBA); {
	case c == color.RGBA{255, 255, 255, 255}:
		return "blank"
	case c.G < 20 && c.B > 60:
		return "dark"
	case c.G > 220 && c.B < 60:
		return "light"
	}
	return "other"
}

// quarters names the upper left, upper right, lower left and lower right of a small heat map.
func quarters(p *view.Picture) [4]string {
	img := decode(p)
	return [4]string{shade(img, 110, 80), shade(img, 260, 80), shade(img, 110, 210), shade(img, 260, 210)}
}

func TestHeatMapOrientation(t *testing.T) {
	nan := math.NaN()
	lat := func(values ...float32) *reader.Column { return column("j", values, "units", "degrees_north") }
	lon := func(values ...float32) *reader.Column { return column("i", values, "units", "degree_E") }
	want := [4]string{"light", "blank", "dark", "other"}
	for name, c := range map[string]struct {
		first, second *reader.Column
		values        []float64
	}{
		"ascending":       {lat(10, 20), lon(10, 20), []float64{1, 2, 3, nan}},
		"descending":      {lat(20, 10), lon(10, 20), []float64{3, nan, 1, 2}},
		"longitude first": {lon(10, 20), lat(10, 20), []float64{1, 3, 2, math.Inf(1)}},
		"depth":           {column("t", []int8{1, 2}), column("d", []int16{5, 50}, "positive", "down"), []float64{3, 1, nan, 2}},
	} {
		grid := &reader.Grid{Column: *column("v", c.values), Shape: []int{2, 2}, Axes: []*reader.Column{c.first, c.second}}
		if got := quarters(must(view.PlotGrid(grid, small))); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}

	// A table may come in any order, and lack rows.
	rows := table(lon(20, 10, 10), lat(10, 20, 10), column("v", []uint8{2, 3, 1}))
	if got := quarters(must(view.Plot(rows, small))); got != want {
		t.Errorf("table: got %v, want %v", got, want)
	}
	if got := quarters(must(view.Plot(rows, small, view.WithRange(2, 2.5)))); got != [4]string{"light", "blank", "dark", "dark"} {
		t.Errorf("with a range: got %v", got)
	}
}

// isBlueAt reports whether a column of pixels holds the blue of the first line.
func isBlueAt(p *view.Picture, x int) bool {
	img := decode(p)
	for y := range img.Bounds().Dy() {
		if r, _, b, _ := img.At(x, y).RGBA(); b > r+0x4000 {
			return true
		}
	}
	return false
}

func TestALineBreaksAtMissingValues(t *testing.T) {
	inked := func(missing []bool) bool {
		v := column("v", []int32{0, 1, 2, 3, 4})
		v.Missing = missing
		return isBlueAt(must(view.Plot(table(column("x", []int8{4, 0, 2, 1, 3}), v), small)), 200)
	}
	if !inked(nil) || inked([]bool{2: true, 4: false}) {
		t.Error("the line must cross the middle, unless the value there is missing")
	}
}

func TestNoLineJoinsCategories(t *testing.T) {
	for _, c := range []struct {
		key    *reader.Column
		joined bool
	}{
		{column("x", []int8{0, 1}), true},
		{column("point.depth", []int8{0, 1}), true},
		{column("season", []string{"DJF", "MAM"}), true},
		{column("point", []int8{0, 1}), false},
		{column("town", []string{"a", "b"}), false},
	} {
		if got := isBlueAt(must(view.Plot(table(c.key, column("v", []int32{3, 4})), small)), 200); got != c.joined {
			t.Errorf("%s: joined is %v", c.key.Name, got)
		}
	}
}

func TestWhatATableBecomes(t *testing.T) {
	day := func(d int) time.Time { return time.Date(2020, 1, d, 0, 0, 0, 0, time.UTC) }
	x, y := column("x", []int8{1, 2, 1, 2}), column("y", []int8{2, 2, 5, 5})
	label := column("label", []string{"a", "a", "b", "b"})
	v, w := column("v", []float32{1, 2, 3, 4}), column("w", []uint64{math.MaxUint64, 2, 2, 1}, "units", "m")
	times, once := column("t", []time.Time{day(1), day(2), day(3), day(4)}), column("on", []time.Time{day(1), day(1), day(1), day(1)})
	nothing := column("v", []float32{0, 0, 0, 0})
	nothing.Missing = []bool{true, true, true, true}
	for want, rows := range map[string]*reader.Table{
		"v: line plot along row":                    table(v),
		"v, w: line plot along t":                   table(times, label, v, w),
		"v, on = 2020-01-01: heat map over y and x": table(once, y, x, v),
		"v: heat map over y and x":                  table(x, y, nothing),
		"v: line plot along x for each label":       table(label, x, v),
		"v: line plot along t":                      table(times, nothing),
		"t: heat map over y and x":                  table(y, x, times),
		"b, a = 1: line plot along k":               table(column("a", []int8{1}), column("k", []int8{1}), column("b", []bool{true})),
		"far: line plot along lead":                 table(column("lead", []time.Duration{0, time.Hour}), column("far", []float64{-1e307, 1e307})),
		"near: line plot along x":                   table(column("x", []float64{1, math.Nextafter(1, 2)}), column("near", []float64{0, 5e-324})),
	} {
		p, err := view.Plot(rows, small)
		if err != nil || p.String() != want || decode(p).Bounds().Size() != image.Pt(400, 300) {
			t.Errorf("got %v, %v; want %s", p, err, want)
		}
	}

	for name, err := range map[string]error{
		"no columns":      second(view.Plot(table())),
		"no rows":         second(view.Plot(table(column("v", []int8{})))),
		"repeated key":    second(view.Plot(table(x, v))),
		"repeated pair":   second(view.Plot(table(x, x, v))),
		"two values":      second(view.Plot(table(y, x, v, w))),
		"complex":         second(view.Plot(table(column("c", []complex128{1, 2})))),
		"uneven columns":  second(view.Plot(table(v, column("short", []int8{1})))),
		"size":            second(view.Plot(table(v), view.WithSize(1e6, 300))),
		"range":           second(view.Plot(table(v), view.WithRange(1, math.NaN()))),
		"empty grid":      second(view.PlotGrid(&reader.Grid{})),
		"wrong axes":      second(view.PlotGrid(&reader.Grid{Column: *v, Axes: []*reader.Column{v, v}})),
		"tied axis":       second(view.PlotGrid(&reader.Grid{Column: *column("v", count(16)), Axes: []*reader.Column{x, v}})),
		"three dimension": second(view.PlotGrid(&reader.Grid{Column: *column("v", count(64)), Axes: []*reader.Column{v, v, v}})),
	} {
		if !errors.Is(err, reader.ErrQuery) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func second(_ *view.Picture, err error) error { return err }

func TestLabelsThatLeaveNoRoom(t *testing.T) {
	long := []string{"a rather long label", "another long label"}
	grid := &reader.Grid{Column: *column("v", append(long, long...)), Axes: []*reader.Column{column("y", long), column("x", long)}}
	if _, err := view.PlotGrid(grid, view.WithSize(200, 200)); !errors.Is(err, reader.ErrQuery) || !strings.Contains(err.Error(), "no room") {
		t.Errorf("got %v", err)
	}
	must(view.PlotGrid(grid))
}
