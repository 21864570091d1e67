package scan

import (
	"slices"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/region"
)

const (
	// MinTaskCells is the fewest cells of chunks that pay for a task of their own.
	MinTaskCells = 1 << 15
	// maxTaskCells is few enough to share small queries out.
	maxTaskCells                 = 1 << 20
	tasksPerScan, tasksPerWorker = 64, 8
	// The most chunks in a task. Those of a shard come in one request.
	maxTaskChunks, maxTaskInnerChunks = 64, 1024
	// fixedTaskBytes is the memory of a task whose size must not follow the budget.
	fixedTaskBytes = 32 << 20
)

// A Piece is a chunk of the layout, or a box within a large one.
type Piece struct {
	// Index is the chunk's, and Lo and Hi bound the piece's positions.
	Index, Lo, Hi []int64
	// Region agrees with the cells that are wanted, within those bounds.
	Region *region.Region
	// Cells is at most how many can match.
	Cells int64

	// split is shared by the pieces of one chunk, of which all but the first are marked as rest.
	split *splitChunk
	rest  bool
}

// A splitChunk is fetched once for all of its pieces.
type splitChunk struct {
	users  atomic.Int32
	used   atomic.Bool
	cost   int64
	loaded *memo.Table[int, catalog.Chunk]
	chunks []catalog.Chunk // by source
}

func (c *splitChunk) release(s *Scan) {
	if c == nil || c.users.Add(-1) > 0 {
		return
	}
	for _, held := range c.chunks {
		if held != nil {
			held.Release()
		}
	}
	s.Budget.Release(c.cost)
}

// A Sizing says how a scan is cut into tasks. The cuts never depend on what an index finds.
type Sizing struct {
	// RowBytes is the memory that each matching cell takes until its task's result is used.
	RowBytes int64
	// FixedPieces keeps the cuts within a chunk apart from the memory budget and the number of workers, for
	// results that depend on them in their last bits. FixedTasks does so for the cuts between chunks too.
	FixedPieces, FixedTasks bool
	// WholeChunks keeps each chunk in one piece.
	WholeChunks bool
	// Gradual starts with tasks of one chunk, since a few may be all that is needed.
	Gradual bool
}

// A Dispatcher cuts a scan into the pieces of each task, in order. It must be closed.
type Dispatcher struct {
	// Source returns up to n more pieces, and none at the end. By default it is [Dispatcher.Walk].
	Source func(n int) []Piece

	sizing Sizing
	scan   *Scan
	walker *region.Walker
	shape  []int64 // of a piece

	splits              bool
	current             *splitChunk
	currentIndex        []int64
	maxChunks           int
	chunkCost, taskCost int64 // the memory for each chunk of a task, and for each task
	issued              int64
}

