// Package lru is a cache bounded by bytes.
package lru

import (
	"container/list"
	"sync"
)

// A Cache drops the entries that were used longest ago once they take more
// than its capacity. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu             sync.Mutex
	capacity, used int64
	entries        map[K]*list.Element
	recent         list.List
}

type entry[K comparable, V any] struct {
	key   K
	value V
	size  int64
}

// Overhead is about what the cache itself spends on an entry, and counts towards its capacity.
const Overhead = 160

// New returns an empty cache of capacity bytes.
func New[K comparable, V any](capacity int64) *Cache[K, V] {
	return &Cache[K, V]{capacity: capacity, entries: map[K]*list.Element{}}
}

// Get returns the value of key, if it is there.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[key]
	if !ok {
		return value, false
	}
	c.recent.MoveToFront(e)
	return e.Value.(*entry[K, V]).value, true
}

// Put sets the value of key, which takes size bytes. A value larger than the cache is not kept.
func (c *Cache[K, V]) Put(key K, value V, size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.entries[key])
	if size += Overhead; size > c.capacity {
		return
	}
	for c.used+size > c.capacity {
		c.remove(c.recent.Back())
	}
	c.entries[key] = c.recent.PushFront(&entry[K, V]{key, value, size})
	c.used += size
}

// Remove drops key, if it is there.
func (c *Cache[K, V]) Remove(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.entries[key])
}

// Clear drops every entry.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
	c.recent.Init()
	c.used = 0
}

func (c *Cache[K, V]) remove(e *list.Element) {
	if e != nil {
		gone := c.recent.Remove(e).(*entry[K, V])
		delete(c.entries, gone.key)
		c.used -= gone.size
	}
}
