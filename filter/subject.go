package filter

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A class is a family of types whose values can be compared with each other.
type class uint8

const (
	unorderedClass class = iota
	numberClass
	boolClass
	textClass
	binaryClass
	timeClass
	durationClass
	seasonClass
)

// classes has, for messages, what a class holds and how one of its constants is written.
var classes = [...]struct{ holds, constant string }{
	unorderedClass: {"values with no order", "IS NULL or IS NOT NULL"},
	numberClass:    {"numbers", "a number"},
	boolClass:      {"bools", "TRUE or FALSE"},
	textClass:      {"text", "a string in single quotes"},
	binaryClass:    {"binary values", "a string or bytes such as X'0aff'"},
	timeClass:      {"times", "a time such as '2020-01-31'"},
	durationClass:  {"durations", "a duration such as '6h'"},
	seasonClass:    {"seasons", "'DJF', 'MAM', 'JJA' or 'SON'"},
}

var numberKinds = map[arrow.Type]vec.Kind{
	arrow.INT8: vec.Int8, arrow.INT16: vec.Int16, arrow.INT32: vec.Int32, arrow.INT64: vec.Int64,
	arrow.UINT8: vec.Uint8, arrow.UINT16: vec.Uint16, arrow.UINT32: vec.Uint32, arrow.UINT64: vec.Uint64,
	arrow.FLOAT32: vec.Float32, arrow.FLOAT64: vec.Float64,
}

// A boundColumn is a column with the subjects that the filter has made of it.
type boundColumn struct {
	Column
	values   *subject
	derived  map[operand]*subject
	stored   valueset.Domain // if it is packed
	namesake *boundColumn    // the positions of Column.Namesake
}

// A subject is what a test looks at: a column's values, its positions or a date part.
type subject struct {
	column *boundColumn
	name   string // for messages
	kind   operandKind
	part   calendar.Part
	class  class
	domain valueset.Domain
	clock  calendar.Clock // of times and their parts; a duration uses only the rate
	axis   *coords.Axis   // the subject's own values along a dimension, or nil
	ends   []valueset.Key // what extent has found, or nil before it is asked
	census *census        // of a date part of a dimension, or nil before it is asked
}

func newBoundColumn(described Column) (*boundColumn, error) {
	if described.Type == nil {
		return nil, errors.New("has no type")
	}
	c := &boundColumn{Column: described, derived: map[operand]*subject{}}
	x := &subject{column: c, name: operand{text: c.Name}.brief(), axis: c.Axis}
	kind := vec.Int64
	switch t := c.Type.(type) {
	case *arrow.BooleanType:
		x.class, kind = boolClass, vec.Bool
	case *arrow.StringType, *arrow.LargeStringType:
		x.class, kind = textClass, vec.Text
	case *arrow.BinaryType, *arrow.LargeBinaryType:
		x.class, kind = binaryClass, vec.Text
	case *arrow.DurationType:
		x.class, x.clock = durationClass, calendar.NewClock(calendar.ProlepticGregorian, t.Unit)
	case *arrow.TimestampType:
		cal, ok := calendar.ProlepticGregorian, true
		if c.Calendar != "" {
			cal, ok = calendar.Parse(c.Calendar)
		}
		if !ok {
			return nil, fmt.Errorf("has the unknown calendar %q", c.Calendar)
		}
		x.class, x.clock = timeClass, calendar.NewClock(cal, t.Unit)
	default:
		var ok bool
		if kind, ok = numberKinds[t.ID()]; ok {
			x.class = numberClass
		} else {
			kind = vec.Complex128
		}
	}
	x.domain, c.values = valueset.NewDomain(kind), x
	if c.Axis != nil && x.class != unorderedClass {
		if _, _, err := c.Axis.Neighbors(x.domain.Value(valueset.Key{})); err != nil {
			return nil, fmt.Errorf("has an axis that does not hold its type: %w", err)
		}
	}
	if c.Axis == nil && c.Namesake != nil {
		var err error
		if c.namesake, err = newBoundColumn(Column{Name: c.Name, Type: arrow.PrimitiveTypes.Int64, Axis: coords.Positions(c.Namesake.Len())}); err != nil {
			return nil, err
		}
	}
	return c, c.checkPacking()
}

