package expr

import (
	"math"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// snap returns the value that the number n stands for on a float axis or in
// a packed column, if there is one. v is n rounded to the column's type.
func (x *subject) snap(n literal.Number, v float64) (valueset.Key, bool) {
	if !isFinite(v) {
		return valueset.Key{}, false
	}
	if x.axis != nil {
		if k, ok := x.closest(v); ok && x.standsFor(n, v, x.domain.Float(k), k) {
			return k, true
		}
	}
	if x.isPacked() {
		if held, ok := x.column.nearestPacked(v); ok {
			return x.domain.FloatKey(held), true
		}
	}
	return valueset.Key{}, false
}

// closest returns the finite value on a float axis that is closest to v.
func (x *subject) closest(v float64) (valueset.Key, bool) {
	near := x.around(x.domain.FloatKey(v))
	switch {
	case len(near) == 0:
		return valueset.Key{}, false
	case len(near) == 2 && x.domain.Float(near[1])-v <= v-x.domain.Float(near[0]):
		return near[1], true
	}
	return near[0], true
}

// standsFor reports whether c is the number n but for the rounding noise of
// the axis near its value k. v is n rounded to the column's type.
func (x *subject) standsFor(n literal.Number, v, c float64, k valueset.Key) bool {
	off := math.Abs(c - v)
	if off <= 4*ulp(max(math.Abs(c), math.Abs(v)), 64) {
		return true
	}
	if off > x.noise() {
		return false
	}
	for _, other := range append(x.around(k), x.around(x.domain.Next(k))...) {
		if other != k && off > noiseShare*math.Abs(x.domain.Float(other)-x.domain.Float(k)) {
			return false
		}
	}
	typed := n.Float(64)
	_, decimals, _ := strings.Cut(strconv.FormatFloat(typed, 'f', -1, 64), ".")
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(c, 'f', len(decimals), 64), 64)
	return rounded == typed
}

// noiseShare is the most that noise can be of the gap between neighbours.
const noiseShare = 0.01

// noise returns how far rounding may have moved the values of a float axis that has any.
func (x *subject) noise() float64 {
	least, greatest, _ := x.extent()
	lo, hi := x.domain.Float(least), x.domain.Float(greatest)
	if x.domain.Kind == vec.Float32 || x.axis.Float32Exact() {
		return 2 * ulp(max(-lo, hi), 32)
	}
	return 1e-10*hi - 1e-10*lo
}

// ulp returns the spacing of floats of 32 or 64 bits at the magnitude of v.
func ulp(v float64, bits int) float64 {
	digits, least := 53, -1074
	if bits == 32 {
		digits, least = 24, -149
	}
	if v == 0 {
		return math.Ldexp(1, least)
	}
	_, exponent := math.Frexp(v)
	return math.Ldexp(1, max(exponent-digits, least))
}

// unpack returns the value of the stored number with key k. The conversion keeps the two roundings from being fused.
func (c *boundColumn) unpack(k valueset.Key) float64 {
	if c.Packing.Scale == 0 {
		return c.Packing.Offset
	}
	return float64(c.stored.Float(k)*c.Packing.Scale) + c.Packing.Offset
}

// nearestPacked returns the value closest to v that the packing can hold, if only rounding parts them.
func (c *boundColumn) nearestPacked(v float64) (float64, bool) {
	p := c.Packing
	past := c.stored.Search(func(k valueset.Key) bool { return (c.unpack(k) >= v) != (p.Scale < 0) })
	best := math.Inf(1)
	consider := func(w float64) {
		if d := math.Abs(w-v) - math.Abs(best-v); d < 0 || d == 0 && w > best {
			best = w
		}
	}
	if past != valueset.End() {
		consider(c.unpack(past))
	}
	if past != (valueset.Key{}) {
		consider(c.unpack(c.stored.Prev(past)))
	}
	count, bits := 4.0, 64
	if float64(float32(p.Scale)) == p.Scale && float64(float32(p.Offset)) == p.Offset {
		count, bits = 2, 32
	}
	// Where the offset cancels the product, as it does at zero, their rounding errors outlive them.
	inherited := min(count*ulp(p.Offset, bits), 0.01*math.Abs(p.Scale))
	return best, isFinite(best) && math.Abs(best-v) <= max(count*ulp(max(math.Abs(best), math.Abs(v)), bits), inherited)
}

// storedSet returns the stored numbers that unpack into s.
func (c *boundColumn) storedSet(s valueset.Set) valueset.Set {
	values := c.values.domain
	stored := c.stored.Preimage(s, func(k valueset.Key) valueset.Key { return values.FloatKey(c.unpack(k)) }, c.Packing.Scale < 0)
	if c.Packing.Scale != 0 || !c.stored.IsFloat() {
		return stored
	}
	// Zero times an infinity is NaN, and so null.
	finite := valueset.Of(valueset.Span{Lo: valueset.Key{N: 1}, Hi: c.stored.Prev(valueset.End())})
	if s.Null {
		return valueset.Union(stored, finite.Others())
	}
	return valueset.Intersect(stored, finite)
}
