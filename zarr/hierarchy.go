package zarr

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/pool"
)

// A hierarchy is what the nodes of one [Open] share. All their requests go
// through it, to be limited and counted, and for a panic in the store to become an error.
type hierarchy struct {
	config
	store   Store
	local   bool
	slots   chan struct{}
	indexes *indexCache
	// largeShard is held while a large shard is in memory as a whole.
	largeShard chan struct{}

	// resolver is the store, if its values are references. Opposite is then the same hierarchy with local negated.
	resolver Resolver
	opposite *hierarchy
}

func newHierarchy(store Store, opts []Option) *hierarchy {
	c := newConfig(opts)
	h := &hierarchy{config: c, store: store, local: IsLocal(store), indexes: new(indexCache)}
	h.slots, h.largeShard = make(chan struct{}, c.requests), make(chan struct{}, 1)
	if h.resolver, _ = store.(Resolver); h.resolver != nil {
		opposite := *h
		h.opposite, opposite.opposite, opposite.local = &opposite, h, !h.local
	}
	return h
}

func (h *hierarchy) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case h.slots <- struct{}{}: // the usual case, and cheaper than waiting for two channels
		return nil
	default:
	}
	select {
	case h.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *hierarchy) release() { <-h.slots }

func (h *hierarchy) get(ctx context.Context, key string, req Request) (Object, error) {
	if h.resolver == nil {
		return h.request(ctx, req, func() (Object, error) { return h.store.Get(ctx, key, req) })
	}
	ref, err := h.resolve(ctx, key)
	switch {
	case err != nil:
		return Object{}, err
	case ref.Store == nil:
		return ref.Get(ctx, req)
	}
	return h.request(ctx, req, func() (Object, error) { return ref.Get(ctx, req) })
}

// resolve takes no slot and counts no request, as it seldom makes one.
func (h *hierarchy) resolve(ctx context.Context, key string) (ref Reference, err error) {
	defer guard.Recover(&err)
	if ref, err = h.resolver.Resolve(ctx, key); err != nil {
		return Reference{}, err
	}
	return ref, ref.check()
}

// request has send make the request req.
func (h *hierarchy) request(ctx context.Context, req Request, send func() (Object, error)) (obj Object, err error) {
	if err := h.acquire(ctx); err != nil {
		return Object{}, err
	}
	defer h.release()
	defer guard.Recover(&err)
	obj, err = send()
	meter.Request(ctx, len(obj.Data))
	if err == nil && req.Limit > 0 && int64(len(obj.Data)) > req.Limit {
		return Object{}, fmt.Errorf("%w of %d bytes", ErrTooLarge, req.Limit)
	}
	return obj, err
}

// A lender is a Request.Alloc on the pool. It is itself pooled, to save a closure for each request.
type lender struct {
	lent  []byte
	alloc func(int) []byte
}

var lenders = sync.Pool{New: func() any {
	l := new(lender)
	l.alloc = func(n int) []byte {
		l.lent = pool.Get(n) // an earlier one is left to the collector
		return l.lent
	}
	return l
}}

func (h *hierarchy) getPooled(ctx context.Context, key string, req Request) (obj Object, owned []byte, err error) {
	return pooled(req, func(req Request) (Object, error) { return h.get(ctx, key, req) })
}

// pooled has get read into the pool. It also returns a buffer, or nil, to give to pool.Put when the data is done with.
func pooled(req Request, get func(Request) (Object, error)) (obj Object, owned []byte, err error) {
	l, _ := lenders.Get().(*lender)
	req.Alloc = l.alloc
	obj, err = get(req)
	owned, l.lent = l.lent, nil
	lenders.Put(l)
	if err != nil {
		pool.Put(owned)
		return Object{}, nil, err
	}
	return obj, owned, nil
}

func (h *hierarchy) stat(ctx context.Context, key string) (_ Info, err error) {
	statter, ok := h.store.(Statter)
	if !ok {
		obj, err := h.get(ctx, key, Request{Length: 1})
		return obj.Info, err
	}
	if err := h.acquire(ctx); err != nil {
		return Info{}, err
	}
	defer h.release()
	defer guard.Recover(&err)
	meter.Request(ctx, 0)
	return statter.Stat(ctx, key)
}

// list fails with ErrCannotList if the store has no listing or denies it.
func (h *hierarchy) list(ctx context.Context, dir string, recursive bool, visit func(Entry)) error {
	return h.listUntil(ctx, dir, recursive, func(e Entry) error {
		visit(e)
		return nil
	})
}

// listUntil is list, but stops at visit's first error and returns it.
func (h *hierarchy) listUntil(ctx context.Context, dir string, recursive bool, visit func(Entry) error) (err error) {
	lister, ok := h.store.(Lister)
	if !ok {
		return ErrCannotList
	}
	if err := h.acquire(ctx); err != nil {
		return err
	}
	defer h.release()
	defer guard.Recover(&err)
	if h.resolver == nil { // which has its listings at hand
		meter.Request(ctx, 0)
	}
	err = lister.List(ctx, dir, recursive, visit)
	if errors.Is(err, ErrForbidden) || errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%w (%w)", ErrCannotList, err)
	}
	return err
}

// isAbsent reports whether an error from a request for a chunk means that there is none.
func (h *hierarchy) isAbsent(err error) bool {
	return err != nil && (errors.Is(err, ErrNotFound) || h.forbiddenIsAbsent && errors.Is(err, ErrForbidden))
}

// each runs n jobs that wait on the store: together if it is remote, in turn if it is local.
func (h *hierarchy) each(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	if h.local {
		return inParallel(ctx, n, 1, job)
	}
	return inParallel(ctx, n, h.requests, job)
}

// eachOfMany is each, but spreads a long list of local jobs over the processors.
func (h *hierarchy) eachOfMany(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	if h.local {
		return inParallel(ctx, n, processorsFor(n), job)
	}
	return h.each(ctx, n, job)
}

// processorsFor returns how many goroutines pay for n jobs of some microseconds.
func processorsFor(n int) int { return min(runtime.GOMAXPROCS(0), n/64) }

// inParallel runs jobs 0 to n-1, stops at the first error, and returns when none is running.
func inParallel(ctx context.Context, n, workers int, job func(ctx context.Context, i int) error) error {
	if min(n, workers) <= 1 {
		for i := range n {
			if err := job(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	var next atomic.Int64
	group, shared := guard.WithContext(ctx)
	for range min(n, workers) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := job(shared, i); err != nil {
					return err
				}
				if err := shared.Err(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
