package pages

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	group = 128 // numbers that share a base and a width
	// maxWidth is the most bits that one load reaches from any bit of a byte. Wider numbers take 64.
	maxWidth = 56
)

// pack appends the numbers in groups: a width, the least number, and each
// number's excess over it in that many bits.
func pack(dst []byte, numbers []uint64) []byte {
	for g := range slices.Chunk(numbers, group) {
		lo, hi := g[0], g[0]
		for _, v := range g {
			lo, hi = min(lo, v), max(hi, v)
		}
		width := uint(bits.Len64(hi - lo))
		if width > maxWidth {
			width = 64
		}
		dst = binary.AppendUvarint(append(dst, byte(width)), lo)
		switch width {
		case 0:
		case 64:
			for _, v := range g {
				dst = binary.LittleEndian.AppendUint64(dst, v-lo)
			}
		default:
			size := (len(g)*int(width) + 7) / 8
			dst = slices.Grow(dst, size+8)
			packBits(dst[len(dst):][:size+8], g, lo, width)
			dst = dst[:len(dst)+size]
		}
	}
	return dst
}

func packBits(dst []byte, g []uint64, base uint64, width uint) {
	var pending uint64
	var held, at uint
	for _, v := range g {
		pending |= (v - base) << (held & 7)
		binary.LittleEndian.PutUint64(dst[at:at+8:at+8], pending)
		held = held&7 + width
		at += held >> 3
		pending >>= held & 56
	}
}

// unpack fills numbers from what pack wrote, and returns the bytes that follow.
func unpack(numbers []uint64, src []byte) (rest []byte, ok bool) {
	for g := range slices.Chunk(numbers, group) {
		if len(src) == 0 {
			return nil, false
		}
		width := uint(src[0])
		base, n := binary.Uvarint(src[1:])
		size := (len(g)*int(width) + 7) / 8
		if n <= 0 || width > maxWidth && width != 64 || size > len(src)-1-n {
			return nil, false
		}
		src = src[1+n:]
		switch {
		case width == 0:
			for i := range g {
				g[i] = base
			}
		case len(src) < size+8:
			var padded [8*group + 8]byte
			copy(padded[:], src)
			unpackBits(g, padded[:], base, width)
		default:
			unpackBits(g, src, base, width)
		}
		src = src[size:]
	}
	return src, true
}

func unpackBits(g []uint64, src []byte, base uint64, width uint) {
	mask := uint64(1)<<width - 1
	var bit uint
	for i := range g {
		at := bit >> 3
		g[i] = base + binary.LittleEndian.Uint64(src[at:at+8:at+8])>>(bit&7)&mask
		bit += width
	}
}
