package dense

import (
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A margin sums up the positions of a box along one dimension that have one code, or all of them if it has no key.
type margin struct {
	offset    int // what the code adds to a slot
	positions int64
	inputs    []extremes // by input, for those along this dimension
}

type extremes struct {
	least, greatest vec.Key
	nulls           int64
}

// answerFromAxes fills a tile box by box, if counts and extremes along dimensions are all that is asked.
// A group's rows in a box are the product of its margins.
func (a *Aggregation) answerFromAxes(t *tile) error {
	p := a.scan.Plan
	if p.Cells() == region.Overflow {
		return fmt.Errorf("%w: the number of rows does not fit an int64", agg.ErrOverflow)
	}
	states := a.ready(t).states
	for _, box := range p.Boxes {
		margins := make([][]margin, len(box))
		for d, set := range box {
			var err error
			if margins[d], err = a.margins(t, d, set); err != nil {
				return err
			}
		}
		if err := a.scan.Err(); err != nil {
			return err
		}
		a.multiply(states, states.Rows(), margins, make([]*margin, 0, len(box)), 0, 1)
	}
	return nil
}

func (a *Aggregation) margins(t *tile, d int, set coords.Set) (margins []margin, err error) {
	l, inputs := a.scan.Plan.Layout, a.grouping.Inputs
	sd := &side{extent: 1, runs: []slotRun{{len: l.Grid.Shape[d]}}}
	if i := slices.IndexFunc(t.sides, func(sd side) bool { return sd.key.dim == d }); i >= 0 {
		sd = &t.sides[i]
	}
	place := map[int]int{}
	add := func(code int, pos, n int64) {
		at, ok := place[code]
		if !ok {
			none := extremes{least: vec.Key{Null: true}, greatest: vec.Key{Null: true}}
			at, place[code] = len(margins), len(margins)
			margins = append(margins, margin{offset: code * sd.stride, inputs: slices.Repeat([]extremes{none}, len(inputs))})
		}
		margins[at].positions += n
		for i, o := range inputs {
			if o.Axis.Dim != d || err != nil {
				continue
			}
			e := &margins[at].inputs[i]
			least, greatest, nulls, failed := o.Axis.Extremes(l.Rank(d, pos), l.Rank(d, pos+n))
			e.least, e.greatest = vec.Widen(e.least, e.greatest, least, greatest)
			e.nulls, err = e.nulls+int64(nulls), failed
		}
	}
	for _, positions := range set.Ranges() {
		sd.each(positions.Start, positions.End, func(r slotRun) {
			if r.step == 0 {
				add(r.code, r.pos, r.len)
				return
			}
			for i := range r.len {
				add(r.code+int(i), r.pos+i, 1)
			}
		})
	}
	return margins, err
}

// multiply visits each choice of a margin for every dimension, given those chosen so far.
func (a *Aggregation) multiply(states *agg.States, counts []int64, margins [][]margin, chosen []*margin, slot int, rows int64) {
	if d := len(chosen); d < len(margins) {
		for i := range margins[d] {
			m := &margins[d][i]
			a.multiply(states, counts, margins, append(chosen, m), slot+m.offset, rows*m.positions)
		}
		return
	}
	counts[slot] += rows
	for i, o := range a.grouping.Inputs {
		m := chosen[o.Axis.Dim]
		states.AddSummary(i, slot, rows/m.positions*m.inputs[i].nulls, m.inputs[i].least, m.inputs[i].greatest)
	}
}
