package op

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// place returns a number that orders p's chunk as a scan would, whenever it is read.
func (t *topSink) place(p *scan.Piece) int64 { return t.scan.Plan.Layout.Grid.Ordinal(p.Index) }

// isBounded reports whether an index or a sorted axis tells the best first key of a chunk.
func (t *topSink) isBounded() bool {
	o := t.by[0]
	if o.Source != nil {
		return o.Source.Aligned && t.scan.Index(o.Column) != nil
	}
	return o.Axis != nil && o.Axis.IsSorted()
}

// bound returns what no row of p beats, if the chunk is as it was indexed.
func (t *topSink) bound(p *scan.Piece) (best ranked, known bool) {
	o, l := t.by[0], t.scan.Plan.Layout
	var least, greatest vec.Key
	if o.Source != nil {
		var s scan.Summary
		s, known = t.scan.Index(o.Column).Summary(p.Index)
		least, greatest = s.Least, s.Greatest
	} else {
		var err error
		d := o.Axis.Dim
		least, greatest, _, err = o.Axis.Extremes(l.Rank(d, p.Lo[d]), l.Rank(d, p.Hi[d]))
		known = err == nil
	}
	if best = (ranked{key: least, piece: t.place(p)}); t.heap.order[0].Descending {
		best.key = greatest
	}
	return best, known
}

// dropBeaten empties the pieces of which no row can enter the top.
func (t *topSink) dropBeaten(task *scan.Task) (err error) {
	worst, full := t.threshold()
	if !full || !t.isBounded() {
		return nil
	}
	var beaten []*scan.Piece
	var chunks [][]int64
	for i := range task.Pieces {
		if best, known := t.bound(&task.Pieces[i]); known && t.heap.compare(best, worst) > 0 {
			beaten, chunks = append(beaten, &task.Pieces[i]), append(chunks, task.Pieces[i].Index)
		}
	}
	var current []bool
	if o := t.by[0]; o.Source != nil {
		if current, err = t.scan.Index(o.Column).Current(task, chunks); err != nil {
			return err
		}
	}
	for i, p := range beaten {
		if current == nil || current[i] {
			p.Region = region.None
		}
	}
	return nil
}

// bestChunksFirst returns a source of the chunks that the index ranks best, as
// many as can be listed, and then of the others, most of which are beaten by then.
func (t *topSink) bestChunksFirst(d *scan.Dispatcher) func(n int) []scan.Piece {
	p := t.scan.Plan
	pieceBytes := int64(256 + 24*len(p.Layout.Dims))
	best := topHeap{size: int(max(min(p.Chunks(), t.scan.Budget.Room(budget.ChunkList)/pieceBytes), 1)), order: p.Order}
	t.scan.Budget.Reserve(int64(best.size) * pieceBytes)
	var listed []scan.Piece
	for one := d.Walk(1); len(one) > 0; one = d.Walk(1) {
		r, known := t.bound(&one[0])
		switch worst, full := best.threshold(); {
		case !known || full && best.compare(r, worst) > 0:
			continue
		case full:
			r.at, listed[worst.at] = worst.at, one[0]
		default:
			r.at, listed = len(listed), append(listed, one[0])
		}
		best.offer(r)
	}
	best.sort()
	first := make([]scan.Piece, len(listed))
	for i, r := range best.rows {
		first[i] = listed[r.at]
	}
	d.Restart(region.All)
	return func(n int) (pieces []scan.Piece) {
		if n := min(n, len(first)); n > 0 {
			pieces, first = first[:n], first[n:]
		}
		for len(pieces) == 0 && int64(len(listed)) < p.Chunks() {
			if pieces = d.Walk(n); len(pieces) == 0 {
				break
			}
			pieces = slices.DeleteFunc(pieces, func(piece scan.Piece) bool {
				r, known := t.bound(&piece)
				return known && best.compare(r, best.rows[len(best.rows)-1]) <= 0
			})
		}
		return pieces
	}
}

// bestSlabsFirst returns a source that goes along a sorted axis from its best
// end, one chunk's width at a time, and ends where no row can enter the top any more.
func (t *topSink) bestSlabsFirst(d *scan.Dispatcher) func(n int) []scan.Piece {
	l, axis, descending := t.scan.Plan.Layout, t.by[0].Axis, t.heap.order[0].Descending
	slabs := l.Grid.Touched(axis.Dim, l.Hull[axis.Dim])
	backwards := descending == (axis.Plain.Order() == coords.Ascending)
	var taken int64
	d.Restart(region.None)
	return func(n int) []scan.Piece {
		pieces := d.Walk(n)
		for ; len(pieces) == 0 && taken < slabs.Len() && t.scan.Err() == nil; taken++ {
			rank := taken
			if backwards {
				rank = slabs.Len() - 1 - taken
			}
			d.Restart(region.Along(axis.Dim, l.Grid.Shape[axis.Dim], coords.NewSet(l.Grid.Extent(axis.Dim, slabs.At(rank)))))
			pieces = d.Walk(n)
		}
		if worst, full := t.threshold(); full && len(pieces) > 0 {
			if best, known := t.bound(&pieces[0]); known && best.key.Compare(worst.key, descending) > 0 {
				return nil
			}
		}
		return pieces
	}
}
