package dense

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// An answer is what the indexes know of some cells of one piece, which all lie in one group.
type answer struct {
	cells             scan.Selection
	piece, slot, rows int
	summaries         []scan.Summary // by input
}

// slotOf returns the slot of the rows of w, if they have one.
func (k *task) slotOf(w scan.Window) (slot int, one bool) {
	k.segs = k.placer.place(k.segs[:0], w)
	slot = k.segs[0].At
	return slot, !slices.ContainsFunc(k.segs, func(seg vec.Segment) bool { return seg.At != slot || seg.Step != 0 && seg.Len > 1 })
}

// settle adds answers to the tile, and takes their cells out of the task.
func (k *task) settle(t *scan.Task, answers []answer) {
	if answers == nil {
		return
	}
	u := update{reduced: k.op.spec.NewStates(len(answers))}
	var answered scan.Selection
	for i, a := range answers {
		if answered = append(answered, a.cells...); a.rows == 0 {
			continue
		}
		for input, s := range a.summaries {
			u.reduced.AddSummary(input, i, s.Nulls, s.Least, s.Greatest)
		}
		u.segs, u.merges = append(u.segs, vec.Segment{Len: a.rows, At: a.slot}), append(u.merges, vec.Segment{Row: i, Len: 1, At: a.slot})
	}
	if u.segs != nil {
		k.submit(u)
	}
	t.Exclude(answered)
}

// count answers for the pieces that lie in one group, if an index can count the cells that pass the filter.
func (k *task) count(t *scan.Task) error {
	counter := t.Scan.Counter()
	if counter == nil || !counter.Filters() || k.op.ascends {
		return nil
	}
	var spread scan.Selection
	slots := make([]int, len(t.Pieces))
	for i, w := range t.Unpruned().ByPiece() {
		var one bool
		if slots[i], one = k.slotOf(w); !one {
			spread = append(spread, w.Cells()...)
		}
	}
	var answers []answer
	err := counter.Count(t.Unpruned().Without(spread), func(w scan.Window, tally *scan.Tally) {
		a := answer{cells: w.Cells(), slot: slots[w.Cells()[0].Start/t.Span]}
		all := scan.NoCells()
		for i, n := range tally.Counts {
			a.rows += int(n)
			all.Add(tally.Summary(i))
		}
		a.summaries = slices.Repeat([]scan.Summary{all}, len(k.op.grouping.Inputs))
		answers = append(answers, a)
	})
	if err == nil {
		k.settle(t, answers)
	}
	return err
}

// summarize answers for the chunks, or else their tiles, that match wholly and lie in one group.
func (k *task) summarize(t *scan.Task) error {
	certain, err := t.Certain()
	if err != nil {
		return err
	}
	var answers []answer
	for i, w := range certain.ByPiece() {
		if whole, ok := k.wholeChunk(i, w); ok {
			answers = append(answers, whole)
		} else if !k.op.ascends { // where each cell has a slot, updates must come in their order
			answers = k.appendTiles(answers, i, w)
		}
	}
	for _, o := range k.op.grouping.Inputs {
		chunks := make([][]int64, len(answers))
		for i, a := range answers {
			chunks[i] = t.Pieces[a.piece].Index
		}
		current, err := t.Scan.Index(o.Column).Current(t, chunks)
		if err != nil {
			return err
		}
		var kept []answer
		for i, a := range answers {
			if current[i] {
				kept = append(kept, a)
			}
		}
		answers = kept
	}
	k.settle(t, answers)
	return nil
}

// wholeChunk returns the answer for the rows of a piece, if they are all of its chunk. It holds only if the chunk is current.
func (k *task) wholeChunk(piece int, w scan.Window) (a answer, ok bool) {
	t := w.Task()
	chunk := t.Pieces[piece].Index
	if a = (answer{cells: w.Cells(), piece: piece, rows: w.Len()}); int64(a.rows) != t.Layout.Grid.CellsOf(chunk) {
		return a, false
	}
	for _, o := range k.op.grouping.Inputs {
		s, _ := t.Scan.Index(o.Column).Summary(chunk)
		a.summaries = append(a.summaries, s)
	}
	a.slot, ok = k.slotOf(w)
	return a, ok
}

// appendTiles is wholeChunk for each tile of a piece. The indexes of all inputs must have the same tiles.
func (k *task) appendTiles(answers []answer, piece int, w scan.Window) []answer {
	t := w.Task()
	var byInput [][]scan.Tile
	for _, o := range k.op.grouping.Inputs {
		tiles := t.Scan.Index(o.Column).Tiles(t.Pieces[piece].Index)
		if byInput = append(byInput, tiles); !slices.EqualFunc(tiles, byInput[0], func(a, b scan.Tile) bool { return a.Cells == b.Cells }) {
			return answers
		}
	}
	for i := 0; byInput != nil && i < len(byInput[0]); i++ {
		tile := byInput[0][i]
		start := piece*t.Span + tile.Cells.Start
		rows := w.Clip(start, start+tile.Cells.Len)
		if int64(rows.Len()) != tile.Rows {
			continue
		}
		if slot, one := k.slotOf(rows); one {
			a := answer{cells: rows.Cells(), piece: piece, slot: slot, rows: rows.Len()}
			for _, tiles := range byInput {
				a.summaries = append(a.summaries, tiles[i].Summary)
			}
			answers = append(answers, a)
		}
	}
	return answers
}
