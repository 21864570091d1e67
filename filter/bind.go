package filter

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr"
)

// A Column is what [Bind] needs to know about a column.
type Column struct {
	// Name is the column's own name, however it was typed.
	Name string
	// Type is the type of its values: an integer, float32, float64, bool, string,
	// binary, timestamp or duration. Any other can be tested only for null.
	Type arrow.DataType
	// Calendar is the CF calendar of a timestamp, whose ticks count from
	// 1970-01-01 of that calendar. Empty means proleptic Gregorian.
	Calendar string
	// Units marks a longitude if it is degrees_east or one of its kin. If it is
	// a unit of time, the numbers can be compared with durations and added to times.
	Units string
	// Packing is set for a float64 column that is stored packed.
	Packing *Packing
	// Axis is set for a dimension. It holds the values as Type has them, and times as int64 ticks.
	Axis *coords.Axis
	// Namesake is set for a column that is no dimension, but has the name of one. It is that dimension's axis, for index().
	Namesake *coords.Axis
	// Flags is set for a column that has_flag can test.
	Flags *Flags
}

// Flags are the CF attributes flag_meanings, flag_masks and flag_values.
// Masks and Values are each empty, or have a number for each meaning.
type Flags struct {
	Meanings      []string
	Masks, Values []int64
}

// A Packing says that a value is float64(stored)*Scale + Offset, rounded after each step.
type Packing struct {
	Scale, Offset float64
	// Stored is an integer type, float32 or float64.
	Stored arrow.DataType
}

// A Binding is a filter tied to columns. It is safe for concurrent use, and must not be changed.
type Binding struct {
	Root     *Node
	Warnings []Warning
}

// An Op says what a [Node] is.
type Op uint8

// The kinds of node. There is no NOT: binding has moved it into the terms.
const (
	OpAnd  Op = iota // true if all children are, so also with none
	OpOr             // true if any child is, so never with none
	OpTerm           // true if its Term is
)

// A Node is a part of a bound filter. No child has its parent's Op, only the
// root can be an OpAnd or OpOr with fewer than two children, and no two sibling
// terms test the same single column, unless they compute on it.
type Node struct {
	Op       Op
	Children []*Node
	Term     *Term
}

// String returns the node as a filter.
func (n *Node) String() string { return n.condition().String() }

func (n *Node) condition() *expr.Condition {
	c := &expr.Condition{Op: expr.Op(n.Op)}
	if n.Term != nil {
		c.Term = n.Term.term
	}
	for _, child := range n.Children {
		c.Children = append(c.Children, child.condition())
	}
	return c
}

// Bind ties e to columns, checks its types and resolves the terms on one dimension
// to positions. First of all it calls column, once for each of e.Columns(). An error
// is an [*Error], which wraps any error of column. A [Term] tests rows one by one, so
// Bind refuses aggregates and shift.
func Bind(e Expr, column func(name string) (Column, error)) (*Binding, error) {
	bound, err := expr.BindFilter(e.node(), expr.Scope{Column: func(name string) (expr.Column, error) {
		c, err := column(name)
		return expr.Column{
			Name: c.Name, Type: c.Type, Calendar: c.Calendar, Units: c.Units,
			Packing: (*expr.Packing)(c.Packing), Axis: c.Axis, Namesake: c.Namesake, Attrs: c.Flags.attrs(),
		}, err
	}})
	if _, ok := errors.AsType[*Error](err); err != nil && !ok {
		err = e.node().Errorf("%w", err)
	}
	if err != nil {
		return nil, err
	}
	root, err := newNode(bound.Root)
	if err != nil {
		return nil, e.node().Errorf("%v", err)
	}
	return &Binding{Root: root, Warnings: bound.Warnings}, nil
}

func newNode(c *expr.Condition) (_ *Node, err error) {
	n := &Node{Op: Op(c.Op)}
	if c.Term != nil {
		n.Term, err = newTerm(c.Term)
		return n, err
	}
	for _, member := range c.Children {
		child, err := newNode(member)
		if err != nil {
			return nil, err
		}
		n.Children = append(n.Children, child)
	}
	return n, nil
}

func (f *Flags) attrs() map[string]any {
	if f == nil {
		return nil
	}
	return map[string]any{"flag_meanings": anys(f.Meanings), "flag_masks": anys(f.Masks), "flag_values": anys(f.Values)}
}

func anys[T any](values []T) []any {
	boxed := make([]any, len(values))
	for i, v := range values {
		boxed[i] = v
	}
	return boxed
}
