package filter

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/pool"
)

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func andInto(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[8:] {
		binary.LittleEndian.PutUint64(dst, word(dst)&word(src))
	}
	for i := range dst {
		dst[i] &= src[i]
	}
}

func orInto(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[8:] {
		binary.LittleEndian.PutUint64(dst, word(dst)|word(src))
	}
	for i := range dst {
		dst[i] |= src[i]
	}
}

func invert(dst []byte) {
	for ; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, ^word(dst))
	}
	for i := range dst {
		dst[i] = ^dst[i]
	}
}

// copyBits fills dst with the bits of src from offset on, and with zeros past its end.
func copyBits(dst, src []byte, offset int) {
	src, shift := src[offset/8:], offset%8
	i := 0
	for ; i+8 <= len(dst) && i+9 <= len(src); i += 8 {
		binary.LittleEndian.PutUint64(dst[i:], word(src[i:])>>shift|uint64(src[i+8])<<(64-shift))
	}
	for ; i < len(dst); i++ {
		if dst[i] = src[i] >> shift; i+1 < len(src) {
			dst[i] |= src[i+1] << (8 - shift)
		}
	}
}

// dropNulls clears the bit of each row that the array's validity says is null.
func dropNulls(dst []byte, values arrow.Array) {
	// The array's own NullN may count and store, which is not safe on a shared array.
	valid, offset := values.NullBitmapBytes(), values.Data().Offset()
	switch {
	case len(valid) == 0:
	case offset%8 == 0:
		andInto(dst, valid[offset/8:])
	default:
		shifted := pool.Get(len(dst))
		copyBits(shifted, valid, offset)
		andInto(dst, shifted)
		pool.Put(shifted)
	}
}

func bitmapSize(rows int) int { return int(bitutil.BytesForBits(int64(rows))) }
