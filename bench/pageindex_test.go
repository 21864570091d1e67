package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/btree"
	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/pageindex"
)

// pageindexKeys maps numbers to keys of one type, in order.
type pageindexKeys struct {
	name string
	typ  arrow.DataType
	key  func(n int) any
}

var pageindexKeyTypes = []pageindexKeys{
	{"int64", arrow.PrimitiveTypes.Int64, func(n int) any { return int64(n) }},
	{"string", arrow.BinaryTypes.String, func(n int) any { return fmt.Sprintf("gauge-%010d", n) }},
}

func (k pageindexKeys) array(n int, number func(i int) int) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, k.typ)
	for i := range n {
		switch key := k.key(number(i)).(type) {
		case int64:
			b.(*array.Int64Builder).Append(key)
		case string:
			b.(*array.StringBuilder).Append(key)
		}
	}
	return b.NewArray()
}

func pageindexCheck(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// pageindexSpan is how many keys a page of a lookup spans.
const pageindexSpan = 100

// lookupFile returns the stored lookup of so many sorted pages.
func (k pageindexKeys) lookupFile(b *testing.B, pages int) []byte {
	nulls, numbers := array.NewUint32Builder(memory.DefaultAllocator), array.NewUint32Builder(memory.DefaultAllocator)
	for i := range pages {
		nulls.Append(0)
		numbers.Append(uint32(i))
	}
	u32 := arrow.PrimitiveTypes.Uint32
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "min", Type: k.typ}, {Name: "max", Type: k.typ}, {Name: "null_count", Type: u32}, {Name: "page_idx", Type: u32},
	}, nil)
	lookup, err := pageindex.NewLookup(array.NewRecordBatch(schema, []arrow.Array{
		k.array(pages, func(i int) int { return i * pageindexSpan }),
		k.array(pages, func(i int) int { return (i+1)*pageindexSpan - 1 }),
		nulls.NewArray(), numbers.NewArray(),
	}, int64(pages)))
	pageindexCheck(b, err)
	file, err := lookup.MarshalBinary()
	pageindexCheck(b, err)
	return file
}

// The baseline copies a lookup into a B-tree of boxed keys. It is spared the
// parsing of the file, and may assume that pages do not overlap.
type (
	pageindexTree struct{ *btree.BTreeG[pageindexNode] }
	pageindexNode struct {
		min, max    any
		nulls, page uint32
	}
)

func pageindexCompare(a, b any) int {
	if a, ok := a.(int64); ok {
		return cmp.Compare(a, b.(int64))
	}
	return strings.Compare(a.(string), b.(string))
}

func newPageindexTree(batch arrow.RecordBatch) pageindexTree {
	tree := btree.NewG(32, func(a, b pageindexNode) bool {
		order := pageindexCompare(a.min, b.min)
		return order < 0 || order == 0 && a.page < b.page
	})
	box := func(column arrow.Array, i int) any {
		if ints, ok := column.(*array.Int64); ok {
			return ints.Value(i)
		}
		return strings.Clone(column.(*array.String).Value(i))
	}
	lo, hi, nulls := batch.Column(0), batch.Column(1), batch.Column(2).(*array.Uint32)
	for i, page := range batch.Column(3).(*array.Uint32).Values() {
		tree.ReplaceOrInsert(pageindexNode{box(lo, i), box(hi, i), nulls.Value(i), page})
	}
	return pageindexTree{tree}
}

