package pageindex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/gofrs/flock"
)

var errClosed = errors.New("the index writer is closed")

// A Writer changes the indexes of a local folder. Changes are staged, and
// readers see all of them, at once, on [Writer.Commit]. A step that fails
// stages nothing. A Writer is safe for concurrent use.
type Writer struct {
	options
	dir       string
	lock      *flock.Flock
	committed atomic.Pointer[Catalog]
	closed    atomic.Bool

	mu     sync.Mutex
	staged *Catalog
	made   map[string]bool // the segment folders that this writer has created
}

// NewWriter creates the folder dir if need be, locks it, and removes what
// writers that were killed have left. It removes only files that have this
// package's names.
//
// It fails with [ErrLocked] if another Writer, in any process, has the folder;
// the lock ends with its process. It fails with [ErrVersion] if the manifest
// is newer. A damaged manifest counts as one without indexes.
//
// ctx bounds only this call.
func NewWriter(ctx context.Context, dir string, opts ...Option) (*Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	w := &Writer{options: newOptions(opts), dir: dir, made: map[string]bool{}}
	w.lock = flock.New(w.path(lockFile), flock.SetPermissions(0o666))
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("%s: %w", dir, ErrLocked)
	}
	w.staged = emptyCatalog(Dir(dir), w.options)
	switch c, err := w.staged.Refresh(ctx); {
	case err == nil:
		w.staged = c
	case errors.Is(err, ErrDamaged):
		w.staged.damage = err
	case !errors.Is(err, ErrNoIndex):
		return nil, errors.Join(err, w.lock.Close())
	}
	w.committed.Store(w.staged)
	w.sweep(true)
	return w, nil
}

func (w *Writer) path(name string) string { return filepath.Join(w.dir, filepath.FromSlash(name)) }

// Catalog returns the indexes as last committed. If the manifest is damaged
// it has no names, and [Catalog.Index] fails with [ErrDamaged].
func (w *Writer) Catalog() *Catalog { return w.committed.Load() }

// Replace stages b as the only segment of the index of this name, which need not exist.
func (w *Writer) Replace(ctx context.Context, name string, b *Builder) error {
	return w.stage(ctx, name, b, func(parts []*newPart) (indexEntry, error) {
		return w.firstSegment(ctx, b, parts)
	})
}

func (w *Writer) firstSegment(ctx context.Context, b *Builder, parts []*newPart) (indexEntry, error) {
	entry := indexEntry{Kind: b.spec.Kind, PageSize: b.spec.PageSize}
	if entry.Kind == Values {
		entry.PageSize = cmp.Or(b.spec.PageSize, defaultPageSize)
	}
	s, err := w.writeSegment(ctx, b, []partList{newPartList(parts, len(parts))}, entry.PageSize)
	entry.Segments = []segmentEntry{s}
	return entry, err
}

// Update stages a change to the index of this name. It drops the old parts
// that b has again, and those for which outdated, if not nil, is true. It adds
// the parts of b, folded into one segment with the old segments that merge
// names. That segment has the Meta of b. outdated must not stage or commit.
//
// If b has no parts it adds no segment, but still drops and merges. If there
// is no such index, Update is [Writer.Replace]. It fails with [ErrType] if b
// and the index differ in type or kind.
func (w *Writer) Update(ctx context.Context, name string, b *Builder, outdated func(Part) bool, merge Merge) error {
	return w.stage(ctx, name, b, func(parts []*newPart) (entry indexEntry, err error) {
		if merge.newest < 0 {
			return entry, errors.New("cannot merge a negative number of segments")
		}
		x, err := w.staged.Index(ctx, name)
		switch {
		case errors.Is(err, ErrNoIndex):
			return w.firstSegment(ctx, b, parts)
		case err != nil:
			return entry, err
		case x.Kind() != b.spec.Kind || !arrow.TypeEqual(x.Type(), b.spec.Type):
			return entry, fmt.Errorf("%w: a segment of kind %s and type %s cannot join those of kind %s and type %s",
				ErrType, b.spec.Kind, b.spec.Type, x.Kind(), x.Type())
		}
		entry = *x.entry
		pageSize := cmp.Or(b.spec.PageSize, entry.PageSize)
		newSpec := pageSize != entry.PageSize || !bytes.Equal(b.spec.Meta, entry.Segments[len(entry.Segments)-1].Meta)
		p := planMerge(dropParts(x, parts, outdated), merge, len(parts) > 0, newSpec)
		if entry.Segments = p.segments[:p.keep]; !p.write {
			return entry, nil
		}
		if b.bitmaps != nil {
			if err := b.bitmaps.admit(x, p.segments); err != nil {
				return entry, err
			}
		}
		lists := []partList{newPartList(parts, len(parts))}
		for i := p.keep; i < len(p.segments); i++ {
			lists = append(lists, liveParts(x.segments[i], p.segments[i].Dropped))
		}
		s, err := w.writeSegment(ctx, b, lists, pageSize)
		entry.Segments, entry.PageSize = append(entry.Segments, s), pageSize
		return entry, err
	})
}

