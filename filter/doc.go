// Package filter says which rows are wanted, and works out what that means for
// an axis, an index and a batch of rows. The language is a part of SQL, and
// docs/filters.md and docs/expressions.md are its reference.
//
// # Expressions
//
// An [Expr] comes from [Parse] or from the builders, and the two mix freely:
//
//	filter.Parse("month(time) = 7 AND lat BETWEEN 35 AND 60 AND t2m > 310")
//	filter.And(filter.Eq(filter.Month("time"), 7), filter.Between("lat", 35, 60), filter.Gt("t2m", 310))
//
// A builder takes a column as its name, or as an [Operand] such as Month("time")
// or Index("lat"). It takes a value as a Go number of any type, a string, a
// bool, a []byte, a time.Duration, a time.Time, nil for NULL, or an Operand.
// A time.Time stands for its date and time in UTC, and a string may spell a
// time or a duration. Builders return no error: given anything else, they make
// an Expr that [Bind] and [Expr.MarshalText] refuse.
//
// # Values
//
// An [Operand] is a value for each row. It comes from [ParseOperand] or from the
// builders of values, and serves in a test or, as text, in a select list:
//
//	speed := filter.Hypot("u", "v")
//	filter.Gt(speed, 25)
//	filter.Mean(filter.Sub("t2m", 273.15)).As("celsius")
//
// To a builder of values, a string is always the name of a column, and [Const]
// makes it text. An Expr is a bool, and an Operand or any other Go value is as above.
//
// # Binding
//
// Programs that only run queries need nothing more. For those that run scans,
// [Bind] ties an Expr to columns. It moves each NOT down to the tests, and
// turns each test into the set of values for which it is true. Tests on one
// column merge into one [Term], and what is left is a tree of AND and OR.
//
// Nulls, rounding and calendars are all dealt with in making that set. So a
// term's three answers always agree: [Term.Positions] on an axis,
// [Term.IndexQuery] for an index, and [Term.Test] on rows.
package filter
