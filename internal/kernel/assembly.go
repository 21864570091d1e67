//go:build (amd64 || arm64) && !purego

package kernel

import (
	"encoding/binary"
	"math"
	"unsafe"
)

//go:generate go run generate.go generate_neon.go

// Each function whose name ends in Prefix does its kernel's work on the first
// elements, if the assembly is in use and has their type, and returns how many
// it took. The assembly checks no bounds, and needs a count n that is a positive
// multiple of its step. Each routine is in avx2_amd64.s and in neon_arm64.s.

// A test is a comparison of each value x with the operands a and b.
type test int

const (
	testRange8 test = iota // x-a <= b, signed, wrapping round
	testRange16
	testRange32
	testRange64
	testRangeFloat32   // a <= x <= b
	testDiffersFloat32 // x < a or x > a
	testRangeFloat64
	testDiffersFloat64
)

// testVector writes one bit for each value. Its step is 32.
//
//go:noescape
func testVector(op test, dst *byte, v unsafe.Pointer, n int, a, b uint64)

// sumVector adds the values whose bit is set, or all if valid is nil, to acc. Its step is 16.
//
//go:noescape
func sumVector(k kind, acc *lanes, v unsafe.Pointer, valid *byte, n int)

// deviationsVector is sumVector of x-mean and of its square.
//
//go:noescape
func deviationsVector(k kind, acc *[2]lanes, v unsafe.Pointer, valid *byte, n int, mean float64)

// minMaxVector lowers the first half of acc and raises the second, lane by lane.
// Each lane must start as one of the values that count. Its step is 32.
//
//go:noescape
func minMaxVector(k kind, acc *[16]uint64, v unsafe.Pointer, valid *byte, n int)

// widenVector converts to float64. Its step is 16.
//
//go:noescape
func widenVector(k kind, dst, src unsafe.Pointer, n int)

// unpackVector is widenVector, and then scales.
//
//go:noescape
func unpackVector(k kind, dst, src unsafe.Pointer, n int, scale, offset float64)

// interleaveVector joins 2, 4 or 8 planes. Its step is 32.
//
//go:noescape
func interleaveVector(size int, dst *byte, planes *[]byte, first, n int)

// transposeVector turns n columns of eight bitmaps, row bytes apart, into 8n bytes. Its step is 32.
//
//go:noescape
func transposeVector(dst, src *byte, row, n int)

// swapVector reverses groups of 2, 4 or 8 among n bytes. Its step is 32.
//
//go:noescape
func swapVector(b *byte, n, size int)

func start[T any](v []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(v)) }

// steps rounds n down to a multiple of step, or to 0 if the assembly is not in use.
func steps(n, step int) int {
	if !vector {
		return 0
	}
	return n &^ (step - 1)
}

// rangeTest tests for lo <= x <= hi. For integers the range wraps round if lo > hi.
func rangeTest[T Number](lo, hi T) (op test, a, b uint64) {
	switch kindOf[T]() {
	case kindFloat32:
		return testRangeFloat32, uint64(math.Float32bits(float32(lo))), uint64(math.Float32bits(float32(hi)))
	case kindFloat64:
		return testRangeFloat64, math.Float64bits(float64(lo)), math.Float64bits(float64(hi))
	default:
		// x-lo <= hi-lo, unsigned; flipping the sign bits makes that a signed comparison.
		op = test(kindOf[T]() % 4)
		sign := uint64(1) << (8<<op - 1)
		return op, uint64(lo) ^ sign, uint64(hi-lo) ^ sign
	}
}

// presentTest tests that x is neither NaN nor missing.
func presentTest[T Number](missing T) (op test, a, b uint64) {
	switch {
	case !kindOf[T]().isFloat():
		return rangeTest(missing+1, missing-1)
	case isNaN(missing):
		return rangeTest(T(math.Inf(-1)), T(math.Inf(1)))
	default:
		op, a, b = rangeTest(missing, missing)
		return op + 1, a, b
	}
}

func betweenPrefix[T Number](dst []byte, v []T, lo, hi T) int {
	n := steps(len(v), 32)
	if n > 0 {
		op, a, b := rangeTest(lo, hi)
		testVector(op, &dst[0], start(v), n, a, b)
	}
	return n
}

func presentPrefix[T Number](dst []byte, v, missing []T) int {
	n := steps(len(v), 32)
	if n == 0 {
		return 0
	}
	if len(missing) == 0 {
		missing = []T{T(math.NaN())}
	}
	op, a, b := presentTest(missing[0])
	testVector(op, &dst[0], start(v), n, a, b)
	for _, m := range missing[1:] {
		var also [512]byte
		op, a, b = presentTest(m)
		for i := 0; i < n; i += 8 * len(also) {
			count := min(n-i, 8*len(also))
			testVector(op, &also[0], start(v[i:]), count, a, b)
			for j, x := range also[:count/8] {
				dst[i/8+j] &= x
			}
		}
	}
	return n
}

// aligned holds a stretch of a bitmap that does not start on a byte.
type aligned [256]byte

