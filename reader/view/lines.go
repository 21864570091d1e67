package view

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/zarrq/zarrq/reader"
)

// lineColours are from Okabe and Ito's set, which colour-blind readers can tell apart.
var lineColours = [...]color.Color{
	color.RGBA{0x00, 0x72, 0xb2, 0xff}, color.RGBA{0xd5, 0x5e, 0x00, 0xff}, color.RGBA{0x00, 0x9e, 0x73, 0xff},
	color.RGBA{0xcc, 0x79, 0xa7, 0xff}, color.RGBA{0xe6, 0x9f, 0x00, 0xff}, color.RGBA{0x56, 0xb4, 0xe9, 0xff},
	color.Black,
}

// lineDashes tell lines apart once the colours are used up.
var lineDashes = [...][]vg.Length{nil, {7 * pixel, 4 * pixel}, {2 * pixel, 3 * pixel}}

// dotShapes do what the dashes do, where dots stand alone.
var dotShapes = [len(lineDashes)]draw.GlyphDrawer{draw.CircleGlyph{}, draw.SquareGlyph{}, draw.PyramidGlyph{}}

// mostSeries is the number of line styles.
const mostSeries = len(lineColours) * len(lineDashes)

// newLine returns the line of y over some rows, in style number i.
func newLine(name string, x, y *measure, order []int, isHole func(from, to float64) bool, i int) *line {
	colour, round := lineColours[i%len(lineColours)], i/len(lineColours)
	l := &line{name: name, x: x, y: y, order: order, isHole: isHole, apart: x.isCategory()}
	l.style = draw.LineStyle{Color: colour, Dashes: lineDashes[round], Width: 1.5 * pixel}
	l.dot = draw.GlyphStyle{Color: colour, Radius: 2.5 * pixel, Shape: dotShapes[0]}
	if len(order) > dottedRows {
		l.dot.Radius = 1.5 * pixel
	}
	if l.apart {
		l.dot.Radius, l.dot.Shape = 1.6*l.dot.Radius, dotShapes[round]
	}
	return l
}

// dottedRows is the most rows for which a line also gets a dot at each.
const dottedRows = 80

// lines plots values against x, in one panel for each of their units.
func (c *config) lines(x *measure, values []*measure, fixed []*reader.Column) (*Picture, error) {
	if len(values) > len(lineColours) {
		return nil, unplottable("%d lines are too many to tell apart; select at most %d values", len(values), len(lineColours))
	}
	order := orderBy(x)
	isHole := x.holes()
	var panels [][]*line
	for i, m := range values {
		l := newLine(m.name, x, m, order, isHole, i)
		at := slices.IndexFunc(panels, func(p []*line) bool { return sharesAxis(m, p[0].y) })
		if at < 0 {
			at, panels = len(panels), append(panels, nil)
		}
		panels[at] = append(panels[at], l)
	}
	return c.drawPanels(panels, nil, c.heading(values, fixed), "line plot along "+x.name)
}

// sharesAxis reports whether two values have the same units or, if they have none, sizes that are alike.
func sharesAxis(a, b *measure) bool {
	return a.isAmount() && a.units == b.units && (a.units != "" || max(a.magnitude(), b.magnitude()) <= 20*min(a.magnitude(), b.magnitude()))
}

// series plots a line along x for each value of key, in a panel for each of values.
func (c *config) series(x, key *measure, values []*measure, fixed []*reader.Column) (*Picture, error) {
	if len(values) > len(lineColours) {
		return nil, unplottable("%d panels are too many; select at most %d values", len(values), len(lineColours))
	}
	orders := make([][]int, len(key.keys()))
	for _, row := range orderBy(x) {
		if at := key.rank(row); at >= 0 {
			orders[at] = append(orders[at], row)
		}
	}
	panels, isHole := make([][]*line, len(values)), x.holes()
	for i, m := range values {
		for at, order := range orders {
			if len(order) > 0 {
				panels[i] = append(panels[i], newLine(textAt(key.column, order[0]), x, m, order, isHole, at))
			}
		}
	}
	if len(panels[0]) == 0 {
		return nil, unplottable("no row has both %s and %s", x.name, key.name)
	}
	return c.drawPanels(panels, key, c.heading(values, fixed), "line plot along "+x.name+" for each "+key.name)
}

// orderBy returns the rows that have a key, by key.
func orderBy(x *measure) (order []int) {
	x.joinAcrossSeam()
	for row, v := range x.values {
		if !math.IsNaN(v) {
			order = append(order, row)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(x.values[a], x.values[b]) })
	return order
}

// drawKey lists the lines of a series at the right of a canvas, and takes that from its room.
func drawKey(c *canvas, key *measure, lines []*line) error {
	legend := newPlot().Legend
	legend.Top, legend.Left, legend.ThumbnailWidth = true, true, 28*pixel
	most := c.room.Size().X / 4
	legend.Add(fitLabel(key, legend.TextStyle, most))
	for _, l := range lines {
		legend.Add(fit(l.name, legend.TextStyle, most), l)
	}
	size := legend.Rectangle(c.room).Size()
	if size.Y > c.room.Size().Y {
		return unplottable("the labels leave no room in a picture of this size")
	}
	legend.Draw(draw.Crop(c.room, c.room.Size().X-size.X, 0, 0, 0))
	c.room = draw.Crop(c.room, 0, -size.X-margin, 0, 0)
	return nil
}

