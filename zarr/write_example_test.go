package zarr_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/zarrq/zarrq/zarr"
)

func ExampleCreate() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "rain.zarr")

	w, err := zarr.Create(ctx, path, zarr.CreateOptions{})
	check(err)
	defer func() { check(w.Abort()) }()
	check(w.AddGroup("", map[string]any{"title": "Rain at two sites"}))
	check(w.WriteArray(ctx, "site", zarr.ArraySpec{Dims: []string{"site"}}, []string{"Bergen", "Lima"}))
	check(w.WriteArray(ctx, "rain", zarr.ArraySpec{
		Shape: []int64{2, 3}, Dims: []string{"site", "day"}, Fill: math.NaN(), Attrs: map[string]any{"units": "mm"},
	}, []float64{12, 30.5, 7, 0, 0, math.NaN()}))

	// An array may also come chunk by chunk. Those that never come hold the fill value.
	flags, err := w.AddArray("flag", zarr.ArraySpec{
		Type: zarr.DataType{Kind: zarr.Uint, Size: 1}, Shape: []int64{2, 3}, ChunkShape: []int64{1, 3}, Dims: []string{"site", "day"},
	})
	check(err)
	check(flags.WriteChunk(ctx, []int64{1, 0}, []byte{0, 0, 9}))
	check(w.Commit(ctx))

	store, err := zarr.OpenStore(ctx, path)
	check(err)
	for _, name := range []string{"site", "rain", "flag"} {
		node, err := zarr.Open(ctx, store, name)
		check(err)
		cells, err := node.Array.Read(ctx, nil, nil)
		check(err)
		fmt.Println(name, cells)
	}
	// Output:
	// site [Bergen Lima]
	// rain [12 30.5 7 0 0 NaN]
	// flag [0 0 0 0 0 9]
}
