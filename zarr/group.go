package zarr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
)

// A Group holds arrays and other groups. It is safe for concurrent use.
type Group struct {
	h      *hierarchy
	path   string
	format int
	attrs  map[string]any
	cat    *catalog // nil without consolidated metadata

	parent *Group
	axes   map[string][]string // from OME-Zarr's multiscales, by the array's path
	// axesOnly marks a group of which only the attributes were read, for an array below it.
	axesOnly bool
}

func (h *hierarchy) newGroup(path string, doc *document, cat *catalog, parent *Group) *Group {
	return &Group{h: h, path: path, format: doc.format, attrs: doc.attrs, cat: cat, parent: parent, axes: omeAxes(path, doc.attrs)}
}

func (h *hierarchy) newNode(path string, doc *document, cat *catalog, parent *Group) Node {
	_, name := splitPath(path)
	if doc.isArray {
		a, err := h.newArray(path, doc, cat, parent)
		if err != nil {
			return Node{Name: name, Err: nodeError("array", path, err)}
		}
		return Node{Name: name, Array: a}
	}
	if doc.err != nil {
		return Node{Name: name, Err: nodeError("node", path, doc.err)}
	}
	return Node{Name: name, Group: h.newGroup(path, doc, cat, parent)}
}

// Path returns the group's path in the store, with no slash at either end.
func (g *Group) Path() string { return g.path }

// Format returns the version of Zarr that the group is stored in: 2 or 3.
func (g *Group) Format() int { return g.format }

// Attrs returns the group's attributes, as [Array.Attrs] does.
func (g *Group) Attrs() map[string]any { return g.attrs }

// Consolidated reports whether the group's members come from consolidated
// metadata, and so cost no request.
func (g *Group) Consolidated() bool { return g.cat != nil }

// Members returns the arrays and groups directly in g, sorted by name. Without
// consolidated metadata, each call lists the store and reads their metadata in
// parallel; if it cannot list, the error wraps [ErrCannotList].
//
// A member with faulty or unsupported metadata has Err set, and spares the others.
func (g *Group) Members(ctx context.Context) ([]Node, error) {
	names, err := g.names(ctx)
	if err != nil {
		return nil, nodeError("group", g.path, err)
	}
	nodes := make([]Node, len(names))
	load := func(ctx context.Context, i int) error {
		node, err := g.member(ctx, joinPath(g.path, names[i]))
		switch {
		case err == nil:
			nodes[i] = node
		case ctx.Err() != nil:
			return ctx.Err()
		case g.h.local || errors.As(err, new(damageError)) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrForbidden):
			nodes[i] = Node{Name: names[i], Err: err}
		default:
			return err // a server's failure says nothing about the member
		}
		return nil
	}
	if g.cat != nil {
		err = inParallel(ctx, len(names), processorsFor(len(names)), load)
	} else {
		err = g.h.eachOfMany(ctx, len(names), load)
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(nodes, func(n Node) bool { return n.Name == "" }), nil
}

// names returns, in order, what may be the names of members.
func (g *Group) names(ctx context.Context) (names []string, err error) {
	if g.cat != nil {
		return slices.Sorted(slices.Values(g.cat.children[g.path])), nil
	}
	err = g.h.list(ctx, g.path, false, func(e Entry) {
		// __MACOSX is what the archiver of macOS adds.
		// What has no size may be a broken link to a member's folder, which must not pass for absent.
		_, name := splitPath(e.Key)
		if (e.IsDir || g.h.local && e.Size < 0 && !strings.HasPrefix(name, ".")) && name != "__MACOSX" && location.CheckKey(name) == nil {
			names = append(names, name)
		}
	})
	if errors.Is(err, ErrCannotList) {
		return nil, fmt.Errorf("%w, and without consolidated metadata its arrays can only be opened by name", err)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// member returns the zero Node if there is none at a path below g. The error
// wraps ErrForbidden and ErrNotFound if all that might be there was denied.
func (g *Group) member(ctx context.Context, path string) (Node, error) {
	if g.cat != nil {
		if doc := g.cat.nodes[path]; doc != nil {
			return g.h.newNode(path, doc, g.cat, g), nil
		}
		return Node{}, nil
	}
	p := g.h.newProbe()
	doc, err := p.load(ctx, path, g.format)
	switch {
	case err != nil:
		return Node{}, err
	case doc == nil && p.denied != nil && !g.h.forbiddenIsAbsent:
		return Node{}, alsoError{nodeError("node", path, p.denied), ErrNotFound}
	case doc == nil:
		return Node{}, nil
	}
	cat, err := g.h.catalogV3(path, doc)
	if err != nil {
		return Node{}, damageError{err}
	}
	return g.h.newNode(path, doc, cat, g), nil
}

// Array opens an array in g, or below it if name has slashes. It needs no
// listing. If there is no such array, the error wraps [ErrNotFound]. So it does
// where a server denies all of the array's metadata, and then it wraps
// [ErrForbidden] too.
func (g *Group) Array(ctx context.Context, name string) (*Array, error) {
	path := joinPath(g.path, name)
	if err := location.CheckKey(name); err != nil {
		return nil, alsoError{err, ErrNotFound}
	}
	node, err := g.member(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case node.Err != nil:
		return nil, node.Err
	case node.Group != nil:
		return nil, alsoError{fmt.Errorf("%q is a group, not an array", path), ErrNotFound}
	case node.Array == nil && g.cat != nil:
		return nil, alsoError{fmt.Errorf("the consolidated metadata has no array %q", path), ErrNotFound}
	case node.Array == nil:
		return nil, alsoError{fmt.Errorf("there is no array %q", path), ErrNotFound}
	}
	return node.Array, nil
}
