package docs

import (
	"context"
	"fmt"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
)

func Example_combining() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		on, err := filter.Parse("first.time = axis_min(time)")
		if err != nil {
			return err
		}
		table, err := ds.With("first", ds).Collect(ctx, reader.Query{
			Select: []string{"time, round(max(surface_temperature - first.surface_temperature), 1) AS warming"}, On: on, Limit: 2,
		})
		if err != nil {
			return err
		}
		fmt.Println(table.Columns[1].Text(0), table.Columns[1].Text(1))
		return nil
	})
	// Output: 0 2
}

func Example_points() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		buoys, err := places.NewPoints(
			places.Column{Name: "name", Values: []string{"west", "east"}},
			places.Column{Name: "lat", Values: []float64{0, -2}},
			places.Column{Name: "lon", Values: []float64{165, -110}},
		)
		if err != nil {
			return err
		}
		table, err := ds.Collect(ctx, reader.Query{
			Select: []string{"point.name, round(mean(surface_temperature)) AS kelvin"}, Points: buoys, Method: reader.Linear,
		})
		if err != nil {
			return err
		}
		fmt.Println(table.Columns[1].Text(0), table.Columns[1].Text(1))
		return nil
	})
	// Output: 298 302
}
