package zarr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// A member is a requested chunk of a shard.
type member struct {
	*Chunk
	ChunkRequest
	// place is where it lies in the object or, on the way down, where its nested shard does.
	place span
}

// A shardRead is one attempt to fetch chunks from one version of a shard.
type shardRead struct {
	object
	fresh bool // cached indexes are not to be used
	// lastResort reads the shard in one request, which no change and no replica can split.
	lastResort bool
	// used lists the indexes that were followed, if the store has no versions.
	used []usedIndex
}

type usedIndex struct {
	shard *codec.Shard
	place span
	index codec.Index
}

// fetchShard fetches chunks that share a stored object.
func (a *Array) fetchShard(ctx context.Context, members []member) error {
	const attempts = 4
	key := a.key(members[0].Index, a.keys.separator)
	var size int64 // as the last attempt saw it
	for attempt := 1; ; attempt++ {
		r := &shardRead{object: object{a: a, key: key}, fresh: attempt > 1, lastResort: attempt == attempts}
		err := r.runWithinBudget(ctx, members, size)
		size = r.info.Size
		absent := a.h.isAbsent(err)
		if absent {
			r.info, err = Info{Version: AbsentVersion}, nil
		}
		for _, m := range members {
			m.key, m.info, m.absent = key, r.info, absent || m.place.length == 0
			if err != nil {
				m.drop()
			}
		}
		if err == nil {
			return nil
		}
		if !errors.Is(err, errChanged) || attempt == attempts {
			return a.failAt(key, err)
		}
	}
}

