package syntax

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/lex"
)

// A precedence says how tightly a construct binds its operands.
type precedence uint8

const (
	orLevel precedence = iota
	andLevel
	notLevel
	testLevel
	bitLevel
	sumLevel
	productLevel
	signLevel
	primaryLevel
)

var operatorLevels = map[string]precedence{"&": bitLevel, "+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel}

func (n *Node) level() precedence {
	switch {
	case n.Form == Or:
		return orLevel
	case n.Form == And:
		return andLevel
	case n.Form == Not && !n.Args()[0].hasInfixNot():
		return notLevel
	case n.Form >= Compare:
		return testLevel
	case n.Form == Arithmetic:
		return operatorLevels[n.Text]
	case n.Form == Negate || n.Form == Number:
		return signLevel
	}
	return primaryLevel
}

// hasInfixNot reports whether the negation of n is written with NOT after its first operand.
func (n *Node) hasInfixNot() bool { return Between <= n.Form && n.Form <= Like }

// encloses reports whether operand i of n stands between brackets or keywords of n's own.
func (n *Node) encloses(i int) bool {
	return n.Form == Call || n.Form == Aggregate || n.Form == Case || n.Form == In && i > 0
}

// brackets reports whether operand i of n needs brackets.
func (n *Node) brackets(i int) bool {
	inner := n.Args()[i].level()
	switch {
	case n.encloses(i):
		return false
	case n.Form == Negate, n.Form == Arithmetic && i > 0, Compare <= n.Form && n.Form <= Like:
		return inner <= n.level()
	}
	return inner < n.level()
}

// A printer writes no bracket that is not needed, so its text is never deeper than the one that was parsed.
type printer struct {
	text []byte
	most int // it may stop once it has more bytes
}

// String returns text that parses to the same tree. If a builder was misused it describes that, and does not parse.
func (n *Node) String() string { return n.upTo(math.MaxInt) }

// Brief returns the start of [Node.String], for a message.
func (n *Node) Brief() string { return lex.Clip(n.upTo(100)) }

// AsItem is [Node.String] for a select list, where a plain number would be a name.
func (n *Node) AsItem() string { return n.sign() + n.String() }

// sign returns the plus that keeps a literal from being read as a name where any word or number is one.
func (n *Node) sign() string {
	if n.Form == Null || n.Form == Bool || n.Form == Number && n.Text[0] != '-' {
		return "+"
	}
	return ""
}

func (n *Node) upTo(most int) string {
	if err := n.Err(); err != nil {
		return "<" + err.Error() + ">"
	}
	p := printer{most: most}
	p.node(n)
	return string(p.text)
}

func (p *printer) write(texts ...string) {
	for _, t := range texts {
		p.text = append(p.text, t...)
	}
}

// arg writes before, and then operand i of n.
func (p *printer) arg(before string, n *Node, i int) {
	if len(p.text) <= p.most {
		p.write(before)
		p.within(n.brackets(i), n.Args()[i])
	}
}

func (p *printer) within(brackets bool, n *Node) {
	if !brackets {
		p.node(n)
		return
	}
	p.write("(")
	p.node(n)
	p.write(")")
}

func (p *printer) node(n *Node) {
	if len(p.text) > p.most {
		return
	}
	switch args := n.Args(); n.Form {
	case And, Or:
		for i, m := range n.Members() {
			if i > 0 {
				p.write([...]string{And: " AND ", Or: " OR "}[n.Form])
			}
			p.within(m.level() < n.level(), m)
		}
	case Not:
		if args[0].hasInfixNot() {
			p.test(args[0], " NOT ")
		} else {
			p.arg("NOT ", n, 0)
		}
	case Compare, Between, In, IsNull, Like:
		p.test(n, " ")
	case Arithmetic:
		p.chain(n)
	case Negate:
		p.arg("-", n, 0)
	case Case:
		p.write("CASE")
		for i := 0; i+1 < len(args); i += 2 {
			p.arg(" WHEN ", n, i)
			p.arg(" THEN ", n, i+1)
		}
		if len(args)%2 == 1 {
			p.arg(" ELSE ", n, len(args)-1)
		}
		p.write(" END")
	case Call, Aggregate:
		p.call(n)
	default:
		p.write(n.leafText())
	}
}

func (p *printer) chain(n *Node) {
	links := []*Node{n}
	for ; n.Args()[0].Form == Arithmetic && !n.brackets(0); n = n.Args()[0] {
		links = append(links, n.Args()[0])
	}
	p.arg("", n, 0)
	for _, link := range slices.Backward(links) {
		p.arg(" "+link.Text+" ", link, 1)
	}
}

func (p *printer) call(n *Node) {
	p.write(n.Text, "(")
	if n.flags&distinct != 0 {
		p.write("DISTINCT ")
	}
	switch args := n.Args(); {
	case n.Form == Aggregate && len(args) == 0:
		p.write("*")
	case len(args) > 0 && takesAnyWord(n.Text):
		p.write(args[0].sign())
	}
	p.list(n, 0)
}

// list writes the operands of n from the given one on, and a closing bracket.
func (p *printer) list(n *Node, from int) {
	for i, separator := from, ""; i < len(n.Args()); i, separator = i+1, ", " {
		p.arg(separator, n, i)
	}
	p.write(")")
}

func (p *printer) test(n *Node, not string) {
	p.arg("", n, 0)
	switch n.Form {
	case Compare:
		p.arg(" "+relationSymbols[n.Relation]+" ", n, 1)
	case Between:
		p.arg(not+"BETWEEN ", n, 1)
		p.arg(" AND ", n, 2)
	case In:
		p.write(not, "IN (")
		p.list(n, 1)
	case IsNull:
		p.write(" IS", not, "NULL")
	default:
		p.arg(not+"LIKE ", n, 1)
		if len(n.Args()) > 2 {
			p.arg(" ESCAPE ", n, 2)
		}
	}
}

func (n *Node) leafText() string {
	switch n.Form {
	case Column:
		if strings.EqualFold(n.Text, "case") || strings.EqualFold(n.Text, "distinct") { // keywords in some places
			return `"` + n.Text + `"`
		}
		return lex.QuoteName(n.Text)
	case String:
		return lex.QuoteString(n.Text)
	case Bytes:
		return "X'" + hex.EncodeToString([]byte(n.Text)) + "'"
	case Timestamp:
		return "TIMESTAMP " + lex.QuoteString(n.Text)
	case Date:
		return "DATE " + lex.QuoteString(n.Text)
	case Interval:
		return "INTERVAL " + lex.QuoteString(n.Text)
	}
	return n.Text
}
