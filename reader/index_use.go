package reader

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// indexable returns the arrays whose index could save the plan some reading.
func (p *Plan) indexable() []*column {
	var operands []*operand
	for _, t := range p.terms {
		if _, ok := t.IndexCover(); ok {
			operands = append(operands, t.operands[0])
		}
	}
	if g := p.grouping; g != nil && g.byDimensions() && g.summarizable() {
		operands = append(operands, g.measures...)
	} else if g == nil && p.order != nil {
		operands = append(operands, p.outputs[p.order.output].operand)
	}
	var columns []*column
	for _, o := range operands {
		if o.src != nil && !slices.Contains(columns, o.col) {
			columns = append(columns, o.col)
		}
	}
	return columns
}

// useIndexes searches the indexes for the plan's terms. An index that cannot be used is only a warning.
func (p *Plan) useIndexes(ctx context.Context) error {
	ds, columns := p.ds, p.indexable()
	if ds.noIndex || columns == nil || p.region == region.None {
		return nil
	}
	catalog, err := ds.openCatalog(ctx, false)
	if err != nil {
		if !errors.Is(err, pageindex.ErrNoIndex) || ds.index != "" || ds.indexStore != nil {
			p.warnings.add(WarnIndexUnused, "%s is not used: %v", ds.describeIndex(), withRemedy(err))
		}
		return ctx.Err()
	}
	indexes, errs := make([]*columnIndex, len(columns)), make([]error, len(columns))
	var loading sync.WaitGroup
	for i, col := range columns {
		loading.Go(func() {
			errs[i] = ds.loadIndex(ctx, catalog, col, func(x *columnIndex) error {
				indexes[i] = x
				return p.search(ctx, x)
			})
		})
	}
	loading.Wait()
	p.indexes = map[*column]*columnIndex{}
	for i, col := range columns {
		switch x := indexes[i]; {
		case errs[i] != nil:
			p.warnings.add(WarnIndexUnused, "the index of %q is not used: %v", col.name, withRemedy(errs[i]))
		case x != nil && !x.applies():
			p.warnings.add(WarnIndexStale, "the index of %q is not used, as it was made with other metadata or decoding options; "+
				"\"zarrq index update\" (UpdateIndex) renews it", col.name)
		case x != nil:
			p.indexes[col] = x
		}
	}
	return ctx.Err()
}

// search looks up each term on x's column. On failure it changes none.
func (p *Plan) search(ctx context.Context, x *columnIndex) error {
	if !x.applies() {
		return nil
	}
	// Pages are worth reading if they hold a small share of the cells that would be scanned otherwise.
	const idBytes, share, few = 16, 8, 1 << 16
	cells := region.Box(pick(p.layout.hull, p.layout.lay(x.col).on)).Len()
	maxRows := min(max(cells/share, few), p.ds.memory/4/idBytes/int64(max(len(p.terms), 1)))
	found := map[*term]*pageindex.Matches{}
	for _, t := range p.terms {
		if query, ok := t.IndexCover(); ok && t.operands[0].col == x.col {
			var err error
			if found[t], err = x.Search(ctx, query, maxRows); err != nil {
				return err
			}
		}
	}
	for t, matches := range found {
		_, exact := t.IndexQuery()
		t.index, t.matches, t.loose = x, matches, !exact
		t.retested = p.readsAnyway(x.col) && !t.isSmall()
	}
	return nil
}

// readsAnyway reports whether the result is made of values of col that may be newer than their fingerprints:
// a chunk can be rewritten between its check and its reading. They are at hand, so a test of them costs little.
func (p *Plan) readsAnyway(col *column) bool {
	return !p.ds.trustIndex && slices.ContainsFunc(p.outputs, func(out *output) bool { return out.operand != nil && out.col == col })
}

// consult splits off from sel the cells that t's index shows to pass, and those that are still open.
func (w *worker) consult(t *term, sel selection, how certainty) (sure, open selection, err error) {
	if t.matches == nil || len(sel) == 0 {
		return nil, sel, nil
	}
	src := t.operands[0].src
	w.locate(src, sel, false, func(int, int, vec.Segment) {})
	defer func(mark int) { w.parts = w.parts[:mark] }(len(w.parts))
	parts, err := w.currentParts(src.column, w.located.indexes, func(part pageindex.Part) bool {
		_, exact := t.matches.Rows(part)
		return exact || t.matches.Verdict(part) != pageindex.Some
	})
	if err != nil {
		return nil, nil, err
	}
	passed, undecided := runs.Start(w.arena), runs.Start(w.local[:0])
	found := &passed
	if t.loose || t.retested && how != surely {
		found = &undecided
	}
	last, verdict, ids := -1, pageindex.Some, []uint32(nil)
	w.locate(src, sel, false, func(place, cell int, seg vec.Segment) {
		if place != last && parts[place] != nil {
			last, verdict = place, t.matches.Verdict(*parts[place])
			ids, _ = t.matches.Rows(*parts[place])
		}
		switch {
		case parts[place] == nil:
			undecided.Add(cell, seg.Len)
		case verdict == pageindex.All:
			found.Add(cell, seg.Len)
		case verdict == pageindex.Some:
			found.PickIDs(cell, seg.Len, seg.At, seg.Step, ids)
		}
	})
	sure, w.local = w.push(passed.All()), undecided.All()
	return sure, w.push(append(w.arena, w.local...)), nil
}
