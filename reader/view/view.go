package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/reader"
)

// How much of a long result is shown.
const (
	shownRows    = 10 // half from each end
	shownColumns = 30
	shownCells   = 8 // along each side of a grid
	shownEntries = 100
)

// A View is a summary for people, whose layout may change.
type View struct {
	html, text string
}

// HTML returns a fragment with no script, in which all stored text is escaped.
func (v *View) HTML() string { return v.html }

// String returns the summary as plain text.
func (v *View) String() string { return v.text }

// SimpleRender returns the view by MIME type, as gophernotes asks for it.
func (v *View) SimpleRender() map[string]any {
	return map[string]any{"text/html": v.html, "text/plain": v.text}
}

// Dataset shows a dataset's dimensions, arrays, groups and attributes. It reads
// the axes and no data chunk.
func Dataset(ctx context.Context, ds *reader.Dataset) (*View, error) {
	info, err := ds.Info(ctx)
	if err != nil {
		return nil, err
	}
	var p page
	about := fmt.Sprintf("Zarr v%d", info.Format)
	if info.Consolidated {
		about += ", consolidated"
	}
	if info.Group != "" {
		about += ", group " + info.Group
	}
	p.title(info.Location, about)

	p.section("Dimensions", true, []string{"name", "length", "type", "first", "last", "units or calendar", "axis"}, len(info.Dimensions), func(i int) []string {
		d := info.Dimensions[i]
		return []string{d.Name, strconv.FormatInt(d.Length, 10), d.Type, d.First, d.Last, cmp.Or(d.Calendar, d.Units), d.Axis}
	})
	arrays := slices.DeleteFunc(slices.Clone(info.Arrays), func(a reader.ArrayInfo) bool {
		return a.Coordinate && len(a.Dims) == 1 && a.Dims[0] == a.Name // shown as a dimension
	})
	p.section("Arrays", true, []string{"name", "dimensions", "type", "chunks", "codecs", "units", "about"}, len(arrays), func(i int) []string {
		return arrayRow(arrays[i])
	})
	p.section("Groups", true, []string{"name"}, len(info.Groups), func(i int) []string { return info.Groups[i : i+1] })
	names := slices.Sorted(maps.Keys(info.Attrs))
	p.section("Attributes", false, []string{"name", "value"}, len(names), func(i int) []string {
		return []string{names[i], fmt.Sprint(info.Attrs[names[i]])}
	})
	p.warnings(ds.Warnings())
	return p.view(info.String(), ds.Warnings()), nil
}

func arrayRow(a reader.ArrayInfo) []string {
	if a.Error != "" {
		return []string{a.Name, "", "", "", "", "", "cannot be read: " + a.Error}
	}
	chunks := shapeText(a.Chunks)
	if a.Shards != nil {
		chunks += " in " + shapeText(a.Shards)
	}
	units, _ := a.Attrs["units"].(string)
	about, ok := a.Attrs["long_name"].(string)
	if !ok {
		about, _ = a.Attrs["standard_name"].(string)
	}
	return []string{a.Name, strings.Join(a.Dims, ", "), a.Type, chunks, strings.Join(a.Codecs, ", "), units, about}
}

func shapeText[T int | int64](shape []T) string {
	parts := make([]string, len(shape))
	for i, n := range shape {
		parts[i] = strconv.FormatInt(int64(n), 10)
	}
	return strings.Join(parts, " × ")
}

// Plan shows how a query will run, and its warnings.
func Plan(plan *reader.Plan) *View {
	var p page
	text := plan.String()
	p.preformatted(text)
	p.warnings(plan.Warnings())
	return p.view(text, plan.Warnings())
}

// Table shows the first and last rows of a result, what it cost, and its warnings.
func Table(t *reader.Table) *View {
	columns := t.Columns[:min(len(t.Columns), shownColumns)]
	var g sheet
	names, units := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		names[i], units[i] = c.Name, c.Attrs["units"]
	}
	if len(columns) == 0 {
		return g.view("", plural(0, "row"), t.Warnings)
	}
	g.head = append(g.head, names)
	if strings.Join(units, "") != "" {
		g.head = append(g.head, units)
	}
	for _, row := range ends(t.Len(), shownRows) {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = cellText(c, row)
		}
		g.body = append(g.body, cells)
	}

	note := plural(int64(t.Len()), "row")
	if len(columns) < len(t.Columns) {
		note += fmt.Sprintf(", the first %d of %d columns", len(columns), len(t.Columns))
	}
	return g.view("", note+cost(t.Stats), t.Warnings)
}

