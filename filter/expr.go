package filter

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/lex"
)

// An Expr is a filter that is not yet tied to any columns. It is immutable.
// The zero Expr matches every row. Compare two with [Expr.Equal].
type Expr struct{ root *syntax }

// A form is a construct of the language.
type form uint8

const (
	formAnd form = iota // with no kids, TRUE
	formOr              // with no kids, FALSE
	formNot
	formFlag
	formCompare
	formBetween
	formIn
	formIsNull
	formLike
	formDuring
	formNearest
	formLonBetween
)

// A relation is the set of outcomes for which a comparison is true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
)

var relationSymbols = []string{less: "<", equal: "=", less | equal: "<=", greater: ">", less | greater: "!=", greater | equal: ">="}

func (r relation) negated() relation { return r ^ (less | equal | greater) }

// mirrored returns the relation with its sides swapped.
func (r relation) mirrored() relation { return r&equal | r&less<<2 | r&greater>>2 }

// holds takes the result of a three-way comparison.
func (r relation) holds(order int) bool { return r>>(order+1)&1 != 0 }

// syntax is a node of an expression: a connective with kids, or a test with args.
type syntax struct {
	form     form
	relation relation
	kids     []*syntax
	args     []operand // the first is what is tested
	source   string    // the text that a test was parsed from
	// depth and size are about those of the printed form, and limits what a builder lets them grow to.
	depth, size int
	limits      limits
	err         error // set in place of all else if a builder was misused
}

type operandKind uint8

const (
	columnOperand operandKind = iota
	indexOperand
	partOperand
	nullOperand // this and all that follow are constants
	boolOperand
	numberOperand
	stringOperand
	bytesOperand
	timestampOperand
	dateOperand
	intervalOperand
)

type operand struct {
	kind operandKind
	part calendar.Part
	pos  int    // in the test's source
	text string // a column's name as typed, or a constant's content
}

func (o operand) isConstant() bool { return o.kind >= nullOperand }

func (o operand) String() string {
	switch o.kind {
	case columnOperand:
		return lex.QuoteName(o.text)
	case indexOperand:
		return "index(" + lex.QuoteName(o.text) + ")"
	case partOperand:
		return o.part.String() + "(" + lex.QuoteName(o.text) + ")"
	case stringOperand:
		return lex.QuoteString(o.text)
	case bytesOperand:
		return "X'" + hex.EncodeToString([]byte(o.text)) + "'"
	case timestampOperand:
		return "TIMESTAMP " + lex.QuoteString(o.text)
	case dateOperand:
		return "DATE " + lex.QuoteString(o.text)
	case intervalOperand:
		return "INTERVAL " + lex.QuoteString(o.text)
	default:
		return o.text
	}
}

// brief is the operand for use in a message.
func (o operand) brief() string { return lex.Clip(o.String()) }

func newTest(f form, r relation, source string, args ...operand) *syntax {
	s := &syntax{form: f, relation: r, source: source, args: args}
	for _, a := range args {
		s.size += len(a.text) + len(", ")
	}
	return s
}

// connect joins kids with AND, OR or NOT. Nested ANDs and ORs are left for
// members to flatten, so that adding to a long chain takes constant time.
func connect(f form, kids ...*syntax) *syntax {
	if f != formNot && len(kids) == 1 {
		return kids[0]
	}
	s := &syntax{form: f, kids: kids}
	for _, k := range kids {
		depth := k.depth
		if f == formNot && !k.hasInfixNot() || f == formAnd && k.form == formOr && k.isChain() {
			depth++
		}
		s.depth, s.size = max(s.depth, depth), min(s.size+k.size+len(" OR "), mostBytes+1)
		s.limits = s.limits.widen(k.limits)
	}
	return s
}

func (s *syntax) isChain() bool { return s.form <= formOr && len(s.kids) > 0 }

func (s *syntax) hasInfixNot() bool { return formBetween <= s.form && s.form <= formLike }

// members returns the kids of an AND or OR, with each of its own form replaced by that one's members.
func (s *syntax) members() []*syntax {
	var flat []*syntax
	for stack := slices.Clone(s.kids); len(stack) > 0; {
		k := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; k.form == s.form && k.isChain() {
			stack = append(stack, k.kids...)
		} else {
			flat = append(flat, k)
		}
	}
	slices.Reverse(flat)
	return flat
}

