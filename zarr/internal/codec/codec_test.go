package codec

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// Whole codecs are tested in package zarr, on chunks that zarr-python wrote.

func TestTransposeAgreesWithStoredPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		p := Pipeline{Order: random.Perm(1 + random.IntN(4)), Cells: 1}
		for range p.Order {
			n := 1 + random.IntN([]int{1, 4, 20, 150}[random.IntN(4)])
			n = min(n, max(8000/p.Cells, 1))
			p.Shape, p.Cells = append(p.Shape, n), p.Cells*n
		}
		size := []int{1, 2, 3, 4, 8, 16}[random.IntN(6)]
		src, dst := make([]byte, p.Cells*size), make([]byte, p.Cells*size)
		for i := range src {
			src[i] = byte(random.Uint32())
		}
		Transpose(dst, src, p.Shape, p.Order, size)
		for cell := range p.Cells {
			if !bytes.Equal(dst[cell*size:][:size], src[p.StoredPlace(cell)*size:][:size]) {
				t.Fatalf("shape %v, order %v, size %d: cell %d is wrong", p.Shape, p.Order, size, cell)
			}
		}
	}
}

func TestCastBetweenAllTypes(t *testing.T) {
	var types []dtype.Type
	for name := range strings.FieldsSeq("b1 i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 >f2 <f4 >f8") {
		parsed, _ := dtype.ParseNumPy(name)
		types = append(types, parsed)
	}
	cell := func(t dtype.Type, value string) []byte {
		if t.Kind == dtype.Bool {
			value = "1"
		}
		b, _ := t.Fill(value, false)
		if t.Big {
			slices.Reverse(b)
		}
		return b
	}
	for _, from := range types {
		for _, to := range types {
			value := "100"
			if from.Kind == dtype.Bool {
				value = "1"
			}
			const n = 1500 // more than a block
			got := make([]byte, n*to.Size)
			if cast(got, bytes.Repeat(cell(from, value), n), to, from); !bytes.Equal(got, bytes.Repeat(cell(to, value), n)) {
				t.Errorf("%v to %v gives % x", from, to, got[:to.Size])
			}
		}
	}
}

func TestRepeat(t *testing.T) {
	for _, n := range []int{0, 1, 5, 20_001} {
		dst := bytes.Repeat([]byte{9}, 3*n)
		if Repeat(dst, []byte{1, 2}, 3); !bytes.Equal(dst, bytes.Repeat([]byte{1, 2, 0}, n)) {
			t.Errorf("%d cells are wrong", n)
		}
	}
}

// The sums are those of numcodecs.
func TestFletcher32(t *testing.T) {
	for _, c := range []struct {
		data []byte
		want uint32
	}{
		{make([]byte, 10), 0},
		{[]byte{0xff, 0xff}, 0xffffffff},
		{bytes.Repeat([]byte{0xfe, 0xff, 0x7b}, 700_001), 0x907f74fb},
	} {
		if got := fletcher32(c.data); got != c.want {
			t.Errorf("%d bytes: got %#x, want %#x", len(c.data), got, c.want)
		}
	}
}
