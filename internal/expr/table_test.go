package expr

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/vec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var testColumns = map[string]Column{
	"f": {Type: arrow.PrimitiveTypes.Float64}, "g": {Type: arrow.PrimitiveTypes.Float64}, "h": {Type: arrow.PrimitiveTypes.Float32},
	"i": {Type: arrow.PrimitiveTypes.Int64}, "j": {Type: arrow.PrimitiveTypes.Int64}, "u": {Type: arrow.PrimitiveTypes.Uint64},
	"q": {Type: arrow.PrimitiveTypes.Int8, Units: "hours", Attrs: map[string]any{"flag_meanings": "a b", "flag_masks": []any{2.0, json.Number("12")}}},
	"b": {Type: arrow.FixedWidthTypes.Boolean}, "s": {Type: arrow.BinaryTypes.String}, "r": {Type: arrow.BinaryTypes.String},
	"t": {Type: &arrow.TimestampType{Unit: arrow.Second}, Calendar: "standard"},
	"n": {Type: &arrow.TimestampType{Unit: arrow.Nanosecond}, Calendar: "standard"},
	"d": {Type: arrow.FixedWidthTypes.Duration_ms},
	"x": {Type: arrow.PrimitiveTypes.Int64, Axis: coords.Positions(100)},
}

var testScope = Scope{Column: func(name string) (Column, error) {
	name, err := names.Resolve(name, slices.Sorted(maps.Keys(testColumns)))
	c := testColumns[name]
	c.Name = name
	return c, err
}}

func parse(text string) *Node { return must(Parse(text, syntax.DefaultLimits())) }

