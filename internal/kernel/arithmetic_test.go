package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestArithmeticGivesTheSameBitsInBothForms(t *testing.T) {
	defer SetVector(true)
	r := rand.New(rand.NewPCG(1, 2))
	edges := []float64{0, math.Copysign(0, -1), 1, -3, 5e-324, 1e-160, 1e160, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	operand := func(n int) []float64 {
		v := make([]float64, [...]int{1, n, n}[r.IntN(3)])
		kinds := r.IntN(len(edges) + 1)
		for i := range v {
			if v[i] = r.NormFloat64(); kinds > 0 && r.IntN(4) == 0 {
				v[i] = edges[r.IntN(kinds)]
			}
		}
		return v
	}
	for round := range 6000 {
		op, n := Operation(round)%(Ceil+1), 1+r.IntN(70)
		a, b := operand(n), operand(n)
		var narrow [2][]float32
		for i, v := range [][]float64{a, b} {
			if r.IntN(2) == 0 {
				narrow[i] = make([]float32, len(v))
				Convert(narrow[i], v)
				Convert(v, narrow[i])
			}
		}
		var results [2][]float64
		for form := range results {
			SetVector(form == 1)
			dst, finite := make([]float64, n), slices.Repeat([]byte{0xa5}, (n+7)/8)
			switch {
			case narrow[0] != nil && narrow[1] != nil:
				checkArithmetic(t, op, dst, finite, narrow[0], narrow[1])
			case narrow[0] != nil:
				checkArithmetic(t, op, dst, finite, narrow[0], b)
			case narrow[1] != nil:
				checkArithmetic(t, op, dst, finite, a, narrow[1])
			default:
				checkArithmetic(t, op, dst, finite, a, b)
			}
			for i := range 8 * len(finite) {
				if want := i < n && !math.IsNaN(dst[i]-dst[i]); finite[i/8]>>(i%8)&1 != bit(want) {
					t.Fatalf("operation %d, form %d: bit %d is wrong for %v", op, form, i, dst)
				}
			}
			results[form] = dst
		}
		for i, got := range results[0] {
			x, y := a[i%len(a)], b[i%len(b)]
			want := [...]float64{x + y, x - y, x * y, x / y, math.Sqrt(x), math.Hypot(x, y), math.Abs(x), math.Floor(x), math.Ceil(x)}[op]
			near := op == Hypot && (math.Abs(got-want) <= 5e-16*want+5e-324 || math.IsNaN(x+y))
			if !sameFloat(got, results[1][i]) || !sameFloat(got, want) && !near {
				t.Fatalf("operation %d of %v and %v: got %v and %v, want %v", op, x, y, got, results[1][i], want)
			}
		}
	}
}

// checkArithmetic checks each comparison of the operands, and then runs op.
func checkArithmetic[A, B Float](t *testing.T, op Operation, dst []float64, bits []byte, a []A, b []B) {
	for comparison := Less; comparison <= Differs; comparison++ {
		Compare(comparison, bits, a, b, len(dst))
		for i := range 8 * len(bits) {
			x, y := float64(a[i%len(a)]), float64(b[i%len(b)])
			if want := i < len(dst) && [...]bool{x < y, x <= y, x == y, x < y || x > y}[comparison-Less]; bits[i/8]>>(i%8)&1 != bit(want) {
				t.Fatalf("comparison %d of %v and %v is wrong in row %d", comparison, x, y, i)
			}
		}
	}
	Arithmetic(op, dst, bits, a, b)
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestExpandBitsAndBlend(t *testing.T) {
	defer SetVector(true)
	bits := []byte{0x01, 0x80, 0xff, 0x00, 0x5a, 0xc3, 0x7e, 0x24, 0x99, 0x42}
	for n := range 8 * len(bits) {
		for _, on := range []bool{false, true} {
			SetVector(on)
			dst := slices.Repeat([]byte{9}, n+1)
			ExpandBits(dst[:n], bits)
			rows, blended := make([]uint64, n), make([]uint64, n)
			Convert(rows, dst[:n])
			for i := range rows {
				rows[i] += uint64(i) << 8
			}
			Blend(blended, bits, rows, []uint64{7})
			for i, got := range blended {
				if got != [...]uint64{7, rows[i]}[rows[i]&1] {
					t.Fatalf("%d bits, vector %v: blended %v", n, on, blended)
				}
			}
			for i, got := range dst {
				if i < n && got != bits[i/8]>>(i%8)&1 || i == n && got != 9 {
					t.Fatalf("%d bits, vector %v: got %v", n, on, dst)
				}
			}
		}
	}
}
