package op

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A Block is an array in memory, in C order.
type Block struct {
	Field  arrow.Field
	Values vec.Vector
	// Missing marks the nulls, and is nil if there are none.
	Missing []bool

	output   plan.Output
	cells    int64
	gaps     bool
	hasNulls sync.Once
}

// NewBlock describes so many cells of an output. If asFloats is set, floats and integers of up to 32 bits become float64s.
func NewBlock(out plan.Output, cells int64, asFloats bool) *Block {
	b := &Block{Field: out.Field, Values: vec.Vector{Kind: out.Type.Kind}, output: out, cells: cells}
	if id := out.Field.Type.ID(); asFloats && (arrow.IsFloating(id) || arrow.IsInteger(id) && out.Type.Kind.Width() < 8) {
		b.Values.Kind, b.Field.Type = vec.Float64, arrow.PrimitiveTypes.Float64
	}
	return b
}

// Bytes returns about how much memory the block will take.
func (b *Block) Bytes() int64 {
	kind, _ := vec.KindOf(b.Field.Type) // every output has one
	return region.Mul(b.cells, kind.Bytes()+1)
}

// Allocate makes the cells. gaps says that some may get no value.
func (b *Block) Allocate(gaps bool) {
	if b.Values, b.gaps = vec.New(vec.Heap, b.Values.Kind, int(b.cells)), gaps; gaps {
		b.hasNulls.Do(func() { b.Missing = slices.Repeat([]bool{true}, b.Values.Len) })
	}
}

// Finish turns the keys into the values that are returned.
func (b *Block) Finish() error {
	if !slices.Contains(b.Missing, true) {
		b.Missing = nil
	}
	for i := 0; b.output.Type.IsTime && i < len(b.Missing); i++ {
		if b.Missing[i] {
			b.Values.SetNull(i)
		}
	}
	return b.output.Present(&b.Values)
}

// Blocks are [Cells] in memory.
type Blocks []*Block

// Put implements [Cells].
func (blocks Blocks) Put(variable int, values *vec.Vector, segs []vec.Segment) error {
	if values == nil {
		return nil
	}
	b := blocks[variable]
	for _, s := range segs {
		if s.Step == 1 {
			b.place(values, s.Row, s.At, s.Len)
			continue
		}
		for i := range s.Len {
			b.place(values, s.Row+i, s.At+i*s.Step, 1)
		}
	}
	return nil
}

// place puts n values of v, from row on, in the block from at on.
func (b *Block) place(v *vec.Vector, row, at, n int) {
	switch width := v.Kind.Width(); {
	case v.Kind == vec.Text:
		copy(b.Values.Text[at:], v.Text[row:row+n])
	case v.Kind == b.Values.Kind:
		copy(b.Values.Data[at*width:], v.Data[row*width:(row+n)*width])
	default:
		part := vec.Vector{Kind: v.Kind, Len: n, Data: v.Data[row*width : (row+n)*width]}
		part.Float64s(vec.Values[float64](&b.Values)[at : at+n])
	}
	if b.gaps {
		clear(b.Missing[at : at+n])
	}
	for i := 0; v.Valid != nil && i < n; i++ {
		if v.IsNull(row + i) {
			b.hasNulls.Do(func() { b.Missing = make([]bool, b.Values.Len) })
			b.Missing[at+i] = true
		}
	}
}

// Grid fills and finishes a block with the last output of a plan whose rows are all the cells of its hull.
func Grid(s *scan.Scan, b *Block) error {
	p, sink := s.Plan, &cellSink{cells: Blocks{b}}
	sink.add(0, p.Columns[len(p.Outputs)-1], p.Layout, p.Layout.Dims)
	b.Allocate(false)
	s.Budget.Reserve(min(b.Bytes(), s.Budget.Free()/2))
	if err := sink.run(s); err != nil {
		return err
	}
	return b.Finish()
}
