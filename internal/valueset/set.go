// Package valueset holds sets of a column's values. A [Domain] numbers the
// values of a type in order, so one implementation of sets serves every type.
package valueset

import (
	"math"
	"slices"
	"sort"
	"strings"
)

// A Key is a value's place in its domain: N for all but text, S for text. The zero Key is the least.
type Key struct {
	N uint64
	S string
}

// End returns the key that follows every value of every domain.
func End() Key { return Key{math.MaxUint64, "end"} }

// Compare returns -1, 0 or 1 as k is before, at or after other.
func (k Key) Compare(other Key) int {
	switch {
	case k.N < other.N:
		return -1
	case k.N > other.N:
		return 1
	case len(k.S)|len(other.S) == 0:
		return 0
	}
	return strings.Compare(k.S, other.S)
}

// A Span is the keys from Lo up to, but without, Hi.
//
// It also places a constant among the values: Lo is the first key that is not
// below it and Hi the first that is above it. So the span is empty if the
// domain lacks the constant, and still says what is less and what is greater.
type Span struct{ Lo, Hi Key }

// IsEmpty reports whether s holds no key.
func (s Span) IsEmpty() bool { return s.Lo.Compare(s.Hi) >= 0 }

// A Set is some values and perhaps null. Its zero value is empty.
// Only [Set.Add] and [Set.Remove] change one.
type Set struct {
	// Spans ascend, are not empty and do not touch.
	Spans []Span
	Null  bool
}

// Of returns the values in any of the spans. It takes the slice over.
func Of(spans ...Span) Set {
	slices.SortFunc(spans, func(a, b Span) int { return a.Lo.Compare(b.Lo) })
	kept := spans[:0]
	for _, s := range spans {
		switch last := len(kept) - 1; {
		case s.IsEmpty():
		case last < 0 || kept[last].Hi.Compare(s.Lo) < 0:
			kept = append(kept, s)
		case kept[last].Hi.Compare(s.Hi) < 0:
			kept[last].Hi = s.Hi
		}
	}
	return Set{Spans: kept}
}

// Values returns every value, without null.
func Values() Set { return Of(Span{Hi: End()}) }

// HasAllValues reports whether s holds every value, with or without null.
func (s Set) HasAllValues() bool { return len(s.Spans) == 1 && s.Spans[0] == Span{Hi: End()} }

// Others returns the values that s lacks, without null.
func (s Set) Others() Set {
	gaps := make([]Span, 0, len(s.Spans)+1)
	var from Key
	for _, span := range s.Spans {
		if span.Lo != from {
			gaps = append(gaps, Span{from, span.Lo})
		}
		from = span.Hi
	}
	if from != End() {
		gaps = append(gaps, Span{from, End()})
	}
	return Set{Spans: gaps}
}

// Complement returns all that s lacks, null included.
func (s Set) Complement() Set { return Set{s.Others().Spans, !s.Null} }

// Union returns what any of the sets holds, in O(n log n) of their spans.
func Union(sets ...Set) Set {
	n, null := 0, false
	for _, s := range sets {
		n, null = n+len(s.Spans), null || s.Null
	}
	spans := make([]Span, 0, n)
	for _, s := range sets {
		spans = append(spans, s.Spans...)
	}
	return Set{Of(spans...).Spans, null}
}

// Intersect returns what all of the sets hold, in O(n log n) of their spans.
func Intersect(sets ...Set) Set {
	lacking := make([]Set, len(sets))
	for i, s := range sets {
		lacking[i] = s.Complement()
	}
	return Union(lacking...).Complement()
}

// Add puts all of other into s. It works in the storage of s, which no other
// set may share, and costs a search for each span of other and two copies of s.
func (s *Set) Add(other Set) {
	s.Spans, s.Null = paint(s.Spans, other.Spans, true), s.Null || other.Null
}

// Remove takes all of other out of s, on the same terms as [Set.Add].
func (s *Set) Remove(other Set) {
	s.Spans, s.Null = paint(s.Spans, other.Spans, false), s.Null && !other.Null
}

// paint makes the keys of each stroke members of spans, or not members.
func paint(spans, strokes []Span, member bool) []Span {
	// A stroke adds one span at most, so with this head start writing never overtakes reading.
	spans = slices.Insert(spans, 0, strokes...)
	done, rest := spans[:0], spans[len(strokes):]
	put := func(s Span) {
		if last := len(done) - 1; last >= 0 && done[last].Hi == s.Lo {
			done[last].Hi = s.Hi
		} else if !s.IsEmpty() {
			done = append(done, s)
		}
	}
	endingBy := func(k Key) int {
		return sort.Search(len(rest), func(i int) bool { return rest[i].Hi.Compare(k) > 0 })
	}
	keep := func(n int) {
		if n > 0 {
			put(rest[0])
			done, rest = append(done, rest[1:n]...), rest[n:]
		}
	}
	for _, stroke := range strokes {
		if keep(endingBy(stroke.Lo)); len(rest) > 0 && rest[0].Lo.Compare(stroke.Lo) < 0 {
			put(Span{rest[0].Lo, stroke.Lo})
		}
		if rest = rest[endingBy(stroke.Hi):]; len(rest) > 0 && rest[0].Lo.Compare(stroke.Hi) < 0 {
			rest[0].Lo = stroke.Hi
		}
		if member {
			put(stroke)
		}
	}
	keep(len(rest))
	return done
}

// Contains reports whether s holds the value k.
func (s Set) Contains(k Key) bool {
	i, found := slices.BinarySearchFunc(s.Spans, k, func(s Span, k Key) int { return s.Lo.Compare(k) })
	return found || i > 0 && k.Compare(s.Spans[i-1].Hi) < 0
}

// Prefix returns the span of the texts that start with prefix.
func Prefix(prefix string) Span {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return Span{Key{S: prefix}, Key{S: prefix[:i] + string([]byte{prefix[i] + 1})}}
		}
	}
	return Span{Key{S: prefix}, End()}
}

// Overlap reports whether s holds some of the values of a span that is not empty, and whether it holds them all.
func (s Set) Overlap(span Span) (some, all bool) {
	i := sort.Search(len(s.Spans), func(i int) bool { return s.Spans[i].Hi.Compare(span.Lo) > 0 })
	if i == len(s.Spans) || s.Spans[i].Lo.Compare(span.Hi) >= 0 {
		return false, false
	}
	return true, s.Spans[i].Lo.Compare(span.Lo) <= 0 && s.Spans[i].Hi.Compare(span.Hi) >= 0
}
