package pageindex

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/pageindex/internal/batchfile"
	"github.com/zarrq/zarrq/pageindex/internal/keys"
	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

var partKeyType, _ = keys.TypeOf(arrow.BinaryTypes.Binary)

// A partList is the live parts of a builder or of an old segment, by key.
type partList struct {
	parts []*newPart
	// numbers maps each part's own number to that in the new segment, or to gone.
	numbers []uint32
	pages   *pageFile // of an old segment
}

func newPartList(parts []*newPart, stored int) partList {
	return partList{parts: parts, numbers: slices.Repeat([]uint32{gone}, stored)}
}

func liveParts(s *segment, dropped []byte) partList {
	all := make([]newPart, s.parts())
	live := make([]*newPart, 0, len(all))
	for i := range all {
		if !isDropped(dropped, i) {
			summary := s.bounds.summary(int(s.boundsRow[i]), s.rowCounts[i])
			all[i] = newPart{Summary: summary, key: s.partKeys.ValueString(i), stamp: s.stamps[i], number: uint32(i), old: s}
			live = append(live, &all[i])
		}
	}
	list := newPartList(live, len(all))
	list.pages = &s.pages
	return list
}

// mergeParts returns all parts by key, and fills in the lists' numbers.
func mergeParts(lists []partList) (merged []*newPart, err error) {
	sources := make([]pages.Source[string], len(lists))
	for i, list := range lists {
		rows := make([]pages.Row[string], len(list.parts))
		for k, p := range list.parts {
			rows[k] = pages.Row[string]{Key: p.key, Ref: uint64(i)<<32 | uint64(k)}
		}
		sources[i] = pages.Blocks(rows, blockRows)
	}
	err = pages.Merge(sources, pages.Sink[string]{Rows: func(rows []pages.Row[string]) error {
		for _, row := range rows {
			list := &lists[row.Ref>>32]
			p := list.parts[uint32(row.Ref)]
			if n := len(merged); n > 0 && merged[n-1].key == p.key {
				return damaged("part %.40q is live in two segments", p.key)
			} else if n == math.MaxInt32 {
				return errors.New("too many parts for one segment")
			}
			list.numbers[p.number] = uint32(len(merged))
			merged = append(merged, p)
		}
		return nil
	}})
	return merged, err
}

// byMin returns the numbers of n pages in the order of a lookup, and how many have no value.
func byMin[K pages.Key](n int, summary func(int) *keys.Summary) (order []uint32, valueless int) {
	order = make([]uint32, 0, n)
	rows := make([]pages.Row[K], 0, n)
	for i := range n {
		if p := summary(i); p.HasValues() {
			rows = append(rows, pages.Row[K]{Key: formOf[K](p.Min), Ref: uint64(i)})
		} else {
			order = append(order, uint32(i))
		}
	}
	new(pages.Sorter[K]).Sort(rows)
	for _, row := range rows {
		order = append(order, uint32(row.Ref))
	}
	return order, n - len(rows)
}

// encodeSummaries returns the lookup of n pages. more is given the page of each row, and returns the columns that names lists.
func encodeSummaries(t *keys.Type, n int, summary func(int) *keys.Summary, names []string, more func(order []uint32) []arrow.Array) ([]byte, error) {
	sortPages := byMin[uint64]
	if t.IsText() {
		sortPages = byMin[string]
	}
	order, valueless := sortPages(n, summary)
	lo, hi, nulls := make([]keys.Key, n), make([]keys.Key, n), make([]uint32, n)
	for row, i := range order {
		p := summary(int(i))
		lo[row], hi[row], nulls[row] = p.Min, p.Max, uint32(p.Nulls)
	}
	return encodeLookup(t, lo[valueless:], hi[valueless:], nulls, order, names, more(order)...)
}

