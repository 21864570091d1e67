package pageindex_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/pageindex"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func stringArray(values ...string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

func uint32Array(values ...uint32) arrow.Array {
	b := array.NewUint32Builder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

// Index a column that lies in two files, replace one of them, and find rows by value.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "index")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	w, err := pageindex.NewWriter(ctx, dir)
	check(err)
	spec := pageindex.Spec{Kind: pageindex.Values, Type: arrow.BinaryTypes.String}
	b, err := w.NewSegment(spec)
	check(err)
	check(b.Add(ctx, []byte("north"), 1, stringArray("Rhine", "Elbe", "Rhone"), []uint32{0, 1, 2}))
	check(b.Add(ctx, []byte("south"), 1, stringArray("Po"), []uint32{0}))
	check(w.Replace(ctx, "river", b))

	b, err = w.NewSegment(spec)
	check(err)
	check(b.Add(ctx, []byte("south"), 2, stringArray("Po", "Ebro"), []uint32{0, 1}))
	check(w.Update(ctx, "river", b, nil, pageindex.MergeAll()))
	check(w.Commit(ctx))
	check(w.Close())

	catalog, err := pageindex.Open(ctx, pageindex.Dir(dir))
	check(err)
	index, err := catalog.Index(ctx, "river")
	check(err)
	matches, err := index.Search(ctx, pageindex.Or(pageindex.Prefix("Rh"), pageindex.In("Ebro", "Po")), 1_000_000)
	check(err)
	for part := range index.Parts {
		ids, _ := matches.Rows(part)
		fmt.Printf("%s, version %d: %v %v\n", part.Key, part.Stamp, matches.Verdict(part), ids)
	}
	// Output:
	// north, version 1: some [0 2]
	// south, version 2: all [0 1]
}

// A lookup also serves pages that are kept elsewhere.
func ExampleLookup() {
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Uint32
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "min", Type: text}, {Name: "max", Type: text}, {Name: "null_count", Type: number}, {Name: "page_idx", Type: number},
	}, nil)
	lookup, err := pageindex.NewLookup(array.NewRecordBatch(schema, []arrow.Array{
		stringArray("ant", "eel", "eel", "owl"),
		stringArray("eel", "eel", "fox", "yak"),
		uint32Array(0, 0, 0, 2),
		uint32Array(10, 11, 12, 13),
	}, 4))
	check(err)

	cached, err := lookup.MarshalBinary()
	check(err)
	lookup, err = pageindex.ParseLookup(cached)
	check(err)

	hits, err := lookup.Search(nil, pageindex.Equal("eel"))
	check(err)
	fmt.Println(hits)
	// Output: [{10 some} {11 all} {12 some}]
}
