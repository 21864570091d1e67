package spill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
)

// randomVector draws n values from a few, so that there are ties.
func randomVector(rng *rand.Rand, kind vec.Kind, n int) vec.Vector {
	few := vec.New(vec.Heap, kind, 1+rng.IntN(1<<rng.IntN(14)))
	for i := range few.Data {
		if few.Data[i] = byte(rng.Uint32()); kind == vec.Bool {
			few.Data[i] &= 1
		}
	}
	prefix := strings.Repeat("p", []int{0, 6, 300}[rng.IntN(3)])
	for i := range few.Text {
		few.Text[i] = prefix[:len(prefix)-rng.IntN(min(len(prefix), 2)+1)]
		for range rng.IntN(12) {
			few.Text[i] += []string{"\x00", "a", "\xff"}[rng.IntN(3)]
		}
	}
	if kind == vec.Float64 {
		copy(vec.Values[float64](&few), []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)})
	}
	if kind == vec.Uint64 {
		copy(vec.Values[uint64](&few), []uint64{math.MaxUint64, 0})
	}
	for i := range few.Len * rng.IntN(2) {
		if rng.IntN(5) == 0 {
			few.SetNull(i)
		}
	}
	places := make([]int, n)
	for i := range places {
		places[i] = rng.IntN(few.Len)
	}
	return few.Take(vec.Heap, places)
}

func take(batch *vec.Batch, places []int) *vec.Batch {
	out := &vec.Batch{Len: len(places)}
	for i := range batch.Columns {
		out.Columns = append(out.Columns, batch.Columns[i].Take(vec.Heap, places))
	}
	return out
}

func count(from, to int) (places []int) {
	for i := from; i < to; i++ {
		places = append(places, i)
	}
	return places
}

// sortedParts is the reference: it sorts each part of the rows on its own.
func sortedParts(batch *vec.Batch, keys []Key, part int) *vec.Batch {
	places := count(0, batch.Len)
	for rows := range slices.Chunk(places, max(part, 1)) {
		slices.SortStableFunc(rows, func(a, b int) int {
			for _, key := range keys {
				if v := &batch.Columns[key.Column]; v.Key(a) != v.Key(b) {
					return v.Key(a).Compare(v.Key(b), key.Descending)
				}
			}
			return 0
		})
	}
	return take(batch, places)
}

func cell(v *vec.Vector, i int) string {
	switch w := v.Kind.Width(); {
	case v.IsNull(i):
		return "null"
	case v.Kind == vec.Text:
		return "=" + v.Text[i]
	default:
		return "=" + string(v.Data[i*w:][:w])
	}
}

func mustAdd(t testing.TB, s *Sorter, batch *vec.Batch) {
	t.Helper()
	if err := s.Add(batch); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, s *Sorter, want *vec.Batch) {
	t.Helper()
	for row := 0; ; {
		got, err := s.Next()
		if err != nil || got == nil {
			if err != nil || row != want.Len {
				t.Fatalf("%d rows of %d, and then %v", row, want.Len, err)
			}
			return
		}
		for c := range got.Columns {
			for i := range got.Len {
				if a, b := cell(&got.Columns[c], i), cell(&want.Columns[c], row+i); a != b {
					t.Fatalf("row %d of column %d is %q, want %q", row+i, c, a, b)
				}
			}
		}
		row += got.Len
		got.Release()
	}
}

func TestAgreesWithAStableSort(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			all := &vec.Batch{Len: []int{0, 1, 70, 5000, 20000, 20000}[seed%6]}
			var keys []Key
			for c := range 5 {
				kind := vec.Kind(rng.IntN(int(vec.Text) + 3))
				all.Columns = append(all.Columns, randomVector(rng, min(kind, vec.Text), all.Len))
				if kind.IsOrdered() && rng.IntN(2) == 0 {
					keys = slices.Insert(keys, rng.IntN(len(keys)+1), Key{c, rng.IntN(2) == 0})
				}
			}
			all = sortedParts(all, keys, []int{1, 1, 700}[rng.IntN(3)])
			want := sortedParts(all, keys, all.Len)
			for _, room := range []int64{0, 1 << 30} {
				b := budget.New(1 << 30)
				s := NewSorter(t.Context(), b, room, t.TempDir(), keys)
				for rows := range slices.Chunk(count(0, all.Len), 1+rng.IntN(9000)) {
					mustAdd(t, s, take(all, rows))
				}
				expect(t, s, want)
				s.Close()
				s.Close()
				if b.Free() != 1<<30 {
					t.Errorf("%d bytes are still reserved", 1<<30-b.Free())
				}
			}
		})
	}
}

// numbers returns a float32 key at random, and the row's number.
func numbers(n int) *vec.Batch {
	rng := rand.New(rand.NewPCG(1, 2))
	batch := &vec.Batch{Len: n, Columns: []vec.Vector{vec.New(vec.Heap, vec.Float32, n), vec.New(vec.Heap, vec.Int64, n)}}
	for i := range n {
		vec.Values[float32](&batch.Columns[0])[i] = float32(rng.NormFloat64())
		vec.Values[int64](&batch.Columns[1])[i] = int64(i)
	}
	return batch
}

