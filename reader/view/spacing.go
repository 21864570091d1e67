package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

// A spacing says how far from each key of a measure the next one lies if a filter has left none out.
// Cells end there and lines break, so that nothing is drawn where the result has no row.
type spacing struct {
	steps map[float64][2]float64 // below and above
	// slack is the factor by which a neighbour may be farther.
	slack float64
}

// limit returns the greatest distance at which a key has a neighbour below (side 0) or above, or 0 if that is not known.
func (s spacing) limit(key float64, side int) float64 { return s.steps[key][side] * s.slack }

// findSpacing sets that of m, if its keys are values of the store's dimension of this name.
// left is how many positions of that the filter's tests of dimensions leave, or 0.
func (m *measure) findSpacing(ctx context.Context, ds *reader.Dataset, name string, left int64) {
	plan, err := ds.Plan(ctx, reader.Query{Select: []string{filter.QuoteName(name)}})
	if err != nil || m.labels != nil {
		return
	}
	if dims, lengths := plan.Extent(); !slices.Equal(dims, []string{plan.Schema().Field(0).Name}) || lengths[0] < 2 || lengths[0] > titledCells {
		return
	}
	table, err := ds.Collect(ctx, reader.Query{Select: []string{filter.QuoteName(name)}})
	if err != nil {
		return
	}
	axis, err := newMeasure(table.Columns[0])
	if err != nil {
		return
	}
	for i := range axis.values {
		axis.values[i] += float64(axis.origin - m.origin)
	}
	m.spacing = newSpacing(m.keys(), axis.keys(), int64(len(m.keys())) == left)
}

// newSpacing returns the spacing of keys on an axis, or none if that lacks one of them. Both ascend.
// Keys that are sampled, as every July is, are as far apart as they usually are.
func newSpacing(keys, axis []float64, sampled bool) spacing {
	ranks, strides := make([]int, len(keys)), []int(nil)
	for i, key := range keys {
		var found bool
		if ranks[i], found = slices.BinarySearch(axis, key); !found {
			return spacing{}
		}
		if i > 0 {
			strides = append(strides, ranks[i]-ranks[i-1])
		}
	}
	s, stride := spacing{steps: make(map[float64][2]float64, len(keys)), slack: 1.01}, 1
	if slices.Sort(strides); sampled && len(strides) > 1 && strides[(len(strides)-1)/2] > 1 {
		s.slack, stride = 1.5, strides[(len(strides)-1)/2]
	}
	for i, key := range keys {
		var below, above float64
		if at := ranks[i] - stride; at >= 0 {
			below = key - axis[at]
		}
		if at := ranks[i] + stride; at < len(axis) {
			above = axis[at] - key
		}
		s.steps[key] = [2]float64{cmp.Or(below, above), cmp.Or(above, below)}
	}
	return s
}

// holes returns whether a line must break between two keys of m, the first being the lesser.
func (m *measure) holes() func(from, to float64) bool {
	keys := m.keys()
	gaps := make([]float64, max(len(keys)-1, 0))
	for i := range gaps {
		gaps[i] = keys[i+1] - keys[i]
	}
	// With no axis to ask, as for date_trunc, a hole is a gap that dwarfs both its neighbours and most others.
	wide := map[float64]bool{}
	if len(gaps) > 2 {
		median := slices.Sorted(slices.Values(gaps))[len(gaps)/2]
		for i := 1; i < len(gaps)-1; i++ {
			if gaps[i] > max(10*median, 5*gaps[i-1], 5*gaps[i+1]) {
				wide[keys[i]] = true
			}
		}
	}
	return func(from, to float64) bool {
		limit := m.spacing.limit(from, 1)
		return from < to && (wide[from] || limit > 0 && to-from > limit)
	}
}
