package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/storekind"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/icechunk"
	"github.com/zarrq/zarrq/zarr/kerchunk"
)

// referenceConfig has the options for Icechunk repositories and Kerchunk references.
type referenceConfig struct {
	at      string
	allow   []string
	parquet kerchunk.ParquetDecoder
}

// WithAt reads an Icechunk repository at a branch, a tag or the id of a snapshot. The
// default is the branch main. An unknown one, or another kind of store, gives [ErrQuery].
func WithAt(ref string) Option { return func(c *config) { c.references.at = ref } }

// WithAllow adds folders and URL prefixes under which the targets of Kerchunk references and
// of Icechunk's virtual chunks may be read, beside the folder that holds the store. A prefix
// ends at a slash. A query that needs any other target fails with [zarr.ErrNotAllowed].
func WithAllow(prefixes ...string) Option {
	prefixes = slices.Clone(prefixes)
	return func(c *config) { c.references.allow = append(c.references.allow, prefixes...) }
}

// WithParquetReferences opens Kerchunk references that are a folder of Parquet files. Give it
// Decode of package zarr/kerchunk/parquetrefs, which only a program that does so links.
func WithParquetReferences(decode kerchunk.ParquetDecoder) Option {
	return func(c *config) { c.references.parquet = decode }
}

// Repository returns the Icechunk repository that the dataset reads, for its
// snapshot, log, branches and tags, or nil. The caller must not close it.
func (ds *Dataset) Repository() *icechunk.Store {
	repository, _ := ds.store.(*icechunk.Store)
	return repository
}

// isReferenceFile reports whether a path that failed to open as a store is a JSON file of references.
func isReferenceFile(loc string, failure error) bool {
	found, ok := errors.AsType[*storekind.Error](failure)
	return ok && found.Kind == storekind.KerchunkFile || errors.Is(failure, zarr.ErrNotZarr) && storekind.IsKerchunkFile(loc)
}

// openRoot opens the dataset's group in files, or in the references that the location holds, and sets ds.store.
// Files is nil if the location is a local file of references.
func (ds *Dataset) openRoot(ctx context.Context, files zarr.Store) (zarr.Node, error) {
	at := ds.config.references.at
	_, isResolved := files.(zarr.Resolver)
	switch {
	case at != "" && (files == nil || isResolved):
		return zarr.Node{}, diag.Queryf("WithAt needs the folder of an Icechunk repository, and this is not one")
	case at != "":
		return ds.openReferences(ctx, files, &storekind.Error{Kind: storekind.Icechunk})
	case files != nil && !storekind.IsKerchunkFile(ds.location):
		return ds.openAnyKind(ctx, files)
	}
	root, err := ds.openReferences(ctx, files, &storekind.Error{Kind: storekind.KerchunkFile})
	isOther := errors.Is(err, zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden) || errors.Is(err, kerchunk.ErrNotReferences)
	if isOther && files != nil && ds.references == nil {
		if root, err := ds.openAnyKind(ctx, files); err == nil { // a remote folder that has the name of a file
			return root, nil
		}
	}
	return root, err
}

// openAnyKind takes files for a plain store. If it is not, the same requests tell what it is, so a plain one pays no round trip.
func (ds *Dataset) openAnyKind(ctx context.Context, files zarr.Store) (zarr.Node, error) {
	root, err := ds.openGroup(ctx, files)
	if found, ok := errors.AsType[*storekind.Error](err); ok && (found.Kind != storekind.KerchunkFile || ds.location != "") {
		return ds.openReferences(ctx, files, found)
	}
	return root, err
}

func (ds *Dataset) openGroup(ctx context.Context, store zarr.Store) (zarr.Node, error) {
	ds.store = store
	return zarr.Open(ctx, store, ds.config.group, ds.config.zarrOptions...)
}

func (ds *Dataset) openReferences(ctx context.Context, files zarr.Store, found *storekind.Error) (zarr.Node, error) {
	store, err := ds.newReferenceStore(storekind.WithRead(ctx, found.Read), files, found.Kind)
	switch {
	case errors.Is(err, icechunk.ErrUnknownRef), errors.Is(err, zarr.ErrInvalidPrefix):
		return zarr.Node{}, diag.Query(err)
	case errors.Is(err, icechunk.ErrNotRepository) && ds.config.references.at != "":
		return zarr.Node{}, diag.Query(fmt.Errorf("WithAt names a version, but this is %w", err))
	case err != nil:
		return zarr.Node{}, err
	}
	ds.references = store
	return ds.openGroup(ctx, store)
}

func (ds *Dataset) newReferenceStore(ctx context.Context, files zarr.Store, kind storekind.Kind) (zarr.Store, error) {
	c := &ds.config
	cache := c.memory / 4
	if kind == storekind.Icechunk {
		return icechunk.Open(ctx, ds.location, icechunk.Options{
			At: c.references.at, Allow: c.references.allow, Store: files, Opener: c.opener, StoreOptions: c.storeOptions, CacheBytes: cache,
		})
	}
	opts := kerchunk.Options{
		Allow: c.references.allow, Parquet: c.references.parquet, Store: files, Opener: c.opener, StoreOptions: c.storeOptions, CacheBytes: cache,
	}
	if kind == storekind.KerchunkFolder {
		return kerchunk.OpenFolder(ctx, ds.location, opts)
	}
	return kerchunk.OpenFile(ctx, ds.location, opts)
}

// RepositoryInfo describes the Icechunk repository that a dataset reads.
type RepositoryInfo struct {
	// Snapshot is the one that is read.
	Snapshot icechunk.Snapshot `json:"snapshot"`
	// Branches and Tags are sorted by name. Both are nil for version 1 of the format on a store that cannot be listed.
	Branches []icechunk.Ref `json:"branches"`
	Tags     []icechunk.Ref `json:"tags"`
}

// repositoryInfo returns nil unless the dataset reads a repository.
func (ds *Dataset) repositoryInfo(ctx context.Context) (*RepositoryInfo, error) {
	repository := ds.Repository()
	if repository == nil {
		return nil, nil
	}
	info := &RepositoryInfo{Snapshot: repository.Snapshot()}
	branches, tags, err := repository.Refs(ctx)
	if errors.Is(err, zarr.ErrCannotList) {
		return info, nil
	}
	info.Branches, info.Tags = append([]icechunk.Ref{}, branches...), append([]icechunk.Ref{}, tags...)
	return info, err
}

// write adds a section to the text of an [Info]. Info may be nil.
func (info *RepositoryInfo) write(b *strings.Builder) {
	if info == nil {
		return
	}
	s := info.Snapshot
	rows := [][]string{{"snapshot", s.ID, s.Time.Format(time.RFC3339) + "  " + display.Shorten(s.Message, 60)}}
	for i, refs := range [][]icechunk.Ref{info.Branches, info.Tags} {
		for _, ref := range refs {
			rows = append(rows, []string{[]string{"branch", "tag"}[i], ref.Snapshot, ref.Name})
		}
	}
	if info.Branches == nil {
		rows = append(rows, []string{"branches", "", "and tags cannot be listed here"})
	}
	b.WriteString("Icechunk\n")
	display.WriteRows(b, "  ", rows)
}
