package pageindex

import (
	"context"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/pageindex/internal/batchfile"
)

var (
	partColumns = []string{"key", "stamp", "row_count", "bounds_row"}
	// pageColumns follow lookupColumns in the lookup of the kinds Values and Bitmap.
	pageColumns = []string{"row_count", "end", "crc32c"}
)

// A segment is the loaded files of one folder. Its parts are numbered in the order of their keys.
type segment struct {
	folder string
	serial uint64
	bytes  int64
	// bounds has a row for each part, and lookup one for each page. For kind Chunks they are the same.
	bounds, lookup *Lookup
	pages          pageFile // of the kinds Values and Bitmap

	partKeys  *array.Binary
	stamps    []uint64
	rowCounts []uint32
	boundsRow []uint32

	// Where pages lie in parts, part i has those from firstPage[i] up to firstPage[i+1], and pageRow has each one's row in lookup.
	pageCounts, firstPage, pageRow []uint32
	// These are by row of lookup: its row_count, the ids of a tile, and the place in distinct of a bitmap's value.
	pageRows, firstIDs, lastIDs, valueOf []uint32
	distinct                             arrow.Array
}

func (s *segment) parts() int { return len(s.stamps) }

// An arrowFile is a file of a segment that is read whole.
type arrowFile struct {
	name  string
	want  fileSum
	parse func([]byte) error
}

// arrowFiles returns the files to load into s, in any order or all at once.
func (s *segment) arrowFiles(key segmentKey) []arrowFile {
	in := s.folder + "/"
	files := []arrowFile{
		{in + partsFile, key.Parts, s.readParts},
		{in + lookupFile, key.Lookup, func(data []byte) error { return s.readPageTable(key.kind, data) }},
		{in + boundsFile, key.Bounds, func(data []byte) (err error) { s.bounds, err = readLookup(data); return err }},
	}
	if key.kind == Chunks {
		return files[:2]
	}
	return files
}

func (c *Catalog) load(ctx context.Context, f arrowFile) error {
	data, err := c.read(ctx, f.name, 0, f.want.Size)
	if err != nil {
		return err
	}
	if checksum(data) != f.want.CRC32C {
		return damaged("%s fails its checksum", f.name)
	}
	if err := f.parse(data); err != nil {
		return unreadable(f.name, err)
	}
	return nil
}

func (c *Catalog) loadSegment(ctx context.Context, key segmentKey) (*segment, error) {
	s := &segment{folder: key.Folder, serial: c.cache.serials.Add(1)}
	files := s.arrowFiles(key)
	if err := inParallel(ctx, len(files), func(ctx context.Context, i int) error { return c.load(ctx, files[i]) }); err != nil {
		return nil, err
	}
	s.bytes = s.pages.start(len(s.pages.ends))
	for _, f := range files {
		s.bytes += f.want.Size
	}
	return s, s.crossCheck(key.kind)
}

// crossCheck ties together the files of s, once all are loaded, and checks that they agree.
func (s *segment) crossCheck(kind Kind) error {
	if kind == Chunks {
		s.bounds = s.lookup
	}
	err := s.checkBounds()
	switch {
	case err != nil:
	case !arrow.TypeEqual(s.lookup.typ.Arrow, s.bounds.typ.Arrow):
		err = errors.New("the pages and the parts differ in type")
	case kind == Tiles:
		err = s.assignPages(func(row, next uint32) bool { return s.lastIDs[row] < s.firstIDs[next] })
	case kind == Bitmap:
		err = s.assignPages(func(row, next uint32) bool { return s.valueOf[row] < s.valueOf[next] })
	case kind == Values:
		if s.pages.parts = s.parts(); total(s.pages.rows) != total(s.rowCounts) {
			err = errors.New("the pages and the parts differ in their number of rows")
		}
	}
	if err != nil {
		return unreadable(s.folder, err)
	}
	return nil
}

func total(counts []uint32) (sum int64) {
	for _, n := range counts {
		sum += int64(n)
	}
	return sum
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
	if at := len(partColumns); hasColumns(batch, at, []string{pageCountColumn}, u32) == nil {
		s.pageCounts = column[uint32](batch, at)
	}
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

// readPageTable takes in the lookup of the pages. If it fails, s has no file of pages.
func (s *segment) readPageTable(kind Kind, data []byte) (err error) {
	if s.lookup, err = readLookup(data); err != nil {
		return err
	}
	switch kind {
	case Values:
		err = s.readValueTable()
	case Tiles:
		err = s.readTileTable()
	case Bitmap:
		err = s.readBitmapTable()
	}
	var start uint64
	for _, end := range s.pages.ends {
		if err == nil && (end <= start || end-start > math.MaxInt32) {
			err = errors.New("a page has impossible offsets")
		}
		start = end
	}
	if err != nil {
		s.pages = pageFile{}
	}
	return err
}

// storedPages returns pageColumns, in the order of the lookup.
func (s *segment) storedPages() (pageFile, error) {
	batch, at, u32 := s.lookup.batch, len(lookupColumns), arrow.PrimitiveTypes.Uint32
	if err := hasColumns(batch, at, pageColumns, u32, arrow.PrimitiveTypes.Uint64, u32); err != nil {
		return pageFile{}, err
	}
	return pageFile{
		name: s.folder + "/" + pagesFile,
		rows: column[uint32](batch, at), ends: column[uint64](batch, at+1), sums: column[uint32](batch, at+2),
	}, nil
}

func (s *segment) readValueTable() (err error) {
	l := s.lookup
	if s.pages, err = s.storedPages(); err != nil {
		return err
	}
	s.pages.nullPages, s.pages.least, s.pages.greatest = l.first, l.min, l.max
	for i, n := range s.pages.rows {
		nulls := uint32(0)
		if i < l.first {
			nulls = n
		}
		if n == 0 || n > maxPageSize || l.nullCount[i] != nulls || int(l.pageIdx[i]) != i {
			return errors.New("a page has impossible counts")
		}
	}
	return nil
}
