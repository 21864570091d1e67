package zstdx

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func sample(n int) []byte {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.IntN(3))
	}
	return b
}

// encode returns a frame with a checksum. A streamed one does not state its size.
func encode(t testing.TB, plain []byte, streamed bool) []byte {
	t.Helper()
	var frame bytes.Buffer
	w, err := zstd.NewWriter(&frame, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	if err != nil {
		t.Fatal(err)
	}
	if !streamed {
		return w.EncodeAll(plain, nil)
	}
	_, err = w.Write(plain)
	if err = errors.Join(err, w.Flush(), w.Close()); err != nil {
		t.Fatal(err)
	}
	return frame.Bytes()
}

func TestDecodeKeepsToItsBuffer(t *testing.T) {
	for _, n := range []int{0, 1, 100, 5000, 1 << 17, 300_001} {
		plain := sample(n)
		for _, streamed := range []bool{false, true} {
			frame := encode(t, plain, streamed)
			for _, room := range []int{0, n / 2, max(n-1, 0), n, n + 1, n + 1000} {
				for slack, decode := range map[int]func(dst, src []byte) (int, error){0: Decode, Slack: DecodeSlack} {
					all := bytes.Repeat([]byte{0xa5}, room+Slack+64)
					got, err := decode(all[:room], frame)
					if room < n && !errors.Is(err, ErrTooLong) || room >= n && (err != nil || !bytes.Equal(all[:got], plain)) {
						t.Errorf("%d bytes into %d+%d, streamed %v: %d, %v", n, room, slack, streamed, got, err)
					}
					if rest := all[room+slack:]; bytes.Count(rest, []byte{0xa5}) != len(rest) {
						t.Errorf("%d bytes into %d+%d, streamed %v: wrote past the end", n, room, slack, streamed)
					}
				}
			}
		}
	}
}

func TestFramesInARow(t *testing.T) {
	a, b := sample(3000), sample(200_000)
	skippable := []byte{0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9}
	dst := make([]byte, len(a)+len(b))
	n, err := Decode(dst, slices.Concat(encode(t, a, false), skippable, encode(t, b, true)))
	if err != nil || !bytes.Equal(dst[:n], slices.Concat(a, b)) {
		t.Errorf("got %d bytes, %v", n, err)
	}
}

func TestDamageIsRefused(t *testing.T) {
	plain := sample(2000)
	frame := encode(t, plain, false)
	for n := range frame {
		if _, err := Decode(plain, frame[:n]); err == nil {
			t.Errorf("no error for %d bytes of %d", n, len(frame))
		}
	}
	for n := 1; n < 10; n++ {
		if _, err := Decode(plain, append(slices.Clone(frame), make([]byte, n)...)); err == nil {
			t.Errorf("no error for %d stray bytes", n)
		}
	}
	frame[len(frame)-1]++
	if _, err := Decode(plain, frame); !errors.Is(err, zstd.ErrCRCMismatch) {
		t.Errorf("a wrong checksum gives %v", err)
	}
}

func TestBombIsNotInflated(t *testing.T) {
	// A frame of unstated size, whose blocks each repeat one byte 128 Ki times: 1 GiB in all.
	frame := []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 0x58}
	frame = append(frame, bytes.Repeat([]byte{2, 0, 0x10, 7}, 1<<13)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Decode(make([]byte, 1000), frame)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLong) || used > 4<<20 {
		t.Errorf("allocated %d bytes: %v", used, err)
	}
}

// FuzzAgainstLibrary requires that whatever the library reads is read alike, or is too long for the buffer.
func FuzzAgainstLibrary(f *testing.F) {
	for _, n := range []int{1, 300, 5000} {
		f.Add(encode(f, sample(n), false), uint16(n))
		f.Add(encode(f, sample(n), true), uint16(n/2))
	}
	library, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<24))
	if err != nil {
		f.Fatal(err)
	}
	defer library.Close()
	f.Fuzz(func(t *testing.T, frame []byte, size uint16) {
		dst := make([]byte, size, int(size)+Slack)
		n, err := DecodeSlack(dst, frame)
		switch want, refused := library.DecodeAll(frame, nil); {
		case refused != nil || len(frame) == 0:
		case len(want) > len(dst):
			if !errors.Is(err, ErrTooLong) {
				t.Fatalf("%d bytes in a buffer of %d: error %v", len(want), size, err)
			}
		case err != nil || !bytes.Equal(dst[:n], want):
			t.Fatalf("error %v, or other bytes than the library gives", err)
		}
	})
}
