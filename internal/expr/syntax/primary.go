package syntax

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
)

// primary reads a literal, a name, a call, a CASE or an expression in brackets.
func (p *parser) primary() *Node {
	t := p.token
	form, text := Column, t.Text
	switch {
	case isNumber(t):
		return p.number(t.Pos, "")
	case p.accept("("):
		p.descend(&p.depth.brackets, 1)
		inner := p.expression()
		p.depth.brackets--
		p.require(")", "AND, OR or a closing bracket")
		return inner
	case t.Kind == lex.String:
		form = String
	case t.Is("NULL") || t.Is("NAN"):
		form, text = Null, "NULL"
	case t.Is("TRUE") || t.Is("FALSE"):
		form, text = Bool, strings.ToUpper(text)
	case t.Kind == lex.Name && !lex.IsReserved(text):
		p.advance()
		return p.afterWord(t)
	case t.Kind != lex.QuotedName:
		p.expected("a column or a value")
	}
	p.advance()
	return p.leaf(form, t.Pos, text)
}

func isNumber(t lex.Token) bool { return t.Kind == lex.Number || t.Is("INF") || t.Is("INFINITY") }

// bareDate is a date without its quotes, which must not pass for a subtraction.
var bareDate = regexp.MustCompile(`^\d{4}-(0[1-9]|1[012])-[0-3]\d(\D|$)`)

func (p *parser) number(pos int, sign string) *Node {
	t := p.token
	if t.Kind != lex.Number {
		t.Text = literal.Infinity
	}
	if p.advance(); p.token.Is("-") && len(t.Text) == len("2020") && bareDate.MatchString(p.source.text[t.Pos:]) {
		p.fail(t.Pos, "a date goes in single quotes; for a subtraction, put spaces round the signs")
	}
	return p.leaf(Number, pos, sign+t.Text)
}

func isAny(t lex.Token, words ...string) bool { return slices.ContainsFunc(words, t.Is) }

// afterWord reads the rest of an operand that starts with a bare word. Only what follows
// makes the word a function or a keyword, so columns may be called year, date or case.
func (p *parser) afterWord(word lex.Token) *Node {
	form, text := Column, p.token.Text
	isString := p.token.Kind == lex.String
	switch {
	case p.token.Is("("):
		n := p.call(word)
		p.refuseSuffix()
		return n
	case word.Is("CASE") && p.token.Is("WHEN"):
		return p.cases(word)
	case word.Is("INTERVAL") && (isString || p.token.Kind == lex.Number):
		p.advance()
		if t := p.token; t.Kind == lex.Name && !lex.IsReserved(t.Text) && !isAny(t, "AS", "ASC", "DESC", "WHEN", "THEN", "ELSE", "END", "ESCAPE") {
			text += " " + t.Text
			p.advance()
		}
		return p.leaf(Interval, word.Pos, text)
	case isString && word.Is("TIMESTAMP"):
		form = Timestamp
	case isString && word.Is("DATE"):
		form = Date
	case isString && word.Is("X") && word.End == p.token.Pos:
		data, err := hex.DecodeString(text)
		if err != nil {
			p.fail(word.Pos, "expected pairs of hexadecimal digits, as in X'0aff'")
		}
		form, text = Bytes, string(data)
	default:
		if word.Is("CASE") && p.peek().Is("WHEN") && !isAny(p.token, "THEN", "ELSE", "END") && p.token.Kind != lex.Symbol && !lex.IsReserved(text) {
			p.expected("WHEN and a test, as in CASE WHEN a = 1 THEN b END")
		}
		return p.leaf(form, word.Pos, word.Text)
	}
	p.advance()
	return p.leaf(form, word.Pos, text)
}

func (p *parser) cases(word lex.Token) *Node {
	var args []*Node
	p.descend(&p.depth.calls, 1)
	for p.accept("WHEN") {
		args = append(args, p.expression())
		p.require("THEN", "THEN")
		args = append(args, p.expression())
	}
	if p.accept("ELSE") {
		args = append(args, p.expression())
		p.require("END", "END")
	} else {
		p.require("END", "WHEN, ELSE or END")
	}
	p.depth.calls--
	return p.node(Case, word.Pos, "", args...)
}

