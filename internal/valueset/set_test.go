package valueset

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/internal/vec"
)

func TestSetsAgreeWithTheirMembers(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(1, 2)), NewDomain(vec.Int8)
	edge := func() Key { return d.Integer(rng.IntN(2) == 0, rng.Uint64N(160), false).Lo }
	random := func() Set {
		return Set{Of(Span{edge(), edge()}, Span{edge(), edge()}, Span{edge(), edge()}).Spans, rng.IntN(2) == 0}
	}
	halved := func(k Key) Key { return d.IntKey(-d.Int(k) / 2) }
	for range 500 {
		a, b := random(), random()
		union, both, not, before := Union(a, b), Intersect(a, b), a.Complement(), d.Preimage(a, halved, true)
		if union.Null != (a.Null || b.Null) || both.Null != (a.Null && b.Null) || not.Null == a.Null || !Union(a, not).HasAllValues() {
			t.Fatalf("%v and %v", a, b)
		}
		for k := (Key{}); k != End(); k = d.Next(k) {
			x, y := a.Contains(k), b.Contains(k)
			if union.Contains(k) != (x || y) || both.Contains(k) != (x && y) || not.Contains(k) == x || before.Contains(k) != a.Contains(halved(k)) {
				t.Fatalf("%v and %v at %d", a, b, d.Int(k))
			}
		}
	}
}

func TestChangingASetInPlace(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	random := func() Set {
		spans := make([]Span, rng.IntN(12))
		for i := range spans {
			lo := rng.Uint64N(40)
			spans[i] = Span{Key{N: lo}, Key{N: lo + rng.Uint64N(5)}}
		}
		if rng.IntN(2) == 0 {
			return Of(spans...).Complement()
		}
		return Of(spans...)
	}
	for range 20_000 {
		a, b := random(), random()
		added, removed := Union(a), Union(a)
		added.Add(b)
		removed.Remove(b)
		for _, c := range [][2]Set{{added, Union(a, b)}, {removed, Intersect(a, b.Complement())}} {
			if c[0].Null != c[1].Null || !slices.Equal(c[0].Spans, c[1].Spans) {
				t.Fatalf("%v and %v give %v, want %v", a, b, c[0], c[1])
			}
		}
	}
}

func TestFloatKeysAreConsecutive(t *testing.T) {
	d := NewDomain(vec.Float64)
	for _, v := range []float64{math.Inf(-1), -1, -5e-324, math.Copysign(0, -1), 0, 0.1, math.MaxFloat64} {
		if k := d.FloatKey(v); d.Float(k) != v || d.Float(d.Next(k)) != math.Nextafter(v, math.Inf(1)) {
			t.Errorf("%v has the key %v", v, k)
		}
	}
	for _, d := range []Domain{d, NewDomain(vec.Float32)} {
		if d.FloatKey(math.Inf(-1)) != (Key{}) || d.Next(d.FloatKey(math.Inf(1))) != End() {
			t.Errorf("the infinities are not the ends of kind %d", d.Kind)
		}
	}
}

func TestPrefix(t *testing.T) {
	for _, c := range []struct {
		prefix, text string
		want         bool
	}{{"ab", "ab", true}, {"ab", "ab\xff", true}, {"ab", "ac", false}, {"a\xff", "a\xff\xff", true}, {"a\xff", "b", false}, {"\xff", "\xff\xff", true}, {"", "z", true}} {
		if Of(Prefix(c.prefix)).Contains(Key{S: c.text}) != c.want {
			t.Errorf("%q and %q", c.prefix, c.text)
		}
	}
}
