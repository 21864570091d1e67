package filter_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/calendar"
)

// truth is ordered so that AND is min, OR is max and NOT is the mirror image.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// A generator makes random filters, each with a naive row-by-row meaning.
// Numbers are multiples of 1/8, so that no rounding noise arises.
type generator struct {
	*rand.Rand
	table testTable
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

var generatedSpecs = []string{
	"int8", "uint8", "int16", "uint32", "int64", "uint64", "float32", "float64", "bool", "string", "string",
	"int16, scale=0.25, offset=3", "int8, scale=-0.5", "float32, scale=2", "time", "time[s]", "time[ns], calendar=noleap",
	"time[s], calendar=360_day", "time[s], calendar=standard",
}

func (g generator) cell(spec string, year int) string {
	switch kind, _, _ := strings.Cut(spec, ","); {
	case kind == "bool":
		return pick(g, "true", "false")
	case kind == "string":
		return strconv.Quote(g.text("a", "b", "é"))
	case strings.HasPrefix(kind, "time"):
		return fmt.Sprintf("%d-%02d-%02dT%02d:%02d", year+g.IntN(4)/3, pick(g, 1, 2, 10, 10, 12), pick(g, 1, 2, 4, 15, 16, 28), pick(g, 0, 1, 12, 23), pick(g, 0, 0, 1, 59))
	case kind == "uint64" && g.IntN(6) == 0:
		return strconv.FormatUint(1<<64-1-g.Uint64N(3), 10)
	case kind == "int64" && g.IntN(6) == 0:
		return strconv.FormatInt(pick[int64](g, -1<<63, 1<<63-3, 1<<53)+g.Int64N(3), 10)
	case kind[0] == 'f' && g.IntN(10) == 0:
		return pick(g, "NaN", "-0", "1000.5")
	case kind[0] == 'f':
		return fmt.Sprint(float64(g.IntN(81)-40) / 4)
	case kind[0] == 'u':
		return strconv.Itoa(g.IntN(60))
	}
	return strconv.Itoa(g.IntN(61) - 30)
}

func (g generator) text(letters ...string) (s string) {
	for range g.IntN(5) {
		s += pick(g, letters...)
	}
	return s
}

func (g generator) column(name string, rows int) *testColumn {
	spec, year := pick(g, generatedSpecs...), pick(g, 1969, 1999)
	if strings.HasSuffix(spec, "standard") {
		year = 1582
	}
	cells, withNulls := make([]string, rows), g.IntN(2) == 0
	for i := range cells {
		if cells[i] = g.cell(spec, year); withNulls && g.IntN(6) == 0 {
			cells[i] = "null"
		}
	}
	if g.IntN(3) == 0 {
		return newColumn(name, spec, cells)
	}
	if direction := pick(g, 1, -1, 0); direction != 0 {
		c := newColumn(name, spec, slices.Clone(cells))
		slices.SortFunc(cells, func(a, b string) int {
			order, _ := compareNaive(naive(c.values[slices.Index(c.cells, a)]), naive(c.values[slices.Index(c.cells, b)]))
			return direction * order
		})
	}
	return newColumn(name, spec+", dimension", cells)
}

// naive returns a value as nil, a string or a *big.Rat.
func naive(value any) any {
	switch v := reflect.ValueOf(value); {
	case value == nil || v.Kind() == reflect.String:
		return value
	case v.CanInt():
		return big.NewRat(v.Int(), 1)
	case v.CanUint():
		return new(big.Rat).SetUint64(v.Uint())
	case v.CanFloat():
		return new(big.Rat).SetFloat64(v.Float())
	}
	return big.NewRat(int64(truthOf(value == true)/yes), 1)
}

func compareNaive(a, b any) (order int, known bool) {
	if a == nil || b == nil {
		return 0, false
	}
	if s, ok := a.(string); ok {
		return strings.Compare(s, b.(string)), true
	}
	return a.(*big.Rat).Cmp(b.(*big.Rat)), true
}

// A side is what a builder takes, with its naive value in each row.
type side struct {
	arg    any
	class  string // sides of one class can be compared
	at     func(row int) any
	column *testColumn // if it is a plain column
}

func (g generator) side() side {
	c := pick(g, g.table...)
	switch {
	case c.Axis != nil && g.IntN(6) == 0:
		return side{filter.Index(c.Name), "number", func(row int) any { return naive(row) }, nil}
	case c.isTime && g.IntN(3) > 0:
		part := calendar.Part(g.IntN(6))
		build := []func(string) filter.Operand{filter.Year, filter.Month, filter.Day, filter.Hour, filter.Minute, filter.DayOfYear}[part]
		return side{build(c.Name), "number", func(row int) any {
			if c.values[row] == nil {
				return nil
			}
			return naive(c.clock.Part(part, c.values[row].(int64)))
		}, nil}
	}
	s := side{filter.Col(c.Name), "number", func(row int) any { return naive(c.values[row]) }, c}
	switch {
	case c.isText:
		s.class = "text"
	case c.Type.Name() == "bool":
		s.class = "bool"
	case c.isTime:
		s.class, s.at = "time "+c.Calendar, func(row int) any {
			if c.values[row] == nil {
				return nil
			}
			return big.NewRat(c.values[row].(int64), c.clock.PerSecond)
		}
	}
	return s
}

// against returns a constant at or near a value of s, or now and then NULL or another column.
func (g generator) against(s side, constant bool) side {
	if other := g.side(); !constant && other.class == s.class && g.IntN(5) == 0 {
		return other
	}
	value := s.at(g.IntN(len(g.table[0].cells)))
	arg := value
	switch r, _ := value.(*big.Rat); {
	case value == nil && g.IntN(4) > 0:
		return g.against(s, constant)
	case value == nil:
	case s.class == "text":
		value = pick(g, value, any(g.text("a", "b", "é")))
		arg = value
	case strings.HasPrefix(s.class, "time"):
		seconds := r.Num().Int64() + pick[int64](g, 0, 0, 1, -3600, 86400)
		value, arg = naive(seconds), calendar.Clock{Calendar: s.column.clock.Calendar, PerSecond: 1}.Format(seconds)
	default:
		r = new(big.Rat).Add(r, big.NewRat(pick[int64](g, 0, 0, 0, 1, -4, 8, -8, 2400), 8))
		value, arg = r, json.Number(r.FloatString(3))
	}
	return side{arg: arg, at: func(int) any { return value }}
}

type meaning func(row int) truth

func compared(a, b side, holds func(order int) bool) meaning {
	return func(row int) truth {
		if order, known := compareNaive(a.at(row), b.at(row)); known {
			return truthOf(holds(order))
		}
		return unknown
	}
}

func tested(s side, holds func(value any) bool) meaning {
	return func(row int) truth {
		if s.at(row) == nil {
			return unknown
		}
		return truthOf(holds(s.at(row)))
	}
}

func (g generator) test() (filter.Expr, meaning) {
	s := g.side()
	a, b := g.against(s, false), g.against(s, false)
	switch form := g.IntN(9); {
	case form == 0:
		return filter.IsNull(s.arg), func(row int) truth { return truthOf(s.at(row) == nil) }
	case form == 1:
		lo, hi := compared(s, a, func(o int) bool { return o >= 0 }), compared(s, b, func(o int) bool { return o <= 0 })
		return filter.Between(s.arg, a.arg, b.arg), func(row int) truth { return min(lo(row), hi(row)) }
	case form == 2:
		args, items := []any{a.arg}, []side{a}
		for range pick(g, 0, 2, 40) {
			item := g.against(s, true)
			args, items = append(args, item.arg), append(items, item)
		}
		return filter.In(s.arg, args), func(row int) (result truth) {
			for _, item := range items {
				result = max(result, compared(s, item, func(o int) bool { return o == 0 })(row))
			}
			return result
		}
	case form <= 5 && s.column != nil:
		if e, m := g.function(s); m != nil {
			return e, m
		}
	}
	i := g.IntN(6)
	build := []func(any, any) filter.Expr{filter.Lt, filter.Le, filter.Eq, filter.Ne, filter.Ge, filter.Gt}[i]
	return build(s.arg, a.arg), compared(s, a, func(o int) bool { return []bool{o < 0, o <= 0, o == 0, o != 0, o >= 0, o > 0}[i] })
}

// function returns one of the tests that suit the column's type, or a nil meaning.
func (g generator) function(s side) (filter.Expr, meaning) {
	c, target := s.column, g.against(s, true)
	switch {
	case s.class == "bool":
		return filter.Flag(c.Name), tested(s, func(v any) bool { return v.(*big.Rat).Sign() > 0 })
	case s.class == "text":
		pattern := g.text("a", "b", "é", "%", "%", "_")
		re := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		return filter.Like(c.Name, pattern), tested(s, func(v any) bool { return re.MatchString(v.(string)) })
	case target.arg == nil:
	case c.Axis != nil && g.IntN(2) == 0:
		var best, least *big.Rat
		for row := range c.cells {
			if v, ok := s.at(row).(*big.Rat); ok {
				d := new(big.Rat).Sub(v, target.at(0).(*big.Rat))
				if d.Abs(d); best == nil || d.Cmp(least) < 0 || d.Cmp(least) == 0 && v.Cmp(best) > 0 {
					best, least = v, d
				}
			}
		}
		if c.isTime || g.IntN(2) == 0 {
			return filter.Nearest(c.Name, target.arg), tested(s, func(v any) bool { return best.Cmp(v.(*big.Rat)) == 0 })
		}
		near := least.Cmp(big.NewRat(1, 2)) <= 0
		return filter.NearestWithin(c.Name, target.arg, 0.5), tested(s, func(v any) bool { return near && best.Cmp(v.(*big.Rat)) == 0 })
	case c.isTime:
		period := target.arg.(string)[:pick(g, 4, 7, 10, 13)]
		clock := calendar.Clock{Calendar: c.clock.Calendar, PerSecond: 1}
		return filter.During(c.Name, period), tested(s, func(v any) bool { return strings.HasPrefix(clock.Format(v.(*big.Rat).Num().Int64()), period) })
	case !strings.HasSuffix(c.Type.Name(), "int64"):
		west, east := g.IntN(60)-30+pick(g, 0, 360, -360), g.IntN(60)-30+pick(g, 0, 0, 360)
		return filter.LonBetween(c.Name, west, east), tested(s, func(v any) bool {
			lon, _ := v.(*big.Rat).Float64()
			eastward := func(eighths int) int { return ((eighths-8*west)%2880 + 2880) % 2880 }
			return max(east-west, west-east) >= 360 || eastward(int(8*lon)) <= eastward(8*east)
		})
	}
	return filter.Expr{}, nil
}

func (g generator) filter(depth int) (filter.Expr, meaning) {
	if depth == 0 || g.IntN(5) == 0 {
		return g.test()
	}
	a, first := g.filter(depth - 1)
	if g.IntN(3) == 0 {
		return filter.Not(a), func(row int) truth { return yes - first(row) }
	}
	b, second := g.filter(depth - 1)
	if g.IntN(2) == 0 {
		return filter.And(a, b), func(row int) truth { return min(first(row), second(row)) }
	}
	return filter.Or(a, b), func(row int) truth { return max(first(row), second(row)) }
}

func TestAxesIndexesAndRowsAgreeWithANaiveEvaluation(t *testing.T) {
	for seed := range uint64(150) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		rows := 1 + g.IntN(90)
		for _, name := range []string{"a", "2 b", "in"}[:1+g.IntN(3)] {
			g.table = append(g.table, g.column(name, rows))
		}
		for range 10 {
			built, means := g.filter(g.IntN(5))
			parsed := checkRoundTrip(t, built)
			bound, err := filter.Bind(built, g.table.describe)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			// The printed tree, with its NOTs moved and its terms merged, is the same filter too.
			printed := must(filter.Parse(bound.Root.String()))
			for _, b := range []*filter.Binding{bound, must(filter.Bind(parsed, g.table.describe)), must(filter.Bind(printed, g.table.describe))} {
				for row, pass := range g.table.passes(t, b.Root) {
					if pass != (means(row) == yes) {
						for _, c := range g.table {
							t.Logf("%s is %s (%s)", c.Name, c.cells[row], c.Type)
						}
						t.Fatalf("seed %d: row %d passes: %v\n%s\n%s", seed, row, pass, built, b.Root)
					}
				}
			}
		}
	}
}
