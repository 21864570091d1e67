package locate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/planar"
)

// star returns a ring round a centre whose vertices are between two distances from it.
func star(rng *rand.Rand, centre orb.Point, near, far float64, n int) (ring orb.Ring) {
	for i, r := range randomFloats(rng, n, near, far) {
		y, x := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		ring = append(ring, orb.Point{centre[0] + r*x, centre[1] + r*y})
	}
	if ring = append(ring, ring[0]); rng.IntN(2) == 0 {
		ring.Reverse()
	}
	return ring
}

func randomShape(rng *rand.Rand) (shape orb.MultiPolygon) {
	lon := rng.Float64()*400 - 200
	for range 1 + rng.IntN(2) {
		centre, size := orb.Point{lon, rng.Float64()*80 - 40}, []float64{2, 20, 45}[rng.IntN(3)]
		shape = append(shape, orb.Polygon{star(rng, centre, size/2, size, 8+rng.IntN(20)), star(rng, centre, size/9, size/3, 5)})
		lon += 100
	}
	return shape
}

func box(west, south, east, north float64) orb.MultiPolygon {
	return orb.MultiPolygon{orb.Bound{Min: orb.Point{west, south}, Max: orb.Point{east, north}}.ToPolygon()}
}

// shares returns the cells of runs, and checks their order.
func shares(t *testing.T, runs []Run) map[[2]int]float64 {
	cells := map[[2]int]float64{}
	for i, r := range runs {
		if r.Start >= r.End || i > 0 && (r.Row < runs[i-1].Row || r.Row == runs[i-1].Row && r.Start < runs[i-1].End) {
			t.Fatalf("out of order: %v", runs)
		}
		for c := r.Start; c < r.End; c++ {
			cells[[2]int{int(r.Row), int(c)}] = r.Cover
		}
	}
	return cells
}

func meshOf(lats, lons []float64) *Mesh {
	var lat, lon []float64
	for _, v := range lats {
		lat, lon = append(lat, slices.Repeat([]float64{v}, len(lons))...), append(lon, lons...)
	}
	t := tableOf(narrow(lat), narrow(lon))
	return must(NewMesh(t.Columns[0].Values, t.Columns[1].Values, len(lats), len(lons)))
}

func TestRegionsAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		lats, lons := steps(85, -10, 18), steps([]float64{0, -180, 5, 300}[rng.IntN(4)], 15, []int{24, 25, 9}[rng.IntN(3)])
		switch rng.IntN(3) {
		case 0:
			for i := range lons {
				lons[i] = wrap(lons[i])
			}
		case 1:
			rng.Shuffle(len(lons), func(i, j int) { lons[i], lons[j] = lons[j], lons[i] })
		}
		shapes := []orb.MultiPolygon{randomShape(rng)}
		covered, tangled, err := Cover(shapes, Extent{Axis: axisOf(lats)}, Extent{Axis: axisOf(lons)})
		if err != nil || tangled != nil {
			t.Fatal(err, tangled)
		}
		cover, centres := shares(t, covered[0]), shares(t, must(Centres(shapes, axisOf(lats), axisOf(lons)))[0])
		onMesh := shares(t, meshOf(lats, lons).Centres(shapes)[0])
		for r, lat := range lats {
			for c, lon := range lons {
				inside, share, cell := 0.0, 0.0, [2]int{r, c}
				for x := lon - 1080; x < 720; x += 360 {
					if planar.MultiPolygonContains(shapes[0], orb.Point{x, lat}) {
						inside = 1
					}
					share += planar.Area(clip.MultiPolygon(box(x-7.5, lat-5, x+7.5, lat+5).Bound(), shapes[0].Clone())) / 150
				}
				if centres[cell] != inside || onMesh[cell] != inside || math.Abs(cover[cell]-share) > 1e-9 || share == 0 && cover[cell] != 0 {
					t.Fatalf("at %v, %v: got %v and %v, want %v; got the share %v, want %v", lat, lon, centres[cell], onMesh[cell], inside, cover[cell], share)
				}
			}
		}
	}
}

