package locate

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Mesh is a grid with a latitude and a longitude for each cell, and an index of them. It is safe for concurrent use.
type Mesh struct {
	rows, columns int
	lat, lon      vec.Vector
	root          *kdtree.Node
	// farthest is a squared chord beyond which no point has a cell. It ends the search for one far outside.
	farthest float64
}

// NewMesh indexes a grid. lat and lon hold its rows*columns numbers in C order, and must outlive the Mesh unchanged.
// A cell is left out if either is null, or cannot be degrees. The index takes about 4 bytes a cell.
func NewMesh(lat, lon vec.Vector, rows, columns int) (*Mesh, error) {
	m := &Mesh{rows: rows, columns: columns, lat: lat, lon: lon}
	for _, v := range []*vec.Vector{&m.lat, &m.lon} {
		if v.Len != rows*columns || v.Kind == vec.Text || !v.Kind.IsOrdered() {
			return nil, errors.New("the latitude and the longitude must hold a number for each cell")
		}
		if !v.Kind.IsFloat() {
			floats := vec.New(vec.Heap, vec.Float64, v.Len)
			v.Float64s(vec.Values[float64](&floats))
			floats.Valid = v.Valid
			*v = floats
		}
	}
	tiles, farthest := m.tiles()
	m.root, m.farthest = kdtree.New(tiles, true).Root, farthest+1e-12
	return m, nil
}

// Nearest returns for each point of t the cell that is nearest along a great circle, as row*columns + column, or None.
// Of equally near cells it takes the first. A point has none if it is farther from that cell than all the cell's
// eight neighbours are or, with Exact, if it is not at the cell's centre. The method is not Linear.
func (m *Mesh) Nearest(t *place.Table, lat, lon *place.Column, method Method) ([]int64, error) {
	var degrees [2][]float64
	for k, c := range [...]*place.Column{lat, lon} {
		read, err := numbers(c, expr.Column{Name: [...]string{"the latitude", "the longitude"}[k]}, [...]place.Role{place.Latitude, place.Longitude}[k])
		if err != nil {
			return nil, err
		}
		degrees[k] = make([]float64, t.Len)
		for i := range t.Len {
			v, err := read(i)
			if err != nil {
				return nil, t.CellError(c, i, err)
			}
			degrees[k][i] = v.Float64()
		}
	}
	cells := make([]int64, t.Len)
	for i := range cells {
		cells[i] = int64(m.nearest(degrees[0][i], degrees[1][i], method))
	}
	return cells, nil
}

func (m *Mesh) nearest(lat, lon float64, method Method) int {
	if m.root == nil || !areDegrees(lat, lon) {
		return None
	}
	s := search{mesh: m, lat: lat, point: onSphere(lat, lon), cell: None, distance: m.farthest, latitudes: 180}
	s.visit(m.root)
	limit := 1e-24 // as a squared chord, some micrometres
	if m.lat.Kind == vec.Float32 || m.lon.Kind == vec.Float32 {
		limit = 1e-13 // the rounding of a float32 longitude, two metres
	}
	if s.cell != None && (s.distance <= limit || method == Nearest && s.distance <= m.reach(s.cell)) {
		return s.cell
	}
	return None
}

func areDegrees(lat, lon float64) bool {
	return math.Abs(lat) <= place.MaxLatitude && math.Abs(lon) <= farthestLongitude
}

// degrees returns the coordinates of a cell, if it has them.
func (m *Mesh) degrees(cell int) (lat, lon float64, ok bool) {
	lat, lon = floatAt(&m.lat, cell), floatAt(&m.lon, cell)
	return lat, lon, areDegrees(lat, lon) && !m.lat.IsNull(cell) && !m.lon.IsNull(cell)
}

func floatAt(v *vec.Vector, i int) float64 {
	if v.Kind == vec.Float32 {
		return float64(vec.Values[float32](v)[i])
	}
	return vec.Values[float64](v)[i]
}

// reach returns the squared chord from a cell to its farthest neighbour.
func (m *Mesh) reach(cell int) (farthest float64) {
	lat, lon, _ := m.degrees(cell)
	centre, row, column := onSphere(lat, lon), cell/m.columns, cell%m.columns
	for r := max(row-1, 0); r < min(row+2, m.rows); r++ {
		for c := max(column-1, 0); c < min(column+2, m.columns); c++ {
			if lat, lon, ok := m.degrees(r*m.columns + c); ok {
				farthest = max(farthest, centre.distance(onSphere(lat, lon)))
			}
		}
	}
	return farthest
}

// A search descends the tree by its bounding boxes. The tree's own search takes each entry for a point, and a tile is a box.
type search struct {
	mesh  *Mesh
	lat   float64
	point xyz
	// The best so far, its squared chord, and the most by which the latitude of a better cell can differ.
	cell                int
	distance, latitudes float64
}

func (s *search) beats(distance float64, cell int) bool {
	return distance < s.distance || distance == s.distance && cell < s.cell
}

func (s *search) visit(n *kdtree.Node) {
	if n == nil {
		return
	}
	if all := boundsOf(n); !s.beats(all.gap(s.point), all.first) {
		return
	}
	t, near, far := n.Point.(*tile), n.Left, n.Right
	if s.point[n.Plane] > t.centre(n.Plane) {
		near, far = far, near
	}
	s.visit(near)
	if s.beats(t.gap(s.point), t.first) {
		s.mesh.eachCell(t.first, func(cell int, lat, lon float64) {
			if math.Abs(lat-s.lat) > s.latitudes {
				return
			}
			if d := s.point.distance(onSphere(lat, lon)); s.beats(d, cell) {
				s.cell, s.distance = cell, d
				s.latitudes = 2*math.Asin(min(math.Sqrt(d)/2, 1))/radian + 1e-6
			}
		})
	}
	s.visit(far)
}
