package zarr_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
)

// oneShard is a shard of n inner chunks of 256 cells, with gap unused bytes before each.
func oneShard(n, gap int) files {
	chunks := make([]string, n)
	for i := range chunks {
		chunks[i] = encode(counting(256*i, 256))
	}
	return files{"zarr.json": line(256*n, 256*n, sharding("[256]", `"bytes"`)), "c/0": shardOf(gap, chunks...)}
}

func TestRangesOfAShard(t *testing.T) {
	const index, chunk = 16*16 + 4, 1024
	for _, c := range []struct {
		name            string
		local           bool
		gap             int
		chunks          []int64
		requests, bytes int
	}{
		{"one", false, 0, []int64{3}, 2, index + chunk},
		{"neighbours", false, 0, []int64{5, 3, 4, 4}, 2, index + 3*chunk},
		{"a small gap", true, 0, []int64{3, 6}, 2, index + 4*chunk},
		{"a gap that only a server is worth", false, 0, []int64{0, 15}, 2, index + 16*chunk},
		{"the same gap on a disk", true, 0, []int64{0, 15}, 3, index + 2*chunk},
		{"a large gap", false, 300_000, []int64{0, 1}, 3, index + 2*chunk},
		{"waste is bounded", false, 200_000, []int64{0, 1, 2, 3, 4, 5, 6, 7}, 4, index + 8*chunk + 5*200_000},
		{"all", false, 0, []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 1, index + 16*chunk},
	} {
		s, _ := oneShard(16, c.gap).watched(c.local)
		a := openArray(t, s)
		s.Reset()
		chunks, err := a.Fetch(t.Context(), requestsFor(c.chunks...))
		noError(t, err)
		wantEqual(t, c.name, []int{s.Count(nil), s.Bytes(nil)}, []int{c.requests, c.bytes})
		for i, chunk := range chunks {
			got := make([]byte, 1024)
			noError(t, chunk.Read(got, nil))
			wantEqual(t, c.name, string(got), encode(counting(256*int(c.chunks[i]), 256)))
			chunk.Release()
		}
	}
	wantEqual(t, "a shard with unused bytes", readAll(t, openArray(t, oneShard(4, 100).store())), counting(0, 1024))
}

func TestAnIndexIsLoadedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := oneShard(16, 0).watched(false)
		s.SetLatency(time.Millisecond)
		a := openArray(t, s)
		s.Reset()
		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() {
				if got, err := cellsOf(t, a, int64(i)); err != nil || !slices.Equal(got, counting(256*i, 256)) {
					t.Errorf("chunk %d is wrong: error %v", i, err)
				}
			})
		}
		wg.Wait()
		wantEqual(t, "requests", s.Count(nil), 1+16)
	})
}

func TestACancelledCallerSparesThoseWhoWaitForItsIndex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := oneShard(4, 0).watched(false)
		a := openArray(t, s)
		ctx, cancel := context.WithCancel(t.Context())
		started := make(chan struct{})
		s.Before(faultstore.Key("c/0").First(1), func(ctx context.Context, _ faultstore.Call) error {
			close(started)
			<-ctx.Done()
			return ctx.Err()
		})
		failed := make(chan error)
		go func() {
			_, err := a.Fetch(ctx, requestsFor(0))
			failed <- err
		}()
		<-started
		time.AfterFunc(5*time.Millisecond, cancel)
		wantCells(t, a, counting(256, 256), 1)
		wantIs(t, <-failed, context.Canceled)
	})
}

// A coarseClock gives versions that rest on a clock which has not ticked.
type coarseClock struct {
	*memstore.Store
	now time.Time
}

func (s coarseClock) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	obj, err := s.Store.Get(ctx, key, req)
	obj.Version, obj.Changed = "now", s.now
	return obj, err
}

