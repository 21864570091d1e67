package coords

import "cmp"

// A sequence is values that ascend or descend: a slice, or a formula.
type sequence[T cmp.Ordered] interface {
	At(p int64) T
	Fill(dst []T, start int64)
	// Locate returns the number of positions, from the first, that lie before c is crossed.
	Locate(c cut[T]) int64
}

// sorted answers lookups on a sequence. A rank counts from the least value, whichever way the sequence runs.
type sorted[T cmp.Ordered] struct {
	seq        sequence[T]
	n          int64
	descending bool
	ties       bool
	element    element[T]
}

func newSorted[T cmp.Ordered](v []T, order Order, ties bool, e element[T]) *sorted[T] {
	descending := order == Descending
	return &sorted[T]{seq: e.Sequence(v, descending), n: int64(len(v)), descending: descending, ties: ties, element: e}
}

// direction returns the only order that v can have if it is sorted.
func direction[T cmp.Ordered](v []T) Order {
	if len(v) > 1 && v[len(v)-1] < v[0] {
		return Descending
	}
	return Ascending
}

// isSorted reports whether v runs in its direction and holds no NaN, and if so whether it has ties.
func isSorted[T cmp.Ordered](v []T) (ok, ties bool) {
	if len(v) < 2 {
		return len(v) == 0 || !isNaN(v[0]), false
	}
	lower, upper := v[:len(v)-1], v[1:]
	if direction(v) == Descending {
		lower, upper = upper, lower
	}
	upper = upper[:len(lower)]
	for i, x := range lower {
		if y := upper[i]; x < y {
			continue
		} else if x != y {
			return false, false
		}
		ties = true
	}
	return true, ties
}

// rank returns the number of values below c.
func (s *sorted[T]) rank(c cut[T]) int64 {
	p := s.seq.Locate(c)
	if s.descending {
		return s.n - p
	}
	return p
}

// position returns the position of the value with that rank, or -1.
func (s *sorted[T]) position(rank int64) int64 {
	switch {
	case rank < 0 || rank >= s.n:
		return -1
	case s.descending:
		return s.n - 1 - rank
	}
	return rank
}

func (s *sorted[T]) positions(fromRank, toRank int64) Set {
	if s.descending {
		return span(s.n-toRank, s.n-fromRank)
	}
	return span(fromRank, toRank)
}

// ranks returns the half-open ranks of the values from lo to hi.
func (s *sorted[T]) ranks(lo, hi limit) (from, to int64) {
	to = s.n
	if lo.bounded {
		from = s.rank(cutAt(s.element, lo.key, lo.open))
	}
	if hi.bounded {
		to = s.rank(cutAt(s.element, hi.key, !hi.open))
	}
	return from, max(from, to)
}

// search returns the number of values below k, and whether the next one equals k.
func (s *sorted[T]) search(k key) (rank int64, found bool) {
	t, order := s.element.Near(k)
	rank = s.rank(cut[T]{t, order < 0})
	return rank, order == 0 && rank < s.n && s.seq.At(s.position(rank)) == t
}

func (s *sorted[T]) between(lo, hi limit) Set { return s.positions(s.ranks(lo, hi)) }

func (s *sorted[T]) equal(k key) Set {
	rank, found := s.search(k)
	switch {
	case !found:
		return Set{}
	case s.ties:
		return s.positions(rank, s.rank(cutAt(s.element, k, true)))
	}
	return s.positions(rank, rank+1)
}

func (s *sorted[T]) neighbors(k key) (below, above int64) {
	rank, found := s.search(k)
	return s.position(rank - 1 + int64(bit(found))), s.position(rank)
}

func (s *sorted[T]) extremes() (least, greatest int64) { return s.position(0), s.position(s.n - 1) }

func (s *sorted[T]) hasTies() bool { return s.ties }

func (s *sorted[T]) value(p int64) any { return s.seq.At(p) }

func (s *sorted[T]) copyTo(dst any, start int64) error {
	out, err := destination[T](dst, start, s.n)
	if err == nil {
		s.seq.Fill(out, start)
	}
	return err
}

func (s *sorted[T]) float32Exact() bool {
	if _, ok := any(s).(*sorted[float32]); ok {
		return true
	}
	buffer := make([]T, min(s.n, 512))
	for p := int64(0); p < s.n; p += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), s.n-p)]
		s.seq.Fill(buffer, p)
		if !s.element.Float32Exact(buffer) {
			return false
		}
	}
	return true
}

// explicit is a sequence held in a slice.
type explicit[T cmp.Ordered] struct {
	values      []T
	descending  bool
	comparisons *int // where tests count them
}

func (e *explicit[T]) At(p int64) T { return e.values[p] }

func (e *explicit[T]) Fill(dst []T, start int64) { copy(dst, e.values[start:]) }

func (e *explicit[T]) Locate(c cut[T]) int64 { return e.bisect(c, 0, len(e.values)) }

// bisect locates a cut that is known to fall from position lo to hi. It uses
// masks, as the outcome of each comparison is a coin toss to a branch predictor.
func (e *explicit[T]) bisect(c cut[T], lo, hi int) int64 {
	v, x := e.values[lo:hi], c.at
	p, count := 0, 0
	if c.after {
		flip := bit(!e.descending)
		for n := len(v); n > 0; n >>= 1 {
			p += (n - n>>1) & -(bit(v[p+n>>1] > x) ^ flip)
			count++
		}
	} else {
		flip := bit(e.descending)
		for n := len(v); n > 0; n >>= 1 {
			p += (n - n>>1) & -(bit(v[p+n>>1] < x) ^ flip)
			count++
		}
	}
	if e.comparisons != nil {
		*e.comparisons += count
	}
	return int64(lo + p)
}
