package zarr

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/zarrq/zarrq/internal/codec"
)

const indexCacheBytes = 32 << 20

// An indexCache keeps the indexes of the shards that were last used. An entry
// proves nothing by itself: its user must see the same version in a live request.
type indexCache struct {
	mu      sync.Mutex
	entries map[indexKey]*indexEntry
	recent  list.List // of published entries, the latest first
	bytes   int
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
	element *list.Element
}

func (e *indexEntry) cost() int { return 8*len(e.index) + len(e.key.key) + len(e.info.Version) + 400 }

// claim returns the entry for a key once it is loaded. If there is none, or if
// replace is set, it returns a new one that the caller must fill and publish.
func (c *indexCache) claim(ctx context.Context, key indexKey, replace bool) (e *indexEntry, mine bool, err error) {
	c.mu.Lock()
	if e = c.entries[key]; e == nil || replace {
		defer c.mu.Unlock()
		if e != nil {
			c.remove(e)
		}
		if c.entries == nil {
			c.entries = map[indexKey]*indexEntry{}
		}
		e = &indexEntry{key: key, claimed: time.Now(), done: make(chan struct{})}
		c.entries[key] = e
		return e, true, nil
	}
	if e.element != nil {
		c.recent.MoveToFront(e.element)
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
	if c.entries[e.key] != e {
		return
	}
	if e.index == nil || !settled(e.info, e.claimed) || e.cost() > indexCacheBytes {
		c.remove(e)
		return
	}
	e.element = c.recent.PushFront(e)
	for c.bytes += e.cost(); c.bytes > indexCacheBytes; {
		oldest, _ := c.recent.Back().Value.(*indexEntry)
		c.remove(oldest)
	}
}

func (c *indexCache) remove(e *indexEntry) {
	delete(c.entries, e.key)
	if e.element != nil {
		c.recent.Remove(e.element)
		c.bytes, e.element = c.bytes-e.cost(), nil
	}
}

// settled reports whether any change after a given time must give another version.
func settled(info Info, at time.Time) bool {
	// Clocks that give whole seconds tick every one or two. Others tick every few milliseconds.
	tick := 50 * time.Millisecond
	if info.Changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return info.Version != "" && (info.Changed.IsZero() || at.Sub(info.Changed) > tick)
}
