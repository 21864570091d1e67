package filter

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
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
	// Units marks a longitude if it is degrees_east or one of its kin.
	Units string
	// Packing is set for a float64 column that is stored packed.
	Packing *Packing
	// Axis is set for a dimension. It holds the values as Type has them, and times as int64 ticks.
	Axis *coords.Axis
	// Namesake is set for a column that is no dimension, but has the name of one. It is that dimension's axis, for index().
	Namesake *coords.Axis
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
// terms test the same single column.
type Node struct {
	Op       Op
	Children []*Node
	Term     *Term
}

// String returns the node as a filter.
func (n *Node) String() string {
	if n.Op == OpTerm {
		return n.Term.String()
	}
	return n.syntax().String()
}

func (n *Node) syntax() *syntax {
	if n.Op == OpTerm {
		return n.Term.source
	}
	kids := make([]*syntax, len(n.Children))
	for i, c := range n.Children {
		kids[i] = c.syntax()
	}
	return connect(n.Op.form(), kids...)
}

func (op Op) form() form {
	if op == OpAnd {
		return formAnd
	}
	return formOr
}

// under returns what op becomes when a NOT is moved through it, if not is set.
func (op Op) under(not bool) Op {
	if not {
		return OpAnd + OpOr - op
	}
	return op
}

// Bind ties e to columns, checks its constants against their types and resolves
// the terms on dimensions to positions. First of all it calls column, once for
// each of e.Columns(). An error is an [*Error], which wraps any error of column.
func Bind(e Expr, column func(name string) (Column, error)) (*Binding, error) {
	if e.IsZero() {
		return &Binding{Root: &Node{Op: OpAnd}}, nil
	}
	if e.root.err != nil {
		return nil, e.root.err
	}
	columns, err := lookUp(e.root, column)
	if err != nil {
		return nil, err
	}
	b := binder{columns: columns, warned: map[string]int{}}
	root, err := b.bind(e.root, false)
	if err != nil {
		return nil, err
	}
	if err := finish(root); err != nil {
		return nil, err
	}
	return &Binding{Root: root, Warnings: b.warnings}, nil
}

// lookUp returns the columns of root by their names as typed.
func lookUp(root *syntax, describe func(string) (Column, error)) (map[string]*boundColumn, error) {
	byTyped, byName := map[string]*boundColumn{}, map[string]*boundColumn{}
	for _, m := range root.mentions(nil, map[string]int{}) {
		s, o := m.test, m.operand
		described, err := describe(o.text)
		if err != nil {
			e := s.errorAt(o, "%v", err)
			if e.Err = err; errors.Is(err, ErrUnknownColumn) && o.kind == columnOperand && o != s.args[0] {
				e.Msg += " (a string, time or duration goes in single quotes)"
			}
			return nil, e
		}
		if described.Name == "" {
			described.Name = o.text
		}
		if byName[described.Name] == nil {
			if byName[described.Name], err = newBoundColumn(described); err != nil {
				return nil, s.errorAt(o, "column %s %v", operand{text: o.text}.brief(), err)
			}
		}
		byTyped[o.text] = byName[described.Name]
	}
	return byTyped, nil
}

type binder struct {
	columns  map[string]*boundColumn // by name as typed
	warnings []Warning
	warned   map[string]int // by code
}

// bind returns the tree that is true where s is true or, if not is set, where s is false.
func (b *binder) bind(s *syntax, not bool) (*Node, error) {
	switch s.form {
	case formNot:
		return b.bind(s.kids[0], !not)
	case formAnd:
		return b.bindAll(OpAnd, s.members(), not)
	case formOr:
		return b.bindAll(OpOr, s.members(), not)
	default:
		return b.bindTest(s, not)
	}
}

func (b *binder) bindAll(op Op, kids []*syntax, not bool) (*Node, error) {
	nodes := make([]*Node, len(kids))
	for i, k := range kids {
		var err error
		if nodes[i], err = b.bind(k, not); err != nil {
			return nil, err
		}
	}
	return combine(op.under(not), nodes), nil
}

// combine joins nodes, and restores what [Node] promises.
func combine(op Op, nodes []*Node) *Node {
	var children []*Node
	groups := map[*boundColumn][]*Term{}
	for _, n := range nodes {
		members := []*Node{n}
		if n.Op == op {
			members = n.Children
		} else if n.Op != OpTerm && len(n.Children) == 0 {
			return n // FALSE in an AND, or TRUE in an OR
		}
		for _, m := range members {
			if c := m.soleColumn(); c != nil {
				if groups[c] = append(groups[c], m.Term); len(groups[c]) > 1 {
					continue
				}
			}
			children = append(children, m)
		}
	}
	for _, child := range children {
		if group := groups[child.soleColumn()]; len(group) > 1 {
			child.Term = merge(op, group)
		}
	}
	if len(children) == 1 {
		return children[0]
	}
	return &Node{Op: op, Children: children}
}

// soleColumn returns the column of a term that has only one, and otherwise nil.
func (n *Node) soleColumn() *boundColumn {
	if n.Op == OpTerm && n.Term.pair == nil {
		return n.Term.column
	}
	return nil
}

func merge(op Op, terms []*Term) *Term {
	tests, sources := make([]predicate, len(terms)), make([]*syntax, len(terms))
	for i, t := range terms {
		tests[i], sources[i] = t.test, t.source
	}
	return &Term{column: terms[0].column, test: join(op, tests...), source: connect(op.form(), sources...)}
}

// finish resolves each term on a dimension, now that no more is merged into it.
func finish(n *Node) error {
	if c := n.soleColumn(); c != nil && c.Axis != nil {
		if err := n.Term.resolve(); err != nil {
			return &Error{Msg: fmt.Sprintf("cannot resolve the term on %s: %v", c.values.name, err), Err: err}
		}
	}
	for _, child := range n.Children {
		if err := finish(child); err != nil {
			return err
		}
	}
	return nil
}

// subject returns what the operand o of s stands for.
func (b *binder) subject(s *syntax, o operand) (*subject, error) {
	if o.isConstant() {
		return nil, s.errorAt(o, "expected a column, found %s%s", o.brief(), quotingHint(o))
	}
	c := b.columns[o.text]
	switch {
	case o.kind == columnOperand:
		return c.values, nil
	case o.kind == indexOperand && c.namesake != nil:
		c = c.namesake
	case o.kind == indexOperand && c.Axis == nil:
		return nil, s.errorAt(o, "index expects a dimension, and %s is none", c.values.name)
	case o.kind == partOperand && c.values.class != timeClass:
		return nil, s.errorAt(o, "%s expects a time, but %s", o.part, c.values.holds())
	}
	return c.derive(o), nil
}

// quotingHint helps someone who meant a column, and wrote a constant.
func quotingHint(o operand) string {
	if o.kind == stringOperand || o.kind == numberOperand && !strings.ContainsAny(o.text, "-.") {
		return ": if that is a column's name, put it in double quotes"
	}
	return ""
}
