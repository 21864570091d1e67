package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
)

// kernelCells is few enough to stay in cache, as a block does between decoding and use.
const kernelCells = 1 << 15

// kernelForms times f on n bytes of input, in Go and then in assembly if the processor has any.
func kernelForms(b *testing.B, name string, n int, f func()) {
	b.Helper()
	defer kernel.SetVector(true)
	for _, form := range []string{"go", "vector"} {
		if kernel.SetVector(form == "vector"); form == "vector" && kernel.Vector() == 0 {
			return
		}
		b.Run(name+"/"+form, func(b *testing.B) {
			b.SetBytes(int64(n))
			for b.Loop() {
				f()
			}
		})
	}
}

func BenchmarkKernelShuffle(b *testing.B) {
	for _, size := range []int{2, 4, 8} {
		dst, src := pool.Get(size*kernelCells), pool.Get(size*kernelCells)
		clear(src)
		kernelForms(b, fmt.Sprint("Unshuffle/", size), len(src), func() { kernel.Unshuffle(dst, src, size, 0) })
		kernelForms(b, fmt.Sprint("UnshuffleBits/", size), len(src), func() { kernel.UnshuffleBits(dst, src, size, 0) })
		kernelForms(b, fmt.Sprint("SwapBytes/", size), len(src), func() { kernel.SwapBytes(src, size) })
	}
}

func BenchmarkKernelFloat32(b *testing.B) { kernelTyped[float32](b) }
func BenchmarkKernelFloat64(b *testing.B) { kernelTyped[float64](b) }
func BenchmarkKernelInt16(b *testing.B)   { kernelTyped[int16](b) }
func BenchmarkKernelInt32(b *testing.B)   { kernelTyped[int32](b) }

func kernelTyped[T kernel.Number](b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	v, wide := make([]T, kernelCells), make([]float64, kernelCells)
	for i := range v {
		v[i] = T(rng.IntN(100))
	}
	bits, valid, missing := make([]byte, kernelCells/8), make([]byte, kernelCells/8), []T{99}
	kernel.Between(valid, v, 0, 90)
	n := len(pool.Bytes(v))
	kernelForms(b, "Between", n, func() { kernel.Between(bits, v, 20, 70) })
	kernelForms(b, "Present", n, func() { kernel.Present(bits, v, missing) })
	kernelForms(b, "MinMax", n, func() { kernel.MinMax(v, nil, 0) })
	kernelForms(b, "MinMaxWithNulls", n, func() { kernel.MinMax(v, valid, 0) })
	kernelForms(b, "Sum", n, func() { kernel.Sum(v, nil, 0) })
	kernelForms(b, "SumWithNulls", n, func() { kernel.Sum(v, valid, 0) })
	kernelForms(b, "Deviations", n, func() { kernel.Deviations(v, nil, 0, 50) })
	kernelForms(b, "Unpack", n, func() { kernel.Unpack(wide, v, 0.01, 273.15) })
	kernelForms(b, "Convert", n, func() { kernel.Convert(wide, v) })
}

func BenchmarkKernelFill(b *testing.B) {
	v := make([]float32, kernelCells)
	b.SetBytes(4 * kernelCells)
	for b.Loop() {
		kernel.Fill(v, 1)
	}
}

func BenchmarkKernelHalfToFloat(b *testing.B) {
	dst, src := make([]float32, kernelCells), make([]uint16, kernelCells)
	for i := range src {
		src[i] = uint16(0x3c00 + i%4096)
	}
	b.SetBytes(2 * kernelCells)
	for b.Loop() {
		kernel.HalfToFloat(dst, src)
	}
}
