package pageindex

import (
	"slices"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

// An interval holds the keys between two cuts.
type interval struct{ lo, hi keys.Cut }

// intervals returns q's values as keys of type t: ascending, none empty, and
// no two touching. It uses room's memory if that is enough.
func (q Query) intervals(t *keys.Type, room []interval) ([]interval, error) {
	set := room[:0]
	if len(q.spans) > cap(set) {
		set = make([]interval, 0, len(q.spans))
	}
	sorted := true
	for i := range q.spans {
		lo, hi, err := q.spans[i].cuts(t)
		if err != nil {
			return nil, err
		}
		if n := len(set); lo.Compare(hi) < 0 {
			sorted = sorted && (n == 0 || set[n-1].hi.Compare(lo) < 0)
			set = set[:n+1]
			set[n].lo, set[n].hi = lo, hi
		}
	}
	if sorted {
		return set, nil
	}
	slices.SortFunc(set, func(a, b interval) int { return a.lo.Compare(b.lo) })
	joined := set[:1]
	for _, in := range set[1:] {
		if last := &joined[len(joined)-1]; last.hi.Compare(in.lo) < 0 {
			joined = append(joined, in)
		} else if last.hi.Compare(in.hi) < 0 {
			last.hi = in.hi
		}
	}
	return joined, nil
}

func (s *span) cuts(t *keys.Type) (lo, hi keys.Cut, err error) {
	lo, hi = t.Start(), keys.Cut{Side: keys.End}
	var from, to keys.Place
	if s.lo.Value != nil {
		if from, err = t.Place(s.lo.Value); err != nil {
			return lo, hi, err
		}
		lo = t.Cut(from, s.lo.Open)
	}
	if s.point {
		hi = t.Cut(from, true)
	} else if s.hi.Value != nil {
		if to, err = t.Place(s.hi.Value); err != nil {
			return lo, hi, err
		}
		hi = t.Cut(to, !s.hi.Open)
	}
	if from.IsNaN() || to.IsNaN() {
		hi = lo
	}
	return lo, hi, nil
}
