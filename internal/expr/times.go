package expr

import (
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/vec"
)

// timedLiteral binds the operand o of n as a time in a calendar or as a duration, in the coarsest unit that is exact.
func timedLiteral(n, o *Node, c class, cal calendar.Calendar) (*Value, error) {
	seconds, err := readSeconds(o, c, cal, "time")
	if err != nil {
		return nil, n.ErrorAt(o, "%v", err)
	}
	for unit := arrow.Second; unit <= arrow.Nanosecond; unit++ {
		t := timedType(c, cal, unit)
		if ticks := new(big.Rat).Mul(seconds, big.NewRat(t.clock.PerSecond, 1)); ticks.IsInt() && ticks.Num().IsInt64() {
			v := newConstant(t, eval.Number(vec.Int64, ticks.Num().Int64()))
			v.node = o
			return v, nil
		}
	}
	return nil, n.ErrorAt(o, "%s does not fit 64 bits of seconds, ms, us or ns", o.Brief())
}

// asTimed returns v, an operand of n, in the class c of times or durations if it is a string, NULL, or for
// durations a column of numbers whose units are a unit of time. It returns any other value as it is.
func (b *binder) asTimed(n *Node, v *Value, c class, cal calendar.Calendar) (*Value, error) {
	if o, ok := v.stringLiteral(); ok {
		return timedLiteral(n, o, c, cal)
	}
	if v.typ.class == nullClass {
		null := b.convert(v, timedType(c, cal, arrow.Second))
		null.node = v.node
		return null, nil
	}
	if c == durationClass && v.origin != nil && v.origin.values.unit() > 0 {
		return b.inUnit(v, v.origin.values.unit()), nil
	}
	return v, nil
}

// inUnit returns the durations that numbers count in a unit. A float goes to the nearest microsecond, or nanosecond if that is the unit.
func (b *binder) inUnit(v *Value, unit time.Duration) *Value {
	tick := arrow.Second
	if hasFloat(v) {
		tick = arrow.Microsecond
	}
	for tick.Multiplier() > unit {
		tick++
	}
	one := newConstant(timedType(durationClass, 0, tick), eval.Number(vec.Int64, int64(unit/tick.Multiplier())))
	durations := b.scale(one, "*", v)
	durations.node = v.node
	return durations
}

// scale multiplies or divides a duration by a number. A result that need not be whole is rounded to microseconds or finer.
func (b *binder) scale(d *Value, operator string, factor *Value) *Value {
	if operator == "*" && !hasFloat(factor) {
		return b.apply(eval.MultiplyInts, d.typ, d, b.convert(factor, intType))
	}
	t := timedType(durationClass, 0, max(d.typ.unit(), arrow.Microsecond))
	return b.apply(eval.NearestInt, t, b.applyAs(operators[operator].floats, floatType, b.convert(d, t), factor))
}

func mixedCalendars(n *Node, x, y *Value) error {
	return n.Errorf("cannot mix calendars: %s is in the %s calendar, and %s in the %s calendar",
		x.node.Brief(), x.typ.clock.Calendar, y.node.Brief(), y.typ.clock.Calendar)
}

// timeArithmetic binds the operator n, of whose operands one at least is a time or a duration.
func (b *binder) timeArithmetic(n *Node, x, y *Value) (_ *Value, err error) {
	switch op := n.Text; {
	case x.typ.class == durationClass && y.typ.isNumeric() && (op == "*" || op == "/"):
		return b.scale(x, op, y), nil
	case y.typ.class == durationClass && x.typ.isNumeric() && op == "*":
		return b.scale(y, op, x), nil
	}
	if x, err = b.timeOperand(n, x, y); err != nil {
		return nil, err
	}
	if y, err = b.timeOperand(n, y, x); err != nil {
		return nil, err
	}
	result, op := durationClass, operators[n.Text].ints
	switch pair := [2]class{x.typ.class, y.typ.class}; {
	case pair == [2]class{durationClass, durationClass} && n.Text != "*":
	case pair == [2]class{timeClass, timeClass} && n.Text == "-":
		if x.typ.clock.Calendar != y.typ.clock.Calendar {
			return nil, mixedCalendars(n, x, y)
		}
	case pair == [2]class{timeClass, durationClass} && n.Text == "-", pair == [2]class{timeClass, durationClass} && n.Text == "+":
		result = timeClass
	case pair == [2]class{durationClass, timeClass} && n.Text == "+":
		result, x, y = timeClass, y, x
	default:
		return nil, n.Errorf("%s does not take these: %s, and %s; a duration is written as in t + INTERVAL '6 hours'", n.Text, x.holds(), y.holds())
	}
	unit := max(x.typ.unit(), y.typ.unit())
	t := timedType(result, x.typ.clock.Calendar, unit)
	x, y = b.inTicks(x, unit), b.inTicks(y, unit)
	if op == nil {
		return b.applyAs(eval.Divide, floatType, x, y), nil
	}
	return b.apply(op, t, x, y), nil
}

