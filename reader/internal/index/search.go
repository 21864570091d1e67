package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// Matches is what the indexes know about a plan and its slices. It is immutable.
type Matches struct {
	trusted map[*catalog.Column]bool
	indexes map[*catalog.Column]*columnIndex
	found   map[*plan.Term]*lookup
	bytes   int64
}

// A lookup is the answer of one index to a term on its column alone.
type lookup struct {
	index   *columnIndex
	matches *pageindex.Matches
	// exact means that what the index finds cannot fail the term.
	exact bool
}

// idBytes is the memory of a cell that a search has found.
const idBytes = 16

// isLookup reports whether an index can be asked for the values that pass t. Other terms go by the bounds of each chunk.
func isLookup(t *plan.Term) bool {
	_, ok := t.Test.IndexCover()
	return ok && len(t.Operands) == 1 && t.Operands[0].Source != nil
}

// useful returns the arrays of a catalog whose index could save the plan some reading.
func useful(p *plan.Plan, cat *catalog.Catalog) (columns []*catalog.Column) {
	var operands []*plan.Operand
	for _, t := range p.Terms {
		for _, leaf := range t.Leaves {
			if isLookup(t) || len(t.Operands) > 1 || t.Operands[0].Source == nil {
				operands = append(operands, leaf.Operand)
			}
		}
	}
	if g := p.Grouping; g != nil && g.ByDimensions() && g.Spec(false).Summarizable() {
		operands = append(operands, g.Inputs...)
	} else if g == nil && p.Order != nil && p.Limit > 0 {
		operands = append(operands, p.Columns[p.Order[0].Column])
	}
	for _, o := range operands {
		if o.Source != nil && o.Source.Array.Catalog == cat && o.Type.Kind.IsOrdered() && !slices.Contains(columns, o.Column) {
			columns = append(columns, o.Column)
		}
	}
	return columns
}

