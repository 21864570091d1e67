package pageindex

import (
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/lru"
)

// A pageCache keeps the decoded pages that were used last, up to a number of bytes.
type pageCache struct {
	*lru.Cache[pageKey, any]
	serials atomic.Uint64 // numbers the segments that are loaded
}

type pageKey struct {
	segment uint64 // its serial, so that a page is only ever used with the tables that it was checked against
	page    int
}

func newPageCache(limit int64) *pageCache { return &pageCache{Cache: lru.New[pageKey, any](limit)} }

// get returns the rows of a page, or nil.
func (c *pageCache) get(key pageKey) any {
	rows, _ := c.Get(key)
	return rows
}
