package zarr

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// storeOpenFD opens dir+key, which hold no NUL, with the name on the stack.
func storeOpenFD(dir, key string, flags int) (int, error) {
	var buf [256]byte
	name := append(append(append(buf[:0], dir...), key...), 0)
	cwd := unix.AT_FDCWD
	fd, _, errno := syscall.Syscall6(syscall.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&name[0])),
		uintptr(flags|syscall.O_LARGEFILE), 0, 0, 0)
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

func storeTimes(st *syscall.Stat_t) (modified, changed int64) {
	return st.Mtim.Nano(), st.Ctim.Nano()
}
