package refs

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/staging"
)

// A Checksum is what a target was like when its reference was written. A zero field is not checked.
type Checksum struct {
	ETag string
	// Modified is in seconds since 1970. The target must not be later.
	Modified int64
}

// verify compares the checksum with a target as it was read. Tag is empty and modified zero if they are unknown.
func (c Checksum) verify(target place, tag string, modified time.Time) error {
	want := bareTag(c.ETag)
	switch tag = bareTag(tag); {
	case want != "" && tag == "":
		return fmt.Errorf("the target %q has no ETag, and its reference asks for %q", target, want)
	case want != "" && tag != want:
		return fmt.Errorf("the target %q has changed since its reference was written: its ETag is %q, not %q", target, tag, want)
	case c.Modified != 0 && modified.IsZero():
		return fmt.Errorf("the target %q has no modification time, and its reference asks for one", target)
	case c.Modified != 0 && modified.Unix() > c.Modified:
		return fmt.Errorf("the target %q has changed since its reference was written: it was modified at %s, after %s",
			target, modified.UTC().Format(time.RFC3339), time.Unix(c.Modified, 0).UTC().Format(time.RFC3339))
	}
	return nil
}

func bareTag(tag string) string { return strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) }

// localFiles is the store whose keys are the absolute paths that are allowed.
type localFiles struct {
	targets *Targets
	expect  Checksum
}

func (localFiles) IsLocal() bool { return true }

func (f localFiles) Get(ctx context.Context, name string, req zarr.Request) (zarr.Object, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return zarr.Object{}, fmt.Errorf("the target %q cannot be read: %v", name, err)
	}
	if _, err := f.targets.allowed.find(place{path: resolved}); err != nil {
		return zarr.Object{}, fmt.Errorf("the target %q leads through a symbolic link, and %w", name, err)
	}
	if folder, ok := location.Replaced(ctx); ok && staging.Within(resolved, folder) {
		return zarr.Object{}, fmt.Errorf("cannot replace %s: %w, the target %q", folder, zarr.ErrProtected, name)
	}
	root := filepath.VolumeName(resolved) + string(filepath.Separator)
	store, err := f.targets.store(ctx, root)
	if err != nil {
		return zarr.Object{}, err
	}
	obj, err := store.Get(ctx, filepath.ToSlash(strings.TrimPrefix(resolved, root)), req)
	if err != nil || f.expect == (Checksum{}) {
		return obj, err
	}
	file, err := os.Stat(resolved) // after the read, so that a change during it shows
	if err != nil {
		return zarr.Object{}, fmt.Errorf("the target %q cannot be read: %v", name, err)
	}
	// Icechunk's tag of a file is inode-microseconds-size. The inode says nothing of the contents.
	inode, _, _ := strings.Cut(bareTag(f.expect.ETag), "-")
	tag := fmt.Sprintf("%s-%x-%x", inode, file.ModTime().UnixMicro(), file.Size())
	return obj, f.expect.verify(place{path: name}, tag, file.ModTime())
}

// remoteObjects is the store of a server or a bucket, which follows only redirects that are allowed.
type remoteObjects struct {
	targets *Targets
	root    place
	expect  Checksum
}

func (o remoteObjects) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	return o.read(ctx, key, func(ctx context.Context, store zarr.Store) (zarr.Object, error) { return store.Get(ctx, key, req) })
}

func (o remoteObjects) Stat(ctx context.Context, key string) (zarr.Info, error) {
	obj, err := o.read(ctx, key, func(ctx context.Context, store zarr.Store) (obj zarr.Object, err error) {
		statter, ok := store.(zarr.Statter)
		if !ok {
			return store.Get(ctx, key, zarr.Request{Length: 1})
		}
		obj.Info, err = statter.Stat(ctx, key)
		return obj, err
	})
	return obj.Info, err
}

func (o remoteObjects) read(ctx context.Context, key string, send func(context.Context, zarr.Store) (zarr.Object, error)) (zarr.Object, error) {
	store, err := o.targets.store(ctx, o.root.withSecrets())
	if err != nil {
		return zarr.Object{}, err
	}
	request := &remote.Target{CheckRedirect: func(to *url.URL) error {
		// It is requested as it is spelled, so dots and slashes that are escaped stay in it.
		next := placeOfURL(to)
		next.path = strings.TrimPrefix(to.Path, "/")
		_, err := o.targets.allowed.find(next)
		return err
	}}
	obj, err := send(remote.WithTarget(ctx, request), store)
	if err != nil || o.expect == (Checksum{}) {
		return obj, err
	}
	// The response itself is checked, as servers may ignore If-Match. A caller's own store has only its Info.
	tag, modified := obj.Version, obj.Changed
	if request.Header != nil {
		tag = request.Header.Get("Etag")
		modified, _ = http.ParseTime(request.Header.Get("Last-Modified")) // zero if there is none
	}
	target := o.root
	target.path = key
	return obj, o.expect.verify(target, tag, modified)
}
