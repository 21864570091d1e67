package beamio

import (
	"bytes"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/zarrq/zarrq/reader"
)

func TestTheCoderKeepsValuesAndAttributes(t *testing.T) {
	encoder, decoder := beam.NewElementEncoder(reflect.TypeFor[Batch]()), beam.NewElementDecoder(reflect.TypeFor[Batch]())
	for _, name := range []string{"strings", "packed", "calendar_360_day", "sharded"} {
		store := filepath.Join("..", "..", "testdata", "zarr", name+".zarr")
		batches := must(readWhole(t.Context(), newReadFn(t, submit(t, store, Options{}, reader.Query{}, false))))(t)
		if len(batches) == 0 {
			t.Fatalf("%s has no rows", name)
		}
		for _, b := range batches {
			var wire bytes.Buffer
			must(0, encoder.Encode(b, &wire))(t)
			data := wire.Bytes()
			got := must(decoder.Decode(&wire))(t).(Batch)
			clear(data)
			if !array.RecordEqual(got, b) || !got.Schema().Equal(b.Schema()) {
				t.Fatalf("%s: got %v, want %v", name, got, b)
			}
		}
		data := must(encodeBatch(batches[0]))(t)
		for _, size := range []int{0, 7, len(data) / 2, len(data) - 9} {
			if _, err := decodeBatch(data[:size]); err == nil {
				t.Errorf("%s: the first %d of %d bytes decode", name, size, len(data))
			}
		}
	}
	if _, err := encodeBatch(Batch{}); err == nil {
		t.Error("the zero Batch encodes")
	}
}
