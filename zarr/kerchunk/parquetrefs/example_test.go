package parquetrefs_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/zarrq/zarrq/zarr/kerchunk"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

func ExampleDecode() {
	ctx := context.Background()
	store, err := kerchunk.OpenFolder(ctx, "../../../testdata/references/rain.parquet", kerchunk.Options{Parquet: parquetrefs.Decode})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	ref, err := store.Resolve(ctx, "rain/5.1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(filepath.Base(ref.Key))
	// Output: rain.nc
}
