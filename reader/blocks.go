package reader

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// A source that is not aligned is read in blocks. A block is the cells of one
// of its chunks that lie in the hull, packed densely and shared by the tasks.

// A chunkList lists the chunks of a source that a selection falls in.
type chunkList struct {
	indexes [][]int64
	numbers []int64
	places  map[int64]int
	slab    []int64
	segs    [][]vec.Segment // by chunk, for gatherBlocks
}

func (at *chunkList) reset() {
	if at.places == nil {
		at.places = map[int64]int{}
	}
	clear(at.places)
	at.indexes, at.numbers, at.slab = at.indexes[:0], at.numbers[:0], at.slab[:0]
}

// add returns the place of a chunk in the list.
func (at *chunkList) add(src *source, index []int64) int {
	number := src.number(index, src.grid.Chunk)
	place, ok := at.places[number]
	if !ok {
		place, at.places[number] = len(at.numbers), len(at.numbers)
		at.slab = append(at.slab, index...)
		at.indexes, at.numbers = append(at.indexes, at.slab[len(at.slab)-len(index):]), append(at.numbers, number)
	}
	return place
}

// locate fills w.located with the chunks of src under sel, and visits each
// stretch of rows that falls in one of them: its chunk's place in the list, its
// first cell, and its places in the chunk or, if dense is set, in the block.
func (w *worker) locate(src *source, sel selection, dense bool, visit func(place, cell int, seg vec.Segment)) {
	at, l, g := &w.located, w.layout, src.grid
	at.reset()
	if src.aligned {
		row := 0
		for i, part := range w.byPiece(sel) {
			place := len(at.indexes)
			at.indexes = append(at.indexes, w.pieces[i].index)
			for _, r := range part {
				visit(place, r.Start, vec.Segment{Row: row, Len: r.Len, At: r.Start - i*w.span, Step: 1})
				row += r.Len
			}
		}
		return
	}
	rank, last := len(src.on), l.fastest(src.on...)
	moving := slices.Index(src.on, last)
	bounds := make([]int64, 3*rank)
	index, lo, hi := bounds[:rank], bounds[rank:2*rank], bounds[2*rank:]
	stride, first, place := slices.Clone(g.Stride), make([]int, rank), -1
	w.stretches(sel, last, func(s *stretch) {
		for done := 0; done < s.len; {
			posOf := func(i int) int64 {
				if i == moving {
					return s.pos[last] + int64(done*s.step)
				}
				return s.pos[src.on[i]]
			}
			for i := range rank {
				if p := posOf(i); p < lo[i] || p >= hi[i] {
					index[i], place = p/g.Chunk[i], -1
				}
			}
			if place < 0 {
				g.Bounds(index, lo, hi)
				place = at.add(src, index)
				for i, cells := rank-1, 1; dense && i >= 0; i-- {
					first[i], stride[i] = l.rank(src.on[i], lo[i]), cells
					cells *= l.rank(src.on[i], hi[i]) - first[i]
				}
			}
			seg := vec.Segment{Row: s.row + done, Len: s.len - done}
			for i, d := range src.on {
				if dense {
					seg.At += (l.rank(d, posOf(i)) - first[i]) * stride[i]
				} else {
					seg.At += int(posOf(i)-lo[i]) * stride[i]
				}
			}
			if s.step == 1 {
				seg.Step, seg.Len = stride[moving], min(seg.Len, int(hi[moving]-posOf(moving)))
			}
			visit(place, s.cell+done, seg)
			done += seg.Len
		}
	})
}

// gatherBlocks fills v with the loaded values of src for sel, holding few blocks at a time.
func (w *worker) gatherBlocks(src *source, sel selection, v *vec.Vector) error {
	at := &w.located
	at.segs = at.segs[:0]
	w.locate(src, sel, true, func(place, _ int, seg vec.Segment) {
		if place == len(at.segs) {
			at.segs = slices.Grow(at.segs, 1)[:place+1]
			at.segs[place] = at.segs[place][:0]
		}
		at.segs[place] = append(at.segs[place], seg)
	})
	for first := 0; first < len(at.numbers); first += src.batch() {
		end := min(first+src.batch(), len(at.numbers))
		blocks, load := w.claimBlocks(src, at.numbers[first:end], at.indexes[first:end])
		if load != nil {
			if err := load(w.wait); err != nil {
				return err
			}
		}
		for i, block := range blocks {
			if !block.isDone() {
				_ = w.wait(func() error { return block.wait(w.ctx) })
			}
			if err := block.wait(w.ctx); err != nil {
				return err
			}
			vec.Gather(v, &block.value, at.segs[first+i])
		}
	}
	return nil
}

// batch returns how many of src's blocks are fetched at once.
func (src *source) batch() int {
	return int(min(max(fetchBytes/src.chunkBytes(), 1), maxTaskInnerChunks))
}

// blockFetcher is fetcher for a source that is not aligned. It takes only the first batch.
func (w *worker) blockFetcher(src *source, sel selection) func() error {
	w.locate(src, sel, false, func(int, int, vec.Segment) {})
	n := min(src.batch(), len(w.located.numbers))
	_, load := w.claimBlocks(src, w.located.numbers[:n], w.located.indexes[:n])
	if load == nil {
		return nil
	}
	return func() error { return load(func(blocking func() error) error { return blocking() }) }
}

// claimBlocks returns the promises of some blocks. If any falls to this task, it
// must call load, which passes its fetching through wait.
func (w *worker) claimBlocks(src *source, numbers []int64, indexes [][]int64) (
	blocks []*promise[vec.Vector], load func(wait func(func() error) error) error,
) {
	store := w.columns[src.column].blocks
	var mine []int64
	var reqs []zarr.ChunkRequest
	for i, number := range numbers {
		block, isMine := store.claim(number)
		if blocks = append(blocks, block); isMine {
			mine, reqs = append(mine, number), append(reqs, zarr.ChunkRequest{Index: slices.Clone(indexes[i])})
		}
	}
	if mine == nil {
		return blocks, nil
	}
	hull := region.Box(pick(w.layout.hull, src.on)).Region(src.shape)
	return blocks, func(wait func(func() error) error) error {
		lo, hi := make([]int64, len(src.on)), make([]int64, len(src.on))
		for i := range reqs {
			src.grid.Bounds(reqs[i].Index, lo, hi)
			reqs[i].Cells = src.grid.Runs(nil, hull, lo, hi, 0)
		}
		var chunks []chunk
		failed := wait(func() (err error) {
			chunks, err = w.fetch(src.column, reqs)
			return err
		})
		for i, number := range mine {
			var v vec.Vector
			if failed == nil {
				v = vec.New(vec.Heap, src.decoder.Stored, runs.Count(reqs[i].Cells))
				if failed = readCells(chunks[i], &v, 0, reqs[i].Cells); failed == nil {
					failed = src.fault(src.decoder.Load(&v))
				}
			}
			if chunks != nil {
				chunks[i].Release()
			}
			store.fulfil(number, v, min(v.Bytes(), 4*src.chunkBytes()), failed)
		}
		return failed
	}
}
