package expr

import (
	"slices"

	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
)

// within tests for a value in one of the spans or, if not is set, in none. Null passes neither.
func (x *subject) within(not bool, spans ...valueset.Span) predicate {
	set := valueset.Of(spans...)
	if not {
		set = set.Others()
	}
	return newMembership(x, set)
}

// compareConstant also returns the place of the constant o, unless that is NULL.
func (b *binder) compareConstant(s *Node, x *subject, r syntax.Relation, o *Node) (predicate, valueset.Span, error) {
	if o.Form == syntax.Null {
		b.warnOfNull(x)
		return x.within(false), valueset.Span{}, nil
	}
	at, err := x.place(s, o)
	if err != nil {
		return nil, at, err
	}
	b.checkLongitude(x, o)
	if r == syntax.Less|syntax.Equal {
		b.checkBareDate(x, o, at)
	}
	spans := make([]valueset.Span, 0, 2)
	for i, span := range [...]valueset.Span{{Hi: at.Lo}, at, {Lo: at.Hi, Hi: valueset.End()}} {
		if r.Holds(i - 1) {
			spans = append(spans, span)
		}
	}
	return x.within(false, spans...), at, nil
}

func (b *binder) between(s *Node, x *subject, not bool) (predicate, error) {
	above, below := syntax.Greater|syntax.Equal, syntax.Less|syntax.Equal
	if not {
		above, below = syntax.Less, syntax.Greater
	}
	first, lo, err := b.compareConstant(s, x, above, s.Args()[1])
	if err != nil {
		return nil, err
	}
	second, hi, err := b.compareConstant(s, x, below, s.Args()[2])
	if err != nil {
		return nil, err
	}
	if s.Args()[2].Form != syntax.Null && (lo.Lo.Compare(hi.Lo) > 0 || lo.Hi.Compare(hi.Hi) > 0) {
		b.warnOfReversal(s, x)
	}
	return join(OpAnd.under(not), first, second), nil
}

func (b *binder) in(s *Node, x *subject, not bool) (predicate, error) {
	// A span is many times as large as its text, so a long list drops its repeats before it gets room for the rest.
	const trial = 1 << 16
	spans, unknown := make([]valueset.Span, 0, min(len(s.Args())-1, trial)), false
	for i, o := range s.Args()[1:] {
		if len(spans) == cap(spans) {
			if spans = valueset.Of(spans...).Spans; len(spans) > trial/2 {
				spans = slices.Grow(spans, len(s.Args())-1-i)
			}
		}
		if o.Form == syntax.Null {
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

func (b *binder) during(s *Node, x *subject, not bool) (predicate, error) {
	o := s.Args()[1]
	switch {
	case x.class != timeClass:
		return nil, s.ErrorAt(s.Args()[0], "during expects a time, but %s", x.holds())
	case o.Form == syntax.Null:
		b.warnOfNull(x)
		return x.within(false), nil
	case o.Form != syntax.String && o.Form != syntax.Date && o.Form != syntax.Timestamp && o.Form != syntax.Number:
		return nil, s.ErrorAt(o, "expected a year, month, day or hour such as '2020-07', found %s", o.Brief())
	}
	t, err := literal.ParseTime(o.Text)
	if err != nil {
		return nil, s.ErrorAt(o, "%s %v", o.Brief(), err)
	}
	start, end, err := t.Period(x.clock.Calendar)
	if err != nil {
		return nil, s.ErrorAt(o, "%s %v", o.Brief(), err)
	}
	period := valueset.Span{Lo: x.placeRat(x.ticks(start)).Lo, Hi: x.placeRat(x.ticks(end)).Lo}
	if !not {
		b.checkPeriod(x, o, period)
	}
	return x.within(not, period), nil
}
