// Package hint turns DuckDB's filters into zarrq's.
//
// DuckDB applies its filter to whatever a scan gives. So a hint may let too many
// rows through, and must never hold one back that passes in SQL. Where the two
// languages could disagree, the hint is widened or left out.
package hint

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/sql/internal/duck"
)

// A Table has the columns that filters refer to.
type Table struct {
	Fields []arrow.Field
	// Raw says that NaN is a value, which in SQL is the greatest and in zarrq's filters is null.
	Raw bool
}

// anyRow is the hint that rules nothing out.
var anyRow filter.Expr

// Hint returns a filter that passes at least the rows for which e is true. It may be the zero Expr.
func (t Table) Hint(e *duck.Expr) filter.Expr { return t.where(e, true) }

// where passes at least the rows for which e has the given value.
func (t Table) where(e *duck.Expr, want bool) filter.Expr {
	switch e.Kind {
	case duck.Not:
		return t.where(e.Args[0], !want)
	case duck.And, duck.Or:
		parts := make([]filter.Expr, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = t.where(arg, want)
		}
		if (e.Kind == duck.And) == want {
			return filter.And(parts...)
		}
		return anyOf(parts...)
	case duck.Column:
		return t.compare(e, duck.Equal, &duck.Expr{Kind: duck.Constant, Value: want})
	case duck.IsNull, duck.IsNotNull:
		return t.null(e.Args[0], (e.Kind == duck.IsNull) == want)
	case duck.In, duck.NotIn:
		return t.among(e.Args[0], e.Args[1:], (e.Kind == duck.In) == want)
	case duck.Between: // a bound may be strict, so it is kept in both cases
		if want {
			return filter.And(t.compare(e.Args[0], duck.GreaterEqual, e.Args[1]), t.compare(e.Args[0], duck.LessEqual, e.Args[2]))
		}
		return anyOf(t.compare(e.Args[0], duck.LessEqual, e.Args[1]), t.compare(e.Args[0], duck.GreaterEqual, e.Args[2]))
	case duck.Call:
		if e.Name == "prefix" && len(e.Args) == 2 && want {
			return t.prefix(e.Args[0], e.Args[1])
		}
	}
	c, ok := comparisons[e.Kind]
	if !ok {
		return anyRow
	}
	kind := e.Kind
	if !want {
		kind = c.negated
	}
	if e.Args[0].Kind == duck.Constant {
		return t.compare(e.Args[1], comparisons[kind].mirrored, e.Args[0])
	}
	return t.compare(e.Args[0], kind, e.Args[1])
}

func anyOf(parts ...filter.Expr) filter.Expr {
	if slices.ContainsFunc(parts, filter.Expr.IsZero) {
		return anyRow
	}
	return filter.Or(parts...)
}

var comparisons = map[duck.Kind]struct {
	negated, mirrored duck.Kind
	// exact is the same test. inclusive, if any, also passes a value equal to the constant.
	exact, inclusive func(column, value any) filter.Expr
}{
	duck.Equal:        {duck.NotEqual, duck.Equal, filter.Eq, filter.Eq},
	duck.NotEqual:     {duck.Equal, duck.NotEqual, filter.Ne, nil},
	duck.Less:         {duck.GreaterEqual, duck.Greater, filter.Lt, filter.Le},
	duck.LessEqual:    {duck.Greater, duck.GreaterEqual, filter.Le, filter.Le},
	duck.Greater:      {duck.LessEqual, duck.Less, filter.Gt, filter.Ge},
	duck.GreaterEqual: {duck.Less, duck.LessEqual, filter.Ge, filter.Ge},
}

func (t Table) compare(left *duck.Expr, kind duck.Kind, right *duck.Expr) filter.Expr {
	s := t.subject(left)
	if s == nil || !s.takes(right) {
		return anyRow
	}
	if s.isCoarse {
		return s.near(kind, right.Value)
	}
	test := comparisons[kind].exact
	if s.isFloat() {
		test = comparisons[kind].inclusive
	}
	if test == nil {
		return anyRow
	}
	return s.widen(test(s.operand, right.Value))
}

func (t Table) among(left *duck.Expr, list []*duck.Expr, want bool) filter.Expr {
	s := t.subject(left)
	if s == nil || !want && s.isFloat() {
		return anyRow
	}
	var values []any
	for _, item := range list {
		if s.takes(item) {
			values = append(values, item.Value)
		} else if item.Kind != duck.Constant || item.Value != nil { // a null is equal to nothing
			return anyRow
		}
	}
	switch {
	case len(values) == 0:
		return anyRow
	case want && s.isCoarse:
		parts := make([]filter.Expr, len(values))
		for i, value := range values {
			parts[i] = s.near(duck.Equal, value)
		}
		return filter.Or(parts...)
	case want:
		return s.widen(filter.In(s.operand, values...))
	}
	return s.widen(filter.Not(filter.In(s.operand, values...)))
}

func (t Table) null(arg *duck.Expr, want bool) filter.Expr {
	s := t.subject(arg)
	switch {
	case s == nil || arg.Kind != duck.Column:
		return anyRow
	case want:
		return filter.IsNull(s.operand)
	}
	return filter.Not(filter.IsNull(s.operand))
}

