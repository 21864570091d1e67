package view

import (
	"math"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/reader"
)

// A kind is a kind of plot.
type kind uint8

const (
	alongRows kind = iota // one line, against the row number
	alongKey              // a line for each value, along a
	seriesOfB             // a line along a for each value of b
	cells                 // a heat map over a and b
	mesh                  // the cells of a grid over a and b, at their latitude and longitude
	dots                  // a dot at each latitude and longitude
)

// An arrangement gives the columns of a table their parts in a plot.
type arrangement struct {
	kind     kind
	a, b     *measure
	lat, lon *measure
	values   []*measure
	fixed    []*reader.Column
}

// arrange chooses the plot of some columns, as [Plot] describes.
func arrange(columns []*reader.Column) (*arrangement, error) {
	if len(columns) == 0 || columns[0].Len() == 0 {
		return nil, unplottable("the result has no rows")
	}
	r, rows := new(arrangement), columns[0].Len()
	var measures []*measure
	for i, column := range columns {
		if column.Len() != rows {
			return nil, unplottable("column %q has %d rows, not %d", column.Name, column.Len(), rows)
		}
		m, err := newMeasure(column)
		if err != nil {
			return nil, err
		}
		// A single row keeps its last key as the axis.
		if last := len(columns) - 1; m.isConstant() && i < last && (rows > 1 || i < last-1) {
			r.fixed = append(r.fixed, column)
		} else {
			measures = append(measures, m)
		}
	}
	if len(measures) == 1 {
		r.kind, r.a, r.values = alongRows, rowNumbers(rows), measures
	} else if !r.asMap(measures) && !r.byOneKey(measures) && !r.byTwoKeys(measures) {
		return nil, unplottable("the result varies in %s; select one value, and filter or aggregate until one or two keys are left "+
			"(lines take one key, or two of which one has few values, and a heat map takes two keys and one value)", names(measures))
	}
	return r, nil
}

// asMap takes one value at latitudes and longitudes that are not the axes of a grid.
func (r *arrangement) asMap(measures []*measure) bool {
	n := len(measures)
	if n != 3 && n != 5 {
		return false
	}
	lat, lon := measures[n-3], measures[n-2]
	if lat.isLongitude() {
		lat, lon = lon, lat
	}
	if !lat.isLatitude() || !lon.isLongitude() {
		return false
	}
	switch a, b := measures[0], measures[1]; {
	case n == 3 && isScattered(lat, lon) && !repeatsPair(lat, lon):
		r.kind = dots
	case n == 5 && a.isAmount() && b.isAmount() && !a.site && !b.site && !a.isUnique() && !repeatsPair(a, b):
		if r.kind, r.a, r.b = mesh, a, b; isScattered(a, b) {
			r.kind = dots
		}
	default:
		return false
	}
	r.lat, r.lon, r.values = lat, lon, measures[n-1:]
	return true
}

func (r *arrangement) byOneKey(measures []*measure) bool {
	key, values := measures[0], slices.Clone(measures[1:])
	if !key.isUnique() {
		return false
	}
	if key.site {
		key, values = nameOf(key, values)
	}
	if slices.ContainsFunc(values, (*measure).isAmount) {
		values = slices.DeleteFunc(values, func(m *measure) bool { return !m.isAmount() })
	}
	r.kind, r.a, r.values = alongKey, key, values
	return true
}

func (r *arrangement) byTwoKeys(measures []*measure) bool {
	a := measures[0]
	at := slices.IndexFunc(measures[:len(measures)-1], func(m *measure) bool { return !m.follows(a) })
	if at < 0 || repeatsPair(a, measures[at]) {
		return false
	}
	b, values := measures[at], slices.Concat(measures[1:at], measures[at+1:])
	a, values = nameOf(a, values)
	b, values = nameOf(b, values)
	// What only describes a key, as a site's latitude does, is no value.
	last := values[len(values)-1]
	values = slices.DeleteFunc(values, func(m *measure) bool { return m != last && (m.follows(a) || m.follows(b)) })

	switch {
	case makesSeries(a, b):
		r.kind, a, b = seriesOfB, b, a
	case makesSeries(b, a):
		r.kind = seriesOfB
	case len(values) == 1:
		r.kind = cells
	default:
		return false
	}
	// A further key, as of a table with three, must not pass for a value.
	if slices.ContainsFunc(values[:len(values)-1], func(m *measure) bool { return !m.isAmount() }) {
		return false
	}
	r.a, r.b, r.values = a, b, values
	return true
}

// nameOf replaces a key of numbers by the first of others, the last aside, that is a text for each of them.
func nameOf(key *measure, others []*measure) (name *measure, rest []*measure) {
	at := slices.IndexFunc(others[:len(others)-1], func(m *measure) bool {
		return key.isAmount() && m.labels != nil && m.present() == key.present() && m.follows(key) && key.follows(m)
	})
	if at < 0 {
		return key, others
	}
	name = others[at]
	name.site = name.site || key.site
	return name, slices.Delete(others, at, at+1)
}

// makesSeries reports whether each value of key is best shown as a line along axis.
func makesSeries(key, axis *measure) bool {
	n := len(key.keys())
	switch {
	case n > mostSeries || axis.site && !key.site:
		return false
	case key.site:
		return true
	case key.labels != nil:
		return axis.labels == nil
	}
	return n <= len(lineColours) && len(axis.keys()) > 2*n && axis.labels == nil && !(key.isHorizontal() && axis.isHorizontal())
}

// isScattered reports whether the rows fill too little of the grid of two keys for that to be what they lie on.
func isScattered(a, b *measure) bool {
	rows, na, nb := len(a.values), len(a.keys()), len(b.keys())
	return min(na, nb)*4 > rows*3 || na*nb > 50*rows
}

// repeatsPair reports whether two rows agree in both keys.
func repeatsPair(a, b *measure) bool {
	across := len(b.keys())
	pairs := make([]int, 0, len(a.values))
	for row := range a.values {
		if i, j := a.rank(row), b.rank(row); i >= 0 && j >= 0 {
			pairs = append(pairs, i*across+j)
		}
	}
	slices.Sort(pairs)
	return len(slices.Compact(pairs)) < len(pairs)
}

// keys returns the values other than NaN, ascending and each once.
func (m *measure) keys() []float64 {
	if m.sorted == nil {
		m.sorted = distinct(m.values)
	}
	return m.sorted
}

// rank returns the place of a row's value among the keys, or -1 if it is missing.
func (m *measure) rank(row int) int {
	if at, found := slices.BinarySearch(m.keys(), m.values[row]); found {
		return at
	}
	return -1
}

func (m *measure) isUnique() bool { return len(m.keys()) == m.present() }

// follows reports whether rows that agree in key agree in m.
func (m *measure) follows(key *measure) bool {
	first := slices.Repeat([]int{-1}, len(key.keys()))
	for row, v := range m.values {
		switch at := key.rank(row); {
		case at < 0:
		case first[at] < 0:
			first[at] = row
		case v != m.values[first[at]] && !(math.IsNaN(v) && math.IsNaN(m.values[first[at]])):
			return false
		}
	}
	return true
}

// namesSite reports whether a column tells points or regions apart.
func namesSite(name string) bool {
	owner, _, _ := strings.Cut(strings.ToLower(name), ".")
	return owner == "point" || owner == "region"
}
