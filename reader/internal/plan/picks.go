package plan

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// Picks lists the cells at which sites read an array. Scattered points reach nearly every position
// along each dimension and few of its cells, so a box around them would have far too much decoded.
//
// A block then has these cells as one dimension, in place of the first of Dims.
type Picks struct {
	// Dims lists the array's dimensions that are read through the sites.
	Dims  []int
	Spots []Spot
	// Places has numbers of cells within their spots, to which the sources' lists refer.
	Places []int32

	chunks  region.Tiling // along Dims
	numbers map[int64]int32
}

// A Spot is the cells that are picked in the chunks with one index along the located dimensions.
type Spot struct {
	Index []int64
	Len   int
	// cells has what those dimensions add to the offset of each.
	cells []runs.Run
}

// A Picked ties Len sites, from Site on, to cells of a spot, or to none if Spot is -1. If they are Listed, their
// cells are those in Places from At on. Otherwise that has the first, and the others follow in steps of 0 or 1.
type Picked struct {
	Site                int64
	Len, Spot, At, Step int32
	Listed              bool
}

// pick sets the picks of an array, if all its sources read the same dimensions through the sites.
func (a *Array) pick() {
	located := func(src *Source) (dims []int) {
		for i, d := range src.On {
			if d != Fixed && d == src.layout.SiteDim() {
				dims = append(dims, i)
			}
		}
		return dims
	}
	g, dims := a.Column.Grid, located(a.sources[0])
	if dims == nil || a.Aligned || g.Cells > math.MaxInt32 || slices.ContainsFunc(a.sources, func(src *Source) bool { return !slices.Equal(located(src), dims) }) {
		return
	}
	p := &Picks{Dims: dims, chunks: Pick(g.Chunks, dims), numbers: map[int64]int32{}}
	if l := a.sources[0].layout; l.sites.along != nil {
		p.Places = make([]int32, 0, int(l.Hull[l.SiteDim()].Len())*len(a.sources))
	}
	lists := make([][]Picked, len(a.sources))
	for i, src := range a.sources {
		var ok bool
		if lists[i], ok = p.follow(src); !ok {
			return
		}
	}
	p.number(g, lists)
	for i, src := range a.sources {
		src.Picked = lists[i]
	}
	a.Picks = p
	a.Private = len(a.sources) == 1 && p.followsLayout(a.sources[0])
}

// follow returns where src is read, with offsets in place of the numbers of cells. It fails
// if too many neighbours in a region are none in a chunk, since each of those takes an item of its own.
func (p *Picks) follow(src *Source) (list []Picked, ok bool) {
	const mostSingles = 1 << 21
	g, hull := src.Column.Grid, src.layout.Hull[src.layout.SiteDim()]
	index, spot, singles := make([]int64, len(p.Dims)), int32(-1), 0
	lo, hi := make([]int64, len(p.Dims)), make([]int64, len(p.Dims))
	for _, r := range hull.Ranges() {
		for site := r.Start; site < r.End; {
			n, inside, offset, step := min(r.End-site, math.MaxInt32), true, 0, 0
			for k, i := range p.Dims {
				to, most, by, taken := src.Maps[i].At(site)
				if n, inside = min(n, most), inside && taken; !taken {
					continue
				}
				if to < lo[k] || to >= hi[k] {
					index[k], spot = g.ChunkAt(i, to), -1
					extent := g.Extent(i, index[k])
					lo[k], hi[k] = extent.Start, extent.End
				}
				if offset += int(to-lo[k]) * g.Stride[i]; by != 0 && most > 1 {
					if n = min(n, hi[k]-to); by != 1 || g.Stride[i] != 1 || step != 0 {
						n, singles = 1, singles+1
					}
					step = 1
				}
			}
			k := Picked{Site: site, Len: int32(n), Spot: -1, At: int32(len(p.Places)), Step: int32(step), Listed: n == 1}
			if inside {
				if spot < 0 {
					spot = p.spotAt(index)
				}
				k.Spot, p.Places = spot, append(p.Places, int32(offset))
			}
			if last := len(list) - 1; last >= 0 && k.Listed && list[last].Listed && list[last].Spot == k.Spot && list[last].Site+int64(list[last].Len) == site {
				list[last].Len++
			} else {
				list = append(list, k)
			}
			if site += n; singles > mostSingles || len(p.Places) == math.MaxInt32 {
				return nil, false
			}
		}
	}
	return list, true
}

func (p *Picks) spotAt(index []int64) int32 {
	number := p.chunks.Number(index)
	spot, known := p.numbers[number]
	if !known {
		spot, p.Spots = int32(len(p.Spots)), append(p.Spots, Spot{Index: slices.Clone(index)})
		p.numbers[number] = spot
	}
	return spot
}

// number gives each spot its cells, and turns the offsets in Places into the numbers of those.
func (p *Picks) number(g *region.Grid, lists [][]Picked) {
	// A few cells more cost less to decode than another run.
	gap, line := 0, 1
	if last := p.Dims[len(p.Dims)-1]; g.Stride[last] == 1 {
		gap, line = 32, int(g.Chunk[last])
	}
	bySpot := make([][]*Picked, len(p.Spots))
	for _, list := range lists {
		for i, k := range list {
			if k.Spot >= 0 {
				bySpot[k.Spot] = append(bySpot[k.Spot], &list[i])
			}
		}
	}
	further := make([]int32, len(p.Places)) // how many cells follow each
	var wanted []uint64                     // an offset, and where Places has it
	for i, items := range bySpot {
		wanted = wanted[:0]
		for _, k := range items {
			n := k.Len
			if !k.Listed {
				n, further[k.At] = 1, (k.Len-1)*k.Step
			}
			for at := k.At; at < k.At+n; at++ {
				wanted = append(wanted, uint64(p.Places[at])<<32|uint64(at))
			}
		}
		slices.Sort(wanted)
		s := &p.Spots[i]
		var cells runs.Builder
		end := 0
		for _, w := range wanted {
			start, at := int(w>>32), uint32(w)
			from, to := max(start, end), max(start+1+int(further[at]), end)
			if end > 0 && start > end && start-end <= gap && start/line == (end-1)/line {
				from = end
			}
			cells.Add(from, to-from)
			s.Len, end = s.Len+to-from, to
			p.Places[at] = int32(s.Len - (end - start))
		}
		s.cells = cells.All()
	}
}

