package expr

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Program computes a [Value] from vectors. It is safe for concurrent use.
type Program struct {
	value  *Value
	inputs []*Value
	steps  *eval.Program
}

// Compile returns the program for v. Its inputs are the leaves of v, except where given,
// which may be nil, accepts a part of v: that is then an input. given is asked from the top
// down about every part that is not v itself, a leaf or a constant, and at most once about each.
// It is not asked about a part that may overflow in a branch that a row might not take.
func Compile(v *Value, given func(*Value) bool) *Program {
	type visit struct {
		value    *Value
		optional bool
		args     []int // the places of the operands that are done
	}
	p := &Program{value: v}
	var steps []eval.Step
	places := map[string]int{}
	for stack := []visit{{value: v}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		x := top.value
		place, done := places[x.key]
		isInput := !done && (x.input != nil ||
			x.op != nil && x != v && top.args == nil && given != nil && !(top.optional && x.overflows) && given(x))
		if i := len(top.args); !done && !isInput && i < len(x.args) {
			stack = append(stack, visit{value: x.args[i], optional: top.optional || x.op.Optional>>i&1 != 0})
			continue
		}
		if !done {
			step := eval.Step{Kind: x.typ.kind, Constant: x.constant, Op: x.op, Args: top.args}
			if isInput {
				step.Op, p.inputs = nil, append(p.inputs, x)
			}
			place, places[x.key], steps = len(steps), len(steps), append(steps, step)
		}
		if stack = stack[:len(stack)-1]; len(stack) > 0 {
			stack[len(stack)-1].args = append(stack[len(stack)-1].args, place)
		}
	}
	p.steps = eval.NewProgram(steps)
	return p
}

// Inputs returns the values that [Program.Run] takes, each once. The caller must not change the slice.
func (p *Program) Inputs() []*Value { return p.inputs }

// Run computes n rows. It takes a vector for each of [Program.Inputs], in key form,
// and neither changes nor releases them. NaN counts as null. The result is the
// caller's, and comes from mem. The error for a row that overflows wraps [agg.ErrOverflow].
func (p *Program) Run(mem memory.Allocator, n int, inputs []vec.Vector) (vec.Vector, error) {
	out, err := p.steps.Run(mem, n, inputs)
	if err != nil {
		err = fmt.Errorf("%w in %s", err, p.value.node.Brief())
	}
	return out, err
}
