package vec

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
)

// A Segment ties Len consecutive rows, from Row on, to the places At, At+Step,
// At+2*Step... of something else. Step 0 ties them all to one place, and a negative one goes backwards.
type Segment struct{ Row, Len, At, Step int }

// Gather sets the rows of dst that segs name, which must not be null yet, to
// the values at their places in src. The vectors have one kind.
func Gather(dst, src *Vector, segs []Segment) {
	switch dst.Kind.Width() {
	case 0:
		gather(dst.Text, src.Text, segs)
	case 1:
		gather(dst.Data, src.Data, segs)
	case 2:
		gather(Values[uint16](dst), Values[uint16](src), segs)
	case 4:
		gather(Values[uint32](dst), Values[uint32](src), segs)
	case 8:
		gather(Values[uint64](dst), Values[uint64](src), segs)
	default:
		gather(Values[[2]uint64](dst), Values[[2]uint64](src), segs)
	}
	if src.Valid != nil {
		gatherNulls(dst, src, segs)
	}
}

// AppendLines appends n segments like seg, each with the next rows and a place that is stride further on.
func AppendLines(segs []Segment, seg Segment, n, stride int) []Segment {
	segs = slices.Grow(segs, n)
	lines := segs[len(segs):][:n]
	for i := range lines {
		lines[i] = Segment{Row: seg.Row + i*seg.Len, Len: seg.Len, At: seg.At + i*stride, Step: seg.Step}
	}
	return segs[:len(segs)+n]
}

// short is the length below which a loop beats a call to a bulk routine.
const short = 16

func gather[T any](dst, src []T, segs []Segment) {
	for _, s := range segs {
		out := dst[s.Row : s.Row+s.Len]
		switch {
		case s.Len < short || s.Step > 1 || s.Step < 0:
			at := s.At
			for i := range out {
				out[i] = src[at]
				at += s.Step
			}
		case s.Step == 0:
			kernel.Fill(out, src[s.At])
		default:
			copy(out, src[s.At:])
		}
	}
}

func gatherNulls(dst, src *Vector, segs []Segment) {
	for _, s := range segs {
		switch {
		case s.Step == 0:
			if src.IsNull(s.At) {
				dst.SetNulls(s.Row, s.Len)
			}
		case s.Step == 1 && s.Len >= 4*short:
			if bitutil.CountSetBits(src.Valid, s.At, s.Len) < s.Len {
				dst.SetNull(s.Row)
				bitutil.CopyBitmap(src.Valid, s.At, s.Len, dst.Valid, s.Row)
			}
		default:
			for i := range s.Len {
				if src.IsNull(s.At + i*s.Step) {
					dst.SetNull(s.Row + i)
				}
			}
		}
	}
}

// SetNulls makes n values null, from row on.
func (v *Vector) SetNulls(row, n int) {
	v.SetNull(row)
	bitutil.SetBitsTo(v.Valid, int64(row), int64(n), false)
}

// Slice returns a copy of n values of v, starting at from.
func (v *Vector) Slice(mem memory.Allocator, from, n int) Vector {
	out := New(mem, v.Kind, n)
	if n > 0 {
		Gather(&out, v, []Segment{{Len: n, At: from, Step: 1}})
	}
	return out
}

// Take returns a copy of the values of v at the given places.
func (v *Vector) Take(mem memory.Allocator, places []int) Vector {
	out := New(mem, v.Kind, len(places))
	var buf [256]Segment
	segs := buf[:0]
	for row, at := range places {
		if last := len(segs) - 1; last >= 0 && segs[last].At+segs[last].Len == at {
			segs[last].Len++
			continue
		}
		if len(segs) == len(buf) {
			Gather(&out, v, segs)
			segs = segs[:0]
		}
		segs = append(segs, Segment{Row: row, Len: 1, At: at, Step: 1})
	}
	Gather(&out, v, segs)
	return out
}

// Bytes returns about how much memory v holds.
func (v *Vector) Bytes() int64 {
	n := len(v.Data) + len(v.Valid)
	for _, s := range v.Text {
		n += 16 + len(s)
	}
	return int64(n)
}

// Heap is the allocator of vectors that are left to the garbage collector.
var Heap memory.Allocator = memory.NewGoAllocator()

// Scratch is the allocator of short-lived vectors, which must be released.
var Scratch memory.Allocator = pool.Allocator{}
