package reader

import (
	"context"
	"sync"

	"github.com/zarrq/zarrq/internal/lru"
)

// shared holds values that several tasks of a scan need. The first to claim a
// key computes its value, and the others wait for it.
type shared[K comparable, V any] struct {
	mu      sync.Mutex
	pending map[K]*promise[V]
	ready   *lru.Cache[K, *promise[V]]
}

type promise[V any] struct {
	done  chan struct{}
	value V
	err   error
}

func newShared[K comparable, V any](capacity int64) *shared[K, V] {
	return &shared[K, V]{pending: map[K]*promise[V]{}, ready: lru.New[K, *promise[V]](capacity)}
}

// claim returns the promise of key. If mine is set, the caller must fulfil it before it waits for any other.
func (s *shared[K, V]) claim(key K) (p *promise[V], mine bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p, ok := s.ready.Get(key); ok {
		return p, false
	}
	if p = s.pending[key]; p != nil {
		return p, false
	}
	p = &promise[V]{done: make(chan struct{})}
	s.pending[key] = p
	return p, true
}

func (s *shared[K, V]) fulfil(key K, value V, size int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pending[key]
	delete(s.pending, key)
	if p.value, p.err = value, err; err == nil {
		s.ready.Put(key, p, size)
	}
	close(p.done)
}

func (p *promise[V]) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *promise[V]) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
