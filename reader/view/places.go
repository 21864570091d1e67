package view

import (
	"image"
	"image/color"
	"math"
)

// A point is a longitude and a latitude, or a place in pixels.
type point struct{ x, y float64 }

func (p point) plus(q point, times float64) point { return point{p.x + q.x*times, p.y + q.y*times} }
func (p point) length() float64                   { return math.Hypot(p.x, p.y) }

const (
	turn = 360
	// dotRadius is that of a dot with no neighbour near it, in pixels.
	dotRadius = 6.0
)

// placeMap colours cells or dots at their latitude and longitude.
func (c *config) placeMap(r *arrangement) (*Picture, error) {
	lat, lon, value := r.lat, r.lon, r.values[0]
	for row := range lat.values { // such as the fill values of cells on land
		if !(math.Abs(lat.values[row]) <= 90 && math.Abs(lon.values[row]) <= 2*turn) {
			lat.values[row], lon.values[row] = math.NaN(), math.NaN()
		}
	}
	if lat.present() == 0 {
		return nil, unplottable("%s and %s hold no degrees", lat.name, lon.name)
	}
	lon.joinAcrossSeam()
	f := &frame{x: lon, y: lat, value: value, what: "map on " + lat.name + " and " + lon.name}
	f.left, f.right = lon.extent()
	f.bottom, f.top = lat.extent()
	share := 0.04
	if r.kind == mesh { // room for half a cell
		share = 0.7 / float64(max(min(len(r.a.keys()), len(r.b.keys()))-1, 1))
	}
	f.left, f.right = widened(f.left, f.right, share)
	f.bottom, f.top = widened(f.bottom, f.top, share)
	f.bottom, f.top = max(f.bottom, -90), min(f.top, 90)
	if f.right-f.left > turn {
		f.left, _ = lon.extent()
		f.right = f.left + turn
	}
	if r.kind == mesh {
		return c.colourMap(f, r.fixed, newCellGrid(r).paint)
	}
	return c.colourMap(f, r.fixed, func(s *surface) { paintDots(s, r) })
}

// A cellGrid finds the neighbours of the cells of a mesh.
type cellGrid struct {
	r    *arrangement
	a, b *bands
	rows []int32 // for each pair of keys its row plus 1, or 0 if that has no place
}

func newCellGrid(r *arrangement) *cellGrid {
	g := &cellGrid{r: r, a: newBands(r.a), b: newBands(r.b)}
	g.rows = make([]int32, len(g.a.keys)*len(g.b.keys))
	for row, lat := range r.lat.values {
		if i, j := r.a.rank(row), r.b.rank(row); i >= 0 && j >= 0 && !math.IsNaN(lat) {
			g.rows[i*len(g.b.keys)+j] = int32(row + 1)
		}
	}
	return g
}

func (g *cellGrid) centre(i, j int) (at point, row int) {
	if row = int(g.rows[i*len(g.b.keys)+j]) - 1; row < 0 {
		return at, row
	}
	return point{g.r.lon.values[row], g.r.lat.values[row]}, row
}

// offset returns the shorter way from a cell's centre to that of a neighbour, if it has that one.
func (g *cellGrid) offset(i, j, di, dj int) (point, bool) {
	if !g.a.touch(i, i+di) || !g.b.touch(j, j+dj) {
		return point{}, false
	}
	from, _ := g.centre(i, j)
	to, row := g.centre(i+di, j+dj)
	return point{math.Remainder(to.x-from.x, turn), to.y - from.y}, row >= 0
}

// steps returns the ways to the neighbours before and after a cell. One that is
// absent, or so far that it must be beyond a cut in the grid, mirrors the other.
func (g *cellGrid) steps(i, j, di, dj int) (steps [2]point, found [2]bool) {
	const far = 5
	steps[0], found[0] = g.offset(i, j, -di, -dj)
	steps[1], found[1] = g.offset(i, j, di, dj)
	for side := range steps {
		if other := 1 - side; found[other] && (!found[side] || steps[side].length() > far*steps[other].length()) {
			steps[side], found[side] = point{}.plus(steps[other], -1), false
		}
	}
	if found == [2]bool{} {
		return [2]point{}, found
	}
	return steps, found
}

// corners returns those of a cell, from its centre. Each lies amid the four cells that meet there.
func (g *cellGrid) corners(i, j int) (corners [4]point) {
	down, hasDown := g.steps(i, j, 1, 0)
	across, hasAcross := g.steps(i, j, 0, 1)
	for n, side := range [4][2]int{{0, 0}, {0, 1}, {1, 1}, {1, 0}} {
		both := down[side[0]].plus(across[side[1]], 1)
		diagonal, ok := g.offset(i, j, 2*side[0]-1, 2*side[1]-1)
		if !ok || !hasDown[side[0]] || !hasAcross[side[1]] || diagonal.length() > 2*(down[side[0]].length()+across[side[1]].length()) {
			diagonal = both
		}
		corners[n] = point{}.plus(both.plus(diagonal, 1), 0.25)
	}
	return corners
}

