package zarr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr"
)

func rectilinear(shape, edges string) string {
	return `"shape":` + shape + `,"chunk_grid":` + named("rectilinear", `"kind":"inline","chunk_shapes":`+edges)
}

func openLine(t *testing.T, length int64, edges string) *zarr.Array {
	t.Helper()
	return openArray(t, files{"zarr.json": v3(rectilinear(fmt.Sprintf("[%d]", length), "["+edges+"]"))}.store())
}

func startsOf(e zarr.Edges) (starts []int64) {
	for i := range e.Count() + 1 {
		starts = append(starts, e.Start(i))
	}
	return starts
}

func TestEdges(t *testing.T) {
	for _, c := range []struct {
		edges   string
		starts  []int64
		longest int64
		regular bool
	}{
		{`4`, []int64{0, 4, 6}, 4, true},
		{`[1,2,3]`, []int64{0, 1, 3, 6}, 3, false},
		{`[[1,3],3]`, []int64{0, 1, 2, 3, 6}, 3, false},
		{`[4,[4,1],99]`, []int64{0, 4, 6}, 4, true},
		{`[5,[2,4000000000000000000],[7,4000000000000000000]]`, []int64{0, 5, 6}, 5, false},
		{`[2,9]`, []int64{0, 2, 6}, 9, false},
	} {
		a := openLine(t, 6, c.edges)
		e := a.ChunkEdges()[0]
		wantEqual(t, c.edges, startsOf(e), c.starts)
		summed := []int64{0}
		for length, count := range e.Lengths() {
			for range count {
				summed = append(summed, summed[len(summed)-1]+length)
			}
		}
		wantEqual(t, c.edges, summed, c.starts)
		wantEqual(t, c.edges, []any{a.ChunkShape(), a.Regular(), e.Start(math.MaxInt64)}, []any{[]int64{c.longest}, c.regular, int64(6)})
		for p := range int64(6) {
			if i := e.At(p); p < c.starts[i] || p >= c.starts[i+1] {
				t.Errorf("%s: position %d is in chunk %d", c.edges, p, i)
			}
		}
	}
	e := openLine(t, 3e15+1, `[1,[3,1000000000000000]]`).ChunkEdges()[0]
	wantEqual(t, "a long run", []int64{e.Count(), e.At(3e15), e.Start(1e15)}, []int64{1e15 + 1, 1e15, 3e15 - 2})
	wantEqual(t, "an empty array", openLine(t, 0, `[]`).ChunkEdges()[0].Count(), int64(0))

	a := openArray(t, fixtures()["arrays/rectilinear_shards"].store())
	wantEqual(t, "shapes", [][]int64{a.ShardShape(), a.ChunkShape()}, [][]int64{{6, 6, 4}, {2, 3, 2}})
	wantEqual(t, "edges", [][]int64{startsOf(a.ShardEdges()[2]), startsOf(a.ChunkEdges()[2])}, [][]int64{{0, 4, 6, 9}, {0, 2, 4, 6, 8, 9}})
}

func TestFaultyRectilinearGrids(t *testing.T) {
	for changes, fault := range map[string]string{
		rectilinear("[6]", "[[1,2]]"):    "cover 3 of its 6",
		rectilinear("[6]", "[[6,0]]"):    "positive",
		rectilinear("[6]", "[[[6,-1]]]"): "positive",
		rectilinear("[6]", "[6,6]"):      "dimensions",
		rectilinear("[6]", "[[1,9e15]]"): "limit",
		rectilinear("[6]", "[[3,4]]") + `,"codecs":[` + sharding("[2]", `"bytes"`) + `]`: "divide",
	} {
		_, err := tryRead(t, files{"zarr.json": v3(changes)}.store(), "")
		wantError(t, err, fault)
	}
}

// Every chunk is addressed as one of the largest shape, with zeros beyond its own.
func TestSmallerChunksSeemPadded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"raw", "blosc", "turned"} {
		a, err := openArray(t, fixtures()["arrays/rectilinear_"+name].store()).WithShape([]int64{5, 8, 9}) // no chunk overhangs
		noError(t, err)
		all, shape, edges := readAll(t, a).([]int32), a.ChunkShape(), a.ChunkEdges()
		for range 200 {
			var req zarr.ChunkRequest
			for _, e := range edges {
				req.Index = append(req.Index, random.Int64N(e.Count()))
			}
			var want []int32
			for cell, density := int64(0), random.Float64(); cell < shape[0]*shape[1]*shape[2]; cell++ {
				if random.Float64() > density && cell > 0 {
					continue
				}
				if n := len(req.Cells); n > 0 && req.Cells[n-1].Start+req.Cells[n-1].Len == int(cell) {
					req.Cells[n-1].Len++
				} else {
					req.Cells = append(req.Cells, zarr.Run{Start: int(cell), Len: 1})
				}
				at, inside := int64(0), true
				for d, within := range []int64{cell / shape[2] / shape[1], cell / shape[2] % shape[1], cell % shape[2]} {
					p := edges[d].Start(req.Index[d]) + within
					at, inside = at*a.Shape()[d]+p, inside && p < edges[d].Start(req.Index[d]+1)
				}
				if want = append(want, 0); inside {
					want[len(want)-1] = all[at]
				}
			}
			chunks, err := a.Fetch(t.Context(), []zarr.ChunkRequest{req})
			noError(t, err)
			got := scrambled(0, len(want))
			noError(t, chunks[0].Read(pool.Bytes(got), req.Cells))
			releaseAll(chunks)
			wantEqual(t, fmt.Sprint(name, req), got, want)
		}
	}
}

func TestRectilinearObjectsAreFound(t *testing.T) {
	for _, name := range fixtureNames("arrays/rectilinear_") {
		wantSameInfos(t, openArray(t, fixtures()[name].store()), [][]int64{{0, 0, 0}, {1, 1, 1}, {1, 0, 2}, {1, 1, 2}})
	}
}

func TestRectilinearSignatures(t *testing.T) {
	old := openLine(t, 6, `[1,2,3]`).Signature()
	wantEqual(t, "another spelling", openLine(t, 6, `[[1,1],2,[3,9]]`).Signature(), old)
	grown := openLine(t, 10, `[1,2,3,4]`)
	if old == openLine(t, 6, `[2,1,3]`).Signature() || old == grown.Signature() {
		t.Error("other edges have the same signature")
	}
	shrunk, err := grown.WithShape([]int64{6})
	noError(t, err)
	wantEqual(t, "with the old shape", shrunk.Signature(), old)
	_, err = grown.WithShape([]int64{11})
	wantError(t, err, "cover")
	wantEqual(t, "equal edges", openLine(t, 4, `[2,2]`).Signature(), openArray(t, files{"zarr.json": v3("")}.store()).Signature())
}
