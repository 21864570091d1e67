package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/lex"
)

// Parse reads one expression, and returns nil for blank text. Clause names
// the text in errors, each of which is an [*Error].
func (g Grammar) Parse(clause, text string, limits Limits) (*Node, error) {
	p := g.newParser(clause, text, limits)
	var root *Node
	if p.token.Kind != lex.EOF {
		root = p.expression()
	}
	if err := p.end("AND, OR or the end"); err != nil {
		return nil, err
	}
	return root, nil
}

// parser descends recursively. After the first error it sees only the end of
// the text, so every rule unwinds with no checks of its own.
type parser struct {
	grammar     Grammar
	source      *source
	last, token lex.Token
	depth       extent
	spare       []Node // allocated together, and not yet used
	made        int
	err         *Error
}

func (g Grammar) newParser(clause, text string, limits Limits) *parser {
	p := &parser{grammar: g, source: &source{text, clause, limits}}
	if e := limits.check(extent{size: len(text)}); e != nil {
		p.failWith(0, e)
		e.Text = ""
	} else {
		p.advance()
	}
	return p
}

// end returns the first error, or one if there is more text.
func (p *parser) end(what string) error {
	if p.token.Kind != lex.EOF {
		if pos := p.token.Pos; p.accept("GROUP") {
			p.fail(pos, "there is no GROUP BY: beside an aggregate, the other items of the select list are the keys")
		}
		p.expected(what)
	}
	if p.err != nil {
		return p.err
	}
	return nil
}

func (p *parser) leaf(form Form, pos int, text string) *Node {
	if len(p.spare) == 0 {
		p.spare = make([]Node, min(p.made+4, 1024))
	}
	n := &p.spare[0]
	p.spare, p.made = p.spare[1:], p.made+1
	if *n = (Node{Form: form, pos: int32(pos), Text: text, source: p.source}); form == Column {
		n.flags = hasColumn
	}
	return n
}

func (p *parser) node(form Form, pos int, text string, args ...*Node) *Node {
	return p.leaf(form, pos, text).setArgs(args)
}

func (p *parser) failWith(pos int, e *Error) {
	if p.err == nil {
		e.Text, e.Pos, e.Clause = p.source.text, pos, p.source.clause
		p.err = e
	}
	p.token = lex.Token{Kind: lex.EOF, Pos: len(p.source.text), End: len(p.source.text)}
}

func (p *parser) fail(pos int, format string, args ...any) {
	p.failWith(pos, &Error{Msg: fmt.Sprintf(format, args...)})
}

func (p *parser) expected(what string) {
	t, found := p.token, "the end"
	if t.Kind != lex.EOF {
		found = lex.Clip(p.source.text[t.Pos:t.End])
	}
	p.fail(t.Pos, "expected %s, found %s", what, found)
}

func (p *parser) advance() {
	var err error
	p.last = p.token
	if p.token, err = lex.Next(p.source.text, p.token.End); err != nil {
		if e, ok := errors.AsType[*lex.Error](err); ok {
			p.fail(e.Pos, "%s", e.Msg)
		}
	}
}

// peek returns the token after the current one. If that is malformed, advance will say so.
func (p *parser) peek() lex.Token {
	t, _ := lex.Next(p.source.text, p.token.End)
	return t
}

func (p *parser) accept(word string) bool {
	if !p.token.Is(word) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) require(word, what string) {
	if !p.accept(word) {
		p.expected(what)
	}
}

// descend adds levels to one of the parser's depths.
func (p *parser) descend(depth *int, levels int) {
	*depth += levels
	if e := p.source.limits.check(p.depth); e != nil {
		p.failWith(p.last.Pos, e)
	}
}

// prefixed reads what follows NOT or a minus sign, which makes one level with a bracket after it.
func (p *parser) prefixed(rule func() *Node) *Node {
	if p.token.Is("(") {
		return rule()
	}
	p.descend(&p.depth.brackets, 1)
	n := rule()
	p.depth.brackets--
	return n
}

func (p *parser) expression() *Node { return p.connective(Or) }

