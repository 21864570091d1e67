//go:build !linux && !darwin

package zarr

import "io/fs"

func storeChangeTime(fs.FileInfo) (changed int64, inode uint64, ok bool) { return 0, 0, false }
