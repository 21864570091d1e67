package scan

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// A chunkList lists the chunks of a source that a selection falls in.
type chunkList struct {
	indexes [][]int64
	numbers []int64
	places  map[int64]int
	slab    []int64
	rows    []blockRows // by chunk, for gatherBlocks
}

func (at *chunkList) reset() {
	if at.places == nil {
		at.places = map[int64]int{}
	}
	clear(at.places)
	at.indexes, at.numbers, at.slab = at.indexes[:0], at.numbers[:0], at.slab[:0]
}

// add returns the place of a chunk in the list.
func (at *chunkList) add(col *catalog.Column, index []int64) int {
	number := col.Grid.Chunks.Number(index)
	place, ok := at.places[number]
	if !ok {
		place, at.places[number] = len(at.numbers), len(at.numbers)
		at.slab = append(at.slab, index...)
		at.indexes, at.numbers = append(at.indexes, at.slab[len(at.slab)-len(index):]), append(at.numbers, number)
	}
	return place
}

// Nowhere stands in place of a chunk for rows that a map takes to no cell, and that are null.
const Nowhere = -1

// Locate returns the chunks of src under sel, which last until it is called again. If visit is not nil, it is told of
// each stretch of rows that falls in one of them: that chunk's place in the list, the stretch's first address, and its cells in the chunk.
func (t *Task) Locate(src *plan.Source, sel Selection, visit func(place, cell int, seg vec.Segment)) [][]int64 {
	if visit == nil {
		visit = func(int, int, vec.Segment) {}
	}
	at := &t.located
	if at.reset(); !src.Aligned {
		t.locateShared(src, sel, false, visit)
		return at.indexes
	}
	row := 0
	for i, part := range t.ByPiece(sel) {
		place := len(at.indexes)
		at.indexes = append(at.indexes, t.Pieces[i].Index)
		for _, r := range part {
			visit(place, r.Start, vec.Segment{Row: row, Len: r.Len, At: r.Start - i*t.Span, Step: 1})
			row += r.Len
		}
	}
	return at.indexes
}

// locateShared is Locate for a source that is not aligned. If inBlock is set, places are those in a chunk's block.
func (t *Task) locateShared(src *plan.Source, sel Selection, inBlock bool, visit func(place, cell int, seg vec.Segment)) {
	c := t.newCursor(src, inBlock)
	t.stretches(sel, c.last, func(s *Stretch) {
		for done := 0; done < s.Len; {
			seg, inside := c.follow(s, done)
			if inside {
				c.address(&seg)
				visit(c.place, s.Cell+done, seg)
			} else {
				visit(Nowhere, s.Cell+done, seg)
			}
			done += seg.Len
		}
	})
}

// A cursor follows the rows of a task through the maps of a source.
type cursor struct {
	task    *Task
	src     *plan.Source
	inBlock bool
	last    int   // the layout's dimension along which stretches run
	dims    []int // those of the array that are followed one by one

	// pos and step say where the current rows are read, and the rest describes the chunk that they lie in.
	pos, step, index, lo, hi []int64
	place                    int
	stride, first            []int

	// picks, if set, stands for the other dimensions. spot is the chunk's, and spotStride the distance of its cells in the block.
	picks      *plan.Picks
	spot       int32
	spotStride int
}

func (t *Task) newCursor(src *plan.Source, inBlock bool) *cursor {
	rank := len(src.On)
	room := make([]int64, 5*rank)
	c := &cursor{
		task: t, src: src, inBlock: inBlock, last: t.Layout.Fastest(src.On...), place: Nowhere, spot: Nowhere,
		index: room[:rank], lo: room[rank : 2*rank], hi: room[2*rank : 3*rank], pos: room[3*rank : 4*rank], step: room[4*rank:],
		stride: slices.Clone(src.Column.Grid.Stride), first: make([]int, rank), dims: make([]int, 0, rank),
	}
	if inBlock {
		c.picks = src.Array.Picks
	}
	for i := range rank {
		if c.picks == nil || !slices.Contains(c.picks.Dims, i) {
			c.dims = append(c.dims, i)
		}
	}
	return c
}

