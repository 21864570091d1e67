package pageindex

import (
	"context"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/pageindex/internal/batchfile"
	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

var (
	partColumns = []string{"key", "stamp", "row_count", "bounds_row"}
	// pageColumns follow lookupColumns in the lookup of kind Values.
	pageColumns = []string{"row_count", "end", "crc32c"}
)

// A segment is the loaded files of one folder. Its parts are numbered in the order of their keys.
type segment struct {
	folder string
	serial uint64
	bytes  int64
	// bounds has a row for each part, and lookup one for each page. For kind Chunks they are the same.
	bounds, lookup *Lookup
	pages          pageFile // of kind Values

	partKeys  *array.Binary
	stamps    []uint64
	rowCounts []uint32
	boundsRow []uint32
}

func (s *segment) parts() int { return len(s.stamps) }

// summary returns what the bounds say of part i.
func (s *segment) summary(i int) keys.Summary {
	row := int(s.boundsRow[i])
	sum := keys.Summary{Rows: int64(s.rowCounts[i]), Nulls: int64(s.bounds.nullCount[row])}
	if sum.HasValues() {
		sum.Min, sum.Max = s.bounds.min.Key(row), s.bounds.max.Key(row)
	}
	return sum
}

func (c *Catalog) loadSegment(ctx context.Context, key segmentKey) (*segment, error) {
	s := &segment{folder: key.Folder, serial: c.cache.serials.Add(1)}
	loads := []struct {
		name  string
		want  fileSum
		parse func([]byte) error
	}{
		{partsFile, key.Parts, s.readParts},
		{lookupFile, key.Lookup, func(data []byte) (err error) { s.lookup, err = readLookup(data); return err }},
		{boundsFile, key.Bounds, func(data []byte) (err error) { s.bounds, err = readLookup(data); return err }},
	}
	if key.kind == Chunks {
		loads = loads[:2]
	}
	err := inParallel(ctx, len(loads), func(ctx context.Context, i int) error {
		name := s.folder + "/" + loads[i].name
		data, err := c.read(ctx, name, 0, loads[i].want.Size)
		if err != nil {
			return err
		}
		if checksum(data) != loads[i].want.CRC32C {
			return damaged("%s fails its checksum", name)
		}
		if err := loads[i].parse(data); err != nil {
			return unreadable(name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, load := range loads {
		s.bytes += load.want.Size
	}
	if key.kind == Chunks {
		s.bounds = s.lookup
	}
	if err = s.checkBounds(); err == nil && key.kind == Values {
		err = s.readPageTable()
	}
	if err != nil {
		return nil, unreadable(s.folder, err)
	}
	return s, nil
}

func (s *segment) readParts(data []byte) error {
	batch, err := batchfile.Read(data)
	if err != nil {
		return err
	}
	u32 := arrow.PrimitiveTypes.Uint32
	if err := hasColumns(batch, 0, partColumns, arrow.BinaryTypes.Binary, arrow.PrimitiveTypes.Uint64, u32, u32); err != nil {
		return err
	}
	s.partKeys = batch.Column(0).(*array.Binary)
	s.stamps, s.rowCounts, s.boundsRow = column[uint64](batch, 1), column[uint32](batch, 2), column[uint32](batch, 3)
	previous := ""
	for i := range s.parts() {
		key := s.partKeys.ValueString(i)
		if i > 0 && key <= previous {
			return errors.New("the keys do not ascend")
		}
		previous = key
	}
	return nil
}

// checkBounds checks that the parts and their bounds point at each other, and agree.
func (s *segment) checkBounds() error {
	b := s.bounds
	if len(b.pageIdx) != s.parts() {
		return errors.New("the parts and their bounds differ in number")
	}
	for i, row := range s.boundsRow {
		if int(row) >= len(b.pageIdx) || int(b.pageIdx[row]) != i ||
			b.nullCount[row] > s.rowCounts[i] || (b.nullCount[row] == s.rowCounts[i]) != (int(row) < b.first) {
			return errors.New("a part disagrees with its bounds")
		}
	}
	return nil
}

func (s *segment) readPageTable() error {
	l, u32 := s.lookup, arrow.PrimitiveTypes.Uint32
	const at = 4 // after lookupColumns
	if err := hasColumns(l.batch, at, pageColumns, u32, arrow.PrimitiveTypes.Uint64, u32); err != nil {
		return err
	}
	if !arrow.TypeEqual(l.typ.Arrow, s.bounds.typ.Arrow) {
		return errors.New("the pages and the parts differ in type")
	}
	f := pageFile{
		name: s.folder + "/" + pagesFile, nullPages: l.first, parts: s.parts(), least: l.min, greatest: l.max,
		rows: column[uint32](l.batch, at), ends: column[uint64](l.batch, at+1), sums: column[uint32](l.batch, at+2),
	}
	var start uint64
	var rows int64
	for i, n := range f.rows {
		nulls := uint32(0)
		if i < l.first {
			nulls = n
		}
		if n == 0 || n > maxPageSize || l.nullCount[i] != nulls || int(l.pageIdx[i]) != i ||
			f.ends[i] <= start || f.ends[i]-start > math.MaxInt32 {
			return errors.New("a page has impossible counts or offsets")
		}
		start, rows = f.ends[i], rows+int64(n)
	}
	for _, n := range s.rowCounts {
		rows -= int64(n)
	}
	if rows != 0 {
		return errors.New("the pages and the parts differ in their number of rows")
	}
	s.pages, s.bytes = f, s.bytes+int64(start)
	return nil
}
