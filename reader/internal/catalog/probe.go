package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/zarr"
)

// SchemaFor returns all arrays or, if they cannot be listed, those with these names and their coordinates.
func (cat *Catalog) SchemaFor(ctx context.Context, names []string) (*Schema, error) {
	if cat.Listed != nil {
		return cat.Listed, nil
	}
	for _, col := range cat.probe(ctx, names) {
		if col.Err == nil {
			others, _ := col.Attrs["coordinates"].(string)
			names = slices.Concat(names, col.Dims, strings.Fields(others))
		}
	}
	return cat.newSchema(ctx, cat.probe(ctx, names))
}

// probe opens columns by name, all at once, and returns those that may exist, sorted.
func (cat *Catalog) probe(ctx context.Context, names []string) []*Column {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	found := make([][]*Column, len(names))
	var group guard.Group
	for i, name := range names {
		if isMemberName(name) { // a subgroup's array has other coordinates
			group.Go(func() error {
				if err := guard.Do(func() error { found[i] = cat.probeColumn(ctx, name); return nil }); err != nil {
					found[i] = []*Column{{Name: name, Err: err}}
				}
				return nil
			})
		}
	}
	_ = group.Wait() // each failure is in its column
	columns, _ := sortColumns(slices.Concat(found...))
	return columns
}

// probeColumn returns the columns of the member of this name or, with none, of the record whose field it may name.
func (cat *Catalog) probeColumn(ctx context.Context, name string) []*Column {
	const mostDots = 8
	columns := cat.probeMember(ctx, name)
	for member, dots := name, 0; columns == nil && dots < mostDots; dots++ {
		at := strings.LastIndexByte(member, '.')
		if member = member[:max(at, 0)]; !isMemberName(member) {
			break
		}
		if fields := cat.probeMember(ctx, member); fields != nil && (fields[0].record != "" || fields[0].Err != nil) {
			columns = fields
		}
	}
	return columns
}

func (cat *Catalog) probeMember(ctx context.Context, name string) []*Column {
	cat.mu.Lock()
	columns, known := cat.probed[name]
	cat.mu.Unlock()
	if known {
		return columns
	}
	switch node, err := cat.Root.Group.Open(ctx, name); {
	case err == nil:
		if columns = cat.columnsOf(ctx, name, node); len(columns) == 1 && columns[0].Err != nil {
			return columns // not kept, as the fault may pass
		}
	case !errors.Is(err, zarr.ErrNotFound):
		return []*Column{{Name: name, Err: err}}
	case errors.Is(err, zarr.ErrForbidden):
		cat.denied.Store(name, true)
	}
	cat.mu.Lock()
	defer cat.mu.Unlock()
	if _, known := cat.probed[name]; !known {
		cat.probed[name] = columns
	}
	return cat.probed[name]
}
