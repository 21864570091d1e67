package zarr_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr"
)

// A sinkStore is a store in memory that logs its changes, and whose put number failAt arrives and yet fails.
type sinkStore struct {
	*memstore.Store
	mu            sync.Mutex
	puts, deletes []string
	failAt        int
}

func (s *sinkStore) Put(_ context.Context, key string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.Keys(), key) {
		return fs.ErrExist
	}
	s.Set(key, slices.Clone(value))
	if s.puts = append(s.puts, key); len(s.puts) == s.failAt {
		return syscall.ENOSPC
	}
	return nil
}

func (s *sinkStore) Delete(_ context.Context, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deletes = append(s.deletes, key)
	s.Store.Delete(key)
	return nil
}

func memoryWriter(t *testing.T) (*zarr.Writer, *sinkStore) {
	t.Helper()
	store := &sinkStore{Store: memstore.New()}
	w, err := zarr.NewWriter(t.Context(), store)
	noError(t, err)
	return w, store
}

func wantCause(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

var byteType = zarr.DataType{Kind: zarr.Uint, Size: 1}

func TestWrittenTypesReadBack(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		spec   zarr.ArraySpec
		values any // the last is the fill value
	}{
		{zarr.ArraySpec{}, []bool{true, false, false}},
		{zarr.ArraySpec{Fill: true}, []bool{true, false, true}},
		{zarr.ArraySpec{Fill: -128}, []int8{127, 0, -128}},
		{zarr.ArraySpec{}, []int16{-1, 300, 0}},
		{zarr.ArraySpec{Fill: uint8(7)}, []int32{-1, 1 << 30, 7}},
		{zarr.ArraySpec{Fill: int64(math.MinInt64)}, []int64{1<<53 + 1, 0, math.MinInt64}},
		{zarr.ArraySpec{}, []uint8{1, 255, 0}},
		{zarr.ArraySpec{}, []uint16{1, 65535, 0}},
		{zarr.ArraySpec{}, []uint32{1, 1 << 31, 0}},
		{zarr.ArraySpec{Fill: uint64(math.MaxUint64)}, []uint64{1, 0, math.MaxUint64}},
		{zarr.ArraySpec{Type: zarr.DataType{Kind: zarr.Float, Size: 2}, Fill: nan}, []float32{1.5, float32(nan), float32(nan)}},
		{zarr.ArraySpec{Fill: 0.1}, []float32{1, 0.1, 0.1}},
		{zarr.ArraySpec{Fill: nan}, []float32{float32(nan), float32(math.Inf(1)), float32(-nan)}},
		{zarr.ArraySpec{Fill: nan}, []float64{math.Inf(-1), nan, nan}},
		{zarr.ArraySpec{Fill: math.Inf(-1)}, []float64{nan, nan, math.Inf(-1)}},
		{zarr.ArraySpec{}, []float64{math.Copysign(0, -1), 0, 0}},
		{zarr.ArraySpec{}, []complex64{1i, 2, 0}},
		{zarr.ArraySpec{Fill: 1 - 2i}, []complex128{1i, 2, 1 - 2i}},
		{zarr.ArraySpec{Fill: "n/a"}, []string{"Århus\x00", "", "n/a"}},
		{zarr.ArraySpec{Fill: []byte{0xff}}, [][]byte{{0, 0x80}, {}, {0xff}}},
		{zarr.ArraySpec{Type: zarr.DataType{Kind: zarr.DateTime, Size: 8, Unit: "ms", Scale: 10}}, []int64{1, -1, 0}},
	} {
		w, store := memoryWriter(t)
		c.spec.ChunkShape = []int64{2}
		noError(t, w.WriteArray(t.Context(), "", c.spec, c.values))
		noError(t, w.Commit(t.Context()))
		wantEqual(t, "cells", fmt.Sprintf("%#v", readAll(t, openArray(t, store))), fmt.Sprintf("%#v", c.values))
		wantEqual(t, fmt.Sprint("keys of ", c.values), store.puts, []string{"c/0", "zarr.json"})
	}
}

func TestWrittenShapesReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		spec, cells := zarr.ArraySpec{Shape: []int64{}, Fill: -1}, 1
		for range rng.IntN(4) {
			n := rng.IntN(7)
			spec.Shape, spec.ChunkShape, cells = append(spec.Shape, int64(n)), append(spec.ChunkShape, 1+rng.Int64N(7)), cells*n
		}
		if rng.IntN(4) == 0 {
			spec.ChunkShape = nil
		}
		values := make([]int32, cells)
		for i := range values {
			values[i] = max(rng.Int32N(200)-100, -1)
		}
		w, store := memoryWriter(t)
		noError(t, w.WriteArray(t.Context(), "", spec, values))
		noError(t, w.Commit(t.Context()))
		wantEqual(t, fmt.Sprint(spec), readAll(t, openArray(t, store)), values)
	}
}

