package plan

import (
	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A Condition is a bound filter on a layout: a Region that the axes resolve
// exactly, a Term on values, or the AND of Children or, if Any is set, their OR.
type Condition struct {
	Region   *region.Region
	Term     *Term
	Any      bool
	Children []*Condition
}

// A Term is a test of values.
type Term struct {
	Test     *expr.Term
	Operands []*Operand
	// Layout is what the operands lie on: the plan's or, if they have fewer dimensions, a projection of it.
	Layout *Layout
	// Leaves has the stored arrays, coordinates and positions that the operands are made of.
	Leaves []Leaf
}

// A Leaf is one input of a term.
type Leaf struct {
	Input   expr.Input
	Operand *Operand
}

// An axisTerm is true at some positions along one dimension of the layout.
type axisTerm struct {
	dim       int
	positions coords.Set
}

// newCondition makes regions of the terms on axes, and joins those that are siblings into one.
func (p *Plan) newCondition(n *expr.Condition) *Condition {
	if n.Op == expr.OpTerm {
		if t, ok := p.exact[n.Term]; ok {
			return &Condition{Region: region.Along(t.dim, p.Layout.Grid.Shape[t.dim], t.positions)}
		}
		return &Condition{Term: &Term{Test: n.Term}}
	}
	c := &Condition{Any: n.Op == expr.OpOr}
	var regions []*region.Region
	for _, node := range n.Children {
		if child := p.newCondition(node); child.Region != nil {
			regions = append(regions, child.Region)
		} else {
			c.Children = append(c.Children, child)
		}
	}
	joined := c.join(regions)
	switch {
	case len(c.Children) == 0 || c.Any && joined == region.All || !c.Any && joined == region.None:
		return &Condition{Region: joined}
	case joined != region.All && joined != region.None:
		c.Children = append(c.Children, &Condition{Region: joined})
	}
	return c.simplest()
}

func (c *Condition) join(regions []*region.Region) *region.Region {
	if c.Any {
		return region.Or(regions...)
	}
	return region.And(regions...)
}

// simplest returns a lone child in place of c, and nil for an AND of nothing.
func (c *Condition) simplest() *Condition {
	switch len(c.Children) {
	case 0:
		return nil
	case 1:
		return c.Children[0]
	}
	return c
}

// bounds returns the cells that c can match, whatever the values.
func (c *Condition) bounds() *region.Region {
	switch {
	case c.Region != nil:
		return c.Region
	case c.Term != nil:
		return region.All
	}
	regions := make([]*region.Region, len(c.Children))
	for i, child := range c.Children {
		regions[i] = child.bounds()
	}
	return c.join(regions)
}

// Without returns c less the conjuncts that are known to hold, or nil if none is left. c may be nil.
func (c *Condition) Without(holds func(*Condition) bool) *Condition {
	if c == nil || holds(c) {
		return nil
	}
	if c.Any || c.Children == nil {
		return c
	}
	rest := &Condition{}
	for _, child := range c.Children {
		if child = child.Without(holds); child != nil {
			rest.Children = append(rest.Children, child)
		}
	}
	return rest.simplest()
}

// Terms appends the terms of c, which may be nil.
func (c *Condition) Terms(list []*Term) []*Term {
	if c == nil {
		return list
	}
	if c.Term != nil {
		return append(list, c.Term)
	}
	for _, child := range c.Children {
		list = child.Terms(list)
	}
	return list
}

// conjuncts returns the terms that every row must pass. c may be nil.
func (c *Condition) conjuncts() (terms []*Term) {
	if c == nil || c.Any {
		return nil
	}
	if c.Term != nil {
		return []*Term{c.Term}
	}
	for _, child := range c.Children {
		terms = append(terms, child.conjuncts()...)
	}
	return terms
}

// place binds t's operands, on a projection of l if they have fewer dimensions. It needs l's hull.
func (b *binder) place(t *Term, l *Layout) error {
	values := t.Test.Operands()
	if dims := b.dimsOf(l, values...); len(dims) < len(l.Dims) {
		l = b.project(l, dims)
	}
	t.Layout = l
	for _, v := range values {
		o, err := b.operand(l, v)
		if err != nil {
			return err
		}
		t.Operands = append(t.Operands, o)
		leaves := []*expr.Value{v}
		if _, plain := v.Input(); !plain {
			leaves = expr.Compile(v, nil).Inputs()
		}
		for _, leaf := range leaves {
			in, _ := leaf.Input()
			if o = b.operands[operandKey{l, leaf.Key()}]; o == nil { // it is read only on a smaller grid
				if o, err = b.operand(l, leaf); err != nil {
					return err
				}
			}
			t.Leaves = append(t.Leaves, Leaf{in, o})
		}
	}
	return nil
}
