package expr

import (
	"math"

	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// operators has the step of each operator on integers, if it has one, and on floats.
var operators = map[string]struct{ ints, floats *eval.Op }{
	"+": {eval.AddInts, eval.Add},
	"-": {eval.SubtractInts, eval.Subtract},
	"*": {eval.MultiplyInts, eval.Multiply},
	"/": {nil, eval.Divide},
	"%": {eval.RemainderInts, eval.Remainder},
}

// arithmetic binds the operator n, whose operands are x and y.
func (b *binder) arithmetic(n *Node, x, y *Value) (*Value, error) {
	switch {
	case n.Text == "&":
		return b.bitAnd(n, x, y)
	case x.typ.isTimed() || y.typ.isTimed():
		return b.timeArithmetic(n, x, y)
	case n.Text == "*" && x.key == y.key && hasFloat(x):
		return b.applyAs(eval.Square, floatType, x), nil
	}
	return numeric(operators[n.Text].ints, operators[n.Text].floats)(b, n, []*Value{x, y})
}

// numeric returns the binding of a function of numbers. It takes the step on int64 if there is one and no operand is a float.
func numeric(ints, floats *eval.Op) bindFunc {
	return func(b *binder, n *Node, args []*Value) (*Value, error) {
		if err := requireNumbers(n, args...); err != nil {
			return nil, err
		}
		if ints == nil || hasFloat(args...) {
			return b.applyAs(floats, floatType, args...), nil
		}
		return b.applyAs(ints, intType, args...), nil
	}
}

// scaled returns the binding of a function that multiplies by a constant.
func scaled(factor float64) bindFunc {
	return func(b *binder, n *Node, args []*Value) (*Value, error) {
		return numeric(nil, eval.Multiply)(b, n, append(args, floatConstant(factor)))
	}
}

func (b *binder) negate(n *Node, x *Value) (*Value, error) {
	if x.typ.class == durationClass {
		return b.apply(eval.MultiplyInts, x.typ, x, intConstant(-1)), nil
	}
	return numeric(eval.MultiplyInts, eval.Multiply)(b, n, []*Value{x, intConstant(-1)})
}

// bitAnd gives int64, unless the result can be a uint64 beyond that.
func (b *binder) bitAnd(n *Node, x, y *Value) (*Value, error) {
	args, unsigned, small := []*Value{x, y}, false, false
	for i, v := range args {
		if !v.typ.isNumeric() || hasFloat(v) {
			hint := ""
			if !v.typ.isNumeric() || !n.Args()[i].IsLiteral() {
				hint = " (to join tests, write AND)"
			}
			return nil, n.ErrorAt(n.Args()[i], "& expects integers, but %s is of type %s%s", n.Args()[i].Brief(), v.typ.arrow, hint)
		}
		if v.typ.kind == vec.Uint64 {
			unsigned = true
			continue
		}
		c, isConstant := v.number()
		small = small || isConstant && c >= 0 || v.typ.kind == vec.Bool || valueset.NewDomain(v.typ.kind).IsUnsigned()
		args[i] = b.convert(v, intType)
	}
	if unsigned && !small {
		return b.apply(eval.BitAnd, uintType, args...), nil
	}
	return b.apply(eval.BitAnd, intType, args...), nil
}

func (b *binder) abs(n *Node, args []*Value) (*Value, error) {
	if x := args[0]; x.typ.class == durationClass {
		return b.apply(eval.AbsInt, x.typ, x), nil
	}
	return numeric(eval.AbsInt, eval.Abs)(b, n, args)
}

func (b *binder) pow(n *Node, args []*Value) (*Value, error) {
	if exponent, ok := args[1].number(); ok && exponent == 2 && args[1].typ.isNumeric() {
		return numeric(nil, eval.Square)(b, n, args[:1])
	}
	return numeric(nil, eval.Pow)(b, n, args)
}

func (b *binder) round(n *Node, args []*Value) (*Value, error) {
	switch {
	case len(args) == 1:
		return numeric(eval.Copy, eval.Round)(b, n, args)
	case hasFloat(args[1]):
		return nil, n.ErrorAt(n.Args()[1], "round expects a whole number of digits, found %s", n.Args()[1].Brief())
	}
	return numeric(eval.RoundInts, eval.RoundTo)(b, n, args)
}

func (b *binder) bin(n *Node, args []*Value) (*Value, error) {
	if args[0].typ.isTimed() {
		return nil, n.ErrorAt(n.Args()[0], "bin expects numbers, but %s: write time_bucket('6h', t)", args[0].holds())
	}
	if err := requirePositive(n, 1, args[1]); err != nil {
		return nil, err
	}
	if err := requireNumbers(n, args...); err != nil {
		return nil, err
	}
	if !hasFloat(args...) {
		return b.applyAs(eval.BinInts, intType, args...), nil
	}
	width := b.applyAs(eval.Positive, floatType, args[1])
	return b.apply(eval.Multiply, floatType, b.apply(eval.Floor, floatType, b.applyAs(eval.Divide, floatType, args[0], width)), width), nil
}

// requirePositive refuses a constant width, operand i of n, that gives no bins.
func requirePositive(n *Node, i int, width *Value) error {
	if w, ok := width.number(); ok && w <= 0 {
		return n.ErrorAt(n.Args()[i], "%s expects a width above zero, found %s", n.Text, n.Args()[i].Brief())
	}
	return nil
}

// distance spells out the haversine formula, so that each part of it is computed on the grid that it needs.
func (b *binder) distance(n *Node, args []*Value) (*Value, error) {
	const earthRadius, radian = 6371.0088, math.Pi / 180
	if err := requireNumbers(n, args...); err != nil {
		return nil, err
	}
	step := func(op *eval.Op, args ...*Value) *Value { return b.applyAs(op, floatType, args...) }
	times := func(v *Value, factor float64) *Value { return step(eval.Multiply, v, floatConstant(factor)) }
	haversine := func(from, to *Value) *Value {
		return step(eval.Square, step(eval.Sin, times(step(eval.Subtract, from, to), radian/2)))
	}
	cosines := step(eval.Multiply, step(eval.Cos, times(args[0], radian)), step(eval.Cos, times(args[2], radian)))
	h := step(eval.Add, haversine(args[0], args[2]), step(eval.Multiply, cosines, haversine(args[1], args[3])))
	return times(step(eval.Archaversine, h), earthRadius), nil
}
