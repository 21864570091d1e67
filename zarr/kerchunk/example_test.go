package kerchunk_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk"
)

func ExampleOpenFile() {
	ctx := context.Background()
	store, err := kerchunk.OpenFile(ctx, "../../testdata/references/rain.json", kerchunk.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	node, err := zarr.Open(ctx, store, "rain")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node.Array.Dims(), node.Array.Shape())
	// Output: [day gauge] [6 4]
}
