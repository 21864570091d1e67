package view

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/reader"
)

// WarnRowNumbers is the code of the warning that a value is plotted against the
// row number, because it varies along more dimensions than a plot has.
const WarnRowNumbers = "row-numbers"

// WarnNoValues is the code of the warning that a value is null in every row, and so leaves its plot blank.
const WarnNoValues = "no-values"

// titledCells is the most cells for which a dimension is read only to name it in the title, or for its spacing.
const titledCells = 4 << 20

// PlotQuery runs a query and draws its result, which must fit the memory budget.
//
// It is [Plot] for a select list that may leave out its keys. Where the list
// alone gives no sensible axes, the dimensions that vary are the keys, so one
// array at one time is a map. Cells lie at their 2-D latitude and longitude if
// the grid has those, unless the list names both dimensions and not them. A
// query with an order, or with aggregates, has only the keys that it selects.
func PlotQuery(ctx context.Context, ds *reader.Dataset, q reader.Query, opts ...Option) (*Picture, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	plan, err := ds.Plan(ctx, q)
	if err != nil {
		return nil, err
	}
	k := newKeyed(ds, q, plan)
	k.findKeys(ctx, plan)
	table, err := ds.Collect(ctx, k.query)
	if err != nil {
		return nil, err
	}
	r, err := k.arrange(table)
	if err == nil && k.regroups && (r.kind != mesh || repeatsPair(r.lat, r.lon)) {
		// Cells that share a place are one group of the query as it was asked.
		if table, err = ds.Collect(ctx, q); err == nil {
			r, err = arrange(table.Columns)
		}
	}
	if err != nil && table != nil && table.Len() == 0 && len(table.Warnings) > 0 {
		return nil, fmt.Errorf("%w: %s", err, table.Warnings[0].Message)
	} else if err != nil && table != nil && table.Len() > 0 && q.Regions.Len() > 1 && !plan.HasAggregates() {
		return nil, fmt.Errorf("%w; where regions overlap a cell repeats, so filter on region or select the latitude and longitude beside an aggregate", err)
	} else if err != nil {
		return nil, err
	}
	for _, value := range r.values {
		if it, ok := itemOf(q, value.name); ok && it.Node.Form != syntax.Column {
			value.formula = it.Text
		}
	}
	k.findSpacings(ctx, plan, r)
	picture, err := c.draw(r)
	if err != nil {
		return nil, err
	}
	picture.stats, picture.warnings = table.Stats, table.Warnings
	for _, value := range r.values {
		if value.present() == 0 {
			picture.warnings = append(picture.warnings, reader.Warning{Code: WarnNoValues, Message: fmt.Sprintf("%q is null in every row, so its plot is blank", value.name)})
		}
	}
	if r.kind == alongRows && len(k.varying) > 2 {
		picture.warnings = append(picture.warnings, reader.Warning{Code: WarnRowNumbers, Message: fmt.Sprintf(
			"%q is plotted against the row number, as it varies in %s; for a map or a series, filter or aggregate until two are left",
			r.values[0].name, strings.Join(k.varying, ", "))})
	}
	return picture, nil
}

// A keyed query selects, after the columns that were asked for, those that may place them in a plot.
type keyed struct {
	ds    *reader.Dataset
	query reader.Query
	// asked names the columns of the query as it came, and selected those that it has now.
	asked, selected []string
	// The dimensions of the rows, what names the sites among them, and the 2-D latitude and longitude.
	varying, fixed, sites, places []string
	// regroups says that keys were added to aggregates.
	regroups bool
}

func newKeyed(ds *reader.Dataset, q reader.Query, plan *reader.Plan) *keyed {
	k := &keyed{ds: ds, query: q}
	for _, field := range plan.Schema().Fields() {
		k.asked = append(k.asked, field.Name)
	}
	k.selected = slices.Clone(k.asked)
	return k
}

