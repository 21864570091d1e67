// Package location handles the names of stores (paths and URLs) and of their keys.
package location

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Scheme returns the scheme of a URL in lower case, or "" for a path.
// One letter is a Windows drive and no scheme.
func Scheme(loc string) string {
	scheme, _, ok := strings.Cut(loc, "://")
	if !ok || len(scheme) < 2 {
		return ""
	}
	for i, c := range []byte(scheme) {
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		other := c >= '0' && c <= '9' || c == '+' || c == '-' || c == '.'
		if !letter && (i == 0 || !other) {
			return ""
		}
	}
	return strings.ToLower(scheme)
}

// IsURL reports whether loc starts with a scheme, file:// included.
func IsURL(loc string) bool { return Scheme(loc) != "" }

// cutQuery splits a URL before its query or fragment. A path has neither.
func cutQuery(loc string) (base, query string) {
	if i := strings.IndexAny(loc, "?#"); i >= 0 && IsURL(loc) {
		return loc[:i], loc[i:]
	}
	return loc, ""
}

// Redact returns loc without the parts of a URL that may hold secrets: user,
// password, query and fragment. It also works on URLs that do not parse.
func Redact(loc string) string {
	if !IsURL(loc) {
		return loc
	}
	scheme, rest, _ := strings.Cut(loc, "://")
	end := strings.IndexAny(rest+"/", "/?#")
	if _, err := url.Parse("//" + rest[:end]); err != nil {
		// A password with a bare slash or question mark runs on to the last @.
		if at := strings.LastIndexByte(rest, '@'); at >= end {
			if strings.ContainsAny(rest[:at], "?#") {
				return scheme + "://" // or that @ is in the query
			}
			end = at + 1
		}
	}
	rest = rest[strings.LastIndexByte(rest[:end], '@')+1:]
	base, _ := cutQuery(scheme + "://" + rest)
	return base
}

// Parse is url.Parse with an error that shows no secret.
func Parse(loc string) (*url.URL, error) {
	u, err := url.Parse(loc)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL (special characters need %%-escapes)", Redact(loc))
	}
	return u, nil
}

// LocalPath returns the file name that loc stands for, if it is a path or a
// file:// URL of this machine.
func LocalPath(loc string) (path string, ok bool) {
	switch Scheme(loc) {
	case "":
		return loc, true
	case "file":
		u, err := url.Parse(loc)
		if err != nil || u.Path == "" || u.Host != "" && !strings.EqualFold(u.Host, "localhost") {
			return "", false
		}
		path = u.Path
		if runtime.GOOS == "windows" && len(path) > 2 && path[2] == ':' {
			path = path[1:]
		}
		return filepath.FromSlash(path), true
	}
	return "", false
}

// Abs frees a path from the working directory. filepath.Abs would resolve
// "link/.." by its spelling, which only Windows does too.
func Abs(path string) (string, error) {
	switch {
	case filepath.Separator != '/':
		return filepath.Abs(path)
	case filepath.IsAbs(path):
		return path, nil
	}
	dir, err := os.Getwd()
	return dir + "/" + path, err
}

// AddSuffix names a sibling of loc: it appends suffix to the last element,
// after dropping trailing slashes and before any query. The root of a host or
// bucket has no sibling, so there the suffix becomes an element of its own
// and never part of the host's name.
func AddSuffix(loc, suffix string) string {
	if !IsURL(loc) {
		path := strings.TrimRightFunc(loc, func(c rune) bool { return c == '/' || c == filepath.Separator })
		if last := filepath.Base(loc); last == "." || last == ".." {
			if abs, err := filepath.Abs(loc); err == nil {
				path = abs
			}
		} else if path == "" {
			path = loc
		}
		return path + suffix
	}
	base, query := cutQuery(loc)
	scheme, rest, _ := strings.Cut(base, "://")
	rest = strings.TrimRight(rest, "/")
	if !strings.Contains(rest, "/") && !strings.HasPrefix(suffix, "/") {
		rest += "/"
	}
	return scheme + "://" + rest + suffix + query
}
