package agg

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// States holds the state of each of some slots. Goroutines may update different slots at once.
type States struct {
	spec    *Spec
	len     int
	columns []vec.Vector

	// The columns that count take no memory while they are all zeros. Most maps
	// have no nulls, and the caller often knows the number of rows without counting.
	mu sync.Mutex
}

// NewStates returns n empty slots, which need no release.
func (s *Spec) NewStates(n int) *States {
	st := &States{spec: s, columns: make([]vec.Vector, len(s.columns))}
	for i, kind := range s.columns {
		st.columns[i] = vec.Vector{Kind: kind, Mem: vec.Heap}
	}
	st.Resize(n)
	return st
}

// StatesOf returns the n slots that [States.Columns] has returned. It works in their memory.
func (s *Spec) StatesOf(columns []vec.Vector, n int) *States {
	return &States{spec: s, len: n, columns: columns}
}

// Len returns the number of slots.
func (st *States) Len() int { return st.len }

// Resize makes the number of slots n. New slots are empty. Memory is kept for them when it shrinks.
func (st *States) Resize(n int) {
	for i := range st.columns {
		if c := &st.columns[i]; i > len(st.spec.measures) || c.Len > 0 {
			resize(c, n)
		}
	}
	for _, p := range st.spec.parts {
		if r, ok := p.reducer.(initializer); ok && n > st.len {
			r.initialize(st.columns[p.first:p.end], st.len, n)
		}
	}
	st.len = n
}

func resize(v *vec.Vector, n int) {
	if v.Len = n; v.Kind == vec.Text {
		v.Text = resized(v.Text, n)
	} else {
		v.Data = resized(v.Data, n*v.Kind.Width())
	}
}

func resized[T any](s []T, n int) []T {
	old := len(s)
	if n > cap(s) { // doubling, since append's small steps leave much garbage
		const least = 16 // which keeps the smallest buffers aligned
		if old == 0 {
			return pool.Zeros[T](max(n, least))[:n]
		}
		return append(make([]T, 0, max(n, 2*old, least)), s...)[:n]
	}
	s = s[:n]
	clear(s[min(old, n):])
	return s
}

// counter returns one of the columns that count: 0 for rows, or 1 plus a measure for the rows that it skips.
func (st *States) counter(column int) []int64 {
	st.mu.Lock()
	defer st.mu.Unlock()
	c := &st.columns[column]
	if c.Len < st.len {
		resize(c, st.len)
	}
	return int64s(c)
}

// Rows returns the number of rows of each slot, for the caller to read or set.
func (st *States) Rows() []int64 { return st.counter(0) }

// CountRows adds the rows of segs to the slots at their places. [States.Add] does not.
func (st *States) CountRows(segs []vec.Segment) {
	counts := st.Rows()
	for _, seg := range segs {
		increment(counts, seg)
	}
}

func increment(counts []int64, seg vec.Segment) {
	if seg.Step == 0 {
		counts[seg.At] += int64(seg.Len)
		return
	}
	for i := range seg.Len {
		counts[seg.At+i*seg.Step]++
	}
}

// Add takes the rows of segs into the slots at their places. The inputs hold no NaN that is not null.
func (st *States) Add(inputs []vec.Vector, segs []vec.Segment) {
	for m, args := range st.spec.measures {
		x, y := &inputs[args[0]], &inputs[args[len(args)-1]]
		in, scratch := rows{x: x, y: y, valid: x.Valid}, []byte(nil)
		if x.Valid == nil {
			in.valid = y.Valid
		} else if y.Valid != nil && x != y {
			scratch = pool.Get((x.Len + 7) / 8)
			bitutil.BitmapAnd(x.Valid, y.Valid, 0, 0, scratch, 0, int64(x.Len))
			in.valid = scratch
		}
		if in.valid != nil {
			countSkipped(st.counter(1+m), in, segs)
		}
		for _, p := range st.spec.parts {
			if p.measure == m {
				p.reducer.add(st.columns[p.first:p.end], in, segs)
			}
		}
		pool.Put(scratch)
	}
}

func countSkipped(skipped []int64, in rows, segs []vec.Segment) {
	for _, seg := range segs {
		if seg.Step == 0 {
			skipped[seg.At] += int64(seg.Len - in.count(seg))
			continue
		}
		for part := range in.split(seg, false) {
			increment(skipped, part)
		}
	}
}

