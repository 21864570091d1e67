package filter

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/names"
)

// A function is a test that is written as a call.
type function struct {
	name, usage string
	least, most int // arguments
}

var functions = [...]function{
	{"during", "during(time, '2020-07')", 2, 2},
	{"nearest", "nearest(lat, 48.85) or nearest(lat, 48.85, 0.5)", 2, 3},
	{"lon_between", "lon_between(lon, -10, 10)", 3, 3},
}

func functionOf(f form) function { return functions[f-formDuring] }

var functionNames = []string{"during", "nearest", "lon_between", "index", "year", "month", "day", "hour", "minute", "dayofyear", "season"}

// Parse reads a filter. Blank text gives the zero Expr. Names, times and
// durations are checked later, by [Bind]. An error is an [*Error].
func Parse(text string, opts ...ParseOption) (Expr, error) {
	p := parser{text: text, limits: limits{defaultBytes, defaultDepth}}
	for _, opt := range opts {
		opt(&p.limits)
	}
	if len(text) > p.limits.bytes {
		return Expr{}, p.limits.tooLong()
	}
	var root *syntax
	if p.advance(); p.token.Kind != lex.EOF {
		root = p.chain(formOr, 0)
		root.limits = p.limits
	}
	if p.token.Kind != lex.EOF {
		p.expected("AND, OR or the end of the filter")
	}
	if p.err != nil {
		return Expr{}, p.err
	}
	return Expr{root}, nil
}

// parser descends recursively. After the first error it sees only the end of
// the text, so every rule unwinds with no checks of its own.
type parser struct {
	text        string
	limits      limits
	last, token lex.Token
	err         *Error
}

func (p *parser) failWith(pos int, e *Error) {
	if p.err == nil {
		e.Text, e.Pos = p.text, pos
		p.err = e
	}
	p.token = lex.Token{Kind: lex.EOF, Pos: len(p.text), End: len(p.text)}
}

func (p *parser) fail(pos int, format string, args ...any) {
	p.failWith(pos, &Error{Msg: fmt.Sprintf(format, args...)})
}

func (p *parser) expected(what string) {
	t, found := p.token, "the end"
	if t.Kind != lex.EOF {
		found = lex.Clip(p.text[t.Pos:t.End])
	}
	switch {
	case t.Is("-") && p.last.End == t.Pos && p.last.Kind == lex.Number:
		found += " (a date goes in single quotes)"
	case t.Is("-") && p.last.End == t.Pos && p.last.Kind == lex.Name:
		found += " (a name with a hyphen goes in double quotes)"
	case t.Is("-") || t.Is("+") || t.Is("*"):
		found += " (filters have no arithmetic)"
	}
	p.fail(t.Pos, "expected %s, found %s", what, found)
}

func (p *parser) advance() {
	var err error
	p.last = p.token
	if p.token, err = lex.Next(p.text, p.token.End); err != nil {
		if e, ok := errors.AsType[*lex.Error](err); ok {
			p.fail(e.Pos, "%s", e.Msg)
		}
	}
}

