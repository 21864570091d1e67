package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/zarr"
)

// A probeKey names an array that was opened by name, and the array whose bounds it was found to be, if any.
type probeKey struct{ name, owner string }

// SchemaFor returns all arrays or, if they cannot be listed, those with these names and their coordinates.
func (cat *Catalog) SchemaFor(ctx context.Context, names []string) (*Schema, error) {
	if cat.Listed != nil {
		return cat.Listed, nil
	}
	for _, col := range cat.probe(ctx, names) {
		if col.Err == nil {
			others, _ := col.Array.Attrs()["coordinates"].(string)
			names = slices.Concat(names, col.Dims, strings.Fields(others))
		}
	}
	s := newSchema(cat, cat.probe(ctx, names))
	// A column is decoded in one way for good, so each owner that it may turn out to have gets its own.
	columns := slices.Clone(s.Arrays)
	for i, col := range columns {
		if owner := s.owners[col.Name]; owner != nil && col.Err == nil {
			columns[i] = cat.keepProbed(probeKey{col.Name, owner.Name}, cat.newColumn(col.Name, col.Array, nil))
		}
	}
	return newSchema(cat, columns), ctx.Err()
}

// probe opens arrays by name, all at once, and returns those that may exist, sorted.
func (cat *Catalog) probe(ctx context.Context, names []string) []*Column {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	columns := make([]*Column, len(names))
	var group guard.Group
	for i, name := range names {
		if !strings.Contains(name, "/") { // a subgroup's array has other coordinates
			group.Go(func() error {
				if err := guard.Do(func() error { columns[i] = cat.probeOne(ctx, name); return nil }); err != nil {
					columns[i] = cat.newColumn(name, nil, err)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // each failure is in its column
	return slices.DeleteFunc(columns, func(c *Column) bool { return c == nil })
}

func (cat *Catalog) probeOne(ctx context.Context, name string) *Column {
	cat.mu.Lock()
	col, known := cat.probed[probeKey{name: name}]
	cat.mu.Unlock()
	if known {
		return col
	}
	array, err := cat.Root.Group.Array(ctx, name)
	if err == nil {
		col = cat.newColumn(name, array, nil)
	} else if !errors.Is(err, zarr.ErrNotFound) {
		return cat.newColumn(name, nil, err) // not kept, as the fault may pass
	} else if errors.Is(err, zarr.ErrForbidden) {
		cat.denied.Store(name, true)
	}
	return cat.keepProbed(probeKey{name: name}, col)
}

// keepProbed returns the column that is kept under key: col, unless another came first.
func (cat *Catalog) keepProbed(key probeKey, col *Column) *Column {
	cat.mu.Lock()
	defer cat.mu.Unlock()
	if _, known := cat.probed[key]; !known {
		cat.probed[key] = col
	}
	return cat.probed[key]
}
