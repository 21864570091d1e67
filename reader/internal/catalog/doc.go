// Package catalog sees a Zarr group as columns, dimensions and axes.
//
// A [Catalog] is opened once for a dataset. It gives each query a [Schema], in
// which names are resolved, and loads each coordinate into an [Axis] on first use.
// A [Column] hides what its cells are made of behind [Column.Fetch] and [Column.Stat].
// It knows nothing of queries.
package catalog
