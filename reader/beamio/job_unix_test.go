//go:build unix

package beamio

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathThroughALinkNamesTheSameStore(t *testing.T) {
	dir, q := newStore(t), query(t, "v", "")
	t.Chdir(t.TempDir())
	must(0, os.Symlink(filepath.Join(dir, "v"), "link"))(t)
	fn := newReadFn(t, submit(t, "link/..", Options{}, q, false))
	sameRows(t, resultOf(must(readWhole(t.Context(), fn))(t)), scanLocally(t, dir, q))
}
