package icechunk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// Options say how to open a repository. The zero value reads the branch main,
// and no virtual chunk outside the folder that holds the repository.
type Options struct {
	// At is a branch, a tag or the id of a snapshot.
	At string
	// Allow lists further folders and URL prefixes under which virtual chunks
	// may lie. A prefix ends at a slash, and its query is sent with the requests under it.
	Allow []string
	// Store, if not nil, holds the repository's files, and the caller closes it.
	// The location then only says where that is, and may be empty.
	Store zarr.Store
	// Opener opens the URLs whose scheme package zarr does not know. Package zarr/cloud has one.
	Opener func(ctx context.Context, url string) (zarr.Store, error)
	// StoreOptions apply to web servers. If the repository is on one, its headers go to no other.
	StoreOptions []zarr.StoreOption
	// CacheBytes is about how much of decoded manifests is kept. Zero means
	// 128 MiB. The last eight are kept whatever their size.
	CacheBytes int64
}

// A Store is one snapshot of a repository. It is a [zarr.Store], a [zarr.Statter]
// and a [zarr.Resolver], and lists groups but not chunks. It is safe for concurrent use.
type Store struct {
	files   zarr.Store
	chunks  *chunkFiles
	targets *refs.Targets
	history history
	head    *snapshot

	manifests  *refs.Cache[id, *manifest]
	containers *memo.Table[struct{}, map[string]string]
}

// Open opens the repository in a folder, a zip archive or under a URL, and reads one snapshot.
// It fails with [ErrNotRepository] or [ErrUnknownRef] if there is no such repository or snapshot.
func Open(ctx context.Context, location string, opts Options) (*Store, error) {
	targets, err := refs.NewTargets(refs.Config{Location: location, Allow: opts.Allow, Opener: opts.Opener, StoreOptions: opts.StoreOptions, Escaped: true})
	if err != nil {
		return nil, err
	}
	s := &Store{
		files: opts.Store, targets: targets,
		manifests: refs.NewCache[id, *manifest](opts.CacheBytes), containers: memo.New[struct{}, map[string]string](memo.Unbounded),
	}
	if s.files == nil {
		if s.files, err = targets.Open(ctx, location); err != nil {
			return nil, err
		}
	}
	s.chunks = &chunkFiles{s.files}
	if s.history, s.head, err = openHistory(ctx, s.files, opts.At); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the stores that were opened for the repository and its virtual chunks.
func (s *Store) Close() error { return s.targets.Close() }

// Snapshot describes the snapshot that is read.
func (s *Store) Snapshot() Snapshot { return s.head.Snapshot }

// Log returns the snapshot that is read and its ancestors, newest first.
// In version 1 of the format, each costs a request.
func (s *Store) Log(ctx context.Context) ([]Snapshot, error) { return s.history.log(ctx, s.head) }

// Refs returns the branches and the tags, sorted by name. Version 1 of the format
// has no list of them, so where its files cannot be listed the error wraps [zarr.ErrCannotList].
func (s *Store) Refs(ctx context.Context) (branches, tags []Ref, err error) {
	branches, tags, err = s.history.refs(ctx)
	for _, list := range [][]Ref{branches, tags} {
		slices.SortFunc(list, func(x, y Ref) int { return strings.Compare(x.Name, y.Name) })
	}
	return branches, tags, err
}

// IsLocal reports whether the repository is local, and so is all that is allowed.
func (s *Store) IsLocal() bool { return zarr.IsLocal(s.files) && s.targets.AreLocal() }

// Get implements [zarr.Store].
func (s *Store) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	return refs.GetKey(ctx, s, key, req)
}

// Stat implements [zarr.Statter]. Only a virtual chunk needs a request beyond that for its manifest.
func (s *Store) Stat(ctx context.Context, key string) (zarr.Info, error) {
	return refs.StatKey(ctx, s, key)
}

