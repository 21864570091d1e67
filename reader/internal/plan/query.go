package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A Query is what reader.Query asks, which documents the fields.
type Query struct {
	From          string
	Select        []string
	Where, Having *expr.Node
	OrderBy       string
	Limit         int64
	// Others are the datasets that the query can name, and On ties their dimensions.
	Others []Other
	On     *expr.Node
	// Points, which may be nil, and Regions, which may be zero, are the places to read.
	Points       *place.Table
	PointColumns map[string]string
	Method       string
	Regions      place.Regions
	Cover        bool
	// The query takes part number Part of Parts, unless both are zero.
	Part, Parts int
	// Columns says what is selected. With any other than Listed, Select is ignored and From is needed.
	Columns Columns
}

// nameClause has an error in Having or On say so, as both were parsed as filters.
func (q *Query) nameClause(err error) error {
	switch bad, ok := errors.AsType[*expr.Error](err); {
	case !ok || bad.Clause != "" || q.Where.IsAtFault(bad):
	case q.Having.IsAtFault(bad):
		bad.Clause = "having"
	case q.On.IsAtFault(bad):
		bad.Clause = "on"
	}
	return err
}

// Columns is a way to choose the columns of a result.
type Columns uint8

// The ways.
const (
	Listed       Columns = iota // the select list
	ArrayAndAxes                // the dimensions of From, and then From itself unless it is one of them
	ArrayAlone                  // the stored array From, even if it is a coordinate
)

// ParseSelect parses select lists. One that is the name of an array needs no quotes.
func ParseSelect(cat *catalog.Catalog, lists []string) ([]expr.Item, error) {
	var items []expr.Item
	for _, text := range lists {
		if cat.IsArray(text) {
			items = append(items, nameItem(text))
			continue
		}
		more, err := expr.ParseSelect(text)
		if err != nil {
			return nil, diag.Query(err)
		}
		items = append(items, more...)
	}
	return items, nil
}

func nameItem(name string) expr.Item { return expr.Item{Node: expr.Name(name), Text: name} }

// A parsed query has its select list and its order as trees.
type parsed struct {
	items, order []expr.Item
	aggregated   bool
}

func parse(cat *catalog.Catalog, q *Query) (p parsed, err error) {
	if star := len(q.Select) == 1 && strings.TrimSpace(q.Select[0]) == "*" && !cat.IsArray(q.Select[0]); !star && q.Columns == Listed {
		if p.items, err = ParseSelect(cat, q.Select); err != nil {
			return p, err
		}
	}
	switch {
	case q.OrderBy == "":
	case cat.IsArray(q.OrderBy) || slices.Contains(p.labels(), q.OrderBy):
		p.order = []expr.Item{nameItem(q.OrderBy)}
	default:
		if p.order, err = expr.ParseOrder(q.OrderBy); err != nil {
			return p, diag.Query(err)
		}
	}
	for _, n := range []*expr.Node{q.Where, q.Having, q.On} {
		if n != nil && n.Err() != nil {
			return p, diag.Query(n.Err())
		}
	}
	p.aggregated = q.Having != nil && q.Having.HasAggregate() ||
		slices.ContainsFunc(slices.Concat(p.items, p.order), func(it expr.Item) bool { return it.Node.HasAggregate() })
	return p, p.check(q)
}

// labels returns, for each item, the name by which an order or a filter of groups can refer to it. It is empty for a plain column.
func (p *parsed) labels() []string {
	labels := make([]string, len(p.items))
	for i, it := range p.items {
		if _, plain := it.Node.Name(); it.Alias != "" {
			labels[i] = it.Alias
		} else if !plain {
			labels[i] = it.Text
		}
	}
	return labels
}

