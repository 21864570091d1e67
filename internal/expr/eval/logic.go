package eval

import (
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
)

// Not negates bools.
var Not = &Op{
	Name: "not",
	run: func(dst *block, args []*block) {
		yes, no := args[0].truth()
		dst.setTruth(&no, &yes)
	},
	bound: func(_ vec.Kind, args []Interval) Interval {
		yes, no := args[0].truth()
		return boolRange(no, yes, false)
	},
}

// And and Or follow SQL's three-valued logic. An operand that decides a row hides an overflow of the other.
var (
	And = connective("and", false)
	Or  = connective("or", true)
)

// connective returns the step whose result is decisive if one operand is.
func connective(name string, decisive bool) *Op {
	return &Op{
		Name:       name,
		Optional:   0b11,
		takesNulls: true,
		run: func(dst *block, args []*block) {
			a, b := args[0], args[1]
			aOpen, aDecides := a.truth()
			bOpen, bDecides := b.truth()
			if decisive {
				aOpen, aDecides, bOpen, bDecides = aDecides, aOpen, bDecides, bOpen
			}
			var decided mask
			for i := range decided {
				decided[i] = aDecides[i]&^a.overflow[i] | bDecides[i]&^b.overflow[i]
				dst.overflow[i] = (a.overflow[i] | b.overflow[i]) &^ decided[i]
			}
			if aOpen.and(&bOpen); decisive {
				dst.setTruth(&decided, &aOpen)
			} else {
				dst.setTruth(&aOpen, &decided)
			}
		},
		bound: func(_ vec.Kind, args []Interval) Interval {
			a, b := args[0], args[1]
			aYes, aNo := a.truth()
			bYes, bNo := b.truth()
			result := boolRange(aYes && bYes, aNo || bNo, a.Null || b.Null)
			if decisive {
				result = boolRange(aYes || bYes, aNo && bNo, a.Null || b.Null)
			}
			result.Overflow = a.Overflow || b.Overflow
			return result
		},
	}
}

// A Predicate is true or not for each row of one or two operands. A single operand is given twice.
type Predicate interface {
	// Match sets a bit for each row for which it is true. The spare bits are arbitrary.
	Match(dst []byte, a, b *vec.Vector)
	// Verdict says for how many rows it is true, of any that lie in the intervals.
	Verdict(a, b Interval) verdict.Verdict
}

// Test returns the step that is true where yes is, false where no is, and
// otherwise null. If total is set, that is so only where an operand is null.
func Test(name string, yes, no Predicate, total bool) *Op {
	return &Op{
		Name:       name,
		takesNulls: true,
		run:        func(dst *block, args []*block) { runTest(yes, no, dst, args[0], args[len(args)-1]) },
		bound: binaryBound(func(a, b Interval) Interval {
			isTrue, isFalse := yes.Verdict(a, b), no.Verdict(a, b)
			null := max(isTrue, isFalse) != verdict.All && (!total || a.Null || b.Null)
			result := boolRange(isTrue != verdict.None, isFalse != verdict.None, null)
			result.Overflow = a.Overflow || b.Overflow
			return result
		}),
	}
}

func runTest(yes, no Predicate, dst, a, b *block) {
	if dst.overflow = a.overflow; b != a {
		dst.overflow.or(&b.overflow)
	}
	if dst.rows > 1 && (a.constant || b.constant) {
		dst.setTruth(&mask{}, &mask{}) // the only constant that is not folded into its test is an overflow
		return
	}
	x, y := a.vector(), b.vector()
	yes.Match(dst.scratch.bytes(dst.rows), x, y)
	no.Match(dst.valid.bytes(dst.rows), x, y)
	dst.setTruth(&dst.scratch, &dst.valid)
}
