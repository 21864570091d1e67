// Package syntax holds the tree of an expression as it was written, with its
// one parser and its printer. It knows nothing of columns or types.
package syntax

import (
	"slices"
	"strings"
)

// A Form is a construct of the language.
type Form uint8

// The forms. The literals come first.
const (
	Null      Form = iota
	Bool           // Text is TRUE or FALSE
	Number         // Text is the digits, after a minus sign if there is one
	String         // Text is the content
	Bytes          // Text is the content
	Timestamp      // Text is the content of the quotes, as it is for the next two
	Date
	Interval
	Column     // Text is the name as typed
	Call       // Text is the function's name in lower case
	Aggregate  // likewise
	Case       // each test and its result, and then the result of ELSE if there is one
	Negate     // -a
	Arithmetic // Text is one of + - * / % &
	Compare
	Between
	In
	IsNull
	Like
	Not
	And
	Or
)

// A Relation is the set of outcomes for which a comparison is true.
type Relation uint8

// The outcomes.
const (
	Less Relation = 1 << iota
	Equal
	Greater
)

var relationSymbols = []string{Less: "<", Equal: "=", Less | Equal: "<=", Greater: ">", Less | Greater: "!=", Greater | Equal: ">="}

// Negated returns the relation that holds where r does not.
func (r Relation) Negated() Relation { return r ^ (Less | Equal | Greater) }

// Mirrored returns the relation with its sides swapped.
func (r Relation) Mirrored() Relation { return r&Equal | r&Less<<2 | r&Greater>>2 }

// Holds takes the result of a three-way comparison.
func (r Relation) Holds(order int) bool { return r>>(order+1)&1 != 0 }

type flags uint8

const (
	hasColumn    flags = 1 << iota // in the node or below it
	hasAggregate                   // likewise
	distinct                       // an aggregate of distinct values
	compared                       // a name that stands where a test usually has a constant
	positional                     // a name that stands for a dimension's positions
	axisEnds                       // a name that stands for the ends of a dimension
)

// A Node is an expression or a part of one. It must not be changed. A chain
// such as a + b + c nests to the left without limit, so code that follows one
// uses [Node.Chain], [Node.Members] or [Node.Walk], and does not recurse.
type Node struct {
	Form     Form
	Relation Relation // of a comparison
	flags    flags
	pos      int32 // in the source's text
	Text     string
	source   *source // nil if it was built within the default limits
	branch   *branch // nil in a leaf, which keeps a long list of constants small
}

// A source is what the nodes of one text share. Built nodes have only limits.
type source struct {
	text, clause string
	limits       Limits
}

type branch struct {
	args   []*Node
	extent extent
	err    error // set in place of all else if a builder was misused
}

// Args returns the operands of n in the order of the text. The first of a test is what is tested.
func (n *Node) Args() []*Node {
	if n.branch == nil {
		return nil
	}
	return n.branch.args
}

// Err returns the error of a builder that was misused in making n, which then has no other content.
func (n *Node) Err() error {
	if n.branch == nil {
		return nil
	}
	return n.branch.err
}

// setArgs completes a node that is being made.
func (n *Node) setArgs(args []*Node) *Node {
	n.branch = &branch{args: args}
	n.branch.extent = n.measure()
	for _, a := range args {
		n.flags |= a.flags & (hasColumn | hasAggregate)
	}
	if n.Form == Aggregate {
		n.flags |= hasAggregate
	}
	return n
}

// Derive returns a node that stands in for n, and whose errors point at n.
func (n *Node) Derive(form Form, relation Relation, text string, args ...*Node) *Node {
	derived := &Node{Form: form, Relation: relation, Text: text, pos: n.pos, source: n.source}
	if form <= Interval {
		return derived
	}
	return derived.setArgs(args)
}

// Connect joins nodes with And or Or, or puts Not before one. An And of none
// is TRUE, and an Or of none is FALSE. It takes constant time for each node.
func Connect(form Form, nodes ...*Node) *Node {
	switch {
	case len(nodes) == 0 && form == And:
		return &Node{Form: Bool, Text: "TRUE"}
	case len(nodes) == 0:
		return &Node{Form: Bool, Text: "FALSE"}
	case len(nodes) == 1 && form != Not:
		return nodes[0]
	}
	return (&Node{Form: form}).setArgs(nodes)
}

