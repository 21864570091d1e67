package expr

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
)

// Resolving a computed term on its axis gives up beyond these, and leaves the term to the rows.
const (
	maxComputed = 1 << 28 // positions that are tested one by one
	maxRanges   = 1 << 22
)

// offset returns by how many positions a leaf on an axis is shifted along it.
func (v *Value) offset() int64 {
	for _, s := range v.input.Shifts {
		if s.Dim == v.input.Column {
			return s.By
		}
	}
	return 0
}

// readAxis returns a leaf on an axis at n positions from start on. The caller releases the vector.
func (v *Value) readAxis(start int64, n int) (vec.Vector, error) {
	start -= v.offset()
	out := vec.New(vec.Scratch, v.typ.kind, n)
	from, to := int(min(max(-start, 0), int64(n))), int(min(max(v.axis.Len()-start, 0), int64(n)))
	if from < to {
		part := vec.Vector{Kind: out.Kind, Len: to - from}
		if width := out.Kind.Width(); width == 0 {
			part.Text = out.Text[from:to]
		} else {
			part.Data = out.Data[from*width : to*width]
		}
		if err := v.axis.CopyTo(part.Any(), start+int64(from)); err != nil {
			out.Release()
			return out, err
		}
	}
	if nulls := v.axis.Nulls(); to-from < n || nulls.Count(start, start+int64(n)) > 0 {
		for i := range n {
			if i < from || i >= to || nulls.Contains(start+int64(i)) {
				out.SetNull(i)
			}
		}
	}
	return out, nil
}

// axisBounds returns the interval of a leaf on an axis at some positions.
func (v *Value) axisBounds(r coords.Range) eval.Interval {
	if v.axis.Order() == coords.Unsorted || v.offset() != 0 {
		return eval.Unknown(v.typ.kind)
	}
	first, err := v.readAxis(r.Start, 1)
	defer first.Release()
	last, lastErr := v.readAxis(r.End-1, 1)
	defer last.Release()
	switch {
	case err != nil || lastErr != nil:
		return eval.Unknown(v.typ.kind)
	case v.axis.Order() == coords.Descending:
		return eval.Known(v.typ.kind, last.Key(0), first.Key(0), false)
	}
	return eval.Known(v.typ.kind, first.Key(0), last.Key(0), false)
}

// resolveComputed works out the positions of a term that computes on a single dimension.
func (t *Term) resolveComputed() {
	leaves := unite(t.operands[0].leaves, t.operands[len(t.operands)-1].leaves)
	dim := leaves[0].input.Column
	if t.onAxis || slices.ContainsFunc(leaves, func(v *Value) bool {
		return v.axis == nil || v.input.Column != dim || v.typ.class == unorderedClass
	}) {
		return
	}
	s := axisSearch{term: t}
	if s.search(coords.Range{End: leaves[0].axis.Len()}) {
		t.dim, t.positions, t.onAxis = dim, coords.NewSet(s.found...), true
	}
}

// An axisSearch halves an axis until bounds decide a term, or the part is short enough to test.
type axisSearch struct {
	term   *Term
	found  []coords.Range
	tested int64
}

// search reports whether it could add the matches in r.
func (s *axisSearch) search(r coords.Range) bool {
	const short = 1 << 14
	n := r.End - r.Start
	if n == 0 {
		return true
	}
	switch s.term.judge(func(leaf *Value) eval.Interval { return leaf.axisBounds(r) }) {
	case verdict.None:
		return true
	case verdict.All:
		s.found = extend(s.found, r)
		return true
	}
	if n > short {
		return s.search(coords.Range{Start: r.Start, End: r.Start + n/2}) && s.search(coords.Range{Start: r.Start + n/2, End: r.End})
	}
	s.tested += n
	return s.tested <= maxComputed && len(s.found) <= maxRanges && s.test(r.Start, int(n)) == nil
}

func (s *axisSearch) test(start int64, n int) error {
	var vectors, operands []vec.Vector
	defer func() {
		for _, v := range append(vectors, operands...) {
			v.Release()
		}
	}()
	for _, p := range s.term.programs() {
		first := len(vectors)
		for _, leaf := range p.inputs {
			v, err := leaf.readAxis(start, n)
			if err != nil {
				return err
			}
			vectors = append(vectors, v)
		}
		v, err := p.Run(vec.Scratch, n, vectors[first:])
		if err != nil {
			return err
		}
		operands = append(operands, v)
	}
	bits := make([]byte, match.Size(n))
	err := s.term.Test(bits, operands)
	s.found = appendMatches(s.found, bits, start, n)
	return err
}
