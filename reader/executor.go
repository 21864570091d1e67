package reader

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// remoteTasks is how many tasks may wait for a remote store at once, memory allowing.
const remoteTasks = 64

// An executor runs a scan's tasks in parallel and hands out their results in
// order. Only its caller starts tasks, so a scan that is not read stands still.
type executor[R any] struct {
	s       *scan
	tasks   *dispatcher
	run     func(*worker) (R, error)
	discard func(R) // frees a result that is not handed out; may be nil
	// vet, if not nil, sees each task before it starts, and reports whether more should follow.
	vet func(*task) bool

	queue    []*future[R]
	waiting  *task // cut, but not yet within the budget
	ended    bool
	finished int
	inUse    int64 // the cost of the result handed out last

	// Runners take the tasks that have not begun, and end when there is none.
	mu      sync.Mutex
	pending []*future[R]
	runners int
}

type future[R any] struct {
	task   *task
	done   chan struct{}
	cost   int64
	result R
	err    error
}

func newExecutor[R any](s *scan, c cutting, run func(*worker) (R, error)) *executor[R] {
	return &executor[R]{s: s, tasks: newDispatcher(s, c), run: run}
}

// window returns how many tasks may be under way.
func (e *executor[R]) window() int {
	// Few results keep few buffers in use, which then stay in the processor's cache.
	// But where most tasks may have little to do, the next costly one should be in reach.
	n := 2*e.s.ds.workers + 1
	if len(e.s.terms) > 0 {
		n *= 8
	}
	if !e.s.ds.local {
		n = max(n, remoteTasks)
	}
	if e.tasks.cautious {
		n = min(n, 1+e.finished)
	}
	return n
}

func (e *executor[R]) fill() {
	for len(e.queue) < e.window() {
		if e.waiting == nil && !e.ended {
			e.waiting = e.tasks.next()
			e.ended = e.waiting == nil || e.vet != nil && !e.vet(e.waiting)
		}
		t := e.waiting
		if t == nil || len(e.queue) > 0 && t.cost > e.s.budget-e.s.reserved.Load() {
			return
		}
		f := &future[R]{task: t, done: make(chan struct{}), cost: min(t.cost, e.s.budget)}
		e.s.reserved.Add(f.cost)
		e.queue, e.waiting = append(e.queue, f), nil
		e.mu.Lock()
		if e.pending = append(e.pending, f); e.runners < e.s.ds.workers || !e.s.ds.local {
			e.runners++
			go e.runner()
		}
		e.mu.Unlock()
	}
}

// runner works through tasks on one goroutine, since growing a new one's stack costs as much as a small task.
func (e *executor[R]) runner() {
	for {
		e.mu.Lock()
		if len(e.pending) == 0 {
			e.runners--
			e.mu.Unlock()
			return
		}
		f := e.pending[0]
		e.pending[0], e.pending = nil, e.pending[1:]
		e.mu.Unlock()
		e.work(f)
		runtime.Gosched() // lets the caller take the result, and start more
	}
}

func (e *executor[R]) work(f *future[R]) {
	s := e.s
	defer close(f.done)
	s.ds.running.RLock()
	defer s.ds.running.RUnlock()
	s.cpu <- struct{}{}
	defer func() { <-s.cpu }()
	w := newWorker(s, s.layout, f.task)
	defer w.release()
	defer func() {
		// The caller cannot recover on this goroutine, where its own store or codec runs too.
		if r := recover(); r != nil {
			s.abort(fmt.Errorf("panic in a scan: %v\n%s", r, debug.Stack()))
		}
	}()
	if f.err = s.err(); f.err == nil {
		f.result, f.err = e.run(w)
	}
	w.count()
}

// next returns the next result. It reports false at the end or with an error.
func (e *executor[R]) next() (result R, ok bool, err error) {
	e.s.reserved.Add(-e.inUse)
	e.inUse = 0
	e.fill()
	if len(e.queue) == 0 {
		if err = e.s.err(); err == nil {
			e.s.done.Store(e.s.Chunks()) // that may count chunks which the walk has passed over
		}
		return result, false, err
	}
	f := e.queue[0]
	<-f.done
	if err := e.s.err(); err != nil {
		return result, false, err
	}
	if f.err != nil {
		return result, false, f.err
	}
	e.queue[0] = nil
	e.queue, e.inUse = e.queue[1:], f.cost
	e.finished++
	if !e.tasks.cautious && len(e.queue) > 0 {
		e.fill()
	}
	return f.result, true, nil
}

// each passes every result to use, and closes the executor.
func (e *executor[R]) each(use func(R) error) error {
	defer e.close()
	for {
		result, ok, err := e.next()
		if ok && use != nil {
			err = use(result)
		}
		if !ok || err != nil {
			return err
		}
	}
}

// close waits for the tasks under way, which ends the scan if there are any, and frees what they made.
func (e *executor[R]) close() {
	if len(e.queue) > 0 {
		e.s.cancel()
	}
	for _, f := range e.queue {
		if <-f.done; e.discard != nil {
			e.discard(f.result)
		}
	}
	if e.waiting != nil {
		e.waiting.pieces[0].split.release(e.s)
	}
	e.tasks.close()
	e.queue, e.waiting, e.ended = nil, nil, true
}
