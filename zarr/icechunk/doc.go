// Package icechunk reads an Icechunk repository, in version 1 or 2 of its
// format, as a [zarr.Store]. It never writes.
//
// [Open] chooses one snapshot, by a branch, a tag or an id, and the store shows
// that snapshot for as long as it is open. A manifest is read when one of its
// chunks is first needed. A chunk is inline in its manifest, in a file of the
// repository, or virtual: a byte range of some other file, its target.
//
// A target outside the folder that holds the repository is read only if
// [Options.Allow] covers it. The repository's own configuration allows nothing.
// A target that is missing, short or changed is an error, never an absent chunk.
//
// Package reader opens repositories by itself, with the options WithAt and WithAllow.
package icechunk
