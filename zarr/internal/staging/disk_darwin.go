package staging

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func exchange(from, to string) error {
	err := unix.RenamexNp(from, to, unix.RENAME_SWAP)
	if errors.Is(err, errors.ErrUnsupported) {
		return errNoExchange
	}
	return os.NewSyscallError("renamex_np", err)
}

func startSync(*os.File) {}