func (c *boundColumn) checkPacking() error {
	if c.Packing == nil {
		return nil
	}
	p := *c.Packing
	if c.Packing = &p; p.Stored == nil || c.Type.ID() != arrow.FLOAT64 {
		return errors.New("is packed, so it must be float64 and have a stored type")
	}
	kind, ok := numberKinds[p.Stored.ID()]
	if !ok || !isFinite(p.Scale) || !isFinite(p.Offset) {
		return fmt.Errorf("cannot be unpacked from %s with scale %v and offset %v", p.Stored, p.Scale, p.Offset)
	}
	c.stored = valueset.NewDomain(kind)
	return nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// derive returns the column's positions or one of its date parts.
func (c *boundColumn) derive(o operand) *subject {
	o.pos, o.text = 0, c.Name
	if x := c.derived[o]; x != nil {
		return x
	}
	x := &subject{column: c, name: o.brief(), kind: o.kind, part: o.part, class: numberClass, clock: c.values.clock}
	x.domain = valueset.NewDomain(vec.Int64)
	if o.kind == indexOperand {
		x.axis = coords.Positions(c.Axis.Len())
	} else if o.part == calendar.Season {
		x.class = seasonClass
	}
	c.derived[o] = x
	return x
}

func (x *subject) holds() string { return x.name + " holds " + classes[x.class].holds }

func (x *subject) isPacked() bool { return x.kind == columnOperand && x.column.Packing != nil }

// keyAt returns the key of the value at a position that has one.
func (x *subject) keyAt(p int64) valueset.Key {
	switch v := x.axis.Value(p).(type) {
	case string:
		return valueset.Key{S: v}
	case bool:
		return valueset.Key{N: uint64(bit(v))}
	default:
		n, _ := exact.Of(v)
		if x.domain.IsFloat() {
			return x.domain.FloatKey(n.Float64())
		}
		if i, ok := exact.As[int64](n); ok {
			return x.domain.IntKey(i)
		}
		u, _ := exact.As[uint64](n)
		return valueset.Key{N: u}
	}
}

// atOrAbove returns the least value on the axis that is not below k.
func (x *subject) atOrAbove(k valueset.Key) (valueset.Key, bool) {
	if k == valueset.End() {
		return k, false
	}
	_, p, err := x.axis.Neighbors(x.domain.Value(k))
	if err != nil || p < 0 {
		return k, false
	}
	return x.keyAt(p), true
}

// below returns the greatest value on the axis that is below k. It is not for text.
func (x *subject) below(k valueset.Key) (valueset.Key, bool) {
	if k == (valueset.Key{}) {
		return k, false
	}
	p, _, err := x.axis.Neighbors(x.domain.Value(x.domain.Prev(k)))
	if err != nil || p < 0 {
		return k, false
	}
	return x.keyAt(p), true
}

// hasAny reports whether the axis has a value in the span.
func (x *subject) hasAny(s valueset.Span) bool {
	k, ok := x.atOrAbove(s.Lo)
	return ok && k.Compare(s.Hi) < 0
}

// around returns the finite values on the axis next to the place before key k: the one below, then the one above.
func (x *subject) around(k valueset.Key) []valueset.Key {
	least, greatest, ok := x.extent()
	switch {
	case !ok:
		return nil
	case k.Compare(least) <= 0:
		return []valueset.Key{least}
	case k.Compare(greatest) > 0:
		return []valueset.Key{greatest}
	}
	below, _ := x.below(k)
	above, _ := x.atOrAbove(k)
	return []valueset.Key{below, above}
}

// extent returns the least and the greatest finite value on the axis. It is not for text.
func (x *subject) extent() (least, greatest valueset.Key, ok bool) {
	if x.ends == nil {
		from, to := valueset.Key{}, valueset.End()
		if x.domain.IsFloat() {
			from, to = x.domain.Next(from), x.domain.Prev(to)
		}
		least, _ = x.atOrAbove(from)
		greatest, _ = x.below(to)
		if x.ends = []valueset.Key{}; x.hasAny(valueset.Span{Lo: from, Hi: to}) {
			x.ends = append(x.ends, least, greatest)
		}
	}
	if len(x.ends) == 0 {
		return least, greatest, false
	}
	return x.ends[0], x.ends[1], true
}