func TestDefaultChunks(t *testing.T) {
	w, _ := memoryWriter(t)
	for i, c := range [][2][]int64{{{1000, 721, 1440}, {4, 721, 1440}}, {{3, 5 << 20}, {1, 5 << 19}}, {{0, 9}, {1, 9}}} {
		a, err := w.AddArray(fmt.Sprint(i), zarr.ArraySpec{Type: byteType, Shape: c[0]})
		noError(t, err)
		wantEqual(t, "chunks", a.ChunkShape(), c[1])
	}
}

func TestWrittenMetadata(t *testing.T) {
	w, store := memoryWriter(t)
	list := []float32{1, float32(math.NaN())}
	a, err := w.AddArray("g/h/a", zarr.ArraySpec{Type: byteType, Shape: []int64{1, 1}, Dims: []string{"y", ""}, Attrs: map[string]any{"list": list}})
	noError(t, err)
	list[0] = 2
	noError(t, a.WriteChunk(t.Context(), []int64{0, 0}, []byte{1}))
	noError(t, a.SetAttr("late", map[string]any{"inf": math.Inf(-1), "n": 1, "none": nil}))
	noError(t, w.AddGroup("g", map[string]any{"title": "é"}))
	noError(t, w.Commit(t.Context()))
	wantEqual(t, "order", store.puts, []string{"g/h/a/c/0/0", "g/h/a/zarr.json", "g/h/zarr.json", "g/zarr.json", "zarr.json"})

	array := openNode(t, store, "g/h/a", zarr.WithoutConsolidated()).Array
	wantEqual(t, "dims", array.Dims(), []string{"y", ""})
	wantEqual(t, "attrs", jsonx.Text(array.Attrs()), `{"late":{"inf":"-Infinity","n":1,"none":null},"list":[1.0,"NaN"]}`)
	parse := func(key string) map[string]any {
		object, err := store.Get(t.Context(), key, zarr.Request{})
		noError(t, err)
		document, err := jsonx.ParseObject(object.Data, 100)
		noError(t, err)
		return document
	}
	wantEqual(t, "consolidated", jsonx.Object(parse("zarr.json")["consolidated_metadata"])["metadata"],
		map[string]any{"g": parse("g/zarr.json"), "g/h": parse("g/h/zarr.json"), "g/h/a": parse("g/h/a/zarr.json")})

	chunk, err := store.Get(t.Context(), "g/h/a/c/0/0", zarr.Request{})
	noError(t, err)
	damaged := slices.Clone(chunk.Data)
	damaged[len(damaged)-5] ^= 2
	store.Set("g/h/a/c/0/0", damaged)
	_, err = array.Read(t.Context(), nil, nil)
	wantError(t, err, "crc32c")
}

func TestWriterRefusesBadNodes(t *testing.T) {
	w, _ := memoryWriter(t)
	for _, name := range []string{".", "...", "__a", "zarr.json", `a\b`, "a\x00", "\xff", "a//b", "/a", "a/", "../a"} {
		wantCause(t, name, w.AddGroup(name, nil), zarr.ErrInvalidName)
	}
	wantCause(t, "a slash", zarr.CheckName("t / 2"), zarr.ErrInvalidName)
	noError(t, w.WriteArray(t.Context(), "g/mean(t) é", zarr.ArraySpec{}, []int{1}))
	wantError(t, w.AddGroup("g/mean(t) é/b", nil), "cannot hold")
	for _, path := range []string{"", "g", "g/mean(t) é"} {
		wantError(t, w.WriteArray(t.Context(), path, zarr.ArraySpec{}, []int{1}), "in use")
	}
	circle := map[string]any{}
	circle["c"] = circle
	for text, spec := range map[string]zarr.ArraySpec{
		"cannot be written": {Type: zarr.DataType{Kind: zarr.Int, Size: 3}},
		"fill value 256":    {Type: byteType, Fill: 256},
		"fill value 1.5":    {Type: byteType, Fill: 1.5},
		"negative":          {Type: byteType, Shape: []int64{-1}},
		"ChunkShape":        {Type: byteType, Shape: []int64{1}, ChunkShape: []int64{0}},
		"2 GiB":             {Type: byteType, Shape: []int64{1, 1}, ChunkShape: []int64{1 << 40, 1 << 40}},
		"Dims":              {Type: byteType, Dims: []string{"x"}},
		"rank":              {Type: byteType, Shape: make([]int64, 33)},
		"nesting":           {Type: byteType, Attrs: circle},
		`attribute "f"`:     {Type: byteType, Attrs: map[string]any{"f": t.Error}},
	} {
		_, err := w.AddArray("a", spec)
		wantError(t, err, text)
	}
	for text, values := range map[string]any{"flat slice": [][]int{{1}}, "a flat": nil, "does not hold": []int8{1}, "2 values": []byte{1, 2}} {
		wantError(t, w.WriteArray(t.Context(), "a", zarr.ArraySpec{Type: byteType, Shape: []int64{1}}, values), text)
	}
}

