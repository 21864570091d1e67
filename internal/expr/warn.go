package expr

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
)

// A Warning tells of something that does not make an answer wrong, but may make it not what was meant.
type Warning struct {
	// Code is one of the Warn constants of package filter or of package reader.
	Code string `json:"code"`
	// Message is for people, and may change.
	Message string `json:"message"`
}

// String returns the message.
func (w Warning) String() string { return w.Message }

// The codes of warnings, which package filter documents.
const (
	codeNoMatch         = "no-match"
	codeReversedBetween = "reversed-between"
	codeLongitudeRange  = "longitude-range"
	codeBareDate        = "bare-date"
	codeFarNearest      = "far-nearest"
	codeNullComparison  = "null-comparison"
	codeConstantTest    = "constant-test"
)

const maxWarnings = 5

// hasRoom reports whether there is room for another warning with this code, so that long lists are spared the checks.
func (b *binder) hasRoom(code string) bool { return !b.quiet && b.warned[code] < maxWarnings }

func (b *binder) warn(code, format string, args ...any) {
	if !b.hasRoom(code) {
		return
	}
	b.warned[code]++
	if w := (Warning{code, fmt.Sprintf(format, args...)}); !slices.Contains(b.warnings, w) {
		b.warnings = append(b.warnings, w)
	}
}

func (b *binder) warnOfNull(x *subject) {
	b.warn(codeNullComparison, "comparing %s with NULL or NaN is never true, not even under NOT; write %[1]s IS NULL", x.name)
}

func (b *binder) warnOfReversal(s *Node, x *subject) {
	lo, hi := s.Args()[1].Brief(), s.Args()[2].Brief()
	advice := fmt.Sprintf("write BETWEEN %s AND %s", hi, lo)
	if x.seemsLongitude() {
		advice += fmt.Sprintf(", or lon_between(%s, %s, %s) to go eastward", x.name, lo, hi)
	} else if x.kind == ofPart && x.part != calendar.Year {
		advice += fmt.Sprintf(", or %s >= %s OR %[1]s <= %[3]s to wrap round", x.name, lo, hi)
	}
	b.warn(codeReversedBetween, "no value of %s is BETWEEN %s AND %s, as the bounds are reversed; %s", x.name, lo, hi, advice)
}

// checkMatch warns if the axis lacks the constant o, whose place is at.
func (b *binder) checkMatch(s *Node, x *subject, o *Node, at valueset.Span) {
	if x.kind == ofPart && x.column.Axis != nil && b.hasRoom(codeNoMatch) {
		b.checkPart(x, o, at)
	}
	if x.axis == nil || !b.hasRoom(codeNoMatch) || x.hasAny(at) {
		return
	}
	hint := ""
	if near := x.nearestText(s, o, at); near != "" {
		hint = "; the nearest is " + near
	}
	if day, ok := x.restOfDay(o, at); ok && x.hasAny(day) {
		hint += fmt.Sprintf(", and during(%s, %s) takes the whole day", x.name, lex.QuoteString(lex.Clip(o.Text)))
	}
	b.warn(codeNoMatch, "no value of %s equals %s%s", x.name, o.Brief(), hint)
}

// checkPart warns if no time on the axis has the date part o, whose place is at.
func (b *binder) checkPart(x *subject, o *Node, at valueset.Span) {
	if x.partValues == nil {
		x.partValues = &partValues{part: x}
	}
	if !x.partValues.lacks(at) {
		return
	}
	hint := ""
	if near, ok := x.partValues.nearest(at); ok && x.class == numberClass {
		hint = "; the nearest is " + x.format(near)
	}
	b.warn(codeNoMatch, "no value of %s equals %s%s", x.name, o.Brief(), hint)
}

// nearestText returns the value on the axis that is nearest to a constant that it lacks, or "".
func (x *subject) nearestText(s *Node, o *Node, at valueset.Span) string {
	switch x.class {
	case boolClass:
		return ""
	case textClass, binaryClass:
		// Of the two neighbours in order, the nearer shares the longer start.
		below, above, _ := x.axis.Neighbors(o.Text)
		if above < 0 || below >= 0 && sharedStart(x.keyAt(below).S, o.Text) > sharedStart(x.keyAt(above).S, o.Text) {
			above = below
		}
		if above < 0 {
			return ""
		}
		text, _ := syntax.Literal(x.keyAt(above).S)
		return text.Brief()
	default:
	}
	if target, err := x.amount(s, o, x.class); err == nil {
		if c, ok := x.nearestTo(target); ok {
			return x.format(c.key)
		}
	} else if near := x.around(at.Lo); len(near) > 0 {
		return x.format(near[0])
	}
	return ""
}

