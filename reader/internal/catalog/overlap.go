package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/zarr"
)

// An overlap is the box of an array that lies under one chunk of a column. The array may be chunked
// otherwise, and may have one more dimension, which the box spans.
type overlap struct {
	edges  []zarr.Edges
	lo, hi []int64
}

func (c *Column) overlap(array *zarr.Array, index []int64) overlap {
	o := overlap{edges: array.ChunkEdges(), hi: array.Shape()}
	o.lo = make([]int64, len(o.hi))
	own := c.Array.ChunkEdges()
	for d, i := range index {
		o.lo[d], o.hi[d] = own[d].Start(i), own[d].Start(i+1)
	}
	return o
}

// chunks returns the indexes of the array's chunks that meet the box, in C order.
func (o overlap) chunks() (indexes [][]int64) {
	first, end := make([]int64, len(o.lo)), make([]int64, len(o.lo))
	for d, e := range o.edges {
		if o.lo[d] < o.hi[d] {
			first[d], end[d] = e.At(o.lo[d]), e.At(o.hi[d]-1)+1
		}
	}
	eachPosition(first, end, func(index []int64) { indexes = append(indexes, slices.Clone(index)) })
	return indexes
}

// eachPosition visits the positions from lo up to hi in C order.
func eachPosition(lo, hi []int64, visit func([]int64)) {
	at := slices.Clone(lo)
	var along func(d int)
	along = func(d int) {
		if d == len(at) {
			visit(at)
			return
		}
		for at[d] = lo[d]; at[d] < hi[d]; at[d]++ {
			along(d + 1)
		}
	}
	along(0)
}

// copyPart copies what the chunk at index has of the box into dst, which starts at the box's corner.
// The cells are single bytes. dst has the shape into, and the chunk the shape from.
func (o overlap) copyPart(dst []byte, into []int64, chunk *zarr.Chunk, index, from []int64) error {
	lo, hi, length := make([]int64, len(index)), make([]int64, len(index)), 1
	for d, i := range index {
		lo[d], hi[d] = max(o.lo[d], o.edges[d].Start(i)), min(o.hi[d], o.edges[d].Start(i+1))
	}
	if last := len(index) - 1; last >= 0 { // each position left is the start of a row
		length, hi[last] = int(hi[last]-lo[last]), lo[last]+1
	}
	var rows []zarr.Run
	var places []int64
	eachPosition(lo, hi, func(at []int64) {
		var cell, place int64
		for d, p := range at {
			cell, place = cell*from[d]+p-o.edges[d].Start(index[d]), place*into[d]+p-o.lo[d]
		}
		rows, places = append(rows, zarr.Run{Start: int(cell), Len: length}), append(places, place)
	})
	packed := make([]byte, len(rows)*length)
	if err := chunk.Read(packed, rows); err != nil {
		return err
	}
	for i, place := range places {
		copy(dst[place:], packed[i*length:][:length])
	}
	return nil
}

// A byteBlock holds the cells of an overlap, laid out as the column's chunk is.
type byteBlock struct {
	cells  []byte
	parts  []zarr.Info
	absent bool
}

// fetchBlocks reads, of an array of one-byte cells, what lies under each requested chunk of c.
// A stored chunk that several of them share is fetched once.
func (c *Column) fetchBlocks(ctx context.Context, array *zarr.Array, reqs []zarr.ChunkRequest) ([]byteBlock, error) {
	var wanted []zarr.ChunkRequest
	overlaps, parts, known := make([]overlap, len(reqs)), make([][]int, len(reqs)), map[string]int{}
	for i, req := range reqs {
		overlaps[i] = c.overlap(array, req.Index)
		for _, index := range overlaps[i].chunks() {
			key := fmt.Sprint(index)
			if _, seen := known[key]; !seen {
				known[key], wanted = len(wanted), append(wanted, zarr.ChunkRequest{Index: index})
			}
			parts[i] = append(parts[i], known[key])
		}
	}
	fetched, err := array.Fetch(ctx, wanted)
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, chunk := range fetched {
			chunk.Release()
		}
	}()
	into, size := slices.Concat(c.Grid.Chunk, array.Shape()[len(c.Shape):]), int64(1)
	for _, n := range into {
		size *= n
	}
	blocks := make([]byteBlock, len(reqs))
	for i := range blocks {
		b := &blocks[i]
		b.cells, b.absent = make([]byte, size), true
		for _, k := range parts[i] {
			if err := overlaps[i].copyPart(b.cells, into, fetched[k], wanted[k].Index, array.ChunkShape()); err != nil {
				return nil, err
			}
			b.parts, b.absent = append(b.parts, fetched[k].Info()), b.absent && fetched[k].Absent()
		}
	}
	return blocks, nil
}
