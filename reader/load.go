package reader

import (
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// A chunk is a *zarr.Chunk, or its cells from the cache.
type chunk interface {
	Absent() bool
	Info() zarr.Info
	Read(dst []byte, cells []zarr.Run) error
	ReadStrings(dst []string, cells []zarr.Run) error
	Release()
}

// readCells reads cells of a chunk into v, from row on.
func readCells(c chunk, v *vec.Vector, row int, cells []zarr.Run) error {
	end := row + runs.Count(cells)
	if v.Kind == vec.Text {
		return c.ReadStrings(v.Text[row:end], cells)
	}
	return c.Read(v.Data[row*v.Kind.Width():end*v.Kind.Width()], cells)
}

// chunksOf returns the chunks that the task holds of an aligned source, by piece.
func (w *worker) chunksOf(src *source) []chunk {
	return w.held[src.slot*len(w.pieces):][:len(w.pieces)]
}

// drop releases the chunks of pieces first up to end.
func (w *worker) drop(first, end int) {
	for _, src := range w.layout.sources {
		held := w.chunksOf(src)
		for i := first; i < end; i++ {
			if held[i] != nil && w.pieces[i].split == nil {
				held[i].Release()
			}
			held[i] = nil
		}
	}
}

// fetcher returns what fetches the chunks of src that sel needs and the task
// lacks, or nil if there are none. Fetchers of different sources can run at once.
func (w *worker) fetcher(src *source, sel selection) func() error {
	if !src.aligned {
		return w.blockFetcher(src, sel)
	}
	held := w.chunksOf(src)
	var reqs []zarr.ChunkRequest
	var places []int
	for i := range w.byPiece(sel) {
		if held[i] == nil {
			// Later windows read from the same fetch.
			cells := w.push(runs.Clip(w.arena, w.candidates, i*w.span, (i+1)*w.span, -i*w.span))
			reqs, places = append(reqs, zarr.ChunkRequest{Index: w.pieces[i].index, Cells: cells}), append(places, i)
		}
	}
	if reqs == nil {
		return nil
	}
	if split := w.pieces[0].split; split != nil {
		return func() error {
			c := &split.columns[src.slot]
			c.once.Do(func() {
				var chunks []chunk
				if chunks, c.err = w.fetch(src.column, []zarr.ChunkRequest{{Index: reqs[0].Index}}); c.err == nil {
					c.chunk = chunks[0]
				}
			})
			held[0] = c.chunk
			return c.err
		}
	}
	return func() error {
		chunks, err := w.fetch(src.column, reqs)
		for i, c := range chunks {
			held[places[i]] = c
		}
		return err
	}
}

// prefetch fetches what operands need for sel, in one round trip.
func (w *worker) prefetch(operands []*operand, sel selection) error {
	var fetchers []func() error
	w.seen = zeroed(w.seen, len(w.layout.sources))
	for _, o := range operands {
		if o.src == nil || w.seen[o.src.slot] || !o.src.aligned && w.ds.local || len(sel) == 0 {
			continue
		}
		w.seen[o.src.slot] = true
		if f := w.fetcher(o.src, sel); f != nil {
			fetchers = append(fetchers, f)
		}
	}
	if fetchers == nil {
		return nil
	}
	return w.wait(func() error {
		var group errgroup.Group
		for _, f := range fetchers {
			if !w.ds.local && len(fetchers) > 1 {
				group.Go(f)
			} else if err := f(); err != nil {
				return err
			}
		}
		return group.Wait()
	})
}

// hold makes sure that the task has the chunks of an aligned source for sel.
func (w *worker) hold(src *source, sel selection) error {
	if f := w.fetcher(src, sel); f != nil {
		return w.wait(f)
	}
	return nil
}

// keptValues is what a row test has read of a source, for the next use in the same window.
type keptValues struct {
	sel    selection
	values vec.Vector
}

// remember takes over v, the loaded values of src for sel.
func (w *worker) remember(src *source, sel selection, v vec.Vector) {
	if k := &w.kept[src.slot]; k.values.Len < v.Len {
		k.values.Release()
		k.sel, k.values = append(k.sel[:0], sel...), v
		return
	}
	v.Release()
}

func (w *worker) forget() {
	for i := range w.kept {
		w.kept[i].values.Release()
	}
}

// load returns the values of src for sel, masked but still packed. The caller releases them.
func (w *worker) load(src *source, sel selection) (v vec.Vector, err error) {
	mem, n := w.ds.allocator, runs.Count(sel)
	if k := &w.kept[src.slot]; k.values.Len >= n {
		var within bool
		if w.segs, within = runs.Locate(w.segs[:0], k.sel, sel); within && k.values.Len == n {
			v, k.values = k.values, vec.Vector{}
			return v, nil
		} else if within {
			v = vec.New(mem, k.values.Kind, n)
			vec.Gather(&v, &k.values, w.segs)
			return v, nil
		}
	}
	if src.aligned {
		v = vec.New(mem, src.decoder.Stored, n)
		err = w.readAligned(src, sel, &v)
	} else {
		v = vec.New(mem, src.decoder.Loaded, n)
		err = w.gatherBlocks(src, sel, &v)
	}
	if err != nil {
		v.Release()
	}
	return v, err
}

func (w *worker) readAligned(src *source, sel selection, v *vec.Vector) error {
	if err := w.hold(src, sel); err != nil {
		return err
	}
	row := 0
	for i, cells := range w.byPiece(sel) {
		if i > 0 {
			w.local = runs.Clip(w.local[:0], cells, 0, (i+1)*w.span, -i*w.span)
			cells = w.local
		}
		if err := readCells(w.chunksOf(src)[i], v, row, cells); err != nil {
			return err
		}
		row += runs.Count(cells)
	}
	return src.fault(src.decoder.Load(v))
}

// constant returns, as one loaded value, what src holds for all of sel if its chunks are absent. Otherwise it is empty.
func (w *worker) constant(src *source, sel selection) (v vec.Vector, err error) {
	if src == nil || !src.aligned {
		return v, nil
	}
	if err := w.hold(src, sel); err != nil {
		return v, err
	}
	for i := range w.byPiece(sel) {
		if !w.chunksOf(src)[i].Absent() {
			return v, nil
		}
	}
	v = vec.New(vec.Scratch, src.decoder.Stored, 1)
	if err = w.readAligned(src, selection{{Start: sel[0].Start, Len: 1}}, &v); err != nil {
		v.Release()
	}
	return v, err
}

// keys returns an operand's values for sel, in the form in which they are compared.
func (w *worker) keys(o *operand, sel selection) (vec.Vector, error) {
	if o.src == nil {
		return w.repeatAxis(o, o.alongHull, sel)
	}
	v, err := w.load(o.src, sel)
	if err == nil {
		o.toKeys(&v)
	}
	return v, err
}

// toKeys turns the loaded values of o's source into o's keys.
func (o *operand) toKeys(v *vec.Vector) {
	o.col.decoder.Unpack(v)
	o.derive(v)
}

// repeatAxis returns a dimension's values for sel, given those along the hull.
func (w *worker) repeatAxis(o *operand, alongHull func() (vec.Vector, error), sel selection) (vec.Vector, error) {
	if o.col == nil {
		return positions[int64](w, w.ds.allocator, vec.Int64, o.dim, sel), nil
	}
	values, err := alongHull()
	if err != nil {
		return vec.Vector{}, err
	}
	w.segs = w.segs[:0]
	w.stretches(sel, w.layout.fastest(o.dim), func(s *stretch) {
		w.segs = append(w.segs, vec.Segment{Row: s.row, Len: s.len, At: w.layout.rank(o.dim, s.pos[o.dim]), Step: s.step})
	})
	v := vec.New(w.ds.allocator, values.Kind, runs.Count(sel))
	vec.Gather(&v, &values, w.segs)
	return v, nil
}

// positions returns the position of each row of sel along a dimension.
func positions[T int32 | int64](w *worker, mem memory.Allocator, kind vec.Kind, dim int, sel selection) vec.Vector {
	v := vec.New(mem, kind, runs.Count(sel))
	all := pool.As[T](v.Data)
	w.stretches(sel, w.layout.fastest(dim), func(s *stretch) {
		out, pos := all[s.row:s.row+s.len], T(s.pos[dim])
		if s.step == 0 {
			kernel.Fill(out, pos)
			return
		}
		for i := range out {
			out[i] = pos + T(i)
		}
	})
	return v
}
