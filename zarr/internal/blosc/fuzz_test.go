package blosc

import (
	"bytes"
	"errors"
	"testing"
)

// FuzzFrame requires that no frame causes a panic, and that a frame that decodes whole reads the same in parts.
func FuzzFrame(f *testing.F) {
	for _, prefix := range []string{"noisy", "wide", "tiny", "empty", "blocks-lz4-", "blocks-blosclz-byte-2"} {
		for _, fx := range fixtures(f, prefix) {
			f.Add(fx.frame, uint32(77), uint16(300))
		}
	}
	f.Add(asSnappy(f, fixtures(f, "noisy301-lz4-byte")[0].frame), uint32(1), uint16(2))
	f.Fuzz(func(t *testing.T, stored []byte, offset uint32, length uint16) {
		var frame Frame
		if err := frame.Parse(stored); err != nil || frame.DecodedSize() > 1<<18 {
			return
		}
		plain := make([]byte, frame.DecodedSize())
		whole := Decode(plain, stored)
		if whole != nil && !errors.Is(whole, ErrCorrupt) {
			t.Fatalf("an error of no known kind: %v", whole)
		}
		lo := int(offset) % (len(plain) + 1)
		hi := min(lo+int(length), len(plain))
		if from, to := frame.Span(lo, hi); from < 0 || from > to || to > frame.StoredSize() {
			t.Fatalf("span %d to %d of %d", from, to, frame.StoredSize())
		}
		var c Cursor
		defer c.Release()
		got, middle := make([]byte, hi-lo), (hi-lo)/2
		err := errors.Join(c.Read(&frame, got[:middle], lo, 0), c.Read(&frame, got[middle:], lo+middle, hi))
		if whole == nil && (err != nil || !bytes.Equal(got, plain[lo:hi])) {
			t.Fatalf("bytes %d to %d: error %v, or not those of the whole", lo, hi, err)
		}
	})
}

// plainBloscLZ decodes a byte at a time, with Go's bounds checks as its only guard.
func plainBloscLZ(src []byte) (out []byte, ok bool) {
	defer func() { ok = recover() == nil }()
	next := func() int {
		b := src[0]
		src = src[1:]
		return int(b)
	}
	for mask := 31; len(src) > 0; mask = 255 {
		control := next() & mask
		if control < 32 {
			for range control + 1 {
				out = append(out, byte(next()))
			}
			continue
		}
		n := control/32 + 2
		for last := 255; control/32 == 7 && last == 255; n += last {
			last = next()
		}
		distance := control%32*256 + next()
		if distance == 8191 {
			distance += next() * 256
			distance += next()
		}
		for range n {
			out = append(out, out[len(out)-1-distance])
		}
	}
	return out, true
}

func FuzzBloscLZ(f *testing.F) {
	for _, fx := range append(fixtures(f, "far-blosclz"), fixtures(f, "noisy301-blosclz")...) {
		var c Cursor
		if frame := parsed(f, fx.frame); frame.blocks > 0 && c.locate(frame, 0) == nil {
			f.Add(c.stored[c.streams-1], uint16(c.end))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte, other uint16) {
		want, ok := plainBloscLZ(src)
		for _, n := range []int{len(want), int(other)} {
			got := make([]byte, n)
			err := decodeBloscLZ(got, src)
			if (err == nil) != (ok && n == len(want)) || err == nil && !bytes.Equal(got, want) {
				t.Fatalf("%d bytes: error %v or wrong bytes; a plain decoder gives %d bytes, %v", n, err, len(want), ok)
			}
		}
	})
}
