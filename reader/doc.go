// Package reader reads a Zarr store as a table of Arrow batches, and reads only
// the chunks that a filter can match.
//
// # A store as a table
//
// The columns of a [Dataset] are its arrays and its dimensions. A dimension's
// column holds its coordinate array, or positions if it has none. The rows of a
// [Query] are the cells of one array; arrays with fewer dimensions are repeated
// along the others. Values are decoded by the CF conventions, as xarray would:
// missing values are null, packed numbers are float64, and times are timestamps.
//
// # Asking
//
//   - [Dataset.Scan] streams rows, aggregates or top rows as Arrow batches.
//   - [Dataset.Collect] returns them as plain Go slices.
//   - [Dataset.Grid] returns a dense n-d block.
//   - [Dataset.Plan] tells what a query would read.
//
// # How a query runs
//
// A filter on dimensions is resolved exactly, on their axes. A filter on other
// arrays is narrowed by their indexes, if [Dataset.BuildIndex] has made any, and
// then tested row by row. The chunks that are left are fetched and decoded in
// parallel within a memory budget, and their rows come out in order. Neither an
// index nor the number of workers changes an answer.
//
// # Sharing a query out
//
// [Query.Partition] gives each process of a job array its part of the rows. A
// framework that balances work itself cuts a plan with [Plan.Slice], and combines
// aggregates with [Plan.Reduce], [Partial.Merge] and [Plan.Finish]. [WithShapes]
// and [Plan.Signature] keep its processes on the same rows.
//
// # Errors and warnings
//
// Errors that a wrong query causes wrap [ErrQuery], and filter.ErrUnknownColumn
// too if a name is unknown. What does not make an answer
// wrong, but may make it not what was meant, is a [Warning].
package reader
