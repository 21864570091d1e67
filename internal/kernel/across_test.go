package kernel

import (
	"fmt"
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
	lines, l := 1+rng.IntN(3), Lines{Width: n, Stride: rng.IntN(2 * (n + 1))} // lines may overlap
	src, sums, lowered := make([]T, lines*n), make([]D, lines*l.Stride+n), make([]T, lines*l.Stride+n)
	for i := range sums {
		sums[i], lowered[i] = D(rng.IntN(99)), T(250*rng.Float64())
	}
	want, raised, least, greatest := slices.Clone(sums), slices.Clone(lowered), slices.Clone(lowered), slices.Clone(lowered)
	for i := range src {
		at, x := i/n*l.Stride+i%n, T(250*rng.Float64())
		src[i], want[at], least[at], greatest[at] = x, want[at]+D(x), min(least[at], x), max(greatest[at], x)
	}
	AddAcross(sums, src, l)
	MinAcross(lowered, src, l)
	MaxAcross(raised, src, l)
	if !slices.Equal(sums, want) || !slices.Equal(lowered, least) || !slices.Equal(raised, greatest) {
		t.Errorf("%d lines of %T: %+v", lines, src, l)
	}
}

func TestKernelsAcrossHaveTheSameBitsInBothForms(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, n := range lengths() {
		checkAcrossForms[float32](t, rng, n)
		checkAcrossForms[float64](t, rng, n)
	}
}

func checkAcrossForms[T Float](t *testing.T, rng *rand.Rand, n int) {
	l := Lines{Width: n, Stride: n + 3}
	src, before, sumsBefore := sample[T](rng, 2*n, 1), sample[T](rng, 2*n+5, 0), sample[float64](rng, 2*n+5, 0)
	var results []string
	bothForms(func() {
		sums, lowered, raised := slices.Clone(sumsBefore), slices.Clone(before), slices.Clone(before)
		AddAcross(sums, src, l)
		MinAcross(lowered, src, l)
		MaxAcross(raised, src, l)
		results = append(results, fmt.Sprintf("%x %x %x", sums, lowered, raised))
	})
	if results[0] != results[len(results)-1] {
		t.Errorf("two lines of %d of %T differ", n, src)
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
