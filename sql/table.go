package zarrsql

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/sql/internal/duck"
	"github.com/zarrq/zarrq/sql/internal/hint"
)

func readZarr() *duck.Function { return function("read_zarr", readArguments, bindTable) }

// A table is one use of read_zarr.
type table struct {
	data  *dataset
	store string // without secrets
	// query has a From, so that the choice of columns does not change the rows.
	query   reader.Query
	columns hint.Table
	items   []string // what selects each column
	cells   int64
	hints   []filter.Expr
}

func bindTable(c *call, r *request) (duck.Table, error) {
	data, err := c.open(r)
	if err != nil {
		return nil, err
	}
	whole, err := data.whole()
	if err != nil {
		data.release()
		return nil, err
	}
	plan := whole.plan
	// The other warnings may concern columns that will not be read.
	c.trace.warn(slices.DeleteFunc(plan.Warnings(), func(w reader.Warning) bool { return w.Code != reader.WarnLeftOut })...)
	c.trace.warn(data.reader.Warnings()...)
	t := &table{
		data: data, store: withoutSecrets(r.path), query: whole.query, cells: plan.Cells(),
		columns: hint.Table{Fields: plan.Schema().Fields(), Raw: r.raw},
	}
	t.query.From = plan.From()
	for _, field := range t.columns.Fields {
		t.items = append(t.items, t.item(c.ctx, field.Name))
	}
	return t, nil
}

// item returns the item of a select list that gives a column. A dimension
// whose name an array has taken comes as the expression index(name).
func (t *table) item(ctx context.Context, name string) string {
	query := t.query
	query.Select = []string{filter.QuoteName(name)}
	if strings.HasPrefix(name, "index(") {
		if _, err := t.data.reader.Plan(ctx, query); err != nil {
			return name
		}
	}
	return query.Select[0]
}

func withoutSecrets(location string) string {
	if !strings.Contains(location, "://") {
		return location
	}
	u, err := url.Parse(location)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Fields adds _1, _2 and so on to a name that differs from an earlier one only in letter case.
func (t *table) Fields() []arrow.Field {
	fields := slices.Clone(t.columns.Fields)
	stored, taken := map[string]bool{}, map[string]bool{}
	for _, field := range fields {
		stored[foldCase(field.Name)] = true
	}
	for i, field := range fields {
		name := field.Name
		for n := 1; taken[foldCase(name)] || name != field.Name && stored[foldCase(name)]; n++ {
			name = fmt.Sprintf("%s_%d", field.Name, n)
		}
		fields[i].Name, taken[foldCase(name)] = name, true
	}
	return fields
}

// foldCase lowers only ASCII letters, as DuckDB does.
func foldCase(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func (t *table) Rows() int64 { return t.cells }
func (t *table) Close()      { t.data.release() }

func (t *table) Offer(e *duck.Expr) {
	if h := t.columns.Hint(e); !h.IsZero() && !slices.ContainsFunc(t.hints, h.Equal) {
		t.hints = append(t.hints, h)
	}
}

func (t *table) Start(session string, columns []int) (duck.Scan, error) {
	return serve(session, func(c *call) (duck.Scan, error) {
		s := &scan{call: c, info: ScanInfo{Store: t.store}}
		query := t.query
		for _, i := range columns {
			query.Select, s.info.Columns = append(query.Select, t.items[i]), append(s.info.Columns, t.columns.Fields[i].Name)
		}
		var err error
		if s.plan, err = t.data.reader.Plan(c.ctx, query); err != nil {
			return nil, err
		}
		c.trace.warn(s.plan.Warnings()...)
		if !c.session.config.noPushdown {
			s.plan, s.info.Pushed = t.narrow(c.ctx, query, s.plan)
		}
		// Values are copied into memory that DuckDB has sized by the bound type.
		for i, column := range columns {
			if now, bound := s.plan.Schema().Field(i), t.columns.Fields[column]; !arrow.TypeEqual(now.Type, bound.Type) {
				return nil, fmt.Errorf("column %s is %s in the whole table, but %s in this selection", bound.Name, bound.Type, now.Type)
			}
		}
		c.add(s)
		return s, nil
	})
}

// narrow returns the plan of a query under as many of the hints as zarrq takes,
// and those hints. It may refuse one: the calendar noleap has no 29 February.
func (t *table) narrow(ctx context.Context, query reader.Query, plain *reader.Plan) (plan *reader.Plan, pushed filter.Expr) {
	plan, where := plain, query.Where
	var try func(hints []filter.Expr)
	try = func(hints []filter.Expr) {
		more := filter.And(pushed, filter.And(hints...))
		query.Where = filter.And(where, more)
		if narrower, err := t.data.reader.Plan(ctx, query); err == nil {
			plan, pushed = narrower, more
		} else if half := len(hints) / 2; half > 0 {
			try(hints[:half])
			try(hints[half:])
		}
	}
	if len(t.hints) > 0 {
		try(t.hints)
	}
	return plan, pushed
}
