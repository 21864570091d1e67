package expr

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// blockRows is how many rows are tested at a time, to stay in the cache. It is a multiple of 8.
const blockRows = 2048

// A comparison relates two subjects, exactly and with no tolerance.
type comparison struct {
	left, right *subject
	relation    syntax.Relation
}

// compareSubjects returns the term for x r y.
func compareSubjects(x, y *subject, r syntax.Relation) (*Term, error) {
	switch {
	case x.class == unorderedClass || x.class != y.class && (x.domain.Kind != vec.Text || y.domain.Kind != vec.Text):
		return nil, fmt.Errorf("cannot compare them: %s, and %s", x.holds(), y.holds())
	case x.class == timeClass && x.clock.Calendar != y.clock.Calendar:
		return nil, fmt.Errorf("cannot compare them: %s is in the %s calendar, and %s in the %s calendar", x.name, x.clock.Calendar, y.name, y.clock.Calendar)
	case x.column != y.column:
		return &Term{column: x.column, pair: &comparison{x, y, r}}, nil
	case x == y || x.column.holdsPositions():
		return &Term{column: x.column, test: x.within(r.Holds(0))}, nil
	}
	return &Term{column: x.column, test: &comparison{x, y, r}}, nil
}

// holdsPositions reports whether c is a dimension whose values are its positions.
func (c *boundColumn) holdsPositions() bool {
	return c.Axis != nil && c.Axis.IsArithmetic() && c.values.class == numberClass && c.Axis.Value(0) == int64(0) && c.Axis.Value(1) == int64(1)
}

// test compares two date parts of one column.
func (c *comparison) test(dst []byte, values vec.Vector, _ bool) { c.testPair(dst, values, values) }

// run is that of a partTable, for two date parts of one column.
func (c *comparison) run(ticks int64) (passes bool, last int64) {
	clock := c.left.clock
	_, leftLast := clock.Period(c.left.part, ticks)
	_, rightLast := clock.Period(c.right.part, ticks)
	return c.relation.Holds(cmp.Compare(clock.Part(c.left.part, ticks), clock.Part(c.right.part, ticks))), min(leftLast, rightLast)
}

func (c *comparison) testPair(dst []byte, left, right vec.Vector) {
	if c.left.domain.Kind == vec.Text {
		clear(dst)
		for i := range left.Len {
			dst[i/8] |= match.Bit(c.relation.Holds(strings.Compare(left.Text[i], right.Text[i]))) << (i % 8)
		}
	} else {
		c.testNumbers(dst, left, right)
	}
	match.DropNulls(dst, left.Valid)
	match.DropNulls(dst, right.Valid)
}

// wide returns the 64-bit kind to compare values of d in, against those of other. It holds them exactly.
func wide(d, other valueset.Domain) vec.Kind {
	switch {
	case d.IsFloat() || other.IsFloat() && d.Kind.Width() < 8:
		return vec.Float64
	case d.Kind == vec.Uint64:
		return vec.Uint64
	}
	return vec.Int64
}

