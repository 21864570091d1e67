package zarr_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/icetest"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/storetest"
)

// A referenceMap is a local store of references.
type referenceMap map[string]zarr.Reference

func (referenceMap) IsLocal() bool { return true }

func (m referenceMap) Resolve(_ context.Context, key string) (zarr.Reference, error) {
	if ref, ok := m[key]; ok {
		return ref, nil
	}
	return zarr.Reference{}, zarr.ErrNotFound
}

func (m referenceMap) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	if _, err := memstore.New().Get(ctx, key, req); !errors.Is(err, zarr.ErrNotFound) {
		return zarr.Object{}, err // a wrong key or request
	}
	ref, err := m.Resolve(ctx, key)
	if err != nil {
		return zarr.Object{}, err
	}
	return ref.Get(ctx, req)
}

func TestAReferenceKeepsTheContractOfAStore(t *testing.T) {
	store, targets := referenceMap{}, memstore.New()
	storetest.Run(t, store, func(objects map[string][]byte) error {
		for key, data := range objects {
			targets.Set(key, slices.Concat([]byte("before"), data, []byte("after")))
			if store[key] = (zarr.Reference{Store: targets, Key: key, Offset: 6, Length: int64(len(data)), Version: key}); len(data) == 0 {
				store[key] = zarr.Reference{Version: "empty"}
			}
		}
		return nil
	})
}

// referencedArray has a chunk of size bytes at each of the offsets of the remote object "file", which has length bytes.
func referencedArray(t *testing.T, size, length int, offsets ...int64) (*zarr.Array, *faultstore.Store, []byte) {
	data, targets := make([]byte, length), memstore.New()
	for i := range data {
		data[i] = byte(i % 251)
	}
	targets.Set("file", data)
	spy := faultstore.New(targets)
	store := referenceMap{"zarr.json": {Data: icetest.Bytes(len(offsets)+1, size), Version: "1"}}
	for i, offset := range offsets {
		store[fmt.Sprintf("c/%d/0", i)] = zarr.Reference{Store: spy, Key: "file", Offset: offset, Length: int64(size), Version: fmt.Sprint(offset)}
	}
	node, err := zarr.Open(t.Context(), store, "", zarr.WithForbiddenAsAbsent())
	if err != nil {
		t.Fatal(err)
	}
	return node.Array, spy, data
}

func everyChunk(a *zarr.Array) (reqs []zarr.ChunkRequest, indexes [][]int64) {
	for i := range a.Shape()[0] {
		reqs, indexes = append(reqs, zarr.ChunkRequest{Index: []int64{i, 0}}), append(indexes, []int64{i, 0})
	}
	return reqs, indexes
}

func TestNeighbouringReferencesShareARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		offsets := []int64{200, 0, 2 << 20, 100, 100, 350, 2<<20 + 100}
		a, spy, data := referencedArray(t, 100, 3<<20, offsets...)
		spy.SetLatency(time.Millisecond)
		reqs, indexes := everyChunk(a)
		chunks, err := a.Fetch(t.Context(), reqs)
		// The store is local, and its targets are not.
		if err != nil || spy.Count(nil) != 2 || spy.Bytes(nil) != 650 || spy.Rounds() != 1 {
			t.Fatalf("%v after %v", err, spy.Calls(nil))
		}
		infos, err := a.Stat(t.Context(), indexes)
		if err != nil || spy.Count(nil) != 3 {
			t.Fatalf("%v after %v", err, spy.Calls(nil))
		}
		for i, c := range chunks {
			got, want := make([]byte, 100), make([]byte, 100)
			if i < len(offsets) {
				want = data[offsets[i]:][:100]
			}
			if err := c.Read(got, []zarr.Run{{Len: 100}}); err != nil || !bytes.Equal(got, want) || c.Info() != infos[i] || c.Absent() != (i == len(offsets)) {
				t.Errorf("chunk %d is %v with %v, %v", i, got[:4], c.Info(), err)
			}
			c.Release()
		}
	})
}

func TestPartOfAReferencedChunk(t *testing.T) {
	a, spy, data := referencedArray(t, 1<<20, 2<<20, 1000)
	cells := []zarr.Run{{Start: 500_000, Len: 4}}
	chunks, err := a.Fetch(t.Context(), []zarr.ChunkRequest{{Index: []int64{0, 0}, Cells: cells}})
	if err != nil {
		t.Fatal(err)
	}
	defer chunks[0].Release()
	got := make([]byte, 4)
	if err := chunks[0].Read(got, cells); err != nil || !bytes.Equal(got, data[501_000:][:4]) || spy.Bytes(nil) != 4 {
		t.Errorf("got %v, %v after %v", got, err, spy.Calls(nil))
	}
}

func TestAFaultyTargetIsNeverAbsent(t *testing.T) {
	for _, fault := range []error{nil, zarr.ErrNotFound, zarr.ErrForbidden} {
		a, spy, _ := referencedArray(t, 100, 150, 0, 100)
		want := `"c/1/0": the target file is too short`
		if fault != nil {
			spy.Fail(nil, fault)
			want = fault.Error()
		}
		reqs, indexes := everyChunk(a)
		_, fetchErr := a.Fetch(t.Context(), reqs)
		_, statErr := a.Stat(t.Context(), indexes)
		for _, err := range []error{fetchErr, statErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}
