package op_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/enginetest"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// open has 128,000 cells of noise with gaps, in chunks that each hold a part of every map.
func open(t *testing.T) *enginetest.Dataset {
	rng := rand.New(rand.NewPCG(1, 2))
	shape := []int64{8, 80, 200}
	values, ids := make([]float64, 128_000), make([]int32, 128_000)
	for i := range values {
		if values[i], ids[i] = rng.NormFloat64()*math.Exp(9*rng.Float64()), rng.Int32N(40_000); rng.IntN(9) == 0 {
			values[i] = math.NaN()
		}
	}
	dims := []string{"t", "y", "x"}
	return enginetest.Open(t, zarrtest.Array{Name: "v", Dims: dims, Shape: shape, Chunks: []int64{8, 40, 50}, Values: values},
		zarrtest.Array{Name: "id", Dims: dims, Shape: shape, Chunks: []int64{8, 40, 50}, Values: ids})
}

func run(t *testing.T, d *enginetest.Dataset, q plan.Query, memory budget.Limit, workers int) [][]vec.Key {
	t.Helper()
	d.Env.Options.Memory, d.Env.Options.Workers = memory, workers
	return enginetest.Drain(t, op.New(d.Start(d.Plan(q), nil)))
}

func TestNeitherBudgetNorWorkersChangeAResult(t *testing.T) {
	d := open(t)
	for _, c := range [][2]string{
		{"id, sum(v), var(v), count(*)", ""},                   // hashed, and spilled
		{"id % 3, median(v), count(DISTINCT id), mean(v)", ""}, // hashed, with every value
		{"t, y, x, sum(v)", ""},                                // tiles out of order
		{"t % 2, y, bin(t, 4), x, mean(v)", ""},                // keys of one dimension on both sides of another's
		{"quantile(v, 0.3), sum(v), count(DISTINCT id)", ""},   // one group whose values do not fit
		{"y, x, median(v) AS m, std(v)", "m desc, y % 2"},      // groups that are sorted again
		{"id, v", "id % 100 desc, v"},                          // a whole sort
	} {
		q := enginetest.Query(t, c[0], "")
		q.OrderBy = c[1]
		if want := run(t, d, q, budget.Default, 1); len(want) == 0 || !reflect.DeepEqual(run(t, d, q, 1<<18, 3), want) {
			t.Errorf("%s differs in a small budget", c[0])
		}
	}
	if left, err := os.ReadDir(d.Env.Options.TempDir); err != nil || len(left) > 0 {
		t.Errorf("%v is left, %v", left, err)
	}
}

func TestTopRowsAreTheFirstOfTheWholeOrder(t *testing.T) {
	d := open(t)
	for _, order := range []string{"v", "v desc", "t desc, id % 3, v", "id % 2", "y, x desc", "-abs(v) desc, t"} {
		q := enginetest.Query(t, "t, y, x, id, v", "y < 45")
		q.OrderBy = order
		want := run(t, d, q, budget.Default, 2)
		q.Limit = 700
		for i, column := range run(t, d, q, budget.Default, 2) {
			if !reflect.DeepEqual(column, want[i][:700]) {
				t.Errorf("by %s, column %d differs", order, i)
			}
		}
	}
}

func TestASpillThatFailsNamesItsFolder(t *testing.T) {
	d := open(t)
	d.Env.Options.Memory, d.Env.Options.TempDir = 1<<18, filepath.Join(t.TempDir(), "gone")
	s := d.Start(d.Plan(enginetest.Query(t, "v, count(*)", "")), nil)
	if err := op.Each(op.New(s), func(*vec.Batch) error { return nil }); err == nil || !strings.Contains(err.Error(), "gone") {
		t.Error(err)
	}
}
