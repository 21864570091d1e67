package save

import (
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A grid cuts the cells of one variable into chunks. Cells and chunks are numbered in C order.
type grid struct {
	shape, chunk, counts []int64
	stride, inner        []int64 // between cells in the array, and in a chunk
	cells, chunks        int64
	chunkCells           int64
}

func newGrid(shape, chunk []int64) (*grid, error) {
	n := len(shape)
	g := &grid{shape: shape, chunk: chunk, counts: make([]int64, n), stride: make([]int64, n), inner: make([]int64, n)}
	g.cells, g.chunks, g.chunkCells = 1, 1, 1
	for d := n - 1; d >= 0; d-- {
		g.counts[d], g.stride[d], g.inner[d] = ceilDiv(shape[d], chunk[d]), g.cells, g.chunkCells
		g.cells, g.chunks, g.chunkCells = region.Mul(g.cells, shape[d]), region.Mul(g.chunks, g.counts[d]), region.Mul(g.chunkCells, chunk[d])
	}
	if g.cells > maxCells {
		return nil, fmt.Errorf("its shape, %s, has too many cells", display.Shape(shape))
	}
	return g, nil
}

// index returns the place of a chunk along each dimension, and how many of its cells lie within the array.
func (g *grid) index(number int64) (index []int64, cells int64) {
	index, cells = make([]int64, len(g.shape)), 1
	for d, count := range slices.Backward(g.counts) {
		index[d], number = number%count, number/count
		cells *= min(g.chunk[d], g.shape[d]-index[d]*g.chunk[d])
	}
	return index, cells
}

// A line is the cells of one chunk from a cell on, along one dimension.
type line struct {
	chunk    int64
	cell, at int // the first, in the array and in the chunk
	len      int
	step     int // within the chunk
}

// line returns the line from a cell on whose cells lie step apart in the array. It has one cell if no dimension has that stride.
func (g *grid) line(cell, step int) line {
	l, rest := line{cell: cell, len: 1, step: 1}, int64(cell)
	for d, stride := range g.stride {
		pos := rest / stride
		index := pos / g.chunk[d]
		within := pos - index*g.chunk[d]
		l.chunk, l.at, rest = l.chunk*g.counts[d]+index, l.at+int(within*g.inner[d]), rest-pos*stride
		if stride == int64(step) && g.shape[d] > 1 {
			l.len, l.step = int(min(g.chunk[d]-within, g.shape[d]-pos)), int(g.inner[d])
		}
	}
	return l
}

// A piece ties consecutive rows to consecutive cells of a chunk, in the form that [vec.Gather] takes
// to fill the chunk: Row is the first cell, At is the first row, and Step is 1.
type piece = vec.Segment

// A cutter cuts segments into pieces, and groups those by chunk. It keeps its memory for the next use.
type cutter struct {
	chunks []int64 // in the order in which they first come
	pieces [][]piece
	places map[int64]int // in those two
}

// cut replaces the chunks and their pieces with those of segments whose places are cells of g.
func (c *cutter) cut(g *grid, segs []vec.Segment) {
	if c.places == nil {
		c.places = map[int64]int{}
	}
	clear(c.places)
	c.chunks, c.pieces = c.chunks[:0], c.pieces[:0]
	var l line
	var list *[]piece
	lineStep := 0
	for _, s := range segs {
		for s.Len > 0 {
			// The short segments that a filter leaves mostly share a line.
			skip := s.At - l.cell
			if s.Step != 1 || lineStep != 1 || skip < 0 || skip >= l.len {
				l, lineStep, skip = g.line(s.At, s.Step), s.Step, 0
				list = c.listOf(l.chunk)
			}
			n := min(s.Len, l.len-skip)
			if l.step == 1 {
				*list = appendPiece(*list, l.at+skip, s.Row, n)
			}
			for i := 0; l.step != 1 && i < n; i++ {
				*list = appendPiece(*list, l.at+(skip+i)*l.step, s.Row+i, 1)
			}
			s.Row, s.At, s.Len = s.Row+n, s.At+n*s.Step, s.Len-n
		}
	}
}

// listOf returns the pieces of a chunk, until the next call.
func (c *cutter) listOf(chunk int64) *[]piece {
	i, ok := c.places[chunk]
	if !ok {
		i = len(c.chunks)
		c.places[chunk], c.chunks, c.pieces = i, append(c.chunks, chunk), slices.Grow(c.pieces, 1)[:i+1]
		c.pieces[i] = c.pieces[i][:0]
	}
	return &c.pieces[i]
}

func appendPiece(pieces []piece, cell, row, n int) []piece {
	if len(pieces) > 0 {
		if last := &pieces[len(pieces)-1]; last.Row+last.Len == cell && last.At+last.Len == row {
			last.Len += n
			return pieces
		}
	}
	return append(pieces, piece{Row: cell, Len: n, At: row, Step: 1})
}
