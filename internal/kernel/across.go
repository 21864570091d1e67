package kernel

// The kernels in this file update an element of dst for each of src: one state for each cell of a map.

// AddAcross adds each of src to the sum at its place in dst.
func AddAcross[D int64 | float64, T Number](dst []D, src []T) {
	dst = dst[:len(src)]
	for i := addAcrossPrefix(dst, src); i < len(src); i++ {
		dst[i] += D(src[i])
	}
}

// MinAcross lowers each of dst to the value at its place in src, if that is less.
func MinAcross[T Number](dst, src []T) {
	dst = dst[:len(src)]
	for i := extremeAcrossPrefix(dst, src, false); i < len(src); i++ {
		if src[i] < dst[i] {
			dst[i] = src[i]
		}
	}
}

// MaxAcross raises each of dst to the value at its place in src, if that is greater.
func MaxAcross[T Number](dst, src []T) {
	dst = dst[:len(src)]
	for i := extremeAcrossPrefix(dst, src, true); i < len(src); i++ {
		if src[i] > dst[i] {
			dst[i] = src[i]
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
