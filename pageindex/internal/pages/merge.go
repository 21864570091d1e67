package pages

import (
	"slices"

	"github.com/google/btree"
)

// A Source gives rows in ascending order of key.
type Source[K Key] struct {
	// Next returns the next block of rows, valid until the next call, or none at the end.
	Next func() ([]Row[K], error)
	// Whole may be nil. It returns the next rows as a stored page, if they need no
	// recoding and none is above limit, which may be nil. Otherwise it takes none.
	Whole func(limit *K) (*Page[K], error)
}

// A Page is rows in their stored form.
type Page[K Key] struct {
	Data            []byte
	Rows            int
	Least, Greatest K
}

// A Sink takes rows in order. A stretch of rows is valid during the call, and a
// page for ever. Page may be nil if no source has Whole.
type Sink[K Key] struct {
	Rows func([]Row[K]) error
	Page func(*Page[K]) error
	// unmerged, if not nil, takes in place of Rows stretches that are yet to be merged with each other.
	unmerged func([][]Row[K]) error
}

// Blocks returns a Source of sorted rows that are in memory.
func Blocks[K Key](rows []Row[K], size int) Source[K] {
	return Source[K]{Next: func() ([]Row[K], error) {
		block := rows[:min(size, len(rows))]
		rows = rows[len(block):]
		return block, nil
	}}
}

// stepRows is about the most that one step merges of each source, which keeps its buffers small.
const stepRows = 1024

type cursor[K Key] struct {
	Source[K]
	rows  []Row[K] // what is left of the block; never empty in the front
	order int
}

// passWhole passes on the source's next pages, for as long as none comes after a row of other, which may be nil.
func (c *cursor[K]) passWhole(other *cursor[K], to Sink[K]) error {
	var limit *K
	if other != nil {
		limit = &other.rows[0].Key
	}
	for {
		page, err := c.Whole(limit)
		if page == nil {
			return err
		}
		if err := to.Page(page); err != nil {
			return err
		}
	}
}

// Merge passes the rows of all sources on, in ascending order of key. Equal keys come in any order.
//
// The front is a B-tree of the sources by their next key. It is consulted once
// for each block, not for each row: up to the first key at which a block ends,
// all rows are at hand. A stretch that lies in one source is passed on as it is,
// and a page that ends before any other source goes on is not even decoded.
func Merge[K Key](sources []Source[K], to Sink[K]) error {
	front := btree.NewG(8, func(a, b *cursor[K]) bool {
		x, y := a.rows[0].Key, b.rows[0].Key
		return x < y || x == y && a.order < b.order
	})
	taken := make([]*cursor[K], 0, len(sources))
	for i, s := range sources {
		taken = append(taken, &cursor[K]{Source: s, order: i})
	}
	if to.unmerged == nil {
		var m merger[K]
		to.unmerged = func(stretches [][]Row[K]) error { return to.Rows(m.merge(stretches)) }
	}
	var stretches [][]Row[K]
	for {
		// Only the last to go back knows where all others stand, so those that are used up go last.
		slices.SortFunc(taken, func(a, b *cursor[K]) int { return len(b.rows) - len(a.rows) })
		for i, c := range taken {
			if len(c.rows) == 0 {
				var err error
				if c.Whole != nil && i == len(taken)-1 {
					other, _ := front.Min()
					err = c.passWhole(other, to)
				}
				if err == nil {
					c.rows, err = c.Next()
				}
				if err != nil {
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
			if len(taken) > 1 && len(c.rows) > stepRows {
				bound = min(bound, c.rows[stepRows].Key)
			}
		}
		for _, c := range taken {
			if n := Bisect(c.rows, bound, true); n > 0 {
				stretches, c.rows = append(stretches, c.rows[:n]), c.rows[n:]
			}
		}
		if err := to.unmerged(stretches); err != nil {
			return err
		}
	}
}
