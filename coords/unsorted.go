package coords

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// scanBudget is the number of passes after which an axis is sorted: about what a sort costs.
	scanBudget = 16
	// When more than one position in wideShare matches, a pass is cheaper than putting them in order.
	wideShare = 32
)

// unsorted answers lookups by a pass each until a sort has become worth its price.
type unsorted[T cmp.Ordered] struct {
	values  []T
	present Set
	element element[T]
	scans   atomic.Int64

	sortOnce sync.Once
	copied   atomic.Pointer[sortedCopy[T]]

	extremesOnce    sync.Once
	least, greatest int64
}

// A sortedCopy is the values that are present, ascending, and where each came from.
type sortedCopy[T cmp.Ordered] struct {
	*sorted[T]
	from []int64
}

func (u *unsorted[T]) sort() *sortedCopy[T] {
	u.sortOnce.Do(func() {
		v, from := make([]T, 0, u.present.Len()), make([]int64, 0, u.present.Len())
		for _, r := range u.present.ranges {
			v = append(v, u.values[r.Start:r.End]...)
			for p := r.Start; p < r.End; p++ {
				from = append(from, p)
			}
		}
		u.element.Sort(v, from)
		_, ties := isSorted(v)
		u.copied.Store(&sortedCopy[T]{newSorted(v, Ascending, ties, u.element), from})
	})
	return u.copied.Load()
}

// index returns the sorted copy, or nil if this lookup is to take a pass.
func (u *unsorted[T]) index() *sortedCopy[T] {
	if c := u.copied.Load(); c != nil || u.scans.Add(1) <= scanBudget {
		return c
	}
	return u.sort()
}

func (u *unsorted[T]) between(lo, hi limit) Set {
	if !lo.bounded && !hi.bounded {
		return u.present
	}
	if c := u.index(); c != nil {
		if from, to := c.ranks(lo, hi); to-from <= c.n/wideShare {
			return setOf(c.from[from:to])
		}
	}
	if lo.bounded && hi.bounded && lo.key == hi.key && !lo.open && !hi.open {
		return u.scanEqual(lo.key)
	}
	return u.scanBetween(lo, hi)
}

func (u *unsorted[T]) equal(k key) Set {
	only := limit{key: k, bounded: true}
	return u.between(only, only)
}

func setOf(positions []int64) Set {
	if len(positions) > 1 {
		positions = slices.Clone(positions)
		slices.Sort(positions)
	}
	var b builder
	for _, p := range positions {
		b.add(p, p+1)
	}
	return b.set()
}

// scanEqual spares the usual lookup, of an id, the unpredictable branches of scanBetween.
func (u *unsorted[T]) scanEqual(k key) Set {
	t, order := u.element.Near(k)
	if order != 0 {
		return Set{}
	}
	var b builder
	for _, r := range u.present.ranges {
		for p := r.Start; ; p++ {
			i := slices.Index(u.values[p:r.End], t)
			if i < 0 {
				break
			}
			p += int64(i)
			b.add(p, p+1)
		}
	}
	return b.set()
}

func (u *unsorted[T]) scanBetween(lo, hi limit) Set {
	from, to := cutAt(u.element, lo.key, lo.open), cutAt(u.element, hi.key, !hi.open)
	hasFrom, noTo := bit(lo.bounded), bit(!hi.bounded)
	var b builder
	for _, r := range u.present.ranges {
		start, inside := r.Start, 0
		for i, x := range u.values[r.Start:r.End] {
			now := (bit(to.isAbove(x)) | noTo) &^ (bit(from.isAbove(x)) & hasFrom)
			if now != inside {
				p := r.Start + int64(i)
				if inside == 1 {
					b.add(start, p)
				}
				start, inside = p, now
			}
		}
		if inside == 1 {
			b.add(start, r.End)
		}
	}
	return b.set()
}

// neighbors picks among ties as the sorted copy would, so that earlier lookups change no answer.
func (u *unsorted[T]) neighbors(k key) (below, above int64) {
	if c := u.index(); c != nil {
		below, above = c.neighbors(k)
		return c.origin(below), c.origin(above)
	}
	t, order := u.element.Near(k)
	at := cut[T]{t, order < 0}
	below, above = -1, -1
	var lower, upper T
	for _, r := range u.present.ranges {
		for i, x := range u.values[r.Start:r.End] {
			// Most values lie outside the best pair so far, which is the one test that predicts well.
			if above >= 0 && below >= 0 && bit(x < lower)|bit(x >= upper) == 1 {
				continue
			}
			if at.isAbove(x) {
				if below < 0 || x >= lower {
					below, lower = r.Start+int64(i), x
				}
			} else if above < 0 || x < upper {
				above, upper = r.Start+int64(i), x
			}
		}
	}
	if above >= 0 && order == 0 && upper == t {
		return above, above
	}
	return below, above
}

func (c *sortedCopy[T]) origin(rank int64) int64 {
	if rank < 0 {
		return -1
	}
	return c.from[rank]
}

func (u *unsorted[T]) extremes() (least, greatest int64) {
	u.extremesOnce.Do(func() {
		lo := u.present.At(0)
		hi := lo
		for _, r := range u.present.ranges {
			for i, x := range u.values[r.Start:r.End] {
				if x < u.values[lo] {
					lo = r.Start + int64(i)
				} else if x > u.values[hi] {
					hi = r.Start + int64(i)
				}
			}
		}
		u.least, u.greatest = lo, hi
	})
	return u.least, u.greatest
}

func (u *unsorted[T]) hasTies() bool { return u.sort().ties }

func (u *unsorted[T]) value(p int64) any { return u.values[p] }

func (u *unsorted[T]) copyTo(dst any, start int64) error {
	out, err := destination[T](dst, start, int64(len(u.values)))
	if err == nil {
		copy(out, u.values[start:])
	}
	return err
}

func (u *unsorted[T]) float32Exact() bool {
	for _, r := range u.present.ranges {
		if !u.element.Float32Exact(u.values[r.Start:r.End]) {
			return false
		}
	}
	return true
}
