package expr

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
)

var rounds = flag.Int("rounds", 40, "random expressions for each function in the property tests")

func TestBoundsHoldEveryRow(t *testing.T) {
	r, all := rand.New(rand.NewPCG(1, 2)), forms()
	for _, form := range all {
		for range *rounds {
			v := randomValue(t, r, form, all)
			p := Compile(v, nil)
			for range 20 {
				table := newTestTable(r, 1+r.IntN(8))
				bounds := p.steps.Bound(func(i int) eval.Interval {
					b := table.bounds(p.inputs[i])
					return eval.Known(p.inputs[i].typ.kind, b.Least, b.Greatest, b.HasNull)
				})
				out, err := table.run(p, 0, table.n)
				if err != nil && (!errors.Is(err, agg.ErrOverflow) || !bounds.Overflow || !v.MayOverflow()) {
					t.Fatalf("%s: %v, but the bounds are %+v%s", v, err, bounds, table.show(v))
				}
				for i := 0; i < out.Len && !bounds.Overflow; i++ {
					inside := bounds.Null
					if k := out.Key(i); !k.Null {
						key := bounds.Domain.KeyOf(k)
						inside = !bounds.Empty && bounds.Lo.Compare(key) <= 0 && key.Compare(bounds.Hi) <= 0
					}
					if !inside {
						t.Fatalf("%s: row %d of %v (valid %08b) is outside %v to %v, %+v%s", v, i, out.Any(), out.Valid,
							bounds.Domain.Value(bounds.Lo), bounds.Domain.Value(bounds.Hi), bounds, table.show(v))
					}
				}
			}
		}
	}
}

// Each value is compared with one of its own results, which is where a verdict is most easily wrong.
func TestVerdictsAgreeWithRows(t *testing.T) {
	r, all := rand.New(rand.NewPCG(3, 4)), forms()
	verdicts := map[verdict.Verdict]int{}
	for _, form := range all {
		for range *rounds {
			v, table := randomValue(t, r, form, all), newTestTable(r, 1+r.IntN(8))
			other := pick(r, "f", "i", "u", "t", "s")
			if out, err := table.run(Compile(v, nil), 0, 1); err == nil && r.IntN(4) > 0 {
				other = literalOf(v.node, newConstant(v.typ, &eval.Constant{Value: out})).String()
			}
			text := fmt.Sprintf("%s((%s) %s %s)", pick(r, "", "NOT "), v, pick(r, "<", "<=", "=", ">"), other)
			if bound, err := BindFilter(parse(text), testScope); err == nil && bound.Root.Term != nil {
				verdicts[checkVerdict(t, bound.Root.Term, table)]++
			}
		}
	}
	if total := len(all) * *rounds; verdicts[verdict.None] < total/20 || verdicts[verdict.All] < total/20 {
		t.Errorf("of %d filters, too few were decided: %v", total, verdicts)
	}
}

func checkVerdict(t *testing.T, term *Term, table testTable) verdict.Verdict {
	got := term.Judge(func(in Input) (Bounds, bool) {
		for _, leaf := range unite(term.operands[0].leaves, term.operands[len(term.operands)-1].leaves) {
			if reflect.DeepEqual(*leaf.input, in) {
				return table.bounds(leaf), true
			}
		}
		return Bounds{}, false
	})
	var operands []vec.Vector
	for _, p := range term.programs() {
		out, err := table.run(p, 0, table.n)
		if err != nil && got != verdict.Some {
			t.Fatalf("%s: the verdict is %v, but %v", term, got, err)
		} else if err != nil {
			return got
		}
		operands = append(operands, out)
	}
	passes := []byte{0}
	if err := term.Test(passes, operands); err != nil || got == verdict.None && passes[0] != 0 || got == verdict.All && passes[0] != 1<<table.n-1 {
		t.Fatalf("%s: the verdict is %v, but the rows give %08b, %v%s", term, got, passes, err, table.show(term.operands[0]))
	}
	return got
}

func TestBoundsDecide(t *testing.T) {
	ranges := map[string][2]vec.Key{
		"f": {{Rank: vec.Rank(-5.0)}, {Rank: vec.Rank(4.0)}}, "g": {{Rank: vec.Rank(10.0)}, {Rank: vec.Rank(12.0)}},
		"i": {{Rank: vec.Rank[int64](8)}, {Rank: vec.Rank[int64](11)}}, "j": {{Null: true}, {Null: true}},
		"t": {{Rank: vec.Rank[int64](0)}, {Rank: vec.Rank[int64](40 * 86400)}}, "s": {{Text: "a"}, {Text: "b"}},
	}
	for text, want := range map[string]verdict.Verdict{
		"hypot(f, g) > 13.1": verdict.None, "hypot(f, g) > 12.9": verdict.Some, "hypot(f, g) > 9.9": verdict.All,
		"10 - 2 * f > 20": verdict.None, "sqrt(f * f + g * g) > 13": verdict.None, "sqrt(f) >= 0": verdict.Some, "g / f > 1e300": verdict.Some,
		"f < g": verdict.All, "g < i": verdict.Some, "f >= i": verdict.None, "f < h": verdict.Some,
		"i & 4 = 4": verdict.None, "i & 8 = 8": verdict.All, "i % 24 = 0": verdict.None, "i * 4611686018427387904 < 0": verdict.Some,
		"j + 1 > 0": verdict.None, "j IS NULL": verdict.All, "coalesce(j, i) > 7": verdict.All, "CASE WHEN f > 5 THEN h ELSE g END > 9": verdict.All,
		"month(t) = 7": verdict.None, "year(t + '1d') = 1970": verdict.All, "s LIKE 'c%d'": verdict.None, "cos(g / 10) > 0.6": verdict.None,
		"distance(f, g, 48.85, 2.35) < 50": verdict.None, "pow(f, 3) > 65": verdict.None,
	} {
		got := must(BindFilter(parse(text), testScope)).Root.Term.Judge(func(in Input) (Bounds, bool) {
			r, ok := ranges[in.Column]
			return Bounds{r[0], r[1], r[0].Null}, ok
		})
		if got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestComputedTermsAreExactOnTheirAxis(t *testing.T) {
	axes := map[string]*coords.Axis{
		"long": coords.Positions(1e12), "x": coords.Positions(50_000),
		"lat": must(coords.NewAxis([]int64{60, 0, 0, -30, 7}, []bool{false, false, true, false, false})),
	}
	scope := Scope{Column: func(name string) (Column, error) { return Column{Type: intType.arrow, Axis: axes[name]}, nil }}
	for text, want := range map[string]string{
		"index(x) % 20000 = 1": "{1, 20001, 40001}", "long * 2 < 7": "{0:4}", "x * x > index(x) * 49997": "{49998:50000}",
		"cos(radians(lat)) > 0.8": "{1, 3:5}", "lat + 1 IS NULL": "{2}", "lat > shift(lat, lat, 1)": "{4}", "shift(lat, lat, -2) IS NULL": "{0, 3:5}",
		"x * 4611686018427387904 > 0": "", "x + lat > 0": "", "x + v > 0": "", "shift(lat, x, 1) > 0": "",
	} {
		_, set, ok := must(BindFilter(parse(text), scope)).Root.Term.Positions()
		if ok != (want != "") || ok && set.String() != want {
			t.Errorf("%s: got %v, %v, want %s", text, set, ok, want)
		}
	}
}
