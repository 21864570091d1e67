package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr/eval"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Type describes the values of an expression.
type Type struct {
	// Arrow is the key form: a time is a timestamp type that counts ticks of Clock, whatever the calendar.
	Arrow  arrow.DataType
	Kind   vec.Kind
	IsTime bool
	Clock  calendar.Clock // of a time
}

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
	seasonClass // only of a subject: as a value, a season is text
	nullClass   // of NULL as typed, which fits every class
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
	nullClass:      {"NULL", "NULL"},
}

var numberKinds = map[arrow.Type]vec.Kind{
	arrow.INT8: vec.Int8, arrow.INT16: vec.Int16, arrow.INT32: vec.Int32, arrow.INT64: vec.Int64,
	arrow.UINT8: vec.Uint8, arrow.UINT16: vec.Uint16, arrow.UINT32: vec.Uint32, arrow.UINT64: vec.Uint64,
	arrow.FLOAT32: vec.Float32, arrow.FLOAT64: vec.Float64,
}

// A valueType is a Type with what the type check needs.
type valueType struct {
	arrow arrow.DataType
	class class
	kind  vec.Kind
	clock calendar.Clock // of a time; a duration uses only the rate
}

var (
	boolType   = valueType{arrow: arrow.FixedWidthTypes.Boolean, class: boolClass, kind: vec.Bool}
	intType    = valueType{arrow: arrow.PrimitiveTypes.Int64, class: numberClass, kind: vec.Int64}
	uintType   = valueType{arrow: arrow.PrimitiveTypes.Uint64, class: numberClass, kind: vec.Uint64}
	floatType  = valueType{arrow: arrow.PrimitiveTypes.Float64, class: numberClass, kind: vec.Float64}
	textType   = valueType{arrow: arrow.BinaryTypes.String, class: textClass, kind: vec.Text}
	binaryType = valueType{arrow: arrow.BinaryTypes.Binary, class: binaryClass, kind: vec.Text}
	nullType   = valueType{arrow: arrow.PrimitiveTypes.Int64, class: nullClass, kind: vec.Int64}
)

// timedType returns the type of times in a calendar, or of durations, that tick in the given unit.
func timedType(c class, cal calendar.Calendar, unit arrow.TimeUnit) valueType {
	if c == durationClass {
		return valueType{&arrow.DurationType{Unit: unit}, c, vec.Int64, calendar.NewClock(calendar.ProlepticGregorian, unit)}
	}
	return valueType{&arrow.TimestampType{Unit: unit}, c, vec.Int64, calendar.NewClock(cal, unit)}
}

// typeOf returns the type of a column. An error completes a sentence that starts with the column.
func typeOf(c Column) (valueType, error) {
	var t valueType
	switch given := c.Type.(type) {
	case nil:
		return t, errors.New("has no type")
	case *arrow.BooleanType:
		t = boolType
	case *arrow.StringType, *arrow.LargeStringType:
		t = textType
	case *arrow.BinaryType, *arrow.LargeBinaryType:
		t = binaryType
	case *arrow.DurationType:
		t = timedType(durationClass, 0, given.Unit)
	case *arrow.TimestampType:
		cal, ok := calendar.ProlepticGregorian, true
		if c.Calendar != "" {
			cal, ok = calendar.Parse(c.Calendar)
		}
		if !ok {
			return t, fmt.Errorf("has the unknown calendar %q", c.Calendar)
		}
		t = timedType(timeClass, cal, given.Unit)
	default:
		t.kind = vec.Complex128
		if kind, ok := numberKinds[given.ID()]; ok {
			t.class, t.kind = numberClass, kind
		} else if kind, _ := vec.KindOf(given); kind == vec.Complex64 {
			t.kind = kind
		}
	}
	t.arrow = c.Type
	return t, nil
}

// isNumeric reports whether arithmetic takes t.
func (t valueType) isNumeric() bool {
	return t.class == numberClass || t.class == boolClass || t.class == nullClass
}

func (t valueType) isTimed() bool { return t.class == timeClass || t.class == durationClass }

// unit returns the tick of a time or a duration.
func (t valueType) unit() arrow.TimeUnit { return t.arrow.(arrow.TemporalWithUnit).TimeUnit() }

// convert returns v as type to, which is float64, int64, a finer unit of v's own class, or has v's layout.
func (b *binder) convert(v *Value, to valueType) *Value {
	switch from := v.typ; {
	case from.class == nullClass:
		return newConstant(to, eval.Null(to.kind))
	case from.isTimed() && to.isTimed() && from.clock.PerSecond != to.clock.PerSecond:
		return b.apply(eval.MultiplyInts, to, v, intConstant(to.clock.PerSecond/from.clock.PerSecond))
	case from.kind == to.kind:
		return v
	case to.kind == vec.Float64:
		return b.apply(eval.ToFloat, to, v)
	case from.kind == vec.Uint64:
		return b.apply(eval.UnsignedToInt, to, v)
	}
	return b.apply(eval.ToInt, to, v)
}

// applyAs converts args to the type t, and applies a step that gives t too.
func (b *binder) applyAs(op *eval.Op, t valueType, args ...*Value) *Value {
	converted := make([]*Value, len(args))
	for i, a := range args {
		if converted[i] = a; !op.TakesFloat32 || a.typ.kind != vec.Float32 || a.constant != nil {
			converted[i] = b.convert(a, t)
		}
	}
	return b.apply(op, t, converted...)
}

// commonType returns the type that can stand for each of the values, which are operands of n.
// It replaces the strings among them that must spell a time or a duration.
func (b *binder) commonType(n *Node, values []*Value) (valueType, error) {
	if i := slices.IndexFunc(values, func(v *Value) bool { return v.typ.isTimed() }); i >= 0 {
		for j, like := 0, values[i].typ; j < len(values); j++ {
			var err error
			if values[j], err = b.asTimed(n, values[j], like.class, like.clock.Calendar); err != nil {
				return like, err
			}
		}
	}
	common, first := nullType, values[0]
	for _, v := range values {
		switch t := v.typ; {
		case t.class == nullClass:
		case common.class == nullClass:
			common, first = t, v
		case t.isNumeric() && common.isNumeric():
			if t.kind.IsFloat() || common.kind.IsFloat() {
				common = floatType
			} else if t.kind != common.kind {
				common = intType
			}
		case t.kind == vec.Text && common.kind == vec.Text:
			if t.class == binaryClass {
				common = binaryType
			}
		case t.class != common.class || !t.isTimed() && t.kind != common.kind:
			return t, n.Errorf("expected values of one kind, but %s, and %s", first.holds(), v.holds())
		case t.clock.Calendar != common.clock.Calendar:
			return t, mixedCalendars(n, first, v)
		case t.clock.PerSecond > common.clock.PerSecond:
			common = t
		}
	}
	switch {
	case common.kind.IsFloat():
		return floatType, nil
	case common.class == numberClass && common.kind != vec.Uint64:
		return intType, nil
	}
	return common, nil
}
