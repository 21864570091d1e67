package reader_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Stream the rows that pass a filter, as Arrow batches.
func Example() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/ostia_monthly.zarr")
	check(err)
	defer ds.Close()

	where, err := filter.Parse("during(time, '2010-04') AND lon_between(longitude, 50, 100) AND surface_temperature > 304")
	check(err)
	rows, err := ds.Scan(ctx, reader.Query{Select: []string{"latitude", "longitude", "surface_temperature"}, Where: where})
	check(err)
	defer rows.Release()
	for rows.Next() {
		_ = rows.RecordBatch() // valid until the next Next
	}
	check(rows.Err())
	stats := rows.Stats()
	fmt.Printf("%d rows from %d chunks; %d skipped\n", stats.Rows, stats.ChunksRead, stats.ChunksSkipped)
	// Output:
	// 25 rows from 3 chunks; 105 skipped
}

// A monthly climatology of the Niño 3.4 region.
func ExampleDataset_Collect_climatology() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/ostia_monthly.zarr")
	check(err)
	defer ds.Close()

	table, err := ds.Collect(ctx, reader.Query{
		Select: []string{"month(time) AS month", "mean(surface_temperature) AS kelvin"},
		Where:  filter.LonBetween("longitude", -170, -120),
	})
	check(err)
	kelvin, err := table.Float64s("kelvin")
	check(err)
	fmt.Printf("%.1f\n", kelvin)
	// Output:
	// [299.5 299.5 300.1 300.6 300.7 300.6 300.1 299.7 299.5 299.7 299.9 299.7]
}

// A regional time series.
func ExampleDataset_Collect_series() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/ostia_monthly.zarr")
	check(err)
	defer ds.Close()

	table, err := ds.Collect(ctx, reader.Query{
		Select: []string{"time", "mean(surface_temperature) AS kelvin"},
		Where:  filter.And(filter.LonBetween("longitude", -170, -120), filter.Between("time", "2009-11-01", "2010-03-01")),
	})
	check(err)
	times, err := table.Times("time")
	check(err)
	kelvin, err := table.Float64s("kelvin")
	check(err)
	for i, t := range times {
		fmt.Printf("%s %.2f\n", t.Format("2006-01"), kelvin[i])
	}
	// Output:
	// 2009-11 301.24
	// 2009-12 301.31
	// 2010-01 301.15
	// 2010-02 301.00
}

// The hottest cells. With an index, only chunks that can enter the top are read.
func ExampleDataset_BuildIndex() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "index")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	ds, err := reader.Open(ctx, "../testdata/zarr/ostia_monthly.zarr", reader.WithIndex(dir))
	check(err)
	defer ds.Close()

	_, err = ds.BuildIndex(ctx, reader.BuildOptions{Columns: []string{"surface_temperature"}})
	check(err)
	table, err := ds.Collect(ctx, reader.Query{
		Select:  []string{"time", "latitude", "longitude", "surface_temperature"},
		OrderBy: "surface_temperature desc",
		Limit:   3,
	})
	check(err)
	fmt.Println(table)
	fmt.Println("skipped most chunks:", table.Stats.ChunksSkipped > 100)
	// Output:
	// time                 latitude    longitude  surface_temperature
	// 2010-05-16T12:00:00  4.4444504   99.166664  304.35043
	// 2010-05-16T12:00:00  -1.1111069  108.33333  304.34656
	// 2010-05-16T12:00:00  -0.5555496  105.83333  304.29916
	// skipped most chunks: true
}

// A block of numbers for gonum, with no copy.
func ExampleDataset_Grid() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/coads_climatology.zarr")
	check(err)
	defer ds.Close()

	box, err := filter.Parse("month = 7 AND lat BETWEEN 30 AND 36 AND lon_between(lon, -50, -42)")
	check(err)
	grid, err := ds.Grid(ctx, "sst", box)
	check(err)
	rows, cols, data, err := grid.Matrix()
	check(err)
	fmt.Println(grid)
	fmt.Printf("%.1f\n", mat.Formatted(mat.NewDense(rows, cols, data)))
	// Output:
	// sst: 12 cells, 0 of them missing
	//   month  1  7
	//   lat    3  31 .. 35
	//   lon    4  311 .. 317
	// ⎡26.1  25.9  25.8  25.5⎤
	// ⎢25.8  25.6  25.4  25.3⎥
	// ⎣25.0  25.0  24.9  24.7⎦
}

// What a query would read.
func ExampleDataset_Plan() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/coads_climatology.zarr")
	check(err)
	defer ds.Close()

	plan, err := ds.Plan(ctx, reader.Query{Select: []string{"lat", "lon"}, Where: filter.And(filter.Eq("month", 7), filter.Gt("sst", 30))})
	check(err)
	fmt.Println(plan)
	// Output:
	// Rows    the cells of sst(month: 12, lat: 90, lon: 180), in chunks of 3 x 30 x 60
	// Select  lat, lon
	// Filter
	//   month = 7  exact (axis): 1 of 12 positions
	//   sst > 30   left to the rows
	// Reads at most
	//   sst  9 of 36 chunks  190 KiB decoded  0 fingerprint checks
}

// What the groups of an unknown store hold.
func ExampleDataset_Tree() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/cookbook/anndata.zarr")
	check(err)
	defer ds.Close()

	tree, err := ds.Tree(ctx)
	check(err)
	for _, group := range tree.Groups {
		for _, array := range group.Arrays {
			fmt.Println(group.Path, array.Name, array.Type, array.Shape)
		}
	}
	// Output:
	// obs _index utf8 [500]
	// obs cell_type utf8 [500]
	// obs n_genes int32 [500]
}

func ExampleDataset_ArrayInfo() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/cookbook/a1b.zarr")
	check(err)
	defer ds.Close()

	info, err := ds.ArrayInfo(ctx, "air_temperature")
	check(err)
	fmt.Println(info.Dims, info.Shape, info.Attrs["units"])
	// Output:
	// [time latitude longitude] [30 37 49] K
}

// Check an index's files, as after a copy, and then remove it.
func ExampleDataset_VerifyIndex() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "index")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	ds, err := reader.Open(ctx, "../testdata/zarr/coads_climatology.zarr", reader.WithIndex(dir))
	check(err)
	defer ds.Close()
	_, err = ds.BuildIndex(ctx, reader.BuildOptions{Columns: []string{"sst"}, Kind: pageindex.Tiles})
	check(err)

	fmt.Println("fault:", ds.VerifyIndex(ctx))
	check(ds.DropIndex(ctx, "sst"))
	info, err := ds.IndexInfo(ctx)
	check(err)
	fmt.Println(len(info.Columns), "indexes left")
	// Output:
	// fault: <nil>
	// 0 indexes left
}
