package duck

// #include "capi.h"
import "C"

// A Kind says what an Expr is. There are others than those named here.
type Kind int

// The kinds, numbered as in DuckDB.
const (
	Cast         Kind = 12
	Not          Kind = 13
	IsNull       Kind = 14
	IsNotNull    Kind = 15
	Equal        Kind = 25
	NotEqual     Kind = 26
	Less         Kind = 27
	Greater      Kind = 28
	LessEqual    Kind = 29
	GreaterEqual Kind = 30
	In           Kind = 35
	NotIn        Kind = 36
	Between      Kind = 38 // either bound may be strict
	And          Kind = 50
	Or           Kind = 51
	Constant     Kind = 75
	Call         Kind = 141
	Column       Kind = 228
)

// An Expr is a part of a filter, as DuckDB has bound it.
type Expr struct {
	Kind Kind
	Args []*Expr
	// Name is the function of a Call, or the type that a Cast gives.
	Name string
	// Column is the place of a Column among the table's.
	Column int
	// Value is that of a Constant: nil, a bool, int64, uint64, float64, string,
	// time.Time or time.Duration, a []any for a list of text, or else [Other].
	Value any
}

// expr copies a filter that is offered through info.
func (c *callback) expr(info, node C.handle) *Expr {
	e := &Expr{Kind: Kind(get(c, func(out *C.int) C.int { return C.duckdb_v2_expression_get_type(node, out, c.err) }))}
	switch e.Kind {
	case Constant:
		e.Value = c.value(c.ownValue(func(out *C.handle) C.int { return C.duckdb_v2_expression_constant_get_value(node, out, c.err) }))
	case Column:
		used := get(c, func(out *C.idx) C.int { return C.duckdb_v2_expression_column_ref_get_index(node, out, c.err) })
		e.Column = int(get(c, func(out *C.idx) C.int {
			return C.duckdb_v2_table_function_filter_pushdown_get_column_index(info, used, out, c.err)
		}))
	case Cast:
		e.Name = c.typeName(func(out *C.handle) C.int { return C.duckdb_v2_expression_get_return_type(node, out, c.err) })
	case Call:
		e.Name = goString(get(c, func(out *C.text) C.int { return C.duckdb_v2_expression_function_get_name(node, out, c.err) }))
	}
	n := get(c, func(n *C.idx) C.int { return C.duckdb_v2_expression_get_child_count(node, n, c.err) })
	if n > maxArgs {
		return &Expr{}
	}
	for i := range n {
		e.Args = append(e.Args, c.expr(info, get(c, func(out *C.handle) C.int { return C.duckdb_v2_expression_get_child(node, i, out, c.err) })))
	}
	return e
}

// maxArgs bounds the work on a long list, as DuckDB walks through all the arguments to give one.
const maxArgs = 10_000
