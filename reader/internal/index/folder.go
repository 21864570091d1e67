package index

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

const indexSuffix = ".idx"

// Options say where a dataset's indexes are, and how they are used. Package reader documents them.
type Options struct {
	// Store is the location of the dataset's store, and is empty for a caller's own.
	Store string
	// IsWhole says that the store is not a group of one around it, whatever folder it lies in.
	IsWhole bool
	// Location or Files, if set, replaces the usual place.
	Location          string
	Files             zarr.Store
	Disabled, Trusted bool
	MaxAge            time.Duration
	// Open opens a location.
	Open func(context.Context, string) (zarr.Store, error)
}

// A Folder keeps a dataset's indexes open between queries. It is safe for concurrent use.
type Folder struct {
	options  Options
	columns  *catalog.Catalog
	env      *scan.Env
	warnings *diag.Warnings

	mu       sync.Mutex
	store    zarr.Store // opened by us
	manifest *pageindex.Catalog
	checked  time.Time // when a remote index was last looked for

	once sync.Once
	// root is the outermost group around the dataset, and prefix the path from there to the store.
	root, prefix string
}

// NewFolder returns the indexes of a dataset, and reads nothing yet. Upkeep adds to the dataset's warnings.
func NewFolder(options Options, columns *catalog.Catalog, env *scan.Env, warnings *diag.Warnings) *Folder {
	return &Folder{options: options, columns: columns, env: env, warnings: warnings}
}

// Close closes the store that the folder has opened, if any.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	store := f.store
	f.store, f.manifest = nil, nil
	if closer, ok := store.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// enclosingStore finds the whole store of a folder that is one of its groups or arrays.
// Its index then lies beside the store rather than in it, and is the same from either path.
func (f *Folder) enclosingStore() (root, prefix string) {
	f.once.Do(func() {
		f.root = f.options.Store
		dir, ok := location.LocalPath(f.options.Store)
		if !ok || f.options.Store == "" || f.options.IsWhole {
			return
		}
		dir, err := filepath.Abs(dir)
		if err != nil || isFile(dir) {
			return
		}
		if f.root, f.prefix = outermost(dir); f.prefix != "" {
			return
		}
		// A link may lead into a store. If it leads to a whole one, the index is beside the link.
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			if root, prefix := outermost(target); prefix != "" {
				f.root, f.prefix = root, prefix
			}
		}
	})
	return f.root, f.prefix
}

func outermost(dir string) (root, prefix string) {
	for {
		parent := filepath.Dir(dir)
		if parent == dir || !isFile(filepath.Join(parent, "zarr.json")) && !isFile(filepath.Join(parent, ".zgroup")) {
			return dir, prefix
		}
		dir, prefix = parent, path.Join(filepath.Base(dir), prefix)
	}
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// Store returns the location of the whole store that the dataset lies in, or "" if it has none.
func (f *Folder) Store() string {
	root, _ := f.enclosingStore()
	return root
}

// Location returns where the index is, or "" if it has no location.
func (f *Folder) Location() string {
	if f.options.Location != "" || f.options.Files != nil || f.options.Store == "" {
		return f.options.Location
	}
	root, _ := f.enclosingStore()
	return location.AddSuffix(root, indexSuffix)
}

// indexName returns the name of an array's index: its path in the whole store.
func (f *Folder) indexName(col *catalog.Column) string {
	_, prefix := f.enclosingStore()
	return path.Join("/", prefix, col.Path) + col.Suffix()
}

// indexedColumn returns the column that an index's name stands for, if it is in the dataset's group.
func (f *Folder) indexedColumn(name string) (column string, ok bool) {
	_, prefix := f.enclosingStore()
	if f.columns.Root.Group == nil {
		at := slices.IndexFunc(f.columns.Listed.Arrays, func(col *catalog.Column) bool { return f.indexName(col) == name })
		return f.columns.Listed.Arrays[max(at, 0)].Name, at >= 0
	}
	return path.Base(name), name != "/" && path.Dir(name) == path.Join("/", prefix, f.columns.Root.Group.Path())
}

// writable returns the folder to write the index to.
func (f *Folder) writable() (string, error) {
	dir, ok := location.LocalPath(f.Location())
	if !ok || f.Location() == "" {
		return "", diag.Queryf("an index is written to a local folder: give one with WithIndex, and copy it beside the store if you like")
	}
	root, _ := f.enclosingStore()
	if store, ok := location.LocalPath(root); ok && root != "" && isWithin(dir, store) {
		return "", diag.Queryf("the index %s would lie inside the store, which is never written to", dir)
	}
	return dir, nil
}

// isWithin reports whether name, which need not exist, is dir or below it.
func isWithin(name, dir string) bool {
	outer, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for name, err = filepath.Abs(name); err == nil; name = filepath.Dir(name) {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			name = target // its parents are the ones that count
		}
		if info, err := os.Stat(name); err == nil && os.SameFile(info, outer) {
			return true
		}
		if name == filepath.Dir(name) {
			break
		}
	}
	return false
}

