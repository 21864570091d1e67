package index

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A columnIndex is the page index of an array. Its parts are chunks, and their rows cells.
type columnIndex struct {
	pages *pageindex.Index
	col   *catalog.Column
	// shapes has the array's shape when each segment was made, or nil if the segment's values meant something else.
	shapes [][]int64
}

// segmentMeta is stored with each segment. docs/index-format.md describes it.
type segmentMeta struct {
	Shape []int64 `json:"shape"`
	// Meaning is a hash of all the metadata and options that turn stored bytes into keys.
	Meaning string `json:"meaning"`
}

func metaOf(col *catalog.Column) segmentMeta {
	return segmentMeta{Shape: append([]int64{}, col.Shape...), Meaning: col.Meaning()}
}

func newColumnIndex(col *catalog.Column, index *pageindex.Index) *columnIndex {
	x := &columnIndex{pages: index, col: col}
	for _, segment := range index.Segments() {
		var meta segmentMeta
		if json.Unmarshal(segment.Meta, &meta) != nil || !x.understands(meta) {
			meta.Shape = nil
		}
		x.shapes = append(x.shapes, meta.Shape)
	}
	return x
}

// understands reports whether the values and the cell numbers of a segment mean what the column's do.
func (x *columnIndex) understands(meta segmentMeta) bool {
	if len(meta.Shape) != len(x.col.Shape) || !arrow.TypeEqual(x.pages.Type(), x.col.Decoder.KeyType) {
		return false
	}
	meaning, chunk := x.col.Earlier(meta.Shape)
	if meaning == "" || meaning != meta.Meaning {
		return false
	}
	// A longer chunk renumbers the cells of all others, unless it is longer only along the first dimension.
	return x.pages.Kind() == pageindex.Chunks || len(chunk) == 0 || slices.Equal(chunk[1:], x.col.Grid.Chunk[1:])
}

// applies reports whether any segment was made from values that mean what the column's do.
func (x *columnIndex) applies() bool {
	return slices.ContainsFunc(x.shapes, func(shape []int64) bool { return shape != nil })
}

// appendKey appends a chunk's key: its position, in a form that sorts in C order.
func appendKey(key []byte, index []int64) []byte {
	for _, i := range index {
		key = binary.BigEndian.AppendUint64(key, uint64(i))
	}
	return key
}

// part returns the part of a chunk, if one describes it as it lies in the array today. Its fingerprint is yet to check.
func (x *columnIndex) part(index []int64) (pageindex.Part, bool) {
	var room [64]byte
	part, ok := x.pages.Part(appendKey(room[:0], index))
	if !ok || x.shapes[part.Segment] == nil {
		return part, false
	}
	// A chunk that lay within the array then, and has as many cells now, has the same ones.
	for d, i := range index {
		if x.col.Grid.Start(d, i+1) > x.shapes[part.Segment][d] {
			return part, false
		}
	}
	cells := x.col.Grid.CellsOf(index)
	if part.Stamp&absentBit != 0 && part.Rows == 1 { // one row stands for all
		part.Rows, part.Nulls = cells, part.Nulls*cells
	}
	return part, part.Rows == cells
}

// pagesOf appends the pages of a part that [columnIndex.part] has returned. The one row of an absent chunk becomes all of its cells.
func (x *columnIndex) pagesOf(dst []pageindex.Page, part *pageindex.Part) []pageindex.Page {
	first := len(dst)
	if dst = x.pages.Pages(dst, *part); len(dst) == first+1 && part.Stamp&absentBit != 0 {
		page := &dst[first]
		page.Rows, page.Nulls, page.Tile = part.Rows, part.Nulls, pageindex.Range{Last: uint32(x.col.Grid.Cells - 1)}
	}
	return dst
}

// isGone reports whether a part's chunk is no longer in the array.
func (x *columnIndex) isGone(part pageindex.Part) bool {
	if len(part.Key) != 8*len(x.col.Shape) {
		return true
	}
	for d, chunks := range x.col.Grid.Chunks.Counts() {
		if binary.BigEndian.Uint64(part.Key[8*d:]) >= uint64(chunks) {
			return true
		}
	}
	return false
}

// summary returns what the index knows of all the cells of a part.
func (x *columnIndex) summary(part pageindex.Part) scan.Summary {
	mins, maxes, row := x.pages.Bounds(part)
	v := vec.Vector{Kind: x.col.Decoder.Key, Data: make([]byte, 0, 16)}
	v.Append(mins, row, 1)
	v.Append(maxes, row, 1)
	return scan.Summary{Nulls: part.Nulls, Least: v.Key(0), Greatest: v.Key(1)}
}
