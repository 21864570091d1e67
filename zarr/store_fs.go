package zarr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/location"
)

// NewFSStore returns the store whose keys are the files of fsys. It is a
// [Lister] and a [Statter], and is local unless fsys implements [Local] and
// says otherwise. Files with no modification time have no version.
func NewFSStore(fsys fs.FS) Store { return &fsStore{fsys: fsys} }

type fsStore struct {
	fsys fs.FS
	name string      // put before keys in errors
	root fs.FileInfo // of a folder, as it was when opened
}

func (s *fsStore) IsLocal() bool {
	l, ok := s.fsys.(Local)
	return !ok || l.IsLocal()
}

// storeError names the key that a request failed on. It is cheap to make, as
// absent chunks are common.
type storeError struct {
	store, key string
	err        error
}

func (e *storeError) Error() string { return e.store + e.key + ": " + e.err.Error() }
func (e *storeError) Unwrap() error { return e.err }

// storeCheck is what every request starts with.
func storeCheck(ctx context.Context, key string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return location.CheckKey(key)
}

// storeIsMetadata reports whether key names one of Zarr's metadata documents.
func storeIsMetadata(key string) bool {
	switch path.Base(key) {
	case "zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata":
		return true
	}
	return false
}

func (s *fsStore) fail(key string, err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // Drops only a repeat of the name.
		err = e.Err
	}
	return &storeError{s.name, key, err}
}

// explain turns a failure to open key into ErrNotFound if the key is truly
// absent. The search for a broken link starts at from, the key or its folder.
func (s *fsStore) explain(key, from string, err error) error {
	if !storeMissing(err) {
		return s.fail(key, err)
	}
	for name := from; ; name = path.Dir(name) {
		info, err := fs.Lstat(s.fsys, name)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			if info, err = fs.Stat(s.fsys, name); storeMissing(err) {
				return s.fail(key, fmt.Errorf("%s is a broken symbolic link", name))
			}
		}
		switch {
		case name == "." && (storeMissing(err) || err == nil && s.emptied(info)):
			return s.fail(key, errors.New("the store's folder is gone"))
		case storeMissing(err):
			continue
		case err != nil:
			return s.fail(key, err)
		case !info.IsDir() && name != key && !storeIsMetadata(key):
			// To ask whether a stray file is an array is harmless, but a file
			// in place of a folder of chunks is damage.
			return s.fail(key, fmt.Errorf("%s is not a folder", name))
		}
		return s.fail(key, ErrNotFound)
	}
}

func storeMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// emptied reports whether the root has given way to an empty folder, as when
// a disk is unmounted.
func (s *fsStore) emptied(root fs.FileInfo) bool {
	if s.root == nil || os.SameFile(root, s.root) {
		return false
	}
	entries, _ := fs.ReadDir(s.fsys, ".")
	return len(entries) == 0
}

func storeNotRegular(isDir bool) error {
	if isDir {
		return errors.New("is a folder, not a file")
	}
	return errors.New("is not a regular file")
}

// storeFileInfo makes a version. The inode tells apart files that were written
// within one tick and then trade places through a link or a renamed folder.
func storeFileInfo(size, modified, changed int64, inode uint64) Info {
	var buf [64]byte
	b := strconv.AppendInt(buf[:0], size, 32)
	b = strconv.AppendInt(append(b, '.'), changed, 32)
	b = strconv.AppendInt(append(b, '.'), changed-modified, 32)
	b = strconv.AppendUint(append(b, '.'), inode, 32)
	return Info{Size: size, Version: string(b), Changed: time.Unix(0, changed)}
}

func storeInfoOf(file fs.FileInfo) Info {
	if file.ModTime().IsZero() {
		return Info{Size: file.Size()}
	}
	modified := file.ModTime().UnixNano()
	changed, inode, ok := storeChangeTime(file)
	if !ok {
		changed = modified
	}
	return storeFileInfo(file.Size(), modified, changed, inode)
}

