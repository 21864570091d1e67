package beamio

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

// Options says how to open a store and share out its chunks. It is a plain
// struct because it travels to the workers. Zero fields are the defaults.
type Options struct {
	// Group is as in [reader.WithGroup].
	Group string
	// Dims is as in [reader.WithDims].
	Dims []string
	// Raw is [reader.WithRaw].
	Raw bool
	// NoFillMask is [reader.WithoutFillMask].
	NoFillMask bool
	// World is [reader.WithWorld].
	World bool

	// At is as in [reader.WithAt]. Every worker reads the snapshot that it names when the pipeline is built.
	At string
	// Allow is as in [reader.WithAllow].
	Allow []string

	// Index is as in [reader.WithIndex].
	Index string
	// NoIndex is [reader.WithoutIndex].
	NoIndex bool
	// TrustIndex is [reader.WithTrustedIndex].
	TrustIndex bool

	// NoConsolidated is [zarr.WithoutConsolidated].
	NoConsolidated bool
	// RequireChunks is [zarr.WithRequiredChunks].
	RequireChunks bool
	// ForbiddenIsAbsent is [zarr.WithForbiddenAsAbsent].
	ForbiddenIsAbsent bool
	// Limits is as in [zarr.WithLimits].
	Limits zarr.Limits
	// AxisLimit is as in [reader.WithAxisLimit].
	AxisLimit int64

	// Anonymous is [cloud.WithAnonymous].
	Anonymous bool
	// Headers go to a web server, as in [zarr.WithHeader].
	Headers map[string]string
	// Timeout is as in [zarr.WithTimeout], for web servers and buckets.
	Timeout time.Duration
	// Retries is as in [zarr.WithRetries], for web servers and buckets. A negative number means none.
	Retries int

	// Workers is as in [reader.WithWorkers]. Like Memory and Requests it holds
	// for each bundle, and a runner may give a machine one bundle for each core.
	Workers int
	// Memory is as in [reader.WithMemory].
	Memory int64
	// Requests is as in [zarr.WithRequests].
	Requests int
	// BatchRows is as in [reader.WithBatchRows].
	BatchRows int

	// With has other stores, by the names that the query gives them.
	With map[string]Store

	// Splits is how many ranges of chunks the runner starts with, if there are that
	// many chunks. Zero means one for every 256 chunks, and at most 10,000.
	Splits int
}

// open opens a dataset as it is now or, if shapes is not nil, as it was with those shapes.
func (o *Options) open(ctx context.Context, loc string, shapes map[string][]int64) (*reader.Dataset, error) {
	var web []zarr.StoreOption
	for name, value := range o.Headers {
		web = append(web, zarr.WithHeader(name, value))
	}
	bucket := when(nil, o.Anonymous, cloud.WithAnonymous())
	if o.Timeout != 0 {
		web, bucket = append(web, zarr.WithTimeout(o.Timeout)), append(bucket, cloud.WithTimeout(o.Timeout))
	}
	if n := max(o.Retries, 0); o.Retries != 0 {
		web, bucket = append(web, zarr.WithRetries(n)), append(bucket, cloud.WithRetries(n))
	}

	nodes := []zarr.Option{zarr.WithLimits(o.Limits), zarr.WithRequests(o.Requests)}
	nodes = when(nodes, o.NoConsolidated, zarr.WithoutConsolidated())
	nodes = when(nodes, o.RequireChunks, zarr.WithRequiredChunks())
	nodes = when(nodes, o.ForbiddenIsAbsent, zarr.WithForbiddenAsAbsent())

	opts := []reader.Option{
		reader.WithOpener(cloud.Opener(bucket...)), reader.WithStoreOptions(web...), reader.WithZarrOptions(nodes...),
		reader.WithGroup(o.Group), reader.WithDims(o.Dims...), reader.WithShapes(shapes), reader.WithIndex(o.Index),
		reader.WithAxisLimit(o.AxisLimit), reader.WithWorkers(o.Workers), reader.WithMemory(o.Memory), reader.WithBatchRows(o.BatchRows),
		reader.WithAt(o.At), reader.WithAllow(o.Allow...), reader.WithParquetReferences(parquetrefs.Decode),
		// A worker reads each chunk once.
		reader.WithCache(0),
		// Beam does not tell when it is done with an element, so batches are left to the garbage collector.
		reader.WithAllocator(memory.NewGoAllocator()),
	}
	opts = when(opts, o.Raw, reader.WithRaw())
	opts = when(opts, o.NoFillMask, reader.WithoutFillMask())
	opts = when(opts, o.World, reader.WithWorld())
	opts = when(opts, o.NoIndex, reader.WithoutIndex())
	opts = when(opts, o.TrustIndex, reader.WithTrustedIndex())
	return reader.Open(ctx, loc, opts...)
}

func when[T any](opts []T, wanted bool, opt T) []T {
	if wanted {
		return append(opts, opt)
	}
	return opts
}
