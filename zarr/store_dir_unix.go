//go:build linux || darwin

package zarr

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"syscall"

	"github.com/zarrq/zarrq/internal/byterange"
)

// Get takes four system calls for a file and two for an absent key. An os.File
// would add several for the poller, and allocations: see BenchmarkFolderGet.
func (s *dirStore) Get(ctx context.Context, key string, req Request) (Object, error) {
	if err := storeCheck(ctx, key); err != nil {
		return Object{}, err
	}
	fd, link, err := s.open(key)
	if err != nil {
		if link {
			return Object{}, s.explain(key, key, err)
		}
		return Object{}, s.explain(key, path.Dir(key), err)
	}
	obj, err := storeReadFD(fd, byterange.Request(req))
	_ = syscall.Close(fd) // only read
	if err != nil {
		return Object{}, s.fail(key, err)
	}
	return obj, nil
}

// open tries first without following a link, so that ENOENT cannot be a broken
// one. O_NONBLOCK keeps a FIFO from blocking.
func (s *dirStore) open(key string) (fd int, link bool, err error) {
	flags := syscall.O_RDONLY | syscall.O_CLOEXEC | syscall.O_NOCTTY | syscall.O_NONBLOCK | syscall.O_NOFOLLOW
	for {
		fd, err = syscall.Open(s.name+key, flags, 0)
		switch {
		case err == nil:
			return fd, link, nil
		case errors.Is(err, syscall.EINTR):
		case errors.Is(err, syscall.ELOOP) && !link:
			flags, link = flags&^syscall.O_NOFOLLOW, true
		case errors.Is(err, syscall.EAGAIN) && flags&syscall.O_NONBLOCK != 0:
			flags &^= syscall.O_NONBLOCK // a file server holds a lease
		default:
			return -1, link, err
		}
	}
}

func storeReadFD(fd int, req byterange.Request) (Object, error) {
	var st syscall.Stat_t
	err := syscall.Fstat(fd, &st)
	for errors.Is(err, syscall.EINTR) {
		err = syscall.Fstat(fd, &st)
	}
	if err != nil {
		return Object{}, err
	}
	if kind := st.Mode & syscall.S_IFMT; kind != syscall.S_IFREG {
		return Object{}, storeNotRegular(kind == syscall.S_IFDIR)
	}
	start, n, err := req.Resolve(st.Size)
	if err != nil {
		return Object{}, err
	}
	data := req.Buffer(n)
	for done := 0; done < len(data); {
		// macOS refuses reads of 2 GiB.
		got, err := syscall.Pread(fd, data[done:done+min(len(data)-done, 1<<30)], start+int64(done))
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return Object{}, err
		case got == 0:
			return Object{}, errors.New("the file shrank while it was read")
		default:
			done += got
		}
	}
	modified, changed := storeTimes(&st)
	return Object{Info: storeFileInfo(st.Size, modified, changed, st.Ino), Data: data}, nil
}

func storeChangeTime(file fs.FileInfo) (changed int64, inode uint64, ok bool) {
	st, ok := file.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0, false
	}
	_, changed = storeTimes(st)
	return changed, st.Ino, true
}
