package index

import (
	"slices"
	"sort"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A boundsPruner judges each piece, or each of its tiles, by the bounds that a term's inputs have in it.
type boundsPruner struct {
	term     *plan.Term
	sources  []*plan.Source // those that are indexed
	checkers checkers
}

// A judged is some cells of one piece that get one verdict.
type judged struct {
	piece   int
	cells   scan.Selection
	tiles   [][]scan.Tile // of the piece, by source
	verdict verdict.Verdict
}

func (p *boundsPruner) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
	var all []judged
	for i, cells := range t.ByPiece(sel) {
		all = p.cut(all, t, i, cells)
	}
	decided := runs.Start(nil)
	for i := range all {
		if all[i].verdict = p.judge(t, &all[i]); all[i].verdict != verdict.Some {
			all[i].addTo(&decided)
		}
	}
	// Only a verdict that spares some reading is worth the check of a fingerprint.
	stale := make([]bool, len(t.Pieces))
	for _, src := range p.sources {
		current, err := p.checkers[src.Column].Current(t, t.Locate(src, decided.All(), nil))
		if err != nil {
			return err
		}
		t.Locate(src, decided.All(), func(place, cell int, _ vec.Segment) {
			if place != scan.Nowhere && !current[place] {
				stale[cell/t.Span] = true
			}
		})
	}
	for _, j := range all {
		if j.verdict == verdict.Some || stale[j.piece] {
			j.addTo(open)
		} else if j.verdict == verdict.All {
			j.addTo(pass)
		}
	}
	return nil
}

func (j *judged) addTo(b *runs.Builder) {
	for _, r := range j.cells {
		b.Add(r.Start, r.Len)
	}
}

// cut appends the cells of a piece, divided at the tiles of the source that has the most.
func (p *boundsPruner) cut(all []judged, t *scan.Task, piece int, cells scan.Selection) []judged {
	var finest []scan.Tile
	tiles := make([][]scan.Tile, len(p.sources))
	for i, src := range p.sources {
		if src.Aligned {
			if tiles[i] = p.checkers[src.Column].Tiles(t.Pieces[piece].Index); len(tiles[i]) > len(finest) {
				finest = tiles[i]
			}
		}
	}
	if finest == nil {
		return append(all, judged{piece: piece, cells: cells, tiles: tiles})
	}
	base := piece * t.Span
	for i, lo := 1, base; i <= len(finest); i++ {
		hi := base + t.Span
		if i < len(finest) {
			hi = base + finest[i].Cells.Start
		}
		if within := runs.Clip(nil, cells, lo, hi, 0); within != nil {
			all = append(all, judged{piece: piece, cells: within, tiles: tiles})
		}
		lo = hi
	}
	return all
}

// judge returns the verdict on some cells, if their chunks are as they were indexed.
func (p *boundsPruner) judge(t *scan.Task, j *judged) verdict.Verdict {
	piece := &t.Pieces[j.piece]
	return p.term.Test.Judge(func(in expr.Input) (expr.Bounds, bool) {
		at := slices.IndexFunc(p.term.Leaves, func(leaf plan.Leaf) bool {
			return leaf.Input.Column == in.Column && leaf.Input.Positions == in.Positions && slices.Equal(leaf.Input.Shifts, in.Shifts)
		})
		switch o := p.term.Leaves[at].Operand; {
		case !o.Type.Kind.IsOrdered():
		case o.Axis != nil:
			d := o.Axis.Dim
			least, greatest, nulls, err := o.Axis.Extremes(t.Layout.Rank(d, piece.Lo[d]), t.Layout.Rank(d, piece.Hi[d]))
			return expr.Bounds{Least: least, Greatest: greatest, HasNull: nulls > 0}, err == nil
		case slices.Contains(p.sources, o.Source):
			s, ok := p.summary(t, slices.Index(p.sources, o.Source), j)
			return boundsOf(s), ok
		}
		return expr.Bounds{}, false
	})
}

func boundsOf(s scan.Summary) expr.Bounds {
	return expr.Bounds{Least: s.Least, Greatest: s.Greatest, HasNull: s.Nulls > 0}
}

// summary returns that of all the tiles, or else the chunks, of a source under some cells, if each is indexed.
func (p *boundsPruner) summary(t *scan.Task, source int, j *judged) (scan.Summary, bool) {
	all := scan.NoCells()
	if tiles := j.tiles[source]; tiles != nil {
		base, last := j.piece*t.Span, j.cells[len(j.cells)-1]
		i := sort.Search(len(tiles), func(i int) bool { return base+tiles[i].Cells.Start+tiles[i].Cells.Len > j.cells[0].Start })
		for ; i < len(tiles) && base+tiles[i].Cells.Start < last.Start+last.Len; i++ {
			all.Add(tiles[i].Summary)
		}
		return all, true
	}
	src := p.sources[source]
	for _, chunk := range t.Locate(src, j.cells, func(place, _ int, seg vec.Segment) {
		if place == scan.Nowhere {
			all.Nulls += int64(seg.Len)
		}
	}) {
		s, ok := p.checkers[src.Column].Summary(chunk)
		if !ok {
			return all, false
		}
		all.Add(s)
	}
	return all, true
}
