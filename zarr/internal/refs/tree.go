package refs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr"
)

// Limits on metadata. The first two are the defaults of package zarr.
const (
	MaxDepth     = 200
	MaxRank      = 32
	MaxPathBytes = 4096
	// maxTreeBytes bounds the keys of a tree, those of implied groups too, at nodeBytes each beyond their text.
	maxTreeBytes = 256 << 20
	nodeBytes    = 100
)

// A Tree is the groups and arrays of a store, each with the keys of its metadata.
// Once it is finished, it is safe for concurrent use.
type Tree struct {
	arrays map[string]bool // by the path of each node and each folder above one, whether it is an array
	keys   []string
	bytes  int
	// implied has the metadata of groups that only have members.
	implied map[string][]byte
}

// Join returns the key of a name in a folder, which may be the root.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Split undoes [Join].
func Split(key string) (dir, name string) {
	i := strings.LastIndexByte(key, '/')
	return key[:max(i, 0)], key[i+1:]
}

// Add adds the metadata document of a name to the node at a path.
func (t *Tree) Add(path, name string, isArray bool) error {
	if len(path) > MaxPathBytes || strings.Count(path, "/") > MaxDepth {
		return fmt.Errorf("the path %.60q... is %w of %d bytes and %d levels", path, zarr.ErrTooLarge, MaxPathBytes, MaxDepth)
	}
	key := Join(path, name)
	if err := location.CheckKey(key); err != nil {
		return err
	}
	if t.arrays == nil {
		t.arrays = map[string]bool{}
	}
	for folder := path; ; folder, _ = Split(folder) {
		if _, known := t.arrays[folder]; known {
			break
		}
		t.arrays[folder], t.bytes = false, t.bytes+len(folder)+nodeBytes
	}
	if t.bytes += len(key); t.bytes > maxTreeBytes {
		return fmt.Errorf("the paths of the groups and arrays are %w of %d bytes in all", zarr.ErrTooLarge, maxTreeBytes)
	}
	t.arrays[path], t.keys = t.arrays[path] || isArray, append(t.keys, key)
	return nil
}

// Finish makes groups, in a format of Zarr, of the root and of each folder above a node, unless they have metadata.
func (t *Tree) Finish(format int) {
	name, group := ".zgroup", []byte(`{"zarr_format":2}`)
	if format == 3 {
		name, group = "zarr.json", []byte(`{"zarr_format":3,"node_type":"group"}`)
	}
	slices.Sort(t.keys)
	t.keys, t.implied = slices.Compact(t.keys), map[string][]byte{}
	for _, path := range append(slices.Collect(maps.Keys(t.arrays)), "") {
		if !t.arrays[path] && !t.has(Join(path, ".zgroup")) && !t.has(Join(path, "zarr.json")) {
			t.implied[Join(path, name)] = group
		}
	}
	t.keys = slices.AppendSeq(t.keys, maps.Keys(t.implied))
	slices.Sort(t.keys)
}

func (t *Tree) has(key string) bool {
	_, ok := slices.BinarySearch(t.keys, key)
	return ok
}

// Array returns the path of the array that a key lies in, and the rest of the key.
func (t *Tree) Array(key string) (path, rest string, ok bool) {
	for path = key; path != ""; {
		if path, _ = Split(path); t.arrays[path] {
			return path, strings.TrimPrefix(key[len(path):], "/"), true
		}
	}
	return "", "", false
}

// Resolve is [zarr.Resolver] for a store in which find gives the reference of a key, or false.
// Consolidated metadata is hidden: all metadata is at hand, and a copy of it may be out of date.
func (t *Tree) Resolve(ctx context.Context, key string, find func(context.Context, string) (zarr.Reference, bool, error)) (zarr.Reference, error) {
	if err := errors.Join(ctx.Err(), location.CheckKey(key)); err != nil {
		return zarr.Reference{}, err
	}
	if group, ok := t.implied[key]; ok {
		return Inline(group), nil
	}
	ref, ok, err := find(ctx, key)
	switch _, name := Split(key); {
	case err != nil:
		return zarr.Reference{}, err
	case !ok || name == ".zmetadata":
		return zarr.Reference{}, fmt.Errorf("%s: %w", key, zarr.ErrNotFound)
	case name == "zarr.json" && bytes.Contains(ref.Data, []byte("consolidated_metadata")):
		if meta, err := jsonx.ParseObject(ref.Data, MaxDepth); err == nil && meta["consolidated_metadata"] != nil {
			delete(meta, "consolidated_metadata")
			return Inline([]byte(jsonx.Text(meta))), nil
		}
	}
	return ref, nil
}

// List is [zarr.Lister] for the folder of a group, or of an array that isEmpty knows
// to have no chunk. To list chunks would take every reference, and a request for each target.
func (t *Tree) List(ctx context.Context, dir string, recursive bool, store zarr.Statter, isEmpty func(array string) bool, visit func(zarr.Entry) error) error {
	prefix, err := location.Prefix(dir)
	if err := errors.Join(ctx.Err(), err); err != nil {
		return err
	}
	if array, _, inArray := t.Array(prefix + "c"); inArray && !isEmpty(array) || !inArray && recursive {
		return fmt.Errorf("listing the chunks of a store of references: %w", errors.ErrUnsupported)
	}
	return location.Walk(t.keys, prefix, recursive, func(key string, isDir bool) (err error) {
		entry := zarr.Entry{Key: key, IsDir: isDir}
		if !isDir {
			if entry.Info, err = store.Stat(ctx, key); err != nil {
				return err
			}
		}
		return visit(entry)
	})
}

// ChunkIndex appends the numbers in a chunk's key within its array, such as "c/1/2" or "1.2", to index.
func ChunkIndex(index []int64, key string) (_ []int64, ok bool) {
	if key == "c" {
		return index, true
	}
	if strings.HasPrefix(key, "c/") || strings.HasPrefix(key, "c.") {
		key = key[2:]
	}
	for {
		end := strings.IndexAny(key, "./")
		if end < 0 {
			end = len(key)
		}
		n, err := strconv.ParseUint(key[:end], 10, 63)
		if index = append(index, int64(n)); err != nil || end == len(key) {
			return index, err == nil
		}
		key = key[end+1:]
	}
}

// GetKey is [zarr.Store] for a resolver.
func GetKey(ctx context.Context, r zarr.Resolver, key string, req zarr.Request) (zarr.Object, error) {
	ref, err := r.Resolve(ctx, key)
	if err != nil {
		return zarr.Object{}, err
	}
	return ref.Get(ctx, req)
}

// StatKey is [zarr.Statter] for a resolver.
func StatKey(ctx context.Context, r zarr.Resolver, key string) (zarr.Info, error) {
	ref, err := r.Resolve(ctx, key)
	if err != nil {
		return zarr.Info{}, err
	}
	return ref.Stat(ctx)
}
