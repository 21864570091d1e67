package zarr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/storekind"
)

// A Node is a group or an array. Exactly one of Group, Array and Err is set.
type Node struct {
	// Name is the last part of the node's path, and "" for the root.
	Name  string
	Group *Group
	Array *Array
	// Err says why a member of a group cannot be read. [Open] never sets it.
	Err error
}

// Open reads the metadata of the group or array at a path in a store, where ""
// is the root. It uses the consolidated metadata of that group or of one above
// it, if there is any. It does not close the store, nor does any node.
//
// If the root has no metadata, the error wraps [ErrNotZarr]; if another path has
// none, it wraps [ErrNotFound] too. If access was denied instead, it wraps
// [ErrForbidden]. What Zarr allows and this package does not read gives an
// error that wraps errors.ErrUnsupported.
func Open(ctx context.Context, store Store, path string, opts ...Option) (Node, error) {
	if store == nil {
		return Node{}, errors.New("the store is nil")
	}
	path, err := cleanPath(path)
	if err != nil {
		return Node{}, err
	}
	p := newHierarchy(store, opts).newProbe()
	p.isFirst = true
	node, err := p.open(ctx, path, nil)
	switch {
	case err != nil:
		return Node{}, storeExplain(ctx, store, err)
	case node.Err != nil:
		return Node{}, node.Err
	case node.Array == nil && node.Group == nil:
		return Node{}, storeExplain(ctx, store, p.explainAbsence(ctx, path))
	}
	return node, nil
}

// open returns the zero Node if there is none at a path. Known may be nil.
func (p *probe) open(ctx context.Context, path string, known *catalog) (Node, error) {
	doc, cat, err := p.find(ctx, path, known)
	if doc == nil {
		return Node{}, err
	}
	var above *Group
	if doc.isArray && path != "" && !doc.hasDims() {
		if above, err = p.groupsAbove(ctx, path, doc.format, cat); err != nil {
			return Node{}, err
		}
	}
	return p.h.newNode(path, doc, cat, above), nil
}

