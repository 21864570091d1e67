package op

import (
	"sync"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A gridSink has each task put its cells in their places.
type gridSink struct {
	output  *plan.Output
	operand *plan.Operand
	stride  []int
	values  vec.Vector

	hasNulls sync.Once
	missing  []bool
}

// Grid returns the last output of a plan for each cell of its hull, in C order, and which are null if any is.
// kind is that output's own, or Float64 for numbers.
func Grid(s *scan.Scan, kind vec.Kind) (values vec.Vector, missing []bool, err error) {
	p := s.Plan
	last := len(p.Outputs) - 1
	g := &gridSink{output: &p.Outputs[last], operand: p.Columns[last], stride: make([]int, len(p.Layout.Dims))}
	cells := 1
	for d := len(g.stride) - 1; d >= 0; d-- {
		g.stride[d], cells = cells, cells*int(p.Layout.Hull[d].Len())
	}
	g.values = vec.New(vec.Heap, kind, cells)
	s.Budget.Reserve(min(g.values.Bytes(), s.Budget.Free()/2))
	err = scan.Run(scan.NewDispatcher(s, scan.Sizing{}), func(t *scan.Task) (struct{}, error) {
		if err := t.Prune(); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, t.Feed(g, plan.WindowRows, []*plan.Operand{g.operand})
	}, nil)
	return g.values, g.missing, err
}

func (g *gridSink) Consume(w scan.Window) (bool, error) {
	v, err := w.Values(g.operand)
	if err != nil {
		return false, err
	}
	defer v.Release()
	if err := g.output.Present(&v); err != nil {
		return false, err
	}
	l, last := w.Task().Layout, -1
	for d := range l.Dims {
		last = max(last, l.Fastest(d))
	}
	w.Stretches(last, func(s *scan.Stretch) {
		at := 0
		for d, pos := range s.Pos {
			at += l.Rank(d, pos) * g.stride[d]
		}
		if last < 0 || g.stride[last] == 1 {
			g.place(&v, s.Row, at, s.Len)
			return
		}
		for i := range s.Len {
			g.place(&v, s.Row+i, at+i*g.stride[last], 1)
		}
	})
	return true, nil
}

// place puts n values of v, from row on, in the grid from at on.
func (g *gridSink) place(v *vec.Vector, row, at, n int) {
	switch width := v.Kind.Width(); {
	case v.Kind == vec.Text:
		copy(g.values.Text[at:], v.Text[row:row+n])
	case v.Kind == g.values.Kind:
		copy(g.values.Data[at*width:], v.Data[row*width:(row+n)*width])
	default:
		part := vec.Vector{Kind: v.Kind, Len: n, Data: v.Data[row*width : (row+n)*width]}
		part.Float64s(vec.Values[float64](&g.values)[at : at+n])
	}
	if v.Valid == nil {
		return
	}
	for i := range n {
		if v.IsNull(row + i) {
			g.hasNulls.Do(func() { g.missing = make([]bool, g.values.Len) })
			g.missing[at+i] = true
		}
	}
}
