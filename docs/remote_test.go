package docs

import (
	"context"
	"testing"

	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/storetest"
)

// The snippets of remote.md. Those that name a server are compiled, and never called.

func _(ctx context.Context, token string) (*reader.Dataset, error) {
	ds, err := reader.Open(ctx, "https://example.org/era5.zarr",
		reader.WithStoreOptions(zarr.WithHeader("Authorization", "Bearer "+token)))
	return ds, err
}

func _(ctx context.Context) (*reader.Dataset, error) {
	ds, err := reader.Open(ctx, "s3://bucket/era5.zarr",
		reader.WithOpener(cloud.Opener(cloud.WithAnonymous())))
	return ds, err
}

func TestMyStore(t *testing.T) {
	store := newEmptyStore(t)
	storetest.Run(t, store, func(objects map[string][]byte) error { return upload(store, objects) })
}

func newEmptyStore(*testing.T) *memstore.Store { return memstore.New() }

func upload(store *memstore.Store, objects map[string][]byte) error {
	for key, data := range objects {
		store.Set(key, data)
	}
	return nil
}
