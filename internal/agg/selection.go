package agg

import (
	"math/bits"
	"slices"

	"github.com/zarrq/zarrq/internal/kernel"
)

// A sortedColumn is a sample of n values in ascending order, kernel.Columns apart.
type sortedColumn[T kernel.Number] struct {
	values []T
	n      int
}

func (s *sortedColumn[T]) len() int { return s.n }

func (s *sortedColumn[T]) at(k int) T { return s.values[min(k, s.n-1)*kernel.Columns] }

func (s *sortedColumn[T]) neighbours(k int) (at, next float64) {
	return float64(s.at(k)), float64(s.at(k + 1))
}

func (s *sortedColumn[T]) distinct() int {
	n := 1
	for k := 1; k < s.n; k++ {
		n += one(s.at(k) != s.at(k-1))
	}
	return n
}

// numbers is a sample that holds no NaN.
type numbers[T kernel.Number] []T

func (s *numbers[T]) len() int { return len(*s) }

func (s *numbers[T]) distinct() int {
	slices.Sort(*s)
	n := 1
	for i, x := range (*s)[1:] {
		if x != (*s)[i] {
			n++
		}
	}
	return n
}

// neighbours is a quickselect. It narrows v, which holds the value wanted, and keeps in above the least value that it has dropped off the top.
func (s *numbers[T]) neighbours(k int) (at, next float64) {
	const few = 8
	v := []T(*s)
	var above T
	hasAbove := false
	for tries := 4 * bits.Len(uint(len(v))); len(v) > few && tries > 0; tries-- {
		pivot := pivotNear(v, k)
		less := partition(v, pivot)
		switch {
		case k < less:
			v, above, hasAbove = v[:less], pivot, true
		case less > 0:
			v, k = v[less:], k-less
		default: // the pivot is the least value
			equal := gatherEqual(v, pivot)
			if k+1 < equal {
				return float64(pivot), float64(pivot)
			}
			if k < equal { // only one of them is needed
				equal--
			}
			if v, k = v[equal:], k-equal; k == 0 && len(v) > 1 && v[0] == pivot {
				return float64(pivot), float64(slices.Min(v[1:]))
			}
		}
	}
	slices.Sort(v)
	switch {
	case k+1 < len(v):
		above = v[k+1]
	case !hasAbove:
		above = v[k]
	}
	return float64(v[k]), float64(above)
}

// pivotNear returns the one of five values, spread over v, that is likely to leave the least around rank k.
func pivotNear[T kernel.Number](v []T, k int) T {
	step := len(v) / 5
	a, b, c, d, e := v[step/2], v[step+step/2], v[2*step+step/2], v[3*step+step/2], v[4*step+step/2]
	a, b = ordered(a, b)
	d, e = ordered(d, e)
	c, e = ordered(c, e)
	c, d = ordered(c, d)
	b, e = ordered(b, e)
	a, d = ordered(a, d)
	a, c = ordered(a, c)
	b, d = ordered(b, d)
	b, c = ordered(b, c)
	// Aim a little towards the middle, so that k is likely to fall on the shorter side.
	return [...]T{a, b, b, c, c, d, d, e}[8*k/len(v)]
}

func ordered[T kernel.Number](a, b T) (_, _ T) { return min(a, b), max(a, b) }

// partition moves the values below pivot to the front, with no branch on them, and returns how many there are.
func partition[T kernel.Number](v []T, pivot T) (n int) {
	for i, x := range v {
		v[i] = v[n]
		v[n] = x
		n += one(x < pivot)
	}
	return n
}

// gatherEqual is partition for the values that equal pivot.
func gatherEqual[T kernel.Number](v []T, pivot T) (n int) {
	for i, x := range v {
		v[i] = v[n]
		v[n] = x
		n += one(x == pivot)
	}
	return n
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