// openManifest returns the index as it is now, or as a remote one was a moment ago unless fresh is set.
// It fails with pageindex.ErrNoIndex if there is none.
func (f *Folder) openManifest(ctx context.Context, fresh bool) (*pageindex.Catalog, error) {
	store, err := f.openIndexStore(ctx)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	manifest, recent := f.manifest, time.Since(f.checked) < f.options.MaxAge && !zarr.IsLocal(store)
	f.mu.Unlock()
	switch {
	case recent && !fresh && manifest == nil:
		return nil, pageindex.ErrNoIndex
	case recent && !fresh:
		return manifest, nil
	case manifest != nil:
		manifest, err = manifest.Refresh(ctx)
	default:
		manifest, err = pageindex.Open(ctx, storeFiles{store}, pageindex.WithCache(f.env.Options.Memory.Share(budget.IndexCache)))
	}
	if err == nil || errors.Is(err, pageindex.ErrNoIndex) {
		f.mu.Lock()
		f.manifest, f.checked = manifest, time.Now()
		f.mu.Unlock()
	}
	return manifest, err
}

func (f *Folder) openIndexStore(ctx context.Context) (zarr.Store, error) {
	if f.options.Files != nil {
		return f.options.Files, nil
	}
	loc := f.Location()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.store != nil {
		return f.store, nil
	}
	if loc == "" {
		return nil, pageindex.ErrNoIndex
	}
	store, err := f.options.Open(ctx, loc)
	if errors.Is(err, zarr.ErrNotFound) {
		return nil, pageindex.ErrNoIndex
	} else if err != nil {
		return nil, err
	}
	f.store = store
	return store, nil
}

// describe names the index's location in a message.
func (f *Folder) describe() string {
	if loc := f.Location(); loc != "" {
		return "the index at " + location.Redact(loc)
	}
	return "the index"
}

// withRemedy adds to the error of a damaged index what to do about it.
func withRemedy(err error) error {
	if errors.Is(err, pageindex.ErrDamaged) {
		return fmt.Errorf("%w; Dataset.BuildIndex replaces it", err)
	}
	return err
}

// loadIndex passes the index of an array, if it has one, to use. It outlasts an update that replaces the files under it.
func (f *Folder) loadIndex(ctx context.Context, manifest *pageindex.Catalog, col *catalog.Column, use func(*columnIndex) error) (err error) {
	name := f.indexName(col)
	for attempt := 0; slices.Contains(manifest.Names(), name); attempt++ {
		var index *pageindex.Index
		if index, err = manifest.Index(ctx, name); err == nil {
			err = use(newColumnIndex(col, index))
		}
		if !errors.Is(err, pageindex.ErrReplaced) || attempt == 3 {
			return err
		}
		if manifest, err = f.openManifest(ctx, true); err != nil {
			return err
		}
	}
	return nil
}

// storeFiles reads index files from a store.
type storeFiles struct{ store zarr.Store }

// maxIndexFile bounds a file that is read whole.
const maxIndexFile = 2 << 30

func (s storeFiles) ReadRange(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	object, err := s.store.Get(ctx, name, zarr.Request{Offset: offset, Length: length, Limit: max(length, maxIndexFile)})
	meter.Request(ctx, len(object.Data))
	if errors.Is(err, zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden) {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return object.Data, err
}
