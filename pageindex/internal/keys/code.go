package keys

import (
	"math"
	"unsafe"

	"github.com/zarrq/zarrq/internal/kernel"
)

const halfInfinity = 0x7c00

// These tests are constant in each instance of a generic function.
func isFloat[T kernel.Number]() bool  { return T(1)/2 != 0 }
func isSigned[T kernel.Number]() bool { return T(0)-1 < 0 }

// floatCode returns the code of a float of so many bits.
func floatCode(bits uint64, size uint) uint64 {
	negative := -(bits >> (size - 1))
	magnitude := bits & (1<<(size-1) - 1)
	return zero + (magnitude ^ negative) - negative
}

// floatBits undoes floatCode.
func floatBits(code uint64, size uint) uint64 {
	if code < zero {
		return 1<<(size-1) | (zero - code)
	}
	return code - zero
}

func codeOf[T kernel.Number](v T) uint64 {
	switch {
	case isFloat[T]() && unsafe.Sizeof(v) == 4:
		return floatCode(uint64(math.Float32bits(float32(v))), 32)
	case isFloat[T]():
		return floatCode(math.Float64bits(float64(v)), 64)
	case isSigned[T]():
		return uint64(int64(v)) ^ zero
	}
	return uint64(v)
}

func valueOf[T kernel.Number](code uint64) (v T) {
	switch {
	case isFloat[T]() && unsafe.Sizeof(v) == 4:
		return T(math.Float32frombits(uint32(floatBits(code, 32))))
	case isFloat[T]():
		return T(math.Float64frombits(floatBits(code, 64)))
	case isSigned[T]():
		return T(int64(code ^ zero))
	}
	return T(code)
}

func halfValue(bits uint16) float64 {
	var f [1]float32
	kernel.HalfToFloat(f[:], []uint16{bits})
	return float64(f[0])
}

// wideKey returns the key of a little-endian two's complement integer.
func wideKey(stored string) string {
	b := make([]byte, len(stored))
	for i := range b {
		b[i] = stored[len(b)-1-i]
	}
	b[0] ^= 0x80
	return asString(b)
}

// putStored writes a value of fixed width as Arrow stores it.
func (t *Type) putStored(dst []byte, k Key) {
	bits := k.N
	switch t.class {
	case text:
		copy(dst, k.S)
		return
	case wide:
		for i := range dst {
			dst[i] = k.S[len(dst)-1-i]
		}
		dst[len(dst)-1] ^= 0x80
		return
	case signed:
		bits ^= zero
	case float:
		bits = floatBits(bits, uint(8*t.width))
	}
	for i := range dst {
		dst[i] = byte(bits >> (8 * i))
	}
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
