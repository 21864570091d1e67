package lz4

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	portable "github.com/pierrec/lz4/v4"

	"github.com/zarrq/zarrq/internal/kernel"
)

// randomBlock writes a block sequence by sequence, so that it has lengths and
// distances that a compressor would not choose, and returns what it holds.
func randomBlock(r *rand.Rand, sequences int) (block, plain []byte) {
	bounds := []int{1, 3, 13, 17, 40, 70, 600}
	pick := func() int { return bounds[r.IntN(len(bounds))] }
	maxLiterals, maxMatch, maxDistance := pick(), pick(), []int{2, 20, 70, 65535}[r.IntN(4)]
	extend := func(n int) {
		for n -= 15; n >= 0; n -= 255 {
			block = append(block, byte(min(n, 255)))
		}
	}
	for i := range sequences + 1 {
		literals, match := r.IntN(maxLiterals), r.IntN(maxMatch)
		if i == 0 || r.IntN(30) == 0 {
			literals, match = 1+r.IntN(pick()), r.IntN(pick())
		}
		if i == sequences {
			literals, match = literals+12, 0
		}
		block = append(block, byte(min(literals, 15)<<4|min(match, 15)))
		extend(literals)
		for range literals {
			b := byte(r.Uint32())
			block, plain = append(block, b), append(plain, b)
		}
		if i < sequences {
			distance := 1 + r.IntN(min(maxDistance, len(plain)))
			block = binary.LittleEndian.AppendUint16(block, uint16(distance))
			extend(match)
			for range match + minMatch {
				plain = append(plain, plain[len(plain)-distance])
			}
		}
	}
	return block, plain
}

// inSteps decodes with our own loops, step bytes at a time, and checks that they keep within the output.
func inSteps(t *testing.T, block []byte, size, step int, vector bool) ([]byte, error) {
	t.Helper()
	kernel.SetVector(vector)
	defer kernel.SetVector(true)
	const guard = 128
	all := bytes.Repeat([]byte{0xa5}, guard+size+guard)
	defer func() {
		if bytes.Count(all[:guard], []byte{0xa5})+bytes.Count(all[guard+size:], []byte{0xa5}) != 2*guard {
			t.Fatal("wrote outside the output")
		}
	}()
	dst := all[guard : guard+size]
	var p Progress
	var seen []byte
	for {
		want := min(len(seen)+step, size)
		if err := p.advance(dst, block, want); err != nil {
			return nil, err
		}
		if seen = append(seen, dst[len(seen):want]...); want == size {
			return seen, nil
		}
	}
}

func TestDecode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		block, plain := randomBlock(r, r.IntN(300))
		for _, vector := range []bool{false, true} {
			for _, step := range []int{1 + r.IntN(200), len(plain)} {
				if got, err := inSteps(t, block, len(plain), step, vector); err != nil || !bytes.Equal(got, plain) {
					t.Fatalf("step %d, vector %v: error %v or wrong bytes for %x", step, vector, err, block)
				}
			}
		}
		damaged := slices.Clone(block)
		damaged[r.IntN(len(damaged))] = byte(r.IntN(3) * r.IntN(128))
		checkAgainstPortable(t, damaged, len(plain), 1+r.IntN(5000))
	}
}

func TestWrongSizesAreRefused(t *testing.T) {
	defer kernel.SetVector(true)
	block, plain := randomBlock(rand.New(rand.NewPCG(3, 4)), 60)
	for _, vector := range []bool{false, true} {
		kernel.SetVector(vector)
		for n := range len(plain) + 200 {
			if err := Decode(make([]byte, n), block); errors.Is(err, ErrCorrupt) != (n != len(plain)) {
				t.Fatalf("%d bytes of %d, vector %v: %v", n, len(plain), vector, err)
			}
		}
		longer := append(slices.Clone(block), make([]byte, 100)...)
		for n := range longer {
			if err := Decode(plain, longer[:n]); errors.Is(err, ErrCorrupt) != (n != len(block)) {
				t.Fatalf("block of %d bytes as %d, vector %v: %v", len(block), n, vector, err)
			}
		}
	}
}

func TestAdvanceStopsEarly(t *testing.T) {
	block, plain := randomBlock(rand.New(rand.NewPCG(5, 6)), 5000)
	var p Progress
	if err := p.Advance(make([]byte, len(plain)), block, 1000); err != nil || p.Len() < 1000 || p.Len() > 2500 {
		t.Errorf("decoded %d of %d bytes for 1000: %v", p.Len(), len(plain), err)
	}
}

// checkAgainstPortable requires our two loops to agree, and pierrec/lz4 to read whatever they accept alike.
func checkAgainstPortable(t *testing.T, block []byte, size, step int) {
	t.Helper()
	plain, plainErr := inSteps(t, block, size, size, false)
	got, err := inSteps(t, block, size, step, true)
	if (err == nil) != (plainErr == nil) || !bytes.Equal(got, plain) {
		t.Fatalf("Go gives error %v, assembly %v, or their bytes differ", plainErr, err)
	}
	if err != nil || size == 0 {
		return
	}
	want := make([]byte, size)
	if n, err := portable.UncompressBlock(block, want); err != nil || !bytes.Equal(want[:n], got) {
		t.Fatalf("pierrec/lz4 gives error %v or other bytes", err)
	}
}

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 24 {
		block, plain := randomBlock(r, 40)
		f.Add(block, uint16(len(plain)), uint8(r.Uint32()))
	}
	f.Fuzz(func(t *testing.T, block []byte, size uint16, step uint8) {
		checkAgainstPortable(t, block, int(size), 1+16*int(step))
		// A mutated block seldom keeps its size, so try the one that it has now.
		if n, err := portable.UncompressBlock(block, make([]byte, 1<<16)); err == nil {
			checkAgainstPortable(t, block, n, 1+16*int(step))
		}
	})
}
