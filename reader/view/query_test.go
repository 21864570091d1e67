package view_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/places/geojson"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
)

// fill returns f of each position in a grid, in C order.
func fill(rows, columns int, f func(i, j float64) float64) []float64 {
	values := make([]float64, rows*columns)
	for n := range values {
		values[n] = f(float64(n/columns), float64(n%columns))
	}
	return values
}

// grids has a regular grid, one that is turned by 45 degrees about the date line, and an image.
func grids(t *testing.T) *reader.Dataset {
	yx, side := []string{"j", "i"}, []int64{20, 20}
	store := memstore.New()
	zarrtest.Write(t, store,
		zarrtest.Array{Name: "time", Dims: []string{"time"}, Values: count(72), Attrs: map[string]any{"units": "hours since 2020-01-15"}},
		zarrtest.Array{Name: "lat", Dims: []string{"lat"}, Values: []float32{10, 20, 30}},
		zarrtest.Array{Name: "lon", Dims: []string{"lon"}, Values: []float32{0, 10, 20, 30}},
		zarrtest.Array{Name: "t2m", Dims: []string{"time", "lat", "lon"}, Shape: []int64{72, 3, 4}, Values: fill(72, 12, func(i, j float64) float64 { return math.Sin(i) + j })},
		zarrtest.Array{Name: "north", Dims: yx, Shape: side, Values: fill(20, 20, func(i, j float64) float64 { return i + j }), Attrs: map[string]any{"units": "degrees_north"}},
		zarrtest.Array{Name: "east", Dims: yx, Shape: side, Values: fill(20, 20, func(i, j float64) float64 { return math.Remainder(180+j-i, 360) }), Attrs: map[string]any{"units": "degrees_east"}},
		zarrtest.Array{Name: "sst", Dims: yx, Shape: side, Values: fill(20, 20, func(i, j float64) float64 { return math.Floor((i + j) / 20) })},
		zarrtest.Array{Name: "cells", Dims: []string{"y", "x"}, Shape: []int64{20, 10}, Values: fill(20, 10, func(i, _ float64) float64 { return math.Floor(i / 10) })},
	)
	ds := must(reader.OpenStore(t.Context(), store))
	t.Cleanup(func() { _ = ds.Close() })
	return ds
}

func ask(selected, where string) reader.Query {
	q := reader.Query{Select: []string{selected}}
	if where != "" {
		q.Where = must(filter.Parse(where))
	}
	return q
}

func TestWhatAQueryBecomes(t *testing.T) {
	ds := grids(t)
	const day, place = "time = '2020-01-15'", "lat = 10 AND lon = 20"
	for _, c := range [][3]string{
		{"t2m", day, "t2m, time = 2020-01-15: heat map over lat and lon"},
		{"t2m, lon, lat", day, "t2m, time = 2020-01-15: heat map over lat and lon"},
		{"lat, t2m - 273.15 AS c", day, "c, time = 2020-01-15: heat map over lat and lon"},
		{"t2m", place, "t2m, lat = 10, lon = 20: line plot along time"},
		{"t2m, t2m * 2 AS twice", place, "t2m, twice, lat = 10, lon = 20: line plot along time"},
		{"time AS t, t2m", place, "t2m, lat = 10, lon = 20: line plot along t"},
		{"day(time) AS d, hour(time) AS h, t2m", place, "t2m, lat = 10, lon = 20: line plot along h for each d"},
		{"t2m", "lon = 0", "t2m, lon = 0: line plot along time for each lat"},
		{"date_trunc('day', time) AS day, max(t2m) AS top", "", "top: line plot along day"},
		{"lon, date_trunc('hour', time) AS at, max(t2m) AS top", "", "top: line plot along at for each lon"},
		{"sst", "", "sst: map on north and east"},
		{"sst", "sst > 0", "sst: map on north and east"},
		{"east, north, sst", "", "sst: map on north and east"},
		{"north, east, mean(sst) AS m", "", "m: map on north and east"},
		{"j, i, sst", "", "sst: heat map over j and i"},
		{"cells", "", "cells: image over y and x"},
	} {
		p, err := view.PlotQuery(t.Context(), ds, ask(c[0], c[1]), small)
		if err != nil || p.String() != c[2] || len(p.Warnings()) > 0 || p.Stats().Rows == 0 {
			t.Errorf("%s where %s: got %v, %v; want %s", c[0], c[1], p, err, c[2])
		}
	}

	p := must(view.PlotQuery(t.Context(), ds, ask("t2m", ""), small))
	if w := p.Warnings(); len(w) != 1 || w[0].Code != view.WarnRowNumbers || !strings.Contains(w[0].Message, "time, lat, lon") {
		t.Errorf("three dimensions give %v, with %v", p, w)
	}
	sorted := ask("t2m", day)
	sorted.OrderBy = "t2m"
	if p := must(view.PlotQuery(t.Context(), ds, sorted, small)); p.String() != "t2m, time = 2020-01-15: line plot along row" || len(p.Warnings()) > 0 {
		t.Errorf("an order gives %v", p)
	}
	if _, err := view.PlotQuery(t.Context(), ds, ask("time, lat, lon, t2m", ""), small); !errors.Is(err, reader.ErrQuery) {
		t.Errorf("three keys give %v", err)
	}
}

