package match

import "encoding/binary"

// Bit returns 1 for true, without a branch.
func Bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// And clears the bits of dst that src lacks.
func And(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[8:] {
		binary.LittleEndian.PutUint64(dst, word(dst)&word(src))
	}
	for i := range dst {
		dst[i] &= src[i]
	}
}

// Or sets the bits of dst that src has.
func Or(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[8:] {
		binary.LittleEndian.PutUint64(dst, word(dst)|word(src))
	}
	for i := range dst {
		dst[i] |= src[i]
	}
}

// Invert flips every bit.
func Invert(dst []byte) {
	for ; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, ^word(dst))
	}
	for i := range dst {
		dst[i] = ^dst[i]
	}
}

// DropNulls clears the bit of each row that a validity bitmap, which may be nil, says is null.
func DropNulls(dst, valid []byte) {
	if valid != nil {
		And(dst, valid)
	}
}

// Each sets bit i of dst to whether values[i] passes.
func Each[T any](dst []byte, values []T, passes func(T) bool) {
	clear(dst)
	for i, v := range values {
		dst[i/8] |= Bit(passes(v)) << (i % 8)
	}
}

// Size returns the bytes that the bits of some rows take.
func Size(rows int) int { return (rows + 7) / 8 }
