package zarr

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A dirStore is a folder. It holds no descriptor, so it needs no closing and
// follows a store that is replaced. Where it can, it has a faster Get.
type dirStore struct{ fsStore }

// newDirStore takes an absolute path, and what is there if that is known.
func newDirStore(dir string, info fs.FileInfo) *dirStore {
	dir = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	return &dirStore{fsStore{fsys: storeOSDir(dir), name: dir, root: info}}
}

// storeOSDir is os.DirFS for names that have been checked and need not be
// UTF-8. It ends in a separator.
type storeOSDir string

func storeOSCall[T any](dir storeOSDir, name string, call func(string) (T, error)) (T, error) {
	if filepath.Separator != '/' && !filepath.IsLocal(name) { // drives and devices
		var zero T
		return zero, fs.ErrInvalid
	}
	return call(string(dir) + filepath.FromSlash(name))
}

func (d storeOSDir) Open(name string) (fs.File, error) {
	f, err := storeOSCall(d, name, os.Open)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d storeOSDir) Stat(name string) (fs.FileInfo, error)  { return storeOSCall(d, name, os.Stat) }
func (d storeOSDir) Lstat(name string) (fs.FileInfo, error) { return storeOSCall(d, name, os.Lstat) }
func (d storeOSDir) ReadLink(name string) (string, error)   { return storeOSCall(d, name, os.Readlink) }

func (d storeOSDir) ReadDir(name string) ([]fs.DirEntry, error) {
	return storeOSCall(d, name, os.ReadDir)
}