// inTicks returns a time or a duration in a unit that is as fine or finer.
func (b *binder) inTicks(v *Value, unit arrow.TimeUnit) *Value {
	return b.convert(v, timedType(v.typ.class, v.typ.clock.Calendar, unit))
}

// timeOperand reads one operand of n in the light of the other: a string is a time if it spells one, and otherwise a duration.
func (b *binder) timeOperand(n *Node, v, other *Value) (*Value, error) {
	c, cal := durationClass, b.calendar
	if other.typ.class == timeClass {
		cal = other.typ.clock.Calendar
	}
	if o, ok := v.stringLiteral(); ok {
		if _, err := literal.ParseTime(o.Text); err == nil {
			c = timeClass
		}
	}
	return b.asTimed(n, v, c, cal)
}

// timeArg returns operand i of n, which must be a time.
func (b *binder) timeArg(n *Node, args []*Value, i int) (*Value, error) {
	t, err := b.asTimed(n, args[i], timeClass, b.calendar)
	if err == nil && t.typ.class != timeClass {
		return nil, wrongType(n, i, t, "a time")
	}
	return t, err
}

// datePart returns the binding of a function that gives one part of a time.
func datePart(part calendar.Part) bindFunc {
	return func(b *binder, n *Node, args []*Value) (*Value, error) {
		t, err := b.timeArg(n, args, 0)
		if err != nil {
			return nil, err
		}
		v := b.apply(eval.DatePart(t.typ.clock, part), intType, t)
		if part == calendar.Season {
			v = b.apply(eval.SeasonName, textType, v)
		}
		v.subject = b.subjectOf(t).column.derive(ofPart, part)
		return v, nil
	}
}

// seasonsOf returns a column of the names of seasons as a date part again.
func (b *binder) seasonsOf(c *boundColumn) *subject {
	t := b.apply(eval.InSeason, timedType(timeClass, calendar.ProlepticGregorian, arrow.Second), c.value)
	t.node = c.value.node
	x := b.subjectOf(t).column.derive(ofPart, calendar.Season)
	x.name = c.values.name
	return x
}

// IsSeason reports whether v is a call of season().
func (v *Value) IsSeason() bool { return v.subject != nil && v.subject.class == seasonClass }

var periods = map[string]calendar.Part{
	"year": calendar.Year, "quarter": calendar.Quarter, "season": calendar.Season, "month": calendar.Month,
	"week": calendar.Week, "day": calendar.Day, "hour": calendar.Hour, "minute": calendar.Minute,
}

func (b *binder) dateTrunc(n *Node, args []*Value) (*Value, error) {
	o := n.Args()[0]
	period, ok := periods[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(o.Text)), "s")]
	if !ok || o.Form != syntax.String {
		return nil, n.ErrorAt(o, "date_trunc expects 'year', 'quarter', 'season', 'month', 'week', 'day', 'hour' or 'minute', found %s", o.Brief())
	}
	t, err := b.timeArg(n, args, 1)
	if err != nil {
		return nil, err
	}
	return b.apply(eval.Truncate(t.typ.clock, period), t.typ, t), nil
}

func (b *binder) timeBucket(n *Node, args []*Value) (*Value, error) {
	width, err := b.asTimed(n, args[0], durationClass, 0)
	if err != nil {
		return nil, err
	}
	if width.typ.class != durationClass {
		return nil, wrongType(n, 0, width, "a duration such as '6h' first")
	}
	if err := requirePositive(n, 0, width); err != nil {
		return nil, err
	}
	t := args[1]
	if t.typ.class != durationClass {
		if t, err = b.timeArg(n, args, 1); err != nil {
			return nil, err
		}
	}
	unit := max(t.typ.unit(), width.typ.unit())
	t = b.inTicks(t, unit)
	return b.apply(eval.BinInts, t.typ, t, b.inTicks(width, unit)), nil
}
