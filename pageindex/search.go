package pageindex

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

// maxRange ends a read of neighbouring pages, so that a long stretch is read in parallel.
const maxRange = 1 << 20

// Matches is the answer to a search. It is immutable and safe for concurrent use.
type Matches struct {
	index    *Index
	exact    bool
	segments []segmentMatches
	pages    map[*segment][]Verdict // by page, where pages lie in parts
}

type segmentMatches struct {
	verdicts []Verdict // by part
	// If exact and any row matches, part i has the ids[starts[i]:starts[i+1]].
	ids    []uint32
	starts []int
}

// Search judges each live part against q.
//
// An index of kind [Values] reads the pages that can match, if they hold at
// most maxRows rows, and then knows the matching ids exactly. Otherwise, and
// for kind [Chunks], Search reads nothing and judges a part by its bounds and
// its count of nulls. A search takes about 12 bytes for each id that it finds.
//
// For the kinds [Tiles] and [Bitmap] it reads nothing either, and judges each
// page, for [Matches.PageVerdict], and each part by its pages.
//
// It fails with [ErrType] if a value of q does not suit the index, and with
// [ErrDamaged], [ErrReplaced] or an error of the files if a page cannot be read.
func (x *Index) Search(ctx context.Context, q Query, maxRows int64) (*Matches, error) {
	m, err := x.search(ctx, q, maxRows)
	if err != nil {
		return nil, fmt.Errorf("index of %q: %w", x.entry.Name, err)
	}
	return m, nil
}

func (x *Index) search(ctx context.Context, q Query, maxRows int64) (*Matches, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	set, err := q.intervals(x.typ, nil)
	if err != nil {
		return nil, err
	}
	m := &Matches{index: x, segments: make([]segmentMatches, len(x.segments)), pages: map[*segment][]Verdict{}}
	for i, s := range x.segments {
		m.segments[i].verdicts = make([]Verdict, s.parts())
	}
	if x.Kind() == Values {
		if reads, rows := x.planReads(set, q.null); rows <= maxRows {
			return m, m.readPages(ctx, reads, set)
		}
	}
	for i, s := range x.segments {
		if verdicts := m.segments[i].verdicts; x.Kind().pagesInParts() {
			m.pages[s] = s.judgePages(verdicts, set, q.null)
		} else {
			s.bounds.verdicts(verdicts, set, q.null)
		}
	}
	return m, nil
}

// A pageRead is a stretch of neighbouring pages of one segment, and the rows that match in them.
type pageRead struct {
	segment, from, to int
	refs              []uint64
}

// planReads returns the pages that can match, and how many rows they hold.
func (x *Index) planReads(set []interval, null bool) (reads []pageRead, rows int64) {
	for i, s := range x.segments {
		s.lookup.sweep(set, null, func(from, to int, _ Verdict) {
			for page := from; page < to; page++ {
				rows += int64(s.pages.rows[page])
				if n := len(reads) - 1; n >= 0 && reads[n].segment == i && reads[n].to == page && s.pages.size(reads[n].from, page+1) <= maxRange {
					reads[n].to++
				} else {
					reads = append(reads, pageRead{segment: i, from: page, to: page + 1})
				}
			}
		})
	}
	return reads, rows
}

func (m *Matches) readPages(ctx context.Context, reads []pageRead, set []interval) error {
	x := m.index
	err := inParallel(ctx, len(reads), func(ctx context.Context, i int) error {
		if x.typ.IsText() {
			return collect[string](ctx, x, &reads[i], set)
		}
		return collect[uint64](ctx, x, &reads[i], set)
	})
	if err != nil {
		return err
	}
	m.exact = true
	for len(reads) > 0 {
		i := reads[0].segment
		n := sort.Search(len(reads), func(k int) bool { return reads[k].segment > i })
		m.segments[i].group(x.segments[i], reads[:n])
		reads = reads[n:]
	}
	return nil
}

