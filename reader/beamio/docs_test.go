package beamio_test

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/beamio"
)

// This is the snippet of docs/scaling.md. It names a bucket, so it is compiled and never called.
func _(ctx context.Context) any {
	p, s := beam.NewPipelineWithRoot()
	opts := beamio.Options{Anonymous: true}

	hot, err := beamio.Read(ctx, s, "gs://bucket/era5.zarr", opts, reader.Query{
		Select: []string{"time, lat, lon, t2m"},
		Where:  filter.Gt("t2m", 310),
	})
	if err != nil {
		return err
	}

	months, err := beamio.Aggregate(ctx, s, "gs://bucket/era5.zarr", opts, reader.Query{
		Select: []string{"month(time), mean(t2m), std(t2m)"},
	})
	if err != nil {
		return err
	}
	return []any{p, hot, months}
}
