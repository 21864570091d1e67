package index

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/scan"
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

// A checker finds out, during one scan, whether chunks are as they were indexed. It is a scan.ColumnIndex.
type checker struct {
	x        *columnIndex
	trust    bool
	warnings *diag.Warnings
	// listing, if not nil, gives every version at once.
	listing func(context.Context) (func(index []int64) zarr.Info, error)

	mu     sync.Mutex
	stamps map[int64]uint64 // by stored object; at most one for each part of the index
	warned atomic.Bool
	broken atomic.Bool // a bitmap could not be read
}

// checkers has that of each indexed array of a scan.
type checkers map[*catalog.Column]*checker

// newChecker returns a checker for a scan that touches about so many stored objects.
func newChecker(x *columnIndex, objects int64, trust bool, warnings *diag.Warnings) *checker {
	c := &checker{x: x, trust: trust, warnings: warnings, stamps: map[int64]uint64{}}
	if x.paysToList(objects) {
		var once sync.Once
		var find func([]int64) zarr.Info
		var err error
		c.listing = func(ctx context.Context) (func([]int64) zarr.Info, error) {
			once.Do(func() { find, err = x.col.StatAll(ctx) })
			return find, err
		}
	}
	return c
}

// paysToList reports whether a listing is the quicker way to the versions of so many stored objects.
func (x *columnIndex) paysToList(objects int64) bool {
	const fewRequests, fewFiles = 8, 128
	all := x.col.Grid.Shards.Len()
	if !x.col.Local {
		return objects > max(all/scan.KeysPerRequest, fewRequests)
	}
	if objects <= max(all/2, fewFiles) {
		return false
	}
	// A listing looks at each file too, on one core, so it gains only on those that are absent.
	var lead int
	x.pages.Parts(func(part pageindex.Part) bool {
		lead += 2*int(part.Stamp&absentBit) - 1
		return true
	})
	return lead > 0
}

func (c *checker) object(index []int64) int64 { return c.x.col.Grid.ShardNumber(index) }

// check sets to nil each of parts whose chunk, at the same place in indexes, has changed.
func (c *checker) check(t *scan.Task, indexes [][]int64, parts []*pageindex.Part) error {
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
		if err := t.Wait(func() (err error) {
			infos, err = c.stat(t.Scan.Context(), unknown)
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
			c.warn()
		}
	}
	return nil
}

func (c *checker) stat(ctx context.Context, indexes [][]int64) ([]zarr.Info, error) {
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
	return c.x.col.Stat(ctx, indexes)
}

// Agrees keeps a cached chunk from being mixed with another version's index, which could return rows that fail the filter.
func (c *checker) Agrees(index []int64, cached zarr.Info) bool {
	c.mu.Lock()
	seen, known := c.stamps[c.object(index)]
	c.mu.Unlock()
	part, ok := c.x.part(index)
	return ok && fingerprintOf(&part) == fingerprint(cached) && (!known || seen == fingerprint(cached))
}

// Notice warns if a chunk that had to be read anyway is not as it was indexed.
func (c *checker) Notice(index []int64, info zarr.Info) {
	if c.trust || c.warned.Load() {
		return
	}
	if part, ok := c.x.part(index); !ok || fingerprintOf(&part) != fingerprint(info) {
		c.warn()
	}
}

func (c *checker) warn() {
	if !c.warned.Swap(true) {
		c.warnings.Addf(diag.IndexStale, "the index of %q is out of date, so chunks that are new, changed or without a version are scanned; "+
			"Dataset.UpdateIndex renews it", c.x.col.Name)
	}
}

// currentParts returns the part of each of an array's chunks, or nil where the
// index does not describe the chunk as it is now, or where needed says that it is of no use.
func (c *checker) currentParts(t *scan.Task, indexes [][]int64, needed func(pageindex.Part) bool) ([]*pageindex.Part, error) {
	found, parts := make([]pageindex.Part, len(indexes)), make([]*pageindex.Part, len(indexes))
	for i, index := range indexes {
		var ok bool
		if found[i], ok = c.x.part(index); !ok {
			c.warn()
		} else if found[i].Stamp&absentBit != 0 && c.x.col.Array.RequiresChunks() {
			continue // to be read, which fails
		} else if needed == nil || needed(found[i]) {
			parts[i] = &found[i]
		}
	}
	if err := c.check(t, indexes, parts); err != nil {
		return parts, err
	}
	watch := t.Scan.Watch(c.x.col)
	for i, part := range parts {
		if part == nil {
			continue
		}
		if watch.Chunk(indexes[i], part.Stamp&absentBit != 0); watch.WantsValues() {
			watch.Bounds(c.x.summary(*part))
		}
	}
	return parts, nil
}

func (c *checker) Current(t *scan.Task, indexes [][]int64) ([]bool, error) {
	parts, err := c.currentParts(t, indexes, nil)
	current := make([]bool, len(parts))
	for i, part := range parts {
		current[i] = part != nil
	}
	return current, err
}

func (c *checker) Summary(index []int64) (scan.Summary, bool) {
	part, ok := c.x.part(index)
	if !ok {
		return scan.Summary{}, false
	}
	return c.x.summary(part), true
}
