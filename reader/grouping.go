package reader

import (
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/region"
	"github.com/zarrq/zarrq/internal/vec"
)

// A grouping splits a select list with aggregates into keys and measured columns.
type grouping struct {
	keys, measures []*operand
	// empty has the kinds of the keys and the states of the measures, and no group.
	empty *agg.Groups
	// place has each output's place among the keys or the measures.
	place []int
}

func newGrouping(outputs []*output) (*grouping, error) {
	g := &grouping{empty: &agg.Groups{}, place: make([]int, len(outputs))}
	for i, out := range outputs {
		switch {
		case out.operand == nil:
		case out.fn == 0 && !out.kind().IsOrdered():
			return nil, queryErrorf("rows cannot be grouped by %q, as values of type %s have no order", out.field.Name, out.field.Type)
		case out.fn == 0:
			g.place[i], g.keys = len(g.keys), append(g.keys, out.operand)
			g.empty.Keys = append(g.empty.Keys, vec.Keys{Kind: out.kind()})
		default:
			if g.place[i] = slices.IndexFunc(g.measures, out.same); g.place[i] < 0 {
				g.place[i], g.measures = len(g.measures), append(g.measures, out.operand)
				g.empty.States = append(g.empty.States, agg.State{Kind: out.kind()})
			}
			g.empty.States[g.place[i]].Funcs |= out.fn
		}
	}
	return g, nil
}

// byDimensions reports whether every key is a dimension, or a date part of one.
func (g *grouping) byDimensions() bool {
	return !slices.ContainsFunc(g.keys, func(o *operand) bool { return o.src != nil })
}

// summarizable reports whether a count and two extremes of each measure are all that is needed.
func (g *grouping) summarizable() bool {
	return !slices.ContainsFunc(g.empty.States, func(s agg.State) bool { return s.Funcs&agg.Arithmetic != 0 })
}

// groupBytes returns about how much memory a group takes until it is returned.
func (g *grouping) groupBytes() int64 {
	n := g.empty.SlotBytes() + 8*int64(1+len(g.place))
	for _, k := range g.keys {
		n += max(kindBytes(k.kind()), 9)
	}
	return n
}

// A lattice numbers the groups of keys that are all on dimensions: a group's
// slot follows from its position by arithmetic, with no hashing.
type lattice struct {
	dims    []latticeDim // ascending
	slots   int64
	fastest int // the layout's dimension that changes a slot most often, or -1
}

// A latticeDim gives each position of the hull along one dimension the code of its keys.
type latticeDim struct {
	dim    int
	codes  []int32 // by rank in the hull; nil if that is the code
	count  int
	stride int
	keys   map[int]*vec.Keys // by place among the grouping's keys, then by code
}

func (ld *latticeDim) code(rank int) int {
	if ld.codes == nil {
		return rank
	}
	return int(ld.codes[rank])
}

// newLattice returns the lattice of a grouping by dimensions. If that has more
// than most slots, it returns only their number, or a lower bound of it.
func newLattice(l *layout, g *grouping, most int64) (*lattice, error) {
	lat := &lattice{slots: 1, fastest: -1}
	for d := len(l.dims) - 1; d >= 0; d-- {
		ld := latticeDim{dim: d, stride: int(lat.slots), keys: map[int]*vec.Keys{}}
		var places []int
		distinct := false
		for i, o := range g.keys {
			if o.dim == d {
				places = append(places, i)
				distinct = distinct || !o.hasPart && o.axis.Order() != coords.Unsorted && !o.axis.HasTies()
			}
		}
		if places == nil {
			continue
		}
		if slots := region.Mul(lat.slots, l.hull[d].Len()); distinct && slots > most {
			return &lattice{slots: slots}, nil
		}
		if err := ld.encode(g, places, distinct); err != nil {
			return nil, err
		}
		if lat.slots = region.Mul(lat.slots, int64(ld.count)); lat.slots > most {
			return &lattice{slots: lat.slots}, nil
		}
		lat.dims, lat.fastest = slices.Insert(lat.dims, 0, ld), max(lat.fastest, l.fastest(d))
	}
	return lat, nil
}