func (k *keyed) findKeys(ctx context.Context, plan *reader.Plan) {
	dims, lengths := plan.Extent()
	if k.query.OrderBy != "" && plan.HasAggregates() {
		return
	}
	if plan.HasAggregates() {
		// Groups by 2-D latitude and longitude are cells, whose shapes follow from their neighbours.
		if places, on := k.findPlaces(ctx, k.asked, dims); len(on) == 2 && k.query.Limit == 0 && !k.asksForAny(on) && k.add(ctx, on...) {
			k.varying, k.places, k.regroups = on, places, true
		}
		return
	}
	size := 1.0
	for d, dim := range dims {
		if size *= float64(lengths[d]); lengths[d] == 1 {
			k.fixed = append(k.fixed, dim)
		} else {
			k.varying = append(k.varying, dim)
		}
	}
	if k.query.OrderBy != "" {
		k.varying = nil
	}
	k.splitRegions(ctx)
	if len(k.varying) > 2 || !k.add(ctx, k.varying...) {
		k.fixed = nil
		return
	}
	if size <= titledCells {
		k.add(ctx, k.fixed...)
	}
	for _, dim := range dims {
		if namesSite(dim) && slices.Contains(k.selected, dim) && k.add(ctx, dim+".name") {
			k.sites = append(k.sites, dim+".name")
		}
	}
	if len(k.varying) == 2 {
		candidates := k.asked
		if !k.asksForAny(k.varying[:1]) || !k.asksForAny(k.varying[1:]) {
			candidates = slices.Concat(k.asked, k.arraysNear(plan))
		}
		places, on := k.findPlaces(ctx, candidates, dims)
		if slices.Contains(on, k.varying[0]) && slices.Contains(on, k.varying[1]) && k.add(ctx, places...) {
			k.places = places
		}
	}
}

// splitRegions puts the latitude and longitude in place of the dimension that runs through the cells of a query's regions.
func (k *keyed) splitRegions(ctx context.Context) {
	if k.query.Regions.IsZero() {
		return
	}
	at := slices.IndexFunc(k.varying, func(dim string) bool {
		_, _, stored := k.lookUp(ctx, dim)
		return !stored
	})
	if at < 0 {
		return
	}
	names := slices.Sorted(maps.Keys(k.ds.Shapes()))
	var places []string
	for _, is := range []func(*measure) bool{(*measure).isLatitude, (*measure).isLongitude} {
		if i := slices.IndexFunc(names, func(name string) bool {
			m, dims, ok := k.lookUp(ctx, name)
			return ok && len(dims) > 0 && is(m) && k.add(ctx, name)
		}); i >= 0 {
			places = append(places, names[i])
		}
	}
	if len(places) == 2 {
		k.varying = slices.Replace(k.varying, at, at+1, places...)
	}
}

// lookUp describes a column of the store alone, and gives its dimensions.
func (k *keyed) lookUp(ctx context.Context, name string) (m *measure, dims []string, ok bool) {
	plan, err := k.ds.Plan(ctx, reader.Query{Select: []string{filter.QuoteName(name)}})
	if err != nil { // there is none, or none that can be read
		return nil, nil, false
	}
	field := plan.Schema().Field(0)
	dims, _ = plan.Extent()
	return describe(field.Name, field.Metadata.ToMap()), dims, true
}

func (k *keyed) asksForAny(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(k.asked, name) })
}

// add selects the columns that are not selected yet, and reports whether the query allows that.
func (k *keyed) add(ctx context.Context, names ...string) bool {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(k.selected, name) })
	if len(names) == 0 {
		return true
	}
	q := k.query
	q.Select = slices.Clone(q.Select)
	for _, name := range names {
		q.Select = append(q.Select, filter.QuoteName(name))
	}
	// To add to the default columns would replace them.
	if plan, err := k.ds.Plan(ctx, q); err != nil || plan.Schema().NumFields() != len(k.selected)+len(names) {
		return false
	}
	k.query, k.selected = q, append(k.selected, names...)
	return true
}

// arraysNear names the arrays that may be a 2-D latitude or longitude: first those that the columns' attributes name.
func (k *keyed) arraysNear(plan *reader.Plan) (names []string) {
	for _, field := range plan.Schema().Fields() {
		names = append(names, strings.Fields(field.Metadata.ToMap()["coordinates"])...)
	}
	shapes := k.ds.Shapes()
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		if len(shapes[name]) >= 2 {
			names = append(names, name)
		}
	}
	return names
}

