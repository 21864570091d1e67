package coords

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/pool"
)

func mustAxis(t testing.TB, values any, nulls []bool) *Axis {
	t.Helper()
	a, err := NewAxis(values, nulls)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func generate[T any](n int, value func(i int) T) []T {
	v := make([]T, n)
	for i := range v {
		v[i] = value(i)
	}
	return v
}

func compareAny(a, b any) int {
	if s, ok := a.(string); ok {
		return strings.Compare(s, b.(string))
	}
	x, _ := exact.Of(a)
	y, _ := exact.Of(b)
	return exact.Compare(x, y)
}

// checkAxis compares every kind of lookup with a look at each value in turn.
func checkAxis[T cmp.Ordered](t *testing.T, rng *rand.Rand, v []T, nulls []bool, probe func() any) *Axis {
	t.Helper()
	a := mustAxis(t, v, nulls)
	where := func(test func(x T) bool) Set {
		return flagged(generate(len(v), func(i int) bool { return !isNaN(v[i]) && (nulls == nil || !nulls[i]) && test(v[i]) }))
	}
	present := where(func(T) bool { return true })
	// checkBest checks that p holds the greatest (sign +1) or least (-1) value of those that pass.
	checkBest := func(p int64, sign int, pass func(x T) bool) {
		t.Helper()
		all := where(pass)
		if p == -1 && all.IsEmpty() {
			return
		}
		if !all.Contains(p) || !where(func(x T) bool { return pass(x) && cmp.Compare(x, v[p]) == sign }).IsEmpty() {
			t.Fatalf("%v: position %d is not the best (%+d) of %v", v, p, sign, all)
		}
	}
	for range scanBudget {
		lo, hi := Bound{probe(), rng.IntN(2) == 0}, Bound{probe(), rng.IntN(2) == 0}
		key := probe()
		switch rng.IntN(8) {
		case 0:
			lo.Value = nil
		case 1:
			hi.Value = nil
		case 2:
			hi.Value = lo.Value
		}
		want := where(func(x T) bool {
			return (lo.Value == nil || compareAny(x, lo.Value) >= bit(lo.Open)) && (hi.Value == nil || compareAny(hi.Value, x) >= bit(hi.Open))
		})
		if got, err := a.Between(lo, hi); err != nil || !got.Equal(want) {
			t.Fatalf("%T%v.Between(%v, %v) = %v, %v; want %v", v, v, lo, hi, got, err, want)
		}
		want = where(func(x T) bool { return compareAny(x, key) == 0 })
		if got, err := a.Find(key); err != nil || !got.Equal(want) {
			t.Fatalf("%T%v.Find(%v) = %v, %v; want %v", v, v, key, got, err, want)
		}
		below, above, _ := a.Neighbors(key)
		checkBest(below, +1, func(x T) bool { return compareAny(x, key) <= 0 })
		checkBest(above, -1, func(x T) bool { return compareAny(x, key) >= 0 })
		if b, c, _ := mustAxis(t, v, nulls).Neighbors(key); b != below || c != above || !want.IsEmpty() && b != c {
			t.Fatalf("%v.Neighbors(%v) = %d, %d, but on a new axis %d, %d", v, key, below, above, b, c)
		}
	}
	least, greatest := a.Extremes()
	checkBest(least, -1, func(T) bool { return true })
	checkBest(greatest, +1, func(T) bool { return true })

	distinct := map[T]bool{}
	for p, x := range v {
		var want any
		if present.Contains(int64(p)) {
			want, distinct[x] = x, true
		}
		if got := a.Value(int64(p)); got != want {
			t.Fatalf("%v.Value(%d) = %v", v, p, got)
		}
	}
	if a.HasTies() != (int64(len(distinct)) < present.Len()) || !a.Nulls().Equal(span(0, a.Len()).Subtract(present)) {
		t.Fatalf("%v: ties %t, nulls %v", v, a.HasTies(), a.Nulls())
	}
	order := Unsorted
	if a.Nulls().IsEmpty() && slices.IsSorted(v) {
		order = Ascending
	} else if a.Nulls().IsEmpty() && slices.IsSortedFunc(v, func(x, y T) int { return cmp.Compare(y, x) }) {
		order = Descending
	}
	if a.Order() != order {
		t.Fatalf("%v is %v, want %v", v, a.Order(), order)
	}
	return a
}

func checkCopy[T exact.Real](t *testing.T, a *Axis, v []T, start, end int) {
	t.Helper()
	got := make([]T, end-start)
	if err := a.CopyTo(got, int64(start)); err != nil || !bytes.Equal(pool.Bytes(got), pool.Bytes(v[start:end])) {
		t.Fatalf("CopyTo(%d:%d) of %d %T differs: %v", start, end, len(v), v, err)
	}
}

// arrange puts values in a random one of the orders, and may flag some as null.
func arrange[T cmp.Ordered](rng *rand.Rand, v []T) (nulls []bool) {
	if rng.IntN(3) > 0 {
		slices.Sort(v)
	}
	if rng.IntN(2) == 0 {
		slices.Reverse(v)
	}
	if rng.IntN(5) == 0 {
		return generate(len(v), func(int) bool { return rng.IntN(6) == 0 })
	}
	return nil
}

func checkNumbers[T exact.Real](t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	least, greatest := exact.Limits[T]()
	special := []T{least, greatest, 0, greatest - 1, greatest / 2}
	if exact.IsFloat[T]() {
		special = append(special, T(math.NaN()), T(math.Copysign(0, -1)), T(math.Float64frombits(1)))
	}
	arithmetic := 0
	for range 300 {
		n := rng.IntN(1 + []int{3, 12, 150}[rng.IntN(3)])
		start, step := T(rng.IntN(200)-100)/10, T(rng.IntN(80)-40)/10
		if rng.IntN(4) == 0 {
			start, step = special[rng.IntN(len(special))], []T{1, greatest / 3, -step}[rng.IntN(3)]
		}
		v := generate(n, func(i int) T { return start + T(i)*step })
		var nulls []bool
		if rng.IntN(2) == 0 {
			v = generate(n, func(int) T { return T(rng.IntN(4*n)-n) / 2 })
			for range rng.IntN(3) * min(n, 1) {
				v[rng.IntN(n)] = special[rng.IntN(len(special))]
			}
			nulls = arrange(rng, v)
		}
		a := checkAxis(t, rng, v, nulls, func() any {
			x := special[rng.IntN(3)]
			if n > 0 && rng.IntN(8) > 0 {
				x = v[rng.IntN(n)]
			}
			if isNaN(x) {
				x = 1
			}
			f := float64(x)
			return []any{x, x, x, x + 1, x - 1, f, f + 0.5, float32(f), math.Nextafter(f, 1e30), math.Nextafter(f, -1e30), -1, uint64(math.MaxUint64)}[rng.IntN(12)]
		})
		from := rng.IntN(n + 1)
		checkCopy(t, a, v, 0, n)
		checkCopy(t, a, v, from, from+rng.IntN(n-from+1))
		arithmetic += bit(a.IsArithmetic())
	}
	if arithmetic < 30 {
		t.Errorf("only %d axes were arithmetic", arithmetic)
	}
}

func TestLookupsAgreeWithAScan(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"int": checkNumbers[int], "int8": checkNumbers[int8], "int16": checkNumbers[int16], "int32": checkNumbers[int32], "int64": checkNumbers[int64],
		"uint": checkNumbers[uint], "uint8": checkNumbers[uint8], "uint16": checkNumbers[uint16], "uint32": checkNumbers[uint32], "uint64": checkNumbers[uint64],
		"float32": checkNumbers[float32], "float64": checkNumbers[float64],
	} {
		t.Run(name, test)
	}
	t.Run("string", func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		word := func(int) string {
			return strings.Join(generate(rng.IntN(5), func(int) string { return []string{"a", "b", "é"}[rng.IntN(3)] }), "")
		}
		for range 300 {
			v := generate(rng.IntN(80), word)
			checkAxis(t, rng, v, arrange(rng, v), func() any { return word(0) })
		}
	})
}

