package pageindex

import (
	"math/big"

	"github.com/zarrq/zarrq/internal/verdict"
)

// A Verdict says how many rows of a page or part match a [Query].
type Verdict = verdict.Verdict

// The verdicts, in ascending order.
const (
	None = verdict.None // no row matches
	Some = verdict.Some // each row must be tested
	All  = verdict.All  // every row matches
)

// A Query is a set of values, which may include null. It is immutable, and the
// zero Query matches nothing.
//
// Its values are Go values that suit the type of the index:
//
//   - any Go number for integers, floats and decimals, and for the stored
//     ticks of dates, times and durations. Numbers compare exactly by value,
//     so 2.5 lies between the integers 2 and 3, and the float64 0.1 equals no
//     float32. *big.Int, *big.Rat and float16.Num count as numbers.
//   - for decimals also text such as "12.50", or an Arrow decimal number,
//     which is taken to have the scale of the index. Against a decimal, a
//     float stands for its shortest decimal form.
//   - for timestamps and dates also time.Time; for durations and times of day
//     also time.Duration.
//   - string or []byte for strings and binaries, which compare bytewise.
//   - bool for booleans, with false before true.
//
// NaN counts as null, and -0 equals 0. As in SQL, no comparison with null is
// true: only [IsNull] matches it.
type Query struct {
	spans []span
	null  bool
}

type span struct {
	lo, hi Bound
	point  bool // hi is lo
}

// A Bound is one end of a [Between].
type Bound struct {
	// Value is the end, or nil for none.
	Value any
	// Open leaves Value itself out of the range.
	Open bool
}

// Equal matches the value v. If v is nil it matches nothing.
func Equal(v any) Query { return In(v) }

// In matches any of the values, which may come in any order and may repeat.
func In(vs ...any) Query {
	spans := make([]span, 0, len(vs))
	for _, v := range vs {
		if v != nil {
			b := Bound{Value: v}.frozen()
			spans = append(spans, span{lo: b, hi: b, point: true})
		}
	}
	return Query{spans: spans}
}

// Between matches the values from lo to hi: none if lo is above hi, and all but
// null if neither has a Value.
func Between(lo, hi Bound) Query {
	return Query{spans: []span{{lo: lo.frozen(), hi: hi.frozen()}}}
}

// Prefix matches the strings or binaries that start with s.
func Prefix(s string) Query {
	// The least string above them all is s with its last byte below 0xff raised.
	for n := len(s); n > 0; n-- {
		if c := s[n-1]; c < 0xff {
			return Between(Bound{Value: s}, Bound{Value: s[:n-1] + string([]byte{c + 1}), Open: true})
		}
	}
	return Between(Bound{Value: s}, Bound{})
}

// IsNull matches null and NaN.
func IsNull() Query { return Query{null: true} }

// Or matches what any of the queries does.
func Or(qs ...Query) Query {
	var union Query
	for _, q := range qs {
		union.spans = append(union.spans, q.spans...)
		union.null = union.null || q.null
	}
	return union
}

// frozen returns b with a value that the caller can no longer change.
func (b Bound) frozen() Bound {
	switch v := b.Value.(type) {
	case []byte:
		b.Value = string(v)
	case *big.Int:
		if v != nil {
			b.Value = new(big.Rat).SetInt(v)
		}
	case *big.Rat:
		if v != nil {
			b.Value = new(big.Rat).Set(v)
		}
	}
	return b
}
