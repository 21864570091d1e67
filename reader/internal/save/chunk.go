package save

import (
	"encoding/binary"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/spill"
)

// A chunk is one that is being assembled. A cell is null until it has a value, and so is the padding past the array's edge.
type chunk struct {
	array  *array
	number int64
	bytes  int64 // what is reserved for it; guarded by the saver
	// spilled says that text which came after it was opened did not fit.
	spilled atomic.Bool

	mu      sync.Mutex
	values  vec.Vector // made by the first to place cells
	awaited int64      // the cells that are not done
}

// chunkOverhead is about what a chunk takes beside its cells.
const chunkOverhead = 256

// place copies the pieces of values, or only counts them if values is nil, and reports whether c is then complete.
func (c *chunk) place(values *vec.Vector, pieces []piece) (complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values.Len == 0 {
		c.values = vec.New(vec.Scratch, c.array.kind, int(c.array.grid.chunkCells))
		c.values.Valid = c.values.NewBitmap()
		clear(c.values.Valid)
		_, c.awaited = c.array.grid.index(c.number)
	}
	if values == nil || !c.array.variable.Sparse {
		c.awaited -= int64(cellsOf(pieces))
	}
	if values != nil {
		setBits(c.values.Valid, pieces)
		vec.Gather(&c.values, values, pieces)
	}
	for i := 0; values != nil && values.Kind == vec.Text && i < len(pieces); i++ {
		texts := c.values.Text[pieces[i].Row:][:pieces[i].Len]
		for k, text := range texts {
			texts[k] = strings.Clone(text) // it may keep the text of a whole stored chunk alive
		}
	}
	return c.awaited == 0 && !c.spilled.Load()
}

func cellsOf(pieces []piece) (n int) {
	for _, p := range pieces {
		n += p.Len
	}
	return n
}

// setBits sets the bit of each cell of the pieces.
func setBits(bitmap []byte, pieces []piece) {
	for _, p := range pieces {
		if first := p.Row % 8; first+p.Len <= 8 {
			bitmap[p.Row/8] |= byte(1<<p.Len-1) << first
		} else {
			bitutil.SetBitsTo(bitmap, int64(p.Row), int64(p.Len), true)
		}
	}
}

// textBytes returns the length of the text in the pieces of values, which may be nil.
func textBytes(values *vec.Vector, pieces []piece) (n int64) {
	if values == nil || values.Kind != vec.Text {
		return 0
	}
	for _, p := range pieces {
		for _, s := range values.Text[p.At:][:p.Len] {
			n += int64(len(s))
		}
	}
	return n
}

// appendPacked appends the pieces of one chunk, which it changes: their number, the cell and length of each, and their values.
func appendPacked(dst []byte, values *vec.Vector, pieces []piece) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(pieces)))
	rows := 0
	for i, p := range pieces {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(p.Row)), uint64(p.Len))
		pieces[i].Row, rows = rows, rows+p.Len
	}
	columns := [1]vec.Vector{vec.New(vec.Scratch, values.Kind, rows)}
	defer columns[0].Release()
	vec.Gather(&columns[0], values, pieces)
	return spill.Encode(dst, &vec.Batch{Len: rows, Columns: columns[:]})
}

// unpack undoes [appendPacked], and reuses the memory of pieces. The caller releases the batch, whose one column has the values.
func unpack(src []byte, pieces []piece) (*vec.Batch, []piece) {
	next := func() int {
		x, n := binary.Uvarint(src)
		src = src[n:]
		return int(x)
	}
	pieces = pieces[:0]
	for n, row := next(), 0; n > 0; n-- {
		p := piece{Row: next(), Len: next(), At: row, Step: 1}
		pieces, row = append(pieces, p), row+p.Len
	}
	return spill.Decode(src), pieces
}
