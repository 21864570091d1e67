package region

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/coords"
)

// walked returns the cells that w visits, by way of their offsets in their chunks.
func (m *model) walked(t *testing.T, w *Walker) (cells [][]int64) {
	g := m.grid
	for w.Next(t.Context()) {
		for _, run := range g.Runs(nil, w.Region, w.Lo, w.Hi, 100) {
			for offset := run.Start - 100; offset < run.Start-100+run.Len; offset++ {
				cell := make([]int64, len(g.Shape))
				for d, chunk := range indexOf(m.chunkOf, w.Lo) {
					cell[d] = int64(slices.Index(m.chunkOf[d], chunk)) + int64(offset/g.Stride[d])%g.Chunk[d]
				}
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

func sameCells(got, want [][]int64) error {
	if !slices.EqualFunc(got, want, slices.Equal) {
		return fmt.Errorf("the cells are %v, want %v", got, want)
	}
	return nil
}

func TestAWalkVisitsTheCellsInTheOrderOfAScan(t *testing.T) {
	eachModel(t, func(m *model) error {
		return sameCells(m.walked(t, m.grid.Walk(m.region, m.grid.Chunk)), m.matching())
	})
}

func TestPiecesCoverTheirChunks(t *testing.T) {
	eachModel(t, func(m *model) error {
		piece := slices.Clone(m.grid.Chunk)
		for d := range piece {
			piece[d] = 1 + m.rng.Int64N(piece[d])
		}
		got, want := m.walked(t, m.grid.Walk(m.region, piece)), m.matching()
		slices.SortFunc(got, slices.Compare)
		slices.SortFunc(want, slices.Compare)
		return sameCells(got, want)
	})
}

func TestSlicesOfTheChunksMakeUpAWalk(t *testing.T) {
	eachModel(t, func(m *model) error {
		chunks := NewChunks(m.grid, m.region)
		var got [][]int64
		for from := int64(0); from < chunks.Len(); {
			to := min(from+1+m.rng.Int64N(3), chunks.Len())
			cells, seen := m.walked(t, chunks.Walk(All, from, to, m.grid.Chunk)), map[string]bool{}
			for _, cell := range cells {
				seen[fmt.Sprint(indexOf(m.chunkOf, cell))] = true
			}
			if int64(len(seen)) > to-from {
				return fmt.Errorf("chunks %d to %d are %v", from, to, seen)
			}
			got, from = append(got, cells...), to
		}
		return sameCells(got, m.matching())
	})
}

func TestAGridNumbersAndMeasuresItsChunks(t *testing.T) {
	eachModel(t, func(m *model) error {
		g := m.grid
		var ordinal int64
		for cells := m.cells(); len(cells) > 0; ordinal++ {
			index, n := indexOf(m.chunkOf, cells[0]), 1
			for n < len(cells) && slices.Equal(indexOf(m.chunkOf, cells[n]), index) {
				n++
			}
			lo, hi := make([]int64, len(index)), make([]int64, len(index))
			g.Bounds(index, lo, hi)
			for d := range hi {
				hi[d]--
			}
			got := fmt.Sprint(g.Ordinal(index), g.CellsOf(index), lo, hi, g.ShardNumber(index))
			if want := fmt.Sprint(ordinal, n, cells[0], cells[n-1], g.Shards.Number(indexOf(m.shardOf, cells[0]))); got != want {
				return fmt.Errorf("chunk %v has %s, want %s", index, got, want)
			}
			cells = cells[n:]
		}
		if ordinal != g.Chunks.Len() {
			return fmt.Errorf("there are %d chunks, want %d", g.Chunks.Len(), ordinal)
		}
		return nil
	})
}

func TestBoxesHoldEachCellOnceAndTheHullHoldsThem(t *testing.T) {
	eachModel(t, func(m *model) error {
		boxes, ok := m.region.Boxes(m.grid.Shape)
		if !ok {
			return fmt.Errorf("it gave up after %d boxes", len(boxes))
		}
		hull, tight := m.region.Hull(m.grid.Shape), Hull(boxes, len(m.grid.Shape))
		for _, cell := range m.cells() {
			end := slices.Clone(cell)
			for d := range end {
				end[d]++
			}
			var n int64
			for _, box := range boxes {
				n += box.Count(cell, end)
			}
			if n > 1 || (n == 1) != m.has(cell) || n > min(hull.Count(cell, end), tight.Count(cell, end)) {
				return fmt.Errorf("cell %v is in %d of the boxes %v, with the hulls %v and %v", cell, n, boxes, hull, tight)
			}
		}
		return nil
	})
}

func TestEdgesAreEqualIfTheyCutAndPadAlike(t *testing.T) {
	listed := Listed(8, []int64{0, 3, 6})
	for _, c := range []struct {
		other Edges
		want  bool
	}{
		{Regular(8, 3), true}, {Listed(8, []int64{0, 3, 6}), true},
		{Listed(8, []int64{0, 3, 5}), false}, {Regular(9, 3), false}, {Regular(8, 4), false},
	} {
		if listed.Equal(c.other) != c.want || c.other.Equal(listed) != c.want {
			t.Errorf("%v equals %v: want %t", listed, c.other, c.want)
		}
	}
}

func TestAGridWithoutCellsHasNoChunks(t *testing.T) {
	g := GridOf(nil, Tiling{Regular(5, 2), Listed(0, nil)})
	if n := NewChunks(g, All).Len(); n != 0 || g.Walk(All, g.Chunk).Next(t.Context()) {
		t.Errorf("it has %d chunks, or a walk visits one", n)
	}
}

func TestChunksAreCountedAndFoundWithoutAWalk(t *testing.T) {
	const long = 1 << 40
	g := GridOf(nil, Tiling{Regular(long, 1), Listed(10, []int64{0, 1, 7})})
	chunks := NewChunks(g, Along(1, 10, coords.NewSet(coords.Range{Start: 2, End: 8})))
	w := chunks.Walk(All, 2*long-1, 2*long, g.Chunk)
	if chunks.Len() != 2*long || !w.Next(t.Context()) || !slices.Equal(w.Lo, []int64{long - 1, 7}) {
		t.Errorf("the last of %d chunks starts at %v", chunks.Len(), w.Lo)
	}
	if Mul(long, long, 2) != Overflow || Mul(long, long, 0) != 0 || Add(math.MaxInt64-1, 2) != Overflow {
		t.Error("counts do not stop at Overflow")
	}
}
