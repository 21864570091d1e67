package reader

import (
	"cmp"
	"slices"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A condition is a bound filter on a layout: a region that the axes resolve
// exactly, a term on values, or the AND (or OR) of others.
type condition struct {
	region *region.Region
	term   *term
	any    bool
	kids   []*condition
}

// A term is a test of one or two columns' values.
type term struct {
	*filter.Term
	operands []*operand
	// layout is what the operands lie on: the query's, or its projection on the dimensions in on.
	layout *layout
	on     []int
	// index and matches are set if the column's index can narrow the term.
	index   *columnIndex
	matches *pageindex.Matches
	// loose means that what the index finds may still fail the term.
	loose bool
	// retested means that what it finds is tested all the same, wherever its chunk is read.
	retested bool
}

// isSmall reports whether t lies on a smaller grid than the rows, and so is evaluated once for many of them.
func (t *term) isSmall() bool { return t.layout.projected }

// newCondition resolves the terms on axes, and joins those that are siblings into one region.
func newCondition(l *layout, n *filter.Node) *condition {
	if n.Op == filter.OpTerm {
		if set, ok := n.Term.Positions(); ok {
			d := slices.Index(l.dims, n.Term.Columns()[0])
			return &condition{region: region.Along(d, l.Shape[d], set)}
		}
		return &condition{term: &term{Term: n.Term}}
	}
	c := &condition{any: n.Op == filter.OpOr}
	var regions []*region.Region
	for _, child := range n.Children {
		if kid := newCondition(l, child); kid.region != nil {
			regions = append(regions, kid.region)
		} else {
			c.kids = append(c.kids, kid)
		}
	}
	joined := c.join(regions)
	switch {
	case len(c.kids) == 0 || c.any && joined == region.All || !c.any && joined == region.None:
		return &condition{region: joined}
	case joined != region.All && joined != region.None:
		c.kids = append(c.kids, &condition{region: joined})
	}
	return c.simplest()
}

func (c *condition) join(regions []*region.Region) *region.Region {
	if c.any {
		return region.Or(regions...)
	}
	return region.And(regions...)
}

// simplest returns a lone kid in place of c, and nil for an AND of nothing.
func (c *condition) simplest() *condition {
	switch len(c.kids) {
	case 0:
		return nil
	case 1:
		return c.kids[0]
	}
	return c
}

// bounds returns the cells that c can match, whatever the values.
func (c *condition) bounds() *region.Region {
	switch {
	case c.region != nil:
		return c.region
	case c.term != nil:
		return region.All
	}
	regions := make([]*region.Region, len(c.kids))
	for i, kid := range c.kids {
		regions[i] = kid.bounds()
	}
	return c.join(regions)
}

// without returns c less the conjuncts that are already known to hold, or nil if none is left.
func (c *condition) without(holds func(*condition) bool) *condition {
	if c == nil || holds(c) {
		return nil
	}
	if c.any || c.kids == nil {
		return c
	}
	rest := &condition{}
	for _, kid := range c.kids {
		if kid = kid.without(holds); kid != nil {
			rest.kids = append(rest.kids, kid)
		}
	}
	return rest.simplest()
}

// terms appends the terms of c, which may be nil, in the order of evaluation.
func (c *condition) terms(list []*term) []*term {
	if c == nil {
		return list
	}
	if c.term != nil {
		return append(list, c.term)
	}
	for _, kid := range c.kids {
		list = kid.terms(list)
	}
	return list
}

// first returns the term on the full grid that every row reaches, if there is one. c may be nil.
func (c *condition) first() *term {
	switch {
	case c == nil || c.region != nil:
		return nil
	case c.term == nil:
		return c.kids[0].first()
	case c.term.isSmall():
		return nil
	}
	return c.term
}

// sort puts what is cheap first: regions, then terms by the size of their grid. It returns c's cost.
func (c *condition) sort() int64 {
	switch {
	case c.region != nil:
		return 0
	case c.term != nil:
		cost := region.Mul(c.term.layout.Shape...)
		if c.term.matches == nil {
			cost = region.Add(cost, 1)
		}
		return cost
	}
	costs := make(map[*condition]int64, len(c.kids))
	for _, kid := range c.kids {
		costs[kid] = kid.sort()
	}
	slices.SortStableFunc(c.kids, func(a, b *condition) int { return cmp.Compare(costs[a], costs[b]) })
	return costs[c.kids[len(c.kids)-1]]
}

// place binds t's columns, on the projection of l if they have fewer dimensions. It needs l's hull.
func (b *binder) place(t *term, l *layout) error {
	for i, name := range t.Columns() {
		dims := []string{name}
		if r := b.refs[name]; !r.isDim && !t.Positional(i) {
			dims = r.col.dims
		}
		for _, dim := range dims {
			t.on = append(t.on, slices.Index(l.dims, dim))
		}
	}
	slices.Sort(t.on)
	if t.on, t.layout = slices.Compact(t.on), l; len(t.on) < len(l.dims) {
		t.layout = l.project(t.on)
	}
	for i, name := range t.Columns() {
		o, err := b.operand(t.layout, expr{name: name, positions: t.Positional(i)})
		if err != nil {
			return err
		}
		t.operands = append(t.operands, o)
	}
	return nil
}

// conjuncts returns the terms that every row must pass. c may be nil.
func (c *condition) conjuncts() (terms []*term) {
	if c == nil || c.any {
		return nil
	}
	if c.term != nil {
		return []*term{c.term}
	}
	for _, kid := range c.kids {
		terms = append(terms, kid.conjuncts()...)
	}
	return terms
}
