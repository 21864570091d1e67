package agg

import (
	"math"
	"slices"
	"unsafe"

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

// Neighbouring slots form a block, which holds the first value of each, then the second of each, and so on. So a map
// is written a cache line at a time, and a block is sorted with vector instructions. Otherwise a slot is a block by itself.
type lists[T kernel.Number] struct {
	spec  *Spec
	calls []int

	values   []T
	lengths  []int32
	capacity int
	width    int // of every block but the last; 1 or kernel.Columns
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
		l.values = pool.Zeros[T](slots * capacity)
	}
	if l.capacity, l.width = capacity, 1; across {
		l.width = kernel.Columns
	}
}

// block returns the first slot and the number of slots of the block that holds a slot.
func (l *lists[T]) block(slot int) (first, width int) {
	first = slot &^ (l.width - 1)
	return first, min(l.width, len(l.lengths)-first)
}

func (l *lists[T]) Add(v *vec.Vector, segs []vec.Segment) {
	all, in := vec.Values[T](v), rows{valid: v.Valid}
	for _, seg := range segs {
		if v.Valid == nil {
			l.add(all[seg.Row:][:seg.Len], seg.At, seg.Step)
			continue
		}
		for part := range in.present(seg) {
			l.add(all[part.Row:][:part.Len], part.At, part.Step)
		}
	}
}

func (l *lists[T]) add(values []T, slot, step int) {
	const columns = kernel.Columns
	if step == 0 && l.width == 1 {
		l.lengths[slot] += int32(copy(l.values[slot*l.capacity+int(l.lengths[slot]):], values))
		return
	}
	for len(values) > 0 {
		first, width := l.block(slot)
		at := first*l.capacity + int(l.lengths[slot])*width + slot - first
		if step == 1 && slot == first && width == columns && len(values) >= columns && growAlike((*[columns]int32)(l.lengths[slot:])) {
			row := [columns]T(values) // by way of a local, which cannot overlap, the copy needs no call
			*(*[columns]T)(l.values[at:]) = row
			slot, values = slot+columns, values[columns:]
			continue
		}
		l.values[at] = values[0]
		l.lengths[slot]++
		slot, values = slot+step, values[1:]
	}
}

// growAlike adds one to each length if all are equal, as they are in a map without gaps.
func growAlike(lengths *[kernel.Columns]int32) bool {
	p := (*[kernel.Columns / 2]uint64)(unsafe.Pointer(lengths)) // in pairs
	pair := uint64(lengths[0]) * (1<<32 + 1)
	if (p[0]^pair)|(p[1]^pair)|(p[2]^pair)|(p[3]^pair)|(p[4]^pair)|(p[5]^pair)|(p[6]^pair)|(p[7]^pair) != 0 {
		return false
	}
	pair += 1<<32 + 1
	p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7] = pair, pair, pair, pair, pair, pair, pair, pair
	return true
}

func (l *lists[T]) Results(results []vec.Vector, segs []vec.Segment) {
	// Sorting a block gives all of its slots for about the cost of selecting from four, unless it outgrows the cache.
	const mostSorted, leastWanted = 16 << 10, 4
	sorts, room := l.width > 1 && l.capacity <= mostSorted && kernel.SortsColumns[T](), l.capacity
	if sorts {
		room *= l.width
	} else if l.width == 1 {
		room = 0
	}
	scratch := pool.Get(room * int(unsafe.Sizeof(l.values[0])))
	defer pool.Put(scratch)
	copied, sortedBlock := pool.As[T](scratch), -1
	unsorted, inOrder := new(numbers[T]), new(sortedColumn[T])
	for _, seg := range segs {
		for i := range seg.Len {
			slot := seg.At + i*seg.Step
			first, width := l.block(slot)
			block, n := l.values[first*l.capacity:], int(l.lengths[slot])
			if first != sortedBlock && sorts && width == l.width && seg.Step*seg.Step == 1 && seg.Len-i >= leastWanted {
				sortBlock(copied, block, l.lengths[first:][:width])
				sortedBlock = first
			}
			switch {
			case first == sortedBlock:
				*inOrder = sortedColumn[T]{copied[slot-first:], n}
				l.finish(results, seg.Row+i, inOrder)
				continue
			case width == 1:
				*unsorted = block[:n]
			default:
				*unsorted, sortedBlock = copied[:n], -1
				for k := range n {
					copied[k] = block[k*width+slot-first]
				}
			}
			l.finish(results, seg.Row+i, unsorted)
		}
	}
}

// sortBlock works on a copy, since another goroutine may want other slots of the block.
func sortBlock[T kernel.Number](dst, block []T, lengths []int32) {
	longest := int(slices.Max(lengths))
	dst = dst[:copy(dst, block[:longest*len(lengths)])]
	for column, n := range lengths {
		for k := int(n); k < longest; k++ {
			dst[k*len(lengths)+column] = T(math.Inf(1))
		}
	}
	kernel.SortColumns(dst)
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
