package pageindex

import (
	"context"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

const (
	defaultPageSize = 4096
	maxPageSize     = pages.MaxRows

	// A merge reads from each source about this much at a time.
	blockRows  = 4096
	blockBytes = 64 << 10

	gone = pages.Gone
)

// A pageFile is the table of a file of pages: those of a segment, or a sorted run of a build.
type pageFile struct {
	name      string
	nullPages int // the first pages hold the null rows
	parts     int // every part number is below this
	rows      []uint32
	ends      []uint64
	sums      []uint32
	// least and greatest hold the bounds of a segment's pages. A run has none.
	least, greatest keys.Column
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

// A pageReader reads pages in ascending order, several with one request.
type pageReader struct {
	file *pageFile
	read func(from, to int) ([]byte, error)
	end  int   // it reads no page from here on
	most int64 // bytes of a request, unless one page has more

	stored         []byte // the pages from first up to fetched
	first, fetched int
}

func (f *pageFile) reader(ctx context.Context, c *Catalog, end int) *pageReader {
	return &pageReader{file: f, end: end, most: blockBytes, read: func(from, to int) ([]byte, error) { return f.read(ctx, c, from, to) }}
}

// fetch returns bytes that start with a page.
func (r *pageReader) fetch(page int) (_ []byte, err error) {
	if page >= r.fetched {
		for r.first, r.fetched = page, page+1; r.fetched < r.end && r.file.size(page, r.fetched+1) <= r.most; {
			r.fetched++
		}
		if r.stored, err = r.read(r.first, r.fetched); err != nil {
			return nil, err
		}
	}
	return r.stored[r.file.size(r.first, page):], nil
}

// check returns the page that stored starts with, if it has its checksum.
func (f *pageFile) check(page int, stored []byte) ([]byte, error) {
	stored = stored[:f.size(page, page+1)]
	if checksum(stored) != f.sums[page] {
		return nil, damaged("page %d of %s fails its checksum", page, f.name)
	}
	return stored, nil
}

// decodePage checks the page that stored starts with, and fills rows from it.
func decodePage[K pages.Key](codec *pages.Codec[K], f *pageFile, page int, stored []byte, rows []pages.Row[K]) error {
	stored, err := f.check(page, stored)
	if err != nil {
		return err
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

func (w *pageWriter[K]) write(rows []pages.Row[K]) error {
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

func (w *pageWriter[K]) writePage(rows []pages.Row[K]) error {
	n := len(w.buffered)
	w.buffered, w.text = w.codec.Encode(w.buffered, rows, w.null), 0
	return w.record(w.buffered[n:], len(rows), rows[0].Key, rows[len(rows)-1].Key)
}

// carry writes a page that is stored already. The pending rows become a short page before it.
func (w *pageWriter[K]) carry(page *pages.Page[K]) error {
	if err := w.flush(); err != nil {
		return err
	}
	w.buffered = append(w.buffered, page.Data...)
	return w.record(page.Data, page.Rows, page.Least, page.Greatest)
}

// record enters in the table the page that was buffered last.
func (w *pageWriter[K]) record(page []byte, rows int, least, greatest K) (err error) {
	w.ends = append(w.ends, uint64(w.start(len(w.ends)))+uint64(len(page)))
	w.rows, w.sums = append(w.rows, uint32(rows)), append(w.sums, checksum(page))
	if w.null {
		w.nullPages++
	} else if w.final {
		w.lo, w.hi = append(w.lo, keyOf(least).Clone()), append(w.hi, keyOf(greatest).Clone())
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
