package save

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/spill"
	"github.com/zarrq/zarrq/zarr"
)

// Resources are what a [Saver] works with.
type Resources struct {
	Budget *budget.Budget
	// Room is about the most that it holds, or one chunk of each variable if that is more.
	Room int64
	// TempDir is where temporary files go, or "" for os.TempDir.
	TempDir  string
	Warnings *diag.Warnings
}

// A Saver takes the cells of a group's variables, and gives their chunks and metadata to a writer.
type Saver struct {
	res    Resources
	arrays []*array

	ctx    context.Context // ends with the first failure
	cancel context.CancelCauseFunc
	writes errgroup.Group

	mu      sync.Mutex
	open    map[chunkID]*chunk
	bytes   int64    // of the open chunks
	spilled []uint64 // a set bit means that a chunk with that hash may have pieces in the sorter

	sorting sync.Mutex
	sorter  *spill.Sorter // of a variable, a chunk, and packed pieces

	waiting waitingChunks
}

type chunkID struct{ variable, number int64 }

const (
	spilledBits = 1 << 22
	// maxWrites is enough to hide the latency of a bucket.
	maxWrites = 16
	// smallChunk is the size of a chunk that any budget allows.
	smallChunk = 80 << 20
)

// New starts the root group of w. The caller must close the saver, and then commit or abort w.
func New(ctx context.Context, w *zarr.Writer, l Layout, res Resources) (*Saver, error) {
	lengths, err := l.chunkLengths()
	if err != nil {
		return nil, err
	}
	s := &Saver{res: res, open: map[chunkID]*chunk{}, waiting: waitingChunks{res: res}}
	largest := int64(1)
	for _, v := range l.Variables {
		a, err := newArray(w, &l, l.withoutDangling(v, res.Warnings), lengths)
		if err != nil {
			return nil, err
		}
		if a.chunkBytes() > smallChunk {
			what := fmt.Sprintf("a chunk of %q", v.Name)
			if err := res.Budget.Limit().Check(2*a.chunkBytes(), "writing "+what, "choose smaller chunks with SaveOptions.Chunks"); err != nil {
				return nil, err
			}
		}
		s.arrays, largest = append(s.arrays, a), max(largest, a.chunkBytes())
	}
	if err := w.AddGroup("", l.Attrs); err != nil {
		return nil, err
	}
	// The room is half for open chunks, a quarter for those being compressed, and an eighth each for the sorter and for waiting chunks.
	s.writes.SetLimit(int(min(max(res.Room/4/(2*largest), 1), maxWrites)))
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.sorter = spill.NewSorter(s.ctx, res.Budget, res.Room/8, res.TempDir, []spill.Key{{Column: 0}, {Column: 1}})
	return s, nil
}

// scratch is what one call of Put needs.
type scratch struct {
	cutter             cutter
	packed             []byte
	ends               []int // of each chunk's part of packed
	variables, numbers []int64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Put gives cells of a variable their values, which it copies. The segments tie rows of values to cells, which are
// numbered in C order. A cell gets at most one value, and is missing without one. values is nil only as
// [Variable.Sparse] says. Put is safe for concurrent use.
func (s *Saver) Put(variable int, values *vec.Vector, segs []vec.Segment) error {
	t := scratches.Get().(*scratch)
	defer scratches.Put(t)
	t.packed, t.ends, t.variables, t.numbers = t.packed[:0], t.ends[:0], t.variables[:0], t.numbers[:0]
	t.cutter.cut(s.arrays[variable].grid, segs)
	for i := 0; i < len(t.cutter.chunks) && s.ctx.Err() == nil; i++ {
		id, pieces := chunkID{int64(variable), t.cutter.chunks[i]}, t.cutter.pieces[i]
		switch c := s.admit(id, textBytes(values, pieces)); {
		case c != nil:
			if c.place(values, pieces) {
				s.emit(s.take(id))
			}
		case values != nil:
			t.packed = appendPacked(t.packed, values, pieces)
			t.ends, t.variables, t.numbers = append(t.ends, len(t.packed)), append(t.variables, id.variable), append(t.numbers, id.number)
		}
	}
	if len(t.ends) > 0 {
		s.fail(s.spill(t))
	}
	return context.Cause(s.ctx)
}

// fail ends the work if there is an error.
func (s *Saver) fail(err error) {
	if err != nil {
		s.cancel(err)
	}
}

// admit returns the open chunk that is to take pieces with so much text, or nil if they must spill.
// A chunk stays open until it is complete, and one that has spilled is never opened, so no cell moves twice.
func (s *Saver) admit(id chunkID, text int64) *chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, c, need, others := s.arrays[id.variable], s.open[id], text, s.arrays[id.variable].open
	if c == nil {
		need += a.chunkBytes()
	} else {
		others--
	}
	bit := uint64(id.number+id.variable*1_000_003) % spilledBits
	hasSpilled := s.spilled != nil && s.spilled[bit/64]>>(bit%64)&1 != 0
	if c == nil && hasSpilled || need > 0 && others > 0 && s.bytes+need > s.res.Room/2 {
		if s.spilled == nil {
			s.spilled = make([]uint64, spilledBits/64)
		}
		if s.spilled[bit/64] |= 1 << (bit % 64); c != nil {
			c.spilled.Store(true)
		}
		return nil
	}
	if c == nil {
		c = &chunk{array: a, number: id.number}
		s.open[id] = c
		a.open++
	}
	c.bytes, s.bytes = c.bytes+need, s.bytes+need
	s.res.Budget.Reserve(need)
	return c
}

