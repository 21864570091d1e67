package region

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/verdict"
)

// A Box holds every cell whose position along each dimension is in that dimension's set.
type Box []coords.Set

// Whole returns the box of all cells of a grid.
func Whole(shape []int64) Box {
	box := make(Box, len(shape))
	for d, n := range shape {
		box[d] = coords.NewSet(coords.Range{End: n})
	}
	return box
}

// Overflow stands for any count that is too large for an int64.
const Overflow = math.MaxInt64

// Mul returns the product of counts, or Overflow.
func Mul(counts ...int64) int64 {
	product := int64(1)
	for _, n := range counts {
		hi, lo := bits.Mul64(uint64(product), uint64(n))
		if product = int64(lo); hi != 0 || product < 0 {
			product = Overflow
		}
	}
	return product
}

// Add returns the sum of two counts, or Overflow.
func Add(a, b int64) int64 { return a + min(b, Overflow-a) }

// Len returns the number of cells in b, or Overflow.
func (b Box) Len() int64 {
	n := int64(1)
	for _, set := range b {
		n = Mul(n, set.Len())
	}
	return n
}

// Count returns the number of cells of b from lo up to hi, or Overflow.
func (b Box) Count(lo, hi []int64) int64 {
	n := int64(1)
	for d, set := range b {
		n = Mul(n, set.Count(lo[d], hi[d]))
	}
	return n
}

// Region returns b's cells as a region of a grid with the given shape.
func (b Box) Region(shape []int64) *Region {
	parts := make([]*Region, len(b))
	for d, set := range b {
		parts[d] = Along(d, shape[d], set)
	}
	return And(parts...)
}

// Hull returns a box around r, in a grid of the given shape.
func (r *Region) Hull(shape []int64) Box {
	hull := Whole(shape)
	for d, whole := range hull {
		hull[d] = r.project(d, whole)
	}
	return hull
}

// Hull returns the smallest box around boxes of the given rank.
func Hull(boxes []Box, rank int) Box {
	hull := make(Box, rank)
	for d := range hull {
		var ranges []coords.Range
		for _, b := range boxes {
			ranges = append(ranges, b[d].Ranges()...)
		}
		hull[d] = coords.NewSet(ranges...)
	}
	return hull
}

// Boxes cuts r into disjoint boxes that are not empty. As their number can be
// exponential in the size of r, it gives up after a fixed effort and reports false.
func (r *Region) Boxes(shape []int64) ([]Box, bool) {
	whole := Whole(shape)
	if whole.Len() == 0 {
		return nil, true
	}
	c := cutter{effort: 1<<18 + 16*r.weight()}
	c.cut(r, whole)
	return c.boxes, c.effort >= 0
}

// weight measures what one pass over r costs.
func (r *Region) weight() int {
	n := 1 + len(r.set.Ranges())
	for _, kid := range r.kids {
		n += kid.weight()
	}
	return n
}

type cutter struct {
	boxes  []Box
	effort int
}

// cut splits box by one leaf of r, and goes on with each side.
func (c *cutter) cut(r *Region, box Box) {
	if r == None || c.effort < 0 {
		return
	}
	if r == All {
		c.boxes = append(c.boxes, box)
		c.effort -= 64
		return
	}
	leaf := r
	for leaf.dim == branch {
		leaf = leaf.kids[0]
	}
	for _, side := range [...]coords.Set{box[leaf.dim].Intersect(leaf.set), box[leaf.dim].Subtract(leaf.set)} {
		if side.IsEmpty() {
			continue
		}
		part := slices.Clone(box)
		part[leaf.dim] = side
		c.effort -= r.weight() + len(side.Ranges())
		c.cut(r.decide(leaf.dim, func(s coords.Set) verdict.Verdict { return c.judge(s, side) }), part)
	}
}

// judge says how much of side is in s.
func (c *cutter) judge(s, side coords.Set) verdict.Verdict {
	few, many := s, side
	if len(few.Ranges()) > len(many.Ranges()) {
		few, many = many, few
	}
	var common int64
	for _, r := range few.Ranges() {
		common += many.Count(r.Start, r.End)
	}
	switch common {
	case 0:
		return verdict.None
	case side.Len():
		return verdict.All
	}
	return verdict.Some
}
