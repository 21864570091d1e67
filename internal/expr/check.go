package expr

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// BindValue ties an expression to columns and checks its types. An error is an [*Error], which
// wraps any error of Scope.Column; or an error of Scope.Replace as it is; or, if the whole
// expression or a whole side of a term is a constant that overflows, an error that wraps [agg.ErrOverflow].
func BindValue(n *Node, scope Scope) (*Value, []Warning, error) {
	b, err := newBinder(n, scope)
	if err != nil {
		return nil, nil, err
	}
	v, err := b.value(n)
	switch {
	case err != nil:
		return nil, nil, err
	case v.isOverflow():
		return nil, nil, overflowIn(n)
	}
	return v, b.warnings, nil
}

// value binds n.
func (b *binder) value(n *Node) (*Value, error) {
	if v, err := b.replacement(n); v != nil || err != nil {
		return v, err
	}
	outer := b.current
	b.current = n
	v, err := b.compute(n)
	if b.current = outer; err != nil {
		return nil, err
	}
	if v.node == nil {
		v.node = n
	}
	return v, b.checkLimits(n)
}

func (b *binder) checkLimits(n *Node) error {
	if b.steps <= maxSteps && b.inputs <= maxInputs {
		return nil
	}
	e := n.Errorf("too large: the limits are %d operations, and %d columns and shifts of them in one value", maxSteps, maxInputs)
	e.Err = syntax.ErrTooLarge
	return e
}

func (b *binder) compute(n *Node) (*Value, error) {
	switch {
	case n.IsLiteral():
		return b.literal(n)
	case n.Form == syntax.Column:
		c, err := b.column(n)
		if err != nil {
			return nil, err
		}
		return b.shifted(c.value), nil
	case n.Form == syntax.Aggregate:
		return nil, n.Errorf("%s is an aggregate, which cannot stand in a filter of rows or inside another aggregate; "+
			"Query.Having tests groups, and a result that is stored with Dataset.Save can be queried again", n.Text)
	case n.Form == syntax.Arithmetic:
		return b.chain(n)
	case n.Form == syntax.Case:
		return b.cases(n)
	case n.Form >= syntax.Not:
		return b.connective(n)
	case isTest(n):
		return b.testValue(n)
	case n.Form == syntax.Call && functions[n.Text].signature.Dimension > 0:
		return functions[n.Text].bind(b, n, nil)
	}
	args, err := b.values(n.Args())
	switch {
	case err != nil:
		return nil, err
	case n.Form == syntax.Negate:
		return b.negate(n, args[0])
	}
	return functions[n.Text].bind(b, n, args)
}

// values binds nodes. Those with columns go first, as they say in which calendar the others are read.
func (b *binder) values(nodes []*Node) (_ []*Value, err error) {
	values := make([]*Value, len(nodes))
	for _, hasColumn := range [...]bool{true, false} {
		for i, n := range nodes {
			if n.HasColumn() != hasColumn {
				continue
			}
			if values[i], err = b.value(n); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// chain binds a + b - c and its like from the left, without recursion.
func (b *binder) chain(n *Node) (*Value, error) {
	links := n.Chain()
	var left *Value
	for i := 1; i < len(links) && left == nil; i++ {
		var err error
		if left, err = b.replacement(links[i]); err != nil {
			return nil, err
		} else if left != nil {
			links = links[:i]
		}
	}
	for _, link := range slices.Backward(links) {
		nodes := link.Args()
		if left != nil {
			nodes = nodes[1:]
		}
		args, err := b.values(nodes)
		if err != nil {
			return nil, err
		}
		b.current = link
		if left, err = b.arithmetic(link, cmp.Or(left, args[0]), args[len(args)-1]); err != nil {
			return nil, err
		}
	}
	return left, nil
}

// literal binds a constant as it was typed. An integer is the first of int64, uint64 and float64 that holds it.
func (b *binder) literal(n *Node) (*Value, error) {
	switch n.Form {
	case syntax.Null:
		return newConstant(nullType, eval.Null(vec.Int64)), nil
	case syntax.Bool:
		return newConstant(boolType, eval.Number(vec.Bool, match.Bit(n.Text == "TRUE"))), nil
	case syntax.String:
		return newConstant(textType, eval.Text(n.Text)), nil
	case syntax.Bytes:
		return newConstant(binaryType, eval.Text(n.Text)), nil
	case syntax.Interval:
		return timedLiteral(n, n, durationClass, 0)
	case syntax.Timestamp, syntax.Date:
		return timedLiteral(n, n, timeClass, b.calendar)
	}
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return intConstant(i), nil
	}
	if u, err := strconv.ParseUint(n.Text, 10, 64); err == nil {
		return newConstant(uintType, eval.Number(vec.Uint64, u)), nil
	}
	number := literal.ParseNumber(n.Text)
	return floatConstant(math.Copysign(number.Float(64), 0.5-float64(match.Bit(n.Text[0] == '-')))), nil
}

// literalOf returns a literal that stands in for n, whose value is the constant v.
func literalOf(n *Node, v *Value) *Node {
	c, d := &v.constant.Value, valueset.NewDomain(v.typ.kind)
	if !c.Kind.IsOrdered() || c.IsNull(0) {
		return n.Derive(syntax.Null, 0, "NULL")
	}
	switch key := d.KeyOf(c.Key(0)); v.typ.class {
	case timeClass:
		return n.Derive(syntax.Timestamp, 0, v.typ.clock.Format(d.Int(key)))
	case durationClass:
		return n.Derive(syntax.Interval, 0, literal.FormatDuration(d.Int(key), v.typ.clock.PerSecond))
	default:
		typed, _ := syntax.Literal(d.Value(key))
		return n.Derive(typed.Form, 0, typed.Text)
	}
}

// requireNumbers returns an error unless arithmetic takes all the operands of n.
func requireNumbers(n *Node, args ...*Value) error {
	for i, v := range args {
		if !v.typ.isNumeric() {
			return wrongType(n, i, v, "numbers")
		}
	}
	return nil
}

// wrongType returns the error for operand i of n, whose value is v.
func wrongType(n *Node, i int, v *Value, want string) error {
	hint, operand := "", n.Args()[i]
	if operand.Form == syntax.String && want == "numbers" {
		hint = "; if that is a column's name, put it in double quotes"
	}
	return n.ErrorAt(operand, "%s expects %s, but %s holds %s%s", cmp.Or(n.Text, "-"), want, operand.Brief(), classes[v.typ.class].holds, hint)
}

func hasFloat(args ...*Value) bool {
	return slices.ContainsFunc(args, func(v *Value) bool { return v.typ.kind.IsFloat() })
}
