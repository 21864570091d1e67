package coords

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// arange and linspace round where NumPy's functions do.
func arange[T float](start, step float64, n int) []T {
	first, second := T(start), T(start+step)
	v := generate(n, func(i int) T { return first + T(float64(i)*float64(second-first)) })
	v[1] = second
	return v
}

func linspace(start, stop float64, n int) []float64 {
	v := generate(n, func(i int) float64 { return float64(float64(i)*((stop-start)/float64(n-1))) + start })
	v[n-1] = stop
	return v
}

func checkArithmetic[T float](t *testing.T, name string, v []T) {
	t.Helper()
	a := mustAxis(t, v, nil)
	if !a.IsArithmetic() {
		t.Errorf("%s as %T is not arithmetic", name, v)
	}
	checkCopy(t, a, v, 0, len(v))
	for p, x := range v {
		if got, _ := a.Find(x); !got.Equal(span(int64(p), int64(p)+1)) {
			t.Fatalf("%s as %T: %v is at %v, want %d", name, v, x, got, p)
		}
	}
	// One value that is off by one bit must come back as it is.
	for _, p := range []int{0, 1, len(v) / 4, len(v) - 2, len(v) - 1} {
		bent := slices.Clone(v)
		if bent[p] = T(math.Nextafter(float64(v[p]), 1e9)); bent[p] == v[p] {
			bent[p] = T(math.Nextafter32(float32(v[p]), 1e9))
		}
		checkCopy(t, mustAxis(t, bent, nil), bent, 0, len(v))
	}
}

func TestUsualGridsAreArithmetic(t *testing.T) {
	for _, g := range []struct {
		start, step float64
		n           int
	}{{0, 0.1, 10}, {-90, 0.1, 1801}, {90, -0.25, 721}, {-179.975, 0.05, 7200}, {0, 1.0 / 12, 4320}, {60, -0.1, 13}, {0.5, 1, 87_600}, {-2.5e6, 25_067.525, 304}} {
		name := fmt.Sprint(g)
		stop := math.Round((g.start+float64(g.n-1)*g.step)*1e3) / 1e3
		for form, v := range map[string][]float64{
			"arange":   arange[float64](g.start, g.step, g.n),
			"linspace": linspace(g.start, stop, g.n),
			"product":  generate(g.n, func(i int) float64 { return g.start + float64(float64(i)*g.step) }),
		} {
			checkArithmetic(t, form+name, v)
			if math.Abs(g.step) < 1e3 { // a float32 hides a step of eight digits
				checkArithmetic(t, form+name, generate(g.n, func(i int) float32 { return float32(v[i]) }))
			}
		}
		checkArithmetic(t, "arange in float32"+name, arange[float32](g.start, g.step, g.n))
	}
	checkArithmetic(t, "decimals", generate(3600, func(i int) float64 { return float64(i-1800) / 10 }))
	checkArithmetic(t, "twelfths", generate(4320, func(i int) float64 { return float64(i) / 12 }))
	checkArithmetic(t, "no endpoint", linspace(0, 360, 434)[:433])
}

func TestNoFormulaIsTakenOnTrust(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	for _, v := range [][]float64{
		{-1, minusZero, 1},
		{0, 1, 2, 3, 4.5},
		{1, 1, 1},
		{0, 1, math.NaN(), 3},
		{math.Inf(-1), 0, math.Inf(1)},
		{-math.MaxFloat64, 0, math.MaxFloat64},
		arange[float64](1<<53-4, 1, 12), // ties from 2^53 on
	} {
		a := mustAxis(t, v, nil)
		if a.IsArithmetic() {
			t.Errorf("%v is arithmetic", v)
		}
		checkCopy(t, a, v, 0, len(v))
	}
	for _, v := range [][]float64{{minusZero, 1, 2}, {-2, -1, minusZero}} {
		checkCopy(t, mustAxis(t, v, nil), v, 0, len(v))
	}
}
