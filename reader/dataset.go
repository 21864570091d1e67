package reader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/zarr"
)

// A Dataset is a Zarr group, or one array, seen as a table. It is safe for
// concurrent queries. Metadata and coordinates are read once: open the store
// again to see arrays that were added or resized.
type Dataset struct {
	config
	location string // may hold secrets; empty for a caller's store
	owned    io.Closer
	local    bool
	root     zarr.Node
	groups   []string

	// listed is every array, or nil if the group cannot be listed, for the reason in unlisted.
	listed   *schema
	unlisted error
	mu       sync.Mutex
	probed   map[string]*column // arrays asked for by name; nil if there is none

	chunks   *chunkCache
	catalog  indexCatalog
	meter    meter.Meter
	opened   time.Time
	warnings warnings

	// closing is done once Close is called, and running waits for the tasks that it cancels.
	closing context.Context
	close   context.CancelFunc
	running sync.RWMutex
}

// Open opens a folder, a .zip file or a URL. It reads metadata, and no chunk.
func Open(ctx context.Context, loc string, opts ...Option) (*Dataset, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	store, err := c.openStore(ctx, loc)
	if err != nil {
		return nil, err
	}
	ds, err := open(ctx, c, store, loc)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", location.Redact(loc), err), closeStore(store))
	}
	ds.owned, _ = store.(io.Closer)
	return ds, nil
}

// OpenStore is [Open] for a store of the caller's, who also closes it. It has an index only if an option gives one.
func OpenStore(ctx context.Context, store zarr.Store, opts ...Option) (*Dataset, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if store == nil {
		return nil, queryErrorf("the store is nil")
	}
	return open(ctx, c, store, "")
}

func (c *config) openStore(ctx context.Context, loc string) (zarr.Store, error) {
	store, err := zarr.OpenStore(ctx, loc, c.storeOptions...)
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

func open(ctx context.Context, c config, store zarr.Store, loc string) (*Dataset, error) {
	ds := &Dataset{config: c, location: loc, local: zarr.IsLocal(store), opened: time.Now(), probed: map[string]*column{}}
	ds.chunks = newChunkCache(c.cache, ds.local)
	ctx = meter.With(ctx, &ds.meter)
	var err error
	if ds.root, err = zarr.Open(ctx, store, c.group, c.zarrOptions...); err != nil {
		return nil, err
	}
	if err := ds.list(ctx); err != nil {
		return nil, err
	}
	ds.closing, ds.close = context.WithCancel(context.Background())
	return ds, nil
}

// valueColumn names the one column of a dataset that is itself an array.
const valueColumn = "value"

func (ds *Dataset) list(ctx context.Context) error {
	if ds.root.Group == nil {
		col := ds.newColumn(valueColumn, ds.root.Array, ds.root.Err)
		ds.listed = newSchema(ds, []*column{col})
		return col.err
	}
	nodes, err := ds.root.Group.Members(ctx)
	if errors.Is(err, zarr.ErrCannotList) {
		ds.unlisted = err
		return nil
	} else if err != nil {
		return err
	}
	var columns []*column
	for _, node := range nodes {
		if node.Group != nil {
			ds.groups = append(ds.groups, node.Name)
			continue
		}
		if _, pinned := ds.shapes[node.Name]; ds.shapes != nil && !pinned && node.Err == nil {
			continue
		}
		col := ds.newColumn(node.Name, node.Array, node.Err)
		if col.err != nil {
			ds.warnings.list = append(ds.warnings.list, leftOut(col.name, col.err))
		}
		columns = append(columns, col)
	}
	ds.listed = newSchema(ds, columns)
	return nil
}

func leftOut(name string, why error) Warning {
	return Warning{Code: WarnLeftOut, Message: fmt.Sprintf("%q is left out: %v", name, why)}
}

func (ds *Dataset) isArray(name string) bool {
	return ds.listed != nil && ds.listed.byName[name] != nil
}

// schemaFor returns all arrays or, if they cannot be listed, those with these names and their coordinates.
func (ds *Dataset) schemaFor(ctx context.Context, names []string) (*schema, error) {
	if ds.listed != nil {
		return ds.listed, nil
	}
	named, err := ds.probe(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, col := range named {
		names = slices.Concat(names, col.dims)
	}
	if named, err = ds.probe(ctx, names); err != nil {
		return nil, err
	}
	return newSchema(ds, named), nil
}

// probe opens arrays by name, all at once, and returns those that exist, sorted.
func (ds *Dataset) probe(ctx context.Context, names []string) ([]*column, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	columns := make([]*column, len(names))
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() (err error) {
			columns[i], err = ds.probeOne(ctx, name)
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(columns, func(c *column) bool { return c == nil }), err
}

func (ds *Dataset) probeOne(ctx context.Context, name string) (*column, error) {
	ds.mu.Lock()
	col, known := ds.probed[name]
	ds.mu.Unlock()
	if known {
		return col, nil
	}
	array, err := ds.root.Group.Array(ctx, name)
	if err == nil {
		col = ds.newColumn(name, array, nil)
	} else if !errors.Is(err, zarr.ErrNotFound) {
		return nil, err
	}
	ds.mu.Lock()
	defer ds.mu.Unlock()
	ds.probed[name] = col
	return col, nil
}

// begin returns a context whose requests count towards a new meter, and the dataset's.
func (ds *Dataset) begin(ctx context.Context) (context.Context, *meter.Meter, error) {
	if ds.closing.Err() != nil {
		return nil, nil, ErrClosed
	}
	m := &meter.Meter{Parent: &ds.meter}
	return meter.With(ctx, m), m, ctx.Err()
}

// Shapes returns the shape of each array, for [WithShapes]. If the store cannot
// be listed, it has the arrays that queries have named so far.
func (ds *Dataset) Shapes() map[string][]int64 {
	ds.mu.Lock()
	columns := slices.Collect(maps.Values(ds.probed))
	ds.mu.Unlock()
	if ds.listed != nil {
		columns = ds.listed.arrays
	}
	shapes := map[string][]int64{}
	for _, col := range columns {
		if col != nil && col.err == nil {
			shapes[col.name] = append([]int64{}, col.shape...)
		}
	}
	return shapes
}

// Warnings returns what concerns the dataset as a whole, such as arrays that cannot be read.
func (ds *Dataset) Warnings() []Warning { return ds.warnings.all() }

// Stats adds up the reading of everything done since the dataset was opened, that included.
// Rows and ChunksSkipped are left zero.
func (ds *Dataset) Stats() Stats { return statsOf(&ds.meter, time.Since(ds.opened)) }

// Close ends the scans that are running, with [ErrClosed], and closes what
// Open opened. Batches stay valid until they are released. It may be called again.
func (ds *Dataset) Close() error {
	ds.close()
	ds.running.Lock()
	defer ds.running.Unlock()
	ds.chunks.clear()
	err := ds.catalog.close()
	if ds.owned != nil {
		err = errors.Join(err, ds.owned.Close())
		ds.owned = nil
	}
	return err
}
