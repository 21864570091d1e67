package vec

import (
	"encoding/binary"
	"math/bits"
)

// NextBit returns the first of the bits from at up to end that is set or, unless set is, clear. If there is none it returns end.
func NextBit(bitmap []byte, at, end int, set bool) int {
	var flip uint64
	if !set {
		flip = ^flip
	}
	for at < end {
		var word uint64
		if rest := bitmap[at>>6<<3:]; len(rest) >= 8 {
			word = binary.LittleEndian.Uint64(rest)
		} else {
			for i, b := range rest {
				word |= uint64(b) << (8 * i)
			}
		}
		if word = (word ^ flip) >> (at & 63); word != 0 {
			return min(at+bits.TrailingZeros64(word), end)
		}
		at = at&^63 + 64
	}
	return end
}
