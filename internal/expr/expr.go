package expr

import "github.com/zarrq/zarrq/internal/expr/syntax"

// The types of package syntax that callers see.
type (
	// A Node is an expression as it was written.
	Node = syntax.Node
	// An Item is one column of a select list, or one key of an order.
	Item = syntax.Item
	// A Call is a call of an aggregate.
	Call = syntax.AggregateCall
	// A Mention is a name in an expression.
	Mention = syntax.Mention
	// An Error is an expression that cannot be parsed, built or bound.
	Error = syntax.Error
)

// A Tree holds an expression or none. filter.Expr converts to it.
type Tree struct{ root *Node }

// NewTree returns the tree with this root, which may be nil.
func NewTree(root *Node) Tree { return Tree{root} }

// Root returns the expression, or nil for the zero Tree. If a builder
// was misused, the root has no names, and binding it gives that error.
func (t Tree) Root() *Node { return t.root }

// Parse reads a filter or another single expression. Blank text gives nil. An error is an [*Error].
func Parse(text string, limits syntax.Limits) (*Node, error) { return grammar.Parse("", text, limits) }

// ParseSelect reads a select list. An error is an [*Error].
func ParseSelect(text string) ([]Item, error) { return grammar.ParseItems("select", text, false) }

// ParseOrder reads a list of order keys. An error is an [*Error].
func ParseOrder(text string) ([]Item, error) { return grammar.ParseItems("order by", text, true) }

// Name returns the column of this name.
func Name(name string) *Node { return syntax.Name(name) }

// Index returns index(dim).
func Index(dim string) *Node { return BuildCall("index", false, Name(dim)) }

// BuildCall returns a call of a function or an aggregate, as [syntax.Grammar.BuildCall] does.
func BuildCall(name string, distinct bool, args ...*Node) *Node {
	return grammar.BuildCall(name, distinct, args...)
}
