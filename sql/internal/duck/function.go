// Package duck is all of the module's cgo. It gives DuckDB table functions that
// yield Arrow batches and see the query's filters, and streams results as Arrow batches.
//
// Only DuckDB's second C API has a hook for filters. The Go bindings link it but
// do not declare it, so capi.h does.
package duck

// #include "capi.h"
import "C"

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Function is a table function.
type Function struct {
	Name string
	// Parameters has one that is positional, and then those that are named and optional.
	Parameters []Parameter
	// Bind gets the text of SessionSetting, and a value for each parameter: see [Expr.Value].
	Bind func(session string, args []any) (Table, error)
}

// A Parameter has a name and an SQL type.
type Parameter struct{ Name, Type string }

// A Table is one use of a function in a statement.
type Table interface {
	// Fields returns the columns, whose names differ also if letter case is ignored.
	Fields() []arrow.Field
	// Rows estimates the number of rows.
	Rows() int64
	// Offer shows a filter that DuckDB applies to the rows of every scan.
	Offer(filter *Expr)
	// Start begins a scan of some columns.
	Start(session string, columns []int) (Scan, error)
	Close()
}

// A Scan is a stream of batches that several threads share.
type Scan interface {
	// Threads returns how many threads are of use.
	Threads() int
	// Next returns a batch that the caller releases, or nil at the end. It is safe for concurrent use.
	Next() (arrow.RecordBatch, error)
	Close()
}

//export zarrqBind
func zarrqBind(info, result, context C.handle, slot *C.handle) {
	respond(slot, func(c *callback) error {
		f := state[*Function](c, func(id *C.uintptr_t) C.int { return C.duckdb_v2_function_bind_get_user_data(info, id, c.err) })
		args := make([]any, len(f.Parameters))
		for i := range args {
			args[i] = c.value(c.ownValue(func(out *C.handle) C.int {
				return C.duckdb_v2_function_bind_get_arg_value(info, C.idx(i), out, c.err)
			}))
		}
		table, err := f.Bind(c.setting(context, SessionSetting), args)
		if err != nil {
			return err
		}
		c.check(C.duckdb_v2_function_bind_set_bind_data(info, handOver(table), c.err))
		for _, field := range table.Fields() {
			name := TypeName(field.Type)
			if name == "" {
				return fmt.Errorf("column %s: SQL has no type for %s", field.Name, field.Type)
			}
			c.check(C.duckdb_v2_table_function_bind_add_result_column(result, c.text(field.Name), c.newType(c.factory(context), name), c.err))
		}
		c.check(C.duckdb_v2_table_function_bind_set_cardinality(result, C.idx(table.Rows()), false, c.err))
		return nil
	})
}

// MergingPass is the pass of DuckDB's optimiser that merges scans which look alike. It cannot see
// that they were offered different filters, so none is offered unless disabled_optimizers names it.
const MergingPass = "common_subplan"

// zarrqOfferFilters accepts no filter, so DuckDB still applies each. It shows
// strict bounds as BETWEEN, so nobody else could apply them exactly.
//
//export zarrqOfferFilters
func zarrqOfferFilters(info, context C.handle, slot *C.handle) {
	respond(slot, func(c *callback) error {
		if !strings.Contains(c.setting(context, "disabled_optimizers"), MergingPass) {
			return nil
		}
		table := state[Table](c, func(id *C.uintptr_t) C.int {
			return C.duckdb_v2_table_function_filter_pushdown_get_bind_data(info, id, c.err)
		})
		for i := range get(c, func(n *C.idx) C.int {
			return C.duckdb_v2_table_function_filter_pushdown_get_filter_count(info, n, c.err)
		}) {
			table.Offer(c.expr(info, get(c, func(out *C.handle) C.int {
				return C.duckdb_v2_table_function_filter_pushdown_get_filter(info, i, out, c.err)
			})))
		}
		return nil
	})
}

//export zarrqStartScan
func zarrqStartScan(info, context C.handle, slot *C.handle) {
	respond(slot, func(c *callback) error {
		table := state[Table](c, func(id *C.uintptr_t) C.int {
			return C.duckdb_v2_table_function_init_global_get_bind_data(info, id, c.err)
		})
		var columns []int
		for i := range get(c, func(n *C.idx) C.int { return C.duckdb_v2_table_function_init_global_get_column_count(info, n, c.err) }) {
			columns = append(columns, int(get(c, func(column *C.idx) C.int {
				return C.duckdb_v2_table_function_init_global_get_column_index(info, i, column, c.err)
			})))
		}
		scan, err := table.Start(c.setting(context, SessionSetting), columns)
		if err != nil {
			return err
		}
		c.check(C.duckdb_v2_table_function_init_global_set_global_state(info, handOver(scan), c.err))
		c.check(C.duckdb_v2_table_function_init_global_set_max_threads(info, C.idx(scan.Threads()), c.err))
		return nil
	})
}
