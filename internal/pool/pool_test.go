package pool

import (
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestBuffersAreAlignedAndNeverShared(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	held := make([][]byte, 16)
	for range 5000 {
		i := rng.IntN(len(held))
		for _, b := range held[i][:cap(held[i])] {
			if b != byte(i) {
				t.Fatalf("a buffer of %d bytes was overwritten", len(held[i]))
			}
		}
		Put(held[i])
		n := rng.IntN(1 << rng.IntN(13))
		held[i] = Get(n)
		if b := held[i]; len(b) != n || cap(b) > max(128, 3*n) || uintptr(unsafe.Pointer(unsafe.SliceData(b)))%align != 0 {
			t.Fatalf("Get(%d) gives %d of %d bytes at %p", n, len(b), cap(b), b)
		}
		for k := range held[i][:cap(held[i])] {
			held[i][:cap(held[i])][k] = byte(i)
		}
	}
}