func TestBools(t *testing.T) {
	a := mustAxis(t, []bool{true, false, true}, nil)
	got, err := a.Find(true)
	out := make([]bool, 2)
	if err != nil || got.String() != "{0, 2}" || a.Value(1) != false || a.CopyTo(out, 1) != nil || !slices.Equal(out, []bool{false, true}) {
		t.Errorf("Equal = %v, %v; Value = %v; CopyTo = %v", got, err, a.Value(1), out)
	}
}

func TestNaNMatchesNothing(t *testing.T) {
	nan := math.NaN()
	for _, values := range []any{[]int{1, 2, 3}, []float64{1, 2, 4}, []float64{nan, 2, 1}} {
		a := mustAxis(t, values, nil)
		equal, _ := a.Find(nan)
		from, _ := a.Between(Bound{Value: nan}, Bound{})
		to, _ := a.Between(Bound{}, Bound{Value: nan})
		if below, above, _ := a.Neighbors(nan); !equal.Union(from).Union(to).IsEmpty() || below != -1 || above != -1 {
			t.Errorf("NaN is found in %v", values)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	numbers, texts, flags := Positions(3), mustAxis(t, []string{"b", "a", "c"}, nil), mustAxis(t, []bool{true}, nil)
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"not []complex64":             second(NewAxis([]complex64{1}, nil)),
		"1 null flags for 2":          second(NewAxis([]int{1, 2}, []bool{true})),
		"string on an axis of number": second(numbers.Find("1")),
		"<nil> on an axis":            second(numbers.Find(nil)),
		"int on an axis of strings":   second(texts.Between(Bound{}, Bound{Value: 1})),
		"int on an axis of bools":     second(flags.Between(Bound{Value: 1}, Bound{})),
		"[]int64 into []int32":        numbers.CopyTo([]int32{0}, 0),
		"[]bool into []uint8":         flags.CopyTo([]uint8{0}, 0),
		"2 values from position 2":    texts.CopyTo(make([]string, 2), 2),
		"position -1":                 numbers.CopyTo([]int64{0}, -1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPositions(t *testing.T) {
	for _, n := range []int64{0, 1, 2, 10, math.MaxInt64} {
		a := Positions(n)
		got, err := a.Between(Bound{Value: 0, Open: true}, Bound{Value: 1e30})
		first, _ := a.Find(0)
		if _, last := a.Extremes(); err != nil || !got.Equal(span(1, n)) || first.Len() != min(n, 1) || last != n-1 || a.Value(n) != nil {
			t.Errorf("Positions(%d): %v, %v, %v, %d", n, got, err, first, last)
		}
	}
}

func TestFloat32Exact(t *testing.T) {
	for i, c := range []struct {
		axis *Axis
		want bool
	}{
		{mustAxis(t, []float32{0.1, 0.2}, nil), true},
		{mustAxis(t, []float64{float64(float32(0.1)), math.NaN(), 3}, nil), true},
		{mustAxis(t, []float64{0.1, 3, 1}, []bool{true, false, false}), true},
		{mustAxis(t, append(generate(1500, func(i int) float64 { return float64(i) }), 1500.1), nil), false},
		{mustAxis(t, []float64{1, 1e300}, nil), false},
		{Positions(1 << 10), true},
		{mustAxis(t, []int64{1 << 24, 1<<24 + 1}, nil), false},
		{mustAxis(t, []string{"1"}, nil), false},
	} {
		if got := c.axis.Float32Exact(); got != c.want {
			t.Errorf("case %d: %t", i, got)
		}
	}
}

func (e *explicit[T]) countInto(n *int) { e.comparisons = n }

func countComparisons[T cmp.Ordered](t *testing.T, value func(i int) T) {
	t.Helper()
	const n, perBound = 87_600, 17
	for _, ties := range []int{1, 1000} {
		v := generate(n, func(i int) T { return value(i / ties) })
		for range 2 {
			a := mustAxis(t, v, nil)
			var count int
			a.values.(*sorted[T]).seq.(interface{ countInto(*int) }).countInto(&count)
			check := func(what string, key T, bounds int, err error) {
				if err != nil || count == 0 && key == v[0] || count > bounds*perBound {
					t.Fatalf("%v %T: %s(%v) took %d comparisons: %v", a.Order(), v, what, key, count, err)
				}
				count = 0
			}
			for i := 0; i < n; i += 251 {
				_, err := a.Between(Bound{Value: v[i], Open: i%2 == 0}, Bound{})
				check("lower bound", v[i], 1, err)
				_, err = a.Between(Bound{}, Bound{Value: v[i], Open: i%2 == 0})
				check("upper bound", v[i], 1, err)
				_, _, err = a.Neighbors(v[i])
				check("Neighbors", v[i], 1, err)
				_, err = a.Find(v[i])
				check("Equal", v[i], min(ties, 2), err)
			}
			v = slices.Clone(v)
			slices.Reverse(v)
		}
	}
}

func TestABoundAmong87600ValuesTakes17Comparisons(t *testing.T) {
	uneven := func(i int) int { return 4*i + i%3 }
	countComparisons(t, func(i int) int32 { return int32(uneven(i)) })
	countComparisons(t, func(i int) int64 { return 1_600_000_000_000_000 + int64(uneven(i))*900_000_000 })
	countComparisons(t, func(i int) float32 { return float32(uneven(i)) })
	countComparisons(t, func(i int) float64 { return float64(uneven(i)) / 10 })
	countComparisons(t, func(i int) string { return fmt.Sprintf("%06d", i) })
}

func TestNeighborsDoesNotAllocate(t *testing.T) {
	for _, a := range []*Axis{Positions(1e6), mustAxis(t, []float64{1, 2, 4000}, nil)} {
		key := 1000.5
		if n := testing.AllocsPerRun(10, func() { key++; _, _, _ = a.Neighbors(key) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

func TestAnUnsortedAxisIsSortedOnlyForManyLookups(t *testing.T) {
	ids := rand.New(rand.NewPCG(7, 8)).Perm(100_000)
	a := mustAxis(t, ids, nil)
	u := a.values.(*unsorted[int])
	lookup := func(p int) {
		if got, err := a.Find(ids[p]); err != nil || !got.Equal(span(int64(p), int64(p)+1)) {
			t.Errorf("Equal(%d) = %v, %v; want position %d", ids[p], got, err, p)
		}
	}
	lookup(0)
	a.Extremes()
	if u.copied.Load() != nil {
		t.Fatal("one lookup paid for a sort")
	}
	const workers = 4
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for p := w; p < 10_000; p += workers {
				lookup(p)
			}
		})
	}
	wg.Wait()
	if scans := u.scans.Load(); scans > scanBudget+workers {
		t.Errorf("%d passes", scans)
	}
	// From here on a pass would find nothing.
	u.values = make([]int, len(ids))
	lookup(99_999)
}
