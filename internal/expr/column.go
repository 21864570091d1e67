package expr

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Column is what binding needs to know about a column.
type Column struct {
	// Name is the column's own name, however it was typed. It is what an [Input] gives.
	Name string
	// Type is the type of its values: an integer, float32, float64, bool, string,
	// binary, timestamp or duration. Any other can be tested only for null.
	Type arrow.DataType
	// Calendar is the CF calendar of a timestamp, whose ticks count from
	// 1970-01-01 of that calendar. Empty means proleptic Gregorian.
	Calendar string
	// Units marks a longitude if it is degrees_east or one of its kin. If it is
	// a unit of time, the numbers can be compared with durations and added to times.
	Units string
	// Packing is set for a float64 column that is stored packed.
	Packing *Packing
	// Axis is set for a dimension. It holds the values as Type has them, and times as int64 ticks.
	Axis *coords.Axis
	// Namesake is set for a column that is no dimension, but has the name of one. It is that dimension's axis, for index().
	Namesake *coords.Axis
	// Stored is set for a column whose values lie between those of the dimension of its name. It is that
	// dimension, for index(), shift() and the ends of the axis.
	Stored *Column
	// Seasons says that its texts come from season(), and so are tested as that is.
	Seasons bool
	// Attrs are its attributes, for has_flag. Numbers are json.Number or float64.
	Attrs map[string]any
}

// A Packing says that a value is float64(stored)*Scale + Offset, rounded after each step.
type Packing struct {
	Scale, Offset float64
	// Stored is an integer type, float32 or float64.
	Stored arrow.DataType
}

// A boundColumn is a vector that tests can look at: a column, or a computed value, with the subjects made of it.
type boundColumn struct {
	Column
	value     *Value
	positions *Value // of a dimension
	values    *subject
	derived   map[derivation]*subject
	stored    valueset.Domain // if it is packed
	namesake  *boundColumn    // the positions of Column.Namesake, or Column.Stored
}

type derivation struct {
	kind subjectKind
	part calendar.Part
}

// newBoundColumn returns the column whose values are v, and goes by the given name in messages.
func newBoundColumn(described Column, name string, v *Value) *boundColumn {
	c := &boundColumn{Column: described, value: v, derived: map[derivation]*subject{}}
	c.values = &subject{column: c, name: name, axis: c.Axis, class: v.typ.class, clock: v.typ.clock, domain: valueset.NewDomain(v.typ.kind)}
	if c.Packing != nil {
		c.stored = valueset.NewDomain(numberKinds[c.Packing.Stored.ID()])
	}
	return c
}

// newInputColumn checks what a scope has described. An error completes a sentence that starts with the column.
func newInputColumn(described Column) (*boundColumn, error) {
	t, err := typeOf(described)
	if err != nil {
		return nil, err
	}
	if described.Packing != nil {
		p := *described.Packing
		if described.Packing = &p; p.Stored == nil || t.kind != vec.Float64 {
			return nil, errors.New("is packed, so it must be float64 and have a stored type")
		}
		if _, ok := numberKinds[p.Stored.ID()]; !ok || !isFinite(p.Scale) || !isFinite(p.Offset) {
			return nil, fmt.Errorf("cannot be unpacked from %s with scale %v and offset %v", p.Stored, p.Scale, p.Offset)
		}
	}
	v := newLeaf(t, Input{Column: described.Name}, described.Axis)
	c := newBoundColumn(described, v.node.Brief(), v)
	v.origin, v.subject = c, c.values
	switch {
	case c.Stored != nil:
		c.namesake, err = newInputColumn(*c.Stored)
		return c, err
	case c.Axis == nil && c.Namesake != nil:
		c.namesake, err = newInputColumn(Column{Name: c.Name, Type: intType.arrow, Axis: coords.Positions(c.Namesake.Len())})
		return c, err
	case c.Axis == nil:
		return c, nil
	case t.class != unorderedClass:
		if _, _, err := c.Axis.Neighbors(c.values.domain.Value(valueset.Key{})); err != nil {
			return nil, fmt.Errorf("has an axis that does not hold its type: %w", err)
		}
	}
	c.positions = newLeaf(intType, Input{Column: c.Name, Positions: true}, coords.Positions(c.Axis.Len()))
	c.positions.subject = c.derive(ofPositions, 0)
	return c, nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// isPlain reports whether c is a column as it is stored, and not computed or shifted.
func (c *boundColumn) isPlain() bool { return c.value.subject == c.values }

// derive returns the column's positions or one of its date parts.
func (c *boundColumn) derive(kind subjectKind, part calendar.Part) *subject {
	if x := c.derived[derivation{kind, part}]; x != nil {
		return x
	}
	x := &subject{column: c, kind: kind, part: part, class: numberClass, clock: c.values.clock, domain: valueset.NewDomain(vec.Int64)}
	if x.name = part.String() + "(" + c.values.name + ")"; kind == ofPositions {
		x.name, x.axis = c.positions.node.Brief(), c.positions.axis
	} else if part == calendar.Season {
		x.class = seasonClass
	}
	c.derived[derivation{kind, part}] = x
	return x
}
