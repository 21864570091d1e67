package filter_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
)

func TestBuildersEqualTheirText(t *testing.T) {
	a, b, c := filter.Flag("a"), filter.Flag("b"), filter.Flag("c")
	for want, e := range map[string]filter.Expr{
		"":                           filter.And(filter.Expr{}),
		"FALSE":                      filter.Or(),
		"TRUE OR a":                  filter.Or(filter.Expr{}, a),
		"a AND b AND c":              filter.And(filter.And(a, filter.Expr{}, b), c),
		"a AND (b OR c)":             filter.And(a, filter.Or(b, c)),
		"a AND b OR NOT (b OR c)":    filter.Or(filter.And(a, b), filter.Not(filter.Or(b, c))),
		"NOT a IS NOT NULL":          filter.Not(filter.Not(filter.IsNull("a"))),
		`"a b" != 'it''s ’'`:         filter.Ne("a b", "it's ’"),
		"a < b":                      filter.Lt("a", filter.Col("b")),
		"a <= 0.1":                   filter.Le("a", float32(0.1)),
		"a > 9223372036854775808":    filter.Gt("a", float64(1<<63)),
		"a >= -Infinity":             filter.Ge("a", math.Inf(-1)),
		"a = NULL":                   filter.Eq("a", math.NaN()),
		"a = X'ff'":                  filter.Eq("a", "\xff"),
		"a = X'0001'":                filter.Eq("a", []byte{0, 1}),
		"a = TRUE":                   filter.Eq("a", true),
		"month(t) = 7":               filter.Eq(filter.Month("t"), time.July),
		"season(t) NOT IN ('DJF')":   filter.Not(filter.In(filter.Season("t"), []string{"DJF"})),
		"a IN (1, 2, 3, NULL, -1e9)": filter.In("a", []uint8{1, 2}, [1]int64{3}, nil, json.Number("-1e9")),
		"index(x) BETWEEN 1 AND 2.5": filter.Between(filter.Index("x"), uint16(1), 2.5),
		"s LIKE 'a%'":                filter.Like("s", "a%"),
		"during(t, '2020-07')":       filter.During("t", "2020-07"),
		"lon_between(x, -10, 1e+30)": filter.LonBetween("x", -10, 1e30),
		"nearest(t, TIMESTAMP '2020-01-31T05:00:00.5', INTERVAL '1h30m0s')": filter.NearestWithin("t",
			time.Date(2020, 1, 31, 6, 0, 0, 5e8, time.FixedZone("", 3600)), 90*time.Minute),
	} {
		if e.String() != want || !e.Equal(must(filter.Parse(want))) || e.IsZero() != (want == "") {
			t.Errorf("got %s, want %s", e, want)
		}
	}
	if a.Equal(b) || !must(filter.Parse(" \u00a0\n")).IsZero() {
		t.Error("distinct expressions are equal, or blank text is not zero")
	}
}

func TestGoTimesAndDurationsBind(t *testing.T) {
	table := testTable{newColumn("t", "time[ns]", []string{"2020-01-31T00:00:00.000000001", "2020-01-31"}), newColumn("d", "duration", []string{"-1.5ms", "1us"})}
	for _, e := range []filter.Expr{
		filter.Eq("t", time.Date(2020, 1, 31, 0, 0, 0, 1, time.UTC)),
		filter.Eq("d", -1500*time.Microsecond),
		filter.Lt("d", 999*time.Nanosecond),
		filter.Between("d", time.Duration(math.MinInt64), time.Duration(0)),
		filter.And(filter.Gt("t", time.Time{}), filter.Ne("d", time.Microsecond)),
	} {
		if got := table.passes(t, must(filter.Bind(e, table.describe)).Root); !slices.Equal(got, []bool{true, false}) {
			t.Errorf("%s passes %v", e, got)
		}
	}
}

func TestAnyNameAndStringSurvivesJSON(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	pieces := []string{"a", "1", "e", "_", " ", "'", `"`, "’", "“", "\u00a0", "−", "\x00", "\n", "not", "inf", "date", "X", ".", "<", "é", "\ufffd"}
	for range 3000 {
		name, other, text := g.text(pieces...), g.text(pieces...), g.text(pieces...)
		in := struct{ Where filter.Expr }{filter.Or(filter.Eq(name, text), filter.Flag(name), filter.Between(filter.Index(name), filter.Col(other), text+"\xff"))}
		var out struct{ Where filter.Expr }
		if err := json.Unmarshal(must(json.Marshal(in)), &out); err != nil || !out.Where.Equal(in.Where) ||
			!slices.Equal(out.Where.Columns(), slices.Compact([]string{name, other})) {
			t.Fatalf("%s came back as %s, %v", in.Where, out.Where, err)
		}
	}
}

