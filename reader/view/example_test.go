package view_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
)

func ExampleTable() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../../testdata/zarr/coads_climatology.zarr")
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	rows, err := ds.Collect(ctx, reader.Query{
		Select: []string{"month", "sst"},
		Where:  filter.And(filter.Le("month", 3), filter.Eq("lat", 33), filter.Eq("lon", 295)),
	})
	if err != nil {
		log.Fatal(err)
	}
	// In a notebook, make view.Table(rows) the cell's last value.
	fmt.Println(view.Table(rows))
	// Output:
	// month        sst
	//            Deg C
	//     1  20.112791
	//     2  19.425112
	//     3  19.134884
	// 3 rows; 1 chunk read, 35 skipped
}

func ExamplePlotGrid() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../../testdata/zarr/coads_climatology.zarr")
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	july, err := ds.Grid(ctx, "sst", filter.Eq("month", 7))
	if err != nil {
		log.Fatal(err)
	}
	picture, err := view.PlotGrid(july, view.WithRange(0, 30))
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "maps")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := os.WriteFile(filepath.Join(folder, "july.png"), picture.PNG(), 0o666); err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture)
	// Output: SEA SURFACE TEMPERATURE, month = 7: heat map over lat and lon
}

// Values computed in Go are plotted as a table that is put together by hand.
func ExamplePlot() {
	picture, err := view.Plot(&reader.Table{Columns: []*reader.Column{
		{Name: "year", Values: []int64{2007, 2008, 2009}},
		{Name: "anomaly", Values: []float64{-0.4, -0.6, 0.5}, Attrs: map[string]string{"units": "K"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture)
	// Output: anomaly: line plot along year
}

func ExamplePlotQuery() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../../testdata/zarr/coads_climatology.zarr")
	if err != nil {
		log.Fatal(err)
	}
	picture, err := view.PlotQuery(ctx, ds, reader.Query{Select: []string{"sst"}, Where: filter.Eq("month", 7)}, view.WithTitle("July"))
	if err := errors.Join(err, ds.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture) // picture.PNG() has the image
	// Output: July: heat map over lat and lon
}
