package zarr_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"testing/fstest"

	"github.com/zarrq/zarrq/zarr"
)

// exampleStore has one array of 2 by 4 cells, whose second chunk is absent.
func exampleStore() zarr.Store {
	return zarr.NewFSStore(fstest.MapFS{
		".zgroup":      {Data: []byte(`{"zarr_format": 2}`)},
		"rain/.zattrs": {Data: []byte(`{"_ARRAY_DIMENSIONS": ["y", "x"], "units": "mm"}`)},
		"rain/.zarray": {Data: []byte(`{"zarr_format": 2, "shape": [2, 4], "chunks": [2, 2], "dtype": "|u1", "fill_value": 99}`)},
		"rain/0.0":     {Data: []byte{1, 2, 3, 4}},
	})
}

func ExampleGroup_Members() {
	ctx := context.Background()
	root, err := zarr.Open(ctx, exampleStore(), "")
	if err != nil {
		log.Fatal(err)
	}
	members, err := root.Group.Members(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range members {
		if a := m.Array; a != nil {
			fmt.Println(m.Name, a.DataType(), a.Dims(), a.Shape(), a.Attrs()["units"])
		}
	}
	// Output: rain uint8 [y x] [2 4] mm
}

func ExampleArray_Read() {
	ctx := context.Background()
	node, err := zarr.Open(ctx, exampleStore(), "rain")
	if err != nil {
		log.Fatal(err)
	}
	values, err := node.Array.Read(ctx, []int64{0, 1}, []int64{2, 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values.([]uint8))
	// Output: [2 99 4 99]
}

func ExampleArray_Fetch() {
	ctx := context.Background()
	node, err := zarr.Open(ctx, exampleStore(), "rain")
	if err != nil {
		log.Fatal(err)
	}
	secondRow := []zarr.Run{{Start: 2, Len: 2}}
	chunks, err := node.Array.Fetch(ctx, []zarr.ChunkRequest{
		{Index: []int64{0, 0}, Cells: secondRow},
		{Index: []int64{0, 1}, Cells: secondRow},
	})
	if err != nil {
		log.Fatal(err)
	}
	cells := make([]byte, 2)
	for _, c := range chunks {
		if err := c.Read(cells, secondRow); err != nil {
			log.Fatal(err)
		}
		fmt.Println(cells, c.Absent())
		c.Release()
	}
	// Output:
	// [3 4] false
	// [99 99] true
}

func ExampleWithCodec() {
	store := zarr.NewFSStore(fstest.MapFS{
		".zarray": {Data: []byte(`{"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "|u1", "compressor": {"id": "hex"}}`)},
		"0":       {Data: []byte("0aff")},
	})
	withHex := zarr.WithCodec("hex", func(zarr.CodecSpec) (zarr.Decoder, error) {
		return func(dst, src []byte) (int, error) {
			if hex.DecodedLen(len(src)) > len(dst) {
				return 0, io.ErrShortBuffer
			}
			return hex.Decode(dst, src)
		}, nil
	})
	ctx := context.Background()
	node, err := zarr.Open(ctx, store, "", withHex)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node.Array.Read(ctx, nil, nil))
	// Output: [10 255] <nil>
}