func TestALineBreaksWhereTheFilterDropsRows(t *testing.T) {
	for where, joined := range map[string]bool{
		"index(time) % 24 = 0":                                true,
		"index(time) % 12 = 0 AND index(time) + t2m * 0 < 60": true,
		"index(time) NOT BETWEEN 26 AND 33":                   false,
		"index(time) < 10 OR index(time) > 61":                false,
		"index(time) % 24 = 0 AND day(time) + t2m * 0 != 16":  false,
	} {
		for _, selected := range []string{"t2m", "time AS t, t2m", "date_trunc('hour', time), max(t2m) AS t2m"} {
			if got := isBlueAt(must(view.PlotQuery(t.Context(), grids(t), ask(selected, "lat = 10 AND lon = 0 AND ("+where+")"), small)), 180); got != joined {
				t.Errorf("%s where %s: joined is %v", selected, where, got)
			}
		}
	}
}

func TestABlankPlotSaysWhy(t *testing.T) {
	p := must(view.PlotQuery(t.Context(), grids(t), ask("t2m / 0 AS v", "lat = 10 AND lon = 0"), small))
	if w := p.Warnings(); len(w) != 1 || w[0].Code != view.WarnNoValues {
		t.Errorf("got %v", w)
	}
}

func TestPointsAndRegions(t *testing.T) {
	features := func(geometries ...string) []byte {
		for i, g := range geometries {
			geometries[i] = fmt.Sprintf(`{"type": "Feature", "properties": {"name": "n%d"}, "geometry": %s}`, i, g)
		}
		return []byte(`{"type": "FeatureCollection", "features": [` + strings.Join(geometries, ",") + "]}")
	}
	sites, cells, means := ask("t2m", ""), ask("t2m", "time = '2020-01-15'"), ask("region.name, time, mean(t2m) AS m", "")
	sites.Points = must(geojson.Points(features(`{"type": "Point", "coordinates": [0, 10]}`, `{"type": "Point", "coordinates": [20, 30]}`)))
	cells.Regions = must(geojson.Regions(features(
		`{"type": "Polygon", "coordinates": [[[-5, 5], [15, 5], [15, 35], [-5, 35], [-5, 5]]]}`,
		`{"type": "Polygon", "coordinates": [[[15, 5], [25, 5], [25, 25], [15, 25], [15, 5]]]}`)))
	means.Regions = cells.Regions
	for want, q := range map[string]reader.Query{
		"t2m: line plot along time for each point.name":     sites,
		"t2m, time = 2020-01-15: heat map over lat and lon": cells,
		"m: line plot along time for each region.name":      means,
	} {
		if p, err := view.PlotQuery(t.Context(), grids(t), q, small); err != nil || p.String() != want {
			t.Errorf("got %v, %v; want %s", p, err, want)
		}
	}

	box := `{"type": "Polygon", "coordinates": [[[-5, 5], [15, 5], [15, 35], [-5, 35], [-5, 5]]]}`
	cells.Regions = must(geojson.Regions(features(box, box)))
	if _, err := view.PlotQuery(t.Context(), grids(t), cells, small); !errors.Is(err, reader.ErrQuery) || !strings.Contains(err.Error(), "regions overlap") {
		t.Errorf("regions that overlap give %v", err)
	}
}

