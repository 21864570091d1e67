package zarr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// The names of metadata documents.
const (
	fileV3           = "zarr.json"
	fileArray        = ".zarray"
	fileGroup        = ".zgroup"
	fileAttrs        = ".zattrs"
	fileConsolidated = ".zmetadata"
)

func joinPath(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// splitPath returns the parent of a path, and its last name.
func splitPath(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// A document is the metadata of one node, in either format.
type document struct {
	format      int
	isArray     bool
	meta, attrs map[string]any
	err         error // why the node cannot be read
}

func documentV3(meta map[string]any) *document {
	d := &document{format: 3, meta: meta, attrs: jsonx.Object(meta["attributes"])}
	nodeType := jsonx.String(meta["node_type"])
	d.isArray = nodeType == "array"
	switch format, _ := jsonx.Int(meta["zarr_format"]); {
	case format != 3:
		d.err = fmt.Errorf("%s has zarr_format %s: %w", fileV3, jsonx.Show(meta["zarr_format"]), errors.ErrUnsupported)
	case !d.isArray && nodeType != "group":
		d.err = fmt.Errorf("%s has node_type %s, not array or group", fileV3, jsonx.Show(meta["node_type"]))
	default:
		d.err = checkFields(meta, d.isArray)
	}
	return d
}

var arrayFields = []string{
	"shape", "data_type", "chunk_grid", "chunk_key_encoding", "fill_value", "codecs", "storage_transformers", "dimension_names",
}

// checkFields refuses a v3 document with an extension that must be understood.
func checkFields(meta map[string]any, isArray bool) error {
	var unknown []string
	for name, v := range meta {
		switch {
		case name == "zarr_format" || name == "node_type" || name == "attributes" || name == "consolidated_metadata":
		case isArray && slices.Contains(arrayFields, name):
		case v == nil || jsonx.Optional(v) || strings.HasPrefix(name, "_nczarr"):
		case name == "extensions" && jsonx.List(v) != nil:
			if err := checkExtensions("extension", v); err != nil {
				return err
			}
		default:
			unknown = append(unknown, name)
		}
	}
	if unknown != nil {
		return fmt.Errorf("extension %q must be understood: %w", slices.Min(unknown), errors.ErrUnsupported)
	}
	return checkExtensions("storage transformer", meta["storage_transformers"])
}

func checkExtensions(kind string, v any) error {
	list, ok := v.([]any)
	if !ok && v != nil {
		list = []any{v}
	}
	for _, item := range list {
		if name, _ := jsonx.Extension(item); !jsonx.Optional(item) {
			return fmt.Errorf("%s %q must be understood: %w", kind, name, errors.ErrUnsupported)
		}
	}
	return nil
}

func documentV2(meta, attrs map[string]any, isArray bool) *document {
	d := &document{format: 2, isArray: isArray, meta: meta, attrs: attrs}
	if format, _ := jsonx.Int(meta["zarr_format"]); format != 2 && meta["zarr_format"] != nil {
		d.err = fmt.Errorf("zarr_format %s: %w", jsonx.Show(meta["zarr_format"]), errors.ErrUnsupported)
	}
	return d
}

// A probe looks for metadata documents, and asks for none of them twice. It
// serves one goroutine.
type probe struct {
	h      *hierarchy
	files  map[string]*probedFile
	denied error // the first refusal that was taken for absence
	// isFirst marks the probe of [Open], before which nothing is known of the store.
	isFirst bool
}

type probedFile struct {
	data   []byte
	object map[string]any
	err    error
}

// A damageError is about what a document holds, and not about getting it.
type damageError struct{ error }

func (e damageError) Unwrap() error { return e.error }

func (h *hierarchy) newProbe() *probe { return &probe{h: h, files: map[string]*probedFile{}} }

func (p *probe) fetch(ctx context.Context, key string) *probedFile {
	obj, err := p.h.get(ctx, key, Request{Limit: p.h.limits.MetadataBytes})
	return &probedFile{data: obj.Data, err: err}
}

// prefetch asks a remote store, in one round trip, for the named documents of each folder.
func (p *probe) prefetch(ctx context.Context, dirs []string, names ...string) {
	p.prefetchKeys(ctx, metadataKeys(dirs, names...))
}

func metadataKeys(dirs []string, names ...string) (keys []string) {
	for _, dir := range dirs {
		for _, name := range names {
			keys = append(keys, joinPath(dir, name))
		}
	}
	return keys
}

func (p *probe) prefetchKeys(ctx context.Context, keys []string) {
	if p.h.local {
		return
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return p.files[key] != nil })
	files := make([]*probedFile, len(keys))
	// Each file keeps its own error. If the context ends, read meets that again.
	_ = p.h.each(ctx, len(keys), func(ctx context.Context, i int) error {
		files[i] = p.fetch(ctx, keys[i])
		return nil
	})
	for i, key := range keys {
		p.files[key] = files[i]
	}
}

func (p *probe) file(ctx context.Context, key string) *probedFile {
	if p.files[key] == nil {
		p.files[key] = p.fetch(ctx, key)
	}
	return p.files[key]
}

// read returns a document, or nil if there is none.
func (p *probe) read(ctx context.Context, dir, name string) (map[string]any, error) {
	key := joinPath(dir, name)
	f := p.file(ctx, key)
	if f.err == nil && f.object == nil {
		f.object, f.err = p.parse(f.data, name)
		f.data = nil
	}
	switch {
	case f.err == nil:
		return f.object, nil
	case errors.Is(f.err, ErrNotFound):
		return nil, nil
	case errors.Is(f.err, ErrForbidden) && !p.h.local:
		// Only a server denies what does not exist. A file that cannot be read is there.
		if p.denied == nil {
			p.denied = f.err
		}
		return nil, nil
	}
	return nil, fmt.Errorf("metadata %q: %w", key, f.err)
}

func (p *probe) parse(data []byte, name string) (map[string]any, error) {
	// Some writers leave a group's marker empty, or write null or [] for no attributes.
	if name == fileGroup && len(data) == 0 {
		return map[string]any{}, nil
	}
	v, err := jsonx.Parse(data, p.h.limits.MetadataDepth)
	switch {
	case errors.Is(err, jsonx.ErrTooDeep):
		return nil, damageError{alsoError{err, ErrTooLarge}}
	case err != nil:
		return nil, damageError{err}
	case name == fileAttrs && isNothing(v):
		return map[string]any{}, nil
	case jsonx.Object(v) == nil:
		return nil, damageError{fmt.Errorf("%s is not a JSON object", jsonx.Show(v))}
	}
	return jsonx.Object(v), nil
}

func isNothing(v any) bool {
	list, isList := v.([]any)
	return v == nil || isList && len(list) == 0
}

// load returns a node's own metadata, or nil if there is none. The format that
// it probably has only decides what is asked for together.
func (p *probe) load(ctx context.Context, path string, likelyFormat int) (*document, error) {
	if likelyFormat == 2 {
		p.prefetch(ctx, []string{path}, fileV3, fileArray, fileAttrs)
	}
	meta, err := p.read(ctx, path, fileV3)
	if err != nil {
		return nil, err
	}
	if meta != nil {
		return documentV3(meta), nil
	}
	if likelyFormat != 2 {
		p.prefetch(ctx, []string{path}, fileArray, fileGroup, fileAttrs)
	}
	meta, err = p.read(ctx, path, fileArray)
	isArray := meta != nil
	if err == nil && !isArray {
		meta, err = p.read(ctx, path, fileGroup)
	}
	if meta == nil {
		return nil, err
	}
	attrs, err := p.read(ctx, path, fileAttrs)
	if err != nil {
		return nil, err
	}
	// A server that admits to what is absent denies only what is there. Without
	// its attributes, an array would give packed values and unmasked fill values.
	key := joinPath(path, fileAttrs)
	if denied := p.files[key].err; isArray && errors.Is(denied, ErrForbidden) && !p.h.forbiddenIsAbsent &&
		errors.Is(p.files[joinPath(path, fileV3)].err, ErrNotFound) {
		return nil, fmt.Errorf("metadata %q: %w", key, denied)
	}
	return documentV2(meta, attrs, isArray), nil
}

// sortedKeys makes the first error among a map's entries the same on each run.
func sortedKeys(m map[string]any) []string { return slices.Sorted(maps.Keys(m)) }
