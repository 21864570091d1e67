package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/pageindex"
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
	found   map[*plan.Term]lookup
	// kinds has that of each array's index, also where it is of no use and so not loaded.
	kinds map[*catalog.Column]pageindex.Kind
}

// useful returns the arrays of a catalog whose index could save the plan some reading, if it is of this kind.
func useful(p *plan.Plan, cat *catalog.Catalog, kind pageindex.Kind) (columns []*catalog.Column) {
	var operands []*plan.Operand
	for _, t := range p.Terms {
		for _, leaf := range t.Leaves {
			if !isPlain(t) || canAnswer(kind, t) {
				operands = append(operands, leaf.Operand)
			}
		}
	}
	if g := p.Grouping; g != nil && g.ByDimensions() && g.Spec(false).Summarizable() {
		operands = append(operands, g.Inputs...)
	} else if g == nil && p.Order != nil && p.Limit > 0 {
		operands = append(operands, p.Columns[p.Order[0].Column])
	}
	if src := countedSource(p); src != nil && src.Array.Catalog == cat && kind == pageindex.Bitmap && src.Column.Decoder.Key.IsOrdered() {
		columns = append(columns, src.Column)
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
	m := &Matches{
		trusted: map[*catalog.Column]bool{}, indexes: map[*catalog.Column]*columnIndex{},
		found: map[*plan.Term]lookup{}, kinds: map[*catalog.Column]pageindex.Kind{},
	}
	for _, folder := range append([]*Folder{f}, others...) {
		if err := folder.search(ctx, p, m, warnings); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// search adds to m what the folder's indexes know.
func (f *Folder) search(ctx context.Context, p *plan.Plan, m *Matches, warnings *diag.Warnings) error {
	columns := useful(p, f.columns, pageindex.Bitmap) // which serves whatever another kind does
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
	columns = slices.DeleteFunc(columns, func(col *catalog.Column) bool {
		kind, err := manifest.Kind(f.indexName(col))
		if err == nil {
			m.kinds[col] = kind
		}
		return err == nil && !slices.Contains(useful(p, f.columns, kind), col)
	})
	indexes, found, errs := make([]*columnIndex, len(columns)), make([]map[*plan.Term]lookup, len(columns)), make([]error, len(columns))
	var loading guard.Group
	for i, col := range columns {
		loading.Go(func() error {
			errs[i] = f.loadIndex(ctx, manifest, col, func(x *columnIndex) (err error) {
				indexes[i] = x
				found[i], err = f.lookUpAll(ctx, p, x)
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
				"Dataset.UpdateIndex renews it for the options that it is given", col.Name)
		case x != nil:
			m.indexes[col], m.trusted[col] = x, f.options.Trusted
			maps.Copy(m.found, found[i])
		}
	}
	return ctx.Err()
}

// lookUpAll asks x about each term on its column alone.
func (f *Folder) lookUpAll(ctx context.Context, p *plan.Plan, x *columnIndex) (map[*plan.Term]lookup, error) {
	found := map[*plan.Term]lookup{}
	for _, t := range p.Terms {
		if src := soleSource(t.Operands...); src == nil || src.Column != x.col || !x.applies() || !canAnswer(x.pages.Kind(), t) {
			continue
		}
		l, err := f.lookUp(ctx, p, x, t)
		if err != nil {
			return nil, err
		} else if l != nil {
			found[t] = l
		}
	}
	return found, nil
}

// bounded returns the indexed arrays whose bounds can decide a term that has no lookup.
func (m *Matches) bounded(t *plan.Term) (sources []*plan.Source) {
	if isPlain(t) {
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
		none, some, all := l.count()
		kind := m.indexes[soleSource(t.Operands...).Column].pages.Kind()
		return fmt.Sprintf("inexact (%s index): none in %d chunks, some in %d, all in %d", kind, none, some, all), int64(none)
	}
	var names []string
	unit := "chunk"
	for _, src := range m.bounded(t) {
		if src.Aligned && m.indexes[src.Column].pages.Kind() == pageindex.Tiles {
			unit = "tile"
		}
		if !slices.Contains(names, src.Array.Name) {
			names = append(names, src.Array.Name)
		}
	}
	if names == nil {
		return "", 0
	}
	return fmt.Sprintf("inexact (index): by the bounds of %s in each %s", strings.Join(names, ", "), unit), 0
}

// Checks is part of [plan.Indexing].
func (m *Matches) Checks(col *catalog.Column) bool { return m.indexes[col] != nil && !m.trusted[col] }

// A session is the indexes as one scan sees them.
type session struct {
	matches  *Matches
	scan     *scan.Scan
	checkers checkers
	counter  *counter // may be nil
}

// Start returns the view that a scan has of the indexes.
func (m *Matches) Start(s *scan.Scan) scan.Indexes {
	se := &session{matches: m, scan: s, checkers: checkers{}}
	for _, a := range s.Plan.Arrays {
		if x := m.indexes[a.Column]; x != nil {
			objects, _ := s.Plan.Touched(a, a.Column.Grid.Shards)
			se.checkers[a.Column] = newChecker(x, objects, m.trusted[a.Column], &s.Warnings)
		}
	}
	se.counter = m.newCounter(s.Plan, se.checkers)
	return se
}

func (se *session) Counter() scan.Counter {
	if se.counter == nil {
		return nil
	}
	return se.counter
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
		src := soleSource(t.Operands...)
		p, sources = l.pruner(se.scan, src, se.checkers[src.Column]), []*plan.Source{src}
	} else if sources != nil {
		p = &boundsPruner{t, sources, se.checkers}
	}
	return p, !t.Layout.Projected && slices.ContainsFunc(sources, se.readsAnyway)
}

// readsAnyway reports whether the result is made of values of src that may be newer than their fingerprints:
// a chunk can be rewritten between its check and its reading. They are at hand, so a test of them costs little.
func (se *session) readsAnyway(src *plan.Source) bool {
	operands := se.scan.Plan.Columns
	if g := se.scan.Plan.Grouping; g != nil {
		if se.counter != nil && !g.ByDimensions() {
			return false
		}
		operands = slices.Concat(g.Keys, g.Inputs)
	}
	return !se.matches.trusted[src.Column] && slices.ContainsFunc(operands, func(o *plan.Operand) bool { return slices.Contains(o.Sources(nil), src) })
}
