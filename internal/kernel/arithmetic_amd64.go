//go:build !purego

package kernel

// arithmeticAVX2 takes eight values at a step, after which a and b move on by aStep and
// bStep bytes. It reports whether a sum of squares was out of range, which spoils a Hypot.
//
//go:noescape
func arithmeticAVX2(op Operation, dst *float64, finite *byte, a *float64, aStep int, b *float64, bStep, n int, least float64) (spoiled bool)

// expandAVX2 writes a byte for each of n bits. Its step is 32.
//
//go:noescape
func expandAVX2(dst, bits *byte, n int)

// stream returns where the assembly reads n values of an operand, and its step. A single value is repeated in room.
func stream(v []float64, n int, room *[8]float64) (*float64, int) {
	if len(v) > 1 {
		return &v[:n][0], 64
	}
	for i := range room {
		room[i] = v[0]
	}
	return &room[0], 0
}

func arithmeticPrefix(op Operation, dst []float64, finite []byte, a, b []float64) int {
	n := steps(len(dst), 8)
	if n == 0 {
		return 0
	}
	var aRoom, bRoom [8]float64
	x, xStep := stream(a, n, &aRoom)
	y, yStep := stream(b, n, &bRoom)
	if arithmeticAVX2(op, &dst[0], &finite[0], x, xStep, y, yStep, n, leastSquare) {
		return 0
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
