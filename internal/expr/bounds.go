package expr

import (
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
)

// Bounds say what some rows of an [Input] hold, in key form.
type Bounds struct {
	// Least and Greatest enclose the values. They are Null if no row has one.
	Least, Greatest vec.Key
	// HasNull says that a row may be null or NaN.
	HasNull bool
}

// Judge says for how many of some rows the term is true, from the bounds of what it
// reads. bounds returns false for an input of which nothing is known. The verdict
// is Some unless it is certain, and also where a row could overflow.
func (t *Term) Judge(bounds func(Input) (Bounds, bool)) verdict.Verdict {
	return t.judge(func(leaf *Value) eval.Interval {
		if b, ok := bounds(*leaf.input); ok && leaf.typ.class != unorderedClass {
			return eval.Known(leaf.typ.kind, b.Least, b.Greatest, b.HasNull)
		}
		return eval.Unknown(leaf.typ.kind)
	})
}

func (t *Term) judge(leaf func(*Value) eval.Interval) verdict.Verdict {
	var operands [2]eval.Interval
	for i, v := range t.operands {
		if v.input != nil {
			operands[i] = leaf(v)
			continue
		}
		p := t.programs()[i]
		if operands[i] = p.steps.Bound(func(j int) eval.Interval { return leaf(p.inputs[j]) }); operands[i].Overflow {
			return verdict.Some
		}
	}
	return t.verdict(operands[0], operands[1])
}

// verdict judges the term by the intervals of its operands.
func (t *Term) verdict(a, b eval.Interval) verdict.Verdict {
	if t.pair != nil {
		return t.pair.verdict(a, b)
	}
	return verdictOf(t.test, a)
}

func verdictFor(mayPass, mayFail bool) verdict.Verdict {
	switch {
	case !mayPass:
		return verdict.None
	case !mayFail:
		return verdict.All
	}
	return verdict.Some
}

func verdictOf(p predicate, in eval.Interval) verdict.Verdict {
	switch p := p.(type) {
	case *membership:
		some, all := false, true
		if in = p.subject.bounds(in); !in.Empty {
			some, all = p.set.Overlap(in.Span())
		}
		return verdictFor(some || in.Null && p.set.Null, !all || in.Null && !p.set.Null)
	case *comparison:
		return p.verdict(in, in)
	case *junction:
		result := verdictOf(p.members[0], in)
		for _, m := range p.members[1:] {
			if p.op == OpAnd {
				result = min(result, verdictOf(m, in))
			} else {
				result = max(result, verdictOf(m, in))
			}
		}
		return result
	}
	return verdictFor(!in.Empty, true)
}

// bounds returns the interval of x, given that of its operand.
func (x *subject) bounds(operand eval.Interval) eval.Interval {
	if x.kind == ofPart {
		return eval.PartBounds(x.clock, x.part, operand)
	}
	return operand
}

func (c *comparison) verdict(a, b eval.Interval) verdict.Verdict {
	if a, b = c.left.bounds(a), c.right.bounds(b); a.Empty || b.Empty {
		return verdict.None
	}
	var outcomes syntax.Relation
	for order, last := c.order(a.Lo, b.Hi), c.order(a.Hi, b.Lo); order <= last; order++ {
		outcomes |= 1 << (order + 1)
	}
	return verdictFor(outcomes&c.relation != 0, outcomes&^c.relation != 0 || a.Null || b.Null)
}

// order compares a value of the left subject with one of the right.
func (c *comparison) order(left, right valueset.Key) int {
	x, y := c.left, c.right
	switch timed := x.class == timeClass || x.class == durationClass; {
	case x.domain.Kind == vec.Text:
		return left.Compare(right)
	case timed && x.clock.PerSecond <= y.clock.PerSecond:
		return orderScaled(x.domain.Int(left), y.domain.Int(right), y.clock.PerSecond/x.clock.PerSecond)
	case timed:
		return -orderScaled(y.domain.Int(right), x.domain.Int(left), x.clock.PerSecond/y.clock.PerSecond)
	}
	return exact.Compare(x.number(left), y.number(right))
}

func (x *subject) number(k valueset.Key) exact.Number {
	switch {
	case x.domain.IsFloat():
		return exact.Float(x.domain.Float(k))
	case x.domain.IsUnsigned():
		return exact.Uint(k.N)
	}
	return exact.Int(x.domain.Int(k))
}