func TestAnIndexIsNeverStale(t *testing.T) {
	one, two := encode([]int32{1}), encode([]int32{2})
	plain, nested := sharding("[1]", `"bytes"`), sharding("[2]", sharding("[1]", `"bytes"`))
	for name, view := range map[string]func(*memstore.Store) zarr.Store{
		"versions": func(s *memstore.Store) zarr.Store { return s },
		"no stat":  func(s *memstore.Store) zarr.Store { return faultstore.New(s).Without(faultstore.Statting) },
		"no versions": func(s *memstore.Store) zarr.Store {
			return faultstore.New(s).Without(faultstore.Versions | faultstore.Sizes)
		},
		"a clock": func(s *memstore.Store) zarr.Store { return coarseClock{s, time.Now().Add(time.Minute)} },
	} {
		for _, codecs := range []string{plain, nested} {
			t.Run(fmt.Sprint(name, " nested ", codecs == nested), func(t *testing.T) {
				s := files{"zarr.json": line(2, 2, codecs)}.store()
				a := openArray(t, view(s))
				set := func(first, second string) {
					shard := shardOf(0, first, second)
					if codecs == nested {
						shard = shardOf(0, shard)
					}
					s.Set("c/0", []byte(shard))
				}
				wantCells(t, a, []int32{-1}, 0)
				set("", one)
				wantCells(t, a, []int32{1}, 1)
				wantCells(t, a, []int32{-1}, 0)
				set(two, "") // of the same size
				wantCells(t, a, []int32{2}, 0)
				set("", one)
				wantCells(t, a, []int32{-1}, 0)
				s.Delete("c/0")
				wantCells(t, a, []int32{-1}, 1)
				set(one, two)
				wantCells(t, a, []int32{2}, 1)
			})
		}
	}
}

func TestAShardThatChangesBetweenIndexAndData(t *testing.T) {
	one, two := encode([]int32{1}), encode([]int32{2})
	for _, hidden := range []faultstore.Feature{0, faultstore.Versions} {
		s, mem := files{"zarr.json": line(2, 2, sharding("[1]", `"bytes"`)), "c/0": shardOf(0, one, "")}.watched(false)
		a := openArray(t, s.Without(hidden))
		changes := 0
		change := func(context.Context, faultstore.Call) error {
			changes++
			mem.Set("c/0", []byte(shardOf(0, []string{one, ""}[changes%2], []string{"", two}[changes%2])))
			return nil
		}
		isData := faultstore.Match(func(c faultstore.Call) bool { return c.Length == 4 })
		s.Before(isData.First(1), change)
		wantCells(t, a, []int32{-1}, 0)

		s.Before(isData, func(context.Context, faultstore.Call) error {
			changes++
			mem.Set("c/0", []byte(shardOf(changes, one, two)))
			return nil
		})
		wantCells(t, a, []int32{2}, 1)

		small := openArray(t, s.Without(hidden), zarr.WithLimits(zarr.Limits{ChunkBytes: 40}))
		_, err := cellsOf(t, small, 1)
		wantError(t, err, `"c/0"`, "changed while it was read", "Limits.ChunkBytes")
	}
}

func TestDamagedIndexes(t *testing.T) {
	meta := strings.Replace(line(2, 2, sharding("[1]", `"bytes"`)), `,"crc32c"`, "", 1)
	for _, entry := range [][2]uint64{{0, 0}, {0, 3}, {0, 8}, {6, 4}, {1 << 40, 4}, {math.MaxUint64, 4}, {0, math.MaxUint64}, {math.MaxUint64 - 1, 4}} {
		shard, err := binary.Append([]byte("12345678"), binary.LittleEndian, [][2]uint64{entry, {4, 4}})
		noError(t, err)
		a := openArray(t, files{"zarr.json": meta, "c/0": string(shard)}.store())
		_, err = cellsOf(t, a, 0)
		wantError(t, err, `"c/0"`, "shard index")
	}
	f := oneShard(2, 0)
	f["c/0"] = f["c/0"][:len(f["c/0"])-1] + "?"
	_, err := cellsOf(t, openArray(t, f.store()), 0)
	wantError(t, err, "shard index", "checksum")
}
