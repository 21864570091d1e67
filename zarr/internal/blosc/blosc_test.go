package blosc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/kernel"
)

func TestFramesOfCBlosc(t *testing.T) {
	defer kernel.SetVector(true)
	r := rand.New(rand.NewPCG(1, 2))
	var c Cursor // one for all, as it must not mix frames up
	defer c.Release()
	for _, fx := range fixtures(t, "") {
		t.Run(fx.name, func(t *testing.T) {
			frames := [][]byte{fx.frame, reordered(t, r, fx.frame)}
			if strings.Contains(fx.name, "-lz4-") {
				frames = append(frames, asSnappy(t, fx.frame))
			}
			for i, frame := range frames {
				kernel.SetVector(i != 1)
				plain := decoded(t, frame)
				if sum := fmt.Sprintf("%08x", crc32.ChecksumIEEE(plain)); !strings.HasSuffix(fx.name, sum) {
					t.Fatalf("form %d has the checksum %s", i, sum)
				}
				checkParts(t, r, &c, frame, plain)
			}
		})
	}
}

// checkParts reads random parts, with right and wrong hints, from a frame that has only the bytes of their span.
func checkParts(t *testing.T, r *rand.Rand, c *Cursor, frame, plain []byte) {
	t.Helper()
	index, err := IndexSize(frame[:HeaderSize])
	if err != nil {
		t.Fatal(err)
	}
	var f Frame
	for range 6 {
		lo := r.IntN(len(plain) + 1)
		hi := min(lo+r.IntN(1<<r.IntN(19)), len(plain))
		if err := f.Parse(frame[:index]); err != nil {
			t.Fatal(err)
		}
		from, to := f.Span(lo, hi)
		f.Supply(from, frame[from:to])
		for range 6 {
			at := lo + r.IntN(hi-lo+1)
			got := make([]byte, min(r.IntN(1<<r.IntN(19)), hi-at), len(plain)+1)
			upTo := []int{0, at + len(got), hi, 1 << 30}[r.IntN(4)]
			if err := c.Read(&f, got, at, upTo); err != nil || !bytes.Equal(got, plain[at:at+len(got)]) {
				t.Fatalf("%d bytes at %d up to %d: error %v or wrong bytes", len(got), at, upTo, err)
			}
			if spare := got[len(got):cap(got)]; bytes.Count(spare, []byte{0}) != len(spare) {
				t.Fatalf("%d bytes at %d: wrote past them", len(got), at)
			}
		}
	}
}

func TestSpanIsOneBlock(t *testing.T) {
	frame := reordered(t, rand.New(rand.NewPCG(3, 4)), fixtures(t, "blocks-zstd-byte-4")[0].frame)
	f := parsed(t, frame)
	total := f.indexSize()
	for at := 0; at < f.DecodedSize(); at += f.BlockSize() {
		from, to := f.Span(at, at+f.BlockSize())
		total += to - from
	}
	if f.ordered || total != f.StoredSize() {
		t.Errorf("the blocks' spans cover %d bytes of %d (ordered: %v)", total, f.StoredSize(), f.ordered)
	}
}

func TestCursorDoesTheLeastWork(t *testing.T) {
	f := parsed(t, fixtures(t, "field-lz4-byte")[0].frame)
	var c Cursor
	defer c.Release()
	if err := c.Read(f, make([]byte, 4), 400, 4000); err != nil {
		t.Fatal(err)
	}
	if n := c.progress[0].Len(); n < 1000 || n > 1200 {
		t.Errorf("decoded %d bytes of a plane for 1000 elements", n)
	}
	if &c.planes[1][0] != &c.stored[1][0] {
		t.Error("copied a raw stream")
	}
}

func TestReusedFrameIsNotMistaken(t *testing.T) {
	var f Frame
	var c Cursor
	defer c.Release()
	for _, fx := range fixtures(t, "noisy301-lz4-") {
		got := make([]byte, 40)
		if err := errors.Join(f.Parse(fx.frame), c.Read(&f, got, 0, 0)); err != nil || !bytes.Equal(got, decoded(t, fx.frame)[:40]) {
			t.Errorf("%s: error %v or another frame's bytes", fx.name, err)
		}
	}
}

