package zarr_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr"
)

func TestRequestsShareOneLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := files{"zarr.json": line(24, 1, `"bytes"`)}.watched(false)
		s.SetLatency(lag)
		a := openArray(t, s, zarr.WithRequests(8))
		s.Reset()
		var m meter.Meter
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				if _, err := a.Read(meter.With(t.Context(), &m), nil, nil); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		wantEqual(t, "peak and requests", []int{s.Peak(), s.Count(nil), int(m.Requests.Load())}, []int{8, 48, 48})
	})
}

func TestFetchStopsAtAFailure(t *testing.T) {
	s, _ := files{"rain/zarr.json": line(100, 1, `"bytes"`)}.watched(false)
	a := openNode(t, s, "rain", zarr.WithRequests(4)).Array
	broken := errors.New("status 500")
	s.Fail(faultstore.Key("rain/c/2"), broken)
	s.Before(nil, func(ctx context.Context, _ faultstore.Call) error {
		<-ctx.Done()
		return ctx.Err()
	})
	s.Reset()
	_, err := a.Read(t.Context(), nil, nil)
	wantIs(t, err, broken)
	wantError(t, err, `array "rain"`, `"rain/c/2"`)
	if n := s.Count(nil); n > 4 {
		t.Errorf("%d requests", n)
	}
}

func TestRequiredChunks(t *testing.T) {
	inner := sharding("[1]", `"bytes"`)
	for name, f := range map[string]files{
		"plain":   {"zarr.json": line(2, 1, `"bytes"`), "c/0": encode([]int32{5})},
		"shard":   {"zarr.json": line(2, 1, inner), "c/0": shardOf(0, encode([]int32{5}))},
		"inner":   {"zarr.json": line(2, 2, inner), "c/0": shardOf(0, encode([]int32{5}), "")},
		"wrapped": {"zarr.json": line(2, 2, inner+`,{"name":"shuffle","configuration":{"elementsize":1}}`), "c/0": shardOf(0, encode([]int32{5}), "")},
	} {
		wantEqual(t, name, readAll(t, openArray(t, f.store())), []int32{5, -1})
		_, err := tryRead(t, f.store(), "", zarr.WithRequiredChunks())
		wantIs(t, err, zarr.ErrAbsentChunk)
	}
}

func TestWrongCalls(t *testing.T) {
	a := openArray(t, files{"zarr.json": line(8, 4, `"bytes"`), "c/0": encode(counting(0, 4))}.store())
	for _, req := range []zarr.ChunkRequest{
		{}, {Index: []int64{2}}, {Index: []int64{-1}}, {Index: []int64{0, 0}},
		{[]int64{0}, []zarr.Run{{3, 2}}}, {[]int64{0}, []zarr.Run{{-1, 1}}}, {[]int64{0}, []zarr.Run{{0, 2}, {1, 1}}},
	} {
		_, err := a.Fetch(t.Context(), []zarr.ChunkRequest{req})
		wantError(t, err, "chunk")
	}
	for _, box := range [][2][]int64{{{9}, nil}, {{-1}, {1}}, {{4}, {5}}, {{0, 0}, nil}, {nil, {-1}}} {
		_, err := a.Read(t.Context(), box[0], box[1])
		wantError(t, err, "region")
	}
	chunks, err := a.Fetch(t.Context(), requestsFor(0))
	noError(t, err)
	wantError(t, chunks[0].Read(make([]byte, 15), nil), "fit")
	wantError(t, chunks[0].ReadStrings(make([]string, 4), nil), "Read")
	chunks[0].Release()
	chunks[0].Release()
	wantError(t, chunks[0].Read(make([]byte, 16), nil), "released")
	_, err = a.WithShape([]int64{1, 1})
	wantError(t, err, "shape")
}

