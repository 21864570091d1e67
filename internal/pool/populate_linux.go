package pool

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// populate maps the pages of a new buffer in one call, which is cheaper than a fault for each: see BenchmarkPopulate.
// A very large one is left alone, as it may be a bound that is never reached.
func populate(b []byte) {
	if len(b) >= 64<<10 && len(b) <= 8<<20 {
		advise(b, unix.MADV_POPULATE_WRITE)
	}
}

// mapLarge maps all of a new buffer, on huge pages if it spans some. A sum would otherwise
// fault twice on each page, to read and to write: see BenchmarkMapLarge.
func mapLarge(b []byte) {
	if len(b) >= 4<<20 {
		advise(b, unix.MADV_HUGEPAGE)
	}
	if len(b) >= 64<<10 {
		advise(b, unix.MADV_POPULATE_WRITE)
	}
}

// advise ignores a refusal, after which the pages fault as usual.
func advise(b []byte, advice int) {
	skip := -uintptr(unsafe.Pointer(unsafe.SliceData(b))) % uintptr(os.Getpagesize())
	_ = unix.Madvise(b[min(int(skip), len(b)):], advice)
}
