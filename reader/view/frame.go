package view

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/zarrq/zarrq/reader"
)

const barWidth = 16 * pixel

// A frame is the axes round the colours of a value.
type frame struct {
	x, y, value              *measure
	left, right, bottom, top float64
	// downward puts the least y at the top, and square makes a unit as long on both axes.
	downward, square bool
	what             string
}

// A surface is the pixels within a frame.
type surface struct {
	image   *image.RGBA
	area    image.Rectangle
	colours *colourScale
	// x and y give the place of a value in the image.
	x, y func(float64) float64
}

func (s *surface) pixel(p point) point { return point{s.x(p.x), s.y(p.y)} }

func (s *surface) fill(r image.Rectangle, colour color.RGBA) {
	fill(s.image, r.Intersect(s.area), colour)
}

// colourMap draws a frame and its colour bar, and has paint fill it.
func (c *config) colourMap(f *frame, fixed []*reader.Column, paint func(*surface)) (*Picture, error) {
	colours, err := c.colourScale(f.value)
	if err != nil {
		return nil, err
	}
	const thinnest = 25 // a strip that is thinner would show nothing
	ratio := (f.top - f.bottom) / (f.right - f.left)
	square := f.square && ratio < thinnest && ratio > 1.0/thinnest
	height := c.height
	if !c.sized {
		if height = 560; square || f.x.isLongitude() && f.y.isLatitude() { // degrees are square too, within reason
			height = int(min(max(ratio*float64(c.width-180)+100, 280), 760))
		}
	}
	canvas := newCanvas(c.width, height, c.heading([]*measure{f.value}, fixed))
	pixels := canvas.image.Image().(*image.RGBA)

	room := canvas.room
	bar := colours.bar(f.value, room.Size().Y-50*pixel, pixels)
	barRoom := bar.DataCanvas(room).Min.X - room.Min.X + barWidth
	room = draw.Crop(room, 0, -barRoom-2*margin, 0, 0)
	p := f.axes(room)
	// The labels change with the room, and the room with the labels, so it takes a few rounds.
	for round := 0; square && round < 4; round++ {
		size := p.DataCanvas(room).Size()
		if size.X <= 0 || size.Y <= 0 {
			break
		}
		spareX, spareY := max(size.X-size.Y/vg.Length(ratio), 0), max(size.Y-size.X*vg.Length(ratio), 0)
		if room = draw.Crop(room, spareX/2, -spareX/2, spareY/2, -spareY/2); round == 0 {
			p = f.axes(room)
		}
	}
	p.Add(plotterFunc(func(area draw.Canvas, p *plot.Plot) {
		toX, toY := p.Transforms(&area)
		round := func(at vg.Length) int { return int(math.Round(float64(at / pixel))) }
		paint(&surface{
			image: pixels, colours: colours,
			area: image.Rect(round(area.Min.X), height-round(area.Max.Y), round(area.Max.X), height-round(area.Min.Y)),
			x:    func(v float64) float64 { return float64(toX(v) / pixel) },
			y:    func(v float64) float64 { return float64(height) - float64(toY(v)/pixel) },
		})
		drawFrame(area)
	}))
	if err := drawWithin(p, room); err != nil {
		return nil, err
	}

	beside, area := canvas.room, p.DataCanvas(room)
	beside.Min = vg.Point{X: room.Max.X + 2*margin, Y: area.Min.Y}
	beside.Max = vg.Point{X: beside.Min.X + barRoom, Y: area.Max.Y}
	if square && area.Size().Y < canvas.room.Size().Y/2 { // the bar of a strip is taller than that
		beside.Min.Y, beside.Max.Y = canvas.room.Min.Y+margin, canvas.room.Max.Y
	}
	if err := drawWithin(bar, beside); err != nil {
		return nil, err
	}
	return canvas.picture(f.what)
}

func (f *frame) axes(room draw.Canvas) *plot.Plot {
	p := newPlot()
	setAxis(&p.X, f.x, f.left, f.right, room.Size().X, labelWidth)
	setAxis(&p.Y, f.y, f.bottom, f.top, room.Size().Y-50*pixel, labelHeight)
	if f.downward {
		p.Y.Scale = plot.InvertedScale{Normalizer: p.Y.Scale}
	}
	return p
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
