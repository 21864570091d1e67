package scan

import "github.com/zarrq/zarrq/internal/vec"

// A Counter counts cells by their values in one array, without reading it. A scan
// has one only if that is all that its aggregates need: their inputs are that array, and can be summarized.
type Counter interface {
	// Filters reports whether it counts only the cells that pass the plan's filter, so that it may be given any. Otherwise they must all pass.
	Filters() bool
	// Count passes to use the cells of each piece of w that it can count, in order, with their tally.
	Count(w Window, use func(cells Window, tally *Tally)) error
}

// A Tally is the distinct values of some cells. It lasts until the function that is given it returns.
type Tally struct {
	Values vec.Vector
	// Counts has the number of cells with each value, which is above 0.
	Counts []int64
	// Keys has the group of each value, unless groups go by dimensions alone.
	Keys []vec.Vector
}

// Summary returns that of the cells with value i.
func (t *Tally) Summary(i int) Summary {
	key := t.Values.Key(i)
	s := Summary{Least: key, Greatest: key}
	if key.Null {
		s.Nulls = t.Counts[i]
	}
	return s
}

// Counter returns what counts the scan's groups from an index, or nil.
func (s *Scan) Counter() Counter { return s.indexes.Counter() }
