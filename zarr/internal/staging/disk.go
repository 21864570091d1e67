package staging

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// A disk has the steps of a replacement, so that tests can fail each.
type disk struct {
	rename, exchange func(from, to string) error
	removeAll        func(path string) error
	sync             func(path string, isDir bool) error
}

var osDisk = disk{rename: os.Rename, exchange: exchange, removeAll: os.RemoveAll, sync: syncPath}

var errNoExchange = errors.New("the file system cannot exchange folders")

// WriteFile makes the file name, and the folders between it and root. It fails
// if the file exists, or if root does not.
func WriteFile(root, name string, data []byte) error {
	path := filepath.Join(root, name)
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	f, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = mkdirBelow(root, filepath.Dir(name)); err == nil {
			f, err = os.OpenFile(path, flags, 0o666)
		}
	}
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		startSync(f)
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// mkdirBelow never makes root: if that is gone, so are the files written before.
func mkdirBelow(root, dir string) error {
	if dir == "." {
		return nil
	}
	err := os.Mkdir(filepath.Join(root, dir), 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		if err = mkdirBelow(root, filepath.Dir(dir)); err == nil {
			err = os.Mkdir(filepath.Join(root, dir), 0o777)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// syncAll syncs many files at once, so that they share the disk's flushes.
func (s *Stage) syncAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	err := filepath.WalkDir(s.Dir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		group.Go(func() error { return s.disk.sync(path, entry.IsDir()) })
		return ctx.Err()
	})
	if syncErr := group.Wait(); syncErr != nil {
		return syncErr
	}
	return err
}

func syncPath(path string, isDir bool) error {
	mode := os.O_WRONLY
	if isDir {
		mode = os.O_RDONLY
	}
	f, err := os.OpenFile(path, mode, 0)
	if err == nil {
		err = errors.Join(f.Sync(), f.Close())
	}
	cannot := errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrPermission)
	if isDir && (cannot || runtime.GOOS == "windows") {
		return nil
	}
	return err
}
