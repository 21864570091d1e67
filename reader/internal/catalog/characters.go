package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// The most characters, and stored chunks, that one chunk of joined strings is made of.
const (
	maxJoinedBytes  = 1<<31 - 1
	maxJoinedChunks = 1 << 16
)

// characterDim returns the last dimension of an array of single characters, if the array names it.
func (c *Column) characterDim() (dim string, ok bool) {
	if c.Err != nil || !c.isPlain() || c.raw || c.Array.CharCodes() == nil {
		return "", false
	}
	named := c.Array.Dims()
	if len(named) == 0 || named[len(named)-1] != c.Dims[len(named)-1] {
		return "", false
	}
	return named[len(named)-1], true
}

// countsCharacters reports whether a dimension is only the length of strings: no array
// bears its name, and those that have it hold characters and have it last.
func countsCharacters(dim string, columns []*Column) bool {
	return !slices.ContainsFunc(columns, func(c *Column) bool {
		last, _ := c.characterDim()
		at := slices.Index(c.Dims, dim)
		return c.Name == dim || at >= 0 && (last != dim || at != len(c.Dims)-1)
	})
}

// characterDims returns the dimensions along which the characters of columns are joined.
func (cat *Catalog) characterDims(ctx context.Context, columns []*Column) (map[string]bool, error) {
	joins := map[string]bool{}
	for _, col := range columns {
		dim, ok := col.characterDim()
		if _, known := joins[dim]; !ok || known {
			continue
		}
		others := columns
		if cat.Root.Group == nil {
			var err error
			if others, err = cat.siblings(ctx); err != nil {
				return nil, err
			}
		}
		joins[dim] = countsCharacters(dim, others) && cat.inherited(ctx, dim, col.Shape[len(col.Shape)-1]) == nil
	}
	return joins, ctx.Err()
}

// join turns a new column of characters into one of strings.
func (c *Column) join() {
	last := len(c.Shape) - 1
	if c.joined = true; region.Mul(region.Mul(c.Array.ChunkShape()[:last]...), c.Shape[last]) > maxJoinedBytes ||
		c.Array.ChunkEdges()[last].Count() > maxJoinedChunks {
		*c = Column{Name: c.Name, Err: c.Fault(fmt.Errorf("a chunk of its strings of %d characters is %w of 2 GiB or %d stored chunks; "+
			"WithRaw reads single characters", c.Shape[last], zarr.ErrTooLarge, maxJoinedChunks))}
		return
	}
	c.storedCell = c.Shape[last]
	c.Dims, c.Shape = c.Dims[:last], c.Shape[:last]
}

func (c *Column) fetchCharacters(ctx context.Context, reqs []zarr.ChunkRequest) ([]Chunk, error) {
	blocks, err := c.fetchBlocks(ctx, c.Array.CharCodes(), reqs)
	if err != nil {
		return nil, err
	}
	chunks := make([]Chunk, len(blocks))
	for i, block := range blocks {
		chunks[i] = &characterChunk{c, block}
	}
	return chunks, nil
}

// A characterChunk makes a string of each row of its block.
type characterChunk struct {
	col   *Column
	block byteBlock
}

func (c *characterChunk) Absent() bool    { return c.block.absent }
func (c *characterChunk) Info() zarr.Info { return combine(c.block.parts...) }
func (c *characterChunk) Release()        {}

func (c *characterChunk) ReadInto(v *vec.Vector, row int, cells []zarr.Run) (err error) {
	n, width := runs.Count(cells), int(c.col.storedCell)
	text, ends := make([]byte, 0, n*width), make([]int, 0, n)
	for _, run := range cells {
		for cell := run.Start; cell < run.Start+run.Len; cell++ {
			if text, err = c.col.Array.AppendText(text, c.block.cells[cell*width:][:width]); err != nil {
				return c.col.Fault(err)
			}
			ends = append(ends, len(text))
		}
	}
	all, start := string(text), 0
	for i, end := range ends {
		v.Text[row+i], start = all[start:end], end
	}
	return nil
}
