// Command limit reads and decodes boxes of an array on all cores, does nothing
// with the values, and prints the seconds that took. A query of those cells
// cannot be much faster on the same codecs.
//
// Usage:
//
//	limit STORE ARRAY BOXES
//
// BOXES is JSON: a list of boxes, each a [start, stop) pair for each dimension.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/zarr"
)

// A box is a [start, stop) pair for each dimension.
type box [][2]int64

const (
	windowCells = 128 << 10 // decoded at a time where the codec allows, so that they stay in cache
	fetchCells  = 256 << 10 // fetched at a time, so that small chunks of a shard share a read
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "limit:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("usage: limit STORE ARRAY BOXES")
	}
	var boxes []box
	if err := json.Unmarshal([]byte(args[2]), &boxes); err != nil {
		return fmt.Errorf("boxes: %w", err)
	}
	start := time.Now()
	store, err := zarr.OpenStore(ctx, args[0])
	if err != nil {
		return err
	}
	node, err := zarr.Open(ctx, store, args[1])
	if err != nil {
		return err
	}
	if node.Array == nil || len(node.Array.Shape()) == 0 {
		return fmt.Errorf("%s is not an array with dimensions", args[1])
	}
	var reqs []zarr.ChunkRequest
	for _, b := range boxes {
		if len(b) != len(node.Array.Shape()) {
			return fmt.Errorf("box %v does not suit shape %v", b, node.Array.Shape())
		}
		reqs = append(reqs, requests(b, node.Array.Shape(), node.Array.ChunkShape())...)
	}
	if err := decode(ctx, node.Array, reqs); err != nil {
		return err
	}
	fmt.Println(time.Since(start).Seconds())
	return nil
}

// requests lists the chunks that meet b, each with its cells in b unless those are all that it holds.
func requests(b box, shape, chunk []int64) []zarr.ChunkRequest {
	grid := make(box, len(b))
	for d := range b {
		grid[d] = [2]int64{b[d][0] / chunk[d], (b[d][1] + chunk[d] - 1) / chunk[d]}
	}
	var reqs []zarr.ChunkRequest
	within := make(box, len(b))
	grid.each(func(index []int64) {
		whole := true
		for d, i := range index {
			origin := i * chunk[d]
			within[d] = [2]int64{max(b[d][0]-origin, 0), min(b[d][1]-origin, chunk[d])}
			whole = whole && within[d] == [2]int64{0, min(shape[d]-origin, chunk[d])}
		}
		req := zarr.ChunkRequest{Index: slices.Clone(index)}
		if !whole {
			req.Cells = within.runs(chunk)
		}
		reqs = append(reqs, req)
	})
	return reqs
}

// runs returns the rows of b within a chunk of the given shape.
func (b box) runs(shape []int64) []zarr.Run {
	var runs []zarr.Run
	row := b[len(b)-1]
	b[:len(b)-1].each(func(at []int64) {
		start := int64(0)
		for d, i := range at {
			start = (start + i) * shape[d+1]
		}
		runs = append(runs, zarr.Run{Start: int(start + row[0]), Len: int(row[1] - row[0])})
	})
	return runs
}

// each visits the positions of b in C order.
func (b box) each(visit func(at []int64)) {
	at := make([]int64, len(b))
	var descend func(d int)
	descend = func(d int) {
		if d == len(b) {
			visit(at)
			return
		}
		for at[d] = b[d][0]; at[d] < b[d][1]; at[d]++ {
			descend(d + 1)
		}
	}
	descend(0)
}

func decode(ctx context.Context, a *zarr.Array, reqs []zarr.ChunkRequest) error {
	cells := 1
	for _, n := range a.ChunkShape() {
		cells *= int(n)
	}
	window := cells
	if strings.Contains(strings.Join(a.Codecs(), " "), "blosc") {
		window = min(cells, windowCells)
	}
	workers := runtime.GOMAXPROCS(0)
	batch := max(min(fetchCells/cells, len(reqs)/workers), 1)
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			buffer := make([]byte, cells*a.DataType().Size)
			for {
				first := int(next.Add(1)-1) * batch
				if first >= len(reqs) {
					return nil
				}
				mine := reqs[first:min(first+batch, len(reqs))]
				chunks, err := a.Fetch(ctx, mine)
				for i, c := range chunks {
					err = errors.Join(err, read(c, buffer, mine[i].Cells, cells, window))
					c.Release()
				}
				if err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// read decodes the runs, or if there are none all of a chunk's cells, a window at a time.
func read(c *zarr.Chunk, buffer []byte, runs []zarr.Run, cells, window int) error {
	if runs != nil {
		return c.Read(buffer, runs)
	}
	for start := 0; start < cells; start += window {
		if err := c.Read(buffer, []zarr.Run{{Start: start, Len: min(window, cells-start)}}); err != nil {
			return err
		}
	}
	return nil
}
