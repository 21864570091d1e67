package eval

import (
	"math"
	"slices"

	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// An Interval holds every value that some rows have, and perhaps more.
type Interval struct {
	Domain valueset.Domain
	// Lo and Hi are both included. For text, Hi may be [valueset.End].
	Lo, Hi valueset.Key
	// Empty says that no row has a value. Lo and Hi then mean nothing.
	Empty bool
	// Null and Overflow say that a row may be null, and that it may overflow.
	Null, Overflow bool
}

// Unknown returns the interval of every value of a kind, and null.
func Unknown(kind vec.Kind) Interval {
	in := Interval{Domain: valueset.NewDomain(kind), Hi: valueset.End(), Null: true}
	if kind != vec.Text {
		in.Hi = in.Domain.Prev(in.Hi)
	}
	return in
}

// Known returns the interval from least to greatest, which are null if there is no value.
func Known(kind vec.Kind, least, greatest vec.Key, null bool) Interval {
	if least.Null || greatest.Null {
		return nothing(kind)
	}
	d := valueset.NewDomain(kind)
	return Interval{Domain: d, Lo: d.KeyOf(least), Hi: d.KeyOf(greatest), Null: null}
}

func nothing(kind vec.Kind) Interval {
	return Interval{Domain: valueset.NewDomain(kind), Empty: true, Null: true}
}

// Span returns the values of an interval that is not empty.
func (in Interval) Span() valueset.Span {
	if in.Hi == valueset.End() {
		return valueset.Span{Lo: in.Lo, Hi: in.Hi}
	}
	return valueset.Span{Lo: in.Lo, Hi: in.Domain.Next(in.Hi)}
}

func (in Interval) ints() (lo, hi int64)     { return in.Domain.Int(in.Lo), in.Domain.Int(in.Hi) }
func (in Interval) floats() (lo, hi float64) { return in.Domain.Float(in.Lo), in.Domain.Float(in.Hi) }

func intRange(lo, hi int64) Interval {
	d := valueset.NewDomain(vec.Int64)
	return Interval{Domain: d, Lo: d.IntKey(lo), Hi: d.IntKey(hi)}
}

// overflowing is the result of an integer step that may overflow.
func overflowing() Interval {
	in := Unknown(vec.Int64)
	in.Overflow = true
	return in
}

// floatRange returns the finite numbers from lo to hi. It has null if an end is not finite, as such results are.
func floatRange(lo, hi float64) Interval {
	if math.IsNaN(lo) || math.IsNaN(hi) {
		lo, hi = math.Inf(-1), math.Inf(1)
	}
	const most = math.MaxFloat64
	d := valueset.NewDomain(vec.Float64)
	return Interval{Domain: d, Lo: d.FloatKey(min(max(lo, -most), most)), Hi: d.FloatKey(max(min(hi, most), -most)), Null: lo < -most || hi > most}
}

// anyFloat is the result of a step on floats of which nothing is known.
func anyFloat() Interval { return floatRange(math.Inf(-1), math.Inf(1)) }

// looseRange is floatRange with room for the errors of a function that is not correctly rounded, and so not quite monotone.
func looseRange(lo, hi float64) Interval {
	const relative, absolute = 1e-9, 1e-14
	lo, hi = min(lo, math.MaxFloat64), max(hi, -math.MaxFloat64)
	return floatRange(lo-(relative*math.Abs(lo)+absolute), hi+(relative*math.Abs(hi)+absolute))
}

func (in Interval) orNull(null bool) Interval {
	in.Null = in.Null || null
	return in
}

// union returns the values of both intervals. It leaves Null and Overflow as they are in the first.
func (in Interval) union(other Interval) Interval {
	if other.Empty {
		return in
	}
	if in.Empty || other.Lo.Compare(in.Lo) < 0 {
		in.Lo = other.Lo
	}
	if in.Empty || other.Hi.Compare(in.Hi) > 0 {
		in.Hi = other.Hi
	}
	in.Empty = false
	return in
}

// boolRange returns the interval of bools that may be true, false and null as given.
func boolRange(yes, no, null bool) Interval {
	return Interval{Domain: valueset.NewDomain(vec.Bool), Lo: valueset.Key{N: uint64(bit(!no))}, Hi: valueset.Key{N: uint64(bit(yes))}, Empty: !yes && !no, Null: null}
}

// truth reports whether an interval of bools may be true, and whether it may be false.
func (in Interval) truth() (yes, no bool) {
	return !in.Empty && in.Hi.N == 1, !in.Empty && in.Lo.N == 0
}

func (op *Op) applyBounds(kind vec.Kind, args []Interval) Interval {
	if op.takesNulls {
		return op.bound(kind, args)
	}
	result := nothing(kind)
	if !slices.ContainsFunc(args, func(a Interval) bool { return a.Empty }) {
		result = op.bound(kind, args)
	}
	for _, a := range args {
		result.Null, result.Overflow = result.Null || a.Null, result.Overflow || a.Overflow
	}
	return result
}

// Bound returns an interval that holds every result of rows whose inputs, counted from 0, lie in the given intervals.
func (p *Program) Bound(input func(i int) Interval) Interval {
	all := make([]Interval, p.blocks+mostOperands)
	args, inputs := all[p.blocks:], 0
	for i, s := range p.steps {
		switch result := &all[p.slots[i]]; {
		case s.Constant != nil && s.Kind.IsOrdered():
			key := s.Constant.Value.Key(0)
			*result = Known(s.Kind, key, key, false)
			result.Overflow = s.Constant.Overflowed
		case s.Constant != nil:
			*result = nothing(s.Kind)
		case s.Op == nil:
			*result, inputs = input(inputs), inputs+1
		default:
			for j, a := range s.Args {
				args[j] = all[p.slots[a]]
			}
			*result = s.Op.applyBounds(s.Kind, args[:len(s.Args)])
		}
	}
	return all[p.slots[len(p.steps)-1]]
}
