package dense

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader/internal/enginetest"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

var dims = []string{"t", "y", "x"}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// noisy returns values of many magnitudes, so that any other order of adding them gives other bits.
func noisy(rng *rand.Rand) []zarrtest.Array {
	shape := []int64{1 + rng.Int64N(14), 1 + rng.Int64N(9), 1 + rng.Int64N(90)}
	values, nulls := make([]float64, shape[0]*shape[1]*shape[2]), oneOf(rng, 0, 0.2)
	for i := range values {
		if values[i] = rng.NormFloat64() * math.Exp(9*rng.Float64()); rng.Float64() < nulls {
			values[i] = math.NaN()
		} else if i < len(values)/3 && nulls == 0 {
			values[i] = 0.1 // whole chunks of it are absent
		}
	}
	v := zarrtest.Array{Name: "v", Dims: dims, Shape: shape, Values: values, Fill: 0.1, OmitFill: true}
	y := make([]int32, shape[1])
	for i := range y {
		y[i] = int32(-i)
	}
	if rng.IntN(3) == 0 {
		rng.Shuffle(len(y), func(i, j int) { y[i], y[j] = y[j], y[i] })
	}
	for _, n := range shape {
		v.Chunks = append(v.Chunks, oneOf(rng, 1, n, 1+rng.Int64N(n)))
	}
	return []zarrtest.Array{v, {Name: "y", Dims: []string{"y"}, Values: y}}
}

func spaceOf(t *testing.T, p *plan.Plan) *Space {
	t.Helper()
	space, err := NewSpace(p, func() error { return nil })
	if err != nil || space == nil {
		t.Fatal(space, err)
	}
	return space
}

func byKeys(columns [][]vec.Key, keys int) (rows [][]vec.Key) {
	for row := 0; columns != nil && row < len(columns[0]); row++ {
		rows = append(rows, nil)
		for _, column := range columns {
			rows[row] = append(rows[row], column[row])
		}
	}
	slices.SortFunc(rows, func(a, b []vec.Key) int {
		return slices.CompareFunc(a[:keys], b[:keys], func(a, b vec.Key) int { return a.Compare(b, false) })
	})
	return rows
}

func TestNoTilingChangesABit(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 1))
		d := enginetest.Open(t, noisy(rng)...)
		keys := []string{"t", "t % 3", "bin(t, 4)", "y", "abs(y + 2)", "x", "x % 7", "bin(x, 40)", "x % 5 < 2", "-x"}
		rng.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		keys = keys[:rng.IntN(4)]
		selected := strings.Join(append(keys, "sum(v), var(v), mean(v, 1 + x), count(*), arg_max(t, v)", oneOf(rng, "median(v)", "max(v)")), ", ")
		where := oneOf(rng, "", "", "v > 0", "x % 11 != 3", "t < 3 OR x > 20")
		p := d.Plan(enginetest.Query(t, selected, where))
		space := spaceOf(t, p)
		whole, _ := space.Tile(space.Spec(), 1<<30, true)
		d.Env.Options.Workers = 1
		want := byKeys(enginetest.Drain(t, New(d.Start(p, nil), space, space.Spec(), whole, true)), len(keys))
		for range 3 {
			cut := whole
			cut.cutters, cut.room = nil, oneOf[int64](rng, 0, 1<<30)
			for i := range space.dims {
				cut.cutters = append(cut.cutters, space.cutter(i, 1+rng.IntN(20), 1+rng.IntN(30)))
			}
			d.Env.Options.Workers = 1 + rng.IntN(5)
			if got := byKeys(enginetest.Drain(t, New(d.Start(p, nil), space, space.Spec(), cut, true)), len(keys)); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d: %s where %q has other bits in tiles", seed, selected, where)
			}
		}
	}
}

func TestTheOrderOfWorkFollowsTheChunks(t *testing.T) {
	maps, series := []int64{1, 700, 1400}, []int64{2400, 20, 20}
	for _, c := range []struct {
		chunks          []int64
		selected        string
		passes          float64
		inOrder, listed bool
	}{
		{maps, "bin(t, 24), y, x, max(v)", 1, true, true},
		{maps, "t % 24, y, x, mean(v)", 1, true, true},
		{maps, "y, x, mean(v)", 1, true, true},
		{series, "y, x, median(v)", 1, false, true},
		{series, "y, x, std(v)", 1, true, true},
		{series, "bin(t, 24), y, x, max(v)", 1, false, true},
		{maps, "y, x, median(v)", 0, true, false},
		{series, "median(v)", 0, true, false},
	} {
		d := enginetest.Open(t, zarrtest.Array{Name: "v", Dims: dims, Shape: []int64{2400, 700, 1400}, Chunks: c.chunks, Type: "float32"})
		space := spaceOf(t, d.Plan(enginetest.Query(t, c.selected, "")))
		if tiling, ok := space.Tile(space.Spec(), 64<<20, true); ok != c.listed || ok && (tiling.Passes != c.passes || tiling.InOrder != c.inOrder) {
			t.Errorf("%s in chunks of %v: %v passes, in order %t, listed %t", c.selected, c.chunks, tiling.Passes, tiling.InOrder, ok)
		}
	}
}

func TestFinishedGroupsLeaveEarly(t *testing.T) {
	d := enginetest.Open(t, zarrtest.Array{Name: "v", Dims: dims, Shape: []int64{2400, 400, 400}, Chunks: []int64{1, 400, 400}, Type: "int8"})
	p := d.Plan(enginetest.Query(t, "bin(t, 2), y, x, max(v)", ""))
	space := spaceOf(t, p)
	tiling, _ := space.Tile(space.Spec(), 400<<20, true)
	s := d.Start(p, nil)
	groups := New(s, space, space.Spec(), tiling, true)
	defer groups.Close()
	b, err := groups.Next()
	defer b.Release()
	if read := d.Store.Count(faultstore.Prefix("v/c")); err != nil || read > 100 {
		t.Errorf("the first groups come after %d of 2400 chunks, %v", read, err)
	}
}
