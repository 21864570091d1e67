package bench

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// placesSize returns n, or a thousandth of it in a short run.
func placesSize(n int) int {
	if testing.Short() {
		return max(n/1000, 2)
	}
	return n
}

func placesStore(b *testing.B, arrays ...zarrtest.Array) *reader.Dataset {
	b.Helper()
	dir := b.TempDir()
	zarrtest.Write(b, zarrtest.Dir(b, dir), arrays...)
	store, err := zarr.OpenStore(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	return readerOpen(b, store)
}

func placesAxis(name, units string, n int, first, step float64) zarrtest.Array {
	values := make([]float64, n)
	for i := range values {
		values[i] = first + float64(i)*step
	}
	return zarrtest.Array{Name: name, Dims: []string{name}, Values: values, Attrs: map[string]any{"units": units}}
}

// placesGlobe returns a dataset of global maps at a quarter of a degree, along a dimension.
func placesGlobe(b *testing.B, along zarrtest.Array) *reader.Dataset {
	b.Helper()
	field := readerMaps(int64(len(along.Values.([]float64))))
	field.Dims = []string{along.Name, "lat", "lon"}
	return placesStore(b, field, along, placesAxis("lat", "degrees_north", 721, 90, -0.25), placesAxis("lon", "degrees_east", 1440, 0, 0.25))
}

// placesPoints returns random points with a column for each name, whose values lie between two ends.
func placesPoints(b *testing.B, n int, ends map[string][2]float64) places.Points {
	b.Helper()
	var columns []places.Column
	for name, e := range ends {
		rng, values := rand.New(rand.NewPCG(uint64(name[1]), 1)), make([]float64, n)
		for i := range values {
			values[i] = e[0] + rng.Float64()*(e[1]-e[0])
		}
		columns = append(columns, places.Column{Name: name, Values: values})
	}
	points, err := places.NewPoints(columns...)
	if err != nil {
		b.Fatal(err)
	}
	return points
}

// placesCountries returns 250 ragged polygons of 2,000 vertices each, which cover half of the globe.
func placesCountries(b *testing.B) places.Regions {
	b.Helper()
	rng, all := rand.New(rand.NewPCG(1, 2)), make([]places.Region, placesSize(250))
	for i := range all {
		ring := make(orb.Ring, 2000)
		for k := range ring {
			sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(len(ring)))
			radius := 0.8 + 0.1*math.Sin(float64(k)/40+float64(i)) + 0.02*rng.Float64()
			ring[k] = orb.Point{(float64(i%25)+0.5+cos*radius/2)*14.4 - 180, (float64(i/25)+0.5+sin*radius/2)*18 - 90}
		}
		all[i] = places.Region{Geometry: ring, Properties: map[string]any{"name": string(rune('一' + i))}}
	}
	regions, err := places.NewRegions(all...)
	if err != nil {
		b.Fatal(err)
	}
	return regions
}

// BenchmarkCombining times each query in turn with a plain scan of the same 240 maps. It reports how many scans
// the query costs, planning included, and the seconds that it takes beyond two scans.
func BenchmarkCombining(b *testing.B) {
	maps := placesSize(240)
	ds := placesGlobe(b, placesAxis("time", "days since 2000-01-01", maps, 0, 1.5))
	ds = ds.With("clim", placesGlobe(b, placesAxis("month", "1", placesSize(12), 1, 1)))
	globe := map[string][2]float64{"lat": {-90, 90}, "lon": {-180, 180}}
	sites, million, countries := placesPoints(b, 2000, globe), placesPoints(b, placesSize(1_000_000), globe), placesCountries(b)
	days := make([]time.Time, million.Len())
	lat, lon := make([]float64, len(days)), make([]float64, len(days))
	for i, rng := 0, rand.New(rand.NewPCG(3, 4)); i < len(days); i++ {
		days[i] = time.Date(2000, 1, 1, rng.IntN(36*(maps-1)), 0, 0, 0, time.UTC)
		lat[i], lon[i] = 180*rng.Float64()-90, 360*rng.Float64()
	}
	track, err := places.NewPoints(places.Column{Name: "time", Values: days}, places.Column{Name: "lat", Values: lat}, places.Column{Name: "lon", Values: lon})
	if err != nil {
		b.Fatal(err)
	}
	byMonth, err := filter.Parse("clim.month = month(time)")
	if err != nil {
		b.Fatal(err)
	}
	for _, job := range []struct {
		name, selected string
		q              reader.Query
	}{
		{"sites", "point, time, t2m", reader.Query{Points: sites}},
		{"sites-linear", "point, time, t2m", reader.Query{Points: sites, Method: reader.Linear}},
		{"million-track", "point, t2m", reader.Query{Points: track}},
		{"million-track-linear", "point, t2m", reader.Query{Points: track, Method: reader.Linear}},
		{"million-series", "point, t2m", reader.Query{Points: million}},
		{"polygons", "region.name, time, mean(t2m)", reader.Query{Regions: countries}},
		{"polygons-weighted", "region.name, time, mean(t2m, cos(radians(lat)))", reader.Query{Regions: countries}},
		{"polygons-cover", "region.name, time, mean(t2m, cover * cos(radians(lat)))", reader.Query{Regions: countries, Cover: true}},
		{"anomaly", "t2m - clim.t2m", reader.Query{On: byMonth}},
	} {
		b.Run(job.name, func(b *testing.B) {
			var scans time.Duration
			job.q.Select = []string{job.selected}
			for b.Loop() {
				b.StopTimer()
				start := time.Now()
				readerDrain(b, ds, readerQuery(b, "t2m", ""))
				scans += time.Since(start)
				b.StartTimer()
				readerDrain(b, ds, job.q)
			}
			b.ReportMetric(b.Elapsed().Seconds()/scans.Seconds(), "scans")
			b.ReportMetric(max(b.Elapsed()-2*scans, 0).Seconds()/float64(b.N), "s-beyond-2-scans")
		})
	}
}

// BenchmarkPointsOnAMesh locates 100,000 points on a 2-D grid of ten million cells, whose coordinates it reads and indexes each time.
func BenchmarkPointsOnAMesh(b *testing.B) {
	rows, columns := placesSize(2500), 4000
	lat, lon := make([]float32, rows*columns), make([]float32, rows*columns)
	for i := range lat {
		y, x := float64(i/columns)/float64(rows), float64(i%columns)/float64(columns)
		lat[i], lon[i] = float32(140*y-70+5*math.Sin(6*x)), float32(340*x-170+5*math.Sin(4*y))
	}
	array := func(name string, values []float32) zarrtest.Array {
		return zarrtest.Array{Name: name, Dims: []string{"y", "x"}, Shape: []int64{int64(rows), int64(columns)}, Chunks: []int64{500, 500}, Values: values, Codec: "blosc"}
	}
	q := reader.Query{Select: []string{"point, v"}, Points: placesPoints(b, placesSize(100_000), map[string][2]float64{"lat": {-90, 90}, "lon": {-180, 180}})}
	dir := b.TempDir()
	zarrtest.Write(b, zarrtest.Dir(b, dir), array("lat", lat), array("lon", lon), array("v", lat))
	store, err := zarr.OpenStore(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		readerDrain(b, readerOpen(b, store), q)
	}
}