// AddRepeated takes the first row of the inputs, times over, into a slot that is empty.
func (st *States) AddRepeated(inputs []vec.Vector, slot int, times int64) {
	st.Add(inputs, []vec.Segment{{Len: 1, At: slot}})
	for m := range st.spec.measures {
		if c := &st.columns[1+m]; c.Len > 0 {
			int64s(c)[slot] *= times
		}
	}
	for _, p := range st.spec.parts {
		p.reducer.repeat(st.columns[p.first:p.end], slot, times)
	}
}

// A summarizer is a reducer that needs only the extremes of the values that it takes.
type summarizer interface {
	addExtremes(state []vec.Vector, slot int, least, greatest vec.Key)
}

// AddSummary takes in values of an input of which only the number of nulls and the
// extremes are known. Those are null if all values are. The spec must be summarizable.
func (st *States) AddSummary(input, slot int, nulls int64, least, greatest vec.Key) {
	m := slices.IndexFunc(st.spec.measures, func(args []int) bool { return args[0] == input })
	if nulls > 0 {
		st.counter(1 + m)[slot] += nulls
	}
	for _, p := range st.spec.parts {
		if p.measure == m && !least.Null {
			p.reducer.(summarizer).addExtremes(st.columns[p.first:p.end], slot, least, greatest)
		}
	}
}

// Merge takes the slots of src, as the rows of segs, into the slots at their places.
func (st *States) Merge(src *States, segs []vec.Segment) {
	for i := range 1 + len(st.spec.measures) {
		if src.columns[i].Len > 0 {
			addCounts(st.counter(i), int64s(&src.columns[i]), segs)
		}
	}
	for _, p := range st.spec.parts {
		p.reducer.merge(st.columns[p.first:p.end], src.columns[p.first:p.end], segs)
	}
}

func addCounts(counts, more []int64, segs []vec.Segment) {
	for _, seg := range segs {
		for i, n := range more[seg.Row : seg.Row+seg.Len] {
			counts[seg.At+i*seg.Step] += n
		}
	}
}

// Gather returns n slots that are copies of those at the places of segs. They must be released.
func (st *States) Gather(segs []vec.Segment, n int) *States {
	out := &States{spec: st.spec, len: n, columns: make([]vec.Vector, len(st.columns))}
	for i := range st.columns {
		out.columns[i] = vec.Vector{Kind: st.columns[i].Kind, Mem: vec.Heap}
		if st.columns[i].Len > 0 || i == 0 {
			out.columns[i] = vec.New(vec.Scratch, st.columns[i].Kind, n)
		}
		if st.columns[i].Len > 0 {
			vec.Gather(&out.columns[i], &st.columns[i], segs)
		} else if i == 0 {
			clear(out.columns[i].Data)
		}
	}
	return out
}

// Release frees the slots.
func (st *States) Release() { vec.ReleaseAll(st.columns) }

// Columns returns the states as columns of the spec's kinds, which share their memory.
func (st *States) Columns() []vec.Vector {
	for i := range 1 + len(st.spec.measures) {
		st.counter(i)
	}
	return st.columns
}

// Result returns the value of a call for each slot. It is null where there are too few rows, as in SQL.
// For a holistic call it returns the number of values, which a [Walker] needs.
func (st *States) Result(mem memory.Allocator, call int) (vec.Vector, error) {
	m, counts := st.spec.methods[call], st.Rows()
	if skipped := &st.columns[1+m.measure]; m.measure >= 0 && skipped.Len > 0 {
		scratch := pool.Get(8 * st.len)
		defer pool.Put(scratch)
		left := pool.As[int64](scratch)
		for i, n := range int64s(skipped) {
			left[i] = counts[i] - n
		}
		counts = left
	}
	how := m.method
	if how.holistic != nil {
		how = bindCount(Call{}, nil, false)
	}
	var state []vec.Vector
	if m.part >= 0 {
		state = st.columns[st.spec.parts[m.part].first:st.spec.parts[m.part].end]
	}
	out := vec.New(mem, how.kind, st.len)
	if err := how.finish(&out, state, counts); err != nil {
		out.Release()
		return out, err
	}
	for slot, n := range counts {
		if n == 0 && !how.zero {
			out.SetNull(slot)
		}
	}
	return out, nil
}
