package agg

import (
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
	onlyFloatSums := s.Sum != nil && s.Funcs&(Std|extremes) == 0
	for _, seg := range segs {
		values := all[seg.Row : seg.Row+seg.Len]
		switch {
		case seg.Step == 0 && seg.Len >= bulk:
			a.reduce(s, seg.At, values, v.Valid, seg.Row, present(v, seg))
		case seg.Step == 1 && onlyFloatSums:
			addAcross(s.Sum[seg.At:], s.Count[seg.At:], values, v.Valid, seg.Row)
		default:
			for i, x := range values {
				if !v.IsNull(seg.Row + i) {
					addValue(s, seg.At+i*seg.Step, x, 1)
				}
			}
		}
	}
}

// addAcross adds each value to a slot of its own. Like the vector sum it does not
// compensate: a slot takes few values this way before it is merged, which does.
func addAcross[T kernel.Number](sums []float64, counts []int64, values []T, valid []byte, off int) {
	sums, counts = sums[:len(values)], counts[:len(values)]
	for i, x := range values {
		if valid == nil || bitutil.BitIsSet(valid, off+i) {
			sums[i] += float64(x)
			counts[i]++
		}
	}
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
		s.addExtremes(slot, vec.Key{Rank: vec.Rank(least)}, vec.Key{Rank: vec.Rank(greatest)})
	}
	s.Count[slot] += n
}

func addValue[T kernel.Number](s *State, slot int, x T, times int64) {
	if s.Sum != nil {
		s.addFloat(slot, float64(float64(x)*float64(times)))
	} else if s.Low != nil {
		high, low := bits.Mul64(uint64(x), uint64(times))
		if x < 0 {
			high -= uint64(times)
		}
		s.addInt(slot, int64(high), low)
	}
	if s.Mean != nil {
		s.addMoments(slot, times, float64(x), 0)
	}
	if s.Least != nil {
		key := vec.Key{Rank: vec.Rank(x)}
		s.addExtremes(slot, key, key)
	}
	s.Count[slot] += times
}
