package zarr_test

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/storetest"
)

func storeWrite(dir string, objects map[string][]byte) error {
	for key, data := range objects {
		name := filepath.Join(dir, key)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, data, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func storeMust(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeOpen(t testing.TB, loc string, opts ...zarr.StoreOption) zarr.Store {
	t.Helper()
	store, err := zarr.OpenStore(t.Context(), loc, opts...)
	storeMust(t, err)
	return store
}

// storeFolder makes a folder in which each key holds its own name.
func storeFolder(t testing.TB, keys ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, key := range keys {
		storeMust(t, storeWrite(dir, map[string][]byte{key: []byte(key)}))
	}
	return dir
}

func storeWantValue(t *testing.T, store zarr.Store, key, want string) zarr.Info {
	t.Helper()
	obj, err := store.Get(t.Context(), key, zarr.Request{})
	if err != nil || string(obj.Data) != want {
		t.Errorf("%s: got %.50q, %v; want %.50q", key, obj.Data, err, want)
	}
	return obj.Info
}

// storeWantFault checks for an error that has this text and does not mean "absent".
func storeWantFault(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || errors.Is(err, zarr.ErrNotFound) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a fault that says %q", err, text)
	}
}

func storeGetError(t *testing.T, store zarr.Store, key string) error {
	_, err := store.Get(t.Context(), key, zarr.Request{})
	return err
}

func storeStatError(t *testing.T, store zarr.Store, key string) error {
	_, err := store.(zarr.Statter).Stat(t.Context(), key)
	return err
}

func storeList(t *testing.T, store zarr.Store, dir string) (map[string]zarr.Info, error) {
	found := map[string]zarr.Info{}
	return found, store.(zarr.Lister).List(t.Context(), dir, true, func(e zarr.Entry) error {
		found[e.Key] = e.Info
		return nil
	})
}

// storeBothWays runs a test on a folder and on the same folder as an fs.FS.
func storeBothWays(t *testing.T, keys []string, test func(t *testing.T, dir string, store zarr.Store)) {
	t.Run("folder", func(t *testing.T) {
		dir := storeFolder(t, keys...)
		test(t, dir, storeOpen(t, dir))
	})
	t.Run("fs", func(t *testing.T) {
		dir := storeFolder(t, keys...)
		test(t, dir, zarr.NewFSStore(os.DirFS(dir)))
	})
}

func TestStoreFolderConforms(t *testing.T) {
	storeBothWays(t, nil, func(t *testing.T, dir string, store zarr.Store) {
		storetest.Run(t, store, func(objects map[string][]byte) error { return storeWrite(dir, objects) })
	})
}

func TestStoreFolderInTheWay(t *testing.T) {
	storeBothWays(t, []string{"t/c/0/0", "t/c/1", "README"}, func(t *testing.T, _ string, store zarr.Store) {
		for _, ask := range []func(*testing.T, zarr.Store, string) error{storeGetError, storeStatError} {
			storeWantFault(t, ask(t, store, "t/c/0"), "is a folder")
			storeWantFault(t, ask(t, store, "t/c/1/0"), "t/c/1 is not a folder")
			if err := ask(t, store, "README/.zarray"); !errors.Is(err, zarr.ErrNotFound) {
				t.Errorf("a probe beside a stray file: %v", err)
			}
		}
	})
}

func TestStoreFolderVanishes(t *testing.T) {
	storeBothWays(t, []string{"t/0"}, func(t *testing.T, dir string, store zarr.Store) {
		storeMust(t, os.RemoveAll(dir))
		for _, key := range []string{"t/0", "zarr.json"} {
			storeWantFault(t, storeGetError(t, store, key), "gone")
			storeWantFault(t, storeStatError(t, store, key), "gone")
		}
		_, err := storeList(t, store, "t")
		storeWantFault(t, err, "gone")

		storeMust(t, storeWrite(dir, map[string][]byte{"t/0": []byte("new")}))
		storeWantValue(t, store, "t/0", "new")
	})
}

func TestStoreOpen(t *testing.T) {
	dir := storeFolder(t, "a b#/zarr.json", "notes.txt")
	path := "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/") + "/a b#"
	storeWantValue(t, storeOpen(t, (&url.URL{Scheme: "file", Path: path}).String()), "zarr.json", "a b#/zarr.json")

	t.Chdir(dir)
	store := storeOpen(t, "a b#/")
	t.Chdir(t.TempDir())
	storeWantValue(t, store, "zarr.json", "a b#/zarr.json")
	if !zarr.IsLocal(store) {
		t.Error("a folder is not local")
	}

	for loc, want := range map[string]error{
		"":                              zarr.ErrNotFound,
		filepath.Join(dir, "none"):      zarr.ErrNotFound,
		filepath.Join(dir, "none.zip"):  fs.ErrNotExist,
		filepath.Join(dir, "notes.txt"): zarr.ErrNotZarr,
		"s3://bucket/a?sig=secret":      zarr.ErrScheme,
	} {
		if _, err := zarr.OpenStore(t.Context(), loc); !errors.Is(err, want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %v", loc, err, want)
		}
	}
	for loc, want := range map[string]string{
		filepath.Join(dir, "a b#", "zarr.json"): "name the folder",
		"file://relative/path":                  "file:///",
		"http:///path":                          "no host",
		"gs://bucket":                           "zarr/cloud",
	} {
		_, err := zarr.OpenStore(t.Context(), loc)
		storeWantFault(t, err, want)
	}
}

func BenchmarkStoreFolder(b *testing.B) {
	dir := b.TempDir()
	buf := make([]byte, 4096)
	storeMust(b, storeWrite(dir, map[string][]byte{"t2m/c/0/0": buf}))
	store, req := storeOpen(b, dir), zarr.Request{Alloc: func(n int) []byte { return buf[:n] }}
	for _, c := range []struct {
		name string
		get  func() error
		want error
	}{
		{"present", func() error { _, err := store.Get(b.Context(), "t2m/c/0/0", req); return err }, nil},
		{"absent", func() error { _, err := store.Get(b.Context(), "t2m/c/0/1", req); return err }, zarr.ErrNotFound},
		{"os.ReadFile", func() error { _, err := os.ReadFile(dir + "/t2m/c/0/0"); return err }, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := c.get(); !errors.Is(err, c.want) {
					b.Fatal(err)
				}
			}
		})
	}
}