// take returns a chunk, which is no longer open. It is new if it was not.
func (s *Saver) take(id chunkID) *chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.open[id]
	if c == nil {
		a := s.arrays[id.variable]
		s.res.Budget.Reserve(a.chunkBytes())
		return &chunk{array: a, number: id.number, bytes: a.chunkBytes()}
	}
	delete(s.open, id)
	s.bytes -= c.bytes
	c.array.open--
	return c
}

func (s *Saver) release(c *chunk) {
	c.values.Release()
	s.res.Budget.Release(c.bytes)
}

// emit writes a chunk in the background, or has it wait if its array's type is not known yet. It releases the chunk.
func (s *Saver) emit(c *chunk) {
	s.background(func() error {
		defer s.release(c)
		switch a := c.array; {
		case !a.observe(&c.values):
			return nil
		case a.out == nil:
			return s.waiting.add(c)
		default:
			return a.write(s.ctx, c.number, &c.values)
		}
	})
}

// background runs work in another goroutine, as soon as few enough are running.
func (s *Saver) background(work func() error) {
	s.writes.Go(func() error {
		s.fail(guard.Do(work)) // the store may be the caller's
		return nil
	})
}

// wait waits for the work in the background, and returns the first failure.
func (s *Saver) wait() error {
	_ = s.writes.Wait() // failures go to the context
	return context.Cause(s.ctx)
}

func (s *Saver) spill(t *scratch) error {
	n := len(t.ends)
	batch := &vec.Batch{Len: n, Columns: []vec.Vector{
		vec.New(vec.Scratch, vec.Int64, n), vec.New(vec.Scratch, vec.Int64, n), vec.New(vec.Scratch, vec.Text, n),
	}}
	defer batch.Release()
	copy(vec.Values[int64](&batch.Columns[0]), t.variables)
	copy(vec.Values[int64](&batch.Columns[1]), t.numbers)
	all, start := unsafe.String(unsafe.SliceData(t.packed), len(t.packed)), 0 // the sorter copies it
	for i, end := range t.ends {
		batch.Columns[2].Text[i], start = all[start:end], end
	}
	s.sorting.Lock()
	defer s.sorting.Unlock()
	return s.sorter.Add(batch)
}

// Finish writes all that is left, after the last Put.
func (s *Saver) Finish() error {
	s.fail(s.assembleSpilled())
	for _, id := range slices.Collect(maps.Keys(s.open)) {
		s.emit(s.take(id))
	}
	if err := s.wait(); err != nil {
		return err
	}
	for _, a := range s.arrays {
		if err := a.finish(s.res.Warnings); err != nil {
			return err
		}
	}
	s.fail(s.waiting.each(s.ctx, func(c *chunk) {
		s.background(func() error {
			defer s.release(c)
			return c.array.write(s.ctx, c.number, &c.values)
		})
	}))
	return s.wait()
}

// assembleSpilled emits each chunk that has pieces in the sorter.
func (s *Saver) assembleSpilled() error {
	var (
		c      *chunk
		packed []byte
		pieces []piece
	)
	for {
		batch, err := s.sorter.Next()
		if batch == nil {
			if c != nil {
				s.fail(err) // so that a part of a chunk is not written
				s.emit(c)
			}
			return err
		}
		for i, text := range batch.Columns[2].Text {
			id := chunkID{vec.Values[int64](&batch.Columns[0])[i], vec.Values[int64](&batch.Columns[1])[i]}
			if c != nil && (c.array != s.arrays[id.variable] || c.number != id.number) {
				s.emit(c)
				c = nil
			}
			if c == nil {
				c = s.take(id)
			}
			var values *vec.Batch
			packed = append(packed[:0], text...)
			values, pieces = unpack(packed, pieces)
			c.place(&values.Columns[0], pieces)
			values.Release()
		}
		batch.Release()
	}
}

// Close stops the work, and frees the memory and the temporary files. No Put may be running.
func (s *Saver) Close() {
	s.cancel(context.Canceled)
	_ = s.wait() // it has been reported, or is this cancellation
	for id := range s.open {
		s.release(s.take(id))
	}
	s.sorter.Close()
	s.waiting.close()
}