func (s *syntax) String() string {
	var b strings.Builder
	s.print(&b, false)
	return b.String()
}

// print writes no bracket that is not needed, so the text is never deeper than the one it came from.
func (s *syntax) print(b *strings.Builder, bracket bool) {
	switch {
	case bracket:
		b.WriteByte('(')
		s.print(b, false)
		b.WriteByte(')')
	case s.isChain():
		for i, k := range s.members() {
			if i > 0 {
				b.WriteString([...]string{formAnd: " AND ", formOr: " OR "}[s.form])
			}
			k.print(b, s.form == formAnd && k.isChain())
		}
	case s.form <= formOr:
		b.WriteString([...]string{formAnd: "TRUE", formOr: "FALSE"}[s.form])
	case s.form != formNot:
		s.printTest(b, " ")
	case s.kids[0].hasInfixNot():
		s.kids[0].printTest(b, " NOT ")
	default:
		b.WriteString("NOT ")
		s.kids[0].print(b, s.kids[0].isChain())
	}
}

func (s *syntax) printTest(b *strings.Builder, not string) {
	list := func(args []operand) {
		b.WriteByte('(')
		for i, a := range args {
			if i > 0 {
				b.WriteString(", ")
			}
			b.WriteString(a.String())
		}
		b.WriteByte(')')
	}
	if s.form >= formDuring {
		b.WriteString(functionOf(s.form).name)
		list(s.args)
		return
	}
	b.WriteString(s.args[0].String())
	switch s.form {
	case formCompare:
		b.WriteString(" " + relationSymbols[s.relation] + " " + s.args[1].String())
	case formBetween:
		b.WriteString(not + "BETWEEN " + s.args[1].String() + " AND " + s.args[2].String())
	case formIn:
		b.WriteString(not + "IN ")
		list(s.args[1:])
	case formIsNull:
		b.WriteString(" IS" + not + "NULL")
	case formLike:
		b.WriteString(not + "LIKE " + s.args[1].String())
		if len(s.args) > 2 {
			b.WriteString(" ESCAPE " + s.args[2].String())
		}
	default:
	}
}

// IsZero reports whether e is the zero Expr.
func (e Expr) IsZero() bool { return e.root == nil }

// String returns text that [Parse] reads as an equal expression: "" for the
// zero Expr. If a builder was misused it describes that, and does not parse.
func (e Expr) String() string {
	text, err := e.MarshalText()
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return string(text)
}

// Equal reports whether e and other are the same expression, whether parsed or
// built. Spacing, needless brackets and the letter case of keywords do not
// count; the order of terms and the spelling of names and constants do.
func (e Expr) Equal(other Expr) bool { return e.String() == other.String() }

// MarshalText returns [Expr.String], or an [*Error] if a builder was misused.
func (e Expr) MarshalText() ([]byte, error) {
	switch {
	case e.root == nil:
		return []byte{}, nil
	case e.root.err != nil:
		return nil, e.root.err
	}
	return []byte(e.root.String()), nil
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
	if e.root != nil {
		for _, m := range e.root.mentions(nil, map[string]int{}) {
			found = append(found, m.operand.text)
		}
	}
	return found
}

// Positional reports whether e has name, as it was typed, in index() and nowhere else.
func (e Expr) Positional(name string) bool {
	return e.root != nil && slices.ContainsFunc(e.root.mentions(nil, map[string]int{}), func(m mention) bool {
		return m.operand.text == name && m.positional
	})
}

// A mention is where a name first appears.
type mention struct {
	test       *syntax
	operand    operand
	positional bool // it appears only within index()
}

// mentions appends the names in s that are not yet seen, which has the place of each in found.
func (s *syntax) mentions(found []mention, seen map[string]int) []mention {
	for _, a := range s.args {
		if a.isConstant() {
			continue
		}
		if i, ok := seen[a.text]; !ok {
			seen[a.text], found = len(found), append(found, mention{s, a, a.kind == indexOperand})
		} else if a.kind != indexOperand {
			found[i].positional = false
		}
	}
	kids := s.kids
	if s.isChain() {
		kids = s.members()
	}
	for _, k := range kids {
		found = k.mentions(found, seen)
	}
	return found
}
