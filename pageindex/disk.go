package pageindex

import (
	"cmp"
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// A disk is every way in which a Writer changes its folder, so that tests can fail each.
type disk interface {
	Mkdir(path string) error
	// Create fails if the file exists.
	Create(path string) (file, error)
	Rename(from, to string) error
	Remove(path string) error
	// SyncDir makes the entries of a folder durable.
	SyncDir(path string) error
}

type file interface {
	io.WriteCloser
	Sync() error
}

type osDisk struct{}

func (osDisk) Mkdir(path string) error { return os.Mkdir(path, 0o777) }

func (osDisk) Create(path string) (file, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (osDisk) Remove(path string) error { return os.Remove(path) }

func (osDisk) Rename(from, to string) error {
	err := os.Rename(from, to)
	// Windows refuses for the moment in which a reader has the target open.
	for wait := time.Millisecond; err != nil && runtime.GOOS == "windows" && wait < time.Second; wait *= 2 {
		time.Sleep(wait)
		err = os.Rename(from, to)
	}
	return err
}

func (osDisk) SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // some file systems cannot sync a folder
	}
	return errors.Join(err, f.Close())
}

// syncBytes is how much a file gathers before an eagerFile starts to sync it.
const syncBytes = 4 << 20

// An eagerFile syncs beside the writing, which leaves little for the last Sync to wait for.
type eagerFile struct {
	file
	unsynced int
	syncing  errgroup.Group // keeps the error, which the system may report only once
}

func newEagerFile(f file) *eagerFile {
	e := &eagerFile{file: f}
	e.syncing.SetLimit(1)
	return e
}

func (f *eagerFile) Write(p []byte) (int, error) {
	if f.unsynced >= syncBytes && f.syncing.TryGo(f.file.Sync) {
		f.unsynced = 0
	}
	f.unsynced += len(p)
	return f.file.Write(p)
}

func (f *eagerFile) Sync() error { return errors.Join(f.file.Sync(), f.syncing.Wait()) }

func (f *eagerFile) Close() error { return cmp.Or(f.syncing.Wait(), f.file.Close()) }
