package icechunk_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/icechunk"
)

func ExampleOpen() {
	ctx := context.Background()
	store, err := icechunk.Open(ctx, "../../testdata/references/rain-v2.icechunk", icechunk.Options{At: "first"})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	node, err := zarr.Open(ctx, store, "rain")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(store.Snapshot().Message, node.Array.Shape())
	// Output: Add four days [4 4]
}
