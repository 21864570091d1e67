package zarr

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/zarr/internal/blosc"
)

// A Run is a stretch of a chunk's cells. Start is an offset in C order within
// the whole [Array.ChunkShape], whatever the stored order, and also in a chunk
// that reaches past the array's edge, or that is smaller in a rectilinear grid;
// cells beyond such a smaller chunk read as zero or empty. Runs in a list ascend and do not overlap.
type Run struct{ Start, Len int }

// A ChunkRequest names a chunk and what will be read of it.
type ChunkRequest struct {
	// Index is the chunk's place in the grid of chunks that [Array.ChunkEdges] describes.
	Index []int64
	// Cells lists the cells that will be read, so that less may be fetched. Nil means all.
	Cells []Run
}

// Fetch does all the I/O for some chunks, and leaves the decoding to
// [Chunk.Read]. It returns one Chunk for each request, which the caller must
// release, or an error and none. It keeps nothing of reqs.
//
// Requests to a remote store go out together, and neighbours within a shard, or within
// the target of references, are fetched as one range, so it pays to ask for many chunks at once. All bytes
// of a chunk come from one version of its object. If a shard is replaced while
// it is read, or its versions differ between replicas, Fetch starts over a few
// times, and at last reads the whole shard in one request.
func (a *Array) Fetch(ctx context.Context, reqs []ChunkRequest) ([]*Chunk, error) {
	chunks, all := make([]*Chunk, len(reqs)), make([]Chunk, len(reqs))
	if a.irregular != nil {
		reqs = slices.Clone(reqs)
	}
	for i := range reqs {
		chunks[i] = &all[i]
		if err := a.prepare(chunks[i], &reqs[i]); err != nil {
			return nil, err
		}
	}
	var err error
	switch {
	case a.outer.Shard != nil:
		groups := a.byObject(len(reqs), func(i int) []int64 { return reqs[i].Index })
		shards := make([][]member, len(groups))
		for g, group := range groups {
			shards[g] = make([]member, len(group))
			for m, i := range group {
				shards[g][m] = member{Chunk: chunks[i], ChunkRequest: reqs[i]}
			}
		}
		if a.h.resolver != nil {
			err = a.fetchReferencedShards(ctx, shards)
			break
		}
		err = a.h.each(ctx, len(shards), func(ctx context.Context, g int) error { return shards[g][0].array.fetchShard(ctx, shards[g]) })
	case a.h.resolver != nil:
		err = a.fetchReferenced(ctx, chunks, reqs)
	case len(reqs) == 1:
		err = chunks[0].array.fetchPlain(ctx, chunks[0], reqs[0])
	default:
		err = a.h.each(ctx, len(reqs), func(ctx context.Context, i int) error { return chunks[i].array.fetchPlain(ctx, chunks[i], reqs[i]) })
	}
	for i := 0; err == nil && i < len(chunks); i++ {
		if chunks[i].absent && a.h.requireChunks {
			err = a.failAt(chunks[i].key, fmt.Errorf("chunk %v: %w", reqs[i].Index, ErrAbsentChunk))
		}
	}
	if err != nil {
		for _, c := range chunks {
			c.Release()
		}
		return nil, err
	}
	return chunks, nil
}

// prepare checks a request and sets up its chunk. For a chunk that is smaller
// than the largest, it changes the request's cells to those of that chunk.
func (a *Array) prepare(c *Chunk, req *ChunkRequest) (err error) {
	if err := a.checkIndex(req.Index); err != nil {
		return err
	}
	if c.wanted, err = a.countCells(req.Cells); err != nil {
		return err
	}
	if c.array = a; a.irregular != nil {
		if c.array, err = a.at(req.Index); err != nil {
			return err
		}
	}
	if c.array.padded != nil {
		req.Cells, _ = c.array.unpad(req.Cells)
	}
	if c.end = c.array.inner.Cells; len(req.Cells) == 0 {
		c.wanted = c.end
	} else {
		last := req.Cells[len(req.Cells)-1]
		c.end = last.Start + last.Len
	}
	return nil
}

// countCells checks a list of runs, and returns the number of its cells.
func (a *Array) countCells(cells []Run) (n int, err error) {
	end, all := 0, a.addressed().Cells
	for _, run := range cells {
		if run.Start < end || run.Len < 0 || run.Len > all-run.Start {
			return 0, a.fail(fmt.Errorf("the run of %d cells from %d is out of order, or outside a chunk of %d", run.Len, run.Start, all))
		}
		end, n = run.Start+run.Len, n+run.Len
	}
	return n, nil
}

// fetchPlain fetches a chunk that is an object of its own.
func (a *Array) fetchPlain(ctx context.Context, c *Chunk, req ChunkRequest) (err error) {
	c.key, err = a.withKey(req.Index, func(key string) error {
		if a.paysInParts(req.Cells, -1) {
			o := &object{a: a, key: key}
			err := o.fetchParts(ctx, c, req.Cells, span{0, -1})
			if err == nil {
				c.info = o.info
				return nil
			}
			c.drop()
			// One request for the whole needs no pin.
			if !errors.Is(err, errChanged) && !errors.Is(err, errUnpinnable) {
				return err
			}
		}
		obj, owned, err := a.h.getPooled(ctx, key, Request{Limit: int64(a.inner.Stored.Max)})
		if errors.Is(err, ErrTooLarge) {
			return fmt.Errorf("the chunk is longer than its metadata allows: %w", err)
		} else if err != nil {
			return err
		}
		c.info, c.stored = obj.Info, part{data: obj.Data, owned: owned}
		return c.accept(int64(len(obj.Data)))
	})
	if a.h.isAbsent(err) {
		c.absent, c.info = true, Info{Version: AbsentVersion}
	} else if err != nil {
		return a.failAt(c.key, err)
	}
	return nil
}

// accept checks what can be told of a chunk with no decoding. C.stored holds
// at least the start of the chunk, whose whole length is size.
func (c *Chunk) accept(size int64) error {
	a, p := c.array, c.array.inner
	if err := p.CheckStored(int(size)); err != nil || !p.Blosc() {
		return err
	}
	if err := c.frame.Parse(c.stored.data); err != nil {
		return err
	}
	if stored := int64(c.frame.StoredSize()); stored > size {
		return fmt.Errorf("%w: it has %d bytes, but its header says %d", blosc.ErrCorrupt, size, stored)
	}
	if want := p.Cells * p.Type.Size; c.frame.DecodedSize() != want {
		return fmt.Errorf("blosc: it holds %d bytes, where %d are expected", c.frame.DecodedSize(), want)
	}
	if c.frame.DecodedSize() >= localCosts.bloscChunk {
		a.seen.blockSize.Store(int64(c.frame.BlockSize()))
		a.seen.storedSize.Store(size)
	}
	return nil
}