// bits returns the first of n bits of valid from off, starting on a byte, and
// how many there are. n is a multiple of 8. A nil bitmap stays nil.
func (a *aligned) bits(valid []byte, off, n int) (*byte, int) {
	if valid == nil {
		return nil, n
	}
	valid = valid[off/8 : (off+n+7)/8]
	shift := uint(off % 8)
	if shift == 0 {
		return &valid[0], n
	}
	n = min(n, 8*len(a))
	i := 0
	for ; i+8 <= n/8; i += 8 {
		binary.LittleEndian.PutUint64(a[i:], binary.LittleEndian.Uint64(valid[i:])>>shift|uint64(valid[i+8])<<(64-shift))
	}
	for ; i < n/8; i++ {
		a[i] = valid[i]>>shift | valid[i+1]<<(8-shift)
	}
	return &a[0], n
}

func sumPrefix[T Number](acc *lanes, v []T, valid []byte, off int) int {
	var buf aligned
	n := steps(len(v), 16)
	for i := 0; i < n; {
		mask, count := buf.bits(valid, off+i, n-i)
		sumVector(kindOf[T](), acc, start(v[i:]), mask, count)
		i += count
	}
	return n
}

func deviationsPrefix[T Number](acc *[2]lanes, v []T, valid []byte, off int, mean float64) int {
	if !kindOf[T]().fitsFloat64() {
		return 0
	}
	var buf aligned
	n := steps(len(v), 16)
	for i := 0; i < n; {
		mask, count := buf.bits(valid, off+i, n-i)
		deviationsVector(kindOf[T](), acc, start(v[i:]), mask, count, mean)
		i += count
	}
	return n
}

// minMaxPrefix also takes seed, a value that counts, into its result.
func minMaxPrefix[T Number](v []T, valid []byte, off int, seed T) (lo, hi T, n int) {
	lo, hi, n = seed, seed, steps(len(v), 32)
	if n == 0 || kindOf[T]() == kindUint64 {
		return lo, hi, 0
	}
	var acc [16]uint64
	each := unsafe.Slice((*T)(unsafe.Pointer(&acc)), unsafe.Sizeof(acc)/unsafe.Sizeof(seed))
	for i := range each {
		each[i] = seed
	}
	var buf aligned
	for i := 0; i < n; {
		mask, count := buf.bits(valid, off+i, n-i)
		minMaxVector(kindOf[T](), &acc, start(v[i:]), mask, count)
		i += count
	}
	for _, x := range each {
		if x < lo {
			lo = x
		}
		if x > hi {
			hi = x
		}
	}
	return lo, hi, n
}

func unpackPrefix[T Number](dst []float64, src []T, scale, offset float64) int {
	n := steps(len(src), 16)
	if n == 0 || !kindOf[T]().fitsFloat64() {
		return 0
	}
	unpackVector(kindOf[T](), start(dst), start(src), n, scale, offset)
	return n
}

func convertPrefix[D, S Number](dst []D, src []S) int {
	n := steps(len(src), 16)
	if n == 0 || kindOf[D]() != kindFloat64 || !kindOf[S]().fitsFloat64() {
		return 0
	}
	widenVector(kindOf[S](), start(dst), start(src), n)
	return n
}

func isVectorSize(size int) bool { return size == 2 || size == 4 || size == 8 }

func swapPrefix(b []byte, size int) int {
	n := steps(len(b), 32)
	if n == 0 || !isVectorSize(size) {
		return 0
	}
	swapVector(&b[0], n, size)
	return n
}

// interleaveAll reports whether it has done the work of Interleave on count elements.
func interleaveAll(dst []byte, planes [][]byte, first, count int) bool {
	size, n := len(planes), steps(count, 32)
	if n == 0 || !isVectorSize(size) {
		return false
	}
	for _, plane := range planes {
		_, _ = plane[first], plane[first+count-1]
	}
	interleaveVector(size, &dst[0], &planes[0], first, n)
	if last := count - 32; n < count { // one more step, which overlaps the others
		interleaveVector(size, &dst[last*size], &planes[0], first+last, 32)
	}
	return true
}

// unshuffleBitsAll reports whether it has done the work of UnshuffleBits.
func unshuffleBitsAll(dst, src []byte, size, first, row int) bool {
	const step, tileSize = 32, 8 << 10
	count := len(dst) / size
	if !vector || count < 16 || row < step || size > tileSize/8/step {
		return false
	}
	// Go by way of byte planes, a tile at a time so that they stay in the nearest cache.
	var tile [tileSize]byte
	for count > 0 {
		column := min(first/8, row-step)
		skip := first - 8*column
		columns := min((skip+count+7)/8+step-1, tileSize/8/size, row-column) &^ (step - 1)
		for b := range size {
			transposeVector(&tile[8*b*columns], &src[8*b*row+column], row, columns)
		}
		n := min(count, 8*columns-skip)
		Unshuffle(dst[:n*size], tile[:8*size*columns], size, skip)
		dst, first, count = dst[n*size:], first+n, count-n
	}
	return true
}
