package reader

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/zarrq/zarrq/internal/lru"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/settle"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// A chunkCache keeps decoded cells of chunks between a dataset's queries.
type chunkCache struct {
	capacity int64
	local    bool
	maxAge   time.Duration
	entries  *lru.Cache[chunkKey, *cachedChunk]
}

type chunkKey struct {
	col    *column
	number int64
}

func newChunkCache(capacity int64, local bool, maxAge time.Duration) *chunkCache {
	c := &chunkCache{capacity: capacity, local: local, entries: lru.New[chunkKey, *cachedChunk](capacity)}
	if !local {
		c.maxAge = maxAge
	}
	return c
}

func (c *chunkCache) clear() { c.entries.Clear() }

// caching is how one scan uses the cache for one array.
type caching uint8

const (
	bypass    caching = iota
	lookOnly          // the scan would flush the cache, or is likely to be the only one
	keepCells         // keep what the scan needs of each chunk
	keepWhole         // keep all of each chunk, since fetching it is what costs
)

// admit decides how a scan uses the cache. Keeping costs a copy into fresh memory,
// which only shows beside a local store: there, a large first scan keeps nothing.
func (c *chunkCache) admit(p *Plan, sources []*source) []caching {
	cachings := make([]caching, len(sources))
	if c.capacity == 0 {
		return cachings
	}
	const entryBytes, smallChunk = 512, 4 << 20
	var cellBytes, wholeBytes int64
	for _, src := range sources {
		chunks, cells := p.touched(src, src.grid.Chunk)
		if src.grid.Cells > maxTaskCells { // it may be split, and is then fetched whole
			cells = max(cells, min(region.Mul(cells, maxTaskCells/minTaskCells), region.Mul(chunks, int64(src.grid.Cells))))
		}
		cellBytes = region.Add(cellBytes, region.Add(region.Mul(cells, src.cellBytes()), region.Mul(chunks, entryBytes)))
		wholeBytes = region.Add(wholeBytes, region.Mul(chunks, src.chunkBytes()+entryBytes))
	}
	for i, src := range sources {
		switch again := src.queried.Swap(true); {
		case !c.local && wholeBytes <= c.capacity && src.chunkBytes() <= smallChunk:
			cachings[i] = keepWhole
		case cellBytes <= c.capacity && (!c.local || again || cellBytes <= c.capacity/64):
			cachings[i] = keepCells
		case again:
			cachings[i] = lookOnly
		}
	}
	return cachings
}

// fetch gets chunks of an array from the cache or the store. The caller releases them.
func (s *scan) fetch(col *column, reqs []zarr.ChunkRequest) ([]chunk, error) {
	c, cache := s.columns[col], s.ds.chunks
	chunks := make([]chunk, len(reqs))
	missing := reqs
	if c.caching != bypass {
		if err := cache.look(s, col, reqs, chunks); err != nil {
			return nil, err
		}
		missing = nil
		for i, req := range reqs {
			if c.caching == keepWhole {
				req.Cells = nil
			}
			if chunks[i] == nil {
				missing = append(missing, req)
			}
		}
	}
	if len(missing) == 0 {
		return chunks, nil
	}
	asked := time.Now()
	fetched, err := col.array.Fetch(s.ctx, missing)
	if err != nil {
		return nil, err
	}
	meter.Chunks(s.ctx, len(fetched))
	for i := range chunks {
		if chunks[i] != nil {
			continue
		}
		if chunks[i] = fetched[0]; c.checker != nil {
			c.checker.notice(s, missing[0].Index, fetched[0].Info())
		}
		if c.caching >= keepCells {
			chunks[i] = cache.keep(col, missing[0], fetched[0], asked)
		}
		fetched, missing = fetched[1:], missing[1:]
	}
	return chunks, nil
}

// look sets the chunks for which the cache has every cell that is asked for, and still current.
func (c *chunkCache) look(s *scan, col *column, reqs []zarr.ChunkRequest, chunks []chunk) error {
	var doubted []int
	var indexes [][]int64
	for i, req := range reqs {
		entry, ok := c.entries.Get(chunkKey{col, col.number(req.Index, col.grid.Chunk)})
		if ok {
			_, ok = runs.Locate(nil, entry.cells, cellsOf(col, req))
		}
		switch {
		case !ok:
		case time.Since(*entry.checked.Load()) < c.maxAge && s.columns[col].checker.agrees(req.Index, entry.info):
			chunks[i] = entry
		case entry.settled:
			chunks[i], doubted, indexes = entry, append(doubted, i), append(indexes, req.Index)
		}
	}
	if doubted == nil {
		return nil
	}
	now := time.Now()
	infos, err := col.array.Stat(s.ctx, indexes)
	for i, info := range infos {
		if entry := chunks[doubted[i]].(*cachedChunk); info.Version == entry.info.Version {
			entry.checked.Store(&now)
		} else {
			chunks[doubted[i]] = nil
		}
	}
	return err
}

func cellsOf(col *column, req zarr.ChunkRequest) []zarr.Run {
	if req.Cells == nil {
		return []zarr.Run{{Len: col.grid.Cells}}
	}
	return req.Cells
}

// keep decodes a chunk into the cache, and returns what to use in its place.
func (c *chunkCache) keep(col *column, req zarr.ChunkRequest, fetched *zarr.Chunk, asked time.Time) chunk {
	entry := &cachedChunk{cells: slices.Clone(cellsOf(col, req)), info: fetched.Info(), absent: fetched.Absent()}
	entry.settled = entry.info.Version != "" && settle.Left(entry.info.Changed, asked) == 0
	entry.checked.Store(&asked)
	n := runs.Count(entry.cells)
	if int64(n)*col.cellBytes() > c.capacity {
		return fetched
	}
	entry.values = vec.New(vec.Heap, col.decoder.Stored, n)
	if readCells(fetched, &entry.values, 0, entry.cells) != nil {
		return fetched // to fail again if the damage is in cells that are needed
	}
	fetched.Release()
	c.entries.Put(chunkKey{col, col.number(req.Index, col.grid.Chunk)}, entry, entry.values.Bytes()+16*int64(len(entry.cells))+256)
	return entry
}

// A cachedChunk holds some cells of a chunk, in stored form.
type cachedChunk struct {
	cells  []zarr.Run
	values vec.Vector
	info   zarr.Info
	absent bool
	// settled means that any change to the chunk shows in its version.
	settled bool
	checked atomic.Pointer[time.Time]
}

func (c *cachedChunk) Absent() bool    { return c.absent }
func (c *cachedChunk) Info() zarr.Info { return c.info }
func (c *cachedChunk) Release()        {}

func (c *cachedChunk) Read(dst []byte, cells []zarr.Run) error {
	return c.gather(vec.Vector{Kind: c.values.Kind, Data: dst}, cells)
}

func (c *cachedChunk) ReadStrings(dst []string, cells []zarr.Run) error {
	return c.gather(vec.Vector{Kind: vec.Text, Text: dst}, cells)
}

func (c *cachedChunk) gather(dst vec.Vector, cells []zarr.Run) error {
	segs, _ := runs.Locate(nil, c.cells, cells) // look has checked that they are there
	vec.Gather(&dst, &c.values, segs)
	return nil
}
