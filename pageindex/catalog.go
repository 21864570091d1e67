package pageindex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/guard"
)

// maxRequests is the most reads that one step of a call has under way.
const maxRequests = 16

// A Catalog is the named indexes of one folder, as one manifest had them. It
// is immutable and safe for concurrent use, and needs no releasing.
type Catalog struct {
	files    Files
	cache    *pageCache
	raw      []byte // the stored manifest
	damage   error  // why a Writer could not use that
	manifest manifest
	indexes  []once[Index]
	segments map[segmentKey]*once[segment]
}

type segmentKey struct {
	segmentFiles
	kind Kind
}

// Open reads the manifest of an index folder, and no other file. It fails with
// [ErrNoIndex], [ErrDamaged], [ErrVersion] or an error of files.
func Open(ctx context.Context, files Files, opts ...Option) (*Catalog, error) {
	return emptyCatalog(files, newOptions(opts)).Refresh(ctx)
}

func emptyCatalog(files Files, o options) *Catalog {
	return &Catalog{files: files, cache: newPageCache(o.cache)}
}

// Refresh reads the manifest again, and fails as [Open] does. It returns c if
// nothing has changed, and otherwise a catalog that shares with c the cached
// pages and the segments that remain.
func (c *Catalog) Refresh(ctx context.Context) (*Catalog, error) {
	raw, err := c.readManifest(ctx)
	if err != nil {
		return nil, err
	}
	if len(raw) > 0 && bytes.Equal(raw, c.raw) {
		return c, nil
	}
	m, err := decodeManifest(raw)
	if err != nil {
		return nil, err
	}
	return c.with(m, raw), nil
}

func (c *Catalog) readManifest(ctx context.Context) ([]byte, error) {
	raw, err := c.files.ReadRange(ctx, manifestFile, 0, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: there is no %s", ErrNoIndex, manifestFile)
	}
	return raw, err
}

// with returns the catalog of another manifest.
func (c *Catalog) with(m manifest, raw []byte) *Catalog {
	next := &Catalog{
		files: c.files, cache: c.cache, raw: raw, manifest: m,
		indexes: make([]once[Index], len(m.Indexes)), segments: map[segmentKey]*once[segment]{},
	}
	for _, x := range m.Indexes {
		for _, s := range x.Segments {
			key := segmentKey{s.segmentFiles, x.Kind}
			if next.segments[key] = c.segments[key]; next.segments[key] == nil {
				next.segments[key] = new(once[segment])
			}
		}
	}
	return next
}

// Names returns the names of the indexes, in ascending order, also of those whose kind is unknown.
func (c *Catalog) Names() []string {
	names := make([]string, len(c.manifest.Indexes))
	for i, x := range c.manifest.Indexes {
		names[i] = x.Name
	}
	return names
}

func (c *Catalog) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.manifest.Indexes, name, func(x indexEntry, name string) int {
		return strings.Compare(x.Name, name)
	})
}

// entry returns that of an index of a known kind.
func (c *Catalog) entry(name string) (*indexEntry, error) {
	i, err := c.place(name)
	if err != nil {
		return nil, err
	}
	if c.manifest.Indexes[i].foreign != nil {
		return nil, fmt.Errorf("%w: this program does not know the kind of the index of %q", ErrVersion, name)
	}
	return &c.manifest.Indexes[i], nil
}

// place is find for an index that must exist.
func (c *Catalog) place(name string) (int, error) {
	i, ok := c.find(name)
	if ok {
		return i, nil
	}
	if c.damage != nil {
		return 0, c.damage
	}
	return 0, fmt.Errorf("%w of %q", ErrNoIndex, name)
}

// Kind returns the kind of the index of this name, and reads nothing. It fails
// with [ErrNoIndex], or with [ErrVersion] if only a later release knows the kind.
// A [Writer] keeps such an index as it is, unless told to replace or drop it.
func (c *Catalog) Kind(name string) (Kind, error) {
	entry, err := c.entry(name)
	if err != nil {
		return 0, err
	}
	return entry.Kind, nil
}

// Index returns the index of this name. The first call to succeed loads the
// lookups and part tables of its segments, in parallel, and no page. It fails
// with [ErrNoIndex], [ErrDamaged], [ErrVersion], [ErrReplaced] or an error of the files.
func (c *Catalog) Index(ctx context.Context, name string) (*Index, error) {
	entry, err := c.entry(name)
	if err != nil {
		return nil, err
	}
	i, _ := c.find(name)
	x, err := c.indexes[i].get(ctx, func() (*Index, error) {
		segments := make([]*segment, len(entry.Segments))
		err := inParallel(ctx, len(segments), func(ctx context.Context, i int) (err error) {
			key := segmentKey{entry.Segments[i].segmentFiles, entry.Kind}
			segments[i], err = c.segments[key].get(ctx, func() (*segment, error) { return c.loadSegment(ctx, key) })
			return err
		})
		if err != nil {
			return nil, err
		}
		return newIndex(c, entry, segments)
	})
	if err != nil {
		return nil, fmt.Errorf("index of %q: %w", name, err)
	}
	return x, nil
}

// read returns exactly length bytes, which must be more than none, of a file that the manifest names.
func (c *Catalog) read(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	data, err := c.files.ReadRange(ctx, name, offset, length)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Only a new manifest excuses that. Otherwise the caller would retry for ever.
		raw, err := c.readManifest(ctx)
		if err != nil && !errors.Is(err, ErrNoIndex) {
			return nil, err
		}
		if bytes.Equal(raw, c.raw) {
			return nil, damaged("%s is missing", name)
		}
		return nil, ErrReplaced
	case err != nil:
		return nil, err
	case int64(len(data)) != length:
		return nil, damaged("%s has %d bytes at offset %d, not %d", name, len(data), offset, length)
	}
	return data, nil
}

// inParallel calls work for each i below n, and returns the first error.
func inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	if n == 1 {
		return guard.Do(func() error { return work(ctx, 0) })
	}
	g, inner := guard.WithContext(ctx)
	g.SetLimit(maxRequests)
	for i := 0; i < n && inner.Err() == nil; i++ {
		g.Go(func() error { return work(inner, i) })
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// once holds the result of the first load that succeeds. Unlike with
// sync.Once, a failure is not kept, and a caller can give up waiting.
type once[T any] struct {
	value   atomic.Pointer[T]
	loading atomic.Pointer[chan struct{}]
}

func (o *once[T]) get(ctx context.Context, load func() (*T, error)) (*T, error) {
	for o.value.Load() == nil {
		if done := o.loading.Load(); done != nil {
			select {
			case <-*done:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		} else if err := o.try(load); err != nil {
			return nil, err
		}
	}
	return o.value.Load(), nil
}

// try loads the value, unless another goroutine is ahead.
func (o *once[T]) try(load func() (*T, error)) error {
	done := make(chan struct{})
	if !o.loading.CompareAndSwap(nil, &done) {
		return nil
	}
	defer close(done)
	defer o.loading.Store(nil)
	if o.value.Load() != nil {
		return nil
	}
	value, err := load()
	if err == nil {
		o.value.Store(value)
	}
	return err
}
