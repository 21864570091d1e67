package kernel

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/internal/pool"
)

// bothForms runs f on the Go loops, and on the assembly if there is any.
func bothForms(f func()) {
	defer SetVector(true)
	SetVector(false)
	f()
	if SetVector(true); Vector() != 0 {
		f()
	}
}

// lengths are all the short ones, and some on each side of the kernels' inner blocks.
func lengths() []int {
	all := []int{255, 256, 257, 2047, 2048, 2081, 4096, 4129, 9001}
	for n := range 131 {
		all = append(all, n)
	}
	return all
}

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

// edges returns the values of T at which comparisons and conversions go wrong.
func edges[T Number]() []T {
	if kindOf[T]().isFloat() {
		return []T{0, 1, T(math.Copysign(0, -1)), T(math.NaN()), -T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1))}
	}
	top := T(1)
	for top*2 != 0 {
		top *= 2
	}
	return []T{0, 1, top, top - 1, top + 1, top * 2, top*2 - 1}
}

// sample returns n values that start shift elements past a 64-byte boundary.
func sample[T Number](r *rand.Rand, n, shift int) []T {
	v := pool.As[T](pool.Get(8 * (n + shift + 1)))[shift:][:n]
	special, style := edges[T](), r.IntN(4)
	for i := range v {
		switch {
		case style == 0 && r.IntN(2) == 0, style == 1 && r.IntN(40) == 0:
			v[i] = special[r.IntN(len(special))]
		case kindOf[T]().isFloat():
			v[i] = T(r.NormFloat64() * math.Pow(10, float64(r.IntN(12))))
		default:
			v[i] = T(r.Uint64())
		}
	}
	return v
}

// guarded returns n bytes of noise, and a check that those around them are untouched.
func guarded(t *testing.T, n, shift int) (b []byte, check func()) {
	t.Helper()
	all := pool.Get(shift + n + 64)
	Fill(all, 0xa5)
	return all[shift : shift+n], func() {
		t.Helper()
		if bytes.Count(all[:shift], []byte{0xa5})+bytes.Count(all[shift+n:], []byte{0xa5}) != shift+64 {
			t.Fatalf("wrote outside %d bytes (vector %v)", n, Vector())
		}
		pool.Put(all)
	}
}

func bitmap(n int, set func(i int) bool) []byte {
	b := make([]byte, (n+7)/8)
	for i := range n {
		b[i/8] |= bit(set(i)) << (i % 8)
	}
	return b
}

func TestTypedKernels(t *testing.T) {
	t.Run("int8", testTyped[int8])
	t.Run("int16", testTyped[int16])
	t.Run("int32", testTyped[int32])
	t.Run("int64", testTyped[int64])
	t.Run("uint8", testTyped[uint8])
	t.Run("uint16", testTyped[uint16])
	t.Run("uint32", testTyped[uint32])
	t.Run("uint64", testTyped[uint64])
	t.Run("float32", testTyped[float32])
	t.Run("float64", testTyped[float64])
}

func testTyped[T Number](t *testing.T) {
	r := rand.New(rand.NewPCG(1, uint64(kindOf[T]())))
	for _, n := range lengths() {
		for shift := 0; shift < 32; shift += 1 + n/256 {
			v := sample[T](r, n, shift)
			checkTests(t, r, v)
			checkReductions(t, r, v, shift)
			checkConversions(t, r, v)
		}
	}
}

func checkTests[T Number](t *testing.T, r *rand.Rand, v []T) {
	t.Helper()
	special := edges[T]()
	pick := func() T {
		if len(v) == 0 || r.IntN(3) == 0 {
			return special[r.IntN(len(special))]
		}
		return v[r.IntN(len(v))]
	}
	lo, hi := pick(), pick()
	missing := []T{pick(), pick(), pick()}[:r.IntN(4)]
	within := bitmap(len(v), func(i int) bool { return lo <= v[i] && v[i] <= hi })
	wantNulls := len(v)
	present := bitmap(len(v), func(i int) bool {
		ok := !math.IsNaN(float64(v[i])) && !slices.Contains(missing, v[i])
		wantNulls -= int(bit(ok))
		return ok
	})
	bothForms(func() {
		dst, check := guarded(t, len(within), r.IntN(8))
		if Between(dst, v, lo, hi); !bytes.Equal(dst, within) {
			t.Fatalf("Between(%v, %v, %v) = %x, want %x (vector %v)", v, lo, hi, dst, within, Vector())
		}
		if nulls := Present(dst, v, missing); nulls != wantNulls || !bytes.Equal(dst, present) {
			t.Fatalf("Present(%v, %v) = %x, %d, want %x, %d (vector %v)", v, missing, dst, nulls, present, wantNulls, Vector())
		}
		check()
	})
}