func (s *fsStore) Stat(ctx context.Context, key string) (Info, error) {
	if err := storeCheck(ctx, key); err != nil {
		return Info{}, err
	}
	file, err := fs.Stat(s.fsys, key)
	if err != nil {
		return Info{}, s.explain(key, key, err)
	}
	if !file.Mode().IsRegular() {
		return Info{}, s.fail(key, storeNotRegular(file.IsDir()))
	}
	return storeInfoOf(file), nil
}

func (s *fsStore) Get(ctx context.Context, key string, req Request) (Object, error) {
	// Stat goes first because opening a FIFO blocks.
	if _, err := s.Stat(ctx, key); err != nil {
		return Object{}, err
	}
	f, err := s.fsys.Open(key)
	if err != nil {
		return Object{}, s.explain(key, key, err)
	}
	defer f.Close()
	obj, err := storeReadFile(f, byterange.Request(req))
	if err != nil {
		return Object{}, s.fail(key, err)
	}
	return obj, nil
}

func storeReadFile(f fs.File, req byterange.Request) (Object, error) {
	file, err := f.Stat()
	if err != nil {
		return Object{}, err
	}
	skip, n, err := req.Resolve(file.Size())
	if err != nil {
		return Object{}, err
	}
	if seeker, ok := f.(io.Seeker); ok && skip > 0 {
		if _, err := seeker.Seek(skip, io.SeekStart); err != nil {
			return Object{}, err
		}
		skip = 0
	}
	data, err := req.ReadN(f, skip, n)
	if err == nil && n == file.Size() {
		// A file in an archive checks its sum only on reaching the end.
		var extra int64
		if extra, err = io.Copy(io.Discard, io.LimitReader(f, 1)); extra > 0 {
			err = errors.New("the file is longer than its stated size")
		}
	}
	return Object{Info: storeInfoOf(file), Data: data}, err
}

func (s *fsStore) List(ctx context.Context, dir string, recursive bool, visit func(Entry) error) error {
	prefix, err := location.Prefix(dir)
	if err != nil {
		return err
	}
	dir = path.Clean(dir)
	info, err := fs.Stat(s.fsys, dir)
	switch {
	case err != nil:
		// The folder is empty on the terms on which it has no metadata.
		err = errors.Unwrap(s.explain(prefix+"zarr.json", dir, err))
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		return s.fail(dir, err)
	case !info.IsDir():
		return nil
	}
	return s.list(ctx, prefix, []fs.FileInfo{info}, recursive, visit)
}

// list follows symbolic links, so it keeps the folders above to notice a loop.
func (s *fsStore) list(ctx context.Context, prefix string, above []fs.FileInfo, recursive bool, visit func(Entry) error) error {
	entries, err := fs.ReadDir(s.fsys, path.Clean(prefix))
	if err != nil {
		return s.fail(path.Clean(prefix), err)
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		key := prefix + entry.Name()
		if entry.IsDir() && !recursive {
			if err := visit(Entry{Key: key, IsDir: true}); err != nil {
				return err
			}
			continue
		}
		file, err := entry.Info()
		if err == nil && file.Mode()&fs.ModeSymlink != 0 {
			file, err = fs.Stat(s.fsys, key)
		}
		switch {
		case err != nil && entry.IsDir():
			err = s.fail(key, err)
		case err != nil || !file.IsDir() && !file.Mode().IsRegular():
			// Not absent, and with no version: whoever needs it reads it, and learns why not.
			err = visit(Entry{Key: key, Info: Info{Size: -1}})
		case !file.IsDir():
			err = visit(Entry{Key: key, Info: storeInfoOf(file)})
		case !recursive:
			err = visit(Entry{Key: key, IsDir: true})
		case slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, file) }):
			err = s.fail(key, errors.New("symbolic links form a loop"))
		default:
			err = s.list(ctx, key+"/", append(above, file), true, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