// search appends the pages that can hold keys from lo to hi.
func (t pageindexTree) search(hits []pageindex.Hit, lo, hi any) []pageindex.Hit {
	pivot := pageindexNode{min: lo, page: math.MaxUint32}
	t.DescendLessOrEqual(pivot, func(n pageindexNode) bool {
		if pageindexCompare(n.max, lo) >= 0 {
			hits = append(hits, pageindex.Hit{Page: n.page, Verdict: pageindex.Some})
		}
		return pageindexCompare(n.min, lo) == 0 // a run of this key may start in an earlier page
	})
	if pageindexCompare(lo, hi) == 0 {
		return hits
	}
	t.AscendGreaterOrEqual(pivot, func(n pageindexNode) bool {
		verdict := pageindex.All
		if pageindexCompare(n.max, hi) > 0 {
			if pageindexCompare(n.min, hi) > 0 {
				return false
			}
			verdict = pageindex.Some
		} else if n.nulls > 0 {
			verdict = pageindex.Some
		}
		hits = append(hits, pageindex.Hit{Page: n.page, Verdict: verdict})
		return true
	})
	return hits
}

// pageindexHeap returns the live heap that build's result takes.
func pageindexHeap(build func() any) float64 {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&before)
	kept := build()
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(kept)
	return float64(after.HeapAlloc) - float64(before.HeapAlloc)
}

// BenchmarkPageLookup sets the lookup batch beside a B-tree of boxed keys.
// The range covers a hundredth of the pages.
func BenchmarkPageLookup(b *testing.B) {
	for _, k := range pageindexKeyTypes {
		for _, pages := range []int{1000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", k.name, pages), func(b *testing.B) { pageindexLookups(b, k, pages) })
		}
	}
}

func pageindexLookups(b *testing.B, k pageindexKeys, pages int) {
	file := k.lookupFile(b, pages)
	parse := func(file []byte) *pageindex.Lookup {
		lookup, err := pageindex.ParseLookup(file)
		pageindexCheck(b, err)
		return lookup
	}
	lookup := parse(file)
	b.Run("load/batch", func(b *testing.B) {
		for b.Loop() {
			parse(file)
		}
		b.ReportMetric(pageindexHeap(func() any { return parse(append([]byte(nil), file...)) }), "heap-B")
	})
	b.Run("load/btree", func(b *testing.B) {
		for b.Loop() {
			newPageindexTree(lookup.Batch())
		}
		b.ReportMetric(pageindexHeap(func() any { return newPageindexTree(lookup.Batch()) }), "heap-B")
	})

	tree, rng := newPageindexTree(lookup.Batch()), rand.New(rand.NewPCG(1, 2))
	for _, shape := range []struct {
		name          string
		values, width int
	}{{"equal", 1, 0}, {"range", 1, pages * pageindexSpan / 100}, {"in30", 30, 0}} {
		const n = 1024
		var queries [n]pageindex.Query
		var ranges [n][][2]any
		for i := range queries {
			var values []any
			stride := (pages*pageindexSpan - shape.width) / shape.values
			for v := range shape.values {
				at := v*stride + rng.IntN(stride)
				values, ranges[i] = append(values, k.key(at)), append(ranges[i], [2]any{k.key(at), k.key(at + shape.width)})
			}
			if queries[i] = pageindex.In(values...); shape.width > 0 {
				queries[i] = pageindex.Between(pageindex.Bound{Value: ranges[i][0][0]}, pageindex.Bound{Value: ranges[i][0][1]})
			}
		}
		var hits []pageindex.Hit
		b.Run(shape.name+"/batch", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				var err error
				hits, err = lookup.Search(hits[:0], queries[i%n])
				pageindexCheck(b, err)
			}
		})
		b.Run(shape.name+"/btree", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				hits = hits[:0]
				for _, r := range ranges[i%n] {
					hits = tree.search(hits, r[0], r[1])
				}
			}
		})
	}
}

// pageindexColumn is a column in parts of one length.
type pageindexColumn struct {
	spec  pageindex.Spec
	parts []arrow.Array
	ids   []uint32
}

