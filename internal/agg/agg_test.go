package agg

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
)

var null = math.NaN()

func total(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum
}

func covariance(x, y []float64) (sum float64) {
	n := float64(len(x))
	for i := range x {
		sum += (x[i] - total(x)/n) * (y[i] - total(y)/n)
	}
	return sum / (n - 1)
}

func quantileOf(x []float64, q float64) float64 {
	x = slices.Sorted(slices.Values(x))
	at := q * float64(len(x)-1)
	lo, hi := x[int(math.Floor(at))], x[int(math.Ceil(at))]
	return lo + (hi-lo)*(at-math.Floor(at))
}

func leastAt(x, y []float64, extreme float64) float64 {
	best := math.Inf(1)
	for i := range x {
		if y[i] == extreme {
			best = min(best, x[i])
		}
	}
	return best
}

// A definition says plainly what a call gives for the rows that have all its arguments, of which there is at least one.
type definition struct {
	call Call
	of   func(x, y []float64) float64
}

func call(name string, inputs ...int) Call { return Call{Name: name, Inputs: inputs} }

var definitions = []definition{
	{call("count", 0), func(x, _ []float64) float64 { return float64(len(x)) }},
	{Call{Name: "count", Inputs: []int{0}, Distinct: true}, func(x, _ []float64) float64 {
		return float64(len(slices.Compact(slices.Sorted(slices.Values(x)))))
	}},
	{call("sum", 0), func(x, _ []float64) float64 { return total(x) }},
	{call("avg", 0), func(x, _ []float64) float64 { return total(x) / float64(len(x)) }},
	{call("mean", 0, 1), func(x, w []float64) (sum float64) {
		for i := range x {
			sum += x[i] * w[i]
		}
		return sum / total(w)
	}},
	{call("min", 0), func(x, _ []float64) float64 { return slices.Min(x) }},
	{call("max", 0), func(x, _ []float64) float64 { return slices.Max(x) }},
	{call("arg_min", 0, 1), func(x, y []float64) float64 { return leastAt(x, y, slices.Min(y)) }},
	{call("arg_max", 0, 1), func(x, y []float64) float64 { return leastAt(x, y, slices.Max(y)) }},
	{call("var", 0), func(x, _ []float64) float64 { return covariance(x, x) }},
	{call("std", 0), func(x, _ []float64) float64 { return math.Sqrt(covariance(x, x)) }},
	{call("corr", 0, 1), func(y, x []float64) float64 { return covariance(y, x) / math.Sqrt(covariance(x, x)*covariance(y, y)) }},
	{call("regr_slope", 0, 1), func(y, x []float64) float64 { return covariance(y, x) / covariance(x, x) }},
	{call("median", 0), func(x, _ []float64) float64 { return quantileOf(x, 0.5) }},
	{Call{Name: "quantile", Inputs: []int{0}, Fraction: 0.93}, func(x, _ []float64) float64 { return quantileOf(x, 0.93) }},
}

func vectorOf[T kernel.Number](kind vec.Kind, values []float64) vec.Vector {
	v := vec.New(vec.Heap, kind, len(values))
	for i, x := range values {
		if vec.Values[T](&v)[i] = 77; math.IsNaN(x) {
			v.SetNull(i)
		} else {
			vec.Values[T](&v)[i] = T(x)
		}
	}
	return v
}

var makers = map[vec.Kind]func(vec.Kind, []float64) vec.Vector{
	vec.Uint8: vectorOf[uint8], vec.Int16: vectorOf[int16], vec.Int32: vectorOf[int32], vec.Uint64: vectorOf[uint64],
	vec.Float32: vectorOf[float32], vec.Float64: vectorOf[float64],
}

func floatsOf(v vec.Vector) []float64 {
	out := make([]float64, v.Len)
	v.Float64s(out)
	for i := range out {
		if v.IsNull(i) {
			out[i] = null
		}
	}
	return out
}

// A trial is some rows, tied to slots by segments of every step.
type trial struct {
	columns [2][]float64
	segs    []vec.Segment
}

const slots = 60

func newTrial(rng *rand.Rand) (tr trial) {
	nulls := []float64{0, 0.1, 0.9}[rng.IntN(3)]
	for range rng.IntN(30) {
		seg := vec.Segment{Row: len(tr.columns[0]), Len: 1 + rng.IntN(25), At: rng.IntN(9), Step: rng.IntN(3)}
		tr.segs = append(tr.segs, seg)
		for i := range 2 * seg.Len {
			x := float64(rng.IntN(12))
			if rng.Float64() < nulls {
				x = null
			}
			tr.columns[i%2] = append(tr.columns[i%2], x)
		}
	}
	return tr
}