// reductions is what every reduction gives, as bits.
func reductions[T Number](v []T, valid []byte, off int) string {
	sum, squares := Deviations(v, valid, off, 0.1)
	lo, hi, ok := MinMax(v, valid, off)
	return fmt.Sprint(math.Float64bits(Sum(v, valid, off)), math.Float64bits(sum), math.Float64bits(squares), lo, hi, ok)
}

func checkReductions[T Number](t *testing.T, r *rand.Rand, v []T, off int) {
	t.Helper()
	density := []float64{0, 0.03, 0.5, 0.97, 1, 1}[r.IntN(6)]
	valid := bitmap(len(v), func(int) bool { return r.Float64() < density })
	moved := bitmap(off+len(v), func(i int) bool { return i < off || isValid(valid, i-off) })
	want := reductions(slices.Clone(v), valid, 0)
	bothForms(func() {
		if got := reductions(v, moved, off); got != want {
			t.Fatalf("%d rows at bit %d give %s, want %s (vector %v)", len(v), off, got, want, Vector())
		}
		if density == 1 && reductions(v, nil, off) != want {
			t.Fatalf("%d rows differ with no bitmap (vector %v)", len(v), Vector())
		}
	})

	var ordered []T
	var sum, deviation, squares, size float64
	exact := new(big.Int)
	for i, x := range v {
		if !isValid(valid, i) {
			continue
		}
		if !isNaN(x) {
			ordered = append(ordered, x)
		}
		d := float64(x) - 0.1
		sum, deviation, squares, size = sum+float64(x), deviation+d, squares+d*d, size+math.Abs(d)
		if x < 0 {
			exact.Add(exact, big.NewInt(int64(x)))
		} else {
			exact.Add(exact, new(big.Int).SetUint64(uint64(x)))
		}
	}
	near := func(got, want, size float64) bool {
		return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-12*size
	}
	if got := Sum(v, valid, 0); !near(got, sum, size) {
		t.Fatalf("Sum = %v, want %v", got, sum)
	}
	if d, s := Deviations(v, valid, 0, 0.1); !near(d, deviation, size) || !near(s, squares, squares) {
		t.Fatalf("Deviations = %v, %v, want %v, %v", d, s, deviation, squares)
	}
	lo, hi, ok := MinMax(v, valid, 0)
	if ok != (len(ordered) > 0) || ok && (lo != slices.Min(ordered) || hi != slices.Max(ordered)) {
		t.Fatalf("MinMax of %v = %v, %v, %v", ordered, lo, hi, ok)
	}
	if !kindOf[T]().isFloat() {
		high, low := sumExact(v, moved, off)
		got := new(big.Int).Lsh(big.NewInt(high), 64)
		if got.Add(got, new(big.Int).SetUint64(low)); got.Cmp(exact) != 0 {
			t.Fatalf("exact sum = %v, want %v", got, exact)
		}
	}
}

func checkConversions[T Number](t *testing.T, r *rand.Rand, v []T) {
	t.Helper()
	scale, offset := r.NormFloat64(), r.NormFloat64()
	converted, unpacked := make([]float64, len(v)), make([]float64, len(v))
	for i, x := range v {
		converted[i], unpacked[i] = float64(x), float64(float64(x)*scale)+offset
	}
	bothForms(func() {
		dst, check := guarded(t, 8*len(v), 8*r.IntN(4))
		if Convert(pool.As[float64](dst), v); !bytes.Equal(dst, pool.Bytes(converted)) {
			t.Fatalf("Convert(%v) = %v (vector %v)", v, pool.As[float64](dst), Vector())
		}
		if Unpack(pool.As[float64](dst), v, scale, offset); !bytes.Equal(dst, pool.Bytes(unpacked)) {
			t.Fatalf("Unpack(%v) = %v (vector %v)", v, pool.As[float64](dst), Vector())
		}
		check()
	})
}

// A minimum instruction may pass over a quiet NaN, and yet give way to a signalling one.
func TestMinMaxPassesOverASignallingNaN(t *testing.T) {
	v := slices.Repeat([]float32{5}, 128)
	v[1], v[2] = 1, 9
	Fill(v[32:64], math.Float32frombits(0x7f800001))
	bothForms(func() {
		if lo, hi, _ := MinMax(v, nil, 0); lo != 1 || hi != 9 {
			t.Errorf("MinMax = %v, %v (vector %v)", lo, hi, Vector())
		}
	})
}

