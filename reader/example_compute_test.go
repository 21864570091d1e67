package reader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
)

// A map of the mean and one of the 90th percentile.
func ExampleDataset_Grids() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/cookbook/a1b.zarr")
	check(err)
	defer ds.Close()

	grids, err := ds.Grids(ctx, reader.Query{
		Select: []string{"latitude, longitude, mean(air_temperature) AS mean, quantile(air_temperature, 0.9) AS p90"},
	})
	check(err)
	for _, grid := range grids {
		fmt.Println(grid.Name, grid.Shape)
	}
	// Output:
	// mean [37 49]
	// p90 [37 49]
}

// Save daily maxima as a new store.
func ExampleDataset_Save() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/cookbook/hourly.zarr")
	check(err)
	defer ds.Close()
	folder, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()

	daily := reader.Query{Select: []string{"city, date_trunc('day', time) AS day, max(temp) AS high"}}
	saved, err := ds.Save(ctx, daily, filepath.Join(folder, "daily.zarr"), reader.SaveOptions{})
	check(err)
	fmt.Println(saved.Stats.Rows, "values")
	// Output:
	// 730 values
}

// The difference between two scenarios.
func ExampleDataset_With() {
	ctx := context.Background()
	a1b, err := reader.Open(ctx, "../testdata/cookbook/a1b.zarr")
	check(err)
	defer a1b.Close()
	e1, err := reader.Open(ctx, "../testdata/cookbook/e1.zarr")
	check(err)
	defer e1.Close()

	table, err := a1b.With("e1", e1).Collect(ctx, reader.Query{
		Select: []string{"mean(air_temperature - e1.air_temperature) AS gap"},
		Where:  filter.During("time", "2070"),
	})
	check(err)
	gap, err := table.Float64s("gap")
	check(err)
	fmt.Printf("%.2f K\n", gap[0])
	// Output:
	// 1.92 K
}

// One value for each place on a track.
func ExampleQuery_points() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/ostia_monthly.zarr")
	check(err)
	defer ds.Close()

	track, err := places.ReadCSV(strings.NewReader("time,lat,lon\n2008-01-10,-2.1,-95.2\n2008-01-25,-1.2,-110.4\n"))
	check(err)
	table, err := ds.Collect(ctx, reader.Query{Select: []string{"surface_temperature"}, Points: track, Method: reader.Linear, OrderBy: "point"})
	check(err)
	kelvin, err := table.Float64s("surface_temperature")
	check(err)
	fmt.Printf("%.2f\n", kelvin)
	// Output:
	// [295.75 296.07]
}

// The mean of a region, weighted by area.
func ExampleQuery_regions() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../testdata/zarr/ostia_monthly.zarr")
	check(err)
	defer ds.Close()

	nino3, err := places.NewRegions(places.Region{Geometry: orb.Bound{Min: orb.Point{-150, -5}, Max: orb.Point{-90, 5}}})
	check(err)
	table, err := ds.Collect(ctx, reader.Query{Select: []string{"mean(surface_temperature, cos(radians(latitude))) AS kelvin"}, Regions: nino3})
	check(err)
	kelvin, err := table.Float64s("kelvin")
	check(err)
	fmt.Printf("%.2f\n", kelvin)
	// Output:
	// [298.89]
}
