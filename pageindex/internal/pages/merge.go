package pages

import (
	"slices"

	"github.com/google/btree"
)

// A Source returns its next block of rows, valid until the next call, or none
// at its end. Keys ascend within and across blocks.
type Source[K Key] func() ([]Row[K], error)

// Blocks returns a Source of sorted rows that are in memory.
func Blocks[K Key](rows []Row[K], size int) Source[K] {
	return func() ([]Row[K], error) {
		block := rows[:min(size, len(rows))]
		rows = rows[len(block):]
		return block, nil
	}
}

type cursor[K Key] struct {
	next  Source[K]
	rows  []Row[K] // what is left of the block; never empty in the front
	order int
}

// Merge passes the rows of all sources to emit in ascending order of key, in
// stretches that are valid during the call. Equal keys come in any order.
//
// The front is a B-tree of the sources by their next key. It is consulted once
// for each block, not for each row: up to the first key at which a block ends,
// all rows are at hand. A stretch that lies in one source is passed on as it is.
func Merge[K Key](sources []Source[K], emit func([]Row[K]) error) error {
	front := btree.NewG(8, func(a, b *cursor[K]) bool {
		x, y := a.rows[0].Key, b.rows[0].Key
		return x < y || x == y && a.order < b.order
	})
	taken := make([]*cursor[K], 0, len(sources))
	for i, s := range sources {
		taken = append(taken, &cursor[K]{next: s, order: i})
	}
	var m merger[K]
	var stretches [][]Row[K]
	for {
		for _, c := range taken {
			if len(c.rows) == 0 {
				var err error
				if c.rows, err = c.next(); err != nil {
					return err
				}
			}
			if len(c.rows) > 0 {
				front.ReplaceOrInsert(c)
			}
		}
		taken, stretches = taken[:0], stretches[:0]
		var bound K
		for c, ok := front.Min(); ok && (len(taken) == 0 || c.rows[0].Key < bound); c, ok = front.Min() {
			front.DeleteMin()
			if last := c.rows[len(c.rows)-1].Key; len(taken) == 0 || last < bound {
				bound = last
			}
			taken = append(taken, c)
		}
		if len(taken) == 0 {
			return nil
		}
		for _, c := range taken {
			n := Bisect(c.rows, bound, true)
			stretches, c.rows = append(stretches, c.rows[:n]), c.rows[n:]
		}
		if err := emit(m.merge(stretches)); err != nil {
			return err
		}
	}
}

// A merger merges stretches in pairs, from one of its buffers to the other.
type merger[K Key] struct{ buffers [2][]Row[K] }

// merge returns the rows of all stretches in order. It overwrites the list.
func (m *merger[K]) merge(stretches [][]Row[K]) []Row[K] {
	total := 0
	for _, s := range stretches {
		total += len(s)
	}
	for pass := 0; len(stretches) > 1; pass++ {
		room := slices.Grow(Emptied(m.buffers[pass&1]), total)
		m.buffers[pass&1] = room[:total]
		for i := 0; i < len(stretches); i += 2 {
			var a, b []Row[K] = stretches[i], nil
			if i+1 < len(stretches) {
				b = stretches[i+1]
			}
			room = room[len(room) : len(room)+len(a)+len(b)]
			mergeTwo(room, a, b)
			stretches[i/2] = room
		}
		stretches = stretches[:(len(stretches)+1)/2]
	}
	return stretches[0]
}

// gallopRatio is how much longer one side must be for bisecting it to pay.
const gallopRatio = 16

// mergeTwo fills dst with a and b in order, and among equal keys a first.
func mergeTwo[K Key](dst, a, b []Row[K]) {
	for len(a) > 0 && len(b) > 0 {
		// Rows of one side that come before all of the other move in bulk.
		if a[0].Key <= b[0].Key {
			n := copy(dst, a[:Bisect(a, b[0].Key, true)])
			dst, a = dst[n:], a[n:]
		} else {
			n := copy(dst, b[:Bisect(b, a[0].Key, false)])
			dst, b = dst[n:], b[n:]
		}
		if n := min(len(a), len(b)); n*gallopRatio > max(len(a), len(b)) {
			dst, a, b = mergeEnds(dst, a, b, n)
		}
	}
	copy(dst[copy(dst, a):], b)
}

// mergeEnds moves the n least and the n greatest rows, where neither side has
// fewer than n, and returns what is left. It does not branch on keys, and its
// two ends give the processor two chains of work.
func mergeEnds[K Key](dst, a, b []Row[K], n int) (_, _, _ []Row[K]) {
	i, j, p, q := 0, 0, len(a)-1, len(b)-1
	for range n {
		pair := [2]*Row[K]{&a[i], &b[j]}
		fromB := bit(pair[1].Key < pair[0].Key)
		dst[i+j] = *pair[fromB&1]
		i, j = i+1-fromB, j+fromB

		pair = [2]*Row[K]{&b[q], &a[p]}
		fromA := bit(pair[0].Key < pair[1].Key)
		dst[p+q+1] = *pair[fromA&1]
		p, q = p-fromA, q-1+fromA
	}
	return dst[n : len(dst)-n], a[i : p+1], b[j : q+1]
}
