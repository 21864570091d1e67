package expr

import (
	"time"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
)

// A subject is what a test looks at: a column's values, its positions or a date part.
type subject struct {
	column     *boundColumn
	name       string // for messages
	kind       subjectKind
	part       calendar.Part
	class      class
	domain     valueset.Domain
	clock      calendar.Clock // of times and their parts; a duration uses only the rate
	axis       *coords.Axis   // the subject's own values along a dimension, or nil
	ends       []valueset.Key // what extent has found, or nil before it is asked
	partValues *partValues    // of a date part of a dimension, or nil before it is asked
}

// A subjectKind says what a subject takes from its column.
type subjectKind uint8

const (
	ofValues subjectKind = iota
	ofPositions
	ofPart
)

// operand returns the vector that a test of x takes.
func (x *subject) operand() *Value {
	if x.kind == ofPositions {
		return x.column.positions
	}
	return x.column.value
}

// unit returns the length of one, if x is numbers whose units are a unit of time, and otherwise 0.
func (x *subject) unit() time.Duration {
	if x.class != numberClass || x.kind != ofValues {
		return 0
	}
	return literal.TimeUnit(x.column.Units)
}

func (x *subject) holds() string { return x.name + " holds " + classes[x.class].holds }

func (x *subject) isPacked() bool { return x.kind == ofValues && x.column.Packing != nil }

// keyAt returns the key of the value at a position that has one.
func (x *subject) keyAt(p int64) valueset.Key {
	switch v := x.axis.Value(p).(type) {
	case string:
		return valueset.Key{S: v}
	case bool:
		return valueset.Key{N: uint64(match.Bit(v))}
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
