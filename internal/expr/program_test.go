package expr

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/vec"
)

// One row alone goes through the Go loops. Many go through the vector kernels, and across the seams of blocks.
func TestBlocksAgreeWithSingleRows(t *testing.T) {
	r, all := rand.New(rand.NewPCG(5, 6)), forms()
	for _, form := range all {
		for range *rounds / 8 {
			v, table := randomValue(t, r, form, all), newTestTable(r, 2050+r.IntN(70))
			p := Compile(v, nil)
			out, err := table.run(p, 0, table.n)
			for i := r.IntN(7); err == nil && i < table.n; i += 7 {
				one, err := table.run(p, i, 1)
				if err != nil || one.Key(0) != out.Key(i) || v.input == nil && out.Key(i).Null != out.IsNull(i) {
					t.Fatalf("%s: row %d is %v alone (%v), and %v in its block", v, i, one.Key(0), err, out.Key(i))
				}
			}
		}
	}
}

func TestIntegersAreExactOrOverflow(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for text, exact := range map[string]func(z, i, j *big.Int) *big.Int{
		"i + j": (*big.Int).Add, "i - j": (*big.Int).Sub, "i * j": (*big.Int).Mul, "i & j": (*big.Int).And,
	} {
		p := Compile(bindValue(t, text, testScope), nil)
		for range 5000 {
			table := newTestTable(r, 1)
			i, j := table.read(p.inputs[0]), table.read(p.inputs[1])
			want := exact(new(big.Int), big.NewInt(vec.Values[int64](&i)[0]), big.NewInt(vec.Values[int64](&j)[0]))
			null := i.IsNull(0) || j.IsNull(0)
			out, err := table.run(p, 0, 1)
			if (err != nil) != (!null && !want.IsInt64()) || err == nil && (out.IsNull(0) != null || !null && vec.Values[int64](&out)[0] != want.Int64()) {
				t.Fatalf("%s: got %v, %v, want %v%s", text, out.Any(), err, want, table.show(p.value))
			}
		}
	}
}