// stage uses up b, and stages the entry that change makes of its parts.
func (w *Writer) stage(ctx context.Context, name string, b *Builder, change func([]*newPart) (indexEntry, error)) error {
	if b == nil || b.w != w {
		return errors.New("the builder is not one of this writer")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	parts, err := b.take()
	if err != nil {
		return err
	}
	defer b.discard()
	if err := w.usable(ctx); err != nil {
		return err
	}
	if !utf8.ValidString(name) {
		return fmt.Errorf("the name %q is not UTF-8", name)
	}
	entry, err := change(parts)
	if err != nil {
		return err
	}
	entry.Name = name
	indexes := slices.Clone(w.staged.manifest.Indexes)
	if i, ok := w.staged.find(name); ok {
		indexes[i] = entry
	} else {
		indexes = slices.Insert(indexes, i, entry)
	}
	w.staged = w.staged.with(manifest{indexes}, w.staged.raw)
	return nil
}

// Drop stages the removal of the index of this name, whatever its kind or state. It fails with [ErrNoIndex] if there is none.
func (w *Writer) Drop(ctx context.Context, name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.usable(ctx); err != nil {
		return err
	}
	i, err := w.staged.place(name)
	if err == nil {
		w.staged = w.staged.with(manifest{slices.Delete(slices.Clone(w.staged.manifest.Indexes), i, i+1)}, w.staged.raw)
	}
	return err
}

func (w *Writer) usable(ctx context.Context) error {
	if w.closed.Load() {
		return errClosed
	}
	return ctx.Err()
}

// Commit makes all that is staged visible and durable, in one atomic step, and
// then removes the files that it has replaced. If it fails, or the process or
// machine dies, the folder holds either all the old indexes or all the new.
func (w *Writer) Commit(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.usable(ctx); err != nil || w.staged == w.Catalog() {
		return err
	}
	raw, err := w.staged.manifest.encode()
	if err != nil {
		return err
	}
	temp := newName(tempPrefix)
	if _, err := w.save(temp, raw); err != nil {
		return err
	}
	// The new segments must be durable before the manifest that names them.
	if err := w.disk.SyncDir(w.dir); err != nil {
		return err
	}
	if err := w.disk.Rename(w.path(temp), w.path(manifestFile)); err != nil {
		return err
	}
	if err := w.disk.SyncDir(w.dir); err != nil {
		return err
	}
	w.staged = w.staged.with(w.staged.manifest, raw)
	w.committed.Store(w.staged)
	w.sweep(false)
	return nil
}

// Close drops what was not committed, and unlocks the folder. It may be called again.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed.Swap(true) {
		return nil
	}
	w.sweep(true)
	return w.lock.Close()
}

// sweep removes the segments that the stored manifest does not name. What it cannot remove is left to the next sweep.
// If idle, it also removes temporary files. If not, a commit has just made the manifest durable.
func (w *Writer) sweep(idle bool) {
	// A commit that failed may still have taken effect, so only the stored manifest counts.
	stored, err := w.Catalog().Refresh(context.Background())
	named := map[string]bool{}
	if err == nil {
		for key := range stored.segments {
			named[key.Folder] = true
		}
	}
	unused := func(folder string) bool {
		if errors.Is(err, ErrDamaged) {
			return w.made[folder] // the others go when it is built over
		}
		return !named[folder] && (err == nil || errors.Is(err, ErrNoIndex))
	}
	var doomed [][]string // each a file, or a folder after its files
	entries, _ := os.ReadDir(w.dir)
	for _, e := range entries {
		switch name := e.Name(); {
		case idle && isOurs(name, tempPrefix) && e.Type().IsRegular():
			doomed = append(doomed, []string{name})
		case isOurs(name, segmentPrefix) && e.IsDir() && unused(name):
			in := name + "/"
			doomed = append(doomed, []string{in + lookupFile, in + partsFile, in + boundsFile, in + pagesFile, name})
		}
	}
	// Until the manifest is durable, a crash could bring back one that needs these files.
	if len(doomed) > 0 && (!idle || w.disk.SyncDir(w.dir) == nil) {
		_ = inParallel(context.Background(), len(doomed), func(_ context.Context, i int) error {
			for _, name := range doomed[i] {
				_ = w.disk.Remove(w.path(name))
			}
			return nil
		})
	}
}