func sharedStart(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (b *binder) checkPeriod(x *subject, o *Node, period valueset.Span) {
	if x.axis == nil || x.hasAny(period) {
		return
	}
	if least, greatest, ok := x.extent(); ok {
		b.warn(codeNoMatch, "no value of %s is during %s; it runs from %s to %s", x.name, o.Brief(), x.format(least), x.format(greatest))
	}
}

// restOfDay returns the times after the midnight at, if o is a date with no time of day.
func (x *subject) restOfDay(o *Node, at valueset.Span) (valueset.Span, bool) {
	if x.class != timeClass || at.IsEmpty() {
		return at, false
	}
	if t, err := literal.ParseTime(o.Text); err != nil || t.Precision != literal.Day {
		return at, false
	}
	_, last := x.clock.Period(calendar.Day, x.domain.Int(at.Lo))
	return valueset.Span{Lo: at.Hi, Hi: x.domain.Next(x.domain.IntKey(last))}, true
}

// checkBareDate looks at an inclusive upper bound. With no axis to ask, later times must be assumed.
func (b *binder) checkBareDate(x *subject, o *Node, at valueset.Span) {
	if rest, ok := x.restOfDay(o, at); ok && (x.axis == nil || x.hasAny(rest)) {
		b.warn(codeBareDate, "the upper bound %s is midnight, which leaves out later times of that day; add OR during(%s, %s), or use < and the next day",
			o.Brief(), x.name, lex.QuoteString(lex.Clip(o.Text)))
	}
}

// seemsLongitude also goes by the name, which is enough for a warning but not for an answer.
func (x *subject) seemsLongitude() bool {
	return x.isLongitude() || x.class == numberClass && (strings.EqualFold(x.name, "lon") || strings.EqualFold(x.name, "longitude"))
}

func (b *binder) checkLongitude(x *subject, o *Node) {
	if x.axis == nil || x.class != numberClass || o.Form != syntax.Number || !b.hasRoom(codeLongitudeRange) || !x.seemsLongitude() {
		return
	}
	least, greatest, ok := x.extent()
	lo, hi, v := x.domain.Float(least), x.domain.Float(greatest), literal.ParseNumber(o.Text).Float(64)
	// An axis "from 0 to 360" may start half a cell below zero.
	otherRange := hi > 180 && -180 < lo && -360 <= v && v < min(lo, 0) || lo < 0 && hi <= 180 && 180 < v && v <= 360
	// One such as 21 to 379 has v a turn further on.
	otherTurn := hi > 361 && v < lo && v+360 <= hi || lo < -181 && v > hi && v-360 >= lo
	if ok && (otherRange || otherTurn) {
		b.warn(codeLongitudeRange, "%s is outside %s, which runs from %s to %s; lon_between(%[2]s, west, east) takes bounds in any range",
			o.Brief(), x.name, x.format(least), x.format(greatest))
	}
}

// checkFarNearest warns if the nearest value is an end of the axis, and its target is more than a step beyond.
func (b *binder) checkFarNearest(s *Node, x *subject, c candidate) {
	least, greatest, _ := x.extent()
	side := c.target.Cmp(x.rat(c.key))
	if c.distance.Sign() == 0 || (c.key != least || side > 0) && (c.key != greatest || side < 0) {
		return
	}
	gap := func(a, b valueset.Key) float64 {
		d, _ := new(big.Rat).Sub(x.rat(a), x.rat(b)).Float64()
		return math.Abs(d)
	}
	step := gap(greatest, least) / float64(max(x.axis.Len()-1, 1))
	for _, other := range append(x.around(c.key), x.around(x.domain.Next(c.key))...) {
		step = max(step, gap(other, c.key))
	}
	if distance, _ := c.distance.Float64(); distance > step {
		b.warn(codeFarNearest, "%s is far outside %s, which runs from %s to %s; nearest takes %s",
			s.Args()[1].Brief(), x.name, x.format(least), x.format(greatest), x.format(c.key))
	}
}
