package locate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"
)

const (
	tileSide = 8
	radian   = math.Pi / 180
)

// An xyz is a point in the space around the unit sphere. Chords sort as great circles do.
type xyz [3]float64

func onSphere(lat, lon float64) xyz {
	z, r := math.Sincos(lat * radian)
	y, x := math.Sincos(wrap(lon) * radian)
	return xyz{r * x, r * y, z}
}

// distance returns the square of the distance.
func (p xyz) distance(q xyz) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return float64(x*x) + float64(y*y) + float64(z*z)
}

// A tile is the box around a square of cells, from the cell first on, or around several tiles.
// The tree holds tiles, since a node for each cell would take more memory than the grid.
type tile struct {
	lo, hi xyz
	first  int
}

func emptyTile(first int) tile {
	inf := math.Inf(1)
	return tile{xyz{inf, inf, inf}, xyz{-inf, -inf, -inf}, first}
}

func (t *tile) isEmpty() bool { return t.lo[0] > t.hi[0] }

func (t *tile) extend(lo, hi xyz) {
	for d := range lo {
		if lo[d] < t.lo[d] {
			t.lo[d] = lo[d]
		}
		if hi[d] > t.hi[d] {
			t.hi[d] = hi[d]
		}
	}
}

// gap returns the squared distance from p to the box.
func (t *tile) gap(p xyz) float64 {
	q := p
	for d := range q {
		if q[d] < t.lo[d] {
			q[d] = t.lo[d]
		} else if q[d] > t.hi[d] {
			q[d] = t.hi[d]
		}
	}
	return p.distance(q)
}

func (t *tile) meets(other *tile) bool {
	for d := range t.lo {
		if t.lo[d] > other.hi[d] || t.hi[d] < other.lo[d] {
			return false
		}
	}
	return true
}

func (t *tile) centre(d kdtree.Dim) float64 { return (t.lo[d] + t.hi[d]) / 2 }

func (t *tile) Dims() int { return len(t.lo) }

func (t *tile) Compare(other kdtree.Comparable, d kdtree.Dim) float64 {
	return t.centre(d) - other.(*tile).centre(d)
}

func (t *tile) Distance(other kdtree.Comparable) (sum float64) {
	for d := range kdtree.Dim(t.Dims()) {
		sum += t.Compare(other, d) * t.Compare(other, d)
	}
	return sum
}

// tiles is what a tree is built from.
type tiles []tile

func (ts tiles) Index(i int) kdtree.Comparable         { return &ts[i] }
func (ts tiles) Len() int                              { return len(ts) }
func (ts tiles) Slice(start, end int) kdtree.Interface { return ts[start:end] }

func (ts tiles) Pivot(d kdtree.Dim) int {
	kdtree.Select(byCentre{ts, d}, len(ts)/2)
	return len(ts) / 2
}

// Bounds gives one box as both corners.
func (ts tiles) Bounds() *kdtree.Bounding {
	all := emptyTile(math.MaxInt)
	for i := range ts {
		all.extend(ts[i].lo, ts[i].hi)
		all.first = min(all.first, ts[i].first)
	}
	return &kdtree.Bounding{Min: &all, Max: &all}
}

// boundsOf returns the box around all the tiles from n down.
func boundsOf(n *kdtree.Node) *tile { return n.Min.(*tile) }

type byCentre struct {
	tiles tiles
	dim   kdtree.Dim
}

func (s byCentre) Len() int      { return len(s.tiles) }
func (s byCentre) Swap(i, j int) { s.tiles[i], s.tiles[j] = s.tiles[j], s.tiles[i] }

// Less leaves no ties, on which selection takes quadratic time.
func (s byCentre) Less(i, j int) bool {
	a, b := s.tiles[i].centre(s.dim), s.tiles[j].centre(s.dim)
	return a < b || a == b && s.tiles[i].first < s.tiles[j].first
}

func (s byCentre) Slice(start, end int) kdtree.SortSlicer { return byCentre{s.tiles[start:end], s.dim} }

// tiles returns those that have a cell, and a bound on the squared distance from any cell to a neighbour.
func (m *Mesh) tiles() (ts tiles, farthest float64) {
	across := (m.columns + tileSide - 1) / tileSide
	ts = make(tiles, 0, (m.rows/tileSide+1)*across)
	for row := 0; row < m.rows; row += tileSide {
		for column := 0; column < m.columns; column += tileSide {
			t := emptyTile(row*m.columns + column)
			m.eachCell(t.first, func(_ int, lat, lon float64) {
				p := onSphere(lat, lon)
				t.extend(p, p)
			})
			ts = append(ts, t)
			// Two neighbours are in one square of four tiles.
			for _, back := range [...][2]int{{0, 1}, {1, 0}, {1, 1}} {
				if row >= back[0] && column >= back[1] {
					other := &ts[len(ts)-1-back[0]*across-back[1]]
					t.extend(other.lo, other.hi)
				}
			}
			if !t.isEmpty() {
				farthest = max(farthest, t.lo.distance(t.hi))
			}
		}
	}
	return slices.DeleteFunc(ts, func(t tile) bool { return t.isEmpty() }), farthest
}

// eachCell calls f for the cells of a tile that have coordinates, in C order.
func (m *Mesh) eachCell(first int, f func(cell int, lat, lon float64)) {
	width := min(tileSide, m.columns-first%m.columns)
	for row := range min(tileSide, m.rows-first/m.columns) {
		start := first + row*m.columns
		for cell := start; cell < start+width; cell++ {
			if lat, lon, ok := m.degrees(cell); ok {
				f(cell, lat, lon)
			}
		}
	}
}