// prefix is what DuckDB makes of LIKE 'ab%'.
func (t Table) prefix(arg, start *duck.Expr) filter.Expr {
	s := t.subject(arg)
	text, ok := start.Value.(string)
	if s == nil || !ok || !s.takes(start) || strings.ContainsAny(text, `%_\`) {
		return anyRow
	}
	return filter.Like(s.operand, text+"%")
}

// A subject is a column or a date part that both languages order alike.
type subject struct {
	operand filter.Operand
	field   arrow.Field
	// calendar is that of a time, and isPart marks a date part of it.
	calendar string
	isPart   bool
	// isCoarse marks a column of nanoseconds of which SQL sees only the microseconds.
	isCoarse bool
}

const gregorian = "proleptic_gregorian"

// reform is the day from which the standard calendar is Gregorian.
var reform = time.Date(1582, 10, 15, 0, 0, 0, 0, time.UTC)

var dateParts = map[string]func(column string) filter.Operand{
	"year": filter.Year, "month": filter.Month, "day": filter.Day, "dayofyear": filter.DayOfYear,
	"hour": filter.Hour, "minute": filter.Minute,
}

// exactCasts lists the casts that change no value, as pairs of types.
var exactCasts = map[[2]string]bool{
	{"FLOAT", "DOUBLE"}: true, {"TIMESTAMP_S", "TIMESTAMP"}: true, {"TIMESTAMP_MS", "TIMESTAMP"}: true,
}

// subject returns nil if nothing can be said of e.
func (t Table) subject(e *duck.Expr) *subject {
	switch e.Kind {
	case duck.Column:
		if e.Column >= 0 && e.Column < len(t.Fields) {
			return t.column(t.Fields[e.Column])
		}
	case duck.Cast:
		if s := t.subject(e.Args[0]); s != nil && e.Args[0].Kind == duck.Column {
			cast := [2]string{duck.TypeName(s.field.Type), e.Name}
			if s.isCoarse = cast == [2]string{"TIMESTAMP_NS", "TIMESTAMP"}; s.isCoarse || exactCasts[cast] {
				return s
			}
		}
	case duck.Call:
		if e.Name == "normalized_interval" && len(e.Args) == 1 { // which keeps the length
			return t.subject(e.Args[0])
		}
		if part := dateParts[e.Name]; part != nil && len(e.Args) == 1 {
			if s := t.subject(e.Args[0]); s != nil && !s.isPart && !s.isCoarse && (s.calendar == gregorian || s.calendar == "standard") {
				s.operand, s.isPart = part(s.field.Name), true
				return s
			}
		}
	}
	return nil
}

func (t Table) column(field arrow.Field) *subject {
	s := &subject{operand: filter.Col(field.Name), field: field}
	calendar, hasCalendar := field.Metadata.GetValue("calendar")
	var usable bool
	switch typ := field.Type.(type) {
	case *arrow.TimestampType:
		if s.calendar, usable = calendar, true; !hasCalendar {
			s.calendar = gregorian
		}
	case *arrow.StringType, *arrow.LargeStringType:
		usable = !hasCalendar // SQL compares a time that is shown as text letter by letter
	case *arrow.DurationType:
		usable, s.isCoarse = true, typ.Unit == arrow.Nanosecond
	default:
		usable = typ.ID() == arrow.BOOL || arrow.IsInteger(typ.ID()) || s.isFloat() && !t.Raw
	}
	if !usable {
		return nil
	}
	return s
}

// isFloat reports whether zarrq may move a constant to a nearby value of the
// subject, as it does on a noisy axis, in a packed column and for float32.
func (s *subject) isFloat() bool { return arrow.IsFloating(s.field.Type.ID()) }

// takes reports whether e is a constant that means the same to the subject in both languages.
func (s *subject) takes(e *duck.Expr) bool {
	id := s.field.Type.ID()
	switch v := e.Value.(type) {
	case bool:
		return id == arrow.BOOL
	case int64, uint64:
		return s.isPart || arrow.IsInteger(id)
	case float64:
		return s.isFloat() && !math.IsNaN(v) && !math.IsInf(v, 0)
	case string:
		return id == arrow.STRING || id == arrow.LARGE_STRING
	case time.Duration:
		return id == arrow.DURATION
	case time.Time:
		return id == arrow.TIMESTAMP && !s.isPart && (s.calendar != "standard" || !v.Before(reform))
	}
	return false
}

// near compares a coarse subject, whichever way SQL rounds it.
func (s *subject) near(kind duck.Kind, value any) filter.Expr {
	var above, below filter.Expr
	switch v := value.(type) {
	case time.Duration:
		above, below = filter.Gt(s.operand, v-time.Microsecond), filter.Lt(s.operand, v+time.Microsecond)
	case time.Time:
		above, below = filter.Gt(s.operand, v.Add(-time.Microsecond)), filter.Lt(s.operand, v.Add(time.Microsecond))
	}
	switch kind {
	case duck.Equal:
		return filter.And(above, below)
	case duck.Greater, duck.GreaterEqual:
		return above
	case duck.Less, duck.LessEqual:
		return below
	}
	return anyRow
}

// widen adds the rows whose date parts SQL takes from another calendar.
func (s *subject) widen(test filter.Expr) filter.Expr {
	if s.isPart && s.calendar != gregorian {
		return filter.Or(test, filter.Lt(s.field.Name, reform))
	}
	return test
}
