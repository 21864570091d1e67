package agg

import (
	"errors"
	"maps"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

// ErrOverflow means that an integer result does not fit an int64.
var ErrOverflow = errors.New("integer overflow")

// A Signature is what parsing and binding need to know of an aggregate function.
type Signature struct {
	// Usage shows a call, for messages.
	Usage string
	// Least and Most bound the number of arguments.
	Least, Most int
	// Star and Distinct say whether f(*) and f(DISTINCT x) exist.
	Star, Distinct bool
	// Fraction says that the last argument is a constant from 0 to 1.
	Fraction bool
	// Weighted says that a second argument is a weight.
	Weighted bool
	// Takes says which values the arguments may have.
	Takes Domain
	// Picks says that the result is one of the first argument's values, and Units that it has their units.
	Picks, Units bool
}

// A Domain is the values that a function takes.
type Domain uint8

// The domains.
const (
	Numbers Domain = iota // and bools
	Ordered
	Anything
)

// A function skips the rows in which any of its arguments is null.
type function struct {
	signature Signature
	// bind says how a call with arguments of these kinds is computed. merged tells whether its states will be merged.
	bind func(c Call, args []vec.Kind, merged bool) method
}

// A method computes one call.
type method struct {
	kind vec.Kind // of the result
	// reducer keeps the state, and is nil if the number of rows is all that finish needs.
	reducer reducer
	// finish sets out for each slot that has any rows, given their numbers. The other slots are null, unless zero is set.
	finish func(out *vec.Vector, state []vec.Vector, counts []int64) error
	zero   bool
	// holistic is set in place of reducer and finish.
	holistic holistic
}

var mean = function{Signature{Usage: "mean(x) or mean(x, weight)", Least: 1, Most: 2, Weighted: true, Units: true}, bindMean}

var functions = map[string]function{
	"count":      {Signature{Usage: "count(*), count(x) or count(DISTINCT x)", Least: 1, Most: 1, Star: true, Distinct: true, Takes: Anything}, bindCount},
	"sum":        {Signature{Usage: "sum(x)", Least: 1, Most: 1, Units: true}, bindSum},
	"mean":       mean,
	"avg":        mean,
	"min":        {Signature{Usage: "min(x)", Least: 1, Most: 1, Takes: Ordered, Picks: true, Units: true}, bindExtreme(false)},
	"max":        {Signature{Usage: "max(x)", Least: 1, Most: 1, Takes: Ordered, Picks: true, Units: true}, bindExtreme(true)},
	"arg_min":    {Signature{Usage: "arg_min(a, x)", Least: 2, Most: 2, Takes: Ordered, Picks: true}, bindArgExtreme(false)},
	"arg_max":    {Signature{Usage: "arg_max(a, x)", Least: 2, Most: 2, Takes: Ordered, Picks: true}, bindArgExtreme(true)},
	"std":        {Signature{Usage: "std(x)", Least: 1, Most: 1, Units: true}, bindMoments(deviation)},
	"var":        {Signature{Usage: "var(x)", Least: 1, Most: 1}, bindMoments(variance)},
	"corr":       {Signature{Usage: "corr(y, x)", Least: 2, Most: 2}, bindComoments(correlation)},
	"regr_slope": {Signature{Usage: "regr_slope(y, x)", Least: 2, Most: 2}, bindComoments(slope)},
	"median":     {Signature{Usage: "median(x)", Least: 1, Most: 1, Units: true}, bindMedian},
	"quantile":   {Signature{Usage: "quantile(x, 0.95)", Least: 2, Most: 2, Fraction: true, Units: true}, bindQuantile},
}

// Lookup returns the signature of the aggregate function with this lower-case name.
func Lookup(name string) (Signature, bool) {
	f, ok := functions[name]
	return f.signature, ok
}

// Names returns the names of the aggregate functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

func bindCount(c Call, _ []vec.Kind, _ bool) method {
	if c.Distinct {
		return method{kind: vec.Int64, zero: true, holistic: distinct{}}
	}
	return method{kind: vec.Int64, zero: true, finish: func(out *vec.Vector, _ []vec.Vector, counts []int64) error {
		copy(vec.Values[int64](out), counts)
		return nil
	}}
}
