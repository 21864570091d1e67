package main

import (
	"context"

	"github.com/zarrq/zarrq/reader"
)

// withStats is withDataset that also reports on the work to path, unless that
// is empty. It takes rows and skipped chunks from work, and the other counts
// from the dataset, which include opening it.
func (a *app) withStats(ctx context.Context, location, path string, work func(*reader.Dataset) (reader.Stats, error), extra ...reader.Option) error {
	return a.console.ReportStats(ctx, path, func() (stats reader.Stats, err error) {
		err = a.withDataset(ctx, location, func(ds *reader.Dataset) error {
			result, err := work(ds)
			stats = ds.Stats()
			stats.Rows, stats.ChunksSkipped = result.Rows, result.ChunksSkipped
			return err
		}, extra...)
		return stats, err
	})
}
