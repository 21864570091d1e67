//go:build !purego

package lz4

import "github.com/zarrq/zarrq/internal/kernel"

// tables let the assembly write a match that overlaps itself without a loop.
type tables struct {
	// repeat[d] shuffles 16 bytes into 64 with the period d. repeat[17] leaves four times 16 as they are.
	repeat [18][64]byte
	// stride[d] is the greatest multiple of d up to 64.
	stride [17]byte
}

var overlaps = func() *tables {
	t := new(tables)
	for d := 1; d < len(t.repeat); d++ {
		period := min(d, 16)
		for i := range t.repeat[d] {
			t.repeat[d][i] = byte(i % period)
		}
		t.stride[period] = byte(64 - 64%period)
	}
	return t
}()

// decodeAVX2 keeps the contract of skim.
//
//go:noescape
func decodeAVX2(dst, src []byte, p *Progress, want int, t *tables)

func (p *Progress) skimFastest(dst, src []byte, want int) {
	if kernel.Vector().Has(kernel.Decoders) {
		decodeAVX2(dst, src, p, want, overlaps)
	} else {
		p.skim(dst, src, want)
	}
}
