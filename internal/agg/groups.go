package agg

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/vec"
)

// Groups is a partial result: for each slot a tuple of keys, a number of rows
// and the state of each measured column.
type Groups struct {
	Keys   []vec.Keys
	Rows   []int64
	States []State

	slots    map[string]int // by encoded tuple; filled on demand
	keyBytes int64
	tuple    []byte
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
	const mapEntry = 48
	return int64(g.Len())*g.SlotBytes() + int64(len(g.slots))*mapEntry + 2*g.keyBytes
}

// Assign finds or makes the slot of each of the n tuples in keys, and appends
// segments that tie them to it. Equal neighbours cost one lookup.
func (g *Groups) Assign(segs []vec.Segment, keys []vec.Keys, n int) []vec.Segment {
	if g.slots == nil {
		g.slots = make(map[string]int, g.Len())
	}
	for slot := len(g.slots); slot < g.Len(); slot++ {
		g.slots[string(g.encode(g.Keys, slot))] = slot
	}
	for row := 0; row < n; {
		end := row + 1
		for end < n && sameTuple(keys, row, end) {
			end++
		}
		tuple := g.encode(keys, row)
		slot, ok := g.slots[string(tuple)]
		if !ok {
			slot = len(g.slots)
			g.slots[string(tuple)] = slot
			g.keyBytes += int64(len(tuple))
			for i := range keys {
				key := keys[i].At(row)
				key.Text = strings.Clone(key.Text)
				g.Keys[i].Append(key)
			}
		}
		segs = append(segs, vec.Segment{Row: row, Len: end - row, At: slot})
		row = end
	}
	g.Resize(len(g.slots))
	return segs
}

func sameTuple(keys []vec.Keys, a, b int) bool {
	for i := range keys {
		if keys[i].At(a) != keys[i].At(b) {
			return false
		}
	}
	return true
}

func (g *Groups) encode(keys []vec.Keys, row int) []byte {
	b := g.tuple[:0]
	for i := range keys {
		if key := keys[i].At(row); key.Null {
			b = append(b, 0)
		} else {
			b = binary.LittleEndian.AppendUint64(append(b, 1), key.Rank+uint64(len(key.Text)))
			b = append(b, key.Text...)
		}
	}
	g.tuple = b
	return b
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
	if !ok || len(g.Assign(nil, nil, 0)) != 0 || len(g.slots) != len(want.Rows) {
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
