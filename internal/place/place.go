// Package place holds the insides of points and regions. Package places builds them, and the engine reads them.
package place

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/vec"
)

// MaxRows is the most points or regions that there may be.
const MaxRows = 50_000_000

// ErrTooMany is the error beyond MaxRows.
var ErrTooMany = fmt.Errorf("there are more than %d million rows", MaxRows/1_000_000)

// A Table is columns of one length, with distinct names. It must not be changed.
type Table struct {
	Len     int
	Columns []Column
	// Lines has the line of each row, if the table was read from CSV.
	Lines []int64
	// Geometry says that the last two columns are the latitude and longitude of a geometry.
	Geometry bool
}

// A Column is one column of a Table.
type Column struct {
	Name string
	// Type is bool, an integer, float32, float64, string, or a timestamp with no zone or a duration, of any unit.
	Type arrow.DataType
	// Values is on the heap, and must not be released. NaN is null. Timestamps are Gregorian.
	Values vec.Vector
	// Cells has the text of each value, if the column was read from CSV, and Mark how its numbers are written.
	Cells []string
	Mark  Mark
}

// Names returns the names of the columns. t may be nil.
func (t *Table) Names() []string {
	if t == nil {
		return nil
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Text returns a value of c as it was written, if it was text. It is empty for a null.
func (c *Column) Text(row int) (text string, ok bool) {
	switch {
	case c.Cells != nil:
		return c.Cells[row], true
	case c.Values.Kind != vec.Text || c.Values.IsNull(row):
		return "", c.Values.Kind == vec.Text
	}
	return c.Values.Text[row], true
}

// TwoSpellings returns two cells that differ and are read as the same number, if a column that is no latitude or longitude has such.
func (c *Column) TwoSpellings() (one, other string, found bool) {
	if id := c.Type.ID(); RoleOf(c.Name) != Other || !arrow.IsInteger(id) && !arrow.IsFloating(id) {
		return "", "", false
	}
	first := map[vec.Key]string{}
	for row, cell := range c.Cells {
		key := c.Values.Key(row)
		if earlier, seen := first[key]; !seen {
			first[key] = cell
		} else if earlier != cell && !key.Null {
			return lex.Clip(earlier), lex.Clip(cell), true
		}
	}
	return "", "", false
}

// CellError says where a value is that cannot be used. problem completes a sentence that starts with the value.
func (t *Table) CellError(c *Column, row int, problem error) error {
	where, value := fmt.Sprintf("point %d", row), "the value"
	if t.Lines != nil {
		where = fmt.Sprintf("line %d", t.Lines[row])
	}
	if text, ok := c.Text(row); ok {
		value = fmt.Sprintf("%q", lex.Clip(text))
	}
	return fmt.Errorf("%s, column %q: %s %w", where, lex.Clip(c.Name), value, problem)
}

// Points holds a table or none. places.Points converts to it.
type Points struct{ table *Table }

// NewPoints returns the points that are the rows of t.
func NewPoints(t *Table) Points { return Points{t} }

// Table returns the points, or nil for the zero Points.
func (p Points) Table() *Table { return p.table }

// Regions holds shapes with their properties, or none. places.Regions converts to it.
type Regions struct{ set *regionSet }

type regionSet struct {
	shapes     []orb.MultiPolygon
	properties *Table
}

// Shapes returns the shape of each region, in degrees, with closed rings. They must not be changed.
func (r Regions) Shapes() []orb.MultiPolygon {
	if r.set == nil {
		return nil
	}
	return r.set.shapes
}

// Table returns a row of properties for each region, or nil for the zero Regions.
func (r Regions) Table() *Table {
	if r.set == nil {
		return nil
	}
	return r.set.properties
}

// Label names region i in a message: by its property "name", quoted, or else by its position.
func (r Regions) Label(i int) string {
	for _, c := range r.set.properties.Columns {
		if text, _ := c.Text(i); text != "" && Fold(c.Name) == "name" {
			return fmt.Sprintf("%q", lex.Clip(text))
		}
	}
	return fmt.Sprint(i)
}
