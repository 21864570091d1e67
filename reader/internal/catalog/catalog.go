package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/zarr"
)

// Options say how arrays become columns. Package reader documents them.
type Options struct {
	Dims            []string
	Shapes          map[string][]int64
	Raw, NoFillMask bool
	AxisLimit       int64
	// Local says that the store answers without a wait.
	Local bool
}

// A Catalog is the columns of a group, or of one array. It is safe for concurrent use, and its fields must not be changed.
type Catalog struct {
	Root zarr.Node
	// Groups names the subgroups.
	Groups []string
	// Listed has every array, or is nil if the group cannot be listed, for the reason in Unlisted.
	Listed   *Schema
	Unlisted error

	options Options
	axes    *memo.Table[*Column, *Axis]
	mu      sync.Mutex
	probed  map[probeKey]*Column // arrays asked for by name; nil if there is none
	denied  sync.Map             // the names of those that a store has answered with 403
}

// ValueColumn names the one column of a dataset that is itself an array.
const ValueColumn = "value"

// Open lists the arrays under root, and warns of those that cannot be read.
func Open(ctx context.Context, root zarr.Node, options Options, warnings *diag.Warnings) (*Catalog, error) {
	cat := &Catalog{Root: root, options: options, axes: memo.New[*Column, *Axis](memo.Unbounded), probed: map[probeKey]*Column{}}
	if root.Group == nil {
		col := cat.newColumn(ValueColumn, root.Array, root.Err)
		cat.Listed = newSchema(cat, []*Column{col})
		return cat, col.Err
	}
	nodes, err := root.Group.Members(ctx)
	if errors.Is(err, zarr.ErrCannotList) {
		cat.Unlisted = err
		return cat, nil
	} else if err != nil {
		return nil, err
	}
	var columns []*Column
	for _, node := range nodes {
		if node.Group != nil {
			cat.Groups = append(cat.Groups, node.Name)
			continue
		}
		col := cat.newColumn(node.Name, node.Array, node.Err)
		if col.Err != nil {
			warnings.Add(LeftOut(col.Name, col.Err))
		}
		columns = append(columns, col)
	}
	cat.Listed = newSchema(cat, columns)
	return cat, nil
}

// LeftOut returns the warning that an array is not among the default columns.
func LeftOut(name string, why error) filter.Warning {
	return filter.Warning{Code: diag.LeftOut, Message: fmt.Sprintf("%q is left out: %v", name, why)}
}

// IsArray reports whether an array is listed under exactly this name.
func (cat *Catalog) IsArray(name string) bool {
	return cat.Listed != nil && cat.Listed.ByName[name] != nil
}

// IsDenied reports whether the store has refused to say if it has an array of this name.
func (cat *Catalog) IsDenied(name string) bool {
	_, denied := cat.denied.Load(name)
	return denied
}

// Shapes returns the shape of each array that is listed, or has been opened by name.
func (cat *Catalog) Shapes() map[string][]int64 {
	cat.mu.Lock()
	columns := slices.Collect(maps.Values(cat.probed))
	cat.mu.Unlock()
	if cat.Listed != nil {
		columns = cat.Listed.Arrays
	}
	shapes := map[string][]int64{}
	for _, col := range columns {
		if col != nil && col.Err == nil {
			shapes[col.Name] = append([]int64{}, col.Shape...)
		}
	}
	return shapes
}
