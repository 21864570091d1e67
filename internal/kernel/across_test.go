package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsAcrossAgreeWithPlainLoops(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for n := range 70 {
		checkAcross[float64, float32](t, rng, n)
		checkAcross[float64, float64](t, rng, n)
		checkAcross[int64, uint8](t, rng, n)
		checkAcross[int64, int16](t, rng, n)
	}
}

func checkAcross[D int64 | float64, T Number](t *testing.T, rng *rand.Rand, n int) {
	a, b, sums, want := make([]T, n), make([]T, n), make([]D, n+1), make([]D, n+1)
	least, greatest := make([]T, n), make([]T, n)
	for i := range n {
		a[i], b[i], sums[i] = T(250*rng.Float64()), T(250*rng.Float64()), D(rng.IntN(99))
		want[i], least[i], greatest[i] = sums[i]+D(a[i]), min(a[i], b[i]), max(a[i], b[i])
	}
	lowered, raised := slices.Clone(b), slices.Clone(b)
	AddAcross(sums, a)
	MinAcross(lowered, a)
	MaxAcross(raised, a)
	if !slices.Equal(sums, want) || !slices.Equal(lowered, least) || !slices.Equal(raised, greatest) {
		t.Errorf("%d values of %T", n, a)
	}
}

func TestWeightedSumsHaveTheSameBitsWithABitmap(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	v, w, want := make([]float64, 1001), make([]float64, 1001), 0.0
	for i := range v {
		v[i], w[i] = rng.NormFloat64(), rng.Float64()
		want += v[i] * w[i]
	}
	products, weights := WeightedSums(v, w, nil, 0)
	again, _ := WeightedSums(v, w, slices.Repeat([]byte{0xff}, 127), 3)
	if products != again || weights != Sum(w, nil, 0) || math.Abs(products-want) > 1e-10 {
		t.Error(products, again, want, weights)
	}
}
