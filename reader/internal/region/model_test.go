package region

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/coords"
)

// A model is a random grid and region, kept also as plain lists.
type model struct {
	rng  *rand.Rand
	grid *Grid
	// chunkOf and shardOf have the index at each position of each dimension.
	chunkOf, shardOf [][]int64
	region           *Region
	has              func(cell []int64) bool
}

func eachModel(t *testing.T, check func(*model) error) {
	t.Helper()
	for seed := range uint64(200) {
		m := &model{rng: rand.New(rand.NewPCG(seed, 0))}
		var shards, chunks Tiling
		for range m.rng.IntN(4) {
			s, c := m.addDimension()
			shards, chunks = append(shards, s), append(chunks, c)
		}
		m.grid = GridOf(shards, chunks)
		m.region, m.has = m.newRegion(3)
		if err := check(m); err != nil {
			t.Fatalf("seed %d, shape %v, shards %v, chunks %v: %v", seed, m.grid.Shape, shards, chunks, err)
		}
	}
}

// addDimension makes the chunks regular or not, and so the shards.
func (m *model) addDimension() (shards, chunks Edges) {
	length, size, perShard := 1+m.rng.Int64N(12), 1+m.rng.Int64N(4), 1+m.rng.Int64N(3)
	evenChunks := m.rng.IntN(2) == 0
	evenShards := evenChunks && m.rng.IntN(2) == 0
	var chunkStarts, shardStarts, chunkOf, shardOf []int64
	for pos := range length {
		if pos == 0 || evenChunks && pos%size == 0 || !evenChunks && m.rng.IntN(3) == 0 {
			chunkStarts = append(chunkStarts, pos)
			if pos == 0 || evenShards && pos%(size*perShard) == 0 || !evenShards && m.rng.IntN(2) == 0 {
				shardStarts = append(shardStarts, pos)
			}
		}
		chunkOf, shardOf = append(chunkOf, int64(len(chunkStarts)-1)), append(shardOf, int64(len(shardStarts)-1))
	}
	m.chunkOf, m.shardOf = append(m.chunkOf, chunkOf), append(m.shardOf, shardOf)
	shards, chunks = Listed(length, shardStarts), Listed(length, chunkStarts)
	if evenChunks {
		chunks = Regular(length, size)
	}
	if evenShards {
		shards = Regular(length, size*perShard)
	}
	return shards, chunks
}

func (m *model) newRegion(depth int) (*Region, func([]int64) bool) {
	shape := m.grid.Shape
	if len(shape) == 0 {
		return All, func([]int64) bool { return true }
	}
	if depth == 0 || m.rng.IntN(4) == 0 {
		d := m.rng.IntN(len(shape))
		var ranges []coords.Range
		in := make([]bool, shape[d])
		for pos := range shape[d] {
			if in[pos] = m.rng.IntN(5) < 3; in[pos] {
				ranges = append(ranges, coords.Range{Start: pos, End: pos + 1})
			}
		}
		return Along(d, shape[d], coords.NewSet(ranges...)), func(cell []int64) bool { return in[cell[d]] }
	}
	a, inA := m.newRegion(depth - 1)
	b, inB := m.newRegion(depth - 1)
	if m.rng.IntN(2) == 0 {
		return And(a, b), func(cell []int64) bool { return inA(cell) && inB(cell) }
	}
	return Or(a, b), func(cell []int64) bool { return inA(cell) || inB(cell) }
}

func indexOf(tables [][]int64, cell []int64) []int64 {
	index := make([]int64, len(cell))
	for d, pos := range cell {
		index[d] = tables[d][pos]
	}
	return index
}

// cells returns every cell of the grid, by shard, then chunk, then cell.
func (m *model) cells() [][]int64 {
	cells := [][]int64{{}}
	for _, n := range m.grid.Shape {
		var longer [][]int64
		for _, cell := range cells {
			for pos := range n {
				longer = append(longer, append(slices.Clip(cell), pos))
			}
		}
		cells = longer
	}
	key := func(cell []int64) []int64 { return append(indexOf(m.shardOf, cell), indexOf(m.chunkOf, cell)...) }
	slices.SortStableFunc(cells, func(a, b []int64) int { return slices.Compare(key(a), key(b)) })
	return cells
}

// matching returns those of cells that are in the region.
func (m *model) matching() [][]int64 {
	return slices.DeleteFunc(m.cells(), func(cell []int64) bool { return !m.has(cell) })
}