// IsLiteral reports whether n is a constant as it was typed.
func (n *Node) IsLiteral() bool { return n.Form <= Interval }

// HasColumn reports whether n holds a name.
func (n *Node) HasColumn() bool { return n.flags&hasColumn != 0 }

// HasAggregate reports, in constant time, whether n is or holds a call of an aggregate.
func (n *Node) HasAggregate() bool { return n.flags&hasAggregate != 0 }

// Name returns the name as typed, if n is a plain column.
func (n *Node) Name() (string, bool) {
	if n.Form != Column {
		return "", false
	}
	return n.Text, true
}

// An AggregateCall is a call of an aggregate function. count(*) has no Args.
type AggregateCall struct {
	Name     string // in lower case
	Args     []*Node
	Distinct bool
}

// Aggregate returns the call, if n is a call of an aggregate.
func (n *Node) Aggregate() (AggregateCall, bool) {
	if n.Form != Aggregate {
		return AggregateCall{}, false
	}
	return AggregateCall{n.Text, n.Args(), n.flags&distinct != 0}, true
}

// Members returns the operands of an And or Or, with each of the same form replaced by its own members.
func (n *Node) Members() []*Node {
	var flat []*Node
	n.Walk(func(m *Node) bool {
		if m.Form != n.Form {
			flat = append(flat, m)
		}
		return m.Form == n.Form
	})
	return flat
}

// Chain returns n, its left operand, that one's left operand and so on, as long as they are Arithmetic.
func (n *Node) Chain() []*Node {
	var chain []*Node
	for ; n.Form == Arithmetic; n = n.Args()[0] {
		chain = append(chain, n)
	}
	return chain
}

// Walk visits n and the nodes below it in pre-order. It skips the operands of a node for which visit returns false.
func (n *Node) Walk(visit func(*Node) bool) {
	for stack := [][]*Node{{n}}; len(stack) > 0; {
		top := len(stack) - 1
		next := stack[top][0]
		if stack[top] = stack[top][1:]; len(stack[top]) == 0 {
			stack = stack[:top]
		}
		if visit(next) && len(next.Args()) > 0 {
			stack = append(stack, next.Args())
		}
	}
}

// A Mention is a name in an expression.
type Mention struct {
	Name string // as typed
	// Positional says that it stands only in index() or as the dimension of shift().
	Positional bool
	// Constant says that it stands only in axis_min() or axis_max().
	Constant bool
	// At is where it first stands.
	At *Node
}

// Mentions returns the names in n, in order and each once. A nil n has none.
func (n *Node) Mentions() []Mention {
	if n == nil {
		return nil
	}
	var found []Mention
	seen := map[string]int{}
	n.Walk(func(m *Node) bool {
		if m.Form != Column {
			return m.HasColumn()
		}
		i, ok := seen[m.Text]
		if !ok {
			i, seen[m.Text], found = len(found), len(found), append(found, Mention{m.Text, true, true, m})
		}
		found[i].Positional = found[i].Positional && m.flags&positional != 0
		found[i].Constant = found[i].Constant && m.flags&axisEnds != 0
		return false
	})
	return found
}

// Equalities returns the sides of each comparison, if n has the form a = b AND c = d.
func (n *Node) Equalities() ([][2]*Node, bool) {
	members := []*Node{n}
	if n.Form == And {
		members = n.Members()
	}
	if slices.ContainsFunc(members, func(m *Node) bool { return m.Form != Compare || m.Relation != Equal }) {
		return nil, false
	}
	sides := make([][2]*Node, len(members))
	for i, m := range members {
		sides[i] = [2]*Node(m.Args())
	}
	return sides, true
}

// IsDigits reports whether n is a number that could also be the name of a column.
func (n *Node) IsDigits() bool { return n.Form == Number && strings.Trim(n.Text, "0123456789") == "" }
