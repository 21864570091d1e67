package scan

import (
	"iter"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A Selection is some cells of a task, as runs of addresses. Piece i has the
// addresses from i times [Task.Span] on, in the order of its chunk.
type Selection = []runs.Run

// A Task is the pieces that one goroutine works on, with the scratch memory for that.
type Task struct {
	Scan   *Scan
	Layout *plan.Layout
	Pieces []Piece
	// Span is one more than a chunk's cells, so no run crosses from one piece to the next.
	Span int

	// candidates is what pruning leaves of the task.
	candidates Selection
	listed     bool // whether it has been filled
	// held has the fetched chunk of each aligned source and piece, and kept the values that the window has read of each source.
	held  []catalog.Chunk
	kept  []keptValues
	owned []ownedBlocks // by source
	used  []bool        // whether each piece had to be looked into

	// arena is a stack of selections: each operation appends its result, and keep drops what lies between.
	arena            []runs.Run
	local, pass, may []runs.Run
	segs, repeats    []vec.Segment
	pos, origin      []int64
	key              []byte
	sources          []*plan.Source
	located          chunkList
}

var tasks = sync.Pool{New: func() any { return new(Task) }}

func newTask(s *Scan, l *plan.Layout, pieces []Piece) *Task {
	t := tasks.Get().(*Task)
	t.Scan, t.Layout, t.Pieces, t.Span = s, l, pieces, l.Grid.Cells+1
	t.held = zeroed(t.held, len(l.Sources)*len(pieces))
	t.used, t.owned = zeroed(t.used, len(pieces)), zeroed(t.owned, len(l.Sources))
	t.pos, t.origin = zeroed(t.pos, len(l.Dims)), zeroed(t.origin, len(l.Dims))
	t.kept = slices.Grow(t.kept[:0], len(l.Sources))[:len(l.Sources)]
	t.arena, t.candidates, t.listed = t.arena[:0], t.candidates[:0], false
	return t
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (t *Task) release() {
	t.forget()
	t.Drop(0, len(t.Pieces))
	for _, own := range t.owned {
		vec.ReleaseAll(own.values)
	}
	clear(t.owned)
	t.Pieces[0].split.release(t.Scan)
	clear(t.sources[:cap(t.sources)])
	t.Scan, t.Layout, t.Pieces = nil, nil, nil
	tasks.Put(t)
}

// count reports the task's chunks as done.
func (t *Task) count() {
	var visits, reads int64
	for i, p := range t.Pieces {
		if !p.rest {
			visits++
		}
		if t.used[i] && (p.split == nil || !p.split.used.Swap(true)) {
			reads++
		}
	}
	t.Scan.reads.Add(reads)
	t.Scan.visits.Add(visits)
}

// Wait runs something that blocks on the store, and lets another task compute meanwhile.
func (t *Task) Wait(blocking func() error) error {
	if s := t.Scan; !s.local {
		<-s.cpu
		defer func() { s.cpu <- struct{}{} }()
	}
	return blocking()
}

// push takes the arena back from an operation that has appended to it, and returns what was appended.
func (t *Task) push(arena []runs.Run) Selection {
	from := len(t.arena)
	t.arena = arena
	return arena[from:len(arena):len(arena)]
}

// keep drops all of the arena from mark on but sel, which it returns.
func (t *Task) keep(mark int, sel Selection) Selection {
	t.arena = t.arena[:mark]
	return t.push(append(t.arena, sel...))
}

// Unpruned returns the candidates before pruning: the cells that the pieces' regions have at the first call, less any that are excluded.
func (t *Task) Unpruned() Window {
	for i := 0; i < len(t.Pieces) && !t.listed; i++ {
		p := &t.Pieces[i]
		t.candidates = t.Layout.Grid.Runs(t.candidates, p.Region, p.Lo, p.Hi, i*t.Span)
	}
	t.listed = true
	return t.Candidates()
}

// Prune sets the candidates: the cells of the pieces' regions that the pruners leave.
func (t *Task) Prune() error {
	if t.Unpruned(); t.Scan.prune == nil {
		return nil
	}
	sel, err := t.filter(t.Scan.prune, t.candidates, possibly)
	t.setCandidates(sel)
	return err
}

func (t *Task) setCandidates(sel Selection) {
	t.candidates = append(t.candidates[:0], sel...)
	t.arena = t.arena[:0]
}

// Candidates returns the cells that pruning has left.
func (t *Task) Candidates() Window { return Window{t, t.candidates} }

// Certain returns the candidates that are known to pass the filter before any row is tested.
func (t *Task) Certain() (w Window, err error) {
	if w = t.Candidates(); t.Scan.test != nil {
		w.sel, err = t.filter(t.Scan.test, w.sel, surely)
	}
	return w, err
}

// Exclude takes cells out of the candidates. It ends every window of the task.
func (t *Task) Exclude(sel Selection) {
	t.setCandidates(t.push(runs.Subtract(t.arena, t.candidates, sel)))
}

// Limit says that only the first n rows are wanted, so that fewer may be fetched.
func (t *Task) Limit(n int) {
	if t.Scan.test == nil {
		t.setCandidates(t.push(runs.Head(t.arena, t.candidates, n)))
	}
}

// ByPiece yields the part of sel in each piece that has one.
func (t *Task) ByPiece(sel Selection) iter.Seq2[int, Selection] {
	return func(yield func(int, Selection) bool) {
		for len(sel) > 0 {
			i := sel[0].Start / t.Span
			n := runs.Search(sel, (i+1)*t.Span)
			if !yield(i, sel[:n]) {
				return
			}
			sel = sel[n:]
		}
	}
}

// windows visits the candidates in stretches of at most size cells, which are read, tested and used while
// they are in the processor's cache. Within a piece the cuts depend on that piece alone. visit reports whether to go on.
func (t *Task) windows(size int, visit func(Selection) (bool, error)) error {
	for first := 0; first < len(t.Pieces); {
		end, cells := first+1, t.Pieces[first].Cells
		for ; end < len(t.Pieces) && cells+t.Pieces[end].Cells <= int64(size); end++ {
			cells += t.Pieces[end].Cells
		}
		start, stop := first*t.Span, end*t.Span
		for lo := start; ; {
			rest := t.candidates[runs.Search(t.candidates, lo):]
			if len(rest) == 0 || rest[0].Start >= stop || lo == stop {
				break
			}
			hi := stop
			if cells > int64(size) {
				lo = max(lo, rest[0].Start)
				hi = min(lo+size-(lo-start)%size, stop)
			}
			if err := t.Scan.Err(); err != nil {
				return err
			}
			t.arena = t.arena[:0]
			more, err := visit(t.push(runs.Clip(t.arena, rest, lo, hi, 0)))
			if t.forget(); err != nil || !more {
				return err
			}
			lo = hi
		}
		t.Drop(first, end)
		first = end
	}
	return nil
}

// A Sink takes the rows of a task.
type Sink interface {
	// Consume takes a window, which is not empty and lasts until it returns. It reports whether it wants more.
	Consume(w Window) (more bool, err error)
}

// Feed gives a sink the candidates that pass the filter, in windows of at most size rows. It
// first fetches, all at once, what is sure to be read: the given operands, if no row test can spare them.
func (t *Task) Feed(sink Sink, size int, operands []*plan.Operand) error {
	for i := range t.ByPiece(t.candidates) {
		t.used[i] = true
	}
	test, wanted, needed := t.Scan.test, t.candidates, operands
	if test != nil {
		needed = nil
	}
	if first := test.first(); first != nil {
		var err error
		if _, wanted, err = t.consult(first, wanted, exactly); err != nil {
			return err
		}
		needed = first.term.Operands
	}
	if err := t.prefetch(needed, wanted); err != nil {
		return err
	}
	absentSink, _ := sink.(AbsentSink)
	if err := t.settleAbsent(absentSink, operands, wanted); err != nil {
		return err
	}
	return t.windows(size, func(sel Selection) (bool, error) {
		var err error
		if test != nil {
			var taken Selection
			if sel, err = t.filter(test, sel, exactly); err == nil {
				taken, err = t.giveAbsent(absentSink, operands, sel)
			}
			if len(taken) > 0 {
				sel = t.push(runs.Subtract(t.arena, sel, taken))
			}
		}
		if err != nil || len(sel) == 0 {
			return true, err
		}
		return sink.Consume(Window{t, sel})
	})
}
