package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/zarr"
)

// columnsOf returns the columns that a member of the group makes: one, one for each field of a record, or none for a subgroup.
func (cat *Catalog) columnsOf(ctx context.Context, name string, node zarr.Node) []*Column {
	pin := cat.pinner(name)
	if node.Group != nil {
		if !isColumnGroup(node.Group) {
			return nil
		}
		col, err := cat.groupColumn(ctx, name, node.Group, pin)
		if err != nil {
			col = &Column{Name: name, Err: fmt.Errorf("%s column %q: %w", encodingOf(node.Group), name, err)}
		}
		return []*Column{col}
	}
	array, err := pin(node.Array, node.Err)
	if err != nil {
		return []*Column{{Name: name, Err: err}}
	}
	if array.DataType().Kind == zarr.Record {
		return cat.fieldsOf(name, array)
	}
	col := cat.newColumn(name, array)
	if err := cat.attachOldCategories(ctx, col); err != nil {
		col = &Column{Name: name, Err: col.Fault(err)}
	}
	return []*Column{col}
}

// fieldsOf returns a column for each field of a record.
func (cat *Catalog) fieldsOf(name string, record *zarr.Array) (columns []*Column) {
	attrs, dropped := cf.WithoutDecoding(record.Attrs())
	_, size := record.StoredType()
	for _, field := range record.Fields() {
		col := &Column{Name: name + "." + field.Name, Err: field.Err}
		if field.Err == nil {
			col = cat.newColumn(col.Name, field.Array)
		}
		col.record, col.storedCell, col.Path, col.Attrs = name, int64(size), record.Path(), attrs
		if dropped != nil {
			col.doubts = append(col.doubts, fmt.Sprintf("the record's attributes %q are not applied to its fields", dropped))
		}
		columns = append(columns, col)
	}
	if columns == nil {
		return []*Column{{Name: name, Err: fmt.Errorf("array %q is a record with no field", name)}}
	}
	return columns
}

// newColumn returns the column that shows an array cell by cell.
func (cat *Catalog) newColumn(name string, array *zarr.Array) *Column {
	col := &Column{
		Name: name, Array: array, Path: array.Path(), Attrs: array.Attrs(), Shape: array.Shape(),
		Local: cat.options.Local, catalog: cat, raw: cat.options.Raw, doubts: array.Warnings(),
	}
	if encoding := jsonx.String(col.Attrs["_Encoding"]); encoding != "" {
		if encoded, err := array.WithEncoding(encoding); err == nil {
			col.Array = encoded
		} else if !col.raw {
			return &Column{Name: name, Err: err}
		}
	}
	given := array.Dims()
	switch {
	case slices.ContainsFunc(given, func(dim string) bool { return dim != "" }):
	case len(col.Shape) == 1 && slices.Contains(cat.options.Dims, name):
		given = []string{name}
	case len(cat.options.Dims) == len(col.Shape):
		given = cat.options.Dims
	}
	for d := range col.Shape {
		if d < len(given) && given[d] != "" && !slices.Contains(col.Dims, given[d]) {
			col.Dims = append(col.Dims, given[d])
			continue
		}
		made := fmt.Sprintf("dim_%d", d)
		for slices.Contains(given, made) {
			made += "_"
		}
		col.Dims, col.unnamed = append(col.Dims, made), append(col.unnamed, made)
	}
	return col
}

// A pinner gives an array, unless it failed to open, the shape that the options fix for it.
type pinner func(*zarr.Array, error) (*zarr.Array, error)

func unpinned(array *zarr.Array, err error) (*zarr.Array, error) { return array, err }

func (cat *Catalog) pinner(name string) pinner {
	return func(array *zarr.Array, err error) (*zarr.Array, error) {
		shape, pinned := cat.options.Shapes[name]
		switch {
		case err != nil || cat.options.Shapes == nil:
			return array, err
		case !pinned:
			return nil, fmt.Errorf("array %q is not among the shapes that were given", name)
		}
		now := array.Shape()
		fits := len(now) == len(shape)
		for d := 0; fits && d < len(now); d++ {
			fits = now[d] >= shape[d]
		}
		if !fits {
			return nil, fmt.Errorf("array %q has the shape %v, which does not hold the shape %v that it had", array.Path(), now, shape)
		}
		return array.WithShape(shape)
	}
}