// runWithinBudget is run, but holds only one large shard in memory at a time: callers budget for chunks.
func (r *shardRead) runWithinBudget(ctx context.Context, members []member, size int64) error {
	if h := r.a.h; r.lastResort && (size < 0 || size > h.costs().rangeBytes) {
		select {
		case h.largeShard <- struct{}{}:
			defer func() { <-h.largeShard }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer r.whole.release()
	return r.run(ctx, members)
}

func (r *shardRead) run(ctx context.Context, members []member) error {
	if r.lastResort || r.paysWhole(members) {
		limit := min(int64(r.a.outer.Stored.Max), 2*r.a.h.costs().rangeBytes)
		if r.lastResort {
			limit = r.a.h.limits.ChunkBytes
		}
		obj, owned, err := r.a.h.getPooled(ctx, r.key, Request{Limit: limit})
		switch {
		case err == nil:
			r.info, r.pinned, r.confirmed, r.inMemory = obj.Info, true, true, true
			r.whole = part{data: obj.Data, owned: owned}
		case !errors.Is(err, ErrTooLarge): // a shard may hold any number of unused bytes
			return err
		case r.lastResort:
			return fmt.Errorf("%w, and Limits.ChunkBytes forbids reading it in one request: %w", errChanged, err)
		}
	}
	if err := r.locate(ctx, r.a.outer.Shard, span{0, -1}, members); err != nil {
		return err
	}
	slices.SortFunc(members, func(x, y member) int { return cmp.Compare(x.place.offset, y.place.offset) })
	batches := batches(members, r.a.h.costs(), func(m member) bool {
		return !r.inMemory && r.info.Version != "" && r.a.paysInParts(m.Cells, m.place.length)
	})
	if err := r.each(ctx, len(batches), func(ctx context.Context, i int) error { return r.fetchBatch(ctx, batches[i]) }); err != nil {
		return r.unlessChanged(ctx, err)
	}
	switch {
	case r.inMemory:
		return nil
	case r.info.Version == "" && (len(batches) > 0 || len(r.used) > 1 || !r.confirmed):
		return r.compareIndexes(ctx)
	case !r.confirmed:
		// Only a cached index says that the chunks are absent.
		info, err := r.a.h.stat(ctx, r.key)
		return r.pin(info, err, true)
	}
	return nil
}

func (r *shardRead) each(ctx context.Context, n int, job func(context.Context, int) error) error {
	if r.inMemory {
		return inParallel(ctx, n, 1, job)
	}
	return r.a.h.each(ctx, n, job)
}

// paysWhole reports whether all of a small shard is wanted, which saves the request for its index.
func (r *shardRead) paysWhole(members []member) bool {
	a := r.a
	chunks := int64(1)
	for axis, at := range members[0].Index {
		_, within := a.objectOf(axis, at)
		chunks *= min(int64(a.outer.Shape[axis]/a.inner.Shape[axis]), a.chunksAlong(axis)-(at-within))
	}
	return int64(len(members)) >= chunks && chunks*int64(a.inner.Cells*max(a.inner.Type.Size, 1)) <= a.h.costs().rangeBytes &&
		!slices.ContainsFunc(members, func(m member) bool { return a.paysInParts(m.Cells, -1) })
}

// locate sets the places of chunks of the shard that lies at place. Absent ones get a length of 0.
func (r *shardRead) locate(ctx context.Context, s *codec.Shard, place span, members []member) error {
	index, err := r.index(ctx, s, place)
	if err != nil {
		return err
	}
	if r.info.Version == "" && !r.inMemory {
		r.mu.Lock()
		r.used = append(r.used, usedIndex{s, place, index})
		r.mu.Unlock()
	}
	slotOf := func(m member) (slot int64) {
		for axis, at := range m.Index {
			per := int64(s.Inner.Shape[axis] / r.a.inner.Shape[axis])
			_, within := r.a.objectOf(axis, at)
			slot += within / per % int64(s.Counts[axis]) * int64(s.Strides[axis])
		}
		return slot
	}
	for i, m := range members {
		offset, length := index.Entry(int(slotOf(m)))
		members[i].place = span{place.offset + offset, length}
	}
	if s.Inner.Shard == nil {
		return nil
	}
	groups := groupBy(members, slotOf)
	return r.each(ctx, len(groups), func(ctx context.Context, i int) error {
		if place := groups[i][0].place; place.length > 0 {
			return r.locate(ctx, s.Inner.Shard, place, groups[i])
		}
		return nil
	})
}

// index returns the index of the shard at a place, from the cache if it can.
func (r *shardRead) index(ctx context.Context, s *codec.Shard, place span) (codec.Index, error) {
	if r.inMemory {
		return r.readIndex(ctx, s, place)
	}
	key := indexKey{s, r.key, place}
	entry, mine, err := r.a.h.indexes.claim(ctx, key, r.fresh)
	if err != nil {
		return nil, err
	}
	if !mine {
		if entry.index != nil && r.pin(entry.info, nil, false) == nil {
			return entry.index, nil
		}
		// What another caller met, be it absence, failure or another version, may be over.
		if entry, _, err = r.a.h.indexes.claim(ctx, key, true); err != nil {
			return nil, err
		}
	}
	defer r.a.h.indexes.publish(entry)
	if entry.index, err = r.readIndex(ctx, s, place); err != nil {
		return nil, err
	}
	entry.info = r.info
	return entry.index, nil
}

func (r *shardRead) readIndex(ctx context.Context, s *codec.Shard, place span) (codec.Index, error) {
	at, size := span{place.offset, int64(s.IndexSize())}, place.length
	switch {
	case size >= 0 && size < at.length:
		return s.ParseIndex(nil, size)
	case s.IndexFirst:
	case size >= 0:
		at.offset = place.end() - at.length
	default:
		at.offset = -at.length
	}
	stored, err := r.get(ctx, at)
	if err != nil {
		return nil, err
	}
	defer stored.release()
	if size < 0 && r.inMemory {
		size = int64(len(r.whole.data))
	} else if size < 0 {
		size = r.info.Size
	}
	return s.ParseIndex(stored.data, size)
}

// compareIndexes stands in for versions: the indexes must be the same after the data as before it.
func (r *shardRead) compareIndexes(ctx context.Context) error {
	return r.each(ctx, len(r.used), func(ctx context.Context, i int) error {
		index, err := r.readIndex(ctx, r.used[i].shard, r.used[i].place)
		if err == nil && !slices.Equal(index, r.used[i].index) {
			return errChanged
		}
		return err
	})
}

// unlessChanged returns err, unless the bytes that caused it came from another version than the index.
func (r *shardRead) unlessChanged(ctx context.Context, err error) error {
	if errors.Is(r.compareIndexes(ctx), errChanged) {
		return errChanged
	}
	return err
}
