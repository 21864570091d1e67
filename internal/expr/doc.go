// Package expr gives expressions their meaning. Package filter is its public
// face, and docs/expressions.md describes the language.
//
// Package syntax parses text into a tree of [Node]. [BindValue] checks the types
// of a tree and makes it a [Value]: a graph of the steps of package eval, whose
// leaves are columns, with every constant folded. [Compile] turns the part of a
// Value that the caller does not compute elsewhere into a [Program].
//
// [BindFilter] moves each NOT down to the tests, and turns each test into the
// set of values for which it is true. Tests of one value merge into one [Term].
// Nulls, rounding and calendars are all dealt with in making that set, so a
// term's answers for an axis, an index, bounds and rows always agree. A test
// that is used as a value is the same set, and that of its negation.
//
// The table in functions.go lists every function.
package expr
