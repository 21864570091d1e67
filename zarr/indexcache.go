package zarr

import (
	"context"
	"sync"
	"time"

	"github.com/zarrq/zarrq/internal/lru"
	"github.com/zarrq/zarrq/internal/settle"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

const indexCacheBytes = 32 << 20

// An indexCache keeps the indexes of the shards that were last used. An entry
// proves nothing by itself: its user must see the same version in a live request.
type indexCache struct {
	mu        sync.Mutex
	loading   map[indexKey]*indexEntry
	published *lru.Cache[indexKey, *indexEntry]
}

type indexKey struct {
	shard *codec.Shard
	key   string
	place span
}

type indexEntry struct {
	key     indexKey
	claimed time.Time
	done    chan struct{}
	index   codec.Index // nil if loading failed
	info    Info
}

// claim returns the entry for a key once it is loaded. If there is none, or if
// replace is set, it returns a new one that the caller must fill and publish.
func (c *indexCache) claim(ctx context.Context, key indexKey, replace bool) (e *indexEntry, mine bool, err error) {
	c.mu.Lock()
	if c.loading == nil {
		c.loading, c.published = map[indexKey]*indexEntry{}, lru.New[indexKey, *indexEntry](indexCacheBytes)
	}
	if e = c.loading[key]; e == nil {
		e, _ = c.published.Get(key)
	}
	if e == nil || replace {
		defer c.mu.Unlock()
		c.published.Remove(key)
		e = &indexEntry{key: key, claimed: time.Now(), done: make(chan struct{})}
		c.loading[key] = e
		return e, true, nil
	}
	c.mu.Unlock()
	select {
	case <-e.done:
		return e, false, nil
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
}

// publish hands an entry to those who wait for it, and keeps it if its version can be relied on.
func (c *indexCache) publish(e *indexEntry) {
	defer close(e.done)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loading[e.key] != e {
		return
	}
	delete(c.loading, e.key)
	if e.index != nil && e.info.Version != "" && settle.Left(e.info.Changed, e.claimed) == 0 {
		c.published.Put(e.key, e, int64(8*len(e.index)+len(e.key.key)+len(e.info.Version)+256))
	}
}
