package zarr

import (
	"errors"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/blosc"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// A Chunk holds the stored bytes of one chunk, from [Array.Fetch]. Its methods
// do no I/O. They are safe for concurrent use, except for Release.
type Chunk struct {
	array    *Array
	key      string
	info     Info
	absent   bool
	released bool
	wanted   int // how many cells were requested
	end      int // the offset after the last of them

	stored part   // all of the chunk or, if there are parts, the start of a Blosc frame
	parts  []part // ascending
	frame  blosc.Frame
	cursor atomic.Pointer[blosc.Cursor] // kept between reads, for a block that two of them share

	decoding sync.Mutex
	decoded  atomic.Bool
	cells    part   // all cells, in the stored byte order
	inOrder  bool   // cells are in C order
	places   []byte // of variable-length cells
	err      error  // from decoding
}

// Absent reports whether the chunk is not stored, and so holds the fill value.
func (c *Chunk) Absent() bool { return c.absent }

// Info describes the stored object that the chunk came from, which is the shard
// if there is one. If that does not exist, its Version is [AbsentVersion].
func (c *Chunk) Info() Info { return c.info }

// Release gives back the chunk's memory, after which it cannot be read. A second call does nothing.
func (c *Chunk) Release() {
	if c != nil && !c.released {
		c.released = true
		c.drop()
	}
}

func (c *Chunk) drop() {
	c.stored.release()
	for i := range c.parts {
		c.parts[i].release()
	}
	c.cells.release()
	pool.Put(c.places)
	c.parts, c.places, c.frame = nil, nil, blosc.Frame{}
	releaseCursor(c.cursor.Swap(nil))
}

var cursors = sync.Pool{New: func() any { return new(blosc.Cursor) }}

func releaseCursor(cursor *blosc.Cursor) {
	if cursor != nil {
		cursor.Release()
		cursors.Put(cursor)
	}
}

// Read decodes some of the requested cells, or the whole chunk if cells is nil,
// and packs them into the start of dst: [DataType.Size] bytes each, in the
// machine's byte order, with bools as 0 or 1. Cells of kind String or Bytes
// need [Chunk.ReadStrings].
//
// Of a Blosc chunk only the blocks that hold the cells are decoded, and calls
// with ascending cells decode each once. Other chunks are decoded whole: into
// dst if it takes all cells, and otherwise once, into memory that is kept until Release.
func (c *Chunk) Read(dst []byte, cells []Run) error {
	t := c.array.DataType()
	if t.Size == 0 {
		return c.array.wrongMethod()
	}
	if cells == nil {
		cells = []Run{{0, c.array.addressed().Cells}}
	}
	n, err := c.checkRead(cells, len(dst)/t.Size)
	if err != nil || n == 0 {
		return err
	}
	if dst = dst[:n*t.Size]; c.array.padded == nil {
		err = c.readCells(dst, cells)
	} else {
		stored, packed := c.array.unpad(cells)
		err = readPadded(c, dst, t.Size, stored, packed, (*Chunk).readCells)
	}
	if err != nil {
		return c.array.failAt(c.key, err)
	}
	return nil
}

// wrongMethod says how cells of the array's type are read.
func (a *Array) wrongMethod() error {
	t, method := a.DataType(), "Read"
	if t.Kind == Record {
		method = "Array.Field"
	} else if t.Size == 0 {
		method = "ReadStrings"
	}
	return a.fail(fmt.Errorf("cells of type %s need %s", t, method))
}

// checkRead returns the number of cells, which must be no more than room.
func (c *Chunk) checkRead(cells []Run, room int) (int, error) {
	if c.released {
		return 0, c.array.failAt(c.key, errors.New("the chunk has been released"))
	}
	n, err := c.array.countCells(cells)
	if err == nil && n > room {
		err = c.array.fail(fmt.Errorf("%d cells do not fit a buffer for %d", n, room))
	}
	return n, err
}

// readFixed fills dst with cells of a fixed length, in the native byte order.
func (c *Chunk) readFixed(dst []byte, cells []Run) (err error) {
	p := c.array.inner
	switch {
	case c.absent:
		fill, err := c.array.absentValue()
		codec.Repeat(dst, fill, p.Type.Size)
		return err
	case p.Blosc() && p.Order == nil:
		err = c.readBlosc(dst, cells)
	case c.parts != nil:
		err = c.readParts(dst, cells)
	case len(dst) == p.Cells*p.Type.Size && !c.decoded.Load():
		err = c.decodeInto(dst)
	default:
		err = c.readDecoded(dst, cells)
	}
	if err == nil {
		codec.Normalize(p.Type, dst)
	}
	return err
}

func (c *Chunk) readBlosc(dst []byte, cells []Run) error {
	cursor := c.cursor.Swap(nil)
	if cursor == nil {
		cursor, _ = cursors.Get().(*blosc.Cursor)
	}
	defer func() { releaseCursor(c.cursor.Swap(cursor)) }()

	size, block := c.array.inner.Type.Size, c.frame.BlockSize()
	upTo, next := 0, 0
	for i, run := range cells {
		if i >= next {
			// Look ahead for the last cell that is wanted of the block in which this run ends.
			limit := ((run.Start+run.Len)*size + block - 1) / block * block
			for next = i + 1; next < len(cells) && cells[next].Start*size < limit; {
				next++
			}
			if upTo = (cells[next-1].Start + cells[next-1].Len) * size; next == len(cells) {
				upTo = max(upTo, c.end*size) // a later call may go on in this block
			}
		}
		n := run.Len * size
		if err := cursor.Read(&c.frame, dst[:n:n], run.Start*size, upTo); err != nil {
			return err
		}
		dst = dst[n:]
	}
	return nil
}

// readParts reads an uncompressed chunk of which only parts were fetched.
func (c *Chunk) readParts(dst []byte, cells []Run) error {
	size, i := c.array.inner.Type.Size, 0
	for _, run := range cells {
		from, n := int64(run.Start*size), run.Len*size
		if n == 0 {
			continue
		}
		i += sort.Search(len(c.parts)-i, func(k int) bool { return c.parts[i+k].offset+int64(len(c.parts[i+k].data)) >= from+int64(n) })
		if i == len(c.parts) || c.parts[i].offset > from {
			return fmt.Errorf("the %d cells from %d were not requested", run.Len, run.Start)
		}
		dst = dst[copy(dst[:n], c.parts[i].data[from-c.parts[i].offset:]):]
	}
	return nil
}

// decodeInto decodes the whole chunk into dst.
func (c *Chunk) decodeInto(dst []byte) error {
	p := c.array.inner
	direct := dst
	if p.Order != nil {
		direct = nil
	}
	out, owned, err := p.Decode(direct, c.stored.data)
	if err != nil {
		return err
	}
	if &out[0] != &dst[0] {
		codec.Transpose(dst, out, p.Shape, p.Order, p.Type.Size)
	}
	pool.Put(owned)
	return nil
}

// decode decodes the whole chunk, once, and keeps it.
func (c *Chunk) decode() error {
	if c.decoded.Load() {
		return c.err
	}
	c.decoding.Lock()
	defer c.decoding.Unlock()
	if c.decoded.Load() {
		return c.err
	}
	defer c.decoded.Store(true)
	p := c.array.inner
	c.cells.data, c.cells.owned, c.err = p.Decode(nil, c.stored.data)
	switch {
	case c.err != nil:
	case p.Type.Variable():
		c.places, c.err = p.Places(c.cells.data)
	case p.Order == nil:
		c.inOrder = true
	case c.wanted > p.Cells/32: // fewer are cheaper to pick one by one
		ordered := pool.Get(len(c.cells.data))
		codec.Transpose(ordered, c.cells.data, p.Shape, p.Order, p.Type.Size)
		c.cells.release()
		c.cells, c.inOrder = part{data: ordered, owned: ordered}, true
	}
	return c.err
}

func (c *Chunk) readDecoded(dst []byte, cells []Run) error {
	if err := c.decode(); err != nil {
		return err
	}
	p := c.array.inner
	size, all := p.Type.Size, c.cells.data
	for _, run := range cells {
		if c.inOrder {
			dst = dst[copy(dst, all[run.Start*size:][:run.Len*size]):]
			continue
		}
		for cell := run.Start; cell < run.Start+run.Len; cell++ {
			dst = dst[copy(dst, all[p.StoredPlace(cell)*size:][:size]):]
		}
	}
	return nil
}
