package locate

import (
	"math"

	"github.com/paulmach/orb"
	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/zarrq/zarrq/internal/vec"
)

// Centres returns for each shape the cells whose centres lie in it, or on its west or south border.
func (m *Mesh) Centres(shapes []orb.MultiPolygon) [][]Run {
	out := make([][]Run, len(shapes))
	for i, shape := range shapes {
		var runs []Run
		for _, polygon := range shape {
			b := newBands(polygon)
			box := boxAround(b.bound)
			eachTile(m.root, &box, func(t *tile) {
				m.eachCell(t.first, func(cell int, lat, lon float64) {
					if !b.holds(asWritten(lat, m.lat.Kind == vec.Float32), asWritten(lon, m.lon.Kind == vec.Float32)) {
						return
					}
					row, column := int64(cell/m.columns), int64(cell%m.columns)
					if n := len(runs) - 1; n >= 0 && runs[n].Row == row && runs[n].End == column {
						runs[n].End++
					} else {
						runs = append(runs, Run{row, column, column + 1, 1})
					}
				})
			})
		}
		out[i] = append([]Run(nil), unite(runs)...)
	}
	return out
}

func eachTile(n *kdtree.Node, box *tile, f func(*tile)) {
	if n == nil || !boundsOf(n).meets(box) {
		return
	}
	if t := n.Point.(*tile); t.meets(box) {
		f(t)
	}
	eachTile(n.Left, box, f)
	eachTile(n.Right, box, f)
}

// boxAround returns a box around a range of latitudes and longitudes. Its extremes are at
// the corners, on the equator, or on a meridian at a multiple of 90 degrees.
func boxAround(b orb.Bound) tile {
	const margin = 1e-6 // more than a float32 coordinate is off
	box := emptyTile(0)
	for _, lat := range [...]float64{b.Bottom(), b.Top(), min(max(0, b.Bottom()), b.Top())} {
		for lon := 90 * math.Floor(b.Left()/90); lon < b.Right()+90; lon += 90 {
			p := onSphere(lat, min(max(lon, b.Left()), b.Right()))
			box.extend(xyz{p[0] - margin, p[1] - margin, p[2] - margin}, xyz{p[0] + margin, p[1] + margin, p[2] + margin})
		}
	}
	return box
}

// bands holds the edges of a polygon by latitude, so that a point is tested against few of them.
type bands struct {
	bound orb.Bound
	scale float64 // bands in a degree
	edges [][]edge
}

func newBands(polygon orb.Polygon) *bands {
	var all []edge
	b, travel := &bands{bound: polygon.Bound().Pad(1e-9)}, 0.0
	for _, ring := range polygon {
		for i := 1; i < len(ring); i++ {
			if e := newEdge(ring[i-1], ring[i]); e.south[1] < e.north[1] {
				all, travel = append(all, e), travel+e.north[1]-e.south[1]
			}
		}
	}
	// An edge is in about three bands on average, however long the edges are.
	height := b.bound.Top() - b.bound.Bottom()
	b.scale = 2 * float64(len(all)) / max(travel, height, 1e-9)
	b.edges = make([][]edge, int(max(height*b.scale, 0))+1)
	for _, e := range all {
		for i, last := b.band(tidy(e.south[1])), b.band(tidy(e.north[1])); i <= last; i++ {
			b.edges[i] = append(b.edges[i], e)
		}
	}
	return b
}

func (b *bands) band(lat float64) int {
	return min(max(int((lat-b.bound.Bottom())*b.scale), 0), len(b.edges)-1)
}

// holds reports whether a point is in the polygon, in any turn of the circle.
func (b *bands) holds(lat, lon float64) bool {
	if lat < b.bound.Bottom() || lat > b.bound.Top() {
		return false
	}
	for lon += 360 * math.Ceil((b.bound.Left()-lon)/360); lon <= b.bound.Right(); lon += 360 {
		inside, x := false, tidy(lon)
		for _, e := range b.edges[b.band(lat)] {
			if tidy(e.south[1]) <= lat && lat < tidy(e.north[1]) && e.crossing(lat) <= x {
				inside = !inside
			}
		}
		if inside {
			return true
		}
	}
	return false
}
