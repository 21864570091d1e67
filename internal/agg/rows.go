package agg

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// rows are the one or two arguments of a measure. A row counts if valid is nil or has its bit set.
type rows struct {
	x, y  *vec.Vector
	valid []byte
}

// bulk is the length from which the vector kernels pay.
const bulk = 8

// count returns how many rows of seg count.
func (in rows) count(seg vec.Segment) int {
	if in.valid == nil {
		return seg.Len
	}
	return bitutil.CountSetBits(in.valid, seg.Row, seg.Len)
}

// bitmap returns what a kernel needs to skip the rows of seg that do not count, and how many do.
func (in rows) bitmap(seg vec.Segment) (valid []byte, n int) {
	if n = in.count(seg); n < seg.Len {
		return in.valid, n
	}
	return nil, n
}

// present yields the parts of seg whose rows all count.
func (in rows) present(seg vec.Segment) iter.Seq[vec.Segment] { return in.split(seg, true) }

// split yields the parts of seg whose rows all count or, unless counted is set, of which none does.
func (in rows) split(seg vec.Segment, counted bool) iter.Seq[vec.Segment] {
	return func(yield func(vec.Segment) bool) {
		for from, end := seg.Row, seg.Row+seg.Len; from < end; {
			to := end
			if in.valid != nil {
				from = vec.NextBit(in.valid, from, end, counted)
				to = vec.NextBit(in.valid, from, end, !counted)
			}
			if from == to || !yield(vec.Segment{Row: from, Len: to - from, At: seg.At + (from-seg.Row)*seg.Step, Step: seg.Step}) {
				return
			}
			from = to
		}
	}
}

// across gives a kernel the rows that count of the first of segs, whose step is 1, and of those after it that are lines
// of the same block. It returns the segments that are left.
func across[D, T any](update func([]D, []T, kernel.Lines), states []D, all []T, in rows, segs []vec.Segment) []vec.Segment {
	first, n := segs[0], 1
	l := kernel.Lines{Width: first.Len}
	if len(segs) > 1 {
		l.Stride = segs[1].At - first.At
	}
	for next := first; n < len(segs) && l.Stride >= 0; n++ {
		if next.Row, next.At = next.Row+l.Width, next.At+l.Stride; segs[n] != next {
			break
		}
	}
	if block := (vec.Segment{Row: first.Row, Len: n * l.Width}); in.count(block) == block.Len {
		update(states[first.At:], all[block.Row:][:block.Len], l)
		return segs[n:]
	}
	for _, seg := range segs[:n] {
		for part := range in.present(seg) {
			update(states[part.At:], all[part.Row:][:part.Len], kernel.Lines{Width: part.Len})
		}
	}
	return segs[n:]
}

// each visits every row of segs that counts, with its slot.
func (in rows) each(visit func(row, slot int), segs ...vec.Segment) {
	for _, seg := range segs {
		for part := range in.present(seg) {
			for i := range part.Len {
				visit(part.Row+i, part.At+i*part.Step)
			}
		}
	}
}

// floats returns the numbers of v as float64s, and what to give to pool.Put afterwards.
func floats(v *vec.Vector) (values []float64, scratch []byte) {
	if v.Kind == vec.Float64 {
		return vec.Values[float64](v), nil
	}
	scratch = pool.Get(8 * v.Len)
	v.Float64s(pool.As[float64](scratch))
	return pool.As[float64](scratch), scratch
}

func float64s(v *vec.Vector) []float64 { return vec.Values[float64](v) }
func int64s(v *vec.Vector) []int64     { return vec.Values[int64](v) }
