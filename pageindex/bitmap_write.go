package pageindex

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

const (
	// maxDistinct is the most values, null aside, of an index of kind Bitmap.
	maxDistinct = 1 << 16
	// bitmapRecordBytes is the memory of a page while a segment is written, and leastRecordRoom what all may take with any budget.
	bitmapRecordBytes, leastRecordRoom = 192, 512 << 20
)

// A bitmapStore keeps the bitmaps of a new segment: in memory while they fit, and then in a temporary file.
type bitmapStore struct {
	w *Writer

	mu sync.Mutex
	// values has the values so far, by the numbers that numbers gives them. Null is number 0.
	values  []keys.Key
	numbers map[keys.Key]uint32
	pages   int64
	held    int64
	spill   file
	name    string // of spill
	spilled int64
}

// partBitmaps is what has been added to one part.
type partBitmaps struct {
	values  roaring.Bitmap // their numbers
	batches []bitmapBatch
}

// A bitmapBatch is the bitmaps of one call of Add: for each value its number and the bitmap's length, as uint32, and the bitmap.
type bitmapBatch struct {
	data         []byte // nil if it is in the temporary file
	offset, size int64
	sum          uint32
}

func newBitmapStore(w *Writer) *bitmapStore {
	return &bitmapStore{w: w, values: make([]keys.Key, 1), numbers: map[keys.Key]uint32{}}
}

func errTooManyValues() error {
	return fmt.Errorf("%w: it has more than %d, which kind %s suits", ErrTooManyValues, maxDistinct, Values)
}

// groupIDs returns the ids of the null rows, and of each value.
func groupIDs(in *keys.Input, ranges []Range) (nulls []uint32, byValue map[keys.Key]*[]uint32, err error) {
	byValue = map[keys.Key]*[]uint32{}
	row := 0
	for _, r := range ranges {
		for start, end := row, row+int(r.Len()); row < end; {
			ids := &nulls
			if k, ok := in.Key(row); ok {
				if ids = byValue[k]; ids == nil {
					if len(byValue) == maxDistinct {
						return nil, nil, errTooManyValues()
					}
					ids = new([]uint32)
					byValue[k] = ids
				}
			}
			n := in.Repeats(row, end)
			*ids = appendIDs(*ids, r.First+uint32(row-start), n)
			row += n
		}
	}
	return nulls, byValue, nil
}

// add takes rows of a part. It is safe for concurrent use.
func (s *bitmapStore) add(p *partBitmaps, in *keys.Input, ranges []Range) error {
	nulls, byValue, err := groupIDs(in, ranges)
	if err != nil {
		return err
	}
	values := slices.Collect(maps.Keys(byValue))
	numbers, err := s.number(values)
	if err != nil {
		return err
	}
	if nulls != nil {
		numbers = append(numbers, 0)
	}
	var data []byte
	for i, number := range numbers {
		ids := nulls
		if number != 0 {
			ids = *byValue[values[i]]
		}
		stored, err := encodeBitmap(roaring.BitmapOf(ids...))
		if err != nil {
			return err
		}
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, number), uint32(len(stored)))
		data = append(data, stored...)
	}
	return s.keep(p, numbers, data)
}

func encodeBitmap(b *roaring.Bitmap) ([]byte, error) {
	b.RunOptimize()
	return b.ToBytes()
}

// number returns the number of each value.
func (s *bitmapStore) number(values []keys.Key) ([]uint32, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	numbers := make([]uint32, len(values))
	for i, k := range values {
		if numbers[i] = s.numbers[k]; numbers[i] != 0 {
			continue
		}
		if len(s.numbers) == maxDistinct {
			return nil, errTooManyValues()
		}
		k, numbers[i] = k.Clone(), uint32(len(s.values))
		s.values, s.numbers[k] = append(s.values, k), numbers[i]
	}
	return numbers, nil
}

// admit fails if the new values and those of the live parts of x are too many together.
func (s *bitmapStore) admit(x *Index, segments []segmentEntry) error {
	for i, old := range x.segments {
		seen := make([]bool, old.distinct.Len())
		var values []keys.Key
		for part := range old.parts() {
			if isDropped(segments[i].Dropped, part) {
				continue
			}
			for _, row := range old.pageRow[old.firstPage[part]:old.firstPage[part+1]] {
				if value := old.valueOf[row]; int(row) >= old.lookup.first && !seen[value] {
					seen[value], values = true, append(values, old.lookup.min.Key(int(row)))
				}
			}
		}
		if _, err := s.number(values); err != nil {
			return err
		}
	}
	return nil
}

