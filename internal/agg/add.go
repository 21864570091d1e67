package agg

import (
	"iter"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
)

// Add takes the rows of v that segs name into the slots at their places. v holds no unmasked NaN.
func (s *State) Add(v *vec.Vector, segs []vec.Segment) {
	if s.Funcs == Count || v.Kind == vec.Text {
		s.addPlain(v, segs)
		return
	}
	adders[v.Kind].add(s, v, segs)
}

// AddRepeated takes in the first value of v, times over, in each of n slots from slot on.
func (s *State) AddRepeated(v *vec.Vector, slot, n int, times int64) {
	if v.IsNull(0) {
		return
	}
	for end := slot + n; slot < end; slot++ {
		switch {
		case s.Funcs == Count:
			s.Count[slot] += times
		case v.Kind == vec.Text:
			s.AddSummary(slot, times, vec.Key{Text: v.Text[0]}, vec.Key{Text: v.Text[0]})
		default:
			adders[v.Kind].repeat(s, v, slot, times)
		}
	}
}

// addPlain serves the states that look at no number.
func (s *State) addPlain(v *vec.Vector, segs []vec.Segment) {
	for _, seg := range segs {
		if s.Funcs == Count && seg.Step == 0 {
			s.Count[seg.At] += present(v, seg)
			continue
		}
		for i := range seg.Len {
			if v.IsNull(seg.Row + i) {
				continue
			}
			var key vec.Key
			if v.Kind == vec.Text {
				key.Text = v.Text[seg.Row+i]
			}
			s.AddSummary(seg.At+i*seg.Step, 1, key, key)
		}
	}
}

func present(v *vec.Vector, seg vec.Segment) int64 {
	if v.Valid == nil {
		return int64(seg.Len)
	}
	return int64(bitutil.CountSetBits(v.Valid, seg.Row, seg.Len))
}

type adder interface {
	add(s *State, v *vec.Vector, segs []vec.Segment)
	repeat(s *State, v *vec.Vector, slot int, times int64)
}

var adders = [...]adder{
	vec.Bool: integers[uint8](), vec.Uint8: integers[uint8](), vec.Uint16: integers[uint16](),
	vec.Uint32: integers[uint32](), vec.Uint64: integers[uint64](),
	vec.Int8: integers[int8](), vec.Int16: integers[int16](), vec.Int32: integers[int32](), vec.Int64: integers[int64](),
	vec.Float32: numbers[float32]{}, vec.Float64: numbers[float64]{},
}

// numbers adds values of T. sumInt is nil for floats.
type numbers[T kernel.Number] struct {
	sumInt func(v []T, valid []byte, off int) (int64, uint64)
}

func integers[T kernel.Integer]() adder { return numbers[T]{kernel.SumInt[T]} }

// bulk is the length from which the vector kernels pay.
const bulk = 8

func (a numbers[T]) add(s *State, v *vec.Vector, segs []vec.Segment) {
	all := vec.Values[T](v)
	for _, seg := range segs {
		values := all[seg.Row : seg.Row+seg.Len]
		switch {
		case seg.Step == 0 && seg.Len >= bulk:
			a.reduce(s, seg.At, values, v.Valid, seg.Row, present(v, seg))
		case seg.Step == 1 && seg.Len >= bulk:
			for from, to := range presentRuns(v, seg) {
				addAcross(s, seg.At+from, values[from:to])
			}
		default:
			for i, x := range values {
				if !v.IsNull(seg.Row + i) {
					addValue(s, seg.At+i*seg.Step, x, 1)
				}
			}
		}
	}
}

// presentRuns yields the stretches of seg that have no null, counted from its start.
func presentRuns(v *vec.Vector, seg vec.Segment) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		if v.Valid == nil {
			yield(0, seg.Len)
			return
		}
		for from := 0; from < seg.Len; {
			to := from
			for to < seg.Len && bitutil.BitIsSet(v.Valid, seg.Row+to) {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to + 1
		}
	}
}

// addAcross adds each value to a slot of its own, from first on, with a tight loop for each state.
func addAcross[T kernel.Number](s *State, first int, values []T) {
	if s.Sum != nil {
		// Like the vector sum this does not compensate: a slot takes few values before it is merged, which does.
		sums := s.Sum[first:][:len(values)]
		for i, x := range values {
			sums[i] += float64(x)
		}
	} else if s.Low != nil {
		for i, x := range values {
			s.addInt(first+i, highOf(x), uint64(x))
		}
	}
	counts := s.Count[first:][:len(values)]
	if s.Mean != nil {
		means, squares := s.Mean[first:][:len(values)], s.Squares[first:][:len(values)]
		for i, x := range values {
			means[i], squares[i] = pooled(counts[i], means[i], squares[i], 1, float64(x), 0)
		}
	}
	if s.Least != nil {
		least, greatest := s.Least[first:][:len(values)], s.Greatest[first:][:len(values)]
		for i, x := range values {
			rank := vec.Rank(x)
			least[i], greatest[i] = widen(counts[i], least[i], greatest[i], rank, rank)
		}
	}
	for i := range counts {
		counts[i]++
	}
}

// highOf returns the upper half of an integer that is widened to 128 bits.
func highOf[T kernel.Number](x T) int64 {
	if x < 0 {
		return -1
	}
	return 0
}

func (numbers[T]) repeat(s *State, v *vec.Vector, slot int, times int64) {
	addValue(s, slot, vec.Values[T](v)[0], times)
}

// reduce takes the n values that are not null into one slot.
func (a numbers[T]) reduce(s *State, slot int, values []T, valid []byte, off int, n int64) {
	if n == 0 {
		return
	}
	if n == int64(len(values)) {
		valid = nil
	}
	var sum float64
	if s.Sum != nil || s.Mean != nil {
		sum = kernel.Sum(values, valid, off)
	}
	if s.Sum != nil {
		s.addFloat(slot, sum)
	} else if s.Low != nil {
		high, low := a.sumInt(values, valid, off)
		s.addInt(slot, high, low)
	}
	if s.Mean != nil { // the corrected two-pass formula
		mean := sum / float64(n)
		drift, squares := kernel.Deviations(values, valid, off, mean)
		s.addMoments(slot, n, mean+drift/float64(n), squares-drift*drift/float64(n))
	}
	if s.Least != nil {
		least, greatest, _ := kernel.MinMax(values, valid, off)
		s.addRanks(slot, vec.Rank(least), vec.Rank(greatest))
	}
	s.Count[slot] += n
}

func addValue[T kernel.Number](s *State, slot int, x T, times int64) {
	if s.Sum != nil {
		s.addFloat(slot, float64(float64(x)*float64(times)))
	} else if s.Low != nil {
		high, low := bits.Mul64(uint64(x), uint64(times))
		s.addInt(slot, int64(high)+highOf(x)*times, low)
	}
	if s.Mean != nil {
		s.addMoments(slot, times, float64(x), 0)
	}
	if s.Least != nil {
		rank := vec.Rank(x)
		s.addRanks(slot, rank, rank)
	}
	s.Count[slot] += times
}
