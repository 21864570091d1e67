package op

import (
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A countSink fills the table of a hashSink from an index's counts, and leaves to it only the chunks that the index cannot count.
type countSink struct {
	hash    *hashSink
	counter scan.Counter
}

func (c countSink) run(task *scan.Task) error {
	if c.counter.Filters() {
		counted, err := c.count(task.Unpruned())
		if err != nil {
			return err
		}
		task.Exclude(counted)
	}
	if err := task.Prune(); err != nil {
		return err
	}
	return task.Feed(c, plan.WindowRows, nil)
}

func (c countSink) Consume(w scan.Window) (bool, error) {
	counted, err := c.count(w)
	if err != nil || runs.Count(counted) == w.Len() {
		return true, err
	}
	return c.hash.Consume(w.Without(counted))
}

// count returns the cells that it has dealt with.
func (c countSink) count(w scan.Window) (counted scan.Selection, err error) {
	h := c.hash
	groups, keys := h.groups[0], h.keys[:len(h.tables.grouping.Keys)]
	err = c.counter.Count(w, func(cells scan.Window, tally *scan.Tally) {
		if counted = append(counted, cells.Cells()...); len(tally.Counts) == 0 {
			return
		}
		for i := range keys {
			keys[i].Set(&tally.Keys[i])
		}
		h.segs = groups.Assign(h.segs[:0], keys, len(tally.Counts))
		for _, seg := range h.segs {
			for k := range seg.Len {
				slot, s := seg.At+k*seg.Step, tally.Summary(seg.Row+k)
				groups.States.Rows()[slot] += tally.Counts[seg.Row+k]
				for input := range h.tables.grouping.Inputs {
					groups.States.AddSummary(input, slot, s.Nulls, s.Least, s.Greatest)
				}
			}
		}
	})
	return counted, err
}
