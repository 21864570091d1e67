package expr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr/syntax"
)

func TestItems(t *testing.T) {
	for text, want := range map[string]string{
		"a+1 AS b, (a) ,\"c d\" as 0":                  `a + 1|a+1|b; a|(a)|; "c d"|"c d"|0`,
		"0, 1e5, in, nan, not as as, +1, -1, +nan":     `"0"|0|; "1e5"|1e5|; "in"|in|; "nan"|nan|; "not"|not|as; +1|+1|; -1|-1|; +NULL|+nan|`,
		"COUNT(*), sum(0), max(null), sum(0 + 1)":      `count(*)|COUNT(*)|; sum("0")|sum(0)|; max("null")|max(null)|; sum(0 + 1)|sum(0 + 1)|`,
		"sum((1)), count(distinct), index(0)":          `sum(+1)|sum((1))|; count("distinct")|count(distinct)|; index("0")|index(0)|`,
		"t + interval 6 hour as u, interval '1d' as d": `t + INTERVAL '6 hour'|t + interval 6 hour|u; INTERVAL '1d'|interval '1d'|d`,
		`clim.normal, clim."sea ice" AS a.b`:           `"clim.normal"|clim.normal|; "clim.sea ice"|clim."sea ice"|a.b`,
		"":                                             "select: expected a column or a value, found the end",
		"a,":                                           "select, at character 3: expected a column or a value, found the end",
		"a b":                                          "select, at character 3: expected an operator, AS, a comma or the end, found b",
		"a desc":                                       "select, at character 3: expected an operator, AS, a comma or the end, found desc",
		`a AS ""`:                                      `select, at character 6: expected a name, found ""`,
		"sum(*)":                                       "select, at character 5: expected a column or a value, found *",
		"sum(distinct a)":                              "select, at character 5: sum does not take DISTINCT: expected sum(x)",
	} {
		items, err := ParseSelect(text)
		var got []string
		for _, item := range items {
			got = append(got, item.Node.AsItem()+"|"+item.Text+"|"+item.Alias)
		}
		if err != nil {
			got = strings.Split(err.Error(), "\n")[:1]
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, strings.Join(got, "; "), want)
		}
	}
	var got []string
	for _, item := range must(ParseOrder("desc desc, 0 ASC, asc, a - b DESC")) {
		got = append(got, fmt.Sprint(item.Node, " ", item.Descending))
	}
	if want := `"desc" true; "0" false; "asc" false; a - b true`; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if _, err := ParseOrder("a up"); err == nil || !strings.HasPrefix(err.Error(), "order by, at character 3") {
		t.Errorf("got %v", err)
	}
}

