package reader

import (
	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

// A Query asks for rows. The zero Query asks for all rows and columns of the
// main grid. It survives JSON.
type Query struct {
	// From names the array whose cells are the rows. By default it is the one,
	// of those that the query names, that has all the dimensions it names.
	From string `json:"from,omitempty"`
	// Select lists the columns; an item may itself be a list with commas. A column is an
	// expression, such as t2m, month(time), t2m - 273.15 or mean(t2m), and may end in AS name.
	// With an aggregate, the columns that have none are the group keys, and sort the result.
	// With no item, or only *, the columns are the grid's dimensions and the arrays that fit it.
	Select []string `json:"select,omitempty"`
	// Where keeps the rows for which it is true.
	Where filter.Expr `json:"where,omitzero"`
	// Having keeps the groups for which it is true. It can use aggregates, keys and the names given with AS.
	Having filter.Expr `json:"having,omitzero"`
	// OrderBy lists the keys to sort by, with commas. Each is an expression or a name
	// given with AS, and may end in " desc". Nulls come last, and ties keep their order.
	OrderBy string `json:"order_by,omitempty"`
	// Limit, if not zero, is the most rows to return.
	Limit int64 `json:"limit,omitempty"`
	// Partition, if not zero, takes one part of the rows. It cannot be
	// combined with aggregates, OrderBy or Limit.
	Partition Partition `json:"partition,omitzero"`
	// On ties dimensions of the datasets that [Dataset.With] has named, as in clim.month = month(time). Several
	// are joined by AND. Each is tied to a constant, or to an expression that varies along one dimension.
	On filter.Expr `json:"on,omitzero"`
}

// A Partition is part Index, from 0, of Count disjoint parts of about equal
// work. The parts in order make up the whole, and do not depend on any index.
type Partition struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (q Query) internal() plan.Query {
	return plan.Query{
		From: q.From, Select: q.Select, Where: expr.Tree(q.Where).Root(), Having: expr.Tree(q.Having).Root(),
		OrderBy: q.OrderBy, Limit: q.Limit, Part: q.Partition.Index, Parts: q.Partition.Count,
		On: expr.Tree(q.On).Root(),
	}
}
