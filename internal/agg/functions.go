package agg

import (
	"maps"
	"slices"
)

// A Signature is what the parser needs to know of an aggregate function.
type Signature struct {
	// Usage shows a call, for messages.
	Usage string
	// Least and Most bound the number of arguments.
	Least, Most int
	// Star and Distinct say whether f(*) and f(DISTINCT x) exist.
	Star, Distinct bool
}

var signatures = map[string]Signature{
	"count": {Usage: "count(*) or count(x)", Least: 1, Most: 1, Star: true},
	"sum":   {Usage: "sum(x)", Least: 1, Most: 1},
	"mean":  {Usage: "mean(x)", Least: 1, Most: 1},
	"avg":   {Usage: "avg(x)", Least: 1, Most: 1},
	"min":   {Usage: "min(x)", Least: 1, Most: 1},
	"max":   {Usage: "max(x)", Least: 1, Most: 1},
	"std":   {Usage: "std(x)", Least: 1, Most: 1},
}

// Lookup returns the signature of the aggregate function with this lower-case name.
func Lookup(name string) (Signature, bool) {
	s, ok := signatures[name]
	return s, ok
}

// Names returns the names of the aggregate functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(signatures)) }
