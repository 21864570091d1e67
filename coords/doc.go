// Package coords turns coordinate values into positions along one axis.
//
// An [Axis] is built once from the values of a coordinate array, and its form
// decides what a lookup costs:
//
//   - Arithmetic: a formula of start, step and position gives back every value
//     bit for bit. No values are kept, and a lookup takes constant time.
//   - Ascending or descending, ties allowed: a bound is found by binary search.
//   - Unsorted, or holding nulls: a lookup is one pass over the values. An axis
//     that is asked many times sorts a copy of itself, and searches that.
//
// The form is found from the values, never assumed, and never changes an answer.
// Numbers are compared by value, whatever their Go types, with no tolerance:
// the float64 0.1 does not equal the float32 0.1. NaN is null, a null matches
// nothing, and -0 equals 0. Times are looked up as their int64 ticks.
//
// An answer is a [Set]: sorted, disjoint ranges of positions. Sets combine by
// union, intersection and difference, and give a [Verdict] on any stretch of the
// axis, such as a chunk: none, some or all of its positions are members.
//
// Axes and sets are immutable, and safe for concurrent use.
package coords
