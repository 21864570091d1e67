package scan

import (
	"encoding/binary"

	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// projected is what is computed for the projection of a piece on a smaller grid: the
// cells that pass a term, or an operand's value for each cell of the hull in it, in C order.
type projected struct {
	mask   Selection
	values vec.Vector
}

type projectionKey struct {
	layout *plan.Layout
	corner string
}

// project returns what compute makes of the projection of p, for a task whose candidates are all the hull's cells in that.
func (t *Task) project(small *plan.Layout, p *Piece, compute func(*Task) (projected, error)) (projected, error) {
	t.key = t.key[:0]
	for _, d := range small.On {
		t.key = binary.AppendVarint(binary.AppendVarint(t.key, p.Lo[d]), p.Hi[d])
	}
	key := projectionKey{small, string(t.key)}
	promise, mine := t.Scan.projections.Claim(key)
	if mine {
		piece := Piece{Index: plan.Pick(p.Index, small.On), Lo: plan.Pick(p.Lo, small.On), Hi: plan.Pick(p.Hi, small.On)}
		piece.Cells = small.Hull.Count(piece.Lo, piece.Hi)
		inner := newTask(t.Scan, small, []Piece{piece})
		defer inner.release()
		inner.candidates = small.Grid.Runs(inner.candidates, small.Hull.Region(small.Grid.Shape), piece.Lo, piece.Hi, 0)
		found, err := compute(inner)
		t.Scan.projections.Fulfil(key, found, 16*int64(cap(found.mask))+found.values.Bytes(), err)
	}
	return await(t, promise)
}

// await waits for what another task computes.
func await[V any](t *Task, promise *memo.Promise[V]) (value V, err error) {
	if promise.IsDone() {
		return promise.Wait(t.Scan.ctx)
	}
	err = t.Wait(func() (err error) {
		value, err = promise.Wait(t.Scan.ctx)
		return err
	})
	return value, err
}

// repeatSmall returns for sel the values of an operand that is computed on a smaller grid.
func (t *Task) repeatSmall(o *plan.Operand, sel Selection) (vec.Vector, error) {
	small, l := o.Small.Layout, t.Layout
	compute := func(inner *Task) (projected, error) {
		all, row := vec.New(vec.Heap, o.Type.Kind, int(inner.Pieces[0].Cells)), 0
		err := inner.windows(plan.WindowRows, func(sel Selection) (bool, error) {
			v, err := inner.values(o.Small.Operand, sel, true)
			if err == nil {
				vec.Gather(&all, &v, []vec.Segment{{Row: row, Len: v.Len, Step: 1}})
			}
			row += v.Len
			v.Release()
			return true, err
		})
		return projected{values: all}, err
	}
	v, row := vec.New(t.Scan.Options.Allocator, o.Type.Kind, runs.Count(sel)), 0
	last := l.Fastest(small.On...)
	first, stride := make([]int, len(small.On)), make([]int, len(small.On))
	for i, part := range t.ByPiece(sel) {
		p := &t.Pieces[i]
		found, err := t.project(small, p, compute)
		if err != nil {
			v.Release()
			return v, err
		}
		for k, cells := len(small.On)-1, 1; k >= 0; k-- {
			d := small.On[k]
			first[k], stride[k] = l.Rank(d, p.Lo[d]), cells
			cells *= l.Rank(d, p.Hi[d]) - first[k]
		}
		t.segs = t.segs[:0]
		t.stretches(part, last, func(s *Stretch) {
			seg := vec.Segment{Row: row + s.Row, Len: s.Len, Step: s.Step}
			for k, d := range small.On {
				seg.At += (l.Rank(d, s.Pos[d]) - first[k]) * stride[k]
			}
			t.segs = append(t.segs, seg)
		})
		vec.Gather(&v, &found.values, t.segs)
		row += runs.Count(part)
	}
	return v, nil
}
