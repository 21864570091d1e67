package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	"gocloud.dev/blob"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
	"github.com/zarrq/zarrq/zarr"
)

// A service is one bucket. Its names are the objects' own: gocloud.dev escapes
// some characters in a way of its own, which other writers do not share.
type service interface {
	// request has the SDK send a GET, for [observe] to take the response.
	request(ctx context.Context, name string, ask remote.Range) error
	// version returns the version in a response, as entry does in a listing.
	version(http.Header) string
	// page lists up to size names.
	page(ctx context.Context, prefix, delimiter string, token []byte, size int) ([]*blob.ListObject, []byte, error)
	// entry returns the name and version of a listed object or folder.
	entry(*blob.ListObject) (name, version string)
	// uploader returns the side of the service that writes.
	uploader(ctx context.Context) (uploader, error)
}

// A mover is a service that can learn from a refusal where its bucket is.
type mover interface {
	// follow calls try, and again if that showed the bucket to be elsewhere.
	follow(try func() error) error
}

type store struct {
	service
	config
	prefix, name string
	bucketSeen   atomic.Bool
}

// pageSize is the most that S3 and Google give.
const pageSize = 1000

func (s *store) call(ctx context.Context, alive func(), keep bool, call func(context.Context) error) (resp *http.Response, err error) {
	try := func() error {
		resp, err = observe(ctx, alive, keep, call) //nolint:bodyclose // Returned.
		return err
	}
	if m, ok := s.service.(mover); ok {
		err = m.follow(try)
	} else {
		err = try()
	}
	return resp, err
}

func (s *store) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	want := byterange.Request(req).Once()
	if err := errors.Join(remote.CheckKey(ctx, key), want.Check()); err != nil {
		return zarr.Object{}, err
	}
	var answer remote.Answer
	err := s.policy.Do(ctx, func(ctx context.Context, alive func()) (err error) {
		answer, err = remote.Fetch(want, func(ask remote.Range) (*http.Response, error) {
			return s.call(ctx, alive, true, func(ctx context.Context) error { return s.request(ctx, s.prefix+key, ask) })
		})
		return err
	})
	if status, ok := errors.AsType[*remote.StatusError](err); ok && status.NoKey() {
		if err = s.confirmAbsent(ctx, status); err == nil {
			err = fmt.Errorf("%w (%w)", zarr.ErrNotFound, status)
		}
	}
	if err != nil {
		return zarr.Object{}, s.fail(key, err)
	}
	remote.Answered(ctx, answer.Header)
	return zarr.Object{Info: zarr.Info{Size: answer.Size, Version: s.version(answer.Header)}, Data: answer.Data}, nil
}

// PeekRoot implements [remote.Peeker].
func (s *store) PeekRoot(ctx context.Context, n int64) (name string, start []byte, err error) {
	object := strings.TrimSuffix(s.prefix, "/")
	if object == "" {
		return "", nil, zarr.ErrNotFound
	}
	answer, err := remote.Fetch(byterange.Request{Length: n}, func(ask remote.Range) (*http.Response, error) {
		return s.call(ctx, func() {}, true, func(ctx context.Context) error { return s.request(ctx, object, ask) })
	})
	return path.Base(object), answer.Data, err
}

// confirmAbsent makes sure, once, that a 404 with no reason is not about the bucket.
func (s *store) confirmAbsent(ctx context.Context, status *remote.StatusError) error {
	if status.Code == "NoSuchKey" || status.Code == "BlobNotFound" || s.bucketSeen.Load() {
		return nil
	}
	_, _, err := s.listPage(ctx, s.prefix, "/", blob.FirstPageToken, 1)
	if status, ok := errors.AsType[*remote.StatusError](err); ok &&
		(status.Status == http.StatusForbidden || status.Status == http.StatusUnauthorized) {
		err = nil // it is there, but may not be listed
	} else if errors.Is(err, errors.ErrUnsupported) {
		err = nil // likewise
	}
	s.bucketSeen.Store(err == nil)
	return err
}

