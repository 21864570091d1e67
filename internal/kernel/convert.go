package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Unpack sets dst[i] to float64(src[i])*scale + offset for each i of src, with
// two roundings. A src of float64 may be dst itself.
func Unpack[T Number](dst []float64, src []T, scale, offset float64) {
	dst = dst[:len(src)]
	for i := unpackPrefix(dst, src, scale, offset); i < len(src); i++ {
		dst[i] = float64(float64(src[i])*scale) + offset // the conversion forbids a fused multiply-add
	}
}

// Convert sets dst[i] to D(src[i]) for each i of src.
func Convert[D, S Number](dst []D, src []S) {
	dst = dst[:len(src)]
	for i := convertPrefix(dst, src); i < len(src); i++ {
		dst[i] = D(src[i])
	}
}

// Fill sets every element of dst to v.
func Fill[T any](dst []T, v T) {
	const seed, cached = 32, 8 << 10
	n := min(len(dst), seed)
	seeds := dst[:n]
	for ; len(seeds) >= 4; seeds = seeds[4:] {
		seeds[0], seeds[1], seeds[2], seeds[3] = v, v, v, v
	}
	for i := range seeds {
		seeds[i] = v
	}
	// Double the filled part, but copy from no more than stays in the nearest cache.
	most := max(cached/max(int(unsafe.Sizeof(v)), 1), 1)
	for n < len(dst) {
		n += copy(dst[n:], dst[:min(n, most)])
	}
}

// HalfToFloat sets dst[i] to the IEEE 754 binary16 number src[i], exactly, for each i of src.
func HalfToFloat(dst []float32, src []uint16) {
	dst = dst[:len(src)]
	for i, h := range src {
		sign, rest := uint32(h&0x8000)<<16, uint32(h&0x7fff)
		switch {
		case rest >= 0x7c00: // infinity or NaN
			rest = rest<<13 | 0xff<<23
		case rest >= 0x400:
			rest = rest<<13 + (127-15)<<23
		default: // subnormal
			rest = math.Float32bits(float32(rest) * 0x1p-24)
		}
		dst[i] = math.Float32frombits(sign | rest)
	}
}

// SwapBytes reverses each whole group of size bytes in b.
func SwapBytes(b []byte, size int) {
	b = b[swapPrefix(b, size):]
	le := binary.LittleEndian
	switch size {
	case 0, 1:
	case 2:
		for ; len(b) >= 2; b = b[2:] {
			le.PutUint16(b, bits.ReverseBytes16(le.Uint16(b)))
		}
	case 4:
		for ; len(b) >= 4; b = b[4:] {
			le.PutUint32(b, bits.ReverseBytes32(le.Uint32(b)))
		}
	case 8:
		for ; len(b) >= 8; b = b[8:] {
			le.PutUint64(b, bits.ReverseBytes64(le.Uint64(b)))
		}
	default:
		for ; len(b) >= size; b = b[size:] {
			slices.Reverse(b[:size])
		}
	}
}
