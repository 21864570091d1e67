package coords

import (
	"cmp"
	"fmt"
	"sync"
	"unsafe"

	"github.com/zarrq/zarrq/internal/exact"
)

// An Order is the way in which the values of an axis run.
type Order uint8

// The orders. Ties are allowed in all. An axis with fewer than two distinct values is Ascending.
const (
	Ascending Order = iota
	Descending
	Unsorted // also any axis that holds a null
)

// String returns "ascending", "descending" or "unsorted".
func (o Order) String() string {
	switch o {
	case Ascending:
		return "ascending"
	case Descending:
		return "descending"
	}
	return "unsorted"
}

// An Axis is the coordinate values along one dimension. Make one with [NewAxis] or [Positions].
type Axis struct {
	n          int64
	class      class
	order      Order
	arithmetic bool
	nulls      Set
	values     values

	float32Once  sync.Once
	float32Exact bool
}

// values is what depends on the element type of an axis.
type values interface {
	value(p int64) any
	copyTo(dst any, start int64) error
	between(lo, hi limit) Set
	equal(k key) Set
	neighbors(k key) (below, above int64)
	extremes() (least, greatest int64)
	hasTies() bool
	float32Exact() bool
}

// NewAxis returns the axis of values: a slice of bool, string, float32, float64
// or any predeclared integer type. It may keep the slice, which must not change
// afterwards. nulls is nil, or has one flag for each value; NaN is null too.
func NewAxis(values any, nulls []bool) (*Axis, error) {
	switch v := values.(type) {
	case []int:
		return numberAxis(v, nulls, fitIntegers)
	case []int8:
		return numberAxis(v, nulls, fitIntegers)
	case []int16:
		return numberAxis(v, nulls, fitIntegers)
	case []int32:
		return numberAxis(v, nulls, fitIntegers)
	case []int64:
		return numberAxis(v, nulls, fitIntegers)
	case []uint:
		return numberAxis(v, nulls, fitIntegers)
	case []uint8:
		return numberAxis(v, nulls, fitIntegers)
	case []uint16:
		return numberAxis(v, nulls, fitIntegers)
	case []uint32:
		return numberAxis(v, nulls, fitIntegers)
	case []uint64:
		return numberAxis(v, nulls, fitIntegers)
	case []float32:
		return numberAxis(v, nulls, fitFloats)
	case []float64:
		return numberAxis(v, nulls, fitFloats)
	case []string:
		return newAxis(v, nulls, textElement{}, nil)
	case []bool:
		a, err := newAxis(boolBytes(v), nulls, numberElement[uint8]{}, nil)
		if err != nil {
			return nil, err
		}
		a.class, a.values = boolClass, bools{a.values}
		return a, nil
	}
	return nil, fmt.Errorf("coords: an axis needs a slice of numbers, strings or bools, not %T", values)
}

// Positions returns the arithmetic axis of the int64 values 0 to n-1, in constant time.
func Positions(n int64) *Axis {
	n = max(n, 0)
	return formulaAxis(&integers[int64]{n: n, last: n - 1, stride: 1}, n, Ascending, numberElement[int64]{})
}

func numberAxis[T exact.Real](v []T, nulls []bool, fit func([]T) sequence[T]) (*Axis, error) {
	return newAxis(v, nulls, numberElement[T]{}, fit)
}

// newAxis picks the form of an axis. fit, if not nil, looks for a formula.
func newAxis[T cmp.Ordered](v []T, nulls []bool, e element[T], fit func([]T) sequence[T]) (*Axis, error) {
	if nulls != nil && len(nulls) != len(v) {
		return nil, fmt.Errorf("coords: %d null flags for %d values", len(nulls), len(v))
	}
	a := &Axis{n: int64(len(v)), class: e.Class(), order: Unsorted, nulls: flagged(nulls)}
	if a.nulls.IsEmpty() {
		if fit != nil && len(v) > 1 {
			if formula := fit(v); formula != nil {
				return formulaAxis(formula, a.n, direction(v), e), nil
			}
		}
		if ok, ties := isSorted(v); ok {
			a.order = direction(v)
			a.values = newSorted(v, a.order, ties, e)
			return a, nil
		}
	}
	a.nulls = a.nulls.Union(nans(v))
	a.values = &unsorted[T]{values: v, present: span(0, a.n).Subtract(a.nulls), element: e}
	return a, nil
}

func formulaAxis[T cmp.Ordered](formula sequence[T], n int64, order Order, e element[T]) *Axis {
	values := &sorted[T]{seq: formula, n: n, descending: order == Descending, element: e}
	return &Axis{n: n, class: e.Class(), order: order, arithmetic: true, values: values}
}