// findPlaces returns the first latitude and longitude among some arrays that lie on two or more of dims, and those dimensions.
func (k *keyed) findPlaces(ctx context.Context, names, dims []string) (places, on []string) {
	var lat, lon string
	for _, name := range names {
		m, has, ok := k.lookUp(ctx, name)
		switch {
		case !ok || len(has) < 2 || on != nil && !slices.Equal(has, on):
		case slices.ContainsFunc(has, func(dim string) bool { return !slices.Contains(dims, dim) }):
		case lat == "" && m.isLatitude():
			lat, on = m.name, has
		case lon == "" && m.isLongitude():
			lon, on = m.name, has
		}
		if lat != "" && lon != "" {
			return []string{lat, lon}, on
		}
	}
	return nil, nil
}

// arrange plots the columns that were asked for by their own keys if those serve, and otherwise by the keys that were found.
func (k *keyed) arrange(t *reader.Table) (*arrangement, error) {
	pick := func(names []string) (columns []*reader.Column) {
		for _, name := range names {
			if at := slices.Index(k.selected, name); at >= 0 {
				columns = append(columns, t.Columns[at])
			}
		}
		return columns
	}
	keys := slices.Concat(k.fixed, k.varying, k.sites, k.places)
	values := slices.DeleteFunc(slices.Clone(k.asked), func(name string) bool { return slices.Contains(keys, name) })
	asked, err := arrange(pick(k.asked))
	if err == nil {
		asked.fixed = append(asked.fixed, pick(slices.DeleteFunc(slices.Clone(k.fixed), func(dim string) bool { return slices.Contains(k.asked, dim) }))...)
	}
	if len(values) == 0 || len(k.varying) == 0 || len(k.varying) > 2 || err == nil && k.places == nil && k.hasOwnKeys(asked) {
		return asked, err
	}
	found, foundErr := arrange(pick(slices.Concat(keys, values)))
	if foundErr != nil && err == nil && asked.kind != alongRows {
		return asked, nil
	}
	return found, foundErr
}

// hasOwnKeys reports whether the keys of r are such, and not values that happen to stand first.
func (k *keyed) hasOwnKeys(r *arrangement) bool {
	isDim := func(m *measure) bool { return slices.Contains(k.varying, m.name) }
	switch r.kind {
	case alongRows:
		return false
	case alongKey:
		return isDim(r.a) || len(k.varying) == 1 && (!r.a.isAmount() || r.a.isMonotonic())
	case seriesOfB, cells:
		return isDim(r.a) && isDim(r.b) || len(r.a.keys())*len(r.b.keys()) <= 2*len(r.a.values) || r.b.site
	default:
		return true
	}
}

// findSpacings finds that of each key which is a dimension, or a function of one.
func (k *keyed) findSpacings(ctx context.Context, plan *reader.Plan, r *arrangement) {
	dims, _ := plan.Extent()
	for _, m := range [...]*measure{r.a, r.b} {
		if m == nil || m.column == nil || m.labels != nil {
			continue
		}
		key := expr.Name(m.name)
		if it, ok := itemOf(k.query, m.name); ok {
			key = it.Node
		}
		// A track skips what it likes.
		if uses := key.Mentions(); len(uses) == 1 && !key.HasAggregate() && (k.query.Points.IsZero() || slices.Contains(dims, uses[0].Name)) {
			m.findSpacing(ctx, k.ds, key, k.query.Where)
		}
	}
}

// itemOf returns the item that a query selects under a name.
func itemOf(q reader.Query, name string) (expr.Item, bool) {
	for _, list := range q.Select {
		items, _ := expr.ParseSelect(list) // the name of an array need not parse
		for _, it := range items {
			if it.Alias == name || it.Alias == "" && it.Text == name {
				return it, true
			}
		}
	}
	return expr.Item{}, false
}
