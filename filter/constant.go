package filter

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// place finds where the constant o of s, which is not NULL, stands among the values of x.
func (x *subject) place(s *syntax, o operand) (valueset.Span, error) {
	switch {
	case o.kind == numberOperand && (x.class == numberClass || x.class == boolClass):
		return x.placeNumber(literal.ParseNumber(o.text)), nil
	case o.kind == boolOperand && x.class == boolClass:
		return x.domain.At(valueset.Key{N: uint64(bit(o.text == "TRUE"))}), nil
	case (o.kind == stringOperand || o.kind == bytesOperand) && x.domain.Kind == vec.Text:
		return x.domain.At(valueset.Key{S: o.text}), nil
	case o.kind == stringOperand && x.class == seasonClass:
		if i := slices.Index(calendar.Seasons[:], strings.ToUpper(o.text)); i >= 0 {
			return x.domain.At(x.domain.IntKey(int64(i))), nil
		}
	case x.class == timeClass || x.class == durationClass:
		ticks, err := x.amount(s, o, x.class)
		if err != nil {
			return valueset.Span{}, err
		}
		return x.placeRat(ticks), nil
	}
	return valueset.Span{}, x.mismatch(s, o, x.class)
}

func (x *subject) mismatch(s *syntax, o operand, want class) error {
	return s.errorAt(o, "%s: expected %s, found %s", x.holds(), classes[want].constant, o.brief())
}

// amount reads the constant o of s as a finite number, a time or a duration, in the units of x.
func (x *subject) amount(s *syntax, o operand, want class) (*big.Rat, error) {
	var seconds *big.Rat
	var err error
	switch {
	case want == numberClass && o.kind == numberOperand:
		n := literal.ParseNumber(o.text)
		if !isFinite(n.Float(64)) {
			return nil, s.errorAt(o, "expected a finite number, found %s", o.brief())
		}
		return n.Rat(), nil
	case want == durationClass && (o.kind == stringOperand || o.kind == intervalOperand):
		seconds, err = literal.ParseDuration(o.text)
	case want == timeClass && (o.kind == stringOperand || o.kind == timestampOperand || o.kind == dateOperand):
		var t literal.Time
		switch t, err = literal.ParseTime(o.text); {
		case err != nil:
		case t.Precision < literal.Day:
			return nil, s.errorAt(o, "%s is a whole %s, not an instant: write during(%s, %s), or a full date",
				o.brief(), [...]string{"year", "month"}[t.Precision], x.name, lex.QuoteString(lex.Clip(o.text)))
		case t.Precision > literal.Day && o.kind == dateOperand:
			return nil, s.errorAt(o, "%s has a time of day: write TIMESTAMP in place of DATE", o.brief())
		default:
			seconds, err = t.Start(x.clock.Calendar)
		}
	default:
		return nil, x.mismatch(s, o, want)
	}
	if err != nil {
		return nil, s.errorAt(o, "%s, and %s %v", x.holds(), o.brief(), err)
	}
	return x.ticks(seconds), nil
}

func (x *subject) ticks(seconds *big.Rat) *big.Rat {
	return new(big.Rat).Mul(seconds, new(big.Rat).SetInt64(x.clock.PerSecond))
}

// placeRat is placeNumber for a fraction with a finite decimal expansion.
func (x *subject) placeRat(r *big.Rat) valueset.Span {
	if x.domain.IsFloat() {
		return x.placeNumber(literal.FromRat(r))
	}
	whole, rest := new(big.Int).QuoRem(r.Num(), r.Denom(), new(big.Int))
	if !whole.Abs(whole).IsUint64() {
		return x.domain.Integer(r.Sign() < 0, math.MaxUint64, true)
	}
	return x.domain.Integer(r.Sign() < 0, whole.Uint64(), rest.Sign() != 0)
}

func (x *subject) placeNumber(n literal.Number) valueset.Span {
	d := x.domain
	if !d.IsFloat() {
		whole, inexact := n.Whole()
		return d.Integer(n.Negative, whole, inexact)
	}
	v := n.Float(8 * d.Kind.Width())
	if k, ok := x.forgive(n, v); ok {
		return d.At(k)
	}
	// beyond compares the magnitude of n with that of v, where rounding would lose more than a float's usual noise.
	beyond := 0
	switch {
	case !isFinite(v) && !n.Infinite:
		beyond = -1
	case d.Kind == vec.Float32:
	case v == 0 && !n.IsZero():
		beyond = 1
	case n.Integral && 1<<53 <= math.Abs(v) && math.Abs(v) <= 1<<64:
		if _, inexact := n.Whole(); !inexact && !n.Equal(literal.Shortest(v)) {
			beyond = new(big.Rat).Abs(n.Rat()).Cmp(new(big.Rat).SetFloat64(math.Abs(v)))
		}
	}
	at := d.At(d.FloatKey(v))
	if beyond != 0 && (beyond > 0) != n.Negative {
		at.Lo = at.Hi
	} else if beyond != 0 {
		at.Hi = at.Lo
	}
	return at
}

// rat returns the finite value with key k.
func (x *subject) rat(k valueset.Key) *big.Rat {
	switch {
	case x.domain.IsFloat():
		return new(big.Rat).SetFloat64(x.domain.Float(k))
	case x.domain.IsUnsigned():
		return new(big.Rat).SetUint64(k.N)
	}
	return new(big.Rat).SetInt64(x.domain.Int(k))
}

// format writes the value with key k, which is a number, a time or a duration, as a constant.
func (x *subject) format(k valueset.Key) string {
	switch d := x.domain; {
	case x.class == timeClass:
		return lex.QuoteString(x.clock.Format(d.Int(k)))
	case x.class == durationClass:
		return lex.QuoteString(literal.FormatDuration(d.Int(k), x.clock.PerSecond))
	case d.IsFloat():
		return formatFloat(d.Float(k), 8*d.Kind.Width())
	case d.IsUnsigned():
		return strconv.FormatUint(k.N, 10)
	}
	return strconv.FormatInt(x.domain.Int(k), 10)
}