// NewDispatcher returns a dispatcher of all the plan's cells.
func NewDispatcher(s *Scan, sizing Sizing) *Dispatcher {
	p, g := s.Plan, s.Plan.Layout.Grid
	d := &Dispatcher{sizing: sizing, scan: s, shape: slices.Clone(g.Chunk)}
	for _, a := range p.Arrays {
		size := a.Column.ChunkBytes()
		if a.Aligned {
			d.chunkCost += 2 * size // as stored and as decoded
		}
		if blocks, _ := p.Touched(a, a.Column.Grid.Chunks); a.Shared {
			d.taskCost += min(region.Mul(blocks, size), max(size, catalog.FetchBytes))
		}
	}
	room, pieceRoom := s.Budget.Room(budget.Task), int64(fixedTaskBytes)
	if sizing.FixedTasks {
		room = fixedTaskBytes
	} else if !sizing.FixedPieces {
		pieceRoom = room
	}
	if !sizing.WholeChunks {
		d.splits = splitShape(d.shape, p.Layout.Hull, min(max(pieceRoom/max(sizing.RowBytes, 1), MinTaskCells), maxTaskCells))
	}
	tasks := int64(tasksPerScan)
	if !sizing.FixedTasks && s.local {
		tasks = int64(tasksPerWorker * s.Options.Workers)
	}
	cells := min(max(region.Mul(p.Chunks(), int64(g.Cells))/tasks, MinTaskCells), maxTaskCells)
	most := int64(maxTaskChunks)
	if g.IsSharded() {
		most = maxTaskInnerChunks
		if !s.local && !sizing.FixedTasks { // each task is a request
			cells = maxTaskCells
		}
	}
	perChunk := max(region.Add(d.chunkCost, region.Mul(min(int64(g.Cells), p.Layout.Hull.Len()), sizing.RowBytes)), 1)
	if d.maxChunks = int(max(min(cells/int64(g.Cells), most, room/perChunk), 1)); d.splits {
		d.maxChunks = 1
	}
	d.Source = d.Walk
	d.Restart(region.All)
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

// Restart makes [Dispatcher.Walk] begin again, and visit only the cells that are in part.
func (d *Dispatcher) Restart(part *region.Region) { d.walker = d.scan.Plan.Walk(part, d.shape) }

// Walk returns up to n more pieces in the order of a scan.
func (d *Dispatcher) Walk(n int) []Piece {
	l, w := d.scan.Plan.Layout, d.walker
	rank := len(l.Dims)
	var pieces []Piece
	var slab []int64
	for len(pieces) < n && w.Next(d.scan.ctx) {
		if pieces == nil {
			pieces, slab = make([]Piece, 0, n), make([]int64, 3*rank*n)
		}
		p := Piece{Index: slab[:rank], Lo: slab[rank : 2*rank], Hi: slab[2*rank : 3*rank], Region: w.Region}
		copy(p.Lo, w.Lo)
		copy(p.Hi, w.Hi)
		for dim, lo := range p.Lo {
			p.Index[dim] = l.Grid.ChunkAt(dim, lo)
		}
		p.Cells = l.Hull.Count(p.Lo, p.Hi)
		pieces, slab = append(pieces, p), slab[3*rank:]
	}
	return pieces
}

// Next returns the pieces of the next task, or none. They must be given to [TaskJob].
func (d *Dispatcher) Next() []Piece {
	n := d.maxChunks
	if d.sizing.Gradual {
		n = int(min(int64(n), 1+d.issued/16))
	}
	pieces := d.Source(n)
	if d.issued += int64(len(pieces)); len(pieces) == 0 {
		d.Close()
	} else if d.splits {
		d.share(&pieces[0])
	}
	return pieces
}

// share ties p to the other pieces of its chunk. The dispatcher is a user until it has passed the last.
func (d *Dispatcher) share(p *Piece) {
	if p.rest = d.current != nil && slices.Equal(p.Index, d.currentIndex); !p.rest {
		d.Close()
		d.current = &splitChunk{
			cost:   min(d.chunkCost, d.scan.Budget.Room(budget.Blocks)),
			loaded: memo.New[int, catalog.Chunk](memo.Unbounded), chunks: make([]catalog.Chunk, len(d.scan.Plan.Layout.Sources)),
		}
		d.currentIndex = p.Index
		d.current.users.Store(1)
		d.scan.Budget.Reserve(d.current.cost)
	}
	d.current.users.Add(1)
	p.split = d.current
}

// Close lets go of the chunk that is being split. It may be called again.
func (d *Dispatcher) Close() {
	d.current.release(d.scan)
	d.current = nil
}

// TaskJob returns the job that gives run a task of pieces from [Dispatcher.Next], or nil if there are none.
func TaskJob[R any](d *Dispatcher, pieces []Piece, run func(*Task) (R, error)) *Job[R] {
	if len(pieces) == 0 {
		return nil
	}
	s := d.scan
	job := &Job[R]{Cost: d.taskCost, Drop: func() { pieces[0].split.release(s) }}
	for _, p := range pieces {
		if job.Cost = region.Add(job.Cost, region.Mul(p.Cells, d.sizing.RowBytes)); !d.splits {
			job.Cost = region.Add(job.Cost, d.chunkCost)
		}
	}
	job.Run = func() (R, error) {
		t := newTask(s, s.Plan.Layout, pieces)
		defer t.release()
		defer t.count()
		return run(t)
	}
	return job
}

// Run gives each task of d to run, and their results to use, in order. use may be nil. It closes d.
func Run[R any](d *Dispatcher, run func(*Task) (R, error), use func(R) error) error {
	return RunPass(d, run, use, true)
}

// RunPass is Run for one of several passes over the chunks. The last completes the scan.
func RunPass[R any](d *Dispatcher, run func(*Task) (R, error), use func(R) error, last bool) error {
	defer d.Close()
	e := NewExecutor(d.scan, func() *Job[R] { return TaskJob(d, d.Next(), run) })
	e.Gradual = d.sizing.Gradual
	err := e.Each(use)
	if err == nil && last {
		d.scan.Complete()
	}
	return err
}