func TestWithShape(t *testing.T) {
	a := openArray(t, files{"zarr.json": line(1, 2, `"bytes"`), "c/0": encode(counting(1, 2))}.store())
	longer, err := a.WithShape([]int64{3})
	noError(t, err)
	wantEqual(t, "longer", readAll(t, longer), []int32{1, 2, -1})
	wantEqual(t, "original", readAll(t, a), []int32{1})
}

// wantSameInfos checks that Fetch, Stat and StatAll agree.
func wantSameInfos(t *testing.T, a *zarr.Array, indexes [][]int64) {
	t.Helper()
	infos, err := a.Stat(t.Context(), indexes)
	noError(t, err)
	listed, err := a.StatAll(t.Context())
	noError(t, err)
	for i, index := range indexes {
		chunks, err := a.Fetch(t.Context(), []zarr.ChunkRequest{{Index: index}})
		noError(t, err)
		wantEqual(t, fmt.Sprint("Stat ", index), infos[i], chunks[0].Info())
		wantEqual(t, fmt.Sprint("StatAll ", index), listed(index), chunks[0].Info())
		releaseAll(chunks)
	}
}

func TestStat(t *testing.T) {
	s, _ := files{"a/zarr.json": line(6, 2, sharding("[1]", `"bytes"`)), "a/c/0": shardOf(0, "1234", ""), "a/c/2": shardOf(0, "", "1234")}.watched(false)
	indexes := [][]int64{{5}, {0}, {2}, {1}, {3}, {4}}
	wantSameInfos(t, openNode(t, s, "a").Array, indexes)

	a := openNode(t, s.Without(faultstore.Listing|faultstore.Statting), "a").Array
	s.Reset()
	infos, err := a.Stat(t.Context(), indexes)
	noError(t, err)
	wantEqual(t, "absent shard", infos[2].Version, zarr.AbsentVersion)
	wantEqual(t, "requests and bytes", []int{s.Count(nil), s.Bytes(nil)}, []int{3, 2})
	_, err = a.StatAll(t.Context())
	wantIs(t, err, zarr.ErrCannotList)
}

// large is a chunk that is worth fetching in parts from any store.
const large = 1 << 20

func largeLayouts(values []int32) map[string]files {
	blosc := `"bytes","blosc"`
	return map[string]files{
		"raw":             {"zarr.json": line(large, large, `"bytes"`), "c/0": encode(values)},
		"blosc":           {"zarr.json": line(large, large, blosc), "c/0": bloscOf(values, 64<<10, false)},
		"blosc backwards": {"zarr.json": line(large, large, blosc), "c/0": bloscOf(values, 64<<10, true)},
		"many blocks":     {"zarr.json": line(large, large, blosc), "c/0": bloscOf(values, 512, false)},
		"raw in a shard":  {"zarr.json": line(2*large, 2*large, sharding(fmt.Sprintf("[%d]", large), `"bytes"`)), "c/0": shardOf(7, encode(values), "")},
		"blosc in a shard": {
			"zarr.json": line(2*large, 2*large, sharding(fmt.Sprintf("[%d]", large), blosc)), "c/0": shardOf(7, bloscOf(values, 64<<10, false), ""),
		},
	}
}