// labelled returns the item that n refers to by its label, or -1.
func (p *parsed) labelled(n *expr.Node) int {
	typed, ok := n.Name()
	if !ok || typed == "" {
		return -1
	}
	labels := p.labels()
	isPlain := func(it expr.Item) bool {
		name, _ := it.Node.Name()
		return it.Alias == "" && name == typed
	}
	if name, err := names.Resolve(typed, labels); err == nil && (name == typed || !slices.ContainsFunc(p.items, isPlain)) {
		return slices.Index(labels, name)
	}
	return -1
}

// check refuses what no store could answer.
func (p *parsed) check(q *Query) error {
	for _, it := range p.order {
		if it.Node.Form == syntax.String {
			return diag.Query(it.Node.Errorf("a text gives no order: a name is bare, or in double quotes"))
		}
	}
	switch _, known := methods[q.Method]; {
	case q.Points != nil && q.Regions.Table() != nil:
		return diag.Queryf("Query.Points and Query.Regions cannot be combined")
	case !known:
		return diag.Queryf("Query.Method is nearest, exact or linear, not %q", q.Method)
	case q.Points == nil && (q.Method != "" || len(q.PointColumns) > 0):
		return diag.Queryf("Query.Method and Query.PointColumns apply to Query.Points, and the query has none")
	case q.Cover && q.Regions.Table() == nil:
		return diag.Queryf("Query.Cover applies to Query.Regions, and the query has none")
	case q.Limit < 0:
		return diag.Queryf("the limit cannot be negative: %d", q.Limit)
	case q.Having != nil && !p.aggregated && q.Where != nil:
		return diag.Queryf("Query.Having filters groups, and the query has no aggregate; add the test to the filter of rows")
	case q.Having != nil && !p.aggregated:
		return diag.Queryf("Query.Having filters groups, and the query has no aggregate; Query.Where filters rows")
	case p.aggregated && len(p.items) == 0:
		return diag.Queryf("a query with an aggregate needs Query.Select, to name the keys of its groups")
	case q.Part == 0 && q.Parts == 0:
	case q.Part < 0 || q.Part >= q.Parts:
		return diag.Queryf("partition %d/%d does not exist: the first number runs from 0 to one less than the second", q.Part, q.Parts)
	case p.aggregated || q.OrderBy != "" || q.Limit != 0:
		return diag.Queryf("a partition cannot be combined with aggregates, an order or a limit")
	}
	return nil
}

// mentions returns the names in the query that stand for columns, in order.
func (p *parsed) mentions(q *Query) (all []expr.Mention) {
	for _, it := range p.items {
		all = append(all, it.Node.Mentions()...)
	}
	all = append(all, q.Where.Mentions()...)
	for _, n := range p.later(q) {
		// Within an aggregate a name is a column, whatever the items are called.
		var measured []string
		n.Walk(func(part *expr.Node) bool {
			if _, ok := part.Aggregate(); ok {
				for _, m := range part.Mentions() {
					measured = append(measured, m.Name)
				}
			}
			return part.HasAggregate()
		})
		all = append(all, slices.DeleteFunc(n.Mentions(), func(m expr.Mention) bool {
			return !m.Positional && !m.Constant && p.labelled(m.At) >= 0 && !slices.Contains(measured, m.Name)
		})...)
	}
	if q.From != "" {
		all = append(all, expr.Mention{Name: q.From})
	}
	return all
}

// later returns the expressions that can refer to the items of the select list.
func (p *parsed) later(q *Query) (nodes []*expr.Node) {
	if q.Having != nil {
		nodes = append(nodes, q.Having)
	}
	for _, it := range p.order {
		nodes = append(nodes, it.Node)
	}
	return nodes
}

// countsRows reports whether the query has count(*).
func (p *parsed) countsRows(q *Query) (found bool) {
	nodes := p.later(q)
	for _, it := range p.items {
		nodes = append(nodes, it.Node)
	}
	for _, n := range nodes {
		n.Walk(func(part *expr.Node) bool {
			call, ok := part.Aggregate()
			found = found || ok && len(call.Args) == 0
			return part.HasAggregate()
		})
	}
	return found
}
