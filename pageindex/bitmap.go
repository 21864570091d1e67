package pageindex

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

// maxGap is the most unwanted bytes that are read to save a request.
const maxGap = 32 << 10

// Distinct returns the values that occur in a segment of kind [Bitmap], by its
// place in [Index.Segments]: first null, if any row is null or NaN, and then the
// others in ascending order. A zero is always +0. Some may occur only in parts
// that are no longer live. The array must not be released. It is nil for other
// kinds, and if there is no such segment.
func (x *Index) Distinct(segment int) arrow.Array {
	if segment < 0 || segment >= len(x.segments) {
		return nil
	}
	return x.segments[segment].distinct
}

// IDs returns the ids of each of some pages of kind [Bitmap], as ranges that
// ascend and do not touch. They must not be modified. It reads the pages that
// are not cached, neighbours in one request, so it pays to ask for many at once
// and in order. It fails with [ErrDamaged], [ErrReplaced] or an error of the files.
func (x *Index) IDs(ctx context.Context, pages []Page) ([][]Range, error) {
	ids, cache := make([][]Range, len(pages)), x.catalog.cache
	var reads [][]int // places in pages
	for i, p := range pages {
		if p.home == nil || p.home.distinct == nil {
			return nil, fmt.Errorf("%w: only the pages of kind %s have ids to read", ErrType, Bitmap)
		}
		if ids[i], _ = cache.get(pageKey{p.home.serial, p.number}).([]Range); ids[i] != nil {
			continue
		}
		if n := len(reads) - 1; n >= 0 && isNear(pages[reads[n][0]], pages[reads[n][len(reads[n])-1]], p) {
			reads[n] = append(reads[n], i)
		} else {
			reads = append(reads, []int{i})
		}
	}
	if reads == nil {
		return ids, nil
	}
	err := inParallel(ctx, len(reads), func(ctx context.Context, r int) error {
		first, last := pages[reads[r][0]], pages[reads[r][len(reads[r])-1]]
		f := &first.home.pages
		stored, err := f.read(ctx, x.catalog, first.number, last.number+1)
		if err != nil {
			return err
		}
		for _, i := range reads[r] {
			number := pages[i].number
			if ids[i], err = f.decodeBitmap(number, stored[f.size(first.number, number):]); err != nil {
				return err
			}
			const rangeBytes, entryBytes = 8, 128
			cache.Put(pageKey{first.home.serial, number}, ids[i], rangeBytes*int64(cap(ids[i]))+entryBytes)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("index of %q: %w", x.entry.Name, err)
	}
	return ids, nil
}

// isNear reports whether a read of the pages from first to last should take in next.
func isNear(first, last, next Page) bool {
	f := &first.home.pages
	return next.home == first.home && next.number > last.number &&
		f.size(last.number+1, next.number) <= maxGap && f.size(first.number, next.number+1) <= maxRange
}

// decodeBitmap checks the page that stored starts with, and returns its ids.
func (f *pageFile) decodeBitmap(page int, stored []byte) ([]Range, error) {
	stored, err := f.check(page, stored)
	if err != nil {
		return nil, err
	}
	ids, err := rangesOf(stored, f.rows[page])
	if err != nil {
		return nil, damaged("page %d of %s: %v", page, f.name, err)
	}
	return ids, nil
}

// rangesOf decodes a Roaring bitmap of so many ids. The library's reader allocates no more than
// the bytes can hold, and checks little else, and its Validate is quadratic in a container's runs.
// So a stored bitmap is only ever iterated, which is safe whatever it holds, and the result is checked.
func rangesOf(stored []byte, rows uint32) ([]Range, error) {
	var bitmap roaring.Bitmap
	if n, err := bitmap.FromBuffer(stored); err != nil {
		return nil, err
	} else if n != int64(len(stored)) {
		return nil, errors.New("bytes follow the bitmap")
	}
	const runBytes = 4
	ids, left := make([]Range, 0, len(stored)/runBytes), int64(rows)
	for first, end := range bitmap.Ranges() {
		if end > math.MaxUint32+1 {
			return nil, errors.New("an id has more than 32 bits")
		}
		ids, left = append(ids, Range{first, uint32(end - 1)}), left-int64(end-uint64(first))
	}
	if left != 0 {
		return nil, errors.New("the bitmap has the wrong number of ids")
	}
	return ids, nil
}

func (s *segment) readBitmapTable() error {
	l := s.lookup
	byRow, err := s.storedPages()
	if err == nil {
		err = s.numberPages()
	}
	if err != nil {
		return err
	}
	n := len(s.pageRow)
	s.pages = pageFile{name: byRow.name, rows: make([]uint32, n), ends: make([]uint64, n), sums: make([]uint32, n)}
	for number, row := range s.pageRow {
		s.pages.rows[number], s.pages.ends[number], s.pages.sums[number] = byRow.rows[row], byRow.ends[row], byRow.sums[row]
	}
	if n > l.first && !l.max.AtMost(l.first, l.min, l.first, n-l.first) {
		return errors.New("a bitmap has more than one value")
	}
	var values []keys.Key
	nulls := min(l.first, 1)
	s.valueOf = make([]uint32, n)
	for row := l.first; row < n; row++ {
		if l.nullCount[row] != 0 {
			return errors.New("a bitmap has both a value and nulls")
		}
		if k := l.min.Key(row); len(values) == 0 || k != values[len(values)-1] {
			values = append(values, k)
		}
		s.valueOf[row] = uint32(nulls + len(values) - 1)
	}
	s.distinct, err = l.typ.Array(nulls, values)
	return err
}
