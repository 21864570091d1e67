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
	probed   map[probeKey]*column // arrays asked for by name; nil if there is none
	denied   sync.Map             // the names of those that a store has answered with 403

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
	ds := &Dataset{config: c, location: loc, local: zarr.IsLocal(store), opened: time.Now(), probed: map[probeKey]*column{}}
	ds.chunks = newChunkCache(c.cache, ds.local, c.maxAge)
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

// begin starts some work. Its context counts requests towards a new meter, and the
// dataset's, and is done once the dataset is closed or end is called.
func (ds *Dataset) begin(ctx context.Context) (_ context.Context, m *meter.Meter, end func(), err error) {
	if ds.closing.Err() != nil {
		return nil, nil, nil, ErrClosed
	}
	if ctx.Err() != nil {
		return nil, nil, nil, ctx.Err()
	}
	m = &meter.Meter{Parent: &ds.meter}
	ctx, cancel := context.WithCancel(meter.With(ctx, m))
	detach := context.AfterFunc(ds.closing, cancel)
	return ctx, m, func() { detach(); cancel() }, nil
}

// closedOr returns [ErrClosed] for an error that Close has caused.
func (ds *Dataset) closedOr(err error) error {
	if err != nil && ds.closing.Err() != nil {
		return ErrClosed
	}
	return err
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
