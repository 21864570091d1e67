package storetest_test

import (
	"testing"
	"testing/fstest"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/storetest"
)

func TestMapFS(t *testing.T) {
	files := fstest.MapFS{}
	storetest.Run(t, zarr.NewFSStore(files), func(objects map[string][]byte) error {
		for key, data := range objects {
			files[key] = &fstest.MapFile{Data: data}
		}
		return nil
	})
}

// A store's own test passes it to Run, with a function that writes to what the store reads.
func ExampleRun() {
	test := func(t *testing.T) {
		files := fstest.MapFS{}
		storetest.Run(t, zarr.NewFSStore(files), func(objects map[string][]byte) error {
			for key, data := range objects {
				files[key] = &fstest.MapFile{Data: data}
			}
			return nil
		})
	}
	_ = test
}
