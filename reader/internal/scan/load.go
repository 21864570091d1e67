package scan

import (
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// Held returns the chunks that the task holds of an aligned source, by piece.
func (t *Task) Held(src *plan.Source) []catalog.Chunk {
	return t.held[src.Slot*len(t.Pieces):][:len(t.Pieces)]
}

// Drop releases the chunks of pieces first up to end.
func (t *Task) Drop(first, end int) {
	for _, src := range t.Layout.Sources {
		held := t.Held(src)
		for i := first; i < end; i++ {
			if held[i] != nil && t.Pieces[i].split == nil {
				held[i].Release()
			}
			held[i] = nil
		}
	}
}

// fetcher returns what fetches the chunks of src that sel needs and the task
// lacks, or nil if there are none. Fetchers of different sources can run at once.
func (t *Task) fetcher(src *plan.Source, sel Selection) func() error {
	if !src.Aligned {
		return t.blockFetcher(src, sel)
	}
	held := t.Held(src)
	var reqs []zarr.ChunkRequest
	var places []int
	for i := range t.ByPiece(sel) {
		if held[i] == nil {
			// Later windows read from the same fetch.
			cells := t.push(runs.Clip(t.arena, t.candidates, i*t.Span, (i+1)*t.Span, -i*t.Span))
			reqs, places = append(reqs, zarr.ChunkRequest{Index: t.Pieces[i].Index, Cells: cells}), append(places, i)
		}
	}
	if reqs == nil {
		return nil
	}
	if split := t.Pieces[0].split; split != nil {
		return func() (err error) {
			held[0], err = split.loaded.Load(t.Scan.ctx, src.Slot, func() (catalog.Chunk, error) {
				chunks, err := t.Scan.fetch(src.Column, []zarr.ChunkRequest{{Index: reqs[0].Index}})
				if err == nil {
					split.chunks[src.Slot] = chunks[0]
				}
				return split.chunks[src.Slot], err
			})
			return err
		}
	}
	return func() error {
		chunks, err := t.Scan.fetch(src.Column, reqs)
		for i, c := range chunks {
			held[places[i]] = c
		}
		return err
	}
}

// prefetch fetches what operands need for sel, in one round trip.
func (t *Task) prefetch(operands []*plan.Operand, sel Selection) error {
	t.sources = t.sources[:0]
	for _, o := range operands {
		t.sources = o.Sources(t.sources)
	}
	var fetchers []func() error
	for _, src := range t.sources {
		if !src.Aligned && src.Column.Local || len(sel) == 0 {
			continue
		}
		if f := t.fetcher(src, sel); f != nil {
			fetchers = append(fetchers, f)
		}
	}
	if fetchers == nil {
		return nil
	}
	return t.Wait(func() error {
		var group guard.Group
		for _, f := range fetchers {
			if !t.Scan.local && len(fetchers) > 1 {
				group.Go(f)
			} else if err := f(); err != nil {
				return err
			}
		}
		return group.Wait()
	})
}

// Hold makes sure that the task has the chunks of an aligned source for sel.
func (t *Task) Hold(src *plan.Source, sel Selection) error {
	if f := t.fetcher(src, sel); f != nil {
		return t.Wait(f)
	}
	return nil
}

// keptValues is what has been read of a source, for the next use in the same window.
type keptValues struct {
	sel    Selection
	values vec.Vector
}

func (t *Task) forget() {
	for i := range t.kept {
		t.kept[i].values.Release()
	}
}

// borrowed is the allocator of a view, whose release frees nothing.
type borrowed struct{}

func (borrowed) Allocate(n int) []byte             { return vec.Heap.Allocate(n) }
func (borrowed) Reallocate(n int, b []byte) []byte { return vec.Heap.Reallocate(n, b) }
func (borrowed) Free([]byte)                       {}

// view returns the values of src for sel, masked but still packed, and keeps them for the rest of the window.
// The caller releases them, changes nothing, and asks for no more cells of src meanwhile.
func (t *Task) view(src *plan.Source, sel Selection) (v vec.Vector, err error) {
	k, n := &t.kept[src.Slot], runs.Count(sel)
	within := false
	if k.values.Len >= n {
		t.segs, within = runs.Locate(t.segs[:0], k.sel, sel)
	}
	switch {
	case within && k.values.Len > n:
		v = vec.New(t.Scan.Options.Allocator, k.values.Kind, n)
		vec.Gather(&v, &k.values, t.segs)
		return v, nil
	case !within:
		if v, err = t.read(src, sel); err != nil || k.values.Len >= n {
			return v, err
		}
		k.values.Release()
		k.sel, k.values = append(k.sel[:0], sel...), v
	}
	v = k.values
	v.Mem = borrowed{}
	return v, nil
}

// load is view for a caller that takes the values over.
func (t *Task) load(src *plan.Source, sel Selection) (vec.Vector, error) {
	if src.Uses <= 1 && t.kept[src.Slot].values.Len == 0 {
		return t.read(src, sel)
	}
	v, err := t.view(src, sel)
	if _, shared := v.Mem.(borrowed); shared {
		return v.Slice(t.Scan.Options.Allocator, 0, v.Len), nil
	}
	return v, err
}

func (t *Task) read(src *plan.Source, sel Selection) (v vec.Vector, err error) {
	mem, n := t.Scan.Options.Allocator, runs.Count(sel)
	if src.Aligned {
		v = vec.New(mem, src.Column.Decoder.Stored, n)
		err = t.readAligned(src, sel, &v)
	} else {
		v = vec.New(mem, src.Column.Decoder.Loaded, n)
		err = t.gatherBlocks(src, sel, &v)
	}
	if err != nil {
		v.Release()
	}
	return v, err
}

func (t *Task) readAligned(src *plan.Source, sel Selection, v *vec.Vector) error {
	if err := t.Hold(src, sel); err != nil {
		return err
	}
	row := 0
	for i, cells := range t.ByPiece(sel) {
		if i > 0 {
			t.local = runs.Clip(t.local[:0], cells, 0, (i+1)*t.Span, -i*t.Span)
			cells = t.local
		}
		if err := t.Held(src)[i].ReadInto(v, row, cells); err != nil {
			return err
		}
		row += runs.Count(cells)
	}
	return t.Scan.Watch(src.Column).load(v)
}
