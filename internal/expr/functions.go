package expr

import (
	"math"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/syntax"
)

// A bindFunc checks the types of the call n, whose arguments are args, and returns
// its value. A function that takes a dimension gets no args, and binds them itself.
type bindFunc func(b *binder, n *Node, args []*Value) (*Value, error)

// A function has a signature, and one of the three ways to bind a call.
type function struct {
	signature syntax.Signature
	bind      bindFunc
	// test returns the predicate on x, the first argument, for the call s or for its negation.
	test func(b *binder, s *Node, x *subject, not bool) (predicate, error)
	// rewrite returns other tests that mean the same, in which every constant is a literal.
	rewrite func(b *binder, s *Node) (*Node, error)
}

// Both are filled by init, as the functions that bind a call look others up.
var (
	functions = map[string]function{}
	grammar   = syntax.Grammar{}
)

// takes returns the signature of a function whose calls look like usage.
func takes(usage string, least, most int) syntax.Signature {
	return syntax.Signature{Usage: usage, Least: least, Most: most}
}

func init() {
	const many = math.MaxInt
	table := []function{
		{signature: takes("abs(x)", 1, 1), bind: (*binder).abs},
		{signature: takes("sign(x)", 1, 1), bind: numeric(eval.SignInt, eval.Sign)},
		{signature: takes("sqrt(x)", 1, 1), bind: numeric(nil, eval.Sqrt)},
		{signature: takes("exp(x)", 1, 1), bind: numeric(nil, eval.Exp)},
		{signature: takes("ln(x)", 1, 1), bind: numeric(nil, eval.Ln)},
		{signature: takes("log10(x)", 1, 1), bind: numeric(nil, eval.Log10)},
		{signature: takes("pow(x, y)", 2, 2), bind: (*binder).pow},
		{signature: takes("floor(x)", 1, 1), bind: numeric(eval.Copy, eval.Floor)},
		{signature: takes("ceil(x)", 1, 1), bind: numeric(eval.Copy, eval.Ceil)},
		{signature: takes("round(x) or round(x, 2)", 1, 2), bind: (*binder).round},
		{signature: takes("bin(x, 5)", 2, 2), bind: (*binder).bin},
		{signature: takes("sin(x)", 1, 1), bind: numeric(nil, eval.Sin)},
		{signature: takes("cos(x)", 1, 1), bind: numeric(nil, eval.Cos)},
		{signature: takes("tan(x)", 1, 1), bind: numeric(nil, eval.Tan)},
		{signature: takes("asin(x)", 1, 1), bind: numeric(nil, eval.Asin)},
		{signature: takes("acos(x)", 1, 1), bind: numeric(nil, eval.Acos)},
		{signature: takes("atan(x)", 1, 1), bind: numeric(nil, eval.Atan)},
		{signature: takes("atan2(y, x)", 2, 2), bind: numeric(nil, eval.Atan2)},
		{signature: takes("hypot(x, y)", 2, 2), bind: numeric(nil, eval.Hypot)},
		{signature: takes("radians(x)", 1, 1), bind: scaled(math.Pi / 180)},
		{signature: takes("degrees(x)", 1, 1), bind: scaled(180 / math.Pi)},
		{signature: takes("pi()", 0, 0), bind: func(*binder, *Node, []*Value) (*Value, error) { return floatConstant(math.Pi), nil }},
		{signature: takes("distance(lat, lon, 48.85, 2.35)", 4, 4), bind: (*binder).distance},

		{signature: takes("least(a, b, ...)", 1, many), bind: choice(eval.Least)},
		{signature: takes("greatest(a, b, ...)", 1, many), bind: choice(eval.Greatest)},
		{signature: takes("coalesce(a, b, ...)", 1, many), bind: choice(eval.Coalesce)},

		{signature: takes("year(t)", 1, 1), bind: datePart(calendar.Year)},
		{signature: takes("season(t)", 1, 1), bind: datePart(calendar.Season)},
		{signature: takes("month(t)", 1, 1), bind: datePart(calendar.Month)},
		{signature: takes("day(t)", 1, 1), bind: datePart(calendar.Day)},
		{signature: takes("dayofyear(t)", 1, 1), bind: datePart(calendar.DayOfYear)},
		{signature: takes("hour(t)", 1, 1), bind: datePart(calendar.Hour)},
		{signature: takes("minute(t)", 1, 1), bind: datePart(calendar.Minute)},
		{signature: takes("date_trunc('day', t)", 2, 2), bind: (*binder).dateTrunc},
		{signature: takes("time_bucket('6h', t)", 2, 2), bind: (*binder).timeBucket},

		{signature: syntax.Signature{Usage: "index(lat)", Least: 1, Most: 1, Dimension: 1}, bind: (*binder).index},
		{signature: syntax.Signature{Usage: "shift(x, time, 1)", Least: 3, Most: 3, Dimension: 2}, bind: (*binder).shift},
		{signature: syntax.Signature{Usage: "axis_min(time)", Least: 1, Most: 1, Dimension: 1, Constant: true}, bind: axisEnd(false)},
		{signature: syntax.Signature{Usage: "axis_max(time)", Least: 1, Most: 1, Dimension: 1, Constant: true}, bind: axisEnd(true)},

		{signature: takes("during(time, '2020-07')", 2, 2), test: (*binder).during},
		{signature: takes("nearest(lat, 48.85) or nearest(lat, 48.85, 0.5)", 2, 3), test: (*binder).nearest},
		{signature: takes("lon_between(lon, -10, 10)", 3, 3), test: (*binder).lonBetween},
		{signature: takes("has_flag(quality, 'cloud')", 2, 2), rewrite: (*binder).hasFlag},
	}
	for _, f := range table {
		name, _, _ := strings.Cut(f.signature.Usage, "(")
		functions[name], grammar[name] = f, f.signature
	}
}
