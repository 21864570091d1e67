//go:build !purego

package kernel

import "unsafe"

// Each loop takes n elements, a positive multiple of acrossStep.
const acrossStep = 16

//go:noescape
func addFloat32Across(dst, src unsafe.Pointer, n int)

//go:noescape
func addFloat64Across(dst, src unsafe.Pointer, n int)

//go:noescape
func addUint8Across(dst, src unsafe.Pointer, n int)

//go:noescape
func minFloat32Across(dst, src unsafe.Pointer, n int)

//go:noescape
func maxFloat32Across(dst, src unsafe.Pointer, n int)

//go:noescape
func minFloat64Across(dst, src unsafe.Pointer, n int)

//go:noescape
func maxFloat64Across(dst, src unsafe.Pointer, n int)

//go:noescape
func weightedLanes(acc *[2]lanes, v, w *float64, n int)

func addAcrossPrefix[D int64 | float64, T Number](dst []D, src []T) int {
	n := len(src) &^ (acrossStep - 1)
	if !vector || n == 0 {
		return 0
	}
	d, s := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0])
	switch to, from := kindOf[D](), kindOf[T](); {
	case to == kindFloat64 && from == kindFloat32:
		addFloat32Across(d, s, n)
	case to == kindFloat64 && from == kindFloat64:
		addFloat64Across(d, s, n)
	case to == kindInt64 && from == kindUint8:
		addUint8Across(d, s, n)
	default:
		return 0
	}
	return n
}

func extremeAcrossPrefix[T Number](dst, src []T, greatest bool) int {
	n := len(src) &^ (acrossStep - 1)
	if !vector || n == 0 {
		return 0
	}
	d, s := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0])
	switch k := kindOf[T](); {
	case k == kindFloat32 && greatest:
		maxFloat32Across(d, s, n)
	case k == kindFloat32:
		minFloat32Across(d, s, n)
	case k == kindFloat64 && greatest:
		maxFloat64Across(d, s, n)
	case k == kindFloat64:
		minFloat64Across(d, s, n)
	default:
		return 0
	}
	return n
}

func weightedPrefix(acc *[2]lanes, v, w []float64) int {
	n := len(v) &^ (acrossStep - 1)
	if !vector || n == 0 {
		return 0
	}
	weightedLanes(acc, &v[0], &w[0], n)
	return n
}
