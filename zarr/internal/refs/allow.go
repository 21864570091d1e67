package refs

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr"
)

// An allowList has the folders and URL prefixes under which targets may be read.
// A local one is there both as it was spelled and with its links resolved.
type allowList []place

func parsePrefix(prefix string) (place, error) {
	p, err := parseLocation(prefix)
	if err != nil || prefix == "" || !p.isLocal() && p.host == "" {
		return p, fmt.Errorf("%q is %w", location.Redact(prefix), zarr.ErrInvalidPrefix)
	}
	return p, nil
}

func (l *allowList) add(p place) {
	if !p.isLocal() {
		*l = append(*l, p)
		return
	}
	// With "link/..", cleaning leads elsewhere than the path does.
	resolved, err := filepath.EvalSymlinks(p.path)
	if err == nil {
		*l = append(*l, place{path: resolved})
	}
	if cleaned, _ := filepath.EvalSymlinks(filepath.Clean(p.path)); err != nil || cleaned == resolved {
		*l = append(*l, place{path: filepath.Clean(p.path)})
	}
}

// find returns the longest prefix that covers a target. If there is none, the error says which would.
func (l allowList) find(target place) (prefix place, err error) {
	found := false
	for _, p := range l {
		if p.covers(target) && (!found || len(p.path) >= len(prefix.path)) {
			prefix, found = p, true
		}
	}
	if found {
		return prefix, nil
	}
	needed := target
	if target.isLocal() {
		needed.path = filepath.Clean(target.path)
	} else if !needed.folder().covers(target) || strings.Contains("/"+target.path, "/../") {
		needed.path = ""
	}
	return place{}, fmt.Errorf("%q is %w; if you trust the store, give WithAllow the prefix %q", target, zarr.ErrNotAllowed, needed.folder())
}

// covers reports whether target is p, or lies below it.
func (p place) covers(target place) bool {
	if p.scheme != target.scheme || p.host != target.host {
		return false
	}
	if p.isLocal() {
		return within(p.path, filepath.Clean(target.path), string(filepath.Separator))
	}
	// A server may take the key as it stands, or resolve it in ways of its own.
	return within(p.path, target.path, "/") && within(loosely(p.path), loosely(target.path), "/")
}

func loosely(key string) string { return path.Clean("/" + strings.ReplaceAll(key, `\`, "/")) }

func within(prefix, name, separator string) bool {
	prefix = strings.TrimRight(prefix, separator)
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && (prefix == "" || rest == "" || strings.HasPrefix(rest, separator))
}

func (l allowList) isAllLocal() bool {
	return !slices.ContainsFunc(l, func(p place) bool { return !p.isLocal() })
}
