//go:build !purego

package zstdx

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrq/zarrq/internal/kernel"
)

// mixed returns noise, runs and repeats, whose lengths and distances vary from call to call.
func mixed(r *rand.Rand, n int) []byte {
	b := []byte{1}
	literals, match, distance, symbols := 1<<r.IntN(11), 4<<r.IntN(12), 1<<r.IntN(20), 1<<r.IntN(9)
	for len(b) < n {
		for range r.IntN(literals + 1) {
			b = append(b, byte(r.IntN(symbols)))
		}
		back := 1 + r.IntN(min(distance, len(b)))
		for range r.IntN(match) {
			b = append(b, b[len(b)-back])
		}
	}
	return b[:n]
}

func encoders(tb testing.TB) (all []*zstd.Encoder) {
	tb.Helper()
	if !kernel.Vector().Has(kernel.Decoders) {
		tb.Skip("needs AVX2")
	}
	for level := zstd.SpeedFastest; level <= zstd.SpeedBestCompression; level++ {
		e, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithSingleSegment(level%2 == 0))
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, e)
	}
	return all
}

// checkDirect requires that the library reads alike whatever decodeDirect accepts.
func checkDirect(t *testing.T, frame []byte, size int) (accepted bool) {
	t.Helper()
	const guard = 64
	all := bytes.Repeat([]byte{0xa5}, guard+size+Slack+guard)
	got := all[guard : guard+size : guard+size+Slack]
	n, ok := decodeDirect(got, frame)
	if bytes.Count(all[:guard], []byte{0xa5})+bytes.Count(all[len(all)-guard:], []byte{0xa5}) != 2*guard {
		t.Fatal("wrote outside the output")
	}
	if !ok {
		return false
	}
	want := make([]byte, size)
	m, err := decodeAny(want, frame)
	if header := new(zstd.Header); err != nil && header.Decode(frame) == nil && !header.SingleSegment && header.WindowSize < uint64(n) {
		return true // like C zstd, we take a match from before the window if it is still in the output
	}
	if err != nil || !bytes.Equal(want[:m], got[:n]) {
		t.Fatalf("the library gives error %v or other bytes", err)
	}
	return true
}

func TestDirect(t *testing.T) {
	r, all := rand.New(rand.NewPCG(1, 2)), encoders(t)
	for i := range 200 {
		plain := mixed(r, 256+r.IntN(1<<r.IntN(20)))
		frame := all[i%len(all)].EncodeAll(plain, nil)
		if !checkDirect(t, frame, len(plain)) && len(frame) >= 16 {
			t.Fatalf("declined frame %d, of %d bytes", i, len(plain))
		}
		for range 5 {
			damaged := slices.Clone(frame)
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			checkDirect(t, damaged, len(plain))
		}
	}
}

func FuzzDirect(f *testing.F) {
	r, all := rand.New(rand.NewPCG(3, 4)), encoders(f)
	for i := range 60 {
		f.Add(all[i%len(all)].EncodeAll(mixed(r, 256+r.IntN(3000)), nil))
	}
	f.Fuzz(func(t *testing.T, frame []byte) { checkDirect(t, frame, 1<<13) })
}
