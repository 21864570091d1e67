package reader

import (
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// An aggregation reduces each task's rows where they are decoded, and merges the results in the order of the tasks.
type aggregation struct {
	*scan
	*grouping
	// lattice is nil if groups are found by hashing their keys.
	lattice *lattice
	// fromIndex means that a chunk that matches wholly, and is in one group, need not be read.
	fromIndex bool
	// spare holds partials that have been merged, for their memory.
	spare chan *partial
}

// A partial is the groups of one task. On a lattice, it has a block of slots for each stretch of the lattice's.
type partial struct {
	groups *agg.Groups
	blocks []vec.Segment // from its slots to the lattice's
	rows   []int64       // by block, for each of its slots
	places map[vec.Segment]int

	segs    []vec.Segment
	blockOf []int
	times   []int64
	keys    []vec.Keys
}

func newAggregateSource(s *scan) (batchSource, error) {
	a, err := newAggregation(s)
	if err != nil {
		return nil, err
	}
	return &computedSource{s: s, compute: func() ([]vec.Vector, []int, error) {
		groups, err := a.reduce()
		if err != nil {
			return nil, nil, err
		}
		if a.lattice == nil {
			return s.result(groups, groups.Order())
		}
		order, ok := a.lattice.order(groups.Rows, len(a.keys))
		if groups = a.lattice.label(groups); !ok {
			order = groups.Order()
		}
		return s.result(groups, order)
	}}, nil
}

const narrowGroups = "group by fewer or coarser keys, or narrow the filter"

func newAggregation(s *scan) (*aggregation, error) {
	a := &aggregation{scan: s, grouping: s.grouping, spare: make(chan *partial, 2*s.ds.workers+1)}
	if !a.byDimensions() {
		return a, nil
	}
	lat, err := newLattice(s.layout, a.grouping, s.ds.memory/a.groupBytes())
	if err != nil {
		return nil, err
	}
	if need := region.Mul(lat.slots, a.groupBytes()); need <= s.ds.memory || len(a.keys) == 0 {
		a.lattice = lat
		s.reserved.Add(lat.slots * a.empty.SlotBytes())
	} else if s.isBox() && s.Chunks() > 0 { // every group has rows
		return nil, s.ds.memoryError("the groups", need, narrowGroups)
	}
	a.fromIndex = a.lattice != nil && a.summarizable() && !slices.ContainsFunc(a.measures, func(o *operand) bool {
		return o.src == nil || !o.src.aligned || o.hasPart || s.indexes[o.col] == nil
	})
	return a, nil
}

// reduce returns the groups. On a lattice they are all of its slots, and have no keys yet.
func (a *aggregation) reduce() (*agg.Groups, error) {
	total := a.empty.Empty()
	if a.lattice != nil {
		total.Resize(int(a.lattice.slots))
		if a.answeredByAxes() {
			return total, a.reduceAxes(total)
		}
	}
	// At worst each row is a group of its own.
	rowBytes := 2 * a.groupBytes()
	if a.lattice != nil && a.lattice.fastest >= 0 {
		rowBytes = (a.empty.SlotBytes() + 64) / int64(max(a.layout.Stride[a.lattice.fastest], 2))
	} else if a.lattice != nil {
		rowBytes = 0
	}
	const fewRows = 8 // to a group in one chunk
	long := a.byDimensions() && a.slotsPerChunk() > int64(a.layout.Cells/fewRows)
	tasks := newExecutor(a.scan, cutting{fixed: true, whole: a.fromIndex, long: long}, a.run)
	tasks.tasks.rowBytes = rowBytes            // only to reserve: the cuts must not follow the way that groups are found
	if a.lattice != nil && len(a.terms) == 0 { // stretches repeat whole, and then share their slots
		tasks.tasks.mostBytes = 2 * a.lattice.slots * a.empty.SlotBytes()
	}
	err := tasks.each(func(p *partial) error {
		if a.lattice != nil {
			total.MergeSlots(p.groups, p.blocks)
			select {
			case a.spare <- p:
			default:
			}
			return nil
		}
		total.Merge(p.groups)
		if need := total.Bytes() + int64(total.Len())*(a.groupBytes()-total.SlotBytes()); need > a.ds.memory {
			return a.ds.memoryError("the groups found so far", need, narrowGroups)
		}
		return nil
	})
	return total, err
}

// slotsPerChunk returns at most how many groups by dimensions a chunk has.
func (a *aggregation) slotsPerChunk() int64 {
	slots := int64(1)
	for d, size := range a.layout.Chunk {
		if slices.ContainsFunc(a.keys, func(o *operand) bool { return o.dim == d }) {
			slots *= size
		}
	}
	return slots
}

func (a *aggregation) newPartial(t *task) *partial {
	select {
	case p := <-a.spare:
		p.groups.Resize(0)
		p.blocks, p.rows = p.blocks[:0], p.rows[:0]
		clear(p.places)
		return p
	default:
	}
	p := &partial{groups: a.empty.Empty(), places: map[vec.Segment]int{}, keys: make([]vec.Keys, len(a.keys))}
	if a.lattice != nil && len(a.terms) == 0 { // growing step by step would map twice the memory
		slots, perChunk := int64(0), a.slotsPerChunk()
		for i := range t.pieces {
			slots += min(t.pieces[i].cells, perChunk)
		}
		p.groups.Resize(int(min(slots, a.lattice.slots)))
		p.groups.Resize(0)
	}
	return p
}

func (a *aggregation) run(w *worker) (*partial, error) {
	p := a.newPartial(w.task)
	err := w.prune()
	if err == nil && a.fromIndex {
		err = a.summarize(w, p)
	}
	if err != nil {
		return nil, err
	}
	operands := slices.Concat(a.keys, a.measures)
	err = w.matches(defaultBatchRows, operands, func(sel selection) (bool, error) {
		err := w.prefetch(operands, sel)
		if err == nil {
			err = a.assign(w, p, sel)
		}
		for i := 0; err == nil && i < len(a.measures); i++ {
			err = p.measure(w, a.measures[i], &p.groups.States[i], sel)
		}
		return true, err
	})
	for i, block := range p.blocks {
		for slot := range block.Len {
			p.groups.Rows[block.Row+slot] = p.rows[i]
		}
	}
	return p, err
}

// assign sets p.segs, which tie the rows of sel to p's slots, and counts the rows.
func (a *aggregation) assign(w *worker, p *partial, sel selection) error {
	if a.lattice != nil {
		p.segs = a.lattice.segments(w, p.segs[:0], sel)
		p.placeBlocks()
		return nil
	}
	for i, o := range a.keys {
		v, err := w.keys(o, sel)
		if err != nil {
			return err
		}
		p.keys[i].Set(&v)
		v.Release()
	}
	p.segs = p.groups.Assign(p.segs[:0], p.keys, runs.Count(sel))
	p.groups.CountRows(p.segs)
	return nil
}

// placeBlocks turns p.segs from the lattice's slots to p's own.
func (p *partial) placeBlocks() {
	p.blockOf = p.blockOf[:0]
	slots, next := p.groups.Len(), 0
	for i := range p.segs {
		seg := &p.segs[i]
		block, rows := vec.Segment{Len: seg.Len, At: seg.At, Step: seg.Step}, int64(1)
		if seg.Step == 0 || seg.Len == 1 {
			block.Len, block.Step, rows = 1, 0, int64(seg.Len)
		}
		// Blocks tend to come round in the same order.
		place, ok := next, next < len(p.blocks) && p.blocks[next] == vec.Segment{Row: p.blocks[next].Row, Len: block.Len, At: block.At, Step: block.Step}
		if !ok {
			place, ok = p.places[block]
		}
		if !ok {
			place, p.places[block] = len(p.blocks), len(p.blocks)
			block.Row, slots = slots, slots+block.Len
			p.blocks, p.rows = append(p.blocks, block), append(p.rows, 0)
		}
		p.rows[place] += rows
		next = place + 1
		p.blockOf = append(p.blockOf, place)
		seg.At, seg.Step = p.blocks[place].Row, min(block.Step, 1)
	}
	p.groups.Resize(slots)
}

// measure takes an operand's values for sel into its state.
func (p *partial) measure(w *worker, o *operand, state *agg.State, sel selection) error {
	v, err := w.constant(o.src, sel)
	if err == nil && v.Len > 0 {
		o.toKeys(&v)
		v.MaskNaN()
		p.repeat(state, &v)
		v.Release()
		return nil
	}
	if err == nil {
		v, err = w.keys(o, sel)
	}
	if err != nil {
		return err
	}
	if w.ds.raw || o.src != nil && o.col.decoder.Packed && o.col.decoder.Loaded.IsFloat() {
		v.MaskNaN()
	}
	state.Add(&v, p.segs)
	v.Release()
	return nil
}

// repeat takes in one value for every row of p.segs, at a cost that does not depend on their number.
func (p *partial) repeat(state *agg.State, v *vec.Vector) {
	p.times = zeroed(p.times, len(p.blocks))
	for i, seg := range p.segs {
		if seg.Step == 0 {
			state.AddRepeated(v, seg.At, 1, int64(seg.Len))
		} else {
			p.times[p.blockOf[i]]++
		}
	}
	for place, times := range p.times {
		if times > 0 {
			state.AddRepeated(v, p.blocks[place].Row, p.blocks[place].Len, times)
		}
	}
}

// summarize answers from the indexes for the chunks that it can, and takes them out of the candidates.
func (a *aggregation) summarize(w *worker, p *partial) (err error) {
	sure := w.candidates
	if w.test != nil {
		if sure, err = w.filter(w.test, sure, surely); err != nil {
			return err
		}
	}
	var whole []selection
	var indexes [][]int64
	for i, part := range w.byPiece(sure) {
		if cells := extent(w.pieces[i].lo, w.pieces[i].hi); int64(runs.Count(part)) == cells {
			if p.segs = a.lattice.segments(w, p.segs[:0], part); len(p.segs) == 1 && (p.segs[0].Step == 0 || cells == 1) {
				whole, indexes = append(whole, part), append(indexes, w.pieces[i].index)
			}
		}
	}
	parts := make([][]*pageindex.Part, len(a.measures))
	for m, o := range a.measures {
		if parts[m], err = w.currentParts(o.col, indexes, nil); err != nil {
			return err
		}
	}
	var answered []runs.Run
	for i, sel := range whole {
		if slices.ContainsFunc(parts, func(of []*pageindex.Part) bool { return of[i] == nil }) {
			continue
		}
		p.segs = a.lattice.segments(w, p.segs[:0], sel)
		p.placeBlocks()
		for m, o := range a.measures {
			part := parts[m][i]
			least, greatest := w.indexes[o.col].extremes(*part)
			p.groups.States[m].AddSummary(p.segs[0].At, part.Rows-part.Nulls, least, greatest)
		}
		answered = append(answered, sel...)
	}
	w.setCandidates(runs.Subtract(w.arena[len(w.arena):], w.candidates, answered))
	return nil
}

func extent(lo, hi []int64) int64 {
	cells := int64(1)
	for d := range lo {
		cells *= hi[d] - lo[d]
	}
	return cells
}
