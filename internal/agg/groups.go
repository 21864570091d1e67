package agg

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

// Groups gives each distinct tuple of keys a slot, in the order in which they appear.
type Groups struct {
	Keys   []vec.Keys
	States *States

	table    table
	keyBytes int64
}

// NewGroups returns groups with keys of these kinds, which must be ordered, and no slot.
func (s *Spec) NewGroups(keys []vec.Kind) *Groups {
	g := &Groups{Keys: make([]vec.Keys, len(keys)), States: s.NewStates(0)}
	for i, kind := range keys {
		g.Keys[i].Kind = kind
	}
	return g
}

// Counting is the spec of no aggregates, whose states only count rows.
var Counting = &Spec{columns: []vec.Kind{vec.Int64}}

// Len returns the number of slots.
func (g *Groups) Len() int { return g.States.Len() }

// Spec returns the spec of the states.
func (g *Groups) Spec() *Spec { return g.States.spec }

// Bytes returns about how much memory g holds, with the room that it has to grow.
func (g *Groups) Bytes() int64 {
	return 2*(int64(g.Len())*g.Spec().SlotBytes()+g.keyBytes) + g.table.bytes()
}

// GroupBytes returns about how much memory one more group would take.
func (g *Groups) GroupBytes() int64 {
	n := g.Spec().SlotBytes() + 32
	for _, k := range g.Keys {
		n += 1 + max(k.Kind.Bytes(), 8)
	}
	return 2 * n
}

// Merge takes in src, matching slots by their keys.
func (g *Groups) Merge(src *Groups) {
	g.States.Merge(src.States, g.Assign(nil, src.Keys, src.Len()))
}

// Batch returns a copy of n slots from first on: the keys, and then the columns of the states. It must be released.
func (g *Groups) Batch(first, n int) *vec.Batch {
	b := &vec.Batch{Len: n}
	for _, k := range g.Keys {
		part := vec.Keys{Kind: k.Kind, Null: k.Null[first:][:n]}
		if k.Kind == vec.Text {
			part.Text = k.Text[first:][:n]
		} else {
			part.Rank = k.Rank[first:][:n]
		}
		b.Columns = append(b.Columns, part.Vector(vec.Scratch))
	}
	for _, c := range g.States.Columns() {
		b.Columns = append(b.Columns, c.Slice(vec.Scratch, first, n))
	}
	return b
}

// MergeBatch takes in rows of the form that [Groups.Batch] returns.
func (g *Groups) MergeBatch(b *vec.Batch) {
	keys := make([]vec.Keys, len(g.Keys))
	for i := range keys {
		keys[i].Set(&b.Columns[i])
	}
	g.States.Merge(g.Spec().StatesOf(b.Columns[len(keys):], b.Len), g.Assign(nil, keys, b.Len))
}

// KeyKinds returns the kinds of the keys.
func (g *Groups) KeyKinds() []vec.Kind {
	kinds := make([]vec.Kind, len(g.Keys))
	for i, k := range g.Keys {
		kinds[i] = k.Kind
	}
	return kinds
}

// Order returns the slots, sorted by their keys with nulls last.
func (g *Groups) Order() []int {
	order := make([]int, g.Len())
	for slot := range order {
		order[slot] = slot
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
	return slices.Equal(g.KeyKinds(), other.KeyKinds()) && g.Spec().Equal(other.Spec())
}
