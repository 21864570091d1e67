package filter

import (
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/names"
)

var (
	// ErrUnknownColumn is wrapped by the error for a name that matches no column, or several.
	ErrUnknownColumn = names.ErrUnknown
	// ErrTooLarge is wrapped by the error for an expression that is too long or too deep.
	ErrTooLarge = syntax.ErrTooLarge
)

// An Error is a filter or another expression that cannot be parsed, built or bound. Its fields are:
//
//	Text   string // the text that was parsed, or the printed form of the built part at fault; empty if the fault has no place
//	Pos    int    // the byte offset of the fault in Text
//	Msg    string // what is wrong and what was expected
//	Err    error  // the cause, if there is one: ErrTooLarge, or the error that Bind got for a column
//	Clause string // the part of a query that Text is, such as "select"; empty means "filter"
//
// The Error method of an *Error returns Msg and, on two more lines, the text around
// the fault with a mark below it. Its Unwrap method returns Err.
type Error = syntax.Error

// A Warning tells of something that does not make an answer wrong, but may make it not what was meant. Its fields are:
//
//	Code    string `json:"code"`    // one of the Warn constants of this package or of package reader
//	Message string `json:"message"` // for people, and may change
//
// Its String method returns Message.
type Warning = expr.Warning

// The codes of warnings about a filter. [Bind] gives at most five with each.
const (
	// WarnNoMatch is for an equality, a during or a nearest with a tolerance that matches nothing on an axis.
	WarnNoMatch = "no-match"
	// WarnReversedBetween is for a BETWEEN whose first bound is the greater.
	WarnReversedBetween = "reversed-between"
	// WarnLongitudeRange is for a longitude in another convention than its axis: -10 on one from 0 to 360.
	WarnLongitudeRange = "longitude-range"
	// WarnBareDate is for a date as an inclusive upper bound, which leaves out that day after midnight.
	WarnBareDate = "bare-date"
	// WarnFarNearest is for a nearest whose target is more than a step beyond the ends of the axis.
	WarnFarNearest = "far-nearest"
	// WarnNullComparison is for a comparison with NULL or NaN, which is never true.
	WarnNullComparison = "null-comparison"
	// WarnConstantTest is for a test such as 0 > 5, where a column that is called 0 may be meant.
	// Package reader also gives it for a column's name in single quotes.
	WarnConstantTest = "constant-test"
)
