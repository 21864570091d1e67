// Command anomaly finds the El Niño and La Niña months in a store of sea surface
// temperatures: those in which the Niño 3.4 region is over 1.2 K from its mean for that month of the year.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func main() {
	if err := run(context.Background(), filepath.Join(os.Args[1], "ostia_monthly.zarr")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, store string) error {
	ds, err := reader.Open(ctx, store)
	if err != nil {
		return err
	}
	defer ds.Close()

	meanBy := func(key string) (*reader.Table, error) {
		return ds.Collect(ctx, reader.Query{
			Select: []string{key, "mean(surface_temperature) AS kelvin"},
			Where:  filter.And(filter.LonBetween("longitude", -170, -120), filter.Between("latitude", -5, 5)),
		})
	}
	climate, err := meanBy("month(time)")
	if err != nil {
		return err
	}
	series, err := meanBy("time")
	if err != nil {
		return err
	}
	normal, err1 := climate.Float64s("kelvin")
	kelvin, err2 := series.Float64s("kelvin")
	times, err3 := series.Times("time")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	for i, t := range times {
		if anomaly := kelvin[i] - normal[t.Month()-1]; math.Abs(anomaly) > 1.2 {
			fmt.Printf("%s %+.2f\n", t.Format("2006-01"), anomaly)
		}
	}
	return nil
}
