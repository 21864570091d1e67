package kernel

import (
	"encoding/binary"
	"math/bits"
)

// Between sets bit i of dst to lo <= v[i] <= hi, which is false if any of them
// is NaN. It writes (len(v)+7)/8 bytes, with the spare bits zero.
func Between[T Number](dst []byte, v []T, lo, hi T) {
	dst = dst[:(len(v)+7)/8]
	if !(lo <= hi) {
		clear(dst)
		return
	}
	for i := betweenPrefix(dst, v, lo, hi); i < len(v); i += 8 {
		var b byte
		for j, x := range v[i:min(i+8, len(v))] {
			b |= bit(lo <= x) & bit(x <= hi) << (j & 7)
		}
		dst[i/8] = b
	}
}

// Present sets bit i of dst if v[i] is not NaN and equals none of missing, and
// returns how many rows are left clear. It writes (len(v)+7)/8 bytes, with the spare bits zero.
func Present[T Number](dst []byte, v []T, missing []T) (nulls int) {
	dst = dst[:(len(v)+7)/8]
	if len(missing) == 0 && !kindOf[T]().isFloat() {
		Fill(dst, 0xff)
		if spare := -len(v) & 7; spare != 0 {
			dst[len(dst)-1] >>= spare
		}
		return 0
	}
	for i := presentPrefix(dst, v, missing); i < len(v); i += 8 {
		var b byte
		for j, x := range v[i:min(i+8, len(v))] {
			ok := bit(!isNaN(x))
			for _, m := range missing {
				ok &= bit(x != m)
			}
			b |= ok << (j & 7)
		}
		dst[i/8] = b
	}
	return len(v) - countBits(dst)
}

func isNaN[T Number](x T) bool { return x != x }

func countBits(b []byte) (n int) {
	le := binary.LittleEndian
	for ; len(b) >= 32; b = b[32:] {
		n += bits.OnesCount64(le.Uint64(b)) + bits.OnesCount64(le.Uint64(b[8:])) +
			bits.OnesCount64(le.Uint64(b[16:])) + bits.OnesCount64(le.Uint64(b[24:]))
	}
	for _, x := range b {
		n += bits.OnesCount8(x)
	}
	return n
}
