package zarr

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
)

// Parent returns the nearest group above g in the same store, or nil if there is
// none. It costs no request if g was reached from that group, or shares its consolidated metadata.
func (g *Group) Parent(ctx context.Context) (*Group, error) {
	return g.h.groupAbove(ctx, g.path, g.cat, g.parent)
}

// Parent returns the nearest group above a, as [Group.Parent] does.
func (a *Array) Parent(ctx context.Context) (*Group, error) {
	return a.h.groupAbove(ctx, a.path, a.cat, a.parent)
}

// groupAbove passes over folders with no metadata, as writers may leave that out. Cat and known may be nil.
func (h *hierarchy) groupAbove(ctx context.Context, below string, cat *catalog, known *Group) (*Group, error) {
	p := h.newProbe()
	for _, dir := range ancestors(below) {
		if known != nil && known.path == dir && !known.axesOnly {
			return known, nil
		}
		doc, covering, err := p.find(ctx, dir, cat)
		if err != nil {
			return nil, err
		}
		if doc != nil && !doc.isArray {
			node := h.newNode(dir, doc, covering, nil)
			return node.Group, node.Err
		}
	}
	return nil, nil
}

// Open opens the array or group that a reference names, as CF attributes do:
// "name" or "a/b" below g, "../name" from the group above, "/a/b" from the
// store's root. It needs no listing, and uses consolidated metadata where there is some.
//
// If there is no such node, or the reference leaves the store, the error wraps [ErrNotFound].
func (g *Group) Open(ctx context.Context, ref string) (node Node, err error) {
	target := path.Join(g.path, ref)
	if strings.HasPrefix(ref, "/") {
		target = path.Clean(strings.TrimLeft(ref, "/"))
	}
	switch target, err = cleanPath(target); {
	case err != nil:
		return Node{}, alsoError{err, ErrNotFound}
	case target == g.path:
		_, node.Name = splitPath(target)
		node.Group = g
	case g.path == "" || strings.HasPrefix(target, g.path+"/"):
		node, err = g.member(ctx, target)
	default:
		node, err = g.h.newProbe().open(ctx, target, g.cat)
	}
	switch {
	case err != nil:
		return Node{}, err
	case node.Err != nil:
		return Node{}, node.Err
	case node.Array == nil && node.Group == nil:
		return Node{}, alsoError{fmt.Errorf("there is no group or array %q", target), ErrNotFound}
	}
	return node, nil
}

// FolderGone reports whether consolidated metadata lists the array, and yet the store
// has neither its own metadata nor, as far as it can be listed, anything else at its
// path. Then every chunk reads as absent. It asks the store only for such a listed array.
func (a *Array) FolderGone(ctx context.Context) (bool, error) {
	if a.cat == nil {
		return false, nil
	}
	name := fileV3
	if a.format == 2 {
		name = fileArray
	}
	key := joinPath(a.path, name)
	switch _, err := a.h.stat(ctx, key); {
	case a.h.isAbsent(err):
	case err == nil || errors.Is(err, ErrForbidden):
		return false, nil
	default:
		return false, a.failAt(key, err)
	}
	gone := true
	err := a.h.list(ctx, a.path, false, func(Entry) { gone = false })
	if err != nil && !errors.Is(err, ErrCannotList) && !errors.Is(err, ErrNotFound) {
		return false, a.fail(err)
	}
	return gone, nil
}
