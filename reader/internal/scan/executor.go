package scan

import (
	"runtime"
	"sync"

	"github.com/zarrq/zarrq/internal/guard"
)

// RemoteJobs is how many jobs may wait for a remote store at once, memory allowing.
const RemoteJobs = 64

// A Job is some work of a scan, for any goroutine to do.
type Job[R any] struct {
	// Cost is the memory that it takes from its start until its result has been used.
	Cost int64
	Run  func() (R, error)
	// Drop, if not nil, is called in place of Run if the job is never run.
	Drop func()
}

// An Executor runs jobs in parallel and hands out their results in order. Only
// its caller starts jobs, so a scan that is not read stands still.
type Executor[R any] struct {
	// Discard, if not nil, frees a result that is not handed out.
	Discard func(R)
	// Gradual makes it start with one job, and allow one more for each that ends, since a few may be all that is needed.
	Gradual bool

	scan *Scan
	// source returns the next job, or nil if there is none until more results have been used.
	source   func() *Job[R]
	queue    []*future[R]
	waiting  *Job[R] // not yet within the budget
	finished int
	inUse    int64 // the cost of the result handed out last

	// Runners take the jobs that have not begun, and end when there is none.
	mu      sync.Mutex
	pending []*future[R]
	runners int
}

type future[R any] struct {
	job    *Job[R]
	done   chan struct{}
	result R
	err    error
}

// NewExecutor returns an executor of the jobs that source returns. That is called on the
// caller's goroutine, and returns nil when it has no job, or none until more results have been used.
func NewExecutor[R any](s *Scan, source func() *Job[R]) *Executor[R] {
	return &Executor[R]{scan: s, source: source}
}

// ahead returns how many jobs may be under way.
func (e *Executor[R]) ahead() int {
	// Few results keep few buffers in use, which then stay in the processor's cache.
	// But where most tasks may have little to do, the next costly one should be in reach.
	n := 2*e.scan.Options.Workers + 1
	if len(e.scan.Plan.Terms) > 0 {
		n *= 8
	}
	if !e.scan.local {
		n = max(n, RemoteJobs)
	}
	if e.Gradual {
		n = min(n, 1+e.finished)
	}
	return n
}

func (e *Executor[R]) fill() {
	s := e.scan
	for len(e.queue) < e.ahead() {
		if e.waiting == nil {
			if e.waiting = e.source(); e.waiting == nil {
				return
			}
			e.waiting.Cost = min(e.waiting.Cost, int64(s.Budget.Limit()))
		}
		if len(e.queue) == 0 {
			s.Budget.Reserve(e.waiting.Cost)
		} else if !s.Budget.TryReserve(e.waiting.Cost) {
			return
		}
		f := &future[R]{job: e.waiting, done: make(chan struct{})}
		e.queue, e.waiting = append(e.queue, f), nil
		e.mu.Lock()
		if e.pending = append(e.pending, f); e.runners < s.Options.Workers || !s.local {
			e.runners++
			go e.runner()
		}
		e.mu.Unlock()
	}
}

// runner works through jobs on one goroutine, since growing a new one's stack costs as much as a small job.
func (e *Executor[R]) runner() {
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

func (e *Executor[R]) work(f *future[R]) {
	s := e.scan
	defer close(f.done)
	s.env.running.RLock()
	defer s.env.running.RUnlock()
	s.cpu <- struct{}{}
	defer func() { <-s.cpu }()
	if f.err = s.Err(); f.err != nil {
		f.job.drop()
		return
	}
	// The caller cannot recover on this goroutine, where its own store or codec runs too.
	if panicked := guard.Do(func() error {
		f.result, f.err = f.job.Run()
		return nil
	}); panicked != nil {
		s.abort(panicked)
	}
}

func (j *Job[R]) drop() {
	if j != nil && j.Drop != nil {
		j.Drop()
	}
}

// Next returns the next result. It reports false at the end or with an error.
func (e *Executor[R]) Next() (result R, ok bool, err error) {
	e.scan.Budget.Release(e.inUse)
	e.inUse = 0
	e.fill()
	if len(e.queue) == 0 {
		return result, false, e.scan.Err()
	}
	f := e.queue[0]
	<-f.done
	if err := e.scan.Err(); err != nil {
		return result, false, err
	}
	if f.err != nil {
		return result, false, f.err
	}
	e.queue[0] = nil
	e.queue, e.inUse = e.queue[1:], f.job.Cost
	e.finished++
	if !e.Gradual && len(e.queue) > 0 {
		e.fill()
	}
	return f.result, true, nil
}

// Each passes every result to use, which may be nil, and closes the executor.
func (e *Executor[R]) Each(use func(R) error) error {
	defer e.Close()
	for {
		result, ok, err := e.Next()
		if ok && use != nil {
			err = use(result)
		}
		if !ok || err != nil {
			return err
		}
	}
}

// Close waits for the jobs under way, which ends the scan if there are any, and frees what they made.
func (e *Executor[R]) Close() {
	if len(e.queue) > 0 {
		e.scan.cancel()
	}
	for _, f := range e.queue {
		if <-f.done; e.Discard != nil {
			e.Discard(f.result)
		}
	}
	e.waiting.drop()
	e.queue, e.waiting, e.source = nil, nil, func() *Job[R] { return nil }
}
