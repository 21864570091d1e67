package vec

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A cell is the model of one value.
type cell[T cmp.Ordered] struct {
	value T
	null  bool
}

// missing reports whether c is null or NaN.
func (c cell[T]) missing() bool { return c.null || fmt.Sprint(c.value) == "NaN" }

// A trial is a random vector of one kind, and the same values in a plain slice.
type trial[T cmp.Ordered] struct {
	*testing.T
	rng   *rand.Rand
	mem   memory.Allocator
	v     Vector
	cells []cell[T]
}

func TestVectorsAgreeWithPlainSlices(t *testing.T) {
	types := arrow.PrimitiveTypes
	tryKind(t, types.Int8, []int8{math.MinInt8, -1, 0, 1, math.MaxInt8})
	tryKind(t, types.Int16, []int16{math.MinInt16, -1, 0, 256, math.MaxInt16})
	tryKind(t, types.Int32, []int32{math.MinInt32, -1, 0, 1 << 16, math.MaxInt32})
	tryKind(t, types.Int64, []int64{math.MinInt64, -1, 0, 1<<53 + 1, math.MaxInt64})
	tryKind(t, types.Uint8, []uint8{0, 1, 128, math.MaxUint8})
	tryKind(t, types.Uint16, []uint16{0, 1, 1 << 15, math.MaxUint16})
	tryKind(t, types.Uint32, []uint32{0, 1, 1 << 31, math.MaxUint32})
	tryKind(t, types.Uint64, []uint64{0, 1, 1 << 63, math.MaxUint64})
	tryKind(t, arrow.FixedWidthTypes.Boolean, []uint8{0, 1})
	nan, inf, zero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	tryKind(t, types.Float32, []float32{float32(-inf), -1.5, float32(zero), 0, math.SmallestNonzeroFloat32, float32(inf), float32(nan)})
	tryKind(t, types.Float64, []float64{-inf, -math.MaxFloat64, zero, 0, math.SmallestNonzeroFloat64, inf, nan, math.Copysign(nan, -1)})
	tryKind(t, arrow.BinaryTypes.String, []string{"", "a", "ab", "b", "é"})
}

func tryKind[T cmp.Ordered](t *testing.T, typ arrow.DataType, choices []T) {
	kind, err := KindOf(typ)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(25) {
		t.Run(typ.Name()+"/"+strconv.FormatUint(seed, 10), func(t *testing.T) {
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			tr := &trial[T]{T: t, rng: rand.New(rand.NewPCG(seed, 0)), mem: mem}
			tr.v, tr.cells = New(mem, kind, 1+tr.rng.IntN(700)), nil
			for i, nulls := 0, tr.rng.IntN(3); i < tr.v.Len; i++ {
				c := cell[T]{choices[tr.rng.IntN(len(choices))], tr.rng.IntN(4) < nulls}
				if valuesOf[T](&tr.v)[i], tr.cells = c.value, append(tr.cells, c); c.null {
					tr.v.SetNull(i)
				}
			}
			tr.gather()
			tr.take()
			tr.keys()
			tr.arrow(typ)
			tr.maskNaN()
			tr.v.Release()
			mem.AssertSize(t, 0)
		})
	}
}

func valuesOf[T any](v *Vector) []T {
	if text, ok := any(v.Text).([]T); ok {
		return text
	}
	return Values[T](v)
}

// check releases got.
func (tr *trial[T]) check(what string, got Vector, want []cell[T]) {
	tr.Helper()
	defer got.Release()
	if got.Len != len(want) {
		tr.Fatalf("%s has %d values, want %d", what, got.Len, len(want))
	}
	for i, c := range want {
		if value := valuesOf[T](&got)[i]; got.IsNull(i) != c.null || !c.null && cmp.Compare(value, c.value) != 0 {
			tr.Fatalf("%s has %v (null: %t) at %d, want %+v", what, value, got.IsNull(i), i, c)
		}
	}
}

// masked returns the cells with each NaN null.
func (tr *trial[T]) masked() []cell[T] {
	cells := slices.Clone(tr.cells)
	for i := range cells {
		cells[i].null = cells[i].missing()
	}
	return cells
}

func (tr *trial[T]) gather() {
	var segs []Segment
	var want []cell[T]
	for range 8 {
		seg := Segment{Row: len(want), At: tr.rng.IntN(tr.v.Len), Step: []int{0, 1, 1, 3, -1}[tr.rng.IntN(5)]}
		for at, most := seg.At, 1+tr.rng.IntN(150); seg.Len < most && at >= 0 && at < tr.v.Len; at += seg.Step {
			want = append(want, tr.cells[at])
			seg.Len++
		}
		segs = append(segs, seg)
	}
	tr.rng.Shuffle(len(segs), func(i, j int) { segs[i], segs[j] = segs[j], segs[i] })
	got := New(tr.mem, tr.v.Kind, len(want))
	Gather(&got, &tr.v, segs)
	tr.check("Gather", got, want)
}

