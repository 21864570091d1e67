package op

import (
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/reader/internal/spill"
)

// tables says which hash tables a scan fills: one with the states of the groups, unless spec is nil,
// and for each of some inputs one that counts the rows with each of its values in each group.
type tables struct {
	grouping *plan.Grouping
	spec     *agg.Spec
	values   []int
}

func newTables(g *plan.Grouping, states bool) tables {
	t := tables{grouping: g, spec: g.Spec(true)}
	if t.values = t.spec.HolisticInputs(); !states {
		t.spec = nil
	}
	return t
}

func (t tables) empty() (groups []*agg.Groups) {
	keys := plan.Kinds(t.grouping.Keys)
	if t.spec != nil {
		groups = append(groups, t.spec.NewGroups(keys))
	}
	for _, input := range t.values {
		groups = append(groups, agg.Counting.NewGroups(append(slices.Clip(keys), t.grouping.Inputs[input].Type.Kind)))
	}
	return groups
}

// hashGroups groups the rows of each task where they are decoded, and passes the results to use in the order of the tasks.
func hashGroups(s *scan.Scan, t tables, part *region.Region, use func([]*agg.Groups) error) error {
	var rowBytes int64 // at worst each row is a group of its own
	for _, groups := range t.empty() {
		rowBytes += groups.GroupBytes()
	}
	operands := slices.Concat(t.grouping.Keys, t.grouping.Inputs)
	counter := s.Counter()
	counts := counter != nil && !t.grouping.ByDimensions() // counts are exact, however the work is cut
	tasks := scan.NewDispatcher(s, scan.Sizing{RowBytes: rowBytes, FixedTasks: true, WholeChunks: counts})
	tasks.Restart(part)
	return scan.RunPass(tasks, func(task *scan.Task) ([]*agg.Groups, error) {
		sink := &hashSink{tables: t, operands: operands, groups: t.empty(), keys: make([]vec.Keys, len(t.grouping.Keys)+1)}
		if counts {
			return sink.groups, countSink{sink, counter}.run(task)
		}
		if err := task.Prune(); err != nil {
			return nil, err
		}
		err := task.Feed(sink, plan.WindowRows, operands)
		if err == nil && sink.absent.rows > 0 {
			sink.addAbsent()
		}
		return sink.groups, err
	}, use, t.spec != nil)
}

type hashSink struct {
	tables   tables
	operands []*plan.Operand
	groups   []*agg.Groups
	keys     []vec.Keys // with room for a value after them
	segs     []vec.Segment
	absent   absentRows
}

// absentRows are the rows of a task that come from absent chunks, and so are all alike. They are
// added at its end in one step, so that the last bits of a sum do not depend on how they arrived.
type absentRows struct {
	rows   int
	values []vec.Vector // of the keys and then the inputs, in one row
}

// ConsumeAbsent is part of scan.AbsentSink.
func (h *hashSink) ConsumeAbsent(w scan.Window) error {
	if h.absent.rows += w.Len(); h.absent.values != nil {
		return nil
	}
	values, err := w.Head(1).Measures(h.operands)
	for i := range values {
		h.absent.values = append(h.absent.values, values[i].Slice(vec.Heap, 0, 1))
	}
	vec.ReleaseAll(values)
	return err
}

func (h *hashSink) addAbsent() {
	keys, groups := len(h.tables.grouping.Keys), h.groups
	inputs := h.absent.values[keys:]
	for i := range keys {
		h.keys[i].Set(&h.absent.values[i])
	}
	count := func(groups *agg.Groups, keys []vec.Keys) (slot int) {
		slot = groups.Assign(nil, keys, 1)[0].At
		groups.States.CountRows([]vec.Segment{{Len: h.absent.rows, At: slot}})
		return slot
	}
	if spec := h.tables.spec; spec != nil {
		repeated := spec.NewStates(1)
		repeated.AddRepeated(inputs, 0, int64(h.absent.rows))
		groups[0].States.Merge(repeated, []vec.Segment{{Len: 1, At: count(groups[0], h.keys[:keys])}})
		groups = groups[1:]
	}
	for i, input := range h.tables.values {
		h.keys[keys].Set(&inputs[input])
		count(groups[i], h.keys)
	}
}

