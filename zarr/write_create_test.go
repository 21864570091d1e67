package zarr_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

// startStore writes the array "a", of one value, and does not commit it.
func startStore(t *testing.T, path string, value int32, opts zarr.CreateOptions) *zarr.Writer {
	t.Helper()
	w, err := zarr.Create(t.Context(), path, opts)
	noError(t, err)
	noError(t, w.WriteArray(t.Context(), "a", zarr.ArraySpec{}, []int32{value}))
	return w
}

func wantStored(t *testing.T, path string, value int32) {
	t.Helper()
	store, err := zarr.OpenStore(t.Context(), path)
	noError(t, err)
	wantEqual(t, path, readAll(t, openNode(t, store, "a").Array), []int32{value})
}

func pathsHere(t *testing.T) (paths []string) {
	t.Helper()
	noError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

var overwrite = zarr.CreateOptions{Overwrite: true}

func TestAFolderAppearsOnlyWhenComplete(t *testing.T) {
	t.Chdir(t.TempDir())
	w := startStore(t, "out/", 1, zarr.CreateOptions{})
	_, err := os.Stat("out")
	wantCause(t, "before Commit", err, fs.ErrNotExist)
	noError(t, errors.Join(w.Commit(t.Context()), w.Abort(), os.Chmod("out", 0o700)))
	paths := pathsHere(t)

	noError(t, startStore(t, "out", 2, overwrite).Abort())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantCause(t, "a cancelled Commit", startStore(t, "out", 3, overwrite).Commit(ended), context.Canceled)
	w = startStore(t, "out", 4, overwrite)
	wantStored(t, "out", 1)
	noError(t, w.Commit(t.Context()))
	wantStored(t, "out", 4)
	wantEqual(t, "files", pathsHere(t), paths)
	if info, err := os.Stat("out"); err != nil || info.Mode().Perm() != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("the folder is now %v, %v", info, err)
	}
}

func TestCommitLooksAtTheTargetAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	slow := startStore(t, "out", 1, zarr.CreateOptions{})
	noError(t, startStore(t, "out", 2, zarr.CreateOptions{}).Commit(t.Context()))
	wantCause(t, "a store came", slow.Commit(t.Context()), zarr.ErrExists)
	slow = startStore(t, "out", 3, overwrite)
	noError(t, os.WriteFile("out/notes.txt", nil, 0o600))
	wantCause(t, "a file came", slow.Commit(t.Context()), zarr.ErrOtherFiles)
	wantStored(t, "out", 2)
}

func TestOverwriteReplacesOnlyAStore(t *testing.T) {
	t.Chdir(t.TempDir())
	noError(t, startStore(t, "out", 1, zarr.CreateOptions{}).Commit(t.Context()))
	for _, file := range []string{"out/thesis.txt", "out/1", "out/a/notes", "out/a/c/0.bak", "out/a/c/1/2", "out/docs/zarr.json", "out/.git/HEAD"} {
		noError(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte("{}"), 0o600)))
		_, err := zarr.Create(t.Context(), "out", overwrite)
		wantCause(t, file, err, zarr.ErrOtherFiles)
		noError(t, os.Remove(file))
	}
	noError(t, errors.Join(os.Mkdir("empty", 0o777), os.WriteFile("file", nil, 0o600)))
	for _, path := range []string{"empty", "file", "."} {
		_, err := zarr.Create(t.Context(), path, overwrite)
		wantCause(t, path, err, zarr.ErrOtherFiles)
		_, err = zarr.Create(t.Context(), path, zarr.CreateOptions{})
		wantCause(t, path, err, zarr.ErrExists)
	}
}

func TestOverwriteReplacesStoresOfOtherWriters(t *testing.T) {
	paths, err := filepath.Glob("../testdata/zarr/*.zarr")
	if len(paths) == 0 {
		t.Fatal("no stores", err)
	}
	for _, path := range paths {
		out := filepath.Join(t.TempDir(), "out")
		noError(t, os.CopyFS(out, os.DirFS(path)))
		noError(t, startStore(t, out, 1, overwrite).Abort())
	}
}

func TestProtectedLocations(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"in", "in2", "far"} {
		noError(t, startStore(t, path, 1, zarr.CreateOptions{}).Commit(t.Context()))
	}
	if err := errors.Join(os.Symlink("in", "link"), os.Symlink("in/a", "deep"), os.Symlink("../far/a", "in/b"), os.Symlink("in2", "link2")); err != nil {
		t.Skip(err)
	}
	paths := pathsHere(t)
	for _, c := range [][2]string{
		{"in", "in/"}, {"in/a", "in"}, {"in/new", "in"}, {"in", "in/a"}, {".", "in"},
		{"link", "in"}, {"in", "link"}, {"link/new", "in"}, {"in", "deep"}, {"deep/../a", "in"}, {"far", "in"},
		{"s3://b/in/a?region=x", "s3://b/in"}, {"s3://b", "S3://b/in/"},
	} {
		_, err := zarr.Create(t.Context(), c[0], zarr.CreateOptions{Overwrite: true, Protected: []string{"", "gone/x", c[1]}})
		wantCause(t, c[0]+" beside "+c[1], err, zarr.ErrProtected)
	}
	noError(t, startStore(t, "link2", 2, zarr.CreateOptions{Overwrite: true, Protected: []string{"in", "https://host/in2"}}).Commit(t.Context()))
	wantStored(t, "in2", 2)
	wantEqual(t, "files", pathsHere(t), paths)
}

func TestURLsThatCannotBeWritten(t *testing.T) {
	for url, want := range map[string]error{"s3://b/out": zarr.ErrCannotReplace, "https://host/out": zarr.ErrReadOnly, "gs://b/out.zip": zarr.ErrReadOnly} {
		_, err := zarr.Create(t.Context(), url, overwrite)
		wantCause(t, url, err, want)
	}
	_, err := zarr.Create(t.Context(), "s3://b/out", zarr.CreateOptions{})
	wantCause(t, "no opener", err, zarr.ErrScheme)
}

func TestAFolderIsAWritableStore(t *testing.T) {
	dir := t.TempDir()
	store, err := zarr.OpenStore(t.Context(), dir)
	noError(t, err)
	w := store.(zarr.WritableStore)
	noError(t, w.Put(t.Context(), "a/b/c", []byte("one")))
	wantCause(t, "a second Put", w.Put(t.Context(), "a/b/c", []byte("two")), fs.ErrExist)
	wantCause(t, "a key outside", w.Put(t.Context(), "../c", nil), fs.ErrInvalid)
	object, err := store.Get(t.Context(), "a/b/c", zarr.Request{})
	wantEqual(t, "value", string(object.Data), "one")
	noError(t, errors.Join(err, w.Delete(t.Context(), "a/b/c"), w.Delete(t.Context(), "a/b/c")))
	_, err = store.Get(t.Context(), "a/b/c", zarr.Request{})
	wantCause(t, "after Delete", err, zarr.ErrNotFound)
}
