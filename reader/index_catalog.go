package reader

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/zarrq/zarrq/zarr"
)

const indexSuffix = ".idx"

// An indexCatalog keeps a dataset's index open between queries.
type indexCatalog struct {
	mu      sync.Mutex
	store   zarr.Store // opened by us
	catalog *pageindex.Catalog
	checked time.Time // when a remote index was last looked for

	once sync.Once
	// root is the outermost group around the dataset, and prefix the path from there to the store.
	root, prefix string
}

func (c *indexCatalog) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	store := c.store
	c.store, c.catalog = nil, nil
	return closeStore(store)
}

// enclosingStore finds the whole store of a folder that is one of its groups or arrays.
// Its index then lies beside the store rather than in it, and is the same from either path.
func (ds *Dataset) enclosingStore() (root, prefix string) {
	c := &ds.catalog
	c.once.Do(func() {
		c.root = ds.location
		dir, ok := location.LocalPath(ds.location)
		if !ok || ds.location == "" {
			return
		}
		dir, err := filepath.Abs(dir)
		if err != nil || isFile(dir) {
			return
		}
		if c.root, c.prefix = outermost(dir); c.prefix != "" {
			return
		}
		// A link may lead into a store. If it leads to a whole one, the index is beside the link.
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			if root, prefix := outermost(target); prefix != "" {
				c.root, c.prefix = root, prefix
			}
		}
	})
	return c.root, c.prefix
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

// indexLocation returns where the index is, or "" if it has no location.
func (ds *Dataset) indexLocation() string {
	if ds.index != "" || ds.indexStore != nil || ds.location == "" {
		return ds.index
	}
	root, _ := ds.enclosingStore()
	return location.AddSuffix(root, indexSuffix)
}

// indexName returns the name of an array's index: its path in the whole store.
func (ds *Dataset) indexName(col *column) string {
	_, prefix := ds.enclosingStore()
	return path.Join("/", prefix, col.array.Path())
}

// indexedColumn returns the column that an index's name stands for, if it is in the dataset's group.
func (ds *Dataset) indexedColumn(name string) (column string, ok bool) {
	_, prefix := ds.enclosingStore()
	if ds.root.Group == nil {
		return valueColumn, name == path.Join("/", prefix, ds.root.Array.Path())
	}
	return path.Base(name), name != "/" && path.Dir(name) == path.Join("/", prefix, ds.root.Group.Path())
}

// indexFolder returns the folder to write the index to.
func (ds *Dataset) indexFolder() (string, error) {
	dir, ok := location.LocalPath(ds.indexLocation())
	if !ok || ds.indexLocation() == "" {
		return "", queryErrorf("an index is written to a local folder: give one with --index (WithIndex), and copy it beside the store if you like")
	}
	root, _ := ds.enclosingStore()
	if store, ok := location.LocalPath(root); ok && root != "" && isWithin(dir, store) {
		return "", queryErrorf("the index %s would lie inside the store, which is never written to", dir)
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

// openCatalog returns the index as it is now, or as a remote one was a moment ago unless fresh is set.
// It fails with pageindex.ErrNoIndex if there is none.
func (ds *Dataset) openCatalog(ctx context.Context, fresh bool) (*pageindex.Catalog, error) {
	c := &ds.catalog
	store, err := ds.openIndexStore(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	catalog, recent := c.catalog, time.Since(c.checked) < ds.maxAge && !zarr.IsLocal(store)
	c.mu.Unlock()
	switch {
	case recent && !fresh && catalog == nil:
		return nil, pageindex.ErrNoIndex
	case recent && !fresh:
		return catalog, nil
	case catalog != nil:
		catalog, err = catalog.Refresh(ctx)
	default:
		catalog, err = pageindex.Open(ctx, storeFiles{store}, pageindex.WithCache(ds.memory/16))
	}
	if err == nil || errors.Is(err, pageindex.ErrNoIndex) {
		c.mu.Lock()
		c.catalog, c.checked = catalog, time.Now()
		c.mu.Unlock()
	}
	return catalog, err
}

func (ds *Dataset) openIndexStore(ctx context.Context) (zarr.Store, error) {
	if ds.indexStore != nil {
		return ds.indexStore, nil
	}
	c, loc := &ds.catalog, ds.indexLocation()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store != nil {
		return c.store, nil
	}
	if loc == "" {
		return nil, pageindex.ErrNoIndex
	}
	store, err := ds.openStore(ctx, loc)
	if errors.Is(err, zarr.ErrNotFound) {
		return nil, pageindex.ErrNoIndex
	} else if err != nil {
		return nil, err
	}
	c.store = store
	return store, nil
}

// describeIndex names the index's location in a message.
func (ds *Dataset) describeIndex() string {
	if loc := ds.indexLocation(); loc != "" {
		return "the index at " + location.Redact(loc)
	}
	return "the index"
}

// withRemedy adds to the error of a damaged index what to do about it.
func withRemedy(err error) error {
	if errors.Is(err, pageindex.ErrDamaged) {
		return fmt.Errorf("%w; \"zarrq index build\" (BuildIndex) replaces it", err)
	}
	return err
}

// loadIndex passes the index of an array, if it has one, to use. It outlasts an update that replaces the files under it.
func (ds *Dataset) loadIndex(ctx context.Context, catalog *pageindex.Catalog, col *column, use func(*columnIndex) error) (err error) {
	name := ds.indexName(col)
	for attempt := 0; slices.Contains(catalog.Names(), name); attempt++ {
		var index *pageindex.Index
		if index, err = catalog.Index(ctx, name); err == nil {
			err = use(newColumnIndex(col, index))
		}
		if !errors.Is(err, pageindex.ErrReplaced) || attempt == 3 {
			return err
		}
		if catalog, err = ds.openCatalog(ctx, true); err != nil {
			return err
		}
	}
	return nil
}

// storeFiles reads index files from a store.
type storeFiles struct{ store zarr.Store }

// maxIndexFile bounds a file that is read whole.
const maxIndexFile = 2 << 30

func (f storeFiles) ReadRange(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	object, err := f.store.Get(ctx, name, zarr.Request{Offset: offset, Length: length, Limit: max(length, maxIndexFile)})
	meter.Request(ctx, len(object.Data))
	if errors.Is(err, zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden) {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return object.Data, err
}
