// Package lz4 decodes LZ4 blocks of known size. Unlike a general decoder it can
// stop once the wanted bytes are there, and go on later.
package lz4

import "errors"

// ErrCorrupt means that a block is malformed, or does not hold the expected number of bytes.
var ErrCorrupt = errors.New("lz4: the block is damaged or of the wrong size")

const minMatch = 4

// Decode decodes the block src, which must hold exactly len(dst) bytes.
func Decode(dst, src []byte) error {
	var p Progress
	return p.Advance(dst, src, len(dst))
}

// Progress is how far a block has been decoded. The zero value is its start.
type Progress struct{ in, out int }

// Len returns the number of bytes decoded so far.
func (p *Progress) Len() int { return p.out }

// Advance decodes until at least want bytes of dst are there. Every call takes
// the same block src, and the same dst, sized for the whole block. All of dst
// past Len may be overwritten. Damage past the stopping point goes unnoticed.
func (p *Progress) Advance(dst, src []byte, want int) error {
	in, out := p.in, p.out
	for out < want || out == len(dst) && in < len(src) {
		var ok bool
		if in, out, ok = sequence(dst, src, in, out); !ok {
			return ErrCorrupt
		}
	}
	p.in, p.out = in, out
	return nil
}

// sequence decodes one run of literals and the match that follows it.
func sequence(dst, src []byte, in, out int) (nextIn, nextOut int, ok bool) {
	if in >= len(src) {
		return 0, 0, false
	}
	token := int(src[in])
	n, in := length(src, in+1, token>>4, len(dst))
	if n > len(src)-in || n > len(dst)-out {
		return 0, 0, false
	}
	copy(dst[out:], src[in:in+n])
	in, out = in+n, out+n
	if in == len(src) {
		return in, out, out == len(dst)
	}
	if len(src)-in < 2 {
		return 0, 0, false
	}
	distance := int(src[in]) | int(src[in+1])<<8
	n, in = length(src, in+2, token&15, len(dst))
	n += minMatch
	// A block ends with literals, so a token must follow.
	if distance == 0 || distance > out || n > len(dst)-out || in >= len(src) {
		return 0, 0, false
	}
	Repeat(dst[out-distance:out+n], distance)
	return in, out + n, true
}

// length extends the four bits n with the bytes at src[in:]. The result is over limit if they are cut short.
func length(src []byte, in, n, limit int) (total, next int) {
	for more := n == 15; more; in++ {
		if in >= len(src) || n > limit {
			return limit + 1, in
		}
		n += int(src[in])
		more = src[in] == 255
	}
	return n, in
}

// Repeat fills b with copies of its first period bytes, as an LZ77 match at that distance does.
func Repeat(b []byte, period int) {
	for period < len(b) {
		period += copy(b[period:], b[:period])
	}
}
