package plan

import (
	"sync"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
)

// AxisValues is a function of the position along one dimension. The vectors that it returns are on the heap, and must not be changed.
type AxisValues struct {
	Dim int
	// Plain is set if the values are those of an axis, and IsPositions if they are the positions themselves.
	Plain       *coords.Axis
	IsPositions bool

	hull coords.Set
	// kept is the longest hull whose values are kept.
	kept  int64
	at    func(coords.Set) (vec.Vector, error)
	whole func() (vec.Vector, error)
}

// keptSites is the most sites whose values are kept. They are worked out through maps, and wanted again at each step of the other dimensions.
const keptSites = 4 << 20

func (l *Layout) axisValues(dim int, at func(coords.Set) (vec.Vector, error)) *AxisValues {
	if dim == l.SiteDim() {
		return newAxisValues(dim, l.Hull[dim], keptSites, at)
	}
	return newAxisValues(dim, l.Hull[dim], WindowRows, at)
}

func newAxisValues(dim int, hull coords.Set, kept int64, at func(coords.Set) (vec.Vector, error)) *AxisValues {
	return &AxisValues{Dim: dim, hull: hull, kept: kept, at: at, whole: sync.OnceValues(func() (vec.Vector, error) { return at(hull) })}
}

func storedAxis(l *Layout, dim int, axis *catalog.Axis, kind vec.Kind, m *Map) *AxisValues {
	if m == nil {
		a := l.axisValues(dim, axis.Take)
		a.Plain = axis.Lookup
		return a
	}
	return l.axisValues(dim, func(set coords.Set) (vec.Vector, error) { return takeMapped(axis, kind, m, set) })
}

// computedAxis returns a formula whose inputs all lie along dim.
func computedAxis(l *Layout, dim int, kind vec.Kind, f *Formula) *AxisValues {
	return l.axisValues(dim, func(set coords.Set) (vec.Vector, error) {
		out := vec.New(vec.Heap, kind, int(set.Len()))
		inputs := make([]vec.Vector, len(f.Inputs))
		for first := 0; first < out.Len; first += WindowRows {
			part := Ranked(set, first, min(first+WindowRows, out.Len))
			for i, in := range f.Inputs {
				var err error
				if in.Constant != nil {
					inputs[i] = in.Constant.Take(vec.Heap, make([]int, part.Len()))
				} else if inputs[i], err = in.Axis.at(part); err != nil {
					return out, err
				}
			}
			values, err := f.Program.Run(vec.Scratch, int(part.Len()), inputs)
			if err != nil {
				return out, err
			}
			vec.Gather(&out, &values, []vec.Segment{{Row: first, Len: values.Len, Step: 1}})
			values.Release()
		}
		return out, nil
	})
}

// At returns the values at a set of positions, in memory of their own.
func (a *AxisValues) At(set coords.Set) (vec.Vector, error) { return a.at(set) }

// Ranks returns a vector that holds, from row on, the values at the positions of the hull whose ranks are from first up to end.
// The values along a short hull are computed once. Those along a long one are not kept.
func (a *AxisValues) Ranks(first, end int) (v vec.Vector, row int, err error) {
	if a.hull.Len() <= a.kept {
		v, err = a.whole()
		return v, first, err
	}
	v, err = a.at(Ranked(a.hull, first, end))
	return v, 0, err
}

// Extremes returns the least and greatest value at those ranks, which are null if all values are, and the number of nulls.
func (a *AxisValues) Extremes(first, end int) (least, greatest vec.Key, nulls int, err error) {
	least.Null, greatest.Null = true, true
	sorted := a.IsSorted()
	for at := first; at < end; {
		n := min(end-at, WindowRows)
		if sorted {
			n = 1
		}
		v, row, err := a.Ranks(at, at+n)
		if err != nil {
			return least, greatest, 0, err
		}
		lo, hi, missing := v.Extremes(row, n)
		least, greatest = vec.Widen(least, greatest, lo, hi)
		if nulls, at = nulls+missing, at+n; sorted { // its ends are enough
			at = max(at, end-1)
		}
	}
	return least, greatest, nulls, nil
}

// IsSorted reports whether the values ascend or descend, and so hold no null.
func (a *AxisValues) IsSorted() bool { return a.Plain != nil && a.Plain.Order() != coords.Unsorted }

// Descends reports whether the values are sorted with the greatest first.
func (a *AxisValues) Descends() bool { return a.IsSorted() && a.Plain.Order() == coords.Descending }

// then returns the values after change.
func (a *AxisValues) then(change func(*vec.Vector) error) *AxisValues {
	return newAxisValues(a.Dim, a.hull, a.kept, func(set coords.Set) (vec.Vector, error) {
		v, err := a.at(set)
		if err == nil {
			err = change(&v)
		}
		return v, err
	})
}
