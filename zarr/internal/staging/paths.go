package staging

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
)

// Resolve returns the absolute path, free of symbolic links, that path names or
// would name once made. The folder that holds it must exist.
func Resolve(path string) (string, error) {
	path, err := location.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	dir, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	dir, err = filepath.EvalSymlinks(dir)
	return filepath.Join(dir, name), err
}

// Overlaps reports whether target, a path from [Resolve], is other, holds it or
// lies in it, or does so with the end of a symbolic link anywhere within other.
func Overlaps(ctx context.Context, target, other string) (bool, error) {
	seen := map[string]bool{}
	for queue := []string{other}; len(queue) > 0; queue = queue[1:] {
		path, err := Resolve(queue[0])
		if err != nil || seen[path] { // what cannot be reached is not read either
			continue
		}
		seen[path] = true
		if Within(target, path) || Within(path, target) {
			return true, nil
		}
		if !exists(target) { // no link leads into it
			break
		}
		err = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				queue = append(queue, path)
			}
			return ctx.Err()
		})
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// Within reports whether a path is a folder or lies in it. It compares files and not names, which may differ in letter case or by a mount.
func Within(path, folder string) bool {
	want, err := os.Stat(folder)
	if err != nil {
		return path == folder
	}
	for last := ""; path != last; last, path = path, filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}
