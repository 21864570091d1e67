package kernel

import (
	"math"
	"math/bits"
)

// lanes are the partial sums of a float reduction. Row i always goes to lane
// i%16, so the roundings are the same however the rows are walked.
type lanes [16]float64

func (l *lanes) total() float64 {
	for n := len(l) / 2; n > 0; n /= 2 {
		for i := range n {
			l[i] += l[i+n]
		}
	}
	if math.IsNaN(l[0]) {
		return math.NaN() // which payload survives depends on the order of operands
	}
	return l[0]
}

// isValid reports whether row i counts. A nil bitmap leaves out no row.
func isValid(valid []byte, i int) bool { return valid == nil || valid[i>>3]>>(i&7)&1 != 0 }

// Sum adds up v in float64, skipping each row i whose bit off+i of valid is
// clear; valid may be nil. Integers are added exactly and rounded at the end.
func Sum[T Number](v []T, valid []byte, off int) float64 {
	if kindOf[T]().isFloat() {
		return sumLanes(v, valid, off)
	}
	hi, lo := sumExact(v, valid, off)
	if hi == int64(lo)>>63 {
		return float64(int64(lo))
	}
	return float64(hi)*(1<<64) + float64(lo)
}

func sumLanes[T Number](v []T, valid []byte, off int) float64 {
	var sum lanes
	for i := sumPrefix(&sum, v, valid, off); i < len(v); i++ {
		if isValid(valid, off+i) {
			sum[i&15] += float64(v[i])
		}
	}
	return sum.total()
}

// SumInt returns the exact sum hi<<64 + lo of the rows that [Sum] takes.
func SumInt[T Integer](v []T, valid []byte, off int) (hi int64, lo uint64) {
	return sumExact(v, valid, off)
}

func sumExact[T Number](v []T, valid []byte, off int) (hi int64, lo uint64) {
	var carry uint64
	if vector && kindOf[T]().fitsFloat64() {
		// float64 adds this many 32-bit integers without rounding.
		const exact = 1 << 20
		for i := 0; i < len(v); i += exact {
			x := int64(sumLanes(v[i:min(i+exact, len(v))], valid, off+i))
			lo, carry = bits.Add64(lo, uint64(x), 0)
			hi += int64(carry) + x>>63
		}
		return hi, lo
	}
	for i, x := range v {
		if isValid(valid, off+i) {
			lo, carry = bits.Add64(lo, uint64(x), 0)
			hi += int64(carry) - int64(bit(x < 0))
		}
	}
	return hi, lo
}

// Deviations returns the sum of float64(v[i])-mean, and of its square, over the rows that [Sum] takes.
func Deviations[T Number](v []T, valid []byte, off int, mean float64) (sum, squares float64) {
	var acc [2]lanes
	for i := deviationsPrefix(&acc, v, valid, off, mean); i < len(v); i++ {
		if isValid(valid, off+i) {
			d := float64(v[i]) - mean
			acc[0][i&15] += d
			acc[1][i&15] += float64(d * d) // the conversion forbids a fused multiply-add
		}
	}
	return acc[0].total(), acc[1].total()
}

// MinMax returns the least and greatest of the rows that [Sum] takes, NaN
// aside. A zero is returned as +0. If there is no such row it returns 0, 0, false.
func MinMax[T Number](v []T, valid []byte, off int) (lo, hi T, ok bool) {
	i := 0
	for i < len(v) && (isNaN(v[i]) || !isValid(valid, off+i)) {
		i++
	}
	if i == len(v) {
		return 0, 0, false
	}
	lo, hi, done := minMaxPrefix(v, valid, off, v[i])
	for i = max(i, done); i < len(v); i++ {
		if x := v[i]; (x < lo || x > hi) && isValid(valid, off+i) {
			lo, hi = min(lo, x), max(hi, x)
		}
	}
	if lo == 0 {
		lo = 0
	}
	if hi == 0 {
		hi = 0
	}
	return lo, hi, true
}
