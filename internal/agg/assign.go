package agg

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/vec"
)

// A table finds slots by the hashes of their keys, with linear probing. A Go map would
// need each tuple encoded as a string first.
type table struct {
	cells   []cell // a power of two, at most half of them taken
	entered int
	hashes  []uint64 // scratch
}

// A cell holds a slot plus one, or zero.
type cell struct {
	hash uint64
	slot int
}

func (t *table) bytes() int64 { return 16*int64(len(t.cells)) + 8*int64(cap(t.hashes)) }

// Slots are numbered as they appear, so no result depends on the seed.
var (
	textSeed = maphash.MakeSeed()
	rankSeed = maphash.String(textSeed, "")
)

// hash returns the hashes of n tuples.
func (t *table) hash(keys []vec.Keys, n int) []uint64 {
	t.hashes = slices.Grow(t.hashes[:0], n)[:n]
	clear(t.hashes)
	for _, k := range keys {
		for i, null := range k.Null[:n] {
			var word uint64
			if !null && k.Kind == vec.Text {
				word = maphash.String(textSeed, k.Text[i])
			} else if !null {
				word = k.Rank[i]
			}
			high, low := bits.Mul64(t.hashes[i]^word^rankSeed, 0x9e3779b97f4a7c15)
			t.hashes[i] = high ^ low
		}
	}
	return t.hashes
}

// find returns the cell of the tuple at a row of keys, or the empty one where it belongs.
func (g *Groups) find(hash uint64, keys []vec.Keys, row int) *cell {
	cells := g.table.cells
	for at := hash; ; at++ {
		c := &cells[at&uint64(len(cells)-1)]
		if c.slot == 0 || c.hash == hash && sameTuple(g.Keys, c.slot-1, keys, row) {
			return c
		}
	}
}

// enter gives an empty cell to the next slot.
func (t *table) enter(c *cell, hash uint64) {
	t.entered++
	if *c = (cell{hash, t.entered}); 2*t.entered <= len(t.cells) {
		return
	}
	old := t.cells
	t.cells = make([]cell, 2*len(old))
	mask := uint64(len(t.cells) - 1)
	for _, c := range old {
		if c.slot == 0 {
			continue
		}
		at := c.hash & mask
		for t.cells[at].slot != 0 {
			at = (at + 1) & mask
		}
		t.cells[at] = c
	}
}

// Assign finds or makes the slot of each of the n tuples in keys, and appends
// segments that tie them to it. Equal neighbours cost one lookup.
func (g *Groups) Assign(segs []vec.Segment, keys []vec.Keys, n int) []vec.Segment {
	if g.table.cells == nil {
		g.table.cells = make([]cell, 16)
	}
	hashes := g.table.hash(keys, n)
	for row := 0; row < n; {
		end := row + 1
		for end < n && hashes[end] == hashes[row] && sameTuple(keys, row, keys, end) {
			end++
		}
		c := g.find(hashes[row], keys, row)
		slot := c.slot - 1
		if slot < 0 {
			slot = g.table.entered
			g.table.enter(c, hashes[row])
			g.appendTuple(keys, row)
		}
		segs = append(segs, vec.Segment{Row: row, Len: end - row, At: slot})
		row = end
	}
	g.States.Resize(g.table.entered)
	return segs
}

func (g *Groups) appendTuple(keys []vec.Keys, row int) {
	for i := range keys {
		key := keys[i].At(row)
		key.Text = strings.Clone(key.Text)
		g.Keys[i].Append(key)
		g.keyBytes += int64(9 + len(key.Text))
	}
}

func sameTuple(a []vec.Keys, i int, b []vec.Keys, j int) bool {
	for k := range a {
		if a[k].At(i) != b[k].At(j) {
			return false
		}
	}
	return true
}
