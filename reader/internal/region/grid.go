package region

import (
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

// Bounds sets lo and hi to the positions that the chunk at index spans.
func (g *Grid) Bounds(index, lo, hi []int64) {
	for d, i := range index {
		lo[d] = i * g.Chunk[d]
		hi[d] = min(Add(lo[d], g.Chunk[d]), g.Shape[d])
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