// encode numbers the distinct tuples of the keys at places, in the order in which they appear.
func (ld *latticeDim) encode(g *grouping, places []int, distinct bool) error {
	keys, tuples := make([]vec.Keys, len(places)), &agg.Groups{Keys: make([]vec.Keys, len(places))}
	for i, place := range places {
		v, err := g.keys[place].alongHull()
		if err != nil {
			return err
		}
		keys[i].Set(&v)
		tuples.Keys[i].Kind = v.Kind
	}
	if n := keys[0].Len(); !distinct {
		ld.codes = make([]int32, n)
		for _, seg := range tuples.Assign(nil, keys, n) {
			for i := range seg.Len {
				ld.codes[seg.Row+i] = int32(seg.At)
			}
		}
		keys = tuples.Keys
	}
	ld.count = keys[0].Len()
	for i, place := range places {
		ld.keys[place] = &keys[i]
	}
	return nil
}

// segments ties the rows of sel to their slots.
func (lat *lattice) segments(w *worker, dst []vec.Segment, sel selection) []vec.Segment {
	add := func(seg vec.Segment) {
		if last := len(dst) - 1; last >= 0 && seg.Step == 0 && dst[last].Step == 0 && dst[last].At == seg.At {
			dst[last].Len += seg.Len
		} else {
			dst = append(dst, seg)
		}
	}
	w.stretches(sel, lat.fastest, func(s *stretch) {
		var moving *latticeDim
		base := 0
		for i := range lat.dims {
			if ld := &lat.dims[i]; ld.dim == lat.fastest && s.step == 1 {
				moving = ld
			} else {
				base += ld.code(w.layout.rank(ld.dim, s.pos[ld.dim])) * ld.stride
			}
		}
		if moving == nil {
			add(vec.Segment{Row: s.row, Len: s.len, At: base})
			return
		}
		rank := w.layout.rank(moving.dim, s.pos[moving.dim])
		for done := 0; done < s.len; {
			n, step := moving.steady(rank+done, s.len-done)
			add(vec.Segment{Row: s.row + done, Len: n, At: base + moving.code(rank+done)*moving.stride, Step: step * moving.stride})
			done += n
		}
	})
	return dst
}

// steady returns for how many ranks from rank on, at most limit, the code stays (step 0) or counts up (step 1).
func (ld *latticeDim) steady(rank, limit int) (n, step int) {
	if ld.codes == nil {
		return limit, 1
	}
	codes := ld.codes[rank : rank+limit]
	if limit > 1 && codes[1] == codes[0]+1 {
		step = 1
	}
	for n = 1; n < limit && int(codes[n]) == int(codes[0])+n*step; {
		n++
	}
	return n, step
}

// label returns the groups of dense, whose slots are the lattice's, that have rows, with their keys.
func (lat *lattice) label(dense *agg.Groups) *agg.Groups {
	var segs []vec.Segment
	n := 0
	for slot, rows := range dense.Rows {
		if rows == 0 {
			continue
		}
		if last := len(segs) - 1; last >= 0 && segs[last].Row+segs[last].Len == slot {
			segs[last].Len++
		} else {
			segs = append(segs, vec.Segment{Row: slot, Len: 1, At: n, Step: 1})
		}
		n++
	}
	groups := dense
	if n < dense.Len() {
		groups = dense.Empty()
		groups.Resize(n)
		groups.MergeSlots(dense, segs)
	}
	for _, ld := range lat.dims {
		for place, keys := range ld.keys {
			for _, seg := range segs {
				for slot := seg.Row; slot < seg.Row+seg.Len; slot++ {
					groups.Keys[place].Append(keys.At(slot / ld.stride % ld.count))
				}
			}
		}
	}
	return groups
}

// result returns the plan's outputs for some groups, and the order of their rows.
func (p *Plan) result(groups *agg.Groups) (columns []vec.Vector, order []int, err error) {
	if order = groups.Order(); len(p.grouping.keys) == 0 && len(order) == 0 { // as in SQL, there is one row of no rows
		groups, order = groups.Empty(), []int{0}
		groups.Resize(1)
	}
	columns = make([]vec.Vector, len(p.outputs))
	for i, out := range p.outputs {
		switch place := p.grouping.place[i]; {
		case out.operand == nil:
			columns[i], err = (&agg.State{Count: groups.Rows}).Result(vec.Heap, agg.Count)
		case out.fn == 0:
			columns[i] = groups.Keys[place].Vector(vec.Heap)
		default:
			columns[i], err = groups.States[place].Result(vec.Heap, out.fn)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w: the result does not fit an int64", out.field.Name, err)
		}
	}
	if p.order != nil {
		var keys vec.Keys
		keys.Set(&columns[p.order.output])
		slices.SortStableFunc(order, func(a, b int) int { return keys.At(a).Compare(keys.At(b), p.order.descending) })
	}
	if p.limit > 0 && p.limit < int64(len(order)) {
		order = order[:p.limit]
	}
	return columns, order, nil
}
