package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/reader"
)

// queryFlags are the flags of query and explain.
type queryFlags struct {
	from, orderBy            string
	selects, wheres, havings []string
	ons                      []string
	places                   placeFlags
	limit                    cli.Count
	partition                partition
	result                   cli.ResultFlags
	chunks                   chunkLengths
	overwrite                bool
	dictionary               bool
}

func (a *app) addQueryFlags(cmd *cobra.Command) *queryFlags {
	q := &queryFlags{result: cli.ResultFlags{OwnExtensions: []string{".png", ".zarr"}}}
	f := cmd.Flags()
	f.Var(cli.Single(&q.from), "from", "take the rows from the cells of this `ARRAY`")
	f.StringArrayVarP(&q.selects, "select", "s", nil, "`LIST` of columns, expressions and aggregates (default: the main grid's columns)")
	f.StringArrayVarP(&q.wheres, "where", "w", nil, "keep the rows that pass this `FILTER`; several are joined by AND")
	f.StringArrayVar(&q.havings, "having", nil, "keep the groups that pass this `TEST` of aggregates; several are joined by AND")
	f.StringArrayVar(&a.with, "with", nil, "also read another store, given as `NAME=STORE` or NAME=STORE#GROUP, whose columns are NAME.column")
	f.StringArrayVar(&q.ons, "on", nil, "tie a dimension of a --with store by this `EQUALITY`, such as \"clim.month = month(time)\"")
	q.places.add(cmd)
	f.Var(cli.Single(&q.orderBy), "order-by", "sort by this `LIST` of keys, each of which may end in desc")
	f.VarP(&q.limit, "limit", "n", "stop after `N` rows")
	f.Var(&q.partition, "partition", "give only part `I/N` of the rows, with I from 0")
	cli.ChoiceFlag(cmd, &q.result.Format, "format", "f", "write in this `FORMAT`", cli.FormatTable, cli.FormatCSV, cli.FormatJSONL, cli.FormatArrow, cli.FormatFeather, cli.FormatParquet, cli.FormatPNG, formatZarr)
	f.VarP(cli.Single(&q.result.Output), "output", "o", "write to this `FILE` or Zarr store, whose extension implies the format")
	f.Var(&q.chunks, "chunks", "cut a Zarr result into chunks of these `LENGTHS`, such as time=-1,lat=16; -1 is the whole")
	f.BoolVar(&q.overwrite, "overwrite", false, "let a Zarr result replace the Zarr store at --output")
	cli.StatsFlag(cmd, &q.result.Stats)
	f.BoolVar(&q.result.CSVVerbatim, "csv-verbatim", false, "put no ' before CSV text that a spreadsheet would run as a formula")
	f.BoolVar(&q.dictionary, "dictionary", false, "dictionary-encode dimension columns in Arrow output")
	cli.CompleteFlags(cmd, a.completeColumns, "from", "select", "where", "having", "order-by")
	cli.CompleteFlags(cmd, cobra.NoFileCompletions, "limit", "partition", "chunks")
	return q
}

// query returns what the flags ask of the library.
func (q *queryFlags) query(ctx context.Context) (reader.Query, error) {
	query := reader.Query{From: q.from, Select: q.selects, OrderBy: q.orderBy, Partition: reader.Partition(q.partition)}
	if q.limit.Given {
		// The library takes 0 as no limit. With --limit 0 the plan is not run.
		query.Limit = max(q.limit.Value, 1)
	}
	var err error
	if query.Where, err = parseAll("", q.wheres); err == nil {
		query.Having, err = parseAll("having", q.havings)
	}
	if err == nil {
		query.On, err = parseAll("on", q.ons)
	}
	if err == nil {
		err = q.places.read(ctx, &query, q.result.Output, q.result.Stats)
	}
	return query, err
}

// parseAll returns the filter that is true where all of texts are. clause is as in [filter.Error].
func parseAll(clause string, texts []string) (all filter.Expr, err error) {
	for i, text := range texts {
		one, err := filter.Parse(text)
		if bad, ok := errors.AsType[*filter.Error](err); ok {
			bad.Clause = clause
		}
		if err != nil {
			return all, err
		}
		if i > 0 {
			one = filter.And(all, one)
		}
		all = one
	}
	return all, nil
}

func (q *queryFlags) wantsNoRows() bool { return q.limit.Given && q.limit.Value == 0 }

