package filter

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/literal"
)

// An Operand is a column, or something derived from one. A builder takes it in
// place of a column's name or in place of a value.
type Operand struct{ operand operand }

// String returns o as a filter spells it.
func (o Operand) String() string { return o.operand.String() }

// Col is a column where a string would be a value: Lt("a", Col("b")).
func Col(name string) Operand { return Operand{operand{text: name}} }

// Index is the position along a dimension, from 0.
func Index(dimension string) Operand { return Operand{operand{kind: indexOperand, text: dimension}} }

func datePart(part calendar.Part, column string) Operand {
	return Operand{operand{kind: partOperand, part: part, text: column}}
}

// Year is the year of a time column. Like every date part, it follows the column's calendar.
func Year(column string) Operand { return datePart(calendar.Year, column) }

// Month is the month of a time column, from 1 to 12.
func Month(column string) Operand { return datePart(calendar.Month, column) }

// Day is the day of the month of a time column, from 1.
func Day(column string) Operand { return datePart(calendar.Day, column) }

// Hour is the hour of a time column, from 0 to 23.
func Hour(column string) Operand { return datePart(calendar.Hour, column) }

// Minute is the minute of a time column, from 0 to 59.
func Minute(column string) Operand { return datePart(calendar.Minute, column) }

// DayOfYear is the day of the year of a time column, from 1.
func DayOfYear(column string) Operand { return datePart(calendar.DayOfYear, column) }

// Season is the season of a time column: "DJF", "MAM", "JJA" or "SON".
func Season(column string) Operand { return datePart(calendar.Season, column) }

// And is true where all of exprs are. It skips zero expressions, and is zero if nothing is left.
func And(exprs ...Expr) Expr {
	var kept []Expr
	for _, e := range exprs {
		if !e.IsZero() {
			kept = append(kept, e)
		}
	}
	if len(kept) == 0 {
		return Expr{}
	}
	return buildConnective(formAnd, kept...)
}

// Or is true where any of exprs is, so nowhere if there are none.
func Or(exprs ...Expr) Expr { return buildConnective(formOr, exprs...) }

// Not is true where e is false. Where a null leaves e unknown, neither is true.
func Not(e Expr) Expr { return buildConnective(formNot, e) }

// Eq is column = value. The package's overview lists what builders take as columns and values.
func Eq(column, value any) Expr { return buildTest(formCompare, equal, column, value) }

// Ne is column != value.
func Ne(column, value any) Expr { return buildTest(formCompare, less|greater, column, value) }

// Lt is column < value.
func Lt(column, value any) Expr { return buildTest(formCompare, less, column, value) }

// Le is column <= value.
func Le(column, value any) Expr { return buildTest(formCompare, less|equal, column, value) }

// Gt is column > value.
func Gt(column, value any) Expr { return buildTest(formCompare, greater, column, value) }

// Ge is column >= value.
func Ge(column, value any) Expr { return buildTest(formCompare, greater|equal, column, value) }

// Between is lo <= column <= hi.
func Between(column, lo, hi any) Expr { return buildTest(formBetween, 0, column, lo, hi) }

// In is true where column equals one of values. A slice or an array among them
// stands for its elements, also a []byte: give binary values in a [][]byte.
func In(column any, values ...any) Expr {
	flat := make([]any, 0, len(values))
	for _, v := range values {
		if list := reflect.ValueOf(v); list.Kind() == reflect.Slice || list.Kind() == reflect.Array {
			for i := range list.Len() {
				flat = append(flat, list.Index(i).Interface())
			}
		} else {
			flat = append(flat, v)
		}
	}
	return buildTest(formIn, 0, column, flat...)
}

// IsNull is true where column is null or NaN.
func IsNull(column any) Expr { return buildTest(formIsNull, 0, column) }

// Flag is true where a column of bools is.
func Flag(column string) Expr { return buildTest(formFlag, 0, column) }

// Like is true where all of a text matches pattern, in which % stands for any
// run of characters and _ for one. Letter case counts.
func Like(column any, pattern string) Expr { return buildTest(formLike, 0, column, pattern) }

// During is true where a time lies in the year, month, day or hour that period
// names: "2020", "2020-07", "2020-07-14" or "2020-07-14T06".
func During(column, period string) Expr { return buildTest(formDuring, 0, column, period) }

// Nearest is true where a dimension has its value closest to value. A tie goes
// to the larger. On a longitude, distance is measured round the circle.
func Nearest(dimension, value any) Expr { return buildTest(formNearest, 0, dimension, value) }