func (g *cellGrid) paint(s *surface) {
	// Coordinates that jump about would have each cell cover the whole picture.
	most := 200 * (1 + float64(s.area.Dx()*s.area.Dy())/float64(len(g.r.lat.values)))
	for i := range g.a.keys {
		for j := range g.b.keys {
			centre, row := g.centre(i, j)
			if row < 0 || math.IsNaN(g.r.values[0].values[row]) {
				continue
			}
			colour, corners := s.colours.at(g.r.values[0].values[row]), g.corners(i, j)
			for _, shift := range [...]float64{-turn, 0, turn} { // a cell on the seam shows at both ends
				var quad [4]point
				for n, corner := range corners {
					quad[n] = s.pixel(point{centre.x + shift, centre.y}.plus(corner, 1))
				}
				if !s.fillQuad(quad, colour, most) {
					at := s.pixel(point{centre.x + shift, centre.y})
					s.fill(image.Rect(int(at.x), int(at.y), int(at.x)+1, int(at.y)+1), colour)
				}
			}
		}
	}
}

// fillQuad colours the pixels whose centres lie in a convex shape, unless its box has more than most. It reports whether there were any.
func (s *surface) fillQuad(quad [4]point, colour color.RGBA, most float64) (filled bool) {
	lo, hi := quad[0], quad[0]
	for _, p := range quad {
		lo, hi = point{min(lo.x, p.x), min(lo.y, p.y)}, point{max(hi.x, p.x), max(hi.y, p.y)}
	}
	if !((hi.x-lo.x+1)*(hi.y-lo.y+1) <= most) || hi.x < float64(s.area.Min.X) || lo.x > float64(s.area.Max.X) {
		return false
	}
	for y := max(int(math.Ceil(lo.y-0.5)), s.area.Min.Y); y < s.area.Max.Y && float64(y)+0.5 <= hi.y; y++ {
		middle, left, right := float64(y)+0.5, hi.x, lo.x
		for n, p := range quad {
			if q := quad[(n+1)%4]; p.y != q.y && min(p.y, q.y) <= middle && middle <= max(p.y, q.y) {
				x := p.x + (q.x-p.x)*(middle-p.y)/(q.y-p.y)
				left, right = min(left, x), max(right, x)
			}
		}
		// Neighbours overlap by a hair, or rounding would leave pixels between them blank.
		const hair = 0.01
		if from, to := int(math.Ceil(left-0.5-hair)), int(math.Floor(right-0.5+hair)); from <= to {
			s.fill(image.Rect(from, y, to+1, y+1), colour)
			filled = true
		}
	}
	return filled
}

// paintDots gives each pixel the colour of the nearest row, if that is near. Dots shrink as rows crowd, until they just meet.
func paintDots(s *surface, r *arrangement) {
	const box = 4 * dotRadius
	at, boxes := make([]point, len(r.lat.values)), map[image.Point]bool{}
	for row := range at {
		if at[row] = s.pixel(point{r.lon.values[row], r.lat.values[row]}); !math.IsNaN(at[row].x) {
			boxes[image.Pt(int(at[row].x/box), int(at[row].y/box))] = true
		}
	}
	radius := min(max(box*math.Sqrt(float64(len(boxes))/float64(r.lat.present())), 1), dotRadius)
	nearest := make([]float32, s.area.Dx()*s.area.Dy()) // how far within the radius
	for row, p := range at {
		if math.IsNaN(p.x) {
			continue
		}
		colour := color.RGBA{0xff, 0xff, 0xff, 0xff}
		if v := r.values[0].values[row]; !math.IsNaN(v) {
			colour = s.colours.at(v)
		}
		near := image.Rect(int(p.x-radius), int(p.y-radius), int(p.x+radius)+1, int(p.y+radius)+1).Intersect(s.area)
		for y := near.Min.Y; y < near.Max.Y; y++ {
			for x := near.Min.X; x < near.Max.X; x++ {
				within := float32(radius - point{float64(x) + 0.5 - p.x, float64(y) + 0.5 - p.y}.length())
				if best := &nearest[(y-s.area.Min.Y)*s.area.Dx()+x-s.area.Min.X]; within > *best {
					*best = within
					s.image.SetRGBA(x, y, colour)
				}
			}
		}
	}
}
