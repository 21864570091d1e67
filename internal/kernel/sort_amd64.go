//go:build !purego

package kernel

import "unsafe"

// SortsColumns reports whether [SortColumns] has a vector loop for T.
func SortsColumns[T Number]() bool {
	return vector && (kindOf[T]() == kindFloat32 || kindOf[T]() == kindFloat64)
}

//go:noescape
func exchangeFloat32(rows unsafe.Pointer, p *pass)

//go:noescape
func exchangeFloat64(rows unsafe.Pointer, p *pass)

// exchangeVector takes a pass that has at least one pair of rows.
func exchangeVector[T Number](rows []T, p *pass) bool {
	switch {
	case !SortsColumns[T]():
		return false
	case kindOf[T]() == kindFloat32:
		exchangeFloat32(unsafe.Pointer(&rows[0]), p)
	default:
		exchangeFloat64(unsafe.Pointer(&rows[0]), p)
	}
	return true
}