// encodeParts returns the file of the parts, and the lookup of their bounds. pageCounts is nil unless pages lie in parts.
func encodeParts(t *keys.Type, parts []*newPart, pageCounts []uint32) (table, bounds []byte, err error) {
	n := len(parts)
	names, rows, boundsRow, stamps := make([]keys.Key, n), make([]uint32, n), make([]uint32, n), make([]uint64, n)
	bounds, err = encodeSummaries(t, n, func(i int) *keys.Summary { return &parts[i].Summary }, nil, func(order []uint32) []arrow.Array {
		for row, i := range order {
			p := parts[i]
			names[i].S, stamps[i], rows[i], boundsRow[i] = p.key, p.stamp, uint32(p.Rows), uint32(row)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	partKeys, err := partKeyType.Array(0, names)
	if err != nil {
		return nil, nil, err
	}
	u32, header := arrow.PrimitiveTypes.Uint32, partColumns
	columns := []arrow.Array{partKeys, arrayOf(arrow.PrimitiveTypes.Uint64, stamps), arrayOf(u32, rows), arrayOf(u32, boundsRow)}
	if pageCounts != nil {
		header, columns = append(slices.Clip(header), pageCountColumn), append(columns, arrayOf(u32, pageCounts))
	}
	table, err = batchfile.Write(header, columns)
	return table, bounds, err
}

// encode returns the lookup of a segment's pages.
func (p *pageTable) encode(t *keys.Type) ([]byte, error) {
	for i := range p.lo {
		if !t.Holds(p.lo[i]) || !t.Holds(p.hi[i]) {
			return nil, damaged("a page holds a value that is not of type %s", t.Arrow)
		}
	}
	nulls, order := make([]uint32, len(p.rows)), make([]uint32, len(p.rows))
	copy(nulls, p.rows[:p.nullPages])
	for i := range order {
		order[i] = uint32(i)
	}
	u32 := arrow.PrimitiveTypes.Uint32
	return encodeLookup(t, p.lo, p.hi, nulls, order, pageColumns,
		arrayOf(u32, p.rows), arrayOf(arrow.PrimitiveTypes.Uint64, p.ends), arrayOf(u32, p.sums))
}

// writeSegment writes, durably, one segment of the parts of b, which are the first list, and of old segments.
func (w *Writer) writeSegment(ctx context.Context, b *Builder, lists []partList, pageSize int) (segmentEntry, error) {
	entry := segmentEntry{segmentFiles: segmentFiles{Folder: newName(segmentPrefix)}, Meta: b.spec.Meta}
	parts, err := mergeParts(lists)
	if err != nil {
		return entry, err
	}
	w.made[entry.Folder] = true
	if err := w.disk.Mkdir(w.path(entry.Folder)); err != nil {
		return entry, err
	}
	var lookup []byte
	var pageCounts []uint32
	switch name := entry.Folder + "/" + pagesFile; b.spec.Kind {
	case Values:
		lookup, err = writeValues(ctx, b, lists, name, pageSize)
	case Tiles:
		lookup, pageCounts, err = encodeTiles(b.typ, parts, uint32(pageSize))
	case Bitmap:
		lookup, pageCounts, err = b.bitmaps.write(ctx, b.typ, name, parts)
	}
	if err != nil {
		return entry, err
	}
	table, bounds, err := encodeParts(b.typ, parts, pageCounts)
	if err != nil {
		return entry, err
	}
	if b.spec.Kind == Chunks {
		lookup = bounds
	} else if entry.Bounds, err = w.save(entry.Folder+"/"+boundsFile, bounds); err != nil {
		return entry, err
	}
	if entry.Lookup, err = w.save(entry.Folder+"/"+lookupFile, lookup); err != nil {
		return entry, err
	}
	if entry.Parts, err = w.save(entry.Folder+"/"+partsFile, table); err != nil {
		return entry, err
	}
	return entry, w.disk.SyncDir(w.path(entry.Folder))
}

// writeValues writes the sorted rows of lists to a new file, and returns its lookup.
func writeValues(ctx context.Context, b *Builder, lists []partList, name string, pageSize int) ([]byte, error) {
	var old []run
	for _, list := range lists[1:] {
		if len(list.parts) > 0 {
			old = append(old, run{list.pages, list.numbers})
		}
	}
	written, err := b.rows.finish(ctx, lists[0].numbers, old, pageTarget{name: name, maxRows: pageSize, maxText: pages.MaxText, final: true})
	if err != nil {
		return nil, err
	}
	return written.encode(b.typ)
}

// save writes a new file durably.
func (w *Writer) save(name string, data []byte) (fileSum, error) {
	return fileSum{int64(len(data)), checksum(data)}, w.writeFile(name, true, func(f file) error {
		_, err := f.Write(data)
		return err
	})
}

func (w *Writer) writeFile(name string, durable bool, fill func(file) error) error {
	f, err := w.disk.Create(w.path(name))
	if err != nil {
		return err
	}
	if durable {
		f = newEagerFile(f)
	}
	if err = fill(f); err == nil && durable {
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return err
}
