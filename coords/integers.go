package coords

import "github.com/zarrq/zarrq/internal/exact"

// integers is the sequence first, first±stride, ... last. Distances are
// uint64s, which hold the difference of any two integers of one type.
type integers[T exact.Integer] struct {
	n           int64
	first, last T
	stride      uint64
}

// fitIntegers returns the formula of two or more evenly spaced values, or nil.
func fitIntegers[T exact.Integer](v []T) sequence[T] {
	s := integers[T]{n: int64(len(v)), first: v[0], last: v[len(v)-1]}
	length, gaps := distance(s.first, s.last), uint64(len(v)-1)
	if length == 0 || length%gaps != 0 {
		return nil
	}
	s.stride = length / gaps
	want, step := s.first, s.step()
	for _, x := range v {
		if x != want {
			return nil
		}
		want += step
	}
	return &s
}

func distance[T exact.Integer](a, b T) uint64 { return uint64(max(a, b)) - uint64(min(a, b)) }

// step may wrap around in T, and the sums made with it then wrap back.
func (s *integers[T]) step() T {
	if s.last < s.first {
		return -T(s.stride)
	}
	return T(s.stride)
}

func (s *integers[T]) At(p int64) T { return s.first + T(p)*s.step() }

func (s *integers[T]) Fill(dst []T, start int64) {
	x, step := s.At(start), s.step()
	for i := range dst {
		dst[i] = x
		x += step
	}
}

func (s *integers[T]) Locate(c cut[T]) int64 {
	descending := s.last < s.first
	switch {
	case s.n == 0 || c.isAbove(s.first) == descending:
		return 0
	case c.isAbove(s.last) != descending:
		return s.n
	}
	d := distance(s.first, c.at)
	if c.after == descending { // c.at itself lies beyond the cut
		d--
	}
	return int64(d/s.stride) + 1
}
