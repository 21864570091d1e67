//go:build !purego

package zstdx

import (
	"encoding/binary"
	"math/bits"
)

// An entry is one state of a finite state entropy decoder. Its fields lie in one word, to be built with one store.
type entry uint64

// The bytes at which an entry's fields start.
const (
	extraBitsAt = 0 // how many bits add to the base
	stateBitsAt = 1 // how many bits add to next
	nextAt      = 2 // the least next state
	baseAt      = 4 // the least length or offset
)

type table struct {
	entries [512]entry
	log     int      // -1 until a block has defined the table
	_       [24]byte // the assembly copies tables 32 bytes at a time
}

// An alphabet is what RFC 8878 fixes for literal lengths, offsets or match lengths.
type alphabet struct {
	codes      [64]entry
	size       int // of codes
	maxLog     int
	predefined table
}

var alphabets = [3]alphabet{
	newAlphabet(0, 16, []uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, 9, 6,
		[]int16{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}),
	newAlphabet(1, 1, []uint8{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30}, 8, 5,
		[]int16{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}),
	newAlphabet(3, 32, []uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, 9, 6,
		[]int16{
			1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
			1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
		}),
}

// newAlphabet makes codes for the values from base up: plain ones of one value each, then ones with extra bits.
func newAlphabet(base uint32, plain int, extra []uint8, maxLog, log int, counts []int16) alphabet {
	a := alphabet{maxLog: maxLog}
	for _, n := range append(make([]uint8, plain), extra...) {
		a.codes[a.size] = entry(n)<<(8*extraBitsAt) | entry(base)<<(8*baseAt)
		a.size++
		base += 1 << n
	}
	a.predefined.build(&a.codes, counts, log)
	return a
}

// read sets the table as mode and the start of b say, and returns the rest of b.
func (t *table) read(a *alphabet, mode byte, b []byte) (rest []byte, ok bool) {
	switch {
	case mode == 0:
		t.log = a.predefined.log
		copy(t.entries[:1<<t.log], a.predefined.entries[:])
		return b, true
	case mode == 3:
		return b, t.log >= 0
	case len(b) == 0:
		return nil, false
	case mode == 1:
		if int(b[0]) >= a.size {
			return nil, false
		}
		t.log, t.entries[0] = 0, a.codes[b[0]]
		return b[1:], true
	}
	var padded [128]byte
	copy(padded[:], b)
	at, log := 4, int(b[0]&15)+5
	peek := func() int { return int(binary.LittleEndian.Uint32(padded[at/8:]) >> (at % 8)) }
	var counts [64]int16
	n := 0
	for left := 1 << log; left > 0; {
		if n >= a.size || log > a.maxLog {
			return nil, false
		}
		// A value from 0 to left+1, of which the smallest take one bit less.
		width := bits.Len(uint(left + 1))
		half, short := 1<<(width-1), 1<<width-left-2
		v := peek() & (2*half - 1)
		if v&(half-1) < short {
			v, width = v&(half-1), width-1
		} else if v >= half {
			v -= short
		}
		at += width
		counts[n] = int16(v - 1)
		n++
		left -= max(v-1, 1-v)
		for zeros := 3; v == 1 && zeros == 3 && n < a.size; n, at = n+zeros, at+2 {
			zeros = peek() & 3
		}
	}
	if at = (at + 7) / 8; at > len(b) {
		return nil, false
	}
	t.build(&a.codes, counts[:n], log)
	return b[at:], true
}

// transitions holds, by a table's log, the next states for each rank of a state among those of its symbol.
// Ranks start at the symbol's count.
var transitions = func() (all [10][]uint32) {
	for log := 5; log < len(all); log++ {
		all[log] = make([]uint32, 2<<log)
		for rank := 1; rank < 2<<log; rank++ {
			n := log + 1 - bits.Len(uint(rank))
			all[log][rank] = uint32(n<<(8*stateBitsAt) | (rank<<n-1<<log)<<(8*nextAt))
		}
	}
	return all
}()

// build takes counts that add up to 1<<log, where -1 counts as 1. A small
// chunk has three tables of its own, so this avoids branches that depend on the counts.
func (t *table) build(codes *[64]entry, counts []int16, log int) {
	t.log = log
	size := 1 << log
	var inOrder [512 + 16]uint8
	var rare [64]uint8
	var ranks [64]uint16
	common, rares := 0, 0
	for s, n := range counts {
		many := uint64(s) * 0x0101010101010101
		for at := common; ; at += 16 {
			binary.LittleEndian.PutUint64(inOrder[at:], many)
			binary.LittleEndian.PutUint64(inOrder[at+8:], many)
			if at+16 >= common+int(n) {
				break
			}
		}
		ranks[s], rare[rares] = uint16(max(n, -n)), uint8(s)
		common, rares = common+int(max(n, 0)), rares-int(min(n, 0))
	}
	// Common symbols are scattered, and the rare ones then take the last states.
	var symbols [512]uint8
	step, taken := size/2+size/8+3, 0
	for at := 0; at < size*step; at += step {
		state := at & (size - 1)
		symbols[state&511] = inOrder[taken&511]
		taken -= (state - common) >> 63
	}
	for i, s := range rare[:rares] {
		symbols[size-1-i] = s
	}
	next, entries := transitions[log], t.entries[:size]
	for i, s := range symbols[:size] {
		entries[i] = codes[s&63] | entry(next[ranks[s&63]])
		ranks[s&63]++
	}
}
