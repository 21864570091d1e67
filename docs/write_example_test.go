package docs

import (
	"context"
	"os"
	"path/filepath"

	"github.com/zarrq/zarrq/zarr"
)

func Example_write() {
	dir := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	run(func(ctx context.Context) error {
		w, err := zarr.Create(ctx, filepath.Join(dir, "result.zarr"), zarr.CreateOptions{Overwrite: true})
		if err != nil {
			return err
		}
		defer func() { _ = w.Abort() }() // does nothing after Commit
		spec := zarr.ArraySpec{Shape: []int64{2, 3}, Dims: []string{"y", "x"}, Attrs: map[string]any{"units": "K"}}
		if err := w.WriteArray(ctx, "t", spec, []float32{271, 272, 273, 274, 275, 276}); err != nil {
			return err
		}
		return w.Commit(ctx)
	})
	// Output:
}
