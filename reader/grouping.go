package reader

import (
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
)

// A grouping splits a select list with aggregates into keys and measured columns.
type grouping struct {
	keys, measures []*operand
	// empty has the kinds of the keys and the states of the measures, and no group.
	empty *agg.Groups
	// place has each output's place among the keys or the measures.
	place []int
}

func newGrouping(outputs []*output) (*grouping, error) {
	g := &grouping{empty: &agg.Groups{}, place: make([]int, len(outputs))}
	for i, out := range outputs {
		switch {
		case out.operand == nil:
		case out.fn == 0 && !out.kind().IsOrdered():
			return nil, queryErrorf("rows cannot be grouped by %q, as values of type %s have no order", out.field.Name, out.field.Type)
		case out.fn == 0:
			g.place[i], g.keys = len(g.keys), append(g.keys, out.operand)
			g.empty.Keys = append(g.empty.Keys, vec.Keys{Kind: out.kind()})
		default:
			if g.place[i] = slices.IndexFunc(g.measures, out.same); g.place[i] < 0 {
				g.place[i], g.measures = len(g.measures), append(g.measures, out.operand)
				g.empty.States = append(g.empty.States, agg.State{Kind: out.kind()})
			}
			g.empty.States[g.place[i]].Funcs |= out.fn
		}
	}
	return g, nil
}

// byDimensions reports whether every key is a dimension, or a date part of one.
func (g *grouping) byDimensions() bool {
	return !slices.ContainsFunc(g.keys, func(o *operand) bool { return o.src != nil })
}

// summarizable reports whether a count and two extremes of each measure are all that is needed.
func (g *grouping) summarizable() bool {
	return !slices.ContainsFunc(g.empty.States, func(s agg.State) bool { return s.Funcs&agg.Arithmetic != 0 })
}

// groupBytes returns about how much memory a group takes until it is returned.
func (g *grouping) groupBytes() int64 {
	n := g.empty.SlotBytes() + 8*int64(1+len(g.place))
	for _, k := range g.keys {
		n += max(kindBytes(k.kind()), 9)
	}
	return n
}

// result returns the plan's outputs for some groups, and the order of their rows, given their order by keys.
func (p *Plan) result(groups *agg.Groups, order []int) (columns []vec.Vector, _ []int, err error) {
	if len(p.grouping.keys) == 0 && len(order) == 0 { // as in SQL, there is one row of no rows
		groups, order = groups.Empty(), []int{0}
		groups.Resize(1)
	}
	columns = make([]vec.Vector, len(p.outputs))
	for i, out := range p.outputs {
		switch place := p.grouping.place[i]; {
		case out.operand == nil:
			columns[i], err = (&agg.State{Count: groups.Rows}).Result(vec.Heap, agg.Count)
		case out.fn == 0:
			columns[i] = groups.Keys[place].Vector(vec.Heap)
		default:
			columns[i], err = groups.States[place].Result(vec.Heap, out.fn)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w: the result does not fit an int64", out.field.Name, err)
		}
	}
	n := len(order)
	if p.limit > 0 {
		n = int(min(int64(n), p.limit))
	}
	if p.order != nil {
		sortFirst(order, n, &columns[p.order.output], p.order.descending)
	}
	return columns, order[:n], nil
}

// sortFirst makes the first n of order, which lists rows of a column, what a stable sort by its values would.
func sortFirst(order []int, n int, by *vec.Vector, descending bool) {
	if n > len(order)/8 { // a heap would save little, and take much memory
		var keys vec.Keys
		keys.Set(by)
		slices.SortStableFunc(order, func(a, b int) int { return keys.At(a).Compare(keys.At(b), descending) })
		return
	}
	best := podium{size: n, descending: descending}
	for i, row := range order {
		c := contender{key: by.Key(row), cell: i, at: row}
		if bar, full := best.bar(); !full || best.compare(c, bar) < 0 {
			best.offer(c)
		}
	}
	slices.SortFunc(best.rows, best.compare)
	for i, c := range best.rows {
		order[i] = c.at
	}
}