func (h *hashSink) Consume(w scan.Window) (bool, error) {
	if err := w.Prefetch(h.operands); err != nil {
		return false, err
	}
	g, groups := h.tables.grouping, h.groups
	for i, o := range g.Keys {
		v, err := w.View(o)
		if err != nil {
			return false, err
		}
		h.keys[i].Set(&v)
		v.Release()
	}
	inputs, err := w.Measures(g.Inputs)
	if err != nil {
		return false, err
	}
	defer vec.ReleaseAll(inputs)
	if h.tables.spec != nil {
		h.count(groups[0], h.keys[:len(g.Keys)], w.Len())
		groups[0].States.Add(inputs, h.segs)
		groups = groups[1:]
	}
	for i, input := range h.tables.values {
		h.keys[len(g.Keys)].Set(&inputs[input])
		h.count(groups[i], h.keys, w.Len())
	}
	return true, nil
}

func (h *hashSink) count(groups *agg.Groups, keys []vec.Keys, n int) {
	h.segs = groups.Assign(h.segs[:0], keys, n)
	groups.States.CountRows(h.segs)
}

// sortGroups merges the groups that fill passes to add, and returns an operator for each table
// that gives its keys and states in the order of the keys. Together they hold about room bytes at most.
func sortGroups(s *scan.Scan, t tables, room int64, fill func(add func([]*agg.Groups) error) error) ([]Operator, error) {
	var mergers []*groupMerger
	var streams []Operator
	empty := t.empty()
	for _, groups := range empty {
		share := room / 2 / int64(len(empty))
		m := &groupMerger{scan: s, total: groups, spec: groups.Spec(), keys: groups.KeyKinds(), room: share}
		m.sorter = newSorter(s, firstKeys(len(groups.Keys)), share)
		mergers, streams = append(mergers, m), append(streams, m)
	}
	err := fill(func(more []*agg.Groups) error {
		for i, m := range mergers {
			if err := m.add(more[i]); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(mergers); i++ {
		err = mergers[i].flush()
	}
	if err != nil {
		closeAll(streams)
		return nil, err
	}
	return streams, nil
}

func closeAll(operators []Operator) {
	for _, o := range operators {
		o.Close()
	}
}

// A groupMerger merges groups in a hash table for as long as that fits. The groups that come after
// are sorted as they are, and merged at the end. Either way a group takes in its parts one after another, so the bits are the same.
type groupMerger struct {
	scan *scan.Scan
	spec *agg.Spec
	keys []vec.Kind

	total          *agg.Groups // nil once it has gone to the sorter
	room, reserved int64
	sorter         *spill.Sorter
	// repeats says that the sorter may hold a key twice. last is then the latest group, which may go on in the next batch.
	repeats bool
	last    *vec.Batch
}

func (m *groupMerger) add(groups *agg.Groups) error {
	if m.total == nil {
		m.repeats = true
		return m.sort(groups)
	}
	m.total.Merge(groups)
	m.reserve(m.total.Bytes())
	if m.reserved > m.room {
		return m.flush()
	}
	return nil
}

func (m *groupMerger) reserve(bytes int64) {
	m.scan.Budget.Reserve(bytes - m.reserved)
	m.reserved = bytes
}

func (m *groupMerger) flush() (err error) {
	if m.total != nil {
		err, m.total = m.sort(m.total), nil
		m.reserve(0)
	}
	return err
}

func (m *groupMerger) sort(groups *agg.Groups) (err error) {
	const batchRows = 16 << 10
	for first := 0; err == nil && first < groups.Len(); first += batchRows {
		b := groups.Batch(first, min(batchRows, groups.Len()-first))
		err = m.sorter.Add(b)
		b.Release()
	}
	return err
}

func (m *groupMerger) Next() (*vec.Batch, error) {
	for {
		b, err := m.sorter.Next()
		if err != nil || !m.repeats {
			return b, err
		}
		if b == nil {
			b, m.last = m.last, nil
			return b, nil
		}
		groups := m.spec.NewGroups(m.keys)
		for _, rows := range [...]*vec.Batch{m.last, b} {
			if rows != nil {
				groups.MergeBatch(rows)
				rows.Release()
			}
		}
		if m.last = groups.Batch(groups.Len()-1, 1); groups.Len() > 1 {
			return groups.Batch(0, groups.Len()-1), nil
		}
	}
}

func (m *groupMerger) Close() {
	m.sorter.Close()
	m.last.Release()
	m.reserve(0)
	m.total, m.last = nil, nil
}
