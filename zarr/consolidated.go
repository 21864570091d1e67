package zarr

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/storekind"
)

// A catalog is consolidated metadata: a group and all nodes below it, by their paths in the store.
type catalog struct {
	nodes    map[string]*document
	children map[string][]string
}

func newCatalog(root string, doc *document) *catalog {
	return &catalog{nodes: map[string]*document{root: doc}, children: map[string][]string{}}
}

// node returns the document at a path below the root. Where there is none yet,
// on the way too, it adds that of a bare group, as writers may leave those out.
func (c *catalog) node(path string, format int) *document {
	for missing := path; c.nodes[missing] == nil; {
		c.nodes[missing] = &document{format: format}
		dir, name := splitPath(missing)
		c.children[dir] = append(c.children[dir], name)
		missing = dir
	}
	return c.nodes[path]
}

// catalogPath returns the path in the store of a key in consolidated metadata.
func (h *hierarchy) catalogPath(root, key string) (string, error) {
	key = strings.TrimPrefix(strings.TrimPrefix(key, "./"), "/")
	if err := location.CheckKey(key); err != nil {
		return "", fmt.Errorf("consolidated metadata: %w", err)
	}
	if strings.Count(key, "/") > h.limits.MetadataDepth {
		err := fmt.Errorf("consolidated metadata: key %s is too deep: the limit is %d levels", jsonx.Show(key), h.limits.MetadataDepth)
		return "", alsoError{err, ErrTooLarge}
	}
	return joinPath(root, key), nil
}

// catalogV3 returns the consolidated metadata within a group's zarr.json, or nil.
// An empty one counts as none: zarr-python gives one to each subgroup of a
// consolidated root, whatever that subgroup holds.
func (h *hierarchy) catalogV3(root string, doc *document) (*catalog, error) {
	if h.noConsolidated || doc.format != 3 || doc.isArray || doc.err != nil || len(inlineMembers(doc.meta)) == 0 {
		return nil, nil
	}
	c := newCatalog(root, doc)
	if err := h.addInline(c, root, doc.meta); err != nil {
		return nil, nodeError("group", root, err)
	}
	return c, nil
}

func inlineMembers(meta map[string]any) map[string]any {
	consolidated := jsonx.Object(meta["consolidated_metadata"])
	if kind := consolidated["kind"]; kind != nil && jsonx.String(kind) != "inline" {
		return nil
	}
	return jsonx.Object(consolidated["metadata"])
}

func (h *hierarchy) addInline(c *catalog, dir string, meta map[string]any) error {
	members := inlineMembers(meta)
	for _, key := range sortedKeys(members) {
		path, err := h.catalogPath(dir, key)
		if err != nil {
			return err
		}
		member := jsonx.Object(members[key])
		*c.node(path, 3) = *documentV3(member)
		if err := h.addInline(c, path, member); err != nil {
			return err
		}
	}
	return nil
}

// catalogV2 returns the consolidated metadata in a folder's .zmetadata, or nil.
func (p *probe) catalogV2(ctx context.Context, root string) (*catalog, error) {
	if p.h.noConsolidated {
		return nil, nil
	}
	meta, err := p.read(ctx, root, fileConsolidated)
	if meta == nil {
		return nil, err
	}
	if meta["record_size"] != nil {
		// Its chunks are elsewhere, so each would seem absent.
		if root != "" {
			return nil, fmt.Errorf("%q is a Kerchunk folder of references, which must be opened as a store of its own: %w", root, errors.ErrUnsupported)
		}
		return nil, fmt.Errorf("this is %w", kerchunkFolder(meta))
	}
	c, err := p.h.parseCatalogV2(root, meta)
	if err != nil {
		return nil, fmt.Errorf("metadata %q: %w", joinPath(root, fileConsolidated), err)
	}
	return c, nil
}

func kerchunkFolder(meta map[string]any) *storekind.Error {
	return &storekind.Error{Kind: storekind.KerchunkFolder, Read: map[string][]byte{fileConsolidated: []byte(jsonx.Text(meta))}}
}

func (h *hierarchy) parseCatalogV2(root string, meta map[string]any) (*catalog, error) {
	if v := meta["zarr_consolidated_format"]; v != nil {
		if format, _ := jsonx.Int(v); format != 1 {
			return nil, fmt.Errorf("zarr_consolidated_format %s: %w", jsonx.Show(v), errors.ErrUnsupported)
		}
	}
	files := jsonx.Object(meta["metadata"])
	if files == nil {
		return nil, errors.New(`consolidated metadata lacks the object "metadata"`)
	}
	if len(files) == 0 {
		return nil, nil
	}
	c := newCatalog(root, &document{format: 2})
	attrs := map[string]any{}
	for _, key := range sortedKeys(files) {
		full, err := h.catalogPath(root, key)
		if err != nil {
			return nil, err
		}
		switch path, name := splitPath(full); name {
		case fileAttrs:
			attrs[path] = files[key]
		case fileArray, fileGroup:
			if doc := c.node(path, 2); !doc.isArray {
				meta, err := h.embedded(files[key])
				if *doc = *documentV2(meta, nil, name == fileArray); err != nil {
					doc.err = fmt.Errorf("consolidated %s: %w", name, err)
				}
			}
		}
	}
	for path, v := range attrs {
		if doc := c.nodes[path]; doc != nil && doc.err == nil && !isNothing(v) {
			var err error
			if doc.attrs, err = h.embedded(v); err != nil {
				doc.err = fmt.Errorf("consolidated %s: %w", fileAttrs, err)
			}
		}
	}
	return c, nil
}

// embedded returns a document within .zmetadata, where zarr-python 2.3 stored each as a string.
func (h *hierarchy) embedded(v any) (map[string]any, error) {
	switch v := v.(type) {
	case map[string]any:
		return v, nil
	case string:
		return jsonx.ParseObject([]byte(v), h.limits.MetadataDepth)
	}
	return nil, fmt.Errorf("%s is not a JSON object", jsonx.Show(v))
}