// Search looks up the terms of a plan, here and in the folders of the other datasets that it reads. An index that cannot be used is only a warning.
func (f *Folder) Search(ctx context.Context, p *plan.Plan, warnings *diag.Warnings, others ...*Folder) (*Matches, error) {
	m := &Matches{trusted: map[*catalog.Column]bool{}, indexes: map[*catalog.Column]*columnIndex{}, found: map[*plan.Term]*lookup{}}
	for _, folder := range append([]*Folder{f}, others...) {
		if err := folder.search(ctx, p, m, warnings); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// search adds to m what the folder's indexes know.
func (f *Folder) search(ctx context.Context, p *plan.Plan, m *Matches, warnings *diag.Warnings) error {
	columns := useful(p, f.columns)
	if f.options.Disabled || columns == nil || p.Region == region.None {
		return nil
	}
	manifest, err := f.openManifest(ctx, false)
	if err != nil {
		if !errors.Is(err, pageindex.ErrNoIndex) || f.options.Location != "" || f.options.Files != nil {
			warnings.Addf(diag.IndexUnused, "%s is not used: %v", f.describe(), withRemedy(err))
		}
		return ctx.Err()
	}
	indexes, found, errs := make([]*columnIndex, len(columns)), make([]map[*plan.Term]*lookup, len(columns)), make([]error, len(columns))
	var loading guard.Group
	for i, col := range columns {
		loading.Go(func() error {
			errs[i] = f.loadIndex(ctx, manifest, col, func(x *columnIndex) (err error) {
				indexes[i] = x
				found[i], err = f.lookUp(ctx, p, x)
				return err
			})
			return nil
		})
	}
	if err := loading.Wait(); err != nil {
		return err
	}
	for i, col := range columns {
		switch x := indexes[i]; {
		case errs[i] != nil:
			warnings.Addf(diag.IndexUnused, "the index of %q is not used: %v", col.Name, withRemedy(errs[i]))
		case x != nil && !x.applies():
			warnings.Addf(diag.IndexStale, "the index of %q is not used, as it was made with other metadata or decoding options; "+
				"Dataset.UpdateIndex renews it", col.Name)
		case x != nil:
			m.indexes[col], m.trusted[col] = x, f.options.Trusted
			for t, l := range found[i] {
				m.found[t] = l
				m.bytes += l.bytes()
			}
		}
	}
	return ctx.Err()
}

// lookUp searches x for each term on its column alone.
func (f *Folder) lookUp(ctx context.Context, p *plan.Plan, x *columnIndex) (map[*plan.Term]*lookup, error) {
	found := map[*plan.Term]*lookup{}
	for _, t := range p.Terms {
		if !x.applies() || t.Operands[0].Column != x.col || !isLookup(t) {
			continue
		}
		// Pages are worth reading if they hold a small share of the cells that would be scanned otherwise.
		const share, few = 8, 1 << 16
		cells := t.Operands[0].Source.Array.Reach.Len()
		maxRows := min(max(cells/share, few), f.env.Options.Memory.Share(budget.IndexMatches)/idBytes/int64(len(p.Terms)))
		query, _ := t.Test.IndexCover()
		matches, err := x.pages.Search(ctx, query, maxRows)
		if err != nil {
			return nil, err
		}
		_, exact := t.Test.IndexQuery()
		found[t] = &lookup{x, matches, exact}
	}
	return found, nil
}

// bytes returns the memory of the cells that were found.
func (l *lookup) bytes() (n int64) {
	l.index.pages.Parts(func(part pageindex.Part) bool {
		ids, exact := l.matches.Rows(part)
		n += 4 * int64(len(ids))
		return exact
	})
	return n
}

// bounded returns the indexed arrays whose bounds can decide a term that has no lookup.
func (m *Matches) bounded(t *plan.Term) (sources []*plan.Source) {
	if len(t.Operands) == 1 && t.Operands[0].Source != nil {
		return nil
	}
	for _, leaf := range t.Leaves {
		if src := leaf.Operand.Source; src != nil && m.indexes[src.Column] != nil && !slices.Contains(sources, src) {
			sources = append(sources, src)
		}
	}
	return sources
}

// Describe is part of [plan.Indexing].
func (m *Matches) Describe(t *plan.Term) (how string, ruledOut int64) {
	if l := m.found[t]; l != nil {
		none, some, all := l.matches.Count()
		return fmt.Sprintf("inexact (%s index): none in %d chunks, some in %d, all in %d", l.index.pages.Kind(), none, some, all), int64(none)
	}
	var names []string
	for _, src := range m.bounded(t) {
		if !slices.Contains(names, src.Array.Name) {
			names = append(names, src.Array.Name)
		}
	}
	if names == nil {
		return "", 0
	}
	return fmt.Sprintf("inexact (index): by the bounds of %s in each chunk", strings.Join(names, ", ")), 0
}

// Checks is part of [plan.Indexing].
func (m *Matches) Checks(col *catalog.Column) bool { return m.indexes[col] != nil && !m.trusted[col] }

// A session is the indexes as one scan sees them.
type session struct {
	matches  *Matches
	plan     *plan.Plan
	checkers map[*catalog.Column]*checker
}

// Start returns the view that a scan has of the indexes, and charges its budget with what they have found.
func (m *Matches) Start(s *scan.Scan) scan.Indexes {
	s.Budget.Reserve(m.bytes)
	se := &session{matches: m, plan: s.Plan, checkers: map[*catalog.Column]*checker{}}
	for _, a := range s.Plan.Arrays {
		if x := m.indexes[a.Column]; x != nil {
			objects, _ := s.Plan.Touched(a, a.Column.Grid.Shards)
			se.checkers[a.Column] = newChecker(x, objects, m.trusted[a.Column], &s.Warnings)
		}
	}
	return se
}

func (se *session) Column(col *catalog.Column) scan.ColumnIndex {
	if c := se.checkers[col]; c != nil {
		return c
	}
	return nil
}

func (se *session) Pruner(t *plan.Term) (p scan.Pruner, retest bool) {
	sources := se.matches.bounded(t)
	if l := se.matches.found[t]; l != nil {
		src := t.Operands[0].Source
		p, sources = &lookupPruner{l, src, se.checkers[src.Column]}, []*plan.Source{src}
	} else if sources != nil {
		p = &boundsPruner{t, sources, se.checkers}
	}
	return p, !t.Layout.Projected && slices.ContainsFunc(sources, se.readsAnyway)
}

// readsAnyway reports whether the result is made of values of src that may be newer than their fingerprints:
// a chunk can be rewritten between its check and its reading. They are at hand, so a test of them costs little.
func (se *session) readsAnyway(src *plan.Source) bool {
	operands := se.plan.Columns
	if g := se.plan.Grouping; g != nil {
		operands = slices.Concat(g.Keys, g.Inputs)
	}
	return !se.matches.trusted[src.Column] && slices.ContainsFunc(operands, func(o *plan.Operand) bool { return slices.Contains(o.Sources(nil), src) })
}
