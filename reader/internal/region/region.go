// Package region describes sets of cells of an n-d grid by logic over the
// positions along each dimension, and finds the chunks and cells in them
// without expanding that logic.
package region

import (
	"math"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/verdict"
)

// A Region is an immutable set of cells: those with a position in set along
// dim, or those in all (or any) of kids.
type Region struct {
	dim  int
	set  coords.Set
	any  bool
	kids []*Region
}

const branch = -1 // the dim of a Region that is no leaf

// Regions that are found to be full or empty are these very pointers.
var (
	All  = &Region{dim: branch}
	None = &Region{dim: branch, any: true}
)

// Along returns the cells whose position along dim, of the given length, is in set.
func Along(dim int, length int64, set coords.Set) *Region {
	return (&Region{dim: dim, set: set}).Within(dim, 0, length)
}

// And returns the cells that are in every one of parts.
func And(parts ...*Region) *Region { return join(false, parts) }

// Or returns the cells that are in any of parts.
func Or(parts ...*Region) *Region { return join(true, parts) }

func join(anyOf bool, parts []*Region) *Region {
	return (&Region{dim: branch, any: anyOf, kids: parts}).rewrite(func(leaf *Region) *Region { return leaf })
}

// rewrite replaces each leaf and simplifies. It allocates only for what changes.
func (r *Region) rewrite(replace func(leaf *Region) *Region) *Region {
	if r.dim != branch {
		return replace(r)
	}
	neutral, decisive := All, None
	if r.any {
		neutral, decisive = None, All
	}
	kids, copied := r.kids[:0], false
	for _, old := range r.kids {
		switch kid := old.rewrite(replace); {
		case kid == decisive:
			return decisive
		case kid == neutral:
		case !copied && kid == r.kids[len(kids)]:
			kids = r.kids[:len(kids)+1]
		case !copied:
			kids, copied = append(kids[:len(kids):len(kids)], kid), true
		default:
			kids = append(kids, kid)
		}
	}
	switch {
	case len(kids) == 0:
		return neutral
	case len(kids) == 1:
		return kids[0]
	case !copied && len(kids) == len(r.kids):
		return r
	}
	return &Region{dim: branch, any: r.any, kids: kids}
}

// decide replaces the leaves on dim that judge finds full or empty.
func (r *Region) decide(dim int, judge func(coords.Set) verdict.Verdict) *Region {
	return r.rewrite(func(leaf *Region) *Region {
		if leaf.dim != dim {
			return leaf
		}
		return [...]*Region{verdict.None: None, verdict.Some: leaf, verdict.All: All}[judge(leaf.set)]
	})
}

// Within returns a simpler region that agrees with r where dim is in [lo, hi).
func (r *Region) Within(dim int, lo, hi int64) *Region {
	if lo >= hi {
		return None
	}
	return r.decide(dim, func(s coords.Set) verdict.Verdict { return s.Verdict(lo, hi) })
}

// Coarsen returns the region of the tiles that r may touch.
func (r *Region) Coarsen(tiles Tiling) *Region {
	return r.rewrite(func(leaf *Region) *Region {
		return &Region{dim: leaf.dim, set: tiles[leaf.dim].Touched(leaf.set)}
	})
}

const never = math.MaxInt64

// next returns a position from p on along dim before which r has no cell.
func (r *Region) next(dim int, p int64) int64 {
	switch {
	case r.dim == dim:
		if q, ok := r.set.Next(p); ok {
			return q
		}
		return never
	case r.any:
		least := int64(never)
		for _, kid := range r.kids {
			if least = min(least, kid.next(dim, p)); least == p {
				break
			}
		}
		return least
	}
	for _, kid := range r.kids {
		if p = kid.next(dim, p); p == never {
			break
		}
	}
	return p
}

// steady returns the end of the stretch from p, at most to hi, in which no leaf on dim changes.
func (r *Region) steady(dim int, p, hi int64) int64 {
	if r.dim == dim {
		switch in := r.set.Within(p, hi); {
		case len(in) == 0:
		case in[0].Start > p:
			return in[0].Start
		default:
			return min(in[0].End, hi)
		}
	}
	for _, kid := range r.kids {
		hi = kid.steady(dim, p, hi)
	}
	return hi
}

// project returns a set that holds every position along dim of a cell of r.
func (r *Region) project(dim int, whole coords.Set) coords.Set {
	if r.dim == dim {
		return r.set
	}
	if !r.any {
		for _, kid := range r.kids {
			whole = whole.Intersect(kid.project(dim, whole))
		}
		return whole
	}
	var ranges []coords.Range
	for _, kid := range r.kids {
		part := kid.project(dim, whole)
		if part.Equal(whole) {
			return whole
		}
		ranges = append(ranges, part.Ranges()...)
	}
	return coords.NewSet(ranges...)
}
