package agg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/internal/vec"
)

func TestListsOfMapsWithAndWithoutGaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for range 40 {
		checkListedMaps[float32](t, rng, vec.Float32)
		checkListedMaps[float64](t, rng, vec.Float64)
		checkListedMaps[int16](t, rng, vec.Int16)
	}
}

func checkListedMaps[T float32 | float64 | int16](t *testing.T, rng *rand.Rand, kind vec.Kind) {
	cells, steps, gaps := 1+rng.IntN(70), 1+rng.IntN(40), rng.IntN(2) == 0
	spec, err := NewSpec([]vec.Kind{kind}, []Call{{Name: "quantile", Inputs: []int{0}, Fraction: 0.9}, {Name: "count", Inputs: []int{0}, Distinct: true}}, false)
	if err != nil {
		t.Fatal(err)
	}
	lists, stored := spec.NewLists(0), make([][]float64, cells)
	lists.Reset(cells, steps, true)
	for range steps {
		v := vec.New(vec.Heap, kind, cells)
		for i := range cells {
			x := rng.IntN(30) - 15
			if vec.Values[T](&v)[i] = T(x); gaps && rng.IntN(40) == 0 {
				v.SetNull(i)
			} else {
				stored[i] = append(stored[i], float64(x))
			}
		}
		cut := rng.IntN(cells)
		lists.Add(&v, []vec.Segment{{Len: cut, Step: 1}, {Row: cut, Len: cells - cut, At: cut, Step: 1}})
	}
	out := []vec.Vector{vec.New(vec.Heap, vec.Float64, cells), vec.New(vec.Heap, vec.Int64, cells)}
	backwards := rng.IntN(cells)
	lists.Results(out, []vec.Segment{{Len: backwards, At: backwards - 1, Step: -1}, {Row: backwards, Len: cells - backwards, At: backwards, Step: 1}})
	slices.Reverse(stored[:backwards])
	for i, values := range stored {
		want := math.NaN()
		if values != nil {
			want = quantileOf(values, 0.9)
		}
		distinct := len(slices.Compact(slices.Sorted(slices.Values(values))))
		if got, n := floatsOf(out[0])[i], int64s(&out[1])[i]; !near(got, want) || int(n) != distinct {
			t.Fatalf("cell %d of %d, %v: quantile %v and %d distinct of %v", i, cells, kind, got, n, values)
		}
	}
}
