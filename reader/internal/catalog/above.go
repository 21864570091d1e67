package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr"
)

// A scope is a group in which the dataset's arrays find coordinates, transforms and what their attributes name.
type scope struct {
	group *zarr.Group
	// below is the path from the group to the dataset, and is empty for the dataset's own group.
	below string
}

// scopes returns the dataset's group, if it is one, and the groups above it, the nearest first.
// They go on outside the store if that is a folder within another.
func (cat *Catalog) scopes(ctx context.Context) ([]scope, error) {
	return cat.above.Load(ctx, struct{}{}, func() (found []scope, err error) {
		g, own := cat.Root.Group, cat.rootPath()
		if g == nil {
			g, err = cat.Root.Array.Parent(ctx)
		}
		for ; g != nil && err == nil; g, err = g.Parent(ctx) {
			found = append(found, scope{g, strings.TrimPrefix(strings.TrimPrefix(own, g.Path()), "/")})
		}
		// Consolidated metadata is written at the root of a whole store, so a server need not be asked.
		if err != nil || cat.options.Around == nil || !cat.options.Local && len(found) > 0 && found[len(found)-1].group.Consolidated() {
			return found, err
		}
		cat.options.Around.visit(ctx, cat.format(), func(g *zarr.Group, below string) { found = append(found, scope{g, path.Join(below, own)}) })
		return found, ctx.Err()
	})
}

// rootPath returns the path of the dataset in its store.
func (cat *Catalog) rootPath() string {
	if cat.Root.Group != nil {
		return cat.Root.Group.Path()
	}
	return cat.Root.Array.Path()
}

func (cat *Catalog) format() int {
	if cat.Root.Group != nil {
		return cat.Root.Group.Format()
	}
	return cat.Root.Array.Format()
}

// isCoordinateAbove reports whether c is the dataset's one array, and is stored under the name of its one dimension.
func (cat *Catalog) isCoordinateAbove(c *Column) bool {
	if cat.Root.Group != nil || len(c.Dims) != 1 {
		return false
	}
	if c.Path != "" || cat.options.Around == nil {
		return path.Base(c.Path) == c.Dims[0]
	}
	return slices.ContainsFunc(location.Parents(cat.options.Around.Location), func(p location.Parent) bool { return p.Name == c.Dims[0] })
}

// siblings returns the arrays beside a dataset that is one array, if they can be listed.
func (cat *Catalog) siblings(ctx context.Context) (columns []*Column, err error) {
	scopes, err := cat.scopes(ctx)
	if len(scopes) == 0 {
		return nil, err
	}
	nodes, err := scopes[0].group.Members(ctx)
	if errors.Is(err, zarr.ErrCannotList) {
		return nil, nil
	}
	for _, node := range nodes {
		if node.Array != nil {
			columns = append(columns, cat.newColumn(node.Name, node.Array))
		}
	}
	return columns, err
}

type dimKey struct {
	name   string
	length int64
}

// inherited returns the coordinate of the nearest group above that has one of this name and length, or nil.
// Its Err is set if there may be one that cannot be read.
func (cat *Catalog) inherited(ctx context.Context, dim string, length int64) *Column {
	col, err := cat.coordinates.Load(ctx, dimKey{dim, length}, func() (*Column, error) { return cat.findInherited(ctx, dim, length) })
	if err != nil {
		return &Column{Name: dim, Err: fmt.Errorf("looking for the coordinate %q in the groups above: %w", dim, err)}
	}
	return col
}

func (cat *Catalog) findInherited(ctx context.Context, dim string, length int64) (*Column, error) {
	if !isMemberName(dim) {
		return nil, nil
	}
	scopes, err := cat.scopes(ctx)
	for _, s := range scopes {
		if s.below == "" {
			continue
		}
		key, pin := strings.Repeat("../", strings.Count(s.below, "/")+1)+dim, pinner(unpinned)
		if _, pinned := cat.options.Shapes[key]; pinned {
			pin = cat.pinner(key)
		}
		array, err := pin(s.group.Array(ctx, dim))
		if errors.Is(err, zarr.ErrNotFound) {
			if errors.Is(err, zarr.ErrForbidden) {
				cat.denied.Store(dim, true)
			}
			continue
		} else if err != nil {
			return nil, err
		}
		col := cat.newColumn(dim, array)
		if last, ok := col.characterDim(); ok && last != dim {
			col.join()
		}
		if col.Err != nil {
			return nil, col.Err
		}
		if col.IsCoordinate() && col.Shape[0] == length {
			col.home = s.below
			cat.inheritedShapes.Store(key, array.Shape())
			return col, nil
		}
	}
	return nil, err
}

// ownersAbove returns the coordinates of the groups above whose bounds may be among columns.
func (cat *Catalog) ownersAbove(ctx context.Context, columns []*Column) (owners []*Column) {
	for _, col := range columns {
		if cat.Root.Group == nil || len(col.Shape) != 2 || col.Shape[1] != 2 || col.unnamed != nil ||
			slices.ContainsFunc(columns, func(c *Column) bool { return c.Name == col.Dims[0] }) {
			continue
		}
		if owner := cat.inherited(ctx, col.Dims[0], col.Shape[0]); owner != nil {
			owners = append(owners, owner)
		}
	}
	return owners
}

// isMemberName reports whether a group can have a member of this name.
func isMemberName(name string) bool {
	return name != "" && !strings.Contains(name, "/") && location.CheckKey(name) == nil
}

// memberNamed returns the name of the member of the dataset's group to which an attribute of a
// column refers, by a name or a path. It returns "" if the reference leads elsewhere.
func (cat *Catalog) memberNamed(ctx context.Context, by *Column, ref string) (string, error) {
	if cat.Root.Group == nil {
		return "", nil
	}
	if !strings.Contains(ref, "/") && by.home == "" {
		return ref, nil
	}
	if path.IsAbs(ref) && path.Dir(path.Clean(ref)) == path.Join("/", cat.rootPath()) {
		return path.Base(ref), nil
	}
	scopes, err := cat.scopes(ctx)
	if err != nil {
		return "", err
	}
	own := path.Join("/", scopes[len(scopes)-1].below)
	if !path.IsAbs(ref) {
		ref = path.Join(strings.TrimSuffix(own, by.home), ref)
	}
	if ref = path.Clean(ref); path.Dir(ref) != own {
		return "", nil
	}
	return path.Base(ref), nil
}

// find opens the array to which an attribute refers, or returns nil. A bare name may also stand in a group above.
func (cat *Catalog) find(ctx context.Context, ref string) (*zarr.Array, error) {
	if cat.Listed != nil && cat.Root.Group != nil {
		if col := cat.Listed.ByName[ref]; col != nil {
			return col.Array, col.Err
		}
	}
	scopes, err := cat.scopes(ctx)
	for _, s := range scopes {
		// A path that climbs out of a folder is tried again from the group above it.
		node, err := s.group.Open(ctx, ref)
		if !errors.Is(err, zarr.ErrNotFound) {
			return node.Array, err
		}
		ref = strings.TrimPrefix(ref, "../")
	}
	return nil, err
}