func TestGivenPartsBecomeInputs(t *testing.T) {
	for text, want := range map[string]string{
		"f * cos(radians(x)) + COS(RADIANS( x ))": "f; cos(radians(x))",
		"x + 1": "x",
		"CASE WHEN b THEN x * 2 ELSE x * 2.0 END":     "x * 2.0; b; x",
		"(x * 2 > f) + i":                             "x * 2; f; i",
		"shift(shift(f, x, 1), x, 2) + shift(f, x,0)": "index(x) BETWEEN 2 AND 101; index(x) BETWEEN 3 AND 102; f; f",
		"1 + 2": "",
	} {
		p := Compile(bindValue(t, text, testScope), func(part *Value) bool {
			return !slices.ContainsFunc(part.Inputs(), func(in Input) bool { return in.Column != "x" })
		})
		var got []string
		for _, in := range p.Inputs() {
			got = append(got, in.String())
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func TestShiftsGoToTheLeaves(t *testing.T) {
	v := bindValue(t, "shift(shift(f, x, 1), x, 2)", testScope)
	want := []Input{{Column: "x", Positions: true}, {Column: "f", Shifts: []Shift{{"x", 3}}}}
	if column, _ := v.UnitsOf(); !reflect.DeepEqual(v.Inputs(), want) || column != "f" {
		t.Errorf("got %+v, with the units of %q", v.Inputs(), column)
	}
}

func TestKeysTellComputationsApart(t *testing.T) {
	groups := [][]string{
		{"f + 2", "(F)+2.0", "f + (1 + 1)"}, {"2 + f"}, {"i + 2"}, {"i + 2.0"}, {"f"}, {"f * 1"}, {"x"}, {"index(x)"},
		{"f > 1", "1 < f", "f > 1.0"}, {"f >= 1"}, {"g > 1"}, {"f IN (1)", "f = 1"}, {"f IN (1, NULL)"}, {"s LIKE 'a_'"}, {"s LIKE 'a__'"},
		{"month(t)"}, {"day(t)"}, {"month(t) = 1"}, {"day(t) = 1"}, {"month(t) < i"}, {"day(t) < i"}, {"shift(f, x, 1)"}, {"shift(f, x, 2)"},
		{"date_trunc('day', t)"}, {"date_trunc('week', t)"}, {"t + '1h'", "t + INTERVAL '60m'"}, {"'1'"}, {"1"}, {"1.0"}, {"TRUE"},
	}
	seen := map[string]string{}
	for _, group := range groups {
		key := bindValue(t, group[0], testScope).Key()
		if other, ok := seen[key]; ok {
			t.Errorf("%s has the key of %s", group[0], other)
		}
		for _, text := range group {
			if seen[key] = text; bindValue(t, text, testScope).Key() != key {
				t.Errorf("%s lacks the key of %s", text, group[0])
			}
		}
	}
}

func TestReplace(t *testing.T) {
	var asked []string
	scope := Scope{
		Column: func(name string) (Column, error) {
			asked = append(asked, name)
			return testScope.Column(name)
		},
		Replace: func(n *Node) (Column, bool, error) {
			_, isAggregate := n.Aggregate()
			return Column{Name: n.String(), Type: floatType.arrow}, isAggregate || n.String() == "i + j", nil
		},
	}
	v := bindValue(t, "i + j - f + max(h) - (count(*) > MAX(h)) + axis_max(x)", scope)
	if got := fmt.Sprint(v.Inputs(), asked); got != "[{i + j false []} {f false []} {max(h) false []} {count(*) false []}] [f x]" {
		t.Errorf("got %s", got)
	}
	if got := must(BindFilter(parse("sum(0) > 1 AND sum(0) < 5"), scope)).Root.Term.Operands()[0].String(); got != `sum("0")` {
		t.Errorf("the term is on %s", got)
	}
	if _, _, err := BindValue(parse("shift(max(h), x, 1)"), scope); err == nil {
		t.Error("an aggregate was shifted")
	}
}

func TestLongAndDeepExpressions(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(16 << 20))
	const n, depth = 100_000, 999
	nest := func(before, inner, after string) string {
		return strings.Repeat(before, depth) + inner + strings.Repeat(after, depth)
	}
	for text, want := range map[string]int64{
		"i" + strings.Repeat(" + i", n):                                     n + 1,
		"1" + strings.Repeat(" + 1", n/10):                                  n/10 + 1,
		"greatest(0" + strings.Repeat(", i", n/10) + ")":                    1,
		"CASE" + strings.Repeat(" WHEN i < 0 THEN 2", n/10) + " ELSE 3 END": 3,
		nest("i + (", "i", ")"):                                             depth + 1,
		nest("(", "i", " BETWEEN 0 AND i) + 0"):                             1,
		nest("(", "i", " IN (1, i, 2)) + 0"):                                1,
	} {
		root := parse(text)
		if again := parse(root.String()); again.String() != root.String() {
			t.Errorf("%.30s does not print back", text)
		}
		p := Compile(bindValue(t, text, testScope), nil)
		one := eval.Number[int64](vec.Int64, 1).Value
		out, err := p.Run(vec.Heap, 1, slices.Repeat([]vec.Vector{one}, len(p.Inputs())))
		if err != nil || vec.Values[int64](&out)[0] != want {
			t.Errorf("%.30s: got %v, %v, want %d", text, out.Any(), err, want)
		}
	}
	var shifts []string
	for i := range maxInputs + 1 {
		shifts = append(shifts, fmt.Sprintf("shift(f, long, %d)", i))
	}
	scope := Scope{Column: func(string) (Column, error) { return Column{Type: intType.arrow, Axis: coords.Positions(1e6)}, nil }}
	if _, _, err := BindValue(parse(strings.Join(shifts, " + ")), scope); !errors.Is(err, syntax.ErrTooLarge) {
		t.Errorf("too many inputs gave %v", err)
	}
}

func TestRunsShareAProgramAndLeakNothing(t *testing.T) {
	mem := memory.NewCheckedAllocator(vec.Scratch)
	defer mem.AssertSize(t, 0)
	p := Compile(bindValue(t, "CASE WHEN b THEN i * j ELSE hypot(f, h) END", testScope), nil)
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for range 50 {
				table := newTestTable(r, r.IntN(3000))
				var inputs []vec.Vector
				for _, leaf := range p.Inputs() {
					inputs = append(inputs, table.read(leaf))
				}
				want, wantErr := Compile(p.value, nil).Run(vec.Heap, table.n, inputs)
				got, err := p.Run(mem, table.n, inputs)
				if (err != nil) != (wantErr != nil) || !slices.Equal(got.Data, want.Data) || !slices.Equal(got.Valid, want.Valid) {
					t.Errorf("a shared program differs from a new one: %v, %v", err, wantErr)
				}
				got.Release()
			}
		})
	}
	group.Wait()
	if _, err := p.Run(mem, 1, nil); err == nil {
		t.Error("a program ran without its inputs")
	}
}