// followsLayout reports whether no chunk of src lies under two chunks of its layout.
func (p *Picks) followsLayout(src *Source) bool {
	l, site := src.layout, src.layout.SiteDim()
	if l.Projected || len(src.On)-len(p.Dims) != len(l.Dims)-1 {
		return false
	}
	for i, d := range src.On {
		if d != site && (d == Fixed || src.Maps[i] != nil || slices.Index(src.On, d) != i || !src.Column.Grid.Chunks[i].Equal(l.Grid.Chunks[d])) {
			return false
		}
	}
	ends := make([]int64, len(p.Spots)) // of the layout's chunk in which each was first met
	for _, k := range src.Picked {
		if k.Spot >= 0 && ends[k.Spot] == 0 {
			ends[k.Spot] = l.Grid.Extent(site, l.Grid.ChunkAt(site, k.Site)).End
		}
		if k.Spot >= 0 && k.Site+int64(k.Len) > ends[k.Spot] {
			return false
		}
	}
	return true
}

// PickedFrom returns the items of src.Picked from the one that has a site of the hull on.
func (src *Source) PickedFrom(site int64) []Picked {
	return src.Picked[sort.Search(len(src.Picked), func(i int) bool { return src.Picked[i].Site > site })-1:]
}

// touched is [Plan.Touched] for an array with picks.
func (p *Picks) touched(a *Array, tiles region.Tiling) (blocks, cells int64) {
	seen, index := map[int64]bool{}, make([]int64, len(p.Dims))
	along := region.Tiling(Pick(tiles, p.Dims))
	for _, s := range p.Spots {
		for k, i := range s.Index {
			index[k] = along[k].At(p.chunks[k].Start(i))
		}
		seen[along.Number(index)], cells = true, cells+int64(s.Len)
	}
	blocks = int64(len(seen))
	for i, set := range a.Reach {
		if !slices.Contains(p.Dims, i) {
			blocks, cells = region.Mul(blocks, tiles[i].Touched(set).Len()), region.Mul(cells, set.Len())
		}
	}
	return blocks, cells
}

// BlockCells returns the cells of a chunk that make its block. If the block has them in
// another order, arrange ties its rows to their places among them.
func (a *Array) BlockCells(index []int64) (cells []runs.Run, arrange []vec.Segment) {
	g, p := a.Column.Grid, a.Picks
	lo, hi := make([]int64, len(index)), make([]int64, len(index))
	if g.Bounds(index, lo, hi); p == nil {
		return g.Runs(nil, a.Reach.Region(g.Shape), lo, hi, 0), nil
	}
	offsets := func(first, end int) []runs.Run { // of the cells that are reached along the other dimensions
		parts := []*region.Region{region.All}
		for d, set := range a.Reach {
			if d < first || d >= end || slices.Contains(p.Dims, d) {
				set = coords.NewSet(coords.Range{Start: lo[d], End: lo[d] + 1})
			}
			parts = append(parts, region.Along(d, g.Shape[d], set))
		}
		return g.Runs(nil, region.And(parts...), lo, hi, 0)
	}
	outer, inner := offsets(0, p.Dims[0]), offsets(p.Dims[0], len(index))
	spot := &p.Spots[p.numbers[p.chunks.Number(Pick(index, p.Dims))]]
	cells = make([]runs.Run, 0, runs.Count(outer)*len(spot.cells)*len(inner))
	for _, o := range outer {
		for base := o.Start; base < o.Start+o.Len; base++ {
			for _, r := range spot.cells {
				if len(inner) == 1 && inner[0].Len == 1 {
					cells = append(cells, runs.Run{Start: base + r.Start + inner[0].Start, Len: r.Len})
					continue
				}
				for cell := base + r.Start; cell < base+r.Start+r.Len; cell++ {
					for _, in := range inner {
						cells = append(cells, runs.Run{Start: cell + in.Start, Len: in.Len})
					}
				}
			}
		}
	}
	return inChunkOrder(cells)
}

// inChunkOrder makes a selection of runs that may come in any order. If they do, arrange ties them to their places in it.
func inChunkOrder(cells []runs.Run) (sorted []runs.Run, arrange []vec.Segment) {
	if !slices.IsSortedFunc(cells, func(a, b runs.Run) int { return cmp.Compare(a.Start, b.Start) }) {
		row := 0
		for _, r := range cells {
			arrange, row = append(arrange, vec.Segment{Row: row, Len: r.Len, At: r.Start, Step: 1}), row+r.Len
		}
		slices.SortFunc(arrange, func(a, b vec.Segment) int { return cmp.Compare(a.At, b.At) })
		row = 0
		for i, seg := range arrange {
			cells[i], arrange[i].At, row = runs.Run{Start: seg.At, Len: seg.Len}, row, row+seg.Len
		}
	}
	joined := runs.Start(cells[:0])
	for _, r := range cells {
		joined.Add(r.Start, r.Len)
	}
	return joined.All(), arrange
}
