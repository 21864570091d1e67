package reader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/index"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

// A Dataset is a Zarr group, or one array, seen as a table. It is safe for
// concurrent queries. Metadata and coordinates are read once: open the store
// again to see arrays that were added or resized.
type Dataset struct {
	config   config
	location string       // may hold secrets; empty for a caller's store
	folder   string       // of a caller's store, if it is one that zarr.OpenStore has opened
	release  func() error // closes what Open opened, once
	opened   time.Time
	warnings *diag.Warnings
	others   []namedDataset

	// store is what is read. If it was opened from the references in another, it is also in references.
	store      zarr.Store
	references zarr.Store

	catalog *catalog.Catalog
	around  *catalog.Surroundings
	env     *scan.Env
	indexes *index.Folder
}

// Open opens a folder, a .zip file or a URL that holds a Zarr store, an Icechunk
// repository or Kerchunk references. It reads metadata, and no chunk.
func Open(ctx context.Context, loc string, opts ...Option) (*Dataset, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	store, err := c.openStore(ctx, loc)
	if isReferenceFile(loc, err) {
		store = nil
	} else if err != nil {
		return nil, err
	}
	ds, err := open(ctx, c, store, loc)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", location.Redact(loc), err), closeStore(store))
	}
	ds.release = func() error {
		owned := store
		store = nil
		return closeStore(owned)
	}
	return ds, nil
}

// OpenStore is [Open] for a store of the caller's, who also closes it. It has an index only if an option gives one.
func OpenStore(ctx context.Context, store zarr.Store, opts ...Option) (*Dataset, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if store == nil {
		return nil, diag.Queryf("the store is nil")
	}
	return open(ctx, c, store, "")
}

func (c *config) openStore(ctx context.Context, loc string, defaults ...zarr.StoreOption) (zarr.Store, error) {
	store, err := zarr.OpenStore(ctx, loc, slices.Concat(defaults, c.storeOptions)...)
	if errors.Is(err, zarr.ErrScheme) && c.opener != nil {
		return c.opener(ctx, loc)
	}
	return store, err
}

func closeStore(store zarr.Store) error {
	if c, ok := store.(io.Closer); ok {
		return c.Close()
	}
	return nil
}

func open(ctx context.Context, c config, store zarr.Store, loc string) (_ *Dataset, err error) {
	ds := &Dataset{config: c, location: loc, opened: time.Now(), warnings: new(diag.Warnings)}
	if dir, ok := store.(interface{ Folder() string }); ok {
		ds.folder = dir.Folder()
	}
	ds.env = scan.NewEnv(scan.Options{
		Workers: c.workers, Memory: budget.Limit(c.memory), BatchRows: c.batchRows, Allocator: c.allocator, TempDir: c.tempDir,
	}, scan.NewCache(c.cache, c.cacheSet, c.maxAge))
	ctx = meter.With(ctx, &ds.env.Meter)
	defer func() {
		if err != nil {
			err = errors.Join(err, closeStore(ds.references))
		}
	}()
	root, err := ds.openRoot(ctx, store)
	if err != nil {
		return nil, err
	}
	// Credentials go only to the host that they were given for.
	openOther := func(ctx context.Context, at string) (zarr.Store, error) {
		return c.openStore(ctx, at, zarr.WithOrigin(loc))
	}
	// References hold a whole hierarchy, whatever folder they lie in.
	if loc != "" && ds.references == nil {
		ds.around = &catalog.Surroundings{Location: loc, Open: openOther, Options: c.zarrOptions}
	}
	ds.catalog, err = catalog.Open(ctx, root, catalog.Options{
		Dims: c.dims, Shapes: c.shapes, Raw: c.raw, NoFillMask: c.noFillMask, AxisLimit: c.axisLimit, Local: zarr.IsLocal(ds.store),
		World: c.world, Around: ds.around,
	}, ds.warnings)
	if err != nil {
		return nil, errors.Join(err, ds.around.Close())
	}
	ds.indexes = index.NewFolder(index.Options{
		Store: loc, IsWhole: ds.references != nil, Location: c.index, Files: c.indexStore, Disabled: c.noIndex, Trusted: c.trustIndex, MaxAge: c.maxAge,
		Open: openOther,
	}, ds.catalog, ds.env, ds.warnings)
	return ds, nil
}

// Shapes returns the shape of each array, for [WithShapes]. If the store cannot
// be listed, it has the arrays that queries have named so far.
func (ds *Dataset) Shapes() map[string][]int64 { return ds.catalog.Shapes() }

// Warnings returns what concerns the dataset as a whole, such as arrays that cannot be read.
func (ds *Dataset) Warnings() []Warning { return ds.warnings.All() }

// Stats adds up the reading of everything done since the dataset was opened, that included.
// Rows and ChunksSkipped are left zero.
func (ds *Dataset) Stats() Stats { return statsOf(&ds.env.Meter, time.Since(ds.opened)) }

// Close ends the scans that are running, with [ErrClosed], and closes what
// Open opened. Batches stay valid until they are released. It may be called again.
func (ds *Dataset) Close() error {
	return ds.env.Close(func() error {
		err := errors.Join(ds.indexes.Close(), ds.around.Close(), closeStore(ds.references))
		if ds.release != nil {
			err = errors.Join(err, ds.release())
		}
		return err
	})
}
