package filter

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/pageindex"
)

// A Term is all that a node asks of one column or computed value, or a comparison of two.
// For each row it is true or not; SQL's unknown counts as not. It is safe for concurrent use.
type Term struct {
	term    *expr.Term
	columns []*expr.Value
	// programs has, for each operand of a term that computes, its program and the places of that one's inputs among columns.
	programs []program
}

type program struct {
	compiled *expr.Program
	places   []int
}

func newTerm(bound *expr.Term) (*Term, error) {
	t := &Term{term: bound}
	computes := false
	for _, operand := range bound.Operands() {
		_, plain := operand.Input()
		computes = computes || !plain
		if slices.ContainsFunc(operand.Inputs(), func(in expr.Input) bool { return len(in.Shifts) > 0 }) {
			return nil, errors.New("shift needs a row's neighbours, so only a query can run it")
		}
	}
	if !computes {
		t.columns = bound.Operands()
		return t, nil
	}
	places := map[string]int{}
	for _, operand := range bound.Operands() {
		p := program{compiled: expr.Compile(operand, nil)}
		for _, in := range p.compiled.Inputs() {
			if _, ok := places[in.Key()]; !ok {
				places[in.Key()], t.columns = len(t.columns), append(t.columns, in)
			}
			p.places = append(p.places, places[in.Key()])
		}
		t.programs = append(t.programs, p)
	}
	return t, nil
}

// A Pushdown says how much of a term can be decided without reading its column's chunks.
type Pushdown uint8

// The levels. The rows that a scan returns are exact with each.
const (
	Exact       Pushdown = iota // an axis gives just the matching positions
	Inexact                     // an index rules out some chunks, and the rest are tested row by row
	Unsupported                 // every row is tested
)

// String returns "exact", "inexact" or "unsupported".
func (p Pushdown) String() string {
	if p > Unsupported {
		return fmt.Sprintf("Pushdown(%d)", uint8(p))
	}
	return [...]string{"exact", "inexact", "unsupported"}[p]
}

// Columns returns the name of the term's column, the two names of a comparison between
// columns, or those of all that the term computes on. A term that computes on both the
// values and the positions of a dimension has its name twice.
func (t *Term) Columns() []string {
	columns := make([]string, len(t.columns))
	for i, c := range t.columns {
		in, _ := c.Input()
		columns[i] = in.Column
	}
	return columns
}

// Positional reports whether [Term.Test] takes int64 positions along dimension
// Columns()[i] in place of its values, which is so if the term uses its index().
func (t *Term) Positional(i int) bool {
	if i < 0 || i >= len(t.columns) {
		return false
	}
	in, _ := t.columns[i].Input()
	return in.Positions
}

// Computes reports whether the term tests a value that it computes, and not its columns as they are or their date parts.
func (t *Term) Computes() bool { return t.programs != nil }

// String returns the term as a filter.
func (t *Term) String() string { return t.term.String() }

// Positions returns just the positions at which the term is true, if it is on a single dimension.
func (t *Term) Positions() (coords.Set, bool) {
	_, set, ok := t.term.Positions()
	return set, ok
}

// Pushdown says how the term is decided, given whether its column has an index.
func (t *Term) Pushdown(indexed bool) Pushdown {
	if _, ok := t.Positions(); ok {
		return Exact
	}
	if indexed && t.term.Indexable() {
		return Inexact
	}
	return Unsupported
}

// IndexQuery returns a query, in values of the column's Type, that matches just
// the rows for which the term is true, if there is one.
func (t *Term) IndexQuery() (pageindex.Query, bool) { return t.term.IndexQuery() }

// IndexCover is like [Term.IndexQuery], but its query may match other rows too:
// all that start with ab, for LIKE 'ab%c'. So what it rules out is ruled out,
// and the rest must be tested. There is one whenever Pushdown can be Inexact.
func (t *Term) IndexCover() (pageindex.Query, bool) { return t.term.IndexCover() }

// Test sets bit i of dst, in Arrow's bit order, to whether the term is true for
// row i. It writes a byte for each eight rows, with the spare bits zero.
//
// It takes an array for each of Columns, all of one length, of the column's
// Type, or int64 where [Term.Positional] says so. A term that [Term.Computes] takes
// no other, and fails if an integer overflows. Any other does not allocate once it is
// warm, and if it is on one packed column it takes the stored numbers, of type
// Packing.Stored; if that is not float64 it takes unpacked values too. NaN is null,
// whatever an array's validity says.
func (t *Term) Test(dst []byte, columns ...arrow.Array) error {
	if len(columns) != len(t.columns) {
		return fmt.Errorf("filter: the term on %s takes %d arrays, not %d", t.columns[0], len(t.columns), len(columns))
	}
	views := viewPool.Get().(*views)
	defer views.release()
	stored := false
	for i, values := range columns {
		if values == nil || values.Len() != columns[0].Len() {
			return fmt.Errorf("filter: the array for %s is nil, or of another length than the first", t.columns[i])
		}
		want := t.columns[i].Type()
		if p := t.term.Packing(); p != nil && values.DataType().ID() == p.Stored.ID() {
			want.Arrow, stored = p.Stored, true
			want.Kind, _ = vec.KindOf(p.Stored)
		}
		if !sameLayout(values.DataType(), want.Arrow) {
			return fmt.Errorf("filter: the array for %s has type %s, not %s", t.columns[i], values.DataType(), want.Arrow)
		}
		views.add(values, want.Kind)
	}
	switch {
	case stored:
		return t.term.TestStored(dst, views.vectors[0])
	case !t.Computes():
		return t.term.Test(dst, views.vectors)
	}
	return t.testComputed(dst, views.vectors)
}

func (t *Term) testComputed(dst []byte, columns []vec.Vector) (err error) {
	operands := make([]vec.Vector, len(t.programs))
	for i, p := range t.programs {
		inputs := make([]vec.Vector, len(p.places))
		for j, place := range p.places {
			inputs[j] = columns[place]
		}
		if operands[i], err = p.compiled.Run(vec.Scratch, columns[0].Len, inputs); err != nil {
			return fmt.Errorf("filter: %w", err)
		}
		defer operands[i].Release()
	}
	return t.term.Test(dst, operands)
}

// sameLayout stands in for arrow.TypeEqual, which allocates.
func sameLayout(a, b arrow.DataType) bool {
	if a.ID() != b.ID() {
		return false
	}
	x, timed := a.(arrow.TemporalWithUnit)
	y, _ := b.(arrow.TemporalWithUnit)
	return !timed || x.TimeUnit() == y.TimeUnit()
}
