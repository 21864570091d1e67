package plan

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// WindowRows is how many rows are worked on at a time. It keeps a column in the processor's cache, and matches Blosc's usual blocks.
const WindowRows = 128 << 10

// A Layout is a grid whose cells are rows, and how each array lies on it.
type Layout struct {
	Grid *region.Grid
	Dims []string
	// Hull holds every cell that the filter can match.
	Hull    region.Box
	Sources []*Source
	// Projected marks a layout of only some dimensions of another, which On lists. Tasks share its chunks.
	Projected bool
	On        []int

	sites *sites // those that one of Dims may stand for
}

// An Array is a stored array that a plan reads, other than a coordinate.
type Array struct {
	Column *catalog.Column
	// Name is what the query calls it, and Catalog the one that it is from.
	Name    string
	Catalog *catalog.Catalog
	// Reach holds every cell of it that the plan can need.
	Reach region.Box
	// Aligned says that its chunks are those of the rows, so that each belongs to one task.
	// Shared says that it is read in blocks, which tasks share. An array on two layouts can be both.
	Aligned, Shared bool
	// Picks, if set, narrows its blocks to the cells of the sites. Private then says that each is needed for only one chunk of the rows.
	Picks   *Picks
	Private bool

	sources []*Source
}

// A Source is an array as it lies on a layout.
type Source struct {
	Column *catalog.Column
	Array  *Array
	Slot   int // its place in the layout's sources
	// On has the layout's dimension for each of the array's, or Fixed, and Maps the way from its positions to the array's.
	On   []int
	Maps []*Map
	// Aligned means that its chunks are the layout's.
	Aligned bool
	// Picked says where the sites of the hull read an array that has picks, in their order.
	Picked []Picked
	// Uses counts the operands that read it.
	Uses int

	layout *Layout
}

// source returns the array of a name as it lies on l, with a route to each of its dimensions.
func (b *binder) source(l *Layout, name string, routes []route) *Source {
	col := b.refs[name].Column
	at := slices.IndexFunc(b.arrays, func(a *Array) bool { return a.Column == col })
	if at < 0 {
		at, b.arrays = len(b.arrays), append(b.arrays, &Array{Column: col, Name: b.refs[name].Name, Catalog: b.catalog})
		if f := b.foreignOf(name); f != nil {
			b.arrays[at].Catalog = f.store.catalog
		}
	}
	array := b.arrays[at]
	src := &Source{Column: col, Array: array, Slot: len(l.Sources), layout: l}
	for _, r := range routes {
		src.On, src.Maps = append(src.On, r.on), append(src.Maps, r.m)
	}
	for _, known := range array.sources {
		if known.layout == l && slices.Equal(known.On, src.On) && slices.EqualFunc(known.Maps, src.Maps, (*Map).equal) {
			return known
		}
	}
	l.Sources, array.sources = append(l.Sources, src), append(array.sources, src)
	return src
}

// IsMapped reports whether src is read at other positions than those of the rows.
func (src *Source) IsMapped() bool {
	return slices.ContainsFunc(src.Maps, func(m *Map) bool { return m != nil })
}

// place puts the arrays that are read for the rows before those that are read only on smaller grids.
func (a *Array) place() int {
	if slices.ContainsFunc(a.sources, func(src *Source) bool { return !src.layout.Projected }) {
		return 0
	}
	return 1
}

// settle decides how the array is read, once all its sources are known. If one
// is mapped, all share blocks, so that each chunk is still decoded once.
func (a *Array) settle() {
	mapped := slices.ContainsFunc(a.sources, (*Source).IsMapped)
	a.Reach = make(region.Box, len(a.Column.Dims))
	for _, src := range a.sources {
		l := src.layout
		src.Aligned = !mapped && !l.Projected && src.hasLayoutsDims() && a.Column.Grid.Chunks.Equal(l.Grid.Chunks)
		a.Aligned, a.Shared = a.Aligned || src.Aligned, a.Shared || !src.Aligned
		for i, d := range src.On {
			rows := origin
			if d != Fixed {
				rows = l.Hull[d]
			}
			a.Reach[i] = a.Reach[i].Union(src.Maps[i].Image(rows))
		}
	}
	a.pick()
}

// hasLayoutsDims reports whether the dimensions of src are those of its layout, in their order and length.
func (src *Source) hasLayoutsDims() bool {
	for i, d := range src.On {
		if d != i {
			return false
		}
	}
	return slices.Equal(src.Column.Shape, src.layout.Grid.Shape)
}

// project returns the layout of some of l's dimensions, which ascend.
func (b *binder) project(l *Layout, dims []int) *Layout {
	b.projects = true
	return &Layout{
		Grid: region.GridOf(nil, Pick(l.Grid.Chunks, dims)),
		Dims: Pick(l.Dims, dims), Hull: Pick(l.Hull, dims), Projected: true, On: dims, sites: l.sites,
	}
}

// Pick returns the items of list at some places.
func Pick[T any](list []T, places []int) []T {
	out := make([]T, len(places))
	for i, at := range places {
		out[i] = list[at]
	}
	return out
}

// Fastest returns the one of dims that varies fastest within a chunk, or -1 if none varies.
func (l *Layout) Fastest(dims ...int) int {
	last := -1
	for _, d := range dims {
		if d != Fixed && l.Grid.Chunk[d] > 1 {
			last = max(last, d)
		}
	}
	return last
}

// Rank returns how many positions of the hull come before pos along d.
func (l *Layout) Rank(d int, pos int64) int { return Rank(l.Hull[d], pos) }

// Rank returns how many positions of a set come before pos.
func Rank(set coords.Set, pos int64) int {
	if ranges := set.Ranges(); len(ranges) == 1 {
		return int(min(max(pos, ranges[0].Start), ranges[0].End) - ranges[0].Start)
	}
	return int(set.Count(0, pos))
}

// Ranked returns the positions of a set whose ranks are from first up to end.
func Ranked(set coords.Set, first, end int) coords.Set {
	if first >= end {
		return coords.Set{}
	}
	lo, hi := set.At(int64(first)), set.At(int64(end-1))+1
	ranges := slices.Clone(set.Within(lo, hi))
	ranges[0].Start, ranges[len(ranges)-1].End = lo, hi
	return coords.NewSet(ranges...)
}
