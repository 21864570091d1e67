package place

import (
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/vec"
)

// inferTypes gives each column that has cells the first type that fits all of them.
func (t *Table) inferTypes() {
	var ofFile Mark
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Mark = marksOf(c.Cells)
		ofFile |= c.Mark
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Cells != nil {
			if c.Mark == 0 {
				c.Mark = ofFile
			}
			c.infer()
		}
	}
}

// marksOf returns the marks of cells that are all numbers.
func marksOf(cells []string) (seen Mark) {
	for _, cell := range cells {
		// Only a mark that has not been seen can change the answer.
		if seen&Point == 0 && strings.Contains(cell, ".") || seen&Comma == 0 && strings.Contains(cell, ",") {
			n, mark, sure := scanNumber(cell)
			if n.IsNaN() {
				return seen
			}
			if sure {
				seen |= mark
			}
		}
	}
	return seen
}

func (c *Column) infer() {
	if role := RoleOf(c.Name); role != Other && parseCells(c, arrow.PrimitiveTypes.Float64, func(cell string) (float64, bool) {
		degrees, err := ParseDegrees(cell, role)
		return degrees, err == nil
	}) {
		return
	}
	if parseCells(c, arrow.PrimitiveTypes.Int64, c.integer) || parseCells(c, arrow.PrimitiveTypes.Float64, c.float) || parseCells(c, microseconds, timestamp) {
		return
	}
	c.Type, c.Values = arrow.BinaryTypes.String, vec.Vector{Kind: vec.Text, Len: len(c.Cells), Text: c.Cells, Mem: vec.Heap}
	for row, cell := range c.Cells {
		if cell == "" {
			c.Values.SetNull(row)
		}
	}
}

// parseCells sets the values of c, if it has some and parse takes them all.
func parseCells[T int64 | float64](c *Column, t arrow.DataType, parse func(string) (T, bool)) bool {
	var v vec.Vector
	var values []T
	for row, cell := range c.Cells {
		if IsMissing(cell) {
			if values != nil {
				v.SetNull(row)
			}
			continue
		}
		value, ok := parse(cell)
		if !ok {
			return false
		}
		if values == nil {
			kind, _ := vec.KindOf(t)
			v = vec.New(vec.Heap, kind, len(c.Cells))
			if values = vec.Values[T](&v); row > 0 {
				v.SetNulls(0, row)
			}
		}
		values[row] = value
	}
	c.Type, c.Values = t, v
	return values != nil
}

// number reads a cell, unless it is an id that a number would not give back, as 007 is.
func (c *Column) number(cell string) (exact.Number, bool) {
	n, err := ParseNumber(cell, c.Mark)
	digits := strings.TrimLeft(cell, "+-")
	return n, err == nil && !(len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9')
}

func (c *Column) integer(cell string) (int64, bool) {
	n, ok := c.number(cell)
	if _, mark, _ := scanNumber(cell); !ok || mark != 0 || strings.ContainsAny(cell, "eE") {
		return 0, false
	}
	return exact.As[int64](n)
}

func (c *Column) float(cell string) (float64, bool) {
	n, ok := c.number(cell)
	isLongID := math.Abs(n.Float64()) >= 1<<53 && !strings.ContainsAny(cell, ".,eE")
	return n.Float64(), ok && !isLongID
}

func timestamp(cell string) (int64, bool) {
	seconds, nanos, err := ParseTime(cell, calendar.ProlepticGregorian)
	isDate := len(cell) >= len("2020-1-1") && (cell[4] == '-' || cell[4] == '/')
	return seconds*1e6 + nanos/1e3, err == nil && isDate && nanos%1e3 == 0
}
