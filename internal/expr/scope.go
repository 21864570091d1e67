package expr

import (
	"cmp"
	"slices"

	"github.com/zarrq/zarrq/internal/calendar"
)

// A Scope says what the names in an expression mean.
type Scope struct {
	// Column describes the column that a name, as typed, stands for. It is called once for each
	// name: for all of them before anything else or, with Replace, for those that are reached.
	Column func(name string) (Column, error)
	// Replace may be nil. It is asked from the top down, perhaps more than once, about each node
	// but literals and the names of dimensions in index(), shift(), axis_min() and axis_max().
	// A node that it accepts is read from the column that it gives, and cannot be shifted.
	Replace func(*Node) (Column, bool, error)
}

// A binder holds the state of binding one expression.
type binder struct {
	scope    Scope
	columns  map[string]*boundColumn // by name as typed
	inputsBy map[inputName]*boundColumn
	computed map[string]*boundColumn // by the key of the value
	operands map[operandKey]*Value

	current  *Node             // the node whose steps are being made
	shifts   *[]Shift          // of the calls of shift around it; nil outside them
	calendar calendar.Calendar // of the last time column met, in which a literal is read

	steps, inputs int
	warnings      []Warning
	warned        map[string]int // by code
	quiet         bool
}

type inputName struct {
	name     string
	replaced bool
}

type operandKey struct {
	node   *Node
	shifts *[]Shift
}

func newBinder(root *Node, scope Scope) (*binder, error) {
	if err := root.Err(); err != nil {
		return nil, err
	}
	b := &binder{
		scope: scope, columns: map[string]*boundColumn{}, inputsBy: map[inputName]*boundColumn{},
		computed: map[string]*boundColumn{}, operands: map[operandKey]*Value{}, warned: map[string]int{},
	}
	if scope.Replace != nil {
		return b, nil
	}
	for _, m := range root.Mentions() {
		if _, err := b.column(m.At); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// column returns the column that the name n stands for.
func (b *binder) column(n *Node) (*boundColumn, error) {
	if c := b.columns[n.Text]; c != nil {
		return b.meet(c), nil
	}
	described, err := b.scope.Column(n.Text)
	if err != nil {
		return nil, n.Errorf("%w", err)
	}
	described.Name = cmp.Or(described.Name, n.Text)
	c, err := b.input(n, described, false)
	b.columns[n.Text] = c
	return c, err
}

// input returns the one column for each name that the scope gives.
func (b *binder) input(n *Node, described Column, replaced bool) (*boundColumn, error) {
	name := inputName{described.Name, replaced}
	if b.inputsBy[name] == nil {
		c, err := newInputColumn(described)
		if err != nil {
			return nil, n.Errorf("column %s %v", n.Brief(), err)
		}
		if b.inputsBy[name] = c; replaced {
			c.value.node, c.values.name = n, n.Brief()
		}
	}
	return b.meet(b.inputsBy[name]), nil
}

func (b *binder) meet(c *boundColumn) *boundColumn {
	if c.values.class == timeClass {
		b.calendar = c.values.clock.Calendar
	}
	return c
}

// replacement returns the input that the scope puts in place of n, or nil.
func (b *binder) replacement(n *Node) (*Value, error) {
	if b.scope.Replace == nil || n.IsLiteral() {
		return nil, nil
	}
	described, ok, err := b.scope.Replace(n)
	switch {
	case err != nil || !ok:
		return nil, err
	case b.shifts != nil:
		return nil, n.Errorf("shift reads the cells of a store, so it cannot take %s, which is a column of the result", n.Brief())
	}
	c, err := b.input(n, described, true)
	if err != nil {
		return nil, err
	}
	return c.value, nil
}

// operand is value for an operand of a test. A test is bound more than once, and its operands only the first time.
func (b *binder) operand(n *Node) (v *Value, err error) {
	key := operandKey{n, b.shifts}
	if v = b.operands[key]; v == nil {
		v, err = b.value(n)
		b.operands[key] = v
	}
	return v, err
}

// subject returns what a test of n looks at.
func (b *binder) subject(n *Node) (*subject, error) {
	v, err := b.operand(n)
	if err != nil {
		return nil, err
	}
	return b.subjectOf(v), nil
}

// subjectOf gives a shifted column the tolerance of that column, and any other computed value none.
func (b *binder) subjectOf(v *Value) *subject {
	if c := v.origin; c != nil && c.Seasons && v == c.value {
		return b.seasonsOf(c)
	} else if v.subject != nil {
		return v.subject
	}
	c := b.computed[v.key]
	if c == nil {
		var described Column
		if v.origin != nil {
			described = v.origin.Column
		}
		c = newBoundColumn(described, v.node.Brief(), v)
		b.computed[v.key] = c
	}
	return c.values
}

// foldArgs returns the test s with a literal in place of each constant operand, so that this compares as if it were typed.
func (b *binder) foldArgs(s *Node) (*Node, error) {
	var folded []*Node
	var times *Value
	for _, hasColumn := range [...]bool{true, false} { // the columns say in which calendar constants are read
		for i, n := range s.Args() {
			if n.IsLiteral() || n.HasColumn() != hasColumn {
				continue
			}
			v, err := b.operand(n)
			if err != nil {
				return nil, err
			}
			if v.typ.class == timeClass {
				if times = cmp.Or(times, v); times.typ.clock.Calendar != v.typ.clock.Calendar {
					return nil, mixedCalendars(s, times, v)
				}
			}
			if _, ok := v.Constant(); !ok {
				continue
			}
			if folded == nil {
				folded = slices.Clone(s.Args())
			}
			folded[i] = literalOf(n, v)
			b.operands[operandKey{folded[i], b.shifts}] = v
		}
	}
	if folded == nil {
		return s, nil
	}
	return s.Derive(s.Form, s.Relation, s.Text, folded...), nil
}