func (q *queryFlags) options() []reader.Option {
	if q.dictionary {
		return []reader.Option{reader.WithDictionaries()}
	}
	return nil
}

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query STORE",
		Short: "Write the rows that pass a filter, or aggregates of them",
		Long: `Write the rows that pass a filter, or aggregates of them. With no --format,
--output or --limit it shows the first rows as a table.

Filters are written as in SQL:
  lat BETWEEN 35 AND 60    level IN (500, 850)    sst IS NOT NULL    name LIKE 'ab%'
  time >= '2020-01-31 06:00'    month(time) = 7    season(time) = 'DJF'    index(lat) < 10
  during(time, '2020-07')    nearest(lat, 48.85)    lon_between(lon, -10, 10)
and are joined by AND, OR, NOT and brackets.

Wherever a column may stand, so may an expression:
  t2m - 273.15    hypot(u, v)    date_trunc('day', time)    t2m - shift(t2m, time, 1)

--select also takes AS and aggregates: count, sum, mean, min, max, std, var,
median, quantile, arg_min, arg_max, corr and regr_slope. Beside an aggregate,
the other items are the group keys. mean(x, w) weights each row by w.`,
		Example: `  zarrq query era5.zarr --select time,t2m --where "nearest(lat, 48.85) AND nearest(lon, 2.35)"
  zarrq query era5.zarr --where "during(time, '2020-07') AND t2m > 310" --output hot.parquet
  zarrq query era5.zarr --select "year(time) AS year, mean(t2m)" --format csv
  zarrq query era5.zarr --select time,lat,lon,t2m --order-by "t2m desc" --limit 10
  zarrq query era5.zarr --select "lat, lon, mean(t2m)" --output map.png
  zarrq query era5.zarr --select "month(time) AS month, lat, lon, mean(t2m) AS normal" --output normals.zarr
  zarrq query era5.zarr --points farms.csv --method linear --select "point.name, time, hypot(u100, v100) AS wind"
  zarrq query era5.zarr --regions basins.geojson --select "region.name, year(time), mean(tp, cos(radians(lat)))"`,
	}
	flags := a.addQueryFlags(cmd)
	return a.storeCommand(cmd, func(ctx context.Context, location string) error {
		return a.runQuery(ctx, location, flags)
	})
}

func (a *app) runQuery(ctx context.Context, location string, flags *queryFlags) error {
	query, err := flags.query(ctx)
	if err != nil {
		return err
	}
	if flags.savesZarr() {
		return a.saveZarr(ctx, location, query, flags)
	} else if flags.chunks != nil && flags.result.Output != "" {
		return cli.Usagef("--chunks is for a Zarr result, which %q is not; such a name ends in .zarr", flags.result.Output)
	} else if flags.chunks != nil {
		return cli.Usagef("--chunks is for a Zarr result; give --output NAME.zarr")
	}
	out, err := a.console.CreateResult(ctx, &flags.result)
	if err != nil {
		return err
	}
	defer out.Discard()

	write := a.writeRows
	if flags.result.Format == cli.FormatPNG {
		write = a.writePicture
	}
	return a.withStats(ctx, location, flags.result.Stats, func(ds *reader.Dataset) (reader.Stats, error) {
		stats, err := write(ctx, ds, query, flags, out)
		// A reader that has seen enough is no failure, and still gets --stats.
		if err == nil || a.console.IsClosedPipe(err) {
			err = out.Commit()
		}
		return stats, err
	}, flags.options()...)
}

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain STORE",
		Short: "Show how a query would run, without reading data",
		Long: `Show how a query would run: which terms of the filter the axes answer exactly,
which an index narrows and which are left to the rows, and at most how much
remains to read. It reads no data chunk.

It takes the flags of query, and ignores --format, --output, --chunks, --overwrite
and --csv-verbatim.`,
		Example: `  zarrq explain era5.zarr --where "during(time, '2020-07') AND t2m > 310"`,
	}
	flags := a.addQueryFlags(cmd)
	return a.storeCommand(cmd, func(ctx context.Context, location string) error {
		query, err := flags.query(ctx)
		if err != nil {
			return err
		}
		return a.withStats(ctx, location, flags.result.Stats, func(ds *reader.Dataset) (reader.Stats, error) {
			plan, err := ds.Plan(ctx, query)
			if err != nil {
				return reader.Stats{}, err
			}
			a.console.Warn(plan.Warnings())
			text := plan.String()
			if flags.wantsNoRows() {
				text = "With --limit 0 nothing is read. The plan for one row:\n" + text
			}
			return reader.Stats{}, a.console.Print(text)
		}, flags.options()...)
	})
}
