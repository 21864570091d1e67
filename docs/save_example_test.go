package docs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zarrq/zarrq/reader"
)

func Example_save() {
	dir := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		q := reader.Query{Select: []string{"month(time) AS month, latitude, longitude, mean(surface_temperature) AS normal"}}
		saved, err := ds.Save(ctx, q, filepath.Join(dir, "normals.zarr"), reader.SaveOptions{Chunks: map[string]int64{"month": 1}})
		if err != nil {
			return err
		}
		fmt.Println(saved.Stats.Rows, "groups")
		return nil
	})
	// Output: 93312 groups
}

func Example_grids() {
	onOstia(func(ctx context.Context, ds *reader.Dataset) error {
		grids, err := ds.Grids(ctx, reader.Query{
			Select: []string{"latitude, longitude, min(surface_temperature) AS low, max(surface_temperature) AS high"},
		})
		if err != nil {
			return err
		}
		fmt.Println(grids[0].Name, grids[1].Name, grids[1].Shape)
		return nil
	})
	// Output:
	// low high [18 432]
}
