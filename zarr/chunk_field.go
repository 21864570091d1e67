package zarr

import (
	"encoding/binary"
	"slices"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// readCells fills dst with the array's cells of a fixed length, which may be a field of the stored ones.
func (c *Chunk) readCells(dst []byte, cells []Run) (err error) {
	a := c.array
	t, stored := a.cellType(), dst
	if t.Brain {
		stored = dst[:len(dst)/2]
	}
	switch {
	case a.field == nil:
		err = c.readFixed(stored, cells)
	case c.absent:
		_, err = a.absentValue()
		codec.Repeat(stored, a.cellFill(), t.Size)
	default:
		if err = c.readField(stored, cells); err == nil {
			codec.Normalize(t, stored)
		}
	}
	if t.Brain {
		widenBrains(dst)
	}
	return err
}

// widenBrains turns the bfloat16s in the first half of cells into float32s.
func widenBrains(cells []byte) {
	for i := len(cells)/4 - 1; i >= 0; i-- {
		binary.LittleEndian.PutUint32(cells[4*i:], uint32(binary.LittleEndian.Uint16(cells[2*i:]))<<16)
	}
}

// readField picks the field from as many records at a time as stay in the processor's cache.
func (c *Chunk) readField(dst []byte, cells []Run) error {
	field, size := c.array.field, c.array.inner.Type.Size
	most := min(max(128<<10/size, 1), len(dst)/field.Type.Size)
	records := pool.Get(most * size)
	defer pool.Put(records)
	batch, n := make([]Run, 0, 16), 0
	for _, run := range cells {
		for run.Len > 0 {
			taken := min(run.Len, most-n)
			batch, n = append(batch, Run{run.Start, taken}), n+taken
			run = Run{run.Start + taken, run.Len - taken}
			if n < most && n*field.Type.Size < len(dst) {
				continue
			}
			if err := c.readFixed(records[:n*size], batch); err != nil {
				return err
			}
			gather(dst[:n*field.Type.Size], records[field.Offset:], field.Type.Size, size)
			dst, batch, n = dst[n*field.Type.Size:], batch[:0], 0
		}
	}
	return nil
}

// gather fills dst with pieces of a size that lie a stride apart in src.
func gather(dst, src []byte, size, stride int) {
	switch size {
	case 1:
		gatherAs[uint8](dst, src, stride)
	case 2:
		gatherAs[[2]byte](dst, src, stride)
	case 4:
		gatherAs[[4]byte](dst, src, stride)
	case 8:
		gatherAs[[8]byte](dst, src, stride)
	default:
		for i := range len(dst) / size {
			copy(dst[i*size:][:size], src[i*stride:])
		}
	}
}

func gatherAs[T any](dst, src []byte, stride int) {
	values := pool.As[T](dst)
	for i := range values {
		values[i] = pool.As[T](src[i*stride:])[0]
	}
}

// cellFill returns the little-endian fill value of [Array.cellType]. It may be short, and stand padded with zeros.
func (a *Array) cellFill() []byte {
	if a.field == nil || len(a.fill) == 0 {
		return a.fill
	}
	fill := slices.Clone(a.fill[a.field.Offset:][:a.field.Type.Size])
	codec.Normalize(a.field.Type, fill)
	return fill
}
