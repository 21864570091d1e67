package filter_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr"
)

func TestBuildersOfValuesEqualTheirText(t *testing.T) {
	for want, o := range map[string]filter.Operand{
		"(a + 1) * (b - 2.0) / -c % 3 & 4":      filter.BitAnd(filter.Mod(filter.Div(filter.Mul(filter.Add("a", 1), filter.Sub("b", 2.0)), filter.Neg("c")), uint8(3)), 4),
		"a - (b - -1e+30) - -(1)":               filter.Sub(filter.Sub("a", filter.Sub("b", -1e30)), filter.Neg(json.Number("1"))),
		`"sea-ice" + INTERVAL '6h0m0s'`:         filter.Add("sea-ice", 6*time.Hour),
		"abs(sign(sqrt(exp(ln(log10(a))))))":    filter.Abs(filter.Sign(filter.Sqrt(filter.Exp(filter.Ln(filter.Log10("a")))))),
		"sin(cos(tan(asin(acos(atan(a))))))":    filter.Sin(filter.Cos(filter.Tan(filter.Asin(filter.Acos(filter.Atan("a")))))),
		"bin(round(floor(ceil(a)), 2), 5)":      filter.Bin(filter.Round(filter.Floor(filter.Ceil("a")), 2), 5),
		"degrees(atan2(radians(y), pi()))":      filter.Degrees(filter.Atan2(filter.Radians("y"), filter.Pi())),
		"pow(hypot(u, v), 3)":                   filter.Pow(filter.Hypot("u", "v"), 3),
		"distance(lat, lon, 48.85, 2.35)":       filter.Distance("lat", "lon", 48.85, 2.35),
		"least(greatest(a, 1), NULL)":           filter.Least(filter.Greatest("a", 1), nil),
		"coalesce(s, 'none')":                   filter.Coalesce("s", filter.Const("none")),
		"hour(date_trunc('day', t))":            filter.Call("HOUR", filter.DateTrunc("day", "t")),
		"time_bucket(INTERVAL '1m0s', t)":       filter.TimeBucket(time.Minute, "t"),
		"axis_max(t) - axis_min(t)":             filter.Sub(filter.AxisMax("t"), filter.AxisMin("t")),
		"shift(month(t) + index(x), x, -1)":     filter.Shift(filter.Add(filter.Month("t"), filter.Index("x")), "x", -1),
		`CASE WHEN a THEN "case" ELSE 0 END`:    filter.Case(filter.Flag("a"), "case", 0),
		"(t > 303) + has_flag(q, 'cloud')":      filter.Add(filter.Gt("t", 303), filter.Bool(filter.HasFlag("q", "cloud"))),
		`count(*) + count("0") + sum(+1)`:       filter.Add(filter.Add(filter.CountRows(), filter.Count("0")), filter.Sum(1)),
		"mean(a) - min(a) * max(a) / std(a)":    filter.Sub(filter.Mean("a"), filter.Div(filter.Mul(filter.Min("a"), filter.Max("a")), filter.Std("a"))),
		"coalesce(b, FALSE) AND abs(a) > b * 2": filter.Bool(filter.And(filter.IsTrue(filter.Coalesce("b", false)), filter.Gt(filter.Abs("a"), filter.Mul("b", 2)))),
		"+1":                                    filter.Const(1),
	} {
		item := must(expr.ParseSelect(o.As("my name")))[0]
		if o.String() != want || must(filter.ParseOperand(want)).String() != want || item.Node.AsItem() != want || item.Alias != "my name" {
			t.Errorf("got %s, want %s", o, want)
		}
	}
}

func TestPlainOperandsAreComparable(t *testing.T) {
	seen := map[filter.Operand]int{}
	for range 2 {
		for _, o := range []filter.Operand{filter.Col("t"), filter.Col("u"), filter.Index("t"), filter.Month("t"), filter.Year("t")} {
			seen[o]++
		}
	}
	if len(seen) != 5 || (filter.Operand{}) != filter.Col("") {
		t.Errorf("got %v", seen)
	}
}

func TestAMisusedBuilderOfValuesIsAnErrorOnUse(t *testing.T) {
	deep, doubled := filter.Col("f"), filter.Col("f")
	for range 1001 {
		deep, doubled = filter.Abs(deep), filter.Add(doubled, doubled)
	}
	for want, o := range map[string]filter.Operand{
		"complex128": filter.Add("f", 1i), "did you mean sqrt": filter.Call("sqr", "f"), "wrong number": filter.Least(), "sum(x)": filter.Call("sum"),
		"name of a dimension": filter.Call("index", 1), "UTF-8": filter.Month("\xff"), "too deep": deep, "too long": doubled,
	} {
		_, err := filter.Bind(filter.Gt(filter.Neg(o), 1), fuzzTable().describe)
		_, parseErr := filter.ParseOperand(o.String())
		if e, ok := errors.AsType[*filter.Error](err); !ok || !strings.Contains(e.Msg, want) || parseErr == nil {
			t.Errorf("want %s, got %v and %v", want, err, parseErr)
		}
	}
	if _, err := filter.ParseOperand(" "); err == nil {
		t.Error("blank text is a value")
	}
}

func TestAComputedTermReportsOverflow(t *testing.T) {
	table := fuzzTable()
	term := must(filter.Bind(filter.Gt(filter.Mul("i", 2), filter.Col("f")), table.describe)).Root.Term
	err := term.Test(make([]byte, 1), must(table.find("i")).keys, must(table.find("f")).keys)
	if !term.Computes() || !slices.Equal(term.Columns(), []string{"i", "f"}) || !errors.Is(err, agg.ErrOverflow) {
		t.Errorf("%s takes %v, and gave %v", term, term.Columns(), err)
	}
}
