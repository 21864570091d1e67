package index

import (
	"slices"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A lookupPruner narrows a term to the chunks, or the very cells, that a search has found.
type lookupPruner struct {
	lookup  *lookup
	source  *plan.Source
	checker *checker
}

func (p *lookupPruner) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
	matches := p.lookup.matches
	parts, err := p.checker.currentParts(t, t.Locate(p.source, sel, nil), func(part pageindex.Part) bool {
		_, exact := matches.Rows(part)
		return exact || matches.Verdict(part) != verdict.Some
	})
	if err != nil {
		return err
	}
	if !p.lookup.exact {
		pass = open
	}
	last, found, ids := scan.Nowhere, verdict.Some, []uint32(nil)
	t.Locate(p.source, sel, func(place, cell int, seg vec.Segment) {
		if place == scan.Nowhere || parts[place] == nil {
			open.Add(cell, seg.Len)
			return
		}
		if place != last {
			last, found = place, matches.Verdict(*parts[place])
			ids, _ = matches.Rows(*parts[place])
		}
		if found == verdict.All {
			pass.Add(cell, seg.Len)
		} else if found == verdict.Some {
			pass.PickIDs(cell, seg.Len, seg.At, seg.Step, ids)
		}
	})
	return nil
}

// A boundsPruner judges each piece by the bounds that a term's inputs have in it.
type boundsPruner struct {
	term     *plan.Term
	sources  []*plan.Source // those that are indexed
	checkers map[*catalog.Column]*checker
}

func (p *boundsPruner) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
	verdicts := make([]verdict.Verdict, len(t.Pieces))
	var decided scan.Selection
	for i, part := range t.ByPiece(sel) {
		if verdicts[i] = p.judge(t, &t.Pieces[i], part); verdicts[i] != verdict.Some {
			decided = append(decided, part...)
		}
	}
	// Only a verdict that spares some reading is worth the check of a fingerprint.
	for _, src := range p.sources {
		current, err := p.checkers[src.Column].Current(t, t.Locate(src, decided, nil))
		if err != nil {
			return err
		}
		t.Locate(src, decided, func(place, cell int, _ vec.Segment) {
			if place != scan.Nowhere && !current[place] {
				verdicts[cell/t.Span] = verdict.Some
			}
		})
	}
	for i, part := range t.ByPiece(sel) {
		for _, r := range part {
			if verdicts[i] == verdict.All {
				pass.Add(r.Start, r.Len)
			} else if verdicts[i] == verdict.Some {
				open.Add(r.Start, r.Len)
			}
		}
	}
	return nil
}

// judge returns the verdict on the cells of one piece, if their chunks are as they were indexed.
func (p *boundsPruner) judge(t *scan.Task, piece *scan.Piece, cells scan.Selection) verdict.Verdict {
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
			return p.bounds(t, o.Source, cells)
		}
		return expr.Bounds{}, false
	})
}

// bounds returns those of all the chunks of src under some cells, if each is indexed.
func (p *boundsPruner) bounds(t *scan.Task, src *plan.Source, cells scan.Selection) (expr.Bounds, bool) {
	b := expr.Bounds{Least: vec.Key{Null: true}, Greatest: vec.Key{Null: true}}
	for _, chunk := range t.Locate(src, cells, func(place, _ int, _ vec.Segment) { b.HasNull = b.HasNull || place == scan.Nowhere }) {
		s, ok := p.checkers[src.Column].Summary(chunk)
		if !ok {
			return b, false
		}
		b.Least, b.Greatest = vec.Widen(b.Least, b.Greatest, s.Least, s.Greatest)
		b.HasNull = b.HasNull || s.Nulls > 0
	}
	return b, true
}
