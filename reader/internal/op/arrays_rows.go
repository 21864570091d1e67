package op

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A cellSink has each task of a scan put its rows in their cells of some arrays, each of which covers the hull.
type cellSink struct {
	cells Cells
	// sparse says that not every cell is a row. The cells are then also told when they are done.
	sparse bool

	variables []int
	operands  []*plan.Operand
	strides   [][]int // of each array, along each dimension of the layout
	rows      atomic.Int64
	// points is [plan.Layout.PointPlaces].
	points []int
}

var segmentLists = sync.Pool{New: func() any { return new([]vec.Segment) }}

// add adds an array, whose dimensions are those of the layout in the given order.
func (c *cellSink) add(variable int, o *plan.Operand, l *plan.Layout, dims []string) {
	strides, cells := make([]int, len(dims)), 1
	for _, name := range slices.Backward(dims) {
		d := slices.Index(l.Dims, name)
		strides[d], cells = cells, cells*int(l.Hull[d].Len())
	}
	c.variables, c.operands, c.strides = append(c.variables, variable), append(c.operands, o), append(c.strides, strides)
}

func (c *cellSink) run(s *scan.Scan) error {
	c.points = s.Plan.Layout.PointPlaces()
	return scan.Run(scan.NewDispatcher(s, scan.Sizing{}), func(t *scan.Task) (_ struct{}, err error) {
		if err = t.Prune(); err == nil {
			err = t.Feed(c, plan.WindowRows, c.operands)
		}
		if err == nil && c.sparse {
			err = c.finish(t)
		}
		return struct{}{}, err
	}, nil)
}

func (c *cellSink) Consume(w scan.Window) (bool, error) {
	if err := w.Prefetch(c.operands); err != nil {
		return false, err
	}
	c.rows.Add(int64(w.Len()))
	segs := segmentLists.Get().(*[]vec.Segment)
	defer segmentLists.Put(segs)
	for i, o := range c.operands {
		if i == 0 || !slices.Equal(c.strides[i], c.strides[i-1]) {
			*segs = c.appendRows((*segs)[:0], w, c.strides[i])
		}
		v, err := w.View(o)
		if err == nil {
			err = c.cells.Put(c.variables[i], &v, *segs)
		}
		if v.Release(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// fastest returns the dimension that varies fastest within a chunk, or -1, and the stride along it.
func fastest(l *plan.Layout, strides []int) (last, step int) {
	last, step = -1, 1
	for d, stride := range strides {
		if l.Fastest(d) >= 0 {
			last, step = d, stride
		}
	}
	return last, step
}

// appendRows ties the rows of a window to their cells.
func (c *cellSink) appendRows(segs []vec.Segment, w scan.Window, strides []int) []vec.Segment {
	l := w.Task().Layout
	last, step := fastest(l, strides)
	w.Stretches(last, func(s *scan.Stretch) {
		at := 0
		for d, pos := range s.Pos {
			at += l.Rank(d, pos) * strides[d]
		}
		segs = c.appendCells(segs, l, strides, vec.Segment{Row: s.Row, Len: s.Len, At: at, Step: step})
	})
	return segs
}

// appendCells appends a segment whose cells follow the ranks in the hull. Points are read in the order
// of their chunks, and are put back here in that of their table.
func (c *cellSink) appendCells(segs []vec.Segment, l *plan.Layout, strides []int, seg vec.Segment) []vec.Segment {
	if c.points == nil {
		return appendSegment(segs, seg)
	}
	d := l.SiteDim()
	rank, n := seg.At/strides[d]%len(c.points), seg.Len
	if last, _ := fastest(l, strides); last == d {
		n = 1
	}
	for i := 0; i < seg.Len; i, rank = i+n, rank+1 {
		segs = appendSegment(segs, vec.Segment{Row: seg.Row + i, Len: n, At: seg.At + i*seg.Step + (c.points[rank]-rank)*strides[d], Step: seg.Step})
	}
	return segs
}

// appendSegment appends seg, or lengthens the last segment if that leads to it.
func appendSegment(segs []vec.Segment, seg vec.Segment) []vec.Segment {
	if len(segs) > 0 {
		if last := &segs[len(segs)-1]; last.Step == seg.Step && last.Row+last.Len == seg.Row && last.At+last.Len*last.Step == seg.At {
			last.Len += seg.Len
			return segs
		}
	}
	return append(segs, seg)
}

// finish says that all cells of a task's pieces are done, whether they were rows or not.
func (c *cellSink) finish(t *scan.Task) error {
	segs := segmentLists.Get().(*[]vec.Segment)
	defer segmentLists.Put(segs)
	for i, strides := range c.strides {
		for _, p := range t.Pieces {
			*segs = c.appendPiece((*segs)[:0], t.Layout, p, strides)
			if err := c.cells.Put(c.variables[i], nil, *segs); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendPiece appends the cells of the hull that lie in a piece.
func (c *cellSink) appendPiece(segs []vec.Segment, l *plan.Layout, p scan.Piece, strides []int) []vec.Segment {
	last, step := fastest(l, strides)
	row := 0
	var visit func(d, at, n int)
	visit = func(d, at, n int) {
		if d == len(strides) {
			segs, row = c.appendCells(segs, l, strides, vec.Segment{Row: row, Len: n, At: at, Step: step}), row+n
			return
		}
		first, end := l.Rank(d, p.Lo[d]), l.Rank(d, p.Hi[d])
		if d == last && first < end {
			n, end = end-first, first+1
		}
		for rank := first; rank < end; rank++ {
			visit(d+1, at+rank*strides[d], n)
		}
	}
	visit(0, 0, 1)
	return segs
}
