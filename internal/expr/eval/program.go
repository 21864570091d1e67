package eval

import (
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// An Op is one step of a computation, of up to three operands. Unless it says
// otherwise, its result is null where an operand is, and overflows where one does.
type Op struct {
	// Name tells this step from all that compute something else.
	Name string
	// Overflows says whether the step itself can overflow.
	Overflows bool
	// Optional has bit i set if a row may not need operand i, and then ignores its overflow.
	Optional uint8
	// TakesFloat32 says that an operand of float32 need not be converted to float64 first.
	TakesFloat32 bool

	takesNulls bool // it works out its own nulls and overflows
	run        func(dst *block, args []*block)
	bound      func(kind vec.Kind, args []Interval) Interval
}

const mostOperands = 3

// apply runs op on a block. Unless the program overflows somewhere, no block has a bit of overflow set.
func (op *Op) apply(dst *block, args []*block, overflows bool) {
	if !op.takesNulls {
		dst.valid = args[0].valid
		for _, a := range args[1:] {
			dst.valid.and(&a.valid)
		}
	}
	if overflows && !op.takesNulls {
		dst.overflow = args[0].overflow
		for _, a := range args[1:] {
			dst.overflow.or(&a.overflow)
		}
	}
	op.run(dst, args)
}

// A Constant is one value on the heap, which is not NaN, or the mark of an overflow.
type Constant struct {
	Value      vec.Vector
	Overflowed bool
}

// Null returns the null of a kind.
func Null(kind vec.Kind) *Constant {
	c := zero(kind)
	c.Value.Valid = []byte{0}
	return c
}

func zero(kind vec.Kind) *Constant {
	c := &Constant{Value: vec.Vector{Kind: kind, Len: 1, Mem: vec.Heap}}
	if kind == vec.Text {
		c.Value.Text = []string{""}
	} else {
		c.Value.Data = pool.Bytes(make([]uint64, 2))[:kind.Width()]
	}
	return c
}

// Number returns a constant of a kind whose values are of type T.
func Number[T uint8 | int64 | uint64 | float64](kind vec.Kind, value T) *Constant {
	c := zero(kind)
	vec.Values[T](&c.Value)[0] = value
	return c
}

// Text returns a constant of kind Text.
func Text(value string) *Constant {
	c := zero(vec.Text)
	c.Value.Text[0] = value
	return c
}

func (c *Constant) load(b *block) {
	*b = block{kind: c.Value.Kind, rows: 1, constant: true, data: c.Value.Data, text: c.Value.Text}
	if c.Overflowed {
		b.overflow = allRows
	} else if !c.Value.IsNull(0) {
		b.valid = allRows
	}
}

// Fold applies op to constants, for a result of the given kind.
func (op *Op) Fold(kind vec.Kind, constants ...*Constant) *Constant {
	args := make([]*block, len(constants))
	for i, c := range constants {
		args[i] = new(block)
		c.load(args[i])
	}
	c := zero(kind)
	dst := block{kind: kind, rows: 1, data: c.Value.Data, text: c.Value.Text}
	op.apply(&dst, args, true)
	if !dst.valid.has(0) || dst.overflow.has(0) {
		c = Null(kind)
		c.Overflowed = dst.overflow.has(0)
	}
	return c
}

// A Step is one value of a program: an input, a constant, or an operation on earlier steps.
type Step struct {
	Kind     vec.Kind
	Constant *Constant
	Op       *Op
	Args     []int // the places of the operands among the steps
}

// A Program computes the last of its steps. It is safe for concurrent use.
type Program struct {
	steps []Step
	// slots has each step's place among the blocks. Operations whose results are not needed at once share one.
	slots     []int
	inputs    []int // the steps that are inputs, in order
	blocks    int
	buffers   int // how many of the blocks, from the first, need memory of their own
	overflows bool
	frames    sync.Pool
}

// NewProgram takes the steps over. There must be at least one.
func NewProgram(steps []Step) *Program {
	if last := len(steps) - 1; steps[last].Op == nil {
		steps = append(steps, Step{Kind: steps[last].Kind, Op: Copy, Args: []int{last}})
	}
	p := &Program{steps: steps, slots: make([]int, len(steps))}
	lastUse := make([]int, len(steps))
	for i, s := range steps {
		for _, a := range s.Args {
			lastUse[a] = i
		}
		p.overflows = p.overflows || s.Op != nil && s.Op.Overflows || s.Constant != nil && s.Constant.Overflowed
	}
	var free []int
	for i, s := range steps {
		if s.Op == nil {
			continue
		}
		if len(free) == 0 {
			free, p.buffers = append(free, p.buffers), p.buffers+1
		}
		p.slots[i], free = free[len(free)-1], free[:len(free)-1]
		for _, a := range s.Args {
			if steps[a].Op != nil && lastUse[a] == i {
				free, lastUse[a] = append(free, p.slots[a]), 0
			}
		}
	}
	p.blocks = p.buffers
	for i, s := range steps {
		if s.Op == nil {
			p.slots[i], p.blocks = p.blocks, p.blocks+1
		}
		if s.Op == nil && s.Constant == nil {
			p.inputs = append(p.inputs, i)
		}
	}
	return p
}

// A frame is the memory of one run.
type frame struct {
	rows   int // in a block
	blocks []block
	data   [][]byte
	text   [][]string
	args   [mostOperands]*block
}

func (p *Program) newFrame() *frame {
	const mostCells = 1 << 20 // of all buffers together, unless their blocks would be shorter than a word of a mask
	f := &frame{blocks: make([]block, p.blocks), data: make([][]byte, p.buffers), text: make([][]string, p.buffers)}
	f.rows = min(blockRows, max(64, mostCells/p.buffers&^63))
	for i, s := range p.steps[:len(p.steps)-1] {
		switch slot := p.slots[i]; {
		case s.Constant != nil:
			s.Constant.load(&f.blocks[slot])
		case s.Op == nil:
		case s.Kind == vec.Text && f.text[slot] == nil:
			f.text[slot] = make([]string, f.rows)
		case len(f.data[slot]) < f.rows*s.Kind.Width():
			f.data[slot] = pool.Get(f.rows * s.Kind.Width())
		}
	}
	return f
}

// view makes b the given rows of some values.
func (b *block) view(kind vec.Kind, data []byte, text []string, start, rows int) {
	if b.kind, b.rows = kind, rows; kind == vec.Text {
		b.data, b.text = nil, text[start:start+rows]
	} else {
		b.data, b.text = data[start*kind.Width():(start+rows)*kind.Width()], nil
	}
}

// Run computes n rows from a vector for each input, into a vector from mem.
// The error for a row that overflows is [agg.ErrOverflow].
func (p *Program) Run(mem memory.Allocator, n int, inputs []vec.Vector) (vec.Vector, error) {
	if len(inputs) != len(p.inputs) {
		return vec.Vector{}, fmt.Errorf("got %d inputs, want %d", len(inputs), len(p.inputs))
	}
	for i, step := range p.inputs {
		if in, want := &inputs[i], p.steps[step].Kind; in.Kind != want || in.Len < n {
			return vec.Vector{}, fmt.Errorf("input %d has %d values of kind %d, want %d of kind %d", i, in.Len, in.Kind, n, want)
		}
	}
	f, _ := p.frames.Get().(*frame)
	if f == nil {
		f = p.newFrame()
	}
	defer p.frames.Put(f)
	out := vec.New(mem, p.steps[len(p.steps)-1].Kind, n)
	for start := 0; start < n; start += f.rows {
		rows := min(f.rows, n-start)
		result := p.runBlock(f, inputs, &out, start, rows)
		if p.overflows && result.overflow.count(rows) > 0 {
			out.Release()
			return vec.Vector{}, agg.ErrOverflow
		}
		if out.Valid == nil && result.valid.count(rows) < rows {
			out.Valid = out.NewBitmap()
			memory.Set(out.Valid, 0xff)
		}
		if out.Valid != nil {
			copy(out.Valid[start/8:], result.valid.bytes(rows))
		}
	}
	if out.Valid != nil {
		out.Valid[len(out.Valid)-1] &= 0xff >> (-n & 7)
	}
	return out, nil
}

// runBlock runs every step on some rows. The last writes its values straight into out.
func (p *Program) runBlock(f *frame, inputs []vec.Vector, out *vec.Vector, start, rows int) *block {
	var dst *block
	for i := range p.steps {
		s, slot := &p.steps[i], p.slots[i]
		switch dst = &f.blocks[slot]; {
		case s.Constant != nil:
			dst.rows = rows
			continue
		case s.Op == nil:
			in := &inputs[0]
			dst.view(s.Kind, in.Data, in.Text, start, rows)
			if dst.valid, inputs = allRows, inputs[1:]; in.Valid != nil {
				copy(dst.valid.bytes(rows), in.Valid[start/8:])
			}
			continue
		case i == len(p.steps)-1:
			dst.view(s.Kind, out.Data, out.Text, start, rows)
		default:
			dst.view(s.Kind, f.data[slot], f.text[slot], 0, rows)
		}
		for j, a := range s.Args {
			f.args[j] = &f.blocks[p.slots[a]]
		}
		s.Op.apply(dst, f.args[:len(s.Args)], p.overflows)
	}
	return dst
}
