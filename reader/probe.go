package reader

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/zarr"
)

// A probeKey names an array that was opened by name, and the array whose bounds it was found to be, if any.
type probeKey struct{ name, owner string }

// schemaFor returns all arrays or, if they cannot be listed, those with these names and their coordinates.
func (ds *Dataset) schemaFor(ctx context.Context, names []string) (*schema, error) {
	if ds.listed != nil {
		return ds.listed, nil
	}
	for _, col := range ds.probe(ctx, names) {
		if col.err == nil {
			others, _ := col.array.Attrs()["coordinates"].(string)
			names = slices.Concat(names, col.dims, strings.Fields(others))
		}
	}
	s := newSchema(ds, ds.probe(ctx, names))
	// A column is decoded in one way for good, so each owner that it may turn out to have gets its own.
	columns := slices.Clone(s.arrays)
	for i, col := range columns {
		if owner := s.owners[col.name]; owner != nil && col.err == nil {
			columns[i] = ds.keepProbed(probeKey{col.name, owner.name}, ds.newColumn(col.name, col.array, nil))
		}
	}
	return newSchema(ds, columns), ctx.Err()
}

// probe opens arrays by name, all at once, and returns those that may exist, sorted.
func (ds *Dataset) probe(ctx context.Context, names []string) []*column {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	columns := make([]*column, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		if !strings.Contains(name, "/") { // a subgroup's array has other coordinates
			group.Go(func() { columns[i] = ds.probeOne(ctx, name) })
		}
	}
	group.Wait()
	return slices.DeleteFunc(columns, func(c *column) bool { return c == nil })
}

func (ds *Dataset) probeOne(ctx context.Context, name string) *column {
	ds.mu.Lock()
	col, known := ds.probed[probeKey{name: name}]
	ds.mu.Unlock()
	if known {
		return col
	}
	array, err := ds.root.Group.Array(ctx, name)
	if err == nil {
		col = ds.newColumn(name, array, nil)
	} else if !errors.Is(err, zarr.ErrNotFound) {
		return ds.newColumn(name, nil, err) // not kept, as the fault may pass
	} else if errors.Is(err, zarr.ErrForbidden) {
		ds.denied.Store(name, true)
	}
	return ds.keepProbed(probeKey{name: name}, col)
}

// keepProbed returns the column that is kept under key: col, unless another came first.
func (ds *Dataset) keepProbed(key probeKey, col *column) *column {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if _, known := ds.probed[key]; !known {
		ds.probed[key] = col
	}
	return ds.probed[key]
}
