package filter

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/lex"
)

// An Operand is a value for each row: a column, or something computed from columns. A builder takes
// it in place of a column's name or in place of a value. It is immutable. Two that come from [Col],
// [Index] or a date part are == if they are the same; compare others by [Operand.String].
type Operand struct {
	function, name string // of a column, its index or a date part
	computed       *expr.Node
}

func (o Operand) node() *expr.Node {
	switch {
	case o.computed != nil:
		return o.computed
	case o.function != "":
		return expr.BuildCall(o.function, false, expr.Name(o.name))
	}
	return expr.Name(o.name)
}

// ParseOperand reads a value, such as "t2m - 273.15" or "mean(t2m)". An error is an [*Error].
func ParseOperand(text string, opts ...ParseOption) (Operand, error) {
	e, err := Parse(text, opts...)
	if err == nil && e.IsZero() {
		err = &Error{Msg: "expected a column or a value, found no text"}
	}
	return Operand{computed: e.node()}, err
}

// String returns o as a filter, a select list or an order spells it.
// If a builder was misused it describes that, and does not parse.
func (o Operand) String() string {
	if o.computed == nil && o.function == "" {
		return QuoteName(o.name)
	}
	return o.node().AsItem()
}

// As returns o as an item of a select list, whose column has the given name.
func (o Operand) As(name string) string { return o.String() + " AS " + QuoteName(name) }

// QuoteName returns any name as a filter, a select list or an order must spell it: in double quotes if it needs them.
func QuoteName(name string) string { return lex.QuoteName(name) }

// Col is a column where a string would be a value: Lt("a", Col("b")).
func Col(name string) Operand { return Operand{name: name} }

// Index is the position along a dimension, from 0.
func Index(dimension string) Operand { return Operand{function: "index", name: dimension} }

// Year is the year of a time column. Like every date part, it follows the column's calendar.
// For a part of a computed time, use [Call].
func Year(column string) Operand { return Operand{function: "year", name: column} }

// Month is the month of a time column, from 1 to 12.
func Month(column string) Operand { return Operand{function: "month", name: column} }

// Day is the day of the month of a time column, from 1.
func Day(column string) Operand { return Operand{function: "day", name: column} }

// Hour is the hour of a time column, from 0 to 23.
func Hour(column string) Operand { return Operand{function: "hour", name: column} }

// Minute is the minute of a time column, from 0 to 59.
func Minute(column string) Operand { return Operand{function: "minute", name: column} }

// DayOfYear is the day of the year of a time column, from 1.
func DayOfYear(column string) Operand { return Operand{function: "dayofyear", name: column} }

// Season is the season of a time column: "DJF", "MAM", "JJA" or "SON".
func Season(column string) Operand { return Operand{function: "season", name: column} }

// Const is a constant where a string would be a column's name: Coalesce("label", Const("none")).
func Const(value any) Operand {
	n, ok := syntax.Literal(value)
	switch {
	case !ok:
		n = syntax.Invalid("expected a number, string, bool, time or duration, found a value of type %T", value)
	case reflect.ValueOf(value).CanFloat() && n.Form == syntax.Number && strings.Trim(n.Text, "-0123456789") == "":
		n = n.Derive(syntax.Number, 0, n.Text+".0") // arithmetic on a float is not that on an integer
	}
	return Operand{computed: n}
}

// Bool is a test as a value: true, false, or null where the test is unknown.
func Bool(test Expr) Operand { return Operand{computed: test.nodeOrTrue()} }

// argNodes returns the arguments of a builder of values.
func argNodes(args ...any) []*expr.Node {
	nodes := make([]*expr.Node, len(args))
	for i, arg := range args {
		switch a := arg.(type) {
		case Operand:
			nodes[i] = a.node()
		case Expr:
			nodes[i] = Bool(a).node()
		case json.Number:
			nodes[i] = Const(a).node()
		default:
			if reflect.ValueOf(a).Kind() == reflect.String {
				nodes[i] = subjectNode(a)
			} else {
				nodes[i] = Const(a).node()
			}
		}
	}
	return nodes
}

func operator(symbol string, a, b any) Operand {
	return Operand{computed: syntax.Build(syntax.Arithmetic, symbol, argNodes(a, b)...)}
}

// Add is a + b. The package's overview lists what builders of values take.
func Add(a, b any) Operand { return operator("+", a, b) }

// Sub is a - b.
func Sub(a, b any) Operand { return operator("-", a, b) }

// Mul is a * b.
func Mul(a, b any) Operand { return operator("*", a, b) }

// Div is a / b, which is a float64 also for integers.
func Div(a, b any) Operand { return operator("/", a, b) }

// Mod is a % b, which has the sign of a.
func Mod(a, b any) Operand { return operator("%", a, b) }

// BitAnd is a & b.
func BitAnd(a, b any) Operand { return operator("&", a, b) }

// Neg is -a.
func Neg(a any) Operand { return Operand{computed: syntax.Build(syntax.Negate, "", argNodes(a)...)} }

// Case takes pairs of a test and a result, and perhaps a last result for ELSE. It gives the result
// of the first test that is true: Case(Lt("t", 0), Const("frost"), Gt("t", 30), Const("heat"), Const("mild")).
func Case(test Expr, result any, more ...any) Operand {
	return Operand{computed: syntax.Build(syntax.Case, "", argNodes(append([]any{test, result}, more...)...)...)}
}
