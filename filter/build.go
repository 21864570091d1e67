package filter

import (
	"reflect"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
)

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
	return buildConnective(syntax.And, kept...)
}

// Or is true where any of exprs is, so nowhere if there are none.
func Or(exprs ...Expr) Expr { return buildConnective(syntax.Or, exprs...) }

// Not is true where e is false. Where a null leaves e unknown, neither is true.
func Not(e Expr) Expr { return buildConnective(syntax.Not, e) }

// Eq is column = value. The package's overview lists what builders take as columns and values.
func Eq(column, value any) Expr { return buildTest(syntax.Compare, "=", column, value) }

// Ne is column != value.
func Ne(column, value any) Expr { return buildTest(syntax.Compare, "!=", column, value) }

// Lt is column < value.
func Lt(column, value any) Expr { return buildTest(syntax.Compare, "<", column, value) }

// Le is column <= value.
func Le(column, value any) Expr { return buildTest(syntax.Compare, "<=", column, value) }

// Gt is column > value.
func Gt(column, value any) Expr { return buildTest(syntax.Compare, ">", column, value) }

// Ge is column >= value.
func Ge(column, value any) Expr { return buildTest(syntax.Compare, ">=", column, value) }

// Between is lo <= column <= hi.
func Between(column, lo, hi any) Expr { return buildTest(syntax.Between, "", column, lo, hi) }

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
	return buildTest(syntax.In, "", column, flat...)
}

// IsNull is true where column is null or NaN.
func IsNull(column any) Expr { return buildTest(syntax.IsNull, "", column) }

// Flag is true where a column of bools is.
func Flag(column string) Expr { return IsTrue(column) }

// Like is true where all of a text matches pattern, in which % stands for any
// run of characters and _ for one. Letter case counts.
func Like(column any, pattern string) Expr { return buildTest(syntax.Like, "", column, pattern) }

// During is true where a time lies in the year, month, day or hour that period
// names: "2020", "2020-07", "2020-07-14" or "2020-07-14T06".
func During(column, period string) Expr { return buildTest(syntax.Call, "during", column, period) }

// Nearest is true where a dimension has its value closest to value. A tie goes
// to the larger. On a longitude, distance is measured round the circle.
func Nearest(dimension, value any) Expr { return buildTest(syntax.Call, "nearest", dimension, value) }

// NearestWithin is [Nearest], but true nowhere if the closest value is farther
// away than tolerance, which for times is a duration.
func NearestWithin(dimension, value, tolerance any) Expr {
	return buildTest(syntax.Call, "nearest", dimension, value, tolerance)
}

// LonBetween is true where a longitude lies eastward from west to east, both
// included, whatever range the column uses. Bounds 360 or more apart take all.
func LonBetween(column string, west, east any) Expr {
	return buildTest(syntax.Call, "lon_between", column, west, east)
}

// HasFlag is true where a column has the flag that is called meaning in its CF attribute flag_meanings.
func HasFlag(column any, meaning string) Expr {
	return buildTest(syntax.Call, "has_flag", column, meaning)
}

// IsTrue makes a test of a column or an [Operand] that gives bools.
func IsTrue(column any) Expr { return newExpr(subjectNode(column)) }

func buildConnective(form syntax.Form, exprs ...Expr) Expr {
	members := make([]*expr.Node, len(exprs))
	for i, e := range exprs {
		members[i] = e.nodeOrTrue()
	}
	return newExpr(syntax.Build(form, "", members...))
}

func (e Expr) nodeOrTrue() *expr.Node {
	if e.IsZero() {
		return syntax.Connect(syntax.And)
	}
	return e.node()
}

func buildTest(form syntax.Form, text string, column any, values ...any) Expr {
	args := append(make([]*expr.Node, 0, 1+len(values)), subjectNode(column))
	for _, v := range values {
		n, ok := syntax.Literal(v)
		if o, isOperand := v.(Operand); isOperand {
			n = o.node()
		} else if !ok {
			n = syntax.Invalid("cannot compare %s with this %T: expected a number, string, bool, time or duration", args[0].Brief(), v)
		}
		args = append(args, n)
	}
	if form == syntax.Call {
		return newExpr(expr.BuildCall(text, false, args...))
	}
	return newExpr(syntax.Build(form, text, args...))
}

// subjectNode returns what a test looks at.
func subjectNode(column any) *expr.Node {
	if v := reflect.ValueOf(column); v.Kind() == reflect.String {
		return expr.Name(v.String())
	}
	if o, ok := column.(Operand); ok {
		return o.node()
	}
	return syntax.Invalid("expected a column's name or an Operand, found a value of type %T", column)
}
