package scan

import (
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/zarr"
)

// A Pruner decides cells without reading their rows. Axes, masks and indexes are pruners.
type Pruner interface {
	// Prune adds each cell of sel to pass if it is known to pass, to neither if it is known to fail, and else to open. They may be one builder.
	Prune(t *Task, sel Selection, pass, open *runs.Builder) error
}

// Indexes is what the indexes of a dataset offer to one scan.
type Indexes interface {
	// Pruner returns what narrows a term, or nil. If retest is set, cells that it lets pass are tested all the same where they are read.
	Pruner(t *plan.Term) (p Pruner, retest bool)
	// Column returns the index of an array, or nil.
	Column(col *catalog.Column) ColumnIndex
	// Counter returns what counts the groups of the scan, or nil.
	Counter() Counter
}

type noIndexes struct{}

func (noIndexes) Pruner(*plan.Term) (Pruner, bool)   { return nil, false }
func (noIndexes) Column(*catalog.Column) ColumnIndex { return nil }
func (noIndexes) Counter() Counter                   { return nil }

// A Summary is what an index knows of some cells, such as those of a chunk. The extremes are null if all cells are.
type Summary struct {
	Nulls           int64
	Least, Greatest vec.Key
}

// NoCells returns the summary of no cells.
func NoCells() Summary { return Summary{Least: vec.Key{Null: true}, Greatest: vec.Key{Null: true}} }

// Add widens s by other cells.
func (s *Summary) Add(other Summary) {
	s.Nulls += other.Nulls
	s.Least, s.Greatest = vec.Widen(s.Least, s.Greatest, other.Least, other.Greatest)
}

// A Tile is a run of a chunk's cells, with the number and the summary of those that lie within the array.
type Tile struct {
	Cells   runs.Run
	Rows    int64
	Summary Summary
}

// A ColumnIndex knows the chunks of one array, by their positions in its grid of chunks.
type ColumnIndex interface {
	// Summary returns that of a chunk as it was indexed, if it was. It may have changed since.
	Summary(chunk []int64) (Summary, bool)
	// Tiles is Summary for runs that make up a chunk, in order. It returns nil if the index has none.
	Tiles(chunk []int64) []Tile
	// Current reports for each chunk whether it is as it was indexed.
	Current(t *Task, chunks [][]int64) ([]bool, error)
	// Agrees reports whether a cached chunk is the version that the index describes, and that the scan has seen.
	Agrees(chunk []int64, cached zarr.Info) bool
	// Notice is told the version of each chunk that is read.
	Notice(chunk []int64, read zarr.Info)
}

// An axisPruner decides a part of the filter that the axes have resolved.
type axisPruner struct{ region *region.Region }

func (a axisPruner) Prune(t *Task, sel Selection, pass, _ *runs.Builder) error {
	mark := len(t.arena)
	for i := range t.ByPiece(sel) {
		t.arena = t.Layout.Grid.Runs(t.arena, a.region, t.Pieces[i].Lo, t.Pieces[i].Hi, i*t.Span)
	}
	for _, r := range t.push(runs.Intersect(t.arena, sel, t.arena[mark:])) {
		pass.Add(r.Start, r.Len)
	}
	t.arena = t.arena[:mark]
	return nil
}

// A maskPruner decides a term on a smaller grid, which is evaluated once for all the pieces that share a part of it.
type maskPruner struct{ test *predicate }

func (m *maskPruner) Prune(t *Task, sel Selection, pass, _ *runs.Builder) error {
	small := m.test.term.Layout
	last := t.Layout.Fastest(small.On...)
	for i, part := range t.ByPiece(sel) {
		p := &t.Pieces[i]
		found, err := t.project(small, p, m.evaluate)
		if err != nil {
			return err
		}
		if len(found.mask) == 0 {
			continue
		}
		t.stretches(part, last, func(s *Stretch) {
			at := 0
			for k, d := range small.On {
				at += int(s.Pos[d]-t.origin[d]) * small.Grid.Stride[k]
			}
			pass.Pick(s.Cell, s.Len, at, s.Step, found.mask)
		})
	}
	return nil
}

func (m *maskPruner) evaluate(small *Task) (projected, error) {
	var mask runs.Builder
	err := small.windows(plan.WindowRows, func(sel Selection) (bool, error) {
		passed, err := small.filter(m.test, sel, exactly)
		for _, r := range passed {
			mask.Add(r.Start, r.Len)
		}
		return true, err
	})
	return projected{mask: mask.All()}, err
}
