package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// FetchBytes bounds what one round of requests decodes to, where a reader is free to choose.
const FetchBytes = 8 << 20

// A Chunk holds a column's stored cells, as a *zarr.Chunk does. It may be made of chunks of several arrays.
type Chunk interface {
	// Absent reports whether nothing of it is stored. All its cells are then alike.
	Absent() bool
	Info() zarr.Info
	// ReadInto reads cells into v, from row on. It makes null those that a mask or a code marks as missing.
	ReadInto(v *vec.Vector, row int, cells []zarr.Run) error
	Release()
}

// Fetch is [zarr.Array.Fetch] for a prepared column.
func (c *Column) Fetch(ctx context.Context, reqs []zarr.ChunkRequest) ([]Chunk, error) {
	switch {
	case c.joined:
		return c.fetchCharacters(ctx, reqs)
	case c.mask != nil:
		return c.fetchNullable(ctx, reqs)
	case c.categories != nil:
		return c.fetchCategorical(ctx, reqs)
	}
	return fetchPlain(ctx, c.Array, reqs)
}

func fetchPlain(ctx context.Context, array *zarr.Array, reqs []zarr.ChunkRequest) ([]Chunk, error) {
	fetched, err := array.Fetch(ctx, reqs)
	if err != nil {
		return nil, err
	}
	chunks := make([]Chunk, len(fetched))
	for i, chunk := range fetched {
		chunks[i] = plainChunk{chunk}
	}
	return chunks, nil
}

// A plainChunk is one stored chunk.
type plainChunk struct{ stored *zarr.Chunk }

func (c plainChunk) Absent() bool    { return c.stored.Absent() }
func (c plainChunk) Info() zarr.Info { return c.stored.Info() }
func (c plainChunk) Release()        { c.stored.Release() }

func (c plainChunk) ReadInto(v *vec.Vector, row int, cells []zarr.Run) error {
	end := row + runs.Count(cells)
	if v.Kind == vec.Text {
		return c.stored.ReadStrings(v.Text[row:end], cells)
	}
	return c.stored.Read(v.Data[row*v.Kind.Width():end*v.Kind.Width()], cells)
}

// sources returns the arrays whose chunks make those of c.
func (c *Column) sources() []*zarr.Array {
	if c.mask != nil {
		return []*zarr.Array{c.Array, c.mask}
	}
	return []*zarr.Array{c.Array}
}

// Stat is [zarr.Array.Stat] for a prepared column: it gives what [Chunk.Info] would.
func (c *Column) Stat(ctx context.Context, indexes [][]int64) ([]zarr.Info, error) {
	if !c.joined && c.mask == nil {
		return c.Array.Stat(ctx, indexes)
	}
	parts := make([][]zarr.Info, len(indexes))
	for _, array := range c.sources() {
		var all [][]int64
		var owners []int
		for i, index := range indexes {
			for _, part := range c.overlap(array, index).chunks() {
				all, owners = append(all, part), append(owners, i)
			}
		}
		infos, err := array.Stat(ctx, all)
		if err != nil {
			return nil, err
		}
		for k, info := range infos {
			parts[owners[k]] = append(parts[owners[k]], info)
		}
	}
	infos := make([]zarr.Info, len(indexes))
	for i := range infos {
		infos[i] = combine(parts[i]...)
	}
	return infos, nil
}

// StatAll is [zarr.Array.StatAll] for a prepared column.
func (c *Column) StatAll(ctx context.Context) (func(index []int64) zarr.Info, error) {
	if !c.joined && c.mask == nil {
		return c.Array.StatAll(ctx)
	}
	sources := c.sources()
	finders := make([]func([]int64) zarr.Info, len(sources))
	for i, array := range sources {
		var err error
		if finders[i], err = array.StatAll(ctx); err != nil {
			return nil, err
		}
	}
	return func(index []int64) zarr.Info {
		var parts []zarr.Info
		for i, array := range sources {
			for _, part := range c.overlap(array, index).chunks() {
				parts = append(parts, finders[i](part))
			}
		}
		return combine(parts...)
	}, nil
}

// combine describes several stored objects as one, whose version changes with any of theirs.
func combine(parts ...zarr.Info) zarr.Info {
	whole, versions := zarr.Info{Size: -1}, make([]string, len(parts))
	for i, part := range parts {
		if versions[i] = part.Version; part.Changed.After(whole.Changed) {
			whole.Changed = part.Changed
		}
	}
	switch {
	case !slices.ContainsFunc(versions, func(v string) bool { return v != zarr.AbsentVersion }):
		whole.Version = zarr.AbsentVersion
	case !slices.Contains(versions, ""):
		whole.Version = strings.Join(versions, "\n")
	}
	return whole
}
