package pageindex

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

// A run is a sorted file of pages, and new numbers for its parts, if any.
type run struct {
	*pageFile
	numbers []uint32
}

// renumber gives the rows' parts their new numbers, if any, in place.
func renumber[K pages.Key](rows []pages.Row[K], numbers []uint32) []pages.Row[K] {
	if numbers != nil {
		for i := range rows {
			ref := &rows[i].Ref
			*ref = uint64(numbers[*ref>>32])<<32 | *ref&math.MaxUint32
		}
	}
	return rows
}

// A pageStream reads some pages of a run, once and in order, for a merge.
type pageStream[K pages.Key] struct {
	run
	reader    *pageReader
	page, end int
	fullRows  int  // of a page that may be taken whole
	thinned   bool // some parts are gone

	codec pages.Codec[K]
	block []pages.Row[K]
	goal  int // rows of a block of small pages; it starts low, so as not to decode what could go whole
	last  K   // the greatest key so far
}

// streamPages returns the rows of the null pages of r, or of its other pages, renumbered and without those
// that are gone. If r is a segment, those of its pages that have fullRows rows may be taken whole.
func streamPages[K pages.Key](ctx context.Context, c *Catalog, r run, null bool, fullRows int) pages.Source[K] {
	s := &pageStream[K]{run: r, page: r.nullPages, end: len(r.rows), fullRows: fullRows, thinned: slices.Contains(r.numbers, gone)}
	if s.codec.Numbers = r.numbers; null {
		s.page, s.end = 0, r.nullPages
	}
	s.reader = r.reader(ctx, c, s.end)
	source := pages.Source[K]{Next: s.next}
	if r.least != nil {
		source.Whole = s.whole
	}
	return source
}

// pass moves on from a page with these bounds.
func (s *pageStream[K]) pass(least, greatest K) error {
	if least < s.last {
		return damaged("page %d of %s is out of order", s.page, s.name)
	}
	s.page, s.last = s.page+1, greatest
	return nil
}

func (s *pageStream[K]) next() ([]pages.Row[K], error) {
	s.block, s.goal = pages.Emptied(s.block), min(2*s.goal+1, blockRows/2)
	for size := 0; s.page < s.end && len(s.block) < s.goal && size < blockBytes; {
		stored, err := s.reader.fetch(s.page)
		if err != nil {
			return nil, err
		}
		n, count := len(s.block), int(s.rows[s.page])
		s.block = slices.Grow(s.block, count)
		rows := s.block[n : n+count]
		if err := decodePage(&s.codec, s.pageFile, s.page, stored, rows); err != nil {
			return nil, err
		}
		if err := s.pass(rows[0].Key, rows[count-1].Key); err != nil {
			return nil, err
		}
		if s.thinned {
			rows = slices.DeleteFunc(rows, func(row pages.Row[K]) bool { return row.Ref>>32 == gone })
		}
		if texts, ok := any(rows).([]pages.Row[string]); ok && len(rows) < count/2 {
			for i := range texts {
				texts[i].Key = strings.Clone(texts[i].Key) // or a few keys would keep many pages alive
			}
		}
		s.block, size = s.block[:n+len(rows)], size+pages.Size(rows)
	}
	return s.block, nil
}

// whole takes only pages that are full, so that merge after merge leaves no two short ones in a row.
func (s *pageStream[K]) whole(limit *K) (*pages.Page[K], error) {
	if s.page == s.end || int(s.rows[s.page]) != s.fullRows {
		return nil, nil
	}
	var least, greatest K
	null := s.page < s.nullPages
	if !null {
		least, greatest = formOf[K](s.least.Key(s.page)), formOf[K](s.greatest.Key(s.page))
	}
	if limit != nil && *limit < greatest {
		return nil, nil
	}
	stored, err := s.reader.fetch(s.page)
	if err == nil {
		stored, err = s.check(s.page, stored)
	}
	if err != nil {
		return nil, err
	}
	if stored = s.codec.Copy(stored, s.fullRows, null); stored == nil {
		return nil, nil
	}
	if err := s.pass(least, greatest); err != nil {
		return nil, err
	}
	s.goal = 0
	return &pages.Page[K]{Data: stored, Rows: s.fullRows, Least: least, Greatest: greatest}, nil
}
