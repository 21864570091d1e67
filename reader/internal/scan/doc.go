// Package scan turns the chunks of a plan into windows of decoded cells.
//
// A [Dispatcher] cuts a [Scan] into tasks of a few chunks, and an [Executor] runs
// them in parallel, within the memory budget, and hands out their results in
// order. A [Task] first lets each [Pruner] narrow its cells, and then feeds a
// [Sink] with each [Window] of the rows that pass the filter. Chunks are fetched,
// and values decoded and computed, only when a window is asked for them.
//
// The package knows indexes only through the interface [Indexes], and nothing of
// what is done with the rows.
package scan
