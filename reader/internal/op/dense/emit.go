package dense

import (
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A batch has at most batchGroups groups, and about batchValues listed values to go through.
const batchGroups, batchValues = 32 << 10, 2 << 20

// emitJob returns the job that makes the next batch of a finished tile.
func (a *Aggregation) emitJob(t *tile) *scan.Job[result] {
	n := min(t.slots-t.emitted, batchGroups)
	if a.tiling.lists != nil {
		n = int(min(int64(n), max(batchValues/a.space.mostRows(), 1)))
	}
	groups := runs.Run{Start: t.emitted, Len: n}
	var r result
	if t.emitted += n; t.emitted == t.slots {
		r.last = t
	}
	return &scan.Job[result]{Cost: int64(n) * (a.spec.SlotBytes() + a.scan.Plan.RowBytes()), Run: func() (_ result, err error) {
		if r.batch, err = a.emit(t, groups); err != nil {
			r.batch.Release()
		}
		return r, err
	}}
}

// emit returns those of some groups that have rows, or nil if none has. Groups are numbered in the order of their keys.
func (a *Aggregation) emit(t *tile, groups runs.Run) (*vec.Batch, error) {
	m, mem := a.ready(t), a.scan.Options.Allocator
	strides := func(sd *side) int { return sd.stride }
	kept := []runs.Run{groups}
	slots := t.segments(nil, kept, strides)
	if !a.isFull && (len(t.sides) > 0 || !a.finishes) { // as in SQL, there is one group even of no rows if there is no key
		kept = withRows(m.states.Rows(), slots, groups.Start)
		slots = t.segments(slots[:0], kept, strides)
	}
	b := &vec.Batch{Len: runs.Count(kept), Columns: make([]vec.Vector, len(a.grouping.Keys))}
	labels, err := t.labels()
	if b.Len == 0 || err != nil {
		return nil, err
	}
	states := m.states.Gather(slots, b.Len)
	if a.isFull {
		kernel.Fill(states.Rows(), a.space.unkeyed())
	}
	var codes []vec.Segment
	for i := range t.sides {
		sd := &t.sides[i]
		codes = t.segments(codes[:0], kept, func(other *side) int {
			if other == sd {
				return 1
			}
			return 0
		})
		for _, key := range sd.key.keys {
			b.Columns[key] = vec.New(mem, labels[key].Kind, b.Len)
			vec.Gather(&b.Columns[key], &labels[key], codes)
		}
		if a.isFull && sd.key.runs != nil {
			multiply(states.Rows(), vec.Values[int64](&sd.key.sizes)[sd.first:], codes)
		}
	}
	if !a.finishes {
		b.Columns = append(b.Columns, states.Columns()...)
		return b, nil
	}
	defer states.Release()
	results, err := a.grouping.Results(mem, states)
	if err == nil {
		a.fromLists(m.lists, results, slots, b.Len)
	}
	b.Columns = append(b.Columns, results...)
	return b, err
}

// fromLists replaces the results of the holistic calls, if there are lists.
func (a *Aggregation) fromLists(lists []agg.Lists, results []vec.Vector, slots []vec.Segment, n int) {
	for call := range results {
		if lists != nil && a.spec.IsHolistic(call) {
			results[call].Release()
			results[call] = vec.New(a.scan.Options.Allocator, a.spec.Kind(call), n)
		}
	}
	for _, l := range lists {
		l.Results(results, slots)
	}
}

// segments ties some groups, as consecutive rows, to the sum over the sides of each one's code times its weight.
func (t *tile) segments(segs []vec.Segment, groups []runs.Run, weight func(*side) int) []vec.Segment {
	row := 0
	for _, r := range groups {
		for done := 0; done < r.Len; {
			seg, rest := vec.Segment{Row: row, Len: r.Len - done}, r.Start+done
			moving := true // along the last side that has several codes
			for i := range slices.Backward(t.sides) {
				sd := &t.sides[i]
				code, step := rest%sd.extent, weight(sd)
				if rest /= sd.extent; moving {
					seg.Len = min(r.Len-done, sd.extent-code)
				}
				if sd.key.reversed {
					code, step = sd.extent-1-code, -step
				}
				if seg.At += code * weight(sd); moving {
					seg.Step, moving = step, sd.extent == 1
				}
			}
			segs, row, done = append(segs, seg), row+seg.Len, done+seg.Len
		}
	}
	return segs
}

// withRows returns the groups, numbered from first, whose slots have rows.
func withRows(rows []int64, slots []vec.Segment, first int) []runs.Run {
	var kept runs.Builder
	for _, seg := range slots {
		for i := range seg.Len {
			if rows[seg.At+i*seg.Step] > 0 {
				kept.Add(first+seg.Row+i, 1)
			}
		}
	}
	return kept.All()
}

// multiply multiplies the rows of segs by the factors at their places.
func multiply(values, factors []int64, segs []vec.Segment) {
	for _, seg := range segs {
		at := seg.At
		for i := range values[seg.Row:][:seg.Len] {
			values[seg.Row+i] *= factors[at]
			at += seg.Step
		}
	}
}
