package reader

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/reader/internal/region"
)

const (
	// A task covers about this many cells of chunks: few enough to share small queries out, and enough to pay for itself.
	minTaskCells, maxTaskCells   = 1 << 15, 1 << 20
	tasksPerScan, tasksPerWorker = 64, 8
	// The most chunks in a task. Those of a shard come in one request.
	maxTaskChunks, maxTaskInnerChunks = 64, 1024
	// fetchBytes bounds what one round of requests decodes to, where chunks are not a task's own.
	fetchBytes = 8 << 20
)

// A piece is a chunk of the layout, or a box within a large one.
type piece struct {
	index, lo, hi []int64
	region        *region.Region
	cells         int64 // at most this many can match
	// split is shared by the pieces of one chunk, of which all but the first are marked as rest.
	split *splitChunk
	rest  bool
}

// A task is the pieces that one goroutine works on.
type task struct {
	pieces []piece
	cost   int64
	// limit, if not zero, is the most rows that are wanted of it.
	limit int64
}

// A splitChunk is fetched once for all of its pieces.
type splitChunk struct {
	users   atomic.Int32
	columns []splitColumn
	used    atomic.Bool
	cost    int64
}

type splitColumn struct {
	once  sync.Once
	chunk chunk
	err   error
}

func (c *splitChunk) release(s *scan) {
	if c == nil || c.users.Add(-1) > 0 {
		return
	}
	for i := range c.columns {
		if held := c.columns[i].chunk; held != nil {
			held.Release()
		}
	}
	s.reserved.Add(-c.cost)
}

// A cutting says how a scan is cut into tasks.
type cutting struct {
	// rowBytes is the memory that each matching cell takes until its task's result is used.
	rowBytes int64
	// mostBytes, if not zero, bounds that memory for a whole task.
	mostBytes int64
	// fixed keeps the cuts apart from the memory budget and the number of workers, for results that depend on them in their last bits.
	fixed bool
	// whole keeps chunks in one piece.
	whole bool
	// cautious starts with one chunk, since a few may be all that is needed.
	cautious bool
	// long makes tasks several times as long, for results that are costly to merge.
	long bool
}

// A dispatcher cuts a scan into tasks, in order. The cuts never depend on what an index finds.
type dispatcher struct {
	cutting
	s      *scan
	walker *region.Walker
	// source returns up to n more pieces, and none at the end. By default it is walk.
	source func(n int) []piece

	splits           bool
	current          *splitChunk
	currentIndex     []int64
	maxChunks        int
	chunkCost, fixes int64 // the memory for each chunk of a task, and for each task
	issued           int64
}

func newDispatcher(s *scan, c cutting) *dispatcher {
	l := s.layout
	d := &dispatcher{cutting: c, s: s}
	for _, src := range s.sources() {
		if src.aligned {
			d.chunkCost += 2 * src.chunkBytes() // as stored and as decoded
			continue
		}
		blocks, _ := s.touched(src, src.grid.Chunk)
		d.fixes += min(region.Mul(blocks, src.chunkBytes()), max(src.chunkBytes(), fetchBytes))
	}
	budget := s.budget
	if c.fixed {
		budget = defaultMemory
	}
	room := budget / 8 // so that several tasks fit

	shape := slices.Clone(l.Chunk)
	if !c.whole {
		d.splits = splitShape(shape, l.hull, min(max(room/max(c.rowBytes, 1), minTaskCells), maxTaskCells))
	}
	tasks, mostCells := int64(tasksPerScan), int64(maxTaskCells)
	if !c.fixed && s.ds.local {
		tasks = int64(tasksPerWorker * s.ds.workers)
	}
	if c.long {
		tasks, mostCells = tasks/4, mostCells*8
	}
	cells := min(max(region.Mul(s.Chunks(), int64(l.Cells))/tasks, minTaskCells), mostCells)
	most := int64(maxTaskChunks)
	if !slices.Equal(l.Shard, l.Chunk) {
		most = maxTaskInnerChunks
		if !s.ds.local && !c.fixed { // each task is a request
			cells = maxTaskCells
		}
	}
	perChunk := max(region.Add(d.chunkCost, region.Mul(int64(l.Cells), c.rowBytes)), 1)
	d.maxChunks = int(max(min(cells/int64(l.Cells), most, room/perChunk), 1))
	if d.splits {
		d.maxChunks = 1
	}
	d.walker, d.source = s.chunks.Walk(s.first, s.end, shape), d.walk
	return d
}

// splitShape narrows a chunk's shape, outer dimensions first, until at most limit cells of the hull fit in it.
func splitShape(shape []int64, hull region.Box, limit int64) (narrowed bool) {
	cells := int64(1)
	for d := len(shape) - 1; d >= 0; d-- {
		n := max(min(shape[d], hull[d].Len()), 1)
		if fit := limit / cells; n > fit {
			shape[d], n, narrowed = fit, fit, true
		}
		cells *= n
	}
	return narrowed
}

// next returns the next task, or nil.
func (d *dispatcher) next() *task {
	n := d.maxChunks
	if d.cautious {
		n = int(min(int64(n), 1+d.issued/16))
	}
	t := &task{cost: d.fixes, pieces: d.source(n)}
	if len(t.pieces) == 0 {
		d.close()
		return nil
	}
	var result int64
	for i := range t.pieces {
		p := &t.pieces[i]
		result = region.Add(result, region.Mul(p.cells, d.rowBytes))
		if d.splits {
			d.share(p)
		} else {
			t.cost = region.Add(t.cost, d.chunkCost)
		}
	}
	if d.mostBytes > 0 {
		result = min(result, d.mostBytes)
	}
	t.cost = region.Add(t.cost, result)
	d.issued += int64(len(t.pieces))
	return t
}

// walk returns up to n more pieces.
func (d *dispatcher) walk(n int) []piece {
	l, w := d.s.layout, d.walker
	rank := len(l.dims)
	var pieces []piece
	var slab []int64
	for len(pieces) < n && w.Next(d.s.ctx) {
		if pieces == nil {
			pieces, slab = make([]piece, 0, n), make([]int64, 3*rank*n)
		}
		p := piece{index: slab[:rank], lo: slab[rank : 2*rank], hi: slab[2*rank : 3*rank], region: w.Region}
		copy(p.lo, w.Lo)
		copy(p.hi, w.Hi)
		for dim, lo := range p.lo {
			p.index[dim] = lo / l.Chunk[dim]
		}
		p.cells = l.hull.Count(p.lo, p.hi)
		pieces, slab = append(pieces, p), slab[3*rank:]
	}
	return pieces
}

// share ties p to the other pieces of its chunk. The dispatcher is a user until it has passed the last.
func (d *dispatcher) share(p *piece) {
	if p.rest = d.current != nil && slices.Equal(p.index, d.currentIndex); !p.rest {
		d.close()
		d.current = &splitChunk{columns: make([]splitColumn, len(d.s.layout.sources)), cost: min(d.chunkCost, d.s.budget/2)}
		d.currentIndex = p.index
		d.current.users.Store(1)
		d.s.reserved.Add(d.current.cost)
	}
	d.current.users.Add(1)
	p.split = d.current
}

func (d *dispatcher) close() {
	d.current.release(d.s)
	d.current = nil
}
