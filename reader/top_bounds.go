package reader

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// place returns a number that orders p's chunk as a scan would, whenever it is read.
func (t *top) place(p *piece) int64 {
	l := t.layout
	var shard, inner, perShard int64 = 0, 0, 1
	for d, i := range p.index {
		n := min(l.Shard[d]/l.Chunk[d], (l.Shape[d]-1)/l.Chunk[d]+1)
		shard = shard*((l.Shape[d]-1)/l.Shard[d]+1) + i/n
		inner, perShard = inner*n+i%n, perShard*n
	}
	return shard*perShard + inner
}

// isBounded reports whether an index or a sorted axis tells the best key of a chunk.
func (t *top) isBounded() bool {
	if o := t.by; o.src != nil {
		return !o.hasPart && o.src.aligned && t.indexes[o.col] != nil
	}
	return !t.by.hasPart && t.by.axis.Order() != coords.Unsorted
}

// bound returns a contender that no row of p beats, if the chunk is as it was indexed.
func (t *top) bound(p *piece) (best contender, known bool) {
	o := t.by
	var one, other vec.Key
	if o.src != nil {
		x := t.indexes[o.col]
		part, ok := x.part(p.index)
		if !ok {
			return best, false
		}
		one, other = x.extremes(part)
	} else if o.col == nil {
		one.Rank, other.Rank = vec.Rank(p.lo[o.dim]), vec.Rank(p.hi[o.dim]-1)
	} else {
		keys, err := o.alongHull()
		first, end := t.layout.rank(o.dim, p.lo[o.dim]), t.layout.rank(o.dim, p.hi[o.dim])
		if err != nil || first == end {
			return best, false
		}
		one, other = keys.Key(first), keys.Key(end-1)
	}
	if other.Compare(one, t.order.descending) < 0 {
		one = other
	}
	return contender{key: one, piece: t.place(p)}, true
}

// dropBeaten empties the pieces of which no row can enter the top.
func (t *top) dropBeaten(w *worker) error {
	bar, full := t.bar()
	if !full || !t.isBounded() {
		return nil
	}
	var beaten []*piece
	var indexes [][]int64
	for i := range w.pieces {
		if best, known := t.bound(&w.pieces[i]); known && t.podium.compare(best, bar) > 0 {
			beaten, indexes = append(beaten, &w.pieces[i]), append(indexes, w.pieces[i].index)
		}
	}
	if t.by.src != nil {
		parts, err := w.currentParts(t.by.col, indexes, nil)
		if err != nil {
			return err
		}
		for i, part := range parts {
			if part == nil {
				beaten[i] = &piece{}
			}
		}
	}
	for _, p := range beaten {
		p.region = region.None
	}
	return nil
}

// bestChunksFirst returns a source of the chunks that the index ranks best, as
// many as can be listed, and then of the others, most of which are beaten by then.
func (t *top) bestChunksFirst(d *dispatcher) func(n int) []piece {
	pieceBytes := int64(256 + 24*len(t.layout.dims))
	best := podium{size: int(max(min(t.Chunks(), t.ds.memory/4/pieceBytes), 1)), descending: t.order.descending}
	var listed []piece
	for one := d.walk(1); len(one) > 0; one = d.walk(1) {
		c, known := t.bound(&one[0])
		switch bar, full := best.bar(); {
		case !known || full && best.compare(c, bar) > 0:
			continue
		case full:
			c.at, listed[bar.at] = bar.at, one[0]
		default:
			c.at, listed = len(listed), append(listed, one[0])
		}
		best.offer(c)
	}
	slices.SortFunc(best.rows, best.compare)
	first := make([]piece, len(listed))
	for i, c := range best.rows {
		first[i] = listed[c.at]
	}
	d.walker = t.chunks.Walk(t.first, t.end, t.layout.Chunk)
	return func(n int) (pieces []piece) {
		if n := min(n, len(first)); n > 0 {
			pieces, first = first[:n], first[n:]
		}
		for len(pieces) == 0 && int64(len(listed)) < t.Chunks() {
			if pieces = d.walk(n); len(pieces) == 0 {
				break
			}
			pieces = slices.DeleteFunc(pieces, func(p piece) bool {
				c, known := t.bound(&p)
				return known && best.compare(c, best.rows[len(best.rows)-1]) <= 0
			})
		}
		return pieces
	}
}

// bestSlabsFirst returns a source that goes along a sorted axis from its best
// end, one chunk's width at a time, and ends where no row can enter the top any more.
func (t *top) bestSlabsFirst(d *dispatcher) func(n int) []piece {
	l, dim := t.layout, t.by.dim
	slabs := l.hull[dim].Coarsen(l.Chunk[dim])
	backwards := t.order.descending == (t.by.axis.Order() == coords.Ascending)
	var taken int64
	d.walker = l.Walk(region.None, l.Chunk)
	return func(n int) []piece {
		pieces := d.walk(n)
		for ; len(pieces) == 0 && taken < slabs.Len() && t.ctx.Err() == nil; taken++ {
			rank := taken
			if backwards {
				rank = slabs.Len() - 1 - taken
			}
			lo := slabs.At(rank) * l.Chunk[dim]
			slab := region.Along(dim, l.Shape[dim], coords.NewSet(coords.Range{Start: lo, End: region.Add(lo, l.Chunk[dim])}))
			d.walker = l.Walk(region.And(slab, t.region), l.Chunk)
			pieces = d.walk(n)
		}
		if bar, full := t.bar(); full && len(pieces) > 0 {
			if best, known := t.bound(&pieces[0]); known && best.key.Compare(bar.key, t.order.descending) > 0 {
				return nil
			}
		}
		return pieces
	}
}
