package expr

import (
	"slices"

	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/valueset"
)

// isTest reports whether s is a comparison or another single test.
func isTest(s *Node) bool {
	if s.Form == syntax.Call {
		return functions[s.Text].test != nil || functions[s.Text].rewrite != nil
	}
	return syntax.Compare <= s.Form && s.Form <= syntax.Like
}

// bindTest returns the tree that is true where the test s is true or, if not is set, where it is false.
func (b *binder) bindTest(s *Node, not bool) (*Condition, error) {
	folded, simpler, err := b.prepare(s)
	switch {
	case err != nil:
		return nil, err
	case simpler != nil && s.Form == syntax.Call && simpler.Form == syntax.Compare:
		folded = simpler // one term, which keeps the text that was typed
	case simpler != nil:
		return b.bind(simpler, not)
	}
	t, err := b.term(folded, not)
	if err != nil {
		return nil, err
	}
	return b.leaf(t, s, not)
}

// prepare returns the test s with its constants folded, and the simpler tests that it stands for, if it has such.
func (b *binder) prepare(s *Node) (folded, simpler *Node, err error) {
	if folded, err = b.foldArgs(s); err != nil {
		return nil, nil, err
	}
	args := folded.Args()
	compare := func(r syntax.Relation, o *Node) *Node { return s.Derive(syntax.Compare, r, "", args[0], o) }
	switch {
	case s.Form == syntax.Call && functions[s.Text].rewrite != nil:
		simpler, err = functions[s.Text].rewrite(b, folded)
	case !slices.ContainsFunc(args[1:], func(o *Node) bool { return !o.IsLiteral() }):
		if s.Args()[0].IsDigits() && len(args) > 1 && args[0].Text != args[1].Text {
			b.warn(codeConstantTest, "%s has the same answer for every row; if %s is a column's name, put it in double quotes", s.Brief(), args[0].Brief())
		}
	case s.Form == syntax.Between:
		simpler = s.Derive(syntax.And, 0, "", compare(syntax.Greater|syntax.Equal, args[1]), compare(syntax.Less|syntax.Equal, args[2]))
	case s.Form == syntax.In:
		equalities := make([]*Node, len(args)-1)
		for i, o := range args[1:] {
			equalities[i] = compare(syntax.Equal, o)
		}
		simpler = syntax.Connect(syntax.Or, equalities...)
	}
	return folded, simpler, err
}

// bindFlag binds a value that stands where a test is expected.
func (b *binder) bindFlag(s *Node, not bool) (*Condition, error) {
	x, err := b.subject(s)
	switch {
	case err != nil:
		return nil, err
	case x.class != boolClass && x.class != nullClass:
		return nil, notBools(s, x.holds())
	}
	return b.leaf(&Term{column: x.column, test: x.within(not, x.domain.At(valueset.Key{N: 1}))}, s, not)
}

func notBools(s *Node, holds string) error {
	if s.Form == syntax.Arithmetic && s.Text == "&" {
		return s.Errorf("%s, not bools: compare it with a number, or join tests with AND", holds)
	}
	return s.Errorf("%s, not bools: expected a comparison, BETWEEN, IN, IS NULL or LIKE", holds)
}

// term binds a test whose constants are folded, and which stands for no simpler ones.
func (b *binder) term(s *Node, not bool) (*Term, error) {
	if s.Form == syntax.Compare {
		return b.bindComparison(s, not)
	}
	x, err := b.subject(s.Args()[0])
	if err != nil {
		return nil, err
	}
	t := &Term{column: x.column}
	switch {
	case s.Form == syntax.IsNull && not:
		t.test = newMembership(x, valueset.Values())
	case s.Form == syntax.IsNull:
		t.test = newMembership(x, valueset.Set{Null: true})
	case s.Form == syntax.In && len(s.Args()) == 1:
		t.test = x.within(not)
	case x.class == nullClass:
		t.test = x.within(false)
	case s.Form == syntax.Between:
		t.test, err = b.between(s, x, not)
	case s.Form == syntax.In:
		t.test, err = b.in(s, x, not)
	case s.Form == syntax.Like:
		t.test, err = like(s, x, not)
	default:
		t.test, err = functions[s.Text].test(b, s, x, not)
	}
	return t, err
}

// leaf returns the condition for a term that was typed as s: TRUE or FALSE if it tests only constants.
func (b *binder) leaf(t *Term, s *Node, not bool) (*Condition, error) {
	if t.source = s; not {
		t.source = syntax.Connect(syntax.Not, s)
	}
	tested := t.column.value
	if tested.isOverflow() || t.pair != nil && t.pair.right.column.value.isOverflow() {
		return nil, overflowIn(s)
	}
	value, ok := tested.Constant()
	if !ok {
		return &Condition{Op: OpTerm, Term: t}, nil
	}
	passes := []byte{0}
	t.test.test(passes, value, false)
	return &Condition{Op: OpOr.under(passes[0]&1 != 0)}, nil
}

func (b *binder) bindComparison(s *Node, not bool) (*Term, error) {
	left, right, r := s.Args()[0], s.Args()[1], s.Relation
	if not {
		r = r.Negated()
	}
	if left.IsLiteral() && !right.IsLiteral() || left.Form == syntax.String && syntax.Timestamp <= right.Form && right.Form <= syntax.Interval {
		left, right, r = right, left, r.Mirrored()
	}
	if !right.IsLiteral() {
		return b.bindPair(s, left, right, r)
	}
	x, err := b.subject(left)
	switch {
	case err != nil:
		return nil, err
	case x.class == nullClass:
		return &Term{column: x.column, test: x.within(false)}, nil
	}
	test, at, err := b.compareConstant(s, x, r, right)
	if err != nil {
		return nil, err
	}
	if r == syntax.Equal && right.Form != syntax.Null {
		b.checkMatch(s, x, right, at)
	}
	return &Term{column: x.column, test: test}, nil
}

// bindPair binds a comparison of two values that are not constant.
func (b *binder) bindPair(s, left, right *Node, r syntax.Relation) (*Term, error) {
	x, err := b.subject(left)
	if err != nil {
		return nil, err
	}
	y, err := b.subject(right)
	if err != nil {
		return nil, err
	}
	if x.unit() > 0 && y.class == durationClass {
		x = b.subjectOf(b.inUnit(x.column.value, x.unit()))
	} else if y.unit() > 0 && x.class == durationClass {
		y = b.subjectOf(b.inUnit(y.column.value, y.unit()))
	}
	t, err := compareSubjects(x, y, r)
	if err != nil {
		return nil, s.ErrorAt(right, "%v", err)
	}
	return t, nil
}
