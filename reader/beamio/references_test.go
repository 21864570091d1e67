package beamio

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func copyOfReferences(t *testing.T) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("../../testdata/references")))(t)
	return dir
}

func TestWorkersReadTheSnapshotThatWasSubmitted(t *testing.T) {
	repo, q := filepath.Join(copyOfReferences(t), "rain-v1.icechunk"), query(t, "day, gauge, rain", "day < 2")
	onMain, onReview := submit(t, repo, Options{}, q, false), submit(t, repo, Options{At: "review"}, q, false)
	wantMain, wantReview := scanLocally(t, repo, q), scanLocally(t, repo, q, reader.WithAt("review"))
	// The branch main moves on, and the other is deleted.
	must(0, os.Rename(repo+"/refs/branch.review/ref.json", repo+"/refs/branch.main/ref.json"))(t)
	sameRows(t, resultOf(must(readWhole(t.Context(), newReadFn(t, onMain)))(t)), wantMain)
	sameRows(t, resultOf(must(readWhole(t.Context(), newReadFn(t, onReview)))(t)), wantReview)
}

func TestWorkersReadOnlyTargetsThatAreAllowed(t *testing.T) {
	dir, far, q := copyOfReferences(t), t.TempDir(), query(t, "rain", "day >= 0")
	want := scanLocally(t, dir+"/rain.json", q)
	must(0, os.Rename(dir+"/rain.nc", far+"/rain.nc"))(t)
	if err := os.Symlink(far+"/rain.nc", dir+"/rain.nc"); err != nil {
		t.Skip(err)
	}
	t.Chdir(filepath.Dir(far))
	allow := []string{filepath.Base(far)}
	allowed, refused := submit(t, dir+"/rain.parquet", Options{Allow: allow}, q, false), submit(t, dir+"/rain.parquet", Options{}, q, false)
	t.Chdir(dir) // a worker has its own working directory
	sameRows(t, resultOf(must(readWhole(t.Context(), newReadFn(t, allowed)))(t)), want)
	if _, err := readWhole(t.Context(), newReadFn(t, refused)); !errors.Is(err, zarr.ErrNotAllowed) || filepath.IsAbs(allow[0]) {
		t.Errorf("got %v, and the caller's list is %q", err, allow)
	}
}
