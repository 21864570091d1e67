package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/locate"
	"github.com/zarrq/zarrq/zarr"
)

// Options say how arrays become columns. Package reader documents them.
type Options struct {
	Dims            []string
	Shapes          map[string][]int64
	Raw, NoFillMask bool
	World           bool
	AxisLimit       int64
	// Around, if not nil, reaches the groups outside the store.
	Around *Surroundings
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

	options      Options
	axes         *memo.Table[*Column, *Axis]
	meshes       *memo.Table[[2]*Column, *locate.Mesh]
	dictionaries *memo.Table[*Column, *dictionary]
	above        *memo.Table[struct{}, []scope]
	coordinates  *memo.Table[dimKey, *Column] // of the groups above; nil if there is none

	mu     sync.Mutex
	probed map[string][]*Column // of the members that were asked for by name

	denied          sync.Map // the names that a store has answered with 403
	variants        sync.Map // by variantKey
	worlds          sync.Map // by worldKey
	inheritedShapes sync.Map // by paths such as "../time"
}

// ValueColumn names the one column of a dataset that is itself an array.
const ValueColumn = "value"

// Open lists the columns under root, and warns of those that cannot be read.
func Open(ctx context.Context, root zarr.Node, options Options, warnings *diag.Warnings) (cat *Catalog, err error) {
	cat = &Catalog{
		Root: root, options: options, probed: map[string][]*Column{},
		meshes: memo.New[[2]*Column, *locate.Mesh](memo.Unbounded),
		axes:   memo.New[*Column, *Axis](memo.Unbounded), dictionaries: memo.New[*Column, *dictionary](memo.Unbounded),
		above: memo.New[struct{}, []scope](memo.Unbounded), coordinates: memo.New[dimKey, *Column](memo.Unbounded),
	}
	nodes := []zarr.Node{{Name: ValueColumn, Array: root.Array, Err: root.Err}}
	if root.Group != nil {
		if nodes, err = root.Group.Members(ctx); errors.Is(err, zarr.ErrCannotList) {
			cat.Unlisted = err
			return cat, nil
		} else if err != nil {
			return nil, err
		}
	}
	found, err := cat.columnsOfAll(ctx, nodes)
	if err != nil {
		return nil, err
	}
	columns, hidden := sortColumns(found)
	for _, col := range hidden {
		warnings.Add(LeftOut(col.Name, fmt.Errorf("this field of %q has the name of another column", col.record)))
	}
	if cat.Listed, err = cat.newSchema(ctx, columns); err != nil {
		return nil, err
	}
	for _, col := range cat.Listed.Arrays {
		if col.Err != nil && root.Group == nil && col.record == "" {
			return nil, col.Err
		} else if col.Err != nil {
			warnings.Add(LeftOut(col.Name, col.Err))
		}
	}
	return cat, nil
}

// Subgroup lists the columns of one of cat.Groups.
func (cat *Catalog) Subgroup(ctx context.Context, name string) (*Catalog, error) {
	node, err := cat.Root.Group.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	options := cat.options
	options.Shapes = nil // they are those of cat's arrays
	sub, err := Open(ctx, node, options, new(diag.Warnings))
	if err != nil {
		return nil, err
	}
	return sub, sub.Unlisted
}

// columnsOfAll returns the columns of the members, and notes the subgroups.
func (cat *Catalog) columnsOfAll(ctx context.Context, nodes []zarr.Node) ([]*Column, error) {
	found := make([][]*Column, len(nodes))
	var group guard.Group
	group.SetLimit(32)
	for i, node := range nodes {
		list := func() error { found[i] = cat.columnsOf(ctx, node.Name, node); return nil }
		switch {
		case node.Group != nil && !isColumnGroup(node.Group):
			cat.Groups = append(cat.Groups, node.Name)
		case node.Group != nil || node.Array != nil && node.Array.Attrs()["categories"] != nil: // there is more metadata to read
			group.Go(list)
		default:
			_ = list()
		}
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	return slices.Concat(found...), err
}

// sortColumns sorts columns by name, each once. Of several with one name it keeps the member of that name, and returns the others as hidden.
func sortColumns(all []*Column) (columns, hidden []*Column) {
	slices.SortFunc(all, func(a, b *Column) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.record, b.record))
	})
	for _, col := range slices.Compact(all) {
		if len(columns) > 0 && columns[len(columns)-1].Name == col.Name {
			hidden = append(hidden, col)
		} else {
			columns = append(columns, col)
		}
	}
	return columns, hidden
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

// Shapes returns the stored shape of each member that is listed or has been opened by name, and of the coordinates found above.
func (cat *Catalog) Shapes() map[string][]int64 {
	cat.mu.Lock()
	columns := slices.Concat(slices.Collect(maps.Values(cat.probed))...)
	cat.mu.Unlock()
	if cat.Listed != nil {
		columns = cat.Listed.Arrays
	}
	shapes := map[string][]int64{}
	for _, col := range columns {
		if col.Err == nil {
			shapes[col.member()] = append([]int64{}, col.Array.Shape()...)
		}
	}
	for key, shape := range cat.inheritedShapes.Range {
		shapes[key.(string)] = slices.Clone(shape.([]int64))
	}
	return shapes
}