func bindValue(t testing.TB, text string, scope Scope) *Value {
	t.Helper()
	v, _, err := BindValue(parse(text), scope)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

var (
	edgeFloats = []float64{
		0, 1, 2, 0.5, 10, 90, 180, 1000, 709.78, 745, 1e-300, 5e-324, 1e-160, 1e154, 1e300, 1 << 53, 1 << 63, 1e6,
		math.Pi, math.Pi / 2, 3 * math.Pi / 2, math.MaxFloat64, math.Inf(1),
	}
	edgeInts = []int64{0, 0, 1, 3, 20, 100, 1 << 31, 3037000500, 1 << 53, 1 << 62, 5e18, math.MaxInt64, 951782400, 12219292800}
)

// randomVector returns values that lie close together or far apart, around the places where functions break.
func randomVector(r *rand.Rand, kind vec.Kind, n int) vec.Vector {
	v := vec.New(vec.Heap, kind, n)
	float, integer := pick(r, edgeFloats...)*pick(r, 1.0, 1, -1), pick(r, edgeInts...)*pick[int64](r, 1, 1, -1)
	spread, holes := r.IntN(5), r.IntN(4) == 0
	for i := range n {
		x := [...]float64{
			float, math.Float64frombits(math.Float64bits(float) + uint64(r.IntN(7)-3)), float + r.NormFloat64()/8,
			float + float64(r.IntN(9)-4), pick(r, edgeFloats...) * pick(r, 1.0, -1),
		}[spread]
		y := [...]int64{integer, integer + r.Int64N(4), integer + r.Int64N(30) - 15, integer + r.Int64N(1e7), pick(r, edgeInts...) * pick[int64](r, 1, -1)}[spread]
		if holes && r.IntN(4) == 0 {
			x = math.NaN()
		}
		switch kind {
		case vec.Float64:
			vec.Values[float64](&v)[i] = x
		case vec.Float32:
			vec.Values[float32](&v)[i] = float32(x)
		case vec.Text:
			v.Text[i] = [...]string{"", "a", "ab", "b"}[y&3]
		case vec.Bool:
			v.Data[i] = byte(y & 1)
		case vec.Int8:
			v.Data[i] = byte(y)
		default:
			vec.Values[int64](&v)[i] = y
		}
		if holes && r.IntN(3) == 0 {
			v.SetNull(i)
		}
	}
	return v
}

// A testTable makes up the same n rows for an input each time it is asked.
type testTable struct {
	random  *rand.Rand
	n       int
	vectors map[string]vec.Vector
}

func newTestTable(r *rand.Rand, n int) testTable { return testTable{r, n, map[string]vec.Vector{}} }

func (tt testTable) read(leaf *Value) vec.Vector {
	if _, ok := tt.vectors[leaf.key]; !ok {
		v := randomVector(tt.random, leaf.typ.kind, tt.n)
		if leaf.axis != nil {
			for i, p := range vec.Values[uint64](&v) {
				vec.Values[uint64](&v)[i] = p % uint64(leaf.axis.Len())
			}
		}
		if leaf.input.Positions {
			v.Valid = nil
		}
		tt.vectors[leaf.key] = v
	}
	return tt.vectors[leaf.key]
}

// run computes n rows from the given one on.
func (tt testTable) run(p *Program, from, n int) (vec.Vector, error) {
	var inputs []vec.Vector
	for _, leaf := range p.Inputs() {
		v := tt.read(leaf)
		inputs = append(inputs, v.Slice(vec.Heap, from, n))
	}
	return p.Run(vec.Heap, n, inputs)
}

func (tt testTable) bounds(leaf *Value) Bounds {
	v, b := tt.read(leaf), Bounds{Least: vec.Key{Null: true}, Greatest: vec.Key{Null: true}}
	for i := range v.Len {
		k := v.Key(i)
		if b.HasNull = b.HasNull || k.Null; k.Compare(b.Least, false) < 0 {
			b.Least = k
		}
		if k.Compare(b.Greatest, true) < 0 {
			b.Greatest = k
		}
	}
	return b
}

func (tt testTable) show(v *Value) (text string) {
	for _, leaf := range v.leaves {
		in := tt.read(leaf)
		text += fmt.Sprintf("\n%s = %v, valid %08b", leaf, in.Any(), in.Valid)
	}
	return text
}

// forms returns each function and operator of the language, with # for an operand.
func forms() []string {
	all := []string{
		"# + #", "# - #", "# * #", "f * f", "# / #", "# % #", "# & #", "-#", "# < #", "# = #", "# != #", "# >= #", "# IS NULL", "# BETWEEN # AND #",
		"# NOT IN (#, 1)", "# LIKE 'a%b'", "NOT #", "# AND #", "# OR #", "CASE WHEN # THEN # END", "CASE WHEN # > # THEN # ELSE # END",
		"date_trunc('week', #)", "date_trunc('season', #)", "shift(#, x, 2)", "has_flag(q, 'b')", "during(#, '2000')", "nearest(x, #)", "month(t) < day(t)",
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		s := functions[name].signature
		for n := s.Least; n <= min(s.Most, s.Least+2); n++ {
			if s.Dimension > 0 || strings.Contains(s.Usage, "'") {
				all = append(all, strings.NewReplacer("time,", "x,", "time)", "x)", "lat", "x", ", t)", ", #)").Replace(s.Usage))
			} else {
				all = append(all, name+"("+strings.TrimSuffix(strings.Repeat("#, ", n), ", ")+")")
			}
		}
	}
	// These two name columns that the table lacks or cannot test so, and have other forms above.
	return slices.DeleteFunc(all, func(form string) bool {
		return strings.Contains(form, "quality") || strings.HasPrefix(form, "during(x")
	})
}

// randomValue fills in a form until its types fit.
func randomValue(t testing.TB, r *rand.Rand, form string, all []string) *Value {
	var fill func(form string, depth int) string
	fill = func(form string, depth int) string {
		for strings.Contains(form, "#") {
			operand := pick(r, "f", "g", "f", "g", "h", "i", "j", "i", "u", "q", "b", "s", "r", "t", "n", "d")
			if k := r.IntN(8); k == 0 && depth > 0 {
				operand = "(" + fill(pick(r, all...), depth-1) + ")"
			} else if k < 3 {
				operand = pick(r, "0", "1", "2", "3", "-1", "-2", "-19", "0.5", "24", "1e300", "Inf", "NULL", "'6h'", "'ab'", "9223372036854775807")
			}
			form = strings.Replace(form, "#", operand, 1)
		}
		return form
	}
	for range 10_000 {
		if n, err := Parse(fill(form, 2), syntax.DefaultLimits()); err == nil {
			if v, _, err := BindValue(n, testScope); err == nil {
				return v
			}
		}
	}
	t.Fatalf("no operands fit %s", form)
	return nil
}