func TestAMisusedBuilderIsAnErrorOnUse(t *testing.T) {
	for _, bad := range []filter.Expr{
		filter.Eq(5, 1), filter.Eq(nil, 1), filter.Eq("a", 1i), filter.Eq("a", []int{1}), filter.In("a", [][]int{{1}}),
		filter.Eq("a", filter.Expr{}), filter.Eq("\xff", 1), filter.Eq("a", json.Number("1 OR b")), filter.Eq("a", (*int)(nil)),
	} {
		e := filter.Not(filter.And(filter.Flag("b"), bad))
		_, bindErr := filter.Bind(e, fuzzTable().describe)
		_, marshalErr := json.Marshal(e)
		_, parseErr := filter.Parse(e.String())
		for _, err := range []error{bindErr, marshalErr, parseErr} {
			if _, ok := errors.AsType[*filter.Error](err); !ok {
				t.Errorf("%s gave %v", e, err)
			}
		}
	}
}

func TestErrorsShowThePlace(t *testing.T) {
	table := fuzzTable()
	long := strings.Repeat("b OR ", 30)
	for _, c := range []struct {
		e    filter.Expr
		want string
	}{
		{filter.And(filter.Flag("b"), must(filter.Parse("s = 'é'  AND\tlom > 1"))), "character 14: unknown column \"lom\": did you mean lon?\n  s = 'é'  AND lom > 1\n               ^"},
		{filter.Or(filter.Flag("b"), filter.Between("f", 1, "x")), "\n  f BETWEEN 1 AND 'x'\n                  ^"},
		{must(filter.Parse(long + "f OR " + long + "b")), "\n  ..." + long[:50] + "f OR " + long[:45] + "...\n" + strings.Repeat(" ", 55) + "^"},
	} {
		if _, err := filter.Bind(c.e, table.describe); err == nil || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
	if _, err := filter.Bind(must(filter.Parse("b = 'x' AND nothing > 1")), table.describe); !errors.Is(err, filter.ErrUnknownColumn) {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestLimits(t *testing.T) {
	nest := func(open string, n int) string {
		return strings.Repeat(open, n) + "b" + strings.Repeat(")", n*strings.Count(open, "("))
	}
	for _, open := range []string{"(", "NOT ", "NOT (", "b OR a > 1 AND (", "NOT (b OR "} {
		checkRoundTrip(t, must(filter.Parse(nest(open, 1000))))
		for _, n := range []int{1001, 500_000} {
			if _, err := filter.Parse(nest(open, n)); !errors.Is(err, filter.ErrTooLarge) || !strings.Contains(err.Error(), "deep") || len(err.Error()) > 400 {
				t.Errorf("%d of %q gave %v", n, open, err)
			}
		}
	}
	deep := must(filter.Parse(nest("NOT (b OR ", 3000), filter.WithMaxDepth(4000)))
	if _, err := filter.Bind(filter.Not(deep), fuzzTable().describe); err != nil {
		t.Errorf("a raised limit did not carry over to a builder: %v", err)
	}
	if _, err := filter.Parse("a = 10", filter.WithMaxBytes(5)); !errors.Is(err, filter.ErrTooLarge) {
		t.Errorf("six bytes gave %v", err)
	}
	if _, err := filter.Parse(strings.Repeat(" ", 16<<20+1)); !errors.Is(err, filter.ErrTooLarge) {
		t.Errorf("over 16 MiB gave %v", err)
	}
}

func TestBuildersKeepToTheLimits(t *testing.T) {
	b, table := filter.Flag("b"), fuzzTable()
	negated, alternating, doubled, chain := b, b, b, filter.Or()
	for i := range 100_000 {
		if i == 1000 {
			checkRoundTrip(t, negated)
			checkRoundTrip(t, alternating)
		}
		negated, alternating = filter.Not(negated), filter.And(b, filter.Or(b, alternating))
		doubled, chain = filter.And(doubled, doubled), filter.Or(chain, filter.Eq("a", i))
	}
	for _, e := range []filter.Expr{negated, alternating, doubled} {
		if _, err := filter.Bind(e, table.describe); !errors.Is(err, filter.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
	if bound, err := filter.Bind(chain, testTable{newColumn("a", "int32", nil)}.describe); err != nil || bound.Root.Op != filter.OpTerm {
		t.Errorf("a long chain is not one term: %v", err)
	}
}

func TestPositional(t *testing.T) {
	e := filter.And(filter.Lt(filter.Index("x"), filter.Col("y")), filter.Eq(filter.Index("y"), 1), filter.Not(filter.Eq(filter.Index("x"), 2)))
	if !e.Positional("x") || e.Positional("y") || e.Positional("z") || (filter.Expr{}).Positional("x") || !slices.Equal(e.Columns(), []string{"x", "y"}) {
		t.Errorf("%s has the columns %q, of which only x is positional", e, e.Columns())
	}
}
