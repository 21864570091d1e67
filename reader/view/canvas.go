package view

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	// pixel is the size of one. At 72 to the inch it is a point, and lengths stay whole.
	pixel = vg.Length(1)
	dpi   = 72

	margin = 12 * pixel
	// The room that a tick label needs along each axis.
	labelWidth  = 90 * pixel
	labelHeight = 34 * pixel
)

var (
	ink       = color.Gray{Y: 0x20}
	guideLine = draw.LineStyle{Color: color.Gray{Y: 0xe4}, Width: pixel}
)

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// A canvas is an image with a title, and room below it for plots.
type canvas struct {
	image *vgimg.Canvas
	room  draw.Canvas
	title string
}

func newCanvas(width, height int, title string) *canvas {
	image := vgimg.NewWith(vgimg.UseWH(vg.Length(width)*pixel, vg.Length(height)*pixel), vgimg.UseDPI(dpi))
	room := draw.Crop(draw.New(image), margin, -margin, margin, -margin)
	style := text.Style{Color: ink, Font: sans(16), XAlign: draw.XCenter, YAlign: draw.YTop, Handler: plot.DefaultTextHandler}
	room.FillText(style, vg.Point{X: room.Center().X, Y: room.Max.Y}, fit(title, style, room.Size().X))
	return &canvas{image: image, room: draw.Crop(room, 0, 0, 0, -28*pixel), title: tame(title)}
}

// fit cuts stored text to a width.
func fit(s string, style text.Style, width vg.Length) string {
	most := shownRunes
	for most > 1 && style.Width(drawable(s, most)) > width {
		most--
	}
	return drawable(s, most)
}

// fitLabel is fit for the label of m. It cuts the name and keeps the units, unless those need most of the width.
func fitLabel(m *measure, style text.Style, width vg.Length) string {
	units := drawable(withUnits("", m.units), shownRunes)
	if style.Width(units) > width/2 {
		return fit(m.label(), style, width)
	}
	return fit(m.name, style, width-style.Width(units)) + units
}

// drawable cuts stored text to so many characters, and spells out those that
// the font lacks, which would leave no trace.
func drawable(s string, most int) string {
	face := font.DefaultCache.Lookup(sans(1), 1).Face
	var out strings.Builder
	for _, r := range shorten(s, most) {
		if glyph, err := face.GlyphIndex(nil, r); err == nil && glyph != 0 {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// picture encodes the image. What says what kind of plot it is.
func (c *canvas) picture(what string) (*Picture, error) {
	var file bytes.Buffer
	if err := png.Encode(&file, c.image.Image()); err != nil {
		return nil, err
	}
	return &Picture{png: file.Bytes(), about: c.title + ": " + tame(what)}, nil
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Legend.TextStyle.Font, p.Legend.TextStyle.Color = sans(13), ink
	p.Legend.Padding = 4 * pixel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = sans(14), ink, 6*pixel
		axis.Tick.Label.Font, axis.Tick.Label.Color = sans(13), ink
		axis.Color, axis.Width, axis.Padding = ink, pixel, 0
		axis.Tick.Color, axis.Tick.Width, axis.Tick.Length = ink, pixel, 5*pixel
	}
	return p
}

// drawWithin draws a plot, unless its labels leave no room. Gonum would then
// put the axes millions of pixels away, and take minutes to draw them.
func drawWithin(p *plot.Plot, room draw.Canvas) error {
	area, bounds := p.DataCanvas(room), draw.Crop(room, -margin, margin, -margin, margin)
	if !bounds.Contains(area.Min) || !bounds.Contains(area.Max) || area.Size().X <= 0 || area.Size().Y <= 0 {
		return unplottable("the labels leave no room in a picture of this size")
	}
	p.Draw(room)
	return nil
}

// setAxis makes an axis of this length show m from lo to hi, with room for each label.
func setAxis(axis *plot.Axis, m *measure, lo, hi float64, length, room vg.Length) {
	axis.Min, axis.Max = lo, hi
	axis.Label.Text = fitLabel(m, axis.Label.TextStyle, length)
	axis.Tick.Marker = m.ticker(int(length / room))
}

// widened returns a range that is not empty, with a share of it added at each end.
func widened(lo, hi, share float64) (float64, float64) {
	if lo > hi {
		return 0, 1
	}
	pad := (hi - lo) * share
	if size := max(math.Abs(lo), math.Abs(hi)); hi-lo <= size*1e-14 || hi-lo < 1e-300 {
		if pad = size / 100; pad < 1e-300 {
			pad = 1
		}
	}
	return lo - pad, hi + pad
}

// A plotterFunc draws within a plot's axes.
type plotterFunc func(draw.Canvas, *plot.Plot)

func (f plotterFunc) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }
