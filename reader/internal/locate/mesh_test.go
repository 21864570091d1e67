package locate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geo"
)

// warped returns a bent grid of about so many degrees across, which straddles the antimeridian.
func warped(rows, columns int, degrees float64) (lat, lon []float64) {
	lat, lon = make([]float64, rows*columns), make([]float64, rows*columns)
	for i := range lat {
		y, x := float64(i/columns)/float64(rows)-0.5, float64(i%columns)/float64(columns)-0.5
		lat[i], lon[i] = degrees*(0.45*y+0.02*math.Sin(6*x)), math.Remainder(180+degrees*(x+0.1*y*y), 360)
	}
	return lat, lon
}

func nearestCells(m *Mesh, lat, lon []float64, method Method) ([]int64, error) {
	t := tableOf(lat, lon)
	return m.Nearest(t, &t.Columns[0], &t.Columns[1], method)
}

func TestMeshAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, degrees := range []float64{360, 200, 90} {
		const rows, columns = 29, 43
		lat, lon := warped(rows, columns, degrees)
		for range 200 {
			lat[rng.IntN(len(lat))] = []float64{math.NaN(), 1e20}[rng.IntN(2)]
		}
		grid := tableOf(lat, lon)
		ys, xs := randomFloats(rng, 300, -90, 90), randomFloats(rng, 300, -180, 360)
		got := must(nearestCells(must(NewMesh(grid.Columns[0].Values, grid.Columns[1].Values, rows, columns)), ys, xs, Nearest))
		for i := range got {
			want, least, reach := None, math.Inf(1), 0.0
			for cell := range lat {
				if d := geo.DistanceHaversine(orb.Point{xs[i], ys[i]}, orb.Point{lon[cell], lat[cell]}); lat[cell] <= 90 && d < least {
					want, least = cell, d
				}
			}
			for cell := range lat {
				if dy, dx := cell/columns-want/columns, cell%columns-want%columns; dy*dy <= 1 && dx*dx <= 1 && lat[cell] <= 90 {
					reach = max(reach, geo.DistanceHaversine(orb.Point{lon[want], lat[want]}, orb.Point{lon[cell], lat[cell]}))
				}
			}
			if least > reach {
				want = None
			}
			if got[i] != int64(want) {
				t.Fatalf("%v, %v: got cell %d, want %d", ys[i], xs[i], got[i], want)
			}
		}
	}
}

func TestMeshMethods(t *testing.T) {
	m := meshOf(slices.Repeat([]float64{48.85}, 20), steps(0.1, 1, 20))
	lat, lon := []float64{48.85, 48.85, math.NaN()}, []float64{9.1, 9.2, 1}
	for method, want := range map[Method][]int64{Nearest: {9, 9, None}, Exact: {9, None, None}} {
		if got, err := nearestCells(m, lat, lon, method); !slices.Equal(got, want) || err != nil {
			t.Errorf("method %d: got %v, %v; want %v", method, got, err, want)
		}
	}
	if got := must(nearestCells(meshOf([]float64{math.NaN()}, []float64{1}), lat, lon, Nearest)); got[0] != None {
		t.Errorf("a grid of nulls has the cell %d", got[0])
	}
}

func BenchmarkMeshOfTenMillion(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	ys, xs := randomFloats(rng, 1e5, -90, 90), randomFloats(rng, 1e5, -180, 180)
	for name, degrees := range map[string]float64{"global": 360, "regional": 40} {
		b.Run(name, func(b *testing.B) {
			lat, lon := warped(2500, 4000, degrees)
			grid := tableOf(lat, lon)
			b.ReportAllocs()
			for b.Loop() {
				must(nearestCells(must(NewMesh(grid.Columns[0].Values, grid.Columns[1].Values, 2500, 4000)), ys, xs, Nearest))
			}
		})
	}
}
