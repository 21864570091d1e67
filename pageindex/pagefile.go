package pageindex

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

const (
	defaultPageSize = 4096
	maxPageSize     = pages.MaxRows

	// A merge reads from each source about this much at a time.
	blockRows  = 4096
	blockBytes = 64 << 10

	// gone stands, in a renumbering of parts, for one that is left out.
	gone = math.MaxUint32
)

// A pageFile is the table of a file of pages: those of a segment, or a sorted run of a build.
type pageFile struct {
	name      string
	nullPages int // the first pages hold the null rows
	parts     int // every part number is below this
	rows      []uint32
	ends      []uint64
	sums      []uint32
}

func (f *pageFile) start(page int) int64 {
	if page == 0 {
		return 0
	}
	return int64(f.ends[page-1])
}

// size returns the stored bytes of the pages [from, to).
func (f *pageFile) size(from, to int) int64 { return f.start(to) - f.start(from) }

func (f *pageFile) read(ctx context.Context, c *Catalog, from, to int) ([]byte, error) {
	return c.read(ctx, f.name, f.start(from), f.size(from, to))
}

// decodePage checks the page that stored starts with, and fills rows from it.
func decodePage[K pages.Key](codec *pages.Codec[K], f *pageFile, page int, stored []byte, rows []pages.Row[K]) error {
	stored = stored[:f.size(page, page+1)]
	if checksum(stored) != f.sums[page] {
		return damaged("page %d of %s fails its checksum", page, f.name)
	}
	if err := codec.Decode(rows, stored, page < f.nullPages, f.parts); err != nil {
		return damaged("page %d of %s: %v", page, f.name, err)
	}
	return nil
}

// keyOf and formOf convert between a key and the form that it is sorted in.
func keyOf[K pages.Key](form K) (k keys.Key) {
	*field[K](&k) = form
	return k
}

func formOf[K pages.Key](k keys.Key) K { return *field[K](&k) }

func field[K pages.Key](k *keys.Key) *K {
	if n, ok := any(&k.N).(*K); ok {
		return n
	}
	return any(&k.S).(*K)
}

// renumber gives the rows' parts their new numbers, in place, and removes those that are gone.
func renumber[K pages.Key](rows []pages.Row[K], numbers []uint32) []pages.Row[K] {
	if numbers == nil {
		return rows
	}
	n := 0
	for _, row := range rows {
		number := numbers[row.Ref>>32]
		rows[n] = pages.Row[K]{Key: row.Key, Ref: uint64(number)<<32 | row.Ref&math.MaxUint32}
		if number != gone {
			n++
		}
	}
	return rows[:n]
}

// streamPages returns the rows of the null pages of f, or of its other pages, renumbered.
func streamPages[K pages.Key](ctx context.Context, c *Catalog, f *pageFile, null bool, numbers []uint32) pages.Source[K] {
	page, end := f.nullPages, len(f.rows)
	if null {
		page, end = 0, f.nullPages
	}
	var (
		codec   pages.Codec[K]
		block   []pages.Row[K]
		last    K
		stored  []byte
		fetched int // the page after those in stored
	)
	return func() (_ []pages.Row[K], err error) {
		block = pages.Emptied(block)
		for size := 0; page < end && len(block) < blockRows/2 && size < blockBytes; page++ {
			if page >= fetched {
				for fetched = page + 1; fetched < end && f.size(page, fetched+1) <= blockBytes; {
					fetched++
				}
				if stored, err = f.read(ctx, c, page, fetched); err != nil {
					return nil, err
				}
			}
			n := len(block)
			block = slices.Grow(block, int(f.rows[page]))
			rows := block[n : n+int(f.rows[page])]
			if err := decodePage(&codec, f, page, stored, rows); err != nil {
				return nil, err
			}
			if rows[0].Key < last {
				return nil, damaged("page %d of %s is out of order", page, f.name)
			}
			stored, last = stored[f.size(page, page+1):], rows[len(rows)-1].Key
			rows = renumber(rows, numbers)
			if texts, ok := any(rows).([]pages.Row[string]); ok && len(rows) < int(f.rows[page])/2 {
				for i := range texts {
					texts[i].Key = strings.Clone(texts[i].Key) // or a few keys would keep many pages alive
				}
			}
			block, size = block[:n+len(rows)], size+pages.Size(rows)
		}
		return block, nil
	}
}

// A pageWriter cuts rows into pages, and writes them to a file: first the null rows, then the others in order.
type pageWriter[K pages.Key] struct {
	pageTarget
	pageTable

	out      file
	codec    pages.Codec[K]
	null     bool // whether the rows in hand are null
	pending  []pages.Row[K]
	text     int // bytes of the pending keys
	buffered []byte
}

func (w *pageWriter[K]) write(rows []pages.Row[K], null bool) error {
	if null != w.null {
		if err := w.flush(); err != nil {
			return err
		}
		w.null = null
	}
	for len(rows) > 0 {
		n := min(len(rows), w.maxRows-len(w.pending))
		if texts, ok := any(rows[:n]).([]pages.Row[string]); ok {
			for n = 0; n < len(texts) && w.text < w.maxText; n++ {
				w.text += len(texts[n].Key)
			}
		}
		var err error
		if full := len(w.pending)+n == w.maxRows || w.text >= w.maxText; full && len(w.pending) == 0 {
			err = w.writePage(rows[:n])
		} else if w.pending = append(w.pending, rows[:n]...); full {
			err = w.flush()
		}
		if err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// flush makes a page of the pending rows.
func (w *pageWriter[K]) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	err := w.writePage(w.pending)
	w.pending = pages.Emptied(w.pending)
	return err
}

func (w *pageWriter[K]) writePage(rows []pages.Row[K]) (err error) {
	n := len(w.buffered)
	w.buffered, w.text = w.codec.Encode(w.buffered, rows, w.null), 0
	page := w.buffered[n:]
	w.ends = append(w.ends, uint64(w.start(len(w.ends)))+uint64(len(page)))
	w.rows, w.sums = append(w.rows, uint32(len(rows))), append(w.sums, checksum(page))
	if w.null {
		w.nullPages++
	} else if w.final {
		w.lo, w.hi = append(w.lo, keyOf(rows[0].Key).Clone()), append(w.hi, keyOf(rows[len(rows)-1].Key).Clone())
	}
	if len(w.buffered) >= 2*blockBytes {
		_, err = w.out.Write(w.buffered)
		w.buffered = w.buffered[:0]
	}
	return err
}

// finish writes all that is left.
func (w *pageWriter[K]) finish() error {
	if err := w.flush(); err != nil {
		return err
	}
	_, err := w.out.Write(w.buffered)
	return err
}