func TestBorders(t *testing.T) {
	lats, lons := steps(0.5, 0.1, 4), steps(359.5, 0.1, 4)
	below := orb.MultiPolygon{{{{-0.5, 0.5}, {-0.2, 0.5}, {-0.2, 0.8}, {-0.5, 0.5}}}}
	above := orb.MultiPolygon{{{{-0.5, 0.5}, {-0.2, 0.8}, {-0.5, 0.8}, {-0.5, 0.5}}}}
	shapes := []orb.MultiPolygon{box(-0.4, 0.7, -0.3, 0.8), below, above, append(box(-1, 0, -0.3, 0.6), box(359, 0, 360, 0.6)...), nil, box(-1, 0.6, 1, 0.6)}
	for _, runs := range [][][]Run{
		must(Centres(shapes, axisOf(lats), axisOf(lons))),
		must(Centres(shapes, axisOf(narrow(lats)), axisOf(narrow(lons)))),
		meshOf(lats, lons).Centres(shapes),
	} {
		if got, want := fmt.Sprint(runs), "[[{2 1 2 1}] [{0 0 3 1} {1 1 3 1} {2 2 3 1}] [{1 0 1 1} {2 0 2 1}] [{0 0 4 1}] [] []]"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCover(t *testing.T) {
	lat := Extent{axisOf([]float64{1}), []float64{2, 0}}
	fine := Extent{Axis: axisOf(narrow(steps(0, 0.1, 3600)))}
	for i, c := range []struct {
		shape orb.MultiPolygon
		lon   Extent
		want  string
	}{
		{box(-0.15, -5, 0.25, 5), fine, "[{0 0 3 1} {0 3599 3600 1}] []"},
		{box(-180, 0, 180, 1), fine, "[{0 0 3600 0.5}] []"},
		{box(-1, 0, 5, 2), Extent{axisOf([]float64{0, 6}), []float64{358, 2, 4, 8}}, "[{0 0 1 0.75} {0 1 2 0.25}] []"},
		{box(1, 1, 1+1.0/(1<<24), 1+1.0/(1<<24)), Extent{Axis: axisOf([]float64{0, 4})}, fmt.Sprintf("[{0 0 1 %v}] []", 1.0/(1<<51))},
		{append(box(-2, 0, 2, 2), box(-2, 0, 2, 2)...), Extent{Axis: axisOf([]float64{0, 4})}, "[{0 0 1 1}] [0]"},
	} {
		runs, tangled, err := Cover([]orb.MultiPolygon{c.shape}, lat, c.lon)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(runs[0], tangled); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
	for _, lon := range []Extent{{Axis: lat.Axis}, {lat.Axis, []float64{0}}, {lat.Axis, []float64{0, math.NaN()}}, {Axis: axisOf([]float64{4e5, 5e5})}} {
		if _, _, err := Cover(nil, lat, lon); err == nil {
			t.Errorf("%v is accepted", lon)
		}
	}
}

func BenchmarkRegions(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	shapes := make([]orb.MultiPolygon, 250)
	for i := range shapes {
		shapes[i] = orb.MultiPolygon{{star(rng, orb.Point{rng.Float64()*360 - 180, rng.Float64()*140 - 70}, 7.8, 8, 2000)}}
	}
	lats, lons := steps(90, -0.25, 721), steps(0, 0.25, 1440)
	mesh := meshOf(lats, lons)
	for name, run := range map[string]func(){
		"centres": func() { must(Centres(shapes, axisOf(lats), axisOf(lons))) },
		"cover":   func() { _, _, _ = Cover(shapes, Extent{Axis: axisOf(lats)}, Extent{Axis: axisOf(lons)}) },
		"mesh":    func() { mesh.Centres(shapes) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}
