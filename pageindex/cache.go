package pageindex

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// entryOverhead is about what the cache spends on a page beside its rows.
const entryOverhead = 200

// A pageCache keeps the decoded pages that were used last, up to a number of bytes.
type pageCache struct {
	serials atomic.Uint64 // numbers the segments that are loaded

	mu          sync.Mutex
	size, limit int64
	recent      list.List // of *cachedPage, newest first
	entries     map[pageKey]*list.Element
}

type pageKey struct {
	segment uint64 // its serial, so that a page is only ever used with the tables that it was checked against
	page    int
}

type cachedPage struct {
	key  pageKey
	rows any
	size int64
}

func newPageCache(limit int64) *pageCache {
	return &pageCache{limit: limit, entries: map[pageKey]*list.Element{}}
}

// get returns the rows of a page, or nil.
func (c *pageCache) get(key pageKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		return nil
	}
	c.recent.MoveToFront(e)
	return e.Value.(*cachedPage).rows
}

func (c *pageCache) put(key pageKey, rows any, size int64) {
	size += entryOverhead
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.limit || c.entries[key] != nil {
		return
	}
	for c.size += size; c.size > c.limit; {
		oldest := c.recent.Remove(c.recent.Back()).(*cachedPage)
		delete(c.entries, oldest.key)
		c.size -= oldest.size
	}
	c.entries[key] = c.recent.PushFront(&cachedPage{key, rows, size})
}
