package plan

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A Grouping says how rows become groups. The columns of a batch of groups are
// the keys, the results of the calls, and the result of each step in turn.
type Grouping struct {
	Keys []*Operand
	// Inputs are the arguments of Calls, and CallNames names those in errors.
	Inputs    []*Operand
	Calls     []agg.Call
	CallNames []string
	Steps     []Step
	// Having is the column of bools that says which groups are kept, or -1.
	Having int
}

// A Step computes a column of a batch from earlier ones.
type Step struct {
	Program *expr.Program
	Inputs  []int
}

// Spec lays out the states of the calls. merged is as in [agg.NewSpec].
func (g *Grouping) Spec(merged bool) *agg.Spec {
	spec, _ := agg.NewSpec(Kinds(g.Inputs), g.Calls, merged) // binding has checked the calls
	return spec
}

// Results returns the value of each call for some states. On an error it returns none.
func (g *Grouping) Results(mem memory.Allocator, states *agg.States) ([]vec.Vector, error) {
	results := make([]vec.Vector, len(g.Calls))
	for i, name := range g.CallNames {
		var err error
		if results[i], err = states.Result(mem, i); err != nil {
			vec.ReleaseAll(results)
			return nil, fmt.Errorf("%s: %w: the result does not fit an int64", name, err)
		}
	}
	return results, nil
}

// Kinds returns the kind of each operand.
func Kinds(operands []*Operand) []vec.Kind {
	kinds := make([]vec.Kind, len(operands))
	for i, o := range operands {
		kinds[i] = o.Type.Kind
	}
	return kinds
}

// ByDimensions reports whether each key is a function of one dimension.
func (g *Grouping) ByDimensions() bool {
	return !slices.ContainsFunc(g.Keys, func(o *Operand) bool { return o.Axis == nil })
}

// A groupColumn is one column of a batch of groups.
type groupColumn struct {
	name      string // for package expr
	key       string // equal for the same values
	t         expr.Type
	described *catalog.Column
	stored    string // the column that a key is, if any
	seasons   bool
}

// A grouper binds the expressions of a query with aggregates.
type grouper struct {
	binder  *binder
	layout  *Layout
	g       *Grouping
	columns []groupColumn
	calls   map[*expr.Node]int // the column of each call
	items   []int              // the column of each item
}

// bindGroups sets the grouping, outputs and order of a query with aggregates.
func (b *binder) bindGroups(p *Plan) error {
	p.Grouping = &Grouping{Having: -1}
	gr := &grouper{binder: b, layout: p.Layout, g: p.Grouping, calls: map[*expr.Node]int{}, items: slices.Repeat([]int{-1}, len(b.parsed.items))}
	var err error
	var computed []*expr.Node
	for i, it := range b.parsed.items {
		if computed = append(computed, it.Node); !it.Node.HasAggregate() {
			if gr.items[i], err = gr.addKey(it.Node); err != nil {
				return err
			}
		}
	}
	for _, n := range append(computed, b.parsed.later(b.query)...) {
		if err := gr.addCalls(n); err != nil {
			return err
		}
	}
	for i, it := range b.parsed.items {
		if gr.items[i] < 0 {
			if gr.items[i], err = gr.compute(it.Node, false); err != nil {
				return err
			}
		}
		c := gr.columns[gr.items[i]]
		out := NewOutput(b.name(it), c.t, c.described)
		out.Column = gr.items[i]
		p.Outputs = append(p.Outputs, out)
	}
	if having := b.query.Having; having != nil {
		if gr.g.Having, err = gr.compute(having, true); err == nil && gr.columns[gr.g.Having].t.Kind != vec.Bool {
			err = diag.Query(having.Errorf("expected a test, found values of type %s", gr.columns[gr.g.Having].t.Arrow))
		}
		if err != nil {
			return err
		}
	}
	for _, it := range b.parsed.order {
		column, err := gr.compute(it.Node, true)
		if err != nil {
			return err
		}
		if err := p.orderBy(it, column, gr.columns[column].t); err != nil {
			return err
		}
	}
	return nil
}

// find returns the column that has these values, or -1.
func (gr *grouper) find(key string) int {
	return slices.IndexFunc(gr.columns, func(c groupColumn) bool { return c.key == key })
}

