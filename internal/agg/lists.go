package agg

import (
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// Lists holds every number that one input has in each of some slots, for holistic
// calls. Goroutines may add to different slots at once, and then read any.
type Lists interface {
	// Reset makes room for so many slots of up to capacity values, all empty. across
	// says that neighbouring rows will tend to go to neighbouring slots, and not to one.
	Reset(slots, capacity int, across bool)
	// Add appends the rows of segs that are not null to the slots at their places.
	Add(v *vec.Vector, segs []vec.Segment)
	// Results sets the rows of segs, in the results of the spec's holistic calls on this input, from the slots at their places.
	Results(results []vec.Vector, segs []vec.Segment)
}

// ListBytes returns the memory that a slot of [Lists] takes, and false if the input cannot be listed.
func (s *Spec) ListBytes(input int, capacity int64) (int64, bool) {
	const most = 1<<31 - 1
	return 4 + min(capacity, most)*s.Inputs[input].Bytes(), s.Inputs[input] != vec.Text && capacity <= most
}

// NewLists returns lists for an input that can be listed.
func (s *Spec) NewLists(input int) Lists {
	return [...]func(*Spec, int) Lists{
		vec.Bool: newLists[uint8], vec.Uint8: newLists[uint8], vec.Uint16: newLists[uint16], vec.Uint32: newLists[uint32], vec.Uint64: newLists[uint64],
		vec.Int8: newLists[int8], vec.Int16: newLists[int16], vec.Int32: newLists[int32], vec.Int64: newLists[int64],
		vec.Float32: newLists[float32], vec.Float64: newLists[float64],
	}[s.Inputs[input]](s, input)
}

// In lists, value k of a slot is at slot*slotStride + k*valueStride. One of the strides is 1, so that a chunk's rows are written in order.
type lists[T kernel.Number] struct {
	spec  *Spec
	calls []int

	values                            []T
	lengths                           []int32
	capacity, slotStride, valueStride int
}

func newLists[T kernel.Number](s *Spec, input int) Lists {
	l := &lists[T]{spec: s}
	for i, c := range s.Calls {
		if s.IsHolistic(i) && c.Inputs[0] == input {
			l.calls = append(l.calls, i)
		}
	}
	return l
}

func (l *lists[T]) Reset(slots, capacity int, across bool) {
	if l.lengths = resized(l.lengths[:0], slots); len(l.values) < slots*capacity {
		l.values = nil // for the collector to take, should it run now
		l.values = make([]T, slots*capacity)
	}
	if l.capacity, l.slotStride, l.valueStride = capacity, capacity, 1; across {
		l.slotStride, l.valueStride = 1, slots
	}
}

func (l *lists[T]) Add(v *vec.Vector, segs []vec.Segment) {
	all, in := vec.Values[T](v), rows{valid: v.Valid}
	for _, seg := range segs {
		for part := range in.present(seg) {
			l.add(all[part.Row:][:part.Len], part.At, part.Step)
		}
	}
}

func (l *lists[T]) add(values []T, slot, step int) {
	if step == 0 && l.valueStride == 1 {
		l.lengths[slot] += int32(copy(l.values[slot*l.slotStride+int(l.lengths[slot]):], values))
		return
	}
	if step == 1 && l.slotStride == 1 {
		// Neighbours that are equally long, as all are in a map without gaps, take their values in one copy.
		for lengths := l.lengths[slot:][:len(values)]; len(lengths) > 0; {
			length, n := lengths[0], 0
			for ; n < len(lengths) && lengths[n] == length; n++ {
				lengths[n]++
			}
			copy(l.values[slot+int(length)*l.valueStride:], values[:n])
			slot, values, lengths = slot+n, values[n:], lengths[n:]
		}
		return
	}
	for _, x := range values {
		l.values[slot*l.slotStride+int(l.lengths[slot])*l.valueStride] = x
		l.lengths[slot]++
		slot += step
	}
}

func (l *lists[T]) Results(results []vec.Vector, segs []vec.Segment) {
	// Slots that lie across are copied out a few at a time, so that each cache line is read once.
	const cached, mostWidth = 32 << 10, 64
	width := min(max(cached/l.capacity, 1), mostWidth)
	var block []T
	if l.valueStride != 1 {
		scratch := pool.Get(width * l.capacity * len(pool.Bytes(l.values[:1])))
		defer pool.Put(scratch)
		block = pool.As[T](scratch)
	}
	values := new(numbers[T])
	for _, seg := range segs {
		for first := 0; first < seg.Len; first += width {
			n, start := min(width, seg.Len-first), seg.At+first*seg.Step
			if block != nil {
				l.transpose(block, start, seg.Step, n)
			}
			for i := range n {
				slot := start + i*seg.Step
				if block != nil {
					*values = block[i*l.capacity:][:l.lengths[slot]]
				} else {
					*values = l.values[slot*l.slotStride:][:l.lengths[slot]]
				}
				l.finish(results, seg.Row+first+i, values)
			}
		}
	}
}

// transpose copies the values of n slots into block, each slot's together.
func (l *lists[T]) transpose(block []T, start, step, n int) {
	longest := 0
	for i := range n {
		longest = max(longest, int(l.lengths[start+i*step]))
	}
	capacity := l.capacity
	for k := range longest {
		row, to := l.values[k*l.valueStride:], k
		if step == 1 {
			for _, x := range row[start:][:n] {
				block[to] = x
				to += capacity
			}
			continue
		}
		for i := range n {
			block[to+i*capacity] = row[start+i*step]
		}
	}
}

func (l *lists[T]) finish(results []vec.Vector, row int, values sample) {
	for _, call := range l.calls {
		if values.len() == 0 {
			l.spec.SetEmpty(call, &results[call], row)
		} else {
			l.spec.methods[call].method.holistic.of(values, &results[call], row)
		}
	}
}