func (tr trial) want(d definition) []float64 {
	var groups [slots][2][]float64
	rows{}.each(func(row, slot int) {
		x, y := tr.columns[0][row], tr.columns[d.call.Inputs[len(d.call.Inputs)-1]][row]
		if !math.IsNaN(x + y) {
			groups[slot] = [2][]float64{append(groups[slot][0], x), append(groups[slot][1], y)}
		}
	}, tr.segs...)
	want := slices.Repeat([]float64{null}, slots)
	for slot, g := range groups {
		if len(g[0]) > 0 {
			want[slot] = d.of(g[0], g[1])
		} else if d.call.Name == "count" {
			want[slot] = 0
		}
	}
	return want
}

func near(a, b float64) bool { return math.IsNaN(a) == math.IsNaN(b) && !(math.Abs(a-b) > 1e-9) }

func result(t *testing.T, st *States, call int) vec.Vector {
	t.Helper()
	v, err := st.Result(vec.Heap, call)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestEveryWayOfComputingAgreesWithTheDefinition(t *testing.T) {
	for _, name := range Names() {
		if !slices.ContainsFunc(definitions, func(d definition) bool { return d.call.Name == name }) {
			t.Errorf("%s has no definition", name)
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	all := []vec.Segment{{Len: slots, Step: 1}}
	for round := range 240 {
		tr, kind := newTrial(rng), []vec.Kind{vec.Uint8, vec.Int16, vec.Int32, vec.Uint64, vec.Float32, vec.Float64}[round%6]
		inputs := []vec.Vector{makers[kind](kind, tr.columns[0]), vectorOf[float32](vec.Float32, tr.columns[1])}
		for _, d := range definitions {
			spec, err := NewSpec([]vec.Kind{kind, vec.Float32}, []Call{d.call}, round%5 < 2)
			if err != nil {
				t.Fatal(err)
			}
			whole, merged := spec.NewStates(slots), spec.NewStates(slots)
			whole.CountRows(tr.segs)
			whole.Add(inputs, tr.segs)
			for segs := range slices.Chunk(tr.segs, 4) {
				part := spec.NewStates(slots)
				part.CountRows(segs)
				part.Add(inputs, segs)
				merged.Merge(part, all)
			}
			ways := []vec.Vector{result(t, whole, 0), result(t, merged, 0)}
			if spec.IsHolistic(0) {
				ways = []vec.Vector{listed(spec, &inputs[0], tr, true), listed(spec, &inputs[0], tr, false), walked(spec, tr, kind)}
			}
			for way, v := range ways {
				if got, want := floatsOf(v), tr.want(d); !slices.EqualFunc(got, want, near) {
					t.Fatalf("round %d, %+v, way %d:\n got %v\nwant %v", round, d.call, way, got, want)
				}
			}
		}
	}
}

func listed(spec *Spec, input *vec.Vector, tr trial, across bool) vec.Vector {
	lists, out := spec.NewLists(0), []vec.Vector{vec.New(vec.Heap, spec.Kind(0), slots)}
	lists.Reset(slots, max(input.Len, 1), across)
	lists.Add(input, tr.segs)
	lists.Results(out, []vec.Segment{{Len: 7, Step: 1}, {Row: 7, Len: slots - 7, At: 7, Step: 1}})
	return out[0]
}

func walked(spec *Spec, tr trial, kind vec.Kind) vec.Vector {
	var counts [slots][12]int64
	var sizes [slots]int64
	rows{}.each(func(row, slot int) {
		if x := tr.columns[0][row]; !math.IsNaN(x) {
			counts[slot][int(x)]++
			sizes[slot]++
		}
	}, tr.segs...)
	values := makers[kind](kind, []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
	out, w := vec.New(vec.Heap, spec.Kind(0), slots), spec.NewWalker(0)
	for slot, n := range sizes {
		if n == 0 {
			spec.SetEmpty(0, &out, slot)
			continue
		}
		w.Start(n)
		for row, times := range counts[slot] {
			if times > 0 {
				w.Add(&values, row, times)
			}
		}
		w.Finish(&out, slot)
	}
	return out
}

func TestARepeatedRowIsThatManyRows(t *testing.T) {
	for _, x := range []float64{3, null} {
		tr := trial{[2][]float64{slices.Repeat([]float64{x}, 9), slices.Repeat([]float64{2}, 9)}, []vec.Segment{{Len: 9, At: 1}}}
		for _, d := range definitions {
			for kind, vector := range makers {
				spec, _ := NewSpec([]vec.Kind{kind, kind}, []Call{d.call}, true)
				st := spec.NewStates(slots)
				st.CountRows(tr.segs)
				st.AddRepeated([]vec.Vector{vector(kind, []float64{x}), vector(kind, []float64{2})}, 1, 9)
				if got := floatsOf(result(t, st, 0)); !spec.IsHolistic(0) && !slices.EqualFunc(got, tr.want(d), near) {
					t.Errorf("%+v of %v is %v", d.call, x, got[1])
				}
			}
		}
	}
}

func TestSelectionFindsEveryRank(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		values, spread := make(numbers[int32], 1+rng.IntN(200)), []int32{1, 2, 5, 1000}[rng.IntN(4)]
		for i := range values {
			values[i] = rng.Int32N(spread)
		}
		sorted, k := slices.Sorted(slices.Values(values)), rng.IntN(len(values))
		if at, next := values.neighbours(k); at != float64(sorted[k]) || next != float64(sorted[min(k+1, len(sorted)-1)]) {
			t.Fatalf("rank %d of %v is %v, and then %v", k, sorted, at, next)
		}
	}
}

func TestOnlyASumThatDoesNotFitOverflows(t *testing.T) {
	spec, _ := NewSpec([]vec.Kind{vec.Int64}, []Call{call("sum", 0)}, true)
	v, st := vec.New(vec.Heap, vec.Int64, 3), spec.NewStates(1)
	copy(vec.Values[int64](&v), []int64{math.MaxInt64, math.MaxInt64, -math.MaxInt64})
	st.CountRows([]vec.Segment{{Len: 2}})
	st.Add([]vec.Vector{v}, []vec.Segment{{Len: 2}})
	if _, err := st.Result(vec.Heap, 0); !errors.Is(err, ErrOverflow) {
		t.Error(err)
	}
	st.Add([]vec.Vector{v}, []vec.Segment{{Row: 2, Len: 1}})
	if sum := result(t, st, 0); vec.Values[int64](&sum)[0] != math.MaxInt64 {
		t.Error(vec.Values[int64](&sum))
	}
}

func TestANarrowSumOfTooManyRowsIsAnError(t *testing.T) {
	for _, name := range []string{"sum", "mean"} {
		spec, _ := NewSpec([]vec.Kind{vec.Uint16}, []Call{call(name, 0)}, true)
		st := spec.NewStates(1)
		st.Rows()[0] = 1 << 48
		st.AddRepeated([]vec.Vector{vectorOf[uint16](vec.Uint16, []float64{60000})}, 0, 1<<48)
		if _, err := st.Result(vec.Heap, 0); !errors.Is(err, ErrOverflow) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func textGroups(t testing.TB) *Groups {
	spec, err := NewSpec([]vec.Kind{vec.Text}, []Call{call("min", 0), call("max", 0)}, true)
	if err != nil {
		t.Fatal(err)
	}
	g, keys, key := spec.NewGroups([]vec.Kind{vec.Float32}), make([]vec.Keys, 1), vectorOf[float32](vec.Float32, []float64{2, null, 2, 1})
	keys[0].Set(&key)
	segs := g.Assign(nil, keys, 4)
	g.States.CountRows(segs)
	g.States.Add([]vec.Vector{{Kind: vec.Text, Len: 4, Text: []string{"b", "n", "a", ""}}}, segs)
	return g
}

func TestGroupsSurviveMarshalling(t *testing.T) {
	data, err := textGroups(t).MarshalBinary()
	var g Groups
	if err != nil || g.UnmarshalBinary(data) != nil {
		t.Fatal(err)
	}
	g.Merge(textGroups(t))
	least, greatest := result(t, g.States, 0).Text, result(t, g.States, 1).Text
	if !slices.Equal(g.Order(), []int{2, 0, 1}) || !slices.Equal(g.States.Rows(), []int64{4, 2, 2}) ||
		!slices.Equal(least, []string{"a", "n", ""}) || !slices.Equal(greatest, []string{"b", "n", ""}) {
		t.Error(g.Order(), g.States.Rows(), least, greatest)
	}
}

func FuzzUnmarshalGroups(f *testing.F) {
	data, _ := textGroups(f).MarshalBinary()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var g Groups
		if g.UnmarshalBinary(data) != nil {
			return
		}
		again, err := g.MarshalBinary()
		if err != nil || new(Groups).UnmarshalBinary(again) != nil {
			t.Error("what was accepted does not survive another round", err)
		}
	})
}