// The sums were recorded from the Go loops on amd64, so every processor is held to those.
func TestSumsHaveTheSameBitsOnEveryProcessor(t *testing.T) {
	r, v, w := rand.New(rand.NewPCG(7, 8)), make([]float32, 1001), make([]float64, 1001)
	for i := range v {
		v[i], w[i] = float32(r.Int32())/7e5, float64(r.Int64())/3e17
	}
	valid := randomBytes(r, 127)
	bothForms(func() {
		deviations, squares := Deviations(v, valid, 3, 0.1)
		products, weights := WeightedSums(w[1:], w, nil, 0)
		const want = "[0x1.fc0bb41256d15p+12 0x1.6ab04bf190cdp+19 0x1.602dbc056c238p+30 0x1.f49cb23482d98p+17 0x1.f4f9180aca966p+13]"
		if got := fmt.Sprintf("%x", []float64{Sum(w, valid, 3), deviations, squares, products, weights}); got != want {
			t.Errorf("got %s, want %s (vector %v)", got, want, Vector())
		}
	})
}

func TestVectorNamesOnlyTheFamiliesThatHaveAssembly(t *testing.T) {
	const n = 64
	floats, ints, b := make([]float64, n), make([]uint64, n), make([]byte, n)
	bothForms(func() {
		for family, taken := range map[Set]int{
			Shuffles:    swapPrefix(b, 4),
			Tests:       betweenPrefix(b, floats, 0, 1),
			Reductions:  sumPrefix(new(lanes), floats, nil, 0),
			Conversions: unpackPrefix(floats, b, 1, 0),
			Across:      addAcrossPrefix(floats, floats, Lines{Width: n}),
			Sorts:       n * int(bit(SortsColumns[float64]())),
			Formulas:    blendPrefix(ints, b, ints, ints),
		} {
			if Vector().Has(family) != (taken == n) {
				t.Errorf("Vector() is %b, and the assembly of family %b takes %d values", Vector(), family, taken)
			}
		}
	})
}

func TestSumIntPast53Bits(t *testing.T) {
	v := make([]uint32, 1<<21+1<<19+7)
	Fill(v, math.MaxUint32)
	bothForms(func() {
		if hi, lo := SumInt(v, nil, 0); hi != 0 || lo != uint64(len(v))*math.MaxUint32 {
			t.Errorf("SumInt = %d, %d (vector %v)", hi, lo, Vector())
		}
	})
}

func TestHalfToFloat(t *testing.T) {
	src, dst := make([]uint16, 1<<16), make([]float32, 1<<16)
	for i := range src {
		src[i] = uint16(i)
	}
	HalfToFloat(dst, src)
	for h, got := range dst {
		exponent, fraction := h>>10&31, float64(h&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction == 0:
			want = math.Inf(1)
		case exponent == 31:
			want = math.NaN()
		}
		if fmt.Sprint(math.Abs(float64(got))) != fmt.Sprint(want) || math.Float32bits(got)>>31 != uint32(h>>15) {
			t.Fatalf("%#04x gives %v, want magnitude %v", h, got, want)
		}
	}
}

func TestFill(t *testing.T) {
	for _, n := range lengths() {
		words := make([]string, n+1)
		if Fill(words[:n], "x"); slices.Index(words, "") != n {
			t.Fatalf("Fill of %d stops at %d", n, slices.Index(words, ""))
		}
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	const n = 4096
	v, ints, wide := make([]float32, n), make([]int16, n), make([]float64, n)
	valid, a, b := bitmap(n+3, func(int) bool { return true }), make([]byte, n), make([]byte, n)
	bothForms(func() {
		if allocs := testing.AllocsPerRun(3, func() {
			Between(a, v, 0, 1)
			Present(a, v, nil)
			Present(a, ints, []int16{1, 2})
			Sum(v, valid, 3)
			SumInt(ints, valid, 3)
			Deviations(v, valid, 3, 1)
			MinMax(v, valid, 3)
			Unpack(wide, ints, 2, 1)
			Convert(wide, v)
			Fill(wide, 1)
			SwapBytes(a, 4)
			Unshuffle(a, b, 4, 0)
			UnshuffleBits(a, b, 4, 0)
		}); allocs != 0 {
			t.Errorf("%v allocations (vector %v)", allocs, Vector())
		}
	})
}
