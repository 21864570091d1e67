package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/coords"
)

var coordsSizes = []int{10, 87_600, 10_000_000}

// coordsKeys is how many random keys a benchmark cycles through: too many for a branch predictor to learn.
const coordsKeys = 1 << 14

// coordsValues returns n ascending values, evenly spaced or with random gaps.
func coordsValues(n int, even bool) []float64 {
	rng := rand.New(rand.NewPCG(1, 1))
	v := make([]float64, n)
	for i := 1; i < n; i++ {
		gap := 0.25
		if !even {
			gap = 0.01 + rng.ExpFloat64()/4
		}
		v[i] = v[i-1] + gap
	}
	return v
}

func coordsAxis(b *testing.B, values any) *coords.Axis {
	b.Helper()
	axis, err := coords.NewAxis(values, nil)
	if err != nil {
		b.Fatal(err)
	}
	return axis
}

// coordsScanAll is the baseline of a reader that knows nothing of order, and so must look at every value for a tie.
func coordsScanAll(values []float64, x float64) int64 {
	first := int64(-1)
	for p := 0; ; p++ {
		i := slices.Index(values[p:], x)
		if i < 0 {
			return first
		}
		if p += i; first < 0 {
			first = int64(p)
		}
	}
}

// coordsScanToMatch is the baseline of one that knows the values ascend, and so on average looks at half.
func coordsScanToMatch(values []float64, x float64) int64 {
	for i, v := range values {
		if v >= x {
			return int64(i)
		}
	}
	return -1
}

// coordsCase is an axis, and values to find on it with their positions.
type coordsCase struct {
	values    []float64
	axis      *coords.Axis
	keys      []float64
	positions []int64
}

func coordsSetup(b *testing.B, method string, n int, seed uint64) *coordsCase {
	b.Helper()
	c := &coordsCase{values: coordsValues(n, method == "arithmetic")}
	if c.axis = coordsAxis(b, c.values); c.axis.IsArithmetic() != (method == "arithmetic") {
		b.Fatalf("the axis does not suit the method %s", method)
	}
	rng := rand.New(rand.NewPCG(seed, 2))
	for range coordsKeys {
		p := rng.IntN(n)
		c.keys, c.positions = append(c.keys, c.values[p]), append(c.positions, int64(p))
	}
	return c
}

// coordsLookups times finding the position of a random value on each of some axes of n values.
func coordsLookups(b *testing.B, axes int) {
	for _, n := range coordsSizes {
		for _, method := range []string{"linear", "linear-to-match", "binary", "arithmetic"} {
			b.Run(fmt.Sprintf("n=%d/%s", n, method), func(b *testing.B) {
				cases := make([]*coordsCase, axes)
				for i := range cases {
					cases[i] = coordsSetup(b, method, n, uint64(i))
				}
				scan := map[string]func([]float64, float64) int64{"linear": coordsScanAll, "linear-to-match": coordsScanToMatch}[method]
				b.ReportAllocs()
				for i := 0; b.Loop(); i = (i + 1) % coordsKeys {
					for _, c := range cases {
						var p int64
						var err error
						if scan != nil {
							p = scan(c.values, c.keys[i])
						} else {
							_, p, err = c.axis.Neighbors(c.keys[i])
						}
						if err != nil || p != c.positions[i] {
							b.Fatalf("position %d, want %d: %v", p, c.positions[i], err)
						}
					}
				}
			})
		}
	}
}

func BenchmarkCoordsLookup(b *testing.B) { coordsLookups(b, 1) }

func BenchmarkCoordsLookupThreeAxes(b *testing.B) { coordsLookups(b, 3) }

// BenchmarkCoordsBetween times both bounds of a range, and making the set of positions.
func BenchmarkCoordsBetween(b *testing.B) {
	for _, n := range coordsSizes {
		for _, method := range []string{"binary", "arithmetic"} {
			b.Run(fmt.Sprintf("n=%d/%s", n, method), func(b *testing.B) {
				c := coordsSetup(b, method, n, 0)
				b.ReportAllocs()
				for i := 0; b.Loop(); i = (i + 1) % coordsKeys {
					set, err := c.axis.Between(coords.Bound{Value: c.keys[i]}, coords.Bound{Value: c.keys[i] + 24})
					if err != nil || set.At(0) != c.positions[i] {
						b.Fatalf("positions %v, want from %d: %v", set, c.positions[i], err)
					}
				}
			})
		}
	}
}

// BenchmarkCoordsNewAxis times the pass that finds the form of an axis: 151 years of hours.
func BenchmarkCoordsNewAxis(b *testing.B) {
	const n = 1_323_648
	ticks := make([]int64, n)
	for i := range ticks {
		ticks[i] = int64(i) * 3600e6
	}
	for _, c := range []struct {
		name   string
		values any
	}{{"times", ticks}, {"even", coordsValues(n, true)}, {"uneven", coordsValues(n, false)}} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(8 * n)
			for b.Loop() {
				coordsAxis(b, c.values)
			}
		})
	}
}

// BenchmarkCoordsUnsorted times loading 2.8 million shuffled ids and finding some of them.
func BenchmarkCoordsUnsorted(b *testing.B) {
	ids := rand.New(rand.NewPCG(1, 3)).Perm(2_800_000)
	for _, count := range []int{1, 10_000} {
		b.Run(fmt.Sprintf("ids=%d", count), func(b *testing.B) {
			for b.Loop() {
				axis := coordsAxis(b, ids)
				for id := range count {
					if set, err := axis.Find(id * 271); err != nil || set.Len() != 1 {
						b.Fatalf("positions %v: %v", set, err)
					}
				}
			}
		})
	}
}
