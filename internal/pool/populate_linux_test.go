package pool

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zarrq/zarrq/internal/benchtest"
)

// BenchmarkPopulate fills memory that the process has never touched, with a fault for each page and with populate.
func BenchmarkPopulate(b *testing.B) {
	for _, size := range []int{64 << 10, 1 << 20, 8 << 20} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			data := make([]byte, size)
			fill := func(prepare func([]byte)) func() time.Duration {
				return onFreshMemory(b, size, func(fresh []byte) {
					prepare(fresh)
					copy(fresh, data)
				})
			}
			benchtest.CompareCosts(b, fill(func([]byte) {}), fill(populate))
		})
	}
}

// BenchmarkMapLarge adds to sums in memory that the process has never touched.
func BenchmarkMapLarge(b *testing.B) {
	add := func(prepare func([]byte)) func() time.Duration {
		return onFreshMemory(b, 32<<20, func(fresh []byte) {
			prepare(fresh)
			sums := As[float64](fresh)
			for i := range sums {
				sums[i]++
			}
		})
	}
	benchtest.CompareCosts(b, add(func([]byte) {}), add(mapLarge))
}

func onFreshMemory(b *testing.B, size int, use func([]byte)) func() time.Duration {
	return func() time.Duration {
		fresh, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			b.Fatal(err)
		}
		defer func() { _ = unix.Munmap(fresh) }()
		start := time.Now()
		use(fresh)
		return time.Since(start)
	}
}
