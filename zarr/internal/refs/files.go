package refs

import (
	"context"
	"errors"
	"fmt"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/storekind"
	"github.com/zarrq/zarrq/zarr"
)

// Get makes a request that is counted with those of the query that needs it,
// unless the file was read when the store was recognised.
func Get(ctx context.Context, store zarr.Store, key string, req zarr.Request) (obj zarr.Object, err error) {
	if data, known := storekind.Read(ctx, key); known && data == nil {
		return obj, fmt.Errorf("%s: %w", key, zarr.ErrNotFound)
	} else if known {
		return zarr.Object{Data: data}, nil
	}
	defer guard.Recover(&err)
	obj, err = store.Get(ctx, key, req)
	meter.Request(ctx, len(obj.Data))
	if err == nil && req.Limit > 0 && int64(len(obj.Data)) > req.Limit {
		return zarr.Object{}, fmt.Errorf("%w of %d bytes", zarr.ErrTooLarge, req.Limit)
	}
	return obj, err
}

// IsAbsent reports whether err is how store answers for a key that it may not have.
// A bucket that cannot be listed denies those.
func IsAbsent(store zarr.Store, err error) bool {
	return errors.Is(err, zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden) && !zarr.IsLocal(store)
}

// Required returns the error for a file that must exist, in a form that cannot pass for an absent chunk.
func Required(err error) error {
	if errors.Is(err, zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden) {
		return errors.New(err.Error())
	}
	return err
}

const (
	defaultCacheBytes = 128 << 20
	// leastFiles stay in a cache whatever their size, or a query of several arrays would load one again for each chunk.
	leastFiles = 8
	mostLoads  = 32
)

// A Cache keeps the decoded files of references that were last used, and loads each once for all who wait for it.
type Cache[K comparable, V any] struct {
	files    *memo.Table[K, V]
	capacity int64
	slots    chan struct{}
}

// NewCache returns a cache of about capacity bytes, or of the default if that is not positive.
func NewCache[K comparable, V any](capacity int64) *Cache[K, V] {
	if capacity <= 0 {
		capacity = defaultCacheBytes
	}
	capacity = max(capacity, 1<<20)
	return &Cache[K, V]{files: memo.New[K, V](capacity), capacity: capacity, slots: make(chan struct{}, mostLoads)}
}

// Get returns the value of key. If it is not there, load returns it and its size.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func() (V, int64, error)) (value V, err error) {
	for {
		promise, mine := c.files.Claim(key)
		if mine {
			var size int64
			select {
			case c.slots <- struct{}{}:
				err = guard.Do(func() (err error) {
					value, size, err = load()
					return err
				})
				<-c.slots
			case <-ctx.Done():
				err = ctx.Err()
			}
			shared := err
			if err != nil && ctx.Err() != nil {
				shared = errAbandoned
			}
			c.files.Fulfil(key, value, min(size, c.capacity/(leastFiles+1)), shared)
			return value, err
		}
		if value, err = promise.Wait(ctx); !errors.Is(err, errAbandoned) {
			return value, err
		}
	}
}

// errAbandoned tells those who wait for a file that its loader was cancelled. Any other failure is theirs too.
var errAbandoned = errors.New("the load was abandoned")
