package filter

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/pageindex"
)

// A Term is all that a node asks of one column, or a comparison of two. For
// each row it is true or not; SQL's unknown counts as not. It is safe for concurrent use.
type Term struct {
	column *boundColumn
	test   predicate   // of a term on one column
	pair   *comparison // of a term on two
	source *syntax

	positions  coords.Set // of a term on one dimension
	positional bool       // test takes positions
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

// Columns returns the name of the term's column, or the two names of a comparison between columns.
func (t *Term) Columns() []string {
	if t.pair != nil {
		return []string{t.column.Name, t.pair.right.column.Name}
	}
	return []string{t.column.Name}
}

// Positional reports whether [Term.Test] takes int64 positions along dimension
// Columns()[i] in place of its values, which is so if the term uses its index().
func (t *Term) Positional(i int) bool {
	switch {
	case t.pair == nil:
		return i == 0 && t.positional
	case i == 0:
		return t.pair.left.kind == indexOperand
	}
	return i == 1 && t.pair.right.kind == indexOperand
}

// String returns the term as a filter.
func (t *Term) String() string { return t.source.String() }

func (t *Term) isOnAxis() bool { return t.pair == nil && t.column.Axis != nil }

// Positions returns just the positions at which the term is true, if it is on a single dimension.
func (t *Term) Positions() (coords.Set, bool) { return t.positions, t.isOnAxis() }

// Pushdown says how the term is decided, given whether its column has an index.
func (t *Term) Pushdown(indexed bool) Pushdown {
	if t.isOnAxis() {
		return Exact
	}
	if _, _, ok := t.indexable(); indexed && ok {
		return Inexact
	}
	return Unsupported
}

// indexable returns the values that an index is to be asked for, unless that could rule out none.
func (t *Term) indexable() (set valueset.Set, exact, ok bool) {
	if t.pair != nil || t.positional || t.column.values.class == unorderedClass {
		return set, false, false
	}
	set, exact = cover(t.test)
	return set, exact, exact || !set.HasAllValues()
}

// IndexQuery returns a query, in values of the column's Type, that matches just
// the rows for which the term is true, if there is one.
func (t *Term) IndexQuery() (pageindex.Query, bool) {
	set, exact, _ := t.indexable()
	if !exact {
		return pageindex.Query{}, false
	}
	return t.query(set), true
}

// IndexCover is like [Term.IndexQuery], but its query may match other rows too:
// all that start with ab, for LIKE 'ab%c'. So what it rules out is ruled out,
// and the rest must be tested. There is one whenever Pushdown can be Inexact.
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
// It takes an array for each of Columns, all of one length, of the column's
// Type, or int64 where [Term.Positional] says so. A term on one packed column
// takes the stored numbers, of type Packing.Stored; if that is not float64 it
// takes unpacked values too. NaN is null, whatever an array's validity says.
// Once warm it does not allocate.
func (t *Term) Test(dst []byte, columns ...arrow.Array) error {
	if want := 1 + int(bit(t.pair != nil)); len(columns) != want {
		return fmt.Errorf("filter: the term on %s takes %d arrays, not %d", t.column.values.name, want, len(columns))
	}
	stored := false
	for i, values := range columns {
		c := t.column
		if i == 1 {
			c = t.pair.right.column
		}
		if values == nil || values.Len() != columns[0].Len() {
			return fmt.Errorf("filter: the array for %s is nil, or of another length than the first", c.values.name)
		}
		want := c.Type
		if t.Positional(i) {
			want = arrow.PrimitiveTypes.Int64
		} else if t.pair == nil && c.Packing != nil && values.DataType().ID() == c.Packing.Stored.ID() {
			want, stored = c.Packing.Stored, true
		}
		if !sameLayout(values.DataType(), want) {
			return fmt.Errorf("filter: the array for %s has type %s, not %s", c.values.name, values.DataType(), want)
		}
	}
	rows := columns[0].Len()
	if len(dst) < bitmapSize(rows) {
		return fmt.Errorf("filter: %d bytes cannot hold the bits of %d rows", len(dst), rows)
	}
	if rows == 0 {
		return nil
	}
	if dst = dst[:bitmapSize(rows)]; t.pair != nil {
		t.pair.testPair(dst, columns[0], columns[1])
	} else {
		t.test.test(dst, columns[0], stored)
	}
	dst[len(dst)-1] &= 0xff >> (-rows & 7)
	return nil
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
