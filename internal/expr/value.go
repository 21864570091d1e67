package expr

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/vec"
)

// An Input is what a leaf of a [Value] reads.
type Input struct {
	// Column is the Name of a [Column].
	Column string
	// Positions asks for the int64 positions along that dimension, in place of its values.
	Positions bool
	// Shifts are sorted by dimension, and none is zero. One along a dimension that the column lacks has no effect.
	Shifts []Shift
}

// A Shift gives position p along Dim the value at p-By. Beyond the edges, any value will do.
type Shift struct {
	Dim string
	By  int64
}

// A Value is an expression that is tied to columns and has a type: a leaf, a
// constant, or an operation on other values. It is safe for concurrent use.
type Value struct {
	typ valueType
	key string

	input    *Input
	axis     *coords.Axis // of a leaf that is a dimension's values or positions
	constant *eval.Constant
	op       *eval.Op
	args     []*Value

	leaves    []*Value
	overflows bool

	node    *Node        // what it was bound from, or is a part of
	origin  *boundColumn // the column that it is, or is a shift of
	subject *subject     // what a test of it looks at, if that is a plain column, positions or a date part
}

// digest returns a key of fixed length for a type and a description, so that a long chain has no long keys.
func digest(t valueType, description []byte) string {
	description = append(description, byte(t.class), byte(t.kind), byte(t.clock.Calendar))
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(description, uint64(t.clock.PerSecond)))
	return hex.EncodeToString(sum[:16])
}

func newLeaf(t valueType, in Input, axis *coords.Axis) *Value {
	v := &Value{typ: t, key: digest(t, fmt.Appendf(nil, "input %#v", in)), input: &in, axis: axis, node: Name(in.Column)}
	if v.leaves = []*Value{v}; in.Positions {
		v.node = Index(in.Column)
	}
	return v
}

func newConstant(t valueType, c *eval.Constant) *Value {
	description := []byte{'c', match.Bit(c.Overflowed), match.Bit(c.Value.IsNull(0))}
	if description = append(description, c.Value.Data...); t.kind == vec.Text {
		description = append(description, c.Value.Text[0]...)
	}
	return &Value{typ: t, key: digest(t, description), constant: c, overflows: c.Overflowed}
}

func intConstant(v int64) *Value { return newConstant(intType, eval.Number(vec.Int64, v)) }

func floatConstant(v float64) *Value { return newConstant(floatType, eval.Number(vec.Float64, v)) }

// The limits on one expression, which bound the memory that it takes.
const (
	maxSteps  = 1 << 20
	maxInputs = 1 << 12
)

// apply returns the result, of type t, of a step. It folds one whose operands are all constant.
func (b *binder) apply(op *eval.Op, t valueType, args ...*Value) *Value {
	b.steps++
	v := &Value{typ: t, op: op, args: args, overflows: op.Overflows, node: b.current}
	description := append(append(make([]byte, 0, 160), 'o'), op.Name...)
	for _, a := range args {
		v.leaves, v.overflows = unite(v.leaves, a.leaves), v.overflows || a.overflows
		description = append(description, a.key...)
	}
	if len(v.leaves) > 0 {
		v.key, b.inputs = digest(t, description), max(b.inputs, len(v.leaves))
		v.leaves = v.leaves[:min(len(v.leaves), maxInputs)] // more is an error, and must stay cheap until it is raised
		return v
	}
	constants := make([]*eval.Constant, len(args))
	for i, a := range args {
		constants[i] = a.constant
	}
	v = newConstant(t, op.Fold(t.kind, constants...))
	v.node = b.current
	return v
}

// unite returns the leaves of a, and then those of b that a lacks. It changes neither.
func unite(a, b []*Value) []*Value {
	if len(a) == 0 {
		return b
	}
	has := func(v *Value) bool {
		return slices.ContainsFunc(a, func(other *Value) bool { return other.key == v.key })
	}
	if len(b) > 8 {
		keys := make(map[string]bool, len(a))
		for _, v := range a {
			keys[v.key] = true
		}
		has = func(v *Value) bool { return keys[v.key] }
	}
	all := slices.Clip(a)
	for _, v := range b {
		if !has(v) {
			all = append(all, v)
		}
	}
	return all
}

// Type returns the type of the value. A column or its shift has the column's own.
func (v *Value) Type() Type {
	if v.typ.class == timeClass {
		return Type{v.typ.arrow, v.typ.kind, true, v.typ.clock}
	}
	return Type{Arrow: v.typ.arrow, Kind: v.typ.kind}
}

// Key returns a short text that is equal for the same computation, however it was typed.
func (v *Value) Key() string { return v.key }

// String returns the expression that v was bound from, or that v is a step of.
func (v *Value) String() string { return v.node.String() }

// Input returns what v reads, if it is a leaf.
func (v *Value) Input() (Input, bool) {
	if v.input == nil {
		return Input{}, false
	}
	return *v.input, true
}

// Inputs returns what the leaves of v read, each once. Only a constant has none.
func (v *Value) Inputs() []Input {
	inputs := make([]Input, len(v.leaves))
	for i, leaf := range v.leaves {
		inputs[i] = *leaf.input
	}
	return inputs
}

// Constant returns the one value of v, if v reads nothing. The caller must not change or release it.
func (v *Value) Constant() (vec.Vector, bool) {
	if v.constant == nil || v.constant.Overflowed {
		return vec.Vector{}, false
	}
	return v.constant.Value, true
}

// UnitsOf returns the name of the column whose units v has: v is that column, or a shift of it.
func (v *Value) UnitsOf() (column string, ok bool) {
	if v.origin == nil {
		return "", false
	}
	return v.origin.Name, true
}

// MayOverflow reports whether computing v can fail. Then a failure on a row that
// the filter drops is not the query's, so v is best computed only for the rows that pass.
func (v *Value) MayOverflow() bool { return v.overflows }

// isOverflow reports whether v is made of constants, and overflows in every row.
func (v *Value) isOverflow() bool { return v.constant != nil && v.constant.Overflowed }

func (v *Value) holds() string { return v.node.Brief() + " holds " + classes[v.typ.class].holds }

// number returns the value of a numeric constant that is not null.
func (v *Value) number() (float64, bool) {
	c, ok := v.Constant()
	if !ok || c.IsNull(0) || c.Kind == vec.Text || !c.Kind.IsOrdered() {
		return 0, false
	}
	var one [1]float64
	c.Float64s(one[:])
	return one[0], true
}

// stringLiteral returns the literal, if v was typed as a string.
func (v *Value) stringLiteral() (*Node, bool) {
	return v.node, v.constant != nil && v.node.Form == syntax.String
}

func overflowIn(n *Node) error { return fmt.Errorf("%w in %s", agg.ErrOverflow, n.Brief()) }
