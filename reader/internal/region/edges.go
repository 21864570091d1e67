package region

import (
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/zarrq/zarrq/coords"
)

// Cuts tells where a dimension is cut into parts of unequal lengths. Its methods are those of zarr.Edges.
type Cuts interface {
	Count() int64
	Start(i int64) int64
	At(position int64) int64
	Lengths() iter.Seq2[int64, int64]
}

// Edges cuts one dimension into parts: chunks, or shards. No answer takes more than a bisection, but for Equal and String.
type Edges struct {
	length, longest int64
	cuts            Cuts // nil if all parts are of the longest length
}

// Regular returns the edges that cut a dimension into parts of one size.
func Regular(length, size int64) Edges { return Edges{length: length, longest: size} }

// Irregular returns the edges of cuts, none of whose parts is longer than longest.
func Irregular(cuts Cuts, longest int64) Edges {
	return Edges{length: cuts.Start(cuts.Count()), longest: longest, cuts: cuts}
}

// Listed returns the edges of parts that begin at starts, which it keeps. They must rise strictly, from 0 to less than length.
func Listed(length int64, starts []int64) Edges {
	list, longest := startList{starts, length}, int64(1)
	for size := range list.Lengths() {
		longest = max(longest, size)
	}
	return Edges{length: length, longest: longest, cuts: list}
}

type startList struct {
	starts []int64
	length int64
}

func (l startList) Count() int64 { return int64(len(l.starts)) }

func (l startList) Start(i int64) int64 {
	if i >= l.Count() {
		return l.length
	}
	return l.starts[i]
}

func (l startList) At(position int64) int64 {
	return int64(max(sort.Search(len(l.starts), func(i int) bool { return l.starts[i] > position })-1, 0))
}

func (l startList) Lengths() iter.Seq2[int64, int64] {
	return func(yield func(length, count int64) bool) {
		for i, start := range l.starts {
			if !yield(l.Start(int64(i)+1)-start, 1) {
				return
			}
		}
	}
}

// Count returns the number of parts.
func (e Edges) Count() int64 {
	if e.cuts != nil {
		return e.cuts.Count()
	}
	return e.length/e.longest + min(e.length%e.longest, 1)
}

// At returns the part that holds a position of the dimension.
func (e Edges) At(pos int64) int64 {
	if e.cuts != nil {
		return e.cuts.At(pos)
	}
	return pos / e.longest
}

// Start returns the first position of part i, or the dimension's length if i is the number of parts.
func (e Edges) Start(i int64) int64 {
	if e.cuts != nil {
		return e.cuts.Start(i)
	}
	return min(Mul(i, e.longest), e.length)
}

// Extent returns the positions of part i.
func (e Edges) Extent(i int64) coords.Range {
	return coords.Range{Start: e.Start(i), End: e.Start(i + 1)}
}

// Touched returns the parts that hold any of some positions.
func (e Edges) Touched(positions coords.Set) coords.Set {
	if e.cuts == nil {
		return positions.Coarsen(e.longest)
	}
	parts := slices.Clone(positions.Within(0, e.length))
	for i, r := range parts {
		parts[i] = coords.Range{Start: e.At(r.Start), End: e.At(r.End-1) + 1}
	}
	return coords.NewSet(parts...)
}

// Equal reports whether both cut at the same places and pad their parts alike.
func (e Edges) Equal(other Edges) bool {
	if e.length != other.length || e.longest != other.longest || e.Count() != other.Count() {
		return false
	}
	return e.cuts == nil && other.cuts == nil || slices.Equal(e.lengths(), other.lengths())
}

// A repeat is neighbouring parts of one length.
type repeat struct{ length, count int64 }

// lengths returns the lengths of the parts within the dimension, in as few items as can be.
func (e Edges) lengths() (all []repeat) {
	add := func(length, count int64) {
		if last := len(all) - 1; last >= 0 && all[last].length == length {
			all[last].count += count
		} else if length > 0 && count > 0 {
			all = append(all, repeat{length, count})
		}
	}
	if e.cuts == nil {
		add(e.longest, e.length/e.longest)
		add(e.length%e.longest, 1)
		return all
	}
	for length, count := range e.cuts.Lengths() {
		add(length, count)
	}
	return all
}

// String gives the size of regular parts, and otherwise every length.
func (e Edges) String() string {
	if e.cuts == nil {
		return fmt.Sprint(e.longest)
	}
	return fmt.Sprint(e.lengths())
}

// A Tiling has the edges of each dimension of a grid. They cut it into tiles: chunks, or shards.
type Tiling []Edges

// RegularTiling returns the tiling of a shape by tiles of one shape.
func RegularTiling(shape, tile []int64) Tiling {
	t := make(Tiling, len(shape))
	for d, n := range shape {
		t[d] = Regular(n, tile[d])
	}
	return t
}

// Counts returns how many tiles lie along each dimension.
func (t Tiling) Counts() []int64 { return t.each(Edges.Count) }

func (t Tiling) each(measure func(Edges) int64) []int64 {
	all := make([]int64, len(t))
	for d, e := range t {
		all[d] = measure(e)
	}
	return all
}

// Len returns the number of tiles, or Overflow.
func (t Tiling) Len() int64 { return Mul(t.Counts()...) }

// Number returns the place of a tile in C order.
func (t Tiling) Number(index []int64) (n int64) {
	for d, i := range index {
		n = n*t[d].Count() + i
	}
	return n
}

// IsRegular reports whether one shape tells where each tile lies.
func (t Tiling) IsRegular() bool {
	return !slices.ContainsFunc(t, func(e Edges) bool { return e.cuts != nil })
}

// Equal reports whether the edges of each dimension are.
func (t Tiling) Equal(other Tiling) bool { return slices.EqualFunc(t, other, Edges.Equal) }
