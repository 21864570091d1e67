package reader

import (
	"iter"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A selection is some cells of a task, as runs of addresses. Piece i has the
// addresses from i*span on, in the order of its chunk. The span is one more
// than a chunk's cells, so no run crosses from one piece to the next.
type selection = []runs.Run

// A worker runs one task, and holds the scratch memory for that.
type worker struct {
	*scan
	*task
	layout *layout
	span   int

	// candidates is what pruning leaves of the task.
	candidates selection
	// held has the fetched chunk of each aligned source and piece; kept has the values that a test has read.
	held []chunk
	kept []keptValues
	used []bool // whether each piece had to be looked into

	// arena is a stack of selections: each operation appends its result, and keep drops what lies between.
	arena   []runs.Run
	local   []runs.Run
	segs    []vec.Segment
	pos     []int64
	key     []byte
	seen    []bool
	parts   []pageindex.Part
	located chunkList
}

var workers = sync.Pool{New: func() any { return new(worker) }}

func newWorker(s *scan, l *layout, t *task) *worker {
	w := workers.Get().(*worker)
	w.scan, w.task, w.layout, w.span = s, t, l, l.Cells+1
	w.held = zeroed(w.held, len(l.sources)*len(t.pieces))
	w.used = zeroed(w.used, len(t.pieces))
	w.pos = zeroed(w.pos, len(l.dims))
	w.kept = slices.Grow(w.kept[:0], len(l.sources))[:len(l.sources)]
	w.arena, w.candidates = w.arena[:0], w.candidates[:0]
	return w
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (w *worker) release() {
	w.forget()
	w.drop(0, len(w.pieces))
	w.pieces[0].split.release(w.scan)
	clear(w.parts[:cap(w.parts)])
	w.scan, w.task, w.layout, w.parts = nil, nil, nil, w.parts[:0]
	workers.Put(w)
}

// count reports the task's chunks as done.
func (w *worker) count() {
	var done, spent int64
	for i, p := range w.pieces {
		if !p.rest {
			done++
		}
		if w.used[i] && (p.split == nil || !p.split.used.Swap(true)) {
			spent++
		}
	}
	w.spent.Add(spent)
	w.done.Add(done)
}

// wait runs something that blocks on the store, and lets another task compute meanwhile.
func (w *worker) wait(blocking func() error) error {
	if !w.ds.local {
		<-w.cpu
		defer func() { w.cpu <- struct{}{} }()
	}
	return blocking()
}

// push takes the arena back from an operation that has appended to it, and returns what was appended.
func (w *worker) push(arena []runs.Run) selection {
	from := len(w.arena)
	w.arena = arena
	return arena[from:len(arena):len(arena)]
}

// keep drops all of the arena from mark on but sel, which it returns.
func (w *worker) keep(mark int, sel selection) selection {
	w.arena = w.arena[:mark]
	return w.push(append(w.arena, sel...))
}

// prune sets the candidates: the cells that the axes, smaller grids and indexes leave.
func (w *worker) prune() error {
	for i, p := range w.pieces {
		w.candidates = w.layout.Runs(w.candidates, p.region, p.lo, p.hi, i*w.span)
	}
	if w.Plan.prune == nil {
		return nil
	}
	sel, err := w.filter(w.Plan.prune, w.candidates, possibly)
	w.setCandidates(sel)
	return err
}

func (w *worker) setCandidates(sel selection) {
	w.candidates = append(w.candidates[:0], sel...)
	w.arena = w.arena[:0]
}

// byPiece yields the part of sel in each piece that has one.
func (w *worker) byPiece(sel selection) iter.Seq2[int, selection] {
	return func(yield func(int, selection) bool) {
		for len(sel) > 0 {
			i := sel[0].Start / w.span
			n := runs.Search(sel, (i+1)*w.span)
			if !yield(i, sel[:n]) {
				return
			}
			sel = sel[n:]
		}
	}
}

// windows visits the candidates in stretches of at most size cells, which are
// read, tested and used while they are in the processor's cache. Where the
// cuts fall depends on the pieces alone. visit reports whether to go on.
func (w *worker) windows(size int, visit func(selection) (bool, error)) error {
	for first := 0; first < len(w.pieces); {
		end, cells := first+1, w.pieces[first].cells
		for ; end < len(w.pieces) && cells+w.pieces[end].cells <= int64(size); end++ {
			cells += w.pieces[end].cells
		}
		start, stop := first*w.span, end*w.span
		for lo := start; ; {
			rest := w.candidates[runs.Search(w.candidates, lo):]
			if len(rest) == 0 || rest[0].Start >= stop || lo == stop {
				break
			}
			hi := stop
			if cells > int64(size) {
				lo = max(lo, rest[0].Start)
				hi = min(lo+size-(lo-start)%size, stop)
			}
			if err := w.err(); err != nil {
				return err
			}
			w.arena = w.arena[:0]
			more, err := visit(w.push(runs.Clip(w.arena, rest, lo, hi, 0)))
			if w.forget(); err != nil || !more {
				return err
			}
			lo = hi
		}
		w.drop(first, end)
		first = end
	}
	return nil
}

// matches visits, window by window, the rows that pass the filter. It first
// fetches, all at once, what is sure to be read: the given operands if no row test can spare them.
func (w *worker) matches(size int, operands []*operand, visit func(selection) (bool, error)) error {
	for i := range w.byPiece(w.candidates) {
		w.used[i] = true
	}
	wanted := w.candidates
	if w.test != nil {
		operands = nil
	}
	if first := w.test.first(); first != nil {
		var err error
		if _, wanted, err = w.consult(first, wanted, exactly); err != nil {
			return err
		}
		operands = first.operands
	}
	if err := w.prefetch(operands, wanted); err != nil {
		return err
	}
	return w.windows(size, func(sel selection) (bool, error) {
		var err error
		if w.test != nil {
			sel, err = w.filter(w.test, sel, exactly)
		}
		if err != nil || len(sel) == 0 {
			return true, err
		}
		return visit(sel)
	})
}

// A stretch is consecutive rows along which only one dimension's position changes, by step (0 or 1) a row.
type stretch struct {
	pos            []int64
	cell, row, len int
	step           int
}

// stretches cuts sel where the position along dimension last, or one before it, jumps.
// It gives positions along those, and along later dimensions in which a chunk has no extent.
func (w *worker) stretches(sel selection, last int, visit func(*stretch)) {
	g, pos := w.layout.Grid, w.pos
	s := stretch{pos: pos}
	if last >= 0 && g.Stride[last] == 1 {
		s.step = 1
	}
	for i, part := range w.byPiece(sel) {
		index := w.pieces[i].index
		copy(pos, w.pieces[i].lo)
		for _, r := range part {
			offset := r.Start - i*w.span
			for d := 0; d <= last; d++ {
				pos[d] = index[d]*g.Chunk[d] + int64(offset/g.Stride[d])
				offset %= g.Stride[d]
			}
			for s.cell = r.Start; ; offset = 0 {
				s.len = r.Start + r.Len - s.cell
				if s.step == 1 {
					s.len = min(s.len, int((index[last]+1)*g.Chunk[last]-pos[last]))
				} else if last >= 0 {
					s.len = min(s.len, g.Stride[last]-offset)
				}
				visit(&s)
				s.row += s.len
				if s.cell += s.len; s.cell == r.Start+r.Len {
					break
				}
				pos[last] += int64(max(s.step*s.len, 1))
				for d := last; pos[d] == (index[d]+1)*g.Chunk[d]; d-- {
					pos[d] -= g.Chunk[d]
					pos[d-1]++
				}
			}
		}
	}
}
