// Package memo computes a value once for all the goroutines that need it.
package memo

import (
	"context"
	"math"
	"sync"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/lru"
)

// Unbounded is the capacity of a table that forgets nothing.
const Unbounded = math.MaxInt64

// A Table holds values by key, up to a capacity in bytes. The first to claim a
// key computes its value, and the others wait for it. A failure is not kept.
type Table[K comparable, V any] struct {
	mu      sync.Mutex
	pending map[K]*Promise[V]
	ready   *lru.Cache[K, *Promise[V]]
}

// A Promise is a value that may still be on its way.
type Promise[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// New returns an empty table.
func New[K comparable, V any](capacity int64) *Table[K, V] {
	return &Table[K, V]{pending: map[K]*Promise[V]{}, ready: lru.New[K, *Promise[V]](capacity)}
}

// Claim returns the promise of key. If mine is set, the caller must fulfil it before it waits for any other.
func (t *Table[K, V]) Claim(key K) (p *Promise[V], mine bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p, ok := t.ready.Get(key); ok {
		return p, false
	}
	if p = t.pending[key]; p != nil {
		return p, false
	}
	p = &Promise[V]{done: make(chan struct{})}
	t.pending[key] = p
	return p, true
}

// Fulfil settles the promise of a claimed key with a value of size bytes, or with an error.
func (t *Table[K, V]) Fulfil(key K, value V, size int64, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pending[key]
	delete(t.pending, key)
	if p.value, p.err = value, err; err == nil {
		t.ready.Put(key, p, size)
	}
	close(p.done)
}

// Load returns the value of key, and calls load if no one else has. If another caller's
// load fails it tries its own, since that failure may be the other's cancellation.
func (t *Table[K, V]) Load(ctx context.Context, key K, load func() (V, error)) (value V, err error) {
	for {
		p, mine := t.Claim(key)
		if mine {
			err = guard.Do(func() (err error) {
				value, err = load()
				return err
			})
			t.Fulfil(key, value, 0, err)
			return value, err
		}
		if value, err = p.Wait(ctx); err == nil || ctx.Err() != nil {
			return value, err
		}
	}
}

// IsDone reports whether Wait would return at once.
func (p *Promise[V]) IsDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns what the promise is settled with, or the error of ctx.
func (p *Promise[V]) Wait(ctx context.Context) (value V, err error) {
	select {
	case <-p.done:
		return p.value, p.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
