package catalog

import (
	"slices"

	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// grid returns where the shards and chunks of c lie.
func (c *Column) grid() *region.Grid {
	g, rank := gridOf(c.Array), len(c.Shape)
	switch {
	case c.joined:
		return region.GridOf(g.Shards[:rank], g.Chunks[:rank])
	case c.mask != nil: // the chunks of one shard have different versions if their masks do
		return region.GridOf(nil, g.Chunks)
	}
	return g
}

func gridOf(a *zarr.Array) *region.Grid {
	if a.Regular() {
		return region.NewGrid(a.Shape(), a.ShardShape(), a.ChunkShape())
	}
	tiling := func(edges []zarr.Edges, longest []int64) (t region.Tiling) {
		for d, e := range edges {
			if e.Regular() {
				t = append(t, region.Regular(a.Shape()[d], longest[d]))
			} else {
				t = append(t, region.Irregular(e, longest[d]))
			}
		}
		return t
	}
	return region.GridOf(tiling(a.ShardEdges(), a.ShardShape()), tiling(a.ChunkEdges(), a.ChunkShape()))
}

// Earlier returns the [Column.Meaning] and the padded shape of a chunk that c had at another shape of the
// same rank, if it has only been resized since. In a rectilinear grid both follow the edges within the shape.
func (c *Column) Earlier(shape []int64) (meaning string, chunk []int64) {
	if slices.Equal(shape, c.Shape) {
		return c.Meaning(), c.Grid.Chunk
	}
	array, err := c.Array.WithShape(slices.Concat(shape, c.Array.Shape()[len(shape):]))
	mask := c.mask
	if mask != nil && err == nil {
		mask, err = mask.WithShape(shape)
	}
	if err != nil {
		return "", nil
	}
	return c.meaningAt(array, mask), array.ChunkShape()[:len(shape)]
}
