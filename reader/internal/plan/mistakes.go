package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// This file has the hints and warnings for what people write out of habit from SQL, xarray or pandas.

// withHint returns the error for a name that no column has, with what may have been meant if the query shows that.
func (b *binder) withHint(unknown error, typed string) error {
	var meant []string
	for _, o := range b.others {
		if r, err := o.schema.Resolve(typed); err == nil {
			meant = append(meant, filter.QuoteName(o.name)+"."+filter.QuoteName(r.Name))
		}
	}
	if s := b.sites; s != nil {
		for _, c := range s.added {
			if name, ok := strings.CutPrefix(c.described.Name, s.kind+"."); ok && strings.EqualFold(name, typed) {
				meant = append(meant, s.kind+"."+filter.QuoteName(name))
			}
		}
	}
	column, attribute, _ := strings.Cut(typed, ".")
	if part, ok := calendar.ParsePart(strings.TrimPrefix(strings.ToLower(attribute), "dt.")); ok {
		if r, err := b.schema.Resolve(column); err == nil {
			meant = append(meant, fmt.Sprintf("%s(%s)", part, expr.Name(r.Name)))
		}
	}
	// In mean(x) AS x, the name that AS gives is not what was meant.
	isLabel := func(it expr.Item) bool {
		return it.Alias != "" && it.Alias == typed && !slices.ContainsFunc(it.Node.Mentions(), func(m expr.Mention) bool { return m.Name == typed })
	}
	switch {
	case meant != nil:
		return diag.Queryf("%w %q: did you mean %s?", names.ErrUnknown, typed, strings.Join(meant, " or "))
	case slices.ContainsFunc(b.parsed.items, isLabel):
		return diag.Queryf("%w %q: only Query.Having and Query.OrderBy know a name that AS gives, so repeat its expression", names.ErrUnknown, typed)
	case typed != "" && strings.Trim(typed, "0123456789") == "":
		return fmt.Errorf("%w (here a number is a name: count(*) counts rows, and an order names its item)", unknown)
	}
	return unknown
}

// doubtQuotes warns of a column's name in single quotes, where a text makes a constant of an item, an aggregate or a test.
func (b *binder) doubtQuotes() {
	check := func(n *expr.Node) {
		if n.Form != syntax.String {
			return
		}
		if r, err := b.schema.Resolve(n.Text); err == nil {
			b.warnings.Addf(filter.WarnConstantTest, "%s is a text, and the same in every row; for the column, write %s", n.Brief(), expr.Name(r.Name))
		}
	}
	roots := b.parsed.later(b.query)
	if b.query.Where != nil {
		roots = append(roots, b.query.Where)
	}
	for _, it := range b.parsed.items {
		if roots = append(roots, it.Node); it.Alias == "" { // with a name it is a label
			check(it.Node)
		}
	}
	for _, root := range roots {
		root.Walk(func(n *expr.Node) bool {
			isTest := syntax.Compare <= n.Form && n.Form <= syntax.Like
			if (isTest || n.Form == syntax.Aggregate) && len(n.Args()) > 0 && !n.Args()[0].HasColumn() && (!isTest || !n.HasColumn()) {
				check(n.Args()[0])
			}
			return !isTest || n.HasAggregate() // a list may be long
		})
	}
}

const weightsHint = "the second argument is a weight, and a mean is over every dimension that is not selected beside it"

// doubtWeights warns of weights that are a dimension's own values, or are negative along one.
func (b *binder) doubtWeights(call, arg *expr.Node, weights *Operand) {
	if typed, plain := arg.Name(); plain && b.refs[typed].IsDim {
		b.warnings.Addf(diag.Weights, "%s weights each row by its value of %s: %s", call.Brief(), arg.Brief(), weightsHint)
		return
	}
	if weights.Axis == nil || weights.Axis.hull.IsEmpty() {
		return
	}
	v, _, err := weights.Axis.Ranks(0, int(min(weights.Axis.hull.Len(), WindowRows)))
	if err != nil { // the scan meets it too
		return
	}
	values := make([]float64, v.Len)
	v.Float64s(values)
	least, greatest := 0.0, 0.0
	for i, w := range values {
		if !v.IsNull(i) {
			least, greatest = min(least, w), max(greatest, w)
		}
	}
	const noise = 1e-5 // as in the cosine of a float32 at a pole
	if least < -noise*greatest {
		b.warnings.Addf(diag.Weights, "some weights in %s are negative; cos takes radians, as in cos(radians(lat))", call.Brief())
	}
}
