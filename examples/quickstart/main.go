// Command quickstart runs a filtered query on a real store: where did the
// sea between Sumatra and Borneo pass 304.2 K (31 °C) in 2010? Run it from the module's root.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func main() {
	if err := run(context.Background(), os.Stdout, "testdata/zarr/ostia_monthly.zarr"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, store string) error {
	ds, err := reader.Open(ctx, store)
	if err != nil {
		return err
	}
	defer ds.Close()

	where, err := filter.Parse("during(time, '2010') AND longitude BETWEEN 105 AND 110 AND surface_temperature > 304.2")
	if err != nil {
		return err
	}
	table, err := ds.Collect(ctx, reader.Query{Select: []string{"time", "latitude", "longitude", "surface_temperature"}, Where: where})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Where %s\n\n%s\n\n%d rows. Read %d chunks and skipped %d.\n",
		where, table, table.Len(), table.Stats.ChunksRead, table.Stats.ChunksSkipped)
	return err
}
