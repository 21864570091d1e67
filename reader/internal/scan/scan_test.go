package scan_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/enginetest"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

func open(t *testing.T) *enginetest.Dataset {
	return enginetest.Open(t, enginetest.Ramp("a", []string{"y", "x"}, []int64{6, 10}, []int64{1, 4}),
		enginetest.Ramp("b", []string{"x", "y"}, []int64{10, 6}, []int64{5, 5}))
}

// lastColumn keeps the values of a plan's last column.
type lastColumn struct{ values []float64 }

func (c *lastColumn) Consume(w scan.Window) (bool, error) {
	columns := w.Task().Scan.Plan.Columns
	v, err := w.Values(columns[len(columns)-1])
	defer v.Release()
	floats := make([]float64, v.Len)
	v.Float64s(floats)
	for i := range floats {
		if v.IsNull(i) {
			floats[i] = -1
		}
	}
	c.values = append(c.values, floats...)
	return true, err
}

func read(t *testing.T, s *scan.Scan) (all []float64) {
	t.Helper()
	enginetest.Check(t, scan.Run(scan.NewDispatcher(s, scan.Sizing{}), func(task *scan.Task) ([]float64, error) {
		var sink lastColumn
		err := errors.Join(task.Prune(), task.Feed(&sink, 3, s.Plan.Columns))
		return sink.values, err
	}, func(values []float64) error { all = append(all, values...); return nil }))
	return all
}

func TestWindowsHaveTheirColumnsInTheOrderOfTheScan(t *testing.T) {
	d := open(t)
	for _, c := range []struct {
		selected, where string
		want            []float64
	}{
		{"a, b", "y = 1 AND x > 5", []float64{37, 43, 49, 55}},
		{"a, a + b * 100", "a IN (0, 21) OR x + y = 14", []float64{0, 821, 5959}},
		{"a, shift(a, x, 2)", "y = 5 AND x < 6", []float64{-1, -1, 50, 51, 52, 53}},
		{"a, shift(b, y, -1) + shift(x, x, 1)", "y > 3 AND x IN (0, 4, 5)", []float64{-1, 32, 39, -1, -1, -1}},
	} {
		if got := read(t, d.Start(d.Plan(enginetest.Query(t, c.selected, c.where)), nil)); !slices.Equal(got, c.want) {
			t.Errorf("%s where %s: %v, want %v", c.selected, c.where, got, c.want)
		}
	}
}

func TestAShiftReadsEachChunkOnce(t *testing.T) {
	d := open(t)
	read(t, d.Start(d.Plan(enginetest.Query(t, "a - shift(a, y, 1) + shift(a, x, -1)", "")), nil))
	if n := d.Store.Count(faultstore.Prefix("a/c")); n != 18 {
		t.Errorf("%d requests for 18 chunks", n)
	}
}

// byRow is an index that lets the first row of chunks pass, leaves the second open, and rules out the rest.
type byRow struct{}

func (byRow) Pruner(*plan.Term) (scan.Pruner, bool)   { return byRow{}, false }
func (byRow) Column(*catalog.Column) scan.ColumnIndex { return nil }
func (byRow) Counter() scan.Counter                   { return nil }

func (byRow) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
	for i, part := range t.ByPiece(sel) {
		for _, r := range part {
			if y := t.Pieces[i].Lo[0]; y < 2 {
				[]*runs.Builder{pass, open}[y].Add(r.Start, r.Len)
			}
		}
	}
	return nil
}

func TestOnlyWhatAPrunerLeavesOpenIsRead(t *testing.T) {
	d := open(t)
	s := d.Start(d.Plan(enginetest.Query(t, "x + 100 * y", "x < 3 AND a > 10")), func(*scan.Scan) scan.Indexes { return byRow{} })
	if got, n := read(t, s), d.Store.Count(faultstore.Prefix("a/c")); !slices.Equal(got, []float64{0, 1, 2, 101, 102}) || n != 1 || s.Skipped() != 16 {
		t.Errorf("%v from %d chunks, with %d skipped", got, n, s.Skipped())
	}
}

func TestJobsEndInOrderAndWithinTheBudget(t *testing.T) {
	d := open(t)
	d.Env.Options.Memory, d.Env.Options.Workers = 1000, 8
	s := d.Start(d.Plan(enginetest.Query(t, "a", "")), nil)
	var held atomic.Int64
	issued, used := 0, 0
	jobs := scan.NewExecutor(s, func() *scan.Job[int] {
		if issued++; issued > 200 {
			return nil
		}
		n := issued
		return &scan.Job[int]{Cost: 300, Run: func() (int, error) {
			if held.Add(1) > 3 {
				return 0, errors.New("four jobs of 300 bytes at once")
			}
			return n, nil
		}}
	})
	enginetest.Check(t, jobs.Each(func(n int) error {
		if held.Add(-1); n != used+1 {
			t.Errorf("job %d after %d", n, used)
		}
		used = n
		return nil
	}))
	if used != 200 || s.Budget.Free() != 1000 {
		t.Errorf("%d jobs, and %d bytes free", used, s.Budget.Free())
	}
}

func TestAJobThatIsNeverRunIsDropped(t *testing.T) {
	d := open(t)
	var issued, ended atomic.Int64
	failure := errors.New("failure")
	jobs := scan.NewExecutor(d.Start(d.Plan(enginetest.Query(t, "a", "")), nil), func() *scan.Job[vec.Key] {
		issued.Add(1)
		return &scan.Job[vec.Key]{Cost: 200 << 20, Drop: func() { ended.Add(1) }, Run: func() (vec.Key, error) { ended.Add(1); return vec.Key{}, failure }}
	})
	if err := jobs.Each(nil); !errors.Is(err, failure) || ended.Load() != issued.Load() {
		t.Errorf("%v; %d of %d jobs have ended", err, ended.Load(), issued.Load())
	}
}
