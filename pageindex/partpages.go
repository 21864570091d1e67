package pageindex

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

// pageCountColumn follows partColumns where pages lie in parts.
const pageCountColumn = "page_count"

// A Range is the ids from First to Last, both included.
type Range struct{ First, Last uint32 }

// Len returns the number of ids.
func (r Range) Len() int64 { return int64(r.Last) - int64(r.First) + 1 }

// A Page is some rows of one part, in an index of kind [Tiles] or [Bitmap].
type Page struct {
	// Rows counts all its rows, and Nulls those that are null or NaN.
	Rows, Nulls int64
	// Tile, for kind Tiles, runs from the least to the greatest of its ids. No other page of the part has an id in there.
	Tile Range
	// Value, for kind Bitmap, is the place of its value in what [Index.Distinct] returns for the part's segment.
	Value int

	home   *segment
	number int
}

// Pages appends the pages of p to dst: for kind [Tiles] in the order of their
// ids, and for kind [Bitmap] in that of their values. Other kinds have none. It reads nothing.
func (x *Index) Pages(dst []Page, p Part) []Page {
	s := p.home
	if s == nil || s.firstPage == nil {
		return dst
	}
	for number := int(s.firstPage[p.number]); number < int(s.firstPage[p.number+1]); number++ {
		row := s.pageRow[number]
		page := Page{Rows: int64(s.pageRows[row]), Nulls: int64(s.lookup.nullCount[row]), home: s, number: number}
		if s.valueOf != nil {
			page.Value = int(s.valueOf[row])
		} else {
			page.Tile = Range{s.firstIDs[row], s.lastIDs[row]}
		}
		dst = append(dst, page)
	}
	return dst
}

// PageBounds is [Index.Bounds] for a page.
func (x *Index) PageBounds(p Page) (least, greatest arrow.Array, row int) {
	if p.home == nil {
		return nil, nil, 0
	}
	batch := p.home.lookup.batch
	return batch.Column(0), batch.Column(1), int(p.home.pageRow[p.number])
}

// PageVerdict says how many rows of p match. It is [Some] for a page that
// did not come from the index that was searched, and for no other of kind [Bitmap].
func (m *Matches) PageVerdict(p Page) Verdict {
	if verdicts := m.pages[p.home]; verdicts != nil {
		return verdicts[p.number]
	}
	return Some
}

// judgePages judges the pages of s, and from them its parts.
func (s *segment) judgePages(parts []Verdict, set []interval, null bool) []Verdict {
	pages := s.lookup.verdicts(make([]Verdict, len(s.pageRow)), set, null)
	for i := range parts {
		for k, v := range pages[s.firstPage[i]:s.firstPage[i+1]] {
			if k > 0 && v != parts[i] {
				v = Some
			}
			parts[i] = v
		}
	}
	return pages
}

// numberPages finds the row of each page in a lookup whose next column is row_count.
func (s *segment) numberPages() error {
	l := s.lookup
	s.pageRows, s.pageRow = column[uint32](l.batch, len(lookupColumns)), make([]uint32, len(l.pageIdx))
	for row, number := range l.pageIdx {
		rows, nulls := s.pageRows[row], l.nullCount[row]
		if int(number) >= len(s.pageRow) || rows == 0 || nulls > rows || (nulls == rows) != (row < l.first) {
			return errors.New("a page has an impossible number or counts")
		}
		s.pageRow[number] = uint32(row)
	}
	for number, row := range s.pageRow {
		if int(l.pageIdx[row]) != number {
			return errors.New("two pages have one number")
		}
	}
	return nil
}

// assignPages gives each part its pages, and checks that they agree with it and follow each other as inOrder says.
func (s *segment) assignPages(inOrder func(row, next uint32) bool) error {
	if len(s.pageCounts) != s.parts() {
		return errors.New("the parts lack their numbers of pages")
	}
	s.firstPage = make([]uint32, s.parts()+1)
	left := s.pageRow
	for i, n := range s.pageCounts {
		if int64(n) > int64(len(left)) {
			return errors.New("the parts have more pages than the lookup")
		}
		rows, nulls := int64(s.rowCounts[i]), int64(s.bounds.nullCount[s.boundsRow[i]])
		for k, row := range left[:n] {
			if k > 0 && !inOrder(left[k-1], row) {
				return errors.New("the pages of a part are out of order")
			}
			rows, nulls = rows-int64(s.pageRows[row]), nulls-int64(s.lookup.nullCount[row])
		}
		if rows != 0 || nulls != 0 {
			return errors.New("a part disagrees with its pages")
		}
		s.firstPage[i+1], left = s.firstPage[i]+n, left[n:]
	}
	if len(left) > 0 {
		return errors.New("a page belongs to no part")
	}
	return nil
}

// pageSummary returns what the lookup says of a page that lies in a part.
func (s *segment) pageSummary(number uint32) keys.Summary {
	row := s.pageRow[number]
	return s.lookup.summary(int(row), s.pageRows[row])
}

// A partPages is the pages of a new segment of kind Tiles or Bitmap, part by part.
type partPages struct {
	pages  []keys.Summary
	counts []uint32 // of each part
}

func newPartPages(parts int) *partPages { return &partPages{counts: make([]uint32, 0, parts)} }

// endPart gives the next part the pages from number first on.
func (t *partPages) endPart(first int) error {
	if len(t.pages) > math.MaxInt32 {
		return errors.New("too many pages for one segment")
	}
	t.counts = append(t.counts, uint32(len(t.pages)-first))
	return nil
}

// encode returns the lookup of the pages. more makes its columns after row_count, given the page of each row.
func (t *partPages) encode(typ *keys.Type, names []string, more func(order []uint32) []arrow.Array) ([]byte, error) {
	summary := func(i int) *keys.Summary { return &t.pages[i] }
	return encodeSummaries(typ, len(t.pages), summary, names, func(order []uint32) []arrow.Array {
		rows := columnIn(order, arrow.PrimitiveTypes.Uint32, func(i uint32) uint32 { return uint32(t.pages[i].Rows) })
		return append([]arrow.Array{rows}, more(order)...)
	})
}

// columnIn returns a column with the value of each page, in the given order.
func columnIn[T any](order []uint32, dt arrow.DataType, value func(page uint32) T) arrow.Array {
	values := make([]T, len(order))
	for row, page := range order {
		values[row] = value(page)
	}
	return arrayOf(dt, values)
}

// appendRange adds r to ranges, and joins it to the last if it follows on from that.
func appendRange(ranges []Range, r Range) []Range {
	if last := len(ranges) - 1; last >= 0 && int64(ranges[last].Last)+1 == int64(r.First) {
		ranges[last].Last = r.Last
		return ranges
	}
	return append(ranges, r)
}

// appendIDs appends the n ids from first on.
func appendIDs(ids []uint32, first uint32, n int) []uint32 {
	for i := range uint32(n) {
		ids = append(ids, first+i)
	}
	return ids
}
