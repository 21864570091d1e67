package zarrsql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/places/placefile"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/sql/internal/duck"
	"github.com/zarrq/zarrq/zarr"
)

// A request is what the arguments of a table function ask for.
type request struct {
	path    string
	options []reader.Option
	query   reader.Query
	raw     bool
	// points and regions name files, if they are given.
	points, regions *string
	// key is the same for requests with the same arguments.
	key string
}

// An argument is a named one. If it is null or left out, apply is not called.
type argument struct {
	name, sqlType string
	apply         func(r *request, value any) error
}

// openArguments say how to open a store. Both functions take them.
var openArguments = []argument{
	text("group_path", func(r *request, path string) { r.add(reader.WithGroup(path)) }),
	text("at_ref", func(r *request, ref string) { r.add(reader.WithAt(ref)) }),
	list("allow", func(r *request, prefixes []string) { r.add(reader.WithAllow(prefixes...)) }),
	{"header", "VARCHAR", addHeaders},
	list("dims", func(r *request, names []string) { r.add(reader.WithDims(names...)) }),
	toggle("raw", func(r *request) { r.raw = true; r.add(reader.WithRaw()) }),
	option("no_fill_mask", reader.WithoutFillMask()),
	option("world", reader.WithWorld()),
	option("require_chunks", reader.WithZarrOptions(zarr.WithRequiredChunks())),
	option("forbidden_is_absent", reader.WithZarrOptions(zarr.WithForbiddenAsAbsent())),
	option("no_consolidated", reader.WithZarrOptions(zarr.WithoutConsolidated())),
}

// readArguments are those of read_zarr.
var readArguments = slices.Concat(openArguments, []argument{
	text("grid", func(r *request, array string) { r.query.From = array }),
	{"filter", "VARCHAR", func(r *request, value any) (err error) {
		r.query.Where, err = filter.Parse(value.(string))
		return err
	}},
	text("points", func(r *request, file string) { r.points = &file }),
	{"point_columns", "VARCHAR[]", setPointColumns},
	text("method", func(r *request, method string) { r.query.Method = reader.Method(method) }),
	text("regions", func(r *request, file string) { r.regions = &file }),
	toggle("cover", func(r *request) { r.query.Cover = true }),
	text("index_path", func(r *request, location string) { r.add(reader.WithIndex(location)) }),
	option("trust_index", reader.WithTrustedIndex()),
	option("no_index", reader.WithoutIndex()),
})

func (r *request) add(option reader.Option) { r.options = append(r.options, option) }

// readPlaces returns the query with its points and regions. Whatever is wrong with their files is wrong with the query.
func (r *request) readPlaces(ctx context.Context) (query reader.Query, err error) {
	if query = r.query; r.points != nil {
		query.Points, err = placefile.Points(ctx, *r.points)
	}
	if r.regions != nil && err == nil {
		query.Regions, err = placefile.Regions(*r.regions)
	}
	if err != nil {
		return query, queryError{err}
	}
	return query, nil
}

func setPointColumns(r *request, pairs any) error {
	r.query.PointColumns = map[string]string{}
	for _, pair := range pairs.([]any) {
		text, _ := pair.(string)
		name, column, _ := strings.Cut(text, "=")
		name, column = strings.TrimSpace(name), strings.TrimSpace(column)
		if name == "" || column == "" || r.query.PointColumns[name] != "" {
			return queryErrorf("point_columns takes one NAME=COLUMN for each name, as in ['lat=Y', 'lon=X']")
		}
		r.query.PointColumns[name] = column
	}
	return nil
}

func addHeaders(r *request, lines any) error {
	for line := range strings.Lines(strings.TrimSpace(lines.(string))) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), ":")
		if !ok {
			return queryErrorf("header takes 'NAME: VALUE', one on each line") // it is likely a secret, so it is not quoted
		}
		r.add(reader.WithStoreOptions(zarr.WithHeader(name, strings.TrimSpace(value))))
	}
	return nil
}

func text(name string, apply func(*request, string)) argument {
	return argument{name, "VARCHAR", func(r *request, value any) error {
		apply(r, value.(string))
		return nil
	}}
}

func toggle(name string, apply func(*request)) argument {
	return argument{name, "BOOLEAN", func(r *request, value any) error {
		if value.(bool) {
			apply(r)
		}
		return nil
	}}
}

func option(name string, opt reader.Option) argument {
	return toggle(name, func(r *request) { r.add(opt) })
}

func list(name string, apply func(*request, []string)) argument {
	return argument{name, "VARCHAR[]", func(r *request, value any) error {
		var items []string
		for _, item := range value.([]any) {
			if item == nil {
				return queryErrorf("the list %s holds a NULL", name)
			}
			items = append(items, item.(string))
		}
		apply(r, items)
		return nil
	}}
}

// function returns a table function that takes a store's path and some named arguments.
func function(name string, named []argument, bind func(*call, *request) (duck.Table, error)) *duck.Function {
	f := &duck.Function{Name: name, Parameters: []duck.Parameter{{Name: "path", Type: "VARCHAR"}}}
	for _, a := range named {
		f.Parameters = append(f.Parameters, duck.Parameter{Name: a.name, Type: a.sqlType})
	}
	f.Bind = func(session string, args []any) (duck.Table, error) {
		return serve(session, func(c *call) (duck.Table, error) {
			r := &request{key: fmt.Sprintf("%#v", args)}
			if r.path, _ = args[0].(string); r.path == "" {
				return nil, queryErrorf("%s needs the path or URL of a store", name)
			}
			for i, value := range args[1:] {
				if value == nil {
					continue
				}
				if err := named[i].apply(r, value); err != nil {
					return nil, err
				}
			}
			return bind(c, r)
		})
	}
	return f
}
