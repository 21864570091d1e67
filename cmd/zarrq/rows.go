package main

import (
	"context"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
)

// writeRows streams a query's result to out.
func (a *app) writeRows(ctx context.Context, ds *reader.Dataset, query reader.Query, flags *queryFlags, out *cli.Output) (reader.Stats, error) {
	opts := cli.StreamOptions{Flags: flags.result, Memory: int64(a.store.memory)}
	if flags.result.Format == cli.FormatTable && flags.result.Output == "" && !flags.limit.Given {
		opts.Preview, opts.ForMore = cli.PreviewRows, "use --limit N, --output FILE or --format csv"
		// A limit spares reading ahead, but must not change which queries are refused.
		if query.OrderBy == "" && query.Partition.Count == 0 {
			query.Limit = cli.PreviewRows + 1
		}
	}
	plan, err := ds.Plan(ctx, query)
	if err != nil {
		return reader.Stats{}, err
	}
	a.console.Warn(ds.Warnings())
	a.console.Warn(plan.Warnings())

	stream, err := cli.NewStream(out, plan.Schema(), opts)
	if err != nil {
		return reader.Stats{}, err
	}
	var stats reader.Stats
	if !flags.wantsNoRows() {
		stats, err = a.scan(ctx, plan, stream)
	}
	stats.Rows = stream.Rows()
	return stats, stream.Finish(err)
}

func (a *app) scan(ctx context.Context, plan *reader.Plan, stream *cli.Stream) (reader.Stats, error) {
	rows, err := plan.Scan(ctx)
	if err != nil {
		return reader.Stats{}, err
	}
	defer rows.Release()
	a.console.StartProgress("reading", rows.Progress)
	err = stream.Copy(rows)
	a.console.StopProgress()
	a.console.Warn(rows.Warnings())
	return rows.Stats(), err
}

// writePicture plots a query's result.
func (a *app) writePicture(ctx context.Context, ds *reader.Dataset, query reader.Query, flags *queryFlags, out *cli.Output) (reader.Stats, error) {
	if flags.wantsNoRows() {
		return reader.Stats{}, cli.Usagef("--limit 0 leaves nothing to plot")
	}
	a.console.StartProgress("reading", func() (done, total int64) { return ds.Stats().ChunksRead, 0 })
	picture, err := view.PlotQuery(ctx, ds, query)
	if err != nil {
		return reader.Stats{}, err
	}
	a.console.Warn(picture.Warnings())
	_, err = out.Write(picture.PNG())
	return picture.Stats(), err
}
