// Package dense aggregates by keys that are functions of dimensions, without hashing any row.
//
// Along each dimension that has keys, the distinct keys are numbered once. These
// codes span a [Space] in which a group's slot follows from a cell's position, so
// a run of a chunk updates a run of states with one vector kernel.
//
// The space is cut into tiles that fit the budget, along the borders of chunks
// where it can be. A tile's groups leave as soon as its chunks are read. All tasks
// update the tile's one array of states, and each slot takes its rows in the order
// of the scan. So neither the tiles nor the number of workers change any bit of a result.
package dense
