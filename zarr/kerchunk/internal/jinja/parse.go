// Package jinja renders the part of Jinja's templates that Kerchunk's
// specification uses: names, text, integer arithmetic and calls with named
// arguments. It refuses the rest, and bounds the work of one rendering.
package jinja

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Limits on a template and what it renders to, and on the operations in one rendering.
const (
	maxBytes = 8 << 10
	maxSteps = 256
)

// A Template is text with expressions in it. It is safe for concurrent use.
type Template struct{ parts []*node }

type node struct {
	op    string // an operator, or one of the constants below
	value Value
	name  string
	args  []*node
	names []string // of a call's arguments
}

const opValue, opName, opCall = "value", "name", "call"

// precedence has the binary operators, the loosest first.
var precedence = [][]string{{"+", "-"}, {"~"}, {"*", "//", "%"}}

type parser struct {
	rest  string
	nodes int
}

// Parse reads a template. What Jinja has and this package lacks gives an error that wraps errors.ErrUnsupported.
func Parse(text string) (*Template, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the template is longer than %d bytes", maxBytes)
	}
	t, p := new(Template), parser{rest: text}
	for p.rest != "" {
		plain, rest, found := strings.Cut(p.rest, "{{")
		if strings.Contains(plain, "{%") || strings.Contains(plain, "{#") {
			return nil, fmt.Errorf("Jinja's statements and comments, {%% and {#: %w", errors.ErrUnsupported) //nolint:staticcheck // It is a name.
		}
		if plain != "" {
			t.parts = append(t.parts, &node{op: opValue, value: Text(plain)})
		}
		if p.rest = rest; !found {
			break
		}
		if strings.HasPrefix(rest, "-") {
			return nil, fmt.Errorf("the control of white space, {{-: %w", errors.ErrUnsupported)
		}
		n, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		if !p.take("}}") {
			return nil, p.unexpected()
		}
		t.parts = append(t.parts, n)
	}
	return t, nil
}

func (p *parser) take(token string) (ok bool) {
	p.rest, ok = strings.CutPrefix(strings.TrimLeft(p.rest, " \t\r\n"), token)
	return ok
}

// span consumes the characters that pass a test.
func (p *parser) span(test func(rune) bool) string {
	p.take("")
	rest := strings.TrimLeftFunc(p.rest, test)
	text := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return text
}

func isWord(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

func (p *parser) unexpected() error {
	if p.take(""); p.rest == "" {
		return errors.New("it ends within {{ }}")
	}
	what := "syntax"
	switch first := p.rest[0]; {
	case first == '|':
		what = "filter"
	case first == '.' || first == '[':
		what = "attribute, index or fraction"
	}
	token := p.rest[:1]
	if p.rest = p.rest[1:]; token == "|" || isWord(rune(token[0])) {
		token += p.span(isWord)
	}
	return fmt.Errorf("the %s %q of Jinja: %w (templates may use names, text, whole numbers, + - * // %% ~, brackets and calls)", what, token, errors.ErrUnsupported)
}

func (p *parser) binary(level int) (*node, error) {
	if level == len(precedence) {
		return p.operand()
	}
	left, err := p.binary(level + 1)
	for i := 0; err == nil && i < len(precedence[level]); i++ {
		if op := precedence[level][i]; p.take(op) {
			var right *node
			right, err = p.binary(level + 1)
			left, i = &node{op: op, args: []*node{left, right}}, -1
		}
	}
	return left, err
}

func (p *parser) operand() (*node, error) {
	if p.nodes++; p.nodes > maxSteps {
		return nil, errTooLong
	}
	switch {
	case p.take("-"):
		n, err := p.operand()
		return &node{op: "-", args: []*node{{op: opValue}, n}}, err
	case p.take("("):
		n, err := p.binary(0)
		if err == nil && !p.take(")") {
			err = p.unexpected()
		}
		return n, err
	}
	for _, quote := range [...]string{`'`, `"`} {
		if p.take(quote) {
			text, rest, closed := strings.Cut(p.rest, quote)
			if p.rest = rest; !closed || strings.Contains(text, `\`) {
				return nil, errors.New("quoted text must end, and have no backslash")
			}
			return &node{op: opValue, value: Text(text)}, nil
		}
	}
	switch word := p.span(isWord); {
	case word == "":
		return nil, p.unexpected()
	case word[0] >= '0' && word[0] <= '9':
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number of 64 bits", word)
		}
		return &node{op: opValue, value: Int(n)}, nil
	case p.take("("):
		return p.call(word)
	default:
		return &node{op: opName, name: word}, nil
	}
}

func (p *parser) call(name string) (*node, error) {
	n := &node{op: opCall, name: name}
	for !p.take(")") {
		argument := p.span(isWord)
		if argument == "" || !p.take("=") {
			return nil, fmt.Errorf("the call of %q needs arguments of the form name=value, and a closing bracket", name)
		}
		value, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		n.names, n.args = append(n.names, argument), append(n.args, value)
		if !p.take(",") && !strings.HasPrefix(p.rest, ")") {
			return nil, p.unexpected()
		}
	}
	return n, nil
}
