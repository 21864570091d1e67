package dense

import (
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// An Aggregation is the operator that gives the groups of a space, tile by tile.
type Aggregation struct {
	scan     *scan.Scan
	grouping *plan.Grouping
	space    *Space
	spec     *agg.Spec
	tiling   Tiling
	finishes bool

	// fromAxes means that no chunk need be visited, and fromIndex that one which matches wholly, and is in one group, need not be read.
	fromAxes, fromIndex bool
	// isFull means that every cell of the hull is a row, so that rows need no counting.
	isFull bool
	// ascends means that each cell of a chunk has a slot of its own, in the order of the cells.
	ascends bool

	tasks *scan.Dispatcher
	jobs  *scan.Executor[result]
	spans []span  // of the next tile, or nil
	open  []*tile // those with jobs still to start, in order
	// alive counts the tiles that have memory, and reserved the bytes of that and of the spare.
	alive    int
	reserved int64
	spare    []*memory
}

// A result is that of a task, or a batch of groups. The last batch of a tile has the tile too.
type result struct {
	task  *task
	batch *vec.Batch
	last  *tile
}

// New returns the groups of a scan. Their columns are the keys and then, if finishes is set, the
// results of the calls, and otherwise the states. Unless the tiling has lists, a holistic call gives its number of values.
func New(s *scan.Scan, space *Space, spec *agg.Spec, tiling Tiling, finishes bool) *Aggregation {
	p := s.Plan
	a := &Aggregation{scan: s, grouping: p.Grouping, space: space, spec: spec, tiling: tiling, finishes: finishes, spans: tiling.advance(nil)}
	a.fromAxes, a.isFull = space.fromAxes(spec), space.isFull(spec)
	a.fromIndex = space.summarizes(spec, func(o *plan.Operand) bool { return o.Source != nil && o.Source.Aligned && s.Index(o.Column) != nil })
	a.ascends = true
	for d := range p.Layout.Dims {
		a.ascends = a.ascends && (p.Layout.Fastest(d) < 0 || slices.ContainsFunc(space.dims, func(k *keyDim) bool { return k.dim == d && k.runs == nil }))
	}
	// A task may hold the inputs of all its rows. The size of a piece must not depend on whether they are listed.
	sizing := scan.Sizing{FixedPieces: true, WholeChunks: a.fromIndex}
	if !space.reduces || spec.HolisticInputs() != nil {
		for _, kind := range spec.Inputs {
			sizing.RowBytes += kind.Bytes()
		}
	}
	a.tasks = scan.NewDispatcher(s, sizing)
	a.jobs = scan.NewExecutor(s, a.nextJob)
	a.jobs.Discard = func(r result) {
		if r.batch.Release(); r.task != nil {
			r.task.discard()
		}
	}
	return a
}

// summarizes reports whether counts and extremes answer every call, and all inputs pass a test.
func (s *Space) summarizes(spec *agg.Spec, is func(*plan.Operand) bool) bool {
	return spec.Summarizable() && !slices.ContainsFunc(s.plan.Grouping.Inputs, func(o *plan.Operand) bool { return !is(o) })
}

func (s *Space) fromAxes(spec *agg.Spec) bool {
	p := s.plan
	return len(p.Terms) == 0 && p.IsCut && !p.IsSliced() &&
		s.summarizes(spec, func(o *plan.Operand) bool { return o.Axis != nil && !o.MayFail() && o.Type.Kind.IsOrdered() })
}

func (s *Space) isFull(spec *agg.Spec) bool {
	p := s.plan
	return !s.fromAxes(spec) && p.IsBox() && p.Cells() > 0 && p.Cells() < region.Overflow
}

// Next returns the next groups, or nil after the last.
func (a *Aggregation) Next() (*vec.Batch, error) {
	for {
		r, ok, err := a.jobs.Next()
		if !ok {
			if err == nil {
				a.scan.Complete()
			}
			return nil, err
		}
		if r.task != nil {
			r.task.finish()
			t := r.task.tile
			t.running[0], t.running = nil, t.running[1:]
		}
		if r.last != nil {
			a.retire(r.last)
		}
		if r.batch != nil {
			return r.batch, nil
		}
	}
}

// Close stops the work and frees the tiles.
func (a *Aggregation) Close() {
	a.jobs.Close()
	a.tasks.Close()
	a.scan.Budget.Release(a.reserved)
	a.open, a.spare, a.reserved = nil, nil, 0
}

// nextJob hands out the groups of a finished tile before it reads on.
func (a *Aggregation) nextJob() *scan.Job[result] {
	for a.scan.Err() == nil {
		if len(a.open) > 0 && a.open[0].scanned && len(a.open[0].running) == 0 {
			t := a.open[0]
			if !t.hasRows && len(t.sides) > 0 {
				a.open = a.open[1:]
				a.retire(t)
				continue
			}
			job := a.emitJob(t)
			if t.emitted == t.slots {
				a.open = a.open[1:]
			}
			return job
		}
		if last := len(a.open) - 1; (last < 0 || a.open[last].scanned) && !a.openTile() {
			return nil
		}
		t := a.open[len(a.open)-1]
		if a.fromAxes {
			k := &task{op: a, tile: t}
			t.running, t.scanned = []*task{k}, true
			return &scan.Job[result]{Run: func() (result, error) { return result{task: k}, a.answerFromAxes(t) }}
		}
		if pieces := a.tasks.Next(); len(pieces) > 0 {
			return scan.TaskJob(a.tasks, pieces, newTask(a, t, pieces).run)
		}
		t.scanned = true
	}
	return nil
}

// openTile begins the next tile, if there is one and it fits beside the others.
func (a *Aggregation) openTile() bool {
	if a.spans == nil {
		return false
	}
	slots := 1
	for _, s := range a.spans {
		slots *= s.end - s.first
	}
	var m *memory
	for m == nil && len(a.spare) > 0 {
		if m, a.spare = a.spare[0], a.spare[1:]; m.slots < slots {
			a.reserve(-m.slots)
			m = nil
		}
	}
	if m == nil {
		if a.alive > 0 && a.reserved+int64(slots)*a.tiling.slotBytes > a.tiling.room {
			return false
		}
		m = &memory{slots: slots}
		a.reserve(slots)
	}
	t := newTile(a.space, a.spans)
	t.memory, a.alive = m, a.alive+1
	a.open, a.spans = append(a.open, t), a.tiling.advance(a.spans)
	a.tasks.Restart(t.region(a.scan.Plan.Layout))
	return true
}

func (a *Aggregation) reserve(slots int) {
	a.scan.Budget.Reserve(int64(slots) * a.tiling.slotBytes)
	a.reserved += int64(slots) * a.tiling.slotBytes
}

func (a *Aggregation) retire(t *tile) {
	a.spare, a.alive = append(a.spare, t.memory), a.alive-1
}

// ready returns the memory of a tile, which is emptied on the first call.
func (a *Aggregation) ready(t *tile) *memory {
	m := t.memory
	t.prepare.Do(func() {
		if m.states == nil {
			m.states = a.spec.NewStates(m.slots)
			for _, input := range a.tiling.lists {
				m.lists = append(m.lists, a.spec.NewLists(input))
			}
		} else {
			m.states.Resize(0)
		}
		m.states.Resize(t.slots)
		for _, l := range m.lists {
			l.Reset(t.slots, int(a.space.mostRows()), !a.space.reduces)
		}
		t.hasRows = true
	})
	return m
}
