//go:build !purego

package zstdx

import (
	"encoding/binary"
	"math/bits"
)

// An entry is one state of a finite state entropy decoder.
type entry struct {
	extraBits, stateBits uint8
	next                 uint16
	base                 uint32
}

type table struct {
	entries [512]entry
	log     int      // -1 until a block has defined the table
	_       [24]byte // the assembly copies tables 32 bytes at a time
}

// An alphabet is what RFC 8878 fixes for literal lengths, offsets or match lengths.
type alphabet struct {
	codes      []entry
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
		a.codes = append(a.codes, entry{extraBits: n, base: base})
		base += 1 << n
	}
	a.predefined.build(a.codes, counts, log)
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
		if int(b[0]) >= len(a.codes) {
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
		if n >= len(a.codes) || log > a.maxLog {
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
		for zeros := 3; v == 1 && zeros == 3 && n < len(a.codes); n, at = n+zeros, at+2 {
			zeros = peek() & 3
		}
	}
	if at = (at + 7) / 8; at > len(b) {
		return nil, false
	}
	t.build(a.codes, counts[:n], log)
	return b[at:], true
}

// build takes counts that add up to 1<<log, where -1 counts as 1.
func (t *table) build(codes []entry, counts []int16, log int) {
	t.log = log
	size := 1 << log
	var symbols [512]uint8
	var next [64]uint16
	high := size
	for s, n := range counts {
		if next[s] = uint16(n); n < 0 {
			high--
			symbols[high], next[s] = uint8(s), 1
		}
	}
	at, step := 0, size/2+size/8+3
	for s, n := range counts {
		for range n {
			symbols[at&511] = uint8(s)
			for at = (at + step) & (size - 1); at >= high; {
				at = (at + step) & (size - 1)
			}
		}
	}
	for i, s := range symbols[:size] {
		x := uint32(next[s&63])
		next[s&63]++
		n := (log + 1 - bits.Len32(x|1)) & 15
		e := &t.entries[i]
		*e = codes[s]
		e.stateBits, e.next = uint8(n), uint16(x<<n-uint32(size))
	}
}
