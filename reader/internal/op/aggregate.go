package op

import (
	"context"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/op/dense"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// aggregate returns the keys and calls of each group, in the order of the keys, and holds about room bytes at most.
// Whether groups are dense or hashed does not depend on room, since the two add floats in different orders.
func aggregate(s *scan.Scan, room int64) (Operator, error) {
	g := s.Plan.Grouping
	space, err := dense.NewSpace(s.Plan, s.Err)
	if err != nil {
		return nil, err
	}
	if space == nil {
		tables := newTables(g, true)
		streams, err := sortGroups(s, tables, room, func(add func([]*agg.Groups) error) error { return hashGroups(s, tables, region.All, add) })
		if err != nil {
			return nil, err
		}
		return finished(g, streams), nil
	}
	var values []Operator
	spec := space.Spec()
	tiling, listed := space.Tile(spec, room, true)
	if !listed {
		// The values of the groups do not fit, however the work is cut. A pass of its own sorts them.
		tables := newTables(g, false)
		room /= 2
		tiling, _ = space.Tile(spec, room, false)
		s.ExpectPasses(1 + tiling.Passes)
		fill := func(add func([]*agg.Groups) error) error { return hashGroups(s, tables, space.Region(), add) }
		if values, err = sortGroups(s, tables, room, fill); err != nil {
			return nil, err
		}
	} else {
		s.ExpectPasses(tiling.Passes)
	}
	var groups Operator = dense.New(s, space, spec, tiling, true)
	if !tiling.InOrder {
		groups = sorted(s, groups, firstKeys(len(g.Keys)), room/2)
	}
	return withHolistic(g, spec, groups, values), nil
}

// Reduce returns the unfinished groups of a scan, which must fit the budget: a table of their
// states and, for each input of a holistic call, one that counts each of its values in each group.
func Reduce(s *scan.Scan) ([]*agg.Groups, error) {
	g := s.Plan.Grouping
	tables := newTables(g, true)
	total := tables.empty()
	fits := func() error {
		var need int64
		for _, groups := range total {
			need += groups.Bytes() / 2
		}
		return s.Budget.Limit().Check(need, "the groups found so far", "reduce a smaller slice, or group by fewer or coarser keys")
	}
	space, err := dense.NewSpace(s.Plan, s.Err)
	if err != nil {
		return nil, err
	}
	if space == nil || tables.values != nil {
		part := region.All
		if space != nil {
			part = space.Region()
		}
		return total, hashGroups(s, tables, part, func(more []*agg.Groups) error {
			for i, groups := range more {
				total[i].Merge(groups)
			}
			return fits()
		})
	}
	tiling, _ := space.Tile(tables.spec, s.Budget.Room(budget.Sort), false)
	s.ExpectPasses(tiling.Passes)
	return total, Each(dense.New(s, space, tables.spec, tiling, false), func(b *vec.Batch) error {
		total[0].MergeBatch(b)
		return fits()
	})
}

// LeastRows returns how many rows the result of a plan is known to have.
func LeastRows(ctx context.Context, p *plan.Plan) (rows int64) {
	switch g := p.Grouping; {
	case !p.IsBox() || p.Cells() == 0:
	case g == nil:
		rows = p.Cells()
	case g.Having < 0:
		if space, _ := dense.NewSpace(p, ctx.Err); space != nil { // an error will come again
			rows = space.Groups()
		}
	}
	if p.Limit > 0 {
		return min(rows, p.Limit)
	}
	return rows
}

// GroupParts returns the borders of the ranges of plan.Plan.FirstKeys whose results, one after another, are that of a plan. It may be empty.
func GroupParts(p *plan.Plan) []int64 {
	if p.Grouping == nil || p.Order != nil || p.Limit > 0 {
		return nil
	}
	space, _ := dense.NewSpace(p, func() error { return nil }) // an error will come again
	if space == nil {
		return nil
	}
	return space.Parts()
}

// NoGroups returns what [Reduce] gives for no rows.
func NoGroups(g *plan.Grouping) []*agg.Groups { return newTables(g, true).empty() }

// Finish returns the chain that computes a plan's result from groups of the form that [Reduce] gives. It leaves them as they are.
func Finish(s *scan.Scan, groups []*agg.Groups) Operator {
	g := s.Plan.Grouping
	return afterGroups(s, func(room int64) (Operator, error) {
		tables := newTables(g, true)
		streams, err := sortGroups(s, tables, room, func(add func([]*agg.Groups) error) error {
			if len(g.Keys) == 0 { // as in SQL, there is one group even of no rows
				one := tables.empty()
				one[0].Assign(nil, nil, 1)
				if err := add(one); err != nil {
					return err
				}
			}
			return add(groups)
		})
		if err != nil {
			return nil, err
		}
		return finished(g, streams), nil
	})
}

// finished returns the results of the groups in streams, of which the first has their states and the others their values.
func finished(g *plan.Grouping, streams []Operator) Operator {
	spec := g.Spec(true)
	return withHolistic(g, spec, &finisher{g, spec, streams[0]}, streams[1:])
}

// A finisher turns the states of groups into the results of their calls.
type finisher struct {
	grouping *plan.Grouping
	spec     *agg.Spec
	input    Operator
}

func (o *finisher) Next() (*vec.Batch, error) {
	b, err := o.input.Next()
	if b == nil {
		return nil, err
	}
	keys := len(o.grouping.Keys)
	states := o.spec.StatesOf(b.Columns[keys:], b.Len)
	defer states.Release()
	results, err := o.grouping.Results(vec.Scratch, states)
	if b.Columns = append(b.Columns[:keys:keys], results...); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

func (o *finisher) Close() { o.input.Close() }