func (gr *grouper) add(n *expr.Node, c groupColumn) int {
	c.name = n.Brief()
	for slices.ContainsFunc(gr.columns, func(other groupColumn) bool { return other.name == c.name }) {
		c.name += " "
	}
	gr.columns = append(gr.columns, c)
	return len(gr.columns) - 1
}

// addKey returns the column of an item that has no aggregate, or -1 for a constant, which tells no groups apart.
func (gr *grouper) addKey(n *expr.Node) (int, error) {
	b := gr.binder
	v, err := b.value(n, nil)
	if err != nil {
		return 0, err
	}
	if _, constant := v.Constant(); constant || gr.find(v.Key()) >= 0 {
		return gr.find(v.Key()), nil
	}
	if t := v.Type(); !t.Kind.IsOrdered() {
		return 0, diag.Query(n.Errorf("rows cannot be grouped by %s, as values of type %s have no order", n.Brief(), t.Arrow))
	}
	o, err := b.operand(gr.layout, v)
	gr.g.Keys = append(gr.g.Keys, o)
	stored, _ := n.Name()
	return gr.add(n, groupColumn{key: v.Key(), t: v.Type(), described: b.described(v), stored: stored, seasons: v.IsSeason()}), err
}

// addCalls gives a column to each aggregate in n.
func (gr *grouper) addCalls(n *expr.Node) (err error) {
	n.Walk(func(part *expr.Node) bool {
		_, isCall := part.Aggregate()
		if isCall && err == nil {
			gr.calls[part], err = gr.addCall(part)
		}
		return !isCall && part.HasAggregate()
	})
	return err
}

func (gr *grouper) addCall(n *expr.Node) (int, error) {
	typed, _ := n.Aggregate()
	sig, _ := agg.Lookup(typed.Name)
	call, args := agg.Call{Name: typed.Name, Distinct: typed.Distinct}, typed.Args
	var err error
	if sig.Fraction {
		if call.Fraction, err = gr.fraction(args[len(args)-1]); err != nil {
			return 0, err
		}
		args = args[:len(args)-1]
	}
	var c groupColumn
	for i, arg := range args {
		v, err := gr.binder.value(arg, nil)
		if err != nil {
			return 0, err
		}
		t := v.Type()
		if !sig.Accepts(t.Kind, call.Distinct) || sig.Takes == agg.Numbers && !isNumber(t) {
			hint := ""
			if i == 1 && sig.Weighted {
				hint = "; " + weightsHint
			}
			return 0, diag.Query(arg.Errorf("%s cannot be computed, as %s is of type %s%s", n.Brief(), arg.Brief(), NewOutput("", t, nil).Field.Type, hint))
		}
		if i == 0 && sig.Picks {
			c.t = t
		}
		if i == 0 && sig.Units {
			c.described = gr.binder.described(v)
		}
		input, err := gr.input(v)
		if err != nil {
			return 0, err
		}
		if call.Inputs = append(call.Inputs, input); i == 1 && sig.Weighted {
			gr.binder.doubtWeights(n, arg, gr.g.Inputs[input])
		}
	}
	if c.key = fmt.Sprint("call ", call); gr.find(c.key) >= 0 {
		return gr.find(c.key), nil
	}
	spec, err := agg.NewSpec(Kinds(gr.g.Inputs), []agg.Call{call}, false)
	if err != nil {
		return 0, diag.Query(n.Errorf("%w", err))
	}
	if !sig.Picks {
		if c.t = (expr.Type{Kind: spec.Kind(0), Arrow: arrow.PrimitiveTypes.Float64}); c.t.Kind == vec.Int64 {
			c.t.Arrow = arrow.PrimitiveTypes.Int64
		}
	}
	gr.g.Calls, gr.g.CallNames = append(gr.g.Calls, call), append(gr.g.CallNames, n.Brief())
	return gr.add(n, c), nil
}

func isNumber(t expr.Type) bool {
	id := t.Arrow.ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.BOOL
}

