package scan

import (
	"iter"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A Window is some cells of a task, with their positions and their columns. Its rows are numbered from 0.
type Window struct {
	task *Task
	sel  Selection
}

// Task returns the task whose cells they are.
func (w Window) Task() *Task { return w.task }

// Cells returns the addresses of the rows.
func (w Window) Cells() Selection { return w.sel }

// Len returns the number of rows.
func (w Window) Len() int { return runs.Count(w.sel) }

// Head returns the first n rows.
func (w Window) Head(n int) Window {
	return Window{w.task, w.task.push(runs.Head(w.task.arena, w.sel, n))}
}

// Clip returns the rows whose addresses are from lo up to hi.
func (w Window) Clip(lo, hi int) Window {
	return Window{w.task, w.task.push(runs.Clip(w.task.arena, w.sel, lo, hi, 0))}
}

// Without returns the rows that are not in sel.
func (w Window) Without(sel Selection) Window {
	return Window{w.task, w.task.push(runs.Subtract(w.task.arena, w.sel, sel))}
}

// Refine returns the rows whose bits are set.
func (w Window) Refine(bitmap []byte) Window {
	return Window{w.task, w.task.push(runs.Refine(w.task.arena, w.sel, bitmap))}
}

// ByPiece yields the rows of each piece that has any, with its place in the task.
func (w Window) ByPiece() iter.Seq2[int, Window] {
	return func(yield func(int, Window) bool) {
		for i, sel := range w.task.ByPiece(w.sel) {
			if !yield(i, Window{w.task, sel}) {
				return
			}
		}
	}
}

// Prefetch fetches the chunks that operands need, in one round trip.
func (w Window) Prefetch(operands []*plan.Operand) error { return w.task.prefetch(operands, w.sel) }

// Values returns the keys of an operand. The caller releases them.
func (w Window) Values(o *plan.Operand) (vec.Vector, error) { return w.task.values(o, w.sel, false) }

// View is Values for a caller that changes nothing, and releases them before the window ends.
// What it decodes is kept until then, for other operands.
func (w Window) View(o *plan.Operand) (vec.Vector, error) { return w.task.values(o, w.sel, true) }

// Measures returns the values of operands, with every NaN null. The caller releases them.
func (w Window) Measures(operands []*plan.Operand) ([]vec.Vector, error) {
	vectors := make([]vec.Vector, len(operands))
	for i, o := range operands {
		var err error
		if vectors[i], err = w.Values(o); err != nil {
			vec.ReleaseAll(vectors)
			return nil, err
		}
		if o.MayHoldNaN() {
			vectors[i].MaskNaN()
		}
	}
	return vectors, nil
}

// ConstantMeasures is Measures for one row that stands for all, if the operands depend only on absent chunks. Otherwise it returns nil.
func (w Window) ConstantMeasures(operands []*plan.Operand) ([]vec.Vector, error) {
	if absent, err := w.task.absentCells(operands, w.sel); len(absent) < len(w.sel) {
		return nil, err
	}
	return w.Head(1).Measures(operands)
}

// HasAbsent reports whether any chunk is absent that the task holds for these rows.
func (w Window) HasAbsent() bool {
	for i := range w.task.ByPiece(w.sel) {
		for _, src := range w.task.Layout.Sources {
			if c := w.task.Held(src)[i]; c != nil && c.Absent() {
				return true
			}
		}
	}
	return false
}

// Positions returns the position of each row along a dimension, as kind Int32 or Int64.
func (w Window) Positions(kind vec.Kind, dim int) vec.Vector {
	if kind == vec.Int32 {
		return positions[int32](w.task, kind, dim, w.sel)
	}
	return positions[int64](w.task, kind, dim, w.sel)
}

// Stretches cuts the rows where the position along dimension last, or one before it, jumps.
// It gives positions along those, and along later dimensions in which a chunk has no extent.
func (w Window) Stretches(last int, visit func(*Stretch)) { w.task.stretches(w.sel, last, visit) }

// Blocks is Stretches with one visit for whole lines that follow each other along one dimension.
func (w Window) Blocks(last int, visit func(*Stretch)) { w.task.cut(w.sel, last, true, visit) }

// A Stretch is consecutive rows along which only one dimension's position changes, by Step (0 or 1) a row.
type Stretch struct {
	// Pos and Cell are the position and the address of its first row.
	Pos                  []int64
	Cell, Row, Len, Step int
	// Line is the same for the stretches of one piece that differ only in dimensions along which rows are not cut or that Step follows.
	Line int
	// Lines is 1 but in a block, where the stretch stands for that many. Each is one position further along dimension Across.
	Lines, Across int
}

func (t *Task) stretches(sel Selection, last int, visit func(*Stretch)) {
	t.cut(sel, last, false, visit)
}

func (t *Task) cut(sel Selection, last int, blocks bool, visit func(*Stretch)) {
	g, pos, origin := t.Layout.Grid, t.pos, t.origin
	s := Stretch{Pos: pos, Lines: 1}
	line := t.Span
	if last >= 0 {
		if line = g.Stride[last]; line == 1 {
			s.Step, line = 1, int(g.Chunk[last])
		}
	}
	s.Across = last - s.Step
	blocks = blocks && s.Across >= 0
	for i, part := range t.ByPiece(sel) {
		for d, index := range t.Pieces[i].Index {
			origin[d] = g.Start(d, index)
		}
		copy(pos, t.Pieces[i].Lo)
		base := i * t.Span
		for _, r := range part {
			offset := r.Start - base
			within := offset % line
			for d := 0; d <= last; d++ {
				pos[d] = origin[d] + int64(offset/g.Stride[d])
				offset %= g.Stride[d]
			}
			for s.Cell, s.Line = r.Start, r.Start-within; ; s.Line, within = s.Cell, 0 {
				s.Len = min(r.Start+r.Len-s.Cell, line-within)
				if s.Lines = 1; blocks && s.Len == line {
					s.Lines = min((r.Start+r.Len-s.Cell)/line, int(origin[s.Across]+g.Chunk[s.Across]-pos[s.Across]))
				}
				visit(&s)
				s.Row += s.Lines * s.Len
				if s.Cell += s.Lines * s.Len; s.Cell == r.Start+r.Len {
					break
				}
				if s.Lines > 1 {
					pos[s.Across] += int64(s.Lines - 1)
				}
				pos[last] += int64(max(s.Step*s.Len, 1))
				for d := last; pos[d] == origin[d]+g.Chunk[d]; d-- {
					pos[d] = origin[d]
					pos[d-1]++
				}
			}
		}
	}
}