// connective reads tests joined by AND, or such chains joined by OR.
func (p *parser) connective(form Form) *Node {
	var members []*Node
	pos := p.token.Pos
	for {
		var n *Node
		var more bool
		if form == Or {
			n, more = p.connective(And), p.accept("OR")
		} else {
			n, more = p.negation(), p.accept("AND")
		}
		if !more && members == nil {
			return n
		}
		if members = append(members, n); !more {
			return p.node(form, pos, "", members...)
		}
	}
}

func (p *parser) negation() *Node {
	if pos := p.token.Pos; p.accept("NOT") {
		return p.node(Not, pos, "", p.prefixed(p.negation))
	}
	left := p.arithmetic(bitLevel)
	if p.token.Is(",") || p.token.Is(")") {
		return left
	}
	return p.test(left)
}

func (p *parser) relation() Relation {
	if p.token.Kind != lex.Symbol {
		return 0
	}
	return Relation(max(0, slices.Index(relationSymbols, p.token.Text)))
}

// test reads the rest of a test of left, if one follows.
func (p *parser) test(left *Node) *Node {
	args, form, relation := []*Node{left}, Compare, p.relation()
	not := p.accept("NOT")
	switch {
	case relation != 0:
		p.advance()
		if args = append(args, p.arithmetic(bitLevel)); p.relation() != 0 {
			p.fail(p.token.Pos, "comparisons cannot be chained: expected AND between them, or BETWEEN")
		}
	case !not && p.accept("IS"):
		if form, not = IsNull, p.accept("NOT"); !p.accept("NAN") {
			p.require("NULL", "NULL")
		}
	case p.accept("BETWEEN"):
		form, args = Between, append(args, p.arithmetic(bitLevel))
		p.require("AND", "AND and an upper bound")
		args = append(args, p.arithmetic(bitLevel))
	case p.accept("IN"):
		form, args = In, p.list(args)
	case p.accept("LIKE"):
		if form, args = Like, append(args, p.arithmetic(bitLevel)); p.accept("ESCAPE") {
			args = append(args, p.arithmetic(bitLevel))
		}
	case not:
		p.expected("BETWEEN, IN or LIKE")
		return left
	default:
		return left
	}
	for _, a := range args[1:] {
		a.flags |= compared
	}
	n := p.node(form, int(left.pos), "", args...)
	if n.Relation = relation; not {
		return p.node(Not, int(left.pos), "", n)
	}
	return n
}

// list appends the items between two brackets to args.
func (p *parser) list(args []*Node) []*Node {
	p.require("(", "a list in brackets")
	// Room for a plain list at once spares a long one its copies. An item takes two bytes at least.
	items := p.source.text[p.token.Pos:]
	items = items[:max(0, strings.IndexAny(items, "()"))]
	args = slices.Grow(args, min(strings.Count(items, ","), len(items)/2)+1)
	p.descend(&p.depth.calls, 1)
	for more := !p.token.Is(")"); more; more = p.accept(",") {
		if len(args) == cap(args) {
			args = slices.Grow(args, len(args)) // append grows a long list by too little
		}
		args = append(args, p.expression())
	}
	p.depth.calls--
	p.require(")", "a comma or a closing bracket")
	return args
}

// arithmetic reads operands that are joined by operators of at least the given precedence.
func (p *parser) arithmetic(least precedence) *Node {
	left := p.signed()
	for p.token.Kind == lex.Symbol && !p.token.Is(",") && operatorLevels[p.token.Text] >= least {
		operator := p.token
		p.advance()
		left = p.node(Arithmetic, operator.Pos, operator.Text, left, p.arithmetic(operatorLevels[operator.Text]+1))
	}
	return left
}

// signed reads an operand with its signs. A sign before a number is a part of that literal.
func (p *parser) signed() *Node {
	for p.token.Is("+") {
		p.advance()
	}
	pos := p.token.Pos
	switch {
	case !p.accept("-"):
		return p.primary()
	case isNumber(p.token):
		return p.number(pos, "-")
	}
	return p.node(Negate, pos, "", p.prefixed(p.signed))
}
