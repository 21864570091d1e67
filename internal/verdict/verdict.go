// Package verdict holds the answer that every pruning stage gives about a piece of data.
package verdict

// A Verdict says how many rows of a piece of data match a filter.
type Verdict uint8

// The order makes AND the minimum of two verdicts and OR the maximum.
const (
	None Verdict = iota // no row matches
	Some                // each row must be tested
	All                 // every row matches
)

// String returns "none", "some" or "all".
func (v Verdict) String() string {
	switch v {
	case None:
		return "none"
	case All:
		return "all"
	}
	return "some"
}
