package dense

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A task turns windows into updates of a tile. It applies one at once if no earlier task can still touch its
// slots, and else keeps it. What it still has at its end is applied by whoever takes the tasks' results in order. So no task waits.
type task struct {
	op     *Aggregation
	tile   *tile
	placer *placer
	segs   []vec.Segment

	// box has the range of codes that it can touch along each side, and after the earlier tasks whose boxes meet that.
	box   []span
	after []*task
	// settled is the slot below which it will update none. ascends says that its rows come in the order of their slots.
	settled atomic.Int64
	ascends bool
	pending []update
}

// An update is what one window adds to a tile.
type update struct {
	segs    []vec.Segment // from the rows to the slots
	highest int           // of the slots
	inputs  []vec.Vector
	// reduced, if set, has the rows of each segment reduced already. merges ties its slots to the tile's.
	reduced *agg.States
	merges  []vec.Segment
}

func newTask(a *Aggregation, t *tile, pieces []scan.Piece) *task {
	k := &task{op: a, tile: t, box: make([]span, len(t.sides)), ascends: len(pieces) == 1 && a.ascends}
	for i := range t.sides {
		sd, box := &t.sides[i], span{math.MaxInt, 0}
		for _, p := range pieces {
			sd.each(p.Lo[sd.key.dim], p.Hi[sd.key.dim], func(r slotRun) {
				box = span{min(box.first, r.code), max(box.end, r.at(r.pos+r.len-1)+1)}
			})
		}
		k.box[i] = box
	}
	for _, earlier := range t.running {
		if slices.EqualFunc(k.box, earlier.box, func(a, b span) bool { return a.first < b.end && b.first < a.end }) {
			k.after = append(k.after, earlier)
		}
	}
	t.running = append(t.running, k)
	return k
}

func (k *task) run(t *scan.Task) (result, error) {
	k.placer = newPlacer(k.op.space, k.tile)
	err := k.count(t)
	if err == nil {
		err = t.Prune()
	}
	if err == nil && k.op.fromIndex {
		err = k.summarize(t)
	}
	if err == nil {
		err = t.Feed(k, plan.WindowRows, k.op.grouping.Inputs)
	}
	if k.applyAllowed(); err == nil && len(k.pending) == 0 {
		k.settled.Store(math.MaxInt64)
	}
	return result{task: k}, err
}

// Consume is part of scan.Sink.
func (k *task) Consume(w scan.Window) (bool, error) {
	if err := w.Prefetch(k.op.grouping.Inputs); err != nil {
		return false, err
	}
	if !k.op.space.reduces || !w.HasAbsent() {
		return true, k.take(w)
	}
	// An absent chunk is reduced in another way, whichever chunks share its window.
	for _, part := range w.ByPiece() {
		if err := k.take(part); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (k *task) take(w scan.Window) (err error) {
	a := k.op
	k.segs = k.placer.place(k.segs[:0], w)
	u := update{segs: k.segs}
	if a.space.reduces {
		u.reduced, u.merges, u.inputs, err = a.reduce(w, k.segs)
	} else {
		u.inputs, err = w.Measures(a.grouping.Inputs)
	}
	if err == nil {
		k.submit(u)
	}
	return err
}

// reduce returns a slot for each segment of a window, or for each row of one with a step, and what ties these to
// the tile's. It returns the window's inputs too, if they are to be listed.
func (a *Aggregation) reduce(w scan.Window, segs []vec.Segment) (states *agg.States, merges []vec.Segment, inputs []vec.Vector, err error) {
	local, n := make([]vec.Segment, len(segs)), 0
	merges = make([]vec.Segment, len(segs))
	for i, seg := range segs {
		slots := 1 + (seg.Len-1)*seg.Step
		local[i] = vec.Segment{Row: seg.Row, Len: seg.Len, At: n, Step: seg.Step}
		merges[i], n = vec.Segment{Row: n, Len: slots, At: seg.At, Step: seg.Step}, n+slots
	}
	states = a.spec.NewStates(n)
	constants, err := w.ConstantMeasures(a.grouping.Inputs)
	if err != nil {
		return nil, nil, nil, err
	}
	defer vec.ReleaseAll(constants)
	if constants == nil || a.tiling.lists != nil {
		if inputs, err = w.Measures(a.grouping.Inputs); err != nil {
			return nil, nil, nil, err
		}
	}
	if constants == nil {
		states.Add(inputs, local)
	}
	for i := 0; constants != nil && i < len(local); i++ {
		for slot := range merges[i].Len {
			states.AddRepeated(constants, local[i].At+slot, int64(local[i].Len/merges[i].Len))
		}
	}
	if a.tiling.lists == nil {
		vec.ReleaseAll(inputs)
		inputs = nil
	}
	return states, merges, inputs, nil
}

// submit takes over u, whose segments may be the task's scratch.
func (k *task) submit(u update) {
	for _, seg := range u.segs {
		u.highest = max(u.highest, seg.At+(seg.Len-1)*seg.Step)
	}
	if k.applyAllowed(); len(k.pending) == 0 && k.mayApply(&u) {
		k.apply(&u)
		return
	}
	u.segs = slices.Clone(u.segs)
	k.pending = append(k.pending, u)
}

func (k *task) mayApply(u *update) bool {
	return !slices.ContainsFunc(k.after, func(earlier *task) bool { return earlier.settled.Load() <= int64(u.highest) })
}

func (k *task) applyAllowed() {
	for len(k.pending) > 0 && k.mayApply(&k.pending[0]) {
		k.apply(&k.pending[0])
		k.pending = k.pending[1:]
	}
}

// finish applies what is left, once every earlier task is finished.
func (k *task) finish() {
	k.applyAllowed()
	k.after, k.pending = nil, nil
	k.settled.Store(math.MaxInt64)
}

func (k *task) discard() {
	for i := range k.pending {
		vec.ReleaseAll(k.pending[i].inputs)
	}
}

func (k *task) apply(u *update) {
	m := k.op.ready(k.tile)
	if !k.op.isFull {
		m.states.CountRows(u.segs)
	}
	if u.reduced != nil {
		m.states.Merge(u.reduced, u.merges)
	} else {
		m.states.Add(u.inputs, u.segs)
	}
	for i, input := range k.op.tiling.lists {
		m.lists[i].Add(&u.inputs[input], u.segs)
	}
	if vec.ReleaseAll(u.inputs); k.ascends {
		k.settled.Store(int64(u.highest) + 1)
	}
}
