// Package kernel holds the loops that touch every cell: unshuffling, tests,
// reductions and conversions. None of them allocates.
//
// Each kernel is written in Go. Where the processor has AVX2 or NEON and the
// purego tag is not set, assembly takes the longest prefix that fills its registers
// and the Go code finishes the rest. All give the same bits, but for those of a NaN.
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

// A Set is some families of kernels.
type Set uint8

// The families. A type that the assembly lacks, such as the sum of int64, still takes the Go loop.
const (
	Shuffles    Set = 1 << iota // Unshuffle, Interleave, UnshuffleBits and SwapBytes
	Tests                       // Between and Present
	Reductions                  // Sum, SumInt, Deviations, MinMax and WeightedSums
	Conversions                 // Convert and Unpack
	Across                      // AddAcross, MinAcross and MaxAcross
	Formulas                    // those of arithmetic.go
	Sorts                       // SortColumns
	Decoders                    // the loops of LZ4 and Zstandard, which lie in their own packages
)

// Has reports whether s has all of the families.
func (s Set) Has(families Set) bool { return s&families == families }

// vector says whether the assembly is in use.
var vector = available() != 0

// Vector returns the families that run in assembly: all with AVX2, some with NEON, and otherwise none.
func Vector() Set {
	if !vector {
		return 0
	}
	return available()
}

// SetVector turns the assembly off, or on again where there is any, so that tests
// and benchmarks can compare the two forms. No kernel may be running meanwhile.
func SetVector(on bool) { vector = on && available() != 0 }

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
