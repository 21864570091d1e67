package pageindex

import (
	"cmp"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

const defaultTileSize = 1 << 16

// tileColumns follow lookupColumns in the lookup of kind Tiles.
var tileColumns = []string{"row_count", "first_id", "last_id"}

// A tile describes rows of a part whose ids have one quotient by the page size.
type tile struct {
	summary keys.Summary
	ids     Range
}

// cutTiles describes values, whose ids are those of ranges. A tile may come in several shares.
func cutTiles(t *keys.Type, values arrow.Array, ranges []Range, size uint32) (tiles []tile) {
	for _, r := range ranges {
		for first := int64(r.First); first <= int64(r.Last); {
			last := min(int64(r.Last), first-first%int64(size)+int64(size)-1)
			tiles = joinTile(tiles, tile{keys.Summary{Rows: last - first + 1}, Range{uint32(first), uint32(last)}}, size)
			first = last + 1
		}
	}
	var row int64
	for i := range tiles {
		slice := array.NewSlice(values, row, row+tiles[i].summary.Rows)
		in := t.Input(slice)
		tiles[i].summary = in.Summary()
		row += int64(slice.Len())
		slice.Release()
	}
	return tiles
}

// joinTile appends next, or adds it to the last of tiles if they are shares of one.
func joinTile(tiles []tile, next tile, size uint32) []tile {
	if len(tiles) == 0 || tiles[len(tiles)-1].ids.First/size != next.ids.First/size {
		return append(tiles, next)
	}
	last := &tiles[len(tiles)-1]
	last.summary.Add(next.summary)
	last.ids = Range{min(last.ids.First, next.ids.First), max(last.ids.Last, next.ids.Last)}
	return tiles
}

// encodeTiles returns the lookup of the tiles of parts, and how many each has. Old parts keep their tiles, whatever the size.
func encodeTiles(t *keys.Type, parts []*newPart, size uint32) (lookup []byte, counts []uint32, err error) {
	table := newPartPages(len(parts))
	var ids []Range
	for _, p := range parts {
		first := len(ids)
		if s := p.old; s != nil {
			for number := s.firstPage[p.number]; number < s.firstPage[p.number+1]; number++ {
				row := s.pageRow[number]
				table.pages, ids = append(table.pages, s.pageSummary(number)), append(ids, Range{s.firstIDs[row], s.lastIDs[row]})
			}
		}
		slices.SortFunc(p.tiles, func(a, b tile) int { return cmp.Compare(a.ids.First, b.ids.First) })
		whole := p.tiles[:0]
		for _, share := range p.tiles {
			whole = joinTile(whole, share, size)
		}
		for _, next := range whole {
			table.pages, ids = append(table.pages, next.summary), append(ids, next.ids)
		}
		p.tiles = nil
		if err := table.endPart(first); err != nil {
			return nil, nil, err
		}
	}
	lookup, err = table.encode(t, tileColumns, func(order []uint32) []arrow.Array {
		u32 := arrow.PrimitiveTypes.Uint32
		return []arrow.Array{
			columnIn(order, u32, func(i uint32) uint32 { return ids[i].First }),
			columnIn(order, u32, func(i uint32) uint32 { return ids[i].Last }),
		}
	})
	return lookup, table.counts, err
}

func (s *segment) readTileTable() error {
	batch, at, u32 := s.lookup.batch, len(lookupColumns), arrow.PrimitiveTypes.Uint32
	if err := hasColumns(batch, at, tileColumns, u32, u32, u32); err != nil {
		return err
	}
	s.firstIDs, s.lastIDs = column[uint32](batch, at+1), column[uint32](batch, at+2)
	for row, first := range s.firstIDs {
		if first > s.lastIDs[row] {
			return errors.New("a tile ends before it starts")
		}
	}
	return s.numberPages()
}
