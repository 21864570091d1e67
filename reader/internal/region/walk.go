package region

import (
	"context"
	"slices"
	"sort"
)

// Chunks numbers the chunks of a grid that a region may touch, in the order
// of a scan: shards in C order, and the chunks of each in C order.
type Chunks struct {
	grid   *Grid
	region *Region
	boxes  []Box // of chunk indexes; they may hold more than the region touches
	len    int64
}

// NewChunks takes time that does not depend on the number of chunks.
func NewChunks(g *Grid, r *Region) *Chunks {
	counts, coarse := g.Chunks.Counts(), r.Coarsen(g.Chunks)
	boxes, ok := coarse.Boxes(counts)
	if !ok {
		boxes = []Box{coarse.Hull(counts)}
	}
	c := &Chunks{grid: g, region: r, boxes: boxes}
	c.len = c.count(make([]int64, len(counts)), counts)
	return c
}

// Len returns the number of chunks, or Overflow.
func (c *Chunks) Len() int64 { return c.len }

func (c *Chunks) count(lo, hi []int64) (n int64) {
	for _, b := range c.boxes {
		n = Add(n, b.Count(lo, hi))
	}
	return n
}

// path returns where the shard, and then the chunk, of chunk number n start along each dimension.
func (c *Chunks) path(n int64) []int64 {
	g := c.grid
	lo, hi := make([]int64, len(g.Shape)), g.Chunks.Counts()
	var path []int64
	for _, tiles := range []Tiling{g.Shards, g.Chunks} {
		for d, edges := range tiles {
			first, last := edges.At(g.Start(d, lo[d])), edges.At(g.Start(d, hi[d]-1))
			tile := edges.Extent(first + int64(sort.Search(int(last-first), func(i int) bool {
				_, hi[d] = g.chunksIn(d, edges.Extent(first+int64(i)))
				return c.count(lo, hi) > n
			})))
			start, end := g.chunksIn(d, tile)
			hi[d] = start
			n -= c.count(lo, hi)
			lo[d], hi[d], path = start, end, append(path, tile.Start)
		}
	}
	return path
}

// A Walker visits pieces of chunks in the order of a scan.
type Walker struct {
	// Lo and Hi bound the current piece, and Region agrees with the walked region within them.
	Lo, Hi []int64
	Region *Region

	levels      []level
	depth       int     // the level to advance; -1 when done
	start, stop []int64 // paths; start is nil once passed
	root        *Region
	steps       int
}

// A level steps along one dimension, through the range that the levels above leave.
type level struct {
	dim        int
	size       int64 // of a step, counted from lo
	cuts       Cuts  // where steps end instead, if not nil
	lo, hi, at int64 // at is the first position not yet visited
	current    int64
	region     *Region
}

// moveTo makes the step that holds position p the current one.
func (l *level) moveTo(p int64) {
	switch {
	case l.cuts != nil:
		i := l.cuts.At(p)
		l.current, l.at = l.cuts.Start(i), l.cuts.Start(i+1)
	case l.size < l.hi-l.lo:
		l.current = p - (p-l.lo)%l.size
		l.at = min(Add(l.current, l.size), l.hi)
	default:
		l.current, l.at = l.lo, l.hi
	}
}

// Walk visits the chunks that r touches, each cut into pieces of the given shape.
func (g *Grid) Walk(r *Region, piece []int64) *Walker { return g.walk(r, piece, nil, nil) }

// Walk is [Grid.Walk] for the cells of chunks number from up to to that are also in part.
func (c *Chunks) Walk(part *Region, from, to int64, piece []int64) *Walker {
	if from >= to {
		return c.grid.Walk(None, piece)
	}
	var start, stop []int64
	if from > 0 {
		start = c.path(from)
	}
	if to < c.len {
		stop = c.path(to)
	}
	return c.grid.walk(And(part, c.region), piece, start, stop)
}

func (g *Grid) walk(r *Region, piece, start, stop []int64) *Walker {
	w := &Walker{Lo: make([]int64, len(g.Shape)), Hi: slices.Clone(g.Shape), root: r, start: start, stop: stop}
	if r == None {
		w.depth = -1
		return w
	}
	w.levels = make([]level, 0, 3*len(g.Shape))
	for _, tiles := range []Tiling{g.Shards, g.Chunks, RegularTiling(g.Shape, piece)} {
		for d, edges := range tiles {
			w.levels = append(w.levels, level{dim: d, size: edges.longest, cuts: edges.cuts})
		}
	}
	if len(w.levels) > 0 {
		w.enter(r)
	}
	return w
}

func (w *Walker) enter(r *Region) {
	l := &w.levels[w.depth]
	l.lo, l.hi, l.at, l.region = w.Lo[l.dim], w.Hi[l.dim], w.Lo[l.dim], r
	if w.depth < len(w.start) {
		l.at = w.start[w.depth]
	}
}

// Next moves to the next piece. It reports false at the end, or if ctx is done.
func (w *Walker) Next(ctx context.Context) bool {
	if len(w.levels) == 0 && w.depth == 0 { // a grid of rank 0 has one cell
		w.Region, w.depth = w.root, -1
		return true
	}
	for w.depth >= 0 {
		if w.steps++; w.steps%(1<<16) == 0 && ctx.Err() != nil {
			return false
		}
		l := &w.levels[w.depth]
		p := l.region.next(l.dim, l.at)
		if p >= l.hi {
			w.Lo[l.dim], w.Hi[l.dim], w.start = l.lo, l.hi, nil
			w.depth--
			continue
		}
		r := l.region
		if l.moveTo(p); l.current > l.lo || l.at < l.hi {
			r = r.Within(l.dim, l.current, l.at)
		}
		if w.depth < len(w.start) && l.current != w.start[w.depth] {
			w.start = nil
		}
		if w.stopped() {
			w.depth = -1
			break
		}
		if r == None {
			continue
		}
		w.Lo[l.dim], w.Hi[l.dim] = l.current, l.at
		if w.depth == len(w.levels)-1 {
			w.Region = r
			return true
		}
		w.depth++
		w.enter(r)
	}
	return false
}

// stopped reports whether the levels entered so far have reached the path to stop at.
func (w *Walker) stopped() bool {
	if w.depth >= len(w.stop) {
		return false
	}
	for i, l := range w.levels[:w.depth+1] {
		if l.current != w.stop[i] {
			return l.current > w.stop[i]
		}
	}
	return w.depth == len(w.stop)-1
}
