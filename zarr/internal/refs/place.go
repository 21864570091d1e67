// Package refs holds what the readers of Icechunk and Kerchunk share: the
// targets of references and which of them may be read, the hierarchy of groups
// and arrays, and a cache of the files that list references.
package refs

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/location"
)

// A place is a file, an object or a folder of those, in one spelling.
type place struct {
	// scheme and host are empty for a local file.
	scheme, host string
	// path has no %-escapes. That of a URL has no slash at its start.
	path string
	// user and query may be secrets, and are as they stand in a URL.
	user, query string
}

// schemes has the other names that fsspec and Icechunk give to services.
var schemes = map[string]string{"s3a": "s3", "gcs": "gs", "az": "azblob", "azure": "azblob", "abfs": "azblob"}

func (p place) isLocal() bool { return p.scheme == "" }
func (p place) isWeb() bool   { return p.scheme == "http" || p.scheme == "https" }

// String has no secrets, and [parseLocation] reads it back.
func (p place) String() string {
	if p.isLocal() {
		return p.path
	}
	return p.scheme + "://" + p.host + (&url.URL{Path: "/" + p.path}).EscapedPath()
}

// withSecrets returns the location to open.
func (p place) withSecrets() string {
	if p.user != "" {
		p.host = p.user + "@" + p.host
	}
	if p.query != "" {
		return p.String() + "?" + p.query
	}
	return p.String()
}

// folder returns the folder that holds p, with a separator at its end.
func (p place) folder() place {
	if p.isLocal() {
		p.path, _ = filepath.Split(strings.TrimRightFunc(p.path, func(r rune) bool { return r < utf8.RuneSelf && os.IsPathSeparator(byte(r)) }))
		if p.path == "" {
			p.path = string(filepath.Separator)
		}
		return p
	}
	p.path = p.path[:strings.LastIndexByte(strings.TrimRight(p.path, "/"), '/')+1]
	return p
}

// parseLocation reads a path or URL that the caller gave.
func parseLocation(loc string) (place, error) {
	if path, ok := location.LocalPath(loc); ok {
		abs, err := location.Abs(path)
		return place{path: abs}, err
	}
	u, err := location.Parse(loc)
	if err != nil {
		return place{}, err
	}
	if u.Scheme == "file" || u.Host == "" && (u.Scheme == "http" || u.Scheme == "https") {
		return place{}, fmt.Errorf("%s names no server, and no file on this machine", location.Redact(loc))
	}
	return placeOfURL(u), nil
}

func placeOfURL(u *url.URL) place {
	p := place{scheme: canonicalScheme(u.Scheme), host: u.Host, path: strings.TrimPrefix(u.Path, "/"), query: u.RawQuery}
	if u.User != nil {
		p.user = u.User.String()
	}
	if p.isWeb() {
		p.host = strings.TrimSuffix(strings.ToLower(p.host), map[string]string{"http": ":80", "https": ":443"}[p.scheme])
		p.path = removeDots(p.path)
	}
	return p
}

func canonicalScheme(scheme string) string {
	if usual, ok := schemes[scheme]; ok {
		return usual
	}
	return scheme
}

// parseTarget reads the location in a reference. Home is where a relative one starts, or nil.
// If escaped is not set, the key of an object in a bucket is taken as it stands.
func parseTarget(loc string, home *place, escaped bool) (place, error) {
	scheme := location.Scheme(loc)
	_, rest, hasScheme := strings.Cut(loc, "://")
	if end := strings.IndexAny(rest, "?#"); escaped && end >= 0 {
		rest = rest[:end] // no part of the name of a file or an object
	}
	switch {
	case loc == "" || strings.ContainsRune(loc, 0):
		return place{}, fmt.Errorf("the target %q is not a path or a URL", location.Redact(loc))
	case scheme == "" && hasScheme || scheme != "" && strings.Contains(rest, "::") && strings.Contains(rest, "://"):
		return place{}, fmt.Errorf("the target that starts with %q is a chain of URLs, which is not supported", loc[:strings.Index(loc, "://")])
	case scheme == "" && (filepath.IsAbs(loc) || loc[0] == '/'):
		return place{path: filepath.FromSlash(loc)}, nil
	case scheme == "":
		return beside(home, loc)
	case scheme == "http" || scheme == "https":
		return parseLocation(loc)
	case scheme == "file":
		if _, err := url.PathUnescape(rest); err != nil && !escaped {
			rest = strings.ReplaceAll(rest, "%", "%25")
		}
		p, err := parseLocation("file://" + strings.NewReplacer("?", "%3F", "#", "%23").Replace(rest))
		p.path = filepath.Clean(p.path)
		return p, err
	}
	// A query would let the reference choose the endpoint, so there is none.
	host, key, _ := strings.Cut(rest, "/")
	var err error
	if escaped {
		key, err = url.PathUnescape(key)
	}
	if err != nil || strings.ContainsAny(host, "@?#\\") {
		return place{}, fmt.Errorf("the target %q is not a valid URL of an object", location.Redact(loc))
	}
	return place{scheme: canonicalScheme(scheme), host: host, path: key}, nil
}

func beside(home *place, name string) (place, error) {
	switch {
	case home == nil:
		return place{}, fmt.Errorf("the target %q is relative, and the store has no location", name)
	case home.isLocal():
		return place{path: home.path + filepath.FromSlash(name)}, nil
	}
	return place{scheme: home.scheme, host: home.host, path: removeDots(home.path + name)}, nil
}

// removeDots resolves "." and ".." as a URL does, and keeps empty elements.
func removeDots(path string) string {
	if !strings.HasPrefix(path, ".") && !strings.Contains(path, "/.") {
		return path
	}
	var kept []string
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case ".":
		case "..":
			kept = kept[:max(len(kept)-1, 0)]
		default:
			kept = append(kept, name)
		}
	}
	return strings.Join(kept, "/")
}
