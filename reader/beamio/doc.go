// Package beamio runs zarrq queries in Apache Beam pipelines. [Read] gives the
// rows of a query and [Aggregate] its aggregates, each as a PCollection of [Batch].
//
// # How the work is shared
//
// The program that builds the pipeline plans the query, and notes the shape of
// each array. The chunks that the axes leave are numbered and never listed, and a
// splittable DoFn hands the runner ranges of these numbers. Each DoFn instance
// opens the store once, with the noted shapes, and makes the same plan or fails
// with [ErrChanged]. So a store may grow while a pipeline runs. Zarr has no
// snapshots: cells that are overwritten meanwhile are read as they are found.
//
// A worker claims part of its range, scans those chunks in parallel, pruning them
// by filter and index, and claims again. The runner can give what is not yet claimed to
// another worker. The rows of a range depend on that range alone, so
// a split or a retry loses and repeats none.
//
// # Counters and warnings
//
// These counters are in the namespace "zarrq":
//
//	chunks_read    as in reader.Stats
//	chunks_pruned  chunks of the From array that were ruled out without being read
//	bytes_read     by scans; opening and planning are left out
//	requests       likewise
//	rows           rows emitted
//	ranges         ranges that workers took up, those split off included
//
// Warnings go to Beam's log: the plan's when the pipeline is built, and all of
// them once from each DoFn instance that meets them.
//
// # Secrets
//
// Step names, errors and warnings show no password or query string of a URL. The
// whole URL and Options.Headers are in the pipeline, though, for whoever may inspect the
// job. Credentials for buckets are not: each worker finds its own, as package zarr/cloud describes.
package beamio
