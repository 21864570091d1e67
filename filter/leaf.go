package filter

import (
	"slices"

	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
)

// bindTest returns the tree that is true where the test s is true or, if not is set, where it is false.
func (b *binder) bindTest(s *syntax, not bool) (*Node, error) {
	if s.form == formCompare {
		return b.bindComparison(s, not)
	}
	if s.form == formBetween || s.form == formIn {
		if s.args[0].isConstant() && len(s.args) > 1 || slices.ContainsFunc(s.args[1:], func(o operand) bool { return !o.isConstant() }) {
			return b.bindSpelledOut(s, not)
		}
	}
	x, err := b.subject(s, s.args[0])
	if err != nil {
		return nil, err
	}
	var test predicate
	switch s.form {
	case formFlag:
		if x.class != boolClass {
			return nil, s.errorAt(s.args[0], "%s, not bools: expected a comparison, BETWEEN, IN, IS NULL or LIKE", x.holds())
		}
		test = x.within(not, x.domain.At(valueset.Key{N: 1}))
	case formIsNull:
		null := valueset.Set{Null: true}
		if not {
			null = valueset.Values()
		}
		test = newMembership(x, null)
	case formBetween:
		test, err = b.between(s, x, not)
	case formIn:
		test, err = b.in(s, x, not)
	case formLike:
		test, err = like(s, x, not)
	case formDuring:
		test, err = b.during(s, x, not)
	case formNearest:
		test, err = b.nearest(s, x, not)
	default:
		test, err = lonBetween(s, x, not)
	}
	if err != nil {
		return nil, err
	}
	return leaf(&Term{column: x.column, test: test}, s, not), nil
}

func leaf(t *Term, s *syntax, not bool) *Node {
	if t.source = s; not {
		t.source = connect(formNot, s)
	}
	return &Node{Op: OpTerm, Term: t}
}

// within tests for a value in one of the spans or, if not is set, in none. Null passes neither.
func (x *subject) within(not bool, spans ...valueset.Span) predicate {
	set := valueset.Of(spans...)
	if not {
		set = set.Others()
	}
	return newMembership(x, set)
}

// bindSpelledOut binds a BETWEEN or an IN that has columns among its bounds or values, as the comparisons that it stands for.
func (b *binder) bindSpelledOut(s *syntax, not bool) (*Node, error) {
	compare := func(r relation, o operand) *syntax { return newTest(formCompare, r, s.source, s.args[0], o) }
	if s.form == formBetween {
		return b.bindAll(OpAnd, []*syntax{compare(greater|equal, s.args[1]), compare(less|equal, s.args[2])}, not)
	}
	kids := make([]*syntax, len(s.args)-1)
	for i, o := range s.args[1:] {
		kids[i] = compare(equal, o)
	}
	return b.bindAll(OpOr, kids, not)
}

func (b *binder) bindComparison(s *syntax, not bool) (*Node, error) {
	left, right, r := s.args[0], s.args[1], s.relation
	if not {
		r = r.negated()
	}
	if left.isConstant() && !right.isConstant() {
		left, right, r = right, left, r.mirrored()
	}
	x, err := b.subject(s, left)
	if err != nil {
		return nil, err
	}
	if !right.isConstant() {
		y, err := b.subject(s, right)
		if err != nil {
			return nil, err
		}
		t, err := compareSubjects(x, y, r)
		if err != nil {
			return nil, s.errorAt(right, "%v", err)
		}
		return leaf(t, s, not), nil
	}
	test, at, err := b.compareConstant(s, x, r, right)
	if err != nil {
		return nil, err
	}
	if r == equal && right.kind != nullOperand {
		b.checkMatch(s, x, right, at)
	}
	return leaf(&Term{column: x.column, test: test}, s, not), nil
}

// compareConstant also returns the place of the constant o, unless that is NULL.
func (b *binder) compareConstant(s *syntax, x *subject, r relation, o operand) (predicate, valueset.Span, error) {
	if o.kind == nullOperand {
		b.warnOfNull(x)
		return x.within(false), valueset.Span{}, nil
	}
	at, err := x.place(s, o)
	if err != nil {
		return nil, at, err
	}
	b.checkLongitude(x, o)
	if r == less|equal {
		b.checkBareDate(x, o, at)
	}
	spans := make([]valueset.Span, 0, 2)
	for i, span := range [...]valueset.Span{{Hi: at.Lo}, at, {Lo: at.Hi, Hi: valueset.End()}} {
		if r.holds(i - 1) {
			spans = append(spans, span)
		}
	}
	return x.within(false, spans...), at, nil
}

func (b *binder) between(s *syntax, x *subject, not bool) (predicate, error) {
	above, below := greater|equal, less|equal
	if not {
		above, below = less, greater
	}
	first, lo, err := b.compareConstant(s, x, above, s.args[1])
	if err != nil {
		return nil, err
	}
	second, hi, err := b.compareConstant(s, x, below, s.args[2])
	if err != nil {
		return nil, err
	}
	if s.args[2].kind != nullOperand && (lo.Lo.Compare(hi.Lo) > 0 || lo.Hi.Compare(hi.Hi) > 0) {
		b.warnOfReversal(s, x)
	}
	return join(OpAnd.under(not), first, second), nil
}

func (b *binder) in(s *syntax, x *subject, not bool) (predicate, error) {
	// A span is many times as large as its text, so a long list drops its repeats before it gets room for the rest.
	const trial = 1 << 16
	spans, unknown := make([]valueset.Span, 0, min(len(s.args)-1, trial)), false
	for i, o := range s.args[1:] {
		if len(spans) == cap(spans) {
			if spans = valueset.Of(spans...).Spans; len(spans) > trial/2 {
				spans = slices.Grow(spans, len(s.args)-1-i)
			}
		}
		if o.kind == nullOperand {
			unknown = true
			continue
		}
		at, err := x.place(s, o)
		if err != nil {
			return nil, err
		}
		spans = append(spans, at)
		if b.checkLongitude(x, o); !not {
			b.checkMatch(s, x, o, at)
		}
	}
	if unknown {
		b.warnOfNull(x)
	}
	if unknown && not { // x != NULL is never true
		return x.within(false), nil
	}
	return x.within(not, spans...), nil
}

func (b *binder) during(s *syntax, x *subject, not bool) (predicate, error) {
	o := s.args[1]
	switch {
	case x.class != timeClass:
		return nil, s.errorAt(s.args[0], "during expects a time, but %s", x.holds())
	case o.kind == nullOperand:
		b.warnOfNull(x)
		return x.within(false), nil
	case o.kind != stringOperand && o.kind != dateOperand && o.kind != timestampOperand && o.kind != numberOperand:
		return nil, s.errorAt(o, "expected a year, month, day or hour such as '2020-07', found %s", o.brief())
	}
	t, err := literal.ParseTime(o.text)
	if err != nil {
		return nil, s.errorAt(o, "%s %v", o.brief(), err)
	}
	start, end, err := t.Period(x.clock.Calendar)
	if err != nil {
		return nil, s.errorAt(o, "%s %v", o.brief(), err)
	}
	period := valueset.Span{Lo: x.placeRat(x.ticks(start)).Lo, Hi: x.placeRat(x.ticks(end)).Lo}
	if !not {
		b.checkPeriod(x, o, period)
	}
	return x.within(not, period), nil
}