// call reads the brackets after the name of a function or an aggregate.
func (p *parser) call(word lex.Token) *Node {
	name := strings.ToLower(word.Text)
	form, signature, err := p.grammar.lookUp(name)
	if err != nil {
		p.fail(word.Pos, "%v", err)
	}
	p.advance()
	n := p.leaf(form, word.Pos, name)
	aggregate, _ := agg.Lookup(name)
	if aggregate.Star && p.accept("*") {
		p.require(")", "a closing bracket")
		return n.setArgs(nil)
	}
	if next := p.peek(); form == Aggregate && p.token.Is("DISTINCT") && startsOperand(next) {
		if n.flags |= distinct; !aggregate.Distinct {
			p.fail(p.token.Pos, "%s does not take DISTINCT: expected %s", name, signature.Usage)
		}
		p.advance()
	}
	var args []*Node
	p.descend(&p.depth.calls, 1)
	for more := !p.token.Is(")"); more; more = p.accept(",") {
		if len(args) == 0 && takesAnyWord(name) || len(args)+1 == signature.Dimension {
			args = append(args, p.nameOrExpression(",", ")"))
		} else {
			args = append(args, p.expression())
		}
	}
	p.depth.calls--
	p.require(")", "a comma or a closing bracket")
	if err := signature.accept(args); err != nil {
		p.fail(word.Pos, "%v", err)
	}
	return n.setArgs(args)
}

// refuseSuffix names the way to do what SQL writes after a call.
func (p *parser) refuseSuffix() {
	switch {
	case p.token.Is("OVER") && p.peek().Is("("):
		p.fail(p.token.Pos, "there is no OVER: shift(x, time, 1) reads a neighbour, and zarrq sql has window functions")
	case p.token.Is("FILTER") && p.peek().Is("("):
		p.fail(p.token.Pos, "there is no FILTER: an aggregate skips nulls, so write mean(CASE WHEN test THEN x END)")
	}
}

func startsOperand(t lex.Token) bool { return t.Kind != lex.Symbol || isAny(t, "(", "-", "+") }

// canName reports whether t can be a name where nothing else may stand. The levels of an image are called 0, 1 and so on.
func canName(t lex.Token) bool {
	return (t.Kind == lex.Name || t.Kind == lex.QuotedName || t.Kind == lex.Number) && t.Text != ""
}

// nameOrExpression takes any word or number for a name, if the end of the text or one of ends comes next.
func (p *parser) nameOrExpression(ends ...string) *Node {
	t := p.token
	if next := p.peek(); !canName(t) || next.Kind != lex.EOF && !isAny(next, ends...) {
		return p.expression()
	}
	p.advance()
	return p.leaf(Column, t.Pos, t.Text)
}

// An Item is one column of a select list, or one key of an order.
type Item struct {
	Node *Node
	// Text is the item as typed, without its alias and direction.
	Text string
	// Alias is the name after AS, or empty.
	Alias      string
	Descending bool
}

// ParseItems reads a select list or, if ordered is set, a list of keys that may each end in ASC or DESC.
func (g Grammar) ParseItems(clause, text string, ordered bool) ([]Item, error) {
	p := g.newParser(clause, text, DefaultLimits())
	ends, what := []string{",", "AS"}, "an operator, AS, a comma or the end"
	if ordered {
		ends, what = append(ends, "ASC", "DESC"), "an operator, ASC, DESC, a comma or the end"
	}
	var items []Item
	for more := true; more; more = p.accept(",") {
		start := p.token.Pos
		if next := p.peek(); p.token.Is("*") {
			p.fail(start, "* stands only alone: list the columns")
		} else if p.token.Is("DISTINCT") && canName(next) && !isAny(next, "AS", "ASC", "DESC") && !lex.IsReserved(next.Text) {
			p.fail(start, "there is no DISTINCT: beside an aggregate such as count(*), each key comes once")
		}
		item := Item{Node: p.nameOrExpression(ends...)}
		item.Text = text[start:max(start, p.last.End)]
		if p.accept("AS") {
			if item.Alias = p.token.Text; !canName(p.token) {
				p.expected("a name")
			}
			p.advance()
		}
		item.Descending = ordered && !p.accept("ASC") && p.accept("DESC")
		items = append(items, item)
	}
	if err := p.end(what); err != nil {
		return nil, err
	}
	return items, nil
}
