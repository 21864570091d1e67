package pageindex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"
)

// A model is what an index should hold: for each key a plain slice of ranks.
type model struct {
	ladder
	kind     Kind
	parts    map[string]modelPart
	segments int
}

type modelPart struct {
	ranks []int
	stamp uint64
}

// Ids are not positions, so that mixing them up shows.
func idOf(row int) uint32 { return math.MaxUint32 - uint32(row)*1000 }

func TestRandomHistoriesAgreeWithAPlainSlice(t *testing.T) {
	for i, l := range ladders() {
		for _, kind := range []Kind{Chunks, Values, Tiles, Bitmap} {
			t.Run(fmt.Sprint(l.typ, " ", kind), func(t *testing.T) {
				seeds := 1
				if i < 3 {
					seeds = 6
				}
				for seed := range seeds {
					m := model{ladder: l, kind: kind, parts: map[string]modelPart{}}
					m.run(t, rand.New(rand.NewPCG(uint64(i), uint64(seed))))
				}
			})
		}
	}
}

func (m *model) run(t *testing.T, rng *rand.Rand) {
	dir := t.TempDir()
	w := testWriter(t, dir, WithMemory([]int64{500, 1 << 20, 64 << 20}[rng.IntN(3)]))
	var c *Catalog
	for step := range 8 {
		m.change(t, w, rng, uint64(step))
		if step < 7 && rng.IntN(4) == 0 {
			continue // the next change builds on what is only staged
		}
		check(t, w.Commit(t.Context()))
		if c == nil {
			c = must(Open(t.Context(), Dir(dir), WithCache(int64(rng.IntN(3000)))))
		}
		c = must(c.Refresh(t.Context()))
		check(t, c.Verify(t.Context(), "a"))
		x := must(c.Index(t.Context(), "a"))
		m.checkParts(t, x)
		for range 12 {
			m.checkSearch(t, x, rng)
		}
		if got, want := len(snapshot(t, dir)), 1+m.segments*map[Kind]int{Chunks: 2, Values: 4, Tiles: 3, Bitmap: 4}[m.kind]; got != want {
			t.Fatalf("%d files, want %d", got, want)
		}
	}
}

// change writes, appends, resizes and deletes some parts, and stages that.
func (m *model) change(t *testing.T, w *Writer, rng *rand.Rand, stamp uint64) {
	b := must(w.NewSegment(Spec{Kind: m.kind, Type: m.typ, PageSize: []int{1, 2, 5, 0, 3000}[rng.IntN(5)]}))
	replace := m.segments == 0 || rng.IntN(12) == 0
	if replace {
		clear(m.parts)
	}
	deleted := fmt.Sprint(rng.IntN(14))
	delete(m.parts, deleted)
	written := rng.Perm(14)[:rng.IntN(7)]
	var g errgroup.Group
	for _, n := range written {
		key, ranks := fmt.Sprint(n), m.ranks(rng)
		if old := m.parts[key].ranks; rng.IntN(3) == 0 {
			ranks = slices.Concat(old[:rng.IntN(len(old)+1)], ranks)
		}
		m.parts[key] = modelPart{ranks, stamp}
		cut := rng.IntN(len(ranks) + 1)
		for _, window := range [][2]int{{0, cut}, {cut, len(ranks)}} {
			var ids []uint32
			for row := window[0]; row < window[1]; row++ {
				ids = append(ids, idOf(row))
			}
			g.Go(func() error {
				return b.Add(t.Context(), []byte(key), stamp, m.array(ranks[window[0]:window[1]], true), ids)
			})
		}
	}
	check(t, g.Wait())
	if replace {
		m.segments = 1
		check(t, w.Replace(t.Context(), "a", b))
		return
	}
	merge, folded := MergeAll(), m.segments
	if n := rng.IntN(7); n > 0 {
		n = max(0, n-4)
		merge, folded = MergeNewest(n), min(n, m.segments)
	}
	if len(written) > 0 || folded > 0 {
		m.segments += 1 - folded
	}
	check(t, w.Update(t.Context(), "a", b, func(p Part) bool { return string(p.Key) == deleted }, merge))
}

// extremes returns the least and greatest rank, or nulls, and how many ranks are null.
func extremes(ranks []int) (lo, hi, nulls int) {
	values := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return rank == null })
	if len(values) == 0 {
		return null, null, len(ranks)
	}
	return slices.Min(values), slices.Max(values), len(ranks) - len(values)
}

