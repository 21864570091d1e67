package reader_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/zarrq/zarrq/internal/zarrtest"
)

// A model is a random store, kept also as plain numbers. NaN stands for null,
// and a string for the number that it spells.
type model struct {
	rng     *rand.Rand
	uneven  *rand.Rand // draws the rectilinear grids
	dims    []string
	shape   []int64
	columns []*modelColumn // the dimensions, then main, then the others
	main    *modelColumn
}

type modelColumn struct {
	array  zarrtest.Array // has no Values for a bare dimension
	on     []int
	values []float64
	isText bool
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// newModel makes a store of about so many cells.
func newModel(seed uint64, cells int) *model {
	m := &model{rng: rand.New(rand.NewPCG(seed, 1)), uneven: rand.New(rand.NewPCG(seed, 2))}
	rank := oneOf(m.rng, 1, 2, 2, 3, 3, 3, 4)
	side := math.Pow(float64(cells), 1/float64(rank))
	for d := range rank {
		m.dims = append(m.dims, string(rune('w'+d)))
		m.shape = append(m.shape, max(int64(side*(0.5+m.rng.Float64())), 1))
	}
	for d := range rank {
		m.addAxis(d)
	}
	every := m.rng.Perm(rank)
	slices.Sort(every)
	m.main = m.addArray("main", every, nil)
	m.addArray("twin", every, &m.main.array)
	m.addArray("turned", m.rng.Perm(rank), nil)
	m.addArray("small", m.rng.Perm(rank)[:m.rng.IntN(rank)], nil)
	m.addArray("line", m.rng.Perm(rank)[:1], nil)
	return m
}

func (m *model) addAxis(d int) {
	c := &modelColumn{array: zarrtest.Array{Name: m.dims[d], Dims: m.dims[d : d+1]}, on: []int{d}, values: ramp[float64](int(m.shape[d]))}
	m.columns = append(m.columns, c)
	form := oneOf(m.rng, "bare", "even", "falling", "ties", "unsorted", "nulls")
	if form == "bare" {
		return
	}
	for i := range c.values {
		switch form {
		case "even":
			c.values[i] = float64(2*i - 5)
		case "falling":
			c.values[i] = float64(30 - i - i/3)
		case "ties":
			c.values[i] = float64(i / 3)
		default:
			c.values[i] = float64(m.rng.IntN(len(c.values)))
		}
		if form == "nulls" && i%5 == 2 {
			c.values[i] = math.NaN()
		}
	}
	c.array.Shape, c.array.Chunks = m.shape[d:d+1], []int64{1 + m.shape[d]/3}
	m.cutUnevenly(&c.array)
	c.store(oneOf(m.rng, "float64", "masked"))
}

// cutUnevenly makes the grid of some arrays rectilinear.
func (m *model) cutUnevenly(a *zarrtest.Array) {
	if len(a.Shape) == 0 || m.uneven.IntN(5) > 1 {
		return
	}
	a.Lengths = make([][]int64, len(a.Shape))
	for d, left := range a.Shape {
		if m.uneven.IntN(4) == 0 {
			continue
		}
		unit, most := int64(1), a.Chunks[d]+1
		if a.Shards != nil {
			unit, most = a.Chunks[d], 3
		}
		for left > 0 {
			n := unit * (1 + m.uneven.Int64N(most))
			a.Lengths[d], left = append(a.Lengths[d], n), left-n
		}
	}
}

func (m *model) addArray(name string, on []int, like *zarrtest.Array) *modelColumn {
	rng := m.rng
	a := zarrtest.Array{Name: name, Dims: []string{}, Codec: oneOf(rng, "", "zstd", "blosc", "blosc"), BlockSize: oneOf(rng, 0, 256, 4096), OmitFill: true}
	n := 1
	for _, d := range on {
		a.Dims, a.Shape = append(a.Dims, m.dims[d]), append(a.Shape, m.shape[d])
		a.Chunks = append(a.Chunks, m.shape[d]/oneOf[int64](rng, 1, 1, 2, 3, 5)+rng.Int64N(2))
		if last := &a.Chunks[len(a.Chunks)-1]; *last == 0 || m.shape[d] < 20 && rng.IntN(8) == 0 {
			*last = 1
		}
		n *= int(m.shape[d])
	}
	if like != nil {
		a.Chunks = like.Chunks
	}
	if len(on) > 0 && rng.IntN(3) == 0 {
		for _, size := range a.Chunks {
			a.Shards = append(a.Shards, size*oneOf[int64](rng, 1, 2, 3))
		}
	}
	if m.cutUnevenly(&a); like != nil && like.Shards == nil && a.Shards == nil && m.uneven.IntN(4) > 0 {
		a.Lengths = like.Lengths
	}
	if len(on) > 1 && rng.IntN(4) == 0 {
		a.Transpose = rng.Perm(len(on))
	}
	c := &modelColumn{array: a, on: on, values: make([]float64, n)}
	// A trend lets bounds prune, and a blank stretch leaves chunks absent.
	noise, blank, blankValue := oneOf(rng, 1, 3, 20), rng.IntN(n), oneOf(rng, math.NaN(), 4)
	for i := range c.values {
		c.values[i] = float64(10*i/n + rng.IntN(noise))
		if rng.IntN(30) == 0 && noise > 1 {
			c.values[i] = math.NaN()
		}
		if i >= blank && i < blank+n/2 {
			c.values[i] = blankValue
		}
	}
	form := oneOf(rng, "float32", "float64", "masked", "packed", "text")
	if name == "main" && form == "text" {
		form = "float32"
	}
	c.store(form)
	if blankValue == 4 {
		c.array.Fill = map[string]any{"float32": 4, "float64": 4, "masked": 4, "packed": 6, "text": "04"}[form]
	}
	m.columns = append(m.columns, c)
	return c
}

// store sets the array's values to the column's, in one of the ways of storing them.
func (c *modelColumn) store(form string) {
	a := &c.array
	switch form {
	case "float64":
		a.Values, a.Fill = c.values, math.NaN()
	case "float32":
		a.Values, a.Fill = mapped(c.values, func(x float64) float32 { return float32(x) }), math.NaN()
	case "masked":
		a.Values = mapped(c.values, func(x float64) int32 { return int32(orElse(x, -1e9)) })
		a.Fill, a.Attrs = int32(-1e9), map[string]any{"_FillValue": int32(-1e9)}
	case "packed":
		a.Values = mapped(c.values, func(x float64) int16 { return int16(orElse((x-1)*2, -99)) })
		a.Fill, a.Attrs = -99, map[string]any{"_FillValue": -99, "scale_factor": 0.5, "add_offset": 1}
	case "text":
		c.values, c.isText = mapped(c.values, func(x float64) float64 { return orElse(x, 0) }), true
		a.Values, a.Fill = mapped(c.values, func(x float64) string { return fmt.Sprintf("%02.0f", x) }), "00"
	}
}

func orElse(x, null float64) float64 {
	if math.IsNaN(x) {
		return null
	}
	return x
}

func mapped[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, x := range list {
		out[i] = f(x)
	}
	return out
}

func (m *model) arrays() (arrays []zarrtest.Array) {
	for _, c := range m.columns {
		if c.array.Values != nil {
			arrays = append(arrays, c.array)
		}
	}
	return arrays
}

func (m *model) at(c *modelColumn, cell []int64) float64 {
	var i int64
	for _, d := range c.on {
		i = i*m.shape[d] + cell[d]
	}
	return c.values[i]
}

// cells returns every cell, by shard, then chunk, then cell.
func (m *model) cells() (cells [][]int64) {
	a := m.main.array
	blocks := [][]int64{a.Shards, a.Chunks, slices.Repeat([]int64{1}, len(m.shape))}
	if a.Shards == nil {
		blocks = blocks[1:]
	}
	lo, hi := make([]int64, len(m.shape)), slices.Clone(m.shape)
	var visit func(level int)
	visit = func(level int) {
		if level == len(blocks)*len(m.shape) {
			cells = append(cells, slices.Clone(lo))
			return
		}
		d := level % len(m.shape)
		first, end, size, object := lo[d], hi[d], blocks[level/len(m.shape)][d], int64(0)
		for lo[d] = first; lo[d] < end; lo[d] += size {
			if level < len(m.shape) {
				_, size = a.ObjectSpan(d, object)
				object++
			}
			hi[d] = min(lo[d]+size, end)
			visit(level + 1)
		}
		lo[d], hi[d] = first, end
	}
	visit(0)
	return cells
}

// A truth is one of SQL's three, in the order that makes AND the least.
type truth int

const (
	no truth = iota
	unknown
	yes
)

type modelFilter struct {
	text string
	eval func(cell []int64) truth
}

func (m *model) filter(columns []*modelColumn, depth int) modelFilter {
	pick := m.rng.IntN(8)
	if depth == 0 || pick < 2 {
		return m.term(columns)
	}
	a := m.filter(columns, depth-1)
	if pick == 2 {
		return modelFilter{"NOT (" + a.text + ")", func(cell []int64) truth { return yes - a.eval(cell) }}
	}
	b := m.filter(columns, depth-1)
	if pick < 6 {
		return modelFilter{"(" + a.text + ") AND (" + b.text + ")", func(cell []int64) truth { return min(a.eval(cell), b.eval(cell)) }}
	}
	return modelFilter{"(" + a.text + ") OR (" + b.text + ")", func(cell []int64) truth { return max(a.eval(cell), b.eval(cell)) }}
}

func truthOf(holds bool, operands ...float64) truth {
	switch {
	case slices.ContainsFunc(operands, math.IsNaN):
		return unknown
	case holds:
		return yes
	}
	return no
}

func (m *model) term(columns []*modelColumn) modelFilter {
	c, other := oneOf(m.rng, columns...), oneOf(m.rng, columns...)
	name, bound := c.array.Name, orElse(oneOf(m.rng, c.values...), 3)
	literal := func(x float64) string {
		if c.isText {
			return fmt.Sprintf("'%02.0f'", x)
		}
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	op := oneOf(m.rng, "=", "!=", "<", "<=", ">", ">=")
	compare := func(a, b float64) truth {
		order := cmp.Compare(a, b)
		return truthOf(slices.Contains([][]string{{"<", "<=", "!="}, {"=", "<=", ">="}, {">", ">=", "!="}}[order+1], op), a, b)
	}
	switch pick := m.rng.IntN(10); {
	case pick == 0:
		return modelFilter{name + " IS NULL", func(cell []int64) truth { return truthOf(math.IsNaN(m.at(c, cell))) }}
	case pick == 1 && c.isText == other.isText:
		return modelFilter{name + op + other.array.Name, func(cell []int64) truth { return compare(m.at(c, cell), m.at(other, cell)) }}
	case pick == 2:
		list := []float64{bound, bound + 2, bound + 7}
		return modelFilter{fmt.Sprintf("%s IN (%s, %s, %s)", name, literal(list[0]), literal(list[1]), literal(list[2])), func(cell []int64) truth {
			return truthOf(slices.Contains(list, m.at(c, cell)), m.at(c, cell))
		}}
	}
	return modelFilter{name + " " + op + " " + literal(bound), func(cell []int64) truth { return compare(m.at(c, cell), bound) }}
}

// nullsLast orders numbers as a result does.
func nullsLast(a, b float64) int { return cmp.Compare(orElse(a, math.Inf(1)), orElse(b, math.Inf(1))) }
