package reader

import (
	"errors"
	"fmt"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/lex"
)

// A Query asks for rows. The zero Query asks for all rows and columns of the
// main grid. It survives JSON.
type Query struct {
	// From names the array whose cells are the rows. By default it is the one,
	// of those that the query names, that has all the dimensions it names.
	From string `json:"from,omitempty"`
	// Select lists the columns; an item may itself be a list with commas. A column is
	// a name, index(dim), a date part such as month(time), count(*), or count,
	// sum, mean, avg, min, max or std of one of these, and may end in AS name.
	// With an aggregate, the other columns are the group keys, and sort the result.
	// With no item, or only *, the columns are the grid's dimensions and the arrays that fit it.
	Select []string `json:"select,omitempty"`
	// Where keeps the rows for which it is true.
	Where filter.Expr `json:"where,omitzero"`
	// OrderBy names a selected column, and may end in " desc". Nulls come last,
	// and ties keep their order. It needs a Limit or an aggregate.
	OrderBy string `json:"order_by,omitempty"`
	// Limit, if not zero, is the most rows to return.
	Limit int64 `json:"limit,omitempty"`
	// Partition, if not zero, takes one part of the rows. It cannot be
	// combined with aggregates, OrderBy or Limit.
	Partition Partition `json:"partition,omitzero"`
}

// A Partition is part Index, from 0, of Count disjoint parts of about equal
// work. The parts in order make up the whole, and do not depend on any index.
type Partition struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// An item is one parsed column of a select list.
type item struct {
	typed string // as typed, without its alias
	alias string
	fn    agg.Func // zero unless it is an aggregate
	expr
}

// An expr is a column, or something derived from one row by row. Its name is empty in count(*).
type expr struct {
	name      string
	positions bool
	hasPart   bool
	part      calendar.Part
}

func (it *item) countsRows() bool { return it.fn == agg.Count && it.name == "" }

var aggregates = map[string]agg.Func{
	"count": agg.Count, "sum": agg.Sum, "mean": agg.Mean, "avg": agg.Mean, "min": agg.Min, "max": agg.Max, "std": agg.Std,
}

// parseSelect parses select lists. One that isName reports as a stored name needs no quotes.
func parseSelect(lists []string, isName func(string) bool) ([]item, error) {
	var items []item
	for _, text := range lists {
		if isName(text) {
			items = append(items, item{typed: text, expr: expr{name: text}})
			continue
		}
		p, err := newParser("select", text)
		for more := true; err == nil && more; more = p.accept(",") {
			var it item
			it, err = p.item()
			items = append(items, it)
		}
		if err == nil {
			err = p.end(`"," or the end`)
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

// parseOrder parses "column [asc|desc]".
func parseOrder(text string) (it item, descending bool, err error) {
	p, err := newParser("order by", text)
	if err == nil {
		it, err = p.item()
	}
	if err != nil {
		return it, false, err
	}
	if descending = p.accept("desc"); !descending {
		p.accept("asc")
	}
	return it, descending, p.end(`"asc", "desc" or the end, since rows are ordered by one column`)
}

type parser struct {
	clause, text string
	tokens       []lex.Token
	at           int
}

func newParser(clause, text string) (*parser, error) {
	tokens, err := lex.Scan(text)
	if bad := (*lex.Error)(nil); errors.As(err, &bad) {
		return nil, queryErrorf("%s %q: %s; put a name that holds such characters in double quotes", clause, text, bad.Msg)
	}
	return &parser{clause: clause, text: text, tokens: tokens}, err
}

func (p *parser) expected(what string) error {
	place := "the end"
	if t := p.tokens[p.at]; t.Kind != lex.EOF {
		place = fmt.Sprintf("%q", p.text[t.Pos:t.End])
	}
	return queryErrorf("%s %q: expected %s, found %s", p.clause, p.text, what, place)
}

// accept passes a symbol or keyword, if it is next.
func (p *parser) accept(word string) bool {
	t := p.tokens[p.at]
	ok := (t.Kind == lex.Symbol || t.Kind == lex.Name) && strings.EqualFold(t.Text, word)
	if ok {
		p.at++
	}
	return ok
}

func (p *parser) end(what string) error {
	if p.tokens[p.at].Kind != lex.EOF {
		return p.expected(what)
	}
	return nil
}

// name takes a number too, as the levels of an image are named so.
func (p *parser) name() (string, error) {
	t := p.tokens[p.at]
	if t.Kind != lex.Name && t.Kind != lex.QuotedName && t.Kind != lex.Number || t.Text == "" {
		return "", p.expected("a name")
	}
	p.at++
	return t.Text, nil
}

// function returns the name of the function that is called next, or "".
func (p *parser) function() string {
	if t := p.tokens[p.at]; t.Kind == lex.Name && p.tokens[p.at+1].Kind == lex.Symbol && p.tokens[p.at+1].Text == "(" {
		return strings.ToLower(t.Text)
	}
	return ""
}

func (p *parser) closing(err error) error {
	if err == nil && !p.accept(")") {
		return p.expected(`")"`)
	}
	return err
}

func (p *parser) item() (it item, err error) {
	start := p.tokens[p.at].Pos
	if it.fn = aggregates[p.function()]; it.fn == 0 {
		it.expr, err = p.expr()
	} else {
		if p.at += 2; it.fn != agg.Count || !p.accept("*") {
			it.expr, err = p.expr()
		}
		err = p.closing(err)
	}
	if err != nil {
		return it, err
	}
	it.typed = p.text[start:p.tokens[p.at-1].End]
	if p.accept("as") {
		it.alias, err = p.name()
	}
	return it, err
}

func (p *parser) expr() (e expr, err error) {
	function := p.function()
	if function == "" {
		e.name, err = p.name()
		return e, err
	}
	e.positions = function == "index"
	if e.part, e.hasPart = calendar.ParsePart(function); !e.hasPart && !e.positions {
		return e, p.expected("a column, index(), a date part such as month(), or one of count, sum, mean, min, max and std")
	}
	p.at += 2
	e.name, err = p.name()
	return e, p.closing(err)
}

// check refuses what no store could answer.
func (q *Query) check(aggregated bool) error {
	part := q.Partition
	switch {
	case q.Limit < 0:
		return queryErrorf("the limit cannot be negative: %d", q.Limit)
	case q.OrderBy != "" && q.Limit == 0 && !aggregated:
		return queryErrorf("--order-by (Query.OrderBy) needs a limit or an aggregate; to sort every row, hand the output to an SQL engine")
	case part == Partition{}:
	case part.Index < 0 || part.Index >= part.Count:
		return queryErrorf("partition %d/%d does not exist: the first number runs from 0 to one less than the second", part.Index, part.Count)
	case aggregated || q.OrderBy != "" || q.Limit != 0:
		return queryErrorf("a partition cannot be combined with aggregates, an order or a limit")
	}
	return nil
}
