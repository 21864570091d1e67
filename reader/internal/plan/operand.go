package plan

import (
	"slices"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// An Operand gives a value, as a key, for each row of a layout. Just one of Constant, Axis, Source, Formula and Small is set.
type Operand struct {
	Type expr.Type
	// Dims lists the layout's dimensions along which it varies, ascending.
	Dims []int
	// Column is set if the values are those of a stored array or a coordinate.
	Column *catalog.Column

	Constant *vec.Vector
	Axis     *AxisValues
	Source   *Source
	Formula  *Formula
	Small    *Projection

	// Inline, if set, computes the same from stored columns, row by row. It is
	// used if the smaller grid meets an overflow, which may lie in cells that are no rows.
	Inline *Formula

	key string
}

// A Formula computes an operand from others, for each row.
type Formula struct {
	Program *expr.Program
	Inputs  []*Operand
}

// A Projection is an operand on a smaller grid, which is computed once for the rows that share a cell of it.
type Projection struct {
	Layout  *Layout
	Operand *Operand
}

// Sources appends the sources that o reads on its own layout.
func (o *Operand) Sources(list []*Source) []*Source {
	if o.Source != nil && !slices.Contains(list, o.Source) {
		return append(list, o.Source)
	}
	if o.Formula != nil {
		for _, input := range o.Formula.Inputs {
			list = input.Sources(list)
		}
	}
	return list
}

// MayHoldNaN reports whether a value of o can be NaN without being null.
func (o *Operand) MayHoldNaN() bool { return o.Column != nil && o.Column.MayHoldNaN() }

// MayFail reports whether computing o on its smaller grid can meet an overflow that no row has.
func (o *Operand) MayFail() bool { return o.Inline != nil }

type operandKey struct {
	layout *Layout
	value  string
}

// operand places v on l, with each part on the smallest grid that it needs.
func (b *binder) operand(l *Layout, v *expr.Value) (o *Operand, err error) {
	key := operandKey{l, v.Key()}
	if o = b.operands[key]; o == nil {
		if o, err = b.newOperand(l, v); err != nil {
			return nil, err
		}
		b.operands[key] = o
	}
	if o.Source != nil {
		o.Source.Uses++
	}
	return o, nil
}

func (b *binder) newOperand(l *Layout, v *expr.Value) (o *Operand, err error) {
	if value, ok := v.Constant(); ok {
		return &Operand{Type: v.Type(), Constant: &value, key: v.Key()}, nil
	}
	o = &Operand{Type: v.Type(), Dims: b.dimsOf(l, v), key: v.Key()}
	if in, ok := v.Input(); ok {
		return b.leaf(l, o, in)
	}
	switch {
	case b.isOnAxis(l, v):
		f, err := b.formula(l, v, false)
		if err != nil {
			return nil, err
		}
		if o.Axis = computedAxis(l, o.Dims[0], o.Type.Kind, f); v.MayOverflow() {
			o.Inline = f
		}
	case b.isSmall(l, v):
		o.Small = &Projection{Layout: b.project(l, o.Dims)}
		if o.Small.Operand, err = b.operand(o.Small.Layout, v); err == nil && v.MayOverflow() {
			o.Inline, err = b.formula(l, v, false)
		}
	default:
		o.Formula, err = b.formula(l, v, true)
		if err == nil && slices.ContainsFunc(o.Formula.Inputs, (*Operand).MayFail) && v.MayOverflow() {
			o.Inline, err = b.formula(l, v, false)
		}
	}
	return o, err
}

// formula compiles v. If hoist is set, its parts that need a smaller grid become inputs.
func (b *binder) formula(l *Layout, v *expr.Value, hoist bool) (*Formula, error) {
	f := &Formula{Program: expr.Compile(v, func(part *expr.Value) bool { return hoist && (b.isOnAxis(l, part) || b.isSmall(l, part)) })}
	for _, input := range f.Program.Inputs() {
		o, err := b.operand(l, input)
		if err != nil {
			return nil, err
		}
		f.Inputs = append(f.Inputs, o)
	}
	return f, nil
}

// dimsOf returns the dimensions of l along which values vary.
func (b *binder) dimsOf(l *Layout, values ...*expr.Value) (dims []int) {
	for _, v := range values {
		for _, in := range v.Inputs() {
			names := b.storedDims(in)
			if alias := b.aliases[in.Column]; alias != nil {
				names = Pick(l.Dims, alias.Dims)
			}
			for _, name := range names {
				dims = append(dims, l.dimOf(name))
			}
		}
	}
	slices.Sort(dims)
	return slices.Compact(dims)
}

// isArray reports whether an input is read from chunks, and not from an axis.
func (b *binder) isArray(in expr.Input) bool {
	r := b.refs[in.Column]
	return !in.Positions && !r.IsDim && r.Column != nil
}

func (b *binder) usesAlias(v *expr.Value) bool {
	return slices.ContainsFunc(v.Inputs(), func(in expr.Input) bool { return b.aliases[in.Column] != nil })
}

// isOnAxis reports whether v is a function of one dimension's coordinate and positions.
func (b *binder) isOnAxis(l *Layout, v *expr.Value) bool {
	return !slices.ContainsFunc(v.Inputs(), b.isArray) && !b.usesAlias(v) && len(b.dimsOf(l, v)) == 1
}

// isSmall reports whether several rows of l share each value of v.
func (b *binder) isSmall(l *Layout, v *expr.Value) bool {
	return !b.usesAlias(v) && region.Box(Pick(l.Hull, b.dimsOf(l, v))).Len() < l.Hull.Len()
}