func (tr *trial[T]) take() {
	from := tr.rng.IntN(tr.v.Len)
	n := tr.rng.IntN(tr.v.Len - from + 1)
	tr.check("Slice", tr.v.Slice(tr.mem, from, n), tr.cells[from:from+n])
	places := tr.rng.Perm(tr.v.Len)
	slices.Sort(places[:from])
	var want []cell[T]
	for _, at := range places {
		want = append(want, tr.cells[at])
	}
	tr.check("Take", tr.v.Take(tr.mem, places), want)
}

func (tr *trial[T]) keys() {
	var keys Keys
	keys.Set(&tr.v)
	cells := tr.masked()
	tr.check("the vector of the keys", keys.Vector(tr.mem), cells)
	least, greatest, nulls := tr.v.Extremes(0, tr.v.Len)
	pivot := tr.rng.IntN(tr.v.Len)
	reaching := [2][]byte{make([]byte, (tr.v.Len+63)/64*8), make([]byte, (tr.v.Len+63)/64*8)}
	if !cells[pivot].null {
		tr.v.Reaching(reaching[0], tr.v.Key(pivot), false)
		tr.v.Reaching(reaching[1], tr.v.Key(pivot), true)
	}
	var isLeast, isGreatest bool
	for i, c := range cells {
		key := tr.v.Key(i)
		isLeast, isGreatest = isLeast || key == least, isGreatest || key == greatest
		if key != keys.At(i) || key.Null != c.null || key.Compare(least, false) < 0 || key.Compare(greatest, true) < 0 {
			tr.Fatalf("%+v has the keys %+v and %+v, and the extremes are %+v and %+v", c, key, keys.At(i), least, greatest)
		}
		if c.null {
			nulls--
		}
		for k, sign := range []int{1, -1} {
			want := sign * cmp.Compare(c.value, cells[pivot].value)
			if c.null || cells[pivot].null {
				want = map[[2]bool]int{{true, false}: 1, {false, true}: -1}[[2]bool{c.null, cells[pivot].null}]
			} else if want <= 0 && !bitutil.BitIsSet(reaching[k], i) {
				tr.Fatalf("%+v does not reach %+v in direction %d", c, cells[pivot], sign)
			}
			if got := key.Compare(tr.v.Key(pivot), sign < 0); got != want {
				tr.Fatalf("%+v compares with %+v as %d in direction %d", c, cells[pivot], got, sign)
			}
		}
	}
	if nulls != 0 || !isLeast || !isGreatest {
		tr.Fatalf("the extremes %+v and %+v are no values, or the nulls are off by %d", least, greatest, nulls)
	}
}

func (tr *trial[T]) arrow(typ arrow.DataType) {
	copied := tr.v.Slice(tr.mem, 0, tr.v.Len)
	a, err := copied.Arrow(typ)
	if err != nil {
		tr.Fatal(err)
	}
	defer a.Release()
	back, cut := New(Heap, tr.v.Kind, 0), tr.rng.IntN(tr.v.Len)
	back.Append(a, cut, tr.v.Len-cut)
	back.Append(a, 0, cut)
	tr.check("what comes back from Arrow", back, slices.Concat(tr.cells[cut:], tr.cells[:cut]))
}

func (tr *trial[T]) maskNaN() {
	copied := tr.v.Slice(tr.mem, 0, tr.v.Len)
	copied.MaskNaN()
	tr.check("MaskNaN", copied, tr.masked())
}

func TestComplexNumbersComeBackFromArrow(t *testing.T) {
	want := []complex128{1 + 2i, 3 - 4i, 5i}
	v, back := New(Heap, Complex128, len(want)), New(Heap, Complex128, 0)
	copy(Values[complex128](&v), want)
	part := arrow.PrimitiveTypes.Float64
	a, err := v.Arrow(arrow.StructOf(arrow.Field{Name: "real", Type: part}, arrow.Field{Name: "imag", Type: part}))
	if err != nil {
		t.Fatal(err)
	}
	defer a.Release()
	if back.Append(a, 1, 2); !slices.Equal(Values[complex128](&back), want[1:]) {
		t.Errorf("got %v, want %v", back.Any(), want[1:])
	}
}

func TestNextBitAgreesWithALoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		set, n := rng.IntN(2) == 0, 1+rng.IntN(300)
		bitmap := make([]byte, (n+7)/8)
		for i := range n {
			bitutil.SetBitTo(bitmap, i, set == (rng.IntN(80) == 0))
		}
		at := rng.IntN(n)
		end, want := at+rng.IntN(n-at+1), at
		for want < end && bitutil.BitIsSet(bitmap, want) != set {
			want++
		}
		if got := NextBit(bitmap, at, end, set); got != want {
			t.Fatalf("NextBit(%x, %d, %d, %t) is %d, want %d", bitmap, at, end, set, got, want)
		}
	}
}
