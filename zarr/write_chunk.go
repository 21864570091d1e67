package zarr

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/blosc"
)

// WriteChunk stores the chunk at index in the grid of chunks, and does not keep
// cells. They are in C order and native byte order, as [Chunk.Read] gives them.
// A chunk at the array's edge is whole too: pad it with the fill value.
//
// A chunk can be written once. One that holds only the fill value, bit for bit
// or as any NaN, is not stored. After an error, [Writer.Commit] fails.
func (a *ArrayWriter) WriteChunk(ctx context.Context, index []int64, cells []byte) error {
	return a.write(index, func() error {
		switch size := a.cellType.Size; {
		case size == 0:
			return fmt.Errorf("cells of type %v need WriteStrings", a.cellType)
		case len(cells) != a.cells*size:
			return fmt.Errorf("got %d bytes for %d cells of type %v", len(cells), a.cells, a.cellType)
		case a.cellType.Kind == Bool && slices.Max(cells) > 1:
			return errors.New("a bool must be 0 or 1")
		case a.isAllFill(cells):
			return nil
		}
		return a.put(ctx, index, cells)
	})
}

// WriteStrings is [ArrayWriter.WriteChunk] for the kinds String, whose cells
// must be valid UTF-8, and Bytes. Together they must be under 2 GiB.
func (a *ArrayWriter) WriteStrings(ctx context.Context, index []int64, cells []string) error {
	return a.write(index, func() error {
		if a.cellType.Size != 0 {
			return fmt.Errorf("cells of type %v need WriteChunk", a.cellType)
		}
		if len(cells) != a.cells {
			return fmt.Errorf("got %d strings for %d cells", len(cells), a.cells)
		}
		size, allFill := int64(4), true
		for i, cell := range cells {
			if size += 4 + int64(len(cell)); size > blosc.MaxEncode {
				return fmt.Errorf("the strings are %w of 2 GiB", ErrTooLarge)
			}
			if a.cellType.Kind == String && !utf8.ValidString(cell) {
				return fmt.Errorf("cell %d is not valid UTF-8", i)
			}
			allFill = allFill && cell == string(a.fill)
		}
		if allFill {
			return nil
		}
		data := binary.LittleEndian.AppendUint32(pool.Get(int(size))[:0], uint32(len(cells)))
		defer pool.Put(data)
		for _, cell := range cells {
			data = append(binary.LittleEndian.AppendUint32(data, uint32(len(cell))), cell...)
		}
		return a.put(ctx, index, data)
	})
}

// write calls store if the chunk is still to be written, and keeps a failure for Commit.
func (a *ArrayWriter) write(index []int64, store func() error) error {
	a.w.mu.RLock()
	defer a.w.mu.RUnlock()
	err := a.claim(index)
	if err == nil {
		err = store()
	}
	if err == nil {
		return nil
	}
	failure := a.w.fail(nodeError("array", a.path, fmt.Errorf("chunk %v: %w", slices.Clone(index), err)))
	a.w.failed.CompareAndSwap(nil, &failure)
	return failure
}

func (a *ArrayWriter) claim(index []int64) error {
	if a.w.closed {
		return fs.ErrClosed
	}
	number, inGrid := int64(0), len(index) == len(a.grid)
	for i := 0; inGrid && i < len(index); i++ {
		number, inGrid = number*a.grid[i]+index[i], index[i] >= 0 && index[i] < a.grid[i]
	}
	if !inGrid {
		return fmt.Errorf("the grid of chunks has the shape %v", a.grid)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	word, bit := number/64, uint64(1)<<(number%64)
	if a.written[word]&bit != 0 {
		return errors.New("it has been written before")
	}
	a.written[word] |= bit
	return nil
}

func (a *ArrayWriter) isAllFill(cells []byte) bool {
	size := len(a.fill)
	if bytes.Equal(cells[:size], a.fill) && bytes.Equal(cells[size:], cells[:len(cells)-size]) {
		return true
	}
	if a.cellType.Kind != Float || !isNaNCell(a.fill) {
		return false
	}
	for ; len(cells) > 0; cells = cells[size:] {
		if !isNaNCell(cells[:size]) {
			return false
		}
	}
	return true
}

// isNaNCell reports whether a float is greater than infinity, once its sign is shifted out.
func isNaNCell(cell []byte) bool {
	switch len(cell) {
	case 2:
		return binary.LittleEndian.Uint16(cell)<<1 > 0x1f<<11
	case 4:
		return binary.LittleEndian.Uint32(cell)<<1 > 0xff<<24
	}
	return binary.LittleEndian.Uint64(cell)<<1 > 0x7ff<<53
}

// put compresses a chunk's bytes, and stores them with their checksum.
func (a *ArrayWriter) put(ctx context.Context, index []int64, data []byte) error {
	buffer := pool.Get(blosc.HeaderSize + len(data) + crc32.Size)
	defer pool.Put(buffer)
	frame := buffer[:blosc.Encode(buffer, data, max(a.cellType.Size, 1))]
	frame = binary.LittleEndian.AppendUint32(frame, crc32.Checksum(frame, crc32.MakeTable(crc32.Castagnoli)))

	key := append(make([]byte, 0, 96), a.path...)
	if a.path != "" {
		key = append(key, '/')
	}
	key = append(key, 'c')
	for _, i := range index {
		key = strconv.AppendInt(append(key, '/'), i, 10)
	}
	return a.w.dest.put(ctx, string(key), frame)
}
