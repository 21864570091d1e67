package pool

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// populate maps the pages of a new buffer in one call, which is cheaper than a fault for each: see BenchmarkPopulate.
// A very large one is left alone, as it may be a bound that is never reached.
func populate(b []byte) {
	if len(b) < 64<<10 || len(b) > 8<<20 {
		return
	}
	skip := -uintptr(unsafe.Pointer(unsafe.SliceData(b))) % uintptr(os.Getpagesize())
	_ = unix.Madvise(b[min(int(skip), len(b)):], unix.MADV_POPULATE_WRITE) // if it is refused, the pages fault as usual
}
