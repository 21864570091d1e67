package locate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/coords"
)

// An Extent is an axis of latitudes or longitudes, with the ends of its cells.
type Extent struct {
	Axis *coords.Axis
	// Bounds has the two ends of each cell in turn, in either order. If it is nil, cells end halfway to the next.
	Bounds []float64
}

// Cover returns for each shape the cells that it overlaps, with its share of each in the plane of the axes.
// tangled lists the shapes that were seen to cross or overlap themselves, so that their shares are not exact.
func Cover(shapes []orb.MultiPolygon, lat, lon Extent) (runs [][]Run, tangled []int, err error) {
	rows, err := lat.cells(false)
	if err != nil {
		return nil, nil, err
	}
	columns, err := lon.cells(true)
	if err != nil {
		return nil, nil, err
	}
	c := coverer{rows: newRuler(rows), columns: newRuler(everyTurn(columns))}
	for _, marks := range [][]mark{c.rows.marks, c.columns.marks} {
		if !slices.IsSortedFunc(marks, func(a, b mark) int { return cmp.Compare(a.hi, b.hi) }) {
			return nil, nil, errors.New("cover cannot be computed, as the bounds of one cell lie within those of another")
		}
	}
	runs = make([][]Run, len(shapes))
	for i, shape := range shapes {
		c.pieces, c.tangled = c.pieces[:0], false
		for _, polygon := range shape {
			for k, ring := range polygon {
				c.addRing(ring, k > 0)
			}
		}
		if runs[i] = c.add(c.sweep()); c.tangled {
			tangled = append(tangled, i)
		}
	}
	return runs, tangled, nil
}

// A coverer sums, for each edge, the signed area east of it.
type coverer struct {
	rows, columns ruler
	pieces        []piece
	tangled       bool
}

// A piece is what edges add to a row: a share of one cell, and a share of every cell from that one on.
type piece struct {
	row, column  int
	here, onward float64
	// size is the sum of the magnitudes that were added, by which rounding errors are told from shares.
	size float64
}

func (c *coverer) addRing(ring orb.Ring, isHole bool) {
	if len(ring) == 0 {
		return
	}
	sign := 1.0
	if (ring.Orientation() == orb.CW) != isHole {
		sign = -1
	}
	for i := 1; i < len(ring); i++ {
		switch a, b := ring[i-1], ring[i]; {
		case a[1] > b[1]:
			c.addEdge(newEdge(a, b), sign)
		case a[1] < b[1]:
			c.addEdge(newEdge(a, b), -sign)
		}
	}
}

func (c *coverer) addEdge(e edge, sign float64) {
	rows, columns := c.rows.marks, c.columns.marks
	for r := c.rows.past(e.south[1]); r < len(rows) && rows[r].lo < e.north[1]; r++ {
		south, north := max(rows[r].lo, e.south[1]), min(rows[r].hi, e.north[1])
		height := sign * (north - south) / (rows[r].hi - rows[r].lo)
		a, b := e.at(south), e.at(north)
		west, east := min(a, b), max(a, b)
		k := c.columns.past(west)
		for ; k < len(columns) && columns[k].lo < east; k++ {
			c.put(piece{row: r, column: k, here: height * shareEastOf(west, east, columns[k])})
		}
		c.put(piece{row: r, column: k, onward: height, size: math.Abs(height)})
	}
}

// put adds p to one of the last pieces if it can, as short edges stay in a cell for long.
func (c *coverer) put(p piece) {
	for i := len(c.pieces) - 1; i >= max(len(c.pieces)-2, 0); i-- {
		if q := &c.pieces[i]; q.row == p.row && q.column == p.column {
			q.here, q.onward, q.size = q.here+p.here, q.onward+p.onward, q.size+p.size
			return
		}
	}
	c.pieces = append(c.pieces, p)
}

// shareEastOf returns how much of a cell is east of a line that crosses its row between two longitudes.
func shareEastOf(west, east float64, cell mark) float64 {
	from, to := max(west, cell.lo), min(east, cell.hi)
	within := ((cell.hi - from) + (cell.hi - to)) / 2 / (cell.hi - cell.lo)
	if west == east {
		return within
	}
	return (from - west + (to-from)*within) / (east - west)
}

// sweep turns the pieces into runs. A cell may be in several, one for each turn of the circle.
func (c *coverer) sweep() (runs []Run) {
	slices.SortFunc(c.pieces, func(a, b piece) int { return cmp.Or(a.row-b.row, a.column-b.column) })
	for rest := c.pieces; len(rest) > 0; {
		row, n, noise := rest[0].row, 0, 0.0
		for ; n < len(rest) && rest[n].row == row; n++ {
			noise += 1e-13 * rest[n].size
		}
		emit := func(from, to int, share float64) {
			if math.Abs(share-1) <= noise {
				share = 1
			}
			if c.tangled = c.tangled || from < to && share < -slack; share > noise {
				runs = c.columns.appendRuns(runs, c.rows.marks[row].at, from, min(to, len(c.columns.marks)), share)
			}
		}
		onward := 0.0
		for i := 0; i < n; {
			column, here := rest[i].column, 0.0
			for ; i < n && rest[i].column == column; i++ {
				here, onward = here+rest[i].here, onward+rest[i].onward
			}
			if emit(column, column+1, onward+here); i < n {
				emit(column+1, rest[i].column, onward)
			}
		}
		rest = rest[n:]
	}
	return runs
}

// slack is how far a share may be outside 0 to 1 before its shape counts as tangled.
const slack = 1e-6

// add sorts runs, and sums the shares where they overlap.
func (c *coverer) add(runs []Run) (out []Run) {
	sortRuns(runs)
	var open []Run // those that hold the position at
	for at := int64(0); len(runs) > 0 || len(open) > 0; {
		if len(open) == 0 {
			open, at, runs = append(open, runs[0]), runs[0].Start, runs[1:]
		}
		next := Run{Row: open[0].Row, Start: at, End: math.MaxInt64}
		for ; len(runs) > 0 && runs[0].Row == next.Row; runs = runs[1:] {
			if runs[0].Start > at {
				next.End = runs[0].Start
				break
			}
			open = append(open, runs[0])
		}
		for _, r := range open {
			next.End, next.Cover = min(next.End, r.End), next.Cover+r.Cover
		}
		c.tangled = c.tangled || next.Cover > 1+slack
		next.Cover, at = min(next.Cover, 1), next.End
		open = slices.DeleteFunc(open, func(r Run) bool { return r.End == at })
		if n := len(out) - 1; n >= 0 && out[n].Row == next.Row && out[n].End == next.Start && out[n].Cover == next.Cover {
			out[n].End = next.End
		} else {
			out = append(out, next)
		}
	}
	return out
}
