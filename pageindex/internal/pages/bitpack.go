package pages

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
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
		lo, hi := extremes(g)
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

// extremes returns the least and the greatest of some numbers.
func extremes(g []uint64) (lo, hi uint64) {
	// Vector instructions compare only signed numbers, and nearly all of ours are small.
	if lo, hi, _ := kernel.MinMax(pool.As[int64](pool.Bytes(g)), nil, 0); lo >= 0 {
		return uint64(lo), uint64(hi)
	}
	return slices.Min(g), slices.Max(g)
}

// packZeros is pack for n zeros.
func packZeros(dst []byte, n int) []byte {
	return append(dst, make([]byte, (n+group-1)/group*2)...)
}

func packBits(dst []byte, g []uint64, base uint64, width uint) {
	var pending uint64
	var held, at uint
	put := func(v uint64, width uint) {
		pending |= v << (held & 7)
		binary.LittleEndian.PutUint64(dst[at:at+8:at+8], pending)
		held = held&7 + width
		at += held >> 3
		pending >>= held & 56
	}
	if width <= maxWidth/4 {
		for ; len(g) >= 4; g = g[4:] {
			low, high := (g[1]-base)<<(width&63)|(g[0]-base), (g[3]-base)<<(width&63)|(g[2]-base)
			put(high<<(2*width&63)|low, 4*width)
		}
	} else if width <= maxWidth/2 {
		for ; len(g) >= 2; g = g[2:] {
			put((g[1]-base)<<(width&63)|(g[0]-base), 2*width)
		}
	}
	for _, v := range g {
		put(v-base, width)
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
			kernel.Fill(g, base)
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
	get := func(width uint) uint64 {
		at, skip := bit>>3, bit&7
		bit += width
		return binary.LittleEndian.Uint64(src[at:at+8:at+8]) >> skip
	}
	if w := width & 63; width <= maxWidth/4 {
		for ; len(g) >= 4; g = g[4:] {
			v := get(4 * width)
			g[0], g[1], g[2], g[3] = base+v&mask, base+v>>w&mask, base+v>>w>>w&mask, base+v>>w>>w>>w&mask
		}
	} else if width <= maxWidth/2 {
		for ; len(g) >= 2; g = g[2:] {
			v := get(2 * width)
			g[0], g[1] = base+v&mask, base+v>>w&mask
		}
	}
	for i := range g {
		g[i] = base + get(width)&mask
	}
}
