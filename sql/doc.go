// Package zarrsql runs SQL on Zarr stores, with DuckDB linked into the program.
// It needs cgo and a C compiler. docs/sql.md is its manual.
//
// A store is the table read_zarr(path, ...), or just 'path.zarr', and
// zarr_info(path) lists its arrays. A scan reads only the columns that the query
// names, and only the chunks that its filters can match. The answer is the one
// that DuckDB gives on a table of its own with the same rows.
//
// [Open] returns a database/sql handle, which holds each result in memory. [Scan]
// streams a result as Arrow batches instead. A [Trace] collects warnings, and shows
// what each scan read.
//
// Give paths and filters as parameters, which are never read as SQL:
//
//	db.QueryContext(ctx, "SELECT max(t2m) FROM read_zarr(?, filter := ?)", path, where)
//
// An error of a store is returned as package reader gave it. One of DuckDB is a
// *duckdb.Error, and also wraps reader.ErrQuery if the statement is at fault.
//
// A statement can read and write any file that the program can, so run only SQL that you trust.
package zarrsql