func TestAFailedChunkIsNeverCommitted(t *testing.T) {
	ctx, zero, one := t.Context(), []int64{0}, []int64{1}
	for text, write := range map[string]func(flags, texts *zarr.ArrayWriter) error{
		"written before": func(a, _ *zarr.ArrayWriter) error { return a.WriteChunk(ctx, zero, []byte{0}) },
		"grid":           func(a, _ *zarr.ArrayWriter) error { return a.WriteChunk(ctx, []int64{2}, []byte{1}) },
		"2 bytes":        func(a, _ *zarr.ArrayWriter) error { return a.WriteChunk(ctx, one, []byte{1, 1}) },
		"0 or 1":         func(a, _ *zarr.ArrayWriter) error { return a.WriteChunk(ctx, one, []byte{2}) },
		"WriteChunk":     func(a, _ *zarr.ArrayWriter) error { return a.WriteStrings(ctx, one, []string{""}) },
		"WriteStrings":   func(_, a *zarr.ArrayWriter) error { return a.WriteChunk(ctx, nil, nil) },
		"UTF-8":          func(_, a *zarr.ArrayWriter) error { return a.WriteStrings(ctx, nil, []string{"\xff"}) },
	} {
		w, store := memoryWriter(t)
		flags, errFlags := w.AddArray("a", zarr.ArraySpec{Type: zarr.DataType{Kind: zarr.Bool, Size: 1}, Shape: []int64{2}, ChunkShape: one})
		texts, errTexts := w.AddArray("b", zarr.ArraySpec{Type: zarr.DataType{Kind: zarr.String}})
		noError(t, errors.Join(errFlags, errTexts, flags.WriteChunk(ctx, zero, []byte{1})))
		wantError(t, write(flags, texts), text)
		wantError(t, w.Commit(ctx), text)
		wantEqual(t, "keys left", len(store.Keys()), 0)
		wantCause(t, "a late write", flags.WriteChunk(ctx, one, []byte{1}), fs.ErrClosed)
	}
}

func TestAFailedPutIsUndoneMetadataFirst(t *testing.T) {
	for failAt := 1; failAt <= 4; failAt++ {
		w, store := memoryWriter(t)
		store.failAt = failAt
		_ = w.WriteArray(t.Context(), "a", zarr.ArraySpec{ChunkShape: []int64{1}}, []int{1, 2})
		err := w.Commit(t.Context())
		wantError(t, err, "the disk is full")
		wantCause(t, "the cause", err, syscall.ENOSPC)
		wantEqual(t, "keys left", len(store.Keys()), 0)
		if failAt == 4 {
			wantEqual(t, "deleted first", store.deletes[:2], []string{"zarr.json", "a/zarr.json"})
		}
	}
}

func TestTheSecondWriterOfAStoreFails(t *testing.T) {
	first, store := memoryWriter(t)
	second, err := zarr.NewWriter(t.Context(), store)
	noError(t, err)
	noError(t, first.WriteArray(t.Context(), "a", zarr.ArraySpec{}, []int32{1}))
	noError(t, second.WriteArray(t.Context(), "b", zarr.ArraySpec{}, []int32{2}))
	noError(t, first.Commit(t.Context()))
	wantCause(t, "commit", second.Commit(t.Context()), zarr.ErrExists)
	wantEqual(t, "keys", store.Keys(), []string{"a/c/0", "a/zarr.json", "zarr.json"})
	_, err = zarr.NewWriter(t.Context(), store)
	wantCause(t, "a third", err, zarr.ErrExists)
	_, err = zarr.NewWriter(t.Context(), memstore.New())
	wantCause(t, "a store with no Put", err, zarr.ErrReadOnly)
}

// BenchmarkWrite writes 256 MiB of a noisy field, as a store and as one plain synced file.
func BenchmarkWrite(b *testing.B) {
	values := make([]float32, 64<<20)
	for i := range values {
		values[i] = 280 + 20*float32(math.Sin(float64(i)/500)) + rand.Float32()
	}
	for _, cells := range []int{1 << 14, 1 << 20} {
		b.Run(fmt.Sprint("zarr/", cells), func(b *testing.B) {
			b.SetBytes(4 * int64(len(values)))
			b.ReportAllocs()
			for b.Loop() {
				w, err := zarr.Create(b.Context(), filepath.Join(b.TempDir(), "out"), zarr.CreateOptions{})
				noError(b, err)
				noError(b, w.WriteArray(b.Context(), "t", zarr.ArraySpec{ChunkShape: []int64{int64(cells)}}, values))
				noError(b, w.Commit(b.Context()))
			}
		})
	}
	b.Run("file", func(b *testing.B) {
		b.SetBytes(4 * int64(len(values)))
		for b.Loop() {
			f, err := os.Create(filepath.Join(b.TempDir(), "out"))
			noError(b, err)
			_, err = f.Write(pool.Bytes(values))
			noError(b, errors.Join(err, f.Sync(), f.Close()))
		}
	})
}