// List implements [zarr.Lister] for the members of a group. A listing that would hold chunks gives errors.ErrUnsupported.
func (s *Store) List(ctx context.Context, dir string, recursive bool, visit func(zarr.Entry) error) error {
	isEmpty := func(array string) bool { return len(s.head.nodes[array].covers) == 0 }
	return s.head.tree.List(ctx, dir, recursive, s, isEmpty, visit)
}

// Resolve implements [zarr.Resolver]. For a virtual chunk that is not allowed, the error wraps [zarr.ErrNotAllowed].
func (s *Store) Resolve(ctx context.Context, key string) (zarr.Reference, error) {
	return s.head.tree.Resolve(ctx, key, s.find)
}

func (s *Store) find(ctx context.Context, key string) (_ zarr.Reference, ok bool, err error) {
	if path, name := refs.Split(key); name == "zarr.json" && s.head.nodes[path] != nil {
		return refs.Inline(s.head.nodes[path].metadata), true, nil
	}
	path, rest, inArray := s.head.tree.Array(key)
	index, isChunk := refs.ChunkIndex(make([]int64, 0, 8), rest)
	if !inArray || !isChunk {
		return zarr.Reference{}, false, nil
	}
	array := s.head.nodes[path]
	if rest == "0" && len(array.covers) > 0 && array.covers[0].rank() == 0 {
		index = nil // a scalar, with the keys of Zarr v2
	}
	cover, err := array.coverOf(index)
	if cover == nil {
		return zarr.Reference{}, false, err
	}
	m, err := s.manifests.Get(ctx, cover.manifest, func() (*manifest, int64, error) {
		m, err := readFile(ctx, s.files, manifestKey(cover.manifest), manifestFile, func(data []byte) (*manifest, error) {
			return parseManifest(data, cover.manifest)
		})
		if err != nil {
			return nil, 0, refs.Required(err)
		}
		return m, int64(cap(m.data)), nil
	})
	if err != nil {
		return zarr.Reference{}, false, err
	}
	chunk, ok, err := m.find(array.id, index)
	if err != nil {
		return zarr.Reference{}, false, fmt.Errorf("the Icechunk file %q: %w", manifestKey(cover.manifest), err)
	} else if !ok {
		return zarr.Reference{}, false, nil
	}
	ref, err := s.reference(ctx, chunk)
	return ref, true, err
}

func manifestKey(i id) string { return "manifests/" + i.String() }

func (s *Store) reference(ctx context.Context, chunk chunkRef) (ref zarr.Reference, err error) {
	switch {
	case chunk.inline != nil:
		return refs.Inline(chunk.inline), nil
	case chunk.file != nil:
		key := "chunks/" + idOf(chunk.file).String()
		ref = zarr.Reference{Store: s.chunks, Key: key, Version: key, Immutable: true}
	default:
		if chunk.location, err = s.expand(ctx, chunk.location); err != nil {
			return ref, err
		}
		if ref, err = s.targets.Whole(chunk.location, chunk.checksum); err != nil {
			return ref, err
		}
	}
	return refs.Range(ref, chunk.offset, chunk.length)
}

// expand puts the URL prefix of a container in place of "vcc://NAME/".
func (s *Store) expand(ctx context.Context, location string) (string, error) {
	rest, ok := strings.CutPrefix(location, "vcc://")
	if !ok {
		return location, nil
	}
	prefixes, err := s.containers.Load(ctx, struct{}{}, func() (map[string]string, error) { return s.history.containers(ctx) })
	if err != nil {
		return "", err
	}
	name, path, _ := strings.Cut(rest, "/")
	prefix, ok := prefixes[name]
	if !ok {
		return "", fmt.Errorf("the repository has no container of virtual chunks that is named %q", name)
	}
	return strings.TrimSuffix(prefix, "/") + "/" + path, nil
}

// chunkFiles is the repository's store, behind a pointer that can be compared whatever its type.
type chunkFiles struct{ store zarr.Store }

func (c *chunkFiles) IsLocal() bool { return zarr.IsLocal(c.store) }

func (c *chunkFiles) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	return c.store.Get(ctx, key, req)
}
