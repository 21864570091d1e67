package filter

import (
	"slices"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
)

// An Expr is a filter that is not yet tied to any columns. It is immutable.
// The zero Expr matches every row. Compare two with [Expr.Equal].
type Expr expr.Tree

func newExpr(root *expr.Node) Expr { return Expr(expr.NewTree(root)) }

func (e Expr) node() *expr.Node { return expr.Tree(e).Root() }

// Parse reads a filter. Blank text gives the zero Expr. Names, types, times and
// durations are checked later, by [Bind]. An error is an [*Error].
func Parse(text string, opts ...ParseOption) (Expr, error) {
	l := limits(syntax.DefaultLimits())
	for _, opt := range opts {
		opt(&l)
	}
	root, err := expr.Parse(text, syntax.Limits(l))
	return newExpr(root), err
}

type limits syntax.Limits

// A ParseOption changes a limit of [Parse]. A raised limit also holds for what
// builders make of the parsed expression.
type ParseOption func(*limits)

// WithMaxBytes sets the length of the longest filter, up to 1 GiB. The default,
// which n <= 0 keeps, is 16 MiB.
func WithMaxBytes(n int) ParseOption {
	return func(l *limits) {
		if n > 0 {
			l.Bytes = min(n, syntax.MostBytes)
		}
	}
}

// WithMaxDepth sets how many levels deep brackets and NOT may nest, and
// likewise calls, up to 100,000. The default, which n <= 0 keeps, is 1,000.
func WithMaxDepth(n int) ParseOption {
	return func(l *limits) {
		if n > 0 {
			l.Depth = min(n, syntax.MostDepth)
		}
	}
}

// IsZero reports whether e is the zero Expr.
func (e Expr) IsZero() bool { return e.node() == nil }

// String returns text that [Parse] reads as an equal expression: "" for the
// zero Expr. If a builder was misused it describes that, and does not parse.
func (e Expr) String() string {
	if e.IsZero() {
		return ""
	}
	return e.node().String()
}

// Equal reports whether e and other are the same expression, whether parsed or
// built. Spacing, needless brackets and the letter case of keywords do not
// count; the order of terms and the spelling of names and constants do.
func (e Expr) Equal(other Expr) bool { return e.String() == other.String() }

// MarshalText returns [Expr.String], or an [*Error] if a builder was misused.
func (e Expr) MarshalText() ([]byte, error) {
	if !e.IsZero() && e.node().Err() != nil {
		return nil, e.node().Err()
	}
	return []byte(e.String()), nil
}

// UnmarshalText is [Parse] with the default limits.
func (e *Expr) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*e = parsed
	}
	return err
}

// Columns returns the names in e as they were typed, in order and each once.
// index(lat) names lat, and month(time) names time.
func (e Expr) Columns() []string {
	var found []string
	for _, m := range e.node().Mentions() {
		found = append(found, m.Name)
	}
	return found
}

// Positional reports whether e has name, as it was typed, in index() or as the dimension of shift(), and nowhere else.
func (e Expr) Positional(name string) bool {
	return slices.ContainsFunc(e.node().Mentions(), func(m expr.Mention) bool { return m.Name == name && m.Positional })
}
