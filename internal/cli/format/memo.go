package format

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// A memoSlot is the text of the value that last hashed to it.
type memoSlot struct {
	key  uint64
	size uint8 // 0 in an empty slot
	text [31]byte
}

// memoBits returns the base 2 logarithm of the number of slots for each of so
// many columns, so that all have about a megabyte together.
func memoBits(columns int) int {
	return min(max(15-bits.Len(uint(columns)), 1), 13)
}

// memoized returns a column of values that are as wide as T, which remembers
// what write made of them. Coordinates repeat, and to format a float or a time
// costs many times more than to copy it.
func memoized[T uint32 | uint64](bits int, write func([]byte, T) []byte) column {
	slots := make([]memoSlot, 1<<bits)
	return func(a arrow.Array) cell {
		values := arrow.GetValues[T](a.Data(), 1)
		return func(dst []byte, row int) []byte {
			const golden = 0x9e3779b97f4a7c15
			key := uint64(values[row])
			slot := &slots[key*golden>>(64-bits)]
			if slot.key == key && slot.size > 0 {
				return append(dst, slot.text[:slot.size]...)
			}
			start := len(dst)
			dst = write(dst, values[row])
			if text := dst[start:]; len(text) <= len(slot.text) {
				slot.key, slot.size = key, uint8(copy(slot.text[:], text))
			}
			return dst
		}
	}
}
