package view

import (
	"cmp"
	"image"
	"math"

	"github.com/zarrq/zarrq/reader"
)

// heatMap colours a cell for each value. Keys gives a cell's row in a and in b.
func (c *config) heatMap(a, b, value *measure, keys func(cell int) (i, j int), fixed []*reader.Column) (*Picture, error) {
	y, x := a, b
	swapped := b.uprightness() > a.uprightness()
	if swapped {
		y, x = b, a
	}
	x.joinAcrossSeam()
	across, up := newBands(x), newBands(y)
	f := &frame{
		x: x, y: y, value: value, left: across.lo, right: across.hi, bottom: up.lo, top: up.hi,
		what: "heat map over " + y.name + " and " + x.name,
	}
	if isImage(y, x, value) {
		f.downward, f.square, f.what = true, y.units == x.units, "image over "+y.name+" and "+x.name
	} else {
		f.downward, f.square = y.growsDown(), isProjected(y, x) && !y.isLatitude()
	}
	return c.colourMap(f, fixed, func(s *surface) {
		columns, rows := across.pixels(s.x), up.pixels(s.y)
		for cell, v := range value.values {
			i, j := keys(cell)
			if swapped {
				i, j = j, i
			}
			if row, column := y.rank(i), x.rank(j); row >= 0 && column >= 0 && !math.IsNaN(v) {
				s.fill(image.Rect(columns[column][0], rows[row][0], columns[column][1], rows[row][1]), s.colours.at(v))
			}
		}
	})
}

// bands are the stretches of an axis that the cells at each key cover.
type bands struct {
	keys   []float64 // ascending
	edges  [][2]float64
	lo, hi float64
}

// newBands lets neighbours meet half way, but not across a hole such as a
// filter leaves: that must stay blank.
func newBands(m *measure) *bands {
	b := &bands{keys: m.keys(), lo: 0, hi: 1}
	n := len(b.keys)
	if n == 0 {
		return b
	}
	// gap returns the distance from key i to the next, or 0 beyond the ends.
	gap := func(i int) float64 {
		if i < 0 || i >= n-1 {
			return 0
		}
		return b.keys[i+1] - b.keys[i]
	}
	// reach is gap, or 0 for a hole.
	reach := func(i int) float64 {
		before, after := gap(i-1), gap(i+1)
		ratio := 1.9
		if (before == 0 || after == 0) && !m.isHorizontal() { // too little to tell from uneven levels
			ratio = 5
		}
		if usual := max(before, after); usual > 0 && gap(i) > ratio*usual {
			return 0
		}
		return gap(i)
	}
	least := gap(0)
	for i := range n - 1 {
		least = min(least, gap(i))
	}
	for i, key := range b.keys {
		below, above := reach(i-1), reach(i)
		if below == 0 {
			below = above
		} else if above == 0 {
			above = below
		}
		if below == 0 { // between holes
			below, above = least, least
		}
		if below == 0 { // the only key
			lo, hi := widened(key, key, 0)
			below, above = cmp.Or(m.spacing.steps[key][0], hi-lo), cmp.Or(m.spacing.steps[key][1], hi-lo)
		}
		sides := [2]float64{below, above}
		for side, step := range m.spacing.steps[key] {
			// The store's axis shows a hole that the keys alone do not.
			if next := gap(i - 1 + side); step > 0 && (next == 0 || next > m.spacing.limit(key, side)) {
				sides[side] = min(sides[side], step)
			}
		}
		b.edges = append(b.edges, [2]float64{key - sides[0]/2, key + sides[1]/2})
	}
	b.lo, b.hi = widened(b.edges[0][0], b.edges[n-1][1], 0)
	return b
}

// touch reports whether j is a band, and the same as i or next to it with no hole between them.
func (b *bands) touch(i, j int) bool {
	lo, hi := min(i, j), max(i, j)
	return lo >= 0 && hi < len(b.keys) && b.edges[hi][0]-b.edges[lo][1] <= (b.keys[hi]-b.keys[lo])*1e-9
}

// pixels returns each band as a half-open range of at least one pixel.
func (b *bands) pixels(place func(float64) float64) [][2]int {
	out := make([][2]int, len(b.edges))
	for i, edge := range b.edges {
		from, to := int(math.Round(place(edge[0]))), int(math.Round(place(edge[1])))
		out[i] = [2]int{min(from, to), max(from, to, min(from, to)+1)}
	}
	return out
}