// follow moves to the rows of a stretch from done on, and returns those that the maps take alike.
func (c *cursor) follow(s *Stretch, done int) (seg vec.Segment, inside bool) {
	n, inside := int64(s.Len-done), true
	for _, i := range c.dims {
		d := c.src.On[i]
		moving := d == c.last && s.Step == 1
		var from int64
		if d != plan.Fixed {
			from = s.Pos[d]
		}
		if moving {
			from += int64(done)
		}
		to, most, by, ok := c.src.Maps[i].At(from)
		if c.pos[i], c.step[i], inside = to, 0, inside && ok; moving {
			n, c.step[i] = min(n, most), by
		}
	}
	return vec.Segment{Row: s.Row + done, Len: int(n)}, inside
}

// address enters the chunk of the current rows, gives seg their places, and ends it with that chunk.
func (c *cursor) address(seg *vec.Segment) {
	for _, i := range c.dims {
		if p := c.pos[i]; p < c.lo[i] || p >= c.hi[i] {
			c.index[i], c.place = c.src.Column.Grid.ChunkAt(i, p), Nowhere
		}
	}
	if c.place == Nowhere {
		c.enter()
	}
	for _, i := range c.dims {
		p := c.pos[i]
		if c.inBlock {
			seg.At += (plan.Rank(c.src.Array.Reach[i], p) - c.first[i]) * c.stride[i]
		} else {
			seg.At += int(p-c.lo[i]) * c.stride[i]
		}
		if c.step[i] == 1 {
			seg.Step, seg.Len = seg.Step+c.stride[i], min(seg.Len, int(c.hi[i]-p))
		} else if c.step[i] == -1 {
			seg.Step, seg.Len = seg.Step-c.stride[i], min(seg.Len, int(p-c.lo[i]+1))
		}
	}
}

func (c *cursor) enter() {
	c.src.Column.Grid.Bounds(c.index, c.lo, c.hi)
	c.place = c.task.located.add(c.src.Column, c.index)
	for i, cells := len(c.index)-1, 1; c.inBlock && i >= 0; i-- {
		if reach := c.src.Array.Reach[i]; slices.Contains(c.dims, i) {
			c.first[i], c.stride[i] = plan.Rank(reach, c.lo[i]), cells
			cells *= plan.Rank(reach, c.hi[i]) - c.first[i]
		} else if i == c.picks.Dims[0] {
			c.spotStride, cells = cells, cells*c.picks.Spots[c.spot].Len
		}
	}
}

// enterSpot follows the other dimensions to a chunk of a spot, and returns the rows' places for its first cell.
func (c *cursor) enterSpot(s *Stretch, done int, spot int32) (seg vec.Segment, place int) {
	seg, inside := c.follow(s, done)
	if !inside || spot == Nowhere {
		return seg, Nowhere
	}
	if spot != c.spot {
		c.spot, c.place = spot, Nowhere
		for k, i := range c.picks.Dims {
			c.index[i] = c.picks.Spots[spot].Index[k]
		}
	}
	c.address(&seg)
	return seg, c.place
}

// locatePicked is locateShared in the blocks of an array with picks. list is told of the rows whose cells are scattered.
func (t *Task) locatePicked(src *plan.Source, sel Selection, visit func(place, cell int, seg vec.Segment), list func(place int, rows vec.Places)) {
	c := t.newCursor(src, true)
	along := t.Layout.SiteDim()
	t.stretches(sel, c.last, func(s *Stretch) {
		moving, site := c.last == along && s.Step == 1, s.Pos[along]
		picked := c.src.PickedFrom(site)
		var base vec.Segment
		place, at := Nowhere, 0
		for done := 0; done < s.Len; {
			k := &picked[0]
			if moving && place != Nowhere && k.Spot == c.spot { // the other dimensions stay where they are
				base = vec.Segment{Row: s.Row + done, At: at}
			} else {
				base, place = c.enterSpot(s, done, k.Spot)
				at = base.At
			}
			skipped := site - k.Site
			if moving {
				skipped, picked = skipped+int64(done), picked[1:]
				base.Len = min(int(int64(k.Len)-skipped), s.Len-done)
			}
			switch places := c.picks.Places; {
			case place == Nowhere:
				visit(place, s.Cell+done, base)
			case k.Listed && moving:
				list(place, vec.Places{Row: base.Row, At: base.At, Step: c.spotStride, List: places[int64(k.At)+skipped:][:base.Len]})
			case k.Listed:
				base.At += int(places[int64(k.At)+skipped]) * c.spotStride
				visit(place, s.Cell+done, base)
			default:
				if base.At += (int(places[k.At]) + int(skipped)*int(k.Step)) * c.spotStride; moving {
					base.Step = int(k.Step) * c.spotStride
				}
				visit(place, s.Cell+done, base)
			}
			done += base.Len
		}
	})
}
