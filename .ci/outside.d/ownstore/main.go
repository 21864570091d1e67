// Command ownstore reads July's tropical sea temperatures through a store that
// notes its keys, weights their mean by area, and draws them.
package main

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
	"github.com/zarrq/zarrq/zarr"
)

// An audit is a store that notes which chunks of sst are read.
type audit struct {
	inner zarr.Store
	mu    sync.Mutex
	keys  map[string]bool
}

func (a *audit) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	if chunk, ok := strings.CutPrefix(key, "sst/"); ok {
		a.mu.Lock()
		a.keys[chunk] = true
		a.mu.Unlock()
	}
	return a.inner.Get(ctx, key, req)
}

func main() {
	if err := run(context.Background(), filepath.Join(os.Args[1], "coads_climatology.zarr")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string) error {
	store := &audit{inner: zarr.NewFSStore(os.DirFS(folder)), keys: map[string]bool{}}
	ds, err := reader.OpenStore(ctx, store)
	if err != nil {
		return err
	}
	defer ds.Close()

	grid, err := ds.Grid(ctx, "sst", filter.And(filter.Eq("month", 7), filter.Between("lat", -23.5, 23.5)))
	if err != nil {
		return err
	}
	_, cols, cells, err := grid.Matrix()
	if err != nil {
		return err
	}
	latitudes, err := grid.Axes[1].Float64s()
	if err != nil {
		return err
	}
	var sum, area float64
	for i, celsius := range cells {
		if weight := math.Cos(latitudes[i/cols] * math.Pi / 180); !math.IsNaN(celsius) {
			sum, area = sum+weight*celsius, area+weight
		}
	}
	fmt.Printf("mean of %v cells: %.3f\n", grid.Shape, sum/area)
	fmt.Println("chunks:", slices.Sorted(maps.Keys(store.keys)))

	picture, err := view.PlotGrid(grid, view.WithSize(800, 300))
	if err != nil {
		return err
	}
	image, err := png.Decode(bytes.NewReader(picture.PNG()))
	if err != nil {
		return err
	}
	fmt.Println("map:", image.Bounds().Size())
	return nil
}
