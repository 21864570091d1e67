package reader

import (
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// answeredByAxes reports whether counts and extremes of dimensions are all that is asked, so that no chunk need be visited.
func (a *aggregation) answeredByAxes() bool {
	return len(a.terms) == 0 && a.isCut && !a.isSliced() && a.summarizable() &&
		!slices.ContainsFunc(a.measures, func(o *operand) bool { return o.src != nil })
}

// A margin sums up one side of a box: for each code of that dimension, or for
// the whole side if it has no key, the positions and the measures along it.
type margin struct {
	stride    int
	positions *agg.Groups
	codes     []int // those that have positions
}

// reduceAxes fills the lattice's slots box by box. A group's rows in a box are the product of its margins.
func (a *aggregation) reduceAxes(total *agg.Groups) error {
	var rows int64
	for _, box := range a.boxes {
		if rows = region.Add(rows, box.Len()); rows == region.Overflow {
			return fmt.Errorf("%w: the number of rows does not fit an int64", ErrOverflow)
		}
		margins := make([]margin, len(box))
		for d, side := range box {
			var err error
			if margins[d], err = a.margin(d, side); err != nil {
				return err
			}
		}
		if err := a.err(); err != nil {
			return err
		}
		a.multiply(total, margins, make([]int, 0, len(box)), 0, 1)
	}
	a.done.Store(a.Chunks())
	return nil
}

func (a *aggregation) margin(d int, side coords.Set) (margin, error) {
	m := margin{positions: a.empty.Empty()}
	ld := &latticeDim{count: 1}
	i := slices.IndexFunc(a.lattice.dims, func(ld latticeDim) bool { return ld.dim == d })
	if i >= 0 {
		ld = &a.lattice.dims[i]
	}
	m.stride = ld.stride
	m.positions.Resize(ld.count)
	var segs []vec.Segment
	for _, r := range side.Ranges() {
		for rank, end := a.layout.rank(d, r.Start), a.layout.rank(d, r.End); rank < end; {
			seg := vec.Segment{Row: rank, Len: end - rank}
			if i >= 0 {
				seg.Len, seg.Step = ld.steady(rank, end-rank)
				seg.At = ld.code(rank)
			}
			segs, rank = append(segs, seg), rank+seg.Len
		}
	}
	m.positions.CountRows(segs)
	for code, n := range m.positions.Rows {
		if n > 0 {
			m.codes = append(m.codes, code)
		}
	}
	for k, o := range a.measures {
		state := &m.positions.States[k]
		switch {
		case o.dim != d:
		case o.col == nil && i < 0: // positions, which may be too many to list
			first, last := side.At(0), side.At(side.Len()-1)
			state.AddSummary(0, side.Len(), vec.Key{Rank: vec.Rank(first)}, vec.Key{Rank: vec.Rank(last)})
		default:
			v, err := o.alongHull()
			if err != nil {
				return m, err
			}
			if a.ds.raw {
				v = v.Slice(vec.Heap, 0, v.Len)
				v.MaskNaN()
			}
			state.Add(&v, segs)
		}
	}
	return m, nil
}

// multiply visits each choice of a code for every margin, given those chosen so far.
func (a *aggregation) multiply(total *agg.Groups, margins []margin, chosen []int, slot int, rows int64) {
	if d := len(chosen); d < len(margins) {
		for _, code := range margins[d].codes {
			a.multiply(total, margins, append(chosen, code), slot+code*margins[d].stride, rows*margins[d].positions.Rows[code])
		}
		return
	}
	total.Rows[slot] += rows
	for k, o := range a.measures {
		along, code := margins[o.dim].positions, chosen[o.dim]
		least, greatest := along.States[k].Extremes(code)
		total.States[k].AddSummary(slot, rows/along.Rows[code]*along.States[k].Count[code], least, greatest)
	}
}