func (m *model) checkParts(t *testing.T, x *Index) {
	var parts int
	var rows int64
	for _, s := range x.Segments() {
		parts, rows = parts+s.Parts, rows+s.Rows
	}
	if len(x.Segments()) != m.segments || parts != len(m.parts) || len(slices.Collect(x.Parts)) != parts {
		t.Fatalf("%d parts in %d segments, want %d in %d", parts, len(x.Segments()), len(m.parts), m.segments)
	}
	for n := range 14 {
		want, live := m.parts[fmt.Sprint(n)]
		p, ok := x.Part(fmt.Append(nil, n))
		lo, hi, nulls := extremes(want.ranks)
		if ok != live || p.Stamp != want.stamp || p.Rows != int64(len(want.ranks)) || p.Nulls != int64(nulls) {
			t.Fatalf("part %d is %+v, %v; want %v, %v", n, p, ok, want, live)
		}
		if rows -= p.Rows; live {
			least, greatest, row := x.Bounds(p)
			bounds, at := m.array([]int{lo, hi}, false), int64(row)
			if !array.SliceEqual(least, at, at+1, bounds, 0, 1) || !array.SliceEqual(greatest, at, at+1, bounds, 1, 2) {
				t.Fatalf("part %d has the bounds %s and %s, want %v", n, least.ValueStr(row), greatest.ValueStr(row), bounds)
			}
		}
	}
	if rows != 0 {
		t.Fatalf("the segments count %d rows too many", rows)
	}
}

func (m *model) checkSearch(t *testing.T, x *Index, rng *rand.Rand) {
	q, match := m.query(rng)
	maxRows := []int64{-1, math.MaxInt64, math.MaxInt64}[rng.IntN(3)]
	got := must(x.Search(t.Context(), q, maxRows))
	var counts [3]int
	for p := range x.Parts {
		ranks := m.parts[string(p.Key)].ranks
		var want []uint32
		for row, rank := range slices.Backward(ranks) {
			if match[rank] {
				want = append(want, idOf(row))
			}
		}
		truth := Some
		if len(want) == 0 {
			truth = None
		} else if len(want) == len(ranks) {
			truth = All
		}
		ids, exact := got.Rows(p)
		v := got.Verdict(p)
		if counts[v]++; m.kind.pagesInParts() {
			m.checkPages(t, x, p, got, match)
		}
		// Bounds tell all there is to know of a part that holds one value.
		lo, hi, _ := extremes(ranks)
		if exact != (m.kind == Values && maxRows > 0) || exact && !slices.Equal(ids, want) || v != truth && (exact || v != Some || lo == hi) {
			t.Fatalf("%+v on ranks %v: %v with ids %v (exact %v), want %v with %v", q, ranks, v, ids, exact, truth, want)
		}
	}
	if none, some, all := got.Count(); counts != [3]int{none, some, all} {
		t.Fatalf("Count() = %d, %d, %d, want %v", none, some, all, counts)
	}
}

// checkPages checks that each row of a part lies in one page, whose counts, bounds and verdict agree with its rows.
func (m *model) checkPages(t *testing.T, x *Index, p Part, got *Matches, match map[int]bool) {
	all, covered := m.parts[string(p.Key)].ranks, 0
	for _, page := range x.Pages(nil, p) {
		ids := []Range{page.Tile}
		if m.kind == Bitmap {
			ids = must(x.IDs(t.Context(), []Page{page}))[0]
		}
		var ranks []int
		matched := 0
		for row, rank := range all {
			if slices.ContainsFunc(ids, func(r Range) bool { return r.First <= idOf(row) && idOf(row) <= r.Last }) {
				if ranks = append(ranks, rank); match[rank] {
					matched++
				}
			}
		}
		covered += len(ranks)
		lo, hi, nulls := extremes(ranks)
		least, greatest, row := x.PageBounds(page)
		bounds, at, v := m.array([]int{lo, hi}, false), int64(row), got.PageVerdict(page)
		if page.Rows != int64(len(ranks)) || page.Nulls != int64(nulls) || v == None && matched > 0 || v == All && matched < len(ranks) ||
			!array.SliceEqual(least, at, at+1, bounds, 0, 1) || !array.SliceEqual(greatest, at, at+1, bounds, 1, 2) {
			t.Fatalf("page %+v with the verdict %v has the ranks %v, of which %d match", page, v, ranks, matched)
		}
		if at := int64(page.Value); m.kind == Bitmap && (v == Some || !array.SliceEqual(x.Distinct(p.Segment), at, at+1, bounds, 0, 1)) {
			t.Fatalf("the bitmap of the ranks %v has the verdict %v, and value %d of %v", ranks, v, at, x.Distinct(p.Segment))
		}
	}
	if covered != len(all) {
		t.Fatalf("the pages have %d of %d rows", covered, len(all))
	}
}
