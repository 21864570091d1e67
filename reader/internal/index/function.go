package index

import (
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// soleSource returns the source of which the operands are functions, row by row, or nil if they read anything else or nothing.
func soleSource(operands ...*plan.Operand) (sole *plan.Source) {
	var follows func(o *plan.Operand) bool
	follows = func(o *plan.Operand) bool {
		switch {
		case o.Formula != nil:
			for _, input := range o.Formula.Inputs {
				if !follows(input) {
					return false
				}
			}
			return true
		case o.Source != nil && sole == nil:
			sole = o.Source
		}
		return o.Constant != nil || o.Source != nil && o.Source == sole
	}
	for _, o := range operands {
		if !follows(o) {
			return nil
		}
	}
	return sole
}

// apply returns what operands that have a [soleSource] are where that has the given values. They need no release.
func apply(values *vec.Vector, operands ...*plan.Operand) (results []vec.Vector, err error) {
	results = make([]vec.Vector, len(operands))
	for i, o := range operands {
		switch {
		case o.Source != nil:
			results[i] = values.Slice(vec.Heap, 0, values.Len)
		case o.Constant != nil:
			results[i] = repeated(o.Constant, values.Len)
		default:
			var inputs []vec.Vector
			if inputs, err = apply(values, o.Formula.Inputs...); err == nil {
				results[i], err = o.Formula.Program.Run(vec.Heap, values.Len, inputs)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// repeated returns the first value of v, n times.
func repeated(v *vec.Vector, n int) vec.Vector {
	out := vec.New(vec.Heap, v.Kind, n)
	vec.Gather(&out, v, []vec.Segment{{Len: n}})
	return out
}