// input returns the place of v among the inputs.
func (gr *grouper) input(v *expr.Value) (int, error) {
	if i := slices.IndexFunc(gr.g.Inputs, func(o *Operand) bool { return o.key == v.Key() }); i >= 0 {
		return i, nil
	}
	o, err := gr.binder.operand(gr.layout, v)
	gr.g.Inputs = append(gr.g.Inputs, o)
	return len(gr.g.Inputs) - 1, err
}

func (gr *grouper) fraction(n *expr.Node) (float64, error) {
	v, err := gr.binder.value(n, nil)
	if err != nil {
		return 0, err
	}
	fraction := []float64{-1}
	if value, ok := v.Constant(); ok && isNumber(v.Type()) && !value.IsNull(0) {
		value.Float64s(fraction)
	}
	if !(fraction[0] >= 0 && fraction[0] <= 1) {
		return 0, diag.Query(n.Errorf("expected a number from 0 to 1, found %s", n.Brief()))
	}
	return fraction[0], nil
}

// compute returns the column of an expression of keys and aggregates, and of the items' labels if those are allowed.
func (gr *grouper) compute(n *expr.Node, labels bool) (int, error) {
	byName, constants := map[string]int{}, map[*expr.Node]bool{}
	v, err := gr.binder.value(n, func(part *expr.Node) (expr.Column, bool, error) {
		at, err := gr.lookUp(part, labels, constants)
		if at < 0 || err != nil {
			return expr.Column{}, false, err
		}
		c := gr.columns[at]
		described := computedColumn(c.name, c.t)
		if described.Seasons = c.seasons; c.stored != "" { // a key is compared as its column is
			described, err = gr.binder.describe(c.stored)
			described.Name = c.name
		}
		byName[c.name] = at
		return described, true, err
	})
	if err != nil {
		return 0, err
	}
	columnOf := func(leaf *expr.Value) (int, error) {
		in, _ := leaf.Input()
		if at, ok := byName[in.Column]; ok && !in.Positions && len(in.Shifts) == 0 {
			return at, nil
		}
		return 0, diag.Query(n.Errorf("shift() and index() apply to rows: put them inside an aggregate, or select them as keys"))
	}
	if _, plain := v.Input(); plain {
		return columnOf(v)
	}
	step := Step{Program: expr.Compile(v, nil)}
	for _, leaf := range step.Program.Inputs() {
		at, err := columnOf(leaf)
		if err != nil {
			return 0, err
		}
		step.Inputs = append(step.Inputs, at)
	}
	gr.g.Steps = append(gr.g.Steps, step)
	return gr.add(n, groupColumn{key: "step " + v.Key(), t: v.Type()}), nil
}

// lookUp returns the column that a part of an expression stands for, or -1 if it is to be computed from its own parts.
func (gr *grouper) lookUp(part *expr.Node, labels bool, constants map[*expr.Node]bool) (int, error) {
	b := gr.binder
	if at, ok := gr.calls[part]; ok {
		return at, nil
	}
	if part.HasAggregate() || !part.HasColumn() || constants[part] {
		return -1, nil
	}
	if i := b.parsed.labelled(part); labels && i >= 0 {
		return gr.items[i], nil
	}
	if labels && slices.ContainsFunc(part.Mentions(), func(m expr.Mention) bool { return b.parsed.labelled(m.At) >= 0 && !m.Positional && !m.Constant }) {
		return -1, nil
	}
	v, _, err := expr.BindValue(part, expr.Scope{Column: b.describe})
	if err != nil {
		return -1, nil // binding the whole reports it, if it is a fault there too
	}
	if _, constant := v.Constant(); constant {
		part.Walk(func(inner *expr.Node) bool { constants[inner] = true; return true })
		return -1, nil
	}
	at := gr.find(v.Key())
	if _, plain := v.Input(); plain && at < 0 && !labels { // as in t - mean(t)
		return -1, part.Errorf("%s has many values in a group: select it as a key, or put it inside an aggregate; "+
			"to set each row against its group, store the groups with Dataset.Save and let Dataset.With read them", part.Brief())
	} else if plain && at < 0 {
		return -1, part.Errorf("%s has many values in a group: select it as a key, or put it inside an aggregate", part.Brief())
	}
	return at, nil
}
