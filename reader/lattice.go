package reader

import (
	"maps"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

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
			groups.Keys[place].Grow(n)
			for _, seg := range segs {
				ld.appendKeys(&groups.Keys[place], keys, seg.Row, seg.Row+seg.Len)
			}
		}
	}
	return groups
}

// appendKeys appends, for each slot from first up to end, the one of keys that its code stands for.
func (ld *latticeDim) appendKeys(dst, keys *vec.Keys, first, end int) {
	for slot := first; slot < end; {
		code := slot / ld.stride % ld.count
		seg := vec.Segment{Len: min(ld.stride-slot%ld.stride, end-slot), At: code}
		if ld.stride == 1 {
			seg.Len, seg.Step = min(ld.count-code, end-slot), 1
		}
		dst.AppendFrom(keys, seg)
		slot += seg.Len
	}
}

// order returns what Order would of the groups that label makes, given the rows of each slot. It sorts
// only along each dimension, and so cannot if the keys of one stand on both sides of another's.
func (lat *lattice) order(rows []int64, keys int) (order []int, ok bool) {
	var offsets [][]int // for each dimension, by the order of its keys: what each code adds to a slot
	for place := 0; place < keys; {
		ld := lat.dims[slices.IndexFunc(lat.dims, func(ld latticeDim) bool { return ld.keys[place] != nil })]
		codes := agg.Groups{Rows: slices.Repeat([]int64{1}, ld.count)}
		for _, own := range slices.Sorted(maps.Keys(ld.keys)) {
			if own != place {
				return nil, false
			}
			codes.Keys, place = append(codes.Keys, *ld.keys[own]), place+1
		}
		sorted := codes.Order()
		for i := range sorted {
			sorted[i] *= ld.stride
		}
		offsets = append(offsets, sorted)
	}
	order = slices.DeleteFunc(appendSums(make([]int, 0, len(rows)), 0, offsets), func(slot int) bool { return rows[slot] == 0 })
	if len(order) < len(rows) {
		groupOf, n := make([]int, len(rows)), 0
		for slot := range rows {
			groupOf[slot] = n
			n += int(min(rows[slot], 1))
		}
		for i, slot := range order {
			order[i] = groupOf[slot]
		}
	}
	return order, true
}

// appendSums appends base plus one number of each list, for every choice, with the last list's changing fastest.
func appendSums(dst []int, base int, lists [][]int) []int {
	if len(lists) == 0 {
		return append(dst, base)
	}
	for _, n := range lists[0] {
		dst = appendSums(dst, base+n, lists[1:])
	}
	return dst
}
