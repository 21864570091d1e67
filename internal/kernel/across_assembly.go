//go:build (amd64 || arm64) && !purego

package kernel

import "unsafe"

// Each loop takes n elements, a positive multiple of acrossStep.
const acrossStep = 16

// A walk is the first n elements of each of some lines. The strides are in bytes.
type walk struct {
	dst, src                       unsafe.Pointer
	n, lines, dstStride, srcStride int
}

// newWalk returns a walk with no elements if the loops cannot help.
func newWalk[D, T Number](dst []D, src []T, l Lines) walk {
	// Where lines overlap in part, leaving their ends for later would change the order of a sum.
	if !vector || l.Width < acrossStep || len(src) == 0 || 0 < l.Stride && l.Stride < l.Width {
		return walk{}
	}
	lines := len(src) / l.Width
	_, _ = dst[l.Width-1], dst[(lines-1)*l.Stride:][l.Width-1] // the loops check no bounds
	return walk{
		unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]),
		l.Width &^ (acrossStep - 1), lines, l.Stride * int(unsafe.Sizeof(dst[0])), l.Width * int(unsafe.Sizeof(src[0])),
	}
}

//go:noescape
func addFloat32Across(w *walk)

//go:noescape
func addFloat64Across(w *walk)

//go:noescape
func addUint8Across(w *walk)

//go:noescape
func minFloat32Across(w *walk)

//go:noescape
func maxFloat32Across(w *walk)

//go:noescape
func minFloat64Across(w *walk)

//go:noescape
func maxFloat64Across(w *walk)

//go:noescape
func weightedLanes(acc *[2]lanes, v, w *float64, n int)

func addAcrossPrefix[D int64 | float64, T Number](dst []D, src []T, l Lines) int {
	w := newWalk(dst, src, l)
	if w.n == 0 {
		return 0
	}
	switch to, from := kindOf[D](), kindOf[T](); {
	case to == kindFloat64 && from == kindFloat32:
		addFloat32Across(&w)
	case to == kindFloat64 && from == kindFloat64:
		addFloat64Across(&w)
	case to == kindInt64 && from == kindUint8:
		addUint8Across(&w)
	default:
		return 0
	}
	return w.n
}

func extremeAcrossPrefix[T Number](dst, src []T, l Lines, greatest bool) int {
	w := newWalk(dst, src, l)
	if w.n == 0 {
		return 0
	}
	switch k := kindOf[T](); {
	case k == kindFloat32 && greatest:
		maxFloat32Across(&w)
	case k == kindFloat32:
		minFloat32Across(&w)
	case k == kindFloat64 && greatest:
		maxFloat64Across(&w)
	case k == kindFloat64:
		minFloat64Across(&w)
	default:
		return 0
	}
	return w.n
}

func weightedPrefix(acc *[2]lanes, v, w []float64) int {
	n := len(v) &^ (acrossStep - 1)
	if !vector || n == 0 {
		return 0
	}
	weightedLanes(acc, &v[0], &w[0], n)
	return n
}