// drawPanels stacks panels of lines. If key is not nil, each panel has a line for each of its values.
func (c *config) drawPanels(panels [][]*line, key *measure, title, what string) (*Picture, error) {
	height := c.height
	if !c.sized {
		height = max(220+180*len(panels), 90+20*len(panels[0]))
	}
	canvas := newCanvas(c.width, height, title)
	if key != nil {
		if err := drawKey(canvas, key, panels[0]); err != nil {
			return nil, err
		}
	}
	size := canvas.room.Size()
	size.Y /= vg.Length(len(panels))
	plots := make([][]*plot.Plot, len(panels))
	for i, panel := range panels {
		p := c.linePanel(panel, size)
		if i < len(panels)-1 {
			p.X.Label.Text = ""
		}
		plots[i] = []*plot.Plot{p}
	}
	for i, row := range plot.Align(plots, draw.Tiles{Rows: len(plots), Cols: 1, PadY: margin}, canvas.room) {
		if err := drawWithin(plots[i][0], row[0]); err != nil {
			return nil, err
		}
	}
	return canvas.picture(what)
}

func (c *config) linePanel(lines []*line, size vg.Point) *plot.Plot {
	p := newPlot()
	p.Add(plotterFunc(drawGuides))
	lo, hi := math.Inf(1), math.Inf(-1)
	var values []*measure
	for _, l := range lines {
		if p.Add(l); !slices.Contains(values, l.y) {
			values = append(values, l.y)
		}
		for _, row := range l.order { // a row with no key is not drawn
			if v := l.y.values[row]; !math.IsNaN(v) {
				lo, hi = min(lo, v), max(hi, v)
			}
		}
	}
	lo, hi = widened(lo, hi, 0.05)
	y := values[0]
	if len(values) > 1 {
		y = &measure{name: names(values), units: y.units, values: []float64{0.5}}
		p.Legend.Top = true
		for _, l := range lines {
			p.Legend.Add(drawable(l.name, 40), l)
		}
		// The legend gets room of its own, above the lines.
		share := min(float64(vg.Length(len(lines))*16*pixel/(size.Y-60*pixel)), 0.5)
		hi += (hi - lo) * max(share, 0) / (1 - share)
	}
	if c.hasRange {
		lo, hi = c.lo, c.hi
	}
	setAxis(&p.Y, y, lo, hi, size.Y, labelHeight)
	lo, hi = lines[0].x.extent()
	lo, hi = widened(lo, hi, 0.015)
	setAxis(&p.X, lines[0].x, lo, hi, size.X, labelWidth)
	return p
}

func drawGuides(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		x := sharp(toX(tick.Value))
		c.StrokeLine2(guideLine, x, c.Min.Y+pixel, x, c.Max.Y)
	}
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		y := sharp(toY(tick.Value))
		c.StrokeLine2(guideLine, c.Min.X+pixel, y, c.Max.X, y)
	}
}

// sharp moves a thin line to the middle of a pixel.
func sharp(at vg.Length) vg.Length { return vg.Length(math.Floor(float64(at/pixel))+0.5) * pixel }

// A line is one value against the key. It breaks where the value is missing, and at a hole in the keys.
type line struct {
	name   string
	x, y   *measure
	order  []int // the rows that have a key, by key
	style  draw.LineStyle
	dot    draw.GlyphStyle
	isHole func(from, to float64) bool
	apart  bool // it is only dots, as nothing lies between two keys
}

// Plot implements plot.Plotter.
func (l *line) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	dotted := len(l.order) <= dottedRows
	var run []vg.Point
	// drawn spares the pixels that hold many short runs from being drawn for each.
	drawn := make(map[[4]int]bool)
	flush := func() {
		if len(run) == 0 {
			return
		}
		first, last := run[0], run[len(run)-1]
		key := [4]int{int(first.X), int(first.Y), int(last.X), int(last.Y)}
		if len(run) > 2 || !drawn[key] {
			drawn[key] = true
			c.StrokeLines(l.style, c.ClipLinesXY(run)...)
			for i := 0; i < len(run) && (dotted || len(run) == 1); i++ {
				c.DrawGlyph(l.dot, run[i])
			}
		}
		run = run[:0]
	}
	for i, row := range l.order {
		v := l.y.values[row]
		if math.IsNaN(v) || l.apart || i > 0 && l.isHole(l.x.values[l.order[i-1]], l.x.values[row]) {
			flush()
		}
		if !math.IsNaN(v) {
			// Far outside the range the slope makes no difference, but overflow would.
			const far = 1e6 * pixel
			run = extend(run, vg.Point{X: toX(l.x.values[row]), Y: min(max(toY(v), -far), far)})
		}
	}
	flush()
}

// extend adds a point to a line. Within one column of pixels it keeps only the
// first, the lowest, the highest and the last, which look the same as all.
func extend(run []vg.Point, next vg.Point) []vg.Point {
	n := len(run)
	if n < 4 || int(run[n-4].X/pixel) != int(next.X/pixel) {
		return append(run, next)
	}
	a, b, c := run[n-3].Y, run[n-2].Y, run[n-1].Y
	run[n-3].Y, run[n-2].Y, run[n-1] = min(a, b, c), max(a, b, c), next
	return run
}

// Thumbnail implements plot.Thumbnailer, for the legend.
func (l *line) Thumbnail(c *draw.Canvas) {
	if l.apart {
		c.DrawGlyphNoClip(l.dot, c.Center())
	} else {
		c.StrokeLine2(l.style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	}
}
