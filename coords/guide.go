package coords

import (
	"math"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/exact"
)

const (
	// guideSamples bounds what a guide costs to make and to keep, however long the axis.
	guideSamples = 1 << 14
	// guideAfter is the number of searches that together cost about as much as making a guide.
	guideAfter = 512
	// guideLeast is the length below which an axis stays in the nearest cache, and a guide gains nothing.
	guideLeast = 4096
)

// guided is an explicit sequence of numbers that, once it has been searched
// often, starts each bisection from a narrow window. Each step that this spares
// is a wait for memory, which is most of what a long IN list costs.
type guided[T exact.Real] struct {
	explicit[T]
	searches atomic.Int64
	guide    atomic.Pointer[guide]
}

// A guide cuts the span of an axis into equal buckets, and knows where each begins to within a stride.
type guide struct {
	first, density float64
	stride         int
	// before counts, for each bucket, the samples (every stride-th value) that lie in earlier ones.
	before [guideSamples + 1]uint16
}

func (numberElement[T]) Sequence(v []T, descending bool) sequence[T] {
	if len(v) < guideLeast {
		return &explicit[T]{values: v, descending: descending}
	}
	return &guided[T]{explicit: explicit[T]{values: v, descending: descending}}
}

// newGuide returns nil if the ends of v are too close together or too far apart to measure from.
func newGuide[T exact.Real](v []T) *guide {
	first := float64(v[0])
	density := guideSamples / (float64(v[len(v)-1]) - first)
	if density == 0 || math.IsInf(density, 0) || math.IsNaN(density) {
		return nil
	}
	g := &guide{first: first, density: density, stride: max(4, (len(v)+guideSamples-1)/guideSamples)}
	for p := 0; p < len(v); p += g.stride {
		g.before[g.bucket(float64(v[p]))+1]++
	}
	for b := range guideSamples {
		g.before[b+1] += g.before[b]
	}
	return g
}

// bucket rounds, but never goes back as x moves along the axis, which is all that a window needs.
func (g *guide) bucket(x float64) int {
	switch b := (x - g.first) * g.density; {
	case b >= guideSamples:
		return guideSamples - 1
	case b > 0:
		return int(b)
	}
	return 0
}

func (s *guided[T]) Locate(c cut[T]) int64 {
	g := s.guide.Load()
	if g == nil {
		if s.searches.Add(1) == guideAfter {
			s.guide.Store(newGuide(s.values))
		}
		return s.bisect(c, 0, len(s.values))
	}
	// The window lies between the last sample of an earlier bucket and the first of a later one.
	b := g.bucket(float64(c.at))
	return s.bisect(c, max((int(g.before[b])-1)*g.stride+1, 0), min(int(g.before[b+1])*g.stride, len(s.values)))
}
