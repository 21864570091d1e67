package index

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

const defaultTileCells = 1 << 16

// A tileLookup is the verdict on each tile.
type tileLookup struct {
	index   *columnIndex
	matches *pageindex.Matches
	// exact means that what the index finds cannot fail the term.
	exact bool
}

func (l *tileLookup) count() (none, some, all int) { return l.matches.Count() }

func (l *tileLookup) isWeak() bool {
	var open, rows int64
	var tiles []pageindex.Page
	for part := range l.index.pages.Parts {
		rows, tiles = rows+part.Rows, l.index.pages.Pages(tiles[:0], part)
		for _, tile := range tiles {
			if l.matches.PageVerdict(tile) == verdict.Some {
				open += tile.Rows
			}
		}
	}
	return 2*open > rows
}

func (l *tileLookup) pruner(_ *scan.Scan, src *plan.Source, c *checker) scan.Pruner {
	return &tilePruner{l, src, c}
}

// A tilePruner narrows a term to the tiles that a search has found.
type tilePruner struct {
	lookup  *tileLookup
	source  *plan.Source
	checker *checker
}

func (p *tilePruner) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
	index, matches := p.lookup.index, p.lookup.matches
	var tiles []pageindex.Page
	parts, err := p.checker.currentParts(t, t.Locate(p.source, sel, nil), func(part pageindex.Part) bool {
		tiles = index.pagesOf(tiles[:0], &part)
		return slices.ContainsFunc(tiles, func(tile pageindex.Page) bool { return matches.PageVerdict(tile) != verdict.Some })
	})
	if err != nil {
		return err
	}
	chunks := make([]*matchedCells, len(parts))
	for i, part := range parts {
		if part == nil {
			continue
		}
		m := new(matchedCells)
		chunks[i], tiles = m, index.pagesOf(tiles[:0], part)
		for _, tile := range tiles {
			if v := matches.PageVerdict(tile); v != verdict.None {
				m.ranges, m.verdicts = append(m.ranges, tile.Tile), append(m.verdicts, v)
			}
		}
	}
	if !p.lookup.exact {
		pass = open
	}
	pruneCells(t, p.source, sel, chunks, pass, open)
	return nil
}

// Tiles is part of [scan.ColumnIndex].
func (c *checker) Tiles(chunk []int64) []scan.Tile {
	x := c.x
	if x.pages.Kind() != pageindex.Tiles {
		return nil
	}
	part, ok := x.part(chunk)
	if !ok {
		return nil
	}
	pages := x.pagesOf(nil, &part)
	tiles, bounds := make([]scan.Tile, len(pages)), vec.Vector{Kind: x.col.Decoder.Key}
	for i, page := range pages {
		if int64(page.Tile.Last) >= int64(x.col.Grid.Cells) {
			return nil // it would reach into the addresses of another chunk
		}
		mins, maxes, row := x.pages.PageBounds(page)
		bounds.Append(mins, row, 1)
		bounds.Append(maxes, row, 1)
		tiles[i] = scan.Tile{
			Cells: runs.Run{Start: int(page.Tile.First), Len: int(page.Tile.Len())}, Rows: page.Rows,
			Summary: scan.Summary{Nulls: page.Nulls, Least: bounds.Key(2 * i), Greatest: bounds.Key(2*i + 1)},
		}
	}
	return tiles
}
