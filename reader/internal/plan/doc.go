// Package plan binds a query to a catalog. The result is an immutable [Plan],
// which says what to read and compute, and which explain prints. Planning loads
// the axes that the query names, and reads no other chunk.
//
// The rows are the cells of a [Layout]. Each value that a row needs is an
// [Operand], placed on the smallest grid that determines it. The filter becomes a
// region of cells, which the axes resolve exactly, and a [Condition] for the rest.
package plan
