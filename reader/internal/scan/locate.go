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
	segs    [][]vec.Segment // by chunk, for gatherBlocks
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
	g, reach := src.Column.Grid, src.Array.Reach
	rank, last := len(src.On), t.Layout.Fastest(src.On...)
	room := make([]int64, 5*rank)
	index, lo, hi, pos, step := room[:rank], room[rank:2*rank], room[2*rank:3*rank], room[3*rank:4*rank], room[4*rank:]
	stride, first, place := slices.Clone(g.Stride), make([]int, rank), Nowhere
	t.stretches(sel, last, func(s *Stretch) {
		for done := 0; done < s.Len; {
			n, inside := int64(s.Len-done), true
			for i, d := range src.On {
				moving := d == last && s.Step == 1
				var from int64
				if d != plan.Fixed {
					from = s.Pos[d]
				}
				if moving {
					from += int64(done)
				}
				to, most, by, ok := src.Maps[i].At(from)
				if pos[i], step[i], inside = to, 0, inside && ok; moving {
					n, step[i] = min(n, most), by
				}
			}
			seg := vec.Segment{Row: s.Row + done, Len: int(n)}
			if !inside {
				visit(Nowhere, s.Cell+done, seg)
				done += seg.Len
				continue
			}
			for i, p := range pos {
				if p < lo[i] || p >= hi[i] {
					index[i], place = g.ChunkAt(i, p), Nowhere
				}
			}
			if place == Nowhere {
				g.Bounds(index, lo, hi)
				place = t.located.add(src.Column, index)
				for i, cells := rank-1, 1; inBlock && i >= 0; i-- {
					first[i], stride[i] = plan.Rank(reach[i], lo[i]), cells
					cells *= plan.Rank(reach[i], hi[i]) - first[i]
				}
			}
			for i, p := range pos {
				if inBlock {
					seg.At += (plan.Rank(reach[i], p) - first[i]) * stride[i]
				} else {
					seg.At += int(p-lo[i]) * stride[i]
				}
				if step[i] == 1 {
					seg.Step, seg.Len = seg.Step+stride[i], min(seg.Len, int(hi[i]-p))
				} else if step[i] == -1 {
					seg.Step, seg.Len = seg.Step-stride[i], min(seg.Len, int(p-lo[i]+1))
				}
			}
			visit(place, s.Cell+done, seg)
			done += seg.Len
		}
	})
}
