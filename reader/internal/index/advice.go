package index

import (
	"fmt"

	"github.com/zarrq/zarrq/internal/vec"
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
	if !indexed || have == pageindex.Bitmap || l != nil && !l.isWeak() {
		return ""
	}
	// Whole numbers are taken for classes or flags if they span few, or if they are tested in a way that no range serves.
	const fewValues = 256
	key, x := col.Decoder.Key, m.indexes[col]
	whole := !key.IsFloat() && key != vec.Text
	large := col.Grid.Cells >= 2*defaultTileCells
	var better pageindex.Kind
	var why string
	switch {
	case l == nil && isPlain(t) && whole && key.Width() <= 2, whole && x != nil && x.span() < fewValues:
		better, why = pageindex.Bitmap, "finds the cells of each of a few values without reading the array"
	case l == nil:
		return "" // bounds are judged only during the scan
	case large && have == pageindex.Chunks && !t.Test.IsList():
		better, why = pageindex.Tiles, "keeps bounds for runs within each chunk"
	case have != pageindex.Values:
		better, why = pageindex.Values, "finds values that are scattered over many chunks"
	default:
		return ""
	}
	return fmt.Sprintf("the %s index of %q leaves most of it to be read; kind %s %s", have, col.Name, better, why)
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
