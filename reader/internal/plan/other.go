package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// An Other is another dataset, whose columns a query calls Name.column.
type Other struct {
	Name    string
	Catalog *catalog.Catalog
	// Closed reports whether it can no longer be read.
	Closed func() bool
}

// An otherStore is what one query uses of an Other.
type otherStore struct {
	name    string
	catalog *catalog.Catalog
	schema  *catalog.Schema
	ties    map[string]*tie // by its dimension
	links   []*link
}

// A tie is one equality of Query.On.
type tie struct{ dim, value *expr.Node }

// A foreign is a column or a dimension of another store, and how each of its dimensions meets ours.
type foreign struct {
	store *otherStore
	ref   catalog.Ref
	links []*link
}

// otherOf returns the store that a name as typed starts with, if any, and the rest of the name.
func (b *binder) otherOf(typed string) (*otherStore, string) {
	prefix, rest, dotted := strings.Cut(typed, ".")
	if !dotted || len(b.others) == 0 {
		return nil, ""
	}
	known := make([]string, len(b.others))
	for i, o := range b.others {
		known[i] = o.name
	}
	name, err := names.Resolve(prefix, known)
	if err != nil {
		return nil, ""
	}
	return b.others[slices.Index(known, name)], rest
}

// openOthers finds the schemas and the ties of the other stores. It returns the names that ours may need because of them.
func (b *binder) openOthers(ctx context.Context, typed []string) (ours []string, err error) {
	for _, o := range b.query.Others {
		b.others = append(b.others, &otherStore{name: o.Name, catalog: o.Catalog, ties: map[string]*tie{}})
	}
	for _, m := range b.query.On.Mentions() {
		ours = append(ours, m.Name)
	}
	typed = slices.Concat(typed, ours)
	for _, o := range b.others {
		var wanted []string
		for _, name := range typed {
			if store, rest := b.otherOf(name); store == o {
				wanted = append(wanted, rest)
			}
		}
		if o.schema, err = o.catalog.SchemaFor(ctx, wanted); err != nil {
			return nil, fmt.Errorf("%s: %w", o.name, err)
		}
		ours = append(ours, o.schema.Dims...)
	}
	return ours, nil
}

// resolveForeign returns what a name stands for in another store, or nil if it starts with the name of none.
func (b *binder) resolveForeign(typed string) (*foreign, error) {
	o, rest := b.otherOf(typed)
	if o == nil {
		return nil, nil
	}
	r, err := o.schema.Resolve(rest)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", o.name, err)
	}
	return &foreign{store: o, ref: r}, nil
}

func (f *foreign) name() string { return f.store.name + "." + f.ref.Name }

// readTies gives each equality of Query.On to the dimension that it ties.
func (b *binder) readTies() error {
	on := b.query.On
	if on == nil {
		return nil
	}
	pairs, ok := on.Equalities()
	if !ok || on.HasAggregate() {
		return diag.Query(on.Errorf("Query.On takes NAME.dimension = EXPRESSION, or several joined by AND"))
	}
	for _, sides := range pairs {
		if b.isForeign(sides[1]) && !b.isForeign(sides[0]) {
			sides[0], sides[1] = sides[1], sides[0]
		}
		if !b.isForeign(sides[0]) {
			return diag.Query(sides[0].Errorf("Query.On needs a dimension of another store (Dataset.With) on one side, as in clim.month = month(time)"))
		}
		typed, _ := sides[0].Name()
		f, err := b.resolveForeign(typed)
		switch {
		case err != nil:
			return diag.Query(sides[0].Errorf("%w", err))
		case f.store.schema.Along[f.ref.Name] == nil:
			return diag.Query(sides[0].Errorf("Query.On ties dimensions, and %s is an array", f.name()))
		case f.store.ties[f.ref.Name] != nil:
			return diag.Query(sides[0].Errorf("Query.On ties %s twice", f.name()))
		}
		for _, m := range sides[1].Mentions() {
			if b.isForeign(expr.Name(m.Name)) {
				return diag.Query(m.At.Errorf("Query.On ties %s to columns of the main store, and %s is in another", f.name(), m.Name))
			}
		}
		f.store.ties[f.ref.Name] = &tie{sides[0], sides[1]}
	}
	return nil
}

// isForeign reports whether n is a name in another store. A stored name of ours wins.
func (b *binder) isForeign(n *expr.Node) bool {
	typed, _ := n.Name()
	if o, _ := b.otherOf(typed); o == nil {
		return false
	}
	_, err := b.schema.Resolve(typed)
	return err != nil
}

// useForeign makes a column of another store known, and has the rows take the dimensions of ours that it lies along.
func (b *binder) useForeign(typed string, f *foreign) error {
	name, o := f.name(), f.store
	b.refs[typed] = catalog.Ref{Name: name, IsDim: f.ref.IsDim, Column: f.ref.Column}
	if b.refs[name] = b.refs[typed]; b.foreignOf(name) != nil {
		return nil
	}
	col := f.ref.Column
	if col != nil {
		if err := o.schema.Prepare(col); err != nil {
			return fmt.Errorf("%s: %w", o.name, err)
		}
		col.Warn(b.warnings)
	} else if n, err := o.schema.Length(f.ref); err != nil {
		return fmt.Errorf("%s: %w", o.name, err)
	} else {
		col = &catalog.Column{Dims: []string{f.ref.Name}, Shape: []int64{n}}
	}
	b.foreigns = append(b.foreigns, f)
	for d, dim := range col.Dims {
		k, err := b.link(o, dim, col.Shape[d])
		if err != nil {
			return err
		}
		f.links = append(f.links, k)
	}
	return nil
}

// foreignOf returns the column of another store that has this full name, or nil.
func (b *binder) foreignOf(name string) *foreign {
	if i := slices.IndexFunc(b.foreigns, func(f *foreign) bool { return f.name() == name }); i >= 0 {
		return b.foreigns[i]
	}
	return nil
}

// widestForeign returns the first of the named arrays of other stores that has the most dimensions, or nil.
func (b *binder) widestForeign() (widest *foreign) {
	for _, f := range b.foreigns {
		if !f.ref.IsDim && (widest == nil || len(f.links) > len(widest.links)) {
			widest = f
		}
	}
	return widest
}

// Err returns diag.ErrClosed if another dataset that the plan reads has been closed.
func (p *Plan) Err() error {
	for _, o := range p.others {
		if o.Closed() {
			return fmt.Errorf("%s: %w", o.Name, diag.ErrClosed)
		}
	}
	return nil
}
