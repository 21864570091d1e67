package location

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// A Parent is the folder that holds a location, and the name that the location has in it.
type Parent struct{ Location, Name string }

// Parents returns the folder that holds loc and then, if loc is a symbolic link, the one that holds its
// target. A URL keeps its query. The root of a disk, host or bucket has no parent.
func Parents(loc string) (parents []Parent) {
	if local, ok := LocalPath(loc); ok {
		// The spelling of a path with ".." can mislead, as that follows links.
		var paths []string
		if abs, err := filepath.Abs(local); err == nil && !slices.Contains(strings.Split(filepath.ToSlash(local), "/"), "..") {
			paths = append(paths, abs)
		}
		if abs, err := Abs(local); err == nil {
			if target, err := filepath.EvalSymlinks(abs); err == nil {
				paths = append(paths, target)
			}
		}
		for _, path := range slices.Compact(paths) {
			if dir := filepath.Dir(path); dir != path {
				parents = append(parents, Parent{dir, filepath.Base(path)})
			}
		}
		return parents
	}
	base, query := cutQuery(loc)
	scheme, rest, _ := strings.Cut(base, "://")
	rest = strings.TrimRight(rest, "/")
	at := strings.LastIndexByte(rest, '/')
	name, err := url.PathUnescape(rest[at+1:])
	if at < 0 || err != nil {
		return nil
	}
	return []Parent{{scheme + "://" + rest[:at] + query, name}}
}
