package coords

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomSet returns a set of positions below 64, and the same as a mask.
func randomSet(rng *rand.Rand) (Set, uint64) {
	var mask uint64
	ranges := make([]Range, rng.IntN(8))
	for i := range ranges {
		start := rng.Int64N(66) - 2
		ranges[i] = Range{start, min(start+rng.Int64N(14)-2, 64)}
		mask |= maskOf(ranges[i].Start, ranges[i].End)
	}
	return NewSet(ranges...), mask
}

func maskOf(lo, hi int64) (mask uint64) {
	for p := max(lo, 0); p < min(hi, 64); p++ {
		mask |= 1 << p
	}
	return mask
}

func checkSet(t *testing.T, what string, s Set, want uint64) {
	t.Helper()
	var got uint64
	end := int64(-1)
	for _, r := range s.Ranges() {
		if r.Start <= end || r.End <= r.Start {
			t.Fatalf("%s: %v is not in normal form", what, s)
		}
		got, end = got|maskOf(r.Start, r.End), r.End
	}
	if got != want || s.Len() != int64(bits.OnesCount64(want)) || s.IsEmpty() != (want == 0) {
		t.Fatalf("%s: %v of length %d, want %b", what, s, s.Len(), want)
	}
}

func TestSetsAgreeWithBitMasks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		s, a := randomSet(rng)
		u, b := randomSet(rng)
		checkSet(t, "union", s.Union(u), a|b)
		checkSet(t, "intersection", s.Intersect(u), a&b)
		checkSet(t, "difference", s.Subtract(u), a&^b)
		checkSet(t, "operand", s, a)
		if s.Equal(u) != (a == b) {
			t.Fatalf("%v.Equal(%v) is wrong", s, u)
		}

		size, blocks, rank := 1+rng.Int64N(9), uint64(0), int64(0)
		for p := range int64(64) {
			member := a>>p&1 == 1
			next, ok := s.Next(p)
			if s.Contains(p) != member || ok != (a>>p != 0) || ok && next != p+int64(bits.TrailingZeros64(a>>p)) || member && s.At(rank) != p {
				t.Fatalf("%v is wrong about position %d", s, p)
			}
			if member {
				blocks, rank = blocks|1<<(p/size), rank+1
			}
		}
		checkSet(t, "blocks", s.Coarsen(size), blocks)
		if s.At(rank) != -1 || s.At(-1) != -1 {
			t.Fatalf("%v has a member out of range", s)
		}

		lo := rng.Int64N(70) - 3
		hi := lo + rng.Int64N(12) - 1
		count, verdict := int64(bits.OnesCount64(a&maskOf(lo, hi))), Some
		if count == 0 {
			verdict = None
		} else if count == hi-lo {
			verdict = All
		}
		within := slices.DeleteFunc(slices.Clone(s.Ranges()), func(r Range) bool { return maskOf(r.Start, r.End)&maskOf(lo, hi) == 0 })
		if s.Count(lo, hi) != count || s.Verdict(lo, hi) != verdict || !slices.Equal(s.Within(lo, hi), within) {
			t.Fatalf("%v is wrong about [%d, %d)", s, lo, hi)
		}
	}
}

func TestSetOfEveryPosition(t *testing.T) {
	s := NewSet(Range{math.MinInt64, math.MaxInt64})
	if s.Len() != math.MaxInt64 || s.Count(math.MinInt64, math.MaxInt64) != math.MaxInt64 || s.Coarsen(math.MaxInt64).Len() != 1 {
		t.Errorf("%v overflows", s)
	}
}

func TestSetQuestionsDoNotAllocate(t *testing.T) {
	s := NewSet(Range{0, 5}, Range{10, 15}, Range{20, 25})
	if n := testing.AllocsPerRun(10, func() { s.Within(3, 12); s.Count(3, 12); s.Verdict(3, 12); s.At(7) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
