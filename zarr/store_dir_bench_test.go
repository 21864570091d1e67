//go:build linux || darwin

package zarr

import (
	"errors"
	"os"
	"testing"

	"github.com/zarrq/zarrq/internal/benchtest"
)

// BenchmarkFolderGet reads a small chunk through os.File, and with the system calls of dirStore.Get.
func BenchmarkFolderGet(b *testing.B) {
	dir, buf := b.TempDir(), make([]byte, 4<<10)
	if err := errors.Join(os.MkdirAll(dir+"/t/c/0", 0o777), os.WriteFile(dir+"/t/c/0/0", buf, 0o666)); err != nil {
		b.Fatal(err)
	}
	store, req := newDirStore(dir, nil), Request{Alloc: func(n int) []byte { return buf[:n] }}
	for name, c := range map[string]struct {
		key  string
		want error
	}{"stored": {"t/c/0/0", nil}, "absent": {"t/c/0/1", ErrNotFound}} {
		b.Run(name, func(b *testing.B) {
			get := func(s Store) func() {
				return func() {
					if _, err := s.Get(b.Context(), c.key, req); !errors.Is(err, c.want) {
						b.Fatal(err)
					}
				}
			}
			benchtest.Compare(b, get(&store.fsStore), get(store))
		})
	}
}
