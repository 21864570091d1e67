package spill

import (
	"math/bits"
	"strings"

	"github.com/zarrq/zarrq/internal/vec"
)

// A buffer holds the rows that are not sorted yet. They lie in pages of one size, so growing copies nothing.
type buffer struct {
	layout *layout
	shift  int // a page has 1<<shift rows
	pages  []*vec.Batch
	rows   int
	bytes  int64 // of the rows, and of what it takes to sort them
}

const (
	maxPageRows   = 8 << 10
	maxBufferRows = 1 << 30 // the sort numbers rows in 32 bits
	// minStretch is the mean length from which sorted stretches are merged instead of sorted again.
	minStretch = 256
)

func newBuffer(l *layout, room int64) *buffer {
	pageRows := min(max(room/16/l.width, 1), maxPageRows)
	return &buffer{layout: l, shift: bits.Len64(uint64(pageRows)) - 1}
}

// locate returns the page of a row, and its place there.
func (b *buffer) locate(row int) (*vec.Batch, int) {
	return b.pages[row>>b.shift], row & (1<<b.shift - 1)
}

// span returns the rows from one up to another, or up to the end of the page.
func (b *buffer) span(from, to int) span {
	page, at := b.locate(from)
	return span{page, at, min(at+to-from, page.Len)}
}

// add copies the first rows of s, until a page ends or the buffer has room bytes, and returns their number.
func (b *buffer) add(s span, room int64) int {
	if b.rows>>b.shift == len(b.pages) {
		b.pages = append(b.pages, b.layout.newBatch(1<<b.shift))
	}
	page, at := b.locate(b.rows)
	n := min(s.to-s.from, page.Len-at, int((room-b.bytes)/(b.layout.width+sortBytes))+1)
	size := int64(n) * b.layout.width
	if b.layout.text != nil {
		n, size = b.layout.fit(span{s.batch, s.from, s.from + n}, room-b.bytes)
	}
	s.to = s.from + n
	for c := range page.Columns {
		s.copyTo(&page.Columns[c], at, c)
	}
	for _, c := range b.layout.text {
		cloneAll(page.Columns[c].Text[at : at+n])
	}
	b.rows, b.bytes = b.rows+n, b.bytes+size+int64(n)*sortBytes
	return n
}

// cloneAll moves strings to one new allocation, since each may keep the text of a whole chunk alive.
func cloneAll(texts []string) {
	all := strings.Join(texts, "")
	if len(texts) == 1 {
		all = strings.Clone(all)
	}
	for i, s := range texts {
		texts[i], all = all[:len(s)], all[len(s):]
	}
}

// reset empties b, and keeps its pages for the next rows.
func (b *buffer) reset() {
	for _, page := range b.pages {
		for c := range page.Columns {
			v := &page.Columns[c]
			clear(v.Text)
			v.Mem.Free(v.Valid)
			v.Valid = nil
		}
	}
	b.rows, b.bytes = 0, 0
}

func (b *buffer) release() {
	for _, page := range b.pages {
		page.Release()
	}
	b.pages, b.rows, b.bytes = nil, 0, 0
}

// stretches returns the sorted stretches that the rows consist of, or nil if they are too short to be worth merging.
func (b *buffer) stretches(keys []Key) []run {
	var (
		runs   []run
		start  int
		column vec.Keys
		order  = make([]int8, 1<<b.shift) // of each row of a page against the row before it
	)
	for first := 0; first < b.rows; first += 1 << b.shift {
		s := b.span(first, b.rows)
		order = order[:s.to]
		clear(order)
		for _, key := range keys {
			v := &s.batch.Columns[key.Column]
			column.Set(v)
			if first > 0 && order[0] == 0 {
				page, last := b.locate(first - 1)
				order[0] = int8(v.Key(0).Compare(page.Columns[key.Column].Key(last), key.Descending))
			}
			for i := 1; i < len(order); i++ {
				if order[i] == 0 {
					order[i] = int8(column.At(i).Compare(column.At(i-1), key.Descending))
				}
			}
		}
		for i, c := range order {
			if c < 0 {
				runs, start = append(runs, &stretch{b, start, first + i}), first+i
			}
		}
		if len(runs) > b.rows/minStretch {
			return nil
		}
	}
	return append(runs, &stretch{b, start, b.rows})
}

// A stretch is a run that lies in the buffer.
type stretch struct {
	buffer   *buffer
	from, to int
}

func (s *stretch) next() (span, error) {
	if s.from == s.to {
		return span{}, nil
	}
	rows := s.buffer.span(s.from, s.to)
	s.from += rows.to - rows.from
	return rows, nil
}

func (*stretch) release() {}
