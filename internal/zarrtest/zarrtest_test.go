package zarrtest

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

type mapSink map[string][]byte

func (m mapSink) Set(key string, data []byte) { m[key] = data }
func (m mapSink) Delete(key string)           { delete(m, key) }

func (m mapSink) keys() string { return strings.Join(slices.Sorted(maps.Keys(m)), " ") }

func TestStoredBytes(t *testing.T) {
	grid := Array{Name: "a", Shape: []int64{2, 3}, Chunks: []int64{2, 2}, Values: []uint8{1, 2, 3, 4, 5, 6}, Fill: 9}
	transposed := grid
	transposed.Transpose = []int{1, 0}
	for _, c := range []struct {
		array Array
		key   string
		want  []byte
	}{
		{grid, "a/c/0/0", []byte{1, 2, 4, 5}},
		{grid, "a/c/0/1", []byte{3, 9, 6, 9}},
		{transposed, "a/c/0/1", []byte{3, 6, 9, 9}},
		{Array{Name: "a", Values: []int16{258}}, "a/c", []byte{2, 1}},
		{Array{Format: 2, Values: []bool{true}}, "0", []byte{1}},
		{Array{Name: "a", Dims: []string{"x"}, Values: []string{"hi"}}, "a/c/0", []byte{1, 0, 0, 0, 2, 0, 0, 0, 'h', 'i'}},
	} {
		sink := mapSink{}
		Write(t, sink, c.array)
		if !bytes.Equal(sink[c.key], c.want) {
			t.Errorf("%+v: %s holds %v, want %v", c.array, c.key, sink[c.key], c.want)
		}
	}
}

func TestWriteChunkTouchesOneShard(t *testing.T) {
	values := []int32{1, 2, 0, 0, 0, 0, 0, 0, 5}
	a := Array{Name: "g/a", Dims: []string{"x"}, Chunks: []int64{2}, Shards: []int64{4}, Values: values, OmitFill: true}
	sink := mapSink{}
	Write(t, sink, a)
	if got, want := sink.keys(), "g/a/c/0 g/a/c/2 g/a/zarr.json g/zarr.json zarr.json"; got != want {
		t.Fatalf("keys are %s, want %s", got, want)
	}
	values[0], values[1], values[6] = 0, 0, 7
	WriteChunk(t, sink, a, []int64{1})
	if got, want := sink.keys(), "g/a/c/2 g/a/zarr.json g/zarr.json zarr.json"; got != want {
		t.Errorf("keys are %s, want %s", got, want)
	}
	if got := ChunkKey(a, []int64{3}); got != "g/a/c/1" {
		t.Errorf("ChunkKey = %s, want g/a/c/1", got)
	}
}

func TestAttributesAreWrittenAsPythonWould(t *testing.T) {
	sink := mapSink{}
	attrs := map[string]any{"missing": []float64{math.NaN()}, "scale": float32(0.01)}
	Consolidate(t, sink, Array{Name: "a", Format: 2, Type: "int16", Attrs: attrs})
	if want := `"a/.zattrs":{"missing":[NaN],"scale":0.009999999776482582}`; !strings.Contains(string(sink[".zmetadata"]), want) {
		t.Errorf("%s lacks %s", sink[".zmetadata"], want)
	}
}
