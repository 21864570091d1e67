package staging

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func exchange(from, to string) error {
	switch err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_EXCHANGE); {
	case err == nil:
		return nil
	case errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL):
		return errNoExchange
	default:
		return &os.LinkError{Op: "exchange", Old: from, New: to, Err: err}
	}
}

// startSync has the disk work beside the encoder. The sync that follows reports any failure.
func startSync(f *os.File) { _ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) }
