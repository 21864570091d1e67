package kernel

import "iter"

// The kernels in this file update an element of dst for each of src: one state for each cell of a map.

// Lines says where the values of src belong in dst. They are lines of Width values, which start Stride elements apart in dst.
type Lines struct{ Width, Stride int }

// tails yields what is left of each line in dst and src when its first values are done.
func tails[D, T any](dst []D, src []T, l Lines, done int) iter.Seq2[[]D, []T] {
	return func(yield func([]D, []T) bool) {
		for from, to := 0, 0; done < l.Width && from < len(src); from, to = from+l.Width, to+l.Stride {
			if !yield(dst[to+done:to+l.Width], src[from+done:from+l.Width]) {
				return
			}
		}
	}
}

// AddAcross adds each of src to the sum at its place in dst.
func AddAcross[D int64 | float64, T Number](dst []D, src []T, l Lines) {
	for sums, line := range tails(dst, src, l, addAcrossPrefix(dst, src, l)) {
		for i, x := range line {
			sums[i] += D(x)
		}
	}
}

// MinAcross lowers each of dst to the value at its place in src, if that is less.
func MinAcross[T Number](dst, src []T, l Lines) {
	for least, line := range tails(dst, src, l, extremeAcrossPrefix(dst, src, l, false)) {
		for i, x := range line {
			if x < least[i] {
				least[i] = x
			}
		}
	}
}

// MaxAcross raises each of dst to the value at its place in src, if that is greater.
func MaxAcross[T Number](dst, src []T, l Lines) {
	for greatest, line := range tails(dst, src, l, extremeAcrossPrefix(dst, src, l, true)) {
		for i, x := range line {
			if x > greatest[i] {
				greatest[i] = x
			}
		}
	}
}

// WeightedSums returns the sums of v[i]*w[i] and of w[i] over the rows that [Sum] takes.
func WeightedSums(v, w []float64, valid []byte, off int) (products, weights float64) {
	var acc [2]lanes
	i, w := 0, w[:len(v)]
	if valid == nil {
		i = weightedPrefix(&acc, v, w)
	}
	for ; i < len(v); i++ {
		if isValid(valid, off+i) {
			acc[0][i&15] += float64(v[i] * w[i]) // the conversion forbids a fused multiply-add
			acc[1][i&15] += w[i]
		}
	}
	return acc[0].total(), acc[1].total()
}
