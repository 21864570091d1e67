package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

func (a *app) indexCommand() *cobra.Command {
	return groupCommand(&cobra.Command{
		Use:   "index",
		Short: "Build, update, describe, check or drop a store's index",
		Long: `An index lets a filter on an array's values skip chunks. It lives beside the
store, in STORE.idx, or where --index says. Queries use it when they find it,
and it never changes an answer.`,
		Example: `  zarrq index build era5.zarr --columns t2m
  zarrq index info era5.zarr
  zarrq index update era5.zarr`,
	}, a.indexBuildCommand(), a.indexUpdateCommand(), a.indexInfoCommand(), a.indexVerifyCommand(), a.indexDropCommand())
}

func (a *app) indexBuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build STORE --columns LIST",
		Short: "Index some arrays",
		Long: `Index some arrays. It replaces their old index and keeps that of other arrays.

Kind chunks records each chunk's least and greatest value. It is tiny, and suits
fields that vary smoothly. Kind values sorts all values. It finds ids and labels
that are scattered over every chunk. Kind tiles records bounds for runs of cells
within a chunk, and suits chunks that hold a whole map. Kind bitmap records the
cells of each of at most 65,536 values, and suits classes and quality flags.`,
		Example: `  zarrq index build era5.zarr --columns t2m,tp
  zarrq index build rivers.zarr --columns gauge_id --kind values
  zarrq index build landcover.zarr --columns class --kind bitmap
  zarrq index build s3://bucket/era5.zarr --columns t2m --index era5.idx`,
	}
	var columns nameList
	var stats string
	kindName, pageSize := "chunks", cli.Count{Least: 1}
	cmd.Flags().Var(&columns, "columns", "`LIST` of the arrays to index (required)")
	cli.ChoiceFlag(cmd, &kindName, "kind", "", "build this `KIND` of index", "chunks", "values", "tiles", "bitmap")
	cmd.Flags().Var(&pageSize, "page-size", "put `N` cells in a page (default: 4096 for kind values, 65536 for tiles)")
	cli.StatsFlag(cmd, &stats)
	cli.CompleteFlags(cmd, a.completeColumns, "columns")
	cli.CompleteFlags(cmd, cobra.NoFileCompletions, "page-size")
	return a.storeCommand(cmd, func(ctx context.Context, location string) error {
		if len(columns) == 0 {
			return cli.Usagef("--columns must name the arrays to index")
		}
		kind, err := pageindex.ParseKind(kindName)
		if err != nil {
			return cli.Usagef("%w", err)
		}
		if pageSize.Given && kind != pageindex.Values && kind != pageindex.Tiles {
			a.console.Say("warning: --page-size has no effect without --kind values or tiles")
		}
		return a.writeIndex(ctx, location, stats, func(ds *reader.Dataset, g *gauge) (reader.Stats, error) {
			return ds.BuildIndex(ctx, reader.BuildOptions{
				Columns: columns, Kind: kind, PageSize: int(pageSize.Value), Progress: g.set,
			})
		})
	})
}

func (a *app) indexUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update STORE",
		Short: "Index new and changed chunks",
		Long: `Index new and changed chunks, and read no others. By default the result is
merged with all older segments into one.`,
		Example: `  zarrq index update era5.zarr
  zarrq index update era5.zarr --merge 0`,
	}
	var merge cli.Count
	var stats string
	cmd.Flags().Var(&merge, "merge", "merge with only the newest `N` segments; 0 adds a segment")
	cli.StatsFlag(cmd, &stats)
	cli.CompleteFlags(cmd, cobra.NoFileCompletions, "merge")
	return a.storeCommand(cmd, func(ctx context.Context, location string) error {
		return a.writeIndex(ctx, location, stats, func(ds *reader.Dataset, g *gauge) (reader.Stats, error) {
			opts := reader.UpdateOptions{Progress: g.set}
			if merge.Given {
				opts.Merge = pageindex.MergeNewest(int(merge.Value))
			}
			return ds.UpdateIndex(ctx, opts)
		})
	})
}

func (a *app) writeIndex(ctx context.Context, location, stats string, write func(*reader.Dataset, *gauge) (reader.Stats, error)) error {
	return a.withStats(ctx, location, stats, func(ds *reader.Dataset) (reader.Stats, error) {
		var g gauge
		a.console.StartProgress("indexing", g.get)
		done, err := write(ds, &g)
		if err == nil && a.console.ErrTerminal {
			a.console.Say(fmt.Sprintf("The index is up to date (chunks read: %d, in %v).", done.ChunksRead, done.Elapsed.Round(time.Millisecond)))
		}
		return done, err
	})
}

func (a *app) indexInfoCommand() *cobra.Command {
	return a.reportCommand(&cobra.Command{
		Use:     "info STORE",
		Short:   "Show what is indexed, and how many chunks have changed since",
		Example: "  zarrq index info era5.zarr --format json",
	}, func(ctx context.Context, ds *reader.Dataset) (fmt.Stringer, error) { return ds.IndexInfo(ctx) })
}

func (a *app) indexVerifyCommand() *cobra.Command {
	return a.storeCommand(&cobra.Command{
		Use:   "verify STORE",
		Short: "Check every byte of the index",
		Long: `Check every byte of the index, and name each damaged file. It reads no chunk:
"zarrq index info" shows whether the index is up to date.`,
		Example: "  zarrq index verify era5.zarr",
	}, func(ctx context.Context, location string) error {
		return a.withDataset(ctx, location, func(ds *reader.Dataset) error {
			err := ds.VerifyIndex(ctx)
			if err == nil && a.console.ErrTerminal {
				a.console.Say("No damage was found.")
			}
			return err
		})
	})
}

func (a *app) indexDropCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "drop STORE --columns LIST",
		Short:   "Remove the index of some arrays",
		Example: "  zarrq index drop era5.zarr --columns tp",
	}
	var columns nameList
	cmd.Flags().Var(&columns, "columns", "`LIST` of the arrays whose index to remove (required)")
	cli.CompleteFlags(cmd, a.completeColumns, "columns")
	return a.storeCommand(cmd, func(ctx context.Context, location string) error {
		if len(columns) == 0 {
			return cli.Usagef("--columns must name the arrays whose index to remove")
		}
		return a.withDataset(ctx, location, func(ds *reader.Dataset) error { return ds.DropIndex(ctx, columns...) })
	})
}

// A gauge turns progress that is reported into progress that can be polled.
type gauge struct{ done, total atomic.Int64 }

func (g *gauge) set(done, total int64) {
	g.total.Store(total)
	g.done.Store(done)
}

func (g *gauge) get() (done, total int64) { return g.done.Load(), g.total.Load() }
