package scan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// A source that is not aligned is read in blocks. A block is the cells of one
// of its chunks that the plan can reach, packed densely and shared by the tasks.
// The block of an absent chunk has one value, which stands for all.

// gatherBlocks fills v with the loaded values of src for sel, holding few blocks at a time.
func (t *Task) gatherBlocks(src *plan.Source, sel Selection, v *vec.Vector) error {
	at := &t.located
	at.reset()
	at.rows = at.rows[:0]
	rowsOf := func(place int) *blockRows {
		if place == len(at.rows) {
			at.rows = slices.Grow(at.rows, 1)[:place+1]
			at.rows[place] = blockRows{segs: at.rows[place].segs[:0]}
		}
		return &at.rows[place]
	}
	visit := func(place, _ int, seg vec.Segment) {
		if place == Nowhere {
			v.SetNulls(seg.Row, seg.Len)
			return
		}
		rows := rowsOf(place)
		rows.segs = append(rows.segs, seg)
	}
	if src.Array.Picks == nil {
		t.locateShared(src, sel, true, visit)
	} else {
		t.locatePicked(src, sel, visit, func(place int, list vec.Places) {
			rows := rowsOf(place)
			rows.lists = append(rows.lists, list)
		})
	}
	for first, batch := 0, blockBatch(src.Column); first < len(at.numbers); first += batch {
		end := min(first+batch, len(at.numbers))
		blocks, load := t.claimBlocks(src, at.numbers[first:end], at.indexes[first:end])
		if load != nil {
			if err := load(t.Wait); err != nil {
				return err
			}
		}
		for i, promise := range blocks {
			block, err := await(t, promise)
			if err != nil {
				return err
			}
			at.rows[first+i].gather(v, &block)
		}
	}
	return nil
}

// blockRows ties rows to their cells in one block.
type blockRows struct {
	segs  []vec.Segment
	lists []vec.Places
}

func (r *blockRows) gather(v, block *vec.Vector) {
	for i := 0; block.Len == 1 && i < len(r.segs); i++ {
		r.segs[i].At, r.segs[i].Step = 0, 0
	}
	vec.Gather(v, block, r.segs)
	for _, list := range r.lists {
		if block.Len == 1 {
			list.At, list.Step = 0, 0
		}
		vec.GatherPlaces(v, block, list)
	}
	r.lists = nil // they point into the plan, which a pooled task must not keep
}

// blockBatch returns how many blocks of a column are fetched at once.
func blockBatch(col *catalog.Column) int {
	return int(min(max(catalog.FetchBytes/col.ChunkBytes(), 1), maxTaskInnerChunks))
}

// blockFetcher is fetcher for a source that is not aligned. It takes only the first batch.
func (t *Task) blockFetcher(src *plan.Source, sel Selection) func() error {
	n := min(blockBatch(src.Column), len(t.Locate(src, sel, nil)))
	_, load := t.claimBlocks(src, t.located.numbers[:n], t.located.indexes[:n])
	if load == nil {
		return nil
	}
	return func() error { return load(func(blocking func() error) error { return blocking() }) }
}

// claimBlocks returns the promises of some blocks. If any falls to this task, it
// must call load, which passes its fetching through wait.
func (t *Task) claimBlocks(src *plan.Source, numbers []int64, indexes [][]int64) (
	blocks []*memo.Promise[vec.Vector], load func(wait func(func() error) error) error,
) {
	col, own := src.Column, t.ownBlocks(src)
	table, mem := t.Scan.columns[col].blocks, vec.Heap
	if own != nil {
		table, mem = own.table, vec.Scratch
	}
	var mine []int64
	var reqs []zarr.ChunkRequest
	for i, number := range numbers {
		block, isMine := table.Claim(number)
		if blocks = append(blocks, block); isMine {
			mine, reqs = append(mine, number), append(reqs, zarr.ChunkRequest{Index: slices.Clone(indexes[i])})
		}
	}
	if mine == nil {
		return blocks, nil
	}
	return blocks, func(wait func(func() error) error) error {
		arrange := make([][]vec.Segment, len(reqs))
		for i := range reqs {
			reqs[i].Cells, arrange[i] = src.Array.BlockCells(reqs[i].Index)
		}
		var chunks []catalog.Chunk
		// Other tasks wait for these blocks, so even a panic must settle them.
		failed := wait(func() (err error) {
			defer guard.Recover(&err)
			chunks, err = t.Scan.fetch(col, reqs)
			return err
		})
		for i, number := range mine {
			var v vec.Vector
			if failed == nil {
				v, failed = decodeBlock(t.Scan.Watch(col), mem, chunks[i], reqs[i].Cells, arrange[i])
			}
			if own != nil {
				own.values = append(own.values, v)
			}
			if chunks != nil {
				chunks[i].Release()
			}
			table.Fulfil(number, v, min(v.Bytes(), 4*col.ChunkBytes()), failed)
		}
		return failed
	}
}

// ownedBlocks are those of one source that no other task needs. Their memory is used again.
type ownedBlocks struct {
	table  *memo.Table[int64, vec.Vector]
	values []vec.Vector
}

// ownBlocks returns nil if the blocks of src are shared.
func (t *Task) ownBlocks(src *plan.Source) *ownedBlocks {
	if !src.Array.Private || t.Pieces[0].split != nil {
		return nil
	}
	own := &t.owned[src.Slot]
	if own.table == nil {
		own.table = memo.New[int64, vec.Vector](memo.Unbounded)
	}
	return own
}

func decodeBlock(w *Watch, mem memory.Allocator, chunk catalog.Chunk, cells []zarr.Run, arrange []vec.Segment) (v vec.Vector, err error) {
	defer guard.Recover(&err)
	if chunk.Absent() {
		cells, arrange = firstCell, nil
	}
	v = vec.New(mem, w.col.Decoder.Stored, runs.Count(cells))
	if err = chunk.ReadInto(&v, 0, cells); err == nil {
		err = w.load(&v)
	}
	if read := v; err == nil && arrange != nil {
		v = vec.New(mem, read.Kind, read.Len)
		vec.Gather(&v, &read, arrange)
		read.Release()
	}
	return v, err
}
