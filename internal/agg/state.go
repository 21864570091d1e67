// Package agg reduces values by group, in partial results that can be merged.
package agg

import (
	"errors"
	"math"
	"math/bits"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/vec"
)

// A Func is a reduction, or a set of them.
type Func uint8

// The reductions.
const (
	Count Func = 1 << iota
	Sum
	Mean
	Min
	Max
	Std
)

// Sets of reductions that share their state.
const (
	sums     = Sum | Mean
	extremes = Min | Max
	// Arithmetic is the reductions that need numbers, and every one of them.
	Arithmetic = Sum | Mean | Std
)

// ErrOverflow means that a sum or count does not fit an int64.
var ErrOverflow = errors.New("integer overflow")

// A State holds, for each slot, what Funcs need to know of one column's
// values. Only the slices that they need are used. Nulls are skipped.
type State struct {
	Kind  vec.Kind
	Funcs Func
	Count []int64
	// A float sum is Sum+Lost. An integer sum has 128 bits.
	Sum, Lost []float64
	High      []int64
	Low       []uint64
	// Squares is the sum of squared distances from Mean.
	Mean, Squares []float64
	// The extremes are ranks or text, and mean nothing while Count is 0.
	Least, Greatest         []uint64
	LeastText, GreatestText []string
}

// SlotBytes returns about how much memory a slot takes.
func (s *State) SlotBytes() int64 {
	n := int64(8)
	for _, f := range [...]Func{sums, extremes, Std} {
		if s.Funcs&f != 0 {
			n += 16
		}
	}
	if s.Kind == vec.Text {
		n += 64
	}
	return n
}

// Resize makes the number of slots n. New slots are empty.
func (s *State) Resize(n int) {
	resize(&s.Count, n, true)
	resize(&s.Sum, n, s.Funcs&sums != 0 && s.Kind.IsFloat())
	resize(&s.Lost, n, s.Funcs&sums != 0 && s.Kind.IsFloat())
	resize(&s.High, n, s.Funcs&sums != 0 && !s.Kind.IsFloat())
	resize(&s.Low, n, s.Funcs&sums != 0 && !s.Kind.IsFloat())
	resize(&s.Mean, n, s.Funcs&Std != 0)
	resize(&s.Squares, n, s.Funcs&Std != 0)
	resize(&s.Least, n, s.Funcs&extremes != 0 && s.Kind != vec.Text)
	resize(&s.Greatest, n, s.Funcs&extremes != 0 && s.Kind != vec.Text)
	resize(&s.LeastText, n, s.Funcs&extremes != 0 && s.Kind == vec.Text)
	resize(&s.GreatestText, n, s.Funcs&extremes != 0 && s.Kind == vec.Text)
}

func resize[T any](s *[]T, n int, used bool) {
	switch old := len(*s); {
	case !used:
	case n > cap(*s): // doubling, since append's small steps leave much garbage
		*s = append(make([]T, 0, max(n, 2*old)), *s...)[:n]
	default:
		*s = (*s)[:n]
		clear((*s)[min(old, n):])
	}
}

// The add methods come before a slot's Count takes in the new values.

// twoSum returns a+b, and exactly what the rounding has lost, as in Neumaier's summation.
func twoSum(a, b float64) (sum, lost float64) {
	if sum = a + b; math.Abs(a) >= math.Abs(b) {
		return sum, (a - sum) + b
	}
	return sum, (b - sum) + a
}

func (s *State) addFloat(slot int, x float64) {
	sum, lost := twoSum(s.Sum[slot], x)
	s.Sum[slot] = sum
	s.Lost[slot] += lost
}

func (s *State) addInt(slot int, high int64, low uint64) {
	var carry uint64
	s.Low[slot], carry = bits.Add64(s.Low[slot], low, 0)
	s.High[slot] += high + int64(carry)
}

// pooled returns the moments of two sets of values together, by the pairwise update of Chan, Golub and LeVeque.
func pooled(n int64, mean, squares float64, more int64, moreMean, moreSquares float64) (_, _ float64) {
	share, delta := float64(more)/float64(n+more), moreMean-mean
	return mean + float64(delta*share), squares + (moreSquares + float64(float64(delta*float64(n)*share)*delta))
}

func (s *State) addMoments(slot int, n int64, mean, squares float64) {
	s.Mean[slot], s.Squares[slot] = pooled(s.Count[slot], s.Mean[slot], s.Squares[slot], n, mean, squares)
}

// widen returns the extremes of n values, which mean nothing if n is 0, together with those of some more.
func widen(n int64, least, greatest, moreLeast, moreGreatest uint64) (_, _ uint64) {
	if n == 0 {
		return moreLeast, moreGreatest
	}
	return min(least, moreLeast), max(greatest, moreGreatest)
}

func (s *State) addRanks(slot int, least, greatest uint64) {
	s.Least[slot], s.Greatest[slot] = widen(s.Count[slot], s.Least[slot], s.Greatest[slot], least, greatest)
}

