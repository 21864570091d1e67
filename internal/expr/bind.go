package expr

import "github.com/zarrq/zarrq/internal/expr/syntax"

// A Binding is a filter tied to columns. It is safe for concurrent use, and must not be changed.
type Binding struct {
	Root     *Condition
	Warnings []Warning
}

// An Op says what a [Condition] is.
type Op uint8

// The kinds of node. There is no NOT: binding has moved it into the terms.
const (
	OpAnd  Op = iota // true if all children are, so also with none
	OpOr             // true if any child is, so never with none
	OpTerm           // true if its Term is
)

// A Condition is a part of a bound filter. No child has its parent's Op, only the
// root can be an OpAnd or OpOr with fewer than two children, and no two sibling
// terms test the same single column or computed value.
type Condition struct {
	Op       Op
	Children []*Condition
	Term     *Term
}

// String returns the node as a filter.
func (n *Condition) String() string {
	if n.Op == OpTerm {
		return n.Term.String()
	}
	return n.source().String()
}

func (n *Condition) source() *Node {
	if n.Op == OpTerm {
		return n.Term.source
	}
	kids := make([]*Node, len(n.Children))
	for i, c := range n.Children {
		kids[i] = c.source()
	}
	return syntax.Connect(n.Op.form(), kids...)
}

func (op Op) form() syntax.Form {
	if op == OpAnd {
		return syntax.And
	}
	return syntax.Or
}

// under returns what op becomes when a NOT is moved through it, if not is set.
func (op Op) under(not bool) Op {
	if not {
		return OpAnd + OpOr - op
	}
	return op
}

// BindFilter ties a test to columns, checks its types and resolves the terms on one
// dimension to positions. A nil n is true. Errors are as for [BindValue].
func BindFilter(n *Node, scope Scope) (*Binding, error) {
	if n == nil {
		return &Binding{Root: &Condition{Op: OpAnd}}, nil
	}
	b, err := newBinder(n, scope)
	if err != nil {
		return nil, err
	}
	root, err := b.bind(n, false)
	if err == nil {
		err = finish(root)
	}
	if err != nil {
		return nil, err
	}
	return &Binding{Root: root, Warnings: b.warnings}, nil
}

// bind returns the tree that is true where s is true or, if not is set, where s is false.
func (b *binder) bind(s *Node, not bool) (*Condition, error) {
	if v, err := b.replacement(s); err != nil {
		return nil, err
	} else if v != nil || s.Form < syntax.Not && !isTest(s) {
		return b.bindFlag(s, not)
	}
	switch s.Form {
	case syntax.Not:
		return b.bind(s.Args()[0], !not)
	case syntax.And:
		return b.bindAll(OpAnd, s.Members(), not)
	case syntax.Or:
		return b.bindAll(OpOr, s.Members(), not)
	}
	return b.bindTest(s, not)
}

func (b *binder) bindAll(op Op, kids []*Node, not bool) (*Condition, error) {
	nodes := make([]*Condition, len(kids))
	for i, k := range kids {
		var err error
		if nodes[i], err = b.bind(k, not); err != nil {
			return nil, err
		}
	}
	return combine(op.under(not), nodes), nil
}

// combine joins nodes, and restores what [Condition] promises.
func combine(op Op, nodes []*Condition) *Condition {
	var children []*Condition
	groups := map[*boundColumn][]*Term{}
	for _, n := range nodes {
		members := []*Condition{n}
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
	return &Condition{Op: op, Children: children}
}

// soleColumn returns the column of a term that has only one, and otherwise nil.
func (n *Condition) soleColumn() *boundColumn {
	if n.Op == OpTerm && n.Term.pair == nil {
		return n.Term.column
	}
	return nil
}

func merge(op Op, terms []*Term) *Term {
	tests, sources := make([]predicate, len(terms)), make([]*Node, len(terms))
	for i, t := range terms {
		tests[i], sources[i] = t.test, t.source
	}
	return &Term{column: terms[0].column, test: join(op, tests...), source: syntax.Connect(op.form(), sources...)}
}

// finish completes each term, now that no more is merged into it.
func finish(n *Condition) error {
	if t := n.Term; t != nil {
		if err := t.complete(); err != nil {
			return err
		}
		t.resolveComputed()
	}
	for _, child := range n.Children {
		if err := finish(child); err != nil {
			return err
		}
	}
	return nil
}
