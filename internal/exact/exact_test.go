package exact

import (
	"math"
	"math/big"
	"testing"
	"time"
)

// edges returns numbers around every place where a type ends or loses digits.
func edges() []Number {
	out := []Number{Float(math.Inf(1)), Float(math.Inf(-1)), Float(math.Copysign(0, -1)), Float(1e300), Float(-1e-300), Float(0.1)}
	for _, shift := range []int{0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64} {
		power := math.Ldexp(1, shift)
		for _, f := range []float64{power, power - 0.5, power + 0.5, math.Nextafter(power, 0), math.Nextafter(power, math.Inf(1))} {
			out = append(out, Float(f), Float(-f))
		}
		for delta := range uint64(5) {
			u := uint64(1)<<shift + delta - 2
			out = append(out, Uint(u), Int(-int64(u)))
		}
	}
	return out
}

func precise(n Number) *big.Float {
	switch n.form {
	case signed:
		return new(big.Float).SetInt64(int64(n.bits))
	case unsigned:
		return new(big.Float).SetUint64(n.bits)
	}
	return big.NewFloat(n.Float64())
}

func TestCompareAgreesWithBigFloats(t *testing.T) {
	nan := Float(math.NaN())
	for _, a := range edges() {
		for _, b := range edges() {
			if got, want := Compare(a, b), precise(a).Cmp(precise(b)); got != want {
				t.Errorf("Compare(%v, %v) = %d, want %d", precise(a), precise(b), got, want)
			}
		}
		if Compare(nan, a) != -1 || Compare(a, nan) != 1 {
			t.Errorf("NaN does not sort before %v", precise(a))
		}
	}
}

func checkNear[T Real](t *testing.T, toward func(x T, order int) T) {
	t.Helper()
	least, greatest := Limits[T]()
	for _, n := range edges() {
		x, order := Near[T](n)
		if want := precise(From(x)).Cmp(precise(n)); order != want {
			t.Errorf("Near[%T](%v) = %v with order %d, want %d", x, precise(n), x, order, want)
		}
		if _, ok := As[T](n); ok != (order == 0) {
			t.Errorf("As[%T](%v) says %t", x, precise(n), ok)
		}
		if order == 0 || order > 0 && x == least || order < 0 && x == greatest {
			continue
		}
		if next := toward(x, order); Compare(From(next), n) != -order {
			t.Errorf("Near[%T](%v) = %v, but %v is nearer", x, precise(n), x, next)
		}
	}
	if _, ok := As[T](Float(math.NaN())); ok {
		t.Errorf("NaN is an exact %T", least)
	}
}

func nextInteger[T Integer](x T, order int) T { return x - T(order) }

func TestNearLeavesNoValueBetween(t *testing.T) {
	checkNear(t, nextInteger[int8])
	checkNear(t, nextInteger[uint8])
	checkNear(t, nextInteger[int32])
	checkNear(t, nextInteger[uint32])
	checkNear(t, nextInteger[int64])
	checkNear(t, nextInteger[uint64])
	checkNear(t, func(x float32, order int) float32 { return math.Nextafter32(x, float32(math.Inf(-order))) })
	checkNear(t, func(x float64, order int) float64 { return math.Nextafter(x, math.Inf(-order)) })
}

func TestOfAndParse(t *testing.T) {
	for _, v := range []any{3, int8(3), uint64(3), float32(3), 3.0, time.Duration(3), Int(3)} {
		if n, ok := Of(v); !ok || Compare(n, Int(3)) != 0 {
			t.Errorf("Of(%T) = %v, %t", v, n, ok)
		}
	}
	for _, v := range []any{nil, "3", true, 3i} {
		if _, ok := Of(v); ok {
			t.Errorf("Of takes a %T", v)
		}
	}
	for text, want := range map[string]Number{"-9007199254740993": Int(-1<<53 - 1), "18446744073709551615": Uint(math.MaxUint64), "2.5": Float(2.5)} {
		if got, ok := Parse(text); !ok || got != want {
			t.Errorf("Parse(%q) = %v, %t", text, got, ok)
		}
	}
}
