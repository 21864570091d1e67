package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

// Run tests store, which must start empty, and the optional interfaces that it
// implements. It calls put, never during a request, to add or replace keys;
// store must see them at once. A [zarr.Lister] gets more than 1,000 keys, so
// that its listings need several pages.
func Run(t *testing.T, store zarr.Store, put func(objects map[string][]byte) error) {
	t.Helper()
	s := &suite{store: store, put: put, objects: map[string][]byte{}}
	s.add(t, sample())
	t.Run("Whole", s.whole)
	t.Run("Ranges", s.ranges)
	t.Run("Limit", s.limit)
	t.Run("Absent", s.absent)
	t.Run("Escape", s.escape)
	t.Run("Cancel", s.cancel)
	t.Run("Concurrent", s.concurrent)
	t.Run("Change", s.change)
	if lister, ok := store.(zarr.Lister); ok {
		t.Run("List", func(t *testing.T) { s.list(t, lister) })
	}
}

type suite struct {
	store   zarr.Store
	put     func(map[string][]byte) error
	objects map[string][]byte
}

const (
	empty, tiny, small, large = "a/c/0/0", "a/c/0/1", "a/c/0/2", "a/c/1/0"
	smallSize, largeSize      = 1000, 600_000
)

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b) // never fails
	return b
}

func sample() map[string][]byte {
	objects := map[string][]byte{
		"zarr.json": []byte(`{"zarr_format": 3, "node_type": "group"}`),
		"a/.zattrs": []byte(`{"history": "` + strings.Repeat("long ", 500) + `"}`),
		"ab/0.0":    noise(1, 10),
		empty:       {}, tiny: {7}, small: noise(2, smallSize), large: noise(3, largeSize),
	}
	names := []string{"a b", "a+b", "a%20b", "100%", "a#b", "a&b=c", "a;b", "température", "温度", "__0x41__"}
	if runtime.GOOS != "windows" {
		names = append(names, "a?b", "a:b")
	}
	for _, name := range names {
		objects["odd/"+name+"/0"] = []byte(name)
	}
	return objects
}

func (s *suite) add(t *testing.T, objects map[string][]byte) {
	t.Helper()
	maps.Copy(s.objects, objects)
	if err := s.put(objects); err != nil {
		t.Fatalf("filling the store: %v", err)
	}
}

// cut is what a request means, written apart from the stores' own arithmetic.
func cut(value []byte, req zarr.Request) []byte {
	first := req.Offset
	if first < 0 {
		first += int64(len(value))
	}
	part := value[min(max(first, 0), int64(len(value))):]
	if req.Length > 0 {
		part = part[:min(max(req.Length+min(first, 0), 0), int64(len(part)))]
	}
	return part
}

// get checks the answer to a request, and returns its Info.
func (s *suite) get(t *testing.T, key string, req zarr.Request) zarr.Info {
	t.Helper()
	what := fmt.Sprintf("Get(%q, offset %d, length %d)", key, req.Offset, req.Length)
	obj, err := s.store.Get(t.Context(), key, req)
	value := s.objects[key]
	switch want := cut(value, req); {
	case err != nil:
		t.Errorf("%s: %v", what, err)
	case !bytes.Equal(obj.Data, want):
		t.Errorf("%s gave %d bytes that are not the %d wanted", what, len(obj.Data), len(want))
	case obj.Size != -1 && obj.Size != int64(len(value)):
		t.Errorf("%s gave size %d, want %d", what, obj.Size, len(value))
	}
	return obj.Info
}

func (s *suite) whole(t *testing.T) {
	statter, _ := s.store.(zarr.Statter)
	for key, value := range s.objects {
		got := s.get(t, key, zarr.Request{})
		if statter == nil {
			continue
		}
		info, err := statter.Stat(t.Context(), key)
		if err != nil || info.Version != got.Version || info.Size != -1 && info.Size != int64(len(value)) {
			t.Errorf("Stat(%q) = %+v, %v; Get gave %+v", key, info, err, got)
		}
	}
}

// dirty returns a longer buffer than asked for, as a pool does.
func dirty(n int) []byte { return bytes.Repeat([]byte{0xAA}, n+9)[:n] }

