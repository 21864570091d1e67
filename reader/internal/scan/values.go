package scan

import (
	"errors"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// values returns an operand's keys for sel. If viewed is set they may be the task's own, which the caller must not change or keep.
func (t *Task) values(o *plan.Operand, sel Selection, viewed bool) (v vec.Vector, err error) {
	switch {
	case o.Source != nil && viewed && !o.Column.Decoder.Packed:
		return t.view(o.Source, sel)
	case o.Source != nil:
		if v, err = t.load(o.Source, sel); err == nil {
			o.Column.Decoder.Unpack(&v)
		}
	case o.Constant != nil:
		v = vec.New(t.Scan.Options.Allocator, o.Type.Kind, runs.Count(sel))
		vec.Gather(&v, o.Constant, []vec.Segment{{Len: v.Len}})
	case o.Axis != nil:
		v, err = t.repeatAxis(o, sel)
	case o.Small != nil:
		v, err = t.repeatSmall(o, sel)
	default:
		v, err = t.compute(o.Formula, sel)
	}
	if o.Inline != nil && errors.Is(err, agg.ErrOverflow) {
		return t.compute(o.Inline, sel)
	}
	return v, err
}

func (t *Task) compute(f *plan.Formula, sel Selection) (_ vec.Vector, err error) {
	inputs := make([]vec.Vector, len(f.Inputs))
	defer vec.ReleaseAll(inputs)
	for i, o := range f.Inputs {
		if inputs[i], err = t.values(o, sel, true); err != nil {
			return vec.Vector{}, err
		}
	}
	return f.Program.Run(t.Scan.Options.Allocator, runs.Count(sel), inputs)
}

// repeatAxis returns for sel the values of an operand along one dimension.
func (t *Task) repeatAxis(o *plan.Operand, sel Selection) (vec.Vector, error) {
	axis := o.Axis
	if axis.IsPositions {
		return positions[int64](t, vec.Int64, axis.Dim, sel), nil
	}
	t.segs, t.repeats = t.segs[:0], t.repeats[:0]
	// A block of lines that is like the one before, as at each time step of a chunk, is copied whole.
	var model vec.Segment
	var modelLines int
	t.cut(sel, t.Layout.Fastest(axis.Dim), true, func(s *Stretch) {
		seg, stride := vec.Segment{Row: s.Row, Len: s.Len, At: t.Layout.Rank(axis.Dim, s.Pos[axis.Dim]), Step: s.Step}, 0
		if s.Lines > 1 && s.Lines == modelLines && seg.At == model.At && seg.Len == model.Len {
			t.repeats = append(t.repeats, vec.Segment{Row: s.Row, Len: s.Lines * s.Len, At: model.Row, Step: 1})
			return
		}
		if s.Across == axis.Dim {
			stride = 1
		}
		t.segs, model, modelLines = vec.AppendLines(t.segs, seg, s.Lines, stride), seg, s.Lines
	})
	v := vec.New(t.Scan.Options.Allocator, o.Type.Kind, runs.Count(sel))
	// Along a long axis, values are worked out only for the ranks that neighbouring segments span.
	for segs := t.segs; len(segs) > 0; {
		first, end, n := segs[0].At, segs[0].At, 0
		for ; n < len(segs); n++ {
			lo, hi := min(first, segs[n].At), max(end, segs[n].At+(segs[n].Len-1)*segs[n].Step+1)
			if n > 0 && hi-lo > plan.WindowRows {
				break
			}
			first, end = lo, hi
		}
		values, row, err := axis.Ranks(first, end)
		if err != nil {
			v.Release()
			return v, err
		}
		for i := range segs[:n] {
			segs[i].At += row - first
		}
		vec.Gather(&v, &values, segs[:n])
		segs = segs[n:]
	}
	vec.Gather(&v, &v, t.repeats)
	return v, nil
}

// positions returns the position of each row of sel along a dimension.
func positions[T int32 | int64](t *Task, kind vec.Kind, dim int, sel Selection) vec.Vector {
	v := vec.New(t.Scan.Options.Allocator, kind, runs.Count(sel))
	all := vec.Values[T](&v)
	t.stretches(sel, t.Layout.Fastest(dim), func(s *Stretch) {
		out, pos := all[s.Row:s.Row+s.Len], T(s.Pos[dim])
		if s.Step == 0 {
			kernel.Fill(out, pos)
			return
		}
		for i := range out {
			out[i] = pos + T(i)
		}
	})
	return v
}
