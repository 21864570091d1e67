//go:build !purego

package kernel

import "unsafe"

// arithmeticAVX2 takes 16 values at a step, after which a and b move on by aStep and bStep bytes:
// 64 for float32, and 128 or 0 for float64. A comparison writes only bits. It reports whether a
// sum of squares was out of range, which spoils a Hypot.
//
//go:noescape
func arithmeticAVX2(op Operation, dst *float64, finite *byte, a unsafe.Pointer, aStep int, b unsafe.Pointer, bStep, n int, least float64) (spoiled bool)

// blendAVX2 takes its operands as arithmeticAVX2 takes those of float64.
//
//go:noescape
func blendAVX2(dst *uint64, bits *byte, a unsafe.Pointer, aStep int, b unsafe.Pointer, bStep, n int)

// expandAVX2 writes a byte for each of n bits. Its step is 32.
//
//go:noescape
func expandAVX2(dst, bits *byte, n int)

// stream returns where the assembly reads n values of an operand, and its step. A single value is repeated in room.
func stream[T, Wide Number](v []T, n int, room *[16]Wide) (unsafe.Pointer, int) {
	if len(v) > 1 {
		return start(v[:n]), len(room) * int(unsafe.Sizeof(v[0]))
	}
	for i := range room {
		room[i] = Wide(v[0])
	}
	return unsafe.Pointer(room), 0
}

func arithmeticPrefix[A, B Float](op Operation, dst []float64, finite []byte, a []A, b []B, rows int) int {
	n := steps(rows, 16)
	if n == 0 {
		return 0
	}
	var aRoom, bRoom [16]float64
	x, xStep := stream(a, n, &aRoom)
	y, yStep := stream(b, n, &bRoom)
	if arithmeticAVX2(op, unsafe.SliceData(dst), &finite[0], x, xStep, y, yStep, n, leastSquare) {
		return 0
	}
	return n
}

func blendPrefix(dst []uint64, bits []byte, a, b []uint64) int {
	n := steps(len(dst), 16)
	if n > 0 {
		var aRoom, bRoom [16]uint64
		x, xStep := stream(a, n, &aRoom)
		y, yStep := stream(b, n, &bRoom)
		blendAVX2(&dst[0], &bits[:n/8][0], x, xStep, y, yStep, n)
	}
	return n
}

func expandPrefix(dst, bits []byte) int {
	n := steps(len(dst), 32)
	if n > 0 {
		expandAVX2(&dst[0], &bits[:n/8][0], n)
	}
	return n
}
