package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
)

// labels are the distinct values of a group key, and their positions along the dimension that it becomes.
type labels struct {
	name   string
	kind   vec.Kind
	budget *budget.Budget
	// counted says that the values will come in ascending order, all of them, so that only the last need be kept.
	counted bool
	count   int

	list   []label // ascending, up to sorted
	sorted int
	bytes  int64 // reserved for list
	last   int   // the one that was found last
	keys   vec.Keys
}

type label struct {
	key vec.Key
	at  int // the order in which it first came, and in the end its position
}

const (
	labelBytes = 40
	// smallLabels is the size of the labels that any budget allows.
	smallLabels = 16 << 20
)

// add takes in values. It fails if the distinct ones do not fit the budget.
func (l *labels) add(v *vec.Vector) error {
	l.keys.Set(v)
	for i := range v.Len {
		key := l.keys.At(i)
		if n := len(l.list); n > 0 && l.list[n-1].key == key {
			continue
		}
		if l.counted {
			l.list = l.list[:0]
		} else if _, found := l.search(key); found {
			continue
		}
		l.list, l.count = append(l.list, label{key, l.count}), l.count+1
		if len(l.list) > l.sorted+max(l.sorted/4, 1024) {
			if err := l.compact(); err != nil {
				return err
			}
		}
	}
	return nil
}

// search finds a key among the sorted labels. Keys mostly repeat or go on to the next.
func (l *labels) search(key vec.Key) (i int, found bool) {
	for i = l.last; i < min(l.last+2, l.sorted); i++ {
		if l.list[i].key == key {
			l.last = i
			return i, true
		}
	}
	l.last, found = slices.BinarySearchFunc(l.list[:l.sorted], key, func(a label, key vec.Key) int { return a.key.Compare(key, false) })
	return l.last, found
}

func (l *labels) compact() error {
	slices.SortFunc(l.list, func(a, b label) int { return cmp.Or(a.key.Compare(b.key, false), a.at-b.at) })
	l.list = slices.CompactFunc(l.list, func(a, b label) bool { return a.key == b.key })
	size := int64(len(l.list)) * labelBytes
	for _, item := range l.list {
		size += int64(len(item.key.Text))
	}
	l.budget.Reserve(size - l.bytes)
	if l.sorted, l.bytes = len(l.list), size; size <= smallLabels {
		return nil
	}
	return l.budget.Limit().Check(size, fmt.Sprintf("the coordinate %q", l.name), "take the groups as rows")
}

// finish gives the labels their positions: in the order in which they first came if asTheyCame is set, and else ascending.
func (l *labels) finish(asTheyCame bool) error {
	if l.counted {
		l.list, l.last = l.list[:0], -1
		return nil
	}
	if err := l.compact(); err != nil {
		return err
	}
	order := make([]int, len(l.list))
	for i := range order {
		order[i] = i
	}
	if asTheyCame {
		slices.SortFunc(order, func(a, b int) int { return l.list[a].at - l.list[b].at })
	}
	for at, i := range order {
		l.list[i].at = at
	}
	l.count = len(l.list)
	return nil
}

// locate adds stride times the position of each value of v to cells. If the labels are counted, it
// returns segments from the rows in which a label first appears to its position.
func (l *labels) locate(cells []int, v *vec.Vector, stride int) (firsts []vec.Segment, err error) {
	l.keys.Set(v)
	at := l.last
	for row := range cells {
		key := l.keys.At(row)
		switch {
		case !l.counted:
			i, found := l.search(key)
			if !found {
				return nil, fmt.Errorf("a group has a value of %q that is not along that dimension", l.name)
			}
			at = l.list[i].at
		case len(l.list) == 0 || l.list[0].key != key:
			at++
			l.list, l.last, firsts = append(l.list[:0], label{key, at}), at, appendCell(firsts, row, at)
		}
		cells[row] += at * stride
	}
	return firsts, nil
}

// values returns the labels that are kept, and segments from them to their positions.
func (l *labels) values() (v vec.Vector, segs []vec.Segment) {
	keys := vec.Keys{Kind: l.kind}
	for row, item := range l.list {
		keys.Append(item.key)
		segs = appendCell(segs, row, item.at)
	}
	return keys.Vector(vec.Heap), segs
}

// appendCell ties a row to a cell, in the last segment if that leads there.
func appendCell(segs []vec.Segment, row, cell int) []vec.Segment {
	if len(segs) > 0 {
		last := &segs[len(segs)-1]
		if last.Len == 1 && cell > last.At {
			last.Step = cell - last.At
		}
		if last.Row+last.Len == row && last.At+last.Len*last.Step == cell {
			last.Len++
			return segs
		}
	}
	return append(segs, vec.Segment{Row: row, Len: 1, At: cell, Step: 1})
}
