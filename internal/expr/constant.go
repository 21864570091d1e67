package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// place finds where the constant o of s, which is not NULL, stands among the values of x.
func (x *subject) place(s *Node, o *Node) (valueset.Span, error) {
	switch {
	case o.Form == syntax.Number && (x.class == numberClass || x.class == boolClass):
		return x.placeNumber(literal.ParseNumber(o.Text)), nil
	case o.Form == syntax.Bool && x.class == boolClass:
		return x.domain.At(valueset.Key{N: uint64(match.Bit(o.Text == "TRUE"))}), nil
	case (o.Form == syntax.String || o.Form == syntax.Bytes) && x.domain.Kind == vec.Text:
		return x.domain.At(valueset.Key{S: o.Text}), nil
	case o.Form == syntax.String && x.class == seasonClass:
		if i := slices.Index(calendar.Seasons[:], strings.ToUpper(o.Text)); i >= 0 {
			return x.domain.At(x.domain.IntKey(int64(i))), nil
		}
	case x.class == timeClass || x.class == durationClass || x.unit() > 0 && spells(o, durationClass):
		ticks, err := x.amount(s, o, x.class)
		if err != nil {
			return valueset.Span{}, err
		}
		return x.placeRat(ticks), nil
	}
	return valueset.Span{}, x.mismatch(s, o, x.class)
}

func (x *subject) mismatch(s *Node, o *Node, want class) error {
	hint := ""
	if tested := s.Args()[0]; tested.Form == syntax.String || tested.IsDigits() {
		hint = "; if " + tested.Brief() + " is a column's name, put it in double quotes"
	}
	return s.ErrorAt(o, "%s: expected %s, found %s%s", x.holds(), classes[want].constant, o.Brief(), hint)
}

// amount reads the constant o of s as a finite number, a time or a duration, in the units of x.
func (x *subject) amount(s *Node, o *Node, want class) (*big.Rat, error) {
	switch {
	case want == numberClass && o.Form == syntax.Number:
		n := literal.ParseNumber(o.Text)
		if !isFinite(n.Float(64)) {
			return nil, s.ErrorAt(o, "expected a finite number, found %s", o.Brief())
		}
		return n.Rat(), nil
	case want == numberClass && x.unit() > 0 && spells(o, durationClass):
		seconds, err := readSeconds(o, durationClass, 0, x.name)
		if err != nil {
			return nil, s.ErrorAt(o, "%s, and %v", x.holds(), err)
		}
		return seconds.Mul(seconds, big.NewRat(int64(time.Second), int64(x.unit()))), nil
	case !spells(o, want):
		return nil, x.mismatch(s, o, want)
	}
	seconds, err := readSeconds(o, want, x.clock.Calendar, x.name)
	if err != nil {
		return nil, s.ErrorAt(o, "%s, and %v", x.holds(), err)
	}
	return x.ticks(seconds), nil
}

// spells reports whether o is a literal that can be a time or a duration, as want says.
func spells(o *Node, want class) bool {
	return want == durationClass && (o.Form == syntax.String || o.Form == syntax.Interval) ||
		want == timeClass && (o.Form == syntax.String || o.Form == syntax.Timestamp || o.Form == syntax.Date)
}

// readSeconds reads a literal that spells a duration, or a time in the calendar of the named column.
func readSeconds(o *Node, want class, cal calendar.Calendar, column string) (seconds *big.Rat, err error) {
	if want == durationClass {
		seconds, err = literal.ParseDuration(o.Text)
	} else {
		var t literal.Time
		switch t, err = literal.ParseTime(o.Text); {
		case err != nil:
		case t.Precision < literal.Day:
			err = fmt.Errorf("is a whole %s, not an instant: write during(%s, %s), or a full date",
				[...]string{"year", "month"}[t.Precision], column, lex.QuoteString(lex.Clip(o.Text)))
		case t.Precision > literal.Day && o.Form == syntax.Date:
			err = errors.New("has a time of day: write TIMESTAMP in place of DATE")
		default:
			seconds, err = t.Start(cal)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %v", o.Brief(), err)
	}
	return seconds, nil
}

func (x *subject) ticks(seconds *big.Rat) *big.Rat {
	return new(big.Rat).Mul(seconds, new(big.Rat).SetInt64(x.clock.PerSecond))
}

// placeRat is placeNumber for a fraction.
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
	if k, ok := x.snap(n, v); ok {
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
		return literal.FormatFloat(d.Float(k), 8*d.Kind.Width())
	case d.IsUnsigned():
		return strconv.FormatUint(k.N, 10)
	}
	return strconv.FormatInt(x.domain.Int(k), 10)
}
