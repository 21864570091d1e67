// Package lz4 decodes LZ4 blocks of known size. Unlike a general decoder it can
// stop once the wanted bytes are there, and go on later.
//
// Its AVX2 loop is made for shuffled numbers, whose blocks are mostly matches
// with no literals between them, short or overlapping themselves. Without AVX2,
// whole blocks go to pierrec/lz4, which has assembly for other processors.
package lz4

import (
	"errors"

	portable "github.com/pierrec/lz4/v4"

	"github.com/zarrq/zarrq/internal/kernel"
)

// ErrCorrupt means that a block is malformed, or does not hold the expected number of bytes.
var ErrCorrupt = errors.New("lz4: the block is damaged or of the wrong size")

const (
	minMatch = 4

	// A sequence that starts this far from the ends of the block can be copied in whole registers.
	inMargin  = 48
	outMargin = 96
)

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
	if !kernel.Vector().Has(kernel.Decoders) && p.in == 0 && want == len(dst) && want > 0 {
		if n, err := portable.UncompressBlock(src, dst[:want:want]); err != nil || n != want {
			return ErrCorrupt
		}
		p.in, p.out = len(src), want
	}
	return p.advance(dst, src, want)
}

func (p *Progress) advance(dst, src []byte, want int) error {
	for p.out < want || p.out == len(dst) && p.in < len(src) {
		if p.in < len(src)-inMargin && p.out < len(dst)-outMargin {
			if p.skimFastest(dst, src, want); p.out >= want {
				break
			}
		}
		in, out, ok := sequence(dst, src, p.in, p.out)
		if !ok {
			return ErrCorrupt
		}
		p.in, p.out = in, out
	}
	return nil
}

// skim decodes sequences with copies of fixed length, which the margins make
// safe. It stops at want, at a margin, or before any sequence that it does not
// care for, damaged ones among them; it never reaches the end of dst.
func (p *Progress) skim(dst, src []byte, want int) {
	in, out := p.in, p.out
	for want = min(want, len(dst)-outMargin); out < want && in < len(src)-inMargin; {
		s := (*[inMargin]byte)(src[in:])
		literals, n := int(s[0]>>4), int(s[0]&15)+minMatch
		distance := int(s[literals+1]) | int(s[literals+2])<<8
		if literals == 15 || n > 16 || distance < n || distance > out+literals {
			break
		}
		Copy16(dst[out:], s[1:])
		out += literals
		Copy16(dst[out:], dst[out-distance:])
		in, out = in+literals+3, out+n
	}
	p.in, p.out = in, out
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
		return in, out, out == len(dst) && token&15 == 0 // the last token announces no match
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

// Copy16 copies 16 bytes, which may overlap. It costs less than a call to copy fewer.
func Copy16(dst, src []byte) {
	b := [16]byte(src)
	*(*[16]byte)(dst) = b
}