// NearestWithin is [Nearest], but true nowhere if the closest value is farther
// away than tolerance, which for times is a duration.
func NearestWithin(dimension, value, tolerance any) Expr {
	return buildTest(formNearest, 0, dimension, value, tolerance)
}

// LonBetween is true where a longitude lies eastward from west to east, both
// included, whatever range the column uses. Bounds 360 or more apart take all.
func LonBetween(column string, west, east any) Expr {
	return buildTest(formLonBetween, 0, column, west, east)
}

func invalid(err error) Expr { return Expr{&syntax{err: err}} }

func withinLimits(s *syntax) Expr {
	switch l := s.limits.widen(limits{defaultBytes, defaultDepth}); {
	case s.depth > l.depth:
		return invalid(l.tooDeep())
	case s.size > l.bytes:
		return invalid(l.tooLong())
	}
	return Expr{s}
}

func buildConnective(f form, exprs ...Expr) Expr {
	kids := make([]*syntax, len(exprs))
	for i, e := range exprs {
		if kids[i] = e.root; e.IsZero() {
			kids[i] = connect(formAnd)
		} else if e.root.err != nil {
			return e
		}
	}
	return withinLimits(connect(f, kids...))
}

func buildTest(f form, r relation, column any, values ...any) Expr {
	if v := reflect.ValueOf(column); v.Kind() == reflect.String {
		column = Col(v.String())
	}
	subject, ok := column.(Operand)
	if !ok {
		return invalid(&Error{Msg: fmt.Sprintf("expected a column's name or an Operand, found a value of type %T", column)})
	}
	args := append(make([]operand, 0, 1+len(values)), subject.operand)
	for _, v := range values {
		o, ok := operandOf(v)
		if !ok {
			return invalid(&Error{Msg: fmt.Sprintf("cannot compare %s with this %T: expected a number, string, bool, time or duration", args[0].brief(), v)})
		}
		args = append(args, o)
	}
	for _, o := range args {
		if !o.isConstant() && !utf8.ValidString(o.text) {
			return invalid(&Error{Msg: fmt.Sprintf("the name %q is not valid UTF-8", o.text)})
		}
	}
	return withinLimits(newTest(f, r, "", args...))
}

func operandOf(value any) (operand, bool) {
	switch v := value.(type) {
	case nil:
		return operand{kind: nullOperand, text: "NULL"}, true
	case Operand:
		return v.operand, true
	case time.Time:
		return operand{kind: timestampOperand, text: v.UTC().Format("2006-01-02T15:04:05.999999999")}, true
	case time.Duration:
		return operand{kind: intervalOperand, text: v.String()}, true
	case []byte:
		return operand{kind: bytesOperand, text: string(v)}, true
	case json.Number:
		p := parser{text: string(v)}
		p.advance()
		o := operand{kind: numberOperand, text: p.number()}
		return o, p.err == nil && p.token.Pos == len(v)
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return operand{kind: numberOperand, text: strconv.FormatInt(v.Int(), 10)}, true
	case v.CanUint():
		return operand{kind: numberOperand, text: strconv.FormatUint(v.Uint(), 10)}, true
	case v.CanFloat() && math.IsNaN(v.Float()):
		return operandOf(nil)
	case v.CanFloat():
		return operand{kind: numberOperand, text: formatFloat(v.Float(), v.Type().Bits())}, true
	case v.Kind() == reflect.Bool:
		return operand{kind: boolOperand, text: strings.ToUpper(strconv.FormatBool(v.Bool()))}, true
	case v.Kind() == reflect.String && utf8.ValidString(v.String()):
		return operand{kind: stringOperand, text: v.String()}, true
	case v.Kind() == reflect.String:
		return operand{kind: bytesOperand, text: v.String()}, true
	}
	return operand{}, false
}

// formatFloat writes the shortest decimal that reads back as v, but a whole
// number that an integer column could hold in full, so that it stays itself.
func formatFloat(v float64, bits int) string {
	switch {
	case math.IsInf(v, 1):
		return literal.Infinity
	case math.IsInf(v, -1):
		return "-" + literal.Infinity
	case v == math.Trunc(v) && math.Abs(v) <= 1<<64:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case 1e-4 <= math.Abs(v) && math.Abs(v) <= 1<<64:
		return strconv.FormatFloat(v, 'f', -1, bits)
	}
	return strconv.FormatFloat(v, 'g', -1, bits)
}
