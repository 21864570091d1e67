package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// isStoreFile reports whether a path leads to a file that holds metadata or chunks of a store.
// It goes by names alone, since a statement of SQL shows its stores only as it runs.
func isStoreFile(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return false
	}
	name := filepath.Base(path)
	if slices.Contains([]string{"zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata"}, name) {
		return true
	}
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		key := filepath.ToSlash(strings.TrimPrefix(path, folder))
		for marker, keys := range storeKeys {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil && regexp.MustCompile(keys).MatchString(key) {
				return true
			}
		}
	}
	return false
}

// storeKeys gives, for an entry that marks a folder, the paths below it that are the store's own.
var storeKeys = map[string]string{
	"zarr.json":  `^/[c0-9][./0-9]*$`,
	".zarray":    `^/[./0-9]+$`,
	".zmetadata": `/refs\.[0-9]+\.parq$`,                                                               // Kerchunk
	"snapshots":  `^/(repo|(chunks|manifests|snapshots|transactions)/[0-9A-Z]{20}|refs/.+/ref\.json)$`, // Icechunk
}
