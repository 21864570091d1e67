// Package kernel holds the loops that touch every cell: unshuffling, tests,
// reductions and conversions. None of them allocates.
//
// Each kernel is written in Go. Where the processor has AVX2 and the purego
// tag is not set, assembly takes the longest prefix that fills its registers
// and the Go code finishes the rest. Both give the same bits.
//
// Bitmaps are in Arrow's order: row i is bit i%8 of byte i/8. A slice that is
// too short for what a kernel is asked to do is a bug in the caller, and panics.
package kernel

// Integer is the integer types that a cell can have.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Number is the types that kernels compute on.
type Number interface{ Integer | float32 | float64 }

// vector says whether the assembly is in use.
var vector = hasAVX2

// Vector reports whether the kernels run on AVX2.
func Vector() bool { return vector }

// SetVector turns AVX2 off, or on again where it is available, so that tests and
// benchmarks can compare the two forms. No kernel may be running meanwhile.
func SetVector(on bool) { vector = on && hasAVX2 }

// A kind names a Number to the assembly.
type kind int

const (
	kindInt8 kind = iota
	kindInt16
	kindInt32
	kindInt64
	kindUint8
	kindUint16
	kindUint32
	kindUint64
	kindFloat32
	kindFloat64
)

func kindOf[T Number]() kind {
	switch any(T(0)).(type) {
	case int8:
		return kindInt8
	case int16:
		return kindInt16
	case int32:
		return kindInt32
	case int64:
		return kindInt64
	case uint8:
		return kindUint8
	case uint16:
		return kindUint16
	case uint32:
		return kindUint32
	case uint64:
		return kindUint64
	case float32:
		return kindFloat32
	}
	return kindFloat64
}

func (k kind) isFloat() bool { return k >= kindFloat32 }

// fitsFloat64 reports whether float64 holds every value of the kind exactly.
func (k kind) fitsFloat64() bool { return k != kindInt64 && k != kindUint64 }

// bit returns 1 for true, without a branch.
func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}
