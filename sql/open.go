package zarrsql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/sql/internal/duck"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

// An Option changes how a database is opened.
type Option func(*config)

type config struct {
	memory     int64
	workers    int
	noPushdown bool
	reader     []reader.Option
}

// WithMemory sets a budget in bytes. DuckDB gets half, but at least 64 MiB, and spills to os.TempDir
// what a sort, join or aggregate needs beyond that. A running scan gets the other half.
// With zero, DuckDB takes up to 80% of the machine's memory, and a scan 512 MiB.
func WithMemory(bytes int64) Option { return func(c *config) { c.memory = bytes } }

// WithWorkers sets the number of DuckDB's threads, and how many chunks a scan decodes at once. Zero means one for each core.
func WithWorkers(n int) Option { return func(c *config) { c.workers = n } }

// WithoutPushdown keeps SQL's filters from the scans, which then read every chunk. It changes no answer.
func WithoutPushdown() Option { return func(c *config) { c.noPushdown = true } }

// WithOpener is reader.WithOpener for every store. Package zarr/cloud has an opener for s3, gs and azblob.
func WithOpener(open func(ctx context.Context, url string) (zarr.Store, error)) Option {
	return withReader(reader.WithOpener(open))
}

// WithStoreOptions is reader.WithStoreOptions for every store, at whatever host a statement names.
func WithStoreOptions(opts ...zarr.StoreOption) Option {
	return withReader(reader.WithStoreOptions(opts...))
}

// WithZarrOptions is reader.WithZarrOptions for every store.
func WithZarrOptions(opts ...zarr.Option) Option { return withReader(reader.WithZarrOptions(opts...)) }

// withReader is not exported, since hints are right only if they know how values are decoded.
func withReader(opt reader.Option) Option {
	return func(c *config) { c.reader = append(c.reader, opt) }
}

var register = sync.OnceValue(func() error { return duck.Register(readZarr(), zarrInfo()) })

// Open returns a new DuckDB database, in memory, that can read Zarr stores. ATTACH
// adds one that is in a file. The caller closes it. It downloads no extension.
func Open(opts ...Option) (*sql.DB, error) {
	c := new(config)
	for _, opt := range opts {
		opt(c)
	}
	if c.memory < 0 || c.workers < 0 {
		return nil, queryErrorf("WithMemory and WithWorkers take no negative number")
	}
	if err := register(); err != nil {
		return nil, err
	}
	db, err := duckdb.NewConnector("?"+c.settings().Encode(), nil)
	if err != nil {
		return nil, err
	}
	duckdb.RegisterReplacementScan(db, func(table string) (string, []any, error) {
		if !storeName().MatchString(table) {
			return "", nil, nil
		}
		return "read_zarr", []any{table}, nil
	})
	return sql.OpenDB(&connector{db: db, config: c}), nil
}

// storeName matches a path or URL that is x.zarr, x.zarr.zip, x.vcz or x.icechunk, or that leads into x.zarr.
var storeName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^?]*\.(zarr(\.zip|[/\\][^.?]*)?|(icechunk|vcz)[/\\]?)(\?.*)?$`)
})

func (c *config) settings() url.Values {
	settings := url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
		// INSTALL makes this folder before it downloads, and cannot.
		"extension_directory": {filepath.Join(os.DevNull, "zarrq-installs-no-extensions")},
		"disabled_optimizers": {duck.MergingPass},
		// DuckDB makes and removes the folder. Its default is in the current one.
		"temp_directory": {filepath.Join(os.TempDir(), "zarrq-sql-"+rand.Text())},
	}
	if c.memory > 0 {
		settings.Set("memory_limit", fmt.Sprintf("%dB", max(c.memory/2, 64<<20)))
	}
	if c.workers > 0 {
		settings.Set("threads", strconv.Itoa(c.workers))
	}
	return settings
}

func (c *config) readerOptions() []reader.Option {
	// A dataset lasts for one call, so a cache would seldom be hit.
	return append([]reader.Option{
		reader.WithCache(0), reader.WithMemory((c.memory + 1) / 2), reader.WithWorkers(c.workers), reader.WithParquetReferences(parquetrefs.Decode),
	}, c.reader...)
}
