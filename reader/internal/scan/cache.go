package scan

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrq/zarrq/internal/lru"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/settle"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// A Cache keeps decoded cells of chunks between a dataset's queries.
type Cache struct {
	capacity int64
	// reused says that the user expects many queries.
	reused  bool
	maxAge  time.Duration
	queried sync.Map // the columns that a scan has read
	entries *lru.Cache[chunkKey, *cachedChunk]
}

type chunkKey struct {
	col    *catalog.Column
	number int64
}

// NewCache returns a cache of so many bytes. Its chunks of remote arrays are trusted for maxAge.
func NewCache(capacity int64, reused bool, maxAge time.Duration) *Cache {
	return &Cache{capacity: capacity, reused: reused, maxAge: maxAge, entries: lru.New[chunkKey, *cachedChunk](capacity)}
}

// Clear drops every chunk.
func (c *Cache) Clear() { c.entries.Clear() }

// caching is how one scan uses the cache for one array.
type caching uint8

const (
	bypass    caching = iota
	lookOnly          // the scan would flush the cache, or is likely to be the only one
	keepCells         // keep what the scan needs of each chunk
	keepWhole         // keep all of each chunk, since later queries may want other cells
)

// admit decides how a scan uses the cache. Keeping costs a copy into fresh memory,
// which only shows beside a local store: there, a large first scan keeps nothing.
func (c *Cache) admit(p *plan.Plan) []caching {
	cachings := make([]caching, len(p.Arrays))
	if c.capacity == 0 {
		return cachings
	}
	const entryBytes, smallChunk = 512, 4 << 20
	var cellBytes, wholeBytes int64
	for _, a := range p.Arrays {
		col := a.Column
		chunks, cells := p.Touched(a, col.Grid.Chunks)
		if col.Grid.Cells > maxTaskCells { // it may be split, and is then fetched whole
			cells = max(cells, min(region.Mul(cells, maxTaskCells/MinTaskCells), region.Mul(chunks, int64(col.Grid.Cells))))
		}
		cellBytes = region.Add(cellBytes, region.Add(region.Mul(cells, col.CellBytes()), region.Mul(chunks, entryBytes)))
		wholeBytes = region.Add(wholeBytes, region.Mul(chunks, col.ChunkBytes()+entryBytes))
	}
	for i, a := range p.Arrays {
		col := a.Column
		switch _, again := c.queried.Swap(col, true); {
		case !col.Local && wholeBytes <= c.capacity && col.ChunkBytes() <= smallChunk,
			col.Local && (again || c.reused) && wholeBytes <= c.capacity/2:
			cachings[i] = keepWhole
		case cellBytes <= c.capacity && (!col.Local || again || cellBytes <= c.capacity/64):
			cachings[i] = keepCells
		case again:
			cachings[i] = lookOnly
		}
	}
	return cachings
}

// fetch gets chunks of an array from the cache or the store. The caller releases them.
func (s *Scan) fetch(col *catalog.Column, reqs []zarr.ChunkRequest) ([]catalog.Chunk, error) {
	c, cache := s.columns[col], s.env.Cache
	chunks := make([]catalog.Chunk, len(reqs))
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
			} else {
				c.watch.Chunk(req.Index, chunks[i].Absent())
			}
		}
	}
	if len(missing) == 0 {
		return chunks, nil
	}
	asked := time.Now()
	get := col.Fetch
	if c.lister != nil {
		get = c.lister.fetch
	}
	fetched, err := get(s.ctx, missing)
	if err != nil {
		return nil, err
	}
	meter.Chunks(s.ctx, len(fetched))
	for i := range chunks {
		if chunks[i] != nil {
			continue
		}
		c.watch.Chunk(missing[0].Index, fetched[0].Absent())
		if chunks[i] = fetched[0]; c.index != nil {
			c.index.Notice(missing[0].Index, fetched[0].Info())
		}
		if c.caching >= keepCells {
			chunks[i] = cache.keep(col, missing[0], fetched[0], asked)
		}
		fetched, missing = fetched[1:], missing[1:]
	}
	return chunks, nil
}

// look sets the chunks for which the cache has every cell that is asked for, and still current.
func (c *Cache) look(s *Scan, col *catalog.Column, reqs []zarr.ChunkRequest, chunks []catalog.Chunk) error {
	index := s.columns[col].index
	var doubted []int
	var indexes [][]int64
	for i, req := range reqs {
		entry, ok := c.entries.Get(chunkKey{col, col.Grid.Chunks.Number(req.Index)})
		if ok {
			_, ok = runs.Locate(nil, entry.cells, cellsOf(col, req))
		}
		switch {
		case !ok:
		case !col.Local && time.Since(*entry.checked.Load()) < c.maxAge && (index == nil || index.Agrees(req.Index, entry.info)):
			chunks[i] = entry
		case entry.settled:
			chunks[i], doubted, indexes = entry, append(doubted, i), append(indexes, req.Index)
		}
	}
	if doubted == nil {
		return nil
	}
	now := time.Now()
	infos, err := col.Stat(s.ctx, indexes)
	for i, info := range infos {
		if entry := chunks[doubted[i]].(*cachedChunk); info.Version == entry.info.Version {
			entry.checked.Store(&now)
		} else {
			chunks[doubted[i]] = nil
		}
	}
	return err
}

func cellsOf(col *catalog.Column, req zarr.ChunkRequest) []zarr.Run {
	switch g := col.Grid; {
	case req.Cells != nil:
		return req.Cells
	case g.Chunks.IsRegular():
		return []zarr.Run{{Len: g.Cells}}
	default: // the padding may be far larger than the chunk
		lo, hi := make([]int64, len(g.Shape)), make([]int64, len(g.Shape))
		g.Bounds(req.Index, lo, hi)
		return g.Runs(nil, region.All, lo, hi, 0)
	}
}

// keep decodes a chunk into the cache, and returns what to use in its place.
func (c *Cache) keep(col *catalog.Column, req zarr.ChunkRequest, fetched catalog.Chunk, asked time.Time) catalog.Chunk {
	entry := &cachedChunk{cells: slices.Clone(cellsOf(col, req)), info: fetched.Info(), absent: fetched.Absent()}
	entry.settled = entry.info.Version != "" && settle.Left(entry.info.Changed, asked) == 0
	entry.checked.Store(&asked)
	read := entry.cells
	if entry.absent { // one value stands for all
		entry.cells, read = []zarr.Run{{Len: col.Grid.Cells}}, firstCell
	}
	n := runs.Count(read)
	if int64(n)*col.CellBytes() > c.capacity {
		return fetched
	}
	entry.values = vec.New(vec.Heap, col.Decoder.Stored, n)
	if fetched.ReadInto(&entry.values, 0, read) != nil {
		return fetched // to fail again if the damage is in cells that are needed
	}
	fetched.Release()
	c.entries.Put(chunkKey{col, col.Grid.Chunks.Number(req.Index)}, entry, entry.values.Bytes()+16*int64(len(entry.cells))+256)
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

func (c *cachedChunk) ReadInto(v *vec.Vector, row int, cells []zarr.Run) error {
	segs := []vec.Segment{{Len: runs.Count(cells)}}
	if !c.absent {
		segs, _ = runs.Locate(segs[:0], c.cells, cells) // look has checked that they are there
	}
	for i := range segs {
		segs[i].Row += row
	}
	vec.Gather(v, &c.values, segs)
	return nil
}
