package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

var sizes = []int{1, 2, 3, 4, 8, 12, 16, 33}

func TestUnshuffle(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for _, size := range sizes {
		for _, elements := range []int{8, 248, 256, 264, 9504} {
			plain := randomBytes(r, elements*size)
			byByte := make([]byte, len(plain))
			for i, x := range plain {
				byByte[i%size*elements+i/size] = x
			}
			byBit := bitmap(8*len(plain), func(i int) bool {
				return isValid(plain, i%elements*8*size+i/elements)
			})
			for _, n := range append(lengths(), elements) {
				for shift := 0; shift < 32 && shift+n <= elements; shift += 1 + n*size/256 {
					// Near the start of the block, and near its end.
					for _, first := range []int{shift, elements - n - shift} {
						want := plain[first*size:][:n*size]
						bothForms(func() {
							dst, check := guarded(t, len(want), r.IntN(32))
							if Unshuffle(dst, byByte, size, first); !bytes.Equal(dst, want) {
								t.Fatalf("Unshuffle: size %d, %d at %d of %d (vector %v)", size, n, first, elements, Vector())
							}
							clear(dst)
							if UnshuffleBits(dst, byBit, size, first); !bytes.Equal(dst, want) {
								t.Fatalf("UnshuffleBits: size %d, %d at %d of %d (vector %v)", size, n, first, elements, Vector())
							}
							check()
						})
					}
				}
			}
		}
	}
}

func TestSwapBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	for _, size := range sizes {
		for _, n := range lengths() {
			src := randomBytes(r, n)
			want := slices.Clone(src)
			for i := 0; i+size <= n; i += size {
				slices.Reverse(want[i : i+size])
			}
			bothForms(func() {
				b, check := guarded(t, n, r.IntN(32))
				copy(b, src)
				if SwapBytes(b, size); !bytes.Equal(b, want) {
					t.Fatalf("size %d, %d bytes (vector %v)", size, n, Vector())
				}
				check()
			})
		}
	}
}
