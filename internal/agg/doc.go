// Package agg reduces values by group.
//
// A [Spec] lists the aggregates of a query. [States] holds what they need to know
// of each group, as plain columns with a slot for each group, so states can be
// gathered, sorted, spilled and sent elsewhere like any other rows. The caller
// numbers the slots itself, or has [Groups] find them by hashing keys.
//
// Most aggregates have a small state that merges. Holistic ones (quantiles and
// distinct counts) need every value: they are computed from [Lists], or from the
// sorted values of a group by a [Walker].
//
// Every aggregate is one entry of the table in functions.go.
package agg