func TestPrintingKeepsOnlyNeededBrackets(t *testing.T) {
	for text, want := range map[string]string{
		"((a + b) + c) * (d)": "(a + b + c) * d", "a + (b + c) - (d * e)": "a + (b + c) - d * e", "(a & (4 + 1)) = (4)": "a & 4 + 1 = 4",
		"- -a - - 1 - -(1)": "-(-a) - -1 - -(1)", "-(a * b) * -a": "-(a * b) * -a", "(a > 1) IS NOT NULL": "(a > 1) IS NOT NULL",
		"(NOT a) = (b IN (1, (c OR d)))": "(NOT a) = (b IN (1, c OR d))", "case when (a) then case when b then 1 end else case end": `CASE WHEN a THEN CASE WHEN b THEN 1 END ELSE "case" END`,
	} {
		if got := parse(text).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestMentionsAndEqualities(t *testing.T) {
	n := parse("shift(v, time, 1) = index(x) + axis_max(y) AND (index(z) = z AND sum(v) = 1)")
	var got []string
	for _, m := range n.Mentions() {
		got = append(got, fmt.Sprint(m.Name, " ", m.Positional, m.Constant, m.At.Errorf("").Pos))
	}
	if want := "v false false 6; time true false 9; x true false 26; y false true 40; z false false 54"; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if sides, ok := n.Equalities(); !ok || len(sides) != 3 || sides[1][1].String() != "z" || !n.HasAggregate() || sides[0][0].HasAggregate() {
		t.Errorf("got %v, %v", sides, ok)
	}
	if _, ok := parse("a = 1 AND b > 2").Equalities(); ok {
		t.Error("> passed for an equality")
	}
}

func TestEveryKindOfNestingHasALimit(t *testing.T) {
	for _, level := range [][2]string{{"abs(", ")"}, {"-", ""}, {"-(", ")"}, {"a IN (", ")"}, {"CASE WHEN a THEN ", " END"}, {"1 + (", ")"}} {
		for depth, tooDeep := range map[int]bool{1000: false, 1001: true, 200_000: true} {
			_, err := ParseSelect(strings.Repeat(level[0], depth) + "a" + strings.Repeat(level[1], depth))
			if errors.Is(err, syntax.ErrTooLarge) != tooDeep || !tooDeep && err != nil {
				t.Errorf("%d of %s gave %v", depth, level[0], err)
			}
		}
	}
}

// sameTree compares all but the places of two trees, and how their ANDs and ORs nest.
func sameTree(a, b *Node) bool {
	if a.Form != b.Form || a.Relation != b.Relation || a.Text != b.Text {
		return false
	}
	if a.Form >= syntax.And {
		return slices.EqualFunc(a.Members(), b.Members(), sameTree)
	}
	return slices.EqualFunc(a.Args(), b.Args(), sameTree)
}

// FuzzExpression takes text through the three entries of the parser, and each tree through printing, binding, bounds and rows.
func FuzzExpression(f *testing.F) {
	r, all := rand.New(rand.NewPCG(1, 2)), forms()
	for _, form := range all {
		f.Add(randomValue(f, r, form, all).String())
	}
	f.Add(`count(*) AS "n", sum(0) desc, t - DATE '2020-01-31', X'00' < s`)
	f.Fuzz(checkText)
}

// Words in any order reach corners of the grammar that a fuzzer of bytes is slow to find.
func TestRandomWords(t *testing.T) {
	r, all := rand.New(rand.NewPCG(11, 12)), forms()
	words := strings.Fields(`( ) ( ) , + - * & < = f i b t x 0 1.5 inf null true '6h' '2000-01-01' x'00' not and or in is like escape between
		case when then else end as desc distinct interval date sum( count( month( shift( least( "end" a.b`)
	for range 100 * *rounds {
		text := strings.Fields(strings.NewReplacer("#", " # ", ",", " , ").Replace(strings.Replace(pick(r, all...), "#", pick(r, all...), 1)))
		for i := range text {
			if r.IntN(12) == 0 {
				text[i] = pick(r, words...) + " " + pick(r, "", text[i])
			}
			text[i] = strings.ReplaceAll(text[i], "#", pick(r, "f", "i", "b", "t", "x", "d", "s", "1", "null", pick(r, words...)))
		}
		checkText(t, strings.Join(text, " "))
	}
}

func checkText(t *testing.T, text string) {
	hasPlace := func(err error) bool {
		e, ok := errors.AsType[*Error](err)
		if err != nil && !errors.Is(err, agg.ErrOverflow) && (!ok || e.Text != text || e.Pos > len(text) || text != "" && !strings.HasSuffix(e.Error(), "^")) {
			t.Fatalf("%s gave an error with no place: %v", text, err)
		}
		return err != nil
	}
	selected, err := ParseSelect(text)
	hasPlace(err)
	ordered, err := ParseOrder(text)
	hasPlace(err)
	items := append(selected, ordered...)
	if n, err := Parse(text, syntax.DefaultLimits()); !hasPlace(err) && n != nil {
		items = append(items, Item{Node: n})
	}
	for _, item := range items {
		n, table := item.Node, newTestTable(rand.New(rand.NewPCG(1, 2)), 8)
		if !sameTree(n, parse(n.String())) || !sameTree(n, must(ParseSelect(n.AsItem()))[0].Node) {
			t.Fatalf("%s is another tree once printed as %s", text, n)
		}
		if v, _, err := BindValue(n, testScope); !hasPlace(err) {
			_, err = table.run(Compile(v, nil), 0, table.n)
			hasPlace(err)
		}
		if bound, err := BindFilter(n, testScope); !hasPlace(err) && bound.Root.Term != nil {
			checkVerdict(t, bound.Root.Term, table)
		}
	}
}
