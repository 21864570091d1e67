package agg

import (
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

// A Call is one aggregate of a query.
type Call struct {
	Name string
	// Inputs has the place of each argument among the inputs. count(*) has none, and a fraction is no input.
	Inputs   []int
	Distinct bool
	Fraction float64
}

// A Spec says which aggregates are computed from which inputs, and lays out their states. It is immutable.
type Spec struct {
	// Inputs, Calls and Merged are what NewSpec was given.
	Inputs []vec.Kind
	Calls  []Call
	Merged bool

	// The columns of a state are its number of rows, the rows that each measure skips, and those of each part.
	columns  []vec.Kind
	measures [][]int // the distinct lists of arguments
	parts    []part
	methods  []boundMethod // by call
}

// A part is the state that a reducer keeps of one measure. Calls share it: sum(x) and mean(x) have one.
type part struct {
	measure    int
	reducer    reducer
	first, end int // its columns
}

type boundMethod struct {
	method        method
	measure, part int // -1 if it has none
}

// A reducer keeps a small state for each slot. Reducers that are equal keep the same state.
type reducer interface {
	// columns returns the kinds of the state's columns, which start as zeros.
	columns() []vec.Kind
	// add takes the rows of segs into the slots at their places. Adding rows with
	// a step other than 0 gives the same bits however they are cut into segments.
	add(state []vec.Vector, in rows, segs []vec.Segment)
	// merge takes the slots of src, as the rows of segs, into the slots at their places. Into an empty slot it copies.
	merge(state, src []vec.Vector, segs []vec.Segment)
	// repeat makes a slot that has taken one row as if it had taken that row so many times.
	repeat(state []vec.Vector, slot int, times int64)
}

// An initializer is a reducer whose empty state is not all zeros.
type initializer interface {
	initialize(state []vec.Vector, first, end int)
}

// NewSpec lays out the states of calls, or returns why they cannot be computed from inputs of these kinds.
// merged says that slots will take in many other states, so that sums of floats should keep their rounding errors.
func NewSpec(inputs []vec.Kind, calls []Call, merged bool) (*Spec, error) {
	s := &Spec{Inputs: inputs, Calls: calls, Merged: merged}
	for _, c := range calls {
		args, err := s.check(c)
		if err != nil {
			return nil, err
		}
		m := boundMethod{method: functions[c.Name].bind(c, args, merged), measure: -1, part: -1}
		if len(args) > 0 {
			m.measure = intern(&s.measures, c.Inputs, slices.Equal[[]int])
		}
		if r := m.method.reducer; r != nil {
			m.part = intern(&s.parts, part{measure: m.measure, reducer: r}, func(a, b part) bool { return a == b })
		}
		s.methods = append(s.methods, m)
	}
	s.columns = slices.Repeat([]vec.Kind{vec.Int64}, 1+len(s.measures))
	for i := range s.parts {
		p := &s.parts[i]
		p.first, s.columns = len(s.columns), append(s.columns, p.reducer.columns()...)
		p.end = len(s.columns)
	}
	return s, nil
}

// intern returns the place of x in list, to which it adds x if need be.
func intern[T any](list *[]T, x T, equal func(a, b T) bool) int {
	if i := slices.IndexFunc(*list, func(other T) bool { return equal(other, x) }); i >= 0 {
		return i
	}
	*list = append(*list, x)
	return len(*list) - 1
}

// check returns the kinds of c's arguments.
func (s *Spec) check(c Call) ([]vec.Kind, error) {
	sig, ok := Lookup(c.Name)
	n := len(c.Inputs)
	if sig.Fraction {
		n++
	}
	ok = ok && (n >= sig.Least && n <= sig.Most && (sig.Distinct || !c.Distinct) || n == 0 && sig.Star && !c.Distinct) && c.Fraction >= 0 && c.Fraction <= 1
	var args []vec.Kind
	for _, i := range c.Inputs {
		if ok = ok && i >= 0 && i < len(s.Inputs) && sig.Accepts(s.Inputs[i], c.Distinct); ok {
			args = append(args, s.Inputs[i])
		}
	}
	if !ok {
		return nil, fmt.Errorf("%q cannot be computed from these arguments", c.Name)
	}
	return args, nil
}

// Accepts reports whether an argument may have this layout.
func (sig Signature) Accepts(kind vec.Kind, distinct bool) bool {
	switch {
	case kind > vec.Text:
		return false
	case sig.Takes == Anything && !distinct:
		return true
	}
	return kind.IsOrdered() && (sig.Takes != Numbers || kind != vec.Text)
}

// Kind returns the kind of a call's result.
func (s *Spec) Kind(call int) vec.Kind { return s.methods[call].method.kind }

// Columns returns the kinds of the columns of a state.
func (s *Spec) Columns() []vec.Kind { return s.columns }

// SlotBytes returns about how much memory the state of a group takes at most.
func (s *Spec) SlotBytes() (n int64) {
	for _, kind := range s.columns {
		n += kind.Bytes()
	}
	return n
}

// IsHolistic reports whether a call needs every value of its group.
func (s *Spec) IsHolistic(call int) bool { return s.methods[call].method.holistic != nil }

// HolisticInputs returns the inputs of the holistic calls, each once.
func (s *Spec) HolisticInputs() (inputs []int) {
	for i, c := range s.Calls {
		if s.IsHolistic(i) && !slices.Contains(inputs, c.Inputs[0]) {
			inputs = append(inputs, c.Inputs[0])
		}
	}
	return inputs
}

// Summarizable reports whether a count and the two extremes of each input are all that the calls need.
func (s *Spec) Summarizable() bool {
	return s.HolisticInputs() == nil && !slices.ContainsFunc(s.parts, func(p part) bool {
		_, ok := p.reducer.(summarizer)
		return !ok
	})
}

// Equal reports whether two specs have the same states and results.
func (s *Spec) Equal(other *Spec) bool {
	return s.Merged == other.Merged && slices.Equal(s.Inputs, other.Inputs) && slices.EqualFunc(s.Calls, other.Calls, func(a, b Call) bool {
		return a.Name == b.Name && a.Distinct == b.Distinct && a.Fraction == b.Fraction && slices.Equal(a.Inputs, b.Inputs)
	})
}
