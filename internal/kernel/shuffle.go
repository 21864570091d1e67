package kernel

import "encoding/binary"

// Unshuffle writes len(dst)/size elements of a byte-shuffled block to dst,
// starting with element first. The block src has len(src)/size elements of size
// bytes, stored as all their first bytes, then all their second bytes, and so on.
func Unshuffle(dst, src []byte, size, first int) {
	n := len(src) / size
	var planes [8][]byte
	if size <= len(planes) {
		for b := range size {
			planes[b] = src[b*n : (b+1)*n : (b+1)*n]
		}
		Interleave(dst, planes[:size], first)
		return
	}
	count := len(dst) / size
	for b := range size {
		scatter(dst, src[b*n : (b+1)*n : (b+1)*n][first:first+count], b, size)
	}
}

// Interleave is [Unshuffle] for a block whose planes lie apart: byte b of element i is planes[b][i].
func Interleave(dst []byte, planes [][]byte, first int) {
	size := len(planes)
	if len(dst) == size {
		for b, plane := range planes {
			dst[b] = plane[first]
		}
		return
	}
	end := first + len(dst)/size
	if interleaveAll(dst, planes, first, end-first) {
		return
	}
	le := binary.LittleEndian
	switch size {
	case 1:
		copy(dst, planes[0][first:end])
	case 2:
		p0, p1 := planes[0][first:end], planes[1][first:end]
		for i := range p0 {
			le.PutUint16(dst[2*i:], uint16(p0[i])|uint16(p1[i])<<8)
		}
	case 4:
		p0, p1, p2, p3 := planes[0][first:end], planes[1][first:end], planes[2][first:end], planes[3][first:end]
		for i := range p0 {
			le.PutUint32(dst[4*i:], uint32(p0[i])|uint32(p1[i])<<8|uint32(p2[i])<<16|uint32(p3[i])<<24)
		}
	default:
		for b, plane := range planes {
			scatter(dst, plane[first:end], b, size)
		}
	}
}

// scatter makes plane byte b of each element of dst.
func scatter(dst, plane []byte, b, size int) {
	for i, x := range plane {
		dst[i*size+b] = x
	}
}

// UnshuffleBits is [Unshuffle] for a bit-shuffled block, whose number of
// elements must be a multiple of 8. Each plane of such a block is eight
// bitmaps: of its bytes' lowest bits, of their next bits, and so on.
func UnshuffleBits(dst, src []byte, size, first int) {
	row := len(src) / size / 8
	if first < 0 || first+len(dst)/size > 8*row {
		panic("kernel: elements outside the block")
	}
	if unshuffleBitsAll(dst, src, size, first, row) {
		return
	}
	for len(dst) >= size {
		skip := first % 8
		count := min(8-skip, len(dst)/size)
		for b := range size {
			x := transposeColumn(src[b*8*row:(b+1)*8*row], row, first/8) >> (8 * skip)
			for i := range count {
				dst[i*size+b] = byte(x)
				x >>= 8
			}
		}
		dst, first = dst[count*size:], first+count
	}
}

// transposeColumn returns the eight bytes whose bits are in one column of eight bitmaps.
func transposeColumn(bitmaps []byte, row, column int) uint64 {
	var x uint64
	for k := range 8 {
		x |= uint64(bitmaps[k*row+column]) << (8 * k)
	}
	// Swap the off-diagonal quarters of the 2x2, 4x4 and 8x8 squares.
	t := (x ^ x>>7) & 0x00aa00aa00aa00aa
	x ^= t ^ t<<7
	t = (x ^ x>>14) & 0x0000cccc0000cccc
	x ^= t ^ t<<14
	t = (x ^ x>>28) & 0x00000000f0f0f0f0
	return x ^ t ^ t<<28
}
