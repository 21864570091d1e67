package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/reader"
)

// A Picture is a plot as a PNG image. Its look may change.
type Picture struct {
	png   []byte
	about string

	stats    reader.Stats
	warnings []reader.Warning
}

// Stats returns the work of the query, if [PlotQuery] made the picture.
func (p *Picture) Stats() reader.Stats { return p.stats }

// Warnings returns those of the query and of its plot, if [PlotQuery] made the picture.
func (p *Picture) Warnings() []reader.Warning { return slices.Clone(p.warnings) }

// PNG returns the bytes of the image file.
func (p *Picture) PNG() []byte { return p.png }

// String says in a line what is plotted.
func (p *Picture) String() string { return p.about }

// SimpleRender returns the picture by MIME type, as gophernotes asks for it.
func (p *Picture) SimpleRender() map[string]any {
	return map[string]any{"image/png": p.png, "text/plain": p.about}
}

// An Option changes how a plot looks.
type Option func(*config)

type config struct {
	title           string
	width, height   int
	lo, hi          float64
	sized, hasRange bool
}

// WithTitle replaces the title, which by default names the value and the keys that do not vary.
func WithTitle(title string) Option { return func(c *config) { c.title = title } }

// WithSize sets the size in pixels, each from 200 to 8000. By default a plot is
// 960 wide, and as high as suits it. A size that the labels fill is an error.
func WithSize(width, height int) Option {
	return func(c *config) { c.width, c.height, c.sized = width, height, true }
}

// WithRange sets the ends of the colour bar, or of a line plot's value axis, so
// that several plots can be compared. Cells beyond an end take its colour.
func WithRange(lo, hi float64) Option {
	return func(c *config) { c.lo, c.hi, c.hasRange = lo, hi, true }
}

func newConfig(opts []Option) (*config, error) {
	const least, most = 200, 8000
	c := &config{width: 960}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	if c.sized && (min(c.width, c.height) < least || max(c.width, c.height) > most) {
		return nil, unplottable("a size of %d by %d pixels is not within %d to %d", c.width, c.height, least, most)
	}
	if c.hasRange && !(c.lo < c.hi && math.Abs(c.lo) <= largest && math.Abs(c.hi) <= largest) {
		return nil, unplottable("the range %g to %g is not finite and ascending", c.lo, c.hi)
	}
	return c, nil
}

// A plotError is a [reader.ErrQuery]: another query would give a picture.
type plotError string

func (e plotError) Error() string      { return "cannot plot: " + string(e) }
func (plotError) Is(target error) bool { return target == reader.ErrQuery }

func unplottable(format string, args ...any) error { return plotError(fmt.Sprintf(format, args...)) }

// Plot draws a table, whose keys must come before its values. Columns that have
// one value throughout, the last aside, go into the title. Of the others:
//
//   - A latitude, a longitude and a value make a map. Its places need not lie on
//     a grid. If the two keys of a curved grid come first, its cells get their shapes.
//   - If the first never repeats a value, it is the horizontal axis, and each
//     later column of numbers is a line. Lines with other units get a panel of
//     their own. Points, regions and texts get a dot each, and no line joins
//     them. A single column is drawn against the row number.
//   - Otherwise there must be two keys, which never repeat as a pair. If one has
//     up to 21 points, regions or texts, or up to 7 numbers beside a longer axis,
//     each gets a line, and each value a panel. Columns that only describe a key are left out.
//   - Any other two keys, with one value, make a heat map.
//
// Missing and infinite values, and rows with a missing key, leave a blank. Any
// other table, also an empty one, gives an error that wraps [reader.ErrQuery].
func Plot(t *reader.Table, opts ...Option) (*Picture, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	r, err := arrange(t.Columns)
	if err != nil {
		return nil, err
	}
	return c.draw(r)
}

func (c *config) draw(r *arrangement) (*Picture, error) {
	switch r.kind {
	case seriesOfB:
		return c.series(r.a, r.b, r.values, r.fixed)
	case cells:
		return c.heatMap(r.a, r.b, r.values[0], func(cell int) (int, int) { return cell, cell }, r.fixed)
	case mesh, dots:
		return c.placeMap(r)
	default:
		return c.lines(r.a, r.values, r.fixed)
	}
}

// PlotGrid draws a block in which one dimension varies as a line, and one in
// which two vary as a heat map. Dimensions of length 1 go into the title. Any
// other block gives an error that wraps [reader.ErrQuery].
func PlotGrid(g *reader.Grid, opts ...Option) (*Picture, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	var fixed []*reader.Column
	var keys []*measure
	size := 1
	for _, axis := range g.Axes {
		if size *= axis.Len(); axis.Len() == 1 {
			fixed = append(fixed, axis)
			continue
		}
		key, err := newMeasure(axis)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	switch {
	case g.Len() == 0:
		return nil, unplottable("the grid has no cells")
	case g.Len() != size:
		return nil, unplottable("the grid has %d cells, but its axes span %d", g.Len(), size)
	case len(keys) > 2:
		return nil, unplottable("the grid varies in %s, but a heat map takes two dimensions; filter on the others", names(keys))
	}
	value, err := newMeasure(&g.Column)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		keys = append(keys, rowNumbers(1))
	}
	if len(keys) == 1 {
		return c.lines(keys[0], []*measure{value}, fixed)
	}
	for _, key := range keys {
		if !key.isUnique() {
			return nil, unplottable("the axis %q repeats a value, so cells would hide each other", key.name)
		}
	}
	across := len(keys[1].values)
	return c.heatMap(keys[0], keys[1], value, func(cell int) (int, int) { return cell / across, cell % across }, fixed)
}

func names(measures []*measure) string {
	list := make([]string, len(measures))
	for i, m := range measures {
		list[i] = m.name
	}
	return strings.Join(list, ", ")
}

// distinct returns the values other than NaN, ascending and each once.
func distinct(values []float64) []float64 {
	seen := make(map[float64]struct{})
	var out []float64
	for i, v := range values {
		if math.IsNaN(v) || i > 0 && v == values[i-1] {
			continue
		}
		if _, ok := seen[v]; !ok {
			seen[v] = struct{}{}
			out = append(out, v)
		}
	}
	slices.Sort(out)
	return out
}

// heading returns the title of a plot of values.
func (c *config) heading(values []*measure, fixed []*reader.Column) string {
	if c.title != "" {
		return c.title
	}
	parts := []string{names(values)}
	if long := values[0].attrs["long_name"]; long != "" && len(values) == 1 {
		if parts[0] = long; values[0].formula != "" { // a deviation is no temperature
			parts[0] += ": " + values[0].formula
		}
	}
	for _, column := range fixed {
		parts = append(parts, fixedText(column))
	}
	return strings.Join(parts, ", ")
}
