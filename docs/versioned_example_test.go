package docs

import (
	"context"
	"fmt"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

func Example_snapshot() {
	run(func(ctx context.Context) error {
		ds, err := reader.Open(ctx, "testdata/references/rain-v2.icechunk", reader.WithAt("first"),
			reader.WithAllow("/mnt/archive"), reader.WithParquetReferences(parquetrefs.Decode))
		if err != nil {
			return err
		}
		defer ds.Close()
		fmt.Println(ds.Repository().Snapshot().Message) // also Log and Refs
		return nil
	})
	// Output: Add four days
}
