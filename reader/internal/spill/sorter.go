package spill

import (
	"context"
	"errors"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
)

// A Key is a column to sort by. Its kind must be ordered.
type Key struct {
	Column     int
	Descending bool
}

// A Sorter is a stable external merge sort. Nulls and NaN come last in either direction.
// After an error it is closed, and returns that error again. It is not safe for concurrent use.
type Sorter struct {
	ctx    context.Context
	budget *budget.Budget
	room   int64
	dir    string
	keys   []Key
	held   int64 // what is reserved
	err    error

	buffer  *buffer // nil until the first row
	radix   *radix
	file    *File
	runs    []run // those in file
	largest int64 // the size of the largest batch in a file

	result ordered // nil until Next
	out    *builder
}

// ordered is rows in their final order.
type ordered interface {
	// fill adds the next rows to out, until it is full or they end.
	fill(out *builder) error
	release()
}

const minRoom = 256 << 10

var errClosed = errors.New("the sort is closed")

// NewSorter returns a sorter that holds about room bytes at most, or a small minimum, and reserves what it holds from b.
// Rows that do not fit go to temporary files in dir, or in os.TempDir if dir is "". The caller must close it.
func NewSorter(ctx context.Context, b *budget.Budget, room int64, dir string, keys []Key) *Sorter {
	return &Sorter{ctx: ctx, budget: b, room: max(room, minRoom), dir: dir, keys: slices.Clone(keys)}
}

// Add copies the rows of batch. All batches have the same kinds of columns. It must not be called after Next.
func (s *Sorter) Add(batch *vec.Batch) error {
	if err := s.check(s.ctx.Err()); err != nil || batch.Len == 0 {
		return err
	}
	if s.buffer == nil {
		s.buffer = newBuffer(layoutOf(batch), s.room)
		s.radix = &radix{buffer: s.buffer, keys: s.keys}
	}
	for rest := (span{batch, 0, batch.Len}); rest.from < rest.to; {
		if s.buffer.bytes >= s.room || s.buffer.rows >= maxBufferRows {
			if err := s.check(s.spill()); err != nil {
				return err
			}
		}
		rest.from += s.buffer.add(rest, s.room)
		s.hold(max(s.held, s.buffer.bytes))
	}
	return nil
}

// Next returns the next rows in order, or nil after the last. The batch is from vec.Scratch, and the caller releases it.
func (s *Sorter) Next() (*vec.Batch, error) {
	if err := s.check(s.ctx.Err()); err != nil || s.buffer == nil {
		return nil, err
	}
	if s.result == nil {
		if err := s.check(s.finish()); err != nil {
			return nil, err
		}
		s.out = newBuilder(s.buffer.layout, min(s.room/8, 1<<20))
	}
	batch, err := s.take(s.result, s.out)
	if batch == nil {
		s.free()
	}
	return batch, s.check(err)
}

// Close frees the memory and the files. It may be called again.
func (s *Sorter) Close() { _ = s.check(errClosed) }

// check closes s if err is its first error, and returns the first.
func (s *Sorter) check(err error) error {
	if s.err == nil && err != nil {
		s.err = err
		s.free()
	}
	return s.err
}

func (s *Sorter) free() {
	if s.result != nil {
		s.result.release()
	}
	if s.buffer != nil {
		s.buffer.release()
	}
	s.file.Close()
	s.hold(0)
	s.buffer, s.radix, s.file, s.runs, s.result, s.out = nil, nil, nil, nil, nil, nil
}

// hold makes n the number of bytes that are reserved.
func (s *Sorter) hold(n int64) {
	s.budget.Reserve(n - s.held)
	s.held = n
}

// take returns the next batch of rows, or nil after the last.
func (s *Sorter) take(rows ordered, out *builder) (*vec.Batch, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	if err := rows.fill(out); err != nil {
		out.finish().Release()
		return nil, err
	}
	return out.finish(), nil
}

func (s *Sorter) sortBuffer() (ordered, error) {
	if runs := s.buffer.stretches(s.keys); runs != nil {
		return s.merge(runs)
	}
	return s.radix, s.radix.sort(s.ctx)
}

func (s *Sorter) merge(runs []run) (ordered, error) {
	m, err := newMerger(s.keys, runs)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// spill moves the buffer's rows to a run in the file.
func (s *Sorter) spill() error {
	rows, err := s.sortBuffer()
	if err == nil {
		err = s.store(rows)
	}
	s.buffer.reset()
	return err
}

// store writes rows to the file as one more run, and releases them.
func (s *Sorter) store(rows ordered) (err error) {
	defer rows.release()
	if s.file == nil {
		if s.file, err = Create(s.dir); err != nil {
			return err
		}
	}
	// A merge holds one batch of each run, so smaller batches mean fewer passes.
	out, start := newBuilder(s.buffer.layout, min(max(s.room/256, 8<<10), 256<<10)), s.file.Size()
	for {
		batch, err := s.take(rows, out)
		if batch == nil {
			s.runs = append(s.runs, &storedRun{file: s.file, at: start, end: s.file.Size()})
			return err
		}
		s.largest = max(s.largest, batch.Bytes())
		_, err = s.file.Append(batch)
		batch.Release()
		if err != nil {
			return err
		}
	}
}

// finish sets s.result, after as many passes as it takes for one batch of each run to fit.
func (s *Sorter) finish() (err error) {
	if s.file == nil {
		s.result, err = s.sortBuffer()
		return err
	}
	if err := s.spill(); err != nil {
		return err
	}
	s.buffer.release()
	s.radix = nil
	for {
		each := s.largest + s.largest/4 + 1 // the pool rounds sizes up
		width := min(int(max(s.room/each, 2)), len(s.runs))
		s.hold(int64(width) * each)
		if width == len(s.runs) {
			s.result, err = s.merge(s.runs)
			return err
		}
		if err := s.mergePass(width); err != nil {
			return err
		}
	}
}

// mergePass merges the runs, width at a time, into a new file.
func (s *Sorter) mergePass(width int) error {
	defer s.file.Close()
	runs := s.runs
	s.file, s.runs = nil, nil
	for group := range slices.Chunk(runs, width) {
		rows, err := s.merge(group)
		if err == nil {
			err = s.store(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
