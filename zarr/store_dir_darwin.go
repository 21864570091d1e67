package zarr

import "syscall"

func storeOpenFD(dir, key string, flags int) (int, error) { return syscall.Open(dir+key, flags, 0) }

func storeTimes(st *syscall.Stat_t) (modified, changed int64) {
	return st.Mtimespec.Nano(), st.Ctimespec.Nano()
}
