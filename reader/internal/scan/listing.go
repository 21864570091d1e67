package scan

import (
	"context"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

const (
	// KeysPerRequest is how many keys of a listing take as long as one request for a key.
	// A page holds a thousand, but pages come one after another, and single requests many at once.
	KeysPerRequest = 16
	// localKeysPerRequest is the same for a folder, where it takes several system calls to show that a key is absent.
	localKeysPerRequest = 4
	// fewAbsent is about as many requests as go out in one round.
	fewAbsent = 64
	// listedKeyBytes is the memory of a key in a listing.
	listedKeyBytes = 192
)

// A lister fetches the chunks of an array, and lists the array once most of them turn
// out to be absent. From then on an absent chunk takes no request. It counts stored objects: chunks, or shards.
type lister struct {
	col *catalog.Column
	// It lists after it has met enough absent objects, unless it has asked for more than latest by then.
	enough, latest int64
	asked, absent  atomic.Int64
	tried          atomic.Bool
	listing        atomic.Pointer[listing]
}

type listing struct {
	find   func(index []int64) zarr.Info
	absent *cachedChunk // stands for every absent chunk
}

// newLister returns nil if a listing could not pay, or might not fit in memory.
func (s *Scan) newLister(a *plan.Array) *lister {
	all, keysPerRequest := a.Column.Grid.Shards.Len(), int64(KeysPerRequest)
	if a.Column.Local {
		keysPerRequest = localKeysPerRequest
	}
	if all < 2*fewAbsent {
		return nil
	}
	objects, _ := s.Plan.Touched(a, a.Column.Grid.Shards)
	// The array may be full beyond what has been seen, so both bounds grow with it.
	l := &lister{col: a.Column, enough: max(all/(4*KeysPerRequest), fewAbsent), latest: objects - max(all/keysPerRequest, fewAbsent)}
	if l.latest < l.enough || region.Mul(all, listedKeyBytes) > int64(s.Budget.Limit())/2 {
		return nil
	}
	return l
}

// fetch is [catalog.Column.Fetch].
func (l *lister) fetch(ctx context.Context, reqs []zarr.ChunkRequest) ([]catalog.Chunk, error) {
	known := l.listing.Load()
	if known == nil {
		chunks, err := l.col.Fetch(ctx, reqs)
		if err == nil {
			l.notice(ctx, reqs, chunks)
		}
		return chunks, err
	}
	chunks := make([]catalog.Chunk, len(reqs))
	var stored []zarr.ChunkRequest
	var places []int
	for i, req := range reqs {
		if chunks[i] = known.absent; known.find(req.Index).Version != zarr.AbsentVersion {
			stored, places = append(stored, req), append(places, i)
		}
	}
	if stored == nil {
		return chunks, nil
	}
	fetched, err := l.col.Fetch(ctx, stored)
	if err != nil {
		return nil, err
	}
	for i, c := range fetched {
		chunks[places[i]] = c
	}
	return chunks, nil
}

// notice counts what was fetched, and lists the array if the time has come. Other tasks go on meanwhile.
func (l *lister) notice(ctx context.Context, reqs []zarr.ChunkRequest, chunks []catalog.Chunk) {
	var example catalog.Chunk
	last := int64(-1)
	for i, c := range chunks {
		if object := l.col.Grid.ShardNumber(reqs[i].Index); object != last {
			last = object
			if l.asked.Add(1); c.Info().Version == zarr.AbsentVersion {
				l.absent.Add(1)
				example = c
			}
		}
	}
	asked, absent := l.asked.Load(), l.absent.Load()
	if example == nil || absent < l.enough || 2*absent < asked || asked > l.latest || l.tried.Swap(true) {
		return
	}
	// A listing only saves requests, so a scan does not fail with it.
	stand := &cachedChunk{values: vec.New(vec.Heap, l.col.Decoder.Stored, 1), info: example.Info(), absent: true}
	if example.ReadInto(&stand.values, 0, firstCell) == nil {
		if find, err := l.col.StatAll(ctx); err == nil {
			l.listing.Store(&listing{find, stand})
		}
	}
}