func TestFewCellsOfALargeChunk(t *testing.T) {
	values, other := scrambled(0, large), scrambled(1, large)
	others := largeLayouts(other)
	cells := []zarr.Run{{5, 1}, {16380, 10}, {500_000, 2}, {large - 1, 1}}
	pick := func(values []int32) []int32 {
		return slices.Concat(values[5:6], values[16380:16390], values[500_000:500_002], values[large-1:])
	}
	for name, f := range largeLayouts(values) {
		for _, local := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " local ", local), func(t *testing.T) {
				s, mem := f.watched(local)
				a := openArray(t, s)
				s.Reset()
				wantCells(t, a, pick(values), 0, cells...)
				if s.Bytes(nil) > 400<<10 || s.Count(nil) > 6 {
					t.Errorf("%d requests for %d bytes", s.Count(nil), s.Bytes(nil))
				}

				chunks, err := a.Fetch(t.Context(), []zarr.ChunkRequest{{[]int64{0}, cells}})
				noError(t, err)
				wantError(t, chunks[0].Read(make([]byte, 4), []zarr.Run{{800_000, 1}}), `"c/0"`)
				releaseAll(chunks)

				s.Reset()
				wantCells(t, a, values[1:], 0, zarr.Run{Start: 1, Len: large - 1})
				wantEqual(t, "requests for nearly all cells", s.Count(nil), 1)

				for _, hidden := range []faultstore.Feature{0, faultstore.Versions, faultstore.Sizes} {
					a := openArray(t, s.Without(hidden))
					mem.Set("c/0", []byte(f["c/0"]))
					s.Before(faultstore.Key("c/0").After(1).First(1), func(context.Context, faultstore.Call) error {
						mem.Set("c/0", []byte(others[name]["c/0"]))
						return nil
					})
					got, err := cellsOf(t, a, 0, cells...)
					noError(t, err)
					if !slices.Equal(got, pick(values)) && !slices.Equal(got, pick(other)) {
						t.Errorf("without feature %d, cells of two versions are mixed", hidden)
					}
					s.Heal()

					mem.Set("c/0", []byte(f["c/0"][:len(f["c/0"])-100]))
					_, err = cellsOf(t, a, 0, zarr.Run{Start: 5, Len: 1})
					wantError(t, err, `"c/0"`)
				}
			})
		}
	}
}

func TestASmallRemoteChunkIsOneRequest(t *testing.T) {
	values := scrambled(0, large/4)
	s, _ := files{"zarr.json": line(large/4, large/4, `"bytes","blosc"`), "c/0": bloscOf(values, 64<<10, false)}.watched(false)
	a := openArray(t, s)
	s.Reset()
	wantCells(t, a, values[9:10], 0, zarr.Run{Start: 9, Len: 1})
	wantEqual(t, "requests", s.Count(nil), 1)
}

func TestConcurrentWindowsOfAChunk(t *testing.T) {
	const n, window = 10_000, 700
	values := counting(0, n)
	for i := range values {
		values[i] /= 9
	}
	for codecs, stored := range map[string]string{
		`"bytes","blosc"`:          bloscOf(values, 4096, false),
		`"bytes","crc32c","blosc"`: bloscOf(append(slices.Clone(values), int32(castagnoli(pool.Bytes(values)))), 4096, false),
	} {
		chunks, err := openArray(t, files{"zarr.json": line(n, n, codecs), "c/0": stored}.store()).Fetch(t.Context(), requestsFor(0))
		noError(t, err)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for start := 0; start < n; start += window {
					got := make([]int32, min(window, n-start))
					if err := chunks[0].Read(pool.Bytes(got), []zarr.Run{{start, len(got)}}); err != nil || !slices.Equal(got, values[start:start+len(got)]) {
						t.Errorf("window at %d is wrong: error %v", start, err)
					}
				}
			})
		}
		wg.Wait()
		releaseAll(chunks)
	}
}

func TestAChunkIsDecodedOnce(t *testing.T) {
	calls := 0
	plain := zarr.WithCodec("plain", func(zarr.CodecSpec) (zarr.Decoder, error) {
		return func(dst, src []byte) (int, error) {
			calls++
			return copy(dst, src), nil
		}, nil
	})
	a := openArray(t, files{"zarr.json": line(4, 4, `"bytes","plain"`), "c/0": encode(counting(0, 4))}.store(), plain)
	chunks, err := a.Fetch(t.Context(), requestsFor(0))
	noError(t, err)
	defer releaseAll(chunks)
	got := make([]int32, 4)
	for _, cells := range [][]zarr.Run{{{0, 2}}, {{2, 2}}, nil} {
		noError(t, chunks[0].Read(pool.Bytes(got), cells))
	}
	wantEqual(t, "cells", got, counting(0, 4))
	wantEqual(t, "calls", calls, 1)
}