// Stat gets one byte. That costs what a HEAD does, whose refusals give no reason.
func (s *store) Stat(ctx context.Context, key string) (zarr.Info, error) {
	obj, err := s.Get(ctx, key, zarr.Request{Length: 1})
	return obj.Info, err
}

func (s *store) listPage(ctx context.Context, prefix, delimiter string, token []byte, size int) (page []*blob.ListObject, next []byte, err error) {
	err = s.policy.Do(ctx, func(ctx context.Context, alive func()) error {
		_, err := s.call(ctx, alive, false, func(ctx context.Context) (err error) { //nolint:bodyclose // None is kept.
			page, next, err = s.page(ctx, prefix, delimiter, token, size)
			return err
		})
		return err
	})
	return page, next, err
}

func (s *store) List(ctx context.Context, dir string, recursive bool, visit func(zarr.Entry) error) error {
	prefix, err := location.Prefix(dir)
	if err != nil {
		return err
	}
	delimiter := "/"
	if recursive {
		delimiter = ""
	}
	tokens, folders := map[string]bool{}, map[string]bool{}
	for token := blob.FirstPageToken; len(token) > 0; {
		if tokens[string(token)] {
			return s.fail(dir, errRepeats)
		}
		tokens[string(token)] = true
		var page []*blob.ListObject
		if page, token, err = s.listPage(ctx, s.prefix+prefix, delimiter, token, pageSize); err != nil {
			if status, ok := errors.AsType[*remote.StatusError](err); ok && status.ListingDenied() {
				err = fmt.Errorf("%w (%w)", zarr.ErrForbidden, err)
			}
			return s.fail(dir, fmt.Errorf("listing: %w", err))
		}
		for _, obj := range page {
			name, version := s.entry(obj)
			if obj.IsDir {
				if folders[name] { // some servers give it on every page
					continue
				}
				folders[name] = true
				name = strings.TrimSuffix(name, "/")
			}
			// Consoles mark a folder with an object whose name ends in a slash.
			if !strings.HasPrefix(name, s.prefix+prefix) || location.CheckKey(name) != nil {
				continue
			}
			e := zarr.Entry{Key: name[len(s.prefix):], IsDir: obj.IsDir}
			if !e.IsDir {
				e.Info = zarr.Info{Size: obj.Size, Version: version}
			}
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *store) fail(key string, err error) error {
	status, ok := errors.AsType[*remote.StatusError](err)
	if !ok || errors.Is(err, zarr.ErrNotFound) {
		return fmt.Errorf("%s%s: %w", s.name, key, err)
	}
	denied := status.Status == http.StatusUnauthorized || status.Status == http.StatusForbidden
	switch {
	case errors.Is(err, zarr.ErrForbidden):
	case status.Forbidden():
		err = fmt.Errorf("%w (%w)", zarr.ErrForbidden, err)
	case status.Status == http.StatusNotFound:
		err = fmt.Errorf("no such bucket, or none that may be read (%w)", err)
	}
	if denied && status.Code != "InvalidObjectState" {
		err = fmt.Errorf("%w%s", err, s.publicHint())
	}
	return fmt.Errorf("%s%s: %w", s.name, key, err)
}

// listBucket is one page of a gocloud.dev listing, which before may adjust.
func listBucket(ctx context.Context, b *blob.Bucket, delimiter string, token []byte, size int, before func(as func(any) bool)) ([]*blob.ListObject, []byte, error) {
	return b.ListPage(ctx, token, size, &blob.ListOptions{
		Delimiter:  delimiter,
		BeforeList: func(as func(any) bool) error { before(as); return nil },
	})
}

// readBucket starts a gocloud.dev read, which before may adjust.
func readBucket(ctx context.Context, b *blob.Bucket, name string, before func(as func(any) bool)) error {
	r, err := b.NewReader(ctx, name, &blob.ReaderOptions{
		BeforeRead: func(as func(any) bool) error { before(as); return nil },
	})
	if err != nil {
		return err
	}
	return r.Close()
}

// etag drops the quotes, which some listings lack.
func etag(tag string) string { return strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) }
