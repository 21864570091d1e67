package kerchunk

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// ErrNotReferences means that a file or folder is not a set of references.
var ErrNotReferences = errors.New("not a set of Kerchunk references")

// Options say how to open a set. The zero value reads no target outside the folder that holds the set.
type Options struct {
	// Allow lists further folders and URL prefixes under which targets may lie.
	// A prefix ends at a slash, and its query is sent with the requests under it.
	Allow []string
	// Parquet decodes the files of a set that is a folder: give parquetrefs.Decode.
	Parquet ParquetDecoder
	// Store, if not nil, is the folder for [OpenFolder], and the caller closes it.
	// The location then only says where that is, and may be empty.
	Store zarr.Store
	// Opener opens the URLs whose scheme package zarr does not know. Package zarr/cloud has one.
	Opener func(ctx context.Context, url string) (zarr.Store, error)
	// StoreOptions apply to web servers. If the set is on one, its headers go to no other.
	StoreOptions []zarr.StoreOption
	// CacheBytes is about how much of decoded Parquet files is kept. Zero means
	// 128 MiB. The last eight are kept whatever their size.
	CacheBytes int64
}

// A Store is a set of references. It is a [zarr.Store], a [zarr.Statter] and a
// [zarr.Resolver], and lists groups but not chunks. It is safe for concurrent use.
type Store struct {
	targets *refs.Targets
	tree    refs.Tree
	set     referenceSet
	local   bool // whether set takes no round trip
}

// A referenceSet is one of the forms in which references are written.
type referenceSet interface {
	// find returns the reference of a key, or false if it has none.
	find(ctx context.Context, key string) (zarr.Reference, bool, error)
	// isEmpty reports whether an array is known to have no chunk.
	isEmpty(array string) bool
}

// OpenFile reads a JSON file of references from a path or URL. It is compressed if its name ends in .gz, .zst or .zstd.
func OpenFile(ctx context.Context, location string, opts Options) (*Store, error) {
	return open(location, opts, func(s *Store) error {
		folder, name, err := s.targets.OpenFile(ctx)
		if err != nil {
			return err
		}
		s.local = true
		s.set, err = readFile(ctx, folder, name, s.targets, &s.tree)
		return err
	})
}

// OpenFolder opens a folder of Parquet references at a path or URL, and reads only its metadata.
// Without [Options.Parquet], the error wraps errors.ErrUnsupported.
func OpenFolder(ctx context.Context, location string, opts Options) (*Store, error) {
	return open(location, opts, func(s *Store) (err error) {
		if opts.Store == nil {
			if opts.Store, err = s.targets.Open(ctx, location); err != nil {
				return err
			}
		}
		s.local = zarr.IsLocal(opts.Store)
		s.set, err = readFolder(ctx, opts, s.targets, &s.tree)
		return err
	})
}

func open(location string, opts Options, read func(*Store) error) (*Store, error) {
	targets, err := refs.NewTargets(refs.Config{Location: location, Allow: opts.Allow, Opener: opts.Opener, StoreOptions: opts.StoreOptions})
	if err != nil {
		return nil, err
	}
	s := &Store{targets: targets}
	if err := read(s); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the stores that were opened for the set and its targets.
func (s *Store) Close() error { return s.targets.Close() }

// IsLocal reports whether the set is local, and so is all that is allowed.
func (s *Store) IsLocal() bool { return s.local && s.targets.AreLocal() }

// Get implements [zarr.Store].
func (s *Store) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	return refs.GetKey(ctx, s, key, req)
}

// Stat implements [zarr.Statter]. A version changes with the reference, and with its target.
func (s *Store) Stat(ctx context.Context, key string) (zarr.Info, error) {
	return refs.StatKey(ctx, s, key)
}

// List implements [zarr.Lister] for the members of a group. A listing that would hold chunks gives errors.ErrUnsupported.
func (s *Store) List(ctx context.Context, dir string, recursive bool, visit func(zarr.Entry) error) error {
	return s.tree.List(ctx, dir, recursive, s, s.set.isEmpty, visit)
}

// Resolve implements [zarr.Resolver]. For a target that is not allowed, the error wraps [zarr.ErrNotAllowed].
func (s *Store) Resolve(ctx context.Context, key string) (zarr.Reference, error) {
	return s.tree.Resolve(ctx, key, s.set.find)
}

// inline returns the reference that holds text, or the bytes that text stands for.
func inline(text string) (zarr.Reference, error) {
	encoded, ok := strings.CutPrefix(text, "base64:")
	if !ok {
		return refs.Inline([]byte(text)), nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return zarr.Reference{}, fmt.Errorf("its reference is malformed: %w", err)
	}
	return refs.Inline(data), nil
}

// isMetadata reports whether a file of this name describes a group or an array.
func isMetadata(name string) bool {
	return name == ".zarray" || name == ".zgroup" || name == ".zattrs" || name == "zarr.json"
}
