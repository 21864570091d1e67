package op

import (
	"cmp"
	"errors"
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/save"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// placeGroups puts each group in the cell that its keys name, and returns the number of groups.
func (a *Arrays) placeGroups() (groups int64, err error) {
	s, err := a.Start(a.Plan)
	if err != nil {
		return 0, err
	}
	defer s.Stop()
	keys, input, err := a.findLabels(s)
	if err != nil {
		return 0, err
	}
	defer input.Close()
	layout, outputs := a.describeGroups(keys)
	cells, err := a.Open(layout, outputs)
	if err != nil {
		return 0, err
	}
	for i, out := range outputs {
		if out.Column < len(keys) && !keys[out.Column].counted {
			values, segs := keys[out.Column].values()
			if err := cells.Put(i, &values, segs); err != nil {
				return 0, err
			}
		}
	}
	var at []int
	var segs []vec.Segment
	err = Each(input, func(b *vec.Batch) (err error) {
		groups += int64(b.Len)
		at, segs = slices.Grow(at[:0], b.Len)[:b.Len], segs[:0]
		clear(at)
		var firsts []vec.Segment // of the first key, which comes last here
		for k, stride := len(keys)-1, 1; k >= 0; k, stride = k-1, stride*keys[k].count {
			if firsts, err = keys[k].locate(at, &b.Columns[k], stride); err != nil {
				return err
			}
		}
		for row, cell := range at {
			segs = appendCell(segs, row, cell)
		}
		for i, out := range outputs {
			if out.Column >= len(keys) {
				err = cells.Put(i, &b.Columns[out.Column], segs)
			} else if keys[out.Column].counted {
				err = cells.Put(i, &b.Columns[out.Column], firsts)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return groups, err
}

// findLabels returns the labels of each key, and the groups. A key that is a function of one dimension has all its
// values along the hull. Those of other keys are known only from the groups, which then wait in a sorter.
func (a *Arrays) findLabels(s *scan.Scan) (keys []*labels, groups Operator, err error) {
	var unknown []int
	for k, name := range a.Dims() {
		o := a.Plan.Grouping.Keys[k]
		l := &labels{name: name, kind: o.Type.Kind, budget: s.Budget}
		if o.Axis != nil {
			// An overflow may lie at a position that no row has.
			if err = l.addAxis(o.Axis, int(a.Plan.Layout.Hull[o.Axis.Dim].Len()), s.Err); err != nil && !errors.Is(err, agg.ErrOverflow) {
				return nil, nil, err
			}
		}
		if o.Axis == nil || err != nil {
			l, unknown = &labels{name: name, kind: l.kind, budget: s.Budget, counted: k == 0}, append(unknown, k)
		}
		keys = append(keys, l)
	}
	if unknown == nil {
		return keys, New(s), nil
	}
	waiting := newSorter(s, nil, a.Room/2)
	err = Each(New(s), func(b *vec.Batch) error {
		for _, k := range unknown {
			if err := keys[k].add(&b.Columns[k]); err != nil {
				return err
			}
		}
		return waiting.Add(b)
	})
	for _, k := range unknown {
		if err == nil {
			err = keys[k].finish(false)
		}
	}
	if err != nil {
		waiting.Close()
		return nil, nil, err
	}
	return keys, waiting, nil
}

// addAxis takes in the n values along the hull, and finishes. A plain dimension keeps its stored order.
func (l *labels) addAxis(axis *plan.AxisValues, n int, stopped func() error) error {
	for first := 0; first < n; first += plan.WindowRows {
		rows := min(plan.WindowRows, n-first)
		v, row, err := axis.Ranks(first, first+rows)
		if err == nil {
			v = v.Slice(vec.Heap, row, rows)
			err = l.add(&v)
		}
		if err := cmp.Or(err, stopped()); err != nil {
			return err
		}
	}
	return l.finish(axis.Plain != nil)
}

func (a *Arrays) describeGroups(keys []*labels) (layout save.Layout, outputs []plan.Output) {
	g, all := a.Plan.Grouping, []int{}
	for k, l := range keys {
		layout.Dims, all = append(layout.Dims, save.Dimension{Name: l.name, Len: int64(l.count)}), append(all, k)
	}
	hasValues := slices.ContainsFunc(a.Plan.Outputs, func(out plan.Output) bool { return out.Column >= len(keys) })
	for _, out := range a.Plan.Outputs {
		v, k := a.describe(out, all, false), out.Column
		if k < len(keys) {
			if hasValues && out.Field.Name == keys[k].name && countsFromZero(g.Keys[k], a.Plan.Layout) {
				continue
			}
			v = a.describe(out, []int{k}, g.Keys[k].Column != nil)
		} else if k -= len(keys); k < len(g.Calls) && g.Calls[k].Name == "count" {
			v.Unused = vec.New(vec.Heap, vec.Int64, 1)
			vec.Values[int64](&v.Unused)[0] = -1
		}
		layout.Variables, outputs = append(layout.Variables, v), append(outputs, out)
	}
	return layout, outputs
}
