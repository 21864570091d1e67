package view

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/zarrq/zarrq/reader"
)

const (
	barWidth = 16 * pixel
	shades   = 256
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
	colours, err := c.colourScale(value)
	if err != nil {
		return nil, err
	}

	height := c.height
	if !c.sized {
		height = 560
		if x.isLongitude() && y.isLatitude() { // degrees are square, within reason
			ratio := (up.hi - up.lo) / (across.hi - across.lo)
			height = int(min(max(ratio*float64(c.width-180)+100, 280), 760))
		}
	}
	canvas := newCanvas(c.width, height, c.heading([]*measure{value}, fixed))
	pixels := canvas.image.Image().(*image.RGBA)
	size := canvas.room.Size()

	bar := colours.bar(value, size.Y-50*pixel, pixels)
	barRoom := bar.DataCanvas(canvas.room).Min.X - canvas.room.Min.X + barWidth
	p := newPlot()
	setAxis(&p.X, x, across.lo, across.hi, size.X-barRoom, labelWidth)
	setAxis(&p.Y, y, up.lo, up.hi, size.Y-50*pixel, labelHeight)
	if y.growsDown() {
		p.Y.Scale = plot.InvertedScale{Normalizer: p.Y.Scale}
	}
	p.Add(plotterFunc(func(area draw.Canvas, p *plot.Plot) {
		toX, toY := p.Transforms(&area)
		columns := across.pixels(toX)
		rows := up.pixels(func(v float64) vg.Length { return vg.Length(height)*pixel - toY(v) })
		for cell, v := range value.values {
			i, j := keys(cell)
			if swapped {
				i, j = j, i
			}
			row, inRow := slices.BinarySearch(up.keys, y.values[i])
			column, inColumn := slices.BinarySearch(across.keys, x.values[j])
			if inRow && inColumn && !math.IsNaN(v) {
				fill(pixels, image.Rect(columns[column][0], rows[row][0], columns[column][1], rows[row][1]), colours.at(v))
			}
		}
		drawFrame(area)
	}))
	mapRoom := draw.Crop(canvas.room, 0, -barRoom-2*margin, 0, 0)
	if err := drawWithin(p, mapRoom); err != nil {
		return nil, err
	}

	beside := canvas.room
	area := p.DataCanvas(mapRoom)
	beside.Min = vg.Point{X: beside.Max.X - barRoom, Y: area.Min.Y}
	beside.Max.Y = area.Max.Y
	if err := drawWithin(bar, beside); err != nil {
		return nil, err
	}
	return canvas.picture("heat map over " + y.name + " and " + x.name)
}

func fill(img *image.RGBA, r image.Rectangle, colour color.RGBA) {
	r = r.Intersect(img.Rect)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			img.SetRGBA(x, y, colour)
		}
	}
}

func drawFrame(c draw.Canvas) {
	left, right, bottom, top := sharp(c.Min.X), sharp(c.Max.X), sharp(c.Min.Y), sharp(c.Max.Y)
	c.StrokeLines(draw.LineStyle{Color: ink, Width: pixel}, []vg.Point{
		{X: left, Y: bottom}, {X: left, Y: top}, {X: right, Y: top}, {X: right, Y: bottom}, {X: left, Y: bottom},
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
	b := &bands{keys: distinct(m.values), lo: 0, hi: 1}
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
		if before == 0 || after == 0 { // too little to tell from uneven levels
			ratio = 5
		}
		if usual := max(before, after); usual > 0 && gap(i) > ratio*usual {
			return 0
		}
		return gap(i)
	}
	for i, key := range b.keys {
		below, above := reach(i-1), reach(i)
		if below == 0 {
			below = above
		} else if above == 0 {
			above = below
		}
		if below == 0 { // the only key
			lo, hi := widened(key, key, 0)
			below, above = hi-lo, hi-lo
		}
		b.edges = append(b.edges, [2]float64{key - below/2, key + above/2})
	}
	b.lo, b.hi = widened(b.edges[0][0], b.edges[n-1][1], 0)
	return b
}

// pixels returns each band as a half-open range of at least one pixel.
func (b *bands) pixels(place func(float64) vg.Length) [][2]int {
	out := make([][2]int, len(b.edges))
	for i, edge := range b.edges {
		from, to := int(math.Round(float64(place(edge[0])/pixel))), int(math.Round(float64(place(edge[1])/pixel)))
		out[i] = [2]int{min(from, to), max(from, to, min(from, to)+1)}
	}
	return out
}

// A colourScale gives the values from lo to hi a colour.
type colourScale struct {
	lo, hi  float64
	colours [shades]color.RGBA
}

// colourScale runs from blue through grey at zero to red for values that lie
// well on both sides of zero, and otherwise from dark to light. No colour is
// white, which means missing.
func (c *config) colourScale(value *measure) (*colourScale, error) {
	s := &colourScale{lo: c.lo, hi: c.hi}
	if !c.hasRange {
		s.lo, s.hi = value.extent()
		s.lo, s.hi = widened(s.lo, s.hi, 0)
		if value.isAmount() && min(-s.lo, s.hi) > max(-s.lo, s.hi)/5 {
			s.hi = max(-s.lo, s.hi)
			s.lo = -s.hi
		}
	}
	var colours palette.ColorMap = moreland.SmoothBlueRed()
	if s.lo != -s.hi {
		var err error
		colours, err = moreland.NewLuminance([]color.Color{
			color.RGBA{0x44, 0x01, 0x54, 0xff}, color.RGBA{0x3b, 0x52, 0x8b, 0xff}, color.RGBA{0x21, 0x91, 0x8c, 0xff},
			color.RGBA{0x5e, 0xc9, 0x62, 0xff}, color.RGBA{0xfd, 0xe7, 0x25, 0xff},
		})
		if err != nil {
			return nil, err
		}
	}
	colours.SetMin(0)
	colours.SetMax(shades)
	if diverging, ok := colours.(palette.DivergingColorMap); ok {
		diverging.SetConvergePoint(shades / 2)
	}
	for i := range s.colours {
		colour, err := colours.At(float64(i) + 0.5)
		if err != nil {
			return nil, err
		}
		s.colours[i] = color.RGBAModel.Convert(colour).(color.RGBA)
	}
	return s, nil
}

func (s *colourScale) at(v float64) color.RGBA {
	return s.colours[int(min(max((v-s.lo)/(s.hi-s.lo)*shades, 0), shades-1))]
}

// bar returns the colour bar, which draws its colours on img.
func (s *colourScale) bar(value *measure, length vg.Length, img *image.RGBA) *plot.Plot {
	p := newPlot()
	p.HideX()
	setAxis(&p.Y, value, s.lo, s.hi, length, labelHeight)
	p.Add(plotterFunc(func(area draw.Canvas, _ *plot.Plot) {
		bottom, top := int(area.Min.Y/pixel), int(area.Max.Y/pixel)
		for y := bottom; y <= top; y++ {
			v := s.lo + (s.hi-s.lo)*(float64(y-bottom)/float64(max(top-bottom, 1)))
			row := img.Rect.Max.Y - 1 - y
			fill(img, image.Rect(int(area.Min.X/pixel), row, int(area.Max.X/pixel), row+1), s.at(v))
		}
		drawFrame(area)
	}))
	return p
}