// peek returns the token after the current one. If that is malformed, advance will say so.
func (p *parser) peek() lex.Token {
	t, _ := lex.Next(p.text, p.token.End)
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

// chain reads terms joined by AND, or such chains joined by OR.
func (p *parser) chain(f form, depth int) *syntax {
	var kids []*syntax
	for more := true; more; {
		if f == formOr {
			kids, more = append(kids, p.chain(formAnd, depth)), p.accept("OR")
		} else {
			kids, more = append(kids, p.term(depth)), p.accept("AND")
		}
	}
	return connect(f, kids...)
}

func (p *parser) term(depth int) *syntax {
	if depth > p.limits.depth {
		p.failWith(p.last.Pos, p.limits.tooDeep())
	}
	switch {
	case p.accept("NOT"):
		if !p.token.Is("(") { // NOT and its bracket are one level
			depth++
		}
		return connect(formNot, p.term(depth))
	case p.accept("("):
		inner := p.chain(formOr, depth+1)
		p.require(")", "AND, OR or a closing bracket")
		return inner
	}
	for i, f := range functions {
		if p.token.Is(f.name) && p.peek().Is("(") {
			pos := p.token.Pos
			p.advance()
			args := p.list(nil)
			if len(args) < f.least || len(args) > f.most {
				p.fail(pos, "wrong number of arguments: expected %s", f.usage)
			}
			return newTest(formDuring+form(i), 0, p.text, args...)
		}
	}
	return p.test()
}

// list appends the operands between two brackets to args.
func (p *parser) list(args []operand) []operand {
	p.require("(", "a list in brackets")
	// Room for a plain list at once spares a long one its copies. An item takes two bytes at least.
	items, _, _ := strings.Cut(p.text[p.token.Pos:], ")")
	args = slices.Grow(args, min(strings.Count(items, ","), len(items)/2)+1)
	for more := !p.token.Is(")"); more; more = p.accept(",") {
		if len(args) == cap(args) {
			args = slices.Grow(args, len(args)) // append grows a long list by too little
		}
		args = append(args, p.operand())
	}
	p.require(")", "a comma or a closing bracket")
	return args
}

func (p *parser) test() *syntax {
	left := p.operand()
	if r := slices.Index(relationSymbols, p.token.Text); r > 0 && p.token.Kind == lex.Symbol {
		p.advance()
		s := newTest(formCompare, relation(r), p.text, left, p.operand())
		if p.token.Kind == lex.Symbol && slices.Contains(relationSymbols, p.token.Text) {
			p.fail(p.token.Pos, "comparisons cannot be chained: expected AND between them, or BETWEEN")
		}
		return s
	}
	var s *syntax
	not := p.accept("NOT")
	switch {
	case !not && p.accept("IS"):
		not = p.accept("NOT")
		if !p.accept("NAN") {
			p.require("NULL", "NULL")
		}
		s = newTest(formIsNull, 0, p.text, left)
	case p.accept("BETWEEN"):
		lo := p.operand()
		p.require("AND", "AND and an upper bound")
		s = newTest(formBetween, 0, p.text, left, lo, p.operand())
	case p.accept("IN"):
		s = newTest(formIn, 0, p.text, p.list([]operand{left})...)
	case p.accept("LIKE"):
		args := []operand{left, p.operand()}
		if p.accept("ESCAPE") {
			args = append(args, p.operand())
		}
		s = newTest(formLike, 0, p.text, args...)
	case not:
		p.expected("BETWEEN, IN or LIKE")
		return connect(formOr)
	default:
		return p.flag(left)
	}
	if not {
		return connect(formNot, s)
	}
	return s
}

// flag makes a test of an operand that stands alone.
func (p *parser) flag(o operand) *syntax {
	t := p.token
	if ended := t.Kind == lex.EOF || t.Is(")") || t.Is("AND") || t.Is("OR"); !ended || o.kind != columnOperand && o.kind != boolOperand {
		p.expected("a comparison, BETWEEN, IN, IS NULL or LIKE")
	}
	switch {
	case o.kind != boolOperand:
		return newTest(formFlag, 0, p.text, o)
	case o.text == "TRUE":
		return connect(formAnd)
	}
	return connect(formOr)
}

func (p *parser) operand() operand {
	t := p.token
	o := operand{pos: t.Pos, text: t.Text}
	switch {
	case t.Kind == lex.String:
		o.kind = stringOperand
	case t.Is("NULL") || t.Is("NAN"):
		o.kind, o.text = nullOperand, "NULL"
	case t.Is("TRUE") || t.Is("FALSE"):
		o.kind, o.text = boolOperand, strings.ToUpper(t.Text)
	case t.Kind == lex.Number || t.Is("-") || t.Is("+") || t.Is("INF") || t.Is("INFINITY"):
		return operand{kind: numberOperand, pos: t.Pos, text: p.number()}
	case t.Kind == lex.Name && !lex.IsReserved(t.Text):
		p.advance()
		return p.afterWord(t)
	case t.Kind != lex.QuotedName:
		p.expected("a column or a value")
	}
	p.advance()
	return o
}

func (p *parser) number() string {
	sign := ""
	if p.accept("-") {
		sign = "-"
	} else {
		p.accept("+")
	}
	text := p.token.Text
	if p.token.Is("INF") || p.token.Is("INFINITY") {
		text = literal.Infinity
	} else if p.token.Kind != lex.Number {
		p.expected("a number")
	}
	p.advance()
	return sign + text
}

// afterWord reads the rest of an operand that starts with a bare word. Only
// what follows makes the word a function or a type, so columns may be called year or date.
func (p *parser) afterWord(word lex.Token) operand {
	o := operand{pos: word.Pos, text: p.token.Text}
	isString := p.token.Kind == lex.String
	switch {
	case p.token.Is("("):
		return p.call(word)
	case word.Is("INTERVAL") && (isString || p.token.Kind == lex.Number):
		o.kind = intervalOperand
		if p.advance(); p.token.Kind == lex.Name && !lex.IsReserved(p.token.Text) {
			o.text += " " + p.token.Text
			p.advance()
		}
		return o
	case isString && word.Is("TIMESTAMP"):
		o.kind = timestampOperand
	case isString && word.Is("DATE"):
		o.kind = dateOperand
	case isString && word.Is("X") && word.End == p.token.Pos:
		data, err := hex.DecodeString(o.text)
		if err != nil {
			p.fail(word.Pos, "expected pairs of hexadecimal digits, as in X'0aff'")
		}
		o.kind, o.text = bytesOperand, string(data)
	default:
		return operand{pos: word.Pos, text: word.Text}
	}
	p.advance()
	return o
}

// call reads the brackets after index or a date part.
func (p *parser) call(word lex.Token) operand {
	o, name := operand{kind: indexOperand, pos: word.Pos}, strings.ToLower(word.Text)
	if part, ok := calendar.ParsePart(name); ok {
		o.kind, o.part = partOperand, part
	} else if name != "index" {
		switch best, ok := names.Closest(name, functionNames); {
		case best == name:
			p.fail(word.Pos, "%s is a test of its own: expected a column or a value", name)
		case ok:
			p.fail(word.Pos, "unknown function %s: did you mean %s?", name, best)
		default:
			p.fail(word.Pos, "unknown function %s: expected one of %s", lex.Clip(name), strings.Join(functionNames, ", "))
		}
	}
	p.advance()
	if t := p.token; t.Kind != lex.QuotedName && (t.Kind != lex.Name || lex.IsReserved(t.Text)) {
		p.expected("the name of a column")
	}
	o.text = p.token.Text
	p.advance()
	p.require(")", "a closing bracket")
	return o
}