func (s *suite) ranges(t *testing.T) {
	for _, key := range []string{empty, tiny, small, large} {
		version := s.get(t, key, zarr.Request{}).Version
		n := int64(len(s.objects[key]))
		for i, r := range [][2]int64{
			{0, 0}, {0, 1}, {0, n}, {0, n + 1}, {1, 0}, {n / 2, 10}, {n - 1, 1}, {n - 1, 5}, {n, 0}, {n, 1}, {n + 50, 3},
			{-1, 0}, {-16, 0}, {-16, 4}, {-16, 100}, {-n, 0}, {-n - 5, 0}, {-n - 5, 7}, {-n - 5, 2}, {1, math.MaxInt64},
		} {
			req := zarr.Request{Offset: r[0], Length: r[1]}
			if i%2 == 0 {
				req.Alloc = dirty
			}
			if got := s.get(t, key, req).Version; got != version {
				t.Errorf("range %v of %q has version %q, but the whole has %q", r, key, got, version)
			}
		}
	}
}

func (s *suite) limit(t *testing.T) {
	s.get(t, small, zarr.Request{Limit: smallSize})
	s.get(t, small, zarr.Request{Offset: smallSize - 10, Length: 500, Limit: 10})
	s.get(t, large, zarr.Request{Offset: 5, Length: 10, Limit: 10})
	s.get(t, large, zarr.Request{Offset: -10, Limit: 10})
	for _, req := range []zarr.Request{{Limit: largeSize - 1}, {Length: 11, Limit: 10}, {Offset: -11, Limit: 10}} {
		req.Alloc = func(n int) []byte {
			if int64(n) > req.Limit {
				t.Errorf("Alloc(%d) with a limit of %d", n, req.Limit)
			}
			return dirty(n)
		}
		if _, err := s.store.Get(t.Context(), large, req); !errors.Is(err, zarr.ErrTooLarge) {
			t.Errorf("offset %d, length %d, limit %d: got %v, want ErrTooLarge", req.Offset, req.Length, req.Limit, err)
		}
	}
}

// each calls check with the outcome of each way to ask for a key.
func (s *suite) each(ctx context.Context, key string, check func(call string, err error)) {
	for _, req := range []zarr.Request{{}, {Offset: 2, Length: 3}, {Offset: -4}} {
		_, err := s.store.Get(ctx, key, req)
		check(fmt.Sprintf("Get(%q, offset %d)", key, req.Offset), err)
	}
	if statter, ok := s.store.(zarr.Statter); ok {
		_, err := statter.Stat(ctx, key)
		check(fmt.Sprintf("Stat(%q)", key), err)
	}
}

func (s *suite) absent(t *testing.T) {
	for _, key := range []string{".zgroup", "a/c/0/9", "a/c/9/0", "none/c/0/0", "ab/0", "ab/0.0/zarr.json", "odd/a%2Bb/0"} {
		s.each(t.Context(), key, func(call string, err error) {
			if !errors.Is(err, zarr.ErrNotFound) {
				t.Errorf("%s: got %v, want ErrNotFound", call, err)
			}
		})
	}
}

func (s *suite) escape(t *testing.T) {
	for _, key := range []string{"", "../zarr.json", "a/../zarr.json", "/zarr.json", `a\..\zarr.json`} {
		s.each(t.Context(), key, func(call string, err error) {
			if err == nil {
				t.Errorf("%s succeeded, but a key is no path to resolve", call)
			}
		})
	}
}

func (s *suite) cancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check := func(call string, err error) {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s with a cancelled context: got %v", call, err)
		}
	}
	s.each(ctx, small, check)
	if lister, ok := s.store.(zarr.Lister); ok {
		check("List", lister.List(ctx, "", true, func(zarr.Entry) error { return nil }))
	}
}

func (s *suite) concurrent(t *testing.T) {
	var wg sync.WaitGroup
	for i := range int64(32) {
		wg.Go(func() {
			s.get(t, small, zarr.Request{Offset: i, Length: 100, Alloc: dirty})
			s.get(t, large, zarr.Request{Offset: i * 1000, Length: 100})
		})
	}
	wg.Wait()
}

func (s *suite) change(t *testing.T) {
	held, err := s.store.Get(t.Context(), small, zarr.Request{})
	if err != nil {
		t.Fatal(err)
	}
	old, size := s.objects[small], smallSize
	if !held.Changed.IsZero() {
		size++ // a clock need not have ticked
	}
	s.add(t, map[string][]byte{small: noise(4, size), "a/c/0/9": {1}})
	if after := s.get(t, small, zarr.Request{}); held.Version != "" && after.Version == held.Version {
		t.Errorf("the version stayed %q when the value changed", after.Version)
	}
	if !bytes.Equal(held.Data, old) {
		t.Error("the bytes of an earlier answer changed")
	}
	s.get(t, "a/c/0/9", zarr.Request{}) // was absent
}