func flagged(flags []bool) Set {
	var b builder
	for i, set := range flags {
		if set {
			b.add(int64(i), int64(i)+1)
		}
	}
	return b.set()
}

func nans[T cmp.Ordered](v []T) Set {
	var b builder
	switch any(v).(type) {
	case []float32, []float64:
		for i, x := range v {
			if isNaN(x) {
				b.add(int64(i), int64(i)+1)
			}
		}
	}
	return b.set()
}

func isNaN[T cmp.Ordered](x T) bool { return x != x }

// Len returns the number of positions, nulls included.
func (a *Axis) Len() int64 { return a.n }

// Order returns the way in which the values run.
func (a *Axis) Order() Order { return a.order }

// IsArithmetic reports whether the values come from a formula. Such an axis has no ties and no nulls.
func (a *Axis) IsArithmetic() bool { return a.arithmetic }

// HasTies reports whether two positions hold equal values. On an unsorted axis the first call costs a sort.
func (a *Axis) HasTies() bool { return a.values.hasTies() }

// Nulls returns the positions that hold no value.
func (a *Axis) Nulls() Set { return a.nulls }

// Value returns the value at p, of the element type given to [NewAxis], or nil if it is null or p is off the axis.
func (a *Axis) Value(p int64) any {
	if p < 0 || p >= a.n || a.nulls.Contains(p) {
		return nil
	}
	return a.values.value(p)
}

// CopyTo fills dst, a slice of the type given to [NewAxis], with the values from
// position start on. All come back bit for bit as they were given, nulls too.
func (a *Axis) CopyTo(dst any, start int64) error { return a.values.copyTo(dst, start) }

// destination checks the arguments of CopyTo for an axis of n values.
func destination[T any](dst any, start, n int64) ([]T, error) {
	out, ok := dst.([]T)
	if !ok {
		return nil, fmt.Errorf("coords: cannot copy an axis of %T into %T", out, dst)
	}
	if start < 0 || start > n || int64(len(out)) > n-start {
		return nil, fmt.Errorf("coords: cannot copy %d values from position %d of an axis of %d", len(out), start, n)
	}
	return out, nil
}

// A Bound is one end of an interval of values.
type Bound struct {
	// Value is a number of any Go type, a string or a bool, as suits the axis. Nil leaves this end unbounded.
	Value any
	// Open leaves Value itself out of the interval.
	Open bool
}

// Between returns the positions whose values lie from lo up to hi, whichever way
// the axis runs. There are none if lo is above hi or either is NaN. It is an
// error if a bound does not suit the axis, as a string does not suit numbers.
func (a *Axis) Between(lo, hi Bound) (Set, error) {
	from, err := a.limit(lo)
	if err != nil {
		return Set{}, err
	}
	to, err := a.limit(hi)
	if err != nil || from.number.IsNaN() || to.number.IsNaN() {
		return Set{}, err
	}
	return a.values.between(from, to), nil
}

// Find returns the positions that hold v, which must suit the axis as in a [Bound].
func (a *Axis) Find(v any) (Set, error) {
	k, err := a.key(v)
	if err != nil || k.number.IsNaN() {
		return Set{}, err
	}
	return a.values.equal(k), nil
}

// Neighbors returns a position of the greatest value that is not above v, and
// one of the least value that is not below v. Each is -1 if there is none, and
// they are the same if the axis holds v. It takes one search, and on a sorted
// axis it does not allocate.
func (a *Axis) Neighbors(v any) (below, above int64, err error) {
	k, err := a.key(v)
	if err != nil || k.number.IsNaN() {
		return -1, -1, err
	}
	below, above = a.values.neighbors(k)
	return below, above, nil
}

// Extremes returns a position of the least value and one of the greatest, or -1 twice if there is no value.
func (a *Axis) Extremes() (least, greatest int64) { return a.values.extremes() }

// Float32Exact reports whether the axis holds numbers that are all exactly float32s, nulls aside.
// The first call may take a pass over the axis.
func (a *Axis) Float32Exact() bool {
	a.float32Once.Do(func() { a.float32Exact = a.class == numberClass && a.values.float32Exact() })
	return a.float32Exact
}

// bools shows an axis of the bytes 0 and 1 as false and true.
type bools struct{ values }

func (b bools) value(p int64) any { return b.values.value(p) != uint8(0) }

func (b bools) copyTo(dst any, start int64) error {
	out, ok := dst.([]bool)
	if !ok {
		return fmt.Errorf("coords: cannot copy an axis of []bool into %T", dst)
	}
	return b.values.copyTo(boolBytes(out), start)
}

func boolBytes(v []bool) []uint8 {
	return unsafe.Slice((*uint8)(unsafe.Pointer(unsafe.SliceData(v))), len(v))
}
