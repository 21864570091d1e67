// Package index puts the page indexes of a dataset to use, and keeps them up.
//
// A [Folder] finds and opens them. [Folder.Search] looks up the terms of a plan,
// and the [Matches] give each scan a pruner for each term, and a counter if a
// bitmap can count its groups. No chunk is judged by
// an index before its fingerprint shows that it has not changed. [Folder.Build]
// and [Folder.Update] scan arrays into segments.
package index
