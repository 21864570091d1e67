package reader

import (
	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/places"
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

	// Points, if not zero, are the places to read. The dimensions that their columns locate give way to one, point,
	// which counts them from 0, and their columns are point.NAME. A point with no cell keeps its rows, with nulls.
	Points places.Points `json:"points,omitzero"`
	// PointColumns says which column of Points locates along a dimension or a 2-D latitude or longitude, by
	// its name in the store, as in {"lat": "Y"}. Those that it leaves out are matched by their names.
	PointColumns map[string]string `json:"point_columns,omitempty"`
	// Method says how Points take their values. The default is Nearest.
	Method Method `json:"method,omitempty"`
	// Regions, if not zero, keeps the cells whose centres lie in each of them, once for each. The column
	// region counts them from 0, and their properties are region.NAME. It cannot be combined with Points.
	Regions places.Regions `json:"regions,omitzero"`
	// Cover takes every cell that one of Regions overlaps, and adds the column cover, its share of the cell.
	Cover bool `json:"cover,omitempty"`
}

// A Method says how a point takes its value from the cells around it. Text, and
// integers that are not evenly spaced, are matched exactly by every method.
type Method string

const (
	// Nearest takes the nearest cell, unless the point is more than half a step outside the grid.
	Nearest Method = "nearest"
	// Exact takes the cell that has the point's coordinates, but for rounding noise.
	Exact Method = "exact"
	// Linear interpolates numbers, as float64. It gives null outside the grid, and where a neighbour with any weight is null.
	Linear Method = "linear"
)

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
		On: expr.Tree(q.On).Root(), Points: place.Points(q.Points).Table(), PointColumns: q.PointColumns, Method: string(q.Method),
		Regions: place.Regions(q.Regions), Cover: q.Cover,
	}
}
