package catalog

import (
	"context"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// FetchBytes bounds what one round of requests decodes to, where a reader is free to choose.
const FetchBytes = 8 << 20

// A Chunk holds a column's stored cells, as a *zarr.Chunk does.
type Chunk interface {
	Absent() bool
	Info() zarr.Info
	Read(dst []byte, cells []zarr.Run) error
	ReadStrings(dst []string, cells []zarr.Run) error
	Release()
}

// Fetch is [zarr.Array.Fetch] for a prepared column.
func (c *Column) Fetch(ctx context.Context, reqs []zarr.ChunkRequest) ([]Chunk, error) {
	fetched, err := c.Array.Fetch(ctx, reqs)
	if err != nil {
		return nil, err
	}
	chunks := make([]Chunk, len(fetched))
	for i, chunk := range fetched {
		chunks[i] = chunk
	}
	return chunks, nil
}

// ReadCells reads cells of a chunk into v, from row on.
func ReadCells(c Chunk, v *vec.Vector, row int, cells []zarr.Run) error {
	end := row + runs.Count(cells)
	if v.Kind == vec.Text {
		return c.ReadStrings(v.Text[row:end], cells)
	}
	return c.Read(v.Data[row*v.Kind.Width():end*v.Kind.Width()], cells)
}
