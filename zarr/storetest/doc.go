// Package storetest checks that an implementation of [zarr.Store] keeps its
// contract: ranges, limits, absent keys, versions, listings, cancellation and
// concurrent use. Queries rest on all of these, so a store that fails here can
// give wrong answers.
//
// Call [Run] from a test, with an empty store and a way to fill it.
package storetest
