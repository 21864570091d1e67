package expr

import (
	"fmt"
	"sync"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/pageindex"
)

// A Term is all that a condition asks of one value, or a comparison of two. For
// each row it is true or not; SQL's unknown counts as not. It is safe for concurrent use.
type Term struct {
	column *boundColumn
	test   predicate   // of a term on one value
	pair   *comparison // of a term on two
	source *Node

	operands []*Value
	programs func() []*Program // one for each operand

	onAxis     bool // it is on one dimension, and positions are known
	dim        string
	positions  coords.Set
	positional bool // test takes positions in place of the dimension's values
}

// complete settles what a term takes, and resolves it if it tests a dimension as that is stored.
func (t *Term) complete() error {
	if c := t.column; t.pair == nil && c.isPlain() && c.Axis != nil {
		if err := t.resolve(); err != nil {
			return &Error{Msg: fmt.Sprintf("cannot resolve the term on %s: %v", c.values.name, err), Err: err}
		}
	}
	t.setOperands()
	return nil
}

func (t *Term) setOperands() {
	switch {
	case t.pair != nil:
		t.operands = []*Value{t.pair.left.operand(), t.pair.right.operand()}
	case t.positional:
		t.operands = []*Value{t.column.positions}
	default:
		t.operands = []*Value{t.column.value}
	}
	t.programs = sync.OnceValue(func() (programs []*Program) {
		for _, v := range t.operands {
			programs = append(programs, Compile(v, nil))
		}
		return programs
	})
}

// String returns the term as a filter.
func (t *Term) String() string { return t.source.String() }

// Operands returns the one or two values that [Term.Test] takes. A test of a
// date part takes the time. The caller must not change the slice.
func (t *Term) Operands() []*Value { return t.operands }

// Positions returns just the positions at which the term is true, if all that it reads is
// one dimension's values or positions. A computed term has none if it overflows
// somewhere on the axis, or if that takes over 2^28 tests or 2^22 ranges.
func (t *Term) Positions() (dim string, set coords.Set, ok bool) { return t.dim, t.positions, t.onAxis }

// Packing returns how the term's column is packed, if [Term.TestStored] can take its stored numbers, and otherwise nil.
func (t *Term) Packing() *Packing {
	if t.pair != nil || t.positional || !t.column.isPlain() {
		return nil
	}
	return t.column.Packing
}

// indexable returns the values that an index is to be asked for, unless that could rule out none.
func (t *Term) indexable() (set valueset.Set, exact, ok bool) {
	if t.pair != nil || t.positional || !t.column.isPlain() || t.column.values.class == unorderedClass {
		return set, false, false
	}
	set, exact = cover(t.test)
	return set, exact, exact || !set.HasAllValues()
}

// Indexable reports whether [Term.IndexCover] has a query, without making it.
func (t *Term) Indexable() bool {
	_, _, ok := t.indexable()
	return ok
}

// IsList reports whether [Term.IndexCover] has a query that names single values, as = and IN do, and no range.
func (t *Term) IsList() bool {
	set, _, ok := t.indexable()
	for _, s := range set.Spans {
		ok = ok && s == t.column.values.domain.At(s.Lo)
	}
	return ok && len(set.Spans) > 0
}

// IndexQuery returns a query, in values of the column's Type, that matches just
// the rows for which the term is true, if there is one. Only a term on one plain column can have one.
func (t *Term) IndexQuery() (pageindex.Query, bool) {
	set, exact, _ := t.indexable()
	if !exact {
		return pageindex.Query{}, false
	}
	return t.query(set), true
}

// IndexCover is like [Term.IndexQuery], but its query may match other rows too:
// all that start with ab, for LIKE 'ab%c'. So what it rules out is ruled out,
// and the rest must be tested.
func (t *Term) IndexCover() (pageindex.Query, bool) {
	set, _, ok := t.indexable()
	if !ok {
		return pageindex.Query{}, false
	}
	return t.query(set), true
}

func (t *Term) query(set valueset.Set) pageindex.Query {
	d := t.column.values.domain
	var queries []pageindex.Query
	var points []any
	for _, s := range set.Spans {
		if s == d.At(s.Lo) {
			points = append(points, d.Value(s.Lo))
		} else {
			lo, hi := bounds(d, s)
			queries = append(queries, pageindex.Between(pageindex.Bound(lo), pageindex.Bound(hi)))
		}
	}
	if set.Null {
		queries = append(queries, pageindex.IsNull())
	}
	return pageindex.Or(append(queries, pageindex.In(points...))...)
}

// Test sets bit i of dst, in Arrow's bit order, to whether the term is true for
// row i. It writes a byte for each eight rows, with the spare bits zero.
//
// It takes a vector for each of [Term.Operands], all of one length. NaN is null. If
// the term has a [Term.Packing], a vector that is not of float64 is taken for the stored
// numbers. Once warm it does not allocate.
func (t *Term) Test(dst []byte, operands []vec.Vector) error {
	return t.testRows(dst, operands, len(operands) == 1 && t.Packing() != nil && operands[0].Kind != vec.Float64)
}

// TestStored is [Term.Test] of the stored numbers of a term that has a [Term.Packing], whatever their kind.
func (t *Term) TestStored(dst []byte, stored vec.Vector) error {
	return t.testRows(dst, []vec.Vector{stored}, t.Packing() != nil)
}

func (t *Term) testRows(dst []byte, operands []vec.Vector, stored bool) error {
	if len(operands) != len(t.operands) {
		return fmt.Errorf("filter: the term on %s takes %d vectors, not %d", t.column.values.name, len(t.operands), len(operands))
	}
	rows := operands[0].Len
	for i, v := range t.operands {
		want := v.typ.kind
		if stored {
			want = t.column.stored.Kind
		}
		if operands[i].Len != rows || operands[i].Kind != want && v.typ.class != unorderedClass {
			return fmt.Errorf("filter: the vector for %s has the wrong kind or length", v.node.Brief())
		}
	}
	if len(dst) < match.Size(rows) {
		return fmt.Errorf("filter: %d bytes cannot hold the bits of %d rows", len(dst), rows)
	}
	if rows > 0 {
		dst = dst[:match.Size(rows)]
		t.match(dst, trim(operands[0]), trim(operands[len(operands)-1]), stored)
		dst[len(dst)-1] &= 0xff >> (-rows & 7)
	}
	return nil
}

// trim returns v without the room that its buffers have beyond its length.
func trim(v vec.Vector) vec.Vector {
	if v.Kind == vec.Text {
		v.Text = v.Text[:v.Len]
	} else {
		v.Data = v.Data[:v.Len*v.Kind.Width()]
	}
	return v
}

func (t *Term) match(dst []byte, a, b vec.Vector, stored bool) {
	if t.pair != nil {
		t.pair.testPair(dst, a, b)
	} else {
		t.test.test(dst, a, stored)
	}
}