// Grid shows the corners of a block between its axes, what it cost, and its
// warnings. If more than two dimensions vary, it shows the last two, at the
// start of the others. [PlotGrid] draws all of the block.
func Grid(grid *reader.Grid) *View {
	axes := grid.Axes
	var sizes []string
	for _, axis := range axes {
		sizes = append(sizes, fmt.Sprintf("%s: %d", axis.Name, axis.Len()))
	}
	title := fmt.Sprintf("%s (%s)", withUnits(grid.Name, grid.Attrs["units"]), strings.Join(sizes, ", "))
	note := plural(int64(grid.Len()), "cell")
	var g sheet
	if grid.Len() == 0 {
		return g.view(title, note+cost(grid.Stats), grid.Warnings)
	}

	varying := slices.DeleteFunc(slices.Clone(axes), func(axis *reader.Column) bool { return axis.Len() == 1 })
	varying = varying[max(len(varying)-2, 0):]
	for _, axis := range axes {
		if !slices.Contains(varying, axis) {
			title += ", " + fixedText(axis)
		}
	}
	switch len(varying) {
	case 0:
		g.head, g.body = [][]string{{grid.Name}}, [][]string{{gridText(&grid.Column, 0)}}
	case 1:
		g.head = [][]string{{varying[0].Name, grid.Name}}
		for _, i := range ends(grid.Len(), shownRows) {
			g.body = append(g.body, []string{cellText(varying[0], i), gridText(&grid.Column, i)})
		}
	default:
		g = corners(&grid.Column, varying[0], varying[1])
	}
	return g.view(title, note+cost(grid.Stats), grid.Warnings)
}

// corners lays out the first down.Len() by across.Len() values.
func corners(values, down, across *reader.Column) sheet {
	columns := ends(across.Len(), shownCells)
	head := []string{down.Name + ` \ ` + across.Name}
	for _, x := range columns {
		head = append(head, cellText(across, x))
	}
	g := sheet{head: [][]string{head}}
	for _, y := range ends(down.Len(), shownCells) {
		cells := []string{cellText(down, y)}
		for _, x := range columns {
			at := y*across.Len() + x
			if x == skipped || y == skipped {
				at = skipped
			}
			cells = append(cells, gridText(values, at))
		}
		g.body = append(g.body, cells)
	}
	return g
}

// skipped stands for the positions that ends leaves out.
const skipped = -1

// ends returns all of n positions, or the first and last ones if there are
// more than most.
func ends(n, most int) []int {
	var positions []int
	for i := 0; i < n; i++ {
		if n > most+2 && i == most/2 {
			positions, i = append(positions, skipped), n-most/2
		}
		positions = append(positions, i)
	}
	return positions
}

func cellText(c *reader.Column, i int) string {
	switch {
	case i == skipped:
		return "…"
	case isMissing(c, i):
		return "null"
	}
	return c.Text(i)
}

// gridText is cellText without the digits that a float32 gains when a grid widens it.
func gridText(c *reader.Column, i int) string {
	if values, ok := c.Values.([]float64); ok && i != skipped && i < len(values) && !isMissing(c, i) {
		if v := values[i]; v != math.Trunc(v) && float64(float32(v)) == v {
			return strconv.FormatFloat(v, 'g', -1, 32)
		}
	}
	return cellText(c, i)
}

func isMissing(c *reader.Column, i int) bool { return i < len(c.Missing) && c.Missing[i] }

func cost(s reader.Stats) string {
	if s.ChunksRead == 0 && s.ChunksSkipped == 0 {
		return ""
	}
	return fmt.Sprintf("; %s read, %d skipped", plural(s.ChunksRead, "chunk"), s.ChunksSkipped)
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func withUnits(name, units string) string {
	if units == "" {
		return name
	}
	return name + " [" + units + "]"
}

// fixedText describes a key that has one value.
func fixedText(c *reader.Column) string { return c.Name + " = " + textAt(c, 0) }

// textAt is cellText without the midnight of a date.
func textAt(c *reader.Column, row int) string {
	text := cellText(c, row)
	if _, _, isDate := dates(c, 1); isDate {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "T00:00:00"), " 00:00:00")
	}
	return text
}
