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
		in, err := q.spans[i].interval(t)
		if err != nil {
			return nil, err
		}
		if in.lo.Compare(in.hi) < 0 {
			sorted = sorted && (len(set) == 0 || set[len(set)-1].hi.Compare(in.lo) < 0)
			set = append(set, in)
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

func (s *span) interval(t *keys.Type) (in interval, err error) {
	in = interval{t.Start(), keys.Cut{Side: keys.End}}
	var lo, hi keys.Place
	if s.lo.Value != nil {
		if lo, err = t.Place(s.lo.Value); err != nil {
			return in, err
		}
		in.lo = t.Cut(lo, s.lo.Open)
	}
	if s.point {
		in.hi = t.Cut(lo, true)
	} else if s.hi.Value != nil {
		if hi, err = t.Place(s.hi.Value); err != nil {
			return in, err
		}
		in.hi = t.Cut(hi, !s.hi.Open)
	}
	if lo.NaN || hi.NaN {
		return interval{}, nil
	}
	return in, nil
}
