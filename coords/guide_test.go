package coords

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/internal/exact"
)

func checkGuide[T exact.Real](t *testing.T, name string, wantGuide bool, value func(i int) T) {
	t.Helper()
	least, greatest := exact.Limits[T]()
	for _, n := range []int{guideLeast, 4*guideSamples + 1} {
		v := generate(n, value)
		slices.Sort(v)
		for _, descending := range []bool{false, true} {
			if descending {
				slices.Reverse(v)
			}
			s := numberElement[T]{}.Sequence(v, descending).(*guided[T])
			for i := 0; i < n; i += 1 + n/3000 {
				for _, x := range []T{v[i], v[n-1-i], v[i] + 1, v[i] / 2, least, greatest} {
					c := cut[T]{x, i%3 == 0}
					if got, want := s.Locate(c), s.explicit.Locate(c); got != want {
						t.Fatalf("%s: %v is at %d, want %d", name, c, got, want)
					}
				}
			}
			if got := s.guide.Load() != nil; got != wantGuide {
				t.Errorf("%s: has a guide: %t", name, got)
			}
		}
	}
}

func TestAGuideChangesNoAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	checkGuide(t, "uniform", true, func(int) float64 { return rng.Float64() * 1e4 })
	checkGuide(t, "skewed", true, func(int) float32 { return float32(math.Exp(rng.NormFloat64() * 10)) })
	checkGuide(t, "ties", true, func(int) int8 { return int8(rng.Int32()) })
	checkGuide(t, "whole range", true, func(int) uint64 { return rng.Uint64() })
	checkGuide(t, "finer than floats", true, func(int) int64 { return 1<<62 + rng.Int64N(1e5) })
	checkGuide(t, "one float", false, func(int) int64 { return 1<<62 + rng.Int64N(100) })
	checkGuide(t, "infinite end", false, func(i int) float64 { return 1 / float64(i) })
}
