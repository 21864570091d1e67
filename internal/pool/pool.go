// Package pool recycles byte buffers, so that hot paths neither allocate nor zero memory.
package pool

import (
	"math/bits"
	"sync"
	"unsafe"
)

const (
	align    = 64 // what Arrow asks of a buffer
	minShift = 6
	maxShift = 28 // larger buffers are too rare to be worth keeping
	steps    = 4  // classes per doubling: a new buffer is at most a quarter too large
)

// Each class holds pointers to first bytes, which box into an interface without allocating.
var classes [(maxShift-minShift)*steps + 1]sync.Pool

// classOf returns the smallest class that holds n bytes, and its size.
func classOf(n int) (class, size int) {
	if n <= 1<<minShift {
		return 0, 1 << minShift
	}
	shift := bits.Len(uint(n-1)) - 1
	step := 1 << shift / steps
	k := (n - 1<<shift + step - 1) / step
	return (shift-minShift)*steps + k, 1<<shift + k*step
}

// Get returns n bytes of arbitrary content, aligned to 64 bytes.
func Get(n int) []byte {
	if n > 1<<maxShift {
		return aligned(n)
	}
	class, size := classOf(n)
	// Touching fresh pages is slow, so a buffer of up to twice the size will do.
	for c, fits := class, size; c <= class+steps && c < len(classes); c++ {
		if p, ok := classes[c].Get().(*byte); ok {
			return unsafe.Slice(p, fits)[:n]
		}
		_, fits = classOf(fits + 1)
	}
	b := aligned(size)[:n]
	populate(b)
	return b
}

// Put recycles a buffer from Get, with its start and capacity unchanged. A nil buffer is ignored.
func Put(b []byte) {
	if cap(b) > 1<<maxShift {
		return
	}
	if class, size := classOf(cap(b)); size == cap(b) {
		classes[class].Put(unsafe.SliceData(b))
	}
}

func aligned(n int) []byte {
	b := make([]byte, n+align-1)
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % align)
	return b[skip : skip+n : skip+n]
}

// Zeros is make([]T, n) for a caller that will write to most of it. It is not for [Put].
func Zeros[T any](n int) []T {
	s := make([]T, n)
	mapLarge(Bytes(s))
	return s
}

// Allocator is an Arrow memory.Allocator on the pool. It does not zero what
// it hands out, so it is no allocator for Arrow's builders.
type Allocator struct{}

// Allocate is [Get].
func (Allocator) Allocate(n int) []byte { return Get(n) }

// Free is [Put].
func (Allocator) Free(b []byte) { Put(b) }

// Reallocate returns n bytes that start with the contents of b, which it takes over.
func (Allocator) Reallocate(n int, b []byte) []byte {
	if n <= cap(b) {
		return b[:n]
	}
	grown := Get(n)
	copy(grown, b)
	Put(b)
	return grown
}

// As views aligned bytes as values of T, which must hold no pointers.
func As[T any](b []byte) []T {
	var zero T
	n := len(b) / int(unsafe.Sizeof(zero))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// Bytes views values of T, which must hold no pointers, as bytes.
func Bytes[T any](v []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), len(v)*int(unsafe.Sizeof(zero)))
}
