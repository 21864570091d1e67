package keys

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
)

// A Summary describes some rows. Min and Max are set only if HasValues.
type Summary struct {
	Min, Max    Key
	Rows, Nulls int64
}

// HasValues reports whether any row is not null.
func (s *Summary) HasValues() bool { return s.Rows > s.Nulls }

// Add widens s by the rows of o.
func (s *Summary) Add(o Summary) {
	if o.HasValues() {
		if !s.HasValues() || o.Min.Compare(s.Min) < 0 {
			s.Min = o.Min
		}
		if !s.HasValues() || o.Max.Compare(s.Max) > 0 {
			s.Max = o.Max
		}
	}
	s.Rows += o.Rows
	s.Nulls += o.Nulls
}

// Input reads the rows of an array, with NaN as null.
type Input struct {
	t      *Type
	column Column
	valid  []byte
	offset int
	n      int
}

// Input returns a view of a, which must have type t.
func (t *Type) Input(a arrow.Array) Input {
	return Input{t: t, column: t.Column(a), valid: buffer(a.Data(), 0), offset: a.Data().Offset(), n: a.Len()}
}

func (in *Input) present(i int) bool {
	return len(in.valid) == 0 || bitutil.BitIsSet(in.valid, in.offset+i)
}

// Key returns the key of row i, which may share the array's memory, unless it is null.
func (in *Input) Key(i int) (k Key, ok bool) {
	if !in.present(i) {
		return Key{}, false
	}
	k = in.column.Key(i)
	return k, in.t.Holds(k)
}

// Repeats returns how many rows in a row, from row i on and before end, are like row i: at least one, but maybe not all.
func (in *Input) Repeats(i, end int) int {
	v, ok := in.column.(interface{ repeats(i, end int) int })
	if !ok {
		return 1
	}
	if len(in.valid) == 0 {
		return v.repeats(i, end)
	}
	// Either search alone could run far past the end of the other, again and again.
	const most = 64
	n, present := 1, in.present(i)
	for same := v.repeats(i, min(end, i+most)); n < same && in.present(i+n) == present; {
		n++
	}
	return n
}

func (v numbers[T]) repeats(i, end int) int {
	for n, x := range v[i+1 : end] {
		if x != v[i] {
			return n + 1
		}
	}
	return end - i
}

// Summary returns the bounds and counts of all rows. It shares no memory with the array.
func (in *Input) Summary() Summary {
	if v, ok := in.column.(interface{ summary([]byte, int) Summary }); ok {
		if len(in.valid) == 0 {
			return v.summary(nil, 0)
		}
		return v.summary(in.valid, in.offset)
	}
	var s Summary
	for i := range in.n {
		if k, ok := in.Key(i); ok {
			s.Add(Summary{Min: k, Max: k, Rows: 1})
		} else {
			s.Add(Summary{Rows: 1, Nulls: 1})
		}
	}
	s.Min, s.Max = s.Min.Clone(), s.Max.Clone()
	return s
}

// floatBlock is few enough floats to still be in the first cache when they are searched for NaN.
const floatBlock = 4096

func (v numbers[T]) summary(valid []byte, offset int) (s Summary) {
	step := len(v)
	if isFloat[T]() {
		step = floatBlock
	}
	for from := 0; from < len(v); from += step {
		block := []T(v[from:min(from+step, len(v))])
		b := Summary{Rows: int64(len(block)), Nulls: int64(len(block))}
		if lo, hi, ok := kernel.MinMax(block, valid, offset+from); ok {
			b.Min.N, b.Max.N, b.Nulls = codeOf(lo), codeOf(hi), int64(countNulls(block, valid, offset+from))
		}
		s.Add(b)
	}
	return s
}

func countNulls[T kernel.Number](v []T, valid []byte, offset int) int {
	if isFloat[T]() {
		scratch := pool.Get(2 * floatBlock / 8)
		defer pool.Put(scratch)
		present, both := scratch[:floatBlock/8], scratch[floatBlock/8:]
		nans := kernel.Present(present, v, nil)
		if valid == nil {
			return nans
		}
		if nans > 0 {
			bitutil.BitmapAnd(present, valid, 0, int64(offset), both, 0, int64(len(v)))
			valid, offset = both, 0
		}
	}
	if valid == nil {
		return 0
	}
	return len(v) - bitutil.CountSetBits(valid, offset, len(v))
}
