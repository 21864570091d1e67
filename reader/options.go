package reader

import (
	"context"
	"maps"
	"runtime"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/zarr"
)

const (
	defaultAxisLimit = 2 << 30
	defaultMaxAge    = time.Minute
)

// An Option changes how a dataset is opened and queried. Of two that set the same thing, the later wins.
type Option func(*config)

type config struct {
	group        string
	dims         []string
	shapes       map[string][]int64
	raw          bool
	noFillMask   bool
	world        bool
	index        string
	indexStore   zarr.Store
	noIndex      bool
	trustIndex   bool
	workers      int
	memory       int64
	cache        int64
	cacheSet     bool
	maxAge       time.Duration
	axisLimit    int64
	tempDir      string
	batchRows    int
	dictionaries bool
	allocator    memory.Allocator
	opener       func(context.Context, string) (zarr.Store, error)
	storeOptions []zarr.StoreOption
	zarrOptions  []zarr.Option
	references   referenceConfig
}

func newConfig(opts []Option) (config, error) {
	c := config{maxAge: defaultMaxAge}
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	for _, err := range []error{
		orDefault("the number of workers", &c.workers, runtime.GOMAXPROCS(0)),
		orDefault("the memory budget", &c.memory, budget.Default),
		orDefault("the axis limit", &c.axisLimit, defaultAxisLimit),
		orDefault("the rows in a batch", &c.batchRows, plan.WindowRows),
		orDefault("the cache size", &c.cache, 0),
	} {
		if err != nil {
			return c, err
		}
	}
	// No machine has more, and sums of these must not overflow.
	c.workers, c.memory, c.batchRows = min(c.workers, 1<<16), min(c.memory, 1<<46), min(c.batchRows, 1<<30)
	if !c.cacheSet {
		c.cache = budget.Limit(c.memory).Share(budget.ChunkCache)
	}
	if c.allocator == nil {
		c.allocator = vec.Scratch
	}
	seen := map[string]bool{"": true}
	for _, dim := range c.dims {
		if seen[dim] {
			return c, diag.Queryf("the dimension names %q hold an empty or repeated name", c.dims)
		}
		seen[dim] = true
	}
	return c, nil
}

func orDefault[T int | int64](what string, value *T, fallback T) error {
	if *value < 0 {
		return diag.Queryf("%s cannot be negative: %d", what, *value)
	}
	if *value == 0 {
		*value = fallback
	}
	return nil
}

// WithGroup opens the group, or the array, at a path within the store.
func WithGroup(path string) Option { return func(c *config) { c.group = path } }

// WithDims names the dimensions of arrays that have no names and this many
// dimensions. A 1-D array that bears one of the names becomes its coordinate.
func WithDims(names ...string) Option {
	return func(c *config) { c.dims = append([]string(nil), names...) }
}

// WithShapes reads the named arrays as if they had the given shapes, which
// come from [Dataset.Shapes]. Processes that share one query then agree on its
// rows, even while the store grows. Other arrays, and any that has shrunk, cannot be read.
func WithShapes(shapes map[string][]int64) Option {
	shapes = maps.Clone(shapes)
	return func(c *config) { c.shapes = shapes }
}

// WithRaw turns CF decoding off: no missing values, unpacking or times. NaN stays a value in the output.
func WithRaw() Option { return func(c *config) { c.raw = true } }

// WithoutFillMask stops the fill_value of a Zarr v2 array from meaning "missing".
func WithoutFillMask() Option { return func(c *config) { c.noFillMask = true } }

// WithWorld gives a dimension that has no coordinate the float64 values of a transform, in place of positions:
// the cell centres of a GeoTransform or of GeoZarr's spatial:transform, or OME-Zarr's scale and translation.
// A query that names a dimension of a rotated transform fails with errors.ErrUnsupported.
func WithWorld() Option { return func(c *config) { c.world = true } }

// WithIndex gives the folder or URL of the index. The default is the store's location with ".idx" added.
func WithIndex(location string) Option {
	return func(c *config) { c.index, c.indexStore = location, nil }
}

// WithIndexStore reads the index from a store, which the caller closes. Such an index cannot be built or updated.
func WithIndexStore(store zarr.Store) Option {
	return func(c *config) { c.index, c.indexStore = "", store }
}

// WithoutIndex makes queries ignore any index.
func WithoutIndex() Option { return func(c *config) { c.noIndex = true } }

// WithTrustedIndex skips the check that a chunk is the one that was indexed.
// It suits copies and archives that never change. If a chunk has changed, answers can be wrong.
func WithTrustedIndex() Option { return func(c *config) { c.trustIndex = true } }

// WithWorkers sets how many chunks a query decodes at once. Zero means GOMAXPROCS. It never changes an answer.
func WithWorkers(n int) Option { return func(c *config) { c.workers = n } }

// WithMemory sets each query's memory budget in bytes. Zero means 512 MiB. A
// scan holds one chunk of each column, however small the budget.
func WithMemory(bytes int64) Option { return func(c *config) { c.memory = bytes } }

// WithTempDir sets the folder for what sorts and aggregates cannot keep within the
// memory budget. The files are gone when the query ends. The default is [os.TempDir].
func WithTempDir(dir string) Option { return func(c *config) { c.tempDir = dir } }

// WithCache sets how many bytes of decoded chunks the dataset keeps between
// queries. Zero turns the cache off. The default is a quarter of the memory budget.
// With a size of your own, even the first query keeps whole chunks, if they fit.
// See also [WithMaxAge].
func WithCache(bytes int64) Option { return func(c *config) { c.cache, c.cacheSet = bytes, true } }

// WithMaxAge sets for how long the cached chunks and the index of a remote store
// are used without asking whether they have changed: by default a minute. With
// zero every query asks, as it always does of a local store.
func WithMaxAge(age time.Duration) Option { return func(c *config) { c.maxAge = age } }

// WithAxisLimit sets the size in bytes of the largest coordinate array that is loaded. Zero means 2 GiB.
func WithAxisLimit(bytes int64) Option { return func(c *config) { c.axisLimit = bytes } }

// WithBatchRows sets the most rows that a batch holds. Zero means 131,072.
func WithBatchRows(n int) Option { return func(c *config) { c.batchRows = n } }

// WithDictionaries makes scans without aggregates or OrderBy return dimensions
// as dictionary arrays. The dictionary is the whole axis, and the keys are
// positions: int32, or int64 on a longer axis. A dimension with no coordinate
// stays plain if its dictionary would take over a quarter of the memory budget.
func WithDictionaries() Option { return func(c *config) { c.dictionaries = true } }

// WithAllocator sets where the buffers of batches come from. The default
// recycles them, so a batch's numbers are overwritten after its last release. Its strings never change.
func WithAllocator(mem memory.Allocator) Option { return func(c *config) { c.allocator = mem } }

// WithOpener opens the URLs whose scheme package zarr does not know, for the
// store and its index. Package zarr/cloud has one for s3, gs and azblob.
func WithOpener(open func(ctx context.Context, url string) (zarr.Store, error)) Option {
	return func(c *config) { c.opener = open }
}

// WithStoreOptions adds options for opening the store and its index, such as HTTP headers.
func WithStoreOptions(opts ...zarr.StoreOption) Option {
	return func(c *config) { c.storeOptions = append(c.storeOptions, opts...) }
}

// WithZarrOptions adds options for reading metadata and chunks, such as extra codecs and limits.
func WithZarrOptions(opts ...zarr.Option) Option {
	return func(c *config) { c.zarrOptions = append(c.zarrOptions, opts...) }
}
