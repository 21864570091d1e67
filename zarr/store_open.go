package zarr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
	"github.com/zarrq/zarrq/internal/storekind"
)

// A StoreOption changes how [OpenStore] reaches a web server. Local stores ignore it.
type StoreOption func(*storeConfig)

type storeConfig struct {
	client *http.Client
	header http.Header
	policy remote.Policy
	origin string // the URL that client and header were given for, or empty
}

// WithHTTPClient sends requests through client, with its own rules for
// redirects, proxies, certificates and connections. Its Transport also serves
// redirects to other servers: if it adds credentials, see [WithOrigin].
func WithHTTPClient(client *http.Client) StoreOption {
	return func(c *storeConfig) { c.client = client }
}

// WithHeader adds a header to each request. It does not follow a redirect to another server.
func WithHeader(name, value string) StoreOption {
	return func(c *storeConfig) { c.header.Add(name, value) }
}

// WithTimeout sets how long a request may go without receiving anything before
// it counts as broken. A steady download may take any time. The default is 20
// seconds, and zero or less means no limit. A third time-out ends the retries.
func WithTimeout(d time.Duration) StoreOption {
	return func(c *storeConfig) { c.policy.Timeout = d }
}

// WithRetries sets how often a request is repeated after a fault that may
// pass: status 408, 429 or 5xx, a broken connection or a time-out. The default
// is 6, with waits that double and add up to at most 6.3 seconds, unless the
// server asks for longer ones with Retry-After.
func WithRetries(n int) StoreOption {
	return func(c *storeConfig) { c.policy.Retries = n }
}

// OpenStore opens a folder or a zip archive, named by a path or by a file://,
// http:// or https:// URL. Any other scheme gives [ErrScheme], and a path that
// does not exist [ErrNotFound]. The store needs no closing.
//
// A URL's query is sent with each request, and appears in no error. A URL whose
// path ends in .zip is an archive; to open any other makes no request.
func OpenStore(ctx context.Context, loc string, opts ...StoreOption) (Store, error) {
	if path, ok := location.LocalPath(loc); ok {
		return storeOpenPath(ctx, path)
	}
	switch location.Scheme(loc) {
	case "http", "https":
		config := storeConfig{header: http.Header{}, policy: remote.DefaultPolicy()}
		for _, opt := range opts {
			if opt != nil {
				opt(&config)
			}
		}
		return storeOpenURL(ctx, loc, config)
	case "file":
		return nil, fmt.Errorf("%s does not name a file on this machine: write file:///absolute/path", location.Redact(loc))
	}
	return nil, fmt.Errorf("%s: %w (package zarr/cloud opens s3://, gs:// and azblob://)", location.Redact(loc), ErrScheme)
}

func storeOpenPath(ctx context.Context, path string) (Store, error) {
	info, err := os.Stat(path)
	if storeMissing(err) {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s is a broken symbolic link", path)
		}
		if at := strings.Index(path, "://"); at >= 0 { // such as fsspec's "zip::https://..."
			path = path[:at] + strings.TrimPrefix(location.Redact("url"+path[at:]), "url")
		}
		return nil, storeNoPath(path)
	}
	if err != nil {
		return nil, err
	}
	abs, err := location.Abs(path) // the store must outlive a change of the working directory
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if info.IsDir() {
		return newDirStore(abs, info), nil
	}
	dir, name := filepath.Split(abs)
	store, err := openZipStore(ctx, newDirStore(dir, nil), name, path)
	if errors.Is(err, ErrNotZarr) {
		obj, _ := newDirStore(dir, nil).Get(ctx, name, Request{Length: storePeekSize}) // without it, err stands
		if other := storeOtherFormat(name, obj.Data); other != nil {
			return nil, fmt.Errorf("%s is %w", path, other)
		}
	}
	return store, err
}

const (
	storePeekSize = 64 << 10
	storePeekTime = 20 * time.Second
)

// storeOtherFormat names, by its start, a kind of file that gets mistaken for a store, or returns nil.
func storeOtherFormat(name string, data []byte) error {
	var format string
	switch start := string(data); {
	case storeIsMetadata(name):
		return fmt.Errorf("%w but a file of one: name the folder that holds it", ErrNotZarr)
	case strings.HasPrefix(start, "CDF") || strings.HasPrefix(start, "\x89HDF"):
		format = "a netCDF or HDF5 file"
	case strings.HasPrefix(strings.TrimLeft(start, "\ufeff \t\r\n"), "{") &&
		(strings.Contains(start, `"refs"`) || strings.Contains(start, `.zarray"`) || strings.Contains(start, `".zgroup"`)):
		return fmt.Errorf("%w but %w", ErrNotZarr, &storekind.Error{Kind: storekind.KerchunkFile})
	default:
		return nil
	}
	return alsoError{fmt.Errorf("%w but %s", ErrNotZarr, format), errors.ErrUnsupported}
}

// storeExplain returns why a store could not be opened: failure, unless its URL names a file of a known kind.
func storeExplain(ctx context.Context, store Store, failure error) error {
	peeker, ok := store.(remote.Peeker)
	if !ok || ctx.Err() != nil || remote.IsPassing(failure) {
		return failure
	}
	ctx, cancel := context.WithTimeout(ctx, storePeekTime)
	defer cancel()
	name, start, err := peeker.PeekRoot(ctx, storePeekSize)
	if err != nil {
		return failure
	}
	if strings.HasPrefix(string(start), "PK\x03\x04") {
		return fmt.Errorf("%w but a zip archive, which is read only from a URL whose path ends in .zip", ErrNotZarr)
	}
	return cmp.Or(storeOtherFormat(name, start), failure)
}

// storeNoPath is the error for a path that does not exist.
type storeNoPath string

func (p storeNoPath) Error() string { return string(p) + ": no such file or folder" }
func (storeNoPath) Unwrap() []error { return []error{ErrNotFound, fs.ErrNotExist} }
