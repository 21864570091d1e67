package pageindex

import (
	"bytes"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

// An Index is the loaded segments of one column. It is immutable and safe for
// concurrent use, and needs no releasing.
type Index struct {
	catalog  *Catalog
	entry    *indexEntry
	typ      *keys.Type
	segments []*segment
}

func newIndex(c *Catalog, entry *indexEntry, segments []*segment) (*Index, error) {
	x := &Index{catalog: c, entry: entry, typ: segments[0].bounds.typ, segments: segments}
	for i, s := range segments {
		if !arrow.TypeEqual(s.bounds.typ.Arrow, x.typ.Arrow) {
			return nil, damaged("its segments have the types %s and %s", x.typ.Arrow, s.bounds.typ.Arrow)
		}
		if n := len(entry.Segments[i].Dropped); n != 0 && n != (s.parts()+7)/8 {
			return nil, damaged("the dropped parts of %s do not fit it", s.folder)
		}
	}
	return x, nil
}

// Kind returns the kind of the index.
func (x *Index) Kind() Kind { return x.entry.Kind }

// Type returns the type of the values.
func (x *Index) Type() arrow.DataType { return x.typ.Arrow }

// PageSize returns the rows of a full page in the newest segment, or 0 for the kinds [Chunks] and [Bitmap].
func (x *Index) PageSize() int { return x.entry.PageSize }

// A Segment describes one immutable piece of an [Index].
type Segment struct {
	// Meta is what its [Spec] had.
	Meta []byte
	// Parts counts the parts that are live, and Pages all stored pages.
	Parts, Pages int
	// Rows counts the rows of the live parts, and Bytes the size of all files.
	Rows, Bytes int64
}

// Segments describes the segments, oldest first. There is at least one.
func (x *Index) Segments() []Segment {
	list := make([]Segment, len(x.segments))
	for i, s := range x.segments {
		list[i] = Segment{Meta: bytes.Clone(x.entry.Segments[i].Meta), Pages: len(s.lookup.pageIdx), Bytes: s.bytes}
		for number, rows := range s.rowCounts {
			if x.live(i, number) {
				list[i].Parts++
				list[i].Rows += int64(rows)
			}
		}
	}
	return list
}

// A Part is a piece of the column that is indexed, and replaced, as a whole.
type Part struct {
	// Key names the part. It must not be modified.
	Key []byte
	// Stamp is what [Builder.Add] was given: the version of the part that was indexed.
	Stamp uint64
	// Rows counts all its rows, and Nulls those that are null or NaN.
	Rows, Nulls int64
	// Segment is its segment's place in [Index.Segments].
	Segment int

	home   *segment
	number int
}

func (x *Index) live(segment, number int) bool {
	return !isDropped(x.entry.Segments[segment].Dropped, number)
}

func isDropped(dropped []byte, number int) bool {
	return len(dropped) > 0 && bitutil.BitIsSet(dropped, number)
}

func (x *Index) part(segment, number int) Part {
	s := x.segments[segment]
	return Part{
		Key: slices.Clip(s.partKeys.Value(number)), Stamp: s.stamps[number], Segment: segment, home: s, number: number,
		Rows: int64(s.rowCounts[number]), Nulls: int64(s.bounds.nullCount[s.boundsRow[number]]),
	}
}

// Part returns the live part with this key. It bisects each segment, and allocates nothing.
func (x *Index) Part(key []byte) (Part, bool) {
	for i, s := range slices.Backward(x.segments) {
		number, ok := sort.Find(s.parts(), func(i int) int { return bytes.Compare(key, s.partKeys.Value(i)) })
		if ok && x.live(i, number) {
			return x.part(i, number), true
		}
	}
	return Part{}, false
}

// Parts calls visit for each live part until it returns false: segment by
// segment, oldest first, and within each by key.
func (x *Index) Parts(visit func(Part) bool) {
	for i, s := range x.segments {
		for number := range s.parts() {
			if x.live(i, number) && !visit(x.part(i, number)) {
				return
			}
		}
	}
}

// Bounds returns arrays of the index's type that hold, at row, the least and
// the greatest value of p, or nulls if it has none. They are never truncated;
// a zero is always +0. All parts of a segment share the arrays, which must
// not be released. They are nil if p did not come from an index.
func (x *Index) Bounds(p Part) (least, greatest arrow.Array, row int) {
	if p.home == nil {
		return nil, nil, 0
	}
	batch := p.home.bounds.batch
	return batch.Column(0), batch.Column(1), int(p.home.boundsRow[p.number])
}
