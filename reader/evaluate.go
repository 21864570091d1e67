package reader

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A certainty says what becomes of rows that only their values can decide.
type certainty uint8

const (
	exactly  certainty = iota // they are read and tested
	possibly                  // they are kept
	surely                    // they are dropped
)

// filter returns the cells of sel that satisfy c. Each part of c sees only the cells that are still undecided.
func (w *worker) filter(c *condition, sel selection, how certainty) (selection, error) {
	mark := len(w.arena)
	switch {
	case len(sel) == 0:
		return nil, nil
	case c.term != nil:
		return w.filterTerm(c.term, sel, how)
	case c.region != nil:
		for i := range w.byPiece(sel) {
			w.arena = w.layout.Runs(w.arena, c.region, w.pieces[i].lo, w.pieces[i].hi, i*w.span)
		}
		return w.keep(mark, w.push(runs.Intersect(w.arena, sel, w.arena[mark:]))), nil
	}
	var passed selection
	for _, kid := range c.kids {
		open := sel
		if len(passed) > 0 {
			open = w.push(runs.Subtract(w.arena, sel, passed))
		}
		hits, err := w.filter(kid, open, how)
		switch {
		case err != nil:
			return nil, err
		case c.any:
			passed = w.keep(mark, w.push(runs.Union(w.arena, passed, hits)))
		default:
			sel = w.keep(mark, hits)
		}
	}
	if c.any {
		return passed, nil
	}
	return sel, nil
}

func (w *worker) filterTerm(t *term, sel selection, how certainty) (selection, error) {
	if t.layout != w.layout {
		return w.applyMask(t, sel)
	}
	sure, open, err := w.consult(t, sel, how)
	if err != nil || how == surely || len(open) == 0 {
		return sure, err
	}
	if how == exactly {
		if open, err = w.testRows(t, open); err != nil {
			return nil, err
		}
	}
	if len(sure) == 0 {
		return open, nil
	}
	return w.push(runs.Union(w.arena, sure, open)), nil
}

// testRows reads t's columns for sel, and returns the cells that pass.
func (w *worker) testRows(t *term, sel selection) (selection, error) {
	bitmap := pool.Get(runs.BitmapSize(runs.Count(sel)))
	defer pool.Put(bitmap)
	var err error
	if o := t.operands[0]; len(t.operands) == 1 && o.src != nil {
		// Packed values are tested as they are stored, and an absent chunk once.
		v, err := w.constant(o.src, sel)
		isConstant := v.Len > 0
		if err == nil && !isConstant {
			v, err = w.load(o.src, sel)
		}
		if err != nil {
			return nil, err
		}
		err = test(t, bitmap, []vec.Vector{v}, o.col.decoder.LoadedType)
		if !isConstant {
			w.remember(o.src, sel, v)
			return w.push(runs.Refine(w.arena, sel, bitmap)), err
		}
		if v.Release(); bitmap[0]&1 == 0 {
			sel = nil
		}
		return sel, err
	}
	columns, types := make([]vec.Vector, len(t.operands)), make([]arrow.DataType, len(t.operands))
	defer releaseAll(columns)
	for i, o := range t.operands {
		if columns[i], err = w.keys(o, sel); err != nil {
			return nil, err
		}
		types[i] = o.keyType()
	}
	if err := test(t, bitmap, columns, types...); err != nil {
		return nil, err
	}
	return w.push(runs.Refine(w.arena, sel, bitmap)), nil
}

func releaseAll(vectors []vec.Vector) {
	for i := range vectors {
		vectors[i].Release()
	}
}

func test(t *term, bitmap []byte, columns []vec.Vector, types ...arrow.DataType) error {
	arrays := make([]arrow.Array, 0, 2)
	defer func() { releaseArrays(arrays) }()
	for i := range columns {
		a, err := columns[i].View(types[i])
		if err != nil {
			return err
		}
		arrays = append(arrays, a)
	}
	return t.Test(bitmap, arrays...)
}

func releaseArrays(arrays []arrow.Array) {
	for _, a := range arrays {
		if a != nil {
			a.Release()
		}
	}
}

// applyMask returns the cells of sel that pass a term on a smaller grid.
func (w *worker) applyMask(t *term, sel selection) (selection, error) {
	small, last := t.layout, w.layout.fastest(t.on...)
	out := runs.Start(w.arena)
	for i, part := range w.byPiece(sel) {
		p := &w.pieces[i]
		mask, err := w.mask(t, p)
		if err != nil {
			return nil, err
		}
		if len(mask) == 0 {
			continue
		}
		w.stretches(part, last, func(s *stretch) {
			at := 0
			for k, d := range t.on {
				at += int(s.pos[d]-p.index[d]*small.Chunk[k]) * small.Stride[k]
			}
			out.Pick(s.cell, s.len, at, s.step, mask)
		})
	}
	return w.push(out.All()), nil
}

// mask returns the cells that pass t in the projection of p, which is evaluated once for all pieces that share it.
func (w *worker) mask(t *term, p *piece) (selection, error) {
	w.key = w.key[:0]
	for _, d := range t.on {
		w.key = appendKey(w.key, p.lo[d:d+1])
	}
	masks, key := w.masks[t], string(w.key)
	promise, mine := masks.claim(key)
	if mine {
		mask, err := w.evaluateMask(t, piece{index: pick(p.index, t.on), lo: pick(p.lo, t.on), hi: pick(p.hi, t.on)})
		masks.fulfil(key, mask, 16*int64(len(mask)), err)
	} else if !promise.isDone() {
		_ = w.wait(func() error { return promise.wait(w.ctx) })
	}
	if err := promise.wait(w.ctx); err != nil {
		return nil, err
	}
	return promise.value, nil
}

func (w *worker) evaluateMask(t *term, p piece) (selection, error) {
	l := t.layout
	p.cells = l.hull.Count(p.lo, p.hi)
	small := newWorker(w.scan, l, &task{pieces: []piece{p}})
	defer small.release()
	small.candidates = l.Runs(small.candidates, l.hull.Region(l.Shape), p.lo, p.hi, 0)
	var mask runs.Builder
	err := small.windows(defaultBatchRows, func(sel selection) (bool, error) {
		passed, err := small.filterTerm(t, sel, exactly)
		for _, r := range passed {
			mask.Add(r.Start, r.Len)
		}
		return true, err
	})
	return slices.Clip(mask.All()), err
}
