package expr

import (
	"slices"

	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
)

// truth binds a node that must give bools.
func (b *binder) truth(n *Node) (*Value, error) {
	v, err := b.value(n)
	switch {
	case err != nil:
		return nil, err
	case v.typ.class != boolClass && v.typ.class != nullClass:
		return nil, notBools(n, n.Brief()+" holds "+classes[v.typ.class].holds)
	}
	return b.convert(v, boolType), nil
}

// connective binds NOT, AND or OR as a value.
func (b *binder) connective(n *Node) (*Value, error) {
	op, members := eval.Not, n.Args()
	if n.Form != syntax.Not {
		op, members = [...]*eval.Op{syntax.And: eval.And, syntax.Or: eval.Or}[n.Form], n.Members()
	}
	var result *Value
	for _, m := range members {
		v, err := b.truth(m)
		switch {
		case err != nil:
			return nil, err
		case op == eval.Not:
			result = b.apply(op, boolType, v)
		case result == nil:
			result = v
		default:
			result = b.apply(op, boolType, result, v)
		}
	}
	return result, nil
}

// testValue binds a single test as a value: true where its term is, false where that of its negation is, and otherwise null.
func (b *binder) testValue(s *Node) (*Value, error) {
	folded, simpler, err := b.prepare(s)
	switch {
	case err != nil:
		return nil, err
	case simpler != nil:
		return b.compute(simpler)
	}
	var terms [2]*Term
	description := []byte("test ")
	quiet := b.quiet
	defer func() { b.quiet = quiet }()
	for i := range terms {
		b.quiet = quiet || i == 1
		t, err := b.term(folded, i == 1)
		switch {
		case err != nil:
			return nil, err
		case t.pair != nil:
			description = describe(description, t.pair)
		default:
			description = describe(description, t.test)
		}
		if t.pair == nil && usesPositions(t.test) {
			if err := t.resolve(); err != nil {
				return nil, s.Errorf("%w", err)
			}
		}
		t.setOperands()
		terms[i] = t
	}
	total := !slices.ContainsFunc(folded.Args(), func(o *Node) bool { return o.Form == syntax.Null })
	op := eval.Test(digest(boolType, description), termPredicate{terms[0]}, termPredicate{terms[1]}, total)
	return b.apply(op, boolType, terms[0].operands...), nil
}

// A termPredicate is a term as package eval takes it.
type termPredicate struct{ term *Term }

func (p termPredicate) Match(dst []byte, a, b *vec.Vector) { p.term.match(dst, *a, *b, false) }

func (p termPredicate) Verdict(a, b eval.Interval) verdict.Verdict { return p.term.verdict(a, b) }

// cases binds CASE.
func (b *binder) cases(n *Node) (*Value, error) {
	var tests []*Value
	var resultNodes []*Node
	for i, arg := range n.Args() {
		if i%2 == 1 || i == len(n.Args())-1 {
			resultNodes = append(resultNodes, arg)
			continue
		}
		test, err := b.truth(arg)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	results, err := b.values(resultNodes)
	if err != nil {
		return nil, err
	}
	t, err := b.commonType(n, results)
	if err != nil {
		return nil, err
	}
	v := newConstant(t, eval.Null(t.kind))
	if len(results) > len(tests) {
		v = b.convert(results[len(tests)], t)
	}
	for i, test := range slices.Backward(tests) {
		v = b.apply(eval.If, t, v, test, b.convert(results[i], t))
	}
	return v, nil
}

// choice returns the binding of a function that picks one of its arguments, by a step that takes two.
func choice(op *eval.Op) bindFunc {
	return func(b *binder, n *Node, args []*Value) (*Value, error) {
		t, err := b.commonType(n, args)
		switch {
		case err != nil:
			return nil, err
		case t.class == unorderedClass:
			return nil, n.Errorf("%s does not take values of type %s", n.Text, t.arrow)
		}
		v := b.convert(args[0], t)
		for _, next := range args[1:] {
			v = b.apply(op, t, v, b.convert(next, t))
		}
		switch {
		case t.kind.IsFloat():
			return b.apply(eval.Multiply, t, v, floatConstant(1)), nil // an infinite result is null
		case len(args) == 1:
			return b.apply(eval.Copy, t, v), nil
		}
		return v, nil
	}
}
