package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/names"
)

// A Signature is what the parser needs to know of a function.
type Signature struct {
	// Usage shows a call, for messages.
	Usage string
	// Least and Most bound the number of arguments.
	Least, Most int
	// Dimension counts, from 1, the argument that must be the name of a dimension. It is 0 if none must.
	Dimension int
	// Constant says that only the ends of that dimension are used, and not its positions.
	Constant bool
}

// A Grammar has the functions of the language by their names in lower case. Package agg lists the aggregates.
type Grammar map[string]Signature

// habits has the way to do what a function of SQL or xarray does.
var habits = map[string]string{
	"lag":        "write shift(x, time, 1)",
	"lead":       "write shift(x, time, -1)",
	"diff":       "write x - shift(x, time, 1)",
	"rolling":    "add up shifts, as in (shift(x, time, 1) + x + shift(x, time, -1)) / 3, or use a window function in zarrq sql",
	"log":        "write ln(x), or log10(x)",
	"idxmax":     "write arg_max(time, x)",
	"idxmin":     "write arg_min(time, x)",
	"cumsum":     "use a window function in zarrq sql",
	"row_number": "write index(time) for the position on a dimension, or use a window function in zarrq sql",
	"rank":       "use a window function in zarrq sql",
	"resample":   "select date_trunc('day', time) or time_bucket('6h', time) beside an aggregate",
	"weighted":   "write mean(x, weight)",
	"percentile": "write quantile(x, 0.95)",
	"if":         "write CASE WHEN test THEN a ELSE b END",
	"where":      "write CASE WHEN test THEN a ELSE b END",
	"fillna":     "write coalesce(x, 0)",
	"clip":       "write least(greatest(x, low), high)",
}

// lookUp returns the form and signature of a call of the function with this lower-case name.
func (g Grammar) lookUp(name string) (Form, Signature, error) {
	if s, ok := g[name]; ok {
		return Call, s, nil
	}
	if s, ok := agg.Lookup(name); ok {
		return Aggregate, Signature{Usage: s.Usage, Least: s.Least, Most: s.Most}, nil
	}
	if way, ok := habits[name]; ok {
		return Call, Signature{}, fmt.Errorf("unknown function %s: %s", name, way)
	}
	known := append(slices.Sorted(maps.Keys(g)), agg.Names()...)
	if best, ok := names.Closest(name, known); ok {
		return Call, Signature{}, fmt.Errorf("unknown function %s: did you mean %s?", name, best)
	}
	return Call, Signature{}, fmt.Errorf("unknown function %s: expected one of %s", lex.Clip(name), strings.Join(known, ", "))
}

// accept checks the arguments of a call, and marks the one that is a dimension.
func (s Signature) accept(args []*Node) error {
	if len(args) < s.Least || len(args) > s.Most {
		return fmt.Errorf("wrong number of arguments: expected %s", s.Usage)
	}
	if s.Dimension == 0 {
		return nil
	}
	dimension := *args[s.Dimension-1]
	if dimension.Form != Column {
		return fmt.Errorf("expected the name of a dimension as in %s, found %s", s.Usage, dimension.Brief())
	}
	if s.Constant {
		dimension.flags |= axisEnds
	} else {
		dimension.flags |= positional
	}
	args[s.Dimension-1] = &dimension
	return nil
}

// takesAnyWord reports whether a word or number that is the whole first argument of this function is a name.
func takesAnyWord(function string) bool {
	_, isAggregate := agg.Lookup(function)
	_, isPart := calendar.ParsePart(function)
	return isAggregate || isPart
}
