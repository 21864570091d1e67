package reader

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// An output is one column of a result.
type output struct {
	*operand // nil for count(*)
	fn       agg.Func
	field    arrow.Field
	// shown returns a coordinate's returned values at the positions of the hull.
	shown func() (vec.Vector, error)
}

func (b *binder) outputs(l *layout) ([]*output, error) {
	outputs := make([]*output, len(b.items))
	taken := make(map[string]bool, len(b.items))
	for i, it := range b.items {
		out, err := b.output(l, it)
		if err != nil {
			return nil, err
		}
		if taken[out.field.Name] {
			return nil, queryErrorf("two columns are named %q: rename one with AS", out.field.Name)
		}
		outputs[i], taken[out.field.Name] = out, true
	}
	return outputs, nil
}

func (b *binder) output(l *layout, it item) (*output, error) {
	name := it.typed
	if it.alias != "" {
		name = it.alias
	} else if it.fn == 0 && !it.hasPart && !it.positions {
		name = b.refs[it.name].name
	}
	out := &output{fn: it.fn, field: arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}}
	if it.countsRows() {
		return out, nil
	}
	var err error
	if out.operand, err = b.operand(l, it.expr); err != nil {
		return nil, err
	}
	values, id := out.operand.field(name), out.keyType().ID()
	isNumber := arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.BOOL
	switch {
	case it.fn == agg.Count:
	case it.fn&agg.Arithmetic != 0 && !isNumber, it.fn != 0 && !out.kind().IsOrdered():
		return nil, queryErrorf("%s cannot be computed, as %q is of type %s", it.typed, it.name, values.Type)
	case it.fn&agg.Arithmetic != 0:
		out.field.Metadata = values.Metadata
		if it.fn.ResultKind(out.kind()) == vec.Float64 {
			out.field.Type = arrow.PrimitiveTypes.Float64
		}
	default:
		out.field = values
	}
	if out.src == nil {
		out.shown = sync.OnceValues(func() (vec.Vector, error) { return out.shownAt(l.hull[out.dim]) })
	}
	return out, nil
}

// shownAt returns a dimension's values, as they are returned, at a set of positions.
func (o *output) shownAt(set coords.Set) (vec.Vector, error) {
	v, err := o.axis.take(set)
	if err != nil {
		return v, err
	}
	o.derive(&v)
	err = o.present(&v)
	return v, err
}

// finish turns an output's keys, or aggregates, into its array.
func (o *output) finish(v *vec.Vector) (arrow.Array, error) {
	if o.fn&(agg.Count|agg.Arithmetic) == 0 {
		if err := o.present(v); err != nil {
			v.Release()
			return nil, err
		}
	}
	return v.Arrow(o.field.Type)
}

// encodeDimensions gives the plain columns of dimensions a dictionary type.
func (p *Plan) encodeDimensions() {
	for _, out := range p.outputs {
		if out.src != nil || out.hasPart || out.col == nil && region.Mul(out.axis.Len(), 8) > p.ds.memory/4 {
			continue
		}
		t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: out.field.Type}
		if out.axis.Len() > math.MaxInt32 {
			t.IndexType = arrow.PrimitiveTypes.Int64
		}
		out.field.Type = t
	}
}

// An ordering sorts a result by one of its outputs.
type ordering struct {
	output     int
	descending bool
}

// ordering finds the output that OrderBy names: by its name, or as the same expression.
func (b *binder) ordering(outputs []*output) (*ordering, error) {
	known := make([]string, len(outputs))
	for i, out := range outputs {
		known[i] = out.field.Name
	}
	order := &ordering{output: slices.Index(known, b.q.OrderBy)}
	if order.output < 0 {
		it, descending, err := parseOrder(b.q.OrderBy)
		if err != nil {
			return nil, err
		}
		order.descending = descending
		if name, err := names.Resolve(it.name, known); err == nil && it.fn == 0 && it.expr == (expr{name: it.name}) {
			order.output = slices.Index(known, name)
		} else {
			order.output = slices.IndexFunc(b.items, func(other item) bool {
				same := it.fn == other.fn && b.sameName(it.name, other.name)
				other.name = it.name
				return same && it.expr == other.expr
			})
		}
	}
	if order.output < 0 {
		return nil, queryErrorf("--order-by (Query.OrderBy) %q must name a selected column: %s", b.q.OrderBy, abridge(known))
	}
	if out := outputs[order.output]; out.fn == 0 && !out.kind().IsOrdered() {
		return nil, queryErrorf("rows cannot be ordered by %q, as values of type %s have no order", out.field.Name, out.field.Type)
	}
	return order, nil
}

func (b *binder) sameName(one, other string) bool {
	r, err := b.resolve(one)
	return one == other || err == nil && strings.EqualFold(one, other) && r.name == b.refs[other].name
}