func (s *State) addExtremes(slot int, least, greatest vec.Key) {
	if s.Kind != vec.Text {
		s.addRanks(slot, least.Rank, greatest.Rank)
		return
	}
	first := s.Count[slot] == 0
	// Cloned, since a chunk's strings share their memory.
	if first || least.Text < s.LeastText[slot] {
		s.LeastText[slot] = strings.Clone(least.Text)
	}
	if first || greatest.Text > s.GreatestText[slot] {
		s.GreatestText[slot] = strings.Clone(greatest.Text)
	}
}

// AddSummary takes in n values of which only the extremes are known. Funcs must not be [Arithmetic].
func (s *State) AddSummary(slot int, n int64, least, greatest vec.Key) {
	if n > 0 && s.Funcs&extremes != 0 {
		s.addExtremes(slot, least, greatest)
	}
	s.Count[slot] += n
}

// Extremes returns the least and greatest value of a slot, or nulls if it has none or they are not kept.
func (s *State) Extremes(slot int) (least, greatest vec.Key) {
	switch {
	case s.Count[slot] == 0 || s.Funcs&extremes == 0:
		return vec.Key{Null: true}, vec.Key{Null: true}
	case s.Kind == vec.Text:
		return vec.Key{Text: s.LeastText[slot]}, vec.Key{Text: s.GreatestText[slot]}
	}
	return vec.Key{Rank: s.Least[slot]}, vec.Key{Rank: s.Greatest[slot]}
}

// Merge takes the slots of src, as the rows of segs, into the slots at their places.
func (s *State) Merge(src *State, segs []vec.Segment) {
	for _, seg := range segs {
		if seg.Step == 1 && s.Sum != nil && s.Funcs&(Std|extremes) == 0 {
			s.mergeSums(src, seg)
			continue
		}
		for i := range seg.Len {
			from, slot := seg.Row+i, seg.At+i*seg.Step
			n := src.Count[from]
			if n == 0 {
				continue
			}
			if s.Sum != nil {
				s.addFloat(slot, src.Sum[from])
				s.Lost[slot] += src.Lost[from]
			} else if s.Low != nil {
				s.addInt(slot, src.High[from], src.Low[from])
			}
			if s.Mean != nil {
				s.addMoments(slot, n, src.Mean[from], src.Squares[from])
			}
			if s.Least != nil {
				s.addRanks(slot, src.Least[from], src.Greatest[from])
			} else if s.LeastText != nil {
				least, greatest := src.Extremes(from)
				s.addExtremes(slot, least, greatest)
			}
			s.Count[slot] += n
		}
	}
}

// mergeSums is Merge for the usual map of means. A slot with no values holds zeros, which change nothing.
func (s *State) mergeSums(src *State, seg vec.Segment) {
	n := seg.Len
	sums, losts, counts := s.Sum[seg.At:][:n], s.Lost[seg.At:][:n], s.Count[seg.At:][:n]
	moreSums, moreLosts, moreCounts := src.Sum[seg.Row:][:n], src.Lost[seg.Row:][:n], src.Count[seg.Row:][:n]
	for i := range sums {
		sum, lost := twoSum(sums[i], moreSums[i])
		sums[i], losts[i], counts[i] = sum, losts[i]+lost+moreLosts[i], counts[i]+moreCounts[i]
	}
}

// ResultKind returns the kind of f's result on values of the given kind.
func (f Func) ResultKind(of vec.Kind) vec.Kind {
	switch {
	case f&extremes != 0:
		return of
	case f == Count || f == Sum && !of.IsFloat():
		return vec.Int64
	}
	return vec.Float64
}

// Result returns f for each slot. It is null where there are too few values, as in SQL.
func (s *State) Result(mem memory.Allocator, f Func) (vec.Vector, error) {
	if f&extremes != 0 {
		keys := vec.Keys{Kind: s.Kind}
		keys.Grow(len(s.Count))
		for slot := range s.Count {
			key, greatest := s.Extremes(slot)
			if f == Max {
				key = greatest
			}
			keys.Append(key)
		}
		return keys.Vector(mem), nil
	}
	out := vec.New(mem, f.ResultKind(s.Kind), len(s.Count))
	ints, floats := vec.Values[int64](&out), vec.Values[float64](&out)
	for slot, n := range s.Count {
		switch {
		case f == Count:
			ints[slot] = n
		case n == 0 || f == Std && n == 1:
			ints[slot] = 0
			out.SetNull(slot)
		case f == Std:
			floats[slot] = math.Sqrt(max(s.Squares[slot], 0) / float64(n-1))
		case f == Mean:
			floats[slot] = s.total(slot) / float64(n)
		case s.Kind.IsFloat():
			floats[slot] = s.total(slot)
		case s.High[slot] == int64(s.Low[slot])>>63:
			ints[slot] = int64(s.Low[slot])
		default:
			out.Release()
			return out, ErrOverflow
		}
	}
	return out, nil
}

func (s *State) total(slot int) float64 {
	if !s.Kind.IsFloat() {
		low := int64(s.Low[slot]) // signed, so that a small negative sum stays exact
		return math.Ldexp(float64(s.High[slot]-low>>63), 64) + float64(low)
	}
	if math.IsInf(s.Sum[slot], 0) { // Lost is NaN by now
		return s.Sum[slot]
	}
	return s.Sum[slot] + s.Lost[slot]
}
