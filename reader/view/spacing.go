package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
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

// findSpacing sets that of m, whose values are those of key, if the one column in that is a dimension of the store.
func (m *measure) findSpacing(ctx context.Context, ds *reader.Dataset, key *expr.Node, where filter.Expr) {
	dim := key.Mentions()[0].Name
	plan, err := ds.Plan(ctx, reader.Query{Select: []string{filter.QuoteName(dim)}})
	if err != nil {
		return
	}
	if dims, lengths := plan.Extent(); !slices.Equal(dims, []string{plan.Schema().Field(0).Name}) || lengths[0] < 2 || lengths[0] > titledCells {
		return
	}
	keysWhere := func(where filter.Expr) []float64 {
		table, err := ds.Collect(ctx, reader.Query{Select: []string{key.String()}, Where: where})
		if err != nil {
			return nil
		}
		axis, err := newMeasure(table.Columns[0])
		if err != nil {
			return nil
		}
		for i := range axis.values {
			axis.values[i] += float64(axis.origin - m.origin)
		}
		return axis.keys()
	}
	var sample []float64
	if tests := testsOf(dim, expr.Tree(where).Root()); tests != nil {
		sample = keysWhere(filter.Expr(expr.NewTree(syntax.Connect(syntax.And, tests...))))
	}
	m.spacing = newSpacing(m.keys(), sample, keysWhere(filter.Expr{}))
}

// testsOf returns the parts of a filter, joined by AND, that read no column but dim.
func testsOf(dim string, where *expr.Node) (tests []*expr.Node) {
	if where == nil {
		return nil
	}
	where.Walk(func(n *expr.Node) bool {
		if n.Form == syntax.And {
			return true
		}
		if uses := n.Mentions(); len(uses) == 1 && strings.EqualFold(uses[0].Name, dim) {
			tests = append(tests, n)
		}
		return false
	})
	return tests
}

// newSpacing returns the spacing of keys on an axis, or none if that lacks one of them. sample has the values that the
// filter's tests of the axis leave, such as every July, and keys are as far apart as those usually are. All three ascend.
func newSpacing(keys, sample, axis []float64) spacing {
	ranks, ok := ranksOn(axis, keys)
	if !ok {
		return spacing{}
	}
	s, stride := spacing{steps: make(map[float64][2]float64, len(keys)), slack: 1.01}, 1
	if sampled, ok := ranksOn(axis, sample); ok && len(sampled) > 2 {
		strides := make([]int, len(sampled)-1)
		for i := range strides {
			strides[i] = sampled[i+1] - sampled[i]
		}
		if slices.Sort(strides); strides[(len(strides)-1)/2] > 1 {
			s.slack, stride = 1.5, strides[(len(strides)-1)/2]
		}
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

// ranksOn returns the places of keys on an axis, if it has them all.
func ranksOn(axis, keys []float64) (ranks []int, ok bool) {
	ranks = make([]int, len(keys))
	for i, key := range keys {
		if ranks[i], ok = slices.BinarySearch(axis, key); !ok {
			return nil, false
		}
	}
	return ranks, true
}

// holes returns whether a line must break between two keys of m, the first being the lesser.
func (m *measure) holes() func(from, to float64) bool {
	keys := m.keys()
	gaps := make([]float64, max(len(keys)-1, 0))
	for i := range gaps {
		gaps[i] = keys[i+1] - keys[i]
	}
	// Among times, or with no axis to ask, a gap that dwarfs both its neighbours and most others is a hole too.
	wide := map[float64]bool{}
	if len(gaps) > 2 && (m.clock != nil || len(m.spacing.steps) == 0) {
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
