package zarr_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing/fstest"

	"github.com/zarrq/zarrq/zarr"
)

func ExampleOpenStore() {
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{"era5.zarr/t2m/c/0": {Data: []byte("chunk")}}))
	defer server.Close()

	ctx := context.Background()
	store, err := zarr.OpenStore(ctx, server.URL+"/era5.zarr?token=abc", zarr.WithHeader("X-Project", "demo"))
	if err != nil {
		log.Fatal(err)
	}
	tail, err := store.Get(ctx, "t2m/c/0", zarr.Request{Offset: -3})
	fmt.Printf("%s of %d bytes, %v\n", tail.Data, tail.Size, err)

	_, err = store.Get(ctx, "t2m/c/1", zarr.Request{})
	fmt.Println(errors.Is(err, zarr.ErrNotFound))
	// Output:
	// unk of 5 bytes, <nil>
	// true
}
