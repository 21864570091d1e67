package plan

import (
	"slices"

	"github.com/zarrq/zarrq/reader/internal/region"
)

// A siteOrder says where the sites of one chunk, and of one shard, give way to those of the next.
type siteOrder struct {
	len            int64
	chunks, shards []int64
}

func (o *siteOrder) edges(starts []int64) region.Edges {
	if o.len == 0 {
		return region.Regular(0, 1)
	}
	return region.Listed(o.len, starts)
}

// A siteSorter sorts stretches of sites by their chunks, in the order of a scan. Those of one chunk keep their order.
type siteSorter struct {
	chunks, shards region.Tiling // along the located dimensions
	index          []int64

	numbers map[int64]int32
	buckets []bucket
	of      []int32 // the bucket of each stretch
}

// A bucket is the stretches that lie in one chunk.
type bucket struct {
	// key has the index of its shard and then that of its chunk. It is nil for the points that have no cell.
	key       []int64
	stretches int
	sites     int64
}

func (s *sites) newSorter() *siteSorter {
	dims := make([]int, len(s.located))
	for i, dim := range s.located {
		dims[i] = slices.Index(s.grid.Dims, dim)
	}
	g := s.grid.Grid
	if g == nil { // no chunk is read, or none that is known here
		whole := slices.Clone(s.grid.Shape)
		for d := range whole {
			whole[d] = max(whole[d], 1)
		}
		g = region.NewGrid(s.grid.Shape, nil, whole)
	}
	return &siteSorter{chunks: Pick(g.Chunks, dims), shards: Pick(g.Shards, dims), index: make([]int64, len(dims)), numbers: map[int64]int32{}}
}

// add takes the next stretch, of n sites in the chunk at pos. That is nil for a point with no cell.
func (o *siteSorter) add(pos []int64, n int64) {
	number := int64(-1)
	if pos != nil {
		for i, p := range pos {
			o.index[i] = o.chunks[i].At(p)
		}
		number = o.chunks.Number(o.index)
	}
	at, known := o.numbers[number]
	if !known {
		var key []int64
		for i, p := range pos {
			key = append(key, o.shards[i].At(p))
		}
		at, o.buckets = int32(len(o.buckets)), append(o.buckets, bucket{key: append(key, o.index[:len(pos)]...)})
		o.numbers[number] = at
	}
	o.buckets[at].stretches++
	o.buckets[at].sites += n
	o.of = append(o.of, at)
}

// sort returns the numbers of the stretches in their order.
func (o *siteSorter) sort() (sorted []int64, order siteOrder) {
	ranked := make([]int, len(o.buckets))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortFunc(ranked, func(i, j int) int {
		if a, b := o.buckets[i].key, o.buckets[j].key; len(a) == len(b) {
			return slices.Compare(a, b)
		}
		return len(o.buckets[j].key) - len(o.buckets[i].key)
	})
	next, stretches := make([]int, len(o.buckets)), 0
	var shard []int64
	for rank, i := range ranked {
		b := o.buckets[i]
		if own := b.key[:len(b.key)/2]; rank == 0 || !slices.Equal(own, shard) {
			shard, order.shards = own, append(order.shards, order.len)
		}
		next[i], order.chunks = stretches, append(order.chunks, order.len)
		stretches, order.len = stretches+b.stretches, order.len+b.sites
	}
	sorted = make([]int64, stretches)
	for stretch, i := range o.of {
		sorted[next[i]] = int64(stretch)
		next[i]++
	}
	return sorted, order
}

// layout returns that of the rows, which has the sites in place of the first located dimension.
// Unless the rows are to be arrays, points that are few in a chunk come first, so that rows run along their series.
func (b *binder) layout() *Layout {
	g, s := b.grid(), b.sites
	if s == nil {
		return &Layout{Grid: g, Dims: b.from.Dims}
	}
	l := &Layout{sites: s}
	var shards, chunks region.Tiling
	for d, dim := range b.from.Dims {
		if !s.replaces(dim) {
			l.Dims, shards, chunks = append(l.Dims, dim), append(shards, g.Shards[d]), append(chunks, g.Chunks[d])
		} else if l.SiteDim() < 0 {
			l.Dims, shards, chunks = append(l.Dims, s.name), append(shards, s.order.edges(s.order.shards)), append(chunks, s.order.edges(s.order.chunks))
		}
	}
	l.Grid = region.GridOf(shards, chunks)
	const fewPoints = 32
	if d := l.SiteDim(); s.along != nil && !b.asArrays && d > 0 && s.order.len < min(region.Mul(l.Grid.Chunk[:d]...), fewPoints)*int64(len(s.order.chunks)) {
		order := []int{d}
		for other := range l.Dims {
			if other != d {
				order = append(order, other)
			}
		}
		l.Dims, l.Grid = Pick(l.Dims, order), region.GridOf(Pick(shards, order), Pick(chunks, order))
	}
	return l
}

// SiteDim returns the dimension of l along which points, or the cells of regions, lie, or -1.
func (l *Layout) SiteDim() int {
	if l.sites == nil {
		return -1
	}
	return slices.Index(l.Dims, l.sites.name)
}

// dimOf returns the dimension of l along which a stored or made-up one varies, or -1.
func (l *Layout) dimOf(name string) int {
	if l.sites.replaces(name) {
		return l.SiteDim()
	}
	return slices.Index(l.Dims, name)
}

// PointPlaces returns, by rank in the hull, the place that each point has among the hull's in the order of their table.
// It is nil if l has no points.
func (l *Layout) PointPlaces() []int {
	d := l.SiteDim()
	if d < 0 || l.sites.along == nil {
		return nil
	}
	owners := l.sites.owners
	kept, places := owners.Image(l.Hull[d]), make([]int, l.Hull[d].Len())
	owners.each(l.Hull[d], func(rank int, _, _, point, _ int64, _ bool) { places[rank] = Rank(kept, point) })
	return places
}
