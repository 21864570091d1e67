package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
	"github.com/zarrq/zarrq/zarr"
)

// An uploader is the side of a service that changes its bucket.
type uploader interface {
	// upload sends an object in one request. If onlyNew is set, the server is asked to refuse a name that exists.
	upload(ctx context.Context, name string, body *upload, onlyNew bool) error
	remove(ctx context.Context, name string) error
}

// An upload is a request's body. Reading it shows that the request is not stalled.
type upload struct {
	data  *bytes.Reader
	alive func()
}

func (u *upload) Read(p []byte) (int, error) {
	u.alive()
	return u.data.Read(p)
}

func (u *upload) Seek(offset int64, whence int) (int64, error) { return u.data.Seek(offset, whence) }

func (*upload) Close() error { return nil }

// Put implements [zarr.WritableStore].
func (s *store) Put(ctx context.Context, key string, value []byte) error {
	value = bytes.Clone(value) // a transport may still read a body after its request has failed
	attempts := 0
	put := func(onlyNew bool) error {
		return s.change(ctx, key, func(ctx context.Context, alive func(), u uploader) error {
			attempts++
			return u.upload(ctx, s.prefix+key, &upload{bytes.NewReader(value), alive}, onlyNew)
		})
	}
	err := put(true)
	if statusOf(err).Status == http.StatusNotImplemented { // some servers like S3 know no conditions
		if _, err = s.Stat(ctx, key); err == nil {
			return s.fail(key, fs.ErrExist)
		} else if errors.Is(err, zarr.ErrNotFound) {
			return put(false)
		}
	}
	if status := statusOf(err); status.Status != http.StatusPreconditionFailed &&
		status.Code != "BlobAlreadyExists" && status.Code != "ConditionalRequestConflict" {
		return err
	}
	// An earlier attempt may have arrived, and only its answer been lost.
	if attempts > 1 {
		if obj, err := s.Get(ctx, key, zarr.Request{Length: int64(len(value)) + 1}); err == nil && bytes.Equal(obj.Data, value) {
			return nil
		}
	}
	return s.fail(key, fs.ErrExist)
}

// Delete implements [zarr.WritableStore].
func (s *store) Delete(ctx context.Context, key string) error {
	err := s.change(ctx, key, func(ctx context.Context, _ func(), u uploader) error { return u.remove(ctx, s.prefix+key) })
	if status := statusOf(err); status.NoKey() {
		return nil
	}
	return err
}

// change makes a request that changes a key, with the retries of any other.
func (s *store) change(ctx context.Context, key string, send func(context.Context, func(), uploader) error) error {
	if err := location.CheckKey(key); err != nil {
		return err
	}
	u, err := s.uploader(ctx)
	if err == nil {
		err = s.policy.Do(ctx, func(ctx context.Context, alive func()) error {
			_, err := s.call(ctx, alive, false, func(ctx context.Context) error { return send(ctx, alive, u) }) //nolint:bodyclose // None is kept.
			return err
		})
	}
	if statusOf(err).Forbidden() {
		err = fmt.Errorf("%w (%w)", zarr.ErrForbidden, err)
	}
	if err != nil {
		return fmt.Errorf("%s%s: %w", s.name, key, err)
	}
	return nil
}

// statusOf returns the refusal that err holds, or one of status 0.
func statusOf(err error) *remote.StatusError {
	if status, ok := errors.AsType[*remote.StatusError](err); ok {
		return status
	}
	return new(remote.StatusError)
}