// find is locate, but looks first in consolidated metadata that is at hand, which may be nil.
func (p *probe) find(ctx context.Context, path string, known *catalog) (*document, *catalog, error) {
	if known != nil && known.nodes[path] != nil {
		return known.nodes[path], known, nil
	}
	doc, cat, err := p.locate(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	return doc, cat, nil
}

func cleanPath(path string) (string, error) {
	if path = strings.Trim(strings.TrimPrefix(path, "./"), "/"); path == "" || path == "." {
		return "", nil
	}
	return path, location.CheckKey(path)
}

// ancestors returns the folders above a path, the nearest first.
func ancestors(path string) (dirs []string) {
	for path != "" {
		path, _ = splitPath(path)
		dirs = append(dirs, path)
	}
	return dirs
}

// locate returns a node's metadata or nil, and the consolidated metadata that covers it, if any.
func (p *probe) locate(ctx context.Context, path string) (*document, *catalog, error) {
	above := ancestors(path)
	if p.h.noConsolidated {
		p.prefetch(ctx, []string{path}, fileV3, fileArray, fileGroup, fileAttrs)
		above = nil
	} else {
		p.prefetch(ctx, append([]string{path}, above...), fileV3, fileConsolidated)
	}
	meta, err := p.read(ctx, path, fileV3)
	if err != nil {
		return nil, nil, err
	}
	var own *document
	if meta != nil {
		own = documentV3(meta)
		if cat, err := p.h.catalogV3(path, own); cat != nil || err != nil || own.isArray {
			return own, cat, err
		}
	} else if cat, err := p.catalogV2(ctx, path); err != nil {
		return nil, nil, err
	} else if cat != nil {
		return cat.nodes[path], cat, nil
	}

	// A fault above the path matters only if the path has nothing of its own.
	var fault error
	for _, dir := range above {
		cat, err := p.catalogAt(ctx, dir)
		fault = cmp.Or(fault, err)
		if cat == nil || cat.nodes[path] == nil {
			continue
		}
		if own == nil {
			return cat.nodes[path], cat, nil
		}
		if listed := cat.nodes[path]; listed.format == 3 && !listed.isArray {
			return own, cat, nil
		}
	}
	if own == nil {
		// If this is no plain store, the same round trip tells what it is.
		p.prefetchKeys(ctx, append(metadataKeys([]string{path}, fileArray, fileGroup, fileAttrs), p.icechunkKeys()...))
		if own, err = p.load(ctx, path, 0); err != nil {
			return nil, nil, err
		}
	}
	if own == nil {
		return nil, nil, fault
	}
	return own, nil, nil
}

func (p *probe) catalogAt(ctx context.Context, dir string) (*catalog, error) {
	meta, err := p.read(ctx, dir, fileV3)
	switch {
	case err != nil:
		return nil, err
	case meta != nil:
		return p.h.catalogV3(dir, documentV3(meta))
	}
	return p.catalogV2(ctx, dir)
}

// groupsAbove returns the chain of groups above an array, for the names of its axes.
func (p *probe) groupsAbove(ctx context.Context, path string, format int, cat *catalog) (*Group, error) {
	dirs, name := ancestors(path), fileV3
	if format == 2 {
		name = fileAttrs
	}
	if cat == nil {
		p.prefetch(ctx, dirs, name)
	}
	var g *Group
	for i := len(dirs) - 1; i >= 0; i-- {
		var doc *document
		if cat != nil {
			if doc = cat.nodes[dirs[i]]; doc == nil {
				continue
			}
		} else {
			meta, err := p.read(ctx, dirs[i], name)
			if err != nil {
				return nil, err
			}
			if doc = (&document{attrs: meta}); format == 3 {
				doc = documentV3(meta)
			}
		}
		g = p.h.newGroup(dirs[i], doc, nil, g)
		g.axesOnly = true
	}
	return g, nil
}

// explainAbsence says why there is no node at a path.
func (p *probe) explainAbsence(ctx context.Context, path string) error {
	if other := p.otherKind(ctx); other != nil {
		return fmt.Errorf("this is %w", other)
	}
	if p.denied != nil && !p.h.forbiddenIsAbsent {
		return fmt.Errorf("no Zarr metadata could be read: %w", p.denied)
	}
	switch obj, err := p.h.get(ctx, joinPath(path, "meta"), Request{Length: 8}); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && bytes.HasPrefix(obj.Data, []byte("{")):
		return fmt.Errorf("this is a store of Zarr v1: %w", errors.ErrUnsupported)
	}
	what := fmt.Sprintf("no %s, %s or %s", fileV3, fileGroup, fileArray)
	if p.denied != nil {
		what += fmt.Sprintf(" (%v)", p.denied)
	}
	if path != "" {
		return alsoError{fmt.Errorf("no group or array %q: %w at that path, which has %s", path, ErrNotZarr, what), ErrNotFound}
	}
	return fmt.Errorf("%w: it has %s", ErrNotZarr, what)
}

// icechunkKeys returns the files by which [Open] knows an Icechunk repository.
func (p *probe) icechunkKeys() []string {
	if !p.isFirst {
		return nil
	}
	return []string{storekind.IcechunkRepo, storekind.IcechunkMain}
}

// otherKind recognises a store that holds references, or returns nil.
func (p *probe) otherKind(ctx context.Context) *storekind.Error {
	read := map[string][]byte{}
	for _, key := range p.icechunkKeys() {
		if f := p.file(ctx, key); f.err == nil && f.data != nil || errors.Is(f.err, ErrNotFound) {
			read[key] = f.data
		}
	}
	if bytes.HasPrefix(read[storekind.IcechunkRepo], []byte("ICE")) || read[storekind.IcechunkMain] != nil {
		return &storekind.Error{Kind: storekind.Icechunk, Read: read}
	}
	if p.h.noConsolidated { // otherwise the file has been read, and refused
		if meta, _ := p.read(ctx, "", fileConsolidated); meta["record_size"] != nil {
			return kerchunkFolder(meta)
		}
	}
	return nil
}
