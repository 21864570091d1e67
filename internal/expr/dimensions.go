package expr

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/syntax"
)

// dimension returns the dimension that the call n names.
func (b *binder) dimension(n *Node) (*boundColumn, error) {
	name := n.Args()[functions[n.Text].signature.Dimension-1]
	c, err := b.column(name)
	switch {
	case err != nil:
		return nil, err
	case c.namesake != nil:
		return c.namesake, nil
	case c.Axis == nil:
		return nil, n.ErrorAt(name, "%s expects a dimension, but %s is not one", n.Text, c.values.name)
	}
	return c, nil
}

func (b *binder) index(n *Node, _ []*Value) (*Value, error) {
	c, err := b.dimension(n)
	if err != nil {
		return nil, err
	}
	return b.shifted(c.positions), nil
}

// axisEnd returns the binding of axis_min or axis_max. An axis with no value gives null.
func axisEnd(greatest bool) bindFunc {
	return func(b *binder, n *Node, _ []*Value) (*Value, error) {
		c, err := b.dimension(n)
		if err != nil {
			return nil, err
		}
		t := c.value.typ
		at, last := c.Axis.Extremes()
		if greatest {
			at = last
		}
		if t.class == unorderedClass {
			return nil, wrongType(n, 0, c.value, "values that have an order")
		}
		end := eval.Null(t.kind)
		if at >= 0 {
			end.Value.Valid, err = nil, c.Axis.CopyTo(end.Value.Any(), at)
		}
		if err != nil {
			return nil, n.Errorf("%w", err)
		}
		return newConstant(t, end), nil
	}
}

// shifted returns a leaf as the calls of shift around the current node read it.
func (b *binder) shifted(leaf *Value) *Value {
	if b.shifts == nil || len(*b.shifts) == 0 {
		return leaf
	}
	in := *leaf.input
	in.Shifts = *b.shifts
	v := newLeaf(leaf.typ, in, leaf.axis)
	v.origin = leaf.origin
	return v
}

// shift binds its first argument with the leaves read at an offset, and makes the result null where that is off the axis.
func (b *binder) shift(n *Node, _ []*Value) (*Value, error) {
	dim, err := b.dimension(n)
	if err != nil {
		return nil, err
	}
	count, err := b.value(n.Args()[2])
	if err != nil {
		return nil, err
	}
	by, ok := count.number()
	if !ok || count.typ.class != numberClass || by != math.Trunc(by) {
		return nil, n.ErrorAt(n.Args()[2], "shift expects a constant whole number of positions, found %s", n.Args()[2].Brief())
	}
	const farthest = 1 << 46 // the sum of as many as can nest still fits an int64
	length := dim.Axis.Len()
	outer := b.shifts
	shifts, total := addShift(outer, dim.Name, int64(math.Copysign(min(math.Abs(by), float64(length), farthest), by)))
	b.shifts = &shifts
	v, err := b.value(n.Args()[0])
	if b.shifts = outer; err != nil || total == 0 {
		return v, err
	}
	position := func(p int64) *Node { return n.Derive(syntax.Number, 0, strconv.FormatInt(p, 10)) }
	subject := n.Derive(syntax.Call, 0, "index", n.Args()[1])
	b.operands[operandKey{subject, outer}] = dim.positions
	quiet := b.quiet
	b.quiet = true
	b.current = n.Derive(syntax.Between, 0, "", subject, position(total), position(length-1+total))
	inside, err := b.testValue(b.current)
	if b.quiet, b.current = quiet, n; err != nil {
		return nil, err
	}
	result := b.apply(eval.If, v.typ, newConstant(v.typ, eval.Null(v.typ.kind)), inside, v)
	result.origin = v.origin
	return result, nil
}

// addShift returns a list with one more shift merged in, and the sum of those along its dimension.
func addShift(outer *[]Shift, dim string, by int64) (shifts []Shift, total int64) {
	if outer != nil {
		shifts = slices.Clone(*outer)
	}
	i, found := slices.BinarySearchFunc(shifts, dim, func(s Shift, dim string) int { return strings.Compare(s.Dim, dim) })
	if !found {
		shifts = slices.Insert(shifts, i, Shift{Dim: dim})
	}
	shifts[i].By += by
	total = shifts[i].By
	return slices.DeleteFunc(shifts, func(s Shift) bool { return s.By == 0 }), total
}
