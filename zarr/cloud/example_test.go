package cloud_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing/fstest"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
)

// Without the endpoint parameter, the bucket would be one of Amazon's.
func ExampleOpen() {
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"weather/era5.zarr/.zgroup": {Data: []byte(`{"zarr_format": 2}`)},
	}))
	defer server.Close()

	ctx := context.Background()
	store, err := cloud.Open(ctx, "s3://weather/era5.zarr?endpoint="+server.URL, cloud.WithAnonymous())
	if err != nil {
		log.Fatal(err)
	}
	doc, err := store.Get(ctx, ".zgroup", zarr.Request{})
	fmt.Println(string(doc.Data), err)
	// Output: {"zarr_format": 2} <nil>
}
