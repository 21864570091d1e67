package agg

import (
	"errors"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

// Groups is a partial result: for each slot a tuple of keys, a number of rows
// and the state of each measured column.
type Groups struct {
	Keys   []vec.Keys
	Rows   []int64
	States []State

	table    table // filled on demand
	keyBytes int64
}

// Empty returns groups with the keys and states of g, and no slot.
func (g *Groups) Empty() *Groups {
	e := &Groups{Keys: make([]vec.Keys, len(g.Keys)), States: make([]State, len(g.States))}
	for i, k := range g.Keys {
		e.Keys[i].Kind = k.Kind
	}
	for i, s := range g.States {
		e.States[i] = State{Kind: s.Kind, Funcs: s.Funcs}
	}
	return e
}

// Len returns the number of slots.
func (g *Groups) Len() int { return len(g.Rows) }

// Resize makes the number of slots n, and leaves their keys to the caller.
func (g *Groups) Resize(n int) {
	resize(&g.Rows, n, true)
	for i := range g.States {
		g.States[i].Resize(n)
	}
}

// SlotBytes returns about how much memory a slot takes, without its keys.
func (g *Groups) SlotBytes() int64 {
	n := int64(8)
	for i := range g.States {
		n += g.States[i].SlotBytes()
	}
	return n
}

// Bytes returns about how much memory g holds.
func (g *Groups) Bytes() int64 {
	return int64(g.Len())*g.SlotBytes() + g.table.bytes() + 2*g.keyBytes
}

// CountRows adds the rows of segs to the slots at their places.
func (g *Groups) CountRows(segs []vec.Segment) {
	for _, seg := range segs {
		if seg.Step == 0 {
			g.Rows[seg.At] += int64(seg.Len)
			continue
		}
		for i := range g.Rows[seg.At : seg.At+seg.Len] {
			g.Rows[seg.At+i]++
		}
	}
}

// MergeSlots takes the slots of src, as the rows of segs, into the slots at their places.
func (g *Groups) MergeSlots(src *Groups, segs []vec.Segment) {
	for _, seg := range segs {
		for i, n := range src.Rows[seg.Row : seg.Row+seg.Len] {
			g.Rows[seg.At+i*seg.Step] += n
		}
	}
	for i := range g.States {
		g.States[i].Merge(&src.States[i], segs)
	}
}

// Merge takes in src, matching slots by their keys.
func (g *Groups) Merge(src *Groups) {
	g.MergeSlots(src, g.Assign(nil, src.Keys, src.Len()))
}

// Order returns the slots that have rows, sorted by their keys with nulls last.
func (g *Groups) Order() []int {
	order := make([]int, 0, g.Len())
	for slot, n := range g.Rows {
		if n > 0 {
			order = append(order, slot)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		for i := range g.Keys {
			if c := g.Keys[i].At(a).Compare(g.Keys[i].At(b), false); c != 0 {
				return c
			}
		}
		return 0
	})
	return order
}

// Fits reports whether other has the keys and states of g.
func (g *Groups) Fits(other *Groups) bool {
	return slices.EqualFunc(g.Keys, other.Keys, func(a, b vec.Keys) bool { return a.Kind == b.Kind }) &&
		slices.EqualFunc(g.States, other.States, func(a, b State) bool { return a.Kind == b.Kind && a.Funcs == b.Funcs })
}

// Check returns an error unless g, which was read from outside, is safe to use.
func (g *Groups) Check() error {
	want := g.Empty()
	want.Resize(g.Len())
	ok := true
	for _, k := range g.Keys {
		values := len(k.Rank)
		if k.Kind == vec.Text {
			values = len(k.Text)
		}
		ok = ok && k.Kind <= vec.Text && k.Kind.IsOrdered() && k.Len() == g.Len() && values == g.Len()
	}
	for i := range g.States {
		ok = ok && g.States[i].lengths() == want.States[i].lengths()
	}
	if !ok || !g.enterSlots() {
		return errors.New("its columns do not agree")
	}
	return nil
}

func (s *State) lengths() [11]int {
	return [...]int{
		len(s.Count), len(s.Sum), len(s.Lost), len(s.High), len(s.Low), len(s.Mean), len(s.Squares),
		len(s.Least), len(s.Greatest), len(s.LeastText), len(s.GreatestText),
	}
}
