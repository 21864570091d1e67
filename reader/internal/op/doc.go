// Package op holds what is done with the rows of a scan.
//
// An [Operator] hands out batches when it is asked for them, and operators chain.
// The first of a chain runs the scan's tasks, and gives each a scan.Sink for its
// windows: it projects rows, keeps the top ones, or aggregates. The others take
// batches: they compute, filter, sort and limit. A [Stream] ends the chain in Arrow.
//
// Values stay keys until then: times are ticks of their own calendar.
package op
