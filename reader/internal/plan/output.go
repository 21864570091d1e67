package plan

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// An Output is one column of a result.
type Output struct {
	// Field describes the values as they are returned, and Type as they are computed.
	Field arrow.Field
	Type  expr.Type
	// Column is its place among the columns of the operators' batches.
	Column int
	// Described is the array whose attributes it has, or nil.
	Described *catalog.Column
}

// A SortKey orders rows by a column of the operators' batches.
type SortKey struct {
	Column     int
	Descending bool
	Text       string
}

// NewOutput describes values of a type, with the attributes of an array if that is not nil.
func NewOutput(name string, t expr.Type, described *catalog.Column) Output {
	out := Output{Field: arrow.Field{Name: name, Type: t.Arrow, Nullable: true}, Type: t, Described: described}
	if t.IsTime && cf.IsShownAsText(t.Clock.Calendar) {
		out.Field.Type = arrow.BinaryTypes.String
	}
	if described != nil {
		out.Field.Metadata = arrow.NewMetadata(described.Decoder.Metadata())
	} else if t.IsTime {
		out.Field.Metadata = arrow.NewMetadata([]string{"calendar"}, []string{t.Clock.Calendar.String()})
	}
	return out
}

// Present turns keys into the values that are returned.
func (o *Output) Present(v *vec.Vector) error {
	if !o.Type.IsTime {
		return nil
	}
	if err := cf.PresentTimes(o.Type.Clock, v); err != nil {
		return fmt.Errorf("column %q: %w", o.Field.Name, err)
	}
	return nil
}

// Presented returns an operand along one dimension with the values that o returns for it, so that each is worked out once.
func (o *Output) Presented(axis *Operand) *Operand {
	if !o.Type.IsTime {
		return axis
	}
	shown := &Operand{Type: axis.Type, Dims: axis.Dims, Axis: axis.Axis.then(o.Present)}
	shown.Type.Kind, _ = vec.KindOf(o.Field.Type) // every output has one
	return shown
}

// name returns what an item's column is called.
func (b *binder) name(it expr.Item) string {
	if typed, plain := it.Node.Name(); plain && it.Alias == "" {
		return b.refs[typed].Name
	} else if it.Alias == "" {
		return it.Text
	}
	return it.Alias
}

// described returns the array whose attributes a value has.
func (b *binder) described(v *expr.Value) *catalog.Column {
	if name, ok := v.UnitsOf(); ok {
		return b.refs[name].Column
	}
	return nil
}

// bindRows sets the columns, outputs and order of a query without aggregates.
func (b *binder) bindRows(p *Plan) error {
	for i, it := range b.parsed.items {
		v, err := b.value(it.Node, nil)
		if err != nil {
			return err
		}
		o, err := b.operand(p.Layout, v)
		if err != nil {
			return err
		}
		out := NewOutput(b.name(it), v.Type(), b.described(v))
		out.Column = i
		p.Columns, p.Outputs = append(p.Columns, o), append(p.Outputs, out)
	}
	items := func(n *expr.Node) (expr.Column, bool, error) {
		i := b.parsed.labelled(n)
		if i < 0 {
			return expr.Column{}, false, nil
		}
		c := computedColumn(p.Outputs[i].Field.Name+" ", p.Outputs[i].Type)
		for b.refs[c.Name].Name != "" { // it must pass for no stored column
			c.Name += " "
		}
		b.aliases[c.Name] = p.Columns[i]
		return c, true, nil
	}
	for _, it := range b.parsed.order {
		v, err := b.value(it.Node, items)
		if err != nil {
			return err
		}
		o, err := b.operand(p.Layout, v)
		if err != nil {
			return err
		}
		if !slices.Contains(p.Columns, o) {
			p.Columns = append(p.Columns, o)
		}
		if err := p.orderBy(it, slices.Index(p.Columns, o), o.Type); err != nil {
			return err
		}
	}
	return nil
}

// computedColumn describes to package expr values that an earlier step has computed.
func computedColumn(name string, t expr.Type) expr.Column {
	c := expr.Column{Name: name, Type: t.Arrow}
	if t.IsTime {
		c.Calendar = t.Clock.Calendar.String()
	}
	return c
}

func (p *Plan) orderBy(it expr.Item, column int, t expr.Type) error {
	if !t.Kind.IsOrdered() {
		return diag.Query(it.Node.Errorf("rows cannot be ordered by %s, as values of type %s have no order", it.Node.Brief(), t.Arrow))
	}
	p.Order = append(p.Order, SortKey{Column: column, Descending: it.Descending, Text: it.Text})
	return nil
}

func checkNames(outputs []Output) error {
	taken := make(map[string]bool, len(outputs))
	for _, out := range outputs {
		if taken[out.Field.Name] {
			return diag.Queryf("two columns are named %q: rename one with AS", out.Field.Name)
		}
		taken[out.Field.Name] = true
	}
	return nil
}
