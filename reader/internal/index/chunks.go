package index

import (
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A chunkLookup is the verdict on each chunk and, if an index of kind Values has listed them, the cells that match.
type chunkLookup struct {
	matches *pageindex.Matches
	// exact means that what the index finds cannot fail the term.
	exact bool
	// listed says that the cells are known, and bytes is their memory.
	listed bool
	bytes  int64
}

func newChunkLookup(x *columnIndex, matches *pageindex.Matches, exact bool) *chunkLookup {
	l := &chunkLookup{matches: matches, exact: exact}
	x.pages.Parts(func(part pageindex.Part) bool {
		var ids []uint32
		ids, l.listed = matches.Rows(part)
		l.bytes += 4 * int64(len(ids))
		return l.listed
	})
	return l
}

func (l *chunkLookup) count() (none, some, all int) { return l.matches.Count() }

func (l *chunkLookup) isWeak() bool {
	none, some, all := l.count()
	return !l.listed && some > max(none+all, 1)
}

func (l *chunkLookup) pruner(s *scan.Scan, src *plan.Source, c *checker) scan.Pruner {
	s.Budget.Reserve(l.bytes)
	return &chunkPruner{l, src, c}
}

// A chunkPruner narrows a term to the chunks, or the very cells, that a search has found.
type chunkPruner struct {
	lookup  *chunkLookup
	source  *plan.Source
	checker *checker
}

func (p *chunkPruner) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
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
