package docs

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"gonum.org/v1/gonum/mat"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// These are the manual's Go snippets. TestSnippets fails if a page and its example drift apart.

func run(snippet func(ctx context.Context) error) {
	if err := snippet(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func onOstia(snippet func(ctx context.Context, ds *reader.Dataset) error) {
	run(func(ctx context.Context) error {
		ds, err := reader.Open(ctx, "testdata/zarr/ostia_monthly.zarr")
		if err != nil {
			return err
		}
		defer ds.Close()
		return snippet(ctx, ds)
	})
}

func Example_readme() {
	run(func(ctx context.Context) error {
		ds, err := reader.Open(ctx, "testdata/zarr/ostia_monthly.zarr")
		if err != nil {
			return err
		}
		defer ds.Close()

		table, err := ds.Collect(ctx, reader.Query{ // or ds.Scan, for a stream of Arrow batches
			Select: []string{"time", "latitude", "longitude", "surface_temperature"},
			Where:  filter.And(filter.During("time", "2010-05"), filter.Gt("surface_temperature", 304.3)),
		})
		if err != nil {
			return err
		}
		fmt.Println(table)
		return nil
	})
	// Output:
	// time                 latitude    longitude  surface_temperature
	// 2010-05-16T12:00:00  -1.1111069  108.33333  304.34656
	// 2010-05-16T12:00:00  4.4444504   99.166664  304.35043
}

func Example_scan() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		where, err := filter.Parse("during(time, '2010-04') AND surface_temperature > 304")
		if err != nil {
			return err
		}
		rows, err := ds.Scan(ctx, reader.Query{Select: []string{"surface_temperature"}, Where: where})
		if err != nil {
			return err
		}
		defer rows.Release()

		var hottest float32
		for rows.Next() {
			kelvin := rows.RecordBatch().Column(0).(*array.Float32) // no nulls: they fail the filter
			hottest = max(hottest, slices.Max(kelvin.Float32Values()))
		}
		if err := rows.Err(); err != nil {
			return err
		}
		stats := rows.Stats()
		fmt.Printf("up to %.2f K in %d rows; %d chunks read, %d skipped\n", hottest, stats.Rows, stats.ChunksRead, stats.ChunksSkipped)
		return nil
	})
	// Output:
	// up to 304.13 K in 25 rows; 12 chunks read, 96 skipped
}

func Example_collect() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		table, err := ds.Collect(ctx, reader.Query{
			Select: []string{"month(time)", "mean(surface_temperature) AS kelvin"},
			Where:  filter.LonBetween("longitude", -170, -120),
		})
		if err != nil {
			return err
		}
		kelvin, err := table.Float64s("kelvin")
		if err != nil {
			return err
		}
		fmt.Printf("%.1f\n", kelvin)
		return nil
	})
	// Output:
	// [299.5 299.5 300.1 300.6 300.7 300.6 300.1 299.7 299.5 299.7 299.9 299.7]
}

func Example_grid() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		box, err := filter.Parse("during(time, '2010-01') AND latitude BETWEEN 1 AND 2 AND longitude BETWEEN 200 AND 202")
		if err != nil {
			return err
		}
		grid, err := ds.Grid(ctx, "surface_temperature", box)
		if err != nil {
			return err
		}
		rows, cols, data, err := grid.Matrix()
		if err != nil {
			return err
		}
		fmt.Println(grid.Shape, grid.Axes[1].Name, grid.Axes[1].Values)
		fmt.Printf("%.2f\n", mat.Formatted(mat.NewDense(rows, cols, data)))
		return nil
	})
	// Output:
	// [1 2 3] latitude [1.1111145 1.6666718]
	// ⎡302.08  301.92  301.81⎤
	// ⎣301.93  301.89  301.82⎦
}

func Example_filterError() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		where, err := filter.Parse("latitude > 0 AND surface_temp > 300")
		if err != nil {
			return err
		}
		_, err = ds.Plan(ctx, reader.Query{Where: where})
		if bad, ok := errors.AsType[*filter.Error](err); ok {
			fmt.Println(bad.Pos, bad.Msg)
		}
		return nil
	})
	// Output:
	// 17 unknown column "surface_temp": did you mean surface_temperature?
}

func Example_index() {
	run(func(ctx context.Context) error {
		folder, err := os.MkdirTemp("", "index")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()

		ds, err := reader.Open(ctx, "testdata/zarr/coads_climatology.zarr", reader.WithIndex(folder))
		if err != nil {
			return err
		}
		defer ds.Close()

		built, err := ds.BuildIndex(ctx, reader.BuildOptions{Columns: []string{"sst"}, Kind: pageindex.Values})
		if err != nil {
			return err
		}
		updated, err := ds.UpdateIndex(ctx, reader.UpdateOptions{Merge: pageindex.MergeNewest(1)})
		if err != nil {
			return err
		}
		info, err := ds.IndexInfo(ctx)
		if err != nil {
			return err
		}
		fmt.Println("read", built.ChunksRead, "chunks, then", updated.ChunksRead, "more;", info.Columns[0].StaleChunks, "are stale")
		return nil
	})
	// Output:
	// read 36 chunks, then 0 more; 0 are stale
}

func Example_region() {
	run(func(ctx context.Context) error {
		store, err := zarr.OpenStore(ctx, "testdata/zarr/coads_climatology.zarr")
		if err != nil {
			return err
		}
		node, err := zarr.Open(ctx, store, "sst")
		if err != nil {
			return err
		}
		cells, err := node.Array.Read(ctx, []int64{6, 60, 145}, []int64{1, 1, 4})
		if err != nil {
			return err
		}
		fmt.Printf("%.1f\n", cells.([]float32))
		return nil
	})
	// Output:
	// [26.1 25.9 25.8 25.5]
}
