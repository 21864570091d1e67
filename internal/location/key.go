package location

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// CheckKey refuses a key that could name something outside its store, or one
// thing in two ways. The error wraps fs.ErrInvalid.
func CheckKey(key string) error {
	start := 0
	for i := 0; i <= len(key); i++ {
		if i < len(key) && key[i] != '/' && key[i] != '\\' && key[i] != 0 {
			continue
		}
		// Some servers and Windows take a backslash for a slash.
		if part := key[start:i]; part == "" || part == "." || part == ".." || i < len(key) && key[i] == 0 {
			return fmt.Errorf("key %q is not a plain path within the store: %w", key, fs.ErrInvalid)
		}
		start = i + 1
	}
	return nil
}

// Prefix returns what the keys in a folder start with: "" for the root, and
// otherwise the folder and a slash.
func Prefix(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	return dir + "/", CheckKey(dir)
}

// Walk visits those of the sorted keys that start with prefix. Unless
// recursive, it gives each folder once in place of its keys.
func Walk(sorted []string, prefix string, recursive bool, visit func(key string, isDir bool) error) error {
	first, _ := slices.BinarySearch(sorted, prefix)
	folder := ""
	for _, key := range sorted[first:] {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok {
			break
		}
		slash := strings.IndexByte(rest, '/')
		isDir := slash >= 0 && !recursive
		if isDir {
			if key = key[:len(prefix)+slash]; key == folder {
				continue
			}
			folder = key
		}
		if err := visit(key, isDir); err != nil {
			return err
		}
	}
	return nil
}
