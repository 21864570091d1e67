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
				return func() time.Duration {
					fresh, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
					if err != nil {
						b.Fatal(err)
					}
					defer func() { _ = unix.Munmap(fresh) }()
					start := time.Now()
					prepare(fresh)
					copy(fresh, data)
					return time.Since(start)
				}
			}
			benchtest.CompareCosts(b, fill(func([]byte) {}), fill(populate))
		})
	}
}
