package expr

import (
	"math/big"
	"slices"

	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A candidate is a value on an axis, with the target that it is measured from:
// on a longitude, the number asked for, moved by whole turns.
type candidate struct {
	key              valueset.Key
	target, distance *big.Rat
}

func (b *binder) nearest(s *Node, x *subject, not bool) (predicate, error) {
	switch {
	case x.axis == nil:
		hint := ""
		if x.isLongitude() || IsNorthUnits(x.column.Units) {
			hint = "; Query.Points finds the nearest cell of such a grid, and distance() those around a place"
		}
		return nil, s.ErrorAt(s.Args()[0], "nearest expects a dimension, but %s is not one%s", x.name, hint)
	case x.class != numberClass && x.class != timeClass && x.class != durationClass:
		return nil, s.ErrorAt(s.Args()[0], "nearest expects numbers, times or durations, but %s", x.holds())
	case slices.ContainsFunc(s.Args(), func(o *Node) bool { return o.Form == syntax.Null }):
		b.warnOfNull(x)
		return x.within(false), nil
	}
	target, err := x.amount(s, s.Args()[1], x.class)
	if err != nil {
		return nil, err
	}
	tolerance, err := x.tolerance(s)
	if err != nil {
		return nil, err
	}
	targets, ok := x.inEachTurn(target)
	if !ok {
		return nil, s.ErrorAt(s.Args()[0], "%s %v", x.name, errTurns)
	}
	best, ok := x.nearestTo(targets...)
	if !ok {
		return x.within(not), nil
	}
	if tolerance == nil {
		b.checkFarNearest(s, x, best)
	} else if !x.withinTolerance(best, tolerance) {
		if !not {
			b.warn(codeNoMatch, "no value of %s is within %s of %s; the nearest is %s", x.name, s.Args()[2].Brief(), s.Args()[1].Brief(), x.format(best.key))
		}
		return x.within(not), nil
	}
	return x.within(not, x.domain.At(best.key)), nil
}

// tolerance returns the third argument of nearest, or nil if it sets no limit.
func (x *subject) tolerance(s *Node) (*big.Rat, error) {
	if len(s.Args()) < 3 {
		return nil, nil
	}
	o, want := s.Args()[2], durationClass
	if x.class == numberClass {
		want = numberClass
	}
	if o.Form == syntax.Number && o.Text == literal.Infinity {
		return nil, nil
	}
	tolerance, err := x.amount(s, o, want)
	if err == nil && tolerance.Sign() < 0 {
		return nil, s.ErrorAt(o, "expected a tolerance that is not negative, found %s", o.Brief())
	}
	return tolerance, err
}

// nearestTo returns the finite value on the axis that is closest to any of the targets.
func (x *subject) nearestTo(targets ...*big.Rat) (best candidate, ok bool) {
	for _, target := range targets {
		at := x.placeRat(target)
		for _, k := range x.around(at.Lo) {
			c := candidate{k, target, x.rat(k)}
			c.distance.Abs(c.distance.Sub(c.distance, target))
			if k == at.Lo && !at.IsEmpty() {
				c.distance.SetInt64(0) // the target stands for this value
			}
			if !ok || x.isCloser(c, best) {
				best, ok = c, true
			}
		}
	}
	return best, ok
}

// isCloser reports whether a is closer than b, or as close and larger.
func (x *subject) isCloser(a, b candidate) bool {
	closer := a.distance.Cmp(b.distance)
	switch larger := a.key.Compare(b.key); {
	case larger == 0:
		return closer < 0
	case larger < 0:
		return !x.isCloser(b, a)
	case closer <= 0 || !x.domain.IsFloat() || b.distance.Sign() == 0:
		return closer <= 0
	}
	// 0.15 is halfway from 0.1 to 0.2, though not as floats: it is a tie if the target stands for the middle.
	shift := new(big.Rat).Sub(a.distance, b.distance)
	if shift.Quo(shift, big.NewRat(2, 1)); x.rat(a.key).Cmp(a.target) < 0 {
		shift.Neg(shift)
	}
	middle, _ := shift.Add(shift, a.target).Float64()
	n := literal.FromRat(a.target)
	v := n.Float(8 * x.domain.Kind.Width())
	return isFinite(v) && (x.domain.Kind == vec.Float32 && float32(middle) == float32(v) || x.standsFor(n, v, middle, a.key))
}

// withinTolerance reports whether c lies between its target less and plus the tolerance, taken as any other bounds are.
func (x *subject) withinTolerance(c candidate, tolerance *big.Rat) bool {
	lo, hi := x.placeRat(new(big.Rat).Sub(c.target, tolerance)), x.placeRat(new(big.Rat).Add(c.target, tolerance))
	return c.distance.Sign() == 0 || lo.Lo.Compare(c.key) <= 0 && c.key.Compare(hi.Hi) < 0
}
