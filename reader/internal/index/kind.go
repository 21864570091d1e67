package index

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

// A lookup is the answer of one index to a term on its column alone. Each kind of index has its own.
type lookup interface {
	// pruner returns what narrows the term during one scan, and charges the scan with its memory.
	pruner(s *scan.Scan, src *plan.Source, c *checker) scan.Pruner
	// count returns in how many chunks none, some and all cells pass.
	count() (none, some, all int)
	// isWeak reports whether it leaves most cells to be read.
	isWeak() bool
}

// canAnswer reports whether an index of this kind can be asked which cells pass t. Other terms go by bounds.
func canAnswer(kind pageindex.Kind, t *plan.Term) bool {
	if kind == pageindex.Bitmap {
		return soleSource(t.Operands...) != nil
	}
	return isPlain(t) && t.Test.Indexable()
}

// isPlain reports whether t tests the values of one array as they are.
func isPlain(t *plan.Term) bool { return len(t.Operands) == 1 && t.Operands[0].Source != nil }

// lookUp asks x about a term that it can answer. It returns nil if the term is left to bounds after all.
func (f *Folder) lookUp(ctx context.Context, p *plan.Plan, x *columnIndex, t *plan.Term) (lookup, error) {
	if x.pages.Kind() == pageindex.Bitmap {
		return testValues(x, t), nil
	}
	// Pages are worth reading if they hold a small share of the cells that would be scanned otherwise.
	const share, few, idBytes = 8, 1 << 16, 16
	cells := t.Operands[0].Source.Array.Reach.Len()
	maxRows := min(max(cells/share, few), f.env.Options.Memory.Share(budget.IndexMatches)/idBytes/int64(len(p.Terms)))
	query, _ := t.Test.IndexCover()
	matches, err := x.pages.Search(ctx, query, maxRows)
	if err != nil {
		return nil, err
	}
	_, exact := t.Test.IndexQuery()
	if x.pages.Kind() == pageindex.Tiles {
		return &tileLookup{x, matches, exact}, nil
	}
	return newChunkLookup(x, matches, exact), nil
}

// checkLookupSize refuses, before any reading, an index whose pages are too many to list in memory.
func (f *Folder) checkLookupSize(ctx context.Context, p *plan.Plan, kind pageindex.Kind, pageSize int) error {
	var size, pageBytes, lastTiles int64
	switch kind {
	case pageindex.Values:
		size, pageBytes = int64(cmp.Or(pageSize, 4096)), 160
	case pageindex.Tiles:
		size, pageBytes, lastTiles = int64(cmp.Or(pageSize, defaultTileCells)), 256, p.Chunks()
	default:
		return nil
	}
	check := func(rows int64) error {
		pages := min(rows/size, region.Overflow-lastTiles) + lastTiles
		what := fmt.Sprintf("the lookup of the %d pages of %q", pages, p.From.Name)
		return f.limit().Check(region.Mul(pages, pageBytes), what, "build with a larger page size")
	}
	tooLarge := check(region.Mul(p.From.Shape...))
	if tooLarge == nil {
		return nil
	}
	// An absent chunk takes one row, so a sparse array may fit all the same.
	find, err := p.From.StatAll(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), tooLarge)
	}
	g, rows, index := p.From.Grid, p.Chunks()-lastTiles, make([]int64, len(p.From.Shape))
	for w := g.Walk(region.All, g.Chunk); w.Next(ctx); {
		for d, pos := range w.Lo {
			index[d] = g.ChunkAt(d, pos)
		}
		if find(index).Version != zarr.AbsentVersion {
			rows += g.CellsOf(index) - 1
		}
	}
	return cmp.Or(ctx.Err(), check(rows))
}
