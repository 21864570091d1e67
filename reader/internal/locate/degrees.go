package locate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/place"
)

// farthestLongitude allows for a turn or two, and not for metres or for -999 as a missing value.
const farthestLongitude = 900

// A mark is a position on an axis, with the ends of its cell or its centre twice.
type mark struct {
	lo, hi float64
	at     int64
}

// tidy rounds degrees to ten decimals, so that 0.1+0.2 and 360.3-360 are both on a border drawn at 0.3.
func tidy(degrees float64) float64 { return math.RoundToEven(degrees*1e10) / 1e10 }

// asWritten is tidy for a stored coordinate. A float32 stands for the shortest decimal that rounds to it.
func asWritten(degrees float64, isFloat32 bool) float64 {
	for scale := 1.0; isFloat32 && scale < 1e10; scale *= 10 {
		if short := math.RoundToEven(degrees*scale) / scale; float32(short) == float32(degrees) {
			return short
		}
	}
	return tidy(degrees)
}

// wrap returns the same longitude from 0 up to 360.
func wrap(lon float64) float64 {
	if lon -= 360 * math.Floor(lon/360); lon < 0 || lon >= 360 {
		return 0
	}
	return lon
}

func sortMarks(marks []mark) {
	slices.SortFunc(marks, func(a, b mark) int {
		return cmp.Or(cmp.Compare(a.lo, b.lo), cmp.Compare(a.hi, b.hi), cmp.Compare(a.at, b.at))
	})
}

// finiteValues returns the finite numbers of an axis, in stored order.
func finiteValues(axis *coords.Axis) []mark {
	marks := make([]mark, 0, axis.Len())
	for p := range axis.Len() {
		if n, ok := exact.Of(axis.Value(p)); ok && math.Abs(n.Float64()) <= math.MaxFloat64 {
			marks = append(marks, mark{n.Float64(), n.Float64(), p})
		}
	}
	return marks
}

// sortedDegrees returns the centres of an axis, without their rounding noise.
func sortedDegrees(axis *coords.Axis) ([]mark, error) {
	const most = 1 << 26
	if axis.Len() > most {
		return nil, errors.New("regions take a latitude and a longitude of at most 67 million values")
	}
	marks, isFloat32 := finiteValues(axis), isRounded(axis)
	for i, m := range marks {
		if math.Abs(m.lo) > farthestLongitude {
			return nil, errors.New("the grid's latitude or longitude has values that cannot be degrees")
		}
		v := asWritten(m.lo, isFloat32)
		marks[i].lo, marks[i].hi = v, v
	}
	sortMarks(marks)
	return marks, nil
}

// isRounded reports whether an axis has been through float32. One that is exactly even, as with a step of 1/128, has lost nothing.
func isRounded(axis *coords.Axis) bool {
	if !axis.Float32Exact() || axis.Len() < 3 {
		return axis.Float32Exact()
	}
	first, _ := exact.Of(axis.Value(0))
	second, _ := exact.Of(axis.Value(1))
	step := second.Float64() - first.Float64()
	return !axis.IsArithmetic() || math.Mod(step*1024, 1) != 0
}

// everyTurn repeats longitudes over all the range that a region may use, in ascending order.
func everyTurn(marks []mark) []mark {
	var out []mark
	for _, m := range marks {
		for shift := 360 * math.Ceil((-place.MaxLongitude-m.hi)/360); m.lo+shift <= place.MaxLongitude; shift += 360 {
			out = append(out, mark{tidy(m.lo + shift), tidy(m.hi + shift), m.at})
		}
	}
	sortMarks(out)
	return out
}

// unroll sorts longitudes eastward from the widest gap between them, within one turn from the first.
// The axis is global if that gap is no wider than the others, near enough.
func unroll(marks []mark) (global bool) {
	if len(marks) == 0 {
		return false
	}
	for i, m := range marks {
		marks[i].lo = wrap(m.lo)
	}
	sortMarks(marks)
	start, widest, second := 0, marks[0].lo+360-marks[len(marks)-1].lo, 0.0
	for i := 1; i < len(marks); i++ {
		if gap := marks[i].lo - marks[i-1].lo; gap > widest {
			start, widest, second = i, gap, widest
		} else {
			second = max(second, gap)
		}
	}
	for i := range start {
		marks[i].lo += 360
	}
	sortMarks(marks)
	return widest < 1.25*second
}

// cells returns the cells of e that have a width, in ascending order.
func (e Extent) cells(isLongitude bool) ([]mark, error) {
	marks, err := sortedDegrees(e.Axis)
	switch {
	case err != nil || len(marks) == 0:
		return nil, err
	case e.Bounds == nil:
		err = endHalfway(marks, isLongitude)
	default:
		err = endAtBounds(marks, e, isLongitude)
	}
	marks = slices.DeleteFunc(marks, func(m mark) bool { return m.lo == m.hi })
	sortMarks(marks)
	return marks, err
}

func endAtBounds(marks []mark, e Extent, isLongitude bool) error {
	if int64(len(e.Bounds)) != 2*e.Axis.Len() {
		return errors.New("cover needs two bounds for each latitude and longitude")
	}
	isFloat32 := !slices.ContainsFunc(e.Bounds, func(v float64) bool { return float64(float32(v)) != v }) && isRounded(e.Axis)
	for i, m := range marks {
		a, b := asWritten(e.Bounds[2*m.at], isFloat32), asWritten(e.Bounds[2*m.at+1], isFloat32)
		lo, hi := min(a, b), max(a, b)
		if !(math.Abs(lo) <= farthestLongitude && hi-lo <= 360) {
			return errors.New("cover needs the bounds of each cell, and some are missing or cannot be degrees")
		}
		// The cell at 0 may be written as from 359.5 to 0.5.
		if along := wrap(m.lo - lo); isLongitude && hi-lo > 180 && (along == 0 || along >= hi-lo) && len(marks) > 1 {
			lo, hi = hi, lo+360
		}
		marks[i].lo, marks[i].hi = lo, hi
	}
	return nil
}

func endHalfway(marks []mark, isLongitude bool) error {
	global := isLongitude && unroll(marks)
	var centres []float64
	for i, m := range marks {
		marks[i].lo = tidy(m.lo)
		centres = append(centres, marks[i].lo)
	}
	centres = slices.Compact(centres)
	n := len(centres)
	if n < 2 {
		return errors.New("cover needs the size of a cell, and an axis with one value and no bounds has none")
	}
	before, after := 2*centres[0]-centres[1], 2*centres[n-1]-centres[n-2]
	if global {
		before, after = centres[n-1]-360, centres[0]+360
	}
	centres = slices.Concat([]float64{before}, centres, []float64{after})
	k := 1
	for i, m := range marks {
		if m.lo != centres[k] {
			k++
		}
		marks[i].lo, marks[i].hi = tidy((centres[k-1]+m.lo)/2), tidy((m.lo+centres[k+1])/2)
	}
	return nil
}
