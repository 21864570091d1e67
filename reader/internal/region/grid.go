package region

import (
	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A Grid is an n-d shape cut into shards, and those into chunks.
type Grid struct {
	Shape, Shard, Chunk []int64
	// Stride is the distance, in cells of a chunk, between neighbours along each dimension.
	Stride []int
	// Cells is the number of cells in a chunk, padding included.
	Cells int
}

// NewGrid returns a grid. A nil shard means one chunk to a shard.
func NewGrid(shape, shard, chunk []int64) *Grid {
	if shard == nil {
		shard = chunk
	}
	g := &Grid{Shape: shape, Shard: shard, Chunk: chunk, Stride: make([]int, len(shape)), Cells: 1}
	for d := len(shape) - 1; d >= 0; d-- {
		g.Stride[d] = g.Cells
		g.Cells *= int(chunk[d])
	}
	return g
}

// Blocks returns how many blocks of the given shape lie along each dimension.
func (g *Grid) Blocks(block []int64) []int64 {
	counts := make([]int64, len(g.Shape))
	for d, n := range g.Shape {
		counts[d] = n/block[d] + min(n%block[d], 1)
	}
	return counts
}

// ChunkAt returns the index, along dimension d, of the chunks that hold a position.
func (g *Grid) ChunkAt(d int, pos int64) int64 { return pos / g.Chunk[d] }

// Start returns the first position, along dimension d, of the chunks with an index.
func (g *Grid) Start(d int, index int64) int64 { return index * g.Chunk[d] }

// Extent returns the positions, along dimension d, of the chunks with an index.
func (g *Grid) Extent(d int, index int64) coords.Range {
	start := g.Start(d, index)
	return coords.Range{Start: start, End: min(Add(start, g.Chunk[d]), g.Shape[d])}
}

// Touched returns the indexes, along dimension d, of the chunks that hold any of some positions.
func (g *Grid) Touched(d int, positions coords.Set) coords.Set { return positions.Coarsen(g.Chunk[d]) }

// CellsOf returns how many cells of the grid the chunk at index holds.
func (g *Grid) CellsOf(index []int64) int64 {
	cells := int64(1)
	for d, i := range index {
		extent := g.Extent(d, i)
		cells *= extent.End - extent.Start
	}
	return cells
}

// Ordinal returns a number that orders the chunk at index as a scan does: by shard, and then within it.
func (g *Grid) Ordinal(index []int64) int64 {
	var shard, inner, perShard int64 = 0, 0, 1
	for d, i := range index {
		n := min(g.Shard[d]/g.Chunk[d], (g.Shape[d]-1)/g.Chunk[d]+1)
		shard = shard*((g.Shape[d]-1)/g.Shard[d]+1) + i/n
		inner, perShard = inner*n+i%n, perShard*n
	}
	return shard*perShard + inner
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
	origin, stride := lo[d]-lo[d]%g.Chunk[d], g.Stride[d]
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