// extentOf returns the box round the pixels of a shade, left of the colour bar, and their number.
func extentOf(img image.Image, name string) (box image.Rectangle, n int) {
	right := img.Bounds().Dx()
	// The bar is the last stretch of colour on the middle row.
	for y, inBar := img.Bounds().Dy()/2, false; ; right-- {
		c := color.RGBAModel.Convert(img.At(right-1, y)).(color.RGBA)
		if grey := c.R == c.G && c.G == c.B; !grey {
			inBar = true
		} else if inBar {
			break
		}
	}
	for y := range img.Bounds().Dy() {
		for x := range right - 2 {
			if shade(img, x, y) == name {
				box, n = box.Union(image.Rect(x, y, x+1, y+1)), n+1
			}
		}
	}
	return box, n
}

func TestAnImageHasSquarePixelsAndCountsRowsFromTheTop(t *testing.T) {
	for _, opts := range [][]view.Option{nil, {small}} {
		img := decode(must(view.PlotQuery(t.Context(), grids(t), ask("cells", ""), opts...)))
		first, _ := extentOf(img, "dark")
		last, _ := extentOf(img, "light")
		if first.Max.Y > last.Min.Y || first.Dx() < 50 || math.Abs(float64(first.Dx()-first.Dy())) > 3 {
			t.Errorf("rows 0 to 9 cover %v, and the others %v", first, last)
		}
	}
}

func TestCellsLieAtTheirLatitudeAndLongitude(t *testing.T) {
	img := decode(must(view.PlotQuery(t.Context(), grids(t), ask("sst", ""))))
	south, n := extentOf(img, "dark")
	north, _ := extentOf(img, "light")
	// Each half of the turned square is a triangle, in one piece across the date line and with no cracks.
	if share := float64(n) / float64(south.Dx()*south.Dy()); north.Min.Y >= south.Min.Y || share < 0.47 || share > 0.55 || south.Dx() < 600 {
		t.Errorf("the south fills %.2f of %v, and the north lies in %v", share, south, north)
	}
}

func TestALineForEachSite(t *testing.T) {
	const sites, steps = 3, 4
	var number, step []int64
	var name []string
	var lat, v []float64
	for n := range sites * steps {
		site := n % sites
		number, name, lat = append(number, int64(site)), append(name, fmt.Sprint("farm ", site)), append(lat, float64(50+site))
		step, v = append(step, int64(n/sites)), append(v, float64(site)+float64(n)/100)
	}
	point, named, at, value := column("point", number), column("point.name", name), column("step", step), column("v", v)
	for want, rows := range map[string]*reader.Table{
		"v: line plot along step for each point":       table(at, point, value),
		"v: line plot along step for each point.name":  table(point, named, column("lat", lat), column("lon", lat), at, value),
		"v: line plot along step for each region.name": table(column("region.name", name), at, value),
		"v, w: line plot along step for each farm":     table(column("farm", name), at, value, column("w", v)),
	} {
		p, err := view.Plot(rows, small)
		if err != nil || p.String() != want {
			t.Errorf("got %v, %v; want %s", p, err, want)
			continue
		}
		// Down the middle, each site's colour is met, the one with the greatest values first.
		img, order := decode(must(view.Plot(rows))), ""
		colours := map[color.RGBA]string{{0x00, 0x72, 0xb2, 0xff}: "0", {0xd5, 0x5e, 0x00, 0xff}: "1", {0x00, 0x9e, 0x73, 0xff}: "2"}
		for y := range img.Bounds().Dy() {
			for x := 300; x < 500; x++ {
				if site := colours[color.RGBAModel.Convert(img.At(x, y)).(color.RGBA)]; !strings.HasSuffix(order, site) {
					order += site
				}
			}
		}
		if strings.ReplaceAll(order, "210", "") != "" || order == "" {
			t.Errorf("%s: from the top, the lines are %s", want, order)
		}
	}

	many := table(column("point", fill(30, 2, func(i, _ float64) float64 { return i })), column("step", fill(30, 2, func(_, j float64) float64 { return j })), column("v", count(60)))
	if p := must(view.Plot(many, small)); p.String() != "v: heat map over point and step" {
		t.Errorf("30 sites give %v", p)
	}
	if p := must(view.Plot(table(column("lat", []int8{1, 5, 3}), column("lon", []int8{4, 2, 9}), column("v", count(3))), small)); p.String() != "v: map on lat and lon" {
		t.Errorf("scattered places give %v", p)
	}
}
