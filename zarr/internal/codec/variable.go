package codec

import (
	"encoding/binary"
	"fmt"

	"github.com/zarrq/zarrq/internal/pool"
)

// Variable-length cells are stored as a count, then each cell's length and
// bytes. Counts and lengths are little-endian uint32.

// Places checks a decoded chunk of variable-length cells and returns where
// each starts, in C order, as uint64s in a buffer that the caller gives to pool.Put.
func (p *Pipeline) Places(data []byte) ([]byte, error) {
	if len(data) < 4 {
		return nil, fmt.Errorf("%d bytes are too few for variable-length cells", len(data))
	}
	if count := binary.LittleEndian.Uint32(data); int64(count) != int64(p.Cells) {
		return nil, fmt.Errorf("it holds %d cells, where %d are expected", count, p.Cells)
	}
	if len(data)/4 <= p.Cells {
		return nil, fmt.Errorf("%d bytes are too few for %d variable-length cells", len(data), p.Cells)
	}
	buffer := pool.Get(8 * p.Cells)
	places, at, end := pool.As[uint64](buffer), uint64(4), uint64(len(data))
	for i := range places {
		if places[i] = at; at+4 > end {
			at = end + 1
			break
		}
		at += 4 + uint64(binary.LittleEndian.Uint32(data[at:]))
	}
	if at != end {
		pool.Put(buffer)
		return nil, fmt.Errorf("the lengths of its cells do not add up to its %d bytes", end)
	}
	if p.Order == nil {
		return buffer, nil
	}
	defer pool.Put(buffer)
	ordered := pool.Get(len(buffer))
	Transpose(ordered, buffer, p.Shape, p.Order, 8)
	return ordered, nil
}

// VariableCell returns the cell at a place that [Pipeline.Places] gave.
func VariableCell(data []byte, place uint64) []byte {
	return data[place+4:][:binary.LittleEndian.Uint32(data[place:])]
}
