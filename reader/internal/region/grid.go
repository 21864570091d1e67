package region

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A Grid is an n-d shape cut into shards, and those into chunks.
type Grid struct {
	Shape []int64
	// Every edge of Shards is one of Chunks.
	Shards, Chunks Tiling
	// Chunk has the greatest length of a chunk along each dimension. The cells of every chunk
	// are addressed as if it were padded to that shape. Only Chunks tells where a chunk lies.
	Chunk []int64
	// Stride is the distance, in cells of a chunk, between neighbours along each dimension.
	Stride []int
	// Cells is the number of cells in a chunk, padding included.
	Cells int
}

// NewGrid returns a regular grid. A nil shard means one chunk to a shard.
func NewGrid(shape, shard, chunk []int64) *Grid {
	if shard == nil {
		return GridOf(nil, RegularTiling(shape, chunk))
	}
	return GridOf(RegularTiling(shape, shard), RegularTiling(shape, chunk))
}

// GridOf returns the grid with the given edges. Nil shards mean one chunk to a shard.
func GridOf(shards, chunks Tiling) *Grid {
	if shards == nil {
		shards = chunks
	}
	g := &Grid{
		Shape: chunks.each(func(e Edges) int64 { return e.length }), Chunk: chunks.each(func(e Edges) int64 { return e.longest }),
		Shards: shards, Chunks: chunks, Stride: make([]int, len(chunks)), Cells: 1,
	}
	for d := len(chunks) - 1; d >= 0; d-- {
		g.Stride[d] = g.Cells
		g.Cells *= int(g.Chunk[d])
	}
	return g
}

// IsSharded reports whether a shard may hold more than one chunk.
func (g *Grid) IsSharded() bool {
	return !slices.EqualFunc(g.Shards, g.Chunks, func(shards, chunks Edges) bool {
		return shards.longest == chunks.longest && shards.Count() == chunks.Count()
	})
}

// ChunkAt returns the index, along dimension d, of the chunks that hold a position.
func (g *Grid) ChunkAt(d int, pos int64) int64 { return g.Chunks[d].At(pos) }

// Start returns the first position, along dimension d, of the chunks with an index.
func (g *Grid) Start(d int, index int64) int64 { return g.Chunks[d].Start(index) }

// Extent returns the positions, along dimension d, of the chunks with an index.
func (g *Grid) Extent(d int, index int64) coords.Range { return g.Chunks[d].Extent(index) }

// Touched returns the indexes, along dimension d, of the chunks that hold any of some positions.
func (g *Grid) Touched(d int, positions coords.Set) coords.Set { return g.Chunks[d].Touched(positions) }

// ShardNumber returns the place, in C order, of the shard that holds the chunk at index.
func (g *Grid) ShardNumber(index []int64) (n int64) {
	for d, i := range index {
		n = n*g.Shards[d].Count() + g.Shards[d].At(g.Start(d, i))
	}
	return n
}

// chunksIn returns the indexes, along dimension d, of the chunks that hold a range of positions.
func (g *Grid) chunksIn(d int, r coords.Range) (first, end int64) {
	return g.ChunkAt(d, r.Start), g.ChunkAt(d, r.End-1) + 1
}

// CellsOf returns how many cells of the grid the chunk at index holds.
func (g *Grid) CellsOf(index []int64) int64 {
	cells := int64(1)
	for d, i := range index {
		extent := g.Extent(d, i)
		cells *= extent.End - extent.Start
	}
	return cells
}

// Ordinal returns the place of the chunk at index in the order of a scan: by shard, and then within it.
func (g *Grid) Ordinal(index []int64) int64 {
	var before, inner, inShard int64 = 0, 0, 1
	for d, i := range index {
		first, end := g.chunksIn(d, g.Shards[d].Extent(g.Shards[d].At(g.Start(d, i))))
		before = before*g.Chunks[d].Count() + first*inShard
		inner, inShard = inner*(end-first)+i-first, inShard*(end-first)
	}
	return before + inner
}

// Bounds sets lo and hi to the positions that the chunk at index spans.
func (g *Grid) Bounds(index, lo, hi []int64) {
	for d, i := range index {
		extent := g.Extent(d, i)
		lo[d], hi[d] = extent.Start, extent.End
	}
}

// Runs appends the cells of r from lo up to hi, which lie in one chunk, as
// their offsets in that chunk plus base.
func (g *Grid) Runs(dst []runs.Run, r *Region, lo, hi []int64, base int) []runs.Run {
	from := len(dst)
	dst = g.appendRuns(dst, r, 0, lo, hi, base)
	joined := runs.Start(dst[:from])
	for _, run := range dst[from:] {
		joined.Add(run.Start, run.Len)
	}
	return joined.All()
}

// appendRuns finds the cells at one position of each stretch along d in which r is steady, and repeats them.
func (g *Grid) appendRuns(dst []runs.Run, r *Region, d int, lo, hi []int64, base int) []runs.Run {
	if d == len(g.Shape) {
		if r != All {
			return dst
		}
		return append(dst, runs.Run{Start: base, Len: 1})
	}
	origin, stride := g.Start(d, g.ChunkAt(d, lo[d])), g.Stride[d]
	for p := r.next(d, lo[d]); p < hi[d]; p = r.next(d, p) {
		end, from := r.steady(d, p, hi[d]), len(dst)
		if rest := r.Within(d, p, end); rest != None {
			dst = g.appendRuns(dst, rest, d+1, lo, hi, base+int(p-origin)*stride)
		}
		pattern, repeats := dst[from:], int(end-p)
		if len(pattern) == 1 && pattern[0].Len == stride {
			pattern[0].Len *= repeats
		} else if len(pattern) > 0 {
			for i := 1; i < repeats; i++ {
				for _, run := range pattern {
					dst = append(dst, runs.Run{Start: run.Start + i*stride, Len: run.Len})
				}
			}
		}
		p = end
	}
	return dst
}