// newPageindexColumn returns distinct keys: scattered over all parts, or in the order of the rows.
func newPageindexColumn(k pageindexKeys, kind pageindex.Kind, parts, rows int, scattered bool) pageindexColumn {
	c := pageindexColumn{spec: pageindex.Spec{Kind: kind, Type: k.typ}, ids: make([]uint32, rows)}
	number := func(i int) int { return i }
	if scattered {
		order := rand.New(rand.NewPCG(3, 4)).Perm(parts * rows)
		number = func(i int) int { return order[i] }
	}
	for p := range parts {
		c.parts = append(c.parts, k.array(rows, func(i int) int { return number(p*rows + i) }))
	}
	for i := range c.ids {
		c.ids[i] = uint32(i)
	}
	return c
}

// update commits the parts [from, to) to the index in dir.
func (c pageindexColumn) update(b *testing.B, dir string, from, to int, merge pageindex.Merge, opts ...pageindex.Option) {
	ctx := context.Background()
	w, err := pageindex.NewWriter(ctx, dir, opts...)
	pageindexCheck(b, err)
	segment, err := w.NewSegment(c.spec)
	pageindexCheck(b, err)
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for p := from; p < to; p++ {
		workers.Go(func() error { return segment.Add(ctx, fmt.Appendf(nil, "%08d", p), 0, c.parts[p], c.ids) })
	}
	pageindexCheck(b, workers.Wait())
	pageindexCheck(b, w.Update(ctx, "column", segment, nil, merge))
	pageindexCheck(b, w.Commit(ctx))
	pageindexCheck(b, w.Close())
}

// BenchmarkPageMerge merges 8 segments, beside a rebuild. The rebuild is given
// its values in memory, so it is spared the reading and decoding of a store.
func BenchmarkPageMerge(b *testing.B) {
	const segments, parts = 8, 64
	for _, k := range pageindexKeyTypes {
		for _, c := range []struct {
			name      string
			kind      pageindex.Kind
			scattered bool
		}{{"values-scattered", pageindex.Values, true}, {"values-appended", pageindex.Values, false}, {"chunks", pageindex.Chunks, true}} {
			b.Run(k.name+"/"+c.name, func(b *testing.B) {
				rows := 1 << 18
				if k.name == "string" {
					rows = 1 << 16
				}
				column, source, dir := newPageindexColumn(k, c.kind, parts, rows, c.scattered), b.TempDir(), b.TempDir()
				for s := range segments {
					column.update(b, source, s*parts/segments, (s+1)*parts/segments, pageindex.MergeNewest(0))
				}
				b.Run("merge", func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						pageindexCheck(b, os.RemoveAll(dir))
						pageindexCheck(b, os.CopyFS(dir, os.DirFS(source)))
						b.StartTimer()
						column.update(b, dir, 0, 0, pageindex.MergeAll())
					}
				})
				b.Run("rebuild", func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						pageindexCheck(b, os.RemoveAll(dir))
						b.StartTimer()
						column.update(b, dir, 0, parts, pageindex.MergeAll())
					}
				})
			})
		}
	}
}

// BenchmarkPageOpen opens an index from its files, and searches it for one value.
func BenchmarkPageOpen(b *testing.B) {
	for _, c := range []struct {
		kind        pageindex.Kind
		parts, rows int
	}{{pageindex.Chunks, 10_000, 100}, {pageindex.Values, 60, 500_000}} {
		b.Run(fmt.Sprintf("%s/%dx%d", c.kind, c.parts, c.rows), func(b *testing.B) {
			ctx, dir := context.Background(), b.TempDir()
			column := newPageindexColumn(pageindexKeyTypes[0], c.kind, c.parts, c.rows, true)
			column.update(b, dir, 0, c.parts, pageindex.MergeAll(), pageindex.WithMemory(32<<20))
			for b.Loop() {
				catalog, err := pageindex.Open(ctx, pageindex.Dir(dir))
				pageindexCheck(b, err)
				index, err := catalog.Index(ctx, "column")
				pageindexCheck(b, err)
				_, err = index.Search(ctx, pageindex.Equal(12_345), 1<<20)
				pageindexCheck(b, err)
			}
		})
	}
}
