// Package pageindex finds, without reading a column, the places in it that can
// hold a value: by equality, range, list, prefix or null. It takes every flat
// Arrow type that has an order, and knows nothing of where the column is stored.
//
// # Model
//
// The caller cuts a column into parts. A [Part] has a key that names it, a
// stamp that says which version of it was indexed, and rows, each with a value
// and a uint32 id. A search gives each part a [Verdict]: none, some or all of
// its rows match. Whether a part still has its stamp is for the caller to check.
//
// An index is of one of four kinds. [Chunks] keeps the least and greatest value
// and the null count of each part. It is tiny, and prunes values that vary
// smoothly. [Values] also keeps every value with its part and id, sorted and
// cut into compressed pages. It finds the very rows, however they are scattered.
// [Tiles] keeps bounds for each run of ids within a part, for parts so large that
// each spans nearly all values. [Bitmap] keeps the ids of each distinct value of
// each part, for columns of few values. With those two, [Index.Pages] lists the
// pages of a part.
//
// In each kind a [Lookup], one Arrow record batch, says which pages can match.
// Searches bisect that batch where it lies, so loading builds nothing.
//
// # Segments
//
// An [Index] is a list of immutable segments, in which each key has at most one
// live part. An update writes a segment of the new and changed parts, and marks
// their old versions as dropped. It may also merge segments, which streams
// through their files and needs none of the column.
//
// # Files
//
// A [Catalog] is a folder of named indexes. One [Writer] at a time changes a
// local folder, by replacing its manifest atomically. Any number of readers
// [Open] it, from any storage that has [Files]. Every byte is checked against a
// checksum before it is used. The module's docs/index-format.md has the format.
package pageindex