func (c *comparison) testNumbers(dst []byte, left, right vec.Vector) {
	x, y, r := c.left, c.right, c.relation
	xKind, yKind := wide(x.domain, y.domain), wide(y.domain, x.domain)
	timed := x.class == timeClass || x.class == durationClass
	// One order of the sides is enough: the lesser kind, or the coarser unit, goes left.
	if xKind > yKind || timed && x.clock.PerSecond > y.clock.PerSecond {
		x, y, xKind, yKind, left, right, r = y, x, yKind, xKind, right, left, r.Mirrored()
	}
	scratch := pool.Get(2 * 8 * blockRows)
	defer pool.Put(scratch)
	for at := 0; at < left.Len; at += blockRows {
		n := min(blockRows, left.Len-at)
		a, b := x.widen(scratch[:8*n], left, at, xKind), y.widen(scratch[8*blockRows:][:8*n], right, at, yKind)
		bits := dst[at/8:][:match.Size(n)]
		switch {
		case timed && x.clock.PerSecond != y.clock.PerSecond:
			compareScaled(bits, pool.As[int64](a), pool.As[int64](b), y.clock.PerSecond/x.clock.PerSecond, r)
		case xKind == vec.Float64:
			compareFloats(bits, pool.As[float64](a), pool.As[float64](b), r)
		case yKind == vec.Int64:
			compareInts(bits, pool.As[int64](a), pool.As[int64](b), r)
		case xKind == yKind:
			compareInts(bits, pool.As[uint64](a), pool.As[uint64](b), r)
		case xKind == vec.Uint64:
			compareMixed(bits, pool.As[uint64](a), pool.As[float64](b), r)
		case yKind == vec.Uint64:
			compareMixed(bits, pool.As[int64](a), pool.As[uint64](b), r)
		default:
			compareMixed(bits, pool.As[int64](a), pool.As[float64](b), r)
		}
	}
}

// widen returns as many rows as scratch has room for, from row at on, as numbers of a 64-bit kind.
func (x *subject) widen(scratch []byte, values vec.Vector, at int, to vec.Kind) []byte {
	from, ints := x.domain.Kind, pool.As[int64](scratch)
	src := values.Data[at*from.Width():][:len(ints)*from.Width()]
	switch {
	case x.kind == ofPart:
		for i, ticks := range pool.As[int64](src) {
			ints[i] = x.clock.Part(x.part, ticks)
		}
	case from == to:
		return src
	case to == vec.Float64:
		match.Floats(pool.As[float64](scratch), from, src)
	default:
		match.Ints(ints, from, src)
	}
	return scratch
}

var floatComparisons = [...]kernel.Operation{
	syntax.Less: kernel.Less, syntax.Less | syntax.Equal: kernel.LessOrEqual, syntax.Equal: kernel.Equal, syntax.Less | syntax.Greater: kernel.Differs,
}

func compareFloats(dst []byte, a, b []float64, r syntax.Relation) {
	if r&^syntax.Equal == syntax.Greater {
		a, b, r = b, a, r.Mirrored()
	}
	kernel.Compare(floatComparisons[r], dst, a, b, len(a))
}

func compareInts[T int64 | uint64](dst []byte, a, b []T, r syntax.Relation) {
	b = b[:len(a)]
	for at := 0; at < len(a); at += 8 {
		var bits byte
		for i := at; i < min(at+8, len(a)); i++ {
			outcome := match.Bit(a[i] < b[i]) | match.Bit(a[i] == b[i])<<1 | match.Bit(a[i] > b[i])<<2
			bits |= match.Bit(outcome&byte(r) != 0) << (i & 7)
		}
		dst[at/8] = bits
	}
}

func compareMixed[A int64 | uint64, B uint64 | float64](dst []byte, a []A, b []B, r syntax.Relation) {
	clear(dst)
	for i := range a {
		// Rounding keeps order, so only a tie between the rounded values needs a closer look.
		x, y := float64(a[i]), float64(b[i])
		outcome := syntax.Relation(match.Bit(x < y) | match.Bit(x > y)<<2)
		if x == y {
			outcome = 1 << (exact.Compare(exact.From(a[i]), exact.From(b[i])) + 1)
		}
		dst[i/8] |= match.Bit(outcome&r != 0) << (i % 8)
	}
}

// compareScaled relates coarse*factor to fine.
func compareScaled(dst []byte, coarse, fine []int64, factor int64, r syntax.Relation) {
	clear(dst)
	for i := range coarse {
		dst[i/8] |= match.Bit(r.Holds(orderScaled(coarse[i], fine[i], factor))) << (i % 8)
	}
}

// orderScaled compares coarse*factor with fine, without the overflow of that product.
func orderScaled(coarse, fine, factor int64) int {
	return cmp.Or(cmp.Compare(coarse, fine/factor), cmp.Compare(0, fine%factor))
}