// tiles returns the positions of a grid of 8 by n, which comes in tiles of 8 by width.
func tiles(n, width int) *vec.Batch {
	batch := &vec.Batch{Len: 8 * n, Columns: []vec.Vector{vec.New(vec.Heap, vec.Int64, 8*n), vec.New(vec.Heap, vec.Int64, 8*n)}}
	for i := range batch.Len {
		vec.Values[int64](&batch.Columns[0])[i] = int64(i / width % 8)
		vec.Values[int64](&batch.Columns[1])[i] = int64(i/(8*width)*width + i%width)
	}
	return batch
}

func TestMergesInPassesWithinItsRoom(t *testing.T) {
	all, keys, b, dir := numbers(200_000), []Key{{Column: 0}}, budget.New(1<<30), t.TempDir()
	s := NewSorter(t.Context(), b, 0, dir, keys)
	defer s.Close()
	mustAdd(t, s, all)
	adding, runs := 1<<30-b.Free(), len(s.runs)
	if err := s.finish(); err != nil || len(s.runs) >= runs {
		t.Fatalf("%d runs became %d: %v", runs, len(s.runs), err)
	}
	if merging := 1<<30 - b.Free(); adding < minRoom/2 || max(adding, merging) > minRoom+100 {
		t.Errorf("reserved %d and then %d bytes in a room of %d", adding, merging, minRoom)
	}
	if names, _ := os.ReadDir(dir); len(names) > 0 && runtime.GOOS != "windows" {
		t.Errorf("a kill would leave %v", names)
	}
	s.out = newBuilder(s.buffer.layout, 1<<20)
	expect(t, s, sortedParts(all, keys, all.Len))
}

func TestTilesAreMergedByStretches(t *testing.T) {
	all, keys := tiles(2000, 200), []Key{{Column: 0}, {Column: 1}}
	for _, room := range []int64{0, 1 << 30} {
		s := NewSorter(t.Context(), budget.New(1<<30), room, t.TempDir(), keys)
		mustAdd(t, s, all)
		if err := s.finish(); err != nil {
			t.Fatal(err)
		}
		s.out = newBuilder(s.buffer.layout, 1<<20)
		m := s.result.(*merger)
		expect(t, s, sortedParts(all, keys, all.Len))
		if m.steps > all.Len/50 {
			t.Errorf("%d steps for %d rows", m.steps, all.Len)
		}
	}
}

func TestLongTextComesInSmallBatches(t *testing.T) {
	all := &vec.Batch{Len: 40, Columns: []vec.Vector{vec.New(vec.Heap, vec.Text, 40)}}
	for i := range all.Len {
		all.Columns[0].Text[i] = strings.Repeat("x", 300_000) + fmt.Sprint(i%7)
	}
	s := NewSorter(t.Context(), budget.New(1), 0, t.TempDir(), []Key{{0, true}})
	defer s.Close()
	mustAdd(t, s, all)
	if got, err := s.Next(); err != nil || got.Len != 1 || !strings.HasSuffix(got.Columns[0].Text[0], "6") {
		t.Errorf("the first batch is not just the greatest row: %v", err)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFailures(t *testing.T) {
	dir := t.TempDir()
	for name, c := range map[string]struct {
		dir    string
		damage func(s *Sorter, cancel func())
		want   error
	}{
		"no folder": {filepath.Join(dir, "missing"), func(*Sorter, func()) {}, fs.ErrNotExist},
		"full disk": {dir, func(s *Sorter, _ func()) { s.file.out.Reset(fullDisk{}) }, syscall.ENOSPC},
		"cancelled": {dir, func(_ *Sorter, cancel func()) { cancel() }, context.Canceled},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		b := budget.New(1 << 30)
		s := NewSorter(ctx, b, 0, c.dir, []Key{{Column: 0}})
		mustAdd(t, s, numbers(100)) // these fit, and need no folder
		_ = s.Add(numbers(20000))
		c.damage(s, cancel)
		_, err := s.Next()
		if !errors.Is(err, c.want) || ctx.Err() == nil && !strings.Contains(err.Error(), c.dir+":") {
			t.Errorf("%s: got %v", name, err)
		}
		if names, _ := os.ReadDir(dir); len(names) > 0 || b.Free() != 1<<30 {
			t.Errorf("%s: left %v, and %d bytes", name, names, 1<<30-b.Free())
		}
		cancel()
	}
}

func BenchmarkSort(b *testing.B) {
	for _, c := range []struct {
		name string
		rows *vec.Batch
		keys []Key
	}{
		{"random", numbers(19 << 20), []Key{{Column: 0}}},
		{"tiles", tiles(19<<17, 1024), []Key{{Column: 0}, {Column: 1}}},
	} {
		for _, room := range []int64{24, 1024} {
			b.Run(fmt.Sprintf("%s/%dMiB", c.name, room), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					s := NewSorter(b.Context(), budget.New(1<<30), room<<20, b.TempDir(), c.keys)
					mustAdd(b, s, c.rows)
					for batch, err := s.Next(); batch != nil || err != nil; batch, err = s.Next() {
						if err != nil {
							b.Fatal(err)
						}
						batch.Release()
					}
				}
			})
		}
	}
}
