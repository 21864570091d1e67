package reader

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A part's stamp is the fingerprint of its stored chunk or shard, plus absentBit if the chunk is absent.
const (
	noStamp   = 0 // the fingerprint without a validator, which is never current
	absentBit = 1
)

func fingerprintOf(part *pageindex.Part) uint64 { return part.Stamp &^ absentBit }

// fingerprint returns the fingerprint of a stored chunk or shard.
func fingerprint(info zarr.Info) uint64 {
	if info.Version == "" {
		return noStamp
	}
	var room [128]byte
	sum := sha256.Sum256(append(room[:0], info.Version...))
	return max(binary.BigEndian.Uint64(sum[:])&^absentBit, 2)
}

// A stampChecker finds out, during one scan, whether chunks are as they were indexed.
type stampChecker struct {
	x     *columnIndex
	trust bool
	// listing, if not nil, gives every version at once.
	listing func(context.Context) (func(index []int64) zarr.Info, error)

	mu     sync.Mutex
	stamps map[int64]uint64 // by stored object; at most one for each part of the index
	warned atomic.Bool
}

// newStampChecker returns a checker for a scan that touches about so many stored objects.
func newStampChecker(ds *Dataset, x *columnIndex, objects int64, trust bool) *stampChecker {
	c := &stampChecker{x: x, trust: trust, stamps: map[int64]uint64{}}
	// A page of a listing holds a thousand keys, but pages come one after another, and single requests many at once.
	const keysPerRequest, fewRequests = 16, 8
	if all := region.Mul(x.col.grid.Blocks(x.col.grid.Shard)...); !ds.local && objects > max(all/keysPerRequest, fewRequests) {
		var once sync.Once
		var find func([]int64) zarr.Info
		var err error
		c.listing = func(ctx context.Context) (func([]int64) zarr.Info, error) {
			once.Do(func() { find, err = x.col.array.StatAll(ctx) })
			return find, err
		}
	}
	return c
}

func (c *stampChecker) object(index []int64) int64 { return c.x.col.number(index, c.x.col.grid.Shard) }

// check sets to nil each of parts whose chunk, at the same place in indexes, has changed.
func (c *stampChecker) check(w *worker, indexes [][]int64, parts []*pageindex.Part) error {
	if c.trust {
		return nil
	}
	var unknown [][]int64
	c.mu.Lock()
	for i, index := range indexes {
		if parts[i] == nil || fingerprintOf(parts[i]) == noStamp {
			continue
		}
		if _, known := c.stamps[c.object(index)]; !known && (unknown == nil || c.object(unknown[len(unknown)-1]) != c.object(index)) {
			unknown = append(unknown, index)
		}
	}
	c.mu.Unlock()
	var infos []zarr.Info
	if unknown != nil {
		if err := w.wait(func() (err error) {
			infos, err = c.stat(w.ctx, unknown)
			return err
		}); err != nil {
			return err
		}
	}
	stamps := make([]uint64, len(infos))
	for i, info := range infos {
		stamps[i] = fingerprint(info)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, stamp := range stamps {
		c.stamps[c.object(unknown[i])] = stamp
	}
	for i, index := range indexes {
		if parts[i] != nil && (fingerprintOf(parts[i]) == noStamp || fingerprintOf(parts[i]) != c.stamps[c.object(index)]) {
			parts[i] = nil
			c.warn(w.scan)
		}
	}
	return nil
}

func (c *stampChecker) stat(ctx context.Context, indexes [][]int64) ([]zarr.Info, error) {
	if c.listing != nil {
		// A listing only saves requests, so a query does not fail with it.
		if find, err := c.listing(ctx); err == nil {
			infos := make([]zarr.Info, len(indexes))
			for i, index := range indexes {
				infos[i] = find(index)
			}
			return infos, nil
		}
	}
	return c.x.col.array.Stat(ctx, indexes)
}

// agrees reports whether a cached chunk is the version that the index describes, and that
// the scan has seen. If not, mixing the two could return rows that fail the filter. c may be nil.
func (c *stampChecker) agrees(index []int64, cached zarr.Info) bool {
	if c == nil {
		return true
	}
	c.mu.Lock()
	seen, known := c.stamps[c.object(index)]
	c.mu.Unlock()
	part, ok := c.x.part(index)
	return ok && fingerprintOf(&part) == fingerprint(cached) && (!known || seen == fingerprint(cached))
}

// notice warns if a chunk that had to be read anyway is not as it was indexed.
func (c *stampChecker) notice(s *scan, index []int64, info zarr.Info) {
	if c.trust || c.warned.Load() {
		return
	}
	if part, ok := c.x.part(index); !ok || fingerprintOf(&part) != fingerprint(info) {
		c.warn(s)
	}
}

func (c *stampChecker) warn(s *scan) {
	if !c.warned.Swap(true) {
		s.found.add(WarnIndexStale, "the index of %q is out of date, so chunks that are new, changed or without a version are scanned; "+
			"\"zarrq index update\" (UpdateIndex) renews it", c.x.col.name)
	}
}

// currentParts returns the part of each of an array's chunks, or nil where the
// index does not describe the chunk as it is now, or where needed says that it is of no use.
// The parts are pushed on w.parts.
func (w *worker) currentParts(col *column, indexes [][]int64, needed func(pageindex.Part) bool) ([]*pageindex.Part, error) {
	c := w.columns[col].checker
	w.parts = slices.Grow(w.parts, len(indexes))[:len(w.parts)+len(indexes)]
	found, parts := w.parts[len(w.parts)-len(indexes):], make([]*pageindex.Part, len(indexes))
	for i, index := range indexes {
		var ok bool
		if found[i], ok = c.x.part(index); !ok {
			c.warn(w.scan)
		} else if found[i].Stamp&absentBit != 0 && col.array.RequiresChunks() {
			continue // to be read, which fails
		} else if needed == nil || needed(found[i]) {
			parts[i] = &found[i]
		}
	}
	return parts, c.check(w, indexes, parts)
}
