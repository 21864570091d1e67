package zarr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
	"github.com/zarrq/zarrq/zarr/internal/staging"
)

// CreateOptions says what [Create] may replace, and how it reaches a bucket.
type CreateOptions struct {
	// Overwrite lets the new store replace a folder that holds a Zarr store and nothing else.
	Overwrite bool
	// Protected lists paths and URLs that must stay as they are, such as the stores being read.
	Protected []string
	// Opener opens a URL other than file://. Package zarr/cloud has one for s3, gs and azblob.
	Opener func(ctx context.Context, url string) (Store, error)
}

// The reasons for which [Create] refuses a location.
var (
	// ErrExists means that something is there, and CreateOptions.Overwrite is not set.
	ErrExists = errors.New("it already exists")
	// ErrOtherFiles means that CreateOptions.Overwrite would replace something that is not part of a Zarr store.
	ErrOtherFiles = errors.New("only a Zarr store can be replaced")
	// ErrProtected means that the location is one of CreateOptions.Protected, holds one or lies in one, also by way of symbolic links.
	ErrProtected = errors.New("it overlaps a protected location")
	// ErrCannotReplace means that CreateOptions.Overwrite is set for a URL, where no store can be replaced in one step.
	ErrCannotReplace = errors.New("a store can be replaced only in a local folder")
	// ErrReadOnly means that the location is not a folder or a [WritableStore].
	ErrReadOnly = errors.New("this kind of store cannot be written to")
)

// Create starts a new store at a path or a URL. The caller must end it with
// [Writer.Commit] or [Writer.Abort].
//
// A folder, whose parent must exist, is built in a hidden folder beside it,
// synced and renamed. It replaces an old store in one step where the system can
// exchange folders, and else in two. What a killed process leaves is deleted by
// the next Create of that path, which also puts back an old store caught between
// those two steps. A symbolic link is followed. For a URL, see [NewWriter].
func Create(ctx context.Context, loc string, opts CreateOptions) (*Writer, error) {
	var dest destination
	var err error
	if path, ok := location.LocalPath(loc); ok {
		dest, err = createFolder(ctx, path, opts)
	} else {
		dest, err = createAtURL(ctx, loc, opts)
	}
	if err != nil {
		return nil, writeError(location.Redact(loc), err)
	}
	return newWriter(location.Redact(loc), dest), nil
}

func createAtURL(ctx context.Context, url string, opts CreateOptions) (destination, error) {
	prefix := func(url string) string {
		if u, err := location.Parse(url); err == nil {
			url = u.Scheme + "://" + u.Host + u.Path
		}
		return strings.TrimRight(url, "/") + "/"
	}
	for _, other := range opts.Protected {
		if a, b := prefix(url), prefix(other); location.IsURL(other) && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
			return nil, fmt.Errorf("%w, %s", ErrProtected, location.Redact(other))
		}
	}
	switch scheme := location.Scheme(url); {
	case scheme == "http" || scheme == "https" || strings.HasSuffix(strings.ToLower(prefix(url)), ".zip/"):
		return nil, ErrReadOnly
	case opts.Overwrite:
		return nil, fmt.Errorf("%w: choose a new prefix, without CreateOptions.Overwrite", ErrCannotReplace)
	case opts.Opener == nil:
		return nil, fmt.Errorf("%w without CreateOptions.Opener", ErrScheme)
	}
	store, err := opts.Opener(remote.ForWriting(ctx), url)
	if err != nil {
		return nil, err
	}
	return newStoreDestination(ctx, store)
}

// A folderDestination is a folder that is staged beside its target.
type folderDestination struct {
	stage     *staging.Stage
	store     *dirStore
	target    string
	overwrite bool
}

func createFolder(ctx context.Context, path string, opts CreateOptions) (destination, error) {
	if path == "" {
		return nil, errors.New("the path is empty")
	}
	target, err := staging.Resolve(path)
	if err != nil {
		return nil, err
	}
	if err := staging.Recover(target); err != nil {
		return nil, err
	}
	for _, other := range opts.Protected {
		if path, ok := location.LocalPath(other); ok && path != "" {
			if overlaps, err := staging.Overlaps(ctx, target, path); err != nil {
				return nil, err
			} else if overlaps {
				return nil, fmt.Errorf("%w, %s", ErrProtected, path)
			}
		}
	}
	d := &folderDestination{target: target, overwrite: opts.Overwrite}
	if err := d.checkTarget(ctx); err != nil {
		return nil, err
	}
	if d.stage, err = staging.New(target); err != nil {
		return nil, err
	}
	d.store = newDirStore(d.stage.Dir(), nil)
	return d, nil
}

// checkTarget returns nil if the target is free, or may be replaced.
func (d *folderDestination) checkTarget(ctx context.Context) error {
	info, err := os.Lstat(d.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !d.overwrite:
		return fmt.Errorf("%w; CreateOptions.Overwrite replaces a Zarr store", ErrExists)
	case !info.IsDir():
		return fmt.Errorf("%w, and this is not a folder", ErrOtherFiles)
	case info.Mode().Perm()&0o222 == 0:
		return fmt.Errorf("the folder is write-protected: %w", fs.ErrPermission)
	}
	return checkOnlyZarr(ctx, d.target)
}

func (d *folderDestination) put(ctx context.Context, key string, value []byte) error {
	err := d.store.Put(ctx, key, value)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the file system takes %q for another name, such as one in other letter case: %w", filepath.FromSlash(key), ErrInvalidName)
	}
	return err
}

func (d *folderDestination) commit(ctx context.Context) error {
	if err := d.stage.Publish(ctx, func() error { return d.checkTarget(ctx) }); err != nil {
		return err
	}
	_ = d.stage.Close() // the store is in place, and the next run deletes what is left
	return nil
}

func (d *folderDestination) abort() error { return d.stage.Close() }