func TestWrongLengthsAreRefused(t *testing.T) {
	var c Cursor
	defer c.Release()
	for _, fx := range slices.Concat(fixtures(t, "noisy128"), fixtures(t, "level0"), fixtures(t, "wide")) {
		plain := decoded(t, fx.frame)
		padded := make([]byte, len(plain))
		if err := Decode(padded, append(slices.Clone(fx.frame), 0, 7)); err != nil || !slices.Equal(padded, plain) {
			t.Fatalf("%s with padding: error %v, or other bytes", fx.name, err)
		}
		for n := range fx.frame {
			var f Frame
			err := f.Parse(fx.frame[:n])
			if err == nil {
				err = c.Read(&f, plain[:1], len(plain)-1, 0)
			}
			if whole := Decode(plain, fx.frame[:n]); !errors.Is(err, ErrCorrupt) || !errors.Is(whole, ErrCorrupt) {
				t.Fatalf("%s as %d bytes of %d: %v in part, %v whole", fx.name, n, len(fx.frame), err, whole)
			}
		}
		for _, n := range []int{len(plain) - 1, len(plain) + 1} {
			if err := Decode(make([]byte, n), fx.frame); !errors.Is(err, ErrCorrupt) {
				t.Errorf("%s into %d bytes: %v", fx.name, n, err)
			}
		}
		if c.Read(parsed(t, fx.frame), plain[:2], len(plain)-1, 0) == nil || c.Read(parsed(t, fx.frame), plain[:2], -1, 0) == nil {
			t.Errorf("%s: read outside the frame", fx.name)
		}
	}
}

func TestMalformedFramesAreRefused(t *testing.T) {
	setByte := func(at int, v byte) func([]byte) { return func(b []byte) { b[at] = v } }
	add := func(at, v int) func([]byte) {
		return func(b []byte) { binary.LittleEndian.PutUint32(b[at:], binary.LittleEndian.Uint32(b[at:])+uint32(v)) }
	}
	cases := []struct {
		name   string
		change func([]byte)
		want   error
	}{
		{"Blosc2", setByte(0, 5), ErrUnsupported},
		{"compressor version", setByte(1, 2), ErrUnsupported},
		{"compressor", setByte(2, 7<<5), ErrUnsupported},
		{"reserved flag", setByte(2, flagReserved), ErrUnsupported},
		{"raw flag", setByte(2, flagRaw), ErrCorrupt},
		{"no type size", setByte(3, 0), ErrCorrupt},
		{"negative size", setByte(7, 0x80), ErrCorrupt},
		{"too many blocks", setByte(7, 0x70), ErrCorrupt},
		{"streams too short", add(4, 4), ErrCorrupt},
		{"streams too long", add(4, -4), ErrCorrupt},
		{"no block size", func(b []byte) { clear(b[8:12]) }, ErrCorrupt},
		{"odd block size", add(8, 1), ErrCorrupt},
		{"block in the index", add(16, -4), ErrCorrupt},
		{"block past the end", setByte(19, 0xff), ErrCorrupt},
		{"stream past the end", func(b []byte) { b[binary.LittleEndian.Uint32(b[16:])+3] = 0xff }, ErrCorrupt},
	}
	all := slices.DeleteFunc(fixtures(t, "blocks"), func(fx fixture) bool { return !strings.Contains(fx.name, "-byte-4-") })
	for _, fx := range append(all, fixture{"snappy", asSnappy(t, all[0].frame)}) {
		for _, tc := range cases {
			frame := slices.Clone(fx.frame)
			tc.change(frame)
			n, err := DecodedSize(frame)
			if err == nil {
				err = Decode(make([]byte, n), frame)
			}
			if !errors.Is(err, tc.want) {
				t.Errorf("%s, %s: %v", fx.name, tc.name, err)
			}
		}
	}
}
