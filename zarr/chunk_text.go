package zarr

import (
	"iter"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// ReadStrings is [Chunk.Read] for cells of kind String or Bytes. The strings
// stay valid after Release. Those of one call share their memory.
func (c *Chunk) ReadStrings(dst []string, cells []Run) error {
	if t := c.array.DataType(); t.Kind != String && t.Kind != Bytes {
		return c.array.wrongMethod()
	}
	if cells == nil {
		cells = []Run{{0, c.array.addressed().Cells}}
	}
	n, err := c.checkRead(cells, len(dst))
	if err != nil || n == 0 {
		return err
	}
	if dst = dst[:n]; c.array.padded == nil {
		err = c.readStrings(dst, cells)
	} else {
		stored, packed := c.array.unpad(cells)
		err = readPadded(c, dst, 1, stored, packed, (*Chunk).readStrings)
	}
	if err != nil {
		return c.array.failAt(c.key, err)
	}
	return nil
}

func (c *Chunk) readStrings(dst []string, cells []Run) error {
	switch {
	case c.absent:
		return c.fillStrings(dst)
	case c.array.inner.Type.Variable():
		return c.readVariable(dst, cells)
	}
	return c.readFixedStrings(dst, cells)
}

func (c *Chunk) fillStrings(dst []string) error {
	if _, err := c.array.absentValue(); err != nil {
		return err
	}
	value, _ := c.array.Fill()
	text := string(value)
	for i := range dst {
		dst[i] = text
	}
	return nil
}

func (c *Chunk) readVariable(dst []string, cells []Run) error {
	if err := c.decode(); err != nil {
		return err
	}
	places := pool.As[uint64](c.places)
	each := func(yield func([]byte) bool) {
		for _, run := range cells {
			for _, place := range places[run.Start:][:run.Len] {
				if !yield(codec.VariableCell(c.cells.data, place)) {
					return
				}
			}
		}
	}
	total := 0
	for cell := range each {
		total += len(cell)
	}
	return c.array.makeStrings(dst, each, total)
}

func (c *Chunk) readFixedStrings(dst []string, cells []Run) error {
	t := c.array.cellType()
	padded := pool.Get(len(dst) * t.Size)
	defer pool.Put(padded)
	if err := c.readCells(padded, cells); err != nil {
		return err
	}
	return c.array.makeStrings(dst, func(yield func([]byte) bool) {
		for at := 0; at < len(padded) && yield(padded[at:at+t.Size]); {
			at += t.Size
		}
	}, len(padded))
}

// makeStrings turns stored cells, of about size bytes in all, into strings with one allocation.
func (a *Array) makeStrings(dst []string, cells iter.Seq[[]byte], size int) (err error) {
	scratch, offsets := pool.Get(size), pool.Get(8*len(dst))
	defer pool.Put(scratch)
	defer pool.Put(offsets)
	text, ends := scratch[:0], pool.As[uint64](offsets)[:0]
	for cell := range cells {
		if text, err = a.AppendText(text, cell); err != nil {
			return err
		}
		ends = append(ends, uint64(len(text)))
	}
	all, start := string(text), uint64(0)
	for i, end := range ends {
		dst[i], start = all[start:end], end
	}
	return nil
}
