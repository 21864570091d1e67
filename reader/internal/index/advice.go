package index

import (
	"fmt"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// Advice is part of [plan.Indexing].
func (m *Matches) Advice(t *plan.Term) string {
	src := soleSource(t.Operands...)
	if src == nil {
		return ""
	}
	col, l := src.Column, m.found[t]
	have, indexed := m.kinds[col]
	x := m.indexes[col]
	unserved := isPlain(t) && !t.Test.Indexable() // by any kind but Bitmap
	switch {
	case !indexed || have == pageindex.Bitmap:
		return ""
	case unserved:
	case x == nil, l != nil && !l.isWeak(), l == nil && !x.boundsAreWeak(t):
		return ""
	}
	// Whole numbers are taken for classes or flags if they span few, or if they are short and tested in a way that no range serves.
	const fewValues = 256
	key := col.Decoder.Key
	whole := !key.IsFloat() && key != vec.Text
	var better pageindex.Kind
	var why string
	switch {
	case whole && (unserved && key.Width() <= 4 || l == nil && key.Width() <= 2 || x != nil && x.span() < fewValues):
		better, why = pageindex.Bitmap, "finds the cells of each of a few values without reading the array"
	case unserved:
		return ""
	case col.Grid.Cells >= 2*defaultTileCells && have == pageindex.Chunks && !t.Test.IsList():
		better, why = pageindex.Tiles, "keeps bounds for runs within each chunk"
	case l != nil && have != pageindex.Values:
		better, why = pageindex.Values, "finds values that are scattered over many chunks"
	default:
		return ""
	}
	return fmt.Sprintf("the %s index of %q leaves most of it to be read; kind %s %s", have, col.Name, better, why)
}

// boundsAreWeak reports whether the bounds of most chunks leave open a term on an expression of the array alone.
func (x *columnIndex) boundsAreWeak(t *plan.Term) bool {
	var open, decided int
	for part := range x.pages.Parts {
		if x.shapes[part.Segment] == nil {
			continue
		}
		if t.Test.Judge(func(expr.Input) (expr.Bounds, bool) { return boundsOf(x.summary(part)), true }) == verdict.Some {
			open++
		} else {
			decided++
		}
	}
	return open > max(decided, 1)
}

// span returns how far apart the least and the greatest value of an index of whole numbers are.
func (x *columnIndex) span() uint64 {
	all := scan.NoCells()
	for part := range x.pages.Parts {
		if x.shapes[part.Segment] != nil {
			all.Add(x.summary(part))
		}
	}
	return all.Greatest.Rank - all.Least.Rank
}
