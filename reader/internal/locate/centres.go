package locate

import (
	"cmp"
	"slices"
	"sort"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/coords"
)

// A Run is the cells from Start up to, and not including, End in one row. On two axes, the row is a position of
// the latitude and the others are positions of the longitude. On a Mesh they are its first and second dimension.
// The runs of a region are sorted by row and start, and do not overlap.
type Run struct {
	Row, Start, End int64
	// Cover is the region's share of each of the cells: above 0 and at most 1. It is 1 where only centres count.
	Cover float64
}

// Centres returns for each shape the cells whose centres lie in it, or on its west or south border.
func Centres(shapes []orb.MultiPolygon, lat, lon *coords.Axis) ([][]Run, error) {
	rows, err := sortedDegrees(lat)
	if err != nil {
		return nil, err
	}
	columns, err := sortedDegrees(lon)
	if err != nil {
		return nil, err
	}
	s := scanner{rows: newRuler(rows), columns: newRuler(everyTurn(columns))}
	out := make([][]Run, len(shapes))
	for i, shape := range shapes {
		var runs []Run
		for _, polygon := range shape {
			runs = s.scan(runs, polygon)
		}
		out[i] = unite(runs)
	}
	return out, nil
}

// An edge is a side of a ring, from its southern end. Two regions that share one thus compute the same crossings.
type edge struct{ south, north orb.Point }

func newEdge(a, b orb.Point) edge {
	if a[1] > b[1] {
		return edge{b, a}
	}
	return edge{a, b}
}

// at returns the longitude of e at a latitude.
func (e edge) at(lat float64) float64 {
	if lat == e.north[1] {
		return e.north[0]
	}
	return e.south[0] + float64((lat-e.south[1])*(e.north[0]-e.south[0]))/(e.north[1]-e.south[1])
}

// crossing is at, without the rounding error that would move a centre off a sloping border.
func (e edge) crossing(lat float64) float64 { return tidy(e.at(lat)) }

type scanner struct {
	rows, columns ruler
	crossings     []crossing
}

type crossing struct {
	row int
	lon float64
}

// scan adds the cells between each odd crossing of a row and the next.
func (s *scanner) scan(runs []Run, polygon orb.Polygon) []Run {
	s.crossings = s.crossings[:0]
	lats := s.rows.marks
	for _, ring := range polygon {
		row := 0
		for i := 1; i < len(ring); i++ {
			e := newEdge(ring[i-1], ring[i])
			south, north := tidy(e.south[1]), tidy(e.north[1])
			// The next edge mostly starts between the same two rows.
			if row == len(lats) || lats[row].lo < south || row > 0 && lats[row-1].lo >= south {
				row = s.rows.from(south)
			}
			for r := row; r < len(lats) && lats[r].lo < north; r++ {
				s.crossings = append(s.crossings, crossing{r, e.crossing(lats[r].lo)})
			}
		}
	}
	slices.SortFunc(s.crossings, func(a, b crossing) int { return cmp.Or(a.row-b.row, cmp.Compare(a.lon, b.lon)) })
	for i := 0; i+1 < len(s.crossings); i += 2 {
		west, east := s.crossings[i], s.crossings[i+1]
		runs = s.columns.appendRuns(runs, lats[west.row].at, s.columns.from(west.lon), s.columns.from(east.lon), 1)
	}
	return runs
}

// A ruler is the cells of an axis in ascending order.
type ruler struct {
	marks []mark
	// ends has for each mark the end of the stretch from it in which positions go up or down by one.
	ends []int
}

func newRuler(marks []mark) ruler {
	ends := make([]int, len(marks))
	for i := len(marks) - 1; i >= 0; i-- {
		ends[i] = i + 1
		if i+1 == len(marks) {
			continue
		}
		if step := marks[i+1].at - marks[i].at; step == 1 || step == -1 {
			if ends[i] = i + 2; i+2 < len(marks) && marks[i+2].at-marks[i+1].at == step {
				ends[i] = ends[i+1]
			}
		}
	}
	return ruler{marks, ends}
}

// from returns the first mark that starts at v or later.
func (r ruler) from(v float64) int {
	return sort.Search(len(r.marks), func(i int) bool { return r.marks[i].lo >= v })
}

// past returns the first mark that ends after v.
func (r ruler) past(v float64) int {
	return sort.Search(len(r.marks), func(i int) bool { return r.marks[i].hi > v })
}

// appendRuns adds the positions of the marks from one up to another.
func (r ruler) appendRuns(runs []Run, row int64, from, to int, cover float64) []Run {
	for from < to {
		end := min(r.ends[from], to)
		a, b := r.marks[from].at, r.marks[end-1].at
		runs, from = append(runs, Run{row, min(a, b), max(a, b) + 1, cover}), end
	}
	return runs
}

func sortRuns(runs []Run) {
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Start, b.Start)) })
}

// unite sorts runs, and joins those that touch or overlap.
func unite(runs []Run) []Run {
	sortRuns(runs)
	out := runs[:0]
	for _, r := range runs {
		if n := len(out) - 1; n >= 0 && out[n].Row == r.Row && r.Start <= out[n].End {
			out[n].End = max(out[n].End, r.End)
		} else {
			out = append(out, r)
		}
	}
	return out
}
