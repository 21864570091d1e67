// Package faultstore wraps a store for tests: it logs requests, delays them,
// fails or alters chosen ones, and hides what the store can do.
package faultstore

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zarrq/zarrq/zarr"
)

// An Op is a method of a store.
type Op string

// The methods of a store.
const (
	Get  Op = "get"
	Stat Op = "stat"
	List Op = "list"
)

// A Call is one request. Its Key is the folder if Op is List.
type Call struct {
	Op             Op
	Key            string
	Offset, Length int64
	// Bytes is how many bytes a finished Get returned.
	Bytes int
	// Round is one more than the highest Round among the calls that had
	// finished when this one began.
	Round int
}

// A Match chooses calls. A nil Match chooses all.
type Match func(Call) bool

// Key matches the calls for one key.
func Key(key string) Match { return func(c Call) bool { return c.Key == key } }

// Prefix matches the calls for keys that start with prefix.
func Prefix(prefix string) Match {
	return func(c Call) bool { return strings.HasPrefix(c.Key, prefix) }
}

// Op narrows m to one method.
func (m Match) Op(op Op) Match { return func(c Call) bool { return c.Op == op && m.matches(c) } }

// First narrows m to the first n calls that it matches.
func (m Match) First(n int) Match {
	return m.counted(func(seen int) bool { return seen <= n })
}

// After narrows m to the calls after the first n that it matches.
func (m Match) After(n int) Match {
	return m.counted(func(seen int) bool { return seen > n })
}

// counted needs no lock of its own, as a Store matches under its lock.
func (m Match) counted(keep func(seen int) bool) Match {
	seen := 0
	return func(c Call) bool {
		if !m.matches(c) {
			return false
		}
		seen++
		return keep(seen)
	}
}

func (m Match) matches(c Call) bool { return m == nil || m(c) }

type rule struct {
	match  Match
	before func(context.Context, Call) error
	alter  func(*zarr.Object)
}

// A Store is a zarr.Store, Statter, Lister and Local; see [Store.Without].
// All its methods are safe for concurrent use.
type Store struct {
	inner zarr.Store

	mu                   sync.Mutex
	rules                []rule
	latency              time.Duration
	calls                []*Call
	active, peak, rounds int
}

// New wraps inner.
func New(inner zarr.Store) *Store { return &Store{inner: inner} }

// SetLatency delays every request by d. A store with latency is not local.
func (s *Store) SetLatency(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = d
}

// Fail makes the matching calls return err.
func (s *Store) Fail(m Match, err error) {
	s.Before(m, func(context.Context, Call) error { return err })
}

// Before runs f ahead of each matching call, which fails if f does. It may
// block, or change the inner store.
func (s *Store) Before(m Match, f func(context.Context, Call) error) {
	s.add(rule{match: m, before: f})
}

// Alter lets f change a copy of the answer to each matching Get.
func (s *Store) Alter(m Match, f func(*zarr.Object)) { s.add(rule{match: m.Op(Get), alter: f}) }

func (s *Store) add(r rule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(s.rules, r)
}

// Heal undoes Fail, Before and Alter.
func (s *Store) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = nil
}

// Reset forgets the calls so far, with their peak and rounds.
func (s *Store) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.peak, s.rounds = nil, s.active, 0
}

// Calls returns the matching calls in the order in which they began.
func (s *Store) Calls(m Match) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []Call
	for _, c := range s.calls {
		if m.matches(*c) {
			calls = append(calls, *c)
		}
	}
	return calls
}

// Count returns the number of matching calls.
func (s *Store) Count(m Match) int { return len(s.Calls(m)) }

// Bytes returns how many bytes the matching calls returned.
func (s *Store) Bytes(m Match) (n int) {
	for _, c := range s.Calls(m) {
		n += c.Bytes
	}
	return n
}

// Peak returns the most calls that were under way at once.
func (s *Store) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

// Rounds returns the length of the longest chain of calls, each begun after
// the one before had finished. With latency, that counts round trips.
func (s *Store) Rounds() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rounds
}

// IsLocal implements zarr.Local.
func (s *Store) IsLocal() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latency == 0 && zarr.IsLocal(s.inner)
}

// do logs a call and applies the rules around it. Run returns Call.Bytes.
func (s *Store) do(ctx context.Context, c Call, run func([]rule) (int, error)) (err error) {
	s.mu.Lock()
	c.Round = s.rounds + 1
	s.calls = append(s.calls, &c)
	s.active++
	s.peak = max(s.peak, s.active)
	rules := slices.DeleteFunc(slices.Clone(s.rules), func(r rule) bool { return !r.match.matches(c) })
	latency := s.latency
	s.mu.Unlock()

	n := 0
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.Bytes = n
		s.active--
		s.rounds = max(s.rounds, c.Round)
	}()
	if latency > 0 {
		select {
		case <-time.After(latency):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for _, r := range rules {
		if r.before != nil {
			if err := r.before(ctx, c); err != nil {
				return err
			}
		}
	}
	n, err = run(rules)
	return err
}

// Get implements zarr.Store.
func (s *Store) Get(ctx context.Context, key string, req zarr.Request) (obj zarr.Object, err error) {
	err = s.do(ctx, Call{Op: Get, Key: key, Offset: req.Offset, Length: req.Length}, func(rules []rule) (int, error) {
		if obj, err = s.inner.Get(ctx, key, req); err != nil {
			return 0, err
		}
		for _, r := range rules {
			if r.alter != nil {
				obj.Data = bytes.Clone(obj.Data)
				r.alter(&obj)
			}
		}
		return len(obj.Data), nil
	})
	return obj, err
}

// Stat implements zarr.Statter, with a Get if the inner store does not.
func (s *Store) Stat(ctx context.Context, key string) (info zarr.Info, err error) {
	err = s.do(ctx, Call{Op: Stat, Key: key}, func([]rule) (int, error) {
		if statter, ok := s.inner.(zarr.Statter); ok {
			info, err = statter.Stat(ctx, key)
			return 0, err
		}
		obj, err := s.inner.Get(ctx, key, zarr.Request{Length: 1})
		info = obj.Info
		return 0, err
	})
	return info, err
}

// List implements zarr.Lister. It fails with errors.ErrUnsupported if the inner store does not.
func (s *Store) List(ctx context.Context, dir string, recursive bool, visit func(zarr.Entry) error) error {
	return s.do(ctx, Call{Op: List, Key: dir}, func([]rule) (int, error) {
		if lister, ok := s.inner.(zarr.Lister); ok {
			return 0, lister.List(ctx, dir, recursive, visit)
		}
		return 0, errors.ErrUnsupported
	})
}