func (s *bitmapStore) keep(p *partBitmaps, numbers []uint32, data []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages -= int64(p.values.GetCardinality())
	p.values.AddMany(numbers)
	s.pages += int64(p.values.GetCardinality())
	if most := max(2*s.w.memory, leastRecordRoom) / bitmapRecordBytes; s.pages > most {
		return fmt.Errorf("%w: each part needs a bitmap for each of its values, and the memory allows for %d; kind %s has no such limit",
			ErrTooManyValues, most, Values)
	}
	if s.held+int64(cap(data)) <= s.w.memory || len(data) == 0 {
		s.held, p.batches = s.held+int64(cap(data)), append(p.batches, bitmapBatch{data: data})
		return nil
	}
	if s.spill == nil {
		name := newName(tempPrefix)
		f, err := s.w.disk.Create(s.w.path(name))
		if err != nil {
			return err
		}
		s.spill, s.name = f, name
	}
	p.batches = append(p.batches, bitmapBatch{offset: s.spilled, size: int64(len(data)), sum: checksum(data)})
	s.spilled += int64(len(data))
	_, err = s.spill.Write(data)
	return err
}

func (s *bitmapStore) closeSpill() (err error) {
	if s.spill != nil {
		err, s.spill = s.spill.Close(), nil
	}
	return err
}

func (s *bitmapStore) discard() {
	if _ = s.closeSpill(); s.name != "" {
		_ = s.w.disk.Remove(s.w.path(s.name)) // what stays is swept later
	}
}

// eachNew visits the bitmap of each value of a new part, in the order of a lookup.
func (s *bitmapStore) eachNew(ctx context.Context, p *newPart, visit func(keys.Summary, []byte) error) (err error) {
	shares := map[uint32][]*roaring.Bitmap{}
	for _, batch := range p.bitmaps.batches {
		data := batch.data
		if batch.size > 0 {
			if data, err = s.w.Catalog().read(ctx, s.name, batch.offset, batch.size); err != nil {
				return err
			} else if checksum(data) != batch.sum {
				return damaged("%s fails its checksum", s.name)
			}
		}
		for len(data) > 0 {
			number, size, share := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:]), roaring.New()
			if _, err := share.FromBuffer(data[8:][:size]); err != nil {
				return err
			}
			shares[number], data = append(shares[number], share), data[8+size:]
		}
	}
	left := p.Rows
	for _, number := range slices.SortedFunc(maps.Keys(shares), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(min(a, 1), min(b, 1)), s.values[a].Compare(s.values[b]))
	}) {
		whole := roaring.FastOr(shares[number]...)
		page := keys.Summary{Min: s.values[number], Max: s.values[number], Rows: int64(whole.GetCardinality())}
		if left -= page.Rows; number == 0 {
			page.Nulls = page.Rows
		}
		stored, err := encodeBitmap(whole)
		if err == nil {
			err = visit(page, stored)
		}
		if err != nil {
			return err
		}
	}
	if p.bitmaps = nil; left != 0 {
		return fmt.Errorf("part %.40q has an id twice", p.key)
	}
	return nil
}

// eachOld visits the bitmaps of a part of an old segment, as they are stored.
func eachOld(p *newPart, stream *pageReader, visit func(keys.Summary, []byte) error) error {
	s := p.old
	for number := s.firstPage[p.number]; number < s.firstPage[p.number+1]; number++ {
		stored, err := stream.fetch(int(number))
		if err == nil {
			stored, err = s.pages.check(int(number), stored)
		}
		if err == nil {
			err = visit(s.pageSummary(number), stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write writes the bitmaps of parts to a new file. It returns their lookup, and how many each part has.
func (s *bitmapStore) write(ctx context.Context, t *keys.Type, name string, parts []*newPart) (lookup []byte, counts []uint32, err error) {
	if err := s.closeSpill(); err != nil {
		return nil, nil, err
	}
	table := newPartPages(len(parts))
	var written pageFile
	err = s.w.writeFile(name, true, func(f file) (err error) {
		out, streams := bufio.NewWriterSize(f, blockBytes), map[*segment]*pageReader{}
		add := func(page keys.Summary, stored []byte) error {
			written.ends = append(written.ends, uint64(written.start(len(written.ends)))+uint64(len(stored)))
			table.pages, written.sums = append(table.pages, page), append(written.sums, checksum(stored))
			_, err := out.Write(stored)
			return err
		}
		for _, p := range parts {
			first := len(table.pages)
			if p.old == nil {
				err = s.eachNew(ctx, p, add)
			} else {
				if streams[p.old] == nil {
					streams[p.old] = p.old.pages.reader(ctx, s.w.Catalog(), len(p.old.pages.rows))
				}
				err = eachOld(p, streams[p.old], add)
			}
			if err := errors.Join(err, ctx.Err(), table.endPart(first)); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	if err != nil {
		return nil, nil, err
	}
	lookup, err = table.encode(t, pageColumns, func(order []uint32) []arrow.Array {
		return []arrow.Array{
			columnIn(order, arrow.PrimitiveTypes.Uint64, func(i uint32) uint64 { return written.ends[i] }),
			columnIn(order, arrow.PrimitiveTypes.Uint32, func(i uint32) uint32 { return written.sums[i] }),
		}
	})
	return lookup, table.counts, err
}