// collect finds the matching rows of r. It fetches, as one range, from the first to the last page that is not cached.
func collect[K pages.Key](ctx context.Context, x *Index, r *pageRead, set []interval) error {
	s, cache := x.segments[r.segment], x.catalog.cache
	var codec pages.Codec[K]
	var stored []byte
	fetched := 0 // the page after those in stored
	for page := r.from; page < r.to; page++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		key := pageKey{s.serial, page}
		rows, cached := cache.get(key).([]pages.Row[K])
		if !cached && page >= fetched {
			for fetched = r.to; fetched-1 > page && cache.get(pageKey{s.serial, fetched - 1}) != nil; {
				fetched--
			}
			var err error
			if stored, err = s.pages.read(ctx, x.catalog, page, fetched); err != nil {
				return err
			}
		}
		if !cached {
			rows = make([]pages.Row[K], s.pages.rows[page])
			if err := decodePage(&codec, &s.pages, page, stored, rows); err != nil {
				return err
			}
			cache.Put(key, rows, int64(pages.Size(rows)))
		}
		if page < fetched {
			stored = stored[s.pages.size(page, page+1):]
		}
		if page < s.pages.nullPages {
			r.refs = appendRefs(r.refs, rows)
			continue
		}
		least := keyOf(rows[0].Key)
		for i := sort.Search(len(set), func(i int) bool { return set[i].hi.Above(least) }); i < len(set) && len(rows) > 0; i++ {
			rows = rows[countBelow(rows, set[i].lo):]
			n := countBelow(rows, set[i].hi)
			r.refs, rows = appendRefs(r.refs, rows[:n]), rows[n:]
		}
	}
	return nil
}

func countBelow[K pages.Key](rows []pages.Row[K], c keys.Cut) int {
	if c.Side == keys.End {
		return len(rows)
	}
	return pages.Bisect(rows, formOf[K](c.Key), c.Side == keys.After)
}

func appendRefs[K pages.Key](refs []uint64, rows []pages.Row[K]) []uint64 {
	refs = slices.Grow(refs, len(rows))
	for i := range rows {
		refs = append(refs, rows[i].Ref)
	}
	return refs
}

// group sorts the rows that were found into their parts.
func (m *segmentMatches) group(s *segment, reads []pageRead) {
	// Counted two places on, summed and then used as cursors, these end as the starts.
	starts := make([]int, s.parts()+2)
	for _, r := range reads {
		for _, ref := range r.refs {
			starts[ref>>32+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	m.ids, m.starts = make([]uint32, starts[len(starts)-1]), starts
	for _, r := range reads {
		for _, ref := range r.refs {
			m.ids[starts[ref>>32+1]] = uint32(ref)
			starts[ref>>32+1]++
		}
	}
	for number, rows := range s.rowCounts {
		if ids := m.ids[starts[number]:starts[number+1]]; len(ids) > 0 {
			slices.Sort(ids)
			m.verdicts[number] = Some
			if len(ids) == int(rows) {
				m.verdicts[number] = All
			}
		}
	}
}

// of returns the matches in p's segment, or nil if the searched index does not have it.
func (m *Matches) of(p Part) *segmentMatches {
	segments := m.index.segments
	if uint(p.Segment) < uint(len(segments)) && segments[p.Segment] == p.home {
		return &m.segments[p.Segment]
	}
	return nil
}

// Verdict says how many rows of p match. It is [None] for a part without rows,
// and [Some] for one that did not come from the index that was searched.
func (m *Matches) Verdict(p Part) Verdict {
	if s := m.of(p); s != nil {
		return s.verdicts[p.number]
	}
	return Some
}

// Rows returns the ids of the rows of p that match, in ascending order. They
// must not be modified. If the search went by bounds alone, exact is false
// and there are no ids.
func (m *Matches) Rows(p Part) (ids []uint32, exact bool) {
	s := m.of(p)
	if s == nil || !m.exact {
		return nil, false
	}
	if s.verdicts[p.number] == None {
		return nil, true
	}
	return slices.Clip(s.ids[s.starts[p.number]:s.starts[p.number+1]]), true
}

// Count returns how many live parts have each verdict.
func (m *Matches) Count() (none, some, all int) {
	var counts [All + 1]int
	for i, s := range m.segments {
		for number, v := range s.verdicts {
			if m.index.live(i, number) {
				counts[v]++
			}
		}
	}
	return counts[None], counts[Some], counts[All]
}
